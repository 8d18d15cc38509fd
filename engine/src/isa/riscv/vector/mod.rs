//! Vector families, and the pseudos that are their instances.
//!
//! A pseudo's operands are, where it has them: the result, a new `vl`, the passthru, the sources,
//! the mask, the rounding mode, the AVL, the SEW and the policy.

mod names;
mod row;
mod rows;

pub(super) use names::resolve;
pub(crate) use names::unmasked;
pub(crate) use row::{Addressing, Form, Masking, Number, Offer, VectorFamily, VectorMeaning};
use row::{Kind, Role, Width};

use super::{FixedOp, FloatOp, ImmRange, IntOp, Lmul, Op, Sew, VType};
use crate::target::{Opcode, Target};

/// What a target's vector extensions allow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorUnit {
    /// The widest element; `None` without vectors.
    pub elen: Option<Sew>,
    /// The widest floating-point element.
    float: Option<Sew>,
    half_arithmetic: bool,
    half_conversions: bool,
    /// The embedded profiles lack the upper half of a 64-bit product.
    high_products: bool,
}

impl VectorUnit {
    /// What to assume where only the function's IR attributes name the extensions.
    pub const FULL: VectorUnit = VectorUnit {
        elen: Some(Sew::E64),
        float: Some(Sew::E64),
        half_arithmetic: true,
        half_conversions: true,
        high_products: true,
    };

    pub(super) fn of(target: Target) -> VectorUnit {
        let widest = |wide, narrow| {
            [(wide, Sew::E64), (narrow, Sew::E32)].into_iter().find(|row| target.has_feature(row.0)).map(|row| row.1)
        };
        VectorUnit {
            elen: widest("zve64x", "zve32x"),
            float: widest("zve64d", "zve32f"),
            half_arithmetic: target.has_feature("zvfh"),
            half_conversions: target.has_feature("zvfhmin"),
            high_products: target.has_feature("v"),
        }
    }

    /// Whether `vsetvli` must accept `vtype`.
    pub fn supports(self, vtype: VType) -> bool {
        self.elen.is_some_and(|elen| vtype.sew <= elen && vtype.ratio_log2() <= elen.log2())
    }
}

/// One way to use a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Variant {
    /// For an operation on masks alone, any type with the mask's number of elements.
    pub vtype: VType,
    pub form: Form,
    /// Whether it is the `_MASK` pseudo. False for a family whose mask is [`Masking::Input`].
    pub masked: bool,
    /// The `_TIED` pseudo, whose passthru is also its first source.
    pub tied: bool,
    /// The fields of a segment access, else 1.
    pub fields: u8,
    /// The width of an indexed access's offsets.
    pub index: Option<Sew>,
}

impl Variant {
    pub fn new(form: Form, vtype: VType, masked: bool) -> Variant {
        Variant { vtype, form, masked, tied: false, fields: 1, index: None }
    }
}

/// What a result or source holds under a given `vtype`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VectorOperand {
    /// A register group, or a tuple of several `fields`, each a group.
    Group {
        vtype: VType,
        fields: u8,
    },
    /// Element 0 of a single register.
    First(Sew),
    Mask,
    /// An integer register that stands for an element of this width.
    Gpr(Sew),
    Fpr(Sew),
    Imm(ImmRange),
    /// An integer register with an element's position, or a number of elements.
    Position,
    Address,
    /// An integer register with a distance in bytes.
    Stride,
}

impl VectorOperand {
    /// The bits of one element.
    pub fn width(self) -> u32 {
        match self {
            VectorOperand::Group { vtype: VType { sew, .. }, .. }
            | VectorOperand::First(sew)
            | VectorOperand::Gpr(sew)
            | VectorOperand::Fpr(sew) => sew.bits(),
            VectorOperand::Mask => 1,
            VectorOperand::Imm(_) | VectorOperand::Position | VectorOperand::Address | VectorOperand::Stride => 64,
        }
    }
}

/// The index of each of a pseudo's operands. The result, if there is one, is operand 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Positions {
    /// The `vl` that a fault-only-first load returns.
    pub new_vl: Option<u8>,
    pub passthru: Option<u8>,
    /// The first source. It is the passthru in a multiply-add and in a `_TIED` pseudo.
    pub sources: u8,
    pub mask: Option<u8>,
    pub rounding: Option<u8>,
    pub avl: Option<u8>,
    pub sew: u8,
    pub policy: Option<u8>,
}

/// One pseudo of a family.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorInst {
    pub opcode: Opcode,
    pub family: &'static VectorFamily,
    pub form: Form,
    /// For an operation on masks alone, the LMUL at SEW 8.
    pub lmul: Lmul,
    /// The SEW, where the name fixes it.
    pub sew: Option<Sew>,
    /// The width in a memory operation's name: of the offsets if it is indexed, else of the data.
    pub eew: Option<Sew>,
    pub fields: u8,
    pub masked: bool,
    pub tied: bool,
    pub at: Positions,
}

impl VectorInst {
    /// The SEW operand for use under `vtype`.
    pub fn sew_operand(&self, vtype: VType) -> i64 {
        if self.family.is_mask_only() { 0 } else { vtype.sew.log2() }
    }

    /// The type that a SEW operand asks for.
    pub fn vtype(&self, sew_operand: i64) -> Option<VType> {
        Some(VType { sew: if sew_operand == 0 { Sew::E8 } else { Sew::from_log2(sew_operand)? }, lmul: self.lmul })
    }

    /// `None` for a store, and where the result would be too wide.
    pub fn result(&self, vtype: VType) -> Option<VectorOperand> {
        self.operand(self.family.result?, vtype)
    }

    /// In operand order. All are there if the instruction [`is_legal`](Self::is_legal).
    pub fn sources(&self, vtype: VType) -> impl Iterator<Item = VectorOperand> + Clone {
        self.family.sources.iter().map_while(move |&role| self.operand(role, vtype))
    }

    /// Whether the hardware executes it under `vtype`.
    pub fn is_legal(&self, vtype: VType, unit: VectorUnit) -> bool {
        let operation = self.family.meaning.op();
        let is_high_product = matches!(
            operation,
            Some(Op::Int(IntOp::MulH | IntOp::MulHU | IntOp::MulHSU) | Op::Fixed(FixedOp::FractionalMul))
        );
        let half = unit.half_arithmetic
            || matches!(operation, Some(Op::Bfloat(_)))
            || (unit.half_conversions && operation == Some(Op::Float(FloatOp::Resize)));
        let fits = |role: Role| {
            self.operand(role, vtype).is_some()
                && self.width(role, vtype.sew).is_some_and(|width| match role.number {
                    Number::Float if width == Sew::E16 => half,
                    Number::Float => width > Sew::E16 && Some(width) <= unit.float,
                    _ => Some(width) <= unit.elen,
                })
        };
        unit.supports(vtype)
            && (unit.high_products || !is_high_product || vtype.sew < Sew::E64)
            && self.family.roles().all(fits)
    }

    fn width(&self, role: Role, sew: Sew) -> Option<Sew> {
        match role.width {
            Width::Scaled(log2) => Sew::from_log2(sew.log2() + i64::from(log2)),
            Width::Fixed(width) => Some(width),
            Width::Named => self.eew,
        }
    }

    fn operand(&self, role: Role, vtype: VType) -> Option<VectorOperand> {
        let width = self.width(role, vtype.sew)?;
        Some(match (role.kind, self.form) {
            (Kind::Group, _) | (Kind::Varying | Kind::Selector, Form::Vector) => {
                VectorOperand::Group { vtype: vtype.with_sew(width)?, fields: 1 }
            }
            (Kind::Tuple, _) => {
                let vtype = vtype.with_sew(width).filter(|ty| ty.lmul.registers() * u32::from(self.fields) <= 8)?;
                VectorOperand::Group { vtype, fields: self.fields }
            }
            (Kind::Varying | Kind::Selector, Form::Imm) => VectorOperand::Imm(self.family.immediate),
            (Kind::Varying | Kind::Scalar, _) if role.number == Number::Float => VectorOperand::Fpr(width),
            (Kind::Varying | Kind::Scalar, _) => VectorOperand::Gpr(width),
            (Kind::Selector | Kind::Position, _) => VectorOperand::Position,
            (Kind::First, _) => VectorOperand::First(width),
            (Kind::Mask, _) => VectorOperand::Mask,
            (Kind::Address, _) => VectorOperand::Address,
            (Kind::Stride, _) => VectorOperand::Stride,
        })
    }

    pub(super) fn variants(&self, unit: VectorUnit) -> impl Iterator<Item = Variant> {
        let index = self.eew.filter(|_| self.family.is_indexed());
        let sew = self.sew.or(self.eew.filter(|_| index.is_none()));
        let (mask_only, ignores_lmul) = (self.family.is_mask_only(), self.family.ignores_lmul());
        let suits = move |vtype: &VType| {
            if mask_only {
                return vtype.with_sew(Sew::E8).is_some_and(|bytes| bytes.lmul == self.lmul);
            }
            self.lmul == if ignores_lmul { Lmul::M1 } else { vtype.lmul } && sew.is_none_or(|sew| sew == vtype.sew)
        };
        VType::all().filter(suits).filter(move |&vtype| self.is_legal(vtype, unit)).map(move |vtype| Variant {
            vtype,
            form: self.form,
            masked: self.masked,
            tied: self.tied,
            fields: self.fields,
            index,
        })
    }
}
