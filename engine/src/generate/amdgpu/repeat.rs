//! The same code twice: common subexpressions and common tails.

use smallvec::SmallVec;

use super::Generator;
use super::catalog::Group;
use super::values::Value;
use crate::generate::Choose;
use crate::mir::{Inst, Reg, VReg};

/// Consecutive instructions of one block.
#[derive(Clone, Copy)]
pub(super) struct Run {
    first: Inst,
    last: Inst,
}

/// What one statement emitted, and the values that it offered.
pub(super) struct Computation {
    run: Run,
    results: SmallVec<[Value; 2]>,
}

type Renaming = SmallVec<[(VReg, VReg); 8]>;

fn renamed(renaming: &Renaming, reg: VReg) -> VReg {
    renaming.iter().find(|pair| pair.0 == reg).map_or(reg, |pair| pair.1)
}

impl Generator<'_, '_> {
    /// Runs `emit`, which must stay in the block, and returns what it appended.
    fn record(&mut self, emit: impl FnOnce(&mut Self)) -> Option<Run> {
        let before = self.builder.last_inst();
        emit(self);
        let function = self.builder.function();
        let first = before.map_or(function.first_inst(self.builder.block()), |before| function.next_inst(before));
        // Copies of live-ins go to the start of the entry block, and must stay there.
        let is_input = |inst: &Inst| {
            function[*inst].defs().filter_map(|def| def.reg.virt()).any(|reg| self.builder.is_argument(reg))
        };
        let first = std::iter::successors(first, |&inst| function.next_inst(inst)).find(|inst| !is_input(inst))?;
        Some(Run { first, last: self.builder.last_inst()? })
    }

    /// Runs `emit`, and keeps what it computed for [`Generator::repeat`].
    pub fn remember(&mut self, emit: impl FnOnce(&mut Self)) {
        let first_value = self.values.mark();
        if let Some(run) = self.record(emit) {
            self.history.push(Computation { run, results: SmallVec::from_slice(&self.values.since(first_value)) });
        }
    }

    fn insts(&self, run: Run) -> impl Iterator<Item = Inst> {
        std::iter::successors(Some(run.first), move |&inst| {
            self.builder.function().next_inst(inst).filter(|_| inst != run.last)
        })
    }

    /// Whether all that `run` reads is in scope, or its own.
    fn can_repeat(&self, run: Run) -> bool {
        let mut own = SmallVec::<[Reg; 8]>::new();
        self.insts(run).all(|inst| {
            let is_available = |reg: Reg| match reg {
                _ if own.contains(&reg) => true,
                Reg::Virt(reg) => self.is_in_scope(reg),
                Reg::Phys(reg) => reg != self.names.scc && reg != self.names.vcc,
                Reg::None => true,
            };
            let available = self.builder.function()[inst].uses().all(|operand| is_available(operand.reg));
            own.extend(self.builder.function()[inst].defs().map(|def| def.reg));
            available
        })
    }

    /// An earlier computation, perhaps from a loop or a branch that has ended.
    pub fn repeat(&mut self) {
        self.repeat_since(0);
    }

    /// The same, among the computations from number `first` on.
    pub fn repeat_since(&mut self, first: usize) {
        let start = first + self.u.below(self.history.len() - first);
        let mut candidates = (start..self.history.len()).chain(first..start);
        let Some(index) = candidates.find(|&index| self.can_repeat(self.history[index].run)) else {
            return self.remember(|this| this.operate_any(Group::VectorAlu));
        };
        let renaming = self.duplicate(self.history[index].run);
        let results = self.history[index].results.iter();
        self.values.extend(results.map(|&value| Value { reg: renamed(&renaming, value.reg), ..value }));
    }

    /// Appends a copy of `run` that defines new registers.
    pub fn duplicate(&mut self, run: Run) -> Renaming {
        let mut renaming = Renaming::new();
        for inst in self.insts(run).collect::<SmallVec<[_; 8]>>() {
            let mut copy = self.builder.function()[inst].clone();
            for operand in copy.regs_mut() {
                let Some(reg) = operand.reg.virt() else { continue };
                if let Some(class) = self.builder.function()[reg].class().filter(|_| operand.is_def()) {
                    renaming.push((reg, self.builder.new_vreg(class)));
                }
                operand.reg = renamed(&renaming, reg).into();
            }
            self.append(copy);
        }
        renaming
    }

    /// Code that reads only what is in scope, and observes all that it computes.
    pub fn self_contained_run(&mut self) -> Option<Run> {
        self.scc_is_set = false;
        self.record(|this| {
            let scope = this.open(false);
            for _ in 0..this.u.between(1, 3) {
                this.operate_any(Group::VectorAlu);
            }
            this.close(scope);
        })
    }
}
