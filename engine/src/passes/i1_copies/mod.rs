//! `si-i1-copies`: lowers `vreg_1`, a boolean in each lane, to a lane mask in scalar registers.
//!
//! A write to a `vreg_1` changes the active lanes only, and a scalar write changes every bit. So
//! where an inactive lane's bit is still wanted, a write becomes a merge:
//! `(old & ~exec) | (new & exec)`. Done everywhere, that is the very meaning of `vreg_1`; [`lifetime`]
//! says where no lane can tell if it is left out, and [`variable`] finds `old`.
//!
//! 1. **A copy from a `vreg_1`** to anything but a lane mask becomes a select of 0 or -1.
//! 2. **A PHI** is a write at the end of each predecessor. Its result takes all lanes of those
//!    writes, except at a loop's header: a lane that leaves at the latch never arrives there, so the
//!    result is written like a copy.
//! 3. **A copy to a `vreg_1`** is a write where it stands. A source that is no lane mask is compared
//!    with 0 first. A copy that nothing reads is deleted.
//!
//! Where SCC is live, it is saved around the merge. Functions marked `selected` are GlobalISel's,
//! which has no `vreg_1`, and are skipped.

mod emit;
mod lifetime;
mod variable;

use cranelift_entity::SecondaryMap;

use self::emit::{Emitter, Mask, Point};
use self::lifetime::{Lifetimes, Readers, Scope};
use self::variable::{Joins, Variable};
use super::{Context, Kinds, Outcome};
use crate::analysis::DefUse;
use crate::faults;
use crate::isa::amdgpu::{Control, Isa};
use crate::mir::{Block, Constraint, Function, Inst, Property, RegFlags, RegOperand, VReg};
use crate::target::Generic;

/// Whether the entry block has no predecessor, or there is nothing to lower: no PHI can stand there.
pub(super) fn has_room_for_phis(function: &Function) -> bool {
    let mut targets = function.blocks().iter().flat_map(|&block| function.successors(block));
    booleans(function).is_empty() || !targets.any(|target| Some(target) == function.entry())
}

fn booleans(function: &Function) -> Vec<VReg> {
    let class = Isa::of(function.target()).masks.vreg_1;
    function.vregs().filter(|&reg| function[reg].class() == Some(class)).collect()
}

pub(super) fn run(function: &mut Function, context: &mut Context) -> Outcome {
    let booleans = booleans(function);
    if booleans.is_empty() || function.header.is(Property::Selected) {
        return Outcome::Unchanged;
    }
    let analyses = &context.analyses;
    let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
    let lifetimes = Lifetimes::new(function, cfg, dominators, analyses.loops(function));
    let def_use = DefUse::new(function);
    let mut writes = Vec::new();
    for &reg in &booleans {
        let Some((inst, block)) = def_use.only_def(reg).and_then(|inst| Some((inst, function.block_of(inst)?))) else {
            continue;
        };
        writes.push(Write { reg, inst, block, readers: lifetimes.readers(function, def_use.uses(reg)) });
    }

    let joins = Joins::new(cfg, dominators);
    let mut lowering = Lowering { emit: Emitter::new(function, cfg), lifetimes, joins, longer: SecondaryMap::new() };
    for &reg in &booleans {
        def_use.uses(reg).iter().for_each(|site| lowering.emit.lower_copy_from(site.inst, reg));
        lowering.longer[reg] = true;
    }
    let (phis, others): (Vec<_>, Vec<_>) =
        writes.into_iter().partition(|write| lowering.emit.function.is_phi(write.inst));
    phis.iter().for_each(|write| lowering.lower_phi(write));
    others.iter().for_each(|write| lowering.lower_other(write));
    lowering.finish(&booleans);

    if function.header.is(Property::NoPhis) && function.all_insts().any(|inst| function.is_phi(inst)) {
        function.header.set_property(Property::NoPhis, Some(false));
    }
    if faults::planted("i1-claims-unchanged") {
        return Outcome::Unchanged;
    }
    Outcome::Changed { preserved: Kinds::CONTROL_FLOW }
}

/// The definition of a `vreg_1`.
struct Write {
    reg: VReg,
    inst: Inst,
    block: Block,
    readers: Readers,
}

struct Lowering<'a> {
    emit: Emitter<'a>,
    lifetimes: Lifetimes<'a>,
    joins: Joins<'a>,
    /// The registers that may now live longer than their kill and dead flags say.
    longer: SecondaryMap<VReg, bool>,
}

impl Lowering<'_> {
    fn lower_phi(&mut self, write: &Write) {
        let (phi, join, mut readers) = (write.inst, write.block, write.readers);
        let escapes = self.lifetimes.of_copy(join, readers).filter(|_| self.lifetimes.is_loop_header(join));
        let copy = escapes.filter(|_| !faults::planted("i1-header-phi-unmerged")).map(|scope| {
            let function = &*self.emit.function;
            let isa = Isa::of(function.target());
            let is_prologue =
                |&inst: &Inst| function.is_phi(inst) || isa.control(function, inst) == Some(Control::EndCf);
            let before = function.insts(join).find(|inst| !is_prologue(inst));
            readers = Readers::Nowhere;
            (self.emit.redirect(phi, write.reg, Point { block: join, before }), scope)
        });

        let function = &*self.emit.function;
        let inputs: Vec<_> = function[phi].phi_inputs().map(|(&operand, from)| (from, operand)).collect();
        let scope = self.lifetimes.of_phi(join, inputs.iter().map(|input| input.0), readers);
        let mut values = Vec::with_capacity(inputs.len());
        for (from, operand) in inputs {
            operand.reg.virt().into_iter().for_each(|reg| self.longer[reg] = true);
            values.push((from, self.emit.read(self.emit.end_of(from), operand)));
        }
        if let Some(scope) = scope {
            self.merge_inputs(phi, join, scope, &mut values);
        }
        self.emit.set_phi_inputs(phi, &values);
        if let Some((copy, scope)) = copy {
            self.lower_copy(copy, join, Some(scope));
        }
    }

    /// Replaces the value from each predecessor with its merge into the earlier ones.
    fn merge_inputs(&mut self, phi: Inst, join: Block, scope: Scope, values: &mut [(Block, Mask)]) {
        let mut writes: Vec<_> = values.iter().copied().filter(|value| value.1 != Mask::Undefined).collect();
        writes.retain(|write| self.joins.is_reachable(write.0));
        writes.sort_by_key(|write| self.joins.preorder(write.0));
        writes.dedup_by_key(|write| write.0);

        let result = self.emit.function[phi].operands[0].vreg().map(|reg| (join, Mask::of(reg)));
        let mut variable = Variable::new(&self.joins, scope, writes.iter().map(|write| write.0), result);
        for (from, new) in writes {
            let old = variable.value(from, &mut self.emit);
            let merged = self.emit.merge(self.emit.end_of(from), old, new);
            variable.write(from, merged);
        }
        for (from, value) in values.iter_mut().filter(|value| self.joins.is_reachable(value.0)) {
            *value = variable.value(*from, &mut self.emit);
        }
        variable.finish(&mut self.emit);
    }

    fn lower_other(&mut self, write: &Write) {
        let function = &mut *self.emit.function;
        let scope = self.lifetimes.of_copy(write.block, write.readers);
        let generic = function.generic(write.inst);
        let data = &function[write.inst];
        let is_plain = matches!(generic, Some(Generic::Copy | Generic::ImplicitDef)) && data.defs().count() == 1;
        if is_plain && write.readers == Readers::Nowhere && !data.bundled {
            function.remove(write.inst);
        } else if generic == Some(Generic::Copy) && data.operands.first().and_then(|def| def.vreg()) == Some(write.reg)
        {
            self.lower_copy(write.inst, write.block, scope);
        } else if scope.is_some() && !is_plain && !function.is_terminator(write.inst) {
            let after = Point { block: write.block, before: function.next_inst(write.inst) };
            let copy = self.emit.redirect(write.inst, write.reg, after);
            self.lower_copy(copy, write.block, scope);
        }
    }

    /// Makes `copy` read a lane mask, merged with what it read on the earlier turns of `scope`.
    fn lower_copy(&mut self, copy: Inst, block: Block, scope: Option<Scope>) {
        let Some(&source) = self.emit.function[copy].reg(1) else { return };
        let at = Point { block, before: Some(copy) };
        let mut value = self.emit.read(at, source);
        // A constant is right for the inactive lanes too.
        if let (Some(scope), Mask::Held { constant: None, .. }) = (scope, value)
            && !faults::planted("i1-loop-copy-unmerged")
        {
            let mut variable = Variable::new(&self.joins, scope, [block], None);
            let old = variable.value(block, &mut self.emit);
            value = self.emit.merge(at, old, value);
            variable.write(block, value);
            variable.finish(&mut self.emit);
        }
        self.emit.function[copy].operands[1] = match value {
            Mask::Held { operand, .. } => operand.into(),
            Mask::Undefined => self.emit.undefined(at).into(),
        };
    }

    fn finish(self, booleans: &[VReg]) {
        let function = self.emit.function;
        let masks = &Isa::of(function.target()).masks;
        for &reg in booleans {
            if function[reg].class() == Some(masks.vreg_1) {
                function[reg].constraint = Constraint::Class(masks.class);
            }
        }
        let is_longer = |operand: &&mut RegOperand| operand.reg.virt().is_some_and(|reg| self.longer[reg]);
        for inst in function.all_insts().collect::<Vec<_>>() {
            function[inst]
                .regs_mut()
                .filter(is_longer)
                .for_each(|operand| operand.flags -= RegFlags::KILL | RegFlags::DEAD);
        }
    }
}
