//! The modelled RV32 and RV64 instructions.
//!
//! A [`VectorFamily`] is one row for an operation in every form, at every SEW and LMUL, masked or
//! not. A [`ScalarInst`] is any instruction that does not depend on `vtype`. Both compute an
//! [`Op`]. [`Isa`] ties the rows to the opcodes of one LLVM release.

mod legality;
mod register_file;
mod rounding;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;
mod vtype;

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

pub(crate) use legality::has_all_for;
pub(crate) use rounding::Rounding;
pub(crate) use scalar::{
    Atomic, AtomicKind, Csr, Popped, Predicate, ScalarInst, ScalarMeaning, ScalarRole, float_immediate,
};
pub(crate) use vector::{
    Addressing, Form, Masking, Number, Offer, Positions, Variant, VectorFamily, VectorInst, VectorMeaning,
    VectorOperand, VectorUnit, unmasked,
};
pub(crate) use vtype::{Lmul, Policy, Sew, VLMAX, VType};

pub(crate) use crate::semantics::{Cond, FixedOp, FloatOp, Fused, IntOp, Op, UnaryOp};
use crate::target::{Opcode, PerTarget, Target};

/// The width of an integer register.
pub(crate) fn xlen(target: Target) -> u32 {
    if target.spec().triple.starts_with("riscv32") { 32 } else { 64 }
}

/// The values that an immediate operand may take, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImmRange {
    pub min: i32,
    pub max: i32,
}

impl ImmRange {
    const fn signed(bits: u32) -> ImmRange {
        ImmRange { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
    }

    const fn unsigned(bits: u32) -> ImmRange {
        ImmRange { min: 0, max: (1 << bits) - 1 }
    }
}

/// The row behind an opcode.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Decoded {
    Scalar(&'static ScalarInst),
    Vector(&'static VectorInst),
}

#[derive(Clone, Copy)]
enum Entry {
    Unmodelled,
    Scalar(u16),
    Vector(u16),
}

/// The rows, resolved against one target.
pub(crate) struct Isa {
    target: Target,
    pub unit: VectorUnit,
    /// The opcodes whose operands in this release are not those of their row.
    pub(super) misfits: Vec<Opcode>,
    entries: &'static [Entry],
    scalars: &'static [ScalarInst],
    /// The scalar opcodes that the target's features allow.
    offered: FixedBitSet,
    vectors: &'static [VectorInst],
    /// For each family, sorted.
    variants: Vec<OnceLock<Vec<(Variant, Opcode)>>>,
}

impl Isa {
    pub fn of(target: Target) -> &'static Isa {
        static CACHE: PerTarget<Isa> = PerTarget::new();
        CACHE.get(target, Isa::new)
    }

    fn new(target: Target) -> Isa {
        let (files, mut misfits) = (register_file::RegisterFiles::of(target), Vec::new());
        let (scalars, offered) = scalar::resolve(target, &files, &mut misfits);
        // Features decide which rows are available, but not which there are.
        type Rows = (Vec<Entry>, Vec<ScalarInst>, Vec<VectorInst>, Vec<Opcode>);
        static SHARED: PerTarget<Rows> = PerTarget::new();
        let resolve = |target: Target| {
            let (mut entries, mut misfits) = (vec![Entry::Unmodelled; target.opcodes().len()], Vec::new());
            let vectors = vector::resolve(target, &files, &mut misfits);
            for (index, inst) in scalars.iter().enumerate() {
                entries[inst.opcode.index()] = Entry::Scalar(index as u16);
            }
            for (index, inst) in vectors.iter().enumerate() {
                entries[inst.opcode.index()] = Entry::Vector(index as u16);
            }
            (entries, scalars, vectors, misfits)
        };
        let (entries, scalars, vectors, vector_misfits) =
            SHARED.shared(target, |other| xlen(other) == xlen(target), resolve);
        misfits.extend(vector_misfits);
        let variants = VectorFamily::all().iter().map(|_| OnceLock::new()).collect();
        Isa { target, unit: VectorUnit::of(target), misfits, entries, scalars, offered, vectors, variants }
    }

    pub fn decode(&'static self, opcode: Opcode) -> Option<Decoded> {
        match self.entries[opcode.index()] {
            Entry::Unmodelled => None,
            Entry::Scalar(index) => Some(Decoded::Scalar(&self.scalars[usize::from(index)])),
            Entry::Vector(index) => Some(Decoded::Vector(&self.vectors[usize::from(index)])),
        }
    }

    pub fn vector(&'static self, opcode: Opcode) -> Option<&'static VectorInst> {
        if let Decoded::Vector(inst) = self.decode(opcode)? { Some(inst) } else { None }
    }

    /// The scalar instructions that the target's features allow.
    pub fn scalars(&'static self) -> impl Iterator<Item = &'static ScalarInst> + Clone {
        self.scalars.iter().filter(|inst| self.offered.contains(inst.opcode.index()))
    }

    /// Every way to use `family` that the release has and the target's features allow, sorted.
    pub fn variants(&self, family: &VectorFamily) -> &[(Variant, Opcode)] {
        self.variants[family.index].get_or_init(|| {
            let is_offered = match family.offer {
                Offer::With(feature) => self.target.has_feature(feature),
                offer => offer == Offer::Always,
            };
            let insts = self.vectors.iter().filter(|inst| is_offered && inst.family.index == family.index);
            let mut variants: Vec<_> =
                insts.flat_map(|inst| inst.variants(self.unit).map(|variant| (variant, inst.opcode))).collect();
            variants.sort_unstable();
            variants
        })
    }

    /// The pseudo for one of [`Isa::variants`].
    pub fn select(&'static self, family: &VectorFamily, variant: Variant) -> Option<&'static VectorInst> {
        let variants = self.variants(family);
        self.vector(variants[variants.binary_search_by_key(&variant, |entry| entry.0).ok()?].1)
    }
}
