//! AMDGPU's wait counts, which LLVM 23 writes by name, as in `S_WAITCNT .Vmcnt_0_Lgkmcnt_3`.

use crate::mir::{Function, Inst};
use crate::target::Target;

const FIRST_WITH_NAMED_COUNTERS: u32 = 23;

/// Each counter with the bits of the immediate that hold it.
type Counters = &'static [(&'static str, u16)];

const DEPENDENCIES: Counters = &[
    ("VaVdst", 0xf000),
    ("VaSdst", 0x0e00),
    ("VaSsrc", 0x0100),
    ("HoldCnt", 0x0080),
    ("VmVsrc", 0x001c),
    ("VaVcc", 0x0002),
    ("SaSdst", 0x0001),
];

fn memory_counters(target: Target) -> Counters {
    if target.has_feature("gfx11-insts") {
        &[("Vmcnt", 0xfc00), ("Expcnt", 0x0007), ("Lgkmcnt", 0x03f0)]
    } else if target.has_feature("gfx10-insts") {
        &[("Vmcnt", 0xc00f), ("Expcnt", 0x0070), ("Lgkmcnt", 0x3f00)]
    } else {
        &[("Vmcnt", 0xc00f), ("Expcnt", 0x0070), ("Lgkmcnt", 0x0f00)]
    }
}

/// Writes each named wait as a number, if the function's release reads only numbers.
pub(super) fn number_waits(function: &mut Function) {
    if function.target().llvm() < FIRST_WITH_NAMED_COUNTERS {
        for inst in function.all_insts().collect::<Vec<_>>() {
            if let Some(number) = named_wait(function, inst) {
                function[inst].operands[0] = i64::from(number).into();
            }
        }
    }
}

/// A counter that is not named has its greatest value, which waits for nothing.
fn named_wait(function: &Function, inst: Inst) -> Option<u16> {
    let counters = match function.opcode_name(inst) {
        "S_WAITCNT" | "S_WAITCNT_soft" => memory_counters(function.target()),
        "S_WAITCNT_DEPCTR" => DEPENDENCIES,
        _ => return None,
    };
    let text = function.inst_text(inst);
    let names = text.split([' ', ',']).find_map(|word| word.strip_prefix('.'))?;
    let mut number = counters.iter().fold(0, |all, counter| all | counter.1);
    let words: Vec<_> = names.split('_').filter(|&word| word != "AllOff").collect();
    for pair in words.chunks(2) {
        let bits = counters.iter().find(|counter| counter.0 == pair[0])?.1;
        let value: u16 = pair.get(1)?.parse().ok()?;
        let positions = (0..16).filter(|position| bits >> position & 1 == 1).enumerate();
        number = positions.fold(number & !bits, |number, (index, position)| number | (value >> index & 1) << position);
    }
    Some(number)
}
