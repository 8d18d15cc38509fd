//! Ranks findings by the harm that they do, and folds those that read alike.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::generate::Shape;
use crate::oracle::{Kind, Rule};

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Harm {
    WrongResultFromIr,
    WrongResult,
    Crash,
    Verifier,
    VolatileOnly,
    Edge,
}

impl std::fmt::Display for Harm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Harm::WrongResultFromIr => "Wrong results, reached from IR",
            Harm::WrongResult => "Wrong results from MIR",
            Harm::Crash => "Crashes and hangs",
            Harm::Verifier => "Verifier errors and broken invariants",
            Harm::VolatileOnly => "Changes to volatile accesses alone",
            Harm::Edge => "Edge: inputs that no earlier pass is known to emit",
        })
    }
}

impl Finding {
    pub fn harm(&self) -> Harm {
        match self.record.kind {
            _ if self.record.shape == Shape::Edge && self.ir.is_none() => Harm::Edge,
            _ if self.record.cause.rule == Rule::VolatileAccess => Harm::VolatileOnly,
            Kind::Miscompile if self.ir.is_some() => Harm::WrongResultFromIr,
            Kind::Miscompile => Harm::WrongResult,
            Kind::Crash | Kind::Hang => Harm::Crash,
            Kind::Verifier | Kind::Invariant => Harm::Verifier,
        }
    }

    /// Whether the two break one rule in one pass. Wrong results must also go wrong at the same sort of instruction.
    fn reads_like(&self, other: &Finding) -> bool {
        let key = |finding: &Finding| {
            let record = &finding.record;
            let family = record.first_wrong.as_ref().map(|first| first.family.clone());
            // A copy only stands where something else was.
            let is_placed = family.as_deref().is_some_and(|family| !matches!(family, "COPY" | "PHI"));
            let rewrite = (record.kind == Kind::Miscompile && !is_placed).then(|| record.cause.rewrite.clone());
            (finding.harm(), record.pass.clone(), record.cause.rule.portable(), family, rewrite)
        };
        key(self) == key(other)
    }
}

/// Findings that read alike. They may still be several bugs.
pub(crate) struct Row<'a> {
    pub first: &'a Finding,
    pub alike: Vec<&'a Finding>,
}

impl Row<'_> {
    pub fn hits(&self) -> u64 {
        self.alike.iter().fold(self.first.record.hits, |hits, finding| hits.saturating_add(finding.record.hits))
    }
}

/// The rows of each harm that occurs, the worst first. Within one, what IR reaches comes first.
pub(crate) fn ranked(findings: &[Finding]) -> Vec<(Harm, Vec<Row<'_>>)> {
    let mut sorted: Vec<_> = findings.iter().collect();
    sorted.sort_by_key(|finding| {
        let record = &finding.record;
        let severity =
            [Kind::Miscompile, Kind::Crash, Kind::Hang].iter().take_while(|&&kind| kind != record.kind).count();
        (finding.harm(), finding.ir.is_none(), severity, &record.pass, record.instructions, &record.id)
    });
    sorted.chunk_by(|a, b| a.harm() == b.harm()).map(|class| (class[0].harm(), folded(class))).collect()
}

fn folded<'a>(findings: &[&'a Finding]) -> Vec<Row<'a>> {
    let mut rows = Vec::<Row>::new();
    for &finding in findings {
        match rows.iter_mut().find(|row| row.first.reads_like(finding)) {
            Some(row) => row.alike.push(finding),
            None => rows.push(Row { first: finding, alike: Vec::new() }),
        }
    }
    rows
}
