//! Which register file each operand takes, for checking rows against the tables.

use crate::target::{Opcode, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RegisterFile {
    Integer,
    Float,
    Vector,
    Other,
}

pub(super) struct RegisterFiles {
    target: Target,
    by_class: Vec<RegisterFile>,
}

impl RegisterFiles {
    pub fn of(target: Target) -> RegisterFiles {
        let file = |class| match target.class_name(class).as_bytes() {
            [b'g', b'p', b'r', ..] | b"sp" | b"sr07" => RegisterFile::Integer,
            [b'f', b'p', b'r', ..] => RegisterFile::Float,
            [b'v', ..] => RegisterFile::Vector,
            _ => RegisterFile::Other,
        };
        RegisterFiles { target, by_class: target.classes().map(file).collect() }
    }

    /// `None` for an operand that takes no register.
    pub fn operand(&self, opcode: Opcode, index: usize) -> Option<RegisterFile> {
        self.target.operand_class(opcode, index).map(|class| self.by_class[class.index()])
    }
}
