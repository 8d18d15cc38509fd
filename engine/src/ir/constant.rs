//! Constants, as the bytes that llc emits for them.

use std::ops::Range;

use super::lexer::{Parser, Token, unescape_bytes};
use super::{DataLayout, Module, Type};

/// No byte that is not zero may lie further into a constant.
const MAX_BYTES: u64 = 64 << 20;

/// What a constant points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Referent {
    Global(Box<str>),
    Block { function: Box<str>, block: Box<str> },
}

/// An address within a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Relocation {
    /// The bytes that hold the address.
    pub at: Range<u64>,
    pub referent: Referent,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Constant {
    pub ty: Type,
    /// The size of the type's allocation.
    pub size: u64,
    /// In little-endian order. It may end early, and the remaining bytes are zero.
    pub bytes: Vec<u8>,
    /// In ascending order, as are the two lists below. All three have zeros in `bytes`.
    pub relocations: Vec<Relocation>,
    /// The `undef` and `poison` parts.
    pub undefined: Vec<Range<u64>>,
    /// The parts that are expressions which we do not evaluate, such as a difference of addresses.
    pub unknown: Vec<Range<u64>>,
}

impl Constant {
    /// Reads a type and a value, such as `double 1.5`. `module` defines the named types.
    pub fn parse(text: &str, module: Option<&Module>, layout: DataLayout) -> Option<Constant> {
        let mut parser = Parser::new(text, module);
        let ty = parser.ty()?;
        let size = layout.allocation(&ty)?.size;
        let constant = Constant {
            ty: ty.clone(),
            size,
            bytes: Vec::new(),
            relocations: Vec::new(),
            undefined: Vec::new(),
            unknown: Vec::new(),
        };
        let mut writer = Writer { constant, layout };
        writer.value(&mut parser, &ty, 0).map(|()| writer.constant)
    }

    pub fn byte(&self, offset: u64) -> u8 {
        usize::try_from(offset).ok().and_then(|offset| self.bytes.get(offset)).copied().unwrap_or(0)
    }

    /// The first 16 bytes, which are all of most scalars. An integer is extended with zeros.
    pub fn low_bits(&self) -> u128 {
        u128::from_le_bytes(std::array::from_fn(|offset| self.byte(offset as u64)))
    }
}

struct Writer {
    constant: Constant,
    layout: DataLayout,
}

impl Writer {
    /// Reads a value of type `ty`. `at` counts bits, since the elements of a vector are packed.
    fn value(&mut self, parser: &mut Parser, ty: &Type, at: u64) -> Option<()> {
        let bits = self.layout.bits(ty).or_else(|| self.layout.allocation(ty)?.size.checked_mul(8))?;
        let place = at / 8..at.checked_add(bits)?.div_ceil(8);
        let start = *parser;
        match (parser.next(), ty) {
            (Token::Word("zeroinitializer" | "null" | "false"), _) => {}
            (Token::Word("undef" | "poison"), _) => self.constant.undefined.push(place),
            (Token::Word("true"), _) => self.put(at, &[1], 1)?,
            (Token::Word("c"), _) => {
                let Token::String(text) = parser.next() else { return None };
                self.put(at, &unescape_bytes(text), bits)?;
            }
            (Token::Word("splat"), Type::Vector { count, element, .. }) if bits <= MAX_BYTES => {
                let step = self.layout.bits(element)?;
                for index in 0..u64::from(*count) {
                    *parser = start;
                    parser.next();
                    parser.parenthesized(|parser| self.element(parser, element, at + index * step))?;
                }
            }
            (Token::Punct(b'<'), Type::Vector { count, element, .. }) => {
                let step = self.layout.bits(element)?;
                self.elements(parser, b'>', (0..u64::from(*count)).map(|index| (&**element, at + index * step)))?;
            }
            (Token::Punct(b'['), Type::Array { count, element }) => {
                let step = bits.checked_div(*count).unwrap_or(0);
                self.elements(parser, b']', (0..*count).map(|index| (&**element, at + index * step)))?;
            }
            (Token::Punct(open @ (b'{' | b'<')), Type::Struct { packed, fields }) => {
                let offsets = self.layout.offsets(fields, *packed)?;
                (open == b'{' || parser.eat(b'{')).then_some(())?;
                self.elements(parser, b'}', fields.iter().zip(offsets.iter().map(|offset| at + 8 * offset)))?;
                (open == b'{' || parser.eat(b'>')).then_some(())?;
            }
            _ => {
                *parser = start;
                self.scalar(parser, ty, at, bits)?;
            }
        }
        Some(())
    }

    fn scalar(&mut self, parser: &mut Parser, ty: &Type, at: u64, bits: u64) -> Option<()> {
        let mut after = *parser;
        if let Some(bytes) = after.literal(ty) {
            *parser = after;
            return self.put(at, &bytes, bits);
        }
        let place = at / 8..(at + bits).div_ceil(8);
        match { *parser }.address(self.layout) {
            Some((None, value)) => self.put(at, &value.to_le_bytes(), bits)?,
            Some((Some(referent), addend)) => {
                self.constant.relocations.push(Relocation { at: place, referent, addend })
            }
            None => self.constant.unknown.push(place),
        }
        parser.skip_item();
        Some(())
    }

    fn element(&mut self, parser: &mut Parser, ty: &Type, at: u64) -> Option<()> {
        parser.ty()?;
        self.value(parser, ty, at)
    }

    fn elements<'a>(
        &mut self,
        parser: &mut Parser,
        close: u8,
        mut places: impl Iterator<Item = (&'a Type, u64)>,
    ) -> Option<()> {
        parser.list(close, |parser| places.next().and_then(|(ty, at)| self.element(parser, ty, at))).map(drop)
    }

    /// Writes the low `bits` bits of `bytes` from bit `at` on.
    fn put(&mut self, at: u64, bytes: &[u8], bits: u64) -> Option<()> {
        for (&byte, from) in bytes.iter().zip((0..bits).step_by(8)) {
            let kept = u16::from(byte) & ((1 << (bits - from).min(8)) - 1);
            for (part, offset) in (kept << (at % 8)).to_le_bytes().into_iter().zip((at + from) / 8..) {
                if part != 0 {
                    let (all, offset) = (&mut self.constant.bytes, (offset < MAX_BYTES).then_some(offset as usize)?);
                    all.resize(all.len().max(offset + 1), 0);
                    all[offset] |= part;
                }
            }
        }
        Some(())
    }
}

impl Parser<'_> {
    /// A constant that is a symbol, or none, plus a number of bytes.
    pub fn address(&mut self, layout: DataLayout) -> Option<(Option<Referent>, i64)> {
        if let Some(name) = self.name(b'@') {
            return Some((Some(Referent::Global(name.into())), 0));
        }
        match self.word()? {
            "null" => Some((None, 0)),
            "dso_local_equivalent" | "no_cfi" => self.nested(|parser| parser.address(layout)),
            "blockaddress" => self.parenthesized(|parser| {
                let function = parser.name(b'@').filter(|_| parser.eat(b','))?.into();
                Some((Some(Referent::Block { function, block: parser.name(b'%')?.into() }), 0))
            }),
            "inttoptr" | "ptrtoint" | "bitcast" => self.parenthesized(|parser| {
                let from = parser.ty()?;
                let address = parser.address(layout).filter(|_| parser.keyword("to"))?;
                (layout.bits(&from)? >= layout.bits(&parser.ty()?)? || address == (None, 0)).then_some(address)
            }),
            "getelementptr" => {
                self.skip_flags();
                self.parenthesized(|parser| parser.element_address(layout))
            }
            number => Some((None, number.parse().ok()?)),
        }
    }

    fn element_address(&mut self, layout: DataLayout) -> Option<(Option<Referent>, i64)> {
        let mut ty = &Type::Array { count: 0, element: Box::new(self.ty()?) };
        self.expect(b',').and_then(|()| self.ty())?;
        let (referent, mut offset) = self.address(layout)?;
        while self.eat(b',') {
            let index: i64 = self.ty().and_then(|_| self.number())?;
            let step;
            (ty, step) = match ty {
                Type::Array { element, .. } | Type::Vector { element, .. } => {
                    (&**element, index.wrapping_mul(layout.allocation(element)?.size as i64))
                }
                Type::Struct { packed, fields } => {
                    let index = usize::try_from(index).ok()?;
                    (fields.get(index)?, layout.offsets(fields, *packed)?[index] as i64)
                }
                _ => return None,
            };
            offset = offset.wrapping_add(step);
        }
        Some((referent, offset))
    }
}
