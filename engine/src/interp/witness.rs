//! What a comparison reports.

use serde::{Deserialize, Serialize};

use super::{Settings, Stop};

#[derive(Clone, Debug)]
pub(crate) enum Equivalence {
    /// On every start state compared, of which there was at least one.
    Refines,
    Differs(Box<Witness>),
    /// No start state could be compared, or one could not be checked, for this reason.
    Inconclusive(Stop),
}

/// A start state, and the first thing that differs from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub settings: Settings,
    /// Which of the states of `settings` it is.
    pub state: u32,
    /// Each input register with its value.
    pub start: Vec<(String, String)>,
    pub symptom: Symptom,
    /// The first is the earliest. Others are further lanes, elements or words of the same event or memory.
    pub differences: Vec<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Symptom {
    /// A register or memory holds another value.
    Value,
    /// A volatile access differs, which only a trace of accesses shows.
    Volatile,
    /// A call or `S_NOP` is missing, added or out of order.
    Event,
    Trap,
    EndlessLoop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub place: String,
    /// `?` stands for undefined digits.
    pub before: String,
    pub after: String,
    #[serde(default)]
    pub fault: Fault,
    /// The instruction of the output that stored, passed or returned the wrong value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

/// How the output is wrong in one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    /// It has another defined value.
    #[default]
    Value,
    /// It has garbage where the input has a defined value.
    Undefined,
    /// It has no value there.
    Missing,
    /// It does something else at that point, or does not finish.
    Control,
    /// It uses another register than the calling convention says, or does not restore a register or a mode.
    Convention,
}

impl Witness {
    /// The differences, with neighbouring lanes or words together if they have the same values.
    pub fn runs_of_differences(&self) -> impl Iterator<Item = &[Difference]> {
        self.differences.chunk_by(|a, b| (&a.before, &a.after) == (&b.before, &b.after))
    }
}

impl Difference {
    /// Whether the two are wrong in the same place and way. Garbage is alike, whatever its bits.
    pub fn is_like(&self, other: &Difference) -> bool {
        let is_garbage = |difference: &Difference| difference.fault == Fault::Undefined;
        self.place == other.place && (self.after == other.after || is_garbage(self) && is_garbage(other))
    }
}
