//! The scalar table.

use fixedbitset::FixedBitSet;

use super::ScalarRole::{self, Address, Block, Condition, Gpr, Imm, Symbol, Vectors};
use super::{Csr, ScalarInst, ScalarMeaning};
use crate::isa::riscv::{Cond, ImmRange, IntOp, Op, Sew, UnaryOp, xlen};
use crate::target::Target;

pub(super) const SIMM12: ScalarRole = Imm(ImmRange::signed(12));
const UIMM5: ScalarRole = Imm(ImmRange::unsigned(5));
const UIMM6: ScalarRole = Imm(ImmRange::unsigned(6));

pub(super) struct Table {
    pub target: Target,
    pub insts: Vec<ScalarInst>,
    /// Whether the rows being added are available.
    pub available: bool,
    offered: FixedBitSet,
}

impl Table {
    /// The rows that follow need one of these features.
    pub fn needs(&mut self, features: &[&str]) {
        self.available = features.is_empty() || features.iter().any(|name| self.target.has_feature(name));
    }

    /// Adds the instruction, if the release has it.
    pub fn row(
        &mut self,
        name: &str,
        meaning: ScalarMeaning,
        result: impl Into<Option<ScalarRole>>,
        sources: &[ScalarRole],
    ) {
        self.add(name, meaning, result.into(), sources, false);
    }

    fn add(
        &mut self,
        name: &str,
        meaning: ScalarMeaning,
        result: Option<ScalarRole>,
        sources: &[ScalarRole],
        predicated: bool,
    ) {
        let opcode = self.target.opcode(name);
        self.offered.extend(opcode.filter(|_| self.available).map(|opcode| opcode.index()));
        self.insts.extend(opcode.map(|opcode| ScalarInst {
            opcode,
            meaning,
            result,
            sources: sources.into(),
            predicated,
            predicate: None,
        }));
    }

    /// An operation on integer registers. A width of 64 stands for XLEN, and 32 makes it a `W` instruction.
    pub fn integer(&mut self, name: &str, op: Op, width: u32, sources: &[ScalarRole]) {
        let width = width.min(xlen(self.target));
        self.row(name, compute(op, width, width), Gpr, sources);
    }

    /// The register and the immediate form of each operation; an empty name is a form that does not exist.
    fn binary(&mut self, width: u32, immediate: ScalarRole, rows: &[(&str, &str, IntOp)]) {
        for &(with_register, with_immediate, op) in rows {
            self.integer(with_register, Op::Int(op), width, &[Gpr, Gpr]);
            self.integer(with_immediate, Op::Int(op), width, &[Gpr, immediate]);
        }
    }

    fn registers(&mut self, width: u32, rows: &[(&str, IntOp)]) {
        for &(name, op) in rows {
            self.integer(name, Op::Int(op), width, &[Gpr, Gpr]);
        }
    }

    fn unary(&mut self, width: u32, rows: &[(&str, UnaryOp)]) {
        for &(name, op) in rows {
            self.integer(name, Op::Unary(op), width, &[Gpr]);
        }
    }
}

pub(super) fn compute(op: Op, width: u32, result_width: u32) -> ScalarMeaning {
    ScalarMeaning::Compute { op, width, result_width }
}

/// Every scalar instruction that the release has, and the opcodes of those that the target's features allow.
pub(super) fn resolve(target: Target) -> (Vec<ScalarInst>, FixedBitSet) {
    let mut table = Table { target, insts: Vec::new(), available: true, offered: FixedBitSet::new() };
    for part in [base, bit_manipulation, short_forward_branches, control, vendor_branches, vector_support] {
        part(&mut table);
    }
    [super::float::rows, super::atomic::rows, super::frame::rows].iter().for_each(|part| part(&mut table));
    (table.insts, table.offered)
}

fn base(table: &mut Table) {
    use IntOp::*;
    table.needs(&[]);
    table.binary(64, SIMM12, &[("ADD", "ADDI", Add), ("AND", "ANDI", And), ("OR", "ORI", Or), ("XOR", "XORI", Xor)]);
    table.binary(64, UIMM6, &[("SLL", "SLLI", Shl), ("SRL", "SRLI", Srl), ("SRA", "SRAI", Sra), ("SUB", "", Sub)]);
    table.binary(32, SIMM12, &[("ADDW", "ADDIW", Add), ("SUBW", "", Sub)]);
    table.binary(32, UIMM5, &[("SLLW", "SLLIW", Shl), ("SRLW", "SRLIW", Srl), ("SRAW", "SRAIW", Sra)]);
    for (name, cond, second) in
        [("SLT", Cond::Lt, Gpr), ("SLTI", Cond::Lt, SIMM12), ("SLTU", Cond::LtU, Gpr), ("SLTIU", Cond::LtU, SIMM12)]
    {
        table.integer(name, Op::Compare(cond), 64, &[Gpr, second]);
    }
    table.integer("LUI", Op::Unary(UnaryOp::Upper), 32, &[Imm(ImmRange::unsigned(20))]);
    table.integer("PseudoMovImm", Op::Move, 64, &[ScalarRole::Constant]);
    for (letter, bytes) in [('B', 1), ('H', 2), ('W', 4), ('D', 8)] {
        table.row(&format!("L{letter}"), ScalarMeaning::Load { bytes, signed: true }, Gpr, &[Address, SIMM12]);
        table.row(&format!("L{letter}U"), ScalarMeaning::Load { bytes, signed: false }, Gpr, &[Address, SIMM12]);
        table.row(&format!("S{letter}"), ScalarMeaning::Store { bytes }, None, &[Gpr, Address, SIMM12]);
    }
    table.needs(&["m", "zmmul"]);
    table.registers(64, &[("MUL", Mul), ("MULH", MulH), ("MULHU", MulHU), ("MULHSU", MulHSU)]);
    table.registers(32, &[("MULW", Mul)]);
    table.needs(&["m"]);
    table.registers(64, &[("DIV", Div), ("DIVU", DivU), ("REM", Rem), ("REMU", RemU)]);
    table.registers(32, &[("DIVW", Div), ("DIVUW", DivU), ("REMW", Rem), ("REMUW", RemU)]);
}

fn bit_manipulation(table: &mut Table) {
    use IntOp::*;
    use UnaryOp::*;
    table.needs(&["zba"]);
    table.registers(64, &[("SH1ADD", ShiftAdd(1)), ("SH2ADD", ShiftAdd(2)), ("SH3ADD", ShiftAdd(3))]);
    table.registers(64, &[("ADD_UW", ShiftAddWord(0)), ("SH1ADD_UW", ShiftAddWord(1))]);
    table.registers(64, &[("SH2ADD_UW", ShiftAddWord(2)), ("SH3ADD_UW", ShiftAddWord(3))]);
    table.integer("SLLI_UW", Op::Int(ShlWord), 64, &[Gpr, UIMM6]);
    table.needs(&["zbb"]);
    table.registers(64, &[("MIN", Min), ("MAX", Max), ("MINU", MinU), ("MAXU", MaxU)]);
    table.unary(64, &[("CLZ", LeadingZeros), ("CTZ", TrailingZeros), ("CPOP", CountOnes), ("ORC_B", OrWithinBytes)]);
    table.unary(32, &[("CLZW", LeadingZeros), ("CTZW", TrailingZeros), ("CPOPW", CountOnes)]);
    table.unary(64, &[("SEXT_B", SignExtend(8)), ("SEXT_H", SignExtend(16)), ("ZEXT_H_RV64", ZeroExtend(16))]);
    table.needs(&["zbb", "zbkb"]);
    table.registers(64, &[("ANDN", AndNot), ("ORN", OrNot), ("XNOR", Xnor)]);
    table.binary(64, UIMM6, &[("ROL", "", Rol), ("ROR", "RORI", Ror)]);
    table.binary(32, UIMM5, &[("ROLW", "", Rol), ("RORW", "RORIW", Ror)]);
    table.unary(64, &[("REV8_RV64", ReverseBytes)]);
    table.needs(&["zbkb"]);
    table.registers(64, &[("PACK", Pack(xlen(table.target) as u8 / 2)), ("PACKH", Pack(8))]);
    table.registers(32, &[("PACKW", Pack(16))]);
    table.unary(64, &[("BREV8", ReverseBitsInBytes)]);
    table.needs(&["zbs"]);
    table.binary(64, UIMM6, &[("BSET", "BSETI", BitSet), ("BCLR", "BCLRI", BitClear)]);
    table.binary(64, UIMM6, &[("BINV", "BINVI", BitInvert), ("BEXT", "BEXTI", BitExtract)]);
    table.needs(&["zbc"]);
    table.registers(64, &[("CLMUL", CarrylessMul), ("CLMULH", CarrylessMulHigh), ("CLMULR", CarrylessMulReversed)]);
    // The generator of MIR writes RV64 only.
    table.available = false;
    table.unary(64, &[("REV8_RV32", ReverseBytes), ("ZEXT_H_RV32", ZeroExtend(16))]);
    for name in ["QC_LI", "QC_E_LI"] {
        table.integer(name, Op::Move, 64, &[ScalarRole::Constant]);
    }
    for name in ["QC_E_ADDI", "QC_E_ADDAI"] {
        table.integer(name, Op::Int(Add), 64, &[Gpr, ScalarRole::Constant]);
    }
    table.needs(&["zicond"]);
    table.registers(64, &[("CZERO_EQZ", ZeroIfZero), ("CZERO_NEZ", ZeroIfNonzero)]);
}

/// `PseudoCC` before the name of an instruction that is already in the table predicates it.
fn short_forward_branches(table: &mut Table) {
    const PREDICATE: [ScalarRole; ScalarInst::PREDICATE] = [Gpr, Gpr, Condition, Gpr];
    table.needs(&["short-forward-branch-opt", "short-forward-branch-ialu"]);
    let has_branches = table.available;
    table.add("PseudoCCMOVGPR", compute(Op::Move, 64, 64), Some(Gpr), &[&PREDICATE[..], &[Gpr]].concat(), true);
    for plain in table.insts.clone() {
        table.available = has_branches && table.offered.contains(plain.opcode.index());
        let name = format!("PseudoCC{}", table.target.opcode_name(plain.opcode));
        table.add(&name, plain.meaning, plain.result, &[&PREDICATE[..], &plain.sources].concat(), true);
    }
    table.needs(&["conditional-cmv-fusion"]);
    table.add("PseudoCCMOVGPRNoX0", compute(Op::Move, 64, 64), Some(Gpr), &[&PREDICATE[..], &[Gpr]].concat(), true);
}

fn control(table: &mut Table) {
    use ScalarMeaning::*;
    table.needs(&[]);
    for (name, cond) in ["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"].into_iter().zip(Cond::CODES) {
        table.row(name, Branch(cond), None, &[Gpr, Gpr, Block]);
    }
    table.row("PseudoBR", Jump, None, &[Block]);
    table.row("PseudoRET", Return, None, &[]);
    for (name, meaning) in [("PseudoCALL", Call), ("PseudoTAIL", TailCall)] {
        table.row(name, meaning, None, &[Symbol]);
        for suffix in ["Indirect", "IndirectNonX7", "IndirectX7"] {
            table.row(&format!("{name}{suffix}"), meaning, None, &[Gpr]);
        }
    }
    for (name, opens) in [("ADJCALLSTACKDOWN", true), ("ADJCALLSTACKUP", false)] {
        table.row(name, CallFrame { opens }, None, &[ScalarRole::Constant; 2]);
    }
    table.row("PseudoLLA", AddressOf, Gpr, &[Symbol]);
    table.row("AUIPC", AddressOf, Gpr, &[Symbol]);
    table.row("PseudoMovAddr", AddressOf, Gpr, &[Symbol, Symbol]);
    table.row("Select_GPR_Using_CC_GPR", Select, Gpr, &[Gpr, Gpr, Condition, Gpr, Gpr]);
    table.row("UNIMP", Trap, None, &[]);
    // The generator has no jump tables and no thread-local symbols.
    table.available = false;
    for name in ["PseudoBRIND", "PseudoBRINDNonX7", "PseudoBRINDX7"] {
        table.row(name, IndirectJump, None, &[Gpr, SIMM12]);
    }
    for name in ["PseudoLGA", "PseudoLA_TLS_IE", "PseudoLA_TLS_GD"] {
        table.row(name, AddressOf, Gpr, &[Symbol]);
    }
    table.integer("PseudoAddTPRel", Op::Int(IntOp::Add), 64, &[Gpr, Gpr, Symbol]);
    table.row("PseudoLA_TLSDESC", ThreadLocal, Gpr, &[Symbol]);
    table.row("PseudoTLSDESCCall", ResolveDescriptor, Gpr, &[Gpr, SIMM12, Symbol]);
    table.row("PseudoJump", FarJump, Gpr, &[Block]);
    table.row("PseudoCALLReg", Link, Gpr, &[Symbol]);
    table.row("JALR", Resume, Gpr, &[Gpr, SIMM12]);
    for name in ["MRET", "SRET", "MNRET"] {
        // LLVM 18 declares the two register fields of the encoding as operands.
        let fields = table.target.opcode(name).map_or(0, |opcode| table.target.desc(opcode).operands.len());
        table.row(name, Return, None, &vec![Gpr; fields]);
    }
}

/// Branches that compare with an immediate. Unlike other vendor instructions, they cannot stay uninterpreted.
fn vendor_branches(table: &mut Table) {
    table.available = false;
    let operands = [Gpr, ScalarRole::Constant, Block];
    for (name, cond) in ["EQI", "NEI", "LTI", "GEI", "LTUI", "GEUI"].into_iter().zip(Cond::CODES) {
        for prefix in ["B", "QC_B", "QC_E_B"] {
            table.row(&format!("{prefix}{name}"), ScalarMeaning::Branch(cond), None, &operands);
        }
    }
    for (name, cond) in
        [("CV_BEQIMM", Cond::Eq), ("CV_BNEIMM", Cond::Ne), ("NDS_BEQC", Cond::Eq), ("NDS_BNEC", Cond::Ne)]
    {
        table.row(name, ScalarMeaning::Branch(cond), None, &operands);
    }
    for (name, bit) in [("NDS_BBC", false), ("NDS_BBS", true)] {
        table.row(name, ScalarMeaning::BranchOnBit(bit), None, &operands);
    }
}

fn vector_support(table: &mut Table) {
    use ScalarMeaning::*;
    table.needs(&["zve32x"]);
    for count in [1, 2, 4, 8] {
        for eew in Sew::ALL {
            table.row(&format!("VL{count}RE{}_V", eew.bits()), LoadRegisters, Vectors(count), &[Address]);
        }
        table.row(&format!("VS{count}R_V"), StoreRegisters, None, &[Vectors(count), Address]);
        table.row(&format!("VMV{count}R_V"), MoveRegisters, Vectors(count), &[Vectors(count)]);
    }
    for (lmul, registers) in [("MF8", 1), ("MF4", 1), ("MF2", 1), ("M1", 1), ("M2", 2), ("M4", 4)] {
        for fields in 2..=8 / registers {
            let tuple = Vectors(fields * registers);
            table.row(&format!("PseudoVRELOAD{fields}_{lmul}"), LoadRegisters, tuple, &[Address]);
            table.row(&format!("PseudoVSPILL{fields}_{lmul}"), StoreRegisters, None, &[tuple, Address]);
        }
    }
    for name in ["PseudoVSETVLI", "PseudoVSETVLIX0", "PseudoVSETVLIX0X0", "VSETVLI"] {
        table.row(name, Configure, Gpr, &[Gpr, ScalarRole::VType]);
    }
    for name in ["PseudoVSETIVLI", "VSETIVLI"] {
        table.row(name, Configure, Gpr, &[UIMM5, ScalarRole::VType]);
    }
    table.row("PseudoReadVLENBViaVSETVLIX0", MeasureGroup, Gpr, &[UIMM5]);
    table.row("PseudoReadVL", Swap(Csr::Vl), Gpr, &[]);
    table.row("PseudoReadVLENB", Swap(Csr::Vlenb), Gpr, &[]);
    table.row("WriteVXRMImm", Swap(Csr::Vxrm), None, &[Imm(ImmRange::unsigned(2))]);
}
