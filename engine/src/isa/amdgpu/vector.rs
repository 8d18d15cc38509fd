//! The vector unit's arithmetic.

use super::Flag::{Clobbered, NonZero, Of, Overflow};
use super::Relation::{Always, Eq, Ge, Gt, Le, Lt, Ne, Never};
use super::Role::{self, BankMask, BoundControl, Clamp, DppControl, DppOld, Dst, Mods, RowMask, Src, TruthTable};
use super::{Alu, Chips, ExecWrite, FloatOp, Kind, Op, Row, Ty, Unit, float};

const U16: Ty = Ty::U16;
const I16: Ty = Ty::I16;
const U32: Ty = Ty::U32;
const I32: Ty = Ty::I32;
const U64: Ty = Ty::U64;
const I64: Ty = Ty::I64;

/// For what is modelled but not offered to the generator, and for short encodings that ended before gfx9.
const NOWHERE: Chips = Chips::empty();

fn alu(op: Op, dst: Ty, sources: &[Ty]) -> Alu {
    Alu::new(Unit::Vector, op, dst, sources)
}

fn unary(op: Op, ty: Ty) -> Alu {
    alu(op, ty, &[ty])
}

fn binary(op: Op, ty: Ty) -> Alu {
    alu(op, ty, &[ty, ty])
}

fn ternary(op: Op, ty: Ty) -> Alu {
    alu(op, ty, &[ty, ty, ty])
}

/// The amount comes first.
fn shift(op: Op, ty: Ty) -> Alu {
    alu(op, ty, &[if ty.bits() == 16 { U16 } else { U32 }, ty]).reverse()
}

pub(super) fn rows() -> Vec<Row> {
    let mut rows: Vec<_> = [moves, sums, bitwise, halves, packed, duals].iter().flat_map(|rows| rows()).collect();
    rows.extend([U32, I32].into_iter().flat_map(signed_or_not));
    rows.extend(unoffered().into_iter().map(|row| row.on(NOWHERE)));
    rows.extend([U16, I16, U32, I32, U64, I64].into_iter().flat_map(comparisons));
    rows
}

fn moves() -> Vec<Row> {
    vec![
        unary(Op::Move, U32).named("V_MOV_B32"),
        unary(Op::Move, U64).named("V_MOV_B64").on(Chips::GFX950),
        unary(Op::Move, U64).named("V_MOV_B64_PSEUDO"),
        unary(Op::Move, U32).named("V_ACCVGPR_READ_B32").on(Chips::CDNA),
        unary(Op::Move, U32).named("V_ACCVGPR_WRITE_B32").on(Chips::CDNA),
        unary(Op::Move, U32).named("V_ACCVGPR_MOV_B32").on(Chips::CDNA),
        unary(Op::Move, U32).named("AV_MOV_B32_IMM_PSEUDO").on(Chips::CDNA),
        unary(Op::Move, U64).named("AV_MOV_B64_IMM_PSEUDO").on(Chips::CDNA),
        binary(Op::Join, U64).named("V_PK_MOV_B32").on(NOWHERE),
        binary(Op::Select, U32).reading_flag().named("V_CNDMASK_B32"),
        binary(Op::Select, U64).reading_flag().named("V_CNDMASK_B64_PSEUDO"),
    ]
}

/// What only gfx6, gfx7 or gfx1250 have, and what only intrinsics lead to.
fn unoffered() -> Vec<Row> {
    const DOT: &[Role] = &[Dst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), Clamp];
    const SHUFFLED: &[Role] = &[Dst, DppOld, Src(0), DppControl, RowMask, BankMask, BoundControl];
    let mut rows = vec![
        unary(Op::Move, U64).named("V_MOV_B64_DPP_PSEUDO").with_roles(SHUFFLED),
        ternary(Op::Mul, U32).named("V_MAD_U32"),
        binary(Op::PackSaturated, I32).named("V_CVT_PK_I16_I32"),
        binary(Op::PackSaturated, U32).named("V_CVT_PK_U16_U32"),
    ];
    rows.extend(
        [("ADD", Op::Add), ("SUB", Op::Sub), ("MUL", Op::Mul)]
            .map(|(name, op)| binary(op, U64).named(format!("V_{name}_U64"))),
    );
    for spelling in ["", "_gfx1250", "_gfx1250_t16", "_gfx1250_fake16"] {
        const ROLES: &[Role] = &[Dst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), TruthTable];
        rows.push(ternary(Op::Table(0), U16).named(format!("V_BITOP3_B16{spelling}")).with_roles(ROLES));
    }
    for bits in [32, 64] {
        let (b, i) = (Ty::Unsigned(bits), Ty::Signed(bits));
        let shifts = [("LSHL_B", Op::Shl, b), ("LSHR_B", Op::Shr, b), ("ASHR_I", Op::Shr, i)];
        rows.extend(shifts.map(|(name, op, ty)| alu(op, ty, &[ty, U32]).named(format!("V_{name}{bits}"))));
    }
    for (letter, ty, wide) in [('U', U32, U64), ('I', I32, I64)] {
        rows.push(binary(Op::Min, wide).named(format!("V_MIN_{letter}64")));
        rows.push(binary(Op::Max, wide).named(format!("V_MAX_{letter}64")));
        rows.push(alu(Op::Mul, wide, &[ty, ty, wide]).named(format!("V_MAD_NC_{letter}64_{letter}32")));
        for part in [4, 8, 16] {
            let (dot, count) = (ternary(Op::Dot(part), ty), 32 / part);
            rows.push(dot.named(format!("V_DOT{count}_{letter}32_{letter}{part}")).with_roles(DOT));
            rows.push(dot.named(format!("V_DOT{count}C_{letter}32_{letter}{part}")));
        }
    }
    rows
}

fn sums() -> Vec<Row> {
    let (add, sub) = (binary(Op::Add, U32), binary(Op::Sub, U32));
    vec![
        add.named("V_ADD_U32"),
        sub.named("V_SUB_U32"),
        sub.reverse().named("V_SUBREV_U32"),
        add.flag(Overflow).named("V_ADD_CO_U32").short_on(Chips::GFX9),
        sub.flag(Overflow).named("V_SUB_CO_U32").short_on(Chips::GFX9),
        sub.flag(Overflow).reverse().named("V_SUBREV_CO_U32").short_on(Chips::GFX9),
        add.flag(Overflow).reading_flag().named("V_ADDC_U32"),
        sub.flag(Overflow).reading_flag().named("V_SUBB_U32"),
        sub.flag(Overflow).reading_flag().reverse().named("V_SUBBREV_U32"),
        binary(Op::Add, I32).named("V_ADD_I32"),
        binary(Op::Sub, I32).named("V_SUB_I32"),
        binary(Op::Add, U64).flag(Clobbered).named("V_ADD_U64_PSEUDO"),
        binary(Op::Sub, U64).flag(Clobbered).named("V_SUB_U64_PSEUDO"),
        binary(Op::Mul, U32).named("V_MUL_LO_U32"),
        binary(Op::Mul, I32).named("V_MUL_LO_I32").on(!Chips::GFX11),
        ternary(Op::Add, U32).named("V_ADD3_U32"),
        ternary(Op::ShlAdd, U32).named("V_LSHL_ADD_U32"),
        ternary(Op::AddShl, U32).named("V_ADD_LSHL_U32"),
        ternary(Op::XorAdd, U32).named("V_XAD_U32"),
        ternary(Op::Distance, U32).named("V_SAD_U32"),
        alu(Op::ShlAdd, U64, &[U64, Ty::Unsigned(3), U64]).named("V_LSHL_ADD_U64").on(Chips::GFX950),
    ]
}

fn bitwise() -> Vec<Row> {
    vec![
        unary(Op::Not, U32).named("V_NOT_B32"),
        binary(Op::And, U32).named("V_AND_B32"),
        binary(Op::Or, U32).named("V_OR_B32"),
        binary(Op::Xor, U32).named("V_XOR_B32"),
        binary(Op::Xnor, U32).named("V_XNOR_B32").on(!Chips::GFX900),
        ternary(Op::Or, U32).named("V_OR3_B32"),
        ternary(Op::Xor, U32).named("V_XOR3_B32").on(Chips::RDNA),
        ternary(Op::AndOr, U32).named("V_AND_OR_B32"),
        ternary(Op::ShlOr, U32).named("V_LSHL_OR_B32"),
        (ternary(Op::Table(0), U32).named("V_BITOP3_B32").on(Chips::GFX950)).with_roles(&[
            Dst,
            Src(0),
            Src(1),
            Src(2),
            TruthTable,
        ]),
        shift(Op::Shl, U32).named("V_LSHLREV_B32"),
        shift(Op::Shr, U32).named("V_LSHRREV_B32"),
        shift(Op::Shr, I32).named("V_ASHRREV_I32"),
        shift(Op::Shl, U64).named("V_LSHLREV_B64"),
        shift(Op::Shl, U64).named("V_LSHLREV_B64_pseudo").on(NOWHERE),
        shift(Op::Shr, U64).named("V_LSHRREV_B64"),
        shift(Op::Shr, I64).named("V_ASHRREV_I64"),
        ternary(Op::Insert, U32).named("V_BFI_B32"),
        binary(Op::FieldMask, U32).named("V_BFM_B32").short_on(NOWHERE),
        ternary(Op::Permute, U32).named("V_PERM_B32"),
        unary(Op::ReverseBits, U32).named("V_BFREV_B32"),
        unary(Op::Lowest(true), U32).named("V_FFBL_B32"),
        binary(Op::Count(true), U32).named("V_BCNT_U32_B32").short_on(NOWHERE),
        binary(Op::CountBelow(0), U32).named("V_MBCNT_LO_U32_B32").short_on(NOWHERE),
        binary(Op::CountBelow(32), U32).named("V_MBCNT_HI_U32_B32").short_on(NOWHERE),
    ]
    .into_iter()
    .chain([("BIT", 1), ("BYTE", 8)].into_iter().flat_map(|(name, unit)| {
        let spellings = [("", Chips::GFX9), ("_opsel", !Chips::GFX11), ("_t16", NOWHERE), ("_fake16", NOWHERE)];
        spellings.map(|(spelling, chips)| {
            let align = alu(Op::Align(unit), U32, &[U32, U32, U16]);
            align.named(format!("V_ALIGN{name}_B32{spelling}")).on(chips)
        })
    }))
    .collect()
}

/// The families that come in a signed and an unsigned version.
fn signed_or_not(ty: Ty) -> Vec<Row> {
    let (t, letter) = (ty.suffix(), if ty.is_signed() { 'I' } else { 'U' });
    let [short, narrow, wide] = [16, 24, 64].map(if ty.is_signed() { Ty::Signed } else { Ty::Unsigned });
    let wide_mad = alu(Op::Mul, wide, &[ty, ty, wide]).flag(Of(Op::MulCarry));
    vec![
        binary(Op::Min, ty).named(format!("V_MIN_{t}")),
        binary(Op::Max, ty).named(format!("V_MAX_{t}")),
        ternary(Op::Min3, ty).named(format!("V_MIN3_{t}")),
        ternary(Op::Max3, ty).named(format!("V_MAX3_{t}")),
        ternary(Op::Median, ty).named(format!("V_MED3_{t}")),
        ternary(Op::MinMax, ty).named(format!("V_MINMAX_{t}")).on(Chips::GFX11),
        ternary(Op::MaxMin, ty).named(format!("V_MAXMIN_{t}")).on(Chips::GFX11),
        binary(Op::MulHigh, ty).named(format!("V_MUL_HI_{t}")),
        alu(Op::Mul, ty, &[narrow, narrow]).named(format!("V_MUL_{t}_{letter}24")),
        alu(Op::MulHigh, ty, &[narrow, narrow]).named(format!("V_MUL_HI_{t}_{letter}24")),
        alu(Op::Mul, ty, &[narrow, narrow, ty]).named(format!("V_MAD_{t}_{letter}24")),
        alu(Op::Mul, ty, &[short, short, ty]).named(format!("V_MAD_{t}_{letter}16")).on(!Chips::GFX11),
        wide_mad.named(format!("V_MAD_{letter}64_{t}")).on(!Chips::GFX11),
        wide_mad.named(format!("V_MAD_{letter}64_{t}_gfx11")).on(Chips::GFX11),
        alu(Op::Extract, ty, &[ty, U32, U32]).named(format!("V_BFE_{t}")),
        unary(Op::Leading, ty).named(format!("V_FFBH_{t}")),
        alu(Op::Convert(FloatOp::ToInteger), ty, &[Ty::F64]).named(format!("V_CVT_{t}_F64")),
        alu(Op::Convert(FloatOp::FromInteger), Ty::F64, &[ty]).named(format!("V_CVT_F64_{t}")),
    ]
}

/// The 16-bit families. On gfx11 LLVM spells each `_t16` (on register halves) or `_fake16`; which of
/// them it can encode depends on the release and its features, so those are modelled but not offered.
fn halves() -> Vec<Row> {
    let (gfx9, before_gfx11) = (Chips::GFX9, !Chips::GFX11);
    let mut families = vec![
        ("V_ADD_U16".to_owned(), binary(Op::Add, U16), gfx9),
        ("V_SUB_U16".to_owned(), binary(Op::Sub, U16), gfx9),
        ("V_SUBREV_U16".to_owned(), binary(Op::Sub, U16).reverse(), gfx9),
        ("V_ADD_NC_U16".to_owned(), binary(Op::Add, U16), Chips::GFX10),
        ("V_SUB_NC_U16".to_owned(), binary(Op::Sub, U16), Chips::GFX10),
        ("V_ADD_I16".to_owned(), binary(Op::Add, I16), before_gfx11),
        ("V_SUB_I16".to_owned(), binary(Op::Sub, I16), before_gfx11),
        ("V_MUL_LO_U16".to_owned(), binary(Op::Mul, U16), gfx9),
        ("V_LSHLREV_B16".to_owned(), shift(Op::Shl, U16), gfx9),
        ("V_LSHRREV_B16".to_owned(), shift(Op::Shr, U16), gfx9),
        ("V_ASHRREV_I16".to_owned(), shift(Op::Shr, I16), gfx9),
        ("V_MOV_B16".to_owned(), unary(Op::Move, U16), NOWHERE),
        ("V_NOT_B16".to_owned(), unary(Op::Not, U16), NOWHERE),
        ("V_AND_B16".to_owned(), binary(Op::And, U16), NOWHERE),
        ("V_OR_B16".to_owned(), binary(Op::Or, U16), NOWHERE),
        ("V_XOR_B16".to_owned(), binary(Op::Xor, U16), NOWHERE),
        ("V_CNDMASK_B16".to_owned(), binary(Op::Select, U16).reading_flag(), NOWHERE),
    ];
    for ty in [U16, I16] {
        let t = ty.suffix();
        families.extend([
            (format!("V_MIN_{t}"), binary(Op::Min, ty), gfx9),
            (format!("V_MAX_{t}"), binary(Op::Max, ty), gfx9),
            (format!("V_MIN3_{t}"), ternary(Op::Min3, ty), before_gfx11),
            (format!("V_MAX3_{t}"), ternary(Op::Max3, ty), before_gfx11),
            (format!("V_MED3_{t}"), ternary(Op::Median, ty), before_gfx11),
            (format!("V_MAD_{t}"), ternary(Op::Mul, ty), gfx9),
            (format!("V_MAD_{t}_gfx9"), ternary(Op::Mul, ty), Chips::CDNA | Chips::GFX10),
        ]);
    }
    let spell = |(name, alu, chips): (String, Alu, Chips)| {
        let spellings = [("", chips), ("_opsel", Chips::GFX10), ("_t16", NOWHERE), ("_fake16", NOWHERE)];
        spellings.map(|(spelling, chips)| alu.named(format!("{name}{spelling}")).on(chips))
    };
    families.into_iter().flat_map(spell).collect()
}

fn packed() -> Vec<Row> {
    let mut families = vec![
        ("MUL_LO_U16".to_owned(), binary(Op::Mul, U16)),
        ("LSHLREV_B16".to_owned(), shift(Op::Shl, U16)),
        ("LSHRREV_B16".to_owned(), shift(Op::Shr, U16)),
        ("ASHRREV_I16".to_owned(), shift(Op::Shr, I16)),
    ];
    for ty in [U16, I16] {
        let binaries = [("ADD", Op::Add), ("SUB", Op::Sub), ("MIN", Op::Min), ("MAX", Op::Max)];
        families.extend(binaries.map(|(name, op)| (format!("{name}_{}", ty.suffix()), binary(op, ty))));
        families.push((format!("MAD_{}", ty.suffix()), ternary(Op::Mul, ty)));
    }
    families.into_iter().map(|(name, alu)| Alu { packed: true, ..alu }.named(format!("V_PK_{name}"))).collect()
}

fn duals() -> Vec<Row> {
    let moves = [("MOV_B32_e32", unary(Op::Move, U32)), ("CNDMASK_B32_e32", binary(Op::Select, U32).reading_flag())];
    let only_second = [
        ("ADD_U32_e32", binary(Op::Add, U32)),
        ("LSHLREV_B32_e32", shift(Op::Shl, U32)),
        ("AND_B32_e32", binary(Op::And, U32)),
    ];
    // These, and the three above as first halves, are new in gfx1250, as is the long encoding with modifiers.
    let newer = [
        ("SUB_U32_e32", binary(Op::Sub, U32)),
        ("LSHRREV_B32_e32", shift(Op::Shr, U32)),
        ("ASHRREV_I32_e32", shift(Op::Shr, I32)),
        ("MIN_I32_e32", binary(Op::Min, I32)),
        ("MAX_I32_e32", binary(Op::Max, I32)),
        ("BITOP2_B32_e64", binary(Op::Table(0), U32)),
    ];
    let parts = || moves.into_iter().chain(float::dual_parts()).chain(only_second).chain(newer);
    let pair = |(x, first), (y, second)| {
        let row = |suffix| Row::new(format!("V_DUAL_{x}_X_{y}_{suffix}"), Kind::Dual([first, second]), &[]).on(NOWHERE);
        ["gfx11", "gfx12", "gfx1250", "e96_gfx1250"].map(row)
    };
    parts().chain(float::wide_dual_parts()).flat_map(|x| parts().flat_map(move |y| pair(x, y))).collect()
}

fn comparisons(ty: Ty) -> Vec<Row> {
    let relations =
        [("F", Never), ("LT", Lt), ("EQ", Eq), ("LE", Le), ("GT", Gt), ("NE", Ne), ("GE", Ge), ("T", Always)];
    let spellings: &[_] = if ty.bits() == 16 { &["", "_t16", "_fake16"] } else { &[""] };
    let (mut rows, t) = (Vec::new(), ty.suffix());
    for (name, relation) in relations {
        let compare = Alu::new(Unit::Vector, Op::Compare(relation), None, &[ty, ty]).flag(NonZero);
        let to_exec = Alu { exec: Some(ExecWrite::Mask), ..compare };
        for spelling in spellings {
            let chips = match (ty.bits(), relation) {
                _ if !spelling.is_empty() => NOWHERE,
                (16, Never | Always) => Chips::GFX9,
                (16, _) => !Chips::GFX11,
                _ => Chips::all(),
            };
            rows.extend([
                compare.named(format!("V_CMP_{name}_{t}{spelling}")).on(chips),
                to_exec.named(format!("V_CMPX_{name}_{t}{spelling}")).on(chips & Chips::GFX9),
                to_exec.named(format!("V_CMPX_{name}_{t}{spelling}_nosdst")).on(chips & Chips::RDNA),
            ]);
        }
    }
    rows
}
