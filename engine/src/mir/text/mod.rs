//! MIR as text.
//!
//! Reading has three layers: `document` cuts a file into YAML documents and keys, `keys` reads the
//! keys that the engine understands, and `body` and `instruction` read the code. All work on slices
//! of the one source, so an error knows its line and column. Comments are dropped, as llc drops them.

mod body;
mod cursor;
mod diff;
mod document;
mod error;
mod instruction;
mod keys;
mod meanings;
mod memory;
mod print;
mod scope;
mod words;
mod yaml;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use diff::diff_lines;
pub use error::ParseError;
pub(crate) use print::{print_function, print_function_as};
pub(crate) use yaml::Yaml;

use super::{Function, Module};
use crate::ir;
use crate::target::Target;
use document::{Document, documents};
use error::Fault;

/// The largest file that is read. LLVM's largest MIR test has 3 MB.
pub(crate) const MAX_FILE_BYTES: usize = 256 << 20;

/// `text` without a byte-order mark and carriage returns.
fn clean(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

impl Module {
    /// Reads the text of a `.mir` file for `target`.
    pub fn parse(text: &str, target: Target) -> Result<Module, ParseError> {
        if text.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(ParseError::locate("", Fault::new("", message)));
        }
        let text = clean(text);
        parse_module(&text, target).map_err(|fault| ParseError::locate(&text, fault))
    }
}

fn parse_module(text: &str, target: Target) -> Result<Module, Fault> {
    let mut module = Module::default();
    let mut names = rustc_hash::FxHashSet::default();
    for document in documents(text) {
        match document {
            Document::Ir(ir) if module.ir.is_none() && module.functions.is_empty() => module.set_ir(Some(ir.into())),
            Document::Ir(ir) => return Err(Fault::new(ir, "only the first document may hold LLVM IR")),
            Document::Function(text) => {
                let function = keys::parse_function(text, target, module.ir(), keys::Carried::Checked)?;
                if !names.insert(function.name.clone()) {
                    return Err(Fault::new(text, format!("a second function named `{}`", function.name)));
                }
                module.functions.push(function);
            }
        }
    }
    Ok(module)
}

/// The IR and the function documents of text that llc printed, for reading one function at a time.
pub(crate) fn split_documents(text: &str) -> (Option<&str>, Vec<&str>) {
    let (mut ir, mut functions) = (None, Vec::new());
    for document in documents(text) {
        match document {
            Document::Ir(text) => ir = Some(text),
            Document::Function(text) => functions.push(text),
        }
    }
    (ir, functions)
}

/// Reads one of [`split_documents`]' functions. The keys that are only carried are not checked.
pub(crate) fn parse_document(
    document: &str,
    target: Target,
    ir: Option<&Arc<ir::Module>>,
) -> Result<Function, ParseError> {
    keys::parse_function(document, target, ir, keys::Carried::Trusted)
        .map_err(|fault| ParseError::locate(document, fault))
}

#[cfg(test)]
mod tests;
