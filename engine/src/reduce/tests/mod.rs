mod deltas;
mod driver;
mod llvm_tests;
mod properties;

use crate::mir::Module;

fn has_opcode(module: &Module, name: &str) -> bool {
    module.functions.iter().any(|f| f.all_insts().any(|inst| f.opcode_name(inst) == name))
}
