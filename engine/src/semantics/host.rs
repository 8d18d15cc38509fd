//! The common floating-point operations on the host's FPU. A test holds them equal to the software ones.

use super::float::holds;
use super::{Context, FloatOp, Round, integer};
use crate::mir::MiFlags;

/// Under these, a result may be undefined for reasons that only the software operations report.
const FAST_MATH: MiFlags = MiFlags::NNAN
    .union(MiFlags::NINF)
    .union(MiFlags::NSZ)
    .union(MiFlags::ARCP)
    .union(MiFlags::CONTRACT)
    .union(MiFlags::AFN)
    .union(MiFlags::REASSOC);

macro_rules! in_precision {
    ($name:ident, $float:ty, $bits:ty) => {
        #[inline]
        fn $name(op: FloatOp, arguments: [u64; 3], width: u32) -> Option<u64> {
            let values = arguments.map(|bits| <$float>::from_bits(bits as $bits));
            let [a, b, _] = values;
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Sub => a - b,
                FloatOp::Mul => a * b,
                FloatOp::Div => a / b,
                FloatOp::Sqrt => a.sqrt(),
                FloatOp::MultiplyAdd(fused) => {
                    let [a, b, addend] = fused.arrange(values);
                    let negated = |value: $float, negate| if negate { -value } else { value };
                    negated(a, fused.negate_product).mul_add(b, negated(addend, fused.negate_addend))
                }
                FloatOp::Min | FloatOp::Max if a.is_nan() => b,
                FloatOp::Min | FloatOp::Max if b.is_nan() => a,
                FloatOp::Min => std::cmp::min_by(a, b, <$float>::total_cmp),
                FloatOp::Max => std::cmp::max_by(a, b, <$float>::total_cmp),
                FloatOp::Compare(cond) => return Some(holds(cond, a.partial_cmp(&b)).into()),
                FloatOp::FromInt { signed: true } => {
                    integer::signed(super::Word::known(arguments[0]), width) as i64 as _
                }
                FloatOp::FromInt { signed: false } => (arguments[0] & super::low_bits(width)) as _,
                _ => return None,
            };
            Some(if result.is_nan() { super::float::quiet_nan(<$bits>::BITS) } else { result.to_bits().into() })
        }
    };
}

in_precision!(single, f32, u32);
in_precision!(double, f64, u64);

/// `None` where the host has no such operation.
#[inline]
pub(super) fn compute(op: FloatOp, arguments: [u64; 3], context: Context) -> Option<u64> {
    if context.round != Round::NearestEven || context.flags.intersects(FAST_MATH) {
        return None;
    }
    match if matches!(op, FloatOp::FromInt { .. }) { context.result_width } else { context.width } {
        32 => single(op, arguments, context.width),
        64 => double(op, arguments, context.width),
        _ => None,
    }
}
