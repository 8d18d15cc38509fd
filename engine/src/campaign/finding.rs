//! One bucket, as it is stored.

use serde::{Deserialize, Serialize};

use super::{IrReproducer, body};
use crate::generate::Shape;
use crate::interp::{Fault, Settings, Witness};
use crate::llvm::{Invocation, Llc, known};
use crate::oracle::{Case, Cause, FirstWrong, Kind};
use crate::passes::transformations;
use crate::subjects::{Action, AnySubject, REMAT, Tool};
use crate::target::{Arch, TargetSpec};

pub(super) const FORMAT: u32 = 2;

/// `finding.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub format: u32,
    pub id: String,
    pub kind: Kind,
    pub pass: String,
    /// Which of the pass's places in the pipeline it is, from 0.
    #[serde(default)]
    pub instance: u32,
    pub cause: Cause,
    pub shape: Shape,
    pub hits: u64,
    /// The generated function or the file that `original.mir` is.
    pub origin: String,
    /// False if the reduction was cut short.
    pub fully_reduced: bool,
    /// Of `reduced.mir`.
    pub instructions: usize,
    pub target: TargetSpec,
    pub action: Action,
    /// Absent for a built-in pass.
    pub llc: Option<Release>,
    /// Shows the failure, or for wrong code prints it, when run in the finding's folder.
    pub command: String,
    /// The start states on which `reduced.mir` fails.
    pub settings: Settings,
    pub witness: Option<Witness>,
    /// Where in `output.mir` the wrong value comes about.
    #[serde(default)]
    pub first_wrong: Option<FirstWrong>,
    /// What differs when llc starts from `program.ll`.
    #[serde(default)]
    pub ir_witness: Option<Witness>,
    /// What the verifier, the panic or llc said.
    pub detail: String,
    /// How each further llc fares on the reduced function.
    pub releases: Vec<(Release, Recurrence)>,
    /// The same for `program.ll`, unless that is the reproducer.
    #[serde(default)]
    pub ir_releases: Vec<(Release, Recurrence)>,
    /// Why `--baseline` did not hide it.
    pub baseline: Option<Recurrence>,
}

impl Record {
    /// The cause for a person. For a wrong value, it says what differs and where that comes about.
    pub fn explanation(&self) -> String {
        let difference = self.witness.as_ref().and_then(|witness| witness.differences.first());
        let Some(difference) = difference.filter(|difference| difference.fault != Fault::Control) else {
            return self.cause.to_string();
        };
        let first = self.first_wrong.as_ref().map_or(String::new(), |first| format!("; {first}"));
        let rewrite = self.cause.short_rewrite().map_or(String::new(), |rewrite| format!(" ({rewrite})"));
        format!("{}: {} differs{first}{rewrite}", self.cause.rule, without_operands(&difference.place))
    }
}

/// A place such as ``operand 1 of `S_ENDPGM 0, implicit %3` ``, with only the opcode of its instruction.
fn without_operands(place: &str) -> String {
    let opcode = |(start, inst): (&str, &str)| {
        let mut words = inst.split([' ', '`']);
        Some(format!("{start}`{}`", words.find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()))?))
    };
    place.split_once('`').and_then(opcode).unwrap_or_else(|| place.to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Release {
    pub program: String,
    pub version: String,
}

impl Release {
    pub(super) fn of(llc: &Llc) -> Release {
        Release { program: llc.location(), version: llc.version().to_owned() }
    }
}

/// Whether another llc has the same bug.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Recurrence {
    Fails,
    /// With this other cause.
    FailsOtherwise(String),
    Passes,
    /// For this reason.
    CouldNotTell(String),
}

impl std::fmt::Display for Recurrence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Recurrence::Fails => f.write_str("fails the same way"),
            Recurrence::FailsOtherwise(cause) => write!(f, "fails in another way ({cause})"),
            Recurrence::Passes => f.write_str("does not fail"),
            Recurrence::CouldNotTell(why) => write!(f, "could not tell ({why})"),
        }
    }
}

/// The files of a finding's folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub record: Record,
    pub original: String,
    pub reduced: String,
    /// What the subject makes of `reduced`, if it gets that far.
    pub output: Option<String>,
    /// A lit test, for a bug in llc.
    pub test: Option<String>,
    /// IR on which the same pass fails in the same way. The finding is reached from IR exactly if there is any.
    pub ir: Option<IrReproducer>,
    /// A lit test from that IR.
    pub ir_test: Option<String>,
}

impl Finding {
    /// The name and the text of the file that shows the failure.
    pub fn reproducer(&self) -> (&'static str, String) {
        match (&self.record.action, &self.ir) {
            (Action::Program { .. }, Some(ir)) => (IrReproducer::FILE, ir.file()),
            _ => ("reduced.mir", self.reduced.clone()),
        }
    }

    /// The id that a failure with `cause` in the same pass has.
    pub(super) fn id_for(&self, cause: &Cause) -> Option<String> {
        Some(bucket_id(&self.record.action, &self.record.pass, Arch::of_triple(&self.record.target.triple)?, cause))
    }

    /// Of two findings of one bucket, the one with the smaller key is kept, whichever came first.
    /// The key leaves out the flags and the name, which are reduced only in the finding that is kept.
    pub(super) fn rank(&self) -> impl Ord + '_ {
        (
            self.ir.is_none(),
            !self.record.fully_reduced,
            self.record.shape,
            self.record.instructions,
            body(&self.reduced).len(),
            body(&self.reduced),
            &self.original,
        )
    }
}

/// The name of the bucket. It does not depend on the llc, the processor or how the pass is spelt, so that it holds from night to night.
pub(super) fn bucket_id(action: &Action, passes: &str, arch: Arch, cause: &Cause) -> String {
    let side = if matches!(action, Action::BuiltIn(_)) { "built-in" } else { "llc" };
    let passes = usual_names(passes);
    let key = format!("{side} {} {passes} {}", arch.name(), cause.key());
    // FNV-1a: stored ids must never change with a library's version.
    let hash =
        key.bytes().fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let pass: String = passes.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{pass}-{}-{:08x}", cause.kind, hash >> 32)
}

/// The passes that change functions, each under one name for all releases.
pub(super) fn usual_names(passes: &str) -> String {
    transformations(passes).map(known::usual_name).collect::<Vec<_>>().join(",")
}

/// Words as a shell, or lit, reads them back.
pub(super) fn shell_words<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let is_safe = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=+,./:".contains(&byte));
    let quoted = |word: &String| {
        if is_safe(word) { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// The comments that make a file run on its own: its RUN line, dialect, start states and operations.
pub(crate) fn header(subject: &AnySubject, case: &Case) -> String {
    let target = case.function.file_target();
    let flags = shell_words(&subject.flags(target));
    let command = match subject.action() {
        Action::BuiltIn(name) if name == REMAT || Tool::named(&name).is_some() => format!("mirsmith check {flags} %s"),
        Action::Program { .. } => return "# This MIR is for reading. Only program.ll shows the failure.\n".into(),
        _ => format!("llc {flags}{} %s -o -", verifier_flag(subject)),
    };
    let script = case.script.as_ref().map_or(String::new(), ToString::to_string);
    let Settings { seed, vlen, .. } = case.settings;
    let states = if (seed, vlen) == (0, Settings::default().vlen) {
        String::new()
    } else {
        format!("# states: --seed {seed} --vlen {vlen}\n")
    };
    let twice = subject.action().second_way().map_or(String::new(), |way| format!("# twice: {}\n", way.name()));
    format!("# RUN: {command}\n# llc: {}\n{states}{twice}{script}", target.llvm())
}

/// `flags` with the one for llc's verifier, unless `invocation` turns that off.
pub(super) fn verified(mut flags: Vec<String>, invocation: &Invocation) -> Vec<String> {
    flags.extend(invocation.verifies().then(|| "-verify-machineinstrs".into()));
    flags
}

pub(super) fn verifier_flag(subject: &AnySubject) -> &'static str {
    if subject.action().invocation().verifies() { " -verify-machineinstrs" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::LlcPasses;
    use crate::oracle::{Aspect, Named, Rule};

    #[test]
    fn an_id_depends_neither_on_our_wording_nor_on_the_release() {
        let id = |pass, cause: &Cause| bucket_id(&Action::Llc(LlcPasses::none().into()), pass, Arch::Riscv, cause);
        let worded = |sentence| Cause::from(Rule::Verifier(Named::new("key", sentence)));
        assert_eq!(id("prologepilog", &worded("one way")), id("liveintervals,prolog-epilog", &worded("another")));
        // Users have this id in their stored results.
        let cause = Cause {
            rewrite: [Aspect::Removed("VMERGE".into()), Aspect::Reduction].into(),
            ..Rule::UndefinedValue.into()
        };
        assert_eq!(id("riscv-vector-peephole", &cause), "riscv-vector-peephole-miscompile-00f34f3a");
    }
}
