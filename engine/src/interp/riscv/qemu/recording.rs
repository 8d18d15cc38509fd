//! A run of the interpreter, as a script for the driver and as what the driver should report.

use std::ops::Range;

use crate::interp::behaviour::{Event, EventKind, What};
use crate::interp::driver::{self, Machine};
use crate::interp::env::{Env, Role, Start};
use crate::interp::memory::{Cell, Memory, Space};
use crate::interp::riscv::registers::{FRM, PHYSICAL_VECTORS, Place, VL};
use crate::interp::riscv::{Hart, calls};
use crate::isa::Word;
use crate::mir::{Function, Inst};
use crate::target::{InstFlags, Opcode};

/// The addresses that are free in the emulated process.
const MAPPABLE: Range<u64> = 1 << 31..1 << 37;
/// What the driver's buffers hold, in words.
const CAPACITY: usize = 1 << 20;
/// In the driver's layout `frm` follows the other scalars, and the vectors follow it.
const FRM_WORD: usize = VL;

const RETURNED: u64 = 0;
pub(super) const CALLED: u64 = 1;

/// The state at a call or at the return.
struct Checkpoint {
    kind: u64,
    /// By their index in the driver's layout.
    registers: Vec<(usize, Word)>,
    /// Each cell, unless memory may still change unobserved.
    memory: Vec<Word>,
}

pub(super) struct Recording {
    /// Without the function's index.
    pub script: Vec<u64>,
    pub vlen: u32,
    pub executed: Vec<Opcode>,
    cells: Vec<u64>,
    register_words: usize,
    checkpoints: Vec<Checkpoint>,
}

fn snapshot(hart: &Hart) -> Vec<u64> {
    let vectors = hart.regs.words(Place::Vector { first: 0, count: PHYSICAL_VECTORS });
    hart.regs.scalars[..VL].iter().chain([&hart.regs.scalars[FRM]]).chain(vectors).map(|word| word.bits).collect()
}

fn observed_registers(hart: &Hart, event: &Event) -> Vec<(usize, Word)> {
    let operands: Vec<_> = calls::handed_over(hart.regs.architecture, &hart.function[event.inst]).collect();
    let index = |what, part: u16| match what {
        What::RoundingMode => Some(FRM_WORD),
        What::Register(position) => match hart.regs.architecture.place(operands[usize::from(position)].reg.phys()?)? {
            Place::Scalar { slot, .. } => Some(slot),
            Place::Vector { first, .. } => {
                Some(FRM_WORD + 1 + first * hart.regs.vlen() as usize / 64 + usize::from(part))
            }
        },
        _ => None,
    };
    event.values.iter().filter_map(|&(slot, value)| Some((index(slot.what, slot.part)?, value))).collect()
}

impl Recording {
    /// `None` if `reference` does not finish from `start`, or uses memory that cannot be mapped.
    /// The script also provides the memory that `candidate` uses.
    pub fn of(reference: &Function, candidate: Option<&Function>, start: Start) -> Option<Recording> {
        let (inputs, limit) = (Hart::inputs(reference), driver::reference_limit(reference));
        let (mut hart, mut env) = (Hart::new(reference).ok()?, Env::new(Role::Reference, start));
        hart.reset(&inputs, &mut env);
        let (mut frames, mut executed) = (vec![snapshot(&hart)], Vec::new());
        let after_step = |hart: &Hart, inst: Inst| {
            executed.push(reference[inst].opcode);
            frames.extend(reference.desc(inst).is(InstFlags::CALL).then(|| snapshot(hart)));
        };
        driver::execute(reference, &mut hart, &mut env, limit, after_step).ok()?;
        let mut touched = hart.accesses.touched.clone();
        if !touched.iter().all(|access| MAPPABLE.contains(&access.0)) {
            return None;
        }
        if let Some(candidate) = candidate {
            let (mut hart, mut env) = (Hart::new(candidate).ok()?, Env::new(Role::Candidate, start));
            hart.reset(&inputs, &mut env);
            // However it ends, what it touched so far is what matters.
            driver::execute(candidate, &mut hart, &mut env, limit, |_, _| {}).ok();
            touched.extend(hart.accesses.touched.iter().filter(|access| MAPPABLE.contains(&access.0)));
        }
        let mut cells: Vec<_> =
            touched.iter().flat_map(|&(at, size)| at / 8..=(at + u64::from(size) - 1) / 8).collect();
        cells.sort_unstable();
        cells.dedup();

        let callee_writes = start.index % 2 == 1;
        let contents = |memory: &Memory, calls: usize| -> Vec<Word> {
            let epoch = if callee_writes { calls as u32 } else { 0 };
            cells.iter().map(|&index| memory.get(Cell { epoch, space: Space::Global, index })).collect()
        };
        let mut script = vec![cells.len() as u64, frames.len() as u64];
        script.extend(cells.iter().map(|cell| cell * 8));
        for (calls, frame) in frames.iter().enumerate() {
            script.extend(frame.iter().chain([&u64::from(calls == 0 || callee_writes)]));
            script.extend(contents(&Memory::new(start), calls).iter().map(|word| word.bits));
        }
        let stops = env.behaviour.events().filter(|event| matches!(event.kind, EventKind::Call(_) | EventKind::Exit));
        let checkpoint = |(calls, event): (usize, Event)| Checkpoint {
            kind: if event.kind == EventKind::Exit { RETURNED } else { CALLED },
            registers: observed_registers(&hart, &event),
            memory: if callee_writes || event.kind == EventKind::Exit {
                contents(&env.memory, calls)
            } else {
                Vec::new()
            },
        };
        let checkpoints = stops.enumerate().map(checkpoint).collect();
        (script.len() < CAPACITY).then_some(Recording {
            script,
            vlen: hart.regs.vlen(),
            executed,
            register_words: frames[0].len(),
            cells,
            checkpoints,
        })
    }

    /// The words in each of the driver's reports.
    pub fn report_words(&self) -> usize {
        2 + self.register_words + self.cells.len()
    }

    /// The first defined thing that the driver's `reports` contradict.
    pub fn mismatch(&self, reports: &[u64]) -> Option<String> {
        self.checkpoints.iter().zip(reports.chunks(self.report_words())).find_map(|(expected, report)| {
            let (registers, memory) = report[2..].split_at(self.register_words);
            let differs = |place: &dyn Fn() -> String, expected: Word, actual: u64| {
                ((expected.bits ^ actual) & !expected.undef != 0)
                    .then(|| format!("{} is {actual:#018x}, not {}", place(), expected.hex(64)))
            };
            if report[0] != expected.kind {
                return Some(
                    ["it returns too early", "it makes another call", "it traps or hangs"][report[0] as usize].into(),
                );
            }
            let register = |&(index, value): &(usize, Word)| {
                differs(&|| format!("register word {index}"), value, registers[index])
            };
            let cell = |(index, &value): (usize, &Word)| {
                differs(&|| format!("memory at {:#x}", self.cells[index] * 8), value, memory[index])
            };
            let stray = (report[1] != 0).then(|| "it writes other memory".into());
            expected
                .registers
                .iter()
                .find_map(register)
                .or_else(|| expected.memory.iter().enumerate().find_map(cell))
                .or(stray)
        })
    }
}
