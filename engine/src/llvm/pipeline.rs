//! The machine passes that an llc runs for a target, read from the llc itself.

use std::sync::Arc;

use super::known::{self, Role};
use super::{Cut, Llc, LlcError, LlcPasses, Stage, diagnosis};
use crate::target::Target;

/// From instruction selection to the last pass before emission.
#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    /// Never empty.
    pub stages: Vec<Stage>,
    /// Where the first pass stands that gets the target's own instructions.
    pub selected: usize,
}

fn role(pass: &str) -> Role {
    known::facts(pass).role
}

fn starts_selection(pass: &str) -> bool {
    matches!(role(pass), Role::Translator | Role::Selector)
}

impl Pipeline {
    fn of<'a>(passes: impl Iterator<Item = &'a str>) -> Option<Pipeline> {
        let mut stages = Vec::<Stage>::new();
        for pass in passes.skip_while(|pass| !starts_selection(pass)).filter(|pass| role(pass) != Role::Analysis) {
            let instance = stages.iter().filter(|stage| stage.pass == pass).count() as u32;
            stages.push(Stage { pass: pass.to_owned(), instance });
        }
        let selected = stages.iter().rposition(|stage| role(&stage.pass) == Role::Selector)? + 1;
        (selected < stages.len()).then_some(Pipeline { stages, selected })
    }

    /// Reads what the legacy pass manager prints for `-debug-pass=Arguments -verify-machineinstrs`.
    fn of_legacy_manager(listing: &str) -> Option<Pipeline> {
        const VERIFIER: &str = "machineverifier";
        let names: Vec<_> = listing.split_whitespace().filter_map(|word| word.strip_prefix('-')).collect();
        let selection = names.iter().position(|name| starts_selection(name))?;
        // SelectionDAG's output does not verify until `finalize-isel`. Everywhere else the verifier
        // follows each pass, but not the analyses that a pass requires.
        let is_unverified = |at: usize| {
            role(names[selection]) == Role::Selector && !names[selection..at].contains(&known::END_OF_SELECTION)
        };
        let is_pass = |&at: &usize| names.get(at + 1) == Some(&VERIFIER) || is_unverified(at);
        Pipeline::of((selection..names.len()).filter(is_pass).map(|at| names[at]).filter(|&name| name != VERIFIER))
    }

    /// Reads what the new pass manager prints for `-print-pipeline-passes`.
    fn of_new_manager(listing: &str) -> Option<Pipeline> {
        let lists = listing.split("machine-function(").skip(1).filter_map(|rest| rest.split(')').next());
        let names = lists.flat_map(|list| list.split(',')).filter_map(|pass| pass.split('<').next());
        Pipeline::of(
            names
                .filter(|name| !matches!(*name, "require" | "invalidate" | "verify") && !name.ends_with("asm-printer")),
        )
    }

    /// Where `pass` first stands.
    pub fn position(&self, pass: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.is(pass))
    }

    /// How many stages must have run for the MIR to mean what the IR does. SelectionDAG leaves copies that are not legal yet.
    pub fn first_meaningful(&self) -> usize {
        let is_global_isel = role(&self.stages[0].pass) == Role::Translator;
        self.position(known::END_OF_SELECTION).filter(|_| !is_global_isel).map_or(1, |at| at + 1)
    }

    /// How many stages lie before `cut`, if it is at one of them.
    pub fn index(&self, cut: &Cut) -> Option<usize> {
        let wanted = cut.stage();
        let at = self.stages.iter().position(|stage| stage.instance == wanted.instance && stage.is(&wanted.pass))?;
        Some(at + usize::from(matches!(cut, Cut::After(_))))
    }

    /// The cut that has exactly `index` stages before it.
    pub fn cut(&self, index: usize) -> Cut {
        match self.stages.get(index) {
            Some(stage) => Cut::Before(stage.clone()),
            None => Cut::After(self.stages[self.stages.len() - 1].clone()),
        }
    }

    pub fn range(&self, stages: std::ops::Range<usize>) -> LlcPasses {
        LlcPasses::range(self.cut(stages.start), self.cut(stages.end))
    }

    /// The allocator whose assignments are pending when stage `at` starts. From an allocator to its
    /// rewriter, passes share state that MIR does not hold, so llc cannot start between them.
    pub fn pending_allocator(&self, at: usize) -> Option<usize> {
        let is_allocator = |stage: &Stage| role(&stage.pass) == Role::Allocator;
        let latest = self.stages[..at].iter().rposition(|stage| is_allocator(stage) || stage.is(known::REWRITER))?;
        is_allocator(&self.stages[latest]).then_some(latest)
    }

    /// Whether `-run-pass` can run stage `at` on its own.
    pub fn stands_alone(&self, at: usize) -> bool {
        !known::facts(&self.stages[at].pass).allocates && self.pending_allocator(at).is_none()
    }
}

impl Llc {
    /// The pipeline for `target` under llc's `options`.
    pub fn pipeline(&self, target: Target, options: &[String]) -> Result<Arc<Pipeline>, LlcError> {
        let options = options.iter().filter(|option| *option != super::flags::NO_VERIFIER).cloned();
        let flags: Vec<_> = target.llc_flags().into_iter().chain(options).collect();
        self.pipelines.get_or_try(flags.clone(), || {
            let ask = |question: &[&str]| {
                let question = question.iter().chain(&["-filetype=null", "-o=-"]).map(|&flag| flag.to_owned());
                self.execute(&flags.iter().cloned().chain(question).collect::<Vec<_>>(), b"", 1)
            };
            let legacy = ask(&["-debug-pass=Arguments", "-verify-machineinstrs"])?;
            if let Some(pipeline) = Pipeline::of_legacy_manager(&String::from_utf8_lossy(&legacy.stderr)) {
                return self.without_nameless_passes(target, pipeline).map(Arc::new);
            }
            self.refusal(&flags, &legacy)?;
            let new = ask(&["-print-pipeline-passes"])?;
            Pipeline::of_new_manager(&String::from_utf8_lossy(&new.stdout)).map(Arc::new).ok_or_else(|| {
                self.misbehaves(format!(
                    "lists its passes neither under -debug-pass=Arguments nor under -print-pipeline-passes ({})",
                    diagnosis::describe_end(new.end)
                ))
            })
        })
    }

    /// llc runs some passes whose names it has not registered, such as `riscv-copyelim` up to LLVM 20.
    /// It can neither run them alone nor stop at them, so each counts as a part of the stage before it.
    fn without_nameless_passes(&self, target: Target, mut pipeline: Pipeline) -> Result<Pipeline, LlcError> {
        // llc stops at the first unknown name, so with this one last it runs nothing.
        const END: &str = "no-such-pass";
        loop {
            let names = pipeline.stages[pipeline.selected..].iter().map(|stage| stage.pass.as_str());
            let passes = format!("-run-pass={}", names.chain([END]).collect::<Vec<_>>().join(","));
            let flags = [target.llc_flags(), vec![passes, "-x=mir".into(), "-o=-".into()]].concat();
            let complaint = String::from_utf8_lossy(&self.execute(&flags, b"", 1)?.stderr).into_owned();
            let is_nameless = |stage: &Stage| complaint.contains(&format!("run-pass {} is not registered", stage.pass));
            if !pipeline.stages.iter().any(is_nameless) {
                return Ok(pipeline);
            }
            pipeline.stages.retain(|stage| !is_nameless(stage));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(pipeline: Option<Pipeline>) -> String {
        let Pipeline { stages, selected } = pipeline.unwrap();
        format!("{selected}: {}", stages.iter().map(Stage::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn passes_are_told_from_analyses_and_repeats_are_numbered() {
        let legacy = |listing: &str| names(Pipeline::of_legacy_manager(&listing.replace('V', "-machineverifier")));
        assert_eq!(
            legacy(
                "-domtree -amdgpu-isel -machinedomtree -fix -finalize-isel V -slotindexes -dce V V -livevars V -dce V -printer"
            ),
            "1: amdgpu-isel fix finalize-isel dce dce,1"
        );
        assert_eq!(
            legacy("-cseinfo -irtranslator V -gisel-known-bits -instruction-select V -finalize-isel V"),
            "2: irtranslator instruction-select finalize-isel"
        );
    }

    #[test]
    fn the_new_pass_manager_is_read_too() {
        let listing = "function(licm,machine-function(amdgpu-isel,finalize-isel,dce)),require<reg-usage>,\
                       function(machine-function(require<live-vars>,dce,greedy<sgpr>,virt-reg-rewriter,verify),free)";
        let pipeline = Pipeline::of_new_manager(listing);
        assert_eq!(pipeline.as_ref().unwrap().position("virtregrewriter"), Some(5));
        assert_eq!(pipeline.as_ref().unwrap().pending_allocator(5), Some(4));
        assert_eq!(names(pipeline), "1: amdgpu-isel finalize-isel dce dce,1 greedy virt-reg-rewriter");
    }
}
