//! Runs the cases of `edges.txt`.

use std::mem::discriminant;

use super::Bench;
use crate::isa::amdgpu::{Flag, Form, Isa, Role, Unit};
use crate::mir::{Function, Operand, RegOperand};
use crate::testing;

/// The only active lane, unless the case sets exec.
const LANE: usize = 37;

fn isa() -> &'static Isa {
    Isa::of(testing::amdgpu("gfx900", 22))
}

/// The form, the operands and the expected results of each case.
fn cases() -> impl Iterator<Item = (&'static Form, &'static str, &'static str)> {
    include_str!("edges.txt").lines().filter(|line| line.starts_with(['S', 'V'])).map(|line| {
        let (opcode, rest) = line.split_once(' ').unwrap();
        let (operands, expected) = rest.split_once(" -> ").unwrap();
        (isa().target.opcode(opcode).and_then(|opcode| isa().decode(opcode)).expect(opcode), operands, expected)
    })
}

fn number(text: &str) -> i64 {
    text.strip_prefix("0x").map_or_else(|| text.parse().unwrap(), |hex| u64::from_str_radix(hex, 16).unwrap() as i64)
}

fn setting(operands: &str, name: &str) -> Option<i64> {
    operands.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('=')).map(number)
}

fn destination(form: &Form) -> Option<&'static str> {
    let alu = form.row.alu()?;
    let names = if alu.unit == Unit::Scalar { ["sgpr0", "sgpr0_sgpr1"] } else { ["vgpr0", "vgpr0_vgpr1"] };
    alu.dst.map(|ty| names[usize::from(ty.bits() == 64)])
}

fn program(form: &Form, operands: &str) -> Function {
    let target = isa().target;
    let reg = |name| target.reg(name).unwrap();
    let data = form.build(target, |role, _| match role {
        Role::Dst => Some(RegOperand::def(reg(destination(form)?)).into()),
        Role::MaskDst => Some(RegOperand::def(reg("vcc")).into()),
        Role::MaskSrc => Some(reg("vcc").into()),
        // A literal has only 32 bits.
        Role::Src(index) if form.row.alu()?.source(index)?.bits() == 64 => {
            Some(target.reg(&format!("sgpr{}_sgpr{}", 10 + 2 * index, 11 + 2 * index))?.into())
        }
        Role::Src(index) => operands.split(' ').nth(index.into()).map(|word| number(word).into()),
        _ => setting(operands, &format!("{role:?}")).map(Operand::Imm),
    });
    let mut function = testing::function(target, "S_ENDPGM 0");
    let entry = function.entry().unwrap();
    function.insert(entry, function.first_inst(entry), data);
    function
}

fn results(form: &Form, operands: &str) -> String {
    let (function, alu) = (program(form, operands), form.row.alu().unwrap());
    let exec = setting(operands, "exec").unwrap_or(1 << LANE);
    let mut bench = Bench::new(&function, exec as u64).unwrap();
    let flag_in = setting(operands, "in").unwrap_or(0) as u32;
    bench.set("scc", |_| flag_in);
    bench.set("vcc_hi", |_| flag_in << (LANE - 32));
    bench.set("vgpr0", |_| 0x5a5a_5a5a);
    for (index, word) in operands.split(' ').take(alu.sources().count()).enumerate() {
        (0..2).for_each(|half| {
            bench.set(&format!("sgpr{}", 10 + 2 * index + half), |_| (number(word) >> (32 * half)) as u32)
        });
    }
    bench.run().unwrap();

    let show = |name| {
        let digits = bench.get(name, LANE).hex(64).split_off(2);
        let kept = if digits.contains('?') { 8 } else { 15 };
        digits[..kept].trim_start_matches('0').to_owned() + &digits[kept..]
    };
    let value = destination(form).map_or("-".into(), show);
    let flag = match alu.unit {
        Unit::Scalar => bench.get("scc", 0).hex(1).split_off(2),
        Unit::Vector if alu.flag_out == Flag::None => "-".into(),
        Unit::Vector => bench.get("vcc", 0).rearranged(|mask| mask >> LANE & 1).hex(1).split_off(2),
    };
    if alu.exec.is_some() { format!("{value} {flag} {}", show("exec")) } else { format!("{value} {flag}") }
}

#[test]
fn edge_values_give_what_the_manuals_define() {
    let wrong = cases().filter_map(|(form, operands, expected)| {
        let actual = results(form, operands);
        (actual != expected).then(|| format!("{} {operands} gives {actual}, not {expected}\n", form.row.name))
    });
    assert_eq!(wrong.collect::<String>(), "");
}

#[test]
fn every_operation_has_a_case() {
    let operation = |form: &Form| form.row.alu().map(|alu| (discriminant(&alu.op), alu.unit));
    let covered: Vec<_> = cases().map(|case| operation(case.0)).collect();
    let all = isa().target.opcodes().filter_map(|opcode| isa().decode(opcode)).filter(|form| form.row.alu().is_some());
    let missing: Vec<_> = all.filter(|form| !covered.contains(&operation(form))).map(|form| &form.row.name).collect();
    assert_eq!(missing, [""; 0]);
}
