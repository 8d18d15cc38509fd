//! What a failure breaks. Keys and comparisons use these values; the sentences are only for people.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::interp::{Fault, Symptom, Witness};
use crate::llvm::{Abort, Death, Frame, Stack};

/// The way in which a pass failed. The order of the kinds has no meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The output does not do what the input does.
    Miscompile,
    /// The output is not well formed.
    Verifier,
    /// The pass crashed, panicked or reported an error.
    Crash,
    /// The pass went over its limit on time or memory.
    Hang,
    /// The pass broke another promise, such as keeping an analysis valid.
    Invariant,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Kind::Miscompile => "miscompile",
            Kind::Verifier => "verifier",
            Kind::Crash => "crash",
            Kind::Hang => "hang",
            Kind::Invariant => "invariant",
        })
    }
}

/// One of our own rules. Only its key tells it from others, so its sentence can be reworded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Named {
    pub key: String,
    pub sentence: String,
}

impl Named {
    pub fn new(key: &str, sentence: impl ToString) -> Named {
        Named { key: key.to_owned(), sentence: sentence.to_string() }
    }
}

impl PartialEq for Named {
    fn eq(&self, other: &Named) -> bool {
        self.key == other.key
    }
}

impl Eq for Named {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    /// The output computes something else. Whether that is stored, passed on or ends a loop is chance.
    WrongValue,
    /// The output leaves undefined what the input defines.
    UndefinedValue,
    /// Nothing differs but a volatile access.
    VolatileAccess,
    Trap,
    Llc {
        death: Death,
        frames: Vec<Frame>,
    },
    /// llc ends only in its new pass manager.
    NewManager {
        death: Death,
        frames: Vec<Frame>,
    },
    ManagersDiffer,
    /// A rule of our verifier.
    Verifier(Named),
    Invariant(Named),
    Panic {
        file: String,
        gist: String,
    },
    /// The sentence that an earlier release stored, where its files no longer tell more.
    Recorded {
        kind: Kind,
        sentence: String,
    },
}

impl Rule {
    pub fn of_witness(witness: &Witness) -> Rule {
        match witness.symptom {
            Symptom::Trap => Rule::Trap,
            _ if witness.differences.first().is_some_and(|first| first.fault == Fault::Undefined) => {
                Rule::UndefinedValue
            }
            _ => Rule::WrongValue,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Rule::WrongValue | Rule::UndefinedValue | Rule::VolatileAccess | Rule::Trap => Kind::Miscompile,
            Rule::Llc { death, .. } | Rule::NewManager { death, .. } => match death {
                Death::Verifier(_) => Kind::Verifier,
                _ if death.is_hang() => Kind::Hang,
                _ => Kind::Crash,
            },
            Rule::Verifier(_) => Kind::Verifier,
            Rule::ManagersDiffer | Rule::Invariant(_) => Kind::Invariant,
            Rule::Panic { .. } => Kind::Crash,
            Rule::Recorded { kind, .. } => *kind,
        }
    }

    /// The rule without the frame offsets, which hold only for one build of llc.
    pub fn portable(&self) -> Rule {
        let mut rule = self.clone();
        if let Rule::Llc { frames, .. } | Rule::NewManager { frames, .. } = &mut rule {
            frames.retain(|frame| matches!(frame, Frame::Named(_)));
        }
        rule
    }

    /// Whether any number of bugs would show just so: a signal without a stack.
    pub fn is_anonymous(&self) -> bool {
        matches!(self, Rule::Llc { death: Death::Signal(_), frames } if frames.is_empty())
    }

    /// The same in every release of mirsmith.
    pub fn key(&self) -> String {
        match self {
            Rule::Verifier(named) => format!("verifier {}", named.key),
            Rule::Invariant(named) => format!("invariant {}", named.key),
            _ => serde_json::to_string(self).expect("a rule has only string keys"),
        }
    }
}

impl From<&Abort> for Rule {
    fn from(abort: &Abort) -> Rule {
        Rule::Llc { death: abort.death.clone(), frames: abort.frames.clone() }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rule::WrongValue => f.write_str("wrong result"),
            Rule::UndefinedValue => f.write_str("undefined result"),
            Rule::VolatileAccess => f.write_str("a volatile access changes"),
            Rule::Trap => f.write_str("the output traps"),
            Rule::Llc { death, frames } => write!(f, "{death}{}", Stack(frames)),
            Rule::NewManager { death, frames } => write!(f, "new pass manager only: {death}{}", Stack(frames)),
            Rule::ManagersDiffer => f.write_str("the two pass managers print different code"),
            Rule::Verifier(named) | Rule::Invariant(named) => f.write_str(&named.sentence),
            Rule::Panic { file, gist } => write!(f, "panic in {file}: {gist}"),
            Rule::Recorded { sentence, .. } => f.write_str(sentence),
        }
    }
}
