//! Floating-point arithmetic in 32 and 64 bits, in the default mode: IEEE, to nearest, with denormals.
//!
//! Every NaN result is the same quiet NaN. Hardware keeps a source's payload, but which one depends
//! on the order of the sources, and passes may swap those.

use std::cmp::Ordering;

use super::{Alu, Chips, ExecWrite, Flag, Op, Row, Ty, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    /// `a * b + c`, rounded once.
    Fused,
    /// `a * b + c`, rounded twice and without denormals.
    Unfused,
    Min,
    Max,
    /// Holds in a set of outcomes, a bit each: less, equal, greater, unordered.
    Compare(u8),
    /// Truncates and saturates to 32 bits, signed or not.
    ToInteger(bool),
    /// To 32 bits.
    FromInteger,
}

macro_rules! evaluate {
    ($name:ident, $float:ty, $bits:ty) => {
        fn $name(op: FloatOp, clamps: bool, sources: [u64; 3]) -> u64 {
            let [a, b, c] = sources.map(|bits| <$float>::from_bits(bits as $bits));
            let flushed = |value: $float| if value.is_subnormal() { value * 0.0 } else { value };
            let quiet_bit = 1 << (<$float>::MANTISSA_DIGITS - 2);
            let signals = |value: $float| value.is_nan() && value.to_bits() & quiet_bit == 0;
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Sub => a - b,
                FloatOp::Mul => a * b,
                FloatOp::Fused => a.mul_add(b, c),
                FloatOp::Unfused => flushed(flushed(flushed(a) * flushed(b)) + flushed(c)),
                FloatOp::Min | FloatOp::Max if signals(a) || signals(b) => <$float>::NAN,
                FloatOp::Min | FloatOp::Max if a.is_nan() => b,
                FloatOp::Min | FloatOp::Max if b.is_nan() => a,
                FloatOp::Min => std::cmp::min_by(a, b, <$float>::total_cmp),
                FloatOp::Max => std::cmp::max_by(a, b, <$float>::total_cmp),
                FloatOp::Compare(outcomes) => return u64::from(outcomes >> outcome(a.partial_cmp(&b)) & 1),
                FloatOp::ToInteger(true) => return a as i32 as u64,
                FloatOp::ToInteger(false) => return (a as u32).into(),
                FloatOp::FromInteger => sources[0] as i64 as $float,
            };
            let result = match result {
                _ if clamps && result > 0.0 => result.min(1.0),
                _ if clamps => 0.0,
                _ if result.is_nan() => <$float>::NAN,
                _ => result,
            };
            result.to_bits().into()
        }
    };
}

evaluate!(single, f32, u32);
evaluate!(double, f64, u64);

fn outcome(order: Option<Ordering>) -> u8 {
    order.map_or(3, |order| (order as i8 + 1) as u8)
}

impl FloatOp {
    /// The result for sources of type `ty`. A clamp takes it to between 0 and 1.
    pub(super) fn apply(self, ty: Ty, clamps: bool, sources: [u64; 3]) -> u64 {
        if ty == Ty::F64 { double(self, clamps, sources) } else { single(self, clamps, sources) }
    }
}

fn alu(op: FloatOp, dst: impl Into<Option<Ty>>, sources: &[Ty]) -> Alu {
    Alu::new(Unit::Vector, Op::Float { op, clamps: false }, dst, sources)
}

fn binary(op: FloatOp, ty: Ty) -> Alu {
    alu(op, ty, &[ty; 2])
}

fn ternary(op: FloatOp, ty: Ty) -> Alu {
    alu(op, ty, &[ty; 3])
}

/// The operations that may be either half of a VOPD instruction, as its name spells them.
pub(super) fn dual_parts() -> [(&'static str, Alu); 9] {
    let (sub, fused) = (binary(FloatOp::Sub, Ty::F32), ternary(FloatOp::Fused, Ty::F32));
    [
        ("ADD_F32_e32", binary(FloatOp::Add, Ty::F32)),
        ("SUB_F32_e32", sub),
        ("SUBREV_F32_e32", sub.reverse()),
        ("MUL_F32_e32", binary(FloatOp::Mul, Ty::F32)),
        ("MIN_F32_e32", binary(FloatOp::Min, Ty::F32)),
        ("MAX_F32_e32", binary(FloatOp::Max, Ty::F32)),
        ("FMAC_F32_e32", fused),
        ("FMAAK_F32", fused),
        ("FMAMK_F32", fused),
    ]
}

pub(super) fn rows() -> Vec<Row> {
    let (sub, fused, unfused) =
        (binary(FloatOp::Sub, Ty::F32), ternary(FloatOp::Fused, Ty::F32), ternary(FloatOp::Unfused, Ty::F32));
    let with_mad = Chips::GFX900 | Chips::GFX90A;
    let mut rows = vec![
        sub.named("V_SUB_F32"),
        sub.reverse().named("V_SUBREV_F32"),
        unfused.named("V_MAD_F32").on(with_mad),
        unfused.named("V_MAC_F32").on(with_mad),
        fused.named("V_FMAC_F32").on(!Chips::GFX900),
        ternary(FloatOp::Fused, Ty::F64).named("V_FMAC_F64").on(Chips::CDNA),
    ];
    // Only passes make the forms with a literal, so the generator is not offered them.
    for (name, alu) in [("MADAK", unfused), ("MADMK", unfused), ("FMAAK", fused), ("FMAMK", fused)] {
        rows.push(alu.named(format!("V_{name}_F32")).on(Chips::empty()));
    }
    for ty in [Ty::U32, Ty::I32] {
        rows.extend([
            alu(FloatOp::ToInteger(ty.is_signed()), ty, &[Ty::F32]).named(format!("V_CVT_{}_F32", ty.suffix())),
            alu(FloatOp::FromInteger, Ty::F32, &[ty]).named(format!("V_CVT_F32_{}", ty.suffix())),
        ]);
    }
    for ty in [Ty::F32, Ty::F64] {
        let binaries = [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul), ("MIN", FloatOp::Min), ("MAX", FloatOp::Max)];
        rows.extend(binaries.map(|(name, op)| binary(op, ty).named(format!("V_{name}_F{}", ty.bits()))));
        rows.push(ternary(FloatOp::Fused, ty).named(format!("V_FMA_F{}", ty.bits())));
        rows.extend(comparisons(ty));
    }
    rows
}

fn comparisons(ty: Ty) -> impl Iterator<Item = Row> {
    let relations = "F LT EQ LE GT LG GE O U NGE NLG NGT NLE NEQ NLT TRU".split(' ').zip(0..);
    relations.flat_map(move |(name, outcomes)| {
        let compare = alu(FloatOp::Compare(outcomes), None, &[ty; 2]).flag(Flag::NonZero);
        let to_exec = Alu { exec: Some(ExecWrite::Mask), ..compare };
        [
            compare.named(format!("V_CMP_{name}_F{}", ty.bits())),
            to_exec.named(format!("V_CMPX_{name}_F{}_nosdst", ty.bits())).on(Chips::empty()),
        ]
    })
}
