//! GlobalISel's low-level types.

use crate::mir::{Function, Operand};
use crate::target::{Arch, Target};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Type {
    /// `None` for a scalar or a pointer; for a scalable vector, the least number.
    pub elements: Option<u64>,
    pub scalable: bool,
    pub element_bits: u64,
    /// For pointers and vectors of them.
    pub address_space: Option<u32>,
}

impl Type {
    /// The type of a virtual register that has one.
    pub fn of(function: &Function, operand: &Operand) -> Option<Type> {
        Type::parse(function.target(), &function[function[operand.vreg()?].ty?])
    }

    /// Reads `s32`, `p1`, `<2 x s16>` or `<vscale x 1 x s8>`.
    fn parse(target: Target, text: &str) -> Option<Type> {
        let mut words = text.split(['<', '>', ' ']).filter(|word| !matches!(*word, "" | "x"));
        let element = words.next_back()?;
        let elements = words.next_back().and_then(|count| count.parse::<u32>().ok()).map(u64::from);
        let (element_bits, address_space) = match element.split_at_checked(1)? {
            ("s", bits) => (bits.parse::<u32>().ok()?.into(), None),
            ("p", space) => space.parse().ok().map(|space| (pointer_bits(target, space), Some(space)))?,
            _ => return None,
        };
        Some(Type { elements, scalable: words.next().is_some(), element_bits, address_space })
    }

    pub fn bits(self) -> u64 {
        self.elements.unwrap_or(1) * self.element_bits
    }

    pub fn is_vector(self) -> bool {
        self.elements.is_some()
    }

    pub fn holds_pointers(self) -> bool {
        self.address_space.is_some()
    }

    pub fn element(self) -> Type {
        Type { elements: None, scalable: false, ..self }
    }

    pub fn same_shape(self, other: Type) -> bool {
        (self.elements, self.scalable) == (other.elements, other.scalable)
    }
}

fn pointer_bits(target: Target, address_space: u32) -> u64 {
    match (target.arch(), address_space) {
        (Arch::Riscv, _) if target.spec().triple.starts_with("riscv32") => 32,
        (Arch::Amdgpu, 2 | 3 | 5 | 6) => 32,
        (Arch::Amdgpu, 7) => 160,
        (Arch::Amdgpu, 8) => 128,
        (Arch::Amdgpu, 9) => 192,
        _ => 64,
    }
}
