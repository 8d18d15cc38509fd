//! Atomic read-modify-writes.

use super::Role::{Cache, Data, Dst, Gds, Offset, Resource, SAddr, SOffset, VAddr};
use super::memory::plain;
use super::{Chips, Direction, Kind, Role, Row, Segment, Update};
use crate::semantics::{AtomicOp, FloatOp, IntOp};

/// Each operation as LLVM names it for global memory and for LDS, with the letter of its type there.
const INTEGER: [(&str, &str, char, AtomicOp); 12] = [
    ("SWAP", "WRXCHG", 'B', AtomicOp::Exchange),
    ("ADD", "ADD", 'U', AtomicOp::Int(IntOp::Add)),
    ("SUB", "SUB", 'U', AtomicOp::Int(IntOp::Sub)),
    ("AND", "AND", 'B', AtomicOp::Int(IntOp::And)),
    ("OR", "OR", 'B', AtomicOp::Int(IntOp::Or)),
    ("XOR", "XOR", 'B', AtomicOp::Int(IntOp::Xor)),
    ("SMIN", "MIN", 'I', AtomicOp::Int(IntOp::Min)),
    ("SMAX", "MAX", 'I', AtomicOp::Int(IntOp::Max)),
    ("UMIN", "MIN", 'U', AtomicOp::Int(IntOp::MinU)),
    ("UMAX", "MAX", 'U', AtomicOp::Int(IntOp::MaxU)),
    ("INC", "INC", 'U', AtomicOp::IncrementWrapping),
    ("DEC", "DEC", 'U', AtomicOp::DecrementWrapping),
];

const OTHERS: [(&str, &str, u8, AtomicOp); 8] = [
    ("ADD_F32", "ADD#_F32", 4, AtomicOp::Float(FloatOp::Add)),
    ("ADD_F64", "ADD#_F64", 8, AtomicOp::Float(FloatOp::Add)),
    ("FMIN", "MIN#_F32", 4, AtomicOp::Float(FloatOp::Min)),
    ("FMAX", "MAX#_F32", 4, AtomicOp::Float(FloatOp::Max)),
    ("MIN_F64", "MIN#_F64", 8, AtomicOp::Float(FloatOp::Min)),
    ("MAX_F64", "MAX#_F64", 8, AtomicOp::Float(FloatOp::Max)),
    ("COND_SUB_U32", "COND_SUB#_U32", 4, AtomicOp::SubtractIfPossible),
    ("CSUB", "SUB_CLAMP#_U32", 4, AtomicOp::SubtractSaturating),
];

/// The roles of the form that returns the old value. The other lacks the first.
const MODES: [(&str, &str, Segment, &[Role]); 9] = [
    ("GLOBAL", "", Segment::Global, &[Dst, VAddr, Data(0), Offset(0), Cache]),
    ("GLOBAL", "_SADDR", Segment::Global, &[Dst, VAddr, Data(0), SAddr, Offset(0), Cache]),
    ("FLAT", "", Segment::Flat, &[Dst, VAddr, Data(0), Offset(0), Cache]),
    ("FLAT", "_SADDR", Segment::Flat, &[Dst, VAddr, Data(0), SAddr, Offset(0), Cache]),
    ("BUFFER", "_OFFSET", Segment::Buffer, &[Dst, Data(0), Resource, SOffset, Offset(0), Cache]),
    ("BUFFER", "_VBUFFER_OFFSET", Segment::Buffer, &[Dst, Data(0), Resource, SOffset, Offset(0), Cache]),
    ("BUFFER", "_OFFEN", Segment::Buffer, &[Dst, Data(0), VAddr, Resource, SOffset, Offset(0), Cache]),
    ("BUFFER", "_VBUFFER_OFFEN", Segment::Buffer, &[Dst, Data(0), VAddr, Resource, SOffset, Offset(0), Cache]),
    ("BUFFER", "_ADDR64", Segment::Buffer, &[Dst, Data(0), VAddr, Resource, SOffset, Offset(0), Cache]),
];

pub(super) fn rows() -> Vec<Row> {
    let mut table = Table(Vec::new());
    for (bytes, double) in [(4, ""), (8, "_X2")] {
        let bits = 8 * bytes;
        for (name, in_lds, letter, op) in INTEGER {
            table.global(&format!("{name}{double}"), Update::With(op), bytes);
            table.lds(
                &format!("{in_lds}#_{letter}{bits}"),
                Update::With(op),
                bytes,
                &[Dst, VAddr, Data(0), Offset(0), Gds],
            );
        }
        table.global(&format!("CMPSWAP{double}"), Update::CompareExchange, bytes);
        // gfx11 renamed the instruction, and swapped its two values.
        table.lds(
            &format!("CMPST#_B{bits}"),
            Update::CompareExchange,
            bytes,
            &[Dst, VAddr, Data(1), Data(0), Offset(0), Gds],
        );
        table.lds(
            &format!("CMPSTORE#_B{bits}"),
            Update::CompareExchange,
            bytes,
            &[Dst, VAddr, Data(0), Data(1), Offset(0), Gds],
        );
    }
    for (name, in_lds, bytes, op) in OTHERS {
        table.global(name, Update::With(op), bytes);
        table.lds(in_lds, Update::With(op), bytes, &[Dst, VAddr, Data(0), Offset(0), Gds]);
    }
    table.0
}

struct Table(Vec<Row>);

impl Table {
    /// `#` stands for where the name says that it returns the old value.
    fn both(&mut self, name: &str, segment: Segment, update: Update, bytes: u8, roles: &'static [Role]) {
        let kind = Kind::Memory(plain(segment, Direction::Update(update), bytes));
        let forms = [("_RTN", roles), ("", &roles[1..])];
        self.0
            .extend(forms.map(|(returns, roles)| Row::new(name.replace('#', returns), kind, roles).on(Chips::empty())));
    }

    fn global(&mut self, name: &str, update: Update, bytes: u8) {
        for (prefix, suffix, segment, roles) in MODES {
            self.both(&format!("{prefix}_ATOMIC_{name}{suffix}#"), segment, update, bytes, roles);
        }
    }

    fn lds(&mut self, name: &str, update: Update, bytes: u8, roles: &'static [Role]) {
        ["", "_gfx9"]
            .iter()
            .for_each(|suffix| self.both(&format!("DS_{name}{suffix}"), Segment::Lds, update, bytes, roles));
    }
}
