//! What a subject is given.

use std::sync::Arc;

use crate::generate::remat::Script;
use crate::interp::Settings;
use crate::llvm::Input;
use crate::mir::{Function, Module};

/// One function, with all that is needed to check it again.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub function: Function,
    /// The IR module of the file that it came from.
    pub ir: Option<Arc<str>>,
    /// The operations, if the subject is the rematerializer.
    pub script: Option<Script>,
    pub settings: Settings,
}

impl Case {
    pub fn new(function: Function, settings: Settings) -> Case {
        Case { function, ir: None, script: None, settings }
    }

    pub fn with_function(&self, function: Function) -> Case {
        Case { function, ir: self.ir.clone(), script: self.script.clone(), settings: self.settings }
    }

    pub fn module(&self) -> Module {
        Module { ir: self.ir.as_deref().map(str::to_owned), functions: vec![self.function.clone()] }
    }

    pub fn input(&self) -> Input<'_> {
        Input { function: &self.function, ir: self.ir.as_deref() }
    }
}
