//! Generated functions of IR, made fit for the driver. Each is called `fN` and declares global variables of its own, since the
//! interpreter places those anew for each function.

use std::ops::Range;

use crate::generate::ir::{self, PRELUDE};
use crate::target::Target;

/// What the driver stands in for.
pub(super) const CALLEES: [&str; 2] = ["small", "borrows"];

/// With V, SelectionDAG does not finish a saturating conversion to a vector of `i1`.
const HANGS: &str = "x i1> @llvm.fpto";

/// What would keep a function from being compared, and what replaces it.
const REPLACEMENTS: [(&str, &str); 5] = [
    // It returns with a privileged instruction.
    (" \"interrupt\"=\"machine\"", ""),
    // The driver has its own use for `gp` and `tp`.
    (" shadowcallstack", ""),
    ("thread_local(initialexec) ", ""),
    // The translator has no inline assembly for RISC-V.
    ("  call void asm ", "  ; call void asm "),
    // llc has no library routine for it, and says so without naming the function.
    ("@llvm.roundeven(", "@llvm.rint("),
];

/// The generator aims at these in turn, which makes frames, atomics and neighbouring accesses common.
const PASSES: [&str; 8] = ["", "", "prologepilog", "", "riscv-expand-atomic-pseudo", "", "", "riscv-load-store-opt"];

/// The declarations that all functions share.
pub(super) fn prelude() -> String {
    PRELUDE.split_inclusive('\n').filter(|line| !line.starts_with('@')).collect()
}

/// The functions `indices` of the generator, numbered from 0, but for those on which llc is known to hang.
pub(super) fn generated(target: Target, indices: Range<u64>) -> Vec<String> {
    let variables = || PRELUDE.split_inclusive('\n').filter(|line| line.starts_with('@'));
    let adapted = |(number, (index, module)): (usize, (u64, String))| {
        let definition = module[PRELUDE.len()..].replacen(&format!("@f{index}("), &format!("@f{number}("), 1);
        let text = variables().collect::<String>() + &definition;
        let text = REPLACEMENTS.iter().fold(text, |text, (from, to)| text.replace(from, to));
        let names = variables().filter_map(|line| line.split(' ').next());
        names.fold(text, |text, name| text.replace(name, &format!("{name}{number}")))
    };
    let module = |index| (index, ir::module(target, PASSES[index as usize % PASSES.len()], 1, index..index + 1));
    indices.map(module).filter(|module| !module.1.contains(HANGS)).enumerate().map(adapted).collect()
}

/// Whether the hard-float and the soft-float ABI pass the function's arguments alike. Its result and its calls have
/// only integers.
pub(super) fn has_only_integer_arguments(text: &str) -> bool {
    let header = text.lines().find(|line| line.starts_with("define")).unwrap();
    !["half %", "float %", "double %"].iter().any(|ty| header.contains(ty))
}
