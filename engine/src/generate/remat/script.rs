//! Operation sequences, and their form as comments in a MIR file.
//!
//! An operation names registers and blocks by their numbers in the file, and is skipped if they are
//! not there. Every other number counts round the things that exist when its turn comes. So a
//! script fits any function, and keeps its meaning while a reducer deletes what it does not name.

use std::fmt::{self, Display, Formatter};

const PREFIX: &str = "# REMAT:";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Script {
    pub operations: Vec<Operation>,
}

/// `%5/1`: of `%5` and its copies, the second oldest that is not deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instance {
    pub reg: u32,
    pub nth: u32,
}

/// `%5@1`: the second instruction that names `%5` or a copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mention {
    pub reg: u32,
    pub nth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Before(Mention),
    StartOf(u32),
    EndOf(u32),
}

/// A block stands for its last region. A dependency is copied unless `kept` has an instance to read
/// in its place. `to` counts among the instances other than `from`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    CopyInto {
        root: Instance,
        block: u32,
        kept: Vec<Instance>,
    },
    CopyAt {
        root: Instance,
        place: Place,
        kept: Vec<Instance>,
    },
    TransferUser {
        from: Instance,
        to: u32,
        user: u32,
    },
    TransferRegion {
        from: Instance,
        to: u32,
        block: u32,
    },
    Move {
        inst: Mention,
        place: Place,
    },
    Update,
    Attach,
    /// Rollbackers count from the oldest.
    Rollback(u32),
    Detach(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: `{text}` is not an operation of the rematerializer")]
pub(crate) struct ScriptError {
    pub line: usize,
    pub text: String,
}

impl Script {
    /// The script in the comments of a MIR file, if it has one.
    pub fn parse(file_text: &str) -> Result<Option<Script>, ScriptError> {
        let mut script = None::<Script>;
        for (line, text) in (1..).zip(file_text.lines()) {
            let Some(text) = text.trim_start_matches('\u{feff}').strip_prefix(PREFIX).map(str::trim) else { continue };
            let operations = &mut script.get_or_insert_default().operations;
            if !text.is_empty() {
                operations.push(Operation::parse(text).ok_or_else(|| ScriptError { line, text: text.into() })?);
            }
        }
        Ok(script)
    }

    /// Simpler scripts, the boldest first: without a run of operations, then with a simpler one.
    pub fn smaller(&self) -> Vec<Script> {
        let count = self.operations.len();
        let splice = |start: usize, length: usize, with: Option<Operation>| {
            let mut operations = self.operations.clone();
            operations.splice(start..count.min(start + length), with);
            Script { operations }
        };
        let lengths = std::iter::successors(Some(count), |&length| Some(length / 2)).take_while(|&length| length > 0);
        let cuts = lengths.flat_map(|length| (0..count).step_by(length).map(move |start| splice(start, length, None)));
        let simpler = (0..count)
            .flat_map(|at| self.operations[at].simpler().into_iter().map(move |new| splice(at, 1, Some(new))));
        cuts.chain(simpler).collect()
    }
}

impl Operation {
    /// The register that it copies or takes users from.
    pub(super) fn root(&self) -> Option<u32> {
        match self {
            Operation::CopyInto { root, .. } | Operation::CopyAt { root, .. } => Some(root.reg),
            Operation::TransferUser { from, .. } | Operation::TransferRegion { from, .. } => Some(from.reg),
            _ => None,
        }
    }

    fn kept_mut(&mut self) -> Option<&mut Vec<Instance>> {
        if let Operation::CopyInto { kept, .. } | Operation::CopyAt { kept, .. } = self { Some(kept) } else { None }
    }

    /// The numbers that count round.
    fn counts_mut(&mut self) -> Vec<&mut u32> {
        fn of_place(place: &mut Place) -> Option<&mut u32> {
            if let Place::Before(mention) = place { Some(&mut mention.nth) } else { None }
        }
        match self {
            Operation::CopyInto { root, .. } => vec![&mut root.nth],
            Operation::CopyAt { root: Instance { nth, .. }, place, .. }
            | Operation::Move { inst: Mention { nth, .. }, place } => {
                [nth].into_iter().chain(of_place(place)).collect()
            }
            Operation::TransferUser { from, to, user } => vec![&mut from.nth, to, user],
            Operation::TransferRegion { from, to, .. } => vec![&mut from.nth, to],
            Operation::Rollback(nth) | Operation::Detach(nth) => vec![nth],
            Operation::Update | Operation::Attach => Vec::new(),
        }
    }

    fn simpler(&self) -> Vec<Operation> {
        let without_kept = (0..).map_while(|index| {
            let mut simpler = self.clone();
            simpler.kept_mut().filter(|kept| index < kept.len())?.remove(index);
            Some(simpler)
        });
        let zeroed = (0..).map_while(|index| {
            let mut simpler = self.clone();
            **simpler.counts_mut().get_mut(index)? = 0;
            Some(simpler)
        });
        without_kept.chain(zeroed).filter(|simpler| simpler != self).collect()
    }

    fn parse(text: &str) -> Option<Operation> {
        let numbered = |word: &str, separator: char| {
            let (reg, nth) = word.strip_prefix('%')?.split_once(separator).unwrap_or((&word[1..], "0"));
            reg.parse().ok().zip(nth.parse().ok())
        };
        let instance = |word: &str| numbered(word, '/').map(|(reg, nth)| Instance { reg, nth });
        let mention = |word: &str| numbered(word, '@').map(|(reg, nth)| Mention { reg, nth });
        let block = |word: &str| word.strip_prefix("bb.")?.parse().ok();
        let place = |preposition, word| match preposition {
            "before" => mention(word).map(Place::Before),
            "starting" => block(word).map(Place::StartOf),
            "ending" => block(word).map(Place::EndOf),
            _ => None,
        };
        let kept = |words: &[&str]| match words {
            [] => Some(Vec::new()),
            ["with", kept @ ..] => kept.iter().map(|word| instance(word)).collect(),
            _ => None,
        };
        Some(match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["copy", root, "into", at, ref rest @ ..] => {
                Operation::CopyInto { root: instance(root)?, block: block(at)?, kept: kept(rest)? }
            }
            ["copy", root, preposition, at, ref rest @ ..] => {
                Operation::CopyAt { root: instance(root)?, place: place(preposition, at)?, kept: kept(rest)? }
            }
            ["transfer", from, "to", to, "user", user] => {
                Operation::TransferUser { from: instance(from)?, to: to.parse().ok()?, user: user.parse().ok()? }
            }
            ["transfer", from, "to", to, "in", at] => {
                Operation::TransferRegion { from: instance(from)?, to: to.parse().ok()?, block: block(at)? }
            }
            ["move", inst, preposition, at] => Operation::Move { inst: mention(inst)?, place: place(preposition, at)? },
            ["update"] => Operation::Update,
            ["attach"] => Operation::Attach,
            ["rollback", nth] => Operation::Rollback(nth.parse().ok()?),
            ["detach", nth] => Operation::Detach(nth.parse().ok()?),
            _ => return None,
        })
    }
}

impl Display for Script {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.operations.is_empty() {
            return writeln!(f, "{PREFIX}");
        }
        self.operations.iter().try_for_each(|operation| writeln!(f, "{PREFIX} {operation}"))
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let with = |kept: &[Instance]| {
            let start = if kept.is_empty() { "" } else { " with" };
            kept.iter().fold(start.to_owned(), |text, instance| format!("{text} {instance}"))
        };
        match self {
            Operation::CopyInto { root, block, kept } => write!(f, "copy {root} into bb.{block}{}", with(kept)),
            Operation::CopyAt { root, place, kept } => write!(f, "copy {root} {place}{}", with(kept)),
            Operation::TransferUser { from, to, user } => write!(f, "transfer {from} to {to} user {user}"),
            Operation::TransferRegion { from, to, block } => write!(f, "transfer {from} to {to} in bb.{block}"),
            Operation::Move { inst, place } => write!(f, "move {inst} {place}"),
            Operation::Update => write!(f, "update"),
            Operation::Attach => write!(f, "attach"),
            Operation::Rollback(nth) => write!(f, "rollback {nth}"),
            Operation::Detach(nth) => write!(f, "detach {nth}"),
        }
    }
}

impl Display for Instance {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}/{}", self.reg, self.nth)
    }
}

impl Display for Mention {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}@{}", self.reg, self.nth)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Place::Before(mention) => write!(f, "before {mention}"),
            Place::StartOf(block) => write!(f, "starting bb.{block}"),
            Place::EndOf(block) => write!(f, "ending bb.{block}"),
        }
    }
}
