//! `cargo bench` measures the `mirsmith` binary against llc, and against itself at two sizes.
//!
//! `cargo bench -- WORD...` runs only those groups. `LLC` names the llc. `docs/benchmarks.md` has the method.

mod campaigns;
mod files;
mod large;
mod measure;

use std::ops::RangeBounds;
use std::process::ExitCode;

use measure::Bench;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const RISCV: &str = "-mtriple=riscv64 -mattr=+v,+m,+d,+zba,+zbb";
const AMDGPU: &str = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";

struct Group {
    name: &'static str,
    run: fn(&mut Bench) -> Result,
}

const GROUPS: [Group; 7] = [
    Group { name: "llc", run: campaigns::against_llc },
    Group { name: "known", run: campaigns::with_known_bugs },
    Group { name: "built-in", run: campaigns::built_in },
    Group { name: "opt", run: files::read_and_print },
    Group { name: "jobs", run: campaigns::two_jobs },
    Group { name: "scaling", run: files::scaling },
    Group { name: "memory", run: campaigns::memory },
];

impl Bench {
    /// Prints one figure with the two measurements behind it.
    fn report(&mut self, what: &str, figure: f64, goal: impl RangeBounds<f64> + std::fmt::Debug, behind: &str) {
        let is_met = goal.contains(&figure);
        self.missed += usize::from(!is_met);
        let (goal, verdict) = (format!("{goal:?}"), if is_met { "" } else { "MISSED" });
        println!("  {what:<58} {figure:>7.2}  {goal:<8} {verdict:<6}  {behind}");
    }
}

fn main() -> Result<ExitCode> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|word| GROUPS.iter().all(|group| group.name != *word)) {
        return Err(format!("no group `{unknown}`; there are {:?}", GROUPS.map(|group| group.name)).into());
    }
    let mut bench = Bench::new()?;
    for group in GROUPS.iter().filter(|group| wanted.is_empty() || wanted.iter().any(|word| word == group.name)) {
        println!("{}", group.name);
        (group.run)(&mut bench)?;
    }
    Ok(if bench.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
