//! Which constants an operand takes, and which of them are inline rather than literals.

use super::Facts;
use crate::ir::{self, Constant};
use crate::mir::{Operand, Special};
use crate::target::OperandDesc;
use crate::verify::Rule;
use crate::verify::checker::Checker;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    I16,
    F16,
    B32,
    B64,
    /// Pairs and `bf16`, on whose constants releases differ. Whatever is inline for a part counts.
    Packed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A register or any constant.
    Source(Type),
    /// A register or an inline constant.
    Inline(Type),
    /// A literal that is part of the encoding.
    Literal,
}

pub(super) const KINDS: &[(&str, usize, Kind)] = &[
    ("V_ADD_U32_e64", 1, Kind::Source(Type::B32)),
    ("V_ADD_F32_e64", 2, Kind::Source(Type::B32)),
    ("V_MADAK_F32", 1, Kind::Source(Type::B32)),
    ("V_PK_ADD_F32", 2, Kind::Source(Type::B32)),
    ("V_PK_MOV_B32", 2, Kind::Source(Type::B32)),
    ("S_MOV_B64", 1, Kind::Source(Type::B64)),
    ("V_ADD_F64_e64", 2, Kind::Source(Type::B64)),
    ("V_ADD_U16_e64", 1, Kind::Source(Type::I16)),
    ("V_ADD_F16_e64", 2, Kind::Source(Type::F16)),
    ("V_MADAK_F16", 1, Kind::Source(Type::F16)),
    ("V_PK_ADD_F16", 2, Kind::Source(Type::Packed)),
    ("V_PK_ADD_U16", 2, Kind::Source(Type::Packed)),
    ("V_DOT2_F32_BF16", 2, Kind::Source(Type::Packed)),
    ("V_ADD_U32_sdwa", 2, Kind::Inline(Type::B32)),
    ("V_ADD_F32_sdwa", 2, Kind::Inline(Type::B32)),
    ("V_MFMA_I32_4X4X4I8_e64", 3, Kind::Inline(Type::B32)),
    ("V_MFMA_F32_4X4X1F32_e64", 3, Kind::Inline(Type::B32)),
    ("V_MFMA_F64_4X4X4F64_e64", 3, Kind::Inline(Type::B64)),
    ("S_CBRANCH_G_FORK", 0, Kind::Inline(Type::B64)),
    ("V_ADD_U16_sdwa", 2, Kind::Inline(Type::I16)),
    ("V_ADD_F16_sdwa", 2, Kind::Inline(Type::F16)),
    ("V_MADAK_F32", 3, Kind::Literal),
    ("V_MADAK_F16", 3, Kind::Literal),
];

/// One floating-point format: its sign bit, the bits of 0.5, 1, 2 and 4, and those of 1/2π.
struct Floats(u32, [u64; 4], u64);

const BF16: Floats = Floats(15, [0x3f00, 0x3f80, 0x4000, 0x4080], 0x3e22);
const F16: Floats = Floats(15, [0x3800, 0x3c00, 0x4000, 0x4400], 0x3118);
const F32: Floats = Floats(31, [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000], 0x3e22_f983);
const F64: Floats = Floats(63, [0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52], 0x3fc4_5f30_6dc9_c882);

pub(super) fn is_inline(facts: &Facts, ty: Type, value: i64) -> bool {
    let small = |value: i64| (-16..=64).contains(&value);
    let inline_in = |&Floats(sign, powers, inverse_two_pi): &Floats| {
        let bits = value as u64 & u64::MAX >> (63 - sign);
        small(value << (63 - sign) >> (63 - sign))
            || powers.contains(&(bits & !(1 << sign)))
            || bits == inverse_two_pi && facts.inverse_two_pi
    };
    let is_16_bit = (-0x8000..=0xffff).contains(&value);
    match ty {
        Type::I16 => small(value),
        Type::F16 => is_16_bit && inline_in(&F16),
        Type::B32 => inline_in(&F32),
        Type::B64 => inline_in(&F64),
        Type::Packed => inline_in(&F32) || is_16_bit && (inline_in(&F16) || inline_in(&BF16)),
    }
}

/// What is wrong with `operand`, if it is a constant of a sort that its place does not take.
pub(super) fn misfit(checker: &Checker, facts: &Facts, operand: &Operand, desc: &OperandDesc) -> Option<Rule> {
    let is_float =
        matches!(checker.function.special(operand), Some(Special::Constant(Constant { ty: ir::Type::Float(_), .. })));
    match (*operand, facts.kinds.get(desc)) {
        _ if is_float => Some(Rule::FloatNotAsBits),
        (Operand::Reg(_), Some(Kind::Inline(_))) => None,
        (Operand::Imm(value), Some(Kind::Inline(ty))) if is_inline(facts, ty, value) => None,
        (_, Some(Kind::Inline(_))) => Some(Rule::ExpectedInlineConstant),
        (Operand::Imm(_) | Operand::SubIndex(_) | Operand::Frame(_), _) => None,
        (Operand::Reg(_), Some(Kind::Literal)) => Some(Rule::ExpectedImmediate),
        (Operand::Opaque(_) | Operand::Block(_) | Operand::Mask(_), _) if desc.kind == OperandDesc::IMMEDIATE => {
            Some(Rule::ExpectedImmediate)
        }
        _ => None,
    }
}
