//! The choices that IEEE arithmetic leaves to a processor or a function: denormals, and what a 16-bit float is.

use super::float::infinity;
use super::integer::mixed;
use super::{Context, FloatOp, Word};

/// The default is IEEE's: denormals are kept, and 16 bits are a `half`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FloatMode {
    /// Whether arguments and results of 16 bits are `bfloat`.
    pub is_bfloat: bool,
    /// Whether a denormal argument counts as the zero of its sign.
    pub flushes_arguments: bool,
    pub flushes_result: bool,
}

impl FloatMode {
    #[inline]
    fn flushed(self, value: Word, width: u32) -> Word {
        let exponent = if self.is_bfloat && width == 16 { 0x7f80 } else { infinity(width) };
        mixed(if value.bits & exponent == 0 { value.bits & 1 << (width - 1) } else { value.bits }, &[value], width)
    }
}

impl FloatOp {
    /// [`FloatOp::apply`] in another mode. What only looks at bits, such as `CopySign` and `Class`, never flushes.
    #[inline]
    pub fn apply_in(self, mode: FloatMode, mut arguments: [Word; 3], context: Context) -> Word {
        use FloatOp::*;
        let is_bitwise = matches!(self, CopySign | CopyNegatedSign | XorSign | Class);
        if mode.flushes_arguments && !is_bitwise && !matches!(self, FromInt { .. }) {
            arguments[..self.arity()].iter_mut().for_each(|value| *value = mode.flushed(*value, context.width));
        }
        let result =
            if mode.is_bfloat { self.in_software(arguments, context, true) } else { self.apply(arguments, context) };
        if !mode.flushes_result || is_bitwise || matches!(self, Compare(_) | ToInt { .. } | Exponent) {
            return result;
        }
        mode.flushed(result, if matches!(self, Resize | FromInt { .. }) { context.result_width } else { context.width })
    }
}
