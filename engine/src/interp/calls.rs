//! Where the world looks at registers: calls, returns and probes.

use super::access::lanes_of;
use super::backend::{Backend, Flow, Reader};
use super::behaviour::{EventKind, Slot, What};
use super::env::Ending;
use super::escapes::Callee;
use super::inputs::Wanted;
use super::machine::Machine;
use super::promises::{self, Promise};
use super::stand_in::in_turn;
use super::start::{hash_of, mix};
use super::stop::Stop;
use super::symbols;
use crate::ir::Type;
use crate::isa::generic::Routine;
use crate::mir::{Inst, OUTLINED, Operand, RegFlags, RegOperand, SymbolKind};
use crate::semantics::Word;
use crate::target::InstFlags;

impl<'f, B: Backend<'f>> Machine<'f, B> {
    /// The registers after the operands that the opcode declares.
    fn extra_operands(&self, inst: Inst) -> impl Iterator<Item = RegOperand> + use<'f, B> {
        let operands = self.function[inst].operands.iter().skip(self.function.desc(inst).operands.len());
        operands.filter_map(Operand::reg).copied()
    }

    /// Adds a register to the latest event. One without a model is passed over, unless it is virtual.
    fn observe(&mut self, what: What, operand: RegOperand, reader: Reader) -> Option<()> {
        self.pieces.clear();
        let is_read = self.backend.read(operand, reader, &mut self.pieces, &mut self.env).is_some();
        if !is_read && operand.reg.virt().is_some() {
            return None;
        }
        for piece in &self.pieces {
            let value = piece.value.undefined_if(self.env.frame.is_address(piece.value.bits));
            self.env.behaviour.observe(Slot { what, part: piece.part, lane: piece.lane }, value);
        }
        Some(())
    }

    /// Values are matched by their positions, so that register allocation can be checked. Where the
    /// other side `has_convention`, it looks for them in the physical registers that the reference names.
    fn observe_operands(&mut self, inst: Inst, reader: Reader, has_convention: bool) -> Result<(), Stop> {
        self.observe_all(self.extra_operands(inst), reader, has_convention).ok_or_else(|| self.unmodelled(inst))
    }

    pub fn observe_all(
        &mut self,
        operands: impl Iterator<Item = RegOperand>,
        reader: Reader,
        has_convention: bool,
    ) -> Option<()> {
        let mut position = 0;
        for operand in operands.filter(RegOperand::is_use) {
            if !self.backend.carries_data(operand.reg) {
                continue;
            }
            // The two selectors list the registers of a call in different orders.
            let unit = operand.reg.phys().and_then(|reg| self.function.target().units(reg).next());
            let place = unit
                .filter(|_| has_convention && self.env.selection.is_some())
                .map_or(position, |unit| unit.index() as u16);
            self.observe(What::Register(place), operand, reader)?;
            let is_defined = self.pieces.iter().any(|piece| piece.value.undef != u64::MAX);
            let is_binding = is_defined && !operand.has(RegFlags::RENAMABLE);
            if let Some(unit) = unit.filter(|_| has_convention && (is_binding || !self.env.is_reference())) {
                self.env.behaviour.observe(What::Name(place), Word::known(unit.index() as u64));
            }
            position += 1;
        }
        if has_convention {
            self.backend.observe_modes(&mut self.env);
        }
        Some(())
    }

    /// Instruction selection turns calls by name and calls by address into each other, and drops those that lead nowhere.
    fn resolve_callee(&mut self, address: Option<RegOperand>) -> Result<Option<Box<str>>, Stop> {
        let Some(address) = address.filter(|_| self.env.selection.is_some()) else { return Ok(None) };
        let (width, mut first) = (self.env.platform.stack_bits.max(64 * u32::from(self.env.platform.has_lanes)), None);
        for lane in lanes_of(self.backend.active(), true).flatten() {
            let Some(value) = self.backend.get(address, width, lane.into(), &mut self.env) else { return Ok(None) };
            let value = self.env.decide(value.low(), "the address of a callee is undefined")?;
            self.env.assume(value != 0, "a null pointer is called")?;
            self.env.assume(*first.get_or_insert(value) == value, "lanes call different functions at once")?;
        }
        Ok(first.and_then(|address| self.env.memory.symbols.name_at(address)).map(Box::from))
    }

    pub fn call(&mut self, inst: Inst, symbol: Option<u8>, address: Option<u8>, is_tail: bool) -> Result<Flow, Stop> {
        let (function, data, active) = (self.function, &self.function[inst], self.backend.active());
        let symbol = symbol.and_then(|at| data.operands.get(usize::from(at)));
        let mut name = symbol.and_then(|symbol| symbols::name(function, symbol));
        let address_register = address.and_then(|at| data.reg(at.into())).copied();
        let resolved = self.resolve_callee(address_register.filter(|_| name.is_none() && active != 0))?;
        name = name.or(resolved.as_deref());
        if name.is_some_and(|name| name.starts_with(OUTLINED)) {
            return Err(Stop::Unmodelled("a call to an outlined part of the function".into()));
        }
        let is_external = symbol
            .and_then(|symbol| function.symbol(symbol))
            .is_some_and(|symbol| matches!(symbol.kind, SymbolKind::External(_)));
        // LLVM takes a function that has the name of a library routine to be that routine.
        let has_builtins = || function.signature().is_none_or(|own| own.attributes.string("no-builtins").is_none());
        let is_routine =
            self.env.selection.is_some() && (is_external || (!self.env.platform.has_lanes && has_builtins()));
        if let Some(routine) = name.filter(|_| is_routine).and_then(Routine::named) {
            return self.call_routine(inst, routine, is_tail);
        }
        let mut record = None;
        // Passes may or may not skip code that no lane entered.
        if active != 0 {
            let offset = symbol.and_then(|symbol| function.symbol(symbol));
            let callee = name.map_or(0, hash_of).wrapping_add_signed(offset.map_or(0, |symbol| symbol.offset));
            self.env.behaviour.begin(EventKind::Call(callee), Some(inst));
            match address_register.filter(|_| resolved.is_none()) {
                Some(address) => {
                    self.observe(What::Address, address, Reader::Event).ok_or_else(|| self.unmodelled(inst))?
                }
                None if name.is_none() => return Err(self.unmodelled(inst)),
                None => {}
            }
            self.observe_operands(inst, Reader::Event, true)?;
            let (writes, result) = name.map_or((true, Promise::default()), |name| promises::of_callee(function, name));
            let stack_arguments =
                if is_tail { self.env.frame.tail_call_arguments() } else { self.backend.outgoing_arguments(&self.env) };
            record = self.env.hand_over(&Callee { inst, writes, result, stack_arguments, active });
        }
        let is_last = self.env.script.handovers.len() as u64 == self.env.escapes.count() && active != 0;
        // Instruction selection may make a tail call of a call whose results the reference then returns.
        let returned = self
            .env
            .script
            .results
            .clone()
            .filter(|_| is_tail && !self.env.is_reference() && self.env.selection.is_some());
        if (is_tail && returned.is_none()) || (is_last && self.env.script.ending == Ending::InCall) {
            self.env.behaviour.begin(EventKind::Exit, Some(inst));
            if is_tail {
                self.check_restored(inst)?;
            }
            return Ok(Flow::Exit);
        }
        let key = mix(self.env.escapes.count(), 0xca11);
        let mask =
            data.operands.iter().find_map(|operand| if let Operand::Mask(mask) = *operand { Some(mask) } else { None });
        if active != 0 && !is_tail {
            let rounding = promises::is_strict_fp(function).then(|| self.env.start.random(key));
            self.backend.clobber(mask, rounding, &mut self.env);
        }
        for &link in data.explicit().iter().filter_map(Operand::reg).filter(|operand| operand.is_def()) {
            self.spoil(inst, link)?;
        }
        let (inputs, result_slot) = (self.env.inputs.clone(), self.env.platform.result_slot);
        let wanted = |slot| {
            record.map_or(Wanted::default(), |(call, result)| Wanted {
                uses: inputs.of_result(call, slot),
                promise: if slot == result_slot { result } else { Promise::default() },
                bits: 0,
            })
        };
        let Some(returned) = returned else { return self.receive_results(inst, key, &wanted).map(|()| Flow::Next) };
        for result in returned.into_iter().filter(|result| result.reg.phys().is_some()) {
            self.backend.receive(result, key, Some(&wanted), &mut self.env).ok_or_else(|| self.unmodelled(inst))?;
        }
        Ok(Flow::Return)
    }

    /// Fills a register with garbage. A physical one without a model is passed over.
    pub fn spoil(&mut self, inst: Inst, def: RegOperand) -> Result<(), Stop> {
        let garbage = self.env.garbage();
        let is_written = self.backend.define(inst, def, &mut |_, _| garbage, &mut self.env).is_some();
        if is_written || def.reg.phys().is_some() { Ok(()) } else { Err(self.unmodelled(inst)) }
    }

    fn receive_results(&mut self, inst: Inst, key: u64, wanted: &dyn Fn(usize) -> Wanted) -> Result<(), Stop> {
        for (def, position) in in_turn(self.extra_operands(inst).filter(RegOperand::is_def)).zip(1..) {
            // A calling convention tells results apart by their registers. Those of a probe may be renamed.
            let has_convention = self.function.desc(inst).is(InstFlags::CALL) && def.reg.phys().is_some();
            let (key, wanted) = if has_convention { (key, Some(wanted)) } else { (mix(key, position), None) };
            self.backend.receive(def, key, wanted, &mut self.env).ok_or_else(|| self.unmodelled(inst))?;
        }
        Ok(())
    }

    pub fn probe(&mut self, inst: Inst) -> Result<(), Stop> {
        let is_entered = self.backend.active() != 0;
        if self.extra_operands(inst).any(|operand| operand.is_use()) {
            self.env.behaviour.begin(EventKind::Probe, Some(inst));
            // Passes may or may not skip code that no lane entered, and may clear exec earlier or later.
            if !is_entered {
                self.env.behaviour.make_optional();
            }
            self.observe_operands(inst, Reader::Event, false)?;
        }
        self.env.probes += u64::from(is_entered && self.extra_operands(inst).any(|operand| operand.is_def()));
        self.receive_results(inst, mix(self.env.probes, 0x209), &|_| Wanted::default())
    }

    pub fn exit(&mut self, inst: Inst, has_caller: bool) -> Result<(), Stop> {
        self.env.behaviour.begin(EventKind::Exit, Some(inst));
        if !self.env.is_reference() && self.reads_restored_register(inst) {
            return Err(Stop::Unmodelled("an exit that reads a register which the epilogue restores".into()));
        }
        self.observe_operands(inst, Reader::Exit, has_caller)?;
        if has_caller {
            self.check_restored(inst)?;
        }
        if self.env.is_leading && has_caller {
            let results: Vec<_> = self.extra_operands(inst).collect();
            if self.function.opcode_name(inst) == "SI_RETURN_TO_EPILOG" {
                self.env.script_mut().ending = Ending::InEpilog(results.clone());
            }
            self.env.script_mut().results = Some(results);
        }
        Ok(())
    }

    /// A return that lists no results has those of the reference, or failing that what the IR declares.
    pub fn return_unlisted(&mut self, inst: Inst) -> Result<(), Stop> {
        if self.env.is_leading {
            let result = self.function.signature().map(|own| &own.result.ty);
            let is_integer = match result {
                None | Some(Type::Void) => false,
                Some(Type::Pointer(_)) => true,
                Some(&Type::Int(bits)) if bits <= self.env.platform.stack_bits => true,
                Some(_) => return Err(Stop::Unmodelled("a return that does not list its results".into())),
            };
            let register = self.env.platform.result_register.filter(|_| is_integer);
            self.env.script_mut().results = Some(register.map(RegOperand::read).into_iter().collect());
        }
        let results = self.env.script.results.clone().unwrap_or_default();
        self.env.behaviour.begin(EventKind::Exit, Some(inst));
        let is_physical = results.iter().all(|result| result.reg.phys().is_some());
        let observed = is_physical.then(|| self.observe_all(results.into_iter(), Reader::Exit, true)).flatten();
        observed.ok_or(Stop::Unmodelled("a return that has lost its virtual registers".into()))?;
        self.check_restored(inst)
    }

    /// No calling convention returns a value in a callee-saved register, but a test's exit may read a
    /// virtual register that is then allocated to one. It then holds what the caller left there, which is undefined.
    fn reads_restored_register(&mut self, exit: Inst) -> bool {
        self.extra_operands(exit).filter(|operand| operand.reads()).any(|operand| {
            let Some(reg) = operand.reg.phys() else { return false };
            let mut parts = self.function.target().sub_regs(reg).map(|part| part.1).chain([reg]);
            parts.any(|part| {
                self.pieces.clear();
                self.backend.is_callee_saved(part)
                    && self
                        .backend
                        .read(RegOperand::read(part), Reader::Event, &mut self.pieces, &mut self.env)
                        .is_some()
                    && self.pieces.first().is_some_and(|piece| piece.value.undef == u64::MAX)
            })
        })
    }

    /// The candidate must restore what its calling convention says, unless the reference is as far along and does not.
    fn check_restored(&mut self, exit: Inst) -> Result<(), Stop> {
        let env = &mut self.env;
        let changed = self.backend.unrestored(&self.function[exit], env);
        if env.is_reference() {
            // Frame lowering also takes back what was allocated dynamically.
            let allocator = env.platform.stack_pointer.filter(|_| env.frame.allocates_dynamically);
            let keeps_callers_frame = env.memory.first_written(env.frame.callers_from_start()).is_none();
            // Frame lowering relies on the stack pointer to stay, unless the frame says that it moves.
            let must_stay = env.platform.stack_pointer.filter(|_| allocator.is_none() && !env.frame.has_epilogue);
            let script = env.script_mut();
            script.strays_from_frame = changed.iter().flatten().any(|changed| Some(changed.reg) == must_stay);
            script.keeps_callers_frame = keeps_callers_frame;
            script.unrestored = changed.map(|changed| changed.iter().map(|changed| changed.reg).collect());
            script.allocator = allocator;
        } else if env.script.strays_from_frame && env.frame.has_epilogue {
            return Err(Stop::Unmodelled("a frame whose function moves the stack pointer without saying so".into()));
        } else if let Some(excused) = &env.script.unrestored {
            let is_freed = |reg| env.frame.has_epilogue && env.script.allocator == Some(reg);
            // An `alloca` becomes dynamic when a pass on IR splits the entry block above it.
            let allocator = env.platform.stack_pointer.filter(|_| env.frame.allocates_dynamically);
            let is_owed = |reg| (!excused.contains(&reg) || is_freed(reg)) && allocator != Some(reg);
            env.unrestored = changed.into_iter().flatten().filter(|changed| is_owed(changed.reg)).collect();
            if env.frame.has_epilogue && env.script.keeps_callers_frame {
                env.overwritten = env.memory.first_written(env.frame.callers());
            }
        }
        Ok(())
    }
}
