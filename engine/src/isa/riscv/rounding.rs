//! Rounding modes, and how `frm` and `vxrm` encode them.

use crate::semantics::Round;

/// Where an instruction's rounding mode comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// Its result is exact.
    None,
    /// An operand: 0 to 4, or 7 for the mode in `frm`.
    Frm,
    /// An operand from 0 to 3, which a later pass writes to `vxrm`.
    Vxrm,
    TowardZero,
    ToOdd,
}

impl Rounding {
    /// The modes of `frm`, by their numbers. Higher numbers are reserved.
    pub const FRM: [Round; 5] = [Round::NearestEven, Round::TowardZero, Round::Down, Round::Up, Round::NearestAway];
    pub const VXRM: [Round; 4] = [Round::NearestUp, Round::NearestEven, Round::Down, Round::Odd];

    pub fn has_operand(self) -> bool {
        matches!(self, Rounding::Frm | Rounding::Vxrm)
    }
}
