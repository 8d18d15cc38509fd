//! Which IR value each register holds.
//!
//! A register has no type, so a parameter or a PHI stays open until an instruction reads it as some type.
//! A register with several definitions gets PHIs on demand, whose inputs are found once all blocks are lifted.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Label, label};
use super::style::Constants;
use super::value::{Shape, Ty, Value};
use super::{Lifter, amdgpu, riscv};
use crate::mir::{Function, Inst, Reg, RegFlags, RegOperand};
use crate::target::{Arch, PhysReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Reg(Reg),
    /// The bits that are left for opaque branches.
    Decisions {
        is_uniform: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Content {
    Known(Value),
    /// An index into [`Registers::open`].
    Open(usize),
}

#[derive(Clone, Copy)]
enum Source {
    Parameter {
        is_uniform: bool,
    },
    /// Where several values of a variable meet.
    Merge(Label, Variable),
    Phi(Label, Inst),
}

struct Open {
    source: Source,
    /// The type that has room for all of the register.
    whole: Ty,
    /// As data, and as a condition. A PHI has only the first.
    values: [Option<Value>; 2],
}

#[derive(Default)]
pub(super) struct Registers {
    /// For a physical register, the largest of the function that contains it, and its bits there.
    containers: FxHashMap<PhysReg, (PhysReg, Range<u32>)>,
    definitions: FxHashMap<Reg, usize>,
    read: FxHashSet<Reg>,
    is_ssa: bool,
    /// The latest content in each block. What is the same in all blocks is under `None`.
    contents: FxHashMap<(Option<Label>, Variable), Content>,
    open: Vec<Open>,
    /// The PHIs that have a type, but no inputs yet.
    unfinished: Vec<(Source, Value)>,
}

impl Registers {
    pub fn new(function: &Function) -> Registers {
        let (target, mut registers) =
            (function.target(), Registers { is_ssa: function.is_ssa(), ..Registers::default() });
        let operands = || function.all_insts().flat_map(|inst| function[inst].regs());
        let mut named: Vec<_> = operands().filter_map(|operand| operand.reg.phys()).collect();
        named.sort_by_key(|&reg| (target.units(reg).count(), reg));
        named.dedup();
        for &outer in &named {
            let parts = target.sub_regs(outer).map(|(index, inner)| (inner, (outer, target.sub_bits(index))));
            registers.containers.extend(parts);
        }
        for operand in operands() {
            let reg = registers.locate(function, operand).0;
            *registers.definitions.entry(reg).or_default() += usize::from(operand.is_def());
            registers.read.extend(operand.is_use().then_some(reg));
        }
        registers
    }

    fn locate(&self, function: &Function, operand: &RegOperand) -> (Reg, Option<Range<u32>>) {
        match operand.reg.phys().and_then(|reg| self.containers.get(&reg)) {
            Some((outer, bits)) => ((*outer).into(), Some(bits.clone())),
            None => (operand.reg, operand.sub.map(|index| function.target().sub_bits(index))),
        }
    }
}

impl Lifter<'_> {
    /// The type that has room for all of `reg`.
    pub(super) fn whole_type(&self, reg: Reg) -> Ty {
        match self.target.arch() {
            Arch::Amdgpu => amdgpu::whole_type(self.function, reg),
            Arch::Riscv => riscv::whole_type(self.function, reg),
        }
    }

    pub(super) fn is_read(&self, operand: &RegOperand) -> bool {
        self.registers.read.contains(&self.registers.locate(self.function, operand).0)
    }

    fn open(&mut self, source: Source, whole: Ty) -> Content {
        self.registers.open.push(Open { source, whole, values: [None; 2] });
        Content::Open(self.registers.open.len() - 1)
    }

    /// A value for `reg` that comes from the caller.
    pub(super) fn unknown(&mut self, reg: Reg) -> Content {
        let is_uniform = self.target.arch() == Arch::Amdgpu && amdgpu::is_uniform(self.function, reg);
        self.open(Source::Parameter { is_uniform: is_uniform && !self.style.divergent }, self.whole_type(reg))
    }

    /// Where the content of `variable` is kept, if that is by block.
    fn home(&self, variable: Variable, at: Label) -> Option<Label> {
        let Variable::Reg(reg) = variable else { return Some(at) };
        let definitions = self.registers.definitions.get(&reg).copied().unwrap_or(0);
        // In SSA form, the definition dominates the uses.
        (definitions > usize::from(reg.virt().is_some() && self.registers.is_ssa)).then_some(at)
    }

    pub(super) fn set(&mut self, variable: Variable, content: Content) {
        self.registers.contents.insert((self.home(variable, self.ir.at), variable), content);
    }

    /// The latest content of `variable` in block `at`.
    pub(super) fn get(&mut self, variable: Variable, at: Label) -> Content {
        let home = self.home(variable, at);
        if let Some(&content) = self.registers.contents.get(&(home, variable)) {
            return content;
        }
        let content = match (variable, home.filter(|&at| at != 0)) {
            (Variable::Reg(reg @ Reg::Phys(_)), None) => match amdgpu::is_exec(self.function, reg) {
                true => Content::Known(Ty::BOOL.constant(1)),
                false => self.unknown(reg),
            },
            (Variable::Reg(reg), None) => return Content::Known(self.whole_type(reg).poison()),
            (Variable::Decisions { is_uniform }, None) => self.open(Source::Parameter { is_uniform }, Ty::I32),
            (_, Some(at)) => match self.flow.sole_predecessor(at) {
                Some(before) => self.get(variable, before),
                None => {
                    let whole = if let Variable::Reg(reg) = variable { self.whole_type(reg) } else { Ty::I32 };
                    self.open(Source::Merge(at, variable), whole)
                }
            },
        };
        self.registers.contents.insert((home, variable), content);
        content
    }

    /// A PHI takes the type of an input that has one.
    pub(super) fn phi(&mut self, inst: Inst, result: Reg) -> Content {
        let (function, whole) = (self.function, self.whole_type(result));
        let known = function[inst].phi_inputs().filter(|input| input.0.sub.is_none()).find_map(|(input, _)| {
            self.known(*self.registers.contents.get(&(None, Variable::Reg(input.reg)))?)
                .filter(|value| value.is_computed())
        });
        let content = self.open(Source::Phi(self.ir.at, inst), whole);
        known.map_or(content, |value| Content::Known(self.typed(content, value.ty)))
    }

    /// The value, if it has a type by now.
    pub(super) fn known(&self, content: Content) -> Option<Value> {
        match content {
            Content::Known(value) => Some(value),
            Content::Open(index) => self.registers.open[index].values.into_iter().flatten().next(),
        }
    }

    /// The value in the type that it has, or else in that of its register.
    pub(super) fn natural(&mut self, content: Content) -> Value {
        match (self.known(content), content) {
            (None, Content::Open(index)) => self.typed(content, self.registers.open[index].whole),
            (value, _) => value.unwrap_or(Ty::I32.poison()),
        }
    }

    pub(super) fn typed(&mut self, content: Content, ty: Ty) -> Value {
        let mut value = match content {
            Content::Known(value) => value,
            Content::Open(index) => self.close(index, ty),
        };
        if self.target.arch() == Arch::Amdgpu && value.ty == Ty::BOOL && ty != Ty::BOOL {
            value = amdgpu::ballot(&mut self.ir, self.target, value);
        }
        self.ir.convert(value, ty)
    }

    fn close(&mut self, index: usize, wanted: Ty) -> Value {
        let Open { source, whole, values } = self.registers.open[index];
        let slot = usize::from(wanted.bits == 1 && matches!(source, Source::Parameter { .. }));
        if let Some(value) = values[slot] {
            return value;
        }
        let fits = wanted.size() == whole.size() || wanted.bits == 1 || wanted.is_scalable() || whole.is_float();
        let ty = match whole.size() {
            _ if fits => wanted,
            size if size > 64 && !whole.is_scalable() => Ty::I32.shaped(Shape::Fixed(size / 32)),
            _ => whole,
        };
        let value = match source {
            // A lane mask is the result of a compare. An `i1` parameter would arrive as a number.
            Source::Parameter { .. } if ty == Ty::BOOL => {
                let [a, b] = [(); 2].map(|()| self.ir.parameter(Ty::I32, whole == Ty::BOOL));
                let value = self.ir.fresh(ty);
                self.ir.lead(0, value, format_args!("icmp ult {a}, {}", b.name()));
                value
            }
            Source::Parameter { is_uniform } => self.ir.parameter(ty, is_uniform),
            Source::Merge(..) | Source::Phi(..) => {
                let value = self.ir.fresh(ty);
                self.registers.unfinished.push((source, value));
                value
            }
        };
        *self.registers.open[index].values[slot].insert(value)
    }

    pub(super) fn content(&mut self, operand: &RegOperand) -> Content {
        let (reg, bits) = self.registers.locate(self.function, operand);
        let whole = self.whole_type(reg);
        if operand.has(RegFlags::UNDEF) && self.style.constants != Constants::Literal {
            return Content::Known(self.ir.emit(whole, format_args!("freeze {whole} poison")));
        }
        if reg == Reg::None || operand.has(RegFlags::UNDEF) {
            return Content::Known(whole.poison());
        }
        if operand.reg.phys().is_some_and(|reg| self.target.is_constant(reg)) && !whole.is_scalable() {
            return Content::Known(Ty::int(64).constant(0));
        }
        let content = self.get(Variable::Reg(reg), self.ir.at);
        match bits.filter(|_| !amdgpu::is_mask(self.function, operand.reg)) {
            Some(bits) if !whole.is_float() => {
                let known = self.known(content).filter(|value| value.ty.size() == whole.size());
                let value = known.unwrap_or_else(|| self.typed(content, whole));
                Content::Known(self.ir.extract(value, bits))
            }
            _ => content,
        }
    }

    pub(super) fn write(&mut self, operand: &RegOperand, mut content: Content) {
        let (reg, bits) = self.registers.locate(self.function, operand);
        let whole = self.whole_type(reg);
        if let Some(bits) = bits.filter(|_| !whole.is_float() && !amdgpu::is_mask(self.function, operand.reg)) {
            let rest = if operand.has(RegFlags::UNDEF) {
                Content::Known(whole.poison())
            } else {
                self.get(Variable::Reg(reg), self.ir.at)
            };
            content = Content::Known(self.with_part(rest, whole, content, bits));
        }
        self.set(Variable::Reg(reg), content);
    }

    /// `rest`, a register of type `whole`, with `part` in these bits.
    pub(super) fn with_part(&mut self, rest: Content, whole: Ty, part: Content, bits: Range<u32>) -> Value {
        let rest = self.typed(rest, whole);
        let part =
            if whole.is_scalable() { self.natural(part) } else { self.typed(part, Ty::int(bits.len().max(8) as u32)) };
        self.ir.insert(rest, part, bits)
    }

    /// Gives each PHI its inputs, which may need further PHIs.
    pub(super) fn finish_phis(&mut self) {
        let function = self.function;
        let mut merges = Vec::new();
        while let Some((source, value)) = self.registers.unfinished.pop() {
            let (Source::Merge(at, _) | Source::Phi(at, _)) = source else { continue };
            let mut inputs = Vec::new();
            for before in self.flow.predecessors(at) {
                self.ir.at = before;
                let content = match source {
                    Source::Merge(_, variable) => Some(self.get(variable, before)),
                    Source::Phi(_, inst) => {
                        let input = function[inst].phi_inputs().find(|input| self.flow.label(input.1) == Some(before));
                        input.map(|input| self.content(input.0))
                    }
                    Source::Parameter { .. } => None,
                };
                inputs.push((content.map_or(value.ty.poison(), |content| self.typed(content, value.ty)), before));
            }
            merges.push((at, value, inputs, matches!(source, Source::Merge(..))));
        }
        // A PHI that the function did not have is dropped if it has only one value.
        let sole = |value: Value, inputs: &[(Value, Label)]| {
            let mut others = inputs.iter().map(|input| input.0).filter(|&input| input != value);
            let first = others.next().unwrap_or(value.ty.poison());
            others.all(|other| other == first).then_some(first)
        };
        while let Some((index, other)) = merges.iter().enumerate().find_map(|(index, (_, value, inputs, is_ours))| {
            Some((index, sole(*value, inputs).filter(|_| *is_ours || inputs.is_empty())?))
        }) {
            let value = merges.remove(index).1;
            self.ir.replace(value, other);
            merges
                .iter_mut()
                .flat_map(|merge| &mut merge.2)
                .filter(|input| input.0 == value)
                .for_each(|input| input.0 = other);
        }
        for (at, value, inputs, _) in merges {
            let inputs: Vec<_> =
                inputs.iter().map(|(input, from)| format!("[ {}, %{} ]", input.name(), label(*from))).collect();
            self.ir.lead(at, value, format_args!("phi {} {}", value.ty, inputs.join(", ")));
        }
    }
}
