//! The operands that keep their spelling: symbols, typed constants, predicates and the like.

use super::{AsmKind, Function, Inst, Operand, Symbol};
use crate::ir::Constant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

bitflags::bitflags! {
    /// The outcomes of a comparison for which the predicate holds. The bits are LLVM's `FCMP_*` numbers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct FloatPredicate: u8 {
        const EQUAL = 1;
        const GREATER = 2;
        const LESS = 4;
        const UNORDERED = 8;
    }
}

/// What an [`Operand::Opaque`] means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Special {
    Symbol(Symbol),
    /// `i64 5` or `float 1.0`.
    Constant(Constant),
    IntPredicate(IntPredicate),
    FloatPredicate(FloatPredicate),
    /// By its whole name, such as `llvm.amdgcn.workitem.id.x`.
    Intrinsic(Box<str>),
    /// `None` stands for `undef`.
    ShuffleMask(Vec<Option<u32>>),
    /// An immediate after target flags.
    FlaggedImmediate(i64),
    /// An immediate in a target's own spelling, such as `.id0_VALU_DEP_1`.
    Mnemonic,
    Metadata,
    /// From LLVM 23, the flags of inline assembly are words such as `sideeffect`. This is their number.
    AsmFlags(i64),
    /// Likewise for what starts a group of its operands, such as `reguse tiedto:$0`.
    AsmGroup {
        kind: AsmKind,
        tied_to: Option<usize>,
    },
    /// A CFI directive, a live-out mask, or syntax that we do not know.
    Other,
}

/// What follows an instruction's operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trailer {
    /// `pre-instr-symbol`, by which a `riscv-pcrel-lo` operand names its `AUIPC`.
    pub label_before: Option<Box<str>>,
    pub label_after: Option<Box<str>>,
    pub has_debug_location: bool,
}

/// What stands in parentheses after a block's label.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BlockAttributes {
    pub is_landing_pad: bool,
    pub is_inline_asm_target: bool,
    /// `machine-block-address-taken`.
    pub is_address_taken: bool,
    /// `ir-block-address-taken`: the IR block whose `blockaddress` leads here.
    pub address_of_ir_block: Option<Box<str>>,
    pub call_frame_size: u64,
}

impl BlockAttributes {
    /// Whether control can come to the block in another way than by a branch that names it.
    pub fn is_entered_otherwise(&self) -> bool {
        self.is_landing_pad || self.is_inline_asm_target || self.is_address_taken || self.address_of_ir_block.is_some()
    }
}

impl Function {
    /// `None` for registers, immediates and the other operands that are their own meaning.
    pub(crate) fn special(&self, operand: &Operand) -> Option<&Special> {
        if let Operand::Opaque(text) = *operand { self.read(text) } else { None }
    }

    pub(crate) fn symbol(&self, operand: &Operand) -> Option<&Symbol> {
        if let Special::Symbol(symbol) = self.special(operand)? { Some(symbol) } else { None }
    }

    /// The block that `operand` names, with or without target flags.
    pub(crate) fn named_block(&self, operand: &Operand) -> Option<super::Block> {
        operand.block().or_else(|| {
            let super::SymbolKind::Block(number) = self.symbol(operand)?.kind else { return None };
            self.blocks().iter().copied().find(|&block| self[block].number == number)
        })
    }

    pub(crate) fn trailer(&self, inst: Inst) -> Option<&Trailer> {
        self.read(self[inst].trailer?)
    }

    pub(crate) fn block_attributes(&self, block: super::Block) -> Option<&BlockAttributes> {
        self.read(self[block].attributes?)
    }
}
