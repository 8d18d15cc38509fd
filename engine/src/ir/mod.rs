//! What we need of an LLVM IR module: signatures, attributes, globals and alias metadata.
//! The rest is carried as text.
//!
//! A module is indexed by name when it is first asked anything, and each function, global and
//! metadata node is read when it is first asked for. What cannot be read is `None`, as if it were
//! not there: llc decides what is valid IR. Names are given and taken without sigil, quotes or escapes.

mod aliasing;
mod attributes;
mod body;
mod constant;
mod edit;
mod global;
mod index;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod invariants;
mod items;
mod layout;
mod lexer;
mod literal;
mod metadata;
mod signature;
#[cfg(test)]
mod tests;
mod types;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use aliasing::Aliasing;
pub(crate) use attributes::{Access, Attributes, Flags, IntRange};
pub(crate) use body::{Body, Object};
pub(crate) use constant::{Constant, Referent, Relocation};
pub(crate) use edit::names_target;
pub(crate) use global::Variable;
use index::Index;
pub(crate) use items::{Item, Name, items, names};
pub(crate) use layout::DataLayout;
use lexer::Parser;
pub(crate) use lexer::unescape;
pub(crate) use metadata::{Metadata, Nodes};
pub(crate) use signature::{Callee, CallingConvention, Parameter, Signature};
pub(crate) use types::{FloatType, Type};

/// An IR module, shared by the machine functions that were made from it.
pub(crate) struct Module {
    text: String,
    index: OnceLock<Index>,
    mentioned: std::sync::Mutex<rustc_hash::FxHashMap<&'static str, bool>>,
}

impl Module {
    /// Any text is accepted. A byte-order mark, which llc cannot read, is dropped.
    pub fn new(text: impl Into<String>) -> Arc<Module> {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Arc::new(Module { text, index: OnceLock::new(), mentioned: Default::default() })
    }

    /// The text as it was given, with its indentation.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the text holds `word` anywhere. The answers are kept, since every function of a module asks.
    pub fn mentions(&self, word: &'static str) -> bool {
        let mut known = self.mentioned.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        *known.entry(word).or_insert_with(|| self.text.contains(word))
    }

    /// The functions that have a body, in order, named as by MIR's `name:`. An unnamed one has the empty name.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.index().definitions.iter().filter_map(|key| self.index().symbols[key].mir_name())
    }

    /// The signature of a function that is defined or declared.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        let symbol = self.index().symbols.get(name)?;
        let read = || {
            let mut parser = self.parser(&symbol.text);
            parser.word()?;
            // A declaration has its metadata first.
            while parser.name(b'!').is_some() {
                parser.metadata()?;
            }
            let mut signature = parser.signature()?.1;
            signature.number_parameters();
            Some(Box::new(signature))
        };
        symbol.signature.get_or_init(read).as_deref()
    }

    /// The text of a function's definition.
    pub fn definition(&self, name: &str) -> Option<&str> {
        let symbol = self.index().symbols.get(name)?;
        self.text.get(symbol.text.start..symbol.definition.as_ref()?.1.end)
    }

    pub fn body(&self, name: &str) -> Option<&Body> {
        let symbol = self.index().symbols.get(name)?;
        let read =
            || Some(Box::new(Body::read(self.slice(&symbol.definition.as_ref()?.1), self.signature(name)?, self)));
        symbol.body.get_or_init(read).as_deref()
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        let symbol = self.index().symbols.get(name)?;
        symbol.variable.get_or_init(|| global::variable(self.parser(&symbol.text)).map(Box::new)).as_deref()
    }

    /// What a variable holds when the program starts, if this module decides that.
    pub fn initializer(&self, name: &str, layout: DataLayout) -> Option<Arc<Constant>> {
        let (symbol, start) = (self.index().symbols.get(name)?, self.variable(name)?.initializer?);
        let read = || Constant::parse(&self.slice(&symbol.text)[start..], Some(self), layout).map(Arc::new);
        let (known_layout, contents) = symbol.contents.get_or_init(|| (layout, read()));
        if *known_layout == layout { contents.clone() } else { read() }
    }

    /// The value of an entry of `!llvm.module.flags`.
    pub fn flag(&self, key: &str) -> Option<&Metadata> {
        self.index().module_flags.iter().find_map(|flag| match self.operands(flag)? {
            [_, Metadata::String(name), value] if **name == *key => Some(value),
            _ => None,
        })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.text))
    }

    fn slice(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    fn parser(&self, range: &Range<usize>) -> Parser<'_> {
        Parser::new(self.slice(range), Some(self))
    }

    fn named_type(&self, name: &str) -> Option<&str> {
        self.index().types.get(name).map(|range| self.slice(range))
    }

    fn attribute_group(&self, number: &str) -> Option<&str> {
        self.index().attribute_groups.get(number).map(|range| self.slice(range))
    }
}

impl Nodes for Module {
    fn node(&self, number: u32) -> Option<&Metadata> {
        let (range, node) = self.index().nodes.get(&number)?;
        node.get_or_init(|| self.parser(range).metadata()).as_ref()
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        std::ptr::eq(self, other) || self.text == other.text
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}
