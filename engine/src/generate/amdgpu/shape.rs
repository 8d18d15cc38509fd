//! Tells functions that earlier passes can emit from those that only the verifier allows.
//!
//! A function is `edge` if:
//!
//! - it writes exec in the middle of a block;
//! - a region that turns lanes off is not closed with the mask that opened it;
//! - a mask that steers control flow has a producer or a reader that lowering never gives it;
//! - a `vreg_1` PHI is read after its divergent loop, or any `vreg_1` after two, without the exit
//!   PHI that instruction selection, working on LCSSA, puts there;
//! - a copy of a VGPR reaches an instruction that only the scalar unit has;
//! - it needs a stack, but names no registers for it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::catalog::is_scalar_only;
use super::names::{Names, Op};
use crate::analysis::{Cfg, DefUse, Dominators, Loops};
use crate::generate::Shape;
use crate::isa::amdgpu::{Bank, Control, Isa, Kind};
use crate::mir::{Block, Function, Inst, Operand, Reg, VReg};
use crate::target::InstFlags;
use crate::target::PhysReg;

/// How far a saved mask is followed through copies and PHIs.
const LONGEST_TRAIL: usize = 8;

pub(in crate::generate) fn shape_of(function: &Function) -> Shape {
    let target = function.target();
    let survey = Survey {
        function,
        names: Names::of(target),
        isa: Isa::of(target),
        sites: DefUse::new(function),
        is_allocated: function
            .all_insts()
            .all(|inst| function[inst].regs().all(|operand| operand.reg.virt().is_none())),
    };
    let is_plain = function.all_insts().all(|inst| survey.is_plain(inst))
        && survey.regions_are_closed()
        && !survey.feeds_a_vector_to_scalar_only_code()
        && survey.names_its_stack_registers()
        && !survey.reads_a_boolean_without_its_exit_phi();
    if is_plain { Shape::Pipeline } else { Shape::Edge }
}

struct Survey<'a> {
    function: &'a Function,
    names: &'static Names,
    isa: &'static Isa,
    sites: DefUse,
    is_allocated: bool,
}

/// The regions that are open at some point.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Open {
    /// Those of the `SI_IF` family, which nest exactly.
    pseudos: u32,
    /// Whether exec was narrowed since its last restore. One restore may close several lowered regions.
    is_narrowed: bool,
}

impl Survey<'_> {
    fn op(&self, inst: Inst) -> Option<Op> {
        self.names.op(self.function[inst].opcode)
    }

    fn is_exec(&self, reg: Reg) -> bool {
        reg.phys().is_some_and(|reg| self.function.target().overlap(reg, self.names.exec))
    }

    /// An extra implicit definition writes nothing.
    fn writes_exec(&self, inst: Inst) -> bool {
        self.function[inst].defs().any(|def| !def.is_implicit() && self.is_exec(def.reg))
            || self.function.desc(inst).implicit_defs.iter().any(|&reg| self.is_exec(reg.into()))
    }

    fn is_plain(&self, inst: Inst) -> bool {
        let operand = |index| self.function[inst].operands.get(index);
        let is_register = |index, reg| operand(index).and_then(Operand::reg).is_some_and(|operand| operand.reg == reg);
        match self.op(inst) {
            Some(Op::If) => self.is_read_only_by(operand(0), &[Op::EndCf, Op::Else, Op::Phi, Op::Copy]),
            Some(Op::Else) => self.comes_from(operand(1), &[Op::If]),
            Some(Op::Loop) => self.comes_from(operand(0), &[Op::IfBreak]),
            Some(Op::EndCf) => self.comes_from(operand(0), &[Op::If, Op::Else, Op::IfBreak]),
            Some(Op::IfBreak) => !self.producers(operand(1)).any(|inst| self.op(inst) == Some(Op::ReadFirstLane)),
            Some(Op::VectorSelect) => self.is_allocated || !is_register(5, self.names.vcc.into()),
            Some(Op::OrSaveExec) if !self.is_allocated => {
                self.starts_block(inst)
                    && operand(0).and_then(Operand::vreg).is_some_and(|saved| !self.sites.uses(saved).is_empty())
                    && self.is_read_only_by(operand(0), &[Op::MaskAnd, Op::XorTerm, Op::MaskOr, Op::Copy])
            }
            Some(Op::MoveTerm) => self.is_lowered_if(inst),
            _ if !self.writes_exec(inst) || self.function.is_terminator(inst) => true,
            Some(Op::MaskOr) => self.starts_block(inst),
            // Spill code switches exec, and terminators turn into plain instructions.
            Some(Op::MaskAnd | Op::MaskAndNot) => self.is_allocated && self.ends_block(inst),
            Some(Op::MaskMove) => self.is_allocated && (self.ends_block(inst) || self.follows_a_save_of_exec(inst)),
            _ => self.is_allocated,
        }
    }

    /// Whether only copies, PHIs and scalar code that spilling adds come before `inst`.
    fn starts_block(&self, inst: Inst) -> bool {
        let function = self.function;
        std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst)).all(|inst| {
            let is_scalar = function[inst].defs().all(|def| self.isa.bank(function, def.reg) == Some(Bank::Sgpr));
            let is_effect = function.desc(inst).is(InstFlags::MAY_STORE | InstFlags::CALL);
            function.is_phi(inst) || function.is_debug(inst) || (is_scalar && !is_effect)
        })
    }

    /// Spill code saves exec with a move or a `SAVEEXEC`, where a lowered branch has a `COPY`.
    fn follows_a_save_of_exec(&self, inst: Inst) -> bool {
        let function = self.function;
        std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst)).any(|inst| {
            let moves_exec = function[inst].reg(1).is_some_and(|source| self.is_exec(source.reg));
            function.opcode_name(inst).contains("SAVEEXEC") || (self.op(inst) == Some(Op::MaskMove) && moves_exec)
        })
    }

    fn ends_block(&self, inst: Inst) -> bool {
        self.function.next_inst(inst).is_none_or(|next| self.function.is_terminator(next))
    }

    /// Whether the new exec comes from an AND, and no half of it is read.
    fn is_lowered_if(&self, inst: Inst) -> bool {
        let (function, mask) = (self.function, self.function[inst].operands.get(1));
        let mut earlier = std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst));
        let reg = mask.and_then(Operand::reg).map(|operand| operand.reg);
        let producer = earlier.find(|&inst| function[inst].defs().any(|def| Some(def.reg) == reg));
        let is_half = |other: Reg| {
            let both = other.phys().zip(reg.and_then(Reg::phys));
            both.is_some_and(|(other, mask)| other != mask && function.target().overlap(other, mask))
        };
        let mut between = std::iter::successors(producer, |&inst| function.next_inst(inst)).skip(1);
        producer.is_none_or(|producer| !matches!(self.op(producer), Some(Op::MaskAndNot | Op::MaskOrNot)))
            && !between.any(|inst| function[inst].uses().any(|used| is_half(used.reg)))
            && self.is_read_only_by(mask, &[Op::MoveTerm, Op::MaskXor])
    }

    fn producers(&self, operand: Option<&Operand>) -> impl Iterator<Item = Inst> + use<'_> {
        operand.and_then(Operand::vreg).into_iter().flat_map(|reg| self.sites.defs(reg)).map(|site| site.inst)
    }

    fn is_read_only_by(&self, operand: Option<&Operand>, readers: &[Op]) -> bool {
        let mut uses = operand.and_then(Operand::vreg).into_iter().flat_map(|reg| self.sites.uses(reg));
        uses.all(|site| self.op(site.inst).is_some_and(|op| readers.contains(&op)))
    }

    /// Whether one of `sources` makes `operand`, perhaps by way of copies and PHIs.
    fn comes_from(&self, operand: Option<&Operand>, sources: &[Op]) -> bool {
        let mut trail: SmallVec<[_; LONGEST_TRAIL]> = self.producers(operand).take(LONGEST_TRAIL).collect();
        for index in 0..LONGEST_TRAIL {
            let Some(&inst) = trail.get(index) else { break };
            match self.op(inst) {
                Some(op) if sources.contains(&op) => return true,
                Some(Op::Copy | Op::Phi) => {
                    let inputs = self.function[inst].operands.iter().skip(1);
                    trail.extend(inputs.flat_map(|input| self.producers(Some(input))).take(LONGEST_TRAIL));
                }
                _ => {}
            }
        }
        false
    }

    fn reads_a_boolean_without_its_exit_phi(&self) -> bool {
        let function = self.function;
        let boolean = function.target().class("vreg_1");
        let results = function.all_insts().filter_map(|inst| Some((inst, function[inst].operands.first()?.vreg()?)));
        let results: Vec<_> = results.filter(|&(_, reg)| function[reg].class() == boolean).collect();
        if results.is_empty() {
            return false;
        }
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
        let latches = function.all_insts().filter(|&inst| self.op(inst) == Some(Op::Loop));
        let divergent: Vec<_> =
            latches.filter_map(|inst| loops.innermost(function[inst].operands.get(1)?.block()?)).collect();
        results.into_iter().any(|(inst, reg)| {
            let around = function.block_of(inst).into_iter().flat_map(|block| loops.around(block));
            // LLVM carries a copy out of one loop by itself.
            let own = around.filter(|around| divergent.contains(around)).nth(usize::from(!function.is_phi(inst)));
            let Some(own) = own else { return false };
            let readers = self.sites.uses(reg).iter().filter(|site| !function.is_phi(site.inst));
            readers.filter_map(|site| function.block_of(site.inst)).any(|reader| !loops.contains(own, reader))
        })
    }

    /// Whether a copy of a VGPR reaches, through SGPRs, an instruction that LLVM cannot move to the VALU.
    fn feeds_a_vector_to_scalar_only_code(&self) -> bool {
        let function = self.function;
        let is_in = |reg: Reg, bank| self.isa.bank(function, reg) == Some(bank);
        let mut is_from_vector = SecondaryMap::<VReg, bool>::new();
        function.all_insts().any(|inst| {
            let data = &function[inst];
            let copies_vector = function.is_copy(inst) && data.uses().any(|used| is_in(used.reg, Bank::Vgpr));
            let inherits = data.uses().any(|used| used.reg.virt().is_some_and(|reg| is_from_vector[reg]));
            if copies_vector || inherits {
                let scalars = data.defs().filter(|def| is_in(def.reg, Bank::Sgpr)).filter_map(|def| def.reg.virt());
                let is_vector_code = data.uses().any(|used| used.is_implicit() && self.is_exec(used.reg));
                scalars.for_each(|reg| is_from_vector[reg] = copies_vector || !is_vector_code);
            }
            // Instruction selection does use these, with a constant field.
            let is_constant_field = || function.opcode_name(inst).starts_with("S_BFE") && data.imm(2).is_some();
            inherits && self.isa.decode(data.opcode).is_some_and(is_scalar_only) && !is_constant_field()
        })
    }

    /// Instruction selection leaves them set, and frame lowering takes them as they are.
    fn names_its_stack_registers(&self) -> bool {
        let function = self.function;
        let info = function.info();
        let needs_stack = |operand: &Operand| match operand {
            Operand::Frame(_) => true,
            Operand::Reg(def) if def.is_def() && self.is_allocated && !info.is_entry_function => {
                def.reg.phys().is_some_and(|reg| self.isa.is_callee_saved(reg))
            }
            _ => false,
        };
        let is_assigned =
            |reg: Option<PhysReg>| reg.is_some_and(|reg| !function.target().reg_name(reg).ends_with("_reg"));
        [info.scratch_resource, info.stack_pointer, info.frame_pointer].into_iter().all(is_assigned)
            || !function.all_insts().flat_map(|inst| &function[inst].operands).any(needs_stack)
    }

    fn regions_are_closed(&self) -> bool {
        let function = self.function;
        let mut at_start = SecondaryMap::<Block, Option<Open>>::with_capacity(function.block_capacity());
        for &block in Cfg::new(function).reverse_post_order() {
            let start = *at_start[block].get_or_insert_default();
            let Some(open) = function.insts(block).try_fold(start, |open, inst| self.step(open, inst)) else {
                return false;
            };
            // A loop's region opens on the way out: only then are all its lanes off.
            let latch = function.insts(block).find(|&inst| self.op(inst) == Some(Op::Loop));
            let header = latch.and_then(|inst| function[inst].operands.get(1)?.block());
            for next in function.successors(block) {
                let pseudos = open.pseudos + u32::from(header.is_some_and(|header| header != next));
                let known = at_start[next].get_or_insert(Open { pseudos, ..open });
                known.is_narrowed |= open.is_narrowed;
                if known.pseudos != pseudos {
                    return false;
                }
            }
        }
        true
    }

    /// `None` where `inst` closes a region that is not open, or ends the function inside one.
    fn step(&self, open: Open, inst: Inst) -> Option<Open> {
        let row = self.isa.decode(self.function[inst].opcode).map(|form| form.row.kind);
        match (self.op(inst), row) {
            (Some(Op::If), _) => Some(Open { pseudos: open.pseudos + 1, ..open }),
            (Some(Op::Else), _) => (open.pseudos > 0).then_some(open),
            (Some(Op::EndCf), _) => Some(Open { pseudos: open.pseudos.checked_sub(1)?, ..open }),
            (Some(Op::MoveTerm | Op::XorTerm | Op::AndNotTerm), _) if self.writes_exec(inst) => {
                Some(Open { is_narrowed: true, ..open })
            }
            (Some(Op::MaskOr | Op::OrTerm), _) if self.writes_exec(inst) => Some(Open { is_narrowed: false, ..open }),
            // LLVM drops the last restore before an `S_ENDPGM` that reads nothing.
            (Some(Op::EndProgram), _) if self.function[inst].operands.len() == 1 => Some(open),
            (_, Some(Kind::Control(Control::EndProgram | Control::Return))) => {
                (open == Open::default()).then_some(open)
            }
            _ => Some(open),
        }
    }
}
