//! Attributes of functions, call sites, parameters and results.

use super::Type;
use super::lexer::{Parser, Token};

bitflags::bitflags! {
    /// The attributes without a value. Each is named as in IR, in capitals.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        const NOALIAS = 1 << 0;
        const SIGNEXT = 1 << 1;
        const ZEROEXT = 1 << 2;
        const NONNULL = 1 << 3;
        const NOUNDEF = 1 << 4;
        const INREG = 1 << 5;
        const RETURNED = 1 << 6;
        /// Also `captures(none)`.
        const NOCAPTURE = 1 << 7;
        const NEST = 1 << 8;
        const STRICTFP = 1 << 9;
        const NORETURN = 1 << 10;
        const NOUNWIND = 1 << 11;
        const RETURNS_TWICE = 1 << 12;
        const NAKED = 1 << 13;
        const CONVERGENT = 1 << 14;
        const SHADOWCALLSTACK = 1 << 15;
        const NULL_POINTER_IS_VALID = 1 << 16;
        const WILLRETURN = 1 << 17;
        const OPTNONE = 1 << 18;
        const NORECURSE = 1 << 19;
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Access: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

/// `memory(...)`. On a parameter, `readonly`, `writeonly` and `readnone` set all three alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryEffects {
    /// Through pointer arguments.
    pub arguments: Access,
    /// To what the module cannot reach.
    pub inaccessible: Access,
    /// To all else, `errno` included.
    pub other: Access,
}

impl MemoryEffects {
    fn uniform(access: Access) -> MemoryEffects {
        MemoryEffects { arguments: access, inaccessible: access, other: access }
    }

    /// What both allow, as for a call site and its callee.
    pub fn and(self, with: MemoryEffects) -> MemoryEffects {
        MemoryEffects {
            arguments: self.arguments & with.arguments,
            inaccessible: self.inaccessible & with.inaccessible,
            other: self.other & with.other,
        }
    }
}

impl Default for MemoryEffects {
    fn default() -> MemoryEffects {
        MemoryEffects::uniform(Access::all())
    }
}

/// The integers of `bits` bits from `start` up to but without `end`. It wraps around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntRange {
    pub bits: u32,
    pub start: u128,
    pub end: u128,
}

impl IntRange {
    pub(super) fn new(bits: u32, start: i128, end: i128) -> Option<IntRange> {
        let mask = u128::MAX.checked_shr(128u32.checked_sub(bits)?)?;
        Some(IntRange { bits, start: start as u128 & mask, end: end as u128 & mask })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Attributes {
    pub flags: Flags,
    pub align: Option<u64>,
    pub dereferenceable: Option<u64>,
    pub dereferenceable_or_null: Option<u64>,
    pub range: Option<IntRange>,
    /// The classes that `nofpclass` rules out, in the bits of `llvm.is.fpclass`.
    pub no_fp_class: u16,
    pub by_val: Option<Type>,
    pub by_ref: Option<Type>,
    pub struct_return: Option<Type>,
    pub memory: MemoryEffects,
    /// The least `vscale`, and the greatest if there is one.
    pub vscale_range: Option<(u32, Option<u32>)>,
    strings: Vec<(Box<str>, Box<str>)>,
}

impl Attributes {
    /// Whether any of `flags` is there.
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The value of `"key"="value"`. It is empty for a bare `"key"`.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().rfind(|entry| *entry.0 == *key).map(|entry| &*entry.1)
    }
}

/// The words that can follow attributes and are none: a function's other clauses, and values.
#[rustfmt::skip]
const NOT_ATTRIBUTES: &[&str] = &[
    "section", "partition", "comdat", "gc", "prefix", "prologue", "personality", "to", "null", "undef", "poison",
    "true", "false", "zeroinitializer", "getelementptr", "inttoptr", "ptrtoint", "bitcast", "addrspacecast",
    "blockaddress", "splat",
];

impl Parser<'_> {
    /// Reads attributes into `all` up to the first token that is none. Unknown ones are skipped.
    pub fn attributes(&mut self, all: &mut Attributes) -> Option<()> {
        loop {
            match self.peek() {
                Token::String(_) => {
                    let key = self.string()?;
                    let value = if self.eat(b'=') { self.string()? } else { "".into() };
                    all.strings.push((key.into(), value.into()));
                }
                Token::Name(b'#', group) => {
                    self.next();
                    // As in llc, a group that is not defined is empty. A group cannot name another.
                    if let Some(text) = self.module?.attribute_group(group) {
                        Parser::new(text, None).attributes(all)?;
                    }
                }
                Token::Word(word)
                    if word.starts_with(char::is_alphabetic)
                        && !self.starts_type()
                        && !NOT_ATTRIBUTES.contains(&word) =>
                {
                    self.next();
                    self.attribute(word, all)?;
                }
                _ => return Some(()),
            }
        }
    }

    fn attribute(&mut self, word: &str, all: &mut Attributes) -> Option<()> {
        let none = MemoryEffects::uniform(Access::empty());
        let mut limit = |effects| all.memory = all.memory.and(effects);
        match word {
            "align" => {
                self.eat(b'=');
                all.align = Some(self.number().or_else(|| self.parenthesized(Self::number))?);
            }
            "dereferenceable" => all.dereferenceable = Some(self.parenthesized(Self::number)?),
            "dereferenceable_or_null" => all.dereferenceable_or_null = Some(self.parenthesized(Self::number)?),
            "byval" => all.by_val = Some(self.parenthesized(Self::ty)?),
            "byref" => all.by_ref = Some(self.parenthesized(Self::ty)?),
            "sret" => all.struct_return = Some(self.parenthesized(Self::ty)?),
            "range" => {
                all.range = { *self }.parenthesized(Self::range);
                self.skip_arguments();
            }
            "nofpclass" => all.no_fp_class = self.parenthesized(Self::fp_classes)?,
            "vscale_range" => {
                self.expect(b'(')?;
                let bounds: Vec<u32> = self.list(b')', Self::number)?;
                all.vscale_range = Some((*bounds.first()?, bounds.last().copied().filter(|&most| most != 0)));
            }
            "memory" => limit(self.memory_effects()?),
            "readnone" => limit(none),
            "readonly" => limit(MemoryEffects::uniform(Access::READ)),
            "writeonly" => limit(MemoryEffects::uniform(Access::WRITE)),
            "argmemonly" => limit(MemoryEffects { arguments: Access::all(), ..none }),
            "inaccessiblememonly" => limit(MemoryEffects { inaccessible: Access::all(), ..none }),
            "inaccessiblemem_or_argmemonly" => limit(MemoryEffects { other: Access::empty(), ..Default::default() }),
            "captures" => {
                all.flags.set(Flags::NOCAPTURE, { *self }.parenthesized(Self::word) == Some("none"));
                self.skip_arguments();
            }
            _ => {
                all.flags |= Flags::from_name(&word.to_ascii_uppercase()).unwrap_or_default();
                self.skip_arguments();
                if self.eat(b'=') {
                    self.skip();
                }
            }
        }
        Some(())
    }

    fn range(&mut self) -> Option<IntRange> {
        let Type::Int(bits) = self.ty()? else { return None };
        let start = self.number()?;
        self.expect(b',')?;
        IntRange::new(bits, start, self.number()?)
    }

    fn fp_classes(&mut self) -> Option<u16> {
        #[rustfmt::skip]
        const CLASSES: [(&str, u16); 16] = [
            ("snan", 1), ("qnan", 2), ("ninf", 4), ("nnorm", 8), ("nsub", 0x10), ("nzero", 0x20), ("pzero", 0x40),
            ("psub", 0x80), ("pnorm", 0x100), ("pinf", 0x200), ("nan", 3), ("inf", 0x204), ("norm", 0x108),
            ("sub", 0x90), ("zero", 0x60), ("all", 0x3ff),
        ];
        let class = |word: &str| CLASSES.iter().find(|row| row.0 == word).map(|row| row.1).or(word.parse().ok());
        std::iter::from_fn(|| self.word()).try_fold(0, |all, word| Some(all | class(word)?))
    }

    fn memory_effects(&mut self) -> Option<MemoryEffects> {
        let mut effects = MemoryEffects::uniform(Access::empty());
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let first = parser.word()?;
            let (location, word) = if parser.eat(b':') { (Some(first), parser.word()?) } else { (None, first) };
            let access = match word {
                "none" => Access::empty(),
                "read" => Access::READ,
                "write" => Access::WRITE,
                _ => Access::all(),
            };
            match location {
                None => effects = MemoryEffects::uniform(access),
                Some("argmem") => effects.arguments = access,
                Some("inaccessiblemem") => effects.inaccessible = access,
                Some("errnomem") => effects.other |= access,
                Some(_) => effects.inaccessible |= access,
            }
            Some(())
        })?;
        Some(effects)
    }
}
