//! Measures how the rematerializer's time grows with the number of registers.
//!
//! `cargo run --release --example remat_scaling [REGISTERS]` times each shape of graph at that size
//! and at ten times that size, and fails if one takes more than fifteen times as long.

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use mirsmith::remat::{Choice, Refusal, Rematerializer};
use mirsmith::{Function, Module, Target};

const DEFAULT_REGISTERS: usize = 1_000;
const LIMIT: f64 = 15.0;
const REPEATS: usize = 9;

/// What defines `%n`, and whether the last block reads it. `%0` is a constant, and `%1` an argument.
type Shape = fn(usize, usize) -> (String, bool);

const SHAPES: [(&str, Shape); 4] = [
    ("chain", |n, last| (format!("S_BREV_B32 %{}", n - 1), n == last)),
    ("ladder", |n, last| (format!("S_MUL_I32 %{}, %{}", n - 1, n - 2), n == last)),
    ("constants", |n, _| (format!("S_MOV_B32 {n}"), true)),
    ("shared operands", |_, _| ("S_MUL_I32 %0, %1".into(), true)),
];

fn build(shape: Shape, registers: usize) -> Result<Function, Box<dyn Error>> {
    let (mut definitions, mut users) = (String::new(), String::new());
    for n in 2..registers {
        let (definition, is_read) = shape(n, registers - 1);
        definitions += &format!("    %{n}:sreg_32 = {definition}\n");
        if is_read {
            users += &format!("    S_NOP 0, implicit %{n}\n");
        }
    }
    let entry = "    liveins: $sgpr4\n    %0:sreg_32 = S_MOV_B32 1\n    %1:sreg_32 = COPY $sgpr4\n";
    let text = format!("name: f\nbody: |\n  bb.0:\n{entry}{definitions}  bb.1:\n{users}    S_ENDPGM 0\n");
    Ok(Module::parse(&text, Target::new("amdgcn", "gfx900", "", 22)?)?.functions()[0].clone())
}

/// Analyses the function, copies everything into the last region, and rolls that back.
fn time(function: Function) -> Result<Duration, Refusal> {
    let start = Instant::now();
    let mut remat = Rematerializer::new(function);
    let rollbacker = remat.attach_rollbacker();
    let last = remat.regions().next_back().ok_or(Refusal::BadPosition)?;
    for candidate in remat.candidates() {
        if remat.users(candidate).any(|(region, _)| region == last) {
            remat.rematerialize_to_region(candidate, last, |_| Choice::Copy)?;
        }
    }
    remat.update_live_intervals();
    remat.rollback(&rollbacker);
    remat.update_live_intervals();
    Ok(start.elapsed())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let registers = std::env::args().nth(1).map_or(Ok(DEFAULT_REGISTERS), |count| count.parse())?.max(3);
    let mut worst = 0.0_f64;
    println!("{:<16} {:>12} {:>12}  ratio", "registers", registers, 10 * registers);
    for (name, shape) in SHAPES {
        let functions = [build(shape, registers)?, build(shape, 10 * registers)?];
        let mut best = [Duration::MAX; 2];
        for _ in 0..REPEATS {
            for (best, function) in best.iter_mut().zip(&functions) {
                *best = time(function.clone())?.min(*best);
            }
        }
        let ratio = best[1].div_duration_f64(best[0]);
        println!("{name:<16} {:>12.2?} {:>12.2?}  {ratio:.1}", best[0], best[1]);
        worst = worst.max(ratio);
    }
    Ok(if worst <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
