//! Functions from `arbitrary::Unstructured`, valid and terminating by construction.
//!
//! Any bytes give a function, and fewer bytes give a smaller one, so that libFuzzer and proptest
//! can shrink. A pass's aim is only a weighting of features that every pass gets.
//!
//! Both backends draw their [`features`], add to a [`builder::Builder`] and keep values in a
//! [`scope::InScope`]. What they add is their vocabulary: instructions, idioms and control flow.

pub(crate) mod amdgpu;
mod builder;
mod choose;
mod copies;
mod features;
pub(crate) mod ir;
mod lookup;
pub(crate) mod mutate;
mod relatives;
pub(crate) mod remat;
pub(crate) mod riscv;
mod scope;

use arbitrary::Unstructured;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

pub(crate) use choose::Choose;
pub(crate) use mutate::observe_unused_results;

use crate::mir::Function;
use crate::target::{Arch, Target};

/// More than the largest function takes.
const BYTES_PER_FUNCTION: usize = 4096;

/// How closely an input keeps to what earlier passes emit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Shape {
    /// Earlier passes can emit it.
    #[default]
    Pipeline,
    /// Only the verifier allows it.
    Edge,
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Shape::Edge { "edge" } else { "pipeline" })
    }
}

/// The point in the pipeline whose invariants a function has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// SSA straight from instruction selection. On AMDGPU it has `vreg_1` and copies from VGPRs to SGPRs.
    Selected,
    /// SSA as the machine optimisations get it. On RISC-V it is the same as `Selected`.
    Ssa,
    /// AMDGPU before register allocation: no PHIs, several definitions, lowered control flow.
    Lowered,
    /// Physical registers, before frame lowering.
    Allocated,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe<'a> {
    pub target: Target,
    /// The pass to aim at, by its name in LLVM 22. Any other name gets the usual mix.
    pub pass: &'a str,
    pub form: Form,
    pub shape: Shape,
}

impl Recipe<'_> {
    pub fn function(&self, u: &mut Unstructured) -> Function {
        match self.target.arch() {
            _ if self.form == Form::Allocated => copies::function(self.target, u),
            Arch::Riscv => riscv::function(self, u),
            Arch::Amdgpu => amdgpu::function(self, u),
        }
    }

    /// Function `index` of the campaign with `seed`.
    pub fn nth(&self, seed: u64, index: u64) -> Function {
        let mut function = self.function(&mut Unstructured::new(&bytes(seed, index)));
        function.name = format!("f{index}");
        function
    }
}

/// The opcodes, registers and classes that the generator needs and `target` lacks. With any, it makes no valid MIR.
pub(crate) fn missing_names(target: Target) -> &'static [String] {
    match target.arch() {
        Arch::Riscv => riscv::missing_names(target),
        Arch::Amdgpu => amdgpu::missing_names(target),
    }
}

/// The random bytes of case `index` of the campaign with `seed`, the same on every platform.
pub(crate) fn bytes(seed: u64, index: u64) -> [u8; BYTES_PER_FUNCTION] {
    let stream = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
    let mut bytes = [0; BYTES_PER_FUNCTION];
    Xoshiro256PlusPlus::seed_from_u64(stream ^ index).fill_bytes(&mut bytes);
    bytes
}

/// The shape of any function, generated or not.
pub(crate) fn shape_of(function: &Function) -> Shape {
    match function.target().arch() {
        Arch::Riscv => riscv::shape_of(function),
        Arch::Amdgpu => amdgpu::shape_of(function),
    }
}
