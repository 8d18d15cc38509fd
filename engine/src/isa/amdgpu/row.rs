//! What a table says about one instruction family.

use super::{Access, Alu, Control, Lanewise, Role};
use crate::target::Target;

bitflags::bitflags! {
    /// Processor generations. LLVM's pseudo opcodes exist on all of them, so a row says where it is real.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Chips: u8 {
        const GFX900 = 1 << 0;
        const GFX90A = 1 << 1;
        const GFX950 = 1 << 2;
        const GFX10 = 1 << 3;
        const GFX11 = 1 << 4;
        /// The generations with AGPRs and aligned tuples.
        const CDNA = Self::GFX90A.bits() | Self::GFX950.bits();
        const GFX9 = Self::GFX900.bits() | Self::CDNA.bits();
        const RDNA = Self::GFX10.bits() | Self::GFX11.bits();
    }
}

impl Chips {
    pub(super) fn of(target: Target) -> Chips {
        let newest_first = [
            ("gfx11-insts", Chips::GFX11),
            ("gfx10-insts", Chips::GFX10),
            ("gfx950-insts", Chips::GFX950),
            ("gfx90a-insts", Chips::GFX90A),
        ];
        newest_first.iter().find(|row| target.has_feature(row.0)).map_or(Chips::GFX900, |row| row.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Alu(Alu),
    /// VOPD: two operations that read before either writes. Both destinations come first, then the sources in turn.
    Dual([Alu; 2]),
    Memory(Access),
    Control(Control),
    Lanewise(Lanewise),
}

#[derive(Debug)]
pub(crate) struct Row {
    /// The opcode without the suffix of its encoding.
    pub name: String,
    pub kind: Kind,
    pub(super) chips: Chips,
    /// Where the e32 and SDWA encodings are real, if LLVM has them.
    pub(super) short_chips: Chips,
    /// The first release in which the opcode has this meaning.
    pub(super) since: u32,
    /// The explicit operands. Left empty, those of an [`Alu`] row follow from its types and its encoding.
    pub(super) roles: &'static [Role],
}

impl Row {
    pub(super) fn new(name: impl Into<String>, kind: Kind, roles: &'static [Role]) -> Row {
        Row { name: name.into(), kind, chips: Chips::all(), short_chips: Chips::all(), since: 0, roles }
    }

    pub(super) fn on(self, chips: Chips) -> Row {
        Row { chips, ..self }
    }

    pub(super) fn short_on(self, short_chips: Chips) -> Row {
        Row { short_chips, ..self }
    }

    pub(super) fn since(self, since: u32) -> Row {
        Row { since, ..self }
    }

    pub(super) fn with_roles(self, roles: &'static [Role]) -> Row {
        Row { roles, ..self }
    }

    pub fn alu(&self) -> Option<&Alu> {
        if let Kind::Alu(alu) = &self.kind { Some(alu) } else { None }
    }

    pub fn access(&self) -> Option<&Access> {
        if let Kind::Memory(access) = &self.kind { Some(access) } else { None }
    }
}
