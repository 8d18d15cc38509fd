//! The JSON that `dump_tables.cpp` prints.

use serde::Deserialize;

use super::tables::{FeatureRow, SubIndexRow};

#[derive(Deserialize)]
pub(super) struct Dump {
    pub release: String,
    pub major: u32,
    pub opcodes: Vec<Opcode>,
    pub registers: Vec<Register>,
    pub sub_indices: Vec<SubIndexRow>,
    pub classes: Vec<Class>,
    pub masks: Vec<Mask>,
    pub features: Vec<FeatureRow>,
    pub processors: Vec<Processor>,
    /// For each group of like processors, the class of each operand of each opcode.
    pub operand_classes: Vec<Vec<Option<u16>>>,
}

#[derive(Deserialize)]
pub(super) struct Opcode {
    pub name: String,
    pub defs: u8,
    pub flags: u64,
    pub target_flags: u64,
    pub implicit_defs: Vec<u16>,
    pub implicit_uses: Vec<u16>,
    pub operands: Vec<Operand>,
}

#[derive(Deserialize)]
pub(super) struct Operand {
    pub kind: u8,
    pub optional_def: bool,
    pub early_clobber: bool,
    pub tied_to: Option<u8>,
}

#[derive(Deserialize)]
pub(super) struct Register {
    pub name: String,
    pub constant: bool,
    pub units: Vec<u16>,
    pub subs: Vec<(u16, u16)>,
}

#[derive(Deserialize)]
pub(super) struct Class {
    pub name: String,
    pub bits: u16,
    pub allocatable: bool,
    pub lanes: u64,
    pub largest_legal: u16,
    pub members: Vec<u16>,
    pub subclasses: Vec<u16>,
    pub subs: Vec<(u16, Option<u16>)>,
}

#[derive(Deserialize)]
pub(super) struct Mask {
    pub name: String,
    pub preserved: Vec<u16>,
}

#[derive(Deserialize)]
pub(super) struct Processor {
    pub triple: String,
    pub cpu: String,
    pub features: Vec<u16>,
    pub reserved: Vec<u16>,
    /// An index into [`Dump::operand_classes`].
    pub operand_classes: u16,
}
