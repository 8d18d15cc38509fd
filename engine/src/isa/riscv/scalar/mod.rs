//! The instructions that do not depend on `vtype`.

mod fit;
mod rows;

use smallvec::SmallVec;

pub(crate) use fit::Predicate;
pub(super) use fit::resolve;

use super::{Cond, ImmRange, Op, Sew};
use crate::target::Opcode;

/// What one explicit operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarRole {
    Gpr,
    Fpr(Sew),
    /// This many whole vector registers.
    Vectors(u8),
    Imm(ImmRange),
    /// An immediate of any size.
    Constant,
    /// An integer register or a frame index.
    Address,
    /// An index into [`Cond::CODES`], or one of [`Predicate::codes`].
    Condition,
    /// A floating-point rounding mode: 0 to 4, or 7 for the mode in `frm`.
    Rounding,
    /// What [`VType::encode`](super::VType::encode) gives.
    VType,
    Block,
    Symbol,
}

/// A control register that pseudos read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Csr {
    Frm,
    Vxrm,
    Vl,
    Vlenb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarMeaning {
    /// `op` on sources of `width` bits. An integer result of `result_width` bits is sign-extended.
    Compute {
        op: Op,
        width: u32,
        result_width: u32,
    },
    /// From the sum of the sources.
    Load {
        bytes: u32,
        signed: bool,
    },
    /// The first source, to the sum of the others.
    Store {
        bytes: u32,
    },
    LoadRegisters,
    StoreRegisters,
    MoveRegisters,
    /// Two values to compare, a condition, the value if it holds, and the value if not.
    Select,
    /// The address of a symbol.
    AddressOf,
    Branch(Cond),
    Jump,
    /// To the sum of the sources.
    IndirectJump,
    Call,
    TailCall,
    Return,
    /// `ADJCALLSTACKDOWN` and `ADJCALLSTACKUP`.
    CallFrame {
        opens: bool,
    },
    /// `vsetvli` and its relatives.
    Configure,
    /// The bytes in a group of so many registers, by a `vsetvli` that changes `vl` and `vtype`.
    MeasureGroup,
    /// Returns the register's old value if there is a result, and writes the source if there is one.
    Swap(Csr),
    Trap,
}

#[derive(Clone, Debug)]
pub(crate) struct ScalarInst {
    pub opcode: Opcode,
    pub meaning: ScalarMeaning,
    pub result: Option<ScalarRole>,
    /// The explicit operands after the result.
    pub sources: SmallVec<[ScalarRole; 6]>,
    /// Whether there is a short forward branch over the instruction.
    pub predicated: bool,
    /// Where a predicated instruction has its operands in this release.
    pub predicate: Option<Predicate>,
    /// Whether the target's features allow it.
    pub(super) available: bool,
}

impl ScalarInst {
    pub const PREDICATE: usize = 4;
}
