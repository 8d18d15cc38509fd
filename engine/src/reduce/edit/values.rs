//! Which virtual register can stand in for another.

use cranelift_entity::SecondaryMap;

use super::structure::LaneMasks;
use super::{is_in_bundle, sources};
use crate::analysis::{Cfg, DefUse, Dominators};
use crate::mir::{Constraint, Function, Inst, VReg};

/// How many instructions a search for a stand-in looks at, which keeps each candidate linear in the function.
const WINDOW: usize = 64;

/// The constraint under which one register can do the work of both `a` and `b`.
pub(super) fn common_constraint(f: &Function, a: VReg, b: VReg) -> Option<Constraint> {
    let (target, type_of) = (f.target(), |reg: VReg| f.llt(reg));
    match (f[a].constraint, f[b].constraint) {
        _ if type_of(a) != type_of(b) => None,
        (a, b) if a == b => Some(a),
        (Constraint::Class(a), Constraint::Class(b)) if target.class_bits(a) == target.class_bits(b) => {
            target.common_subclass(a, b).filter(|&class| target.is_allocatable(class)).map(Constraint::Class)
        }
        _ => None,
    }
}

/// The registers that hold one value for their whole life, and where each is available.
pub(in crate::reduce) struct Values {
    chains: DefUse,
    dominators: Dominators,
    positions: SecondaryMap<Inst, usize>,
    masks: LaneMasks,
}

impl Values {
    pub fn new(f: &Function) -> Values {
        let mut positions = SecondaryMap::with_capacity(f.inst_capacity());
        f.all_insts().enumerate().for_each(|(position, inst)| positions[inst] = position);
        let dominators = Dominators::new(f, &Cfg::new(f));
        Values { chains: DefUse::new(f), dominators, positions, masks: LaneMasks::new(f) }
    }

    /// The one instruction that defines all of `reg`, unless structured control flow depends on it.
    pub fn producer(&self, f: &Function, reg: VReg) -> Option<Inst> {
        let &[site] = self.chains.defs(reg) else { return None };
        let is_whole = f[site.inst].reg(site.operand as usize)?.sub.is_none();
        let is_plain = !f.is_terminator(site.inst) && !is_in_bundle(f, site.inst) && !self.masks.contains(reg);
        (is_whole && is_plain).then_some(site.inst)
    }

    /// The results of `inst` that are values.
    pub fn results(&self, f: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
        f[inst].defs().filter_map(|def| def.reg.virt()).filter(move |&reg| self.producer(f, reg) == Some(inst))
    }

    pub fn is_used(&self, reg: VReg) -> bool {
        !self.chains.uses(reg).is_empty()
    }

    /// Whether `reg` is a value that is defined on every path to `inst`.
    pub fn is_available(&self, f: &Function, reg: VReg, inst: Inst) -> bool {
        self.producer(f, reg).is_some_and(|producer| match f.block_of(producer).zip(f.block_of(inst)) {
            Some((a, b)) if a == b => self.positions[producer] < self.positions[inst],
            Some((a, b)) => self.dominators.dominates(a, b),
            None => false,
        })
    }

    /// Whether `new` is a value that could replace `old` at `inst`.
    pub fn suits(&self, f: &Function, old: VReg, new: VReg, inst: Inst) -> bool {
        self.is_available(f, new, inst) && common_constraint(f, old, new).is_some()
    }

    /// The values that could replace `old` at `inst`, starting with the nearest.
    pub fn nearest(&self, f: &Function, old: VReg, inst: Inst) -> impl Iterator<Item = VReg> {
        let before = |&inst: &Inst| {
            let above = std::iter::successors(f.block_of(inst), |&block| self.dominators.parent(block)).skip(1);
            f.previous_inst(inst).or_else(|| above.take(WINDOW).find_map(|block| f.last_inst(block)))
        };
        let earlier = std::iter::successors(Some(inst), before).skip(1).take(WINDOW);
        earlier.flat_map(move |inst| self.results(f, inst)).filter(move |&new| self.suits(f, old, new, inst))
    }

    /// The function's first defined value that could replace `old` at `inst` and keep its own class.
    pub fn earliest(&self, f: &Function, old: VReg, inst: Inst) -> Option<VReg> {
        let first = f.all_insts().take(WINDOW).filter(|&inst| !sources::is_placeholder(f, inst));
        let fits = |&new: &VReg| common_constraint(f, old, new) == Some(f[new].constraint);
        first.flat_map(|inst| self.results(f, inst)).filter(fits).find(|&new| self.is_available(f, new, inst))
    }
}
