//! What the groups of rules share: the function, what is known about it, and the violations so far.

use std::borrow::Cow;

use super::facts::Facts;
use super::properties::Census;
use super::{Rules, Violation};
use crate::analysis::Cfg;
use crate::mir::{Block, Function, Inst, InstData, Operand, Reg, RegOperand, Special};
use crate::target::{Generic, InstDesc, InstFlags, Target};
use crate::verify::Rule;

pub(super) struct Checker<'a> {
    pub function: &'a Function,
    pub target: Target,
    pub facts: &'static Facts,
    pub strict: bool,
    pub cfg: Cfg,
    pub census: Census,
    pub found: Vec<Violation>,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Function,
    Block(Block),
    Inst(Inst),
}

impl From<Block> for Place {
    fn from(block: Block) -> Place {
        Place::Block(block)
    }
}

impl From<Inst> for Place {
    fn from(inst: Inst) -> Place {
        Place::Inst(inst)
    }
}

impl From<&Instruction<'_>> for Place {
    fn from(inst: &Instruction) -> Place {
        Place::Inst(inst.id)
    }
}

impl<'a> Checker<'a> {
    pub fn new(function: &'a Function, rules: Rules) -> Checker<'a> {
        Checker {
            function,
            target: function.target(),
            facts: Facts::of(function.target()),
            strict: rules == Rules::Strict,
            cfg: Cfg::new(function),
            census: Census::new(function),
            found: Vec::new(),
        }
    }

    /// Whether a rule that LLVM has had since `release` applies.
    pub fn since(&self, release: u32) -> bool {
        self.target.llvm() >= release
    }

    #[cold]
    pub fn report_with(&mut self, place: impl Into<Place>, rule: Rule, detail: String) {
        let (block, inst) = match place.into() {
            Place::Function => (None, None),
            Place::Block(block) => (Some(block), None),
            Place::Inst(inst) => (self.function.block_of(inst), Some(inst)),
        };
        self.found.push(Violation { broken: rule, detail, block, inst });
    }

    #[cold]
    pub fn report(&mut self, place: impl Into<Place>, rule: Rule) {
        self.report_with(place, rule, String::new());
    }

    #[cold]
    pub fn report_reg(&mut self, place: impl Into<Place>, rule: Rule, reg: impl Into<Reg>) {
        self.report_with(place, rule, self.function.reg_text(reg));
    }

    #[cold]
    pub fn report_block(&mut self, place: impl Into<Place>, rule: Rule, block: Block) {
        self.report_with(place, rule, self.function.operand_text(&block.into()));
    }

    #[cold]
    pub fn report_operand(&mut self, inst: &Instruction, rule: Rule, index: usize) {
        self.report_with(inst, rule, format!("operand {index}"));
    }
}

/// An instruction as llc holds it after reading.
pub(super) struct Instruction<'a> {
    pub id: Inst,
    pub data: &'a InstData,
    pub desc: &'static InstDesc,
    pub generic: Option<Generic>,
    /// llc moves the implicit operands to the end, wherever the text has them.
    pub operands: Cow<'a, [Operand]>,
}

impl<'a> Instruction<'a> {
    pub fn new(function: &'a Function, id: Inst) -> Instruction<'a> {
        let data = &function[id];
        let operands = Cow::Borrowed(&data.operands[..]);
        let mut this = Instruction { id, data, desc: function.desc(id), generic: function.generic(id), operands };
        for (index, operand) in data.operands.iter().enumerate() {
            if let Some(value) = disguised_immediate(function, operand) {
                this.operands.to_mut()[index] = Operand::Imm(value);
            }
        }
        if !data.operands.is_sorted_by_key(is_implicit) && !this.is_inline_asm() {
            this.operands.to_mut().sort_by_key(is_implicit);
        }
        this
    }

    pub fn is_inline_asm(&self) -> bool {
        matches!(self.generic, Some(Generic::InlineAsm | Generic::InlineAsmBr))
    }

    /// The register operands, each with its index.
    pub fn regs(&self) -> impl Iterator<Item = (usize, &RegOperand)> + Clone {
        self.operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.reg()?)))
    }

    /// The operands that the opcode declares, and those after them.
    pub fn split(&self) -> (&[Operand], &[Operand]) {
        self.operands.split_at(self.desc.operands.len().min(self.operands.len()))
    }
}

/// A number with target flags, or a mnemonic such as `.id0_VALU_DEP_1`, whose value no rule needs.
fn disguised_immediate(function: &Function, operand: &Operand) -> Option<i64> {
    match function.special(operand)? {
        Special::FlaggedImmediate(value) => Some(*value),
        Special::Mnemonic => Some(0),
        _ => None,
    }
}

pub(super) fn is_implicit(operand: &Operand) -> bool {
    operand.reg().is_some_and(RegOperand::is_implicit)
}

/// The first instruction of each bundle of `block`. An instruction on its own counts as a bundle.
pub(super) fn bundles(function: &Function, block: Block) -> impl DoubleEndedIterator<Item = Inst> + Clone {
    let first = function.first_inst(block);
    function.insts(block).filter(move |&inst| !function[inst].bundled || Some(inst) == first)
}

pub(super) fn bundle_members(function: &Function, head: Inst) -> impl Iterator<Item = Inst> + Clone {
    std::iter::successors(Some(head), |&inst| function.next_inst(inst).filter(|&next| function[next].bundled))
}

/// A bundle has the properties of all its members.
pub(super) fn bundle_flags(function: &Function, head: Inst) -> InstFlags {
    bundle_members(function, head).map(|inst| function.desc(inst).flags).collect()
}

/// Whether control can enter `block` in a way that no terminator shows.
pub(super) fn has_hidden_entry(function: &Function, block: Block) -> bool {
    function.block_attributes(block).is_some_and(|block| block.is_landing_pad || block.is_inline_asm_target)
}
