//! Reads one memory operand.

use super::cursor::{Cursor, is_word_byte};
use super::error::Fault;
use super::words::{self, MEMORY_FLAGS};
use crate::mir::{Function, Llt, MemFlags, MemOperand, MemType, Text};

pub(super) fn parse(function: &mut Function, cursor: &mut Cursor) -> Result<MemOperand, Fault> {
    cursor.expect("(")?;
    let mut memory = MemOperand::new(MemFlags::empty(), MemType::UnknownSize);
    let mut target_flags = Vec::new();
    loop {
        if let Some(flag) = words::flag(MEMORY_FLAGS, cursor.peek_word()) {
            memory.flags |= flag;
            cursor.take_while(is_word_byte);
        } else if cursor.peek() == b'"' {
            target_flags.push(quoted(cursor)?);
        } else {
            break;
        }
        cursor.skip_space();
    }
    memory.target_flags = joined(function, &target_flags, " ");
    memory.flags.set(MemFlags::LOAD, cursor.keyword("load"));
    memory.flags.set(MemFlags::STORE, cursor.keyword("store"));
    if !memory.flags.intersects(MemFlags::LOAD | MemFlags::STORE) {
        return Err(cursor.fault("expected `load` or `store`"));
    }
    memory.atomic = atomic(function, cursor)?;
    memory.ty = memory_type(function, cursor)?;
    cursor.skip_space();
    if ["from", "into", "on"].iter().any(|word| cursor.keyword(word)) {
        let pointer = pointer(cursor)?;
        let is_constant = matches!(pointer.split(' ').next(), Some("constant-pool" | "got" | "jump-table"));
        memory.flags.set(MemFlags::CONSTANT_SOURCE, is_constant);
        memory.pointer = Some(function.add_text(pointer));
    }

    let mut metadata = Vec::new();
    while cursor.token(",") {
        if cursor.keyword("align") {
            memory.align = Some(alignment(cursor)?);
        } else if cursor.keyword("basealign") {
            memory.base_align = Some(alignment(cursor)?);
        } else if cursor.keyword("addrspace") {
            memory.address_space = Some(cursor.number()?);
        } else if cursor.peek() == b'!' {
            metadata.push(cursor.balanced()?);
        } else {
            return Err(cursor.fault("expected `align`, `basealign`, `addrspace` or metadata"));
        }
    }
    memory.metadata = joined(function, &metadata, ", ");
    cursor.expect(")")?;
    Ok(memory)
}

fn joined(function: &mut Function, parts: &[&str], separator: &str) -> Option<Text> {
    (!parts.is_empty()).then(|| function.add_text(&parts.join(separator)))
}

/// Takes from the opening delimiter through the next one on the line.
fn quoted<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, Fault> {
    let (start, delimiter) = (*cursor, cursor.peek());
    cursor.rest = &cursor.rest[1..];
    let inner = cursor.take_while(|byte| byte != delimiter && byte != b'\n');
    if cursor.peek() != delimiter {
        return Err(start.fault("this quote is never closed"));
    }
    cursor.rest = &cursor.rest[1..];
    Ok(&start.rest[..inner.len() + 2])
}

fn pointer<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, Fault> {
    let start = cursor.rest;
    // An IR constant stands in backquotes and may hold commas.
    if cursor.peek() == b'`' {
        quoted(cursor)?;
    }
    cursor.balanced()?;
    match start[..start.len() - cursor.rest.len()].trim_ascii_end() {
        "" => Err(cursor.fault("expected what is accessed, such as `%ir.p` or `%stack.0`")),
        text => Ok(text),
    }
}

fn atomic(function: &mut Function, cursor: &mut Cursor) -> Result<Option<Text>, Fault> {
    const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
    if cursor.peek() == b'(' {
        return Ok(None);
    }
    let start = cursor.rest;
    if cursor.keyword("syncscope") {
        cursor.expect("(")?;
        cursor.balanced()?;
        cursor.expect(")")?;
    }
    while ORDERINGS.iter().any(|word| cursor.keyword(word)) {}
    let text = start[..start.len() - cursor.rest.len()].trim_ascii_end();
    Ok((!text.is_empty()).then(|| function.add_text(text)))
}

fn memory_type(function: &mut Function, cursor: &mut Cursor) -> Result<MemType, Fault> {
    if cursor.keyword("unknown-size") {
        return Ok(MemType::UnknownSize);
    }
    if cursor.peek().is_ascii_digit() {
        return cursor.number::<u16>().map(|bytes| MemType::Scalar(8 * u32::from(bytes)));
    }
    if !cursor.token("(") {
        return Err(cursor.fault("expected a type such as `(s32)`, or `unknown-size`"));
    }
    let text = cursor.balanced()?;
    cursor.expect(")")?;
    let ty = super::instruction::low_level_type(function, text)?;
    Ok(if ty == Llt::scalar(ty.element_bits) { MemType::Scalar(ty.element_bits) } else { MemType::Other(ty) })
}

fn alignment(cursor: &mut Cursor) -> Result<u64, Fault> {
    let start = *cursor;
    Some(cursor.number::<u64>()?)
        .filter(|bytes| bytes.is_power_of_two())
        .ok_or_else(|| start.fault("an alignment is a power of two"))
}
