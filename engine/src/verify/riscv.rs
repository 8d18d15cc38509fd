//! RISC-V: the ranges of immediates, and the rounding mode, AVL, SEW and policy of vector pseudos.

use super::checker::{Checker, Instruction};
use super::facts::{Backend, KindTable};
use crate::mir::{Operand, Reg};
use crate::target::{InstFlags, PhysReg, Target};
use crate::verify::Rule;

/// From this release, LLVM describes every immediate operand, and checks that it is one.
const TYPED_OPERANDS: u32 = 22;
const DYNAMIC_ROUNDING: i64 = 7;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The multiples of `step` from `low` to `high`.
    Number {
        low: i64,
        high: i64,
        step: i64,
        zero: bool,
    },
    /// A number from `low` to `high`, or a symbol.
    Relocatable {
        low: i64,
        high: i64,
    },
    ShiftAmount {
        zero: bool,
    },
    /// The condition of a `PseudoCC` instruction.
    Condition,
    FloatRounding,
    VectorRounding,
    Avl,
    /// SEW in releases that write 0 for mask operations without a kind of its own.
    AnySew,
}

const fn range(low: i64, high: i64) -> Kind {
    Kind::Number { low, high, step: 1, zero: true }
}

const fn unsigned(bits: u32, step: i64) -> Kind {
    Kind::Number { low: 0, high: (1 << bits) - 1, step, zero: true }
}

const POLICY: Kind = range(0, 3);

const KINDS: &[(&str, usize, Kind)] = &[
    ("ADDI", 2, Kind::Relocatable { low: -2048, high: 2047 }),
    ("LUI", 1, Kind::Relocatable { low: 0, high: 0xfffff }),
    ("AUIPC", 1, Kind::Relocatable { low: 0, high: 0xfffff }),
    ("SLLI", 2, Kind::ShiftAmount { zero: true }),
    ("C_SLLI", 2, Kind::ShiftAmount { zero: false }),
    ("VC_V_FVW", 1, unsigned(1, 1)),
    ("SF_VC_V_FVW", 1, unsigned(1, 1)),
    ("TH_ADDSL", 3, unsigned(2, 1)),
    ("CV_SLL_SCI_B", 2, unsigned(3, 1)),
    ("FENCE", 0, unsigned(4, 1)),
    ("SLLIW", 2, unsigned(5, 1)),
    ("VROR_VI", 2, unsigned(6, 1)),
    ("CSRRW", 1, unsigned(12, 1)),
    ("VSETIVLI", 2, unsigned(10, 1)),
    ("VSETVLI", 2, unsigned(11, 1)),
    ("C_LH", 2, unsigned(2, 2)),
    ("C_LW", 2, unsigned(7, 4)),
    ("C_LWSP", 2, unsigned(8, 4)),
    ("C_LD", 2, unsigned(8, 8)),
    ("C_LDSP", 2, unsigned(9, 8)),
    ("C_ADDI4SPN", 2, Kind::Number { low: 0, high: 1020, step: 4, zero: false }),
    ("C_ADDI16SP", 2, Kind::Number { low: -512, high: 496, step: 16, zero: false }),
    ("PREFETCH_R", 1, Kind::Number { low: -2048, high: 2016, step: 32, zero: true }),
    ("C_LI", 1, range(-32, 31)),
    ("VADD_VI", 2, range(-16, 15)),
    ("PseudoVMSLT_VI", 2, range(-15, 16)),
    ("AES64KS1I", 2, range(0, 10)),
    ("PseudoCCMOVGPR", 3, Kind::Condition),
    ("FADD_S", 3, Kind::FloatRounding),
    ("PseudoVAADD_VV_M1", 4, Kind::VectorRounding),
    ("PseudoVADD_VV_M1", 4, Kind::Avl),
    ("PseudoVADD_VV_M1", 5, range(3, 6)),
    ("PseudoVADD_VV_M1", 6, POLICY),
    ("PseudoVLM_V_B1", 4, range(0, 0)),
];

pub(super) struct Facts {
    kinds: KindTable<Kind>,
    xlen: i64,
    frm: Option<PhysReg>,
}

impl Facts {
    pub fn new(target: Target) -> Facts {
        let xlen = if target.spec().triple.starts_with("riscv32") { 32 } else { 64 };
        Facts { kinds: KindTable::new(target, KINDS), xlen, frm: target.reg("frm") }
    }

    /// Older releases give the operands around the AVL no kind; their place tells what they are.
    fn kind(&self, inst: &Instruction, index: usize) -> Option<Kind> {
        let operands = &inst.desc.operands;
        if operands[index].kind != 0 {
            return self.kinds.get(&operands[index]);
        }
        let is_avl = |offset| {
            let operand = index.checked_add_signed(offset).and_then(|index| operands.get(index));
            operand.is_some_and(|operand| self.kinds.get(operand) == Some(Kind::Avl))
        };
        let around = [(1, Kind::VectorRounding), (-1, Kind::AnySew), (-2, POLICY)];
        around.into_iter().find(|row| is_avl(row.0)).map(|row| row.1)
    }
}

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    let Backend::Riscv(facts) = &checker.facts.backend else { return };
    let typed = checker.since(TYPED_OPERANDS);
    for (index, operand) in inst.split().0.iter().enumerate() {
        let Some(kind) = facts.kind(inst, index) else { continue };
        let rule = match (*operand, kind) {
            (Operand::Imm(value), _) if !allows(checker, facts, inst, kind, value) => Rule::ImmediateOutOfRange,
            (Operand::Imm(DYNAMIC_ROUNDING), Kind::VectorRounding)
                if checker.since(19)
                    && is_float(checker, inst)
                    && !inst.data.uses().any(|reg| reg.reg.phys() == facts.frm) =>
            {
                Rule::DynamicRoundingWithoutFrm
            }
            (Operand::Imm(_), _) => continue,
            (Operand::Reg(reg), Kind::Avl) if !matches!(reg.reg, Reg::Phys(_)) => continue,
            (_, Kind::Avl) => Rule::AvlOperand,
            (Operand::Reg(_), _) if typed || checker.strict => Rule::ExpectedImmediate,
            (_, Kind::Relocatable { .. }) => continue,
            _ if typed || kind == Kind::AnySew || inst.desc.operands[index].kind == 0 && kind == POLICY => {
                Rule::ExpectedImmediate
            }
            _ => continue,
        };
        checker.report_operand(inst, rule, index);
    }
}

fn allows(checker: &Checker, facts: &Facts, inst: &Instruction, kind: Kind, value: i64) -> bool {
    let is_float_mode = matches!(value, 0..=4 | DYNAMIC_ROUNDING);
    match kind {
        Kind::Number { low, high, step, zero } => {
            (low..=high).contains(&value) && value & (step - 1) == 0 && (zero || value != 0)
        }
        Kind::Relocatable { low, high } => (low..=high).contains(&value),
        Kind::ShiftAmount { zero } => (i64::from(!zero)..facts.xlen).contains(&value),
        Kind::Condition if has_branch_for_condition(checker.target) => {
            let opcode = usize::try_from(value).ok().and_then(|number| checker.target.opcodes().nth(number));
            opcode.is_some_and(|opcode| checker.target.desc(opcode).is(InstFlags::BRANCH))
        }
        Kind::Condition => true,
        Kind::FloatRounding => is_float_mode,
        Kind::AnySew => matches!(value, 0 | 3..=10),
        Kind::VectorRounding | Kind::Avl if !checker.since(TYPED_OPERANDS) => true,
        Kind::VectorRounding => matches!(value, 0..=3) || is_float_mode && is_float(checker, inst),
        // -1 is VLMAX.
        Kind::Avl => matches!(value, -1..=31),
    }
}

/// Where the tied operand of `PseudoCC` instructions comes first, their condition is the number of a branch's opcode.
fn has_branch_for_condition(target: Target) -> bool {
    target.opcode("PseudoCCMOVGPR").is_some_and(|opcode| target.desc(opcode).operands[1].tied_to.is_some())
}

/// Whether a vector pseudo rounds by `frm`, not by `vxrm`.
fn is_float(checker: &Checker, inst: &Instruction) -> bool {
    inst.desc.is(InstFlags::MAY_RAISE_FP_EXCEPTION) || checker.function.opcode_name(inst.id).contains("VF")
}
