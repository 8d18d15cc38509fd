//! Applies the oracles to a function and what a pass made of it.

use super::{Case, Caveat, Failure, Named, Reason, Rule, Status, Verdict, guarded, rewrite};
use crate::interp::{self, Equivalence, Stop};
use crate::llvm::{Death, Outcome};
use crate::mir::{Function, Property};
use crate::target::InstFlags;
use crate::verify::{self, Rules, Violation};

/// Who answers for the rules of LLVM's verifier.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Authority {
    /// llc has accepted both functions; where our verifier disagrees with it, ours is wrong.
    Llc,
    Ours,
    /// The user has turned the verifier off.
    Nobody,
}

pub(crate) fn judge(case: &Case, after: Box<Function>, authority: Authority) -> Verdict {
    if case.function.same_code(&after) {
        return unchanged(case);
    }
    if after.header.is(Property::FailedIsel) {
        return selection(case, after);
    }
    match well_formed(&case.function, &after, authority) {
        Err(violation) => Verdict::with_output(broken(&violation, &after), after),
        Ok(caveat) => Verdict { caveat, ..Verdict::with_output(behaviour(case, &after), after) },
    }
}

/// The verdict on the meaning alone. Where GlobalISel gave up, only agreement counts.
pub(crate) fn selection(case: &Case, after: Box<Function>) -> Verdict {
    match behaviour(case, &after) {
        Status::Failed(_) | Status::Inconclusive(_) if after.header.is(Property::FailedIsel) => {
            Verdict::without_output(Status::Unknown(Reason::UnsupportedByGlobalIsel))
        }
        status => Verdict::with_output(status, after),
    }
}

pub(crate) fn unchanged(case: &Case) -> Verdict {
    Verdict::without_output(status(interp::is_comparable(&case.function, &case.settings), &[&case.function]))
}

/// Whether `after` refines the case's function, well formed or not.
pub(crate) fn behaviour(case: &Case, after: &Function) -> Status {
    status(interp::refines(&case.function, after, &case.settings), &[&case.function, after])
}

/// The same as a verdict, for a function from a file.
pub(crate) fn compare_functions(case: &Case, mut after: Function) -> Verdict {
    let status = behaviour(case, &after);
    // Only llc's output has this key, and only there are the registers renumbered.
    if after.header.raw("alignment").is_some() && case.function.header.raw("alignment").is_none() {
        rewrite::restore_names(&case.function, &mut after);
    }
    Verdict { status, rewritten: (!case.function.same_code(&after)).then(|| after.into()), caveat: None }
}

fn status(equivalence: Equivalence, functions: &[&Function]) -> Status {
    let stop = match equivalence {
        Equivalence::Refines => return Status::Compared,
        Equivalence::Differs(witness) => return Failure::from(*witness).into(),
        Equivalence::Inconclusive(stop) => stop,
    };
    // A run ends at its first opcode without a model. Whoever wants to add them needs to know all.
    let inner = if let Stop::Output(inner) = &stop { inner } else { &stop };
    let blamed: Option<&str> = match inner {
        Stop::Unmodelled(what) => Some(what),
        Stop::Rewritten(opcode) => Some(opcode),
        _ => None,
    };
    if let Some(what) = blamed {
        let mut opcodes: Vec<_> = functions.iter().flat_map(|function| interp::unmodelled(function)).collect();
        opcodes.sort();
        opcodes.dedup();
        if opcodes.iter().any(|opcode| opcode == what) {
            return Status::Inconclusive(Reason::Unmodelled(opcodes));
        }
    }
    Status::Inconclusive(Reason::Stopped(stop))
}

/// The stricter rules bind the output only if the input met them.
fn well_formed(before: &Function, after: &Function, authority: Authority) -> Result<Option<Caveat>, Violation> {
    if authority == Authority::Nobody {
        return Ok(Some(Caveat::NotVerified));
    }
    // They are about selected code, so a generic input that has the same flaw would seem to meet them.
    let is_generic = before.all_insts().any(|inst| before.desc(inst).is(InstFlags::GENERIC));
    let rules = if is_generic { Rules::Llvm } else { Rules::Strict };
    let Some(strict) = verify::verify(after, rules).into_iter().next() else { return Ok(None) };
    match verify::verify(after, Rules::Llvm).into_iter().next() {
        Some(basic) if authority == Authority::Ours => Err(basic),
        Some(_) => Ok(Some(Caveat::VerifiersDisagree)),
        None if verify::verify(before, Rules::Strict).is_empty() => Err(strict),
        None => Ok(Some(Caveat::InputNotStrict)),
    }
}

pub(crate) fn rule_of(violation: &Violation) -> Rule {
    Rule::Verifier(Named::new(violation.broken.key(), violation.broken))
}

pub(crate) fn broken(violation: &Violation, function: &Function) -> Failure {
    Failure::new(rule_of(violation), violation.describe(function))
}

/// A failure if a pass that keeps live intervals left a register in disconnected parts.
pub(crate) fn disconnected_register(before: &Function, after: &Function) -> Option<Failure> {
    let reg = *verify::disconnected_registers(after).first()?;
    let rule = Rule::Verifier(Named::new("disconnected-interval", "a live interval has disconnected parts"));
    let detail = format!("{rule}: {}", after.reg_text(reg));
    verify::disconnected_registers(before).is_empty().then(|| Failure::new(rule, detail))
}

/// Runs a pass that lives in this process, on an input that verifies.
pub(crate) fn in_process(case: &Case, check: impl FnOnce() -> Verdict) -> Verdict {
    match verify::verify(&case.function, Rules::Llvm).first() {
        Some(violation) => Verdict::without_output(Status::Rejected(violation.broken.to_string())),
        None => guarded(check).unwrap_or_else(Verdict::without_output),
    }
}

/// The verdict on what became of a function in llc.
pub(crate) fn outcome(case: &Case, outcome: Outcome, authority: Authority) -> Verdict {
    let abort = match outcome {
        Outcome::Output(after) => return judge(case, after, authority),
        Outcome::Rejected(why) => return Verdict::without_output(Status::Rejected(why)),
        Outcome::Unreadable(why) => return Verdict::without_output(Status::Unknown(Reason::Unreadable(why))),
        Outcome::Aborted(abort) => abort,
    };
    Verdict::without_output(match &abort.death {
        // llc applies this rule once live intervals exist, so it may be the input that breaks it.
        Death::Verifier(rule)
            if rule.contains("connected components") && !verify::disconnected_registers(&case.function).is_empty() =>
        {
            Status::Rejected(rule.clone())
        }
        death if death.is_unsupported_by_global_isel() => Status::Unknown(Reason::UnsupportedByGlobalIsel),
        // llc goes on without a feature that it does not know, and then rightly refuses what needs it.
        Death::Fatal(_) | Death::Error(_) if abort.log.contains("is not a recognized feature") => {
            Status::Rejected(abort.log.lines().find(|line| line.contains("recognized")).unwrap_or_default().to_owned())
        }
        _ => Failure::from(abort).into(),
    })
}

/// For a failure, gives the registers of what llc made of the case's MIR the numbers that they had there.
pub(crate) fn with_input_names(case: &Case, mut verdict: Verdict) -> Verdict {
    if let (Status::Failed(_), Some(after)) = (&verdict.status, &mut verdict.rewritten) {
        rewrite::restore_names(&case.function, after);
    }
    verdict
}
