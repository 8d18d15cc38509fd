//! One opcode of a family, and where its operands are.
//!
//! LLVM's tables have no operand names, and releases differ. So the layout of an arithmetic opcode
//! is worked out from its row, its encoding, and which of its operands take registers.

use smallvec::SmallVec;

use super::{Alu, Chips, Flag, Kind, Row, Ty, Unit};
use crate::mir::{InstData, Operand};
use crate::target::{Opcode, RegClass, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// The only one of its family: scalar, memory, control, packed and pseudo instructions.
    Sole,
    /// Masks are in `$vcc`, and the second source must be a VGPR.
    E32,
    E64,
    /// Masks are in `$vcc`, apart from a compare's result. No literals.
    Sdwa,
    /// The first source comes from another lane.
    Dpp,
}

impl Encoding {
    pub(super) const MOST_PER_ROW: usize = 5;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Dst,
    SecondDst,
    /// A lane mask written: a compare's result, a carry, a saved exec.
    MaskDst,
    Src(u8),
    /// A lane mask read: a condition or a carry.
    MaskSrc,
    /// The destination's earlier value, tied to it.
    Old,
    /// The modifiers of a source: see the constants of [`Form`].
    Mods(u8),
    Clamp,
    Omod,
    /// An SDWA [`Sel`].
    SrcSel(u8),
    DstSel,
    /// An SDWA [`Unused`].
    DstUnused,
    /// What the lanes get that a DPP instruction does not write.
    DppOld,
    DppControl,
    RowMask,
    BankMask,
    /// Whether a lane without a source lane reads 0, and is written after all.
    BoundControl,
    TruthTable,
    VAddr,
    SAddr,
    SOffset,
    Resource,
    Frame,
    Data(u8),
    Offset(u8),
    Cache,
    Swizzle,
    Gds,
    /// A block.
    Target,
    Callee,
    /// An immediate that changes nothing. LLVM reads `op_sel` and its kin from [`Role::Mods`].
    Other,
}

/// The part of a dword that an SDWA operand is, by its number in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sel {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Dword,
}

impl Sel {
    pub const ALL: [Sel; 7] = [Sel::Byte0, Sel::Byte1, Sel::Byte2, Sel::Byte3, Sel::Word0, Sel::Word1, Sel::Dword];

    /// The lowest bit and the width.
    pub fn field(self) -> (u32, u32) {
        [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][self as usize]
    }
}

/// What SDWA does with the rest of the destination. `Preserve` needs a tied implicit use of the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unused {
    Pad,
    SignExtend,
    Preserve,
}

impl Unused {
    pub const ALL: [Unused; 3] = [Unused::Pad, Unused::SignExtend, Unused::Preserve];
}

type Roles = SmallVec<[Role; 12]>;

#[derive(Debug)]
pub(crate) struct Form {
    pub opcode: Opcode,
    pub row: &'static Row,
    pub encoding: Encoding,
    /// Whether the processor has it.
    pub is_real: bool,
    roles: Roles,
}

impl Form {
    /// Bits of a [`Role::Mods`] operand. The first two act on the sign bit.
    pub const NEG: i64 = 1;
    pub const ABS: i64 = 2;
    /// Read the high half (in a packed operation: for the low result).
    pub const OP_SEL: i64 = 4;
    /// In a packed operation: read the high half for the high result. Else, on source 0: write the high half.
    pub const OP_SEL_HI: i64 = 8;

    pub(super) fn all_of(row: &'static Row, target: Target, chip: Chips) -> impl Iterator<Item = Form> {
        let encodings: &[_] = match row.alu() {
            Some(alu) if alu.unit == Unit::Vector => &[
                (Encoding::Sole, ""),
                (Encoding::E32, "_e32"),
                (Encoding::E64, "_e64"),
                (Encoding::Sdwa, "_sdwa"),
                (Encoding::Dpp, "_dpp"),
                (Encoding::Dpp, "_e64_dpp"),
            ],
            _ => &[(Encoding::Sole, "")],
        };
        encodings.iter().filter(move |_| target.llvm() >= row.since).filter_map(move |&(encoding, suffix)| {
            let name: SmallVec<[u8; 48]> = row.name.bytes().chain(suffix.bytes()).collect();
            let opcode = target.opcode(std::str::from_utf8(&name).ok()?)?;
            let count = target.desc(opcode).operands.len();
            // Roles that a row lists are those of one encoding.
            (encoding != Encoding::Dpp || row.roles.is_empty()).then_some(())?;
            let roles = match row.kind {
                Kind::Alu(alu) if row.roles.is_empty() => alu_roles(&alu, encoding, target, opcode),
                _ => row.roles.iter().copied().chain(std::iter::repeat(Role::Other)).take(count).collect(),
            };
            let chips = match encoding {
                Encoding::Sole | Encoding::E64 => row.chips,
                Encoding::Dpp => Chips::empty(),
                Encoding::E32 => row.chips & row.short_chips,
                // Accumulating through SDWA ended before gfx9.
                Encoding::Sdwa if row.alu().is_some_and(|alu| alu.source(2).is_some()) => Chips::empty(),
                Encoding::Sdwa => row.chips & row.short_chips & !Chips::GFX11,
            };
            Some(Form { opcode, row, encoding, is_real: chips.contains(chip), roles })
        })
    }

    /// Whether the tables give each operand what its role needs, so that none is misread.
    pub(super) fn fits(&self, target: Target) -> bool {
        let desc = target.desc(self.opcode);
        let is_control = matches!(self.row.kind, Kind::Control(_) | Kind::Lanewise(_));
        // An operand has no class on a processor without its registers, and pseudos leave some classes open.
        let needs_classes = self.is_real && !is_control && !matches!(self.row.kind, Kind::Dual(_));
        let fits = |(index, role): (usize, &Role)| {
            let takes_register = target.operand_class(self.opcode, index).is_some();
            let is_def = index < desc.defs.into();
            match role {
                Role::Dst | Role::SecondDst | Role::MaskDst => is_def,
                Role::Other if self.row.roles.is_empty() && self.row.alu().is_none() => true,
                _ if is_def => false,
                Role::Old => desc.operands[index].tied_to == Some(0),
                Role::Src(_) => takes_register || !needs_classes || self.has_constant_source(),
                Role::DppOld
                | Role::MaskSrc
                | Role::VAddr
                | Role::SAddr
                | Role::SOffset
                | Role::Resource
                | Role::Data(_) => takes_register || !needs_classes,
                Role::Other if is_control => true,
                _ => !takes_register,
            }
        };
        // Only a load into half of a register has the old value.
        let lacks_operand = self.row.roles.iter().skip(self.roles.len()).any(|&role| role != Role::Old);
        self.roles.len() == desc.operands.len()
            && !lacks_operand
            && !target.has_changed_operand_count(self.opcode)
            && self.roles.iter().enumerate().all(fits)
    }

    /// Whether one source is always an immediate, as in `S_ADDK_I32` and `V_FMAMK_F32`.
    fn has_constant_source(&self) -> bool {
        self.row.name.contains("K_") || self.row.name.contains("_IMM_")
    }

    /// One for each explicit operand.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|&other| other == role)
    }

    pub fn operand<'a>(&self, inst: &'a InstData, role: Role) -> Option<&'a Operand> {
        inst.operands.get(self.position(role)?)
    }

    /// An instruction with its implicit operands. `choose` gets each role with the class that it
    /// takes, if it takes registers; where it answers `None`, the operand is the immediate that changes nothing.
    pub fn build(&self, target: Target, mut choose: impl FnMut(Role, Option<RegClass>) -> Option<Operand>) -> InstData {
        let neutral = |role| match role {
            Role::SrcSel(_) | Role::DstSel => Sel::Dword as i64,
            Role::Mods(_) if self.row.alu().is_some_and(|alu| alu.packed) => Form::OP_SEL_HI,
            _ => 0,
        };
        let operands = self.roles.iter().enumerate().map(|(index, &role)| {
            choose(role, target.operand_class(self.opcode, index)).unwrap_or_else(|| neutral(role).into())
        });
        InstData::build(target, self.opcode, operands)
    }
}

fn alu_roles(alu: &Alu, encoding: Encoding, target: Target, opcode: Opcode) -> Roles {
    let desc = target.desc(opcode);
    let takes_register = |index: usize| target.operand_class(opcode, index).is_some();
    let mut roles = Roles::new();
    roles.extend(alu.dst.map(|_| Role::Dst));
    if alu.flag_out != Flag::None && usize::from(desc.defs) > roles.len() {
        roles.push(Role::MaskDst);
    }
    let sources = 0..alu.sources().count() as u8;
    let registers = (roles.len()..desc.operands.len()).filter(|&index| takes_register(index)).count();
    // The short encoding of an accumulating operation has no old value beside its accumulator.
    if encoding == Encoding::Dpp && alu.dst.is_some() && registers > sources.len() {
        roles.push(Role::DppOld);
    }
    let has_mods = alu.unit == Unit::Vector && !takes_register(roles.len()) && takes_register(roles.len() + 1);
    for source in sources.clone() {
        roles.extend((has_mods && !takes_register(roles.len())).then_some(Role::Mods(source)));
        roles.push(Role::Src(source));
    }
    if alu.flag_in && takes_register(roles.len()) {
        roles.push(Role::MaskSrc);
    }

    let mut last = Roles::new();
    if encoding == Encoding::Sdwa {
        last.extend(alu.dst.iter().flat_map(|_| [Role::DstSel, Role::DstUnused]));
        last.extend(sources.map(Role::SrcSel));
    }
    if encoding == Encoding::Dpp {
        last.extend([Role::DppControl, Role::RowMask, Role::BankMask, Role::BoundControl]);
    }
    let is_float = alu.sources().chain(alu.dst).any(Ty::is_float);
    let spare = desc.operands.len().saturating_sub(roles.len() + last.len());
    let modifiers: &[_] = match spare {
        1 if has_mods && encoding != Encoding::Sdwa => &[],
        _ if is_float => &[Role::Clamp, Role::Omod],
        _ => &[Role::Clamp],
    };
    roles.extend(modifiers.iter().copied().chain(std::iter::repeat(Role::Other)).take(spare));
    roles.extend(last);
    roles
}
