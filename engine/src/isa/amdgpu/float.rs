//! The floating-point families.

use super::{Alu, Chips, ExecWrite, Flag, FloatOp, Op, Row, Ty, Unit};
use crate::semantics::Round;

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
            alu(FloatOp::ToInteger, ty, &[Ty::F32]).named(format!("V_CVT_{}_F32", ty.suffix())),
            alu(FloatOp::FromInteger, Ty::F32, &[ty]).named(format!("V_CVT_F32_{}", ty.suffix())),
        ]);
    }
    for ty in [Ty::F32, Ty::F64] {
        let binaries = [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul), ("MIN", FloatOp::Min), ("MAX", FloatOp::Max)];
        rows.extend(binaries.map(|(name, op)| binary(op, ty).named(format!("V_{name}_F{}", ty.bits()))));
        rows.push(ternary(FloatOp::Fused, ty).named(format!("V_FMA_F{}", ty.bits())));
        rows.extend(comparisons(ty));
    }
    rows.extend([conversions, halves].iter().flat_map(|rows| rows()).map(|row| row.on(Chips::empty())));
    rows
}

/// The generator is offered neither these nor [`halves`].
fn conversions() -> Vec<Row> {
    let mut rows = vec![
        alu(FloatOp::Resize, Ty::F64, &[Ty::F32]).named("V_CVT_F64_F32"),
        alu(FloatOp::Resize, Ty::F32, &[Ty::F64]).named("V_CVT_F32_F64"),
        alu(FloatOp::FromInteger, Ty::F32, &[Ty::Unsigned(8)]).named("V_CVT_F32_UBYTE0"),
        alu(FloatOp::Reciprocal, Ty::F32, &[Ty::F32]).named("V_RCP_IFLAG_F32"),
    ];
    for ty in [Ty::F32, Ty::F64] {
        let t = ty.suffix();
        rows.extend(
            ROUNDINGS.map(|(name, round)| alu(FloatOp::Integral(round), ty, &[ty]).named(format!("V_{name}_{t}"))),
        );
        rows.push(alu(FloatOp::Scale, ty, &[ty, Ty::I32]).named(format!("V_LDEXP_{t}")));
        rows.push(alu(FloatOp::Class, None, &[ty, Ty::U32]).flag(Flag::NonZero).named(format!("V_CMP_CLASS_{t}")));
    }
    // gfx12 renamed the double-precision operations, so LLVM has pseudos for both spellings.
    for (name, op) in [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul)] {
        rows.push(binary(op, Ty::F64).named(format!("V_{name}_F64_pseudo")));
    }
    rows
}

const ROUNDINGS: [(&str, Round); 4] =
    [("FLOOR", Round::Down), ("CEIL", Round::Up), ("TRUNC", Round::TowardZero), ("RNDNE", Round::NearestEven)];

fn halves() -> Vec<Row> {
    let (half, sub) = (Ty::F16, binary(FloatOp::Sub, Ty::F16));
    let binaries = [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul), ("MIN", FloatOp::Min), ("MAX", FloatOp::Max)];
    let mut families = vec![
        ("SUB_F16".to_owned(), sub),
        ("SUBREV_F16".to_owned(), sub.reverse()),
        ("CVT_F32_F16".to_owned(), alu(FloatOp::Resize, Ty::F32, &[half])),
        ("CVT_F16_F32".to_owned(), alu(FloatOp::Resize, half, &[Ty::F32])),
    ];
    families.extend(binaries.map(|(name, op)| (format!("{name}_F16"), binary(op, half))));
    families
        .extend(ROUNDINGS.map(|(name, round)| (format!("{name}_F16"), alu(FloatOp::Integral(round), half, &[half]))));
    for name in ["FMA_F16", "FMA_F16_gfx9", "FMAC_F16", "FMAAK_F16", "FMAMK_F16"] {
        families.push((name.to_owned(), ternary(FloatOp::Fused, half)));
    }
    for ty in [Ty::U16, Ty::I16] {
        families.push((format!("CVT_{}_F16", ty.suffix()), alu(FloatOp::ToInteger, ty, &[half])));
        families.push((format!("CVT_F16_{}", ty.suffix()), alu(FloatOp::FromInteger, half, &[ty])));
    }
    for (name, outcomes) in RELATIONS.split(' ').zip(0..) {
        families
            .push((format!("CMP_{name}_F16"), alu(FloatOp::Compare(outcomes), None, &[half; 2]).flag(Flag::NonZero)));
    }
    let spell =
        |(name, alu): (String, Alu)| ["", "_t16", "_fake16"].map(|spelling| alu.named(format!("V_{name}{spelling}")));
    let packed =
        binaries.map(|(name, op)| (name, binary(op, half))).into_iter().chain([("FMA", ternary(FloatOp::Fused, half))]);
    let packed = packed.map(|(name, alu)| Alu { packed: true, ..alu }.named(format!("V_PK_{name}_F16")));
    families.into_iter().flat_map(spell).chain(packed).collect()
}

/// In the order of the sets of outcomes in which they hold.
const RELATIONS: &str = "F LT EQ LE GT LG GE O U NGE NLG NGT NLE NEQ NLT TRU";

fn comparisons(ty: Ty) -> impl Iterator<Item = Row> {
    let relations = RELATIONS.split(' ').zip(0..);
    relations.flat_map(move |(name, outcomes)| {
        let compare = alu(FloatOp::Compare(outcomes), None, &[ty; 2]).flag(Flag::NonZero);
        let to_exec = Alu { exec: Some(ExecWrite::Mask), ..compare };
        [
            compare.named(format!("V_CMP_{name}_F{}", ty.bits())),
            to_exec.named(format!("V_CMPX_{name}_F{}_nosdst", ty.bits())).on(Chips::empty()),
        ]
    })
}
