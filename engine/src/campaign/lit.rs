//! A finding as a test for LLVM's own suite: it fails while the bug is there.

use super::finding::shell_words;
use crate::llvm::{LlcError, LlcPasses};
use crate::oracle::{Failure, Reduced, Subject};

pub(super) fn lit_test(subject: &Subject, failing: &Reduced) -> Result<Option<String>, LlcError> {
    let Some(llc) = subject.llc() else { return Ok(None) };
    let Reduced { case, verdict, cause } = failing;
    let target = case.function.target().llc_flags();
    let run = |passes: &[String]| {
        format!("# RUN: llc {} -verify-machineinstrs %s -o", shell_words(target.iter().chain(passes)))
    };
    let mut checks = String::new();
    let mut text = match (subject, verdict.failure().is_some_and(Failure::ends_llc)) {
        (Subject::Managers(_, pass), _) => {
            let new = LlcPasses::like_legacy(pass, case.function.target().arch()).flags();
            format!("{} %t.legacy\n{} %t.new\n# RUN: diff %t.legacy %t.new\n", run(&subject.pass_flags()), run(&new))
        }
        (_, false) => {
            // The one output known to be right is the input, as llc prints it.
            let reader = Subject::Llc(llc.clone(), LlcPasses::none());
            if let Some(printed) = reader.printed(case)? {
                checks = format!(
                    "# The checks expect the function unchanged. Update them if the fix rewrites it correctly.\n# CHECK-LABEL: name: {}\n",
                    printed.name()
                );
                checks.extend(printed.all_insts().map(|inst| format!("# CHECK: {}\n", pattern(&printed, inst))));
            }
            format!("{} - | FileCheck %s\n", run(&subject.pass_flags()))
        }
        _ => format!("{} /dev/null\n", run(&subject.pass_flags())),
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
