//! Terminators against the successor lists.
//!
//! LLVM checks a block's successors only where the backend's `analyzeBranch` understands how it
//! ends. [`Exit`] is that understanding.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::checker::{Checker, bundle_flags, bundles, has_hidden_entry};
use crate::mir::{Block, Function, Inst};
use crate::target::{Arch, InstFlags};
use crate::verify::Rule;

#[derive(Clone, Copy)]
enum Exit {
    /// Into the next block. Without that successor, the end is never reached.
    FallsThrough,
    Jumps(Inst),
    BranchesOrFallsThrough(Inst),
    BranchesOrJumps(Inst, Inst),
}

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    let mut listed_by = SecondaryMap::<Block, Option<Block>>::with_capacity(function.block_capacity());
    for &block in function.blocks() {
        for successor in function.successors(block) {
            if listed_by[successor].replace(block) == Some(block) {
                checker.report_block(block, Rule::DuplicateSuccessor, successor);
            }
        }
        let is_successor = |other: Block| listed_by[other] == Some(block);
        let Some(terminators) = terminators(checker, block) else { continue };
        let exit = match checker.target.arch() {
            Arch::Amdgpu => amdgpu_exit(function, &terminators),
            Arch::Riscv => riscv_exit(function, &terminators),
        };
        match exit {
            Some(exit) => successors(checker, block, exit, is_successor),
            None if checker.strict => {
                for &inst in &terminators {
                    let targets = function[inst].operands.iter().filter_map(|operand| function.named_block(operand));
                    for target in targets.filter(|&target| !is_successor(target)) {
                        checker.report_block(inst, Rule::TargetNotSuccessor, target);
                    }
                }
            }
            None => {}
        }
    }
}

/// The terminators of `block`, if nothing else follows the first.
fn terminators(checker: &mut Checker, block: Block) -> Option<SmallVec<[Inst; 4]>> {
    let function = checker.function;
    let mut terminators = SmallVec::new();
    for inst in bundles(function, block) {
        if bundle_flags(function, inst).contains(InstFlags::TERMINATOR) {
            terminators.push(inst);
        } else if let Some(&first) = terminators.first() {
            // It only keeps other code from being placed before it.
            if function.opcode_name(first) != "G_INVOKE_REGION_START" {
                checker.report(inst, Rule::AfterTerminator);
            }
            return None;
        }
    }
    Some(terminators)
}

fn riscv_exit(function: &Function, terminators: &[Inst]) -> Option<Exit> {
    const KIND: InstFlags = InstFlags::BRANCH.union(InstFlags::BARRIER).union(InstFlags::INDIRECT_BRANCH);
    let is = |inst, kind| function.desc(inst).flags & (KIND | InstFlags::GENERIC) == kind;
    let jumps = |inst| is(inst, InstFlags::BRANCH | InstFlags::BARRIER);
    let branches = |inst| is(inst, InstFlags::BRANCH);
    match *terminators {
        [] => Some(Exit::FallsThrough),
        [jump] if jumps(jump) => Some(Exit::Jumps(jump)),
        [branch] if branches(branch) => Some(Exit::BranchesOrFallsThrough(branch)),
        [branch, jump] if branches(branch) && jumps(jump) => Some(Exit::BranchesOrJumps(branch, jump)),
        _ => None,
    }
}

fn amdgpu_exit(function: &Function, terminators: &[Inst]) -> Option<Exit> {
    const CONDITIONS: [&str; 6] = ["SCC0", "SCC1", "VCCZ", "VCCNZ", "EXECZ", "EXECNZ"];
    let jumps = |inst| function.opcode_name(inst) == "S_BRANCH";
    let condition = |inst| function.opcode_name(inst).strip_prefix("S_CBRANCH_");
    let branches = |inst| condition(inst).is_some_and(|condition| CONDITIONS.contains(&condition));
    let exec_writes = terminators.iter().take_while(|&&inst| function.opcode_name(inst).ends_with("_term")).count();
    match terminators[exec_writes..] {
        [] => Some(Exit::FallsThrough),
        [jump, ..] if jumps(jump) => Some(Exit::Jumps(jump)),
        [branch] if branches(branch) => Some(Exit::BranchesOrFallsThrough(branch)),
        [branch, jump, ..] if branches(branch) && jumps(jump) => Some(Exit::BranchesOrJumps(branch, jump)),
        _ => None,
    }
}

fn successors(checker: &mut Checker, block: Block, exit: Exit, is_successor: impl Fn(Block) -> bool) {
    let function = checker.function;
    let (branch, jump) = match exit {
        Exit::FallsThrough => (None, None),
        Exit::Jumps(jump) => (None, Some(jump)),
        Exit::BranchesOrFallsThrough(branch) => (Some(branch), None),
        Exit::BranchesOrJumps(branch, jump) => (Some(branch), Some(jump)),
    };
    let last = bundles(function, block).next_back();
    match (last.is_some_and(|last| bundle_flags(function, last).contains(InstFlags::BARRIER)), jump) {
        (true, None) => checker.report(block, Rule::FallthroughAfterBarrier),
        (false, Some(_)) => checker.report(block, Rule::JumpWithoutBarrier),
        _ => {}
    }

    let next = function.next_block(block).filter(|_| jump.is_none());
    let mut expected = SmallVec::<[Block; 3]>::from_iter(next);
    for inst in branch.into_iter().chain(jump) {
        let Some(target) = function[inst].operands.iter().find_map(|operand| function.named_block(operand)) else {
            return checker.report(inst, Rule::BranchWithoutTarget);
        };
        if !is_successor(target) {
            checker.report_block(inst, Rule::TargetNotSuccessor, target);
        }
        expected.push(target);
    }
    if let Exit::BranchesOrFallsThrough(_) = exit {
        match next {
            None => checker.report(block, Rule::LastBlockFallsThrough),
            Some(next) if !is_successor(next) => {
                checker.report_block(block, Rule::FallthroughNotSuccessor, next);
            }
            Some(_) => {}
        }
    }
    for successor in function.successors(block) {
        if !expected.contains(&successor) && !has_hidden_entry(function, successor) {
            checker.report_block(block, Rule::ExtraSuccessor, successor);
        }
    }
}
