//! Sizes and alignments of types.

use super::Type;
use crate::target::{Arch, Target};

/// llc replaces a module's `target datalayout` with its target's, so only the target matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataLayout {
    Amdgpu,
    Riscv32,
    Riscv64,
}

/// How a type is allocated, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allocation {
    /// With the padding at its end: the distance between the elements of an array.
    pub size: u64,
    /// The ABI alignment.
    pub alignment: u64,
}

impl DataLayout {
    pub fn of(target: Target) -> DataLayout {
        match target.arch() {
            Arch::Amdgpu => DataLayout::Amdgpu,
            Arch::Riscv if target.spec().triple.starts_with("riscv32") => DataLayout::Riscv32,
            Arch::Riscv => DataLayout::Riscv64,
        }
    }

    pub fn pointer_bits(self, address_space: u32) -> u32 {
        match (self, address_space) {
            (DataLayout::Riscv32, _) | (DataLayout::Amdgpu, 2 | 3 | 5 | 6) => 32,
            (DataLayout::Amdgpu, 7) => 160,
            (DataLayout::Amdgpu, 8) => 128,
            (DataLayout::Amdgpu, 9) => 192,
            _ => 64,
        }
    }

    /// The bits of a scalar or of a vector of fixed length.
    pub fn bits(self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Int(bits) => Some((*bits).into()),
            Type::Float(float) => Some(float.bits().into()),
            Type::Pointer(space) => Some(self.pointer_bits(*space).into()),
            Type::Vector { count, scalable: false, element } => self.bits(element)?.checked_mul((*count).into()),
            _ => None,
        }
    }

    /// `None` for a type without a fixed size.
    pub fn allocation(self, ty: &Type) -> Option<Allocation> {
        match ty {
            Type::Array { count, element } => {
                let element = self.allocation(element)?;
                Some(Allocation { size: element.size.checked_mul(*count)?, ..element })
            }
            Type::Struct { packed, fields } => self.place(fields, *packed, drop),
            _ => {
                let bytes = self.bits(ty)?.div_ceil(8);
                let most = match ty {
                    Type::Int(_) if self == DataLayout::Riscv64 => 16,
                    Type::Int(_) => 8,
                    _ => u64::MAX,
                };
                let alignment = bytes.next_power_of_two().min(most);
                Some(Allocation { size: bytes.next_multiple_of(alignment), alignment })
            }
        }
    }

    /// Where each field of a struct starts.
    pub fn offsets(self, fields: &[Type], packed: bool) -> Option<Vec<u64>> {
        let mut offsets = Vec::with_capacity(fields.len());
        self.place(fields, packed, |offset| offsets.push(offset)).map(|_| offsets)
    }

    fn place(self, fields: &[Type], packed: bool, mut each: impl FnMut(u64)) -> Option<Allocation> {
        let (mut end, mut alignment) = (0u64, 1);
        for field in fields {
            let field = self.allocation(field)?;
            let needed = if packed { 1 } else { field.alignment };
            let start = end.checked_next_multiple_of(needed)?;
            each(start);
            (end, alignment) = (start.checked_add(field.size)?, alignment.max(needed));
        }
        Some(Allocation { size: end.checked_next_multiple_of(alignment)?, alignment })
    }
}
