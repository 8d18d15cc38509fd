//! Operations that are likely to do something to a given function.

use arbitrary::Unstructured;

use super::{Instance, Mention, Operation, Place};
use crate::analysis::{Cfg, DefUse, Dominators, Loops};
use crate::generate::Choose;
use crate::mir::{Function, Inst, VReg, VRegName};
use crate::target::InstFlags;

/// How many levels of a register's dependencies an operation may name.
const DEPENDENCY_DEPTH: usize = 2;

/// The numbers that operations can name.
#[derive(Clone, Debug)]
pub(crate) struct Menu {
    /// The registers that look as if they could be rematerialized.
    roots: Vec<Root>,
    regs: Vec<u32>,
    /// Those with several definitions, where moves can change flags and disconnect intervals.
    redefined: Vec<u32>,
    blocks: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
struct Root {
    reg: u32,
    /// Higher if a user is in another block or loop, where there is something to get wrong.
    weight: u32,
    dependencies: Vec<u32>,
    /// Where its users are, and their users, as those may be copied away.
    blocks: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Verb {
    CopyInto,
    CopyAt,
    TransferUser,
    TransferRegion,
    Move,
    Update,
    Attach,
    Rollback,
    Detach,
}

impl Menu {
    pub fn new(function: &Function) -> Menu {
        let (def_use, cfg) = (DefUse::new(function), Cfg::new(function));
        let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
        let number = |reg: VReg| if let VRegName::Number(number) = function[reg].name { Some(number) } else { None };
        let named = |inst: Inst| function[inst].regs().filter_map(|operand| operand.reg.virt());
        let root = |reg: VReg| {
            let def = def_use.only_def(reg).filter(|&def| function.desc(def).is(InstFlags::REMATERIALIZABLE))?;
            let distance = |user: Inst| match (function.block_of(def)?, function.block_of(user)?) {
                (from, to) if from == to => Some(1),
                (from, to) if loops.innermost(from) == loops.innermost(to) => Some(3),
                _ => Some(8),
            };
            let weight = def_use.uses(reg).iter().filter_map(|site| distance(site.inst)).max()?;
            let mut root = Root { reg: number(reg)?, weight, ..Root::default() };
            let (mut above, mut below) = (vec![reg], vec![reg]);
            for _ in 0..DEPENDENCY_DEPTH {
                above =
                    above.iter().filter_map(|&reg| def_use.only_def(reg)).flat_map(|def| named(def).skip(1)).collect();
                root.dependencies.extend(above.iter().copied().filter_map(number));
                let users: Vec<_> = below.iter().flat_map(|&reg| def_use.uses(reg)).map(|site| site.inst).collect();
                root.blocks.extend(users.iter().filter_map(|&user| Some(function[function.block_of(user)?].number)));
                below = users.iter().filter_map(|&user| function[user].defs().next()?.reg.virt()).collect();
            }
            Some(root)
        };
        let with_defs =
            |least| function.vregs().filter(|&reg| def_use.defs(reg).len() >= least).filter_map(number).collect();
        Menu {
            roots: function.vregs().filter_map(root).collect(),
            regs: with_defs(1),
            redefined: with_defs(2),
            blocks: function.blocks().iter().map(|&block| function[block].number).collect(),
        }
    }

    /// It often goes on with the register of the `previous` operation.
    pub fn operation(&self, previous: Option<&Operation>, u: &mut Unstructured) -> Operation {
        let has_idle_copy = matches!(previous, Some(Operation::CopyAt { .. }));
        let recent = previous.and_then(Operation::root).filter(|_| u.chance(if has_idle_copy { 85 } else { 50 }));
        let recent = self.roots.iter().find(|root| Some(root.reg) == recent);
        let weighted: Vec<_> = self.roots.iter().map(|root| (root.weight, root)).collect();
        let Some(root) = recent.or_else(|| u.weighted(&weighted)) else { return Operation::Update };
        let transfers = match (recent, has_idle_copy) {
            (None, _) => 1,
            (Some(_), false) => 10,
            (Some(_), true) => 60,
        };
        let verbs = [
            (36, Verb::CopyInto),
            (14, Verb::CopyAt),
            (transfers, Verb::TransferUser),
            (transfers / 2, Verb::TransferRegion),
            (14, Verb::Move),
            (8, Verb::Update),
            (if previous.is_none() { 80 } else { 5 }, Verb::Attach),
            (8, Verb::Rollback),
            (1, Verb::Detach),
        ];
        let instance = Instance { reg: root.reg, nth: small(u) };
        match u.weighted(&verbs).unwrap_or(Verb::CopyInto) {
            Verb::CopyInto => Operation::CopyInto { root: instance, block: self.block(root, u), kept: kept(root, u) },
            Verb::CopyAt => {
                let place = if u.chance(40) { Place::StartOf(self.block(root, u)) } else { self.place(root.reg, u) };
                Operation::CopyAt { root: instance, place, kept: kept(root, u) }
            }
            Verb::TransferUser => Operation::TransferUser { from: instance, to: small(u), user: small(u) },
            Verb::TransferRegion => {
                Operation::TransferRegion { from: instance, to: small(u), block: self.block(root, u) }
            }
            Verb::Move => {
                let is_redefined = !self.redefined.is_empty() && u.chance(50);
                let reg = u.pick(if is_redefined { &self.redefined } else { &self.regs });
                Operation::Move { inst: Mention { reg, nth: small(u) }, place: self.place(reg, u) }
            }
            Verb::Update => Operation::Update,
            Verb::Attach => Operation::Attach,
            Verb::Rollback => Operation::Rollback(small(u)),
            Verb::Detach => Operation::Detach(small(u)),
        }
    }

    fn block(&self, root: &Root, u: &mut Unstructured) -> u32 {
        let is_anywhere = u.chance(15);
        u.pick(if is_anywhere { &self.blocks } else { &root.blocks })
    }

    /// Usually at `near`, or at a register that was made about when it was.
    fn place(&self, near: u32, u: &mut Unstructured) -> Place {
        let reg = match u.below(8) {
            0..=2 => near,
            3..=5 => {
                let index = self.regs.iter().position(|&reg| reg == near).unwrap_or(0);
                self.regs[(index + u.below(7)).saturating_sub(3).min(self.regs.len() - 1)]
            }
            6 => u.pick(&self.regs),
            _ => return Place::EndOf(u.pick(&self.blocks)),
        };
        Place::Before(Mention { reg, nth: small(u) })
    }
}

fn small(u: &mut Unstructured) -> u32 {
    u.pick(&[0, 0, 0, 1, 1, 1, 2, 3])
}

fn kept(root: &Root, u: &mut Unstructured) -> Vec<Instance> {
    let percent = u.pick(&[0, 30, 70]);
    let mut kept = Vec::new();
    for &reg in &root.dependencies {
        kept.extend(u.chance(percent).then(|| Instance { reg, nth: small(u) }));
    }
    kept
}
