//! The stored form of a backend's tables.
//!
//! A file is [`MAGIC`], the format version as a little-endian `u32`, then [`Tables`] in postcard
//! encoding under zstd. Rows share their descriptions and register shapes, so that loading
//! AMDGPU's 47,000 opcodes takes a few milliseconds. Any change to these types is a new format.

use serde::{Deserialize, Serialize};

use super::names::Names;
use super::runs::Runs;
use super::{Arch, InstDesc, PhysReg, RegClass, SubRegIdx, TargetError};

const MAGIC: &[u8] = b"mirsmith-tables\n";
const FORMAT: u32 = 1;
/// Far above the 5 MB that AMDGPU unpacks to.
const MAX_UNPACKED_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Tables {
    pub(super) arch: Arch,
    pub(super) release: String,
    pub(super) major: u32,
    pub(super) opcode_names: Names,
    /// For each opcode, an index into `descs`.
    pub(super) opcode_descs: Vec<u16>,
    pub(super) descs: Vec<InstDesc>,
    pub(super) register_names: Names,
    pub(super) registers: Vec<RegisterRow>,
    pub(super) shapes: Vec<Shape>,
    pub(super) sub_indices: Vec<SubIndexRow>,
    pub(super) classes: Vec<ClassRow>,
    pub(super) class_names: Names,
    /// The subregister indices of a class, sorted, each with the class of that part.
    pub(super) class_subs: Vec<Vec<(SubRegIdx, Option<RegClass>)>>,
    pub(super) masks: Vec<(String, Runs)>,
    pub(super) features: Vec<FeatureRow>,
    pub(super) processors: Vec<ProcessorRow>,
    /// For each group of like processors, the class behind each operand's class slot.
    pub(super) operand_classes: Vec<Vec<Option<RegClass>>>,
    pub(super) reserved: Vec<Runs>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RegisterRow {
    pub first_unit: u16,
    pub shape: u16,
    pub constant: bool,
}

/// A register's parts relative to itself, which most registers of one width share.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// Ascending offsets from the first unit.
    pub units: Vec<u16>,
    /// Sorted by index; the wrapping offset of the part's number from the register's.
    pub subs: Vec<(SubRegIdx, u16)>,
}

impl Shape {
    pub fn part(whole: PhysReg, offset: u16) -> PhysReg {
        PhysReg(whole.0.wrapping_add(offset))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SubIndexRow {
    pub name: String,
    pub offset: u16,
    pub bits: u16,
    pub lanes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ClassRow {
    pub bits: u16,
    pub allocatable: bool,
    pub lanes: u64,
    pub largest_legal: RegClass,
    pub members: Runs,
    pub subclasses: Runs,
    /// An index into `class_subs`.
    pub subs: u16,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FeatureRow {
    pub name: String,
    pub implies: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProcessorRow {
    pub triple: String,
    pub cpu: String,
    pub features: Vec<u16>,
    /// Indices into the tables of the same names.
    pub operand_classes: u16,
    pub reserved: u16,
}

impl Tables {
    /// `effort` is zstd's level.
    pub(super) fn encode(&self, effort: i32) -> std::io::Result<Vec<u8>> {
        let body = postcard::to_allocvec(self).map_err(std::io::Error::other)?;
        Ok([MAGIC, &FORMAT.to_le_bytes(), &zstd::bulk::compress(&body, effort)?].concat())
    }

    /// `origin` names the file in errors.
    pub(super) fn decode(bytes: &[u8], origin: &str) -> Result<Tables, TargetError> {
        let bad = |why: String| TargetError::BadTables { origin: origin.to_owned(), why };
        let (format, packed) = bytes
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.split_first_chunk())
            .ok_or_else(|| bad("it is not a mirsmith table file".into()))?;
        let format = u32::from_le_bytes(*format);
        if format != FORMAT {
            return Err(bad(format!("it has format {format}, and this mirsmith reads format {FORMAT}")));
        }
        let body = zstd::bulk::decompress(packed, MAX_UNPACKED_BYTES).map_err(|e| bad(e.to_string()))?;
        postcard::from_bytes(&body).map_err(|e| bad(e.to_string()))
    }
}
