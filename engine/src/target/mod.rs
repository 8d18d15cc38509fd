//! What LLVM says about a target: opcodes, operand classes, registers, subregisters and masks.
//!
//! All of it is data, dumped from libLLVM by `dump_tables.cpp`.

mod desc;
mod dump;
mod generic;
mod ids;
mod import;
mod installation;
mod names;
mod pack;
mod per_target;
mod registers;
mod release;
mod runs;
mod store;
mod subtarget;
mod tables;
#[cfg(test)]
mod tests;
mod triple;

use serde::{Deserialize, Serialize};

pub(crate) use desc::{InstDesc, InstFlags, OperandDesc};
pub(crate) use generic::Generic;
pub(crate) use ids::{LaneMask, NamedMask, Opcode, PhysReg, RegClass, RegUnit, SubRegIdx};
pub(crate) use import::import;
pub(crate) use per_target::PerTarget;
pub(crate) use release::{Build, Release};
pub(crate) use store::import_folder;
pub(crate) use triple::processor_of_triple;

/// The release whose dialect is used when none is named.
pub(crate) const DEFAULT_LLVM: u32 = 22;

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arch {
    Amdgpu,
    Riscv,
}

impl Arch {
    pub const ALL: [Arch; 2] = [Arch::Riscv, Arch::Amdgpu];

    pub fn of_triple(triple: &str) -> Option<Arch> {
        match triple.split('-').next()? {
            "amdgcn" => Some(Arch::Amdgpu),
            "riscv32" | "riscv64" => Some(Arch::Riscv),
            _ => triple::amdgpu_version(triple).map(|_| Arch::Amdgpu),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Arch::Amdgpu => "amdgpu",
            Arch::Riscv => "riscv",
        }
    }
}

/// A target as the user names it. An empty string is a flag left out.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TargetSpec {
    pub triple: String,
    pub cpu: String,
    pub attrs: String,
    /// The value of `-target-abi`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub abi: String,
    /// The major release. Without tables for it, the nearest are used.
    pub llvm: u32,
    /// It belongs to the llc at hand, so it is not stored.
    #[serde(skip)]
    pub build: Build,
}

/// Why a target cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The triple belongs to another backend.
    #[error("unsupported target `{0}`: mirsmith reads MIR for amdgcn, riscv32 and riscv64")]
    UnsupportedTriple(String),
    /// The release has no such processor.
    #[error("LLVM {release} has no processor `{cpu}`")]
    #[non_exhaustive]
    UnknownCpu {
        /// The processor asked for.
        cpu: String,
        /// The release of the tables.
        release: String,
    },
    /// An imported table file cannot be read.
    #[error("cannot use the tables in {origin}: {why}; run `mirsmith target import` again, or delete the file")]
    #[non_exhaustive]
    BadTables {
        /// The file.
        origin: String,
        /// What is wrong with it.
        why: String,
    },
}

/// One subtarget of one LLVM release. It is a cheap handle to shared tables.
#[derive(Clone, Copy)]
pub struct Target(&'static subtarget::Subtarget);

impl Target {
    /// The target that llc of major release `llvm` selects with `-mtriple`, `-mcpu` and `-mattr`.
    /// `cpu` and `attrs` may be empty. Without tables for that release, the nearest are used.
    pub fn new(triple: &str, cpu: &str, attrs: &str, llvm: u32) -> Result<Target, TargetError> {
        Target::from_spec(&TargetSpec {
            triple: triple.into(),
            cpu: cpu.into(),
            attrs: attrs.into(),
            abi: String::new(),
            llvm,
            build: Build::default(),
        })
    }

    pub(crate) fn from_spec(spec: &TargetSpec) -> Result<Target, TargetError> {
        subtarget::intern(spec)
    }

    fn tables(self) -> &'static tables::Tables {
        self.0.tables
    }

    pub(crate) fn spec(self) -> &'static TargetSpec {
        &self.0.spec
    }

    pub(crate) fn arch(self) -> Arch {
        self.tables().arch
    }

    /// The major release that the target was made for, which decides how MIR is written.
    pub(crate) fn llvm(self) -> u32 {
        self.spec().llvm
    }

    /// The major release of the tables. It is not [`Target::llvm`] if the nearest had to be taken.
    pub(crate) fn tables_llvm(self) -> u32 {
        self.tables().major
    }

    /// The flags that select this target in llc.
    pub(crate) fn llc_flags(self) -> Vec<String> {
        let (spec, (triple, cpu)) = (self.spec(), self.spec().triple_and_cpu());
        let flags = [("mtriple", &triple), ("mcpu", &cpu), ("mattr", &spec.attrs), ("target-abi", &spec.abi)];
        flags.iter().filter(|flag| !flag.1.is_empty()).map(|(name, value)| format!("-{name}={value}")).collect()
    }

    /// Whether a feature is on, by its `-mattr` name. A search: keep it off hot paths.
    pub(crate) fn has_feature(self, name: &str) -> bool {
        subtarget::feature_index(self.tables(), name).is_some_and(|feature| self.0.features.contains(feature))
    }

    /// Whether this release has the feature at all.
    pub(crate) fn knows_feature(self, name: &str) -> bool {
        subtarget::feature_index(self.tables(), name).is_some()
    }

    /// Whether the triple is the one for graphics.
    pub(crate) fn has_shaders(self) -> bool {
        self.spec().triple.ends_with("amdpal")
    }

    pub(crate) fn is_wave32(self) -> bool {
        self.0.wave32
    }

    pub(crate) fn opcode(self, name: &str) -> Option<Opcode> {
        self.tables().opcode_names.find(name).map(|index| Opcode(index as u16))
    }

    pub(crate) fn opcode_name(self, opcode: Opcode) -> &'static str {
        self.tables().opcode_names.get(opcode.index())
    }

    pub(crate) fn opcodes(self) -> impl ExactSizeIterator<Item = Opcode> {
        (0..self.tables().opcode_descs.len()).map(|index| Opcode(index as u16))
    }

    pub(crate) fn generic_opcode(self, generic: Generic) -> Opcode {
        self.0.generic.opcode(generic)
    }

    pub(crate) fn as_generic(self, opcode: Opcode) -> Option<Generic> {
        self.0.generic.classify(opcode)
    }

    pub(crate) fn desc(self, opcode: Opcode) -> &'static InstDesc {
        &self.tables().descs[usize::from(self.tables().opcode_descs[opcode.index()])]
    }

    /// The class that explicit operand `index` must be in, if it has one.
    pub(crate) fn operand_class(self, opcode: Opcode, index: usize) -> Option<RegClass> {
        self.0.operand_classes[usize::from(self.desc(opcode).operands.get(index)?.class_slot)]
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Target) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Target {}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (LLVM {})", self.llc_flags().join(" "), self.llvm())
    }
}
