//! Keeps a failure of the outliner together with the functions that it shares outlined code with.

use crate::llvm::{LlcError, known};
use crate::oracle::{Case, Verdict};
use crate::subjects::AnySubject;

/// This many functions mostly make a sequence worth outlining.
const FEW: usize = 7;

fn outlined_callees(verdict: &Verdict) -> Vec<&str> {
    let output = verdict.rewritten.iter().filter(|output| output.origin.with_outlined_code.is_some());
    output.flat_map(|output| output.symbols()).filter_map(|symbol| symbol.outlined()).collect()
}

/// `checked` went through llc in one file. Which sequences are outlined depends on all of its functions, so a
/// failure gets more of them, those that share its code first, until it shows again.
pub(super) fn attach(subject: &AnySubject, checked: &mut [(Case, Verdict)]) -> Result<(), LlcError> {
    for at in 0..checked.len() {
        let own = outlined_callees(&checked[at].1);
        // Where llc has died, there is no output to say what was outlined.
        if checked[at].1.failure().is_none() || own.is_empty() && subject.name() != known::OUTLINER {
            continue;
        }
        let shares = |other: &usize| outlined_callees(&checked[*other].1).iter().any(|name| own.contains(name));
        let (mut others, mut strangers): (Vec<_>, Vec<_>) = (0..checked.len()).filter(|&it| it != at).partition(shares);
        // Generated functions that are alike follow each other.
        strangers.sort_by_key(|other| other.abs_diff(at));
        let sharing = if own.is_empty() { FEW.min(strangers.len()) } else { others.len() };
        others.extend(strangers);
        let mut counts = vec![sharing.min(FEW), sharing, others.len()];
        counts.dedup();
        for count in counts {
            checked[at].0.companions = others[..count].iter().map(|&other| checked[other].0.function.clone()).collect();
            if subject.check_one(&checked[at].0)?.kind() == checked[at].1.kind() {
                break;
            }
        }
    }
    Ok(())
}
