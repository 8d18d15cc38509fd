//! What we need of a function's instructions: its calls, and where each pointer comes from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Parser, Token};
use super::{Callee, Module, Signature};

/// What a pointer is based on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    /// By its place among the parameters.
    Argument(usize),
    Global(Box<str>),
    /// By the name of its result, which is also the `name:` of its stack object.
    Alloca(Box<str>),
    /// The result of [`Body::calls`]`[N]`.
    Call(usize),
    /// A pointer that was loaded, made from an integer or the like. It may point anywhere.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CallSite {
    pub callee: Callee,
    /// With the attributes that stand at the call. The callee's own hold as well.
    pub signature: Signature,
    /// The label of its block. An entry block may have none.
    pub block: Option<Box<str>>,
}

#[derive(Debug)]
enum Source {
    Object(Object),
    Local(Box<str>),
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    /// In the order of the text, intrinsics included.
    pub calls: Vec<CallSite>,
    sources: FxHashMap<Box<str>, Vec<Source>>,
}

/// The intrinsics whose result is based on their first argument.
const DERIVING_INTRINSICS: [&str; 5] = [
    "llvm.ptrmask.",
    "llvm.launder.invariant.group",
    "llvm.strip.invariant.group",
    "llvm.threadlocal.address",
    "llvm.amdgcn.make.buffer.rsrc",
];

impl Body {
    /// Every object that the local value `name` may be based on, through address arithmetic, casts,
    /// PHIs and selects. It is never empty.
    pub fn based_on(&self, name: &str) -> Vec<Object> {
        let (mut objects, mut pending, mut seen) = (Vec::new(), vec![name], FxHashSet::default());
        while let Some(name) = pending.pop() {
            for source in self.sources.get(name).map_or(&[Source::Object(Object::Unknown)][..], Vec::as_slice) {
                match source {
                    Source::Local(name) => pending.extend(seen.insert(name).then_some(&**name)),
                    Source::Object(object) if objects.contains(object) => {}
                    Source::Object(object) => objects.push(object.clone()),
                }
            }
        }
        if objects.is_empty() { vec![Object::Unknown] } else { objects }
    }

    pub(super) fn read(text: &str, signature: &Signature, module: &Module) -> Body {
        let mut body = Body::default();
        for (index, parameter) in signature.parameters.iter().enumerate() {
            body.sources
                .extend(parameter.name.clone().map(|name| (name, vec![Source::Object(Object::Argument(index))])));
        }
        let mut block = None;
        for line in super::items(text) {
            let mut parser = Parser::new(line.text, Some(module));
            let mut ahead = parser;
            if let Token::Word(label) | Token::String(label) = ahead.next()
                && ahead.eat(b':')
            {
                block = Some(Box::from(super::unescape(label)));
                continue;
            }
            let result = parser.name(b'%').filter(|_| parser.eat(b'='));
            let sources = body.instruction(&mut parser, result.as_deref(), &block);
            body.sources.extend(result.map(Box::from).zip(sources));
        }
        body
    }

    fn instruction(
        &mut self,
        parser: &mut Parser,
        name: Option<&str>,
        block: &Option<Box<str>>,
    ) -> Option<Vec<Source>> {
        let _ = ["tail", "musttail", "notail"].iter().any(|word| parser.keyword(word));
        match parser.word()? {
            "alloca" => Some(vec![Source::Object(Object::Alloca(name?.into()))]),
            "getelementptr" => parser.address_base().map(|base| vec![base]),
            "bitcast" | "addrspacecast" | "freeze" => parser.typed_source().map(|source| vec![source]),
            "select" => {
                parser.skip_item();
                (0..2).map(|_| parser.expect(b',').and_then(|()| parser.typed_source())).collect()
            }
            "phi" => parser.incoming(),
            "call" | "invoke" | "callbr" => {
                let (callee, signature) = parser.signature()?;
                let derives = matches!(&callee, Callee::Direct(name) if DERIVING_INTRINSICS.iter().any(|start| name.starts_with(start)));
                let mut arguments = signature.parameters.iter();
                let passed_on = arguments.find(|argument| derives || argument.attributes.has(super::Flags::RETURNED));
                let source = match passed_on {
                    Some(argument) => argument.name.clone().map_or(Source::Object(Object::Unknown), Source::Local),
                    None => Source::Object(Object::Call(self.calls.len())),
                };
                self.calls.push(CallSite { callee, signature, block: block.clone() });
                Some(vec![source])
            }
            _ => None,
        }
    }
}

impl Parser<'_> {
    /// Skips the flags of a `getelementptr` or a `phi`.
    pub fn skip_flags(&mut self) {
        while !self.starts_type()
            && let Some(word) = self.word()
        {
            if word == "inrange" {
                self.skip_arguments();
            }
        }
    }

    fn address_base(&mut self) -> Option<Source> {
        self.skip_flags();
        self.skip_item();
        self.expect(b',')?;
        self.typed_source()
    }

    fn typed_source(&mut self) -> Option<Source> {
        self.ty()?;
        self.source()
    }

    fn source(&mut self) -> Option<Source> {
        Some(match self.next() {
            Token::Name(b'%', name) => Source::Local(super::unescape(name).into()),
            Token::Name(b'@', name) => Source::Object(Object::Global(super::unescape(name).into())),
            Token::Word(word @ ("getelementptr" | "bitcast" | "addrspacecast")) => {
                self.skip_flags();
                let mut inner = self.within(self.rest)?;
                self.skip();
                inner.expect(b'(')?;
                if word == "getelementptr" { inner.address_base()? } else { inner.typed_source()? }
            }
            _ => {
                self.skip_arguments();
                Source::Object(Object::Unknown)
            }
        })
    }

    fn incoming(&mut self) -> Option<Vec<Source>> {
        self.skip_flags();
        self.ty().filter(|ty| matches!(ty, super::Type::Pointer(_)))?;
        let mut sources = Vec::new();
        loop {
            self.expect(b'[')?;
            sources.push(self.source()?);
            self.expect(b',')?;
            self.skip_item();
            self.expect(b']')?;
            if !self.eat(b',') || matches!(self.peek(), Token::Name(b'!', _)) {
                return Some(sources);
            }
        }
    }
}
