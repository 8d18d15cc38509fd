//! Which value of a register reaches a block, as if the register were in minimal SSA form.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Cfg;
use super::graph::{Node, immediate_dominators};
use crate::faults;
use crate::mir::{Block, Function, Inst, Operand};
use crate::target::PhysReg;

/// A value number. It names where the value arises, so it does not depend on how it was computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    /// What the register held at the function's entry, or what an `undef` definition left in other lanes.
    Undefined,
    Def(Inst),
    /// Different values meet at the start of the block.
    Merge(Block),
}

impl Value {
    pub fn def(self) -> Option<Inst> {
        if let Value::Def(inst) = self { Some(inst) } else { None }
    }
}

/// The value at the start of each of `wanted`, and of every block that it passes through on its
/// way there. `last_written` is the value that a block leaves behind, if the block writes one.
///
/// The writes hang from the root of a graph of those blocks. A block that one write dominates has
/// that write's value, and a block that only the root dominates is a merge.
pub(crate) fn values_on_entry(
    function: &Function,
    cfg: &Cfg,
    wanted: impl IntoIterator<Item = Block>,
    last_written: impl Fn(Block) -> Option<Value>,
) -> Vec<(Block, Value)> {
    let mut graph = Flow { values: vec![Value::Undefined], ..Flow::default() };
    for block in wanted {
        graph.node(Value::Merge(block));
    }
    let mut exits = FxHashMap::default();
    let mut next = 1;
    while let Some(&value) = graph.values.get(next) {
        let node = Node::new(next);
        next += 1;
        let Value::Merge(block) = value else {
            graph.edges.push((Node::ROOT, node));
            continue;
        };
        if cfg.predecessors(block).is_empty() || function.entry() == Some(block) {
            let from = graph.node(Value::Undefined);
            graph.edges.push((from, node));
        }
        for &from in cfg.predecessors(block) {
            if faults::planted("intervals-ignore-back-edges") && cfg.rank(from) >= cfg.rank(block) {
                continue;
            }
            let exit =
                exits.entry(from).or_insert_with(|| graph.node(last_written(from).unwrap_or(Value::Merge(from))));
            graph.edges.push((*exit, node));
        }
    }
    graph.solve()
}

/// A node is a write, or the start of a block, which is a [`Value::Merge`] until solved.
#[derive(Default)]
struct Flow {
    /// By node. The root's means nothing.
    values: Vec<Value>,
    nodes: FxHashMap<Value, Node>,
    edges: Vec<(Node, Node)>,
}

impl Flow {
    fn node(&mut self, value: Value) -> Node {
        *self.nodes.entry(value).or_insert_with(|| {
            self.values.push(value);
            Node::new(self.values.len() - 1)
        })
    }

    fn solve(self) -> Vec<(Block, Value)> {
        let mut writes = self.values.iter().skip(1).filter(|value| !matches!(value, Value::Merge(_)));
        let first = writes.next().copied().unwrap_or(Value::Undefined);
        let solved = if writes.next().is_none() {
            vec![first; self.values.len()]
        } else {
            let mut solved = vec![Value::Undefined; self.values.len()];
            for (node, above) in immediate_dominators(self.values.len(), &self.edges) {
                solved[node.index()] =
                    if above == Node::ROOT { self.values[node.index()] } else { solved[above.index()] };
            }
            solved
        };
        let start = |(node, value)| if let Value::Merge(block) = node { Some((block, value)) } else { None };
        self.values.into_iter().zip(solved).filter_map(start).collect()
    }
}

/// The value that physical register `reg` has just before `inst`, where a write to any of its
/// units, or a register mask that clobbers it, makes a new one. It takes a walk back to the writes.
pub(crate) fn physical_value_before(function: &Function, cfg: &Cfg, reg: PhysReg, inst: Inst) -> Value {
    let last_write_from = |last| {
        let mut earlier = std::iter::successors(last, |&inst| function.previous_inst(inst));
        earlier.find(|&inst| writes_physical(function, inst, reg)).map(Value::Def)
    };
    last_write_from(function.previous_inst(inst)).unwrap_or_else(|| {
        let last_written = |block| last_write_from(function.last_inst(block));
        values_on_entry(function, cfg, function.block_of(inst), last_written)
            .first()
            .map_or(Value::Undefined, |at| at.1)
    })
}

/// Whether `inst` defines a part of `reg`, or has a register mask that clobbers it.
pub(crate) fn writes_physical(function: &Function, inst: Inst, reg: PhysReg) -> bool {
    function[inst].operands.iter().any(|operand| match *operand {
        Operand::Reg(def) if def.is_def() => def.reg.phys().is_some_and(|def| function.target().overlap(def, reg)),
        Operand::Mask(mask) => !function.mask_preserves(mask, reg),
        _ => false,
    })
}
