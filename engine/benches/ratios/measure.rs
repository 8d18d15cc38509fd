//! Runs commands in a scratch folder and says what they cost.

use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

pub struct Bench {
    folder: tempfile::TempDir,
    llc: String,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    /// User and system seconds, with those of its children.
    pub cpu: f64,
    pub succeeded: bool,
}

impl Bench {
    pub fn new() -> Result<Bench> {
        Ok(Bench { folder: tempfile::tempdir()?, llc: std::env::var("LLC").unwrap_or("llc-22".into()) })
    }

    pub fn read(&self, name: &str) -> Result<String> {
        Ok(std::fs::read_to_string(self.folder.path().join(name))?)
    }

    pub fn write(&self, name: &str, text: &str) -> Result {
        Ok(std::fs::write(self.folder.path().join(name), text)?)
    }

    pub fn clear(&self, folder: &str) {
        // It is absent the first time.
        let _ = std::fs::remove_dir_all(self.folder.path().join(folder));
    }

    /// The words `mirsmith` and `llc` in `line` stand for the two programs. Output goes to the files `stdout` and `stderr`.
    pub fn start(&self, line: &str) -> Result<Child> {
        let mut words = line.split_whitespace().map(|word| match word {
            "mirsmith" => env!("CARGO_BIN_EXE_mirsmith"),
            "llc" => &self.llc,
            other => other,
        });
        let file = |name| File::create(self.folder.path().join(name));
        let mut command = Command::new(words.next().ok_or("an empty command")?);
        command.args(words).current_dir(self.folder.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let child = command.stdin(Stdio::null()).stdout(file("stdout")?).stderr(file("stderr")?).spawn();
        Ok(child.map_err(|error| format!("cannot run `{line}`: {error}"))?)
    }

    pub fn attempt(&self, line: &str) -> Result<Cost> {
        let started = Instant::now();
        let ended = self.start(line)?.wait4()?;
        Ok(Cost {
            wall: started.elapsed().as_secs_f64(),
            cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            succeeded: ended.status.success(),
        })
    }

    pub fn run(&self, line: &str) -> Result<Cost> {
        let cost = self.attempt(line)?;
        if cost.succeeded { Ok(cost) } else { Err(format!("`{line}` failed: {}", self.read("stderr")?).into()) }
    }

    /// The least of each cost over several runs, which is the one that the machine disturbed least.
    pub fn best_of(&self, runs: usize, line: &str) -> Result<Cost> {
        (1..runs).try_fold(self.run(line)?, |best, _| {
            let Cost { wall, cpu, .. } = self.run(line)?;
            Ok(Cost { wall: wall.min(best.wall), cpu: cpu.min(best.cpu), ..best })
        })
    }

    /// Through GNU time, since the peak of a child of ours would start at our own.
    pub fn peak_megabytes(&self, line: &str) -> Result<f64> {
        self.run(&format!("time -f %M -o peak {line}"))?;
        Ok(self.read("peak")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }

    /// The first `count` functions of a campaign with `flags` and seed 1, each a document.
    pub fn generate(&self, flags: &str, count: usize) -> Result<Vec<String>> {
        self.run(&format!("mirsmith gen {flags} --seed 1 --count {count}"))?;
        Ok(self.read("stdout")?.split("---\n").skip(1).map(|document| format!("---\n{document}")).collect())
    }
}
