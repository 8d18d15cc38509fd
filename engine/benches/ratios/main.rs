//! `cargo bench` measures the `mirsmith` binary against llc, and against itself at two sizes.
//!
//! `cargo bench -- WORD...` runs only those groups. `LLC` names the llc. `docs/benchmarks.md` has the method.

mod campaigns;
mod files;
mod large;
mod measure;
mod programs;

use measure::Bench;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const RISCV: &str = "-mtriple=riscv64 -mattr=+v,+m,+d,+zba,+zbb";
const AMDGPU: &str = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";

struct Group {
    name: &'static str,
    run: fn(&Bench) -> Result,
}

const GROUPS: [Group; 9] = [
    Group { name: "llc", run: campaigns::against_llc },
    Group { name: "known", run: campaigns::with_known_bugs },
    Group { name: "every-pass", run: campaigns::every_pass },
    Group { name: "check", run: programs::against_compiling },
    Group { name: "built-in", run: campaigns::built_in },
    Group { name: "opt", run: files::read_and_print },
    Group { name: "jobs", run: campaigns::two_jobs },
    Group { name: "scaling", run: files::scaling },
    Group { name: "memory", run: campaigns::memory },
];

impl Bench {
    /// Prints one figure with the two measurements behind it.
    fn report(&self, what: &str, figure: f64, behind: &str) {
        println!("  {what:<58} {figure:>7.2}  {behind}");
    }
}

fn main() -> Result {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|word| GROUPS.iter().all(|group| group.name != *word)) {
        return Err(format!("no group `{unknown}`; there are {:?}", GROUPS.map(|group| group.name)).into());
    }
    let bench = Bench::new()?;
    for group in GROUPS.iter().filter(|group| wanted.is_empty() || wanted.iter().any(|word| word == group.name)) {
        println!("{}", group.name);
        (group.run)(&bench)?;
    }
    Ok(())
}
