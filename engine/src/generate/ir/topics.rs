//! The kinds of code that a function may draw from. Each function has a random few, and a pass that is aimed
//! at gets those that it acts on.

use arbitrary::Unstructured;

use crate::generate::Choose;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Floats,
    Vectors,
    OddWidths,
    Branches,
    /// Calls, and objects on the stack.
    Frames,
    /// A return near the entry, which needs no frame.
    EarlyReturn,
    /// Objects that are alive for a part of the function.
    Lifetimes,
    /// Inline assembly that takes most registers away.
    Pressure,
    /// Inline assembly that is too long for a plain branch to cross.
    FarBranches,
    /// Volatile accesses, copies and fills, globals, and AMDGPU's other address spaces.
    Memory,
    /// With fences and barriers.
    Atomics,
    /// 64-bit accesses next to each other.
    Pairs,
    /// Moves between lanes, and whole-wave code.
    Lanes,
    /// Kills and demotes, where the function is a pixel shader.
    Pixels,
    /// In a pixel shader, whole-quad code in place of those.
    Quads,
    /// The same operation on swapped inputs.
    Twins,
    /// Conversions with a rounding mode of their own.
    Modes,
    SmallCode,
    Unwinding,
    Patching,
    Tracing,
    /// Values that are kept alive for a debugger.
    FakeUses,
    /// Kernel arguments that arrive in registers.
    Preloading,
}

/// How many functions in 100 have the topic, and the passes for which nearly all do.
#[rustfmt::skip]
const ODDS: [(Topic, u32, &[&str]); 23] = [
    (Topic::Floats, 25, &[]),
    (Topic::Vectors, 30, &[]),
    (Topic::OddWidths, 25, &[]),
    (Topic::Branches, 35, &["branch-relaxation", "si-fix-sgpr-copies", "machinelicm", "si-wqm", "si-insert-waitcnts", "machine-latecleanup", "amdgpu-pre-ra-long-branch-reg"]),
    (Topic::Frames, 12, &[
        "prologepilog", "shrink-wrap", "cfi-fixup", "riscv-push-pop-opt", "riscv-move-merge", "si-lower-sgpr-spills",
        "stack-coloring", "localstackalloc", "machine-latecleanup",
    ]),
    (Topic::EarlyReturn, 15, &["shrink-wrap", "cfi-fixup"]),
    (Topic::Lifetimes, 40, &["stack-coloring"]),
    (Topic::Pressure, 8, &["stack-slot-coloring", "machinelicm", "si-lower-sgpr-spills", "remove-loads-into-fake-uses"]),
    (Topic::FarBranches, 3, &["branch-relaxation", "amdgpu-pre-ra-long-branch-reg"]),
    (Topic::Memory, 20, &["si-insert-waitcnts", "si-memory-legalizer"]),
    (Topic::Atomics, 8, &["si-insert-waitcnts", "si-memory-legalizer", "riscv-expand-atomic-pseudo", "riscv-dead-defs"]),
    (Topic::Pairs, 4, &["riscv-load-store-opt", "riscv-prera-zilsd-opt", "si-load-store-opt"]),
    (Topic::Lanes, 6, &["gcn-dpp-combine", "si-wqm", "si-pre-allocate-wwm-regs"]),
    (Topic::Pixels, 50, &["si-wqm", "si-late-branch-lowering"]),
    (Topic::Quads, 20, &[]),
    (Topic::Twins, 10, &["machine-cse"]),
    (Topic::Modes, 1, &["si-mode-register"]),
    (Topic::SmallCode, 0, &["machine-outliner", "riscv-make-compressible"]),
    (Topic::Unwinding, 10, &["cfi-fixup"]),
    (Topic::Patching, 1, &["patchable-function"]),
    (Topic::Tracing, 1, &["xray-instrumentation"]),
    (Topic::FakeUses, 2, &["remove-loads-into-fake-uses"]),
    (Topic::Preloading, 3, &["amdgpu-preload-kern-arg-prolog"]),
];

#[derive(Clone, Copy)]
pub(super) struct Topics(u32);

impl Topics {
    pub fn draw(pass: &str, u: &mut Unstructured) -> Topics {
        let drawn = ODDS.iter().filter(|(_, usual, passes)| u.chance(if passes.contains(&pass) { 90 } else { *usual }));
        Topics(drawn.fold(0, |set, row| set | 1 << row.0 as u32))
    }

    pub fn has(self, topic: Topic) -> bool {
        self.0 >> topic as u32 & 1 != 0
    }
}
