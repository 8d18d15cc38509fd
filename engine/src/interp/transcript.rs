//! One run, as text for a person.

use super::backend::Backend;
use super::behaviour::What;
use super::difference::{self, Run};
use super::frame::Layout;
use super::refinement::ATTEMPTS_PER_STATE;
use super::setup::Setup;
use super::start::Start;
use super::{Settings, Stop};
use crate::mir::Function;

pub(crate) struct Transcript {
    /// Each input register with its value.
    pub start: Vec<(String, String)>,
    /// Each instruction executed with its results, if asked for.
    pub trace: Vec<String>,
    /// What the function observably did, or why it did not finish.
    pub outcome: Result<Vec<String>, Stop>,
    /// The opcode of an instruction without a model that it executed, whose results were made up.
    pub uninterpreted: Option<&'static str>,
}

pub(super) fn record<'f, B: Backend<'f>>(function: &'f Function, settings: &Settings, tracing: bool) -> Transcript {
    let mut machine = match Setup::new::<B>(function, None, settings).reference::<B>(Layout::USUAL) {
        Ok(machine) => machine,
        Err(stop) => {
            return Transcript { start: Vec::new(), trace: Vec::new(), outcome: Err(stop), uninterpreted: None };
        }
    };
    let mut finished = Ok(());
    for index in 0..(ATTEMPTS_PER_STATE * settings.states).max(1) {
        finished = machine.lead(Start::new(settings, index));
        let shows_something = finished.is_ok() && difference::shows_something(&machine.env).is_ok();
        if shows_something || matches!(finished, Err(Stop::Unmodelled(_))) {
            break;
        }
    }
    machine.settle();
    let (start, mut trace) = (machine.backend.show_start(), Vec::new());
    if tracing || finished.is_ok() {
        finished = machine.execute(|backend, inst| {
            if tracing {
                let show = |reg| format!("\n    {} = {}", function.reg_text(reg), backend.show(reg));
                trace.push(
                    function.inst_text(inst) + &function[inst].defs().map(|def| show(def.reg)).collect::<String>(),
                );
            }
        });
    }
    let outcome = finished.map(|()| observations(Run { function, env: &machine.env }));
    Transcript { start, trace, outcome, uninterpreted: machine.env.guesses.worst.map(|worst| worst.1) }
}

fn observations(run: Run) -> Vec<String> {
    let mut lines = Vec::new();
    for event in run.env.behaviour.events().filter(|event| !event.is_optional) {
        lines.push(format!("{}: {}", event.name(), run.text(event.inst)));
        let is_shown = |what: What| {
            !what.is_mode() && !matches!(what, What::Name(_) | What::Ordering | What::Placement(_) | What::Offset(_))
        };
        let values = event.values.iter().filter(|value| is_shown(value.0.what));
        lines.extend(values.map(|(slot, value)| format!("    {slot} = {}", value.hex(64))));
    }
    let mut cells: Vec<_> = run.env.memory.observable().map(|(cell, _)| cell).collect();
    cells.sort_unstable();
    lines.extend(cells.into_iter().map(|cell| format!("{cell} = {}", run.env.memory.get(cell).hex(64))));
    lines
}
