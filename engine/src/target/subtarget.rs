//! Resolves `-mtriple`, `-mcpu` and `-mattr` against the tables.

use std::sync::{Mutex, PoisonError};

use fixedbitset::FixedBitSet;

use super::generic::GenericOpcodes;
use super::runs::Runs;
use super::tables::{ProcessorRow, Tables};
use super::{Arch, RegClass, Target, TargetError, TargetSpec, processor_of_triple, store};

pub(super) struct Subtarget {
    pub spec: TargetSpec,
    pub tables: &'static Tables,
    /// The nearest embedded tables, if `tables` were imported.
    pub reference: Option<&'static Tables>,
    pub features: FixedBitSet,
    pub operand_classes: &'static [Option<RegClass>],
    pub reserved: &'static Runs,
    pub generic: GenericOpcodes,
    pub wave32: bool,
    /// Counts the subtargets of this process from 0.
    pub serial: usize,
}

/// Subtargets live as long as the process, so that a [`Target`] is a plain reference.
pub(super) fn intern(spec: &TargetSpec) -> Result<Target, TargetError> {
    static KNOWN: Mutex<Vec<&'static Subtarget>> = Mutex::new(Vec::new());

    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(subtarget) = known.iter().find(|subtarget| subtarget.spec == *spec) {
        return Ok(Target(subtarget));
    }
    let subtarget = Box::leak(Box::new(resolve(spec, known.len())?));
    known.push(subtarget);
    Ok(Target(subtarget))
}

fn resolve(spec: &TargetSpec, serial: usize) -> Result<Subtarget, TargetError> {
    let arch = Arch::of_triple(&spec.triple).ok_or_else(|| TargetError::UnsupportedTriple(spec.triple.clone()))?;
    let source = spec.release().source(arch);
    let tables = source.load()?;
    let is_imported = matches!(source, store::Source::File(_));
    let reference = is_imported.then(|| store::nearest(store::embedded(arch), tables.major).load()).transpose()?;
    let modes = processor_modes(tables, spec)?;

    let mut features = FixedBitSet::with_capacity(tables.features.len());
    features.extend(modes[0].features.iter().map(|&feature| usize::from(feature)));
    for attribute in spec.attrs.split(',') {
        // As in llc, an unknown feature is no error: it may belong to another release.
        if let Some(feature) = feature_index(tables, attribute.trim_start_matches(['+', '-'])) {
            set_feature(tables, &mut features, feature, !attribute.starts_with('-'));
        }
    }

    let has = |name| feature_index(tables, name).is_some_and(|feature| features.contains(feature));
    let wave32 = has("wavefrontsize32") && !has("wavefrontsize64");
    let mode = if wave32 { modes[0] } else { modes[modes.len() - 1] };
    let generic = GenericOpcodes::new(&tables.opcode_names).map_err(|name| TargetError::BadTables {
        origin: store::file_name(arch, tables.major),
        why: format!("it lacks the opcode {name}"),
    })?;
    Ok(Subtarget {
        spec: spec.clone(),
        tables,
        reference,
        operand_classes: &tables.operand_classes[usize::from(mode.operand_classes)],
        reserved: &tables.reserved[usize::from(mode.reserved)],
        features,
        generic,
        wave32,
        serial,
    })
}

/// The processor's rows: one, or wave32 and then wave64.
fn processor_modes(tables: &'static Tables, spec: &TargetSpec) -> Result<Vec<&'static ProcessorRow>, TargetError> {
    let implied = processor_of_triple(&spec.triple).filter(|_| spec.cpu.is_empty());
    let cpu = match (implied.as_deref().unwrap_or(&spec.cpu), tables.arch) {
        ("" | "generic", Arch::Riscv) if spec.triple.starts_with("riscv32") => "generic-rv32",
        ("" | "generic", Arch::Riscv) => "generic-rv64",
        ("", Arch::Amdgpu) if spec.triple.contains("amdhsa") => "generic-hsa",
        ("", Arch::Amdgpu) => "generic",
        (cpu, _) => cpu,
    };
    let modes: Vec<_> = tables.processors.iter().filter(|row| row.cpu == cpu).collect();
    if modes.is_empty() {
        return Err(TargetError::UnknownCpu { cpu: cpu.to_owned(), release: tables.release.clone() });
    }
    Ok(modes)
}

pub(super) fn feature_index(tables: &Tables, name: &str) -> Option<usize> {
    tables.features.binary_search_by(|feature| feature.name.as_str().cmp(name)).ok()
}

/// Turning a feature on brings what it implies; turning it off drops what implies it.
fn set_feature(tables: &Tables, features: &mut FixedBitSet, feature: usize, on: bool) {
    features.set(feature, on);
    let implies = |a: usize, b: usize| tables.features[a].implies.contains(&(b as u16));
    for other in 0..tables.features.len() {
        if features.contains(other) != on && if on { implies(feature, other) } else { implies(other, feature) } {
            set_feature(tables, features, other, on);
        }
    }
}
