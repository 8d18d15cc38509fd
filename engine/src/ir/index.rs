//! Where each named thing of a module is, and what has been read of it so far.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::lexer::{Parser, Token};
use super::{Body, Constant, DataLayout, Metadata, Signature, Variable, items, unescape};

/// A function, a variable, an alias or an ifunc.
#[derive(Default)]
pub(super) struct Symbol {
    pub text: Range<usize>,
    /// For a function's definition, its name in MIR and what follows its `{`.
    pub definition: Option<(Box<str>, Range<usize>)>,
    pub signature: OnceLock<Option<Box<Signature>>>,
    pub body: OnceLock<Option<Box<Body>>>,
    pub variable: OnceLock<Option<Box<Variable>>>,
    pub contents: OnceLock<(DataLayout, Option<Arc<Constant>>)>,
}

impl Symbol {
    pub fn mir_name(&self) -> Option<&str> {
        self.definition.as_ref().map(|definition| &*definition.0)
    }
}

#[derive(Default)]
pub(super) struct Index {
    pub symbols: FxHashMap<Box<str>, Symbol>,
    /// The keys of the functions with a body, in order.
    pub definitions: Vec<Box<str>>,
    /// What follows `= type`.
    pub types: FxHashMap<Box<str>, Range<usize>>,
    /// What follows `= {`.
    pub attribute_groups: FxHashMap<Box<str>, Range<usize>>,
    /// What follows `=`.
    pub nodes: FxHashMap<u32, (Range<usize>, OnceLock<Option<Metadata>>)>,
    /// The operands of `!llvm.module.flags`.
    pub module_flags: Vec<Metadata>,
}

impl Index {
    pub fn new(text: &str) -> Index {
        let mut index = Index::default();
        let range = |part: &str| {
            let start = part.as_ptr() as usize - text.as_ptr() as usize;
            start..start + part.len()
        };
        for item in items(text) {
            let mut parser = Parser::new(item.text, None);
            let whole = range(item.text);
            let rest = |parser: &Parser| whole.end - parser.rest.len()..whole.end;
            let symbol = || Symbol { text: whole.clone(), ..Symbol::default() };
            match parser.next() {
                Token::Word("define" | "declare") => {
                    let Some(name) = parser.defined_name() else { continue };
                    let is_unnamed =
                        name.bytes().all(|byte| byte.is_ascii_digit()) && !item.text.contains(&format!("@\"{name}\""));
                    let body = item.signature().map(|signature| range(signature).end + 1..whole.end);
                    let definition = body.map(|body| (if is_unnamed { "".into() } else { Box::from(&*name) }, body));
                    index.definitions.extend(definition.as_ref().map(|_| Box::from(&*name)));
                    index.symbols.insert(name.into(), Symbol { definition, ..symbol() });
                }
                Token::Name(b'@', name) => _ = index.symbols.insert(unescape(name).into(), symbol()),
                Token::Name(b'%', name) if parser.eat(b'=') && parser.keyword("type") => {
                    index.types.insert(unescape(name).into(), rest(&parser));
                }
                Token::Word("attributes") => {
                    let group = parser.name(b'#').filter(|_| parser.eat(b'=') && parser.eat(b'{'));
                    index.attribute_groups.extend(group.map(|group| (group.into(), rest(&parser))));
                }
                Token::Name(b'!', "llvm.module.flags") if parser.eat(b'=') => {
                    if let Some(Metadata::Tuple(flags)) = parser.metadata() {
                        index.module_flags = flags;
                    }
                }
                Token::Name(b'!', number) if parser.eat(b'=') => {
                    index.nodes.extend(number.parse().ok().map(|number| (number, (rest(&parser), OnceLock::new()))));
                }
                _ => {}
            }
        }
        index
    }
}

impl<'a> Parser<'a> {
    /// The first global that the rest of the text names.
    pub fn defined_name(&self) -> Option<Cow<'a, str>> {
        let mut ahead = *self;
        loop {
            match ahead.next() {
                Token::Name(b'@', name) => return Some(unescape(name)),
                Token::End => return None,
                _ => {}
            }
        }
    }
}
