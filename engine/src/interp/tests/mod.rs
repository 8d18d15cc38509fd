//! The rules of the machine. Each is written once, in a small assembly language, and tested on every backend.

mod basics;
mod calls;
mod memory;
mod uninterpreted;

use super::{Equivalence, Settings, Stop, refines};
use crate::mir::Function;
use crate::target::Target;
use crate::testing;

/// `A` and `B` are the integer arguments and `P` and `Q` the pointers. `T` is a temporary, and `S` is callee-saved.
const REGISTERS: [(char, &str, &str); 6] = [
    ('A', "$x10", "$vgpr0"),
    ('B', "$x11", "$vgpr1"),
    ('P', "$x12", "$vgpr2_vgpr3"),
    ('Q', "$x13", "$vgpr4_vgpr5"),
    ('T', "$x5", "$vgpr6"),
    ('S', "$x9", "$vgpr40"),
];

/// Each mnemonic on RISC-V and on AMDGPU. `{0}` is its first operand, and `|` separates instructions.
const MNEMONICS: &[(&str, &str, &str)] = &[
    ("li", "{0} = ADDI $x0, {1}", "{0} = V_MOV_B32_e32 {1}"),
    ("mv", "{0} = COPY {1}", "{0} = COPY {1}"),
    ("addi", "{0} = ADDI {1}, {2}", "{0} = V_ADD_U32_e64 {1}, {2}, 0"),
    ("andi", "{0} = ANDI {1}, {2}", "{0} = V_AND_B32_e64 {1}, {2}"),
    ("srli", "{0} = SRLI {1}, {2}", "{0} = V_LSHRREV_B32_e64 {2}, {1}"),
    ("sext8", "{0} = SEXT_B {1}", "{0} = V_BFE_I32_e64 {1}, 0, 8"),
    ("load", "{0} = LW {1}, {2}", "{0} = GLOBAL_LOAD_DWORD {1}, {2}, 0"),
    ("loadp", "{0} = LX {1}, 0", "{0} = GLOBAL_LOAD_DWORDX2 {1}, 0, 0"),
    ("store", "SW {0}, {1}, {2}", "GLOBAL_STORE_DWORD {1}, {0}, {2}, 0"),
    ("la", "{0} = PseudoLLA {1}", "$sgpr4_sgpr5 = SI_PC_ADD_REL_OFFSET {1}, {1}|{0} = COPY $sgpr4_sgpr5"),
    // An access to the frame through a register or a frame index.
    ("reload", "{0} = LW {1}, {2}", "{0} = SCRATCH_LOAD_DWORD {1}, {2}, 0"),
    ("spill", "SW {0}, {1}, {2}", "SCRATCH_STORE_DWORD {0}, {1}, {2}, 0"),
    ("spillp", "SX {0}, {1}, {2}", "SCRATCH_STORE_DWORD {0}, {1}, {2}, 0"),
    // A frame of 32 bytes, and the address of a byte in it.
    ("enter", "$x2 = frame-setup ADDI $x2, -32", "$sgpr32 = frame-setup S_ADD_I32 $sgpr32, 2048"),
    ("leave", "$x2 = ADDI $x2, 32", "$sgpr32 = S_ADD_I32 $sgpr32, -2048"),
    (
        "local",
        "{0} = ADDI $x2, {1}",
        "{0} = V_LSHRREV_B32_e64 6, $sgpr32|{0} = V_ADD_U32_e64 {0}, -32, 0|{0} = V_ADD_U32_e64 {0}, {1}, 0",
    ),
    (
        "argument",
        "ADJCALLSTACKDOWN 16, 0|SW {0}, $x2, 0",
        "BUFFER_STORE_DWORD_OFFSET {0}, $private_rsrc_reg, $sgpr32, 0, 0, 0 :: (store (s32), addrspace 5)",
    ),
    (
        "alloca",
        "$x2 = ADDI $x2, -16|{0} = COPY $x2",
        "{0} = V_LSHRREV_B32_e64 6, $sgpr32|$sgpr32 = S_ADD_I32 $sgpr32, 1024",
    ),
    // The address that `alloca` would give, with the stack pointer left where it is.
    ("beyond", "{0} = ADDI $x2, -16", "{0} = V_LSHRREV_B32_e64 6, $sgpr32"),
    // The callee takes `A` and returns it. The return address is kept in a register that it preserves.
    (
        "call",
        "%9:gpr = COPY $x1|PseudoCALL {0}, csr_ilp32d_lp64d, implicit $x10, implicit-def $x10|$x1 = COPY %9",
        "%9:sreg_64 = SI_CALL undef $sgpr4_sgpr5, {0}, csr_amdgpu, implicit $vgpr0, implicit-def $vgpr0",
    ),
    ("ret", "PseudoRET implicit {0}", "SI_RETURN implicit {0}"),
    ("bne", "$x6 = ADDI $x0, {1}|BNE {0}, $x6, {2}", "V_CMP_NE_U32_e32 {1}, {0}|S_CBRANCH_VCCNZ {2}"),
    (
        "fmul",
        "$f0_f = FMV_W_X {0}|$f0_f = {1} FMUL_S $f0_f, $f0_f, 0|{0} = FMV_X_W $f0_f",
        "{0} = {1} V_MUL_F32_e32 {0}, {0}",
    ),
    ("round", "WriteFRMImm {0}", "S_ROUND_MODE {0}"),
    // These have no model: two functions, a store, and a side effect.
    ("pure", "{0} = SHA256SIG0 {1}", "{0} = V_CVT_OFF_F32_I4_e32 {1}"),
    ("other", "{0} = SHA256SIG1 {1}", "{0} = V_SAT_PK_U8_I16_e32 {1}"),
    ("amo", "HSV_W {0}, {1}", "GLOBAL_STORE_DWORD_ADDTID {0}, 0, 0"),
    ("effect", "FENCE_I", "S_ICACHE_INV"),
    ("asm", "INLINEASM &{0}, {1}, 10, def {2}, 9, {3}", "INLINEASM &{0}, {1}, 10, def {2}, 9, {3}"),
];

/// The IR and the keys that both functions of a comparison have.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    ir: &'a str,
    keys: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Refines,
    Differs,
    Rewritten,
}

/// A statement is `mnemonic operands :: memory operands`, or MIR. They are separated by `;`.
fn expand(statement: &str, target: Target) -> String {
    let (is_gpu, is_rv32) = (target.spec().triple.starts_with("amd"), target.spec().triple == "riscv32");
    let (code, memory) = statement.split_at(statement.find(" ::").unwrap_or(statement.len()));
    let (mnemonic, operands) = code.split_once(' ').unwrap_or((code, ""));
    let Some(row) = MNEMONICS.iter().find(|row| row.0 == mnemonic) else { return statement.into() };
    let mut text = if is_gpu { row.2 } else { row.1 }.to_owned();
    for (operand, position) in operands.split(", ").zip(0..) {
        let register = REGISTERS.iter().find(|row| operand == row.0.to_string());
        text = text
            .replace(&format!("{{{position}}}"), register.map_or(operand, |row| if is_gpu { row.2 } else { row.1 }));
    }
    let size = if is_rv32 { 'W' } else { 'D' };
    text.replace("LX ", &format!("L{size} ")).replace("SX ", &format!("S{size} ")).replace('|', "\n    ") + memory
}

impl Context<'_> {
    fn function(self, code: &str, target: Target) -> Function {
        let statements = String::from("liveins: A, B, P, Q");
        let is_gpu = target.spec().triple.starts_with("amd");
        let live_ins =
            REGISTERS.iter().fold(statements, |text, row| text.replace(row.0, if is_gpu { row.2 } else { row.1 }));
        let body: String =
            code.split(';').map(|statement| format!("    {}\n", expand(statement.trim(), target))).collect();
        let ir = if self.ir.is_empty() {
            String::new()
        } else {
            format!("--- |\n  {}\n...\n---\n", self.ir.replace('\n', "\n  "))
        };
        testing::parse(
            target,
            &format!("{ir}name: f\ntracksRegLiveness: true\n{}\nbody: |\n  bb.0:\n    {live_ins}\n{body}", self.keys),
        )
    }

    #[track_caller]
    fn check(self, before: &str, after: &str, expected: Verdict) {
        self.check_each(before, after, |verdict| verdict == Some(expected));
    }

    /// `None` stands for an inconclusive comparison.
    #[track_caller]
    fn check_each(self, before: &str, after: &str, is_expected: impl Fn(Option<Verdict>) -> bool) {
        let riscv = |triple| Target::new(triple, "", "+m,+a,+d,+zbb,+zknh", 22).unwrap();
        for target in [riscv("riscv64"), riscv("riscv32"), testing::amdgpu("gfx900", 22)] {
            let settings = Settings { states: 32, ..Settings::default() };
            let outcome = refines(&self.function(before, target), &self.function(after, target), &settings);
            let verdict = match outcome {
                Equivalence::Refines => Some(Verdict::Refines),
                Equivalence::Differs(_) => Some(Verdict::Differs),
                Equivalence::Inconclusive(Stop::Rewritten(_)) => Some(Verdict::Rewritten),
                Equivalence::Inconclusive(_) => None,
            };
            assert!(is_expected(verdict), "{target:?}: {outcome:#?}");
        }
    }
}

#[track_caller]
fn check(before: &str, after: &str, expected: Verdict) {
    Context::default().check(before, after, expected);
}
