//! What LLVM's `MCInstrDesc` says about an opcode.

use serde::{Deserialize, Serialize};

use super::PhysReg;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InstDesc {
    /// The explicit operands, definitions first.
    pub operands: Vec<OperandDesc>,
    pub defs: u8,
    pub flags: InstFlags,
    /// `TSFlags`. Their layout belongs to the backend and changes between releases.
    pub target_flags: u64,
    pub implicit_defs: Vec<PhysReg>,
    pub implicit_uses: Vec<PhysReg>,
}

impl InstDesc {
    /// Whether any of `flags` is set.
    pub fn is(&self, flags: InstFlags) -> bool {
        self.flags.intersects(flags)
    }
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OperandDesc {
    /// Resolved by [`Target::operand_class`](super::Target::operand_class).
    pub(super) class_slot: u16,
    /// LLVM's `OperandType`. Numbers past the generic ones change between releases.
    pub kind: u8,
    /// For a use, the definition that shares its register.
    pub tied_to: Option<u8>,
    pub early_clobber: bool,
    pub optional_def: bool,
}

impl OperandDesc {
    pub const IMMEDIATE: u8 = 1;
    pub const REGISTER: u8 = 2;
    pub const PC_RELATIVE: u8 = 4;
    pub const FIRST_TARGET_KIND: u8 = 13;
}

/// The properties of an opcode, at the bit positions of `MCID::Flag`.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InstFlags(u64);

bitflags::bitflags! {
    impl InstFlags: u64 {
        const GENERIC = 1 << 0;
        const VARIADIC = 1 << 1;
        const PSEUDO = 1 << 3;
        const META = 1 << 4;
        const RETURN = 1 << 5;
        const CALL = 1 << 7;
        const BARRIER = 1 << 8;
        const TERMINATOR = 1 << 9;
        const BRANCH = 1 << 10;
        const INDIRECT_BRANCH = 1 << 11;
        const COMPARE = 1 << 12;
        const MOVE_IMMEDIATE = 1 << 13;
        const MOVE_REGISTER = 1 << 14;
        const SELECT = 1 << 16;
        const MAY_LOAD = 1 << 19;
        const MAY_STORE = 1 << 20;
        const MAY_RAISE_FP_EXCEPTION = 1 << 21;
        const NOT_DUPLICABLE = 1 << 23;
        const SIDE_EFFECTS = 1 << 24;
        const COMMUTABLE = 1 << 25;
        const CUSTOM_INSERTER = 1 << 27;
        const REMATERIALIZABLE = 1 << 29;
        const CHEAP_AS_MOVE = 1 << 30;
        const CONVERGENT = 1 << 36;
        const TRAP = 1 << 38;
        const VARIADIC_OPERANDS_ARE_DEFS = 1 << 39;
    }
}
