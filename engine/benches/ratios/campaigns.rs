//! Campaigns, against llc alone on the same functions.

use std::time::Duration;

use crate::measure::{Bench, Cost};
use crate::{AMDGPU, RISCV, Result};

/// Functions in one file for llc alone.
const BATCH: usize = 2_000;
const FUNCTIONS: usize = 16_000;
/// Enough for a built-in pass to outweigh the loading of tables.
const BUILT_IN_FUNCTIONS: usize = 30_000;
/// How many functions llc is given at a time while those that end it are picked out.
const SIFTED: usize = 100;

const PRE_RA: &str = "si-optimize-exec-masking-pre-ra";

impl Bench {
    fn llc_on(&self, flags: &str, functions: &[String]) -> Result<Cost> {
        self.write("batch.mir", &functions.concat())?;
        self.attempt(&format!("llc {flags} -verify-machineinstrs -simplify-mir batch.mir -o batch.out"))
    }

    /// Without the functions that end llc, since it would otherwise never finish a batch.
    fn survivors(&self, flags: &str, functions: &[String]) -> Result<Vec<String>> {
        if self.llc_on(flags, functions)?.succeeded {
            return Ok(functions.to_vec());
        }
        let log = self.read("stderr")?;
        let name = log.split_once("on function '@").and_then(|parts| parts.1.split('\'').next()).ok_or(&*log)?;
        let position = functions.iter().position(|text| text.split_whitespace().nth(2) == Some(name)).ok_or(&*log)?;
        Ok([&functions[..position], &self.survivors(flags, &functions[position + 1..])?].concat())
    }

    /// Functions for each CPU-second of llc alone.
    fn bare_rate(&self, flags: &str, functions: &[String]) -> Result<f64> {
        let (mut done, mut seconds) = (0, 0.0);
        for batch in functions.chunks(BATCH) {
            let (mut batch, mut cost) = (batch.to_vec(), self.llc_on(flags, batch)?);
            if !cost.succeeded {
                batch =
                    batch.chunks(SIFTED).map(|part| self.survivors(flags, part)).collect::<Result<Vec<_>>>()?.concat();
                cost = self.llc_on(flags, &batch)?;
            }
            (done, seconds) = (done + batch.len(), seconds + cost.cpu);
        }
        Ok(done as f64 / seconds)
    }

    /// Runs `fuzz`, a command that may still lack its seed, count and folder.
    fn campaign(&self, fuzz: &str, count: usize, folder: &str) -> Result<Cost> {
        self.clear(folder);
        let cost = self.attempt(&format!("{fuzz} --seed 1 --count {count} --out {folder}"))?;
        let summary: serde_json::Value = serde_json::from_str(&self.read(&format!("{folder}/summary.json"))?)?;
        if summary["functions"] != count || summary["complete"] != true {
            return Err(format!("`{fuzz}` stopped early: {}", self.read("stderr")?).into());
        }
        Ok(cost)
    }

    fn report_rates(&self, flags: &str, [ours, bare]: [f64; 2]) {
        let (backend, pass) = (if flags.contains("riscv64") { "riscv" } else { "amdgpu" }, flags.rsplit('=').next());
        let behind = format!("{ours:.0} against {bare:.0} functions a CPU-second");
        self.report(&format!("{backend} {}", pass.unwrap_or_default()), ours / bare, &behind);
    }
}

/// Passes without failures, and then one that crashes and one that also runs late, where llc must first carry its inputs.
pub fn against_llc(bench: &Bench) -> Result {
    let passes = [
        ("riscv-fold-mem-offset", RISCV),
        ("machine-sink", AMDGPU),
        ("machine-sink", RISCV),
        ("dead-mi-elimination", AMDGPU),
    ];
    for (pass, target) in passes {
        let flags = format!("{target} -run-pass={pass}");
        let bare = bench.bare_rate(&flags, &bench.generate(&flags, 2 * BATCH)?)?;
        let cost = bench.campaign(&format!("mirsmith fuzz --llc llc {flags} --jobs 1"), FUNCTIONS, "out")?;
        bench.report_rates(&flags, [FUNCTIONS as f64 / cost.cpu, bare]);
    }
    Ok(())
}

/// The second of two campaigns, which is told the findings of the first.
pub fn with_known_bugs(bench: &Bench) -> Result {
    for (target, pass) in [(RISCV, "riscv-vector-peephole"), (AMDGPU, PRE_RA)] {
        let flags = format!("{target} -run-pass={pass}");
        let bare = bench.bare_rate(&flags, &bench.generate(&flags, BATCH)?)?;
        bench.campaign(&format!("mirsmith fuzz --llc llc {flags}"), FUNCTIONS, "known")?;
        let cost =
            bench.campaign(&format!("mirsmith fuzz --llc llc {flags} --jobs 1 --known known"), FUNCTIONS, "out")?;
        bench.report_rates(&flags, [FUNCTIONS as f64 / cost.cpu, bare]);
    }
    Ok(())
}

/// A campaign over every pass, against the mirsmith that `PEER` names.
pub fn every_pass(bench: &Bench) -> Result {
    let Ok(peer) = std::env::var("PEER") else {
        println!("  not measured: PEER names no other mirsmith");
        return Ok(());
    };
    let rate = |program: &str| -> Result<f64> {
        bench.clear("out");
        let cost = bench.attempt(&format!("{program} fuzz --llc llc --time 3m --seed 1 --out out"))?;
        let summary: serde_json::Value = serde_json::from_str(&bench.read("out/summary.json")?)?;
        Ok(summary["changed_compared"].as_f64().ok_or("the summary has no counts")? / cost.cpu)
    };
    let (ours, theirs) = (rate("mirsmith")?, rate(&peer)?);
    bench.report("changed functions compared", ours / theirs, &format!("{ours:.0} against {theirs:.0} a CPU-second"));
    Ok(())
}

pub fn built_in(bench: &Bench) -> Result {
    let passes = [
        (RISCV, "riscv-fold-masks", "riscv-vector-peephole"),
        (AMDGPU, "si-i1-copies", "si-i1-copies"),
        (AMDGPU, PRE_RA, PRE_RA),
    ];
    for (target, pass, in_llc) in passes {
        let flags = format!("{target} -run-pass={pass}");
        let bare = bench.bare_rate(&format!("{target} -run-pass={in_llc}"), &bench.generate(&flags, BATCH)?)?;
        let cost = bench.campaign(&format!("mirsmith fuzz {flags} --jobs 1"), BUILT_IN_FUNCTIONS, "out")?;
        bench.report_rates(&flags, [BUILT_IN_FUNCTIONS as f64 / cost.cpu, bare]);
    }
    Ok(())
}

pub fn two_jobs(bench: &Bench) -> Result {
    let campaigns = [
        ("riscv, llc", format!("--llc llc {RISCV} -run-pass=machine-sink"), 2 * FUNCTIONS),
        ("amdgpu, llc", format!("--llc llc {AMDGPU} -run-pass=machine-sink"), FUNCTIONS),
        ("riscv, built in", format!("{RISCV} -run-pass=riscv-fold-masks"), 2 * BUILT_IN_FUNCTIONS),
        ("amdgpu, built in", format!("{AMDGPU} -run-pass={PRE_RA}"), BUILT_IN_FUNCTIONS),
    ];
    for (what, flags, count) in campaigns {
        let one = bench.campaign(&format!("taskset -c 0 mirsmith fuzz {flags} --jobs 1"), count, "out")?.wall;
        let two = bench.campaign(&format!("taskset -c 0,1 mirsmith fuzz {flags} --jobs 2"), count, "out")?.wall;
        bench.report(what, one / two, &format!("{one:.1} s against {two:.1} s"));
    }
    Ok(())
}

/// Our own resident memory in a campaign over every pass, for `MINUTES` minutes.
pub fn memory(bench: &Bench) -> Result {
    let minutes: usize = std::env::var("MINUTES").map_or(Ok(2), |minutes| minutes.parse())?;
    bench.clear("out");
    let mut campaign = bench.start(&format!("mirsmith fuzz --llc llc --jobs 2 --time {minutes}m --out out"))?;
    let mut megabytes = Vec::new();
    while campaign.try_wait()?.is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", campaign.id()))?;
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok());
        megabytes.extend(kibibytes.map(|kibibytes| kibibytes * 1024.0 / 1e6));
        std::thread::sleep(Duration::from_millis(200));
    }
    let peak = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
    let (early, late) = megabytes.split_at(megabytes.len() / 2);
    bench.report(&format!("peak in {minutes} minutes, MB"), peak(&megabytes), "");
    let behind = format!("{:.0} MB against {:.0} MB", peak(late), peak(early));
    bench.report("peak of the second half over the first", peak(late) / peak(early), &behind);
    Ok(())
}
