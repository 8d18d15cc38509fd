//! AMDGPU functions, for whole waves.
//!
//! A function is written statement by statement, in SSA form, from the values in scope. Branches
//! and loops are statements that open a scope. What nothing has read when its scope ends is
//! observed. The lowered form is then derived from that. `docs/generator-amdgpu.md` has the rules
//! that keep a function inside the contract, so that a difference is always the pass's fault.

mod branches;
mod builder;
mod calls;
mod catalog;
mod coalesce;
mod config;
mod constants;
mod exec;
mod idioms;
mod join;
mod lanes;
mod loops;
mod lower;
mod machine;
mod masks;
mod memory;
mod observe;
mod operation;
mod pressure;
mod repeat;
mod shape;
mod sources;
mod statements;
mod tuples;
mod values;

use arbitrary::Unstructured;

use builder::Builder;
use config::Feature;
use machine::Machine;
pub(super) use shape::shape_of;

use super::{Form, Recipe};
use crate::analysis::recompute_kill_and_dead_flags;
use crate::mir::{Function, RegFlags};

pub(super) fn function(recipe: &Recipe, u: &mut Unstructured) -> Function {
    let mut builder = Builder::new(recipe, u);
    builder.body();
    let Builder { mut function, config, .. } = builder;
    if recipe.form == Form::Lowered {
        lower::lower(&mut function, config.edge, u);
    }
    recompute_kill_and_dead_flags(&mut function);
    finish_operands(&mut function, config.has(Feature::KillFlags));
    function
}

/// Without `keeps_flags`, leaves only the dead flags of physical registers, which instruction selection always sets.
fn finish_operands(function: &mut Function, keeps_flags: bool) {
    let machine = Machine::of(function.target());
    for inst in function.all_insts().collect::<Vec<_>>() {
        for operand in function[inst].regs_mut() {
            if !keeps_flags {
                operand.flags.remove(RegFlags::KILL);
                operand.flags.remove(operand.reg.virt().map_or(RegFlags::empty(), |_| RegFlags::DEAD));
            }
            // llc reads an opcode's implicit operands only as its tables spell them.
            if operand.is_implicit() && operand.reg == machine.vcc.into() {
                operand.reg = machine.whole_vcc.into();
            }
        }
    }
}
