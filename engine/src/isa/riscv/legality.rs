//! Whether a function's instructions exist with fewer features. llc does not check that when it reads MIR.

use super::{Decoded, Isa};
use crate::mir::{Function, Inst, Reg};
use crate::target::Target;

/// How the names of register classes and of registers start, and the feature that brings them.
const REGISTER_FILES: [(&str, &str); 7] = [
    ("v", "zve32x"),
    ("f", "f"),
    ("fpr16", "zfhmin"),
    ("fpr64", "d"),
    ("fpr128", "q"),
    ("gprf16", "zhinxmin"),
    ("gprf32", "zfinx"),
];

/// Whether `smaller` surely has all that `function` uses of its own target.
pub(crate) fn has_all_for(smaller: Target, function: &Function) -> bool {
    let own = function.target();
    let has_instruction = |inst: Inst| {
        let opcode = function[inst].opcode;
        let forms = |target| match Isa::of(target).decode(opcode) {
            Some(Decoded::Scalar(_)) => usize::from(Isa::of(target).offered.contains(opcode.index())),
            Some(Decoded::Vector(row)) => {
                Isa::of(target).variants(row.family).iter().filter(|variant| variant.1 == opcode).count()
            }
            None => 1,
        };
        forms(own) > 0 && forms(smaller) == forms(own)
    };
    let class_of = |reg: Reg| match reg.phys().map(|reg| own.reg_name(reg)) {
        Some(name) if name.starts_with('x') && name.ends_with("_h") => Some("gprf16"),
        Some(name) if name.ends_with("_w") => Some("gprf32"),
        Some(name) if name.ends_with("_d") => Some("fpr64"),
        Some(name) if name.ends_with("_h") => Some("fpr16"),
        Some(name) => Some(name),
        None => function.register_class(reg.virt()?),
    };
    let has_file = |class: &str| {
        let mut needed = REGISTER_FILES.iter().filter(|row| class.starts_with(row.0));
        needed.all(|row| smaller.has_feature(row.1) == own.has_feature(row.1))
    };
    let has_registers = |inst: Inst| function[inst].regs().filter_map(|operand| class_of(operand.reg)).all(has_file);
    let has_vector_slots = function.header.raw("stack").is_some_and(|stack| stack.contains("scalable-vector"));
    (!has_vector_slots || has_file("vr"))
        && function.all_insts().all(|inst| has_instruction(inst) && has_registers(inst))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::DEFAULT_LLVM;
    use crate::testing;

    #[test]
    fn a_feature_stays_for_its_instructions_and_its_registers() {
        let target = |attrs| Target::new("riscv64", "", attrs, DEFAULT_LLVM).unwrap();
        let cases = [("$x10 = SH1ADD $x10, $x11", "+zba"), ("$f10_d = COPY $f11_d", "+d"), ("$v8 = COPY $v9", "+v")];
        for (inst, needed) in cases {
            let function = testing::parse(target("+zba,+v,+m"), &format!("name: f\nbody: |\n  bb.0:\n    {inst}\n"));
            assert!(has_all_for(target(needed), &function) && !has_all_for(target("+m"), &function), "{inst}");
        }
    }
}
