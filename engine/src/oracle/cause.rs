//! Why a function fails, in terms that all hits of one bug share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Case, Kind, Verdict, rewrite};
use crate::interp::Symptom;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub kind: Kind,
    /// The verifier's rule, the invariant or the stack; for wrong code, how it shows.
    pub rule: String,
    /// For wrong code, the rewrite that is to blame.
    pub rewrite: BTreeSet<String>,
}

impl Cause {
    /// `None` unless `verdict` is a failure.
    pub fn of(case: &Case, verdict: &Verdict) -> Option<Cause> {
        let failure = verdict.failure()?;
        let mut cause = Cause { kind: failure.kind, rule: failure.rule.clone(), rewrite: BTreeSet::new() };
        if let (Some(witness), Some(after)) = (&failure.witness, &verdict.rewritten) {
            let culprit = rewrite::culprit(&case.function, after, witness);
            // Whether a wrong value is stored, passed to a call, ends a loop or skips a volatile access is chance.
            let rule = match witness.symptom {
                Symptom::Volatile if culprit.edits_a_volatile_access => "a volatile access changes",
                Symptom::Trap => "the output traps",
                _ => "wrong result",
            };
            (cause.rule, cause.rewrite) = (rule.into(), culprit.phrases);
        }
        Some(cause)
    }

    /// Whether a reduced function with this cause still shows `original`: the same rule, and no new part in the rewrite.
    pub fn is_part_of(&self, original: &Cause) -> bool {
        (self.kind, &self.rule) == (original.kind, &original.rule) && self.rewrite.is_subset(&original.rewrite)
    }

    /// The rewrite's phrases, with the circumstances last.
    fn phrases(&self) -> impl Iterator<Item = &String> {
        let is_circumstance = |phrase: &&String| phrase.starts_with("on ") || phrase.starts_with("across ");
        self.rewrite
            .iter()
            .filter(move |phrase| !is_circumstance(phrase))
            .chain(self.rewrite.iter().filter(is_circumstance))
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.rule)?;
        self.phrases()
            .enumerate()
            .try_for_each(|(index, phrase)| write!(f, "{}{phrase}", if index == 0 { ": " } else { ", " }))
    }
}
