//! Executes GlobalISel's generic instructions, once for all backends.
//!
//! Their values live in the backend's registers, so that they mix with selected instructions. Where a
//! register has lanes, an instruction runs for each active one.

mod arrange;
mod boundary;
mod memory;
mod routines;
mod sweep;

use smallvec::{SmallVec, smallvec};

pub(super) use boundary::{Selection, obstacle};
pub(super) use sweep::visit;

use super::backend::{Backend, Flow, Op};
use super::env::Env;
use super::machine::Machine;
use super::stand_in::StandIn;
use super::stop::Stop;
use crate::isa::generic::{self, Element, Float, FloatRules, Integer, Meaning};
use crate::mir::{Function, Inst, Llt, MiFlags, Operand, Property, RegOperand, ScalarKind, Special, SymbolKind};
use crate::semantics::{Bits, Word};
use crate::target::InstFlags;

/// No type that a backend can legalize is larger.
const MOST_BITS: u64 = 1 << 16;

/// How a value divides into elements. A scalar has one.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    count: u32,
    element: u32,
}

impl Shape {
    fn bits(self) -> u32 {
        self.count * self.element
    }
}

#[derive(Clone)]
struct Value {
    bits: Bits,
    shape: Shape,
}

impl Value {
    fn scalar(bits: Bits) -> Value {
        Value { shape: Shape { count: 1, element: bits.width() }, bits }
    }

    /// A scalar is every element.
    fn element(&self, index: u32) -> Bits {
        if self.shape.count == 1 {
            self.bits.clone()
        } else {
            self.bits.slice(index * self.shape.element, self.shape.element)
        }
    }
}

type Values = SmallVec<[Value; 4]>;
type Results = SmallVec<[Bits; 2]>;

pub(super) fn type_of(function: &Function, operand: &RegOperand) -> Option<Llt> {
    function.llt(operand.reg.virt()?)
}

/// What the machine does at a generic instruction that its backend has left to it.
pub(super) fn decode(function: &Function, inst: Inst, env: &Env) -> Op {
    match generic::meaning(function.target(), function[inst].opcode) {
        Some(meaning) if fits(function, inst, meaning, env) => Op::Generic(meaning),
        _ if function.desc(inst).is(InstFlags::TERMINATOR | InstFlags::CALL) => Op::Unmodelled,
        _ => Op::Uninterpreted(StandIn::of_generic(function, inst)),
    }
}

fn fits(function: &Function, inst: Inst, meaning: &Meaning, env: &Env) -> bool {
    let data = &function[inst];
    let types = || data.explicit().iter().map(|operand| operand.reg().and_then(|operand| type_of(function, operand)));
    // LDS and thread-local variables get addresses that only instruction selection knows.
    let is_placed_later = |operand| match function.symbol(operand).map(|symbol| &symbol.kind) {
        Some(SymbolKind::Global(name)) => {
            let variable = function.ir().and_then(|ir| ir.variable(name));
            variable.is_some_and(|variable| variable.is_thread_local || [2, 3].contains(&variable.address_space))
        }
        _ => false,
    };
    if types().flatten().any(|ty| !(1..=MOST_BITS).contains(&ty.bits())) || data.operands.iter().any(is_placed_later) {
        return false;
    }
    let Some(Some(result)) = types().next().filter(|_| function.desc(inst).defs > 0) else { return true };
    match meaning {
        Meaning::Map(Element::Float(op))
        | Meaning::Reduce(Element::Float(op))
        | Meaning::ReduceUnordered(Element::Float(op)) => {
            let sources = types().skip(function.desc(inst).defs.into()).map(|ty| ty.map_or(64, |ty| ty.element_bits));
            // Before LLVM 23, a type does not say whether its 16 bits are a `bfloat`.
            let may_be_bfloat = |ty: Llt| {
                ty.kind == ScalarKind::BFloat
                    || (ty.kind == ScalarKind::Any
                        && ty.element_bits == 16
                        && env.selection.is_some_and(|all| all.has_bfloat))
            };
            op.fits(&sources.collect::<SmallVec<[_; 4]>>(), result.element_bits)
                && !types().flatten().any(may_be_bfloat)
        }
        // LLVM's verifier does not check the types of a target's own generic instructions.
        Meaning::Map(Element::Integer(Integer::WideMultiplyAdd(_))) => types().nth(4).flatten() == Some(result),
        _ => true,
    }
}

impl<'f, B: Backend<'f>> Machine<'f, B> {
    fn vscale(&self) -> u32 {
        (self.env.platform.vlen / 64).max(1)
    }

    fn shape(&self, operand: &RegOperand) -> Option<Shape> {
        let ty = type_of(self.function, operand)?;
        let count = ty.elements.unwrap_or(1) * if ty.scalable { self.vscale() } else { 1 };
        Some(Shape { count, element: ty.element_bits })
    }

    /// A predicate is its number, and an immediate or an address has 64 bits.
    fn value(&mut self, operand: &Operand, lane: usize) -> Option<Value> {
        if let Operand::Reg(reg) = operand {
            let shape = self.shape(reg)?;
            return Some(Value { bits: self.backend.get(*reg, shape.bits(), lane, &mut self.env)?, shape });
        }
        Some(Value::scalar(match self.function.special(operand) {
            Some(Special::Constant(constant)) => {
                let mut bits = Bits::known(8 * constant.size.min(MOST_BITS) as u32, 0);
                (0..bits.width() / 8)
                    .for_each(|at| bits.set_field(8 * at, 8, Word::known(constant.byte(at.into()).into())));
                bits
            }
            Some(Special::IntPredicate(predicate)) => Bits::known(64, *predicate as u64),
            Some(Special::FloatPredicate(predicate)) => Bits::known(64, predicate.bits().into()),
            Some(Special::ShuffleMask(_)) => Bits::known(64, 0),
            _ => Bits::known(64, self.env.constant(operand)?),
        }))
    }

    fn sources(&mut self, inst: Inst, lane: usize) -> Option<Values> {
        let operands = self.function[inst].explicit().iter();
        let sources =
            operands.filter(|operand| operand.reg().is_none_or(RegOperand::is_use) && operand.block().is_none());
        sources.map(|operand| self.value(operand, lane)).collect()
    }

    fn results(&self, inst: Inst) -> impl Iterator<Item = RegOperand> + use<'f, B> {
        self.function[inst].explicit().iter().filter_map(Operand::reg).filter(|operand| operand.is_def()).copied()
    }

    /// The active lanes if the instruction has a register with lanes, or else one of them.
    fn lanes(&self, inst: Inst, is_per_lane: bool) -> u64 {
        let active = self.backend.active();
        let has_lanes =
            || self.function[inst].explicit().iter().filter_map(Operand::reg).any(|&reg| self.backend.has_lanes(reg));
        if is_per_lane || has_lanes() { active } else { 1 << (active.trailing_zeros() % 64) }
    }

    pub(super) fn generic(&mut self, inst: Inst, meaning: &Meaning) -> Result<Flow, Stop> {
        let target = self.function[inst].operands.iter().find_map(Operand::block);
        let flow = match *meaning {
            Meaning::Nothing => Some(Flow::Next),
            Meaning::Trap => return Err(Stop::Trap("a trap is reached")),
            Meaning::Jump => target.map(Flow::Jump),
            Meaning::JumpIf if self.decide(inst, 0)? == 0 => Some(Flow::Next),
            Meaning::JumpIf => target.map(Flow::Jump),
            Meaning::JumpByTable | Meaning::JumpToAddress => Some(self.jump_indirectly(inst, meaning)?),
            Meaning::Access(access) => self.access(inst, access).map(|()| Some(Flow::Next))?,
            _ => self.compute_in_lanes(inst, meaning).map(|()| Flow::Next),
        };
        flow.ok_or_else(|| self.unmodelled(inst))
    }

    /// An operand that a branch depends on. Where lanes differ, the candidate takes the greatest.
    fn decide(&mut self, inst: Inst, position: usize) -> Result<u64, Stop> {
        let (function, mut decided) = (self.function, None);
        for lane in each(self.lanes(inst, false)) {
            let value = function[inst].operands.get(position).and_then(|operand| self.value(operand, lane));
            let value = self
                .env
                .decide(value.ok_or_else(|| self.unmodelled(inst))?.bits.low(), "a branch condition is undefined")?;
            self.env.assume(decided.is_none_or(|other| other == value), "a branch is divergent")?;
            decided = decided.max(Some(value));
        }
        let is_condition = function[inst].operands.get(1).and_then(Operand::block).is_some();
        self.env.assume(!is_condition || decided <= Some(1), "a branch condition is neither 0 nor 1")?;
        Ok(decided.unwrap_or(0))
    }

    fn jump_indirectly(&mut self, inst: Inst, meaning: &Meaning) -> Result<Flow, Stop> {
        let (function, by_table) = (self.function, *meaning == Meaning::JumpByTable);
        let value = self.decide(inst, if by_table { 2 } else { 0 })?;
        let entry = || {
            let SymbolKind::JumpTable(id) = function.symbol(function[inst].operands.get(1)?)?.kind else { return None };
            function.jump_tables().iter().find(|table| table.id == id)?.blocks.get(value as usize).copied()
        };
        let leads_to = |&block: &crate::mir::Block| {
            if by_table {
                entry() == Some(function[block].number)
            } else {
                self.env.memory.symbols.leads_to(value, function, block)
            }
        };
        let target = function.block_of(inst).and_then(|block| function.successors(block).find(leads_to));
        target.map(Flow::Jump).ok_or(Stop::Trap("an indirect jump leads to none of its successors"))
    }

    fn compute_in_lanes(&mut self, inst: Inst, meaning: &Meaning) -> Option<()> {
        let shapes: SmallVec<[_; 2]> = self.results(inst).map(|result| self.shape(&result)).collect::<Option<_>>()?;
        let mut last: Option<(Values, Results)> = None;
        for lane in each(self.lanes(inst, false)) {
            let sources = self.sources(inst, lane)?;
            // Most values are the same in neighbouring lanes.
            if !last.as_ref().is_some_and(|last| last.0.iter().zip(&sources).all(|(a, b)| a.bits == b.bits)) {
                let mut results = self.compute(inst, meaning, &sources, &shapes)?;
                // A register that the wave has once cannot hold what differs between lanes.
                let earlier = last.iter().flat_map(|last| &last.1);
                for ((result, value), earlier) in self.results(inst).zip(&mut results).zip(earlier) {
                    if value != earlier && !self.backend.has_lanes(result) {
                        *value = value.clone().undefined_if(true);
                    }
                }
                last = Some((sources, results));
            }
            for (result, value) in self.results(inst).zip(&last.as_ref()?.1) {
                self.backend.put(result, value, lane, &mut self.env)?;
            }
        }
        Some(())
    }

    fn compute(&mut self, inst: Inst, meaning: &Meaning, sources: &[Value], shapes: &[Shape]) -> Option<Results> {
        let mut rules = self.float_rules(self.function[inst].flags);
        if *meaning == Meaning::Map(Element::Integer(Integer::Select)) {
            rules.flags = self.function[inst].flags;
        }
        // What is legal is an instruction that flushes in every mode.
        if *meaning == Meaning::Map(Element::Float(Float::Unfused)) && self.function.header.is(Property::Legalized) {
            rules.flushes = [true; 2];
        }
        let (first, garbage) = (*shapes.first()?, self.env.garbage());
        let results = match *meaning {
            Meaning::Map(op) => map(op, sources, shapes, &rules, garbage)?,
            Meaning::Reduce(op) | Meaning::ReduceUnordered(op) => {
                let is_free = matches!(meaning, Meaning::ReduceUnordered(_));
                let rules = FloatRules {
                    flags: rules.flags | if is_free { MiFlags::REASSOC } else { MiFlags::empty() },
                    ..rules
                };
                let mut elements =
                    sources.iter().flat_map(|source| (0..source.shape.count).map(|at| source.element(at)));
                let start = elements.next()?;
                let step = |sum: Bits, next| {
                    Some(apply(op, &[sum.clone(), next], [sum.width(), 0], &rules, garbage)?[0].clone())
                };
                [elements.try_fold(start, step)?.resized(first.bits(), garbage)].into_iter().collect()
            }
            Meaning::Arrange(arrangement) => return self.arrange(inst, arrangement, sources, shapes),
            Meaning::CastAddress => return self.cast_address(inst, sources.first()?, first),
            _ => return None,
        };
        Some(results)
    }

    fn float_rules(&self, flags: MiFlags) -> FloatRules {
        let (selection, mode) = (self.env.selection.unwrap_or_default(), self.env.inputs.mode);
        let flushes = |from: u32| selection.may_flush || (self.env.platform.has_lanes && mode >> from & 3 != 3);
        FloatRules { flags: flags | selection.flags, flushes: [flushes(4), flushes(6)] }
    }
}

fn each(lanes: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(lanes), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

fn apply(op: Element, sources: &[Bits], widths: [u32; 2], rules: &FloatRules, garbage: Word) -> Option<[Bits; 2]> {
    match op {
        Element::Float(op) => op.apply(sources, widths, rules),
        Element::Integer(op) => {
            let [result, second] = op.apply(sources, widths, rules.flags, garbage)?;
            // Only a select of floats has fast-math flags of its own.
            let is_open = op == Integer::Select
                && [16, 32, 64].contains(&widths[0])
                && (sources.iter().skip(1).any(|value| rules.makes_poison(value)) || rules.leaves_open(&result));
            Some([result.undefined_if(is_open), second])
        }
    }
}

fn map(op: Element, sources: &[Value], shapes: &[Shape], rules: &FloatRules, garbage: Word) -> Option<Results> {
    let widths = [shapes[0].element, shapes.get(1).map_or(0, |shape| shape.element)];
    if let [Shape { count: 1, element }] = *shapes
        && sources.iter().all(|source| source.shape.count == 1)
    {
        let mut scalars = SmallVec::<[_; 4]>::new();
        sources.iter().for_each(|source| scalars.push(source.bits.clone()));
        let [result, _] = apply(op, &scalars, widths, rules, garbage)?;
        return Some(smallvec![result.resized(element, Word::known(0))]);
    }
    let mut results: Results = shapes.iter().map(|shape| Bits::known(shape.bits(), 0)).collect();
    for at in 0..shapes[0].count {
        let elements: SmallVec<[_; 3]> = sources.iter().map(|source| source.element(at)).collect();
        for (result, element) in results.iter_mut().zip(apply(op, &elements, widths, rules, garbage)?) {
            result.insert(at * element.width(), &element);
        }
    }
    Some(results)
}
