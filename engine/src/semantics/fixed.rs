//! Fixed-point operations. Whether one saturated is not modelled.

use super::integer::{self, mixed};
use super::{Context, FixedOp, Round, Word};

/// `value >> by`, rounded.
fn shift_rounding(value: i128, by: u32, round: Round) -> i128 {
    if by == 0 {
        return value;
    }
    let (kept, half) = (value >> by, 1 << (by - 1));
    let (lost, odd) = (value - (kept << by), kept & 1 == 1);
    let up = match round {
        Round::NearestUp => lost >= half,
        Round::NearestAway => lost > half || (lost == half && value > 0),
        Round::NearestEven => lost > half || (lost == half && odd),
        Round::Down => false,
        Round::Up => lost != 0,
        Round::TowardZero => lost != 0 && value < 0,
        Round::Odd => lost != 0 && !odd,
    };
    kept + i128::from(up)
}

impl FixedOp {
    pub(super) fn apply(self, a: Word, b: Word, Context { width, result_width, round, .. }: Context) -> Word {
        let read = |value, signed| if signed { integer::signed(value, width) } else { integer::unsigned(value, width) };
        let sum = |subtract, signed| read(a, signed) + if subtract { -read(b, signed) } else { read(b, signed) };
        let saturate = |value: i128, signed: bool| {
            let limit = 1 << (result_width - u32::from(signed));
            value.clamp(if signed { -limit } else { 0 }, limit - 1)
        };
        let result = match self {
            FixedOp::Saturating { subtract, signed } => saturate(sum(subtract, signed), signed),
            FixedOp::Averaging { subtract, signed } => shift_rounding(sum(subtract, signed), 1, round),
            FixedOp::FractionalMul => saturate(shift_rounding(read(a, true) * read(b, true), width - 1, round), true),
            FixedOp::Scale { signed } => {
                saturate(shift_rounding(read(a, signed), integer::amount(b, width).bits as u32, round), signed)
            }
        };
        mixed(result as u64, &[a, b], width)
    }
}
