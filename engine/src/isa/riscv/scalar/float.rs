//! The scalar floating-point instructions.

use super::ScalarRole::{self, Address, Condition, Fpr, Gpr, Imm, Rounding};
use super::rows::{SIMM12, Table, compute};
use super::{Csr, ScalarMeaning};
use crate::isa::riscv::{Cond, FloatOp, Fused, ImmRange, IntOp, Op, Sew, UnaryOp};
use crate::semantics::float::{infinity, quiet_nan};
use crate::semantics::{Context, Word};

pub(super) fn rows(table: &mut Table) {
    let first = table.insts.len();
    in_float_registers(table);
    additional(table);
    in_integer_registers(table, first);
    control_registers(table);
}

fn in_float_registers(table: &mut Table) {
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
}

/// Zfa, bfloat16, and the moves of a double on RV32.
fn additional(table: &mut Table) {
    use FloatOp::*;
    for (precision, feature, p) in [(Sew::E16, "zfh", 'H'), (Sew::E32, "f", 'S'), (Sew::E64, "d", 'D')] {
        table.available = table.target.has_feature(feature) && table.target.has_feature("zfa");
        let (float, bits) = (Fpr(precision), precision.bits());
        let same = |op| compute(Op::Float(op), bits, bits);
        table.row(&format!("FMINM_{p}"), same(Minimum), float, &[float, float]);
        table.row(&format!("FMAXM_{p}"), same(Maximum), float, &[float, float]);
        for name in ["FROUND", "FROUNDNX"] {
            table.row(&format!("{name}_{p}"), same(Integral), float, &[float, Rounding]);
        }
        table.row(&format!("FLI_{p}"), ScalarMeaning::FloatImmediate(precision), float, &[Imm(ImmRange::unsigned(5))]);
        for (name, cond) in [("FLT", Cond::Lt), ("FLE", Cond::Le)] {
            table.row(&format!("{name}Q_{p}"), same(Compare(cond)), Gpr, &[float, float]);
        }
        table.available = false;
        for (name, cond) in [("FLT", Cond::Lt), ("FLE", Cond::Le)] {
            table.row(&format!("PseudoQuiet{name}_{p}"), same(Compare(cond)), Gpr, &[float, float]);
        }
    }
    let [half, single, double] = [Sew::E16, Sew::E32, Sew::E64].map(Fpr);
    table.row("FCVT_BF16_S", compute(Op::Bfloat(Resize), 32, 16), half, &[single, Rounding]);
    table.row("FCVT_S_BF16", compute(Op::Bfloat(Resize), 16, 32), single, &[half, Rounding]);
    table.row("FMV_X_W_FPR64", compute(Op::Move, 64, 32), Gpr, &[double]);
    table.row("FMVH_X_D", compute(Op::Unary(UnaryOp::HighWord), 64, 32), Gpr, &[double]);
    for name in ["FMVP_D_X", "BuildPairF64Pseudo"] {
        table.row(name, compute(Op::Int(IntOp::Pack(32)), 64, 64), double, &[Gpr, Gpr]);
    }
    table.row("SplitF64Pseudo", ScalarMeaning::Split, Gpr, &[Gpr, double]);
}

/// Zfinx and Zdinx have the rows from `first` on, with a suffix. On RV32 a double is in a pair of registers, as for Zilsd.
fn in_integer_registers(table: &mut Table, first: usize) {
    use ScalarMeaning::{Load, LoadTwo, Select, Store, StoreTwo};
    table.available = false;
    let moved = |role: &ScalarRole| if matches!(role, Fpr(_)) { Gpr } else { *role };
    for (index, suffix) in (first..table.insts.len()).flat_map(|index| [(index, "INX"), (index, "IN32X")]) {
        let row = table.insts[index].clone();
        let name = table.target.opcode_name(row.opcode);
        let name = if row.meaning == Select {
            name.replace("_Using", &format!("{suffix}_Using"))
        } else {
            format!("{name}_{suffix}")
        };
        let sources: Vec<_> = row.sources.iter().map(moved).collect();
        table.row(&name, row.meaning, row.result.as_ref().map(moved), &sources);
    }
    #[rustfmt::skip]
    let accesses = [
        ("LH_INX", "SH_INX", 2), ("LW_INX", "SW_INX", 4),
        ("LD_RV32", "SD_RV32", 8), ("PseudoRV32ZdinxLD", "PseudoRV32ZdinxSD", 8),
    ];
    for (load, store, bytes) in accesses {
        table.row(load, Load { bytes, signed: true }, Gpr, &[Address, SIMM12]);
        table.row(store, Store { bytes }, None, &[Gpr, Address, SIMM12]);
    }
    table.row("PseudoLD_RV32_OPT", LoadTwo, Gpr, &[Gpr, Address, SIMM12]);
    table.row("PseudoSD_RV32_OPT", StoreTwo, None, &[Gpr, Gpr, Address, SIMM12]);
    for bits in [16, 32] {
        table.row(&format!("PseudoMV_FPR{bits}INX"), compute(Op::Move, bits, bits), Gpr, &[Gpr]);
    }
}

fn control_registers(table: &mut Table) {
    use ScalarMeaning::{Mark, Swap};
    table.needs(&["f"]);
    let (frm, mode) = (Swap(Csr::Frm), Imm(ImmRange { min: 0, max: 4 }));
    table.row("ReadFRM", frm, Gpr, &[]);
    table.row("WriteFRM", frm, None, &[Gpr]);
    table.row("WriteFRMImm", frm, None, &[mode]);
    table.row("SwapFRMImm", frm, Gpr, &[mode]);
    table.available = false;
    for (name, csr) in [("FFLAGS", Csr::Fflags), ("FCSR", Csr::Fcsr)] {
        table.row(&format!("Read{name}"), Swap(csr), Gpr, &[]);
        for (verb, meaning) in [("Write", Swap(csr)), ("Set", Mark(csr, true)), ("Clear", Mark(csr, false))] {
            table.row(&format!("{verb}{name}"), meaning, None, &[Gpr]);
            table.row(&format!("{verb}{name}Imm"), meaning, None, &[Imm(ImmRange::unsigned(5))]);
        }
    }
}

/// What `fli` loads for an index below 32.
pub(crate) fn float_immediate(index: usize, width: u32) -> Option<u64> {
    let small = [-16, -15, -8, -7, -4, -3].map(|power| 2f64.powi(power));
    // Three binades from a quarter on have four entries each.
    let dense = (0..12).map(|at| 2f64.powi(at / 4 - 2) * (1.0 + f64::from(at % 4) / 4.0));
    let large = [2.0, 2.5, 3.0, 4.0, 8.0, 16.0, 128.0, 256.0, 32768.0, 65536.0, f64::INFINITY];
    let value = match index {
        0 => -1.0,
        1 => return Some(1 << infinity(width).trailing_zeros()),
        31 => return Some(quiet_nan(width)),
        _ => small.into_iter().chain(dense).chain(large).nth(index - 2)?,
    };
    Some(FloatOp::Resize.apply([Word::known(value.to_bits()); 3], Context::exact(64, width)).bits)
}
