//! `mirsmith check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::{LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::output::{self, counted};
use super::{Exit, Result, show};
use crate::campaign::{self, Counts};
use crate::llvm::{Cancel, Llc};
use crate::oracle::{Agreement, Case, Subject, Verdict, compare_subjects};
use crate::target::{Target, TargetSpec};

const EXAMPLES: &str = "\
Examples:
  mirsmith check --llc llc-22 test.mir
  mirsmith check --llc llc-22 -mtriple=riscv64 -mattr=+v -run-pass=riscv-vl-optimizer a.mir b.mir
  mirsmith check -run-pass=si-i1-copies --against llc-22 test.mir";

/// Run a pass on your own functions and apply every oracle
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// MIR files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Compare the outputs with those of `built-in` or of another llc
    #[arg(long, value_name = "SUBJECT")]
    against: Option<PathBuf>,
    /// Accepted for llc's sake: the verifier always runs
    #[arg(long, hide = true)]
    verify_machineinstrs: bool,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    states: StateFlags,
}

/// The value of `--against`.
pub(super) enum Other {
    BuiltIn,
    Llc(Arc<Llc>),
}

impl Other {
    pub fn open(name: &Path, options: &LlcOptions, cancel: &Cancel) -> Result<Other> {
        Ok(if matches!(name.to_str(), Some("built-in" | "builtin")) {
            Other::BuiltIn
        } else {
            Other::Llc(options.open(name, cancel)?)
        })
    }

    /// The same passes on this side, and `target` in this side's dialect.
    pub fn counterpart(&self, subject: &Subject, target: Target) -> Result<(Subject, Target)> {
        let Other::Llc(llc) = self else { return Ok((campaign::built_in(subject.name())?, target)) };
        let (subject, target) =
            (subject.in_llc(llc), Target::from_spec(&TargetSpec { llvm: llc.major(), ..target.spec().clone() })?);
        subject.accepts(target)?;
        Ok((subject, target))
    }
}

pub(super) fn run(args: Args) -> Result {
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    let mut others: Vec<_> = llcs.iter().skip(1).cloned().map(Other::Llc).collect();
    others.extend(args.against.as_ref().map(|name| Other::open(name, &args.llc, &cancel)).transpose()?);
    let (mut counts, mut unreadable) = (Counts::default(), false);
    for path in &args.files {
        if let Err(error) = check_file(&args, path, llcs.first(), &others, &mut counts) {
            output::error(error);
            unreadable = true;
        }
        if cancel.requested() {
            return Ok(Exit::Error);
        }
    }
    if counts.functions > 1 {
        let Counts { changed, compared, inconclusive, rejected, failed, .. } = counts;
        let functions = counted(counts.functions, "function");
        output::line(format_args!(
            "{functions}: {changed} changed, {compared} compared, {inconclusive} inconclusive, {rejected} rejected, {failed} failed"
        ));
    }
    Ok(if unreadable { Exit::Error } else { Exit::of(counts.failed > 0, counts.compared > 0) })
}

fn check_file(args: &Args, path: &Path, llc: Option<&Arc<Llc>>, others: &[Other], counts: &mut Counts) -> Result<()> {
    let file = args.target.read(path, &args.passes, llc)?;
    let subject = file.subject(llc)?;
    campaign::accepted(&subject, file.target)?;
    let cases = file.cases(args.states.states())?;
    let place = |case: &Case| format!("{}: {}", file.name, case.function.name());
    let report = |place: String, subject: &Subject, case: &Case, mut verdict: Verdict| -> Result<()> {
        subject.complete(case, &mut verdict)?;
        show::verdict(&place, case, &verdict);
        Ok(())
    };
    let verdicts = subject.check(&cases)?;
    for (case, verdict) in cases.iter().zip(&verdicts) {
        counts.add(verdict);
        report(place(case), &subject, case, verdict.clone())?;
    }
    for other in others {
        let (other, target) = other.counterpart(&subject, file.target)?;
        let name = other.llc().map_or("the built-in pass".into(), |llc| llc.name());
        for ((case, ours), comparison) in
            cases.iter().zip(&verdicts).zip(compare_subjects(&cases, &verdicts, &other, target)?)
        {
            output::line(format_args!("{}: against {name}: {}", place(case), comparison.agreement));
            match comparison.other {
                Some((theirs, verdict)) if verdict.failure().is_some() && comparison.agreement != Agreement::Same => {
                    counts.failed += u64::from(ours.failure().is_none());
                    report(format!("{}: in {name}", place(case)), &other, &theirs, verdict)?;
                }
                Some((theirs, verdict)) if comparison.agreement == Agreement::Text => {
                    show::diff(
                        ours.rewritten.as_deref().unwrap_or(&case.function),
                        verdict.rewritten.as_deref().unwrap_or(&theirs.function),
                    );
                }
                _ => {}
            }
        }
    }
    Ok(())
}
