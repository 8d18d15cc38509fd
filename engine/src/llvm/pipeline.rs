//! The machine passes that an llc runs for a target, read from the llc itself.

use super::{Llc, LlcError, Stage, diagnosis};
use crate::target::Target;

/// Analyses that the pipeline asks for by name, which makes them look like passes.
const ANALYSES: [&str; 7] = [
    "machinedomtree",
    "machinepostdomtree",
    "machine-loops",
    "livevars",
    "gc-analysis",
    "regallocscoringpass",
    "stackmap-liveness",
];

/// From the first pass after instruction selection to the last before emission.
#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub stages: Vec<Stage>,
}

impl Pipeline {
    /// Reads what `-debug-pass=Arguments -verify-machineinstrs` prints.
    fn parse(listing: &str) -> Option<Pipeline> {
        let names: Vec<_> = listing.split_whitespace().filter_map(|word| word.strip_prefix('-')).collect();
        let selection = names.iter().position(|name| name.ends_with("-isel"))?;
        let first_verifier = names.iter().position(|&name| name == "machineverifier")?;
        let mut stages = Vec::<Stage>::new();
        for (at, &name) in names.iter().enumerate().skip(selection + 1) {
            // The verifier follows every pass from `finalize-isel` on, but not the analyses that a pass requires.
            let is_pass = at < first_verifier || names.get(at + 1) == Some(&"machineverifier");
            if is_pass && name != "machineverifier" && !ANALYSES.contains(&name) {
                let instance = stages.iter().filter(|stage| stage.pass == name).count() as u32;
                stages.push(Stage { pass: name.to_owned(), instance });
            }
        }
        (!stages.is_empty()).then_some(Pipeline { stages })
    }

    /// Where `pass` first stands.
    pub fn position(&self, pass: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.pass == pass)
    }
}

impl Llc {
    pub fn pipeline(&self, target: Target) -> Result<Pipeline, LlcError> {
        let flags = ["-debug-pass=Arguments", "-verify-machineinstrs", "-filetype=null"].map(String::from);
        let finished = self.execute(&[&target.llc_flags(), &flags[..]].concat(), "", 1)?;
        Pipeline::parse(&String::from_utf8_lossy(&finished.stderr)).ok_or_else(|| LlcError::Misbehaves {
            program: self.name(),
            problem: format!(
                "does not list its passes under -debug-pass=Arguments ({})",
                diagnosis::describe_end(finished.end)
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_are_told_from_analyses_and_repeats_are_numbered() {
        let listing = "Pass Arguments: -domtree -x-isel -machinedomtree -fix -finalize-isel -machineverifier \
                       -slotindexes -dce -machineverifier -machineverifier -livevars -machineverifier -dce -machineverifier -printer";
        let stages: Vec<_> = Pipeline::parse(listing).unwrap().stages.iter().map(Stage::to_string).collect();
        assert_eq!(stages, ["fix", "finalize-isel", "dce", "dce,1"]);
    }
}
