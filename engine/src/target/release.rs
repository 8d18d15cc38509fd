//! One LLVM, and how a target is carried from one LLVM to another.

use fixedbitset::FixedBitSet;

use super::store::{self, Source};
use super::tables::Tables;
use super::{Arch, Opcode, Target, TargetError, TargetSpec};

/// Features that a release renamed.
const RENAMED_FEATURES: [[&str; 2]; 1] = [["short-forward-branch-opt", "short-forward-branch-ialu"]];

/// The tables that were chosen for one build of LLVM. The default is those nearest to the major release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Build(Option<&'static Chosen>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Chosen {
    major: u32,
    sources: Vec<(Arch, Source)>,
}

/// One LLVM: its major release, and the build if one is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    pub major: u32,
    pub build: Build,
}

impl From<u32> for Release {
    fn from(major: u32) -> Release {
        Release { major, build: Build::default() }
    }
}

impl Release {
    /// The major releases whose tables for `arch` are embedded, newest first.
    pub fn embedded(arch: Arch) -> impl Iterator<Item = u32> {
        store::embedded(arch).map(|row| row.0)
    }

    pub(super) fn with_tables(major: u32, sources: Vec<(Arch, Source)>) -> Release {
        Release { major, build: Build(Some(Box::leak(Box::new(Chosen { major, sources })))) }
    }

    pub(super) fn source(self, arch: Arch) -> Source {
        let chosen = self.build.0.filter(|chosen| chosen.major == self.major);
        let source = chosen.and_then(|chosen| chosen.sources.iter().find(|row| row.0 == arch));
        source.map_or_else(|| store::nearest(store::available(arch), self.major), |row| row.1.clone())
    }
}

impl TargetSpec {
    pub(crate) fn release(&self) -> Release {
        Release { major: self.llvm, build: self.build }
    }
}

impl Target {
    pub(crate) fn release(self) -> Release {
        self.spec().release()
    }

    /// The most similar target that another LLVM has: without the features that it does not know,
    /// and on the processor with the most similar features if it lacks this one.
    pub(crate) fn counterpart(self, release: Release) -> Result<Target, TargetError> {
        if release == self.release() {
            return Ok(self);
        }
        let tables = release.source(self.arch()).load()?;
        let attrs = self.spec().attrs.split(',').filter_map(|attr| attribute_in(tables, attr));
        let attrs = attrs.collect::<Vec<_>>().join(",");
        let spec = TargetSpec { attrs, llvm: release.major, build: release.build, ..self.spec().clone() };
        Target::from_spec(&spec).or_else(|error| match (&error, self.most_similar_processor(tables)) {
            (TargetError::UnknownCpu { .. }, Some(cpu)) => {
                Target::from_spec(&TargetSpec { triple: spec.triple_without_processor(), cpu: cpu.into(), ..spec })
            }
            _ => Err(error),
        })
    }

    fn most_similar_processor(self, tables: &'static Tables) -> Option<&'static str> {
        let own: FixedBitSet =
            (0..tables.features.len()).filter(|&index| self.has_feature(&tables.features[index].name)).collect();
        let distance = |features: &[u16]| {
            let theirs: FixedBitSet = features.iter().map(|&index| usize::from(index)).collect();
            own.symmetric_difference(&theirs).count()
        };
        // Of two that are alike, the later one is the one that newer releases keep.
        tables.processors.iter().rev().min_by_key(|row| distance(&row.features)).map(|row| row.cpu.as_str())
    }

    /// Whether the tables are the embedded ones of this very release.
    pub(crate) fn is_shipped_release(self) -> bool {
        self.0.reference.is_none() && self.llvm() == self.tables_llvm()
    }

    pub(crate) fn shares_tables_with(self, other: Target) -> bool {
        std::ptr::eq(self.tables(), other.tables())
    }

    /// Whether imported tables give `opcode` more or fewer operands than the nearest embedded ones do.
    pub(crate) fn has_changed_operand_count(self, opcode: Opcode) -> bool {
        let count = |tables: &Tables| {
            let index = tables.opcode_names.find(self.opcode_name(opcode))?;
            Some(tables.descs[usize::from(tables.opcode_descs[index])].operands.len())
        };
        self.0.reference.and_then(count).is_some_and(|count| count != self.desc(opcode).operands.len())
    }
}

/// An entry of `-mattr` as `tables` spell it, if they have the feature.
fn attribute_in(tables: &Tables, attribute: &str) -> Option<String> {
    let name = attribute.trim_start_matches(['+', '-']);
    let others = RENAMED_FEATURES.iter().filter(|names| names.contains(&name)).flatten().copied();
    // An extension loses this prefix when it is ratified.
    let plain = name.trim_start_matches("experimental-");
    let prefixed = format!("experimental-{plain}");
    let mut names = [name, plain, &prefixed].into_iter().chain(others);
    let known = names.find(|name| super::subtarget::feature_index(tables, name).is_some())?;
    Some(attribute.replace(name, known))
}
