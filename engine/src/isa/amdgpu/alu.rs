//! The shape of an arithmetic family, scalar or vector.
//!
//! Each source is extended to 64 bits as its [`Ty`] says, so the result of a narrower operation is
//! exact. Carries, overflow and clamping then all ask whether that result fits the destination's type.

use super::{Kind, Op, Row};
use crate::semantics::{Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Scalar,
    Vector,
}

/// How an operand's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Unsigned(u8),
    Signed(u8),
    F16,
    F32,
    F64,
}

impl Ty {
    pub const U16: Ty = Ty::Unsigned(16);
    pub const I16: Ty = Ty::Signed(16);
    pub const U32: Ty = Ty::Unsigned(32);
    pub const I32: Ty = Ty::Signed(32);
    pub const U64: Ty = Ty::Unsigned(64);
    pub const I64: Ty = Ty::Signed(64);

    /// The bits that matter. The register has 32 or 64, apart from the `_t16` forms.
    pub fn bits(self) -> u32 {
        match self {
            Ty::Unsigned(bits) | Ty::Signed(bits) => bits.into(),
            Ty::F16 => 16,
            Ty::F32 => 32,
            Ty::F64 => 64,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Ty::Signed(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Ty::F16 | Ty::F32 | Ty::F64)
    }

    /// `U32`, `I16` and so on, as in opcode names.
    pub(super) fn suffix(self) -> String {
        let letter = match self {
            Ty::Signed(_) => 'I',
            Ty::Unsigned(_) => 'U',
            _ => 'F',
        };
        format!("{letter}{}", self.bits())
    }

    pub fn extend(self, value: Word) -> Word {
        if self.is_signed() { value.sign_extend(self.bits()) } else { value.zero_extend(self.bits()) }
    }

    /// The value of this type, narrower than 64 bits, that is nearest to `exact`.
    pub fn saturate(self, exact: i64) -> i64 {
        let max = low_bits(self.bits() - u32::from(self.is_signed())) as i64;
        exact.min(max).max(if self.is_signed() { !max } else { 0 })
    }

    /// Whether an immediate source of this type needs no literal.
    pub fn is_inline(self, value: i64) -> bool {
        const MAGNITUDES: [f32; 4] = [0.5, 1.0, 2.0, 4.0];
        const INVERSE_TWO_PI: (u32, u64) = (0x3e22_f983, 0x3fc4_5f30_6dc9_c882);
        let is_small = |value: i64| (-16..=64).contains(&value);
        match self.bits() {
            16 => is_small(value),
            64 => {
                let magnitude = f64::from_bits(value as u64).abs();
                is_small(value) || value as u64 == INVERSE_TWO_PI.1 || MAGNITUDES.map(f64::from).contains(&magnitude)
            }
            _ => {
                let magnitude = f32::from_bits(value as u32).abs();
                is_small((value as i32).into()) || value as u32 == INVERSE_TWO_PI.0 || MAGNITUDES.contains(&magnitude)
            }
        }
    }
}

/// The one-bit result: SCC for the scalar unit, a lane mask for the vector unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    /// SCC keeps its value, and no mask is written.
    None,
    /// Whether the result is not zero. A compare is a row with this flag and no destination.
    NonZero,
    /// Whether the exact result does not fit: a carry, a borrow or a signed overflow.
    Overflow,
    /// Another function of the sources.
    Of(Op),
    /// A pseudo whose expansion leaves something in SCC or `$vcc`.
    Clobbered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExecWrite {
    /// `SAVEEXEC`: exec is the second source and takes the result; the destination takes the old exec.
    Save,
    /// `V_CMPX`: exec takes the mask.
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alu {
    pub unit: Unit,
    pub op: Op,
    pub dst: Option<Ty>,
    pub sources: [Option<Ty>; 3],
    /// The first two sources reach `op` in the other order, as in `V_LSHLREV`.
    pub reversed: bool,
    /// The third source is one bit: SCC, or the lane's bit of [`Role::MaskSrc`](super::Role) or else of `$vcc`.
    pub flag_in: bool,
    pub flag_out: Flag,
    pub exec: Option<ExecWrite>,
    /// The operation is done on both halves of each operand.
    pub packed: bool,
    /// Each source is a single or a half, as its modifiers say.
    pub mixed: bool,
    /// The result is scaled in the lanes that are set in `$vcc`.
    pub scales_by_vcc: bool,
}

impl Alu {
    pub(super) fn new(unit: Unit, op: Op, dst: impl Into<Option<Ty>>, sources: &[Ty]) -> Alu {
        let sources = std::array::from_fn(|index| sources.get(index).copied());
        let (dst, flag_out) = (dst.into(), Flag::None);
        let [reversed, flag_in, packed, mixed, scales_by_vcc] = [false; 5];
        Alu { unit, op, dst, sources, reversed, flag_in, flag_out, exec: None, packed, mixed, scales_by_vcc }
    }

    pub(super) fn reverse(self) -> Alu {
        Alu { reversed: true, ..self }
    }

    pub(super) fn reading_flag(self) -> Alu {
        Alu { flag_in: true, ..self }
    }

    pub(super) fn flag(self, flag_out: Flag) -> Alu {
        Alu { flag_out, ..self }
    }

    pub(super) fn named(self, name: impl Into<String>) -> Row {
        Row::new(name, Kind::Alu(self), &[])
    }

    /// The type of each [`Role::Src`](super::Role).
    pub fn sources(&self) -> impl Iterator<Item = Ty> + Clone + use<> {
        self.sources.into_iter().flatten()
    }

    pub fn source(&self, index: u8) -> Option<Ty> {
        *self.sources.get(usize::from(index))?
    }

    /// The type that `op` works at: that of its first argument, unless that only counts bits.
    pub fn ty(&self) -> Ty {
        let counts_bits = matches!(self.op, Op::FieldMask | Op::SetBit(_));
        if counts_bits { self.dst } else { self.sources[usize::from(self.reversed)] }.unwrap_or(Ty::U32)
    }
}
