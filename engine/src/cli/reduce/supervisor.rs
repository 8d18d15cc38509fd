//! Runs a reduction for a person: shows progress, saves each improvement, and confirms the result.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::destination::Destination;
use crate::cli::Result;
use crate::cli::output::{self, counted};
use crate::llvm::{Cancel, LlcError};
use crate::mir::Module;
use crate::reduce::{self, Invalid, Options, Predicate};

pub(super) type Error = Box<dyn std::error::Error + Send + Sync>;

/// How often progress is logged where standard error is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// A predicate that the user chose.
pub(super) trait Test: Predicate<Stop: Into<Error>> {
    /// The comments to put above `module`.
    fn header(&self, _module: &Module) -> String {
        String::new()
    }
}

pub(super) struct Supervisor<P> {
    pub predicate: P,
    destination: Destination,
    aborts_on_invalid: bool,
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

impl<P: Test> Supervisor<P> {
    pub fn new(predicate: P, destination: Destination, aborts_on_invalid: bool, cancel: &Cancel) -> Self {
        let (spinner, logged, cancel) = (ProgressBar::new_spinner(), Instant::now(), cancel.clone());
        Supervisor { predicate, destination, aborts_on_invalid, cancel, tests: 0, best: String::new(), spinner, logged }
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

        if let Some(reason) = stop {
            return Err(format!("{reason}\nthe smallest file so far is in {name}").into());
        }
        if self.predicate.test(&[&best]).map_err(Into::into)? != [true] {
            return Err(
                format!("the test is flaky: it accepted the result in {name} once, but not a second time").into()
            );
        }
        let (tests, seconds) = (counted(self.tests, "test"), started.elapsed().as_secs_f64());
        output::status(format_args!("reduced to {} with {tests} in {seconds:.1} s: {name}", size(&best)));
        Ok(())
    }
}

impl<P: Test> Predicate for Supervisor<P> {
    type Stop = Error;

    fn batch_size(&self) -> usize {
        self.predicate.batch_size()
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>> {
        if self.cancel.requested() {
            return Err(LlcError::Cancelled.into());
        }
        self.show_progress();
        let answers = self.predicate.test(candidates).map_err(Into::into)?;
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
        if self.aborts_on_invalid { Err(candidate.clone().into()) } else { Ok(()) }
    }
}
