//! Typed indices into a backend's tables. Each has a meaning only with its [`Target`](super::Target).

use serde::{Deserialize, Serialize};

macro_rules! table_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub(super) u16);

        impl $name {
            /// The position in the target's table.
            pub fn index(self) -> usize {
                usize::from(self.0)
            }
        }
    };
}

table_index!(Opcode);
table_index!(PhysReg);
table_index!(
    /// The smallest piece of a register; two registers alias when they share one.
    RegUnit
);
table_index!(RegClass);
table_index!(SubRegIdx);
table_index!(
    /// A register mask that the backend names, such as `csr_ilp32d_lp64d`.
    NamedMask
);

/// The parts of a virtual register, as LLVM's `LaneBitmask` numbers them.
pub(crate) type LaneMask = u64;
