//! The function under construction. Each backend adds its own instructions on top of this.

use cranelift_entity::SecondaryMap;

use crate::mir::{
    Block, Constraint, Function, Inst, InstData, Operand, Property, Reg, RegFlags, RegMask, RegOperand, Successor,
    Text, VReg,
};
use crate::target::{Generic, PhysReg, RegClass, Target};

/// The probability of an edge that is always taken.
pub(super) const CERTAIN: u32 = 1 << 31;

pub(super) fn def(reg: impl Into<Reg>) -> Operand {
    RegOperand::def(reg).into()
}

pub(super) fn implicit(operand: RegOperand) -> Operand {
    operand.with(RegFlags::IMPLICIT).into()
}

pub(super) struct Builder {
    function: Function,
    /// Where instructions go.
    block: Block,
    /// After this many instructions, no further statement starts.
    size: usize,
    /// Whether something reads the register, so that it need not be observed.
    used: SecondaryMap<VReg, bool>,
    /// Each live-in register with its copy, which may be read anywhere.
    arguments: Vec<(PhysReg, VReg)>,
    stack: Vec<StackObject>,
}

#[derive(Clone, Copy)]
pub(super) struct StackObject {
    pub size: u32,
    pub alignment: u32,
    /// Whether the size is a multiple of RISC-V's VLEN / 64.
    pub is_scalable: bool,
}

/// A PHI that may still get inputs.
#[derive(Clone, Copy)]
pub(super) struct Phi {
    pub reg: VReg,
    inst: Inst,
}

impl Builder {
    /// An empty entry block, in a function that is to have about `size` instructions.
    pub fn new(target: Target, size: usize) -> Builder {
        let mut function = Function::new(target, "f");
        function.reserve(2 * size + 16);
        function.header.set_property(Property::TracksRegLiveness, Some(true));
        let block = function.make_block();
        function.append_block(block);
        let (used, arguments) = (SecondaryMap::with_capacity(64), Vec::with_capacity(16));
        Builder { function, block, size, used, arguments, stack: Vec::new() }
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn target(&self) -> Target {
        self.function.target()
    }

    /// How many instructions are left before the function has its size. It goes on below zero.
    pub fn room(&self) -> i64 {
        self.size as i64 - self.function.inst_capacity() as i64
    }

    /// Lets the function grow by `count` instructions more.
    pub fn make_room(&mut self, count: usize) {
        self.size += count;
    }
}

/// Registers.
impl Builder {
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.function.new_vreg(class)
    }

    pub fn is_used(&self, reg: VReg) -> bool {
        self.used[reg]
    }

    /// Overrules what the instructions so far say, to ask for another use of `reg` or to spare it one.
    pub fn set_used(&mut self, reg: VReg, is_used: bool) {
        self.used[reg] = is_used;
    }

    /// The value that `reg` has on entry. It is copied once, at the top of the function.
    pub fn argument(&mut self, reg: PhysReg, class: RegClass) -> VReg {
        if let Some(known) = self.arguments.iter().find(|argument| argument.0 == reg) {
            return known.1;
        }
        let (value, entry) = (self.new_vreg(class), self.function.blocks()[0]);
        let copy = InstData::new(self.target().generic_opcode(Generic::Copy), [def(value), reg.into()]);
        self.function.insert(entry, self.function.first_inst(entry), copy);
        self.add_live_in(reg);
        self.arguments.push((reg, value));
        value
    }

    pub fn is_argument(&self, reg: VReg) -> bool {
        self.arguments.iter().any(|argument| argument.1 == reg)
    }

    pub fn add_live_in(&mut self, reg: PhysReg) {
        let entry = self.function.blocks()[0];
        if !self.function[entry].live_ins.contains(&reg.into()) {
            self.function[entry].live_ins.push(reg.into());
        }
    }

    /// A live-in of the current block.
    pub fn add_live_in_here(&mut self, reg: PhysReg) {
        self.function[self.block].live_ins.push(reg.into());
    }

    /// `reg` with its class narrowed to fit `class`, or a copy where the two have nothing in common.
    pub fn constrain(&mut self, reg: VReg, class: RegClass) -> VReg {
        let target = self.target();
        let narrow = |own| if target.is_subclass(own, class) { Some(own) } else { target.common_subclass(own, class) };
        match self.function[reg].class().and_then(narrow) {
            Some(common) => {
                self.function[reg].constraint = Constraint::Class(common);
                reg
            }
            None => self.copy(class, reg),
        }
    }
}

/// Instructions.
impl Builder {
    /// Appends `inst` as it is.
    pub fn push(&mut self, inst: InstData) -> Inst {
        inst.uses().filter_map(|operand| operand.reg.virt()).for_each(|reg| self.used[reg] = true);
        self.function.append(self.block, inst)
    }

    /// Appends a target-independent instruction that defines a new register of `class`.
    pub fn generic(&mut self, generic: Generic, class: RegClass, uses: impl IntoIterator<Item = Operand>) -> VReg {
        let reg = self.new_vreg(class);
        self.push(InstData::new(self.target().generic_opcode(generic), std::iter::once(def(reg)).chain(uses)));
        reg
    }

    pub fn copy(&mut self, class: RegClass, source: impl Into<Operand>) -> VReg {
        self.generic(Generic::Copy, class, [source.into()])
    }

    pub fn copy_to(&mut self, reg: PhysReg, source: impl Into<Operand>) -> Inst {
        self.push(InstData::new(self.target().generic_opcode(Generic::Copy), [def(reg), source.into()]))
    }

    /// The latest instruction of the current block.
    pub fn last_inst(&self) -> Option<Inst> {
        self.function.last_inst(self.block)
    }

    /// Moves `inst` up in the current block.
    pub fn move_before(&mut self, inst: Inst, before: Inst) {
        self.function.remove(inst);
        self.function.place(inst, self.block, Some(before));
    }

    /// The text of an operand or a pointer that has no type of its own, such as a symbol.
    pub fn add_text(&mut self, text: &str) -> Text {
        self.function.add_text(text)
    }

    pub fn custom_mask(&mut self, preserved: Vec<PhysReg>) -> RegMask {
        RegMask::Custom(self.function.add_mask(preserved))
    }
}

/// Control flow.
impl Builder {
    pub fn block(&self) -> Block {
        self.block
    }

    pub fn new_block(&mut self) -> Block {
        self.function.make_block()
    }

    /// Goes on in `block`, which follows all earlier blocks in the layout.
    pub fn enter(&mut self, block: Block) {
        self.function.append_block(block);
        self.block = block;
    }

    /// Like [`Builder::enter`], and gives the block that ends the edges of its branches and its fall-through.
    pub fn fall_into(&mut self, block: Block) {
        let previous = self.block;
        self.enter(block);
        self.function.infer_successors(previous);
    }

    /// Adds an edge from the current block, with its share of [`CERTAIN`] if it is to be written.
    pub fn add_successor(&mut self, block: Block, probability: Option<u32>) {
        let data = &mut self.function[self.block];
        data.successors.push(Successor { block, probability });
        data.successors_written |= probability.is_some();
    }

    /// A PHI at the end of the current block, which must hold only PHIs.
    pub fn phi(&mut self, class: RegClass, inputs: impl IntoIterator<Item = (VReg, Block)>) -> Phi {
        let inputs = inputs.into_iter().flat_map(|(reg, from)| [reg.into(), from.into()]);
        let reg = self.generic(Generic::Phi, class, inputs);
        Phi { reg, inst: self.last_inst().expect("the PHI was just appended") }
    }

    /// Gives `phi` the input `value` from the current block.
    pub fn feed(&mut self, phi: Phi, value: VReg) {
        self.used[value] = true;
        self.feed_without_use(phi, value);
    }

    /// Like [`Builder::feed`], for a value that is to be observed although it goes round a loop.
    pub fn feed_without_use(&mut self, phi: Phi, value: VReg) {
        self.function[phi.inst].operands.extend([value.into(), self.block.into()]);
    }
}

/// The keys of the function's YAML document.
impl Builder {
    /// Adds or replaces a key, given as whole lines.
    pub fn declare(&mut self, key_and_value: &str) {
        self.function.header.set_raw(key_and_value.to_owned());
    }

    pub fn declare_calls(&mut self) {
        self.declare("frameInfo:\n  adjustsStack: true\n  hasCalls: true\n");
    }

    /// By id.
    pub fn stack_objects(&self) -> &[StackObject] {
        &self.stack
    }

    pub fn add_stack_object(&mut self, object: StackObject) {
        self.stack.push(object);
        let entry = |(id, StackObject { size, alignment, is_scalable }): (usize, &StackObject)| {
            let kind = if *is_scalable { ", stack-id: scalable-vector" } else { "" };
            format!("  - {{ id: {id}, size: {size}, alignment: {alignment}{kind} }}\n")
        };
        let entries: String = self.stack.iter().enumerate().map(entry).collect();
        self.declare(&format!("stack:\n{entries}"));
    }
}
