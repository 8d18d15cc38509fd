//! The targets that a campaign ranges over.

use crate::llvm::{LlcFlags, known};
use crate::passes::transformations;
use crate::target::{Arch, Release, Target, TargetError, TargetSpec, processor_of_triple};

const AMDGPU_CPUS: [&str; 5] = ["gfx900", "gfx1030", "gfx90a", "gfx1100", "gfx950"];
/// The usual extensions; most that the MIR generator knows, on a core with short forward branches; an embedded vector unit.
/// The last two also have tunings that switch on code which the first never runs.
const RISCV_ATTRS: [&str; 3] = [
    "+v,+m,+d,+zba,+zbb",
    "+v,+m,+d,+c,+zba,+zbb,+zbs,+zbkb,+zicond,+zfh,+zvfh,+short-forward-branch-opt,+short-forward-branch-ialu,\
     +short-forward-branch-iminmax,+short-forward-branch-imul,+short-forward-branch-iload,+use-postra-scheduler,\
     +vxrm-pipeline-flush",
    "+zve64f,+zvl128b,+m,+c,+zbkb,+conditional-cmv-fusion,+prefer-w-inst,+prefer-vsetvli-over-read-vlenb,\
     +use-postra-scheduler,+enable-vsetvli-sched-heuristic",
];

/// Generated IR leaves the choice of instructions to llc, so it can take these as well. Each is a processor and features.
const NEWER_AMDGPUS: [(&str, &str); 5] =
    [("gfx942", ""), ("gfx1200", ""), ("gfx1250", ""), ("gfx1100", "+real-true16"), ("gfx1030", "+wavefrontsize64")];
/// The triple that has shaders, and the processors for them.
const GRAPHICS: (&str, [&str; 2]) = ("amdgcn-amd-amdpal", ["gfx1030", "gfx1200"]);
/// A triple, a processor, features and an ABI.
#[rustfmt::skip]
const RISCV_PLATFORMS: [(&str, &str, &str, &str); 10] = [
    ("riscv64", "", "+v,+m,+a,+d,+c,+zba,+zbb,+zbs,+zicond,+zfa,+zfh,+zvfh,+zvbb", "lp64d"),
    ("riscv32", "", "+m,+a,+c,+zcb,+zcmp,+zba,+zbb", "ilp32"),
    ("riscv64", "sifive-u74", "+save-restore", "lp64d"),
    ("riscv32", "", "+m,+a,+d,+zve32x,+zvl128b,+zbkb", "ilp32d"),
    ("riscv32", "", "+e,+m,+c,+zcmp", "ilp32e"),
    ("riscv64", "", "+m,+a,+zdinx,+zbs,+zcmp", "lp64"),
    ("riscv32", "", "+m,+f,+zicond,+save-restore", "ilp32f"),
    ("riscv64", "", "+e,+m,+v", "lp64e"),
    ("riscv32", "", "+m,+zdinx,+zbb,+experimental-zicfilp", "ilp32"),
    ("riscv32", "", "+m,+a,+c,+zilsd,+zba,+zbs", "ilp32"),
];

/// The target flags of a campaign. What is left out ranges over the defaults.
#[derive(Clone, Debug)]
pub(crate) struct TargetChoice {
    pub flags: LlcFlags,
    pub release: Release,
}

impl TargetChoice {
    /// The backend that the flags, or else the names of the passes, belong to.
    pub fn arch(&self) -> Result<Option<Arch>, TargetError> {
        if let Some(triple) = &self.flags.triple {
            return Arch::of_triple(triple).map(Some).ok_or_else(|| TargetError::UnsupportedTriple(triple.clone()));
        }
        let passes = self.flags.invocation().passes.named();
        Ok(transformations(&passes).chain(self.flags.cpu.as_deref()).find_map(known::backend_of))
    }

    /// The targets for generated IR. What the flags say of the target is kept.
    pub fn ir_targets(&self, arch: Arch) -> Result<Vec<Target>, TargetError> {
        let (usual, flags) = (self.targets(arch)?, &self.flags);
        let spec = usual[0].spec();
        if flags.cpu.is_some() || flags.attrs.is_some() || processor_of_triple(&spec.triple).is_some() {
            return Ok(usual);
        }
        let with = |triple: &str, cpu: &str, attrs: &str, abi: &str| {
            let abi = flags.abi.as_deref().unwrap_or(abi);
            let target = Target::from_spec(&TargetSpec {
                triple: triple.into(),
                cpu: cpu.into(),
                attrs: attrs.into(),
                abi: abi.into(),
                ..spec.clone()
            })
            .ok()?;
            attrs.split_terminator(',').all(|attr| target.knows_feature(&attr[1..])).then_some(target)
        };
        let targets: Vec<_> = match arch {
            Arch::Amdgpu => {
                let newer = NEWER_AMDGPUS.iter().filter_map(|(cpu, attrs)| with(&spec.triple, cpu, attrs, ""));
                let graphics = GRAPHICS.1.iter().filter(|_| flags.triple.is_none());
                let graphics = graphics.filter_map(|cpu| with(GRAPHICS.0, cpu, "", ""));
                usual.iter().copied().chain(newer).chain(graphics).collect()
            }
            Arch::Riscv => {
                let is_wanted = |row: &&(&str, _, _, _)| flags.triple.is_none() || spec.triple.starts_with(row.0);
                let rows = RISCV_PLATFORMS.iter().filter(|_| flags.abi.is_none()).filter(is_wanted);
                rows.filter_map(|(triple, cpu, attrs, abi)| {
                    with(flags.triple.as_deref().unwrap_or(triple), cpu, attrs, abi)
                })
                .collect()
            }
        };
        Ok(if targets.is_empty() { usual } else { targets })
    }

    /// The targets of `arch`. The first is the one to use where there can be only one.
    pub fn targets(&self, arch: Arch) -> Result<Vec<Target>, TargetError> {
        let usual_triple = match arch {
            Arch::Amdgpu => "amdgcn-amd-amdhsa",
            Arch::Riscv => "riscv64",
        };
        let triple = self.flags.triple.as_deref().unwrap_or(usual_triple);
        let target = |cpu: &str, attrs: &str| {
            let (abi, Release { major: llvm, build }) = (self.flags.abi.clone().unwrap_or_default(), self.release);
            Target::from_spec(&TargetSpec {
                triple: triple.into(),
                cpu: cpu.into(),
                attrs: attrs.into(),
                abi,
                llvm,
                build,
            })
        };
        let given = self.flags.attrs.as_deref().unwrap_or("");
        match (arch, &self.flags.cpu.clone().or(processor_of_triple(triple))) {
            (_, Some(cpu)) => Ok(vec![target(cpu, given)?]),
            // An older release lacks the newer processors.
            (Arch::Amdgpu, None) => AMDGPU_CPUS
                .iter()
                .map(|cpu| target(cpu, given))
                .filter(|target| !matches!(target, Err(TargetError::UnknownCpu { .. })))
                .collect(),
            (Arch::Riscv, None) if self.flags.attrs.is_some() => Ok(vec![target("", given)?]),
            // It also lacks the newer features, and would warn of each.
            (Arch::Riscv, None) => RISCV_ATTRS
                .iter()
                .map(|attrs| {
                    let all = target("", attrs)?;
                    let known: Vec<_> = attrs.split(',').filter(|attr| all.has_feature(&attr[1..])).collect();
                    target("", &known.join(","))
                })
                .collect(),
        }
    }
}
