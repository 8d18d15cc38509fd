//! The floating-point families.

use super::Role::{self, Clamp, Dst, MaskDst, Mods, Old, Omod, Src};
use super::{Alu, Chips, ExecWrite, Extreme, Flag, FloatOp, Op, Row, Ty, Unit};
use crate::semantics::Round;

const MIN: FloatOp = FloatOp::Extreme(Extreme::Min);
const MAX: FloatOp = FloatOp::Extreme(Extreme::Max);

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
pub(super) fn dual_parts() -> [(&'static str, Alu); 11] {
    let (sub, fused) = (binary(FloatOp::Sub, Ty::F32), ternary(FloatOp::Fused, Ty::F32));
    [
        ("ADD_F32_e32", binary(FloatOp::Add, Ty::F32)),
        ("SUB_F32_e32", sub),
        ("SUBREV_F32_e32", sub.reverse()),
        ("MUL_F32_e32", binary(FloatOp::Mul, Ty::F32)),
        ("MIN_F32_e32", binary(MIN, Ty::F32)),
        ("MAX_F32_e32", binary(MAX, Ty::F32)),
        ("MUL_LEGACY_F32_e32", binary(FloatOp::MulLegacy, Ty::F32)),
        ("FMAC_F32_e32", fused),
        ("FMA_F32_e64", fused),
        ("FMAAK_F32", fused),
        ("FMAMK_F32", fused),
    ]
}

/// On gfx1250 these can be the first half.
pub(super) fn wide_dual_parts() -> [(&'static str, Alu); 5] {
    [
        ("ADD_F64_pseudo_e32", binary(FloatOp::Add, Ty::F64)),
        ("MUL_F64_pseudo_e32", binary(FloatOp::Mul, Ty::F64)),
        ("MIN_NUM_F64_e32", binary(MIN, Ty::F64)),
        ("MAX_NUM_F64_e32", binary(MAX, Ty::F64)),
        ("FMA_F64_e64", ternary(FloatOp::Fused, Ty::F64)),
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
        let binaries = [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul), ("MIN", MIN), ("MAX", MAX)];
        rows.extend(binaries.map(|(name, op)| binary(op, ty).named(format!("V_{name}_F{}", ty.bits()))));
        rows.push(ternary(FloatOp::Fused, ty).named(format!("V_FMA_F{}", ty.bits())));
        rows.extend(comparisons(ty));
    }
    rows.extend(
        [conversions, halves, every_precision, division, mixed_and_packed, scalar]
            .iter()
            .flat_map(|rows| rows())
            .map(|row| row.on(Chips::empty())),
    );
    rows
}

/// The generator is offered none of the families from here on.
fn conversions() -> Vec<Row> {
    let mut rows = vec![
        alu(FloatOp::Resize, Ty::F64, &[Ty::F32]).named("V_CVT_F64_F32"),
        alu(FloatOp::Resize, Ty::F32, &[Ty::F64]).named("V_CVT_F32_F64"),
        alu(FloatOp::PackHalves, Ty::U32, &[Ty::F32; 2]).named("V_CVT_PKRTZ_F16_F32"),
        binary(FloatOp::MulLegacy, Ty::F32).named("V_MUL_LEGACY_F32"),
        ternary(FloatOp::FusedLegacy, Ty::F32).named("V_FMA_LEGACY_F32"),
        ternary(FloatOp::FusedLegacy, Ty::F32).named("V_FMAC_LEGACY_F32"),
        binary(FloatOp::Legacy(false), Ty::F32).named("V_MIN_LEGACY_F32"),
        binary(FloatOp::Legacy(true), Ty::F32).named("V_MAX_LEGACY_F32"),
        binary(MIN, Ty::F64).named("V_MIN_NUM_F64"),
        binary(MAX, Ty::F64).named("V_MAX_NUM_F64"),
        ternary(FloatOp::Fused, Ty::F64).named("V_FMAAK_F64"),
        ternary(FloatOp::Fused, Ty::F64).named("V_FMAMK_F64"),
        alu(FloatOp::Reciprocal, Ty::F32, &[Ty::F32]).named("V_RCP_IFLAG_F32"),
    ];
    rows.extend((0..4).map(|n| alu(FloatOp::FromByte(n), Ty::F32, &[Ty::U32]).named(format!("V_CVT_F32_UBYTE{n}"))));
    let resizes = [
        ("F16_F32_PSEUDO", Ty::F16, Ty::F32),
        ("F16_F32_PSEUDO_fake16_e32", Ty::F16, Ty::F32),
        ("F32_F64_PSEUDO", Ty::F32, Ty::F64),
    ];
    for (name, to, from) in resizes {
        rows.push(
            alu(FloatOp::ResizeRounding, to, &[from, Ty::U32]).named(format!("FPTRUNC_ROUND_{name}")).with_roles(&[
                Dst,
                Src(0),
                Src(1),
            ]),
        );
    }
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
    let binaries = [("ADD", FloatOp::Add), ("MUL", FloatOp::Mul), ("MIN", MIN), ("MAX", MAX)];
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
    for name in ["MAD_F16", "MAD_F16_gfx9", "MAC_F16", "MADAK_F16", "MADMK_F16"] {
        families.push((name.to_owned(), ternary(FloatOp::Unfused, half)));
    }
    families.extend([
        ("LDEXP_F16".to_owned(), alu(FloatOp::Scale, half, &[half, Ty::I16])),
        ("CMP_CLASS_F16".to_owned(), alu(FloatOp::Class, None, &[half, Ty::U16]).flag(Flag::NonZero)),
        ("PACK_B32_F16".to_owned(), alu(FloatOp::PackHalves, Ty::U32, &[half; 2])),
    ]);
    for ty in [Ty::U16, Ty::I16] {
        families.push((format!("CVT_{}_F16", ty.suffix()), alu(FloatOp::ToInteger, ty, &[half])));
        families.push((format!("CVT_F16_{}", ty.suffix()), alu(FloatOp::FromInteger, half, &[ty])));
    }
    for (name, outcomes) in RELATIONS.split(' ').zip(0..) {
        families
            .push((format!("CMP_{name}_F16"), alu(FloatOp::Compare(outcomes), None, &[half; 2]).flag(Flag::NonZero)));
    }
    let packed =
        binaries.map(|(name, op)| (name, binary(op, half))).into_iter().chain([("FMA", ternary(FloatOp::Fused, half))]);
    let packed = packed.map(|(name, alu)| Alu { packed: true, ..alu }.named(format!("V_PK_{name}_F16")));
    families.into_iter().flat_map(spell).chain(packed).collect()
}

/// From gfx11 on, LLVM has two more spellings of each operation on halves.
fn spell((name, alu): (String, Alu)) -> [Row; 3] {
    ["", "_t16", "_fake16"].map(|spelling| alu.named(format!("V_{name}{spelling}")))
}

const TRANSCENDENTALS: [(&str, FloatOp); 7] = [
    ("RCP", FloatOp::Reciprocal),
    ("SQRT", FloatOp::SquareRoot),
    ("RSQ", FloatOp::ReciprocalRoot),
    ("EXP", FloatOp::Estimate(0)),
    ("LOG", FloatOp::Estimate(1)),
    ("SIN", FloatOp::Estimate(2)),
    ("COS", FloatOp::Estimate(3)),
];

fn every_precision() -> Vec<Row> {
    use Extreme::*;
    #[rustfmt::skip]
    let nested = [
        ("MIN3", Min, Min), ("MAX3", Max, Max), ("MINMAX", Min, Max), ("MAXMIN", Max, Min),
        ("MINIMUM3", Minimum, Minimum), ("MAXIMUM3", Maximum, Maximum),
        ("MINIMUMMAXIMUM", Minimum, Maximum), ("MAXIMUMMINIMUM", Maximum, Minimum),
    ];
    let mut families = Vec::new();
    for ty in [Ty::F16, Ty::F32, Ty::F64] {
        let mut add = |name: &str, alu| families.push((format!("{name}_{}", ty.suffix()), alu));
        let unary =
            TRANSCENDENTALS.into_iter().chain([("FRACT", FloatOp::Fractional), ("FREXP_MANT", FloatOp::Mantissa)]);
        unary.for_each(|(name, op)| add(name, alu(op, ty, &[ty])));
        nested.iter().for_each(|&(name, inner, outer)| add(name, ternary(FloatOp::Nested(inner, outer), ty)));
        add("MINIMUM", binary(FloatOp::Extreme(Minimum), ty));
        add("MAXIMUM", binary(FloatOp::Extreme(Maximum), ty));
        add("MED3", ternary(FloatOp::Median, ty));
        add("DIV_FIXUP", ternary(FloatOp::Quotient, ty));
        let exponent = if ty == Ty::F16 { Ty::I16 } else { Ty::I32 };
        add(&format!("FREXP_EXP_{}", exponent.suffix()), alu(FloatOp::Exponent, exponent, &[ty]));
    }
    families.push(("DIV_FIXUP_F16_gfx9".into(), ternary(FloatOp::Quotient, Ty::F16)));
    families.into_iter().flat_map(spell).collect()
}

/// `V_DIV_SCALE` leaves its first source as it is, and never asks `V_DIV_FMAS` to scale back: see [`FloatOp::Quotient`].
fn division() -> Vec<Row> {
    const SCALE: &[Role] = &[Dst, MaskDst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), Clamp, Omod];
    let rows = |ty: Ty| {
        let scale = Alu::new(Unit::Vector, Op::Move, ty, &[ty; 3]).flag(Flag::Of(Op::Compare(super::Relation::Never)));
        let finish = Alu { scales_by_vcc: true, ..ternary(FloatOp::Fused, ty) };
        [
            scale.named(format!("V_DIV_SCALE_{}", ty.suffix())).with_roles(SCALE),
            finish.named(format!("V_DIV_FMAS_{}", ty.suffix())),
        ]
    };
    [Ty::F32, Ty::F64].into_iter().flat_map(rows).collect()
}

fn mixed_and_packed() -> Vec<Row> {
    const WHOLE: &[Role] = &[Dst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), Clamp];
    const HALF: &[Role] = &[Dst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), Clamp, Old];
    let mut rows = Vec::new();
    for (name, op) in [("FMA", FloatOp::Fused), ("MAD", FloatOp::Unfused)] {
        for (suffix, ty, roles) in [
            ("_F32", Ty::F32, WHOLE),
            ("_F16_t16", Ty::F16, WHOLE),
            ("LO_F16", Ty::F16, HALF),
            ("HI_F16", Ty::F16, HALF),
        ] {
            rows.push(
                Alu { mixed: true, ..alu(op, ty, &[Ty::F32; 3]) }
                    .named(format!("V_{name}_MIX{suffix}"))
                    .with_roles(roles),
            );
        }
    }
    let (minimum, maximum) = (Extreme::Minimum, Extreme::Maximum);
    let packed = [
        ("ADD_F32", binary(FloatOp::Add, Ty::F32)),
        ("MUL_F32", binary(FloatOp::Mul, Ty::F32)),
        ("FMA_F32", ternary(FloatOp::Fused, Ty::F32)),
        ("MINIMUM_F16", binary(FloatOp::Extreme(minimum), Ty::F16)),
        ("MAXIMUM_F16", binary(FloatOp::Extreme(maximum), Ty::F16)),
        ("MINIMUM3_F16", ternary(FloatOp::Nested(minimum, minimum), Ty::F16)),
        ("MAXIMUM3_F16", ternary(FloatOp::Nested(maximum, maximum), Ty::F16)),
    ];
    rows.extend(packed.map(|(name, alu)| Alu { packed: true, ..alu }.named(format!("V_PK_{name}"))));
    rows
}

/// The scalar unit has floats from gfx1150 on.
fn scalar() -> Vec<Row> {
    let mut families = vec![
        ("FMAAK_F32".to_owned(), ternary(FloatOp::Fused, Ty::F32)),
        ("FMAMK_F32".to_owned(), ternary(FloatOp::Fused, Ty::F32)),
        ("CVT_F16_F32".to_owned(), alu(FloatOp::Resize, Ty::F16, &[Ty::F32])),
        ("CVT_F32_F16".to_owned(), alu(FloatOp::Resize, Ty::F32, &[Ty::F16])),
        ("CVT_PK_RTZ_F16_F32".to_owned(), alu(FloatOp::PackHalves, Ty::U32, &[Ty::F32; 2])),
    ];
    for ty in [Ty::U32, Ty::I32] {
        families.push((format!("CVT_{}_F32", ty.suffix()), alu(FloatOp::ToInteger, ty, &[Ty::F32])));
        families.push((format!("CVT_F32_{}", ty.suffix()), alu(FloatOp::FromInteger, Ty::F32, &[ty])));
    }
    let (minimum, maximum) = (FloatOp::Extreme(Extreme::Minimum), FloatOp::Extreme(Extreme::Maximum));
    #[rustfmt::skip]
    let binaries = [
        ("ADD", FloatOp::Add), ("SUB", FloatOp::Sub), ("MUL", FloatOp::Mul),
        ("MIN", MIN), ("MAX", MAX), ("MINIMUM", minimum), ("MAXIMUM", maximum),
    ];
    let mut rows = Vec::new();
    for ty in [Ty::F16, Ty::F32] {
        let mut add = |name: &str, alu| families.push((format!("{name}_{}", ty.suffix()), alu));
        binaries.iter().for_each(|&(name, op)| add(name, binary(op, ty)));
        ROUNDINGS.iter().for_each(|&(name, round)| add(name, alu(FloatOp::Integral(round), ty, &[ty])));
        add("FMAC", ternary(FloatOp::Fused, ty));
        for (name, outcomes) in RELATIONS.split(' ').zip(0..) {
            add(&format!("CMP_{name}"), alu(FloatOp::Compare(outcomes), None, &[ty; 2]).flag(Flag::NonZero));
        }
        for (name, op) in TRANSCENDENTALS {
            let row = Alu { unit: Unit::Scalar, ..alu(op, ty, &[ty]) }.named(format!("V_S_{name}_{}_e64", ty.suffix()));
            rows.push(row.with_roles(&[Dst, Mods(0), Src(0), Clamp, Omod]));
        }
    }
    rows.extend(families.into_iter().map(|(name, alu)| Alu { unit: Unit::Scalar, ..alu }.named(format!("S_{name}"))));
    rows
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
