//! What llc prints and cannot read back.

use std::cell::LazyCell;

use crate::analysis::DefUse;
use crate::mir::{Function, Inst, VReg, Yaml};
use crate::target::Generic;

/// Makes a function that llc printed into one that it accepts as input, without changing what it computes.
pub(crate) fn make_rereadable(function: &mut Function) {
    // From LLVM 23 on, a prologue describes the stack pointer even if none was assigned.
    let names_no_register = |&inst: &Inst| {
        function.generic(inst) == Some(Generic::CfiInstruction) && function.inst_text(inst).contains("<badreg>")
    };
    for inst in function.all_insts().filter(names_no_register).collect::<Vec<_>>() {
        function.remove(inst);
    }

    // A generic register that nothing defines is printed without its type, and the legalizer would use it again.
    let def_use = LazyCell::new(|| DefUse::new(function));
    let is_lost = |reg: VReg| function[reg].class().is_none() && def_use.defs(reg).is_empty();
    let live_ins = function.header.live_ins.iter().map(|&(reg, copy)| (reg, copy.filter(|&copy| !is_lost(copy))));
    let live_ins = live_ins.collect();
    drop(def_use);
    function.header.live_ins = live_ins;

    // llc closes the gaps that dead stack objects leave among the ids, but not in this key.
    let stack = function.frame().objects.iter().filter(|object| !object.id.fixed);
    let has_gaps = stack.zip(0..).any(|(object, position)| object.id.id != position);
    if let Some(Yaml::Map(mut keys)) = has_gaps.then(|| function.header.get("machineFunctionInfo")).flatten() {
        keys.retain(|entry| entry.0 != "scavengeFI");
        function.header.set("machineFunctionInfo", &Yaml::Map(keys));
    }
}
