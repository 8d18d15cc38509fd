//! Commands on files: against llc, and at two sizes.

use crate::large::{self, Large};
use crate::measure::Bench;
use crate::{AMDGPU, RISCV, Result};

const FUNCTIONS: usize = 2_000;
/// The smaller sizes, in functions of a file and in parts of a function. Each must cost well more than starting the program.
const FILE_SIZE: usize = 2_000;
const FUNCTION_SIZE: usize = 8_000;

pub fn read_and_print(bench: &Bench) -> Result {
    for (backend, target) in [("riscv", RISCV), ("amdgpu", AMDGPU)] {
        for (size, functions, runs) in [("a large file", FUNCTIONS, 3), ("one function", 1, 30)] {
            bench.write("in.mir", &bench.generate(target, functions)?.concat())?;
            let time = |program| bench.best_of(runs, &format!("{program} {target} -run-pass=none in.mir -o out.mir"));
            let (ours, llc) = (time("mirsmith opt")?.wall, time("llc -simplify-mir")?.wall);
            bench.report(
                &format!("{backend}, {size}"),
                llc / ours,
                &format!("{:.1} ms against {:.1} ms", 1e3 * ours, 1e3 * llc),
            );
        }
    }
    Ok(())
}

pub fn scaling(bench: &Bench) -> Result {
    for Large { target, pass, function } in large::FUNCTIONS {
        let flags = format!("{target} -run-pass={pass}");
        let files = [1, FILE_SIZE, 10 * FILE_SIZE]
            .map(|count| bench.generate(&flags, count).map(|functions| functions.concat()));
        let functions = [1, FUNCTION_SIZE, 10 * FUNCTION_SIZE].map(|repeats| Ok(function(repeats)));
        for (what, texts) in [("file", files), ("function", functions)] {
            for (size, text) in texts.into_iter().enumerate() {
                bench.write(&format!("{size}.mir"), &text?)?;
            }
            let commands = [
                ("reader", format!("opt {target} -run-pass=none")),
                ("verifier", format!("verify --strict {target}")),
                ("interpreter", format!("run {target}")),
                ("pass", format!("opt {flags}")),
            ];
            for (part, command) in commands {
                let lines = [0, 1, 2].map(|size| format!("mirsmith {command} {size}.mir"));
                let (mut seconds, mut megabytes) = ([0.0; 3], [0.0; 3]);
                for (size, line) in lines.iter().enumerate() {
                    (seconds[size], megabytes[size]) = (bench.best_of(3, line)?.cpu, bench.peak_megabytes(line)?);
                }
                let [time, memory] =
                    [seconds, megabytes].map(|[start_up, small, large]| (large - start_up) / (small - start_up));
                let behind = format!(
                    "time {time:.1}, memory {memory:.1}; {:.0} ms and {:.0} MB at the larger size",
                    1e3 * seconds[2],
                    megabytes[2]
                );
                bench.report(&format!("{pass}, {what}, {part}"), time.max(memory), &behind);
            }
        }
    }
    Ok(())
}
