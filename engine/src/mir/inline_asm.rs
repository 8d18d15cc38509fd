//! The operands of `INLINEASM` and `INLINEASM_BR`.

use std::ops::Range;

use super::{Function, Inst, Operand, RegOperand, Special, SymbolKind};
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
        let data = &self[inst];
        matches!(self.generic(inst)?, Generic::InlineAsm | Generic::InlineAsmBr).then_some(())?;
        let SymbolKind::External(text) = &self.symbol(data.operands.first()?)?.kind else { return None };
        let flags = match self.special(data.operands.get(1)?) {
            Some(&Special::AsmFlags(flags)) => flags,
            _ => data.imm(1)?,
        };
        let (mut groups, mut end) = (Vec::new(), 2);
        while let Some(group) = self.asm_group(&data.operands, end) {
            end = Some(group.operands.end).filter(|&end| end <= data.operands.len())?;
            groups.push(group);
        }
        let (has_side_effects, may_load, may_store) = (flags & 1 != 0, flags & 8 != 0, flags & 16 != 0);
        Some(InlineAsm { text, has_side_effects, may_load, may_store, groups, end })
    }

    /// The group that operand `at` starts, if it starts one.
    fn asm_group(&self, operands: &[Operand], at: usize) -> Option<AsmGroup> {
        use AsmKind::*;
        let (first, rest) = operands.get(at..)?.split_first()?;
        let (kind, tied_to, count) = if let Operand::Imm(word) = *first {
            let kinds = [Use, Def, EarlyClobberDef, Clobber, Immediate, Memory, Function];
            let tied_to = (word >> 31 & 1 != 0).then_some((word >> 16 & 0x7fff) as usize);
            (*kinds.get((word as usize & 7).checked_sub(1)?)?, tied_to, (word >> 3 & 0x1fff) as usize)
        } else {
            // The words do not say how many operands follow. The last group ends where the implicit ones begin.
            let &Special::AsmGroup { kind, tied_to } = self.special(first)? else { return None };
            let ends = |operand| matches!(self.special(operand), Some(Special::AsmGroup { .. } | Special::Metadata));
            let is_explicit = |operand: &&Operand| !operand.reg().is_some_and(RegOperand::is_implicit);
            let last = || 1 + rest.iter().skip(1).take_while(is_explicit).count();
            (kind, tied_to, rest.iter().position(ends).unwrap_or_else(last))
        };
        Some(AsmGroup { kind, operands: at + 1..at + 1 + count, tied_to })
    }
}
