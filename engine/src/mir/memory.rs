//! Memory operands: what follows `::`.

use super::{FrameRef, Function, Llt, Text};
use crate::ir::{Aliasing, IntRange, Object};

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
    /// A vector, a pointer, or a scalar that is not written `sN`.
    Other(Llt),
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
            MemType::Scalar(bits) => Some(u64::from(bits.div_ceil(8))),
            MemType::Other(ty) => Some(ty.bits().div_ceil(8)),
            MemType::UnknownSize => None,
        }
    }

    /// The alignment that the access promises. Left out, it is the size.
    pub fn alignment(&self) -> u64 {
        self.align.or(self.size().and_then(u64::checked_next_power_of_two)).unwrap_or(1).max(1)
    }
}

/// What a memory operand names after `from`, `into` or `on`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    /// `%ir.name`: see [`Function::based_on`].
    Value(Box<str>),
    /// `@name`, or a constant expression that adds to it.
    Global(Box<str>),
    Frame(FrameRef),
    /// `stack`: the arguments of a call.
    Stack,
    Got,
    ConstantPool,
    JumpTable,
    /// The IR constant `null`. With an offset, it stands for any constant address.
    Null,
    /// The IR constants `undef` and `poison`.
    Undefined,
    /// Any other IR constant.
    Expression,
    Other,
}

impl Base {
    /// Whether it is a value of the IR.
    pub fn is_ir(&self) -> bool {
        matches!(self, Base::Value(_) | Base::Global(_) | Base::Null | Base::Undefined | Base::Expression)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    pub base: Base,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Atomic {
    /// `None` where a scope stands alone.
    pub ordering: Option<Ordering>,
    /// Of a compare-and-swap that fails.
    pub failure_ordering: Option<Ordering>,
    /// `None` for the whole system.
    pub scope: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MemMetadata {
    pub aliasing: Aliasing,
    /// If there are any, the value that is loaded lies in one of them.
    pub ranges: Vec<IntRange>,
}

impl Function {
    pub(crate) fn pointer(&self, memory: &MemOperand) -> Option<&Pointer> {
        self.read(memory.pointer?)
    }

    pub(crate) fn atomic(&self, memory: &MemOperand) -> Option<&Atomic> {
        self.read(memory.atomic?)
    }

    pub(crate) fn metadata(&self, memory: &MemOperand) -> Option<&MemMetadata> {
        self.read(memory.metadata?)
    }

    /// The IR objects that the access may lie in. It is empty if the operand names no IR value.
    pub(crate) fn based_on(&self, memory: &MemOperand) -> Vec<Object> {
        match self.pointer(memory).map(|pointer| &pointer.base) {
            Some(Base::Value(name)) => self.ir_body().map_or(vec![Object::Unknown], |body| body.based_on(name)),
            Some(Base::Global(name)) => vec![Object::Global(name.clone())],
            _ => Vec::new(),
        }
    }
}
