//! The function under construction, and the plain ways to add to it.

use arbitrary::Unstructured;
use cranelift_entity::SecondaryMap;

use super::catalog::Catalog;
use super::config::{Config, Feature};
use super::exec::Narrowed;
use super::idioms::Chain;
use super::machine::{Machine, Op};
use super::memory::Addresses;
use super::repeat::Computation;
use super::stack::StackObject;
use super::values::{Kind, Value};
use crate::generate::{Choose, Recipe};
use crate::mir::{Block, Function, Inst, InstData, Operand, Property, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Opcode, PhysReg, RegClass};

/// The least and the most instructions after which no further statement starts.
const BUDGET: (i64, i64) = (1, 28);

pub(super) struct Builder<'a, 'bytes> {
    pub u: &'a mut Unstructured<'bytes>,
    pub machine: &'static Machine,
    pub catalog: &'static Catalog,
    pub config: Config,
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    pub budget: i64,
    /// What may be read here, oldest first.
    pub values: Vec<Value>,
    /// Each live-in register with its copy, which may be read anywhere.
    pub inputs: Vec<(PhysReg, VReg)>,
    /// Whether something reads the register.
    pub used: SecondaryMap<VReg, bool>,
    /// Whether SCC holds a value that may be read.
    pub scc_is_set: bool,
    pub region: Region,
    /// While set, only that many of the oldest values are picked.
    pub horizon: Option<usize>,
    pub narrowed: Option<Narrowed>,
    pub chain: Option<Chain>,
    pub history: Vec<Computation>,
    pub addresses: Addresses,
    pub stack_objects: Vec<StackObject>,
    /// Scalars from divergent loops, which only the function's end may observe.
    pub late_scalars: Vec<Value>,
    mask_class: RegClass,
}

/// Where in the nest of branches and loops the current block is.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub depth: u8,
    pub loops: u8,
    /// Whether some of the lanes that entered the function may be off.
    pub is_divergent: bool,
    /// How many values there were before the innermost loop.
    pub before_loop: Option<usize>,
}

/// An open region: what to go back to at its end.
#[must_use]
pub(super) struct Scope {
    pub outer: Region,
    pub first_value: usize,
}

pub(super) fn def(reg: impl Into<Reg>) -> Operand {
    RegOperand::def(reg).into()
}

pub(super) fn implicit(operand: RegOperand) -> Operand {
    operand.with(RegFlags::IMPLICIT).into()
}

impl Machine {
    /// An instruction with the implicit operands of its opcode, as llc has them after reading it.
    pub fn inst(&self, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> InstData {
        let mut inst = InstData::build(self.target, opcode, explicit);
        self.narrow_vcc(&mut inst);
        inst
    }

    /// LLVM's tables say `$vcc` also where a wave has only `$vcc_lo`.
    pub fn narrow_vcc(&self, inst: &mut InstData) {
        for operand in inst.regs_mut().filter(|operand| operand.is_implicit()) {
            if operand.reg == self.whole_vcc.into() {
                operand.reg = self.vcc.into();
            }
        }
    }
}

impl<'a, 'bytes> Builder<'a, 'bytes> {
    pub fn new(recipe: &Recipe, u: &'a mut Unstructured<'bytes>) -> Self {
        let machine = Machine::of(recipe.target);
        let budget = u.between(BUDGET.0, BUDGET.1);
        let config = Config::draw(recipe, u);
        // The narrower class saves a copy before each `V_CNDMASK`.
        let mask_class = machine.mask_classes[usize::from(!u.chance(30))];
        let mut function = Function::new(recipe.target, "f");
        function.header.set_property(Property::TracksRegLiveness, Some(true));
        function.reserve(2 * budget as usize + 16);
        let block = function.make_block();
        function.append_block(block);
        Builder {
            u,
            machine,
            catalog: Catalog::of(recipe.target),
            config,
            function,
            block,
            budget,
            values: Vec::with_capacity(32),
            inputs: Vec::with_capacity(16),
            used: SecondaryMap::with_capacity(64),
            scc_is_set: false,
            region: Region::default(),
            horizon: None,
            narrowed: None,
            chain: None,
            history: Vec::with_capacity(16),
            addresses: Addresses::default(),
            stack_objects: Vec::new(),
            late_scalars: Vec::new(),
            mask_class,
        }
    }

    /// True `percent` times in 100 if the function has `feature`, else never.
    pub fn sometimes(&mut self, feature: Feature, percent: u32) -> bool {
        self.config.has(feature) && self.u.chance(percent)
    }

    pub fn class(&self, kind: Kind) -> RegClass {
        if kind == Kind::Mask { self.mask_class } else { self.machine.class(kind) }
    }

    pub fn new_value(&mut self, kind: Kind) -> Value {
        Value::new(self.function.new_vreg(self.class(kind)), kind)
    }

    pub fn append(&mut self, inst: InstData) -> Inst {
        for operand in inst.regs() {
            match operand.reg {
                Reg::Virt(reg) if operand.is_use() => self.used[reg] = true,
                Reg::Phys(reg) if operand.is_def() && reg == self.machine.scc => self.scc_is_set = false,
                _ => {}
            }
        }
        self.budget -= 1;
        self.function.append(self.block, inst)
    }

    pub fn emit(&mut self, op: Op, explicit: impl IntoIterator<Item = Operand>) -> Inst {
        self.append(self.machine.inst(self.machine.opcode(op), explicit))
    }

    /// Emits an instruction whose first operand is a new value.
    pub fn define(&mut self, kind: Kind, op: Op, sources: impl IntoIterator<Item = Operand>) -> Value {
        let allowed = self.machine.target.operand_class(self.machine.opcode(op), 0);
        let value = Value::new(self.function.new_vreg(self.narrowed_class(kind, allowed)), kind);
        self.emit(op, [def(value.reg)].into_iter().chain(sources));
        value
    }

    /// The class for a value of `kind` that an operand of class `allowed` accepts.
    pub fn narrowed_class(&self, kind: Kind, allowed: Option<RegClass>) -> RegClass {
        let (target, class) = (self.machine.target, self.class(kind));
        match allowed {
            Some(allowed) if !target.is_subclass(class, allowed) => {
                let mut candidates = target.subclasses(allowed).filter(|&class| target.is_allocatable(class));
                let common = candidates.clone().find(|&candidate| target.is_subclass(candidate, class));
                common.or(candidates.next()).unwrap_or(allowed)
            }
            _ => class,
        }
    }

    /// The copy of live-in register `reg`.
    pub fn input(&mut self, reg: PhysReg, kind: Kind) -> Value {
        if let Some(input) = self.inputs.iter().find(|input| input.0 == reg) {
            return Value::new(input.1, kind);
        }
        let (value, entry) = (self.new_value(kind), self.function.blocks()[0]);
        let copy = InstData::new(self.machine.opcode(Op::Copy), [def(value.reg), reg.into()]);
        self.function.insert(entry, self.function.first_inst(entry), copy);
        self.function[entry].live_ins.push(reg.into());
        self.inputs.push((reg, value.reg));
        self.budget -= 1;
        value
    }

    /// Ends the current block, with a jump to `next` unless that is `block`, and goes on in `block`.
    pub fn continue_in(&mut self, block: Block, next: Option<Block>) {
        let last = self.function.last_inst(self.block);
        // Instruction selection spells out the second half of a two-way branch.
        let branches = last.is_some_and(|last| self.function.is_terminator(last));
        if let Some(next) = next.filter(|&next| next != block || branches) {
            self.emit(Op::Branch, [next.into()]);
        }
        self.function.append_block(block);
        self.function.infer_successors(self.block);
        (self.block, self.scc_is_set) = (block, false);
    }

    /// Goes on in a new block that the current one leads to.
    pub fn next_block(&mut self) -> Block {
        let block = self.function.make_block();
        self.continue_in(block, Some(block));
        block
    }

    pub fn open(&mut self, is_divergent: bool) -> Scope {
        let outer = self.region;
        self.region = Region { depth: outer.depth + 1, is_divergent: outer.is_divergent || is_divergent, ..outer };
        Scope { outer, first_value: self.values.len() }
    }

    /// Ends the lives of the region's values, observing those that nothing read.
    pub fn close(&mut self, scope: Scope) {
        self.observe_from(scope.first_value);
        self.values.truncate(scope.first_value);
        self.region = scope.outer;
    }
}
