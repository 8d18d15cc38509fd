//! AMDGPU triples that name their processor, such as `amdgpu9.00-amd-amdhsa` for gfx900.

use super::TargetSpec;

/// The first release whose llc reads them.
const FIRST_RELEASE: u32 = 23;

/// What follows `amdgpu` in the first part of a triple: `9.00`, a family such as `10.3`, or nothing.
pub(super) fn amdgpu_version(triple: &str) -> Option<&str> {
    let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
    (version.is_empty() || version.starts_with(|c: char| c.is_ascii_digit())).then_some(version)
}

/// The processor that `triple` selects without `-mcpu`, if it names one.
pub(crate) fn processor_of_triple(triple: &str) -> Option<String> {
    let version = amdgpu_version(triple).filter(|version| !version.is_empty())?;
    Some(match version.split_once('.') {
        Some((major, rest)) if rest.len() > 1 => format!("gfx{major}{rest}"),
        Some((major, minor)) => format!("gfx{major}-{minor}-generic"),
        // The oldest families have no generic processor.
        None if version == "6" || version == "7" => format!("gfx{version}00"),
        None if version == "8" => "gfx801".into(),
        None => format!("gfx{version}-generic"),
    })
}

impl TargetSpec {
    /// The triple and the processor, spelled so that llc of this release accepts them.
    pub(super) fn triple_and_cpu(&self) -> (String, String) {
        if self.llvm >= FIRST_RELEASE || amdgpu_version(&self.triple).is_none() {
            return (self.triple.clone(), self.cpu.clone());
        }
        let named = processor_of_triple(&self.triple).filter(|_| self.cpu.is_empty());
        (self.triple_without_processor(), named.unwrap_or_else(|| self.cpu.clone()))
    }

    /// The triple in a spelling that every release reads and that goes with any `-mcpu`.
    pub(super) fn triple_without_processor(&self) -> String {
        match amdgpu_version(&self.triple) {
            Some(version) => self.triple.replacen(&format!("amdgpu{version}"), "amdgcn", 1),
            None => self.triple.clone(),
        }
    }
}
