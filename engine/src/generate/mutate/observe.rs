//! Makes results observed. Tests of a pass often compute values that nothing reads.
//!
//! On AMDGPU an `S_NOP` at the end of the block reads the value. RISC-V has only its returns for
//! that, so there a value is observed if its block dominates one.

use std::cell::LazyCell;

use super::site;
use crate::analysis::{Cfg, DefUse, Dominators};
use crate::mir::{Block, Function, Inst, InstData, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Arch, Generic, InstFlags};

/// Observes each result that nothing reads and that is not marked `dead`.
pub(super) fn unused_results(function: &mut Function) -> Option<()> {
    end_with_return(function);
    let def_use = DefUse::new(function);
    let mut unused = Vec::new();
    for &block in function.blocks() {
        let is_exit = function.successors(block).len() == 0;
        let mut mentioned_later = Vec::new();
        for inst in function.insts(block).rev() {
            for def in function[inst].defs().filter(|def| !def.has(RegFlags::IMPLICIT | RegFlags::DEAD)) {
                let is_unused = match def.reg {
                    Reg::Virt(reg) => def_use.uses(reg).is_empty() && def_use.only_def(reg).is_some(),
                    Reg::Phys(reg) => {
                        is_exit && !mentioned_later.iter().any(|&other| function.target().overlap(reg, other))
                    }
                    Reg::None => false,
                };
                if is_unused && gives_value(function, inst) {
                    unused.push((block, RegOperand::read(def.reg).with_sub(def.sub)));
                }
            }
            // No register before a call is known to survive it.
            if function.desc(inst).is(InstFlags::CALL) && is_exit {
                break;
            }
            for reg in function[inst].regs().filter_map(|operand| operand.reg.phys()).filter(|_| is_exit) {
                if !mentioned_later.contains(&reg) {
                    mentioned_later.push(reg);
                }
            }
        }
    }
    observe(function, &unused);
    Some(())
}

/// Observes `value` as it is at the end of `block`.
pub(super) fn value(function: &mut Function, block: Block, value: RegOperand) -> Option<()> {
    // Later definitions could take the part away.
    value.sub.is_none().then_some(())?;
    site::keep_alive(function, value.reg);
    (observe(function, &[(block, RegOperand::read(value.reg))]) > 0).then_some(())
}

fn gives_value(function: &Function, inst: Inst) -> bool {
    site::is_plain(function, inst) || function.generic(inst) == Some(Generic::Phi)
}

/// A mask in `vmv0` or `vreg_1` has only the uses that instruction selection gives it.
fn is_observable(function: &Function, reg: Reg) -> bool {
    let is_free = |reg: VReg| match function[reg].class() {
        Some(class) => !matches!(function.target().class_name(class), "vmv0" | "vreg_1"),
        None => function.llt(reg).is_some(),
    };
    reg.virt().is_none_or(is_free)
}

/// Returns how many uses it added.
fn observe(function: &mut Function, values: &[(Block, RegOperand)]) -> usize {
    let target = function.target();
    let values: Vec<_> = values.iter().filter(|value| is_observable(function, value.1.reg)).collect();
    let mut uses = Vec::new();
    match (target.arch(), target.opcode("S_NOP")) {
        (Arch::Amdgpu, Some(nop)) => {
            for in_block in values.chunk_by(|a, b| a.0 == b.0) {
                let block = in_block[0].0;
                let observer = InstData::build(target, nop, [0.into()]);
                let observer = function.insert(block, function.first_terminator(block), observer);
                uses.extend(in_block.iter().map(|value| (observer, value.1)));
            }
        }
        _ => {
            let dominators = LazyCell::new(|| Dominators::new(function, &Cfg::new(function)));
            let is_return = |&inst: &Inst| function.opcode_name(inst) == "PseudoRET";
            let returns: Vec<_> = function.all_insts().filter(is_return).collect();
            for &&(block, value) in &values {
                let reaches = |exit| exit == block || value.reg.virt().is_some() && dominators.dominates(block, exit);
                let observer = returns.iter().find(|&&inst| function.block_of(inst).is_some_and(reaches));
                uses.extend(observer.map(|&observer| (observer, value)));
            }
        }
    }
    for &(observer, value) in &uses {
        function[observer].operands.push(value.with(RegFlags::IMPLICIT).into());
    }
    uses.len()
}

/// Many tests just stop after the last instruction that matters to them.
fn end_with_return(function: &mut Function) {
    let target = function.target();
    let Some(&last) = function.blocks().last() else { return };
    let (name, operand) = match target.arch() {
        Arch::Amdgpu => ("S_ENDPGM", Some(0.into())),
        Arch::Riscv => ("PseudoRET", None),
    };
    let just_stops = function.successors(last).len() == 0 && function.first_terminator(last).is_none();
    if let Some(opcode) = target.opcode(name).filter(|_| just_stops) {
        function.append(last, InstData::build(target, opcode, operand));
    }
}
