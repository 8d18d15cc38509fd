//! Gives many functions to one llc process, and sets apart those that end it.
//!
//! Starting llc costs as much as a hundred functions, and llc prints nothing once one of them fails.
//! So the function that it names is set apart. Those before it are known to survive, and go into one
//! later process. The remaining functions are rerun in batches of about the distance between failures.

use std::collections::VecDeque;
use std::os::unix::process::ExitStatusExt;

use super::diagnosis;
use super::process::{End, Finished};
use super::{Abort, Death, Llc, LlcError};
use crate::mir::Function;

/// What became of one function.
pub(crate) enum Outcome {
    Output(Box<Function>),
    /// llc does not accept the input.
    Rejected(String),
    /// llc's output is beyond our tables or our reader.
    Unreadable(String),
    Aborted(Abort),
}

/// Ends a batch early.
pub(super) enum Halt {
    Enough,
    Error(LlcError),
}

impl From<LlcError> for Halt {
    fn from(error: LlcError) -> Halt {
        Halt::Error(error)
    }
}

impl Halt {
    pub fn settled(result: Result<(), Halt>) -> Result<(), LlcError> {
        if let Err(Halt::Error(error)) = result { Err(error) } else { Ok(()) }
    }
}

/// The functions of one file, of which llc can be given any part.
pub(super) trait Load {
    /// The name that llc knows a function by.
    fn name(&self, index: usize) -> String;

    /// Runs the passes on `chunk` and reports each output, or returns the process that failed.
    fn attempt(&mut self, chunk: &[usize]) -> Result<Option<Finished>, Halt>;

    /// Only reads and verifies `chunk`.
    fn read(&self, chunk: &[usize]) -> Result<Finished, LlcError>;

    /// Fails if no function is to blame, because llc does not take the flags or the rest of the file.
    fn check_surroundings(&self) -> Result<(), LlcError>;

    /// The position in `chunk` of the function that holds `line`.
    fn at_line(&self, chunk: &[usize], line: usize) -> Option<usize>;

    fn report(&mut self, index: usize, outcome: Outcome) -> Result<(), Halt>;
}

/// How one process ended.
enum Attempt {
    Done,
    /// The function at this position failed and has been reported. In a pass, all before it survived.
    Culprit {
        position: usize,
        in_pass: bool,
    },
    Unattributed,
}

pub(super) struct Batch<'a> {
    llc: &'a Llc,
    load: &'a mut dyn Load,
    surroundings_checked: bool,
}

impl<'a> Batch<'a> {
    pub fn new(llc: &'a Llc, load: &'a mut dyn Load) -> Batch<'a> {
        Batch { llc, load, surroundings_checked: false }
    }

    /// Has each of `pending` reported once.
    pub fn settle(&mut self, mut pending: VecDeque<usize>) -> Result<(), Halt> {
        while !pending.is_empty() {
            let mut survivors = VecDeque::new();
            let (mut window, mut tried, mut failures) = (pending.len(), 0, 0);
            while !pending.is_empty() {
                let chunk: Vec<_> = pending.iter().copied().take(window).collect();
                match self.attempt(&chunk)? {
                    Attempt::Done => {
                        pending.drain(..chunk.len());
                        tried += chunk.len();
                        window *= 2;
                    }
                    Attempt::Culprit { position, in_pass } => {
                        pending.remove(position);
                        if in_pass {
                            survivors.extend(pending.drain(..position));
                        }
                        (tried, failures) = (tried + position + 1, failures + 1);
                        window = 16 + 2 * tried / failures;
                    }
                    Attempt::Unattributed => window = chunk.len().div_ceil(2),
                }
            }
            pending = survivors;
        }
        Ok(())
    }

    fn attempt(&mut self, chunk: &[usize]) -> Result<Attempt, Halt> {
        let Some(finished) = self.load.attempt(chunk)? else { return Ok(Attempt::Done) };
        if let End::Exited(status) = finished.end
            && matches!(status.signal(), Some(1 | 2 | 9 | 15))
        {
            let problem = format!("was killed from outside ({status}); is the machine out of memory?");
            return Err(self.llc.misbehaves(problem).into());
        }
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let diagnosis::Diagnosis { abort, function, line, in_pass } = diagnosis::diagnose(finished.end, &stderr);
        let by_line = line.filter(|_| !in_pass).and_then(|line| self.load.at_line(chunk, line));
        if let (Some(position), Death::Error(why)) = (by_line, &abort.death) {
            self.load.report(chunk[position], Outcome::Rejected(why.clone()))?;
            return Ok(Attempt::Culprit { position, in_pass });
        }
        if !in_pass && !std::mem::replace(&mut self.surroundings_checked, true) {
            self.load.check_surroundings()?;
        }
        let by_name = function.and_then(|name| chunk.iter().position(|&index| self.load.name(index) == name));
        let Some(position) = by_name.or((chunk.len() == 1).then_some(0)) else { return Ok(Attempt::Unattributed) };

        if in_pass && (chunk.len() == 1 || !abort.death.is_hang()) {
            self.load.report(chunk[position], Outcome::Aborted(abort))?;
        } else if chunk.len() > 1 {
            // A batch may be slow as a whole, and a failure outside any pass may be the reader's.
            self.settle([chunk[position]].into())?;
        } else {
            let outcome = self.after_reading(chunk, abort)?;
            self.load.report(chunk[0], outcome)?;
        }
        Ok(Attempt::Culprit { position, in_pass })
    }

    /// A failure on an input that llc reads and verifies is a pass's, even if it is only an error message.
    fn after_reading(&self, chunk: &[usize], abort: Abort) -> Result<Outcome, LlcError> {
        let reading = self.load.read(chunk)?;
        match reading.end {
            _ if reading.succeeded() => Ok(Outcome::Aborted(abort)),
            End::Exited(_) => Ok(Outcome::Rejected(abort.death.to_string())),
            end => {
                Err(self.llc.misbehaves(format!("fails even with no pass to run: {}", diagnosis::describe_end(end))))
            }
        }
    }
}
