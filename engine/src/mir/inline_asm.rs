//! The operands of `INLINEASM` and `INLINEASM_BR`.

use std::ops::Range;

use super::{Function, Inst, SymbolKind};
use crate::target::Generic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AsmKind {
    Use,
    Def,
    EarlyClobberDef,
    Clobber,
    Immediate,
    /// The address of memory that the assembly may read or write.
    Memory,
    Function,
}

/// The operands that stand for one constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AsmGroup {
    pub kind: AsmKind,
    /// Indices of the instruction's operands.
    pub operands: Range<usize>,
    /// The earlier group whose registers this one must share.
    pub tied_to: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InlineAsm<'a> {
    pub text: &'a str,
    pub has_side_effects: bool,
    pub may_load: bool,
    pub may_store: bool,
    pub groups: Vec<AsmGroup>,
    /// The index of the first operand after the groups. A source location and implicit registers follow.
    pub end: usize,
}

impl Function {
    /// `None` for another instruction, and for operands that do not form groups.
    pub(crate) fn inline_asm(&self, inst: Inst) -> Option<InlineAsm<'_>> {
        use AsmKind::*;
        let data = &self[inst];
        matches!(self.generic(inst)?, Generic::InlineAsm | Generic::InlineAsmBr).then_some(())?;
        let SymbolKind::External(text) = &self.symbol(data.operands.first()?)?.kind else { return None };
        let (flags, mut groups, mut end) = (data.imm(1)?, Vec::new(), 2);
        while let Some(word) = data.imm(end) {
            let kinds = [Use, Def, EarlyClobberDef, Clobber, Immediate, Memory, Function];
            let kind = *kinds.get((word as usize & 7).checked_sub(1)?)?;
            let operands = end + 1..end + 1 + (word >> 3 & 0x1fff) as usize;
            end = Some(operands.end).filter(|&end| end <= data.operands.len())?;
            let tied_to = (word >> 31 & 1 != 0).then_some((word >> 16 & 0x7fff) as usize);
            groups.push(AsmGroup { kind, operands, tied_to });
        }
        let (has_side_effects, may_load, may_store) = (flags & 1 != 0, flags & 8 != 0, flags & 16 != 0);
        Some(InlineAsm { text, has_side_effects, may_load, may_store, groups, end })
    }
}
