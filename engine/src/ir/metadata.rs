//! Metadata tuples.

use super::lexer::{Parser, Token};
use super::{IntRange, Type};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Metadata {
    /// `!7`.
    Reference(u32),
    /// `!{...}`.
    Tuple(Vec<Metadata>),
    String(Box<str>),
    Int {
        bits: u32,
        value: i128,
    },
    Other,
}

impl Metadata {
    /// Reads one operand, such as `!7` or `!{i32 0, i32 64}`.
    pub fn parse(text: &str) -> Option<Metadata> {
        Parser::new(text, None).metadata()
    }

    /// Reads `!7 = !{...}`.
    pub fn parse_definition(text: &str) -> Option<(u32, Metadata)> {
        let mut parser = Parser::new(text, None);
        let number = parser.name(b'!').filter(|_| parser.eat(b'='))?.parse().ok()?;
        Some((number, parser.metadata()?))
    }

    pub(super) fn int(&self) -> Option<i128> {
        if let Metadata::Int { value, .. } = self { Some(*value) } else { None }
    }

    pub(super) fn reference(&self) -> Option<u32> {
        if let Metadata::Reference(number) = self { Some(*number) } else { None }
    }
}

/// The numbered nodes of a module, or of a machine function and its module.
pub(crate) trait Nodes {
    fn node(&self, number: u32) -> Option<&Metadata>;

    /// The operands of a tuple that is written in place or referred to.
    fn operands<'a>(&'a self, metadata: &'a Metadata) -> Option<&'a [Metadata]> {
        match metadata.reference().map_or(Some(metadata), |number| self.node(number))? {
            Metadata::Tuple(operands) => Some(operands),
            _ => None,
        }
    }

    /// The operands of the tuple with this number.
    fn tuple(&self, number: u32) -> Option<&[Metadata]> {
        if let Metadata::Tuple(operands) = self.node(number)? { Some(operands) } else { None }
    }

    /// The ranges of a `!range` node. A value lies in one of them.
    fn ranges(&self, metadata: &Metadata) -> Option<Vec<IntRange>> {
        let range = |pair: &[Metadata]| match *pair {
            [Metadata::Int { bits, value: start }, Metadata::Int { value: end, .. }] => IntRange::new(bits, start, end),
            _ => None,
        };
        self.operands(metadata)?.chunks(2).map(range).collect()
    }
}

impl Parser<'_> {
    pub fn metadata(&mut self) -> Option<Metadata> {
        self.keyword("distinct");
        let mut ahead = *self;
        let known = match ahead.next() {
            Token::Punct(b'!') if ahead.eat(b'{') => Some(Metadata::Tuple(ahead.list(b'}', Self::metadata)?)),
            Token::Name(b'!', number) => number.parse().ok().map(Metadata::Reference),
            Token::MetadataString(text) => Some(Metadata::String(super::unescape(text).into())),
            _ => {
                ahead = *self;
                match (ahead.ty(), ahead.word()) {
                    (Some(Type::Int(bits)), Some(word @ ("true" | "false"))) => {
                        Some(Metadata::Int { bits, value: (word == "true").into() })
                    }
                    (Some(Type::Int(bits)), Some(word)) => word.parse().ok().map(|value| Metadata::Int { bits, value }),
                    _ => None,
                }
            }
        };
        if known.is_some() {
            *self = ahead;
        } else {
            self.skip_item();
        }
        known.or(Some(Metadata::Other))
    }
}
