//! Checks operation sequences on the rematerializer.
//!
//! After each operation, the rematerializer must agree with a simple [`Model`], and its function
//! must still verify and behave as it did. Which requests are refused is not modelled: a refusal
//! must change nothing, and a request that should have been refused breaks one of the invariants.

mod invariant;
mod model;
mod names;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{self, Receiver};

pub(crate) use invariant::Invariant;
use model::Model;
use names::{Names, Request};

use crate::generate::remat::{Operation, Script};
use crate::interp::{self, Equivalence, Settings, Witness};
use crate::mir::Function;
use crate::remat::{Event, Refusal, Rematerializer, Rollbacker};
use crate::verify::{self, Rules};

/// A broken invariant.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub invariant: Invariant,
    pub detail: String,
    /// The function just after the operation.
    pub function: Box<Function>,
    pub witness: Option<Box<Witness>>,
}

struct Broken {
    invariant: Invariant,
    detail: String,
    witness: Option<Box<Witness>>,
}

/// Breaks `invariant` if there is a `complaint`.
fn require(invariant: Invariant, complaint: Option<String>) -> Result<(), Broken> {
    complaint.map_or(Ok(()), |detail| Err(Broken { invariant, detail, witness: None }))
}

/// Applies `script` to `function` with every check, and returns the final function.
pub(crate) fn check(function: &Function, script: &Script, settings: &Settings) -> Result<Function, Failure> {
    let mut session = Session::new(function, settings)?;
    for operation in &script.operations {
        session.apply(operation)?;
    }
    session.finish()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Done,
    Refused(Refusal),
    /// The operation names something that is not there.
    Skipped,
}

/// A rematerializer under watch.
pub(crate) struct Session {
    remat: Rematerializer,
    events: Receiver<Event>,
    model: Model,
    marks: Vec<Mark>,
    original: Function,
    /// The function as it last printed.
    text: String,
    /// The strictest that the original meets.
    rules: Option<Rules>,
    settings: Settings,
}

/// A rollbacker, and the state that it must restore.
struct Mark {
    rollbacker: Rollbacker,
    model: Model,
    /// `None` after a move or a split.
    text: Option<String>,
}

impl Session {
    pub fn new(function: &Function, settings: &Settings) -> Result<Session, Failure> {
        let mut remat = Rematerializer::new(function.clone());
        let (sender, events) = mpsc::channel();
        remat.add_listener(move |_, event| sender.send(event).expect("the session holds the receiver"));
        let session = Session {
            model: Model::new(&remat),
            remat,
            events,
            marks: Vec::new(),
            original: function.clone(),
            text: function.to_string(),
            rules: [Rules::Strict, Rules::Llvm].into_iter().find(|&rules| verify::verify(function, rules).is_empty()),
            settings: *settings,
        };
        session.model.compare(&session.remat).map_err(|broken| session.failure("the analysis", broken))?;
        Ok(session)
    }

    pub fn apply(&mut self, operation: &Operation) -> Result<Outcome, Failure> {
        let names = Names { remat: &self.remat, rollbackers: self.marks.len() };
        let Some(request) = names.request(operation) else { return Ok(Outcome::Skipped) };
        self.step(&request).map_err(|broken| self.failure(&format!("`{operation}`"), broken))
    }

    /// Updates the intervals a last time.
    pub fn finish(mut self) -> Result<Function, Failure> {
        self.apply(&Operation::Update)?;
        Ok(self.remat.finish())
    }

    fn failure(&self, after: &str, Broken { invariant, detail, witness }: Broken) -> Failure {
        let function = Box::new(self.remat.function().clone());
        Failure { invariant, detail: format!("after {after}: {detail}"), function, witness }
    }

    fn step(&mut self, request: &Request) -> Result<Outcome, Broken> {
        let result = self.send(request);
        let events: Vec<_> = self.events.try_iter().collect();
        let text = self.remat.function().to_string();
        let is_changed = text != self.text;
        if let Err(refusal) = result {
            let complaint = || format!("it was refused ({refusal}), yet the function changed");
            require(Invariant::Refusal, (is_changed || !events.is_empty()).then(complaint))?;
            return self.model.compare(&self.remat).map(|()| Outcome::Refused(refusal));
        }
        self.text = text;
        match *request {
            Request::Rollback(index) => self.follow_rollback(index, &events)?,
            Request::Move(..) | Request::Update if is_changed => {
                self.marks.iter_mut().for_each(|mark| mark.text = None)
            }
            _ => {}
        }
        self.model.follow(request, &events, &self.remat)?;
        self.model.compare(&self.remat)?;
        if is_changed {
            self.check_function()?;
        }
        self.check_intervals(request).map(|()| Outcome::Done)
    }

    fn send(&mut self, request: &Request) -> Result<(), Refusal> {
        let remat = &mut self.remat;
        match *request {
            Request::CopyInto(root, region, ref choices) => {
                remat.rematerialize_to_region(root, region, |dependency| choices.of(dependency))?;
            }
            Request::CopyAt(root, position, ref choices) => {
                remat.rematerialize_at(root, position, |dependency| choices.of(dependency))?;
            }
            Request::TransferUser(from, to, user) => remat.transfer_user(from, to, user)?,
            Request::TransferRegion(from, to, region) => remat.transfer_region_users(from, to, region)?,
            Request::Move(inst, position) => remat.move_inst(inst, position)?,
            Request::Update => remat.update_live_intervals(),
            Request::Attach => {
                let (model, text) = (self.model.clone(), Some(self.text.clone()));
                self.marks.push(Mark { rollbacker: remat.attach_rollbacker(), model, text });
            }
            Request::Rollback(index) => remat.rollback(&self.marks[index].rollbacker),
            Request::Detach(index) => remat.detach_rollbacker(self.marks.remove(index).rollbacker),
        }
        Ok(())
    }

    fn follow_rollback(&mut self, index: usize, events: &[Event]) -> Result<(), Broken> {
        let (model, text) = (self.marks[index].model.clone(), self.marks[index].text.clone());
        if let Some(expected) = text.as_ref().filter(|&expected| *expected != self.text) {
            let (expected, actual) = expected.lines().zip(self.text.lines()).find(|(a, b)| a != b).unwrap_or_default();
            require(
                Invariant::Rollback,
                Some(format!("`{}` stands where `{}` stood", actual.trim(), expected.trim())),
            )?;
        }
        self.model.roll_back(&model, events, text.is_none().then_some(&self.remat))?;
        for later in &mut self.marks[index + 1..] {
            (later.model, later.text) = (model.clone(), text.clone());
        }
        Ok(())
    }

    fn check_function(&self) -> Result<(), Broken> {
        let function = self.remat.function();
        let violations = self.rules.map(|rules| verify::verify(function, rules)).unwrap_or_default();
        require(Invariant::Verifies, violations.first().map(|violation| violation.describe(function)))?;
        match interp::refines(&self.original, function, &self.settings) {
            Equivalence::Differs(witness) => {
                Err(Broken { invariant: Invariant::Behaviour, detail: "a run differs".into(), witness: Some(witness) })
            }
            Equivalence::Refines | Equivalence::Inconclusive(_) => Ok(()),
        }
    }

    /// Between updates, it checks what an update would give, so that batches still build up.
    fn check_intervals(&self, request: &Request) -> Result<(), Broken> {
        let function = self.remat.function();
        let mut intervals = self.remat.intervals().clone();
        if !matches!(request, Request::Move(..) | Request::Update) {
            intervals.update(function);
        }
        require(Invariant::Intervals, intervals.first_difference(function))?;
        if matches!(request, Request::Update) && self.rules.is_some() {
            let disconnected = verify::disconnected_registers(function);
            require(
                Invariant::Connected,
                disconnected.first().map(|&reg| format!("{} has several parts", function.reg_text(reg))),
            )?;
        }
        Ok(())
    }
}
