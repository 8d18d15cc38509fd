//! Memory operands: what follows `::`.

use super::Text;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct MemFlags: u8 {
        const LOAD = 1 << 0;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const NON_TEMPORAL = 1 << 3;
        const DEREFERENCEABLE = 1 << 4;
        const INVARIANT = 1 << 5;
        /// Not a word of its own: the pointer is the constant pool, the GOT or a jump table.
        const CONSTANT_SOURCE = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemType {
    UnknownSize,
    /// `(sN)`, in bits.
    Scalar(u32),
    /// A vector or a pointer, with its least size in bits where the text shows it.
    Other(Text, Option<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemOperand {
    pub flags: MemFlags,
    /// Quoted target flags, such as `"amdgpu-noclobber"`.
    pub target_flags: Option<Text>,
    /// The scope and orderings of an atomic access.
    pub atomic: Option<Text>,
    pub ty: MemType,
    /// What follows `from`, `into` or `on`, such as `%ir.p + 4` or `%stack.0`.
    pub pointer: Option<Text>,
    pub align: Option<u64>,
    pub base_align: Option<u64>,
    pub address_space: Option<u32>,
    /// `!tbaa`, `!alias.scope` and the like, separated by commas.
    pub metadata: Option<Text>,
}

impl MemOperand {
    pub fn new(flags: MemFlags, ty: MemType) -> MemOperand {
        MemOperand {
            flags,
            target_flags: None,
            atomic: None,
            ty,
            pointer: None,
            align: None,
            base_align: None,
            address_space: None,
            metadata: None,
        }
    }

    /// The least size in bytes.
    pub fn size(&self) -> Option<u64> {
        match self.ty {
            MemType::Scalar(bits) | MemType::Other(_, Some(bits)) => Some(u64::from(bits.div_ceil(8))),
            _ => None,
        }
    }

    /// The alignment that the access promises. Left out, it is the size.
    pub fn alignment(&self) -> u64 {
        self.align.or(self.size().map(u64::next_power_of_two)).unwrap_or(1).max(1)
    }
}
