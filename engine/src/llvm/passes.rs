//! What an llc process is asked to do: which passes it runs, and with which options.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::known;
use crate::target::Arch;

/// One place in llc's pipeline. A pass may stand at several.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub pass: String,
    /// From 0.
    pub instance: u32,
}

impl Stage {
    pub fn first(pass: &str) -> Stage {
        Stage { pass: pass.to_owned(), instance: 0 }
    }

    /// As `-start-before` and its like spell it.
    pub fn parse(text: &str) -> Stage {
        let numbered = text
            .split_once(',')
            .and_then(|(pass, number)| Some(Stage { pass: pass.to_owned(), instance: number.parse().ok()? }));
        numbered.unwrap_or_else(|| Stage::first(text))
    }

    /// Whether this is an instance of `pass`, under any of its names.
    pub fn is(&self, pass: &str) -> bool {
        known::usual_name(&self.pass) == known::usual_name(pass)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.instance == 0 { f.write_str(&self.pass) } else { write!(f, "{},{}", self.pass, self.instance) }
    }
}

/// Where a range of the pipeline starts or stops.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cut {
    Before(Stage),
    /// As a stop, this also runs the passes that the target inserts behind the stage.
    After(Stage),
}

impl Cut {
    /// Where the IR translator has run. As a reference it means the translation at `-O0`, whatever the pipeline is.
    pub fn translated() -> Cut {
        Cut::After(Stage::first(known::TRANSLATOR))
    }

    pub fn stage(&self) -> &Stage {
        let (Cut::Before(stage) | Cut::After(stage)) = self;
        stage
    }

    pub(super) fn stage_mut(&mut self) -> &mut Stage {
        let (Cut::Before(stage) | Cut::After(stage)) = self;
        stage
    }

    /// `end` is `start` or `stop`.
    fn flag(&self, end: &str) -> String {
        match self {
            Cut::Before(stage) => format!("-{end}-before={stage}"),
            Cut::After(stage) => format!("-{end}-after={stage}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LlcPasses {
    /// `-run-pass=a,b`, in the legacy pass manager.
    RunPass(String),
    /// `-passes=a,b`, in the new pass manager.
    Passes(String),
    /// A part of llc's own pipeline. An end that is left out is the pipeline's.
    Range { start: Option<Cut>, stop: Option<Cut> },
}

impl LlcPasses {
    pub const WHOLE: LlcPasses = LlcPasses::Range { start: None, stop: None };
    /// The name of a range, and the value of `-run-pass` that stands for the whole pipeline.
    pub const PIPELINE: &str = "pipeline";

    pub fn none() -> LlcPasses {
        LlcPasses::RunPass("none".into())
    }

    pub fn range(start: Cut, stop: Cut) -> LlcPasses {
        LlcPasses::Range { start: Some(start), stop: Some(stop) }
    }

    /// What the new pass manager must be told to do what `-run-pass=pass` does. The legacy one
    /// takes a pass's options from the backend, and computes module analyses unasked.
    pub fn like_legacy(pass: &str, arch: Arch) -> LlcPasses {
        LlcPasses::Passes(known::facts(pass).new_manager(arch).unwrap_or(pass).to_owned())
    }

    pub fn flags(&self) -> Vec<String> {
        match self {
            LlcPasses::RunPass(passes) => vec![format!("-run-pass={passes}")],
            LlcPasses::Passes(passes) => vec![format!("-passes={passes}")],
            LlcPasses::Range { start, stop } => {
                start.iter().map(|cut| cut.flag("start")).chain(stop.iter().map(|cut| cut.flag("stop"))).collect()
            }
        }
    }

    /// The name under which results are counted.
    pub fn name(&self) -> &str {
        match self {
            LlcPasses::RunPass(passes) | LlcPasses::Passes(passes) => passes,
            LlcPasses::Range { .. } => LlcPasses::PIPELINE,
        }
    }

    /// The passes that are named, as a list with commas. Their names may tell the backend.
    pub fn named(&self) -> String {
        match self {
            LlcPasses::Range { start, stop } => {
                start.iter().chain(stop).map(|cut| &*cut.stage().pass).collect::<Vec<_>>().join(",")
            }
            _ => self.name().to_owned(),
        }
    }
}

/// All that llc is told, apart from the target and the input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub passes: LlcPasses,
    /// Any other flags of llc's, each as one word.
    pub options: Vec<String>,
}

impl Invocation {
    /// Other passes under the same options.
    pub fn with(&self, passes: LlcPasses) -> Invocation {
        Invocation { passes, options: self.options.clone() }
    }

    /// Whether the options leave llc's verifier on. A test that is known not to verify turns it off.
    pub fn verifies(&self) -> bool {
        !self.options.iter().any(|option| option == super::flags::NO_VERIFIER)
    }

    pub fn uses_global_isel(&self) -> bool {
        self.options.iter().any(|option| matches!(&**option, "-global-isel" | "-global-isel=1" | "-global-isel=true"))
    }
}

impl From<LlcPasses> for Invocation {
    fn from(passes: LlcPasses) -> Invocation {
        Invocation { passes, options: Vec::new() }
    }
}
