//! The table of generic opcodes, without their `G_`.

use super::{Access, Arrangement, Element, Extension, Float, Integer, Meaning};
use crate::semantics::{AtomicOp, FloatOp, Fused, IntOp, Round, UnaryOp};

pub(super) const FUSED: FloatOp =
    FloatOp::MultiplyAdd(Fused { addend: 2, negate_product: false, negate_addend: false });

type Rows = Vec<(String, Meaning)>;

pub(super) fn all() -> Rows {
    [integers, floats, arrangements, effects].iter().flat_map(|rows| rows()).collect()
}

fn named<T: Copy>(rows: &[(&str, T)], meaning: impl Fn(T) -> Meaning) -> Rows {
    rows.iter().map(|&(name, row)| (name.to_owned(), meaning(row))).collect()
}

#[rustfmt::skip]
fn integers() -> Rows {
    use IntOp::*;
    use Integer::*;
    let map = |op| Meaning::Map(Element::Integer(op));
    let reducible = [
        ("ADD", Add), ("MUL", Mul), ("AND", And), ("OR", Or), ("XOR", Xor), ("SMIN", Min), ("SMAX", Max), ("UMIN", MinU), ("UMAX", MaxU),
    ];
    let mut rows = named(&reducible, |op| map(Binary(op)));
    rows.extend(reducible.map(|(name, op)| (format!("VECREDUCE_{name}"), Meaning::Reduce(Element::Integer(Binary(op))))));
    rows.extend(named(&[
        ("SUB", Sub), ("SMULH", MulH), ("UMULH", MulHU), ("SDIV", Div), ("UDIV", DivU), ("SREM", Rem), ("UREM", RemU),
        ("PTR_ADD", Add), ("PTRMASK", And), ("AMDGPU_S_MUL_U64_U32", Mul), ("AMDGPU_S_MUL_I64_I32", Mul),
    ], |op| map(Binary(op))));
    rows.extend(named(&[("SHL", Shl), ("LSHR", Srl), ("ASHR", Sra)], |op| map(Shift(op))));
    rows.extend(named(&[
        ("DIVW", Div), ("DIVUW", DivU), ("REMUW", RemU), ("SLLW", Shl), ("SRLW", Srl), ("SRAW", Sra), ("ROLW", Rol), ("RORW", Ror),
    ], |op| map(OnWords(op))));
    rows.extend(named(&[
        ("ANYEXT", Extension::Any), ("TRUNC", Extension::Any), ("ZEXT", Extension::Zero), ("SEXT", Extension::Sign),
        ("PTRTOINT", Extension::Zero), ("INTTOPTR", Extension::Zero),
    ], |extension| map(Resize(extension))));
    for (name, op) in [("CTLZ", UnaryOp::LeadingZeros), ("CTTZ", UnaryOp::TrailingZeros)] {
        rows.push((name.into(), map(Unary { op, rejects_zero: false })));
        rows.extend(["UNDEF", "POISON"].map(|word| (format!("{name}_ZERO_{word}"), map(Unary { op, rejects_zero: true }))));
    }
    rows.extend(named(&[
        ("CTPOP", UnaryOp::CountOnes), ("BSWAP", UnaryOp::ReverseBytes), ("BITREVERSE", UnaryOp::ReverseBits),
    ], |op| map(Unary { op, rejects_zero: false })));
    rows.extend(named(&[
        ("CLZW", CountInWord(UnaryOp::LeadingZeros)), ("CTZW", CountInWord(UnaryOp::TrailingZeros)),
        ("ICMP", Compare), ("SELECT", Select), ("ABS", Absolute), ("SEXT_INREG", ExtendInRegister),
        ("ASSERT_SEXT", AssertExtended(true)), ("ASSERT_ZEXT", AssertExtended(false)), ("ASSERT_ALIGN", AssertAligned),
        ("FSHL", Funnel { is_left: true }), ("FSHR", Funnel { is_left: false }),
        ("ROTL", Funnel { is_left: true }), ("ROTR", Funnel { is_left: false }),
        ("ABDS", Distance(true)), ("ABDU", Distance(false)),
        ("AMDGPU_MAD_I64_I32", WideMultiplyAdd(true)), ("AMDGPU_MAD_U64_U32", WideMultiplyAdd(false)),
        ("TRUNC_SSAT_S", Clamp { from_signed: true, to_signed: true }),
        ("TRUNC_SSAT_U", Clamp { from_signed: true, to_signed: false }),
        ("TRUNC_USAT_U", Clamp { from_signed: false, to_signed: false }),
    ], map));
    for (letter, signed) in [('S', true), ('U', false)] {
        let own = [
            ("ADDO", Overflowing(Add, signed)), ("ADDE", Overflowing(Add, signed)), ("MULO", Overflowing(Mul, signed)),
            ("SUBO", Overflowing(Sub, signed)), ("SUBE", Overflowing(Sub, signed)),
            ("ADDSAT", Saturating(Add, signed)), ("SUBSAT", Saturating(Sub, signed)), ("SHLSAT", Saturating(Shl, signed)),
            ("AVGFLOOR", Average { signed, rounds_up: false }), ("AVGCEIL", Average { signed, rounds_up: true }),
            ("DIVREM", DivideWithRest(signed)), ("CMP", Order(signed)), ("BFX", Field(signed)),
        ];
        rows.extend(own.map(|(name, op)| (format!("{letter}{name}"), map(op))));
    }
    rows
}

#[rustfmt::skip]
fn floats() -> Rows {
    use Float::*;
    use FloatOp::*;
    let map = |op| Meaning::Map(Element::Float(op));
    let mut rows = named(&[
        ("FADD", Add), ("FSUB", Sub), ("FMUL", Mul), ("FDIV", Div), ("FREM", Rem), ("FSQRT", Sqrt), ("FMA", FUSED),
        ("FCANONICALIZE", Canonicalize), ("FLDEXP", Scale), ("FPEXT", Resize), ("FPTRUNC", Resize),
        ("FMINIMUM", Minimum), ("FMAXIMUM", Maximum), ("FMINIMUMNUM", Min), ("FMAXIMUMNUM", Max),
        ("SITOFP", FromInt { signed: true }), ("UITOFP", FromInt { signed: false }),
    ], |op| map(Plain(op)));
    rows.extend(named(&[
        ("FFLOOR", Round::Down), ("FCEIL", Round::Up), ("INTRINSIC_TRUNC", Round::TowardZero), ("INTRINSIC_ROUND", Round::NearestAway),
        ("INTRINSIC_ROUNDEVEN", Round::NearestEven), ("FRINT", Round::NearestEven), ("FNEARBYINT", Round::NearestEven),
    ], |round| map(Rounded(round))));
    rows.extend(named(&[
        ("LROUND", Round::NearestAway), ("LLROUND", Round::NearestAway),
        ("INTRINSIC_LRINT", Round::NearestEven), ("INTRINSIC_LLRINT", Round::NearestEven), ("FPTOSI", Round::TowardZero),
    ], |round| map(ToInteger { signed: true, round, saturates: false })));
    rows.extend(named(&[("FPTOUI", (false, false)), ("FPTOSI_SAT", (true, true)), ("FPTOUI_SAT", (false, true))],
        |(signed, saturates)| map(ToInteger { signed, round: Round::TowardZero, saturates })));
    rows.extend(named(&[
        ("FMINNUM", Loose(Min)), ("FMAXNUM", Loose(Max)), ("FMINNUM_IEEE", Loose(Min)), ("FMAXNUM_IEEE", Loose(Max)),
        ("FMAD", Unfused), ("FNEG", Negate), ("FABS", Absolute), ("FCOPYSIGN", WithSign), ("FCMP", Test),
        ("IS_FPCLASS", IsOfClass), ("FCLASS", ClassBit), ("FFREXP", Decompose),
        ("FCVT_W_RV64", ToWord(true)), ("FCVT_WU_RV64", ToWord(false)),
    ], map));
    rows.extend(named(&[
        ("VECREDUCE_SEQ_FADD", Plain(Add)), ("VECREDUCE_SEQ_FMUL", Plain(Mul)), ("VECREDUCE_FMIN", Loose(Min)),
        ("VECREDUCE_FMAX", Loose(Max)), ("VECREDUCE_FMINIMUM", Plain(Minimum)), ("VECREDUCE_FMAXIMUM", Plain(Maximum)),
    ], |op| Meaning::Reduce(Element::Float(op))));
    rows.extend(named(&[("VECREDUCE_FADD", Add), ("VECREDUCE_FMUL", Mul)], |op| Meaning::ReduceUnordered(Element::Float(Plain(op)))));
    rows
}

#[rustfmt::skip]
fn arrangements() -> Rows {
    use Arrangement::*;
    // A frozen value that was undefined stays so: any choice of it is right.
    let regrouping = [
        "CONSTANT", "FCONSTANT", "FRAME_INDEX", "GLOBAL_VALUE", "CONSTANT_POOL", "JUMP_TABLE", "BLOCK_ADDR",
        "BITCAST", "FREEZE", "CONSTANT_FOLD_BARRIER", "MERGE_VALUES", "UNMERGE_VALUES", "BUILD_VECTOR", "CONCAT_VECTORS",
    ];
    let mut rows = named(&regrouping.map(|name| (name, Regroup)), Meaning::Arrange);
    rows.extend(named(&[
        ("BUILD_VECTOR_TRUNC", BuildTruncated), ("EXTRACT", Extract), ("INSERT", Insert), ("IMPLICIT_DEF", Undefined),
        ("EXTRACT_VECTOR_ELT", ExtractElement), ("INSERT_VECTOR_ELT", InsertElement), ("SHUFFLE_VECTOR", Shuffle),
        ("EXTRACT_SUBVECTOR", ExtractSubvector), ("INSERT_SUBVECTOR", InsertSubvector), ("SPLAT_VECTOR", Splat),
        ("STEP_VECTOR", Step), ("VSCALE", Scale(1)), ("READ_VLENB", Scale(8)), ("VMSET_VL", Fill(true)), ("VMCLR_VL", Fill(false)),
    ], Meaning::Arrange));
    rows
}

#[rustfmt::skip]
fn effects() -> Rows {
    use Access::*;
    use AtomicOp::{Float, Int};
    let mut rows = named(&[
        ("LOAD", Load(Extension::Any)), ("ZEXTLOAD", Load(Extension::Zero)), ("SEXTLOAD", Load(Extension::Sign)), ("STORE", Store),
        ("ATOMIC_CMPXCHG", CompareExchange), ("ATOMIC_CMPXCHG_WITH_SUCCESS", CompareExchange), ("AMDGPU_ATOMIC_CMPXCHG", CompareExchange),
        ("MEMCPY", Copy { may_overlap: false }), ("MEMCPY_INLINE", Copy { may_overlap: false }), ("MEMMOVE", Copy { may_overlap: true }),
        ("MEMSET", Fill), ("FENCE", Fence),
    ], Meaning::Access);
    let updates = [
        ("XCHG", AtomicOp::Exchange), ("ADD", Int(IntOp::Add)), ("SUB", Int(IntOp::Sub)), ("AND", Int(IntOp::And)),
        ("NAND", Int(IntOp::Nand)), ("OR", Int(IntOp::Or)), ("XOR", Int(IntOp::Xor)), ("MIN", Int(IntOp::Min)),
        ("MAX", Int(IntOp::Max)), ("UMIN", Int(IntOp::MinU)), ("UMAX", Int(IntOp::MaxU)), ("FADD", Float(FloatOp::Add)),
        ("FSUB", Float(FloatOp::Sub)), ("FMIN", Float(FloatOp::Min)), ("FMAX", Float(FloatOp::Max)),
        ("UINC_WRAP", AtomicOp::IncrementWrapping), ("UDEC_WRAP", AtomicOp::DecrementWrapping),
        ("USUB_COND", AtomicOp::SubtractIfPossible), ("USUB_SAT", AtomicOp::SubtractSaturating),
    ];
    rows.extend(updates.map(|(name, op)| (format!("ATOMICRMW_{name}"), Meaning::Access(Update(op)))));
    rows.extend(named(&[
        ("ADDRSPACE_CAST", Meaning::CastAddress), ("BR", Meaning::Jump), ("BRCOND", Meaning::JumpIf), ("BRJT", Meaning::JumpByTable),
        ("BRINDIRECT", Meaning::JumpToAddress), ("TRAP", Meaning::Trap), ("INVOKE_REGION_START", Meaning::Nothing),
    ], |meaning| meaning));
    rows
}
