//! Checks the scalar rows against the tables of a release.

use fixedbitset::FixedBitSet;

use super::{ScalarInst, ScalarRole, rows};
use crate::isa::riscv::Cond;
use crate::isa::riscv::register_file::{RegisterFile, RegisterFiles};
use crate::target::{Opcode, Target};

/// The index of each operand of a `PseudoCC` instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Predicate {
    /// The first of the two values that are compared.
    pub compared: usize,
    pub condition: usize,
    /// The result if the instruction is skipped.
    pub otherwise: usize,
    /// The first source of the instruction itself.
    pub first_source: usize,
    pub source_count: usize,
    /// For each of [`Cond::CODES`], the condition operand that executes the instruction if it holds.
    pub codes: [i64; 6],
}

impl Predicate {
    /// The comparison under which the instruction executes, if `operand` stands for one.
    pub fn cond(&self, operand: i64) -> Option<Cond> {
        self.codes.iter().position(|&code| code == operand).map(|index| Cond::CODES[index])
    }

    /// Until LLVM 22 the comparison comes first. Later it comes last, and the condition is the
    /// opcode number of the branch that skips the instruction. The tied operand tells which it is.
    fn of(target: Target, opcode: Opcode) -> Option<Predicate> {
        let operands = &target.desc(opcode).operands;
        let source_count = operands.len().checked_sub(1 + ScalarInst::PREDICATE)?;
        match operands.iter().position(|operand| operand.tied_to == Some(0))? {
            otherwise @ 4 => {
                let codes = [0, 1, 2, 3, 4, 5];
                Some(Predicate { compared: 1, condition: 3, otherwise, first_source: 5, source_count, codes })
            }
            otherwise @ 1 => {
                let branches = ["BNE", "BEQ", "BGE", "BLT", "BGEU", "BLTU"].map(|name| target.opcode(name));
                let codes = branches.iter().map(|branch| Some(branch.as_ref()?.index() as i64));
                let codes = codes.collect::<Option<Vec<_>>>()?.try_into().ok()?;
                let condition = 2 + source_count;
                Some(Predicate { compared: condition + 1, condition, otherwise, first_source: 2, source_count, codes })
            }
            _ => None,
        }
    }

    /// `uses`, the explicit operands after the result as `self` orders them, in the order of `other`.
    pub fn reordered<T: Copy>(&self, other: &Predicate, uses: &[T]) -> Vec<T> {
        let mut moved = uses.to_vec();
        for (from, to, count) in [
            (self.compared, other.compared, 2),
            (self.condition, other.condition, 1),
            (self.otherwise, other.otherwise, 1),
            (self.first_source, other.first_source, self.source_count),
        ] {
            moved[to - 1..][..count].copy_from_slice(&uses[from - 1..][..count]);
        }
        moved
    }
}

/// The rows that the release has with the same operands. The opcodes of the others go to `misfits`.
/// The set has the opcodes that the target's features allow.
pub(in crate::isa::riscv) fn resolve(
    target: Target,
    files: &RegisterFiles,
    misfits: &mut Vec<Opcode>,
) -> (Vec<ScalarInst>, FixedBitSet) {
    let (mut insts, offered) = rows::resolve(target);
    insts.retain_mut(|inst| {
        let fits = fit(target, files, inst).is_some();
        misfits.extend((!fits).then_some(inst.opcode));
        fits
    });
    (insts, offered)
}

/// Puts the sources into the order of the release.
fn fit(target: Target, files: &RegisterFiles, inst: &mut ScalarInst) -> Option<()> {
    let desc = target.desc(inst.opcode);
    let defs = usize::from(inst.result.is_some());
    let has_results = usize::from(desc.defs) == defs || inst.meaning.has_several_results();
    (has_results && desc.operands.len() == defs + inst.sources.len()).then_some(())?;
    if inst.predicated {
        let predicate = Predicate::of(target, inst.opcode)?;
        let in_row = Predicate { compared: 1, condition: 3, otherwise: 4, first_source: 5, ..predicate };
        inst.sources = in_row.reordered(&predicate, &inst.sources).into();
        inst.predicate = Some(predicate);
    }
    let file = |role: &ScalarRole| match role {
        ScalarRole::Gpr | ScalarRole::Address => Some(RegisterFile::Integer),
        ScalarRole::Fpr(_) => Some(RegisterFile::Float),
        ScalarRole::Vectors(_) => Some(RegisterFile::Vector),
        _ => None,
    };
    let mut roles = inst.result.iter().chain(&inst.sources).enumerate();
    roles.all(|(index, role)| files.operand(inst.opcode, index) == file(role)).then_some(())
}
