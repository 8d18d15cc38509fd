//! Runs a reduction for a person: shows progress, saves each improvement, and confirms the result.
//!
//! With `--in-place` the file may be the user's only reproducer, so it is not entrusted to one run of the test.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::deltas::DeltaFlags;
use super::destination::Destination;
use crate::cli::Result;
use crate::cli::output::{self, counted};
use crate::llvm::{Cancel, LlcError};
use crate::mir::Module;
use crate::reduce::{self, Invalid, Options, Predicate};

pub(super) type Error = Box<dyn std::error::Error + Send + Sync>;

/// How often progress is logged where standard error is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// How often a test that has contradicted itself must accept a module again before it replaces the input.
const FLAKY_CONFIRMATIONS: usize = 5;

/// A predicate that the user chose.
pub(super) trait Test: Predicate<Stop: Into<Error>> {
    /// The comments to put above `module`.
    fn header(&self, _module: &Module) -> String {
        String::new()
    }
}

pub(super) struct Supervisor<'a, P> {
    pub predicate: P,
    destination: Destination,
    flags: &'a DeltaFlags,
    /// Whether the test has refused a module that it accepted before.
    is_flaky: bool,
    cancel: Cancel,
    tests: usize,
    /// The size of the best module, and the pass that made it.
    best: String,
    spinner: ProgressBar,
    logged: Instant,
}

fn size(module: &Module) -> String {
    let instructions: usize = module.functions.iter().map(|f| f.all_insts().count()).sum();
    let blocks: usize = module.functions.iter().map(|f| f.blocks().len()).sum();
    format!("{} in {}", counted(instructions, "instruction"), counted(blocks, "block"))
}

impl<'a, P: Test> Supervisor<'a, P> {
    pub fn new(predicate: P, destination: Destination, flags: &'a DeltaFlags, cancel: &Cancel) -> Self {
        let (spinner, logged, cancel) = (ProgressBar::new_spinner(), Instant::now(), cancel.clone());
        Supervisor {
            predicate,
            destination,
            flags,
            is_flaky: false,
            cancel,
            tests: 0,
            best: String::new(),
            spinner,
            logged,
        }
    }

    fn text(&self, module: &Module) -> String {
        format!("{}{module}", self.predicate.header(module))
    }

    fn show_progress(&mut self) {
        let progress = format!("{}; {}", self.best, counted(self.tests, "test"));
        if !self.spinner.is_hidden() {
            self.spinner.set_message(progress);
            self.spinner.tick();
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            output::status(progress);
            self.logged = Instant::now();
        }
    }

    /// Tests the accepted candidates again, and takes back each answer that does not hold. Says whether all hold.
    fn confirm(&mut self, answers: &mut [bool], candidates: &[&Module]) -> Result<bool> {
        let (mut rounds, mut all_hold) = (0, true);
        while rounds < if self.is_flaky { FLAKY_CONFIRMATIONS } else { 1 } {
            let mut places: Vec<_> = (0..answers.len()).filter(|&place| answers[place]).collect();
            while !places.is_empty() {
                let accepted: Vec<_> = places.iter().map(|&place| candidates[place]).collect();
                let again = self.predicate.test(&accepted).map_err(Into::into)?;
                all_hold &= !again.contains(&false);
                places.drain(..again.len()).zip(again).for_each(|(place, answer)| answers[place] = answer);
            }
            self.is_flaky |= !all_hold;
            rounds += 1;
        }
        Ok(all_hold)
    }

    pub fn reduce(&mut self, source: &Module, options: &Options) -> Result<()> {
        let (started, name) = (Instant::now(), self.destination.name());
        self.destination.begin(&self.text(source))?;
        self.best = size(source);
        output::status(format_args!("reducing {}", self.best));
        let (best, stop) = match reduce::reduce(source, self, options) {
            Ok(best) => (best, None),
            Err(stopped) => (stopped.best, Some(stopped.reason)),
        };
        self.spinner.finish_and_clear();
        self.destination.end(&self.text(&best))?;

        let confirmed = stop.map_or_else(|| self.confirm(&mut [true], &[&best]), Err);
        if self.is_flaky && self.destination.is_input() && !matches!(confirmed, Ok(true)) {
            self.destination.restore()?;
            let reason = confirmed.err().map_or(String::new(), |reason| format!("{reason}\n"));
            return Err(
                format!("{reason}the test is flaky and did not confirm the result, so {name} is as it was").into()
            );
        }
        if !confirmed.map_err(|reason| format!("{reason}\nthe smallest file so far is in {name}"))? {
            return Err(
                format!("the test is flaky: it accepted the result in {name} once, but not a second time").into()
            );
        }
        if self.is_flaky {
            output::note("the test is flaky: it refused a candidate that it had accepted, and that one was not kept");
        }
        let (tests, seconds) = (counted(self.tests, "test"), started.elapsed().as_secs_f64());
        output::status(format_args!("reduced to {} with {tests} in {seconds:.1} s: {name}", size(&best)));
        Ok(())
    }
}

impl<P: Test> Predicate for Supervisor<'_, P> {
    type Stop = Error;

    fn batch_size(&self) -> usize {
        self.predicate.batch_size()
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>> {
        if self.cancel.requested() {
            return Err(LlcError::Cancelled.into());
        }
        self.show_progress();
        let mut answers = self.predicate.test(candidates).map_err(Into::into)?;
        if self.destination.is_input() {
            self.confirm(&mut answers, candidates)?;
        }
        self.tests += answers.len();
        Ok(answers)
    }

    fn improved(&mut self, best: &Module, pass: &'static str) -> Result<()> {
        self.destination.update(&self.text(best))?;
        self.best = format!("{} after {pass}", size(best));
        self.predicate.improved(best, pass).map_err(Into::into)
    }

    fn simplify_context(&mut self, best: &Module) -> Result<bool> {
        let changed = self.predicate.simplify_context(best).map_err(Into::into)?;
        if changed {
            self.destination.update(&self.text(best))?;
        }
        Ok(changed)
    }

    fn invalid(&mut self, candidate: &Invalid) -> Result<()> {
        if self.flags.print_invalid_reduction_machine_verifier_errors {
            output::note(format_args!(
                "the delta pass `{}` made an invalid candidate: {}",
                candidate.pass, candidate.why
            ));
        }
        if self.flags.abort_on_invalid_reduction { Err(candidate.clone().into()) } else { Ok(()) }
    }
}
