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
}

impl Case {
    pub fn new(function: Function, settings: Settings) -> Case {
        Case { function, script: None, settings }
    }

    pub fn with_function(&self, function: Function) -> Case {
        Case { function, script: self.script.clone(), settings: self.settings }
    }

    pub fn module(&self) -> Module {
        self.function.clone().into()
    }
}
