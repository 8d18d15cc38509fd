//! Pipelines, in the spellings of both `-run-pass` and `-passes`.

use super::{BUILT_IN, Kinds, PassInfo};
use crate::target::Arch;

/// Each analysis under the names that LLVM's two pass managers give it.
const ANALYSES: [(Kinds, &[&str]); 4] = [
    (Kinds::DOMINATORS, &["machinedomtree", "machine-dom-tree"]),
    (Kinds::POST_DOMINATORS, &["machinepostdomtree", "machine-post-dom-tree"]),
    (Kinds::LOOPS, &["machine-loops"]),
    (Kinds::LIVE_INTERVALS, &["liveintervals", "live-intervals", "slotindexes", "slot-indexes"]),
];

/// Names that only say at which level their contents run.
const ADAPTORS: [&str; 3] = ["module", "function", "machine-function"];
const NO_OPS: [&str; 2] = ["none", "no-op-machine-function"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Pass(&'static PassInfo),
    Require(Kinds),
    Invalidate(Kinds),
}

/// Why a text is no pipeline of built-in passes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PipelineError {
    #[error("no built-in pass or analysis is named `{0}`")]
    Unknown(String),
    #[error("malformed pipeline: {0}")]
    Malformed(&'static str),
    #[error("`{0}` and `{1}` are passes for different targets")]
    MixedTargets(&'static str, &'static str),
}

/// A sequence of built-in passes and requests for analyses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pipeline {
    pub(super) steps: Vec<Step>,
}

impl Pipeline {
    /// Reads the value of `-run-pass` or `-passes`.
    pub fn parse(text: &str) -> Result<Pipeline, PipelineError> {
        let mut pipeline = Pipeline::default();
        let mut depth = 0_usize;
        for mut item in text.split(',') {
            while let Some((adaptor, rest)) = item.split_once('(') {
                if !ADAPTORS.contains(&adaptor.trim()) {
                    return Err(PipelineError::Unknown(adaptor.trim().to_owned()));
                }
                (depth, item) = (depth + 1, rest);
            }
            let name = item.trim_end_matches([')', ' ']);
            let closed = item[name.len()..].matches(')').count();
            depth = depth.checked_sub(closed).ok_or(PipelineError::Malformed("a `)` has no `(`"))?;
            pipeline.steps.extend(step(name.trim())?);
        }
        if depth > 0 {
            return Err(PipelineError::Malformed("a `(` has no `)`"));
        }
        let first = pipeline.passes().next();
        let foreign = pipeline.passes().find(|pass| Some(pass.arch) != pipeline.arch());
        match first.zip(foreign) {
            Some((first, foreign)) => Err(PipelineError::MixedTargets(first.name, foreign.name)),
            None => Ok(pipeline),
        }
    }

    /// The passes, in order.
    pub fn passes(&self) -> impl DoubleEndedIterator<Item = &'static PassInfo> {
        self.steps.iter().filter_map(|step| if let Step::Pass(pass) = *step { Some(pass) } else { None })
    }

    /// The backend of the passes. `None` if there are none.
    pub fn arch(&self) -> Option<Arch> {
        self.passes().next().map(|pass| pass.arch)
    }

    /// Whether live intervals are current at the end, so that the rules about them apply to the output.
    pub fn preserves_live_intervals(&self) -> bool {
        self.steps.iter().fold(false, |current, step| match *step {
            Step::Pass(pass) => pass.keeps_live_intervals,
            Step::Require(kinds) => current || kinds.contains(Kinds::LIVE_INTERVALS),
            Step::Invalidate(kinds) => current && !kinds.contains(Kinds::LIVE_INTERVALS),
        })
    }
}

fn step(name: &str) -> Result<Option<Step>, PipelineError> {
    let argument = |verb: &str| name.strip_prefix(verb)?.strip_prefix('<')?.strip_suffix('>');
    Ok(Some(if name.is_empty() {
        return Err(PipelineError::Malformed("a name is missing"));
    } else if NO_OPS.contains(&name) {
        return Ok(None);
    } else if let Some(pass) = BUILT_IN.iter().find(|pass| pass.name == name) {
        Step::Pass(pass)
    } else if let Some(name) = argument("invalidate") {
        Step::Invalidate(if name == "all" { Kinds::all() } else { analysis(name)? })
    } else {
        Step::Require(analysis(argument("require").unwrap_or(name))?)
    }))
}

fn analysis(name: &str) -> Result<Kinds, PipelineError> {
    let row = ANALYSES.iter().find(|(_, names)| names.contains(&name));
    row.map(|row| row.0).ok_or_else(|| PipelineError::Unknown(name.to_owned()))
}

/// The names in the value of `-run-pass` or `-passes` that are neither adaptors nor analyses, built in or not.
pub(crate) fn transformations(text: &str) -> impl Iterator<Item = &str> {
    let is_helper = |name: &str| {
        name.is_empty()
            || name == "livevars"
            || name.starts_with("require<")
            || name.starts_with("invalidate<")
            || ADAPTORS.contains(&name)
            || NO_OPS.contains(&name)
            || analysis(name).is_ok()
    };
    text.split([',', '(', ')']).map(str::trim).filter(move |name| !is_helper(name))
}
