//! Gives functions the `DBG_VALUE`s that a compiler would.

use crate::llvm::{Invocation, Llc, LlcError, LlcPasses, Outcome, Request};
use crate::mir::{Function, Inst};
use crate::oracle::make_rereadable;

/// Each function with debug information, unless llc fails on it. llc gets the options of `invocation`.
pub(crate) fn with_debug_info<'f>(
    llc: &Llc,
    invocation: &Invocation,
    functions: impl Iterator<Item = &'f Function>,
) -> Result<Vec<Option<Function>>, LlcError> {
    let mut functions: Vec<_> = functions.cloned().collect();
    // These are the names under which llc gets them, and so those in the IR that it prints.
    for (at, function) in functions.iter_mut().enumerate().filter(|entry| entry.1.ir().is_none()) {
        function.name = format!("f{at}");
    }
    let invocation = &invocation.with(LlcPasses::RunPass("mir-debugify".into()));
    let outcomes = llc.run_all(Request { invocation, verify: false }, &functions.iter().collect::<Vec<_>>())?;
    let described = |outcome| {
        let Outcome::Output(mut function) = outcome else { return None };
        keep_only_variables(&mut function);
        make_rereadable(&mut function);
        Some(*function)
    };
    Ok(outcomes.into_iter().map(described).collect())
}

/// Removes the `DBG_VALUE`s of registers that hold no variable: the machine's state, what an instruction defines
/// on the side, and any physical register before allocation. `mir-debugify` describes every definition.
fn keep_only_variables(function: &mut Function) {
    let (target, mut last, mut idle) = (function.target(), None, Vec::new());
    let is_allocated = function.all_insts().all(|inst| function[inst].regs().all(|it| it.reg.virt().is_none()));
    for inst in function.all_insts() {
        if !function.is_debug(inst) {
            last = Some(inst);
        } else if let Some(reg) = function[inst].reg(0).and_then(|operand| operand.reg.phys()) {
            let defines = |last: Inst| function[last].defs().any(|def| def.reg == reg.into() && !def.is_implicit());
            let is_state = target.is_reserved(reg) || target.reg_name(reg).starts_with("vcc");
            idle.extend((!is_allocated || is_state || !last.is_some_and(defines)).then_some(inst));
        }
    }
    for inst in idle {
        function.remove(inst);
    }
}
