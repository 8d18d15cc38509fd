use std::collections::HashSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::{body, config, parse};
use crate::analysis::{
    Cfg, DefUse, LiveIntervals, Liveness, Value, operand_lanes, operands_naming, physical_value_before,
    recompute_kill_and_dead_flags, value_written, writes_physical,
};
use crate::mir::{Block, Function, Inst, RegFlags, RegOperand, VReg};
use crate::target::LaneMask;
use crate::{testing, verify};

/// Just before an instruction, or at the end of the block.
type Point = (Block, Option<Inst>);

fn after(function: &Function, inst: Inst) -> Point {
    (function.block_of(inst).unwrap(), function.next_inst(inst))
}

/// Whether some path from `start` reads `lanes` of `reg`, or with `None` the register as a whole, before writing them.
fn is_needed(function: &Function, reg: VReg, lanes: Option<LaneMask>, start: Point) -> bool {
    let reads = |operand: &RegOperand| {
        let is_in_lanes = |lanes| operand.is_use() && operand_lanes(function, operand) & lanes != 0;
        operand.reg == reg.into() && operand.reads() && lanes.is_none_or(is_in_lanes)
    };
    let (mut seen, mut stack) = (HashSet::new(), vec![start]);
    while let Some(point) = stack.pop() {
        match point {
            _ if !seen.insert(point) => {}
            (_, Some(inst)) if !function.is_phi(inst) && function[inst].regs().any(reads) => return true,
            (_, Some(inst)) if value_written(function, inst, reg, lanes.unwrap_or(!0)).is_some() => {}
            (_, Some(inst)) => stack.push(after(function, inst)),
            (block, None) => {
                let phis = function.successors(block).flat_map(|next| function.phis(next));
                if phis.flat_map(|phi| function[phi].phi_inputs()).any(|(input, from)| from == block && reads(input)) {
                    return true;
                }
                stack.extend(function.successors(block).map(|next| (next, function.first_inst(next))));
            }
        }
    }
    false
}

/// What is last written on each path to `inst`.
fn reaching(function: &Function, inst: Inst, written: impl Fn(Inst) -> Option<Value>) -> HashSet<Value> {
    let cfg = Cfg::new(function);
    let (mut values, mut seen) = (HashSet::new(), HashSet::new());
    let mut stack = vec![(function.block_of(inst).unwrap(), function.previous_inst(inst))];
    while let Some(point) = stack.pop() {
        match point {
            _ if !seen.insert(point) => {}
            (block, Some(inst)) => match written(inst) {
                Some(value) => values.extend([value]),
                None => stack.push((block, function.previous_inst(inst))),
            },
            (block, None) => {
                let is_start = cfg.predecessors(block).is_empty() || function.entry() == Some(block);
                values.extend(is_start.then_some(Value::Undefined));
                stack.extend(cfg.predecessors(block).iter().map(|&from| (from, function.last_inst(from))));
            }
        }
    }
    values
}

fn agrees(value: Value, reaching: &HashSet<Value>) -> bool {
    match value {
        Value::Merge(_) => reaching.len() > 1,
        _ => reaching.iter().all(|&other| other == value) && (value == Value::Undefined || !reaching.is_empty()),
    }
}

/// Without cycles that nothing enters, whose values the analysis may choose freely.
fn entered(body: &str) -> Function {
    let mut function = parse(body);
    let cfg = Cfg::new(&function);
    for block in function.blocks().to_vec().into_iter().filter(|&block| !cfg.is_reachable(block)) {
        function[block].successors.retain(|next| cfg.is_reachable(next.block));
    }
    for block in function.blocks().to_vec() {
        let cfg = Cfg::new(&function);
        let is_cut = |&phi: &Inst| function[phi].phi_inputs().any(|input| !cfg.predecessors(block).contains(&input.1));
        function.phis(block).filter(is_cut).collect::<Vec<_>>().into_iter().for_each(|phi| function.remove(phi));
    }
    function
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn registers_are_live_and_flagged_by_their_later_reads(body in body(6)) {
        let mut function = parse(&body);
        recompute_kill_and_dead_flags(&mut function);
        let (liveness, def_use) = (Liveness::new(&function, &Cfg::new(&function)), DefUse::new(&function));
        for reg in function.vregs() {
            for &block in function.blocks() {
                let is_needed = |before| is_needed(&function, reg, None, (block, before));
                prop_assert_eq!(liveness.live_in(block).contains(&reg), is_needed(function.first_inst(block)));
                prop_assert_eq!(liveness.live_out(block).contains(&reg), is_needed(None));
            }
            let mut count = 0;
            for inst in function.all_insts() {
                let operands = operands_naming(&function[inst], reg);
                count += operands.clone().count();
                let is_last = !is_needed(&function, reg, None, after(&function, inst));
                let mut defs = operands.clone().filter(|operand| operand.is_def());
                prop_assert!(defs.clone().all(|def| def.has(RegFlags::DEAD) == is_last));
                let is_read = !function.is_phi(inst) && operands.clone().any(RegOperand::is_use);
                let ends = if defs.clone().count() == 0 { is_last } else { !defs.any(RegOperand::reads) };
                prop_assert_eq!(operands.filter(|operand| operand.has(RegFlags::KILL)).count(), usize::from(is_read && ends));
            }
            prop_assert_eq!(def_use.defs(reg).len() + def_use.uses(reg).len(), count);
            let is_def = |site: &crate::analysis::Site| function[site.inst].reg(site.operand as usize).unwrap().is_def();
            prop_assert!(def_use.defs(reg).iter().all(is_def) && !def_use.uses(reg).iter().any(is_def));
        }
    }

    #[test]
    fn lanes_are_live_where_they_are_defined_and_needed(body in body(6)) {
        let function = entered(&body);
        let intervals = LiveIntervals::new(&function, &Cfg::new(&function));
        for reg in function.vregs() {
            let interval = intervals.interval(reg);
            let parts = interval.parts.iter().map(|(lanes, range)| (Some(*lanes), range));
            for (lanes, range) in parts.chain([(None, &interval.main)]) {
                for inst in function.all_insts() {
                    let values = reaching(&function, inst, |inst| value_written(&function, inst, reg, lanes.unwrap_or(!0)));
                    let is_live = values.iter().any(|&value| value != Value::Undefined)
                        && is_needed(&function, reg, lanes, (function.block_of(inst).unwrap(), Some(inst)));
                    let value = intervals.value_before(&function, range, inst);
                    prop_assert_eq!(value.is_some(), is_live);
                    prop_assert!(value.is_none_or(|value| agrees(value, &values)));
                }
            }
        }
    }

    #[test]
    fn a_physical_value_is_the_last_write_on_every_path(body in body(8)) {
        let function = entered(&body);
        let (cfg, vcc) = (Cfg::new(&function), function.target().reg("vcc").unwrap());
        for inst in function.all_insts() {
            let values = reaching(&function, inst, |inst| writes_physical(&function, inst, vcc).then_some(Value::Def(inst)));
            prop_assert!(agrees(physical_value_before(&function, &cfg, vcc, inst), &values));
        }
    }

    #[test]
    fn edits_keep_intervals_equal_to_fresh_ones(body in body(5), edits in vec((0..6, any::<[Index; 2]>()), 0..30)) {
        let mut function = parse(&body);
        let mut intervals = LiveIntervals::new(&function, &Cfg::new(&function));
        for (kind, picks) in edits {
            let insts: Vec<_> = function.all_insts().filter(|&inst| !function.is_phi(inst)).collect();
            if insts.is_empty() {
                break;
            }
            let [a, b] = picks.map(|pick| *pick.get(&insts));
            let (block, data) = (function.block_of(a).unwrap(), function[b].clone());
            match kind {
                0 => (0..8).for_each(|_| {
                    let new = function.make_inst(data.clone());
                    intervals.place(&mut function, new, block, Some(a));
                }),
                1 => intervals.remove(&mut function, a),
                2 => intervals.edit(&mut function, a, |old| *old = data),
                3 | 4 => {
                    let before = Some(b).filter(|&b| function.block_of(b) == Some(block));
                    intervals.move_before(&mut function, a, before);
                }
                _ => { intervals.update(&function); }
            }
        }
        intervals.update(&function);
        prop_assert_eq!(intervals.first_difference(&function), None);
    }

    #[test]
    fn splitting_connects_intervals_and_keeps_what_each_use_reads(body in body(6)) {
        let mut function = entered(&body);
        let mut intervals = LiveIntervals::new(&function, &Cfg::new(&function));
        let values_read = |function: &Function, intervals: &LiveIntervals| {
            let read = |inst: Inst, operand: &RegOperand| {
                intervals.value_before(function, &intervals.interval(operand.reg.virt()?).main, inst)
            };
            let insts = function.all_insts().filter(|&inst| !function.is_phi(inst));
            insts.flat_map(|inst| function[inst].uses().map(move |operand| read(inst, operand))).collect::<Vec<_>>()
        };
        let before = values_read(&function, &intervals);
        for reg in function.vregs() {
            for (inst, operands) in intervals.split(&mut function, reg) {
                intervals.edit(&mut function, inst, |data| data.operands = operands);
            }
            intervals.update(&function);
        }
        prop_assert!(function.vregs().all(|reg| intervals.is_connected(&function, reg)));
        let after = values_read(&function, &intervals);
        // A merge with an undefined value may come to stand elsewhere.
        let def = |value: &Option<Value>| value.map(Value::def);
        prop_assert!(before.iter().map(def).eq(after.iter().map(def)));
    }
}

#[test]
fn an_edit_behind_the_intervals_back_is_named() {
    let mut function = parse("%0:vgpr_32 = IMPLICIT_DEF\nS_NOP 0, implicit %0\nS_ENDPGM 0, implicit %0");
    let intervals = LiveIntervals::new(&function, &Cfg::new(&function));
    function.remove(function.last_inst(function.blocks()[0]).unwrap());
    let expected = "the interval of %0 is [bb.0 0..removed] but should be [bb.0 0..1]";
    assert_eq!(intervals.first_difference(&function).as_deref(), Some(expected));
}

#[test]
fn physical_flags_follow_units_live_ins_and_masks() {
    let flagged = "\
bb.0:
  liveins: $vgpr0, $vgpr1, $sgpr4_sgpr5
  $sgpr6 = S_ADD_I32 $sgpr4, $sgpr5, implicit-def dead $scc
  S_NOP 0, implicit killed $sgpr4_sgpr5, implicit $vgpr1
  S_NOP 0, implicit killed $vgpr0, implicit killed $sgpr6, implicit $exec
  S_NOP 0, CustomRegMask($vgpr1), implicit-def $vgpr0, implicit-def dead $vgpr2
bb.1:
  liveins: $vgpr0, $vgpr1
  S_ENDPGM 0, implicit killed $vgpr0, implicit killed $vgpr1";
    let mut function = parse(&flagged.replace("killed ", "").replace("dead ", ""));
    recompute_kill_and_dead_flags(&mut function);
    assert_eq!(function.to_string(), testing::function(function.target(), flagged).to_string());
    assert_eq!(verify::verify(&function, verify::Rules::Strict), []);
}
