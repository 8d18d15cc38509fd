//! Checks the interpreter against the host CPU: the same C source must give the same results in each lane.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use super::Bench;
use super::kernels::{PRELUDE, WORDS, kernel};
use crate::interp::Settings;
use crate::interp::behaviour::What;
use crate::interp::memory::Space;
use crate::interp::start::Start;
use crate::mir::{Function, Module};
use crate::semantics::Word;
use crate::testing;

const LANES: usize = 64;
const ARGUMENTS: usize = 4;
/// Leaves local arrays on the stack, where they test scratch accesses.
const KEEP_ARRAYS: &str = "-disable-promote-alloca-to-vector";
const NO_FUSION: &str = "-ffp-contract=off";
const EXECS: [u64; 2] = [u64::MAX, 0x9b3c_0e71_5a86_d2e4];

/// The arguments of a lane, and then its memory.
fn input(lane: usize, index: usize) -> u32 {
    let lane = if index == ARGUMENTS - 1 { 0 } else { lane };
    Start::new(&Settings::default(), 0).value((lane * 64 + index) as u64, 32) as u32
}

fn address(lane: usize, word: usize) -> u64 {
    1 << 32 | (256 * lane + 4 * word) as u64
}

fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// For each kernel and lane: the value returned, and then the memory.
fn host_results(folder: &Path, count: usize) -> Vec<u32> {
    let mut main = String::from("#include \"kernels.c\"\nint printf(const char *, ...);\nconst u32 inputs[] = {");
    (0..LANES).for_each(|lane| (0..ARGUMENTS + WORDS).for_each(|at| write!(main, "{}u,", input(lane, at)).unwrap()));
    main.push_str("};\nu32 (*kernels[])(u32, u32, u32, u32, u32 *) = {");
    (0..count).for_each(|index| write!(main, "k{index},").unwrap());
    write!(
        main,
        r#"}};
        int main(void) {{
          for (int k = 0; k < {count}; k++) for (int lane = 0; lane < {LANES}; lane++) {{
            const u32 *in = inputs + lane * ({ARGUMENTS} + {WORDS});
            u32 p[{WORDS}];
            for (int i = 0; i < {WORDS}; i++) p[i] = in[{ARGUMENTS} + i];
            printf("%u ", kernels[k](in[0], in[1], in[2], in[3], p));
            for (int i = 0; i < {WORDS}; i++) printf("%u ", p[i]);
          }}
        }}"#
    )
    .unwrap();
    std::fs::write(folder.join("main.c"), main).unwrap();
    run(folder, "clang-22", &["-w", NO_FUSION, "main.c", "-lm", "-o", "host"]);
    run(folder, folder.join("host").to_str().unwrap(), &[])
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

fn check(function: &Function, exec: u64, expected: &[u32]) -> Result<(), String> {
    let mut bench = Bench::new(function, exec).map_err(|stop| stop.to_string())?;
    (0..ARGUMENTS).for_each(|index| bench.set(&format!("vgpr{index}"), |lane| input(lane, index)));
    bench.set("vgpr4", |lane| address(lane, 0) as u32);
    bench.set("vgpr5", |lane| (address(lane, 0) >> 32) as u32);
    for (lane, word) in (0..LANES).flat_map(|lane| (0..WORDS).map(move |word| (lane, word))) {
        bench.machine.env.memory.store(
            Space::Global,
            address(lane, word),
            4,
            Word::known(input(lane, ARGUMENTS + word).into()),
            None,
        );
    }
    let state = &mut bench.machine.backend.state;
    state.initial = state.registers.clone();
    let (exec, lanes) = (state.active.mask, state.isa.masks.lanes as usize);
    bench.run().map_err(|stop| stop.to_string())?;

    for (lane, expected) in expected.chunks(1 + WORDS).enumerate().take(lanes) {
        let is_active = exec >> lane & 1 != 0;
        let memory = (0..WORDS).map(|word| {
            let expected = if is_active { expected[1 + word] } else { input(lane, ARGUMENTS + word) };
            (bench.machine.env.memory.load(Space::Global, address(lane, word), 4), expected)
        });
        let mut results = is_active.then(|| (bench.get("vgpr0", lane), expected[0])).into_iter().chain(memory);
        if let Some((actual, expected)) = results.find(|&(actual, expected)| actual != Word::known(expected.into())) {
            return Err(format!("lane {lane} has {} for {expected:#x}", actual.hex(32)));
        }
    }
    let exit = bench.machine.env.behaviour.events().last().unwrap();
    let is_restored = exit.values.contains(&(What::Exec.into(), Word::known(exec)));
    let is_preserved = !bench.machine.env.frame.has_epilogue || bench.machine.env.script.unrestored == Some(Vec::new());
    if is_restored && is_preserved { Ok(()) } else { Err("exec or a callee-saved register is not restored".into()) }
}

fn compare_with_host(count: usize, cpus: &[&str], stops: &[&str], flags: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("kernels.c"), PRELUDE.to_owned() + &(0..count).map(kernel).collect::<String>()).unwrap();
    let expected = host_results(folder, count);
    let mut failures = 0;
    for cpu in cpus {
        let (target, mcpu) = (testing::amdgpu(cpu, 22), format!("-mcpu={cpu}"));
        let to_ir =
            ["--target=amdgcn-amd-amdhsa", &mcpu, "-nogpulib", "-w", "-O1", "-fno-strict-aliasing", "-S", "-emit-llvm"];
        run(
            folder,
            "clang-22",
            &[&to_ir[..], &[NO_FUSION, "-fno-math-errno", "-mllvm", KEEP_ARRAYS, "kernels.c"]].concat(),
        );
        for stop in stops {
            let text = run(folder, "llc-22", &[&[&mcpu, *stop, KEEP_ARRAYS, "kernels.ll", "-o", "-"], flags].concat());
            let module = Module::parse(&text, target).unwrap_or_else(|error| panic!("{}", error.render("llc")));
            assert_eq!(module.functions.len(), count);
            let mut agreeing = 0;
            for (function, expected) in module.functions.iter().zip(expected.chunks(LANES * (1 + WORDS))) {
                match EXECS.iter().try_for_each(|&exec| check(function, exec, expected)) {
                    Ok(()) => agreeing += 1,
                    Err(why) => println!("  {}: {why}", function.name),
                }
            }
            println!("{cpu} {stop}: {agreeing} of {count} kernels agree with the host");
            failures += count - agreeing;
        }
    }
    assert_eq!(failures, 0);
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn kernels_before_register_allocation_agree_with_the_host() {
    let stops = ["-stop-before=si-i1-copies", "-stop-before=si-optimize-exec-masking-pre-ra"];
    compare_with_host(testing::count(200), &["gfx900", "gfx1030"], &stops, &[]);
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn kernels_after_register_allocation_agree_with_the_host() {
    let stops = ["-stop-before=prologepilog", "-stop-after=branch-relaxation"];
    compare_with_host(
        testing::count(20),
        &["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"],
        &stops,
        &[],
    );
}

/// Without optimisation, every value that crosses a block is spilled.
#[test]
#[ignore = "needs clang-22 and llc-22"]
fn kernels_with_spills_agree_with_the_host() {
    let stops = ["-stop-before=si-lower-sgpr-spills", "-stop-before=prologepilog", "-stop-after=branch-relaxation"];
    compare_with_host(testing::count(10), &["gfx900", "gfx950", "gfx1100"], &stops, &["-O0"]);
}
