//! The values that the generator has made, and those that it asks for.

use super::catalog::Mnemonic;
use super::config::Feature;
use super::idioms::Pattern;
use crate::isa::riscv::{Lmul, Sew, VLMAX, VType, VectorMeaning, VectorOperand};
use crate::mir::{Operand, VReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ty {
    Int,
    Float(Sew),
    /// One bit for each element of the vectors whose SEW / LMUL has this logarithm.
    Mask(u8),
    /// With several `fields`, the tuple of a segment access.
    Vector {
        vtype: VType,
        fields: u8,
    },
}

impl Ty {
    /// A bound on [`Ty::index`].
    pub const COUNT: usize = 11 + 8 * 4 * 7;

    pub fn vector(vtype: VType) -> Ty {
        Ty::Vector { vtype, fields: 1 }
    }

    pub fn mask(vtype: VType) -> Ty {
        Ty::Mask(vtype.ratio_log2() as u8)
    }

    /// The type of a result or source of a pseudo that runs under `vtype`.
    pub fn of(operand: VectorOperand, vtype: VType, meaning: VectorMeaning) -> Ty {
        match operand {
            VectorOperand::Group { vtype, fields } => Ty::Vector { vtype, fields },
            VectorOperand::First(sew) if meaning.op().is_some() => Ty::vector(VType { sew, lmul: Lmul::M1 }),
            VectorOperand::First(_) => Ty::vector(vtype),
            VectorOperand::Mask => Ty::mask(vtype),
            VectorOperand::Fpr(width) => Ty::Float(width),
            _ => Ty::Int,
        }
    }

    pub fn index(self) -> usize {
        let index = match self {
            Ty::Int => 0,
            Ty::Float(width) => width.log2() - 3,
            Ty::Mask(ratio) => 4 + i64::from(ratio),
            Ty::Vector { vtype, fields } => {
                11 + ((i64::from(fields) - 1) * 4 + vtype.sew.log2() - 3) * 7 + vtype.lmul.log2() + 3
            }
        };
        index as usize
    }

    /// How many vector registers it takes.
    pub fn registers(self) -> u32 {
        match self {
            Ty::Int | Ty::Float(_) => 0,
            Ty::Mask(_) => 1,
            Ty::Vector { vtype, fields } => vtype.lmul.registers() * u32::from(fields),
        }
    }

    pub fn is_scalar(self) -> bool {
        self.registers() == 0
    }
}

/// An application vector length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Avl {
    Imm(u8),
    Max,
    Reg(VReg),
}

impl Avl {
    /// Whether it is known to be at least `other`.
    pub fn covers(self, other: Avl) -> bool {
        match (self, other) {
            (Avl::Max, _) => true,
            (Avl::Imm(own), Avl::Imm(other)) => own >= other,
            _ => self == other,
        }
    }
}

impl From<Avl> for Operand {
    fn from(avl: Avl) -> Operand {
        match avl {
            Avl::Imm(length) => i64::from(length).into(),
            Avl::Max => VLMAX.into(),
            Avl::Reg(reg) => reg.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub reg: VReg,
    pub ty: Ty,
    /// How many leading elements are defined in every run. A defined scalar has [`Avl::Max`].
    pub defined: Option<Avl>,
}

impl Value {
    pub fn defined(reg: VReg, ty: Ty) -> Value {
        Value { reg, ty, defined: Some(Avl::Max) }
    }

    pub fn is_defined_for(&self, avl: Avl) -> bool {
        self.defined.is_some_and(|defined| defined.covers(avl))
    }
}

/// What a consumer asks of an operand, and what it offers to share with the operand's producer.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub ty: Ty,
    /// How many elements the consumer reads.
    pub avl: Avl,
    /// Whether those must be defined, because they decide a branch, an address or a length.
    pub must_be_defined: bool,
    /// How many more levels of producers there may be.
    pub depth: u8,
    pub mask: Option<Value>,
    pub passthru: Option<Value>,
    /// A value that the operand should be made from.
    pub seed: Option<Value>,
    /// The consumer's operation and its kind.
    pub mnemonic: Option<(Mnemonic, Feature)>,
    /// The rest of the idiom that the consumer is part of.
    pub pattern: Option<&'static Pattern>,
}

impl Want {
    pub fn new(ty: Ty, avl: Avl, depth: u8) -> Want {
        Want {
            ty,
            avl,
            must_be_defined: false,
            depth,
            mask: None,
            passthru: None,
            seed: None,
            mnemonic: None,
            pattern: None,
        }
    }

    /// An unrelated request for `ty`, one level further from the root.
    pub fn other(self, ty: Ty) -> Want {
        Want::new(ty, self.avl, self.depth).deeper()
    }

    pub fn defined(self) -> Want {
        Want { must_be_defined: true, ..self }
    }

    /// The same request, one level further from the root.
    pub fn deeper(self) -> Want {
        Want { depth: self.depth.saturating_sub(1), ..self }
    }

    pub fn accepts(&self, value: &Value) -> bool {
        value.ty == self.ty && (!self.must_be_defined || value.is_defined_for(self.avl))
    }

    /// `reg`, about which no more is known than that it meets this request.
    pub fn met_by(&self, reg: VReg) -> Value {
        let extent = if self.ty.is_scalar() { Avl::Max } else { self.avl };
        Value { reg, ty: self.ty, defined: self.must_be_defined.then_some(extent) }
    }
}
