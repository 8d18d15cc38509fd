//! Applies the oracles to a function and what a subject made of it.

use super::{Case, Failure, Kind, Status, Verdict};
use crate::interp::{self, Equivalence, Settings};
use crate::mir::Function;
use crate::verify::{self, Rules, Violation};

/// Who answers for the rules of LLVM's verifier.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Authority {
    /// llc has accepted both functions; where our verifier disagrees with it, ours is wrong.
    Llc,
    Ours,
}

pub(super) fn judge(case: &Case, after: Box<Function>, authority: Authority) -> Verdict {
    let before = &case.function;
    if before.same_code(&after) {
        return unchanged(case);
    }
    let status = match broken_rule(before, &after, authority) {
        Some(violation) => Failure::new(Kind::Verifier, violation.rule, violation.describe(&after)).into(),
        None => equivalence(before, &after, &case.settings),
    };
    Verdict { status, rewritten: Some(after) }
}

pub(super) fn unchanged(case: &Case) -> Verdict {
    Verdict::without_output(status(interp::is_comparable(&case.function, &case.settings)))
}

/// Whether `after` refines the case's function, well formed or not.
pub(crate) fn compare_functions(case: &Case, mut after: Function) -> Verdict {
    let status = equivalence(&case.function, &after, &case.settings);
    // Only llc's output has this key, and only there are the registers renumbered.
    if after.header.raw("alignment").is_some() && case.function.header.raw("alignment").is_none() {
        super::rewrite::restore_names(&case.function, &mut after);
    }
    Verdict { status, rewritten: (!case.function.same_code(&after)).then(|| after.into()) }
}

fn equivalence(before: &Function, after: &Function, settings: &Settings) -> Status {
    status(interp::refines(before, after, settings))
}

fn status(equivalence: Equivalence) -> Status {
    match equivalence {
        Equivalence::Refines => Status::Compared,
        Equivalence::Differs(witness) => Failure::from(*witness).into(),
        Equivalence::Inconclusive(stop) => Status::Inconclusive(stop.to_string()),
    }
}

/// The stricter rules bind the output only if the input met them.
fn broken_rule(before: &Function, after: &Function, authority: Authority) -> Option<Violation> {
    let strict = verify::verify(after, Rules::Strict);
    if strict.is_empty() {
        return None;
    }
    let basic = verify::verify(after, Rules::Llvm);
    match basic.into_iter().next() {
        Some(violation) => (authority == Authority::Ours).then_some(violation),
        None => strict.into_iter().next().filter(|_| verify::verify(before, Rules::Strict).is_empty()),
    }
}

/// A failure if a pass that keeps live intervals left a register in disconnected parts.
pub(super) fn disconnected_register(before: &Function, after: &Function) -> Option<Failure> {
    let reg = *verify::disconnected_registers(after).first()?;
    let rule = "a live interval has disconnected parts";
    verify::disconnected_registers(before)
        .is_empty()
        .then(|| Failure::new(Kind::Verifier, rule, format!("{rule}: {}", after.reg_text(reg))))
}
