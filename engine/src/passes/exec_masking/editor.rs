//! A function under edit, with its intervals and operand counts.

use cranelift_entity::SecondaryMap;

use crate::analysis::LiveIntervals;
use crate::isa::amdgpu::Isa;
use crate::mir::{Function, Inst, InstData, Operand, VReg};
use crate::passes::{Guards, settle};

/// How many operands outside debug instructions name a register.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub defs: i32,
    pub uses: i32,
}

pub(super) struct Editor<'a> {
    pub function: &'a mut Function,
    /// Stale between an edit and [`Editor::settle`].
    pub intervals: &'a mut LiveIntervals,
    pub guards: &'a mut Guards,
    pub isa: &'static Isa,
    counts: SecondaryMap<VReg, Counts>,
    has_edited: bool,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, intervals: &'a mut LiveIntervals, guards: &'a mut Guards) -> Self {
        let isa = Isa::of(function.target());
        let mut editor = Editor { function, intervals, guards, isa, counts: SecondaryMap::new(), has_edited: false };
        editor.recount();
        editor
    }

    fn recount(&mut self) {
        self.counts = SecondaryMap::with_capacity(self.function.vregs().len());
        self.function.all_insts().for_each(|inst| count(&mut self.counts, self.function, inst, 1));
    }

    pub fn counts(&self, reg: VReg) -> Counts {
        self.counts[reg]
    }

    pub fn has_edited(&self) -> bool {
        self.has_edited
    }

    pub fn is_live_before(&self, reg: VReg, inst: Inst) -> bool {
        self.intervals.value_before(self.function, &self.intervals.interval(reg).main, inst).is_some()
    }

    pub fn is_live_after(&self, reg: VReg, inst: Inst) -> bool {
        self.intervals.is_live_after(self.function, &self.intervals.interval(reg).main, inst)
    }

    /// Whether `operand` is exec.
    pub fn is_exec(&self, operand: Option<&Operand>) -> bool {
        operand.and_then(Operand::reg).is_some_and(|operand| operand.reg == self.isa.masks.exec.into())
    }

    /// Whether `inst` is in no bundle and has only the definitions of its opcode, so that a rewrite
    /// that knows the opcode knows all that it does.
    pub fn is_plain(&self, inst: Inst) -> bool {
        let desc = self.function.desc(inst);
        self.function[inst].defs().count() == usize::from(desc.defs) + desc.implicit_defs.len()
            && !self.function.is_in_bundle(inst)
    }

    pub fn remove(&mut self, inst: Inst) {
        count(&mut self.counts, self.function, inst, -1);
        self.intervals.remove(self.function, inst);
        self.has_edited = true;
    }

    pub fn edit(&mut self, inst: Inst, change: impl FnOnce(&mut InstData)) {
        count(&mut self.counts, self.function, inst, -1);
        self.intervals.edit(self.function, inst, change);
        count(&mut self.counts, self.function, inst, 1);
        self.has_edited = true;
    }

    /// Makes the intervals and the flags of the edited registers current.
    pub fn settle(&mut self) {
        let (edited, known) = (self.intervals.update(self.function), self.function.vregs().len());
        settle::orphaned_parts(self.function, self.intervals, &edited);
        settle::registers(self.function, self.intervals, edited);
        if self.function.vregs().len() > known {
            self.recount();
        }
    }
}

fn count(counts: &mut SecondaryMap<VReg, Counts>, function: &Function, inst: Inst, change: i32) {
    for operand in function[inst].regs().filter(|_| !function.is_debug(inst)) {
        if let Some(reg) = operand.reg.virt() {
            *(if operand.is_def() { &mut counts[reg].defs } else { &mut counts[reg].uses }) += change;
        }
    }
}
