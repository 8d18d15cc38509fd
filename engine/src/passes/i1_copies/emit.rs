//! The instructions that make, convert and merge lane masks.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, writes_physical};
use crate::faults;
use crate::isa::amdgpu::{Bank, Isa};
use crate::mir::{Block, Constraint, Function, Inst, InstData, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::passes::amdgpu::Vocabulary;
use crate::target::{Generic, Opcode, RegClass};

/// A place for new instructions: before one, or at the end of the block.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub block: Block,
    pub before: Option<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mask {
    Undefined,
    /// `constant` is the value of every bit, if that is known.
    Held {
        operand: RegOperand,
        constant: Option<bool>,
    },
}

impl Mask {
    pub fn of(reg: VReg) -> Mask {
        Mask::Held { operand: RegOperand::read(reg), constant: None }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Known {
    #[default]
    Nothing,
    Undefined,
    Constant(bool),
}

pub(super) struct Emitter<'a> {
    pub function: &'a mut Function,
    isa: &'static Isa,
    words: &'static Vocabulary,
    known: SecondaryMap<VReg, Known>,
    scc_is_live_before: SecondaryMap<Inst, bool>,
}

impl<'a> Emitter<'a> {
    pub fn new(function: &'a mut Function, cfg: &Cfg) -> Self {
        let (isa, words) = (Isa::of(function.target()), Vocabulary::of(function.target()));
        let mut emitter =
            Emitter { function, isa, words, known: SecondaryMap::new(), scc_is_live_before: SecondaryMap::new() };
        for &block in cfg.reverse_post_order() {
            emitter.find_constants(block);
            emitter.find_live_scc(block);
        }
        emitter
    }

    fn find_constants(&mut self, block: Block) {
        for inst in self.function.insts(block) {
            let data = &self.function[inst];
            let Some(reg) = data.operands.first().and_then(Operand::vreg) else { continue };
            let source = data.reg(1).filter(|source| source.sub.is_none());
            self.known[reg] = match (self.function.generic(inst), data.imm(1), source) {
                (Some(Generic::ImplicitDef), ..) => Known::Undefined,
                (Some(Generic::Copy), _, Some(source))
                    if self.is_mask(&RegOperand::read(reg)) && self.is_mask(source) =>
                {
                    source.reg.virt().map_or(Known::Nothing, |source| self.known[source])
                }
                (_, Some(bits @ (0 | -1)), _) if data.opcode == self.isa.masks.mov => Known::Constant(bits != 0),
                _ => continue,
            };
        }
    }

    fn find_live_scc(&mut self, block: Block) {
        let scc = self.isa.masks.scc;
        let mut is_live = self.function.is_live_out(block, scc);
        for inst in self.function.insts(block).rev() {
            is_live = self.function.reads(inst, scc) || (is_live && !writes_physical(self.function, inst, scc));
            self.scc_is_live_before[inst] = is_live;
        }
    }

    fn is_scc_live(&self, at: Point) -> bool {
        let at_end = || self.function.is_live_out(at.block, self.isa.masks.scc);
        at.before.map_or_else(at_end, |inst| self.scc_is_live_before[inst])
    }

    fn is_mask(&self, operand: &RegOperand) -> bool {
        match self.isa.bank(self.function, operand.reg) {
            Some(Bank::Boolean) => true,
            Some(Bank::Sgpr) => self.isa.bits(self.function, operand) == Some(self.isa.masks.lanes),
            _ => false,
        }
    }

    pub fn end_of(&self, block: Block) -> Point {
        Point { block, before: self.function.first_terminator(block) }
    }

    fn insert(&mut self, at: Point, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Inst {
        let data = InstData::build(self.function.target(), opcode, operands);
        let inst = self.function.insert(at.block, at.before, data);
        // Only the first of a group of new instructions can become a point.
        self.scc_is_live_before[inst] = self.is_scc_live(at);
        inst
    }

    /// A new instruction with a fresh result. Nothing reads the SCC that it may write.
    fn compute(&mut self, at: Point, class: RegClass, opcode: Opcode, sources: &[Operand]) -> VReg {
        let result = self.function.new_vreg(class);
        let inst = self.insert(at, opcode, [RegOperand::def(result).into()].into_iter().chain(sources.iter().copied()));
        let implicit_defs = self.function[inst].regs_mut().filter(|operand| operand.is_def() && operand.is_implicit());
        implicit_defs.for_each(|def| def.flags |= RegFlags::DEAD);
        result
    }

    fn mask(&mut self, at: Point, opcode: Opcode, sources: &[Operand]) -> VReg {
        self.compute(at, self.isa.masks.class, opcode, sources)
    }

    fn generic(&self, generic: Generic) -> Opcode {
        self.function.target().generic_opcode(generic)
    }

    pub fn undefined(&mut self, at: Point) -> VReg {
        self.mask(at, self.generic(Generic::ImplicitDef), &[])
    }

    pub fn empty_phi(&mut self, block: Block) -> (Inst, Mask) {
        let result = self.function.new_vreg(self.isa.masks.class);
        let start = Point { block, before: self.function.first_inst(block) };
        (self.insert(start, self.generic(Generic::Phi), [RegOperand::def(result).into()]), Mask::of(result))
    }

    pub fn set_phi_inputs(&mut self, phi: Inst, inputs: &[(Block, Mask)]) {
        self.function[phi].operands.truncate(1);
        for &(from, value) in inputs {
            let value = match value {
                Mask::Held { operand, .. } => operand.into(),
                Mask::Undefined => self.undefined(self.end_of(from)).into(),
            };
            self.function[phi].operands.extend([value, from.into()]);
        }
    }

    /// Makes `inst` define a fresh lane mask instead of `reg`, and returns a copy of it to `reg`.
    pub fn redirect(&mut self, inst: Inst, reg: VReg, at: Point) -> Inst {
        let fresh = self.function.new_vreg(self.isa.masks.class);
        for def in self.function[inst].regs_mut().filter(|def| def.is_def() && def.reg == reg.into()) {
            (def.reg, def.flags) = (fresh.into(), def.flags - RegFlags::DEAD);
        }
        self.insert(at, self.generic(Generic::Copy), [RegOperand::def(reg).into(), fresh.into()])
    }

    /// The lanes in which `source` is true.
    pub fn read(&mut self, at: Point, source: RegOperand) -> Mask {
        let known = source.reg.virt().map_or(Known::Nothing, |reg| self.known[reg]);
        let operand = RegOperand::read(source.reg).with_sub(source.sub);
        if source.has(RegFlags::UNDEF) || known == Known::Undefined {
            return Mask::Undefined;
        }
        if source.reg == Reg::Phys(self.isa.masks.scc) {
            return Mask::of(self.mask(at, self.isa.masks.cselect, &[(-1).into(), 0.into()]));
        }
        if self.is_mask(&operand) {
            let constant = if let (Known::Constant(bit), None) = (known, source.sub) { Some(bit) } else { None };
            return Mask::Held { operand, constant };
        }
        let value = match self.isa.bank(self.function, source.reg) {
            Some(Bank::Sgpr | Bank::Vgpr) => operand.into(),
            _ => self.compute(at, self.words.vgpr_32, self.generic(Generic::Copy), &[operand.into()]).into(),
        };
        let is_wide = self.isa.bits(self.function, &operand) == Some(64);
        let compare = if is_wide { self.words.v_cmp_ne_u64 } else { self.words.v_cmp_ne_u32_e64 };
        Mask::of(self.mask(at, compare, &[value, 0.into()]))
    }

    /// If `inst` copies `boolean` to something that is no lane mask, selects 0 or -1 instead.
    pub fn lower_copy_from(&mut self, inst: Inst, boolean: VReg) {
        let data = &self.function[inst];
        let Some(((&result, &source), block)) = data.reg(0).zip(data.reg(1)).zip(self.function.block_of(inst)) else {
            return;
        };
        if !self.function.is_copy(inst) || source.reg != boolean.into() || self.is_mask(&result) {
            return;
        }
        self.function[boolean].constraint = Constraint::Class(self.isa.masks.condition_class);
        let true_value = if faults::planted("i1-select-one") { 1 } else { -1 };
        let sources = [0.into(), 0.into(), 0.into(), true_value.into(), source.into()];
        let selected =
            self.compute(Point { block, before: Some(inst) }, self.words.vgpr_32, self.words.v_cndmask, &sources);
        self.function[inst].operands[1] = selected.into();
    }

    /// `new` in the active lanes, and `old` in the others.
    pub fn merge(&mut self, at: Point, old: Mask, new: Mask) -> Mask {
        let (Mask::Held { operand: kept, constant: old_bit }, Mask::Held { operand: taken, constant: new_bit }) =
            (old, new)
        else {
            return if old == Mask::Undefined { new } else { old };
        };
        if old == new || (old_bit.is_some() && old_bit == new_bit) {
            return new;
        }
        let saves_scc = self.is_scc_live(at) && !faults::planted("i1-clobbers-scc");
        let saved =
            saves_scc.then(|| self.compute(at, self.words.sreg_32, self.words.s_cselect_b32, &[1.into(), 0.into()]));

        let masks = &self.isa.masks;
        let mut with_exec = |opcode, operand: RegOperand| self.mask(at, opcode, &[operand.into(), masks.exec.into()]);
        let merged = match (old_bit, new_bit) {
            (_, Some(true)) => with_exec(masks.or, kept),
            (_, Some(false)) => with_exec(masks.andn2, kept),
            (Some(true), None) => with_exec(masks.orn2, taken),
            (Some(false), None) if faults::planted("i1-merge-forgets-exec") => return new,
            (Some(false), None) => with_exec(masks.and, taken),
            (None, None) => {
                let parts = [with_exec(masks.andn2, kept).into(), with_exec(masks.and, taken).into()];
                self.mask(at, masks.or, &parts)
            }
        };
        if let Some(saved) = saved {
            self.insert(at, self.words.s_cmp_lg_u32, [saved.into(), 0.into()]);
        }
        Mask::of(merged)
    }
}
