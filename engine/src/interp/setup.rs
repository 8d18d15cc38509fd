//! Builds the machines of one comparison.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::access::Accesses;
use super::backend::{Backend, Platform};
use super::behaviour::Behaviour;
use super::env::{Env, Role};
use super::frame::{Frame, Layout};
use super::generic::{self, Selection};
use super::inputs::Inputs;
use super::machine::{Machine, REFERENCE_STEPS};
use super::memory::Memory;
use super::start::Start;
use super::stop::Stop;
use super::survey::Survey;
use super::symbols::Symbols;
use super::{Settings, fast_math, promises};
use crate::mir::{Function, Inst, Operand};

/// What the machines of one comparison share.
pub(super) struct Setup<'f> {
    /// The reference, and perhaps the candidate.
    functions: Vec<(&'f Function, Survey)>,
    platform: Platform,
    selection: Option<Selection>,
    symbols: Rc<Symbols>,
    start: Start,
}

impl<'f> Setup<'f> {
    pub fn new<B: Backend<'f>>(reference: &'f Function, candidate: Option<&'f Function>, settings: &Settings) -> Self {
        let platform = B::platform(reference, promises::vlen(reference, settings.vlen));
        let both = [reference].into_iter().chain(candidate);
        let functions: Vec<_> = both.map(|function| (function, Survey::of(function, &platform))).collect();
        let symbols = Rc::new(Symbols::of(&functions, &platform));
        let selection = Selection::of(reference, candidate.unwrap_or(reference), platform.stack_bits);
        Setup { functions, platform, selection, symbols, start: Start::new(settings, 0) }
    }

    /// Whether the reference could depend on where its frame is, and the candidate could have it elsewhere.
    pub fn may_move_frame(&self) -> bool {
        let [(before, ours), (after, theirs)] = &self.functions[..] else { return false };
        let is_kept = !theirs.has_frame_indices
            && ours.has_frame_code == theirs.has_frame_code
            && before.frame() == after.frame();
        ours.has_frame_indices || (ours.names_stack_pointer && !is_kept)
    }

    /// Why a difference between the two functions would prove nothing, if there is a reason.
    pub fn obstacle(&self) -> Option<Stop> {
        let [(before, _), (after, _)] = self.functions[..] else { return None };
        self.selection.and_then(|_| generic::obstacle(before, after))
    }

    pub fn reference<B: Backend<'f>>(&self, layout: Layout) -> Result<Machine<'f, B>, Stop> {
        let mut machine = self.machine::<B>(Role::Reference, layout)?;
        let mut inputs = machine.backend.inputs(&machine.ops, &machine.env, self.functions[self.functions.len() - 1].0);
        // No caller knows where the frame will be, so no input is such an address.
        inputs.constants.retain(|&constant| !machine.env.frame.is_address(constant));
        machine.env.inputs = Rc::new(Inputs { alignment: self.functions[0].1.alignment, ..inputs });
        machine.env.memory.arguments = machine.env.frame.incoming_arguments();
        Ok(machine)
    }

    /// `None` if the reference is alone.
    pub fn candidate<B: Backend<'f>>(&self, reference: &mut Machine<'f, B>) -> Result<Option<Machine<'f, B>>, Stop> {
        if self.functions.len() == 1 {
            return Ok(None);
        }
        let mut machine = self.machine::<B>(Role::Candidate, Layout::USUAL)?;
        let (ours, theirs) = (&mut machine.env, &mut reference.env);
        ours.inputs = Rc::clone(&theirs.inputs);
        ours.memory.arguments = theirs.memory.arguments.clone();
        theirs.frame.is_private |= ours.frame.has_epilogue && !theirs.frame.has_epilogue;
        ours.frame.must_restore |= theirs.frame.has_epilogue;
        reference.weigh_guesses(&mut machine);
        Ok(Some(machine))
    }

    fn machine<B: Backend<'f>>(&self, role: Role, layout: Layout) -> Result<Machine<'f, B>, Stop> {
        let (function, ref survey) = self.functions[role as usize];
        let relocated = |&(inst, operand): &(Inst, Operand)| {
            Some((operand, B::relocate(function, inst, &self.symbols.locate(function, role, &operand)?)?))
        };
        let env = Env {
            start: self.start,
            role,
            is_leading: role == Role::Reference && layout == Layout::USUAL,
            platform: self.platform.clone(),
            selection: self.selection,
            memory: Memory::new(self.start, Rc::clone(&self.symbols)),
            frame: Frame::of(function, survey, &self.platform, layout)?,
            symbols: survey.symbols.iter().filter_map(relocated).collect(),
            isolated: if survey.has_fusible { fast_math::isolated(function) } else { Default::default() },
            inputs: Rc::default(),
            script: Rc::default(),
            behaviour: Behaviour::default(),
            accesses: Accesses::new(
                self.functions.iter().any(|(_, survey)| survey.has_volatile),
                self.selection.is_some_and(|selection| selection.splits_volatile),
                survey.atomics.clone(),
            )
            .with_exclusive(
                self.selection.map(|_| super::aliasing::through_exclusive_arguments(function)).unwrap_or_default(),
            ),
            escapes: Default::default(),
            guesses: Default::default(),
            unrestored: Vec::new(),
            overwritten: None,
            steps: 0,
            garbage_drawn: 0,
            probes: 0,
        };
        let (backend, ops) = B::decode(function, &env);
        let limit = REFERENCE_STEPS + 4 * function.inst_capacity() as u64;
        Ok(Machine {
            function,
            ops,
            backend,
            env,
            limit,
            has_return: survey.has_return,
            reached: SecondaryMap::new(),
            pieces: Vec::new(),
        })
    }
}
