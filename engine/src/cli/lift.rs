//! `mirsmith lift`.

use std::path::PathBuf;

use super::flags::{LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::{Exit, Result, output};
use crate::campaign::{Unreached, reach};

const EXAMPLES: &str = "\
Examples:
  mirsmith lift --llc llc-22 results/findings/ID/reduced.mir > bug.ll
  mirsmith check --llc llc-22 bug.ll

Exit codes: 0 IR was printed, 2 bad usage or a file that does not fail, 3 no IR was found.";

/// Look for LLVM IR from which llc reaches the failure of a MIR file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A reduced .mir file that a pass of llc gets wrong, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    states: StateFlags,
}

pub(super) fn run(args: Args) -> Result {
    let cancel = super::cancel_on_interrupt()?;
    let [program] = args.llc.programs() else { return Err("name the one llc that compiles the IR with --llc".into()) };
    let llc = args.llc.open(program, &cancel)?;
    let hit = args.target.loader(&args.passes, &args.llc, Some(&llc), &args.states).first_failure(&args.file)?;
    let file = args.file.display();
    if hit.ir.is_some() {
        return Err(format!("{file} is IR already").into());
    }
    match reach(&hit.subject, &hit.failing, &cancel)? {
        Ok(reached) => output::data(&reached.file()).map(|()| Exit::Clean),
        Err(why @ (Unreached::NotOfLlc | Unreached::OldRelease)) => Err(format!("{file}: {why}").into()),
        Err(why) => {
            let (kind, pass) = (hit.failing.cause.kind, hit.subject.name());
            output::status(format_args!("{file}: no IR was found for the {kind} failure in {pass}: {why}"));
            Ok(Exit::Inconclusive)
        }
    }
}
