//! Runs a stored finding again.

use std::path::Path;
use std::sync::Arc;

use super::case_file::{CaseFile, States};
use super::{Finding, Recurrence, plan};
use crate::interp::Settings;
use crate::llvm::{Llc, LlcError, LlcFlags, Stage, untrusted_option};
use crate::mir::Function;
use crate::oracle::{Case, Cause, Verdict};
use crate::subjects::{Action, AnySubject, InLlc, Opinion, Program, Subject, Twice};
use crate::target::Target;

impl Finding {
    /// The program that the finding was made with, if its name says that it is an llc: a result
    /// folder may come from anywhere, and must not be able to run just anything.
    pub fn own_llc(&self) -> Option<&Path> {
        let program = Path::new(&self.record.llc.as_ref()?.program);
        program.file_name()?.to_str()?.starts_with("llc").then_some(program)
    }

    /// The reduced function. It gets more start states than it needed, since those may differ between releases of mirsmith.
    pub(super) fn case(&self) -> Result<Case, String> {
        let record = &self.record;
        let settings = Settings { states: record.settings.states.max(States::DEFAULT_COUNT), ..record.settings };
        if let Action::Program { .. } = record.action {
            let target = Target::from_spec(&record.target).map_err(|error| error.to_string())?;
            return Ok(Case::new(Function::new(target, crate::llvm::name_of(&self.reduced)), settings));
        }
        let flags = LlcFlags::from(&record.target);
        let file =
            CaseFile::with_flags("reduced.mir".into(), self.reduced.clone(), flags, Some(record.target.llvm.into()));
        let mut cases = file.and_then(|file| file.cases(settings)).map_err(|error| error.to_string())?;
        let first = cases.remove(0);
        Ok(Case { companions: cases.into_iter().map(|case| case.function).collect(), ..first })
    }

    /// `options` are the user's, and take precedence over the stored ones.
    fn subject(&self, llc: Option<&Arc<Llc>>, options: &[String], target: Target) -> Result<AnySubject, String> {
        let (action, stage) =
            (&self.record.action, Stage { pass: self.record.pass.clone(), instance: self.record.instance });
        if let Action::BuiltIn(passes) = action {
            return plan::built_in(passes).map_err(|error| error.to_string());
        }
        let (llc, mut invocation) = (llc.ok_or("it needs --llc")?, action.invocation());
        let with = |options: &[String]| LlcFlags { options: options.to_vec(), ..LlcFlags::default() };
        invocation.options = with(options).or(with(&invocation.options)).options;
        let stored = &invocation.options[..invocation.options.len() - options.len()];
        if let Some(option) = untrusted_option(stored) {
            return Err(format!(
                "`{option}` could load code or touch other files, so it must be given on the command line again"
            ));
        }
        if let Some(way) = action.second_way() {
            return Ok(Arc::new(Twice { llc: llc.clone(), plain: invocation, way }));
        }
        Ok(match action {
            Action::Program { reference, .. } => {
                let source = crate::ir::Module::new(&self.ir.as_ref().ok_or("program.ll is missing")?.text);
                Program {
                    llc: llc.clone(),
                    source,
                    target,
                    invocation,
                    reference: reference.clone(),
                    checks_selection: false,
                    blamed: Some(stage),
                }
                .in_llc(llc)
            }
            _ => Arc::new(InLlc::new(llc, invocation).named(stage)),
        })
    }

    /// What `llc` makes of the reproducer today, or why it cannot be asked.
    pub(super) fn rerun(&self, llc: Option<&Arc<Llc>>, options: &[String]) -> Result<Opinion, LlcError> {
        match self.case().and_then(|case| Ok((self.subject(llc, options, case.function.file_target())?, case))) {
            Ok((subject, case)) => Ok(subject.second_opinion(&[&case])?.remove(0)),
            Err(why) => Ok(Err(why)),
        }
    }

    /// Whether the bug is still there. A finding in llc needs `llc`; one in a built-in pass ignores it.
    pub fn replay(&self, llc: Option<&Arc<Llc>>, options: &[String]) -> Result<Recurrence, LlcError> {
        let is_same = |(case, verdict): (&Case, &Verdict)| {
            Cause::of(case, verdict).is_some_and(|cause| cause.is_like(&self.record.cause))
        };
        Ok(Recurrence::of(self.rerun(llc, options)?, self.record.kind, is_same))
    }
}
