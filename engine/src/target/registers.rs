//! Questions about registers, subregisters, classes and named masks.

use std::ops::Range;

use super::tables::{ClassRow, Shape};
use super::{LaneMask, NamedMask, PhysReg, RegClass, RegUnit, SubRegIdx, Target};

/// Physical registers.
impl Target {
    /// `name` has no `$`.
    pub(crate) fn reg(self, name: &str) -> Option<PhysReg> {
        self.tables().register_names.find(name).filter(|&index| index != 0).map(|index| PhysReg(index as u16))
    }

    pub(crate) fn reg_name(self, reg: PhysReg) -> &'static str {
        self.tables().register_names.get(reg.index())
    }

    pub(crate) fn regs(self) -> impl Iterator<Item = PhysReg> {
        (1..self.reg_count()).map(|index| PhysReg(index as u16))
    }

    /// One more than the highest register index.
    pub(crate) fn reg_count(self) -> usize {
        self.tables().registers.len()
    }

    fn shape(self, reg: PhysReg) -> &'static Shape {
        &self.tables().shapes[usize::from(self.tables().registers[reg.index()].shape)]
    }

    /// In ascending order.
    pub(crate) fn units(self, reg: PhysReg) -> impl Iterator<Item = RegUnit> + Clone {
        let first = self.tables().registers[reg.index()].first_unit;
        self.shape(reg).units.iter().map(move |offset| RegUnit(first + offset))
    }

    pub(crate) fn overlap(self, a: PhysReg, b: PhysReg) -> bool {
        a == b || self.units(a).any(|unit| self.units(b).any(|other| other == unit))
    }

    pub(crate) fn sub_reg(self, reg: PhysReg, index: SubRegIdx) -> Option<PhysReg> {
        let subs = &self.shape(reg).subs;
        subs.binary_search_by_key(&index, |sub| sub.0).ok().map(|at| Shape::part(reg, subs[at].1))
    }

    /// Every proper part of `reg`, at any depth.
    pub(crate) fn sub_regs(self, reg: PhysReg) -> impl Iterator<Item = (SubRegIdx, PhysReg)> + Clone {
        self.shape(reg).subs.iter().map(move |&(index, offset)| (index, Shape::part(reg, offset)))
    }

    /// Whether `reg` always holds the same value, as `$x0` does.
    pub(crate) fn is_constant(self, reg: PhysReg) -> bool {
        self.tables().registers[reg.index()].constant
    }

    /// Whether a function with the default calling convention and attributes reserves `reg`.
    pub(crate) fn is_reserved(self, reg: PhysReg) -> bool {
        self.0.reserved.contains(reg.0)
    }
}

/// Subregister indices.
impl Target {
    pub(crate) fn sub_index(self, name: &str) -> Option<SubRegIdx> {
        self.tables().sub_indices.iter().position(|row| row.name == name).map(|index| SubRegIdx(index as u16))
    }

    pub(crate) fn sub_index_name(self, index: SubRegIdx) -> &'static str {
        &self.tables().sub_indices[index.index()].name
    }

    /// The bits that `index` selects. RISC-V's vector indices count 64 bits for a register.
    pub(crate) fn sub_bits(self, index: SubRegIdx) -> Range<u32> {
        let row = &self.tables().sub_indices[index.index()];
        u32::from(row.offset)..u32::from(row.offset) + u32::from(row.bits)
    }

    pub(crate) fn sub_lanes(self, index: SubRegIdx) -> LaneMask {
        self.tables().sub_indices[index.index()].lanes
    }
}

/// Register classes.
impl Target {
    pub(crate) fn class(self, name: &str) -> Option<RegClass> {
        self.tables().class_names.find(name).map(|index| RegClass(index as u16))
    }

    pub(crate) fn class_name(self, class: RegClass) -> &'static str {
        self.tables().class_names.get(class.index())
    }

    pub(crate) fn classes(self) -> impl Iterator<Item = RegClass> {
        (0..self.tables().classes.len()).map(|index| RegClass(index as u16))
    }

    fn class_row(self, class: RegClass) -> &'static ClassRow {
        &self.tables().classes[class.index()]
    }

    /// The width of a member: for RISC-V, on RV64 and with 64 bits for a vector register.
    pub(crate) fn class_bits(self, class: RegClass) -> u32 {
        self.class_row(class).bits.into()
    }

    pub(crate) fn class_lanes(self, class: RegClass) -> LaneMask {
        self.class_row(class).lanes
    }

    pub(crate) fn is_allocatable(self, class: RegClass) -> bool {
        self.class_row(class).allocatable
    }

    pub(crate) fn class_members(self, class: RegClass) -> impl Iterator<Item = PhysReg> + Clone {
        self.class_row(class).members.iter().map(PhysReg)
    }

    pub(crate) fn class_contains(self, class: RegClass, reg: PhysReg) -> bool {
        self.class_row(class).members.contains(reg.0)
    }

    /// Whether `sub` is `class` or one of its subclasses.
    pub(crate) fn is_subclass(self, sub: RegClass, class: RegClass) -> bool {
        sub == class || self.class_row(class).subclasses.contains(sub.0)
    }

    /// `class` and its subclasses, larger ones first.
    pub(crate) fn subclasses(self, class: RegClass) -> impl Iterator<Item = RegClass> + Clone {
        self.class_row(class).subclasses.iter().map(RegClass)
    }

    /// The largest class inside both.
    pub(crate) fn common_subclass(self, a: RegClass, b: RegClass) -> Option<RegClass> {
        self.subclasses(a).find(|&class| self.is_subclass(class, b))
    }

    /// The class that LLVM widens `class` to when no operand constrains it, on gfx900 or RV64.
    pub(crate) fn largest_legal_superclass(self, class: RegClass) -> RegClass {
        self.class_row(class).largest_legal
    }

    /// The indices that every member of `class` has, sorted, each with the class of those parts.
    pub(crate) fn class_subs(self, class: RegClass) -> &'static [(SubRegIdx, Option<RegClass>)] {
        &self.tables().class_subs[usize::from(self.class_row(class).subs)]
    }

    pub(crate) fn class_has_sub(self, class: RegClass, index: SubRegIdx) -> bool {
        self.class_subs(class).binary_search_by_key(&index, |sub| sub.0).is_ok()
    }

    /// The smallest class that holds part `index` of every member of `class`.
    pub(crate) fn sub_class(self, class: RegClass, index: SubRegIdx) -> Option<RegClass> {
        let subs = self.class_subs(class);
        subs[subs.binary_search_by_key(&index, |sub| sub.0).ok()?].1
    }
}

/// Named register masks.
impl Target {
    pub(crate) fn mask(self, name: &str) -> Option<NamedMask> {
        self.tables().masks.iter().position(|mask| mask.0 == name).map(|index| NamedMask(index as u16))
    }

    pub(crate) fn mask_name(self, mask: NamedMask) -> &'static str {
        &self.tables().masks[mask.index()].0
    }

    pub(crate) fn mask_preserves(self, mask: NamedMask, reg: PhysReg) -> bool {
        self.tables().masks[mask.index()].1.contains(reg.0)
    }
}
