//! Tidies a failure of llc's passes on MIR, and makes its lit test.

use std::sync::Arc;

use super::lit_test::{Draft, Right};
use super::{flags, name};
use crate::campaign::finding::{Record, shell_words, verified};
use crate::interp;
use crate::isa::riscv;
use crate::llvm::{Invocation, Llc, LlcError, LlcFlags, LlcPasses, unless_refused};
use crate::mir::{Function, Module};
use crate::oracle::{Case, Kind, Pass, Reduced};
use crate::passes::transformations;
use crate::subjects::{Action, AnySubject, InLlc};
use crate::target::{Arch, Target};

/// With this, llc skips each pass that only optimises.
pub(super) const NO_OPTIONAL_PASSES: &str = "-opt-bisect-limit=0";

/// The same failure with the fewest flags and under a telling name, if it is one of llc on MIR.
pub(in crate::campaign) fn tidy_mir(
    subject: &AnySubject,
    failing: &Reduced,
    record: &Record,
) -> Result<Option<(AnySubject, Reduced)>, LlcError> {
    let (Some(llc), Action::Llc(invocation)) = (subject.llc(), subject.action()) else { return Ok(None) };
    let (function, mut text) = (&failing.case.function, failing.case.module().to_string());
    if let Some(new) = name::telling(record, function.name()) {
        text = name::renamed(&text, function.name(), &new);
    }
    let attempt = |flags: &LlcFlags| {
        let target = flags.spec(function.file_target().spec().release()).and_then(|spec| Target::from_spec(&spec).ok());
        let module = target.and_then(|target| Module::parse(&text, target).ok());
        let mut functions = module.into_iter().flat_map(|module| module.functions);
        let smaller = functions.next().filter(|smaller| stays_legal(function, smaller.target()));
        let Some(smaller) = smaller else { return Ok(None) };
        let invocation = Invocation { options: flags.options.clone(), ..invocation.clone() };
        let subject = InLlc::new(llc, invocation).named(subject.stage());
        let case = Case { companions: functions.collect(), ..failing.case.with_function(smaller) };
        let again = unless_refused(subject.check_one(&case))?.and_then(|verdict| Reduced::new(case, verdict));
        let same = again.filter(|again| again.cause == failing.cause);
        Ok(same.map(|same| (Arc::new(subject) as AnySubject, Reduced { is_minimal: failing.is_minimal, ..same })))
    };
    let (all, mut best) = (LlcFlags { options: invocation.options.clone(), ..function.file_target().into() }, None);
    // Every attempt that hangs costs a whole time limit.
    if failing.cause.kind != Kind::Hang {
        flags::fewest(&all, false, |flags| Ok(attempt(flags)?.map(|found| best = Some(found)).is_some()))?;
    }
    if best.is_none() && name::telling(record, function.name()).is_some() { attempt(&all) } else { Ok(best) }
}

fn stays_legal(function: &Function, smaller: Target) -> bool {
    // llc's verifier knows what each AMDGPU subtarget allows.
    smaller == function.target()
        || smaller.arch() == Arch::Amdgpu
        || interp::unmodelled(function).is_empty() && riscv::has_all_for(smaller, function)
}

/// The lit test. `fixed` are llcs that get the function right, and are no older than the subject's.
pub(in crate::campaign) fn mir_test(
    subject: &AnySubject,
    failing: &Reduced,
    record: &Record,
    fixed: &[&Arc<Llc>],
) -> Result<Option<String>, LlcError> {
    let Some(llc) = subject.llc().filter(|_| subject.program().is_none()) else { return Ok(None) };
    let (function, input) = (&failing.case.function, failing.case.module().to_string());
    let (target, own) = (function.file_target(), subject.action().invocation());
    let flags_of = |invocation: &Invocation| Ok(verified(llc.flags(target, invocation)?, invocation));
    let flags = flags_of(&own)?;
    let draft = Draft {
        record,
        input: &input,
        is_ir: false,
        function: function.name(),
        flags: &flags,
        faulty: None,
        unreadable_in: None,
    };
    let print = |llc: &Llc, flags: &[String]| llc.print(flags, "mir", &input);

    if let Some(way) = subject.action().second_way() {
        let new = flags_of(&way.invocation(&own, target))?;
        let second = format!("llc {} %s -o %t.second", shell_words(&new).replace('%', "%%"));
        let differs = print(llc, &flags)? != print(llc, &new)?;
        let runs = ["{llc} -o %t.plain", &second, "diff %t.plain %t.second"];
        return Ok(draft.write(&runs, "", Vec::new()).filter(|_| differs));
    }

    let faulty = if failing.cause.kind == Kind::Hang { None } else { print(llc, &flags)? };
    let draft = Draft { faulty: faulty.as_deref(), ..draft };
    for other in fixed {
        if let Some(output) = print(other, &flags)? {
            let expected_as = Some(format!("the output of LLVM {}", other.version()));
            return Ok(draft.test(Some(&Right { output, expected_as })));
        }
    }
    let draft = Draft { unreadable_in: fixed.first().map(|other| other.version()), ..draft };
    // An optimisation may be fixed by leaving the function alone. A pass that lowers something cannot.
    let is_one_pass = matches!(&own.passes, LlcPasses::RunPass(list) if transformations(list).count() == 1);
    if is_one_pass && faulty.is_some() {
        let skipping = Invocation { options: [&own.options[..], &[NO_OPTIONAL_PASSES.into()]].concat(), ..own.clone() };
        let verdict = unless_refused(InLlc::new(llc, skipping.clone()).check_one(&failing.case))?;
        if verdict.is_some_and(|verdict| verdict.failure().is_none() && !verdict.is_unchecked())
            && let Some(output) = print(llc, &flags_of(&skipping)?)?
        {
            let expected_as = Some("the function as it is when the pass is skipped".into());
            return Ok(draft.test(Some(&Right { output, expected_as })));
        }
    }
    let unchanged = print(llc, &flags_of(&own.with(LlcPasses::none()))?)?;
    Ok(draft.test(unchanged.map(|output| Right { output, expected_as: None }).as_ref()))
}
