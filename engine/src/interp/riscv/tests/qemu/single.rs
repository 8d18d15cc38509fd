//! Functions of one instruction, built from its row alone, which return its whole result.

use std::fmt::Write;

use arbitrary::Unstructured;

use crate::generate::Choose;
use crate::interp::riscv::registers::{Architecture, F0, Place};
use crate::isa::riscv::{
    Form, ImmRange, Isa, Rounding, ScalarInst, ScalarRole, VType, Variant, VectorFamily, VectorInst, VectorOperand,
    xlen,
};
use crate::mir::Function;
use crate::target::{Opcode, Target};
use crate::testing;

struct Draft<'u, 'data> {
    target: Target,
    opcode: Opcode,
    u: &'u mut Unstructured<'data>,
    live_ins: Vec<String>,
    prelude: String,
    /// The explicit operands so far, results included.
    operands: Vec<String>,
    groups: usize,
}

impl<'u, 'data> Draft<'u, 'data> {
    fn new(target: Target, opcode: Opcode, u: &'u mut Unstructured<'data>) -> Self {
        let results = (0..target.desc(opcode).defs).map(|index| format!("%r{index}")).collect();
        Draft { target, opcode, u, live_ins: Vec::new(), prelude: String::new(), operands: results, groups: 0 }
    }

    fn class(&self, index: usize) -> &'static str {
        self.target.class_name(self.target.operand_class(self.opcode, index).unwrap())
    }

    /// The register of operand `index`'s class at `$x(10 + scalar)`, `$f(10 + scalar)` or `$v(vector)`.
    fn physical(&self, index: usize, scalar: usize, vector: usize) -> String {
        let is_wanted = |&reg: &_| match Architecture::of(self.target).place(reg) {
            Some(Place::Scalar { slot, .. } | Place::Run { slot, .. }) => slot % F0 == 10 + scalar,
            Some(Place::Vector { first, .. }) => first == vector || self.class(index) == "vmv0",
            None => false,
        };
        let mut members = self.target.class_members(self.target.operand_class(self.opcode, index).unwrap());
        format!("${}", self.target.reg_name(members.find(is_wanted).unwrap()))
    }

    /// The next operand: an input, passed through `steps`, in which `_` is the value so far.
    fn input(&mut self, steps: &[&str]) {
        let (index, class) = (self.operands.len(), self.class(self.operands.len()));
        self.groups += usize::from(class.starts_with("vr"));
        let source = self.physical(index, index, 8 * self.groups);
        writeln!(self.prelude, "%s{index}_0:{class} = COPY {source}").unwrap();
        for (done, step) in steps.iter().enumerate() {
            let step = step.replace(" _", &format!(" %s{index}_{done}"));
            writeln!(self.prelude, "%s{index}_{}:{class} = {step}", done + 1).unwrap();
        }
        self.live_ins.push(source);
        self.operands.push(format!("%s{index}_{}", steps.len()));
    }

    fn constant(&mut self, choices: &[i64]) {
        self.operands.push(choices[self.u.below(choices.len())].to_string());
    }

    fn immediate(&mut self, ImmRange { min, max }: ImmRange) {
        let any = self.u.below((max - min + 1) as usize) as i64 + i64::from(min);
        self.constant(&[min.into(), max.into(), any, any]);
    }

    fn finish(self, suffix: &str) -> Function {
        let desc = self.target.desc(self.opcode);
        let (results, sources) = self.operands.split_at(desc.defs.into());
        let (mut defs, mut copies, mut returned) = (Vec::new(), String::new(), Vec::new());
        for (index, result) in results.iter().enumerate() {
            let early = if desc.operands[index].early_clobber { "early-clobber " } else { "" };
            defs.push(format!("{early}{result}:{}", self.class(index)));
            writeln!(copies, "{} = COPY {result}", self.physical(index, index, 8)).unwrap();
            returned.push(format!("implicit {}", self.physical(index, index, 8)));
        }
        let implicit: String = desc
            .implicit_defs
            .iter()
            .map(|&reg| format!(", implicit-def dead ${}", self.target.reg_name(reg)))
            .collect();
        let body = format!(
            "liveins: {}\n{}{}{}{} {}{implicit}{suffix}\n{copies}PseudoRET {}",
            self.live_ins.join(", "),
            self.prelude,
            defs.join(", "),
            if defs.is_empty() { "" } else { " = " },
            self.target.opcode_name(self.opcode),
            sources.join(", "),
            returned.join(", ")
        );
        testing::function(self.target, &body)
    }

    /// Returns the implicit operand that the choice needs.
    fn float_mode(&mut self) -> &'static str {
        self.constant(&[0, 1, 2, 3, 4, 7]);
        if self.operands.last().unwrap() == "7" { ", implicit $frm" } else { "" }
    }
}

pub(super) fn scalar(target: Target, row: &ScalarInst, u: &mut Unstructured) -> Function {
    let (mut draft, mut suffix) = (Draft::new(target, row.opcode, u), "");
    let (xlen, further_results) = (xlen(target), draft.operands.len().saturating_sub(1));
    for &role in &row.sources[further_results..] {
        match role {
            // It is a shift amount or the number of a bit.
            ScalarRole::Imm(ImmRange { min: 0, max: 63 }) => draft.immediate(ImmRange { min: 0, max: xlen as i32 - 1 }),
            ScalarRole::Imm(range) => draft.immediate(range),
            ScalarRole::Constant => draft.constant(&[-1, 0x1234_5678_9abc, i64::MIN].map(|value| value >> (64 - xlen))),
            ScalarRole::Condition => draft.constant(&[0, 1, 2, 3, 4, 5]),
            ScalarRole::Rounding => suffix = draft.float_mode(),
            _ => draft.input(&[]),
        }
    }
    draft.finish(suffix)
}

pub(super) fn vector(target: Target, row: &VectorInst, vtype: VType, u: &mut Unstructured) -> Function {
    let (mut draft, mut suffix) = (Draft::new(target, row.opcode, u), "");
    if row.at.passthru.is_some_and(|at| at != row.at.sources) {
        draft.input(&[]);
    }
    let mut after_address = false;
    for source in row.sources(vtype) {
        match source {
            VectorOperand::Imm(range) => draft.immediate(range),
            VectorOperand::Stride => draft.input(&["ANDI _, 248", "ADDI _, -64"]),
            VectorOperand::Group { vtype, .. } if after_address => draft.input(&[&small_offsets(target, vtype)]),
            _ => draft.input(&[]),
        }
        after_address = source == VectorOperand::Address;
    }
    if row.at.mask.is_some() {
        draft.input(&[]);
    }
    match row.family.rounding {
        Rounding::Frm => suffix = draft.float_mode(),
        Rounding::Vxrm => draft.constant(&[0, 1, 2, 3]),
        _ => {}
    }
    if row.at.avl.is_some() {
        draft.constant(&[-1, -1, -1, 0, 1, 2, 3, 5, 13, 31]);
    }
    draft.constant(&[row.sew_operand(vtype)]);
    if row.at.policy.is_some() {
        draft.constant(&[0, 0, 1, 2, 3]);
    }
    draft.finish(suffix)
}

/// An instruction that cuts each offset to a byte or less.
fn small_offsets(target: Target, vtype: VType) -> String {
    let (family, amount) = if vtype.sew.bits() < 64 { ("VSRL_V*", vtype.sew.bits() - 8) } else { ("VAND_V*", 15) };
    let inst =
        Isa::of(target).select(VectorFamily::named(family).unwrap(), Variant::new(Form::Imm, vtype, false)).unwrap();
    format!("{} $noreg, _, {amount}, -1, {}, 0", target.opcode_name(inst.opcode), vtype.sew.log2())
}
