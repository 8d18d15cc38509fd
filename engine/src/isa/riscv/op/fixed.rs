//! Fixed-point operations. Whether one saturated (`vxsat`) is not modelled.

use super::integer::{self, mixed};
use super::{Context, FixedOp};
use crate::isa::Word;

/// `value >> by`, rounded as `vxrm` says.
fn shift_rounding(value: i128, by: u32, vxrm: u8) -> i128 {
    if by == 0 {
        return value;
    }
    let (kept, half) = (value >> by, 1 << (by - 1));
    let (lost, odd) = (value - (kept << by), kept & 1 == 1);
    let up = match vxrm {
        0 => lost >= half,
        1 => lost > half || (lost == half && odd),
        2 => false,
        _ => lost != 0 && !odd,
    };
    kept + i128::from(up)
}

impl FixedOp {
    pub(super) fn apply(self, a: Word, b: Word, Context { width, result_width, mode, .. }: Context) -> Word {
        let read = |value, signed| if signed { integer::signed(value, width) } else { integer::unsigned(value, width) };
        let sum = |subtract, signed| read(a, signed) + if subtract { -read(b, signed) } else { read(b, signed) };
        let saturate = |value: i128, signed: bool| {
            let limit = 1 << (result_width - u32::from(signed));
            value.clamp(if signed { -limit } else { 0 }, limit - 1)
        };
        let result = match self {
            FixedOp::Saturating { subtract, signed } => saturate(sum(subtract, signed), signed),
            FixedOp::Averaging { subtract, signed } => shift_rounding(sum(subtract, signed), 1, mode),
            FixedOp::FractionalMul => saturate(shift_rounding(read(a, true) * read(b, true), width - 1, mode), true),
            FixedOp::Scale { signed } => {
                saturate(shift_rounding(read(a, signed), integer::amount(b, width).bits as u32, mode), signed)
            }
        };
        mixed(result as u64, &[a, b], width)
    }
}
