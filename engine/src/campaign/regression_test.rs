//! A finding as a test for LLVM's own suite: it fails while the bug is there.

use super::finding::{shell_words, verifier_flag};
use crate::llvm::{LlcError, LlcPasses, Outcome, Request};
use crate::oracle::{Failure, Reduced};
use crate::subjects::{Action, AnySubject};

pub(super) fn lit_test(subject: &AnySubject, failing: &Reduced) -> Result<Option<String>, LlcError> {
    let Some(llc) = subject.llc().filter(|_| subject.program().is_none()) else { return Ok(None) };
    let Reduced { case, verdict, cause, .. } = failing;
    let (target, own) = (case.function.file_target(), subject.action().invocation());
    let run = |invocation| -> Result<String, LlcError> {
        Ok(format!("# RUN: llc {}{} %s -o", shell_words(&llc.flags(target, invocation)?), verifier_flag(subject)))
    };
    let new_manager = own.with(LlcPasses::like_legacy(own.passes.name(), target.arch()));
    let mut checks = String::new();
    let mut text = match (subject.action(), verdict.failure().is_some_and(Failure::ends_llc)) {
        (Action::Managers(_), _) => {
            format!("{} %t.legacy\n{} %t.new\n# RUN: diff %t.legacy %t.new\n", run(&own)?, run(&new_manager)?)
        }
        (_, false) => {
            // The one output known to be right is the input, as llc prints it.
            let reading = Request { invocation: &own.with(LlcPasses::none()), verify: false };
            if let Some(Outcome::Output(printed)) = llc.run_all(reading, &[&case.function])?.pop() {
                checks = format!(
                    "# The checks expect the function unchanged. Update them if the fix rewrites it correctly.\n# CHECK-LABEL: name: {}\n",
                    printed.name()
                );
                checks.extend(printed.all_insts().map(|inst| format!("# CHECK: {}\n", pattern(&printed, inst))));
            }
            format!("{} - | FileCheck %s\n", run(&own)?)
        }
        _ => format!("{} /dev/null\n", run(&own)?),
    };
    text += &format!("\n# LLVM {}, {}: {cause}.\n", llc.version(), cause.kind);
    if let Some(witness) = verdict.failure().and_then(|failure| failure.witness.as_ref()) {
        text.extend(witness.start.iter().map(|(register, value)| format!("#   {register} = {value}\n")));
        let first = witness.differences.iter().take(1);
        text.extend(
            first.map(|wrong| format!("# Then {} is {} instead of {}.\n", wrong.place, wrong.after, wrong.before)),
        );
    }
    Ok(Some(format!("{text}{checks}{}", case.module())))
}

/// A FileCheck pattern for the opcode and the explicit operands, whatever flags and comments llc adds.
fn pattern(function: &crate::mir::Function, inst: crate::mir::Inst) -> String {
    use crate::mir::Operand;
    let sources = function[inst].explicit().iter().skip_while(|operand| operand.reg().is_some_and(|reg| reg.is_def()));
    let sources = sources.filter_map(|operand| match operand {
        Operand::Reg(reg) => Some(format!("{{{{[a-z -]*}}}}{}", function.reg_text(reg.reg))),
        Operand::Imm(_) | Operand::Block(_) => Some(function.operand_text(operand)),
        _ => None,
    });
    let sources: Vec<_> = sources.collect();
    format!("{}{}{}", function.opcode_name(inst), if sources.is_empty() { "" } else { " " }, sources.join("{{.*}}, "))
}
