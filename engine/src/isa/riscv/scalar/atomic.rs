//! Atomic instructions, the pseudos that become loops of `lr` and `sc`, and fences.

use super::ScalarMeaning;
use super::ScalarRole::{Constant, Gpr};
use super::rows::Table;
use crate::isa::riscv::IntOp;
use crate::semantics::AtomicOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicKind {
    Load,
    Store,
    Reserve,
    Conditional,
    Update(AtomicOp),
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Atomic {
    pub kind: AtomicKind,
    pub bytes: u32,
    /// The `aq` and `rl` bits. A pseudo has an ordering as its last operand instead.
    pub bits: Option<(bool, bool)>,
    /// The positions of operands. The value of a compare-and-swap is the one that it stores.
    pub address: u8,
    pub value: u8,
    pub expected: u8,
    /// Of a pseudo that changes only a field of a word. A signed minimum or maximum has a shift amount next.
    pub mask: Option<u8>,
}

const OPERATIONS: [(&str, &str, AtomicOp); 11] = [
    ("SWAP", "Swap", AtomicOp::Exchange),
    ("ADD", "LoadAdd", AtomicOp::Int(IntOp::Add)),
    ("SUB", "LoadSub", AtomicOp::Int(IntOp::Sub)),
    ("AND", "LoadAnd", AtomicOp::Int(IntOp::And)),
    ("NAND", "LoadNand", AtomicOp::Int(IntOp::Nand)),
    ("OR", "LoadOr", AtomicOp::Int(IntOp::Or)),
    ("XOR", "LoadXor", AtomicOp::Int(IntOp::Xor)),
    ("MIN", "LoadMin", AtomicOp::Int(IntOp::Min)),
    ("MAX", "LoadMax", AtomicOp::Int(IntOp::Max)),
    ("MINU", "LoadUMin", AtomicOp::Int(IntOp::MinU)),
    ("MAXU", "LoadUMax", AtomicOp::Int(IntOp::MaxU)),
];

pub(super) fn rows(table: &mut Table) {
    table.available = false;
    table.row("FENCE", ScalarMeaning::Fence, None, &[Constant; 2]);
    table.row("MEMBARRIER", ScalarMeaning::Fence, None, &[]);
    table.row("FENCE_TSO", ScalarMeaning::TotalStoreOrderFence, None, &[]);
    instructions(table);
    pseudos(table);
}

fn instructions(table: &mut Table) {
    use AtomicKind::*;
    // LLVM 22 moved the address behind the value. Only the instruction on pairs of registers tells them apart.
    let target = table.target;
    let last_class = target.opcode("AMOCAS_D_RV32").and_then(|opcode| target.operand_class(opcode, 3));
    let address_is_last = last_class.is_some_and(|class| !target.class_name(class).contains("pair"));
    let orderings =
        [("", false, false), ("_AQ", true, false), ("_RL", false, true), ("_AQRL", true, true), ("_AQ_RL", true, true)];
    for (suffix, aq, rl) in orderings {
        let mut add = |name: String, kind, bytes, first: u8| {
            let has_value = !matches!(kind, Load | Reserve);
            let (address, value) = if address_is_last && has_value { (first + 1, first) } else { (first, first + 1) };
            let atomic = Atomic { kind, bytes, bits: Some((aq, rl)), address, value, expected: 1, mask: None };
            let sources = vec![Gpr; usize::from(first + u8::from(has_value) + u8::from(kind == Store))];
            table.row(&(name + suffix), ScalarMeaning::Atomic(atomic), (kind != Store).then_some(Gpr), &sources);
        };
        for (size, bytes) in [("B", 1), ("H", 2), ("W", 4), ("D", 8)] {
            OPERATIONS.iter().for_each(|&(name, _, op)| add(format!("AMO{name}_{size}"), Update(op), bytes, 1));
            add(format!("LR_{size}"), Reserve, bytes, 1);
            add(format!("SC_{size}"), Conditional, bytes, 1);
            ["", "_RV32", "_RV64"]
                .iter()
                .for_each(|base| add(format!("AMOCAS_{size}{base}"), CompareExchange, bytes, 2));
            if aq || rl {
                add(format!("L{size}"), Load, bytes, 1);
                add(format!("S{size}"), Store, bytes, 0);
            }
        }
    }
}

/// The operands are the result, scratch registers, the address, the values, the mask and the ordering.
fn pseudos(table: &mut Table) {
    let operations = OPERATIONS.map(|(_, name, op)| (format!("Atomic{name}"), AtomicKind::Update(op)));
    for (name, kind) in operations.into_iter().chain([("CmpXchg".into(), AtomicKind::CompareExchange)]) {
        for (prefix, bytes) in [("", 4), ("", 8), ("Masked", 4)] {
            let name = format!("Pseudo{prefix}{name}{}", 8 * bytes);
            let Some(opcode) = table.target.opcode(&name) else { continue };
            let desc = table.target.desc(opcode);
            let (address, expected) = (desc.defs, desc.defs + 1);
            let value = expected + u8::from(kind == AtomicKind::CompareExchange);
            let mask = (!prefix.is_empty()).then_some(value + 1);
            // Up to LLVM 21, the register with the shift of a signed comparison is declared as an immediate.
            let role = |index| if table.target.operand_class(opcode, index).is_some() { Gpr } else { Constant };
            let sources: Vec<_> = (1..desc.operands.len()).map(role).collect();
            let atomic = Atomic { kind, bytes, bits: None, address, value, expected, mask };
            table.row(&name, ScalarMeaning::Atomic(atomic), Gpr, &sources);
        }
    }
}
