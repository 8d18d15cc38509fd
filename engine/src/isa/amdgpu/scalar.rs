//! The scalar unit's arithmetic.

use super::Flag::{Clobbered, NonZero, Of, Overflow};
use super::Relation::{Eq, Ge, Gt, Le, Lt, Ne};
use super::Role::{Dst, MaskDst, MaskSrc, Src};
use super::{Alu, Chips, ExecWrite, Op, Row, Ty, Unit};

const I16: Ty = Ty::I16;
const U32: Ty = Ty::U32;
const I32: Ty = Ty::I32;
const U64: Ty = Ty::U64;
const I64: Ty = Ty::I64;

const LOGIC: [(&str, Op); 8] = [
    ("AND", Op::And),
    ("OR", Op::Or),
    ("XOR", Op::Xor),
    ("NAND", Op::Nand),
    ("NOR", Op::Nor),
    ("XNOR", Op::Xnor),
    ("ANDN2", Op::AndNot),
    ("ORN2", Op::OrNot),
];

fn alu(op: Op, dst: Ty, sources: &[Ty]) -> Alu {
    Alu::new(Unit::Scalar, op, dst, sources)
}

fn binary(op: Op, ty: Ty) -> Alu {
    alu(op, ty, &[ty, ty])
}

fn test(op: Op, sources: &[Ty]) -> Alu {
    Alu::new(Unit::Scalar, op, None, sources).flag(NonZero)
}

pub(super) fn rows() -> Vec<Row> {
    let mut rows = arithmetic();
    rows.extend(pseudos());
    rows.extend([32, 64].into_iter().flat_map(bitwise));
    rows.extend([32, 64].into_iter().flat_map(exec_writes));
    rows.extend([U32, I32].into_iter().flat_map(comparisons));
    rows
}

fn arithmetic() -> Vec<Row> {
    let mut rows = vec![
        binary(Op::Add, U32).flag(Overflow).named("S_ADD_U32"),
        binary(Op::Add, I32).flag(Overflow).named("S_ADD_I32"),
        binary(Op::Sub, U32).flag(Overflow).named("S_SUB_U32"),
        binary(Op::Sub, I32).flag(Overflow).named("S_SUB_I32"),
        binary(Op::Add, U32).reading_flag().flag(Overflow).named("S_ADDC_U32"),
        binary(Op::Sub, U32).reading_flag().flag(Overflow).named("S_SUBB_U32"),
        binary(Op::Mul, I32).named("S_MUL_I32"),
        binary(Op::MulHigh, U32).named("S_MUL_HI_U32"),
        binary(Op::MulHigh, I32).named("S_MUL_HI_I32"),
        binary(Op::WrappedDistance, I32).flag(NonZero).named("S_ABSDIFF_I32"),
        alu(Op::WrappedDistance, I32, &[I32]).flag(NonZero).named("S_ABS_I32"),
        alu(Op::Move, I32, &[Ty::Signed(8)]).named("S_SEXT_I32_I8"),
        alu(Op::Move, I32, &[I16]).named("S_SEXT_I32_I16"),
        alu(Op::Move, I32, &[I16]).named("S_MOVK_I32"),
        alu(Op::Add, I32, &[I32, I16]).flag(Overflow).named("S_ADDK_I32"),
        alu(Op::Mul, I32, &[I32, I16]).named("S_MULK_I32"),
        binary(Op::Pack(false, false), U32).named("S_PACK_LL_B32_B16"),
        binary(Op::Pack(false, true), U32).named("S_PACK_LH_B32_B16"),
        binary(Op::Pack(true, true), U32).named("S_PACK_HH_B32_B16"),
        binary(Op::Pack(true, false), U32).named("S_PACK_HL_B32_B16").on(Chips::GFX11),
        test(Op::Compare(Eq), &[U64, U64]).named("S_CMP_EQ_U64"),
        test(Op::Compare(Ne), &[U64, U64]).named("S_CMP_LG_U64"),
    ];
    // These are new in gfx12.
    let wide = [("ADD", Op::Add), ("SUB", Op::Sub), ("MUL", Op::Mul)];
    rows.extend(wide.map(|(name, op)| binary(op, U64).named(format!("S_{name}_U64")).on(Chips::empty())));
    let pseudos = ["S_MUL_U64_U32_PSEUDO", "S_MUL_I64_I32_PSEUDO"].into_iter().zip([U32, I32]);
    rows.extend(pseudos.map(|(name, ty)| alu(Op::Mul, U64, &[ty, ty]).named(name).on(Chips::empty())));
    rows.extend(whole_wave().into_iter().map(|row| row.on(Chips::empty())));
    rows.extend((1..=4).map(|n| binary(Op::ScaledAdd(n), U32).flag(Overflow).named(format!("S_LSHL{n}_ADD_U32"))));
    rows
}

/// What `si-wqm` and the intrinsics on lane masks make. A destination of 32 bits takes the low half.
fn whole_wave() -> Vec<Row> {
    let save = |op| Alu { exec: Some(ExecWrite::Save), ..alu(op, U64, &[U64]).flag(Clobbered) };
    let mut rows = vec![
        save(Op::Or).named("ENTER_STRICT_WWM"),
        save(Op::WholeQuads).reverse().named("ENTER_STRICT_WQM"),
        alu(Op::Move, U64, &[U64]).named("EXIT_STRICT_WWM"),
        alu(Op::Move, U64, &[U64]).named("EXIT_STRICT_WQM"),
    ];
    for ty in [U32, U64] {
        rows.push(alu(Op::WholeQuads, ty, &[ty]).flag(NonZero).named(format!("S_WQM_B{}", ty.bits())));
        rows.push(alu(Op::Move, ty, &[ty]).named(format!("S_INVERSE_BALLOT_U{}", ty.bits())));
    }
    rows
}

/// What instruction selection leaves for later passes to expand.
fn pseudos() -> Vec<Row> {
    let mut rows = vec![alu(Op::Move, U64, &[U64]).named("S_MOV_B64_IMM_PSEUDO")];
    for (name, op) in [("ADD", Op::Add), ("SUB", Op::Sub)] {
        let carrying = binary(op, U32).flag(Overflow);
        rows.extend([
            binary(op, U64).flag(Clobbered).named(format!("S_{name}_U64_PSEUDO")),
            carrying.named(format!("S_U{name}O_PSEUDO")).with_roles(&[Dst, MaskDst, Src(0), Src(1)]),
            (carrying.reading_flag().named(format!("S_{name}_CO_PSEUDO"))).with_roles(&[
                Dst,
                MaskDst,
                Src(0),
                Src(1),
                MaskSrc,
            ]),
        ]);
    }
    rows
}

fn bitwise(bits: u8) -> Vec<Row> {
    let (b, i) = (Ty::Unsigned(bits), Ty::Signed(bits));
    let mut rows = vec![
        alu(Op::Move, b, &[b]).named(format!("S_MOV_B{bits}")),
        alu(Op::Not, b, &[b]).flag(NonZero).named(format!("S_NOT_B{bits}")),
        alu(Op::ReverseBits, b, &[b]).named(format!("S_BREV_B{bits}")),
        binary(Op::Select, b).reverse().reading_flag().named(format!("S_CSELECT_B{bits}")),
        alu(Op::Shl, b, &[b, U32]).flag(NonZero).named(format!("S_LSHL_B{bits}")),
        alu(Op::Shr, b, &[b, U32]).flag(NonZero).named(format!("S_LSHR_B{bits}")),
        alu(Op::Shr, i, &[i, U32]).flag(NonZero).named(format!("S_ASHR_I{bits}")),
        alu(Op::ExtractPacked, b, &[b, U32]).flag(NonZero).named(format!("S_BFE_U{bits}")),
        alu(Op::ExtractPacked, i, &[i, U32]).flag(NonZero).named(format!("S_BFE_I{bits}")),
        alu(Op::FieldMask, b, &[U32, U32]).named(format!("S_BFM_B{bits}")),
        alu(Op::Leading, I32, &[b]).named(format!("S_FLBIT_I32_B{bits}")),
        alu(Op::Leading, I32, &[i]).named(if i == I64 { "S_FLBIT_I32_I64" } else { "S_FLBIT_I32" }),
    ];
    rows.extend(LOGIC.map(|(name, op)| binary(op, b).flag(NonZero).named(format!("S_{name}_B{bits}"))));
    for (digit, bit) in [(0, false), (1, true)] {
        let finders = if bit { Chips::all() } else { !Chips::GFX11 };
        rows.extend([
            alu(Op::Count(bit), I32, &[b]).flag(NonZero).named(format!("S_BCNT{digit}_I32_B{bits}")),
            alu(Op::Lowest(bit), I32, &[b]).named(format!("S_FF{digit}_I32_B{bits}")).on(finders),
            alu(Op::SetBit(bit), b, &[U32, b]).named(format!("S_BITSET{digit}_B{bits}")),
            test(Op::TestBit(bit), &[b, U32]).named(format!("S_BITCMP{digit}_B{bits}")),
        ]);
    }
    rows
}

/// The `SAVEEXEC` forms, and the terminators that control-flow lowering makes.
fn exec_writes(bits: u8) -> Vec<Row> {
    let b = Ty::Unsigned(bits);
    let chips = if bits == 32 { Chips::RDNA } else { Chips::all() };
    let save = |op| Alu { exec: Some(ExecWrite::Save), ..alu(op, b, &[b]).flag(NonZero) };
    let mut rows = vec![
        alu(Op::Move, b, &[b]).named(format!("S_MOV_B{bits}_term")),
        save(Op::And).named(format!("S_AND_SAVEEXEC_B{bits}_term")).on(chips),
        save(Op::AndNot).reverse().named(format!("S_ANDN1_SAVEEXEC_B{bits}")).on(chips),
        save(Op::OrNot).reverse().named(format!("S_ORN1_SAVEEXEC_B{bits}")).on(chips),
    ];
    for (name, op) in LOGIC {
        rows.push(save(op).named(format!("S_{name}_SAVEEXEC_B{bits}")).on(chips));
        if matches!(op, Op::And | Op::Or | Op::Xor | Op::AndNot) {
            rows.push(binary(op, b).flag(NonZero).named(format!("S_{name}_B{bits}_term")));
        }
    }
    rows
}

fn comparisons(ty: Ty) -> Vec<Row> {
    let (suffix, constant) = (ty.suffix(), if ty.is_signed() { I16 } else { Ty::U16 });
    let mut rows = vec![
        binary(Op::Min, ty).flag(Of(Op::Compare(Lt))).named(format!("S_MIN_{suffix}")),
        binary(Op::Max, ty).flag(Of(Op::Exceeds)).named(format!("S_MAX_{suffix}")),
    ];
    for (name, relation) in [("EQ", Eq), ("LG", Ne), ("GT", Gt), ("GE", Ge), ("LT", Lt), ("LE", Le)] {
        rows.push(test(Op::Compare(relation), &[ty, ty]).named(format!("S_CMP_{name}_{suffix}")));
        rows.push(test(Op::Compare(relation), &[ty, constant]).named(format!("S_CMPK_{name}_{suffix}")));
    }
    rows
}
