//! The instructions that do not depend on `vtype`.

mod atomic;
mod fit;
mod float;
mod frame;
mod rows;

use smallvec::SmallVec;

pub(crate) use atomic::{Atomic, AtomicKind};
pub(crate) use fit::Predicate;
pub(super) use fit::resolve;
pub(crate) use float::float_immediate;
pub(crate) use frame::Popped;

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
    Fflags,
    /// `frm` above `fflags`.
    Fcsr,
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
    /// Sets or clears the bits that are set in the source.
    Mark(Csr, bool),
    Trap,
    /// `fli`, whose source indexes a table.
    FloatImmediate(Sew),
    /// The two words of a double, as two results.
    Split,
    /// Zilsd's accesses to two registers that need not be a pair yet.
    LoadTwo,
    StoreTwo,
    /// Taken if the bit of the first source that the second names is this.
    BranchOnBit(bool),
    /// A jump that overwrites its result.
    FarJump,
    /// A call that leaves its return address in its result: to a save routine, or to outlined code.
    Link,
    /// `JALR`, with which outlined code returns.
    Resume,
    /// The call that turns the address of a TLS descriptor into an offset from the thread pointer.
    ResolveDescriptor,
    /// The address of a thread-local symbol by such a call.
    ThreadLocal,
    /// The sources are a list of registers, and how much more stack to take. Qualcomm's has the reverse order.
    Push {
        is_reversed: bool,
        sets_frame_pointer: bool,
    },
    Pop {
        is_reversed: bool,
        then: Popped,
    },
    /// Between two saved registers and the first two argument registers.
    MoveTwo {
        to_arguments: bool,
    },
    /// Zicfiss's shadow stack. The check pops, and traps unless it finds the source.
    ShadowPush,
    ShadowCheck,
    Atomic(Atomic),
    /// With the sets of accesses before and after it as sources. Without them it binds only the compiler.
    Fence,
    TotalStoreOrderFence,
}

impl ScalarMeaning {
    /// Whether the first sources of its row are further results.
    fn has_several_results(self) -> bool {
        use ScalarMeaning::*;
        matches!(self, Split | LoadTwo | MoveTwo { .. } | Atomic(_))
    }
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
}

impl ScalarInst {
    pub const PREDICATE: usize = 4;
}
