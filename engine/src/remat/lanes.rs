//! What AMDGPU's execution mask means for moving code. On RISC-V, nothing here refuses anything.

use cranelift_entity::SecondaryMap;

use super::regions::Point;
use crate::analysis::{Cfg, Dominators, Loop, Loops, Value, values_on_entry};
use crate::mir::{Block, Function, Inst, VReg};
use crate::target::{Arch, PerTarget, PhysReg, Target};

struct Names {
    exec: Option<PhysReg>,
    /// By register class.
    is_per_lane: Vec<bool>,
}

impl Names {
    fn of(target: Target) -> &'static Names {
        static NAMES: PerTarget<Names> = PerTarget::new();
        NAMES.get(target, |target| {
            let is_vector = |reg| ["vgpr", "agpr"].iter().any(|file| target.reg_name(reg).starts_with(file));
            // `vreg_1` has no members.
            let is_per_lane =
                |class| target.arch() == Arch::Amdgpu && target.class_members(class).next().is_none_or(is_vector);
            Names { exec: target.reg("exec"), is_per_lane: target.classes().map(is_per_lane).collect() }
        })
    }
}

/// Instructions that write `$exec` are never moved, copied or crossed, so this stays true.
pub(super) struct Lanes {
    names: &'static Names,
    /// The value of `$exec` before each instruction, and at the end of each block.
    before: SecondaryMap<Inst, Value>,
    at_end: SecondaryMap<Block, Value>,
    loops: Loops,
    /// By header: whether the loop writes `$exec`.
    is_divergent: SecondaryMap<Block, bool>,
}

/// Code that repeats while lanes drop out.
#[derive(Clone, Copy)]
pub(super) enum Cycle {
    Loop(Loop),
    /// Irreducible control flow, where any block may be in it.
    Unknown,
}

impl Lanes {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Lanes {
        let mut lanes = Lanes {
            names: Names::of(function.target()),
            before: SecondaryMap::with_default(Value::Undefined),
            at_end: SecondaryMap::with_default(Value::Undefined),
            loops: Loops::new(function, cfg, dominators),
            is_divergent: SecondaryMap::new(),
        };
        let last_written =
            |block| function.insts(block).rfind(|&inst| lanes.writes_exec(function, inst)).map(Value::Def);
        for (block, mut exec) in values_on_entry(function, cfg, function.blocks().iter().copied(), last_written) {
            for inst in function.insts(block) {
                lanes.before[inst] = exec;
                if lanes.writes_exec(function, inst) {
                    exec = Value::Def(inst);
                    for outer in lanes.loops.around(block) {
                        if std::mem::replace(&mut lanes.is_divergent[outer.header], true) {
                            break;
                        }
                    }
                }
            }
            lanes.at_end[block] = exec;
        }
        lanes
    }

    /// Whether `reg` has a value for each lane, of which a definition writes only the active ones.
    pub fn is_per_lane(&self, function: &Function, reg: VReg) -> bool {
        function[reg].class().is_some_and(|class| self.names.is_per_lane[class.index()])
    }

    pub fn is_exec(&self, function: &Function, reg: PhysReg) -> bool {
        self.names.exec.is_some_and(|exec| function.target().overlap(exec, reg))
    }

    pub fn writes_exec(&self, function: &Function, inst: Inst) -> bool {
        function[inst].defs().filter_map(|def| def.reg.phys()).any(|reg| self.is_exec(function, reg))
    }

    fn exec_at(&self, point: Point) -> Value {
        point.before.map_or(self.at_end[point.block], |inst| self.before[inst])
    }

    /// Whether no write of `$exec` separates two points, of which one dominates the other.
    pub fn are_same(&self, a: Point, b: Point) -> bool {
        self.exec_at(a) == self.exec_at(b)
    }

    pub fn note_inserted(&mut self, inst: Inst, at: Point) {
        self.before[inst] = self.exec_at(at);
    }

    /// The widest divergent cycle that holds `from` but not `to`.
    pub fn cycle_left(&self, from: Point, to: Point) -> Option<Cycle> {
        if self.are_same(from, to) {
            return None;
        }
        if !self.loops.is_reducible() {
            return Some(Cycle::Unknown);
        }
        let left = self.loops.around(from.block).take_while(|&outer| !self.loops.contains(outer, to.block));
        left.last().filter(|outer| self.is_divergent[outer.header]).map(Cycle::Loop)
    }

    pub fn is_in(&self, cycle: Cycle, block: Block) -> bool {
        match cycle {
            Cycle::Loop(outer) => self.loops.contains(outer, block),
            Cycle::Unknown => true,
        }
    }
}
