//! What we need of an LLVM IR module. The rest is carried as text.

mod items;

use std::sync::Arc;

pub(crate) use items::{Item, Name, items, names};

/// An IR module, shared by the machine functions that were made from it.
#[derive(Debug)]
pub(crate) struct Module {
    text: String,
}

impl Module {
    /// Any text is accepted: llc decides whether it is valid IR.
    pub fn new(text: impl Into<String>) -> Arc<Module> {
        Arc::new(Module { text: text.into() })
    }

    /// The text as it was given, with its indentation.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        std::ptr::eq(self, other) || self.text == other.text
    }
}
