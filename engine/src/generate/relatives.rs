//! What a mutation may put in the place of a word or a constant, in IR and in generic MIR.

use arbitrary::Unstructured;

use super::Choose;

/// Identities, field boundaries, masks, and the ends of the usual ranges.
pub(super) const NOTABLE: [i64; 16] = [0, 1, -1, 2, 3, 8, 15, 16, -16, 24, 31, 32, 63, 64, 0xff, 0xffff];

pub(super) type Family = &'static [&'static str];

/// Operations with the same operands, of which a backend mostly has all or none. As IR spells them.
pub(super) const OPERATIONS: [Family; 12] = [
    &["add", "sub"],
    &["and", "or", "xor"],
    &["shl", "lshr", "ashr"],
    &["udiv", "sdiv", "urem", "srem"],
    &["sext", "zext"],
    &["fadd", "fsub", "fmul"],
    &["fptosi", "fptoui"],
    &["sitofp", "uitofp"],
    &["smin", "smax", "umin", "umax"],
    &["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"],
    &["minnum", "maxnum"],
    &["fshl", "fshr"],
];
pub(super) const INT_PREDICATES: Family = &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
pub(super) const FLOAT_PREDICATES: Family =
    &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge"];

/// Another member of the family that has the word which `is_own` accepts.
pub(super) fn another(
    families: &[Family],
    is_own: impl Fn(&str) -> bool,
    u: &mut Unstructured,
) -> Option<&'static str> {
    let family = families.iter().find(|family| family.iter().any(|word| is_own(word)))?;
    u.pick_where(family, |word| !is_own(word))
}

/// A notable constant, as a signed number of `bits` bits, of which there are 2 to 128.
pub(super) fn constant(bits: u32, u: &mut Unstructured) -> i128 {
    let top = i128::MIN >> (128 - bits);
    let value = if u.chance(75) { u.pick(&NOTABLE).into() } else { u.pick(&[top, !top, i128::from(bits) - 1]) };
    value << (128 - bits) >> (128 - bits)
}
