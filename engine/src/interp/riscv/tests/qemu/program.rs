//! Compiles functions with llc, links them with the driver, and runs them in QEMU.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

use super::recording::{CALLED, Recording};
use crate::interp::Settings;
use crate::interp::frame::Layout;
use crate::interp::riscv::Hart;
use crate::interp::setup::Setup;
use crate::isa::riscv::{Isa, Rounding, xlen};
use crate::mir::text::print_function_as;
use crate::mir::{Function, InstData, Operand, RegFlags, RegOperand};
use crate::target::{InstFlags, Target};

/// As `frm` encodes it.
const TOWARD_ZERO: i64 = 1;
const FROM_SELECTION: &str = "-start-before=finalize-isel";

/// How the emulated hart is configured.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hardware {
    pub vlen: u32,
    /// Whether agnostic elements become all ones or stay as they are.
    pub writes_ones: bool,
}

pub(super) struct Program {
    folder: TempDir,
    target: Target,
    objects: Vec<String>,
    /// For each function, whether llc compiled it.
    pub compiled: Vec<bool>,
}

/// Where in llc's pipeline a function belongs.
fn start_flag(function: &Function) -> &'static str {
    let vtype = function.target().reg("vtype");
    let mut reads = function
        .all_insts()
        .filter(|&inst| function.desc(inst).is(InstFlags::PSEUDO))
        .flat_map(|inst| function[inst].uses());
    let machine = Setup::new::<Hart>(function, None, &Settings::default()).reference::<Hart>(Layout::USUAL);
    if machine.is_ok_and(|machine| machine.env.frame.has_epilogue) {
        "-start-after=prologepilog"
    } else if reads.any(|operand| operand.has(RegFlags::IMPLICIT) && operand.reg.phys() == vtype) {
        "-start-after=riscv-insert-vsetvli"
    } else {
        FROM_SELECTION
    }
}

/// QEMU 7.2 aborts on the `.rtz` conversions. The plain ones do the same when `frm` says so.
fn avoid_rtz(function: &mut Function) {
    let target = function.target();
    for inst in function.all_insts().collect::<Vec<_>>() {
        let row = Isa::of(target).vector(function[inst].opcode);
        if let Some(avl) = row.filter(|row| row.family.rounding == Rounding::TowardZero).and_then(|row| row.at.avl) {
            function[inst].opcode = target.opcode(&function.opcode_name(inst).replace("_RTZ", "")).unwrap();
            function[inst].operands.insert(avl.into(), Operand::Imm(TOWARD_ZERO));
        }
    }
}

/// QEMU 7.2 goes on counting in the upper word where the lower one is zero, so that word is cleared first.
fn narrow_ctzw(function: &mut Function) {
    let target = function.target();
    for inst in function.all_insts().filter(|&inst| function.opcode_name(inst) == "CTZW").collect::<Vec<_>>() {
        let word = function.new_vreg(target.class("gpr").unwrap());
        let source = std::mem::replace(&mut function[inst].operands[1], word.into());
        let operands = [RegOperand::def(word).into(), source, target.reg("x0").unwrap().into()];
        let extension = InstData::new(target.opcode("ADD_UW").unwrap(), operands);
        function.insert(function.block_of(inst).unwrap(), Some(inst), extension);
    }
}

/// The function's text under a name of ours, with every call going to the driver.
fn document(function: &Function, index: usize) -> String {
    let (mut function, mut text) = (function.clone(), String::new());
    let callee = Operand::Opaque(function.add_text("target-flags(riscv-call) &callee"));
    for inst in function.all_insts().filter(|&inst| function.desc(inst).is(InstFlags::CALL)).collect::<Vec<_>>() {
        if let Some(operand @ Operand::Opaque(_)) = function[inst].operands.first_mut() {
            *operand = callee;
        }
    }
    if start_flag(&function) == FROM_SELECTION {
        avoid_rtz(&mut function);
        narrow_ctzw(&mut function);
    }
    print_function_as(&function, &format!("f{index}"), &mut text);
    text
}

impl Program {
    fn new(target: Target, functions: usize) -> Program {
        Program { folder: TempDir::new().unwrap(), target, objects: Vec::new(), compiled: vec![false; functions] }
    }

    /// The functions must have one target.
    pub fn build(functions: &[&Function]) -> Program {
        let mut program = Program::new(functions[0].target(), functions.len());
        let mut stages = BTreeMap::<_, Vec<_>>::new();
        for (index, function) in functions.iter().enumerate() {
            stages.entry(start_flag(function)).or_default().push((index, document(function, index)));
        }
        for (start, documents) in &stages {
            documents.chunks(250).for_each(|batch| program.compile(&["-x=mir", "-O0", start], "", batch));
        }
        program.compile_driver();
        program.link(&[]).unwrap();
        program
    }

    /// Each of `definitions` is the IR of the function `fN`, with its number. `symbols` gives external symbols their
    /// values, in the linker's syntax. A call of any other symbol ends a run as [`UNLINKED`](super::recording::UNLINKED).
    pub fn from_ir(
        target: Target,
        options: &[&str],
        prelude: &str,
        definitions: &[(usize, String)],
        symbols: &[String],
    ) -> Program {
        let count = definitions.iter().map(|definition| definition.0 + 1).max().unwrap_or(0);
        let mut program = Program::new(target, count);
        program.compile(&[&["-x=ir"], options].concat(), prelude, definitions);
        program.compile_driver();
        if let Err(errors) = program.link(symbols) {
            let missing = errors.lines().filter_map(|line| line.split_once("undefined symbol: "));
            let stubs: Vec<_> = missing.map(|(_, name)| format!("{name}=unlinked")).collect();
            program.link(&[symbols, &stubs].concat()).unwrap();
        }
        program
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
    }

    fn abi(&self) -> &'static str {
        if xlen(self.target) == 64 { "lp64d" } else { "ilp32d" }
    }

    /// Halves a batch that llc fails on.
    fn compile(&mut self, flags: &[&str], prelude: &str, documents: &[(usize, String)]) {
        let text = documents.iter().fold(prelude.to_owned(), |text, document| text + &document.1);
        fs::write(self.folder.path().join("batch"), text).unwrap();
        let object = format!("{}.o", self.objects.len());
        let mut llc = self.command(&format!("llc-{}", self.target.llvm()));
        llc.args(self.target.llc_flags()).args(["-mattr=+d", &format!("-target-abi={}", self.abi())]);
        llc.args(flags).args(["-filetype=obj", "batch", "-o", &object]);
        if llc.output().expect("cannot run llc").status.success() {
            self.objects.push(object);
            documents.iter().for_each(|document| self.compiled[document.0] = true);
        } else if documents.len() > 1 {
            documents.chunks(documents.len().div_ceil(2)).for_each(|half| self.compile(flags, prelude, half));
        }
    }

    fn compile_driver(&mut self) {
        let xlen = xlen(self.target);
        let mut assembly = format!(".set XLEN, {xlen}\n{}", include_str!("driver.s"));
        assembly += ".data\n.balign 8\n.globl functions\nfunctions:\n";
        for (index, &compiled) in self.compiled.iter().enumerate() {
            let entry = if compiled { format!("f{index}") } else { "0".into() };
            writeln!(assembly, ".{}byte {entry}", xlen / 8).unwrap();
        }
        let mut clang = self.command("clang-22");
        clang.args([format!("--target=riscv{xlen}-linux-gnu"), format!("-march=rv{xlen}imfdv")]);
        clang.arg(format!("-mabi={}", self.abi()));
        clang.args(["-c", "-O1", "-ffreestanding", "-fno-pic", "-mno-implicit-float", "-mno-relax"]);
        let sources = [
            ("entry", "s", &*assembly),
            ("driver", "c", include_str!("driver.c")),
            ("routines", "c", include_str!("routines.c")),
        ];
        for (stem, extension, text) in sources {
            let name = format!("{stem}.{extension}");
            fs::write(self.folder.path().join(&name), text).unwrap();
            clang.arg(name);
            self.objects.push(format!("{stem}.o"));
        }
        let output = clang.output().expect("cannot run clang-22");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn link(&self, symbols: &[String]) -> Result<(), String> {
        let mut lld = self.command("ld.lld-22");
        lld.args(["--no-relax", "--error-limit=0", "-o", "program"]).args(&self.objects);
        lld.args(symbols.iter().map(|symbol| format!("--defsym={symbol}")));
        let output = lld.output().expect("cannot run ld.lld-22");
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    }

    /// For each function and script, the driver's reports, or `None` where QEMU itself aborted.
    pub fn run(&self, cases: &[(usize, &Recording)], hardware: Hardware) -> Vec<Option<Vec<u64>>> {
        let mut all = Vec::new();
        while all.len() < cases.len() {
            let rest = &cases[all.len()..];
            let output = self.emulate(rest, hardware);
            let mut words = &output[..];
            for (_, recording) in rest {
                let size = recording.report_words();
                let reports = words.chunks_exact(size).position(|report| report[0] != CALLED);
                all.push(reports.and_then(|last| words.split_off(..(last + 1) * size)).map(<[u64]>::to_vec));
                if reports.is_none() {
                    break;
                }
            }
        }
        all
    }

    fn emulate(&self, cases: &[(usize, &Recording)], Hardware { vlen, writes_ones }: Hardware) -> Vec<u64> {
        let words = cases
            .iter()
            .flat_map(|&(index, recording)| [index as u64].into_iter().chain(recording.script.iter().copied()));
        let script = self.folder.path().join("script");
        fs::write(&script, words.flat_map(u64::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let is_embedded = self.target.has_feature("zve64f") && !self.target.has_feature("zve64d");
        let xlen = xlen(self.target);
        let cpu = format!(
            "rv{xlen},{}=true,vlen={vlen},vext_spec=v1.0,Zfh=true,zbkb=true,rvv_ta_all_1s={writes_ones},rvv_ma_all_1s={writes_ones}",
            if is_embedded { "Zve64f" } else { "v" }
        );
        let mut qemu = self.command(&format!("qemu-riscv{xlen}"));
        let output =
            qemu.args(["-cpu", &cpu, "program"]).stdin(File::open(script).unwrap()).output().expect("cannot run QEMU");
        assert!(output.status.code().is_none_or(|code| code == 0), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout.chunks_exact(8).map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap())).collect()
    }
}
