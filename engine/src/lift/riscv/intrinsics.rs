//! The name and the operands of the intrinsic that selects a vector pseudo.

use crate::isa::riscv::{FixedOp, FloatOp, Form, IntOp, Masking, Op, VectorInst, VectorMeaning};

/// What follows `llvm.riscv.`. `None` for a segment access and for bfloat, whose types have no IR here.
pub(super) fn name(row: &VectorInst) -> Option<String> {
    let family = row.family;
    let (op, whole) = (family.meaning.op(), family.name.to_lowercase());
    if row.fields > 1 || matches!(op, Some(Op::Bfloat(_))) {
        return None;
    }
    let (stem, suffix) = whole.split_once('_')?;
    let form = match row.form {
        Form::Vector => "v",
        _ if family.is_float() => "f",
        _ => "x",
    };
    let is_spelled_out =
        op.is_some_and(|op| op.is_conversion()) || stem.ends_with("mv") || stem.starts_with("vrgather");
    let name = match op {
        _ if is_spelled_out => whole.replace('_', ".").replace('*', form),
        Some(Op::Carry { subtract, out: true }) if family.masking == Masking::Input => {
            format!("{stem}.{}.in", if subtract { "borrow" } else { "carry" })
        }
        // The mask instruction has the plain name.
        Some(Op::Unary(_)) if stem == "vcpop" => "vcpopv".into(),
        _ if suffix == "w*" && !stem.starts_with("vn") => format!("{stem}.w"),
        _ => stem.replace('#', ""),
    };
    Some(if row.masked { name + ".mask" } else { name })
}

/// Whether the first source is also the passthru.
pub(super) fn accumulates(row: &VectorInst) -> bool {
    matches!(row.family.meaning.op(), Some(Op::MultiplyAdd(_) | Op::Float(FloatOp::MultiplyAdd(_))))
}

/// `writes_elements` is whether the result is a register group, and no mask or single element.
pub(super) fn has_policy(row: &VectorInst, writes_elements: bool) -> bool {
    accumulates(row)
        || matches!(row.family.meaning, VectorMeaning::SlideUp | VectorMeaning::SlideDown)
        || (row.masked && writes_elements)
}

/// Whether a scalar source counts bits or elements, and so has XLEN bits instead of SEW.
pub(super) fn takes_amount(row: &VectorInst) -> bool {
    use IntOp::{Rol, Ror, Shl, Sra, Srl};
    use VectorMeaning::{Gather, Map, SlideDown, SlideUp};
    matches!(
        row.family.meaning,
        SlideUp | SlideDown | Gather | Map(Op::Int(Shl | Srl | Sra | Rol | Ror) | Op::Fixed(FixedOp::Scale { .. }))
    )
}
