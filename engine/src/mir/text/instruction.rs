//! Reads one instruction.

use super::cursor::{Cursor, is_word_byte};
use super::error::Fault;
use super::meanings::asm_words;
use super::scope::Scope;
use super::words::{self, INSTRUCTION_FLAGS, REGISTER_FLAGS, REGISTER_ROLES, TRAILERS};
use crate::mir::{FrameRef, Function, InstData, Llt, MiFlags, Operand, Operands, Reg, RegFlags, RegMask, RegOperand};
use crate::target::{Generic, SubRegIdx};

pub(super) fn parse(scope: &mut Scope, cursor: &mut Cursor) -> Result<InstData, Fault> {
    let mut operands = Operands::new();
    if starts_register(cursor) {
        loop {
            operands.push(register(scope, cursor)?.with(RegFlags::DEF).into());
            if !cursor.token(",") {
                break cursor.expect("=")?;
            }
        }
    }

    let mut flags = MiFlags::empty();
    let opcode = loop {
        let word = cursor.take_while(is_word_byte);
        cursor.skip_space();
        if let Some(opcode) = scope.target.opcode(word) {
            break opcode;
        }
        // An LLVM that we do not know may have a new flag. Flags only grant freedoms, so it can be left out.
        let is_new_flag = || {
            let is_word = word.starts_with(|c: char| c.is_ascii_lowercase()) && cursor.peek().is_ascii_alphabetic();
            (is_word && !scope.target.is_shipped_release()).then_some(MiFlags::empty())
        };
        flags |= words::flag(INSTRUCTION_FLAGS, word).or_else(is_new_flag).ok_or_else(|| match word {
            "" => Fault::new(word, "expected an instruction"),
            "successors" | "liveins" => {
                Fault::new(word, format!("`{word}:` must come before the block's instructions"))
            }
            _ => scope.unknown("instruction", word, word),
        })?;
    };
    let mut inst = InstData { opcode, flags, operands, memory: Vec::new(), trailer: None, bundled: false };

    while !matches!(cursor.peek(), b'\n' | b':' | b'{' | b'}') {
        if starts_trailer(cursor) {
            inst.trailer = Some(scope.function.add_text(cursor.balanced_list(starts_trailer)?));
        } else if scope.target.as_generic(opcode) == Some(Generic::CfiInstruction) {
            // A directive is one operand, commas included.
            let directive = cursor.balanced_list(|next| !starts_trailer(next))?;
            inst.operands.push(Operand::Opaque(scope.function.add_text(directive)));
        } else if matches!(scope.target.as_generic(opcode), Some(Generic::InlineAsm | Generic::InlineAsmBr))
            && asm_words(cursor.peek_word()).is_some()
        {
            inst.operands.push(Operand::Opaque(scope.function.add_text(cursor.balanced()?)));
        } else {
            inst.operands.push(operand(scope, cursor)?);
        }
        if !cursor.token(",") {
            break;
        }
    }
    // An implicit register may stand before the `=`, but LLVM keeps it after the explicit operands.
    let is_implicit = |operand: &Operand| operand.reg().is_some_and(RegOperand::is_implicit);
    if inst.operands.first().is_some_and(is_implicit) {
        inst.operands.sort_by_key(is_implicit);
    }
    let mut more = cursor.token("::");
    while more {
        inst.memory.push(super::memory::parse(&mut scope.function, cursor)?);
        more = cursor.token(",");
    }
    Ok(inst)
}

fn starts_trailer(cursor: &Cursor) -> bool {
    matches!(cursor.peek(), b'c' | b'd' | b'h' | b'm' | b'p') && TRAILERS.contains(&cursor.peek_word())
}

fn register_flag(word: &str) -> Option<RegFlags> {
    words::flag(REGISTER_ROLES, word).or_else(|| words::flag(REGISTER_FLAGS, word))
}

fn starts_register(cursor: &Cursor) -> bool {
    const NOT_REGISTERS: [&str; 8] =
        ["%bb.", "%stack.", "%fixed-stack.", "%subreg.", "%const.", "%jump-table.", "%ir-block.", "%ir."];
    match cursor.rest.as_bytes() {
        [b'$', ..] | [b'%', b'0'..=b'9', ..] => true,
        [b'%', ..] => !NOT_REGISTERS.iter().any(|prefix| cursor.rest.starts_with(prefix)),
        [b'_', ..] => cursor.peek_word() == "_",
        [b'a'..=b'z', ..] => register_flag(cursor.peek_word()).is_some(),
        _ => false,
    }
}

fn register(scope: &mut Scope, cursor: &mut Cursor) -> Result<RegOperand, Fault> {
    let mut flags = RegFlags::empty();
    while cursor.peek().is_ascii_lowercase() {
        let word = cursor.take_while(is_word_byte);
        flags |= register_flag(word).ok_or_else(|| Fault::new(word, "expected a register"))?;
        cursor.skip_space();
    }
    let mut operand = RegOperand::read(scope.register(cursor)?).with(flags);
    let only_virtual = |cursor: &Cursor, what: &str| match operand.reg {
        Reg::Virt(reg) => Ok(reg),
        _ => Err(cursor.fault(format!("only a virtual register can have {what}"))),
    };
    if cursor.eat(".") {
        only_virtual(cursor, "a subregister index")?;
        operand.sub = Some(sub_index(scope, cursor)?);
    }
    cursor.skip_space();
    if !cursor.rest.starts_with("::") && cursor.token(":") {
        let reg = only_virtual(cursor, "a class")?;
        let name = cursor.take_while(is_word_byte);
        scope.constrain(reg, name, name)?;
    }
    while cursor.token("(") {
        if cursor.keyword("tied-def") {
            operand.tied_def = Some(cursor.number()?);
        } else {
            let reg = only_virtual(cursor, "a type")?;
            let ty = cursor.balanced()?;
            let parsed = low_level_type(&scope.function, ty)?;
            if *scope.function[reg].ty.get_or_insert(parsed) != parsed {
                return Err(Fault::new(ty, "this register already has another type"));
            }
        }
        cursor.expect(")")?;
    }
    Ok(operand)
}

pub(super) fn low_level_type(function: &Function, text: &str) -> Result<Llt, Fault> {
    Llt::parse(text, function.data_layout())
        .ok_or_else(|| Fault::new(text, "expected a type such as `s32`, `p1` or `<2 x s16>`"))
}

fn sub_index(scope: &Scope, cursor: &mut Cursor) -> Result<SubRegIdx, Fault> {
    let name = cursor.take_while(is_word_byte);
    scope.target.sub_index(name).ok_or_else(|| scope.unknown("subregister index", name, name))
}

fn operand(scope: &mut Scope, cursor: &mut Cursor) -> Result<Operand, Fault> {
    if starts_register(cursor) {
        return register(scope, cursor).map(Operand::Reg);
    }
    if let Some(value) = immediate(cursor)? {
        return Ok(Operand::Imm(value));
    }
    if cursor.rest.starts_with("%bb.") {
        return scope.block_reference(cursor).map(Operand::Block);
    }
    if cursor.eat("%subreg.") {
        return sub_index(scope, cursor).map(Operand::SubIndex);
    }
    let fixed = cursor.eat("%fixed-stack.");
    if fixed || cursor.eat("%stack.") {
        let id = Scope::entity_number(cursor)?;
        // The name only repeats the object's entry.
        cursor.take_while(is_word_byte);
        return Ok(Operand::Frame(FrameRef { fixed, id }));
    }
    if cursor.keyword("CustomRegMask") {
        return custom_mask(scope, cursor);
    }
    let text = cursor.balanced()?;
    match scope.target.mask(text) {
        Some(mask) => Ok(Operand::Mask(RegMask::Named(mask))),
        None if text.is_empty() => Err(Fault::new(text, "expected an operand")),
        None if text.starts_with("csr_") => Err(scope.unknown("register mask", text, text)),
        None if text.bytes().all(|byte| byte.is_ascii_alphabetic()) => Err(Fault::new(text, "expected an operand")),
        None => Ok(Operand::Opaque(scope.function.add_text(text))),
    }
}

/// A decimal integer. As in llc, one above `i64::MAX` wraps.
fn immediate(cursor: &mut Cursor) -> Result<Option<i64>, Fault> {
    let mut after = *cursor;
    let negative = after.eat("-");
    if !after.peek().is_ascii_digit() || after.rest.starts_with("0x") {
        return Ok(None);
    }
    let magnitude: u64 = after.number()?;
    if negative && magnitude > i64::MIN.unsigned_abs() {
        return Err(cursor.fault("this number is too large"));
    }
    *cursor = after;
    Ok(Some(if negative { (magnitude as i64).wrapping_neg() } else { magnitude as i64 }))
}

fn custom_mask(scope: &mut Scope, cursor: &mut Cursor) -> Result<Operand, Fault> {
    cursor.expect("(")?;
    let mut preserved = Vec::new();
    while !cursor.token(")") {
        preserved.push(scope.physical_register(cursor)?);
        if !cursor.token(",") {
            cursor.expect(")")?;
            break;
        }
    }
    Ok(Operand::Mask(RegMask::Custom(scope.function.add_mask(preserved))))
}
