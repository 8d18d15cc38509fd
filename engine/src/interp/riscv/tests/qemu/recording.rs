//! A run of the interpreter, as a script for the driver and as what the driver should report.

use std::ops::Range;

use crate::interp::Settings;
use crate::interp::backend::Backend;
use crate::interp::behaviour::{Event, EventKind, What};
use crate::interp::frame::Layout;
use crate::interp::memory::{Cell, Memory, Space};
use crate::interp::riscv::Hart;
use crate::interp::riscv::registers::{FRM, PHYSICAL_VECTORS, Place, VL};
use crate::interp::setup::Setup;
use crate::interp::start::Start;
use crate::mir::{Function, Inst};
use crate::semantics::Word;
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
    let uses = event.inst.into_iter().flat_map(|inst| hart.function[inst].uses());
    let operands: Vec<_> = uses.filter(|operand| operand.is_implicit() && hart.carries_data(operand.reg)).collect();
    let index = |what, part: u32| match what {
        What::RoundingMode => Some(FRM_WORD),
        What::Register(position) => match hart.regs.architecture.place(operands[usize::from(position)].reg.phys()?)? {
            Place::Scalar { slot, .. } => Some(slot),
            Place::Run { slot, .. } => Some(slot + part as usize),
            Place::Vector { first, .. } => Some(FRM_WORD + 1 + first * hart.regs.vlen() as usize / 64 + part as usize),
        },
        _ => None,
    };
    event.values.iter().filter_map(|&(slot, value)| Some((index(slot.what, slot.part)?, value))).collect()
}

impl Recording {
    /// `None` if `reference` does not finish from `start`, or uses memory that cannot be mapped.
    /// The script also provides the memory that `candidate` uses.
    pub fn of(reference: &Function, candidate: Option<&Function>, start: Start, vlen: u32) -> Option<Recording> {
        let (start, setup) = (
            Start { is_plain: true, ..start },
            Setup::new::<Hart>(reference, candidate, &Settings { vlen, ..Settings::default() }),
        );
        let mut machine = setup.reference::<Hart>(Layout::USUAL).ok()?;
        let other = setup.candidate(&mut machine).ok()?;
        machine.lead(start).ok()?;
        machine.env.accesses.log = Some(Vec::new());
        machine.settle();
        let (mut frames, mut executed) = (vec![snapshot(&machine.backend)], Vec::new());
        let after_step = |hart: &Hart, inst: Inst| {
            executed.push(reference[inst].opcode);
            frames.extend(reference.desc(inst).is(InstFlags::CALL).then(|| snapshot(hart)));
        };
        machine.execute(after_step).ok()?;

        let mut touched: Vec<_> =
            machine.env.accesses.log.iter().flatten().map(|touch| (touch.at.address, touch.size)).collect();
        if !touched.iter().all(|access| MAPPABLE.contains(&access.0)) {
            return None;
        }
        if let Some(mut other) = other {
            other.env.accesses.log = Some(Vec::new());
            other.follow(&machine);
            // However it ends, what it touched so far is what matters.
            other.execute(|_, _| {}).ok();
            let log = other.env.accesses.log.iter().flatten().map(|touch| (touch.at.address, touch.size));
            touched.extend(log.filter(|access| MAPPABLE.contains(&access.0)));
        }
        let (hart, env) = (&machine.backend, &machine.env);
        let mut cells: Vec<_> =
            touched.iter().flat_map(|&(at, size)| at / 8..=(at + u64::from(size) - 1) / 8).collect();
        cells.sort_unstable();
        cells.dedup();

        let callee_writes = start.has_writing_callees();
        // What the cells hold at the start, and after each call that rewrites them.
        let mut untouched = Memory::new(start, env.memory.symbols.clone());
        untouched.adopt(&env.memory);
        let mut after_call = |_| {
            let contents: Vec<_> = cells.iter().map(|&index| untouched.load(Space::Global, 8 * index, 8)).collect();
            untouched.hand_to_callee(callee_writes);
            contents
        };
        let fresh: Vec<_> = (0..frames.len()).map(&mut after_call).collect();
        let written = |calls: usize| -> Vec<Word> {
            let cell =
                |index| Cell { epoch: if callee_writes { calls as u32 } else { 0 }, space: Space::Global, index };
            let value = |(&index, &fresh): (&u64, &Word)| {
                env.memory.writer(cell(index)).map_or(fresh, |_| env.memory.get(cell(index)))
            };
            cells.iter().zip(&fresh[calls]).map(value).collect()
        };
        let mut script = vec![cells.len() as u64, frames.len() as u64];
        script.extend(cells.iter().map(|cell| cell * 8));
        for (calls, frame) in frames.iter().enumerate() {
            script.extend(frame.iter().chain([&u64::from(calls == 0 || callee_writes)]));
            script.extend(fresh[calls].iter().map(|word| word.bits));
        }
        let stops = env.behaviour.events().filter(|event| matches!(event.kind, EventKind::Call(_) | EventKind::Exit));
        let checkpoint = |(calls, event): (usize, Event)| Checkpoint {
            kind: if event.kind == EventKind::Exit { RETURNED } else { CALLED },
            registers: observed_registers(hart, &event),
            memory: if callee_writes || event.kind == EventKind::Exit { written(calls) } else { Vec::new() },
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
