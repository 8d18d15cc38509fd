//! What an atomic read-modify-write leaves in memory.

use super::integer::{add, sub};
use super::{Cond, Context, FloatOp, IntOp, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicOp {
    Exchange,
    /// With the old value as the first argument, as for the next.
    Int(IntOp),
    Float(FloatOp),
    /// `uinc_wrap`: one more, or 0 from the operand on.
    IncrementWrapping,
    /// `udec_wrap`: one less, or the operand from 0 and from above the operand.
    DecrementWrapping,
    /// `usub_cond`: the difference, unless it would be negative.
    SubtractIfPossible,
    /// `usub_sat`.
    SubtractSaturating,
}

impl AtomicOp {
    /// The value that replaces `old`. Only its low `width` bits count.
    pub fn apply(self, old: Word, operand: Word, width: u32) -> Word {
        let (zero, one) = (Word::known(0), Word::known(1));
        let test = |cond: Cond, other| cond.test(old, other, width).sign_extend(1);
        match self {
            AtomicOp::Exchange => operand,
            AtomicOp::Int(op) => op.apply(old, operand, width),
            AtomicOp::Float(op) => op.apply([old, operand, zero], Context::exact(width, width)),
            AtomicOp::IncrementWrapping => test(Cond::GeU, operand).select(zero, add(old, one)),
            AtomicOp::DecrementWrapping => {
                (test(Cond::Eq, zero) | test(Cond::GtU, operand)).select(operand, sub(old, one))
            }
            AtomicOp::SubtractIfPossible => test(Cond::GeU, operand).select(sub(old, operand), old),
            AtomicOp::SubtractSaturating => test(Cond::GeU, operand).select(sub(old, operand), zero),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_wrap_and_saturate_at_their_operand() {
        let results = |op: AtomicOp| [0, 4, 5, 6].map(|old| op.apply(Word::known(old), Word::known(5), 32).bits);
        assert_eq!(results(AtomicOp::IncrementWrapping), [1, 5, 0, 0]);
        assert_eq!(results(AtomicOp::DecrementWrapping), [5, 3, 4, 5]);
        assert_eq!(results(AtomicOp::SubtractIfPossible), [0, 4, 0, 1]);
        assert_eq!(results(AtomicOp::SubtractSaturating), [0, 0, 0, 1]);
    }
}
