//! Which passes an llc process runs.

use serde::{Deserialize, Serialize};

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
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.instance == 0 { f.write_str(&self.pass) } else { write!(f, "{},{}", self.pass, self.instance) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LlcPasses {
    /// `-run-pass=a,b`, in the legacy pass manager.
    RunPass(String),
    /// `-passes=a,b`, in the new pass manager.
    Passes(String),
    /// llc's own pipeline, from one stage through another.
    Through(Stage, Stage),
    /// llc's own pipeline, from one stage to just before another.
    UpTo(Stage, Stage),
}

impl LlcPasses {
    pub fn none() -> LlcPasses {
        LlcPasses::RunPass("none".into())
    }

    /// What the new pass manager must be told to do what `-run-pass=pass` does. The legacy one
    /// takes a pass's options from the backend, and computes module analyses unasked.
    pub fn like_legacy(pass: &str, arch: Arch) -> LlcPasses {
        let with_profile = |pass: &str| format!("require<profile-summary>,function(machine-function({pass}))");
        LlcPasses::Passes(match (pass, arch) {
            ("machine-sink", Arch::Riscv) => "machine-sink<enable-sink-fold>".into(),
            ("branch-folder", _) => with_profile("branch-folder<enable-tail-merge>"),
            ("block-placement", _) => with_profile(pass),
            _ => pass.into(),
        })
    }

    pub fn flags(&self) -> Vec<String> {
        match self {
            LlcPasses::RunPass(passes) => vec![format!("-run-pass={passes}")],
            LlcPasses::Passes(passes) => vec![format!("-passes={passes}")],
            LlcPasses::Through(first, last) => vec![format!("-start-before={first}"), format!("-stop-after={last}")],
            LlcPasses::UpTo(first, end) => vec![format!("-start-before={first}"), format!("-stop-before={end}")],
        }
    }

    /// The name under which results are counted and findings are filed.
    pub fn name(&self) -> &str {
        match self {
            LlcPasses::RunPass(passes) | LlcPasses::Passes(passes) => passes,
            LlcPasses::Through(_, stage) | LlcPasses::UpTo(_, stage) => &stage.pass,
        }
    }
}
