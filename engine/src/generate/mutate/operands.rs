//! Mutations that make an instruction read other registers.

use arbitrary::Unstructured;

use super::site::{self, Value, pick};
use crate::mir::{Function, Inst, RegOperand};
use crate::verify::fits_class;

/// A source becomes a value from shortly before, which so gets another use.
pub(super) fn replace(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let index = pick(u, site::sources(function, inst))?;
    let value = pick(u, site::earlier_values(function, inst).into_iter().filter(|v| v.fits(function, inst, index)))?;
    site::set_source(function, inst, index, value.operand);
    Some(())
}

/// The pairs of sources of which the first can take the place of the second.
pub(super) fn pairs(function: &Function, inst: Inst) -> Vec<(usize, usize)> {
    let sources = site::sources(function, inst);
    let fits =
        |&(from, to): &(usize, usize)| Value::at(function, inst, from).is_some_and(|v| v.fits(function, inst, to));
    sources.iter().flat_map(|&from| sources.iter().map(move |&to| (from, to))).filter(fits).collect()
}

pub(super) fn repeat(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let (from, to) = pick(u, pairs(function, inst))?;
    site::set_source(function, inst, to, Value::at(function, inst, from)?.operand);
    Some(())
}

pub(super) fn swap(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let (a, b) = pick(u, pairs(function, inst))?;
    let first = Value::at(function, inst, a)?.operand;
    match function[inst].imm(b) {
        Some(constant) => function[inst].operands[a] = constant.into(),
        None => {
            let second = Value::at(function, inst, b).filter(|value| value.fits(function, inst, a))?;
            site::set_source(function, inst, a, second.operand);
        }
    }
    site::set_source(function, inst, b, first);
    Some(())
}

/// A source becomes a part of a wider register that was written whole shortly before.
pub(super) fn subregister(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    // A wider register may have undefined parts, which only SSA form lets an instruction read.
    function.is_ssa().then_some(())?;
    let target = function.target();
    let index = pick(u, site::sources(function, inst))?;
    let old = function[inst].reg(index)?;
    let old_class = function[old.reg.virt()?].class()?;
    let wanted = old.sub.map_or(Some(old_class), |sub| target.sub_class(old_class, sub))?;
    let wanted = target.operand_class(function[inst].opcode, index).unwrap_or(wanted);

    let plain = site::earlier_instructions(function, inst).filter(|&earlier| site::is_plain(function, earlier));
    let wholes = plain.flat_map(|earlier| function[earlier].defs());
    let mut parts = Vec::new();
    for (whole, class) in wholes.filter_map(|def| def.reg.virt()).filter_map(|reg| Some((reg, function[reg].class()?)))
    {
        let subs = target.class_subs(class).iter().map(|sub| sub.0);
        let fitting = subs.filter(|&sub| fits_class(target, class, Some(sub), wanted));
        parts.extend(fitting.map(|sub| RegOperand::read(whole).with_sub(sub)));
    }
    let part = pick(u, parts.into_iter().filter(|part| (part.reg, part.sub) != (old.reg, old.sub)))?;
    site::set_source(function, inst, index, part);
    Some(())
}
