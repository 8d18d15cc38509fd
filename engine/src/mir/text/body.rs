//! Reads the blocks of a function's body.

use super::cursor::{Cursor, is_word_byte};
use super::error::Fault;
use super::instruction;
use super::scope::Scope;
use crate::mir::{Block, LiveIn, Successor};

pub(super) fn parse(scope: &mut Scope, body: &str) -> Result<(), Fault> {
    let cursor = &mut Cursor::new(body);
    while cursor.next_line() {
        let block = label(scope, cursor)?;
        lists(scope, cursor, block)?;
        instructions(scope, cursor, block)?;
    }
    let function = &mut scope.function;
    if let Some((_, fault)) =
        scope.first_mentions.drain(..).find(|(block, _)| function.block_position(*block).is_none())
    {
        return Err(fault);
    }
    for position in 0..function.blocks().len() {
        let block = function.blocks()[position];
        if !function[block].successors_written {
            function.infer_successors(block);
        }
    }
    Ok(())
}

fn label(scope: &mut Scope, cursor: &mut Cursor) -> Result<Block, Fault> {
    let start = *cursor;
    if !cursor.eat("bb.") {
        return Err(cursor.fault("expected a block's label, such as `bb.0:`"));
    }
    let block = scope.block(Scope::entity_number(cursor)?);
    let function = &mut scope.function;
    if function.block_position(block).is_some() {
        return Err(start.fault("a second block with this number"));
    }
    function.append_block(block);
    if cursor.eat(".") {
        function[block].name = Some(function.add_text(cursor.take_while(is_word_byte)));
    }
    if cursor.token("(") {
        function[block].attributes = Some(function.add_text(cursor.balanced_list(|_| true)?));
        cursor.expect(")")?;
    }
    cursor.expect(":")?;
    Ok(block)
}

/// The `successors:` and `liveins:` lines.
fn lists(scope: &mut Scope, cursor: &mut Cursor, block: Block) -> Result<(), Fault> {
    while cursor.next_line() {
        let is_successors = cursor.keyword("successors");
        if !is_successors && !cursor.keyword("liveins") {
            break;
        }
        cursor.expect(":")?;
        scope.function[block].successors_written |= is_successors;
        let mut more = cursor.peek() != b'\n';
        while more {
            if is_successors {
                let successor = successor(scope, cursor)?;
                scope.function[block].successors.push(successor);
            } else {
                let reg = scope.physical_register(cursor)?;
                let lanes = cursor.token(":").then(|| cursor.number()).transpose()?;
                scope.function[block].live_ins.push(LiveIn { reg, lanes });
            }
            more = cursor.token(",");
        }
        end_of_line(cursor)?;
    }
    Ok(())
}

fn successor(scope: &mut Scope, cursor: &mut Cursor) -> Result<Successor, Fault> {
    let mut successor = Successor::from(scope.block_reference(cursor)?);
    if cursor.token("(") {
        successor.probability = Some(cursor.number()?);
        cursor.expect(")")?;
    }
    Ok(successor)
}

fn instructions(scope: &mut Scope, cursor: &mut Cursor, block: Block) -> Result<(), Fault> {
    let mut open_bundle: Option<Cursor> = None;
    while cursor.next_line() && !cursor.rest.starts_with("bb.") {
        let start = *cursor;
        if cursor.eat("}") {
            open_bundle.take().ok_or_else(|| start.fault("this `}` closes no bundle"))?;
            continue;
        }
        let mut inst = instruction::parse(scope, cursor)?;
        inst.bundled = open_bundle.is_some();
        scope.function.append(block, inst);
        cursor.skip_space();
        let brace = *cursor;
        if cursor.eat("{") {
            if open_bundle.replace(brace).is_some() {
                return Err(brace.fault("bundles cannot be nested"));
            }
        } else if cursor.peek() != b'}' {
            end_of_line(cursor)?;
        }
    }
    open_bundle.map_or(Ok(()), |brace| Err(brace.fault("this bundle is never closed")))
}

fn end_of_line(cursor: &mut Cursor) -> Result<(), Fault> {
    cursor.skip_space();
    if cursor.peek() == b'\n' { Ok(()) } else { Err(cursor.fault("expected `,` or the end of the line")) }
}
