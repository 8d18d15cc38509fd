use super::candidates;
use crate::generate::ir::PRELUDE;
use crate::generate::{Form, Recipe, Shape};
use crate::isa::riscv::{Isa, VectorFamily, VectorOperand};
use crate::mir::{Function, InstData, Operand, Reg, RegOperand};
use crate::target::Target;
use crate::testing::{amdgpu, count, function, llc, riscv, snapshot};

fn definitions(function: &Function, limit: usize) -> Vec<String> {
    candidates(function, limit, |at| format!("{}.{at}", function.name())).definitions
}

#[test]
fn a_vector_loop_keeps_its_phis_and_lengths() {
    let body = "bb.0:
  %0:gpr = COPY $x10
  %1:vr = COPY $v8
  %2:gpr = ADDI $x0, 3
bb.1:
  %3:vr = PHI %1, %bb.0, %6, %bb.1
  %4:gpr = PHI %2, %bb.0, %5, %bb.1
  %5:gprnox0 = ADDIW %4, -1
  %6:vr = PseudoVSLL_VI_M1 $noreg, %3, 1, -1, 4, 0
  PseudoVSE16_V_M1 %6, %0, %5, 4
  BNE %5, $x0, %bb.1
bb.2:
  PseudoRET";
    snapshot("lift", "vector-loop", &definitions(&function(riscv(22), body), 2).concat());
}

#[test]
fn divergent_control_flow_is_plain_branches() {
    let body = "bb.0:
  %0:vgpr_32 = COPY $vgpr0
  %1:sreg_32 = COPY $sgpr4
  %2:sreg_64 = V_CMP_LT_I32_e64 %0, %1, implicit $exec
  %3:sreg_64 = SI_IF %2, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
  S_BRANCH %bb.1
bb.1:
  %4:vgpr_32 = V_LSHRREV_B32_e64 3, %0, implicit $exec
bb.2:
  %5:vgpr_32 = PHI %0, %bb.0, %4, %bb.1
  SI_END_CF %3, implicit-def $exec, implicit-def $scc, implicit $exec
  S_ENDPGM 0, implicit %5";
    snapshot("lift", "divergent-if", &definitions(&function(amdgpu("gfx900", 22), body), 1).concat());
}

#[test]
fn a_register_with_several_definitions_gets_a_phi_only_where_they_meet() {
    let body = "bb.0:
  BEQ $x10, $x0, %bb.2
bb.1:
  $x11 = ADDI $x11, 1
bb.2:
  SD $x11, $x12, 0
  PseudoRET";
    let literal = definitions(&function(riscv(22), body), 1).concat();
    assert_eq!(literal.matches(" = phi ").count(), 1, "{literal}");
}

#[test]
fn an_instruction_without_an_ir_form_is_named_and_its_result_is_a_parameter() {
    let function = function(riscv(22), "%0:gpr = COPY $x10\n%1:gpr = ORC_B %0\nSD %1, %0, 0\nPseudoRET");
    let lifted = candidates(&function, 1, |_| "f".into());
    assert_eq!(lifted.left_out.into_iter().collect::<Vec<_>>(), ["ORC_B"]);
    assert!(
        lifted.definitions[0]
            .contains("i64 %i64.2) nounwind {\n  %ptr.3 = inttoptr i64 %i64.1 to ptr\n  store i64 %i64.2,"),
        "{}",
        lifted.definitions[0]
    );
}

#[test]
fn candidates_are_distinct_and_limited() {
    let plain = function(riscv(22), "PseudoRET");
    assert_eq!(definitions(&plain, 8).len(), 1);
    assert_eq!(definitions(&generated(riscv(22), Form::Ssa, 1)[0], 2).len(), 2);
    assert!(definitions(&Function::new(riscv(22), "bodiless"), 8).is_empty());
}

fn generated(target: Target, form: Form, count: usize) -> Vec<Function> {
    let nth = |index| {
        Recipe { target, pass: "", form, shape: [Shape::Pipeline, Shape::Edge][index % 2] }.nth(0, index as u64)
    };
    (0..count).map(nth).collect()
}

/// The messages of llc for those of `definitions` that it does not take as far as `stop`.
fn refusals(target: Target, definitions: &[String], stop: &str) -> Vec<String> {
    match llc(target, &["-x=ir", stop], &(PRELUDE.to_owned() + &definitions.concat())) {
        Ok(_) => Vec::new(),
        Err(message) if definitions.len() == 1 => vec![message.lines().take(3).collect::<Vec<_>>().join("\n")],
        Err(_) => {
            let halves = definitions.chunks(definitions.len().div_ceil(2));
            halves.flat_map(|half| refusals(target, half, stop)).collect()
        }
    }
}

#[test]
#[ignore = "needs llc-22"]
fn generated_functions_give_valid_ir() {
    let (old, new) = (amdgpu("gfx900", 22), amdgpu("gfx1100", 22));
    let mut wrong = Vec::new();
    for (target, form) in [(riscv(22), Form::Ssa), (old, Form::Selected), (new, Form::Ssa), (old, Form::Lowered)] {
        let all: Vec<_> =
            generated(target, form, count(60)).iter().flat_map(|function| definitions(function, 7)).collect();
        wrong.extend(
            all.chunks(70).map(|some| refusals(target, some, "-stop-after=verify")).filter_map(|mut all| all.pop()),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// One variant of each family for each form, with and without a mask, on operands that come from the caller.
#[test]
#[ignore = "needs llc-22"]
fn each_vector_family_has_an_intrinsic_that_llc_selects() {
    let target = Target::new("riscv64", "", "+v,+zvbb,+zvfh", 22).unwrap();
    let (isa, mut all) = (Isa::of(target), Vec::new());
    for family in VectorFamily::all() {
        let mut seen = std::collections::HashSet::new();
        let variants = isa.variants(family).iter().filter(|(variant, _)| variant.fields == 1);
        for &(variant, opcode) in
            variants.filter(|(variant, _)| seen.insert((variant.form, variant.masked, variant.tied)))
        {
            let (row, mut function) = (isa.vector(opcode).unwrap(), function(target, "PseudoRET"));
            let (entry, desc) = (function.entry().unwrap(), target.desc(opcode));
            let end = function.first_inst(entry);
            let is_immediate = |index: usize| {
                let source = index.checked_sub(row.at.sources.into()).and_then(|at| row.sources(variant.vtype).nth(at));
                matches!(source, Some(VectorOperand::Imm(_)))
            };
            let operand = |index: usize| match target.operand_class(opcode, index).filter(|_| !is_immediate(index)) {
                Some(class) if index < desc.defs.into() => RegOperand::def(function.new_vreg(class)).into(),
                Some(class) => RegOperand::read(Reg::Phys(
                    target.class_members(class).nth(1).or(target.class_members(class).next()).unwrap(),
                ))
                .into(),
                None if index == usize::from(row.at.sew) => Operand::Imm(row.sew_operand(variant.vtype)),
                None => Operand::Imm(1),
            };
            let data = InstData::new(opcode, (0..desc.operands.len()).map(operand).collect::<Vec<Operand>>());
            function.insert(entry, end, data);
            let lifted = candidates(&function, 1, |_| target.opcode_name(opcode).into());
            assert!(lifted.left_out.is_empty() && lifted.definitions[0].contains("@llvm.riscv."), "{function}");
            all.extend(lifted.definitions);
        }
    }
    let wrong = refusals(target, &all, "-stop-after=finalize-isel");
    assert!(all.len() > 500 && wrong.is_empty(), "of {}:\n{}", all.len(), wrong.join("\n"));
}
