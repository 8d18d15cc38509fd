//! The scalar table.

use super::ScalarRole::{self, Address, Block, Condition, Fpr, Gpr, Imm, Rounding, Symbol, Vectors};
use super::{Csr, ScalarInst, ScalarMeaning};
use crate::isa::riscv::{Cond, FloatOp, Fused, ImmRange, IntOp, Op, Sew, UnaryOp, xlen};
use crate::target::Target;

const SIMM12: ScalarRole = Imm(ImmRange::signed(12));
const UIMM5: ScalarRole = Imm(ImmRange::unsigned(5));
const UIMM6: ScalarRole = Imm(ImmRange::unsigned(6));

struct Table {
    target: Target,
    insts: Vec<ScalarInst>,
    /// Whether the rows being added are available.
    available: bool,
}

impl Table {
    /// The rows that follow need one of these features.
    fn needs(&mut self, features: &[&str]) {
        self.available = features.is_empty() || features.iter().any(|name| self.target.has_feature(name));
    }

    /// Adds the instruction, if the release has it.
    fn row(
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
        let available = self.available;
        self.insts.extend(opcode.map(|opcode| ScalarInst {
            opcode,
            meaning,
            result,
            sources: sources.into(),
            predicated,
            predicate: None,
            available,
        }));
    }

    /// An operation on integer registers. A width of 64 stands for XLEN, and 32 makes it a `W` instruction.
    fn integer(&mut self, name: &str, op: Op, width: u32, sources: &[ScalarRole]) {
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

fn compute(op: Op, width: u32, result_width: u32) -> ScalarMeaning {
    ScalarMeaning::Compute { op, width, result_width }
}

/// Every scalar instruction that the release has.
pub(super) fn resolve(target: Target) -> Vec<ScalarInst> {
    let mut table = Table { target, insts: Vec::new(), available: true };
    for part in [base, bit_manipulation, short_forward_branches, control, floats, vector_support] {
        part(&mut table);
    }
    table.insts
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
    // The generator writes RV64 only.
    table.available = false;
    table.unary(64, &[("REV8_RV32", ReverseBytes), ("ZEXT_H_RV32", ZeroExtend(16))]);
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
        table.available = has_branches && plain.available;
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
}

fn floats(table: &mut Table) {
    use FloatOp::*;
    // Each precision with its feature, its letter in arithmetic, and its letter in loads and moves.
    let precisions = [(Sew::E16, "zfh", 'H', 'H'), (Sew::E32, "f", 'S', 'W'), (Sew::E64, "d", 'D', 'D')];
    for (position, (precision, feature, p, size)) in precisions.into_iter().enumerate() {
        table.needs(&[feature]);
        let (float, bits, bytes) = (Fpr(precision), precision.bits(), precision.bytes());
        let same = |op| compute(Op::Float(op), bits, bits);
        for (name, op) in [("FADD", Add), ("FSUB", Sub), ("FMUL", Mul), ("FDIV", Div)] {
            table.row(&format!("{name}_{p}"), same(op), float, &[float, float, Rounding]);
        }
        for (name, op) in
            [("FMIN", Min), ("FMAX", Max), ("FSGNJ", CopySign), ("FSGNJN", CopyNegatedSign), ("FSGNJX", XorSign)]
        {
            table.row(&format!("{name}_{p}"), same(op), float, &[float, float]);
        }
        for (name, negate_product, negate_addend) in
            [("FMADD", false, false), ("FMSUB", false, true), ("FNMSUB", true, false), ("FNMADD", true, true)]
        {
            let op = MultiplyAdd(Fused { addend: 2, negate_product, negate_addend });
            table.row(&format!("{name}_{p}"), same(op), float, &[float, float, float, Rounding]);
        }
        for (name, cond) in [("FEQ", Cond::Eq), ("FLT", Cond::Lt), ("FLE", Cond::Le)] {
            table.row(&format!("{name}_{p}"), same(Compare(cond)), Gpr, &[float, float]);
        }
        table.row(&format!("FSQRT_{p}"), same(Sqrt), float, &[float, Rounding]);
        table.row(&format!("FCLASS_{p}"), same(Class), Gpr, &[float]);
        for (int, width, signed) in [("W", 32, true), ("WU", 32, false), ("L", 64, true), ("LU", 64, false)] {
            table.row(
                &format!("FCVT_{int}_{p}"),
                compute(Op::Float(ToInt { signed }), bits, width),
                Gpr,
                &[float, Rounding],
            );
            table.row(
                &format!("FCVT_{p}_{int}"),
                compute(Op::Float(FromInt { signed }), width, bits),
                float,
                &[Gpr, Rounding],
            );
        }
        table.row(&format!("FMV_X_{size}"), compute(Op::Move, bits, bits), Gpr, &[float]);
        table.row(&format!("FMV_{size}_X"), compute(Op::Move, bits, bits), float, &[Gpr]);
        table.row(&format!("FL{size}"), ScalarMeaning::Load { bytes, signed: false }, float, &[Address, SIMM12]);
        table.row(&format!("FS{size}"), ScalarMeaning::Store { bytes }, None, &[float, Address, SIMM12]);
        table.row(
            &format!("Select_FPR{bits}_Using_CC_GPR"),
            ScalarMeaning::Select,
            float,
            &[Gpr, Gpr, Condition, float, float],
        );
        for &(narrow, narrow_feature, n, _) in &precisions[..position] {
            table.available = table.target.has_feature(feature) && table.target.has_feature(narrow_feature);
            table.row(
                &format!("FCVT_{p}_{n}"),
                compute(Op::Float(Resize), narrow.bits(), bits),
                float,
                &[Fpr(narrow), Rounding],
            );
            table.row(
                &format!("FCVT_{n}_{p}"),
                compute(Op::Float(Resize), bits, narrow.bits()),
                Fpr(narrow),
                &[float, Rounding],
            );
        }
    }
    table.needs(&["f"]);
    let (frm, mode) = (ScalarMeaning::Swap(Csr::Frm), Imm(ImmRange { min: 0, max: 4 }));
    table.row("ReadFRM", frm, Gpr, &[]);
    table.row("WriteFRM", frm, None, &[Gpr]);
    table.row("WriteFRMImm", frm, None, &[mode]);
    table.row("SwapFRMImm", frm, Gpr, &[mode]);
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
