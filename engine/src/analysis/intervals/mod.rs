//! Live intervals of virtual registers, with subregister lanes and value numbers.
//!
//! A pass edits the function through [`LiveIntervals`]. Each edit takes constant time and marks the
//! registers that it touches as stale; [`LiveIntervals::update`] then recomputes those alone, each
//! in time proportional to its range. Edges between blocks must not change.

mod range;
mod slots;
mod split;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

pub(crate) use range::LiveRange;
use range::{Access, Accesses};
pub(crate) use slots::{Slot, SlotIndexes};

use super::{Cfg, Value};
use crate::faults;
use crate::mir::{Block, Function, Inst, InstData, RegFlags, RegOperand, VReg};
use crate::target::LaneMask;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LiveInterval {
    /// The register as a whole. A definition of a part reads it, unless marked `undef`.
    pub main: LiveRange,
    /// Each set of lanes that no operand divides, if any operand has a subregister index.
    pub parts: Vec<(LaneMask, LiveRange)>,
}

impl LiveInterval {
    /// The ranges that together describe `lanes`.
    pub fn ranges(&self, lanes: LaneMask) -> impl Iterator<Item = &LiveRange> {
        let parts = self.parts.iter().filter(move |part| part.0 & lanes != 0).map(|part| &part.1);
        parts.chain(self.parts.is_empty().then_some(&self.main))
    }
}

#[derive(Clone, Debug, Default)]
struct Entry {
    interval: LiveInterval,
    /// The instructions that name the register. While it is stale, also some that no longer do.
    mentions: SmallVec<[Inst; 4]>,
    is_stale: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct LiveIntervals {
    cfg: Cfg,
    slots: SlotIndexes,
    entries: SecondaryMap<VReg, Entry>,
    stale: Vec<VReg>,
}

/// The lanes that a virtual register operand names.
pub(crate) fn operand_lanes(function: &Function, operand: &RegOperand) -> LaneMask {
    operand.sub.map_or(LaneMask::MAX, |sub| function.target().sub_lanes(sub))
}

/// The operands of `inst` that name `reg`.
pub(crate) fn operands_naming(inst: &InstData, reg: VReg) -> impl Iterator<Item = &RegOperand> + Clone {
    inst.regs().filter(move |operand| operand.reg == reg.into())
}

/// What `inst` leaves in `lanes` of `reg`, if it changes any of them.
pub(crate) fn value_written(function: &Function, inst: Inst, reg: VReg, lanes: LaneMask) -> Option<Value> {
    let mut defs = operands_naming(&function[inst], reg).filter(|operand| operand.is_def());
    if defs.clone().any(|def| operand_lanes(function, def) & lanes != 0) {
        return Some(Value::Def(inst));
    }
    defs.any(|def| def.has(RegFlags::UNDEF)).then_some(Value::Undefined)
}

/// Queries. The register must not be stale.
impl LiveIntervals {
    pub fn new(function: &Function, cfg: &Cfg) -> LiveIntervals {
        let entries = SecondaryMap::with_capacity(function.vregs().len());
        let mut this =
            LiveIntervals { cfg: cfg.clone(), slots: SlotIndexes::new(function), entries, stale: Vec::new() };
        function.all_insts().for_each(|inst| this.note(function, inst));
        this.update(function);
        this
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    pub fn slots(&self) -> &SlotIndexes {
        &self.slots
    }

    pub fn interval(&self, reg: VReg) -> &LiveInterval {
        debug_assert!(!self.entries[reg].is_stale);
        &self.entries[reg].interval
    }

    /// The instructions that define or use `reg`, in order within each block. It may be stale.
    pub fn mentions(&mut self, function: &Function, reg: VReg) -> &[Inst] {
        let Entry { mentions, is_stale, .. } = &mut self.entries[reg];
        if *is_stale {
            let names = |inst: Inst| operands_naming(&function[inst], reg).next().is_some();
            mentions.retain(|&mut inst| function.block_of(inst).is_some() && names(inst));
            mentions.sort_unstable_by_key(|&inst| (function.block_of(inst), self.slots.key(Slot::Use(inst))));
            mentions.dedup();
        }
        mentions
    }

    /// The value that `range` has where `inst` reads, if it is live there.
    pub fn value_before(&self, function: &Function, range: &LiveRange, inst: Inst) -> Option<Value> {
        Some(range.at(&self.slots, function.block_of(inst)?, Slot::Use(inst))?.value)
    }

    /// Whether `range` is read after `inst`.
    pub fn is_live_after(&self, function: &Function, range: &LiveRange, inst: Inst) -> bool {
        let segment = function.block_of(inst).and_then(|block| range.at(&self.slots, block, Slot::Def(inst)));
        segment.is_some_and(|segment| segment.end != Slot::Def(inst))
    }

    /// The first thing that differs from a fresh computation.
    pub fn first_difference(&self, function: &Function) -> Option<String> {
        let fresh = LiveIntervals::new(function, &Cfg::new(function));
        if function.blocks().iter().any(|&block| self.cfg.predecessors(block) != fresh.cfg.predecessors(block)) {
            return Some("the edges between blocks have changed".into());
        }
        let is_ordered = |inst| match function.previous_inst(inst) {
            Some(previous) => self.slots.precedes(previous, inst),
            None => self.slots.key(Slot::Entry) < self.slots.key(Slot::Use(inst)),
        };
        if let Some(inst) = function.all_insts().find(|&inst| !is_ordered(inst)) {
            return Some(format!("the slot of `{}` is out of order", function.inst_text(inst)));
        }
        function.vregs().find_map(|reg| {
            let (kept, fresh) = (&self.entries[reg], &fresh.entries[reg]);
            let name = || function.reg_text(reg);
            if kept.is_stale {
                Some(format!("the interval of {} was not updated", name()))
            } else if kept.interval != fresh.interval {
                let (kept, fresh) = (kept.interval.describe(function), fresh.interval.describe(function));
                Some(format!("the interval of {} is {kept} but should be {fresh}", name()))
            } else {
                (kept.mentions != fresh.mentions).then(|| format!("the list of instructions of {} is wrong", name()))
            }
        })
    }
}

/// Edits.
impl LiveIntervals {
    /// [`Function::place`].
    pub fn place(&mut self, function: &mut Function, inst: Inst, block: Block, before: Option<Inst>) {
        function.place(inst, block, before);
        self.slots.insert(function, inst);
        self.note(function, inst);
    }

    /// [`Function::remove`].
    pub fn remove(&mut self, function: &mut Function, inst: Inst) {
        if !faults::planted("intervals-not-shrunk") {
            self.note(function, inst);
        }
        function.remove(inst);
    }

    /// Changes or replaces the instruction where it stands.
    pub fn edit(&mut self, function: &mut Function, inst: Inst, change: impl FnOnce(&mut InstData)) {
        self.note(function, inst);
        change(&mut function[inst]);
        self.note(function, inst);
    }

    /// Moves `inst` within its block: before `before`, or to the end.
    pub fn move_before(&mut self, function: &mut Function, inst: Inst, before: Option<Inst>) {
        if let Some(block) = function.block_of(inst).filter(|_| before != Some(inst)) {
            function.remove(inst);
            self.place(function, inst, block, before);
        }
    }

    /// Recomputes every stale interval, which also shrinks it to its uses, and lists the registers.
    pub fn update(&mut self, function: &Function) -> Vec<VReg> {
        let stale = std::mem::take(&mut self.stale);
        for &reg in &stale {
            self.mentions(function, reg);
            self.entries[reg].interval = self.compute(function, reg);
            self.entries[reg].is_stale = false;
        }
        stale
    }

    fn note(&mut self, function: &Function, inst: Inst) {
        if function.is_debug(inst) {
            return;
        }
        for reg in function[inst].regs().filter_map(|operand| operand.reg.virt()) {
            let entry = &mut self.entries[reg];
            if entry.mentions.last() != Some(&inst) {
                entry.mentions.push(inst);
            }
            if !std::mem::replace(&mut entry.is_stale, true) {
                self.stale.push(reg);
            }
        }
    }
}

/// Computing one interval.
impl LiveIntervals {
    fn compute(&self, function: &Function, reg: VReg) -> LiveInterval {
        let range = |lanes| LiveRange::new(function, &self.cfg, &self.slots, self.accesses(function, reg, lanes));
        let parts = self.lane_sets(function, reg).into_iter().map(|lanes| (lanes, range(Some(lanes)))).collect();
        LiveInterval { main: range(None), parts }
    }

    fn lane_sets(&self, function: &Function, reg: VReg) -> Vec<LaneMask> {
        let operands = self.entries[reg].mentions.iter().flat_map(|&inst| operands_naming(&function[inst], reg));
        let mut sets = Vec::new();
        for sub in operands.filter_map(|operand| operand.sub) {
            if sets.is_empty() {
                sets.push(function[reg].class().map_or(LaneMask::MAX, |class| function.target().class_lanes(class)));
            }
            let lanes = function.target().sub_lanes(sub);
            for index in 0..sets.len() {
                if sets[index] & lanes != 0 && sets[index] & !lanes != 0 {
                    sets.push(sets[index] & !lanes);
                    sets[index] &= lanes;
                }
            }
        }
        sets.sort_unstable();
        sets
    }

    /// The reads and writes of some lanes, or of the register as a whole.
    fn accesses(&self, function: &Function, reg: VReg, lanes: Option<LaneMask>) -> Accesses {
        let reads = |operand: &RegOperand| {
            let in_lanes = |lanes| operand.is_use() && operand_lanes(function, operand) & lanes != 0;
            operand.reg == reg.into() && operand.reads() && lanes.is_none_or(in_lanes)
        };
        let mut accesses = Accesses::new();
        for &inst in &self.entries[reg].mentions {
            let Some(block) = function.block_of(inst) else { continue };
            if function.is_phi(inst) {
                let inputs = function[inst].phi_inputs().filter(|(input, _)| reads(input));
                accesses.extend(inputs.map(|(_, block)| Access { block, slot: Slot::Exit, writes: None }));
            } else if function[inst].regs().any(reads) {
                accesses.push(Access { block, slot: Slot::Use(inst), writes: None });
            }
            if let writes @ Some(_) = value_written(function, inst, reg, lanes.unwrap_or(LaneMask::MAX)) {
                accesses.push(Access { block, slot: Slot::Def(inst), writes });
            }
        }
        accesses
    }
}

impl LiveInterval {
    /// Such as `[bb.0 2..exit] lanes 0x3 [bb.0 2..5]`, which counts instructions from 0 in each block.
    fn describe(&self, function: &Function) -> String {
        let place = |block, slot| match slot {
            Slot::Entry => "entry".into(),
            Slot::Exit => "exit".into(),
            Slot::Use(inst) | Slot::Def(inst) => {
                function.insts(block).position(|other| other == inst).map_or("removed".into(), |at| at.to_string())
            }
        };
        let range = |range: &LiveRange| {
            let segments = range.segments().iter().map(|segment| {
                let (start, end) = (place(segment.block, segment.start), place(segment.block, segment.end));
                let merged = if segment.value == Value::Merge(segment.block) { " merged" } else { "" };
                format!("bb.{} {start}..{end}{merged}", function[segment.block].number)
            });
            format!("[{}]", segments.collect::<Vec<_>>().join(", "))
        };
        self.parts
            .iter()
            .fold(range(&self.main), |text, (lanes, part)| format!("{text} lanes {lanes:#x} {}", range(part)))
    }
}
