//! A run of the interpreter, as a script for the driver and as what the driver should report.

use std::ops::Range;

use crate::interp::access::Location;
use crate::interp::backend::Backend;
use crate::interp::behaviour::{Event, EventKind, What};
use crate::interp::frame::Layout;
use crate::interp::machine::Machine;
use crate::interp::memory::{Cell, Memory, Space};
use crate::interp::riscv::Hart;
use crate::interp::riscv::abi::is_saved_slot;
use crate::interp::riscv::registers::{F0, FRM, PHYSICAL_VECTORS, Place, VL};
use crate::interp::setup::Setup;
use crate::interp::start::Start;
use crate::interp::{Settings, Stop, aliasing, symbols};
use crate::mir::{Function, Inst};
use crate::semantics::Word;
use crate::target::{InstFlags, Opcode};

/// Where the interpreter puts global variables.
const VARIABLES: Range<u64> = 0x2100_0000..0x4000_0000;
/// How many words of arguments the driver puts on the stack.
const STACK_WORDS: u64 = 8;
/// What the driver's buffers hold, in words.
const CAPACITY: usize = 1 << 20;
/// In the driver's layout `frm` follows the other scalars, and the vectors follow it.
const FRM_WORD: usize = VL;

const RETURNED: u64 = 0;
pub(super) const CALLED: u64 = 1;
/// The function called a library routine that the program lacks.
pub(super) const UNLINKED: u64 = 3;

/// The state at a call or at the return.
struct Checkpoint {
    kind: u64,
    /// By their index in the driver's layout.
    registers: Vec<(usize, Word)>,
    /// Each cell, unless memory may still change unobserved.
    memory: Vec<Word>,
}

impl Checkpoint {
    /// Its concrete bits, in the driver's format.
    fn report(&self, strays: u64, register_words: usize, cells: usize) -> Vec<u64> {
        let mut report = vec![self.kind, strays];
        report.resize(2 + register_words, 0);
        self.registers.iter().for_each(|&(index, value)| report[2 + index] = value.bits);
        report.extend(self.memory.iter().map(|value| value.bits));
        report.resize(2 + register_words + cells, 0);
        report
    }
}

/// The interpreter's run of a second function from the same state.
pub(super) struct CandidateRun {
    pub executed: Vec<Opcode>,
    /// What the driver would report.
    pub reports: Result<Vec<u64>, Stop>,
}

pub(super) struct Recording {
    /// Without the function's index.
    pub script: Vec<u64>,
    pub vlen: u32,
    pub executed: Vec<Opcode>,
    /// The global variables that the function names, with their addresses.
    pub variables: Vec<(String, u64)>,
    pub candidate: Option<CandidateRun>,
    cells: Vec<u64>,
    register_words: usize,
    checkpoints: Vec<Checkpoint>,
}

/// Whether the address is free in the emulated process.
fn is_mappable(address: u64, xlen: u32) -> bool {
    let regions = if xlen == 64 { 1 << 31..1 << 37 } else { 0x5000_0000..0x7000_0000 };
    regions.contains(&address) || VARIABLES.contains(&address)
}

fn snapshot(hart: &Hart) -> Vec<u64> {
    let vectors = hart.regs.words(Place::Vector { first: 0, count: PHYSICAL_VECTORS });
    hart.regs.scalars[..VL].iter().chain([&hart.regs.scalars[FRM]]).chain(vectors).map(|word| word.bits).collect()
}

fn observed_registers(machine: &Machine<Hart>, event: &Event) -> Vec<(usize, Word)> {
    let (hart, architecture) = (&machine.backend, machine.backend.regs.architecture);
    let uses = event.inst.into_iter().flat_map(|inst| hart.function[inst].uses());
    let operands: Vec<_> = uses.filter(|operand| operand.is_implicit() && hart.carries_data(operand.reg)).collect();
    let index = |what, part: u32| match what {
        What::RoundingMode => Some(FRM_WORD),
        // Across instruction selection, a register is known by its first unit.
        What::Register(unit) if machine.env.selection.is_some() => {
            let first_unit = |&reg| hart.function.target().units(reg).next().map(|unit| unit.index());
            architecture.scalars.iter().position(|reg| first_unit(reg) == Some(unit.into()))
        }
        What::Register(position) => match architecture.place(operands[usize::from(position)].reg.phys()?)? {
            Place::Scalar { slot, .. } => Some(slot),
            Place::Run { slot, .. } => Some(slot + part as usize),
            Place::Vector { first, .. } => Some(FRM_WORD + 1 + first * hart.regs.vlen() as usize / 64 + part as usize),
        },
        _ => None,
    };
    let as_stored = |index, value: Word| (index, if index < F0 { value.zero_extend(architecture.xlen) } else { value });
    let observed = event.values.iter().filter_map(|&(slot, value)| Some((index(slot.what, slot.part)?, value)));
    // Generic code has no epilogue yet, but what is compiled from it must restore these.
    let is_restored =
        |&slot: &usize| machine.env.selection.is_some() && event.kind == EventKind::Exit && is_saved_slot(slot);
    let restored = (0..VL).filter(is_restored).map(|slot| (slot, Word::known(hart.at_entry[slot].bits)));
    observed.chain(restored).map(|(index, value)| as_stored(index, value)).collect()
}

/// `fresh` is what `cells` hold at the start and after each call, where the function has not written them.
fn checkpoints(machine: &Machine<Hart>, cells: &[u64], fresh: &[Vec<Word>]) -> Vec<Checkpoint> {
    let (env, callee_writes) = (&machine.env, machine.env.start.has_writing_callees());
    let written = |calls: usize| -> Vec<Word> {
        let cell = |index| Cell { epoch: if callee_writes { calls as u32 } else { 0 }, space: Space::Global, index };
        let value = |(&index, &fresh): (&u64, &Word)| {
            env.memory.writer(cell(index)).map_or(fresh, |_| env.memory.get(cell(index)))
        };
        cells.iter().zip(&fresh[calls]).map(value).collect()
    };
    let stops = env.behaviour.events().filter(|event| matches!(event.kind, EventKind::Call(_) | EventKind::Exit));
    let checkpoint = |(calls, event): (usize, Event)| Checkpoint {
        kind: if event.kind == EventKind::Exit { RETURNED } else { CALLED },
        registers: observed_registers(machine, &event),
        memory: if callee_writes || event.kind == EventKind::Exit { written(calls) } else { Vec::new() },
    };
    stops.take(fresh.len()).enumerate().map(checkpoint).collect()
}

/// Whether the run keeps the promises of the IR, in a world that the driver can play. The driver's callees rewrite
/// memory that `noalias` protects, and it has no other threads.
fn suits_generic_code(machine: &Machine<Hart>) -> bool {
    let (env, log) = (&machine.env, machine.env.accesses.log.as_deref().unwrap_or_default());
    let is_disturbed = env.start.has_writing_callees() && env.behaviour.events().count() > 1;
    !is_disturbed && !aliasing::is_violated(machine.function, log, &env.start)
}

fn variables(machine: &Machine<Hart>) -> Vec<(String, u64)> {
    let function = machine.function;
    let variable = |(operand, &address)| {
        let name = symbols::name(function, operand)?;
        function.ir()?.variable(name).map(|_| (name.to_owned(), address))
    };
    machine.env.symbols.iter().filter_map(variable).collect()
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
        let mut other = setup.candidate(&mut machine).ok()?;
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
        let is_mappable = |access: &(u64, u32)| is_mappable(access.0, machine.backend.regs.architecture.xlen);
        if !touched.iter().all(is_mappable) || (machine.env.selection.is_some() && !suits_generic_code(&machine)) {
            return None;
        }
        // The driver's callees put back whole cells.
        if start.has_writing_callees() && machine.env.memory.writes_kept_cell() {
            return None;
        }
        let (mut other_executed, mut other_end) = (Vec::new(), Ok(()));
        if let Some(other) = &mut other {
            other.env.accesses.log = Some(Vec::new());
            other.follow(&machine);
            other_end = other.execute(|hart, inst| other_executed.push(hart.function[inst].opcode));
            // However it ends, it needs what it touched so far.
            let log = other.env.accesses.log.iter().flatten().map(|touch| (touch.at.address, touch.size));
            touched.extend(log.filter(is_mappable));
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
        untouched.arguments = env.memory.arguments.clone();
        let mut script = vec![cells.len() as u64, frames.len() as u64];
        assert_eq!(env.frame.caller_sp % 4096, 4096 - 16, "the driver's stack pointer is there");
        let argument = |word| Location::in_frame(None, env.frame.caller_sp + 8 * word).key();
        script.extend((0..STACK_WORDS).map(|word| untouched.load(Space::Frame, argument(word), 8).bits));
        let mut after_call = |_| {
            let contents: Vec<_> = cells.iter().map(|&index| untouched.load(Space::Global, 8 * index, 8)).collect();
            untouched.hand_to_callee(callee_writes);
            contents
        };
        let fresh: Vec<_> = (0..frames.len()).map(&mut after_call).collect();
        script.extend(cells.iter().map(|cell| cell * 8));
        for (calls, frame) in frames.iter().enumerate() {
            script.extend(frame.iter().chain([&u64::from(calls == 0 || callee_writes)]));
            script.extend(fresh[calls].iter().map(|word| word.bits));
        }
        let register_words = frames[0].len();
        let candidate = other.map(|other| {
            let is_stray = |(cell, _): &(Cell, u64)| cells.binary_search(&cell.index).is_err();
            let strays = other.env.memory.observable().filter(is_stray).count() as u64;
            let report = |stop: Checkpoint| stop.report(strays, register_words, cells.len());
            let reports = other_end.and_then(|()| match other.env.unrestored[..] {
                [] => Ok(checkpoints(&other, &cells, &fresh).into_iter().flat_map(report).collect()),
                _ => Err(Stop::Trap("a register is not restored")),
            });
            CandidateRun { executed: other_executed, reports }
        });
        let checkpoints = checkpoints(&machine, &cells, &fresh);
        (script.len() < CAPACITY).then_some(Recording {
            script,
            vlen: hart.regs.vlen(),
            executed,
            variables: variables(&machine),
            candidate,
            register_words,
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
                    [
                        "it returns too early",
                        "it makes another call",
                        "it traps or hangs",
                        "it calls a missing routine",
                    ][report[0] as usize]
                        .into(),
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
