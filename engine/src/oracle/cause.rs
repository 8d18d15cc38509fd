//! Why a function fails, in terms that all hits of one bug share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Aspect, Case, Kind, Rule, Verdict, rewrite};
use crate::interp::{self, Equivalence, Symptom, Witness};
use crate::mir::{Function, MemFlags};

/// How many aspects of a rewrite a sentence names at most.
const MAX_ASPECTS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub kind: Kind,
    pub rule: Rule,
    /// For wrong or malformed code, the rewrite that is to blame. For a crash that has no other mark, what the function holds.
    pub rewrite: BTreeSet<Aspect>,
}

impl From<Rule> for Cause {
    fn from(rule: Rule) -> Cause {
        Cause { kind: rule.kind(), rule, rewrite: BTreeSet::new() }
    }
}

impl Cause {
    /// `None` unless `verdict` is a failure.
    pub fn of(case: &Case, verdict: &Verdict) -> Option<Cause> {
        let failure = verdict.failure()?;
        Some(match (&failure.witness, &verdict.rewritten) {
            (_, Some(after)) if after.origin.with_outlined_code.is_some() => {
                Cause { rewrite: rewrite::outlined_calls(after), ..failure.rule.clone().into() }
            }
            (Some(witness), Some(after)) => Cause::of_wrong_code(&case.function, after, witness),
            (None, Some(after)) if failure.kind() == Kind::Verifier => {
                Cause::of_malformed(&failure.rule, &case.function, after)
            }
            _ if failure.rule.is_anonymous() => Cause::by_contents(&failure.rule, &case.function),
            _ => failure.rule.clone().into(),
        })
    }

    /// One pass can break one rule in several of its rewrites.
    pub fn of_malformed(rule: &Rule, before: &Function, after: &Function) -> Cause {
        Cause { rewrite: rewrite::removals(before, after), ..rule.clone().into() }
    }

    /// The cause that knows a crash by its function, where its stack does not serve.
    pub fn by_contents(rule: &Rule, function: &Function) -> Cause {
        Cause { rewrite: rewrite::contents(function), ..rule.portable().into() }
    }

    /// A volatile store may merely read a value that is wrong anyway. It is part of the cause only
    /// if nothing differs once no access is volatile.
    fn of_wrong_code(before: &Function, after: &Function, witness: &Witness) -> Cause {
        let described = |rule: Rule, before, after, witness| Cause {
            rewrite: rewrite::aspects(before, after, witness),
            ..rule.into()
        };
        if witness.symptom != Symptom::Volatile {
            return described(Rule::of_witness(witness), before, after, witness);
        }
        let [plain_before, plain_after] = [before, after].map(without_volatile);
        match interp::refines(&plain_before, &plain_after, &rewrite::states_of(witness)) {
            Equivalence::Differs(other) => Cause {
                rewrite: rewrite::aspects(&plain_before, &plain_after, &other),
                ..Rule::of_witness(&other).into()
            },
            _ => described(Rule::VolatileAccess, before, after, witness),
        }
    }

    /// Whether a reduced function with this cause still shows `original`: the same rule, and no new part in the rewrite.
    pub fn is_part_of(&self, original: &Cause) -> bool {
        self.rule == original.rule && self.rewrite.is_subset(&original.rewrite)
    }

    /// Whether the two are the same, as far as that can be said of two builds of llc.
    pub fn is_like(&self, other: &Cause) -> bool {
        match (&self.rule, &other.rule) {
            (Rule::Recorded { .. }, _) | (_, Rule::Recorded { .. }) => self.kind == other.kind,
            (a, b) => a.portable() == b.portable() && (self.kind != Kind::Miscompile || self.rewrite == other.rewrite),
        }
    }

    /// The rewrite in words, if it takes only a few. Instruction selection replaces every instruction, which says nothing.
    pub fn short_rewrite(&self) -> Option<String> {
        (1..=MAX_ASPECTS).contains(&self.rewrite.len()).then(|| self.first_aspects())
    }

    fn first_aspects(&self) -> String {
        self.rewrite.iter().take(MAX_ASPECTS).map(Aspect::to_string).collect::<Vec<_>>().join(", ")
    }

    /// The same in every release of mirsmith.
    pub fn key(&self) -> String {
        self.rule.key() + &serde_json::to_string(&self.rewrite).expect("a rewrite has only string keys")
    }
}

fn without_volatile(function: &Function) -> Function {
    let mut plain = function.clone();
    for inst in function.all_insts() {
        plain[inst].memory.iter_mut().for_each(|access| access.flags.remove(MemFlags::VOLATILE));
    }
    plain
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.rule)?;
        match self.rewrite.len() {
            0 => Ok(()),
            1..=MAX_ASPECTS => write!(f, ": {}", self.first_aspects()),
            all => write!(f, ": {}, and {} more", self.first_aspects(), all - MAX_ASPECTS),
        }
    }
}
