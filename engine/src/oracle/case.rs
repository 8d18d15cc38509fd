//! What a subject is given.

use crate::generate::remat::Script;
use crate::interp::Settings;
use crate::mir::{Function, Module};

/// One function, with all that is needed to check it again.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub function: Function,
    /// The operations, if the subject is the rematerializer.
    pub script: Option<Script>,
    pub settings: Settings,
    /// Functions that must be in the same file, because the outliner only acts on what several have in common.
    pub companions: Vec<Function>,
}

impl Case {
    pub fn new(function: Function, settings: Settings) -> Case {
        Case { function, script: None, settings, companions: Vec::new() }
    }

    pub fn with_function(&self, function: Function) -> Case {
        Case { function, script: self.script.clone(), settings: self.settings, companions: self.companions.clone() }
    }

    pub fn module(&self) -> Module {
        Module::of(self.functions().cloned().collect())
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        [&self.function].into_iter().chain(&self.companions)
    }
}
