use super::*;
use crate::target::Target;
use crate::testing;

const RELEASES: [u32; 6] = [18, 19, 20, 21, 22, 23];

/// How many vector registers the class of an operand holds; 0 for any other operand.
fn vector_registers(target: Target, opcode: Opcode, index: usize) -> u32 {
    let class = target.operand_class(opcode, index).filter(|&class| target.class_name(class).starts_with('v'));
    class.map_or(0, |class| target.class_bits(class) / 64)
}

fn check_operand(target: Target, opcode: Opcode, index: usize, operand: VectorOperand) {
    let class = target.operand_class(opcode, index).map(|class| target.class_name(class));
    let fits = match operand {
        VectorOperand::Group { vtype, fields } => {
            vector_registers(target, opcode, index) == vtype.lmul.registers() * u32::from(fields)
        }
        VectorOperand::First(_) | VectorOperand::Mask => vector_registers(target, opcode, index) == 1,
        VectorOperand::Fpr(width) => class == Some(&format!("fpr{}", width.bits())),
        VectorOperand::Imm(_) => class.is_none(),
        _ => class.is_some_and(|name| name.starts_with("gpr")),
    };
    assert!(fits, "operand {index} of {} is {class:?}, not {operand:?}", target.opcode_name(opcode));
}

#[test]
fn every_variant_has_the_operand_classes_of_its_row() {
    for target in RELEASES.map(testing::riscv) {
        let isa = Isa::of(target);
        for family in VectorFamily::all().iter().filter(|family| family.offer == Offer::Always) {
            let variants = isa.variants(family);
            assert!(variants.windows(2).all(|pair| pair[0].0 != pair[1].0), "{} is ambiguous", family.name);
            for &form in family.forms {
                let has = |masked| variants.iter().any(|entry| entry.0.form == form && entry.0.masked == masked);
                assert!(has(false), "{target:?} lacks {} as {form:?}", family.name);
                assert_eq!(has(true), family.masking == Masking::Optional, "{}", family.name);
            }
            for &(variant, opcode) in variants {
                let inst = isa.select(family, variant).unwrap();
                assert_eq!(inst.opcode, opcode);
                let result = inst.result(variant.vtype).map(|operand| (0, operand));
                for (index, operand) in (usize::from(inst.at.sources)..).zip(inst.sources(variant.vtype)).chain(result)
                {
                    check_operand(target, opcode, index, operand);
                }
                let class = |at: u8| target.operand_class(opcode, at.into());
                assert!(inst.at.mask.is_none_or(|at| class(at) == target.class("vmv0")));
                assert!(inst.at.avl.is_none_or(|at| class(at) == target.class("gprnox0")));
            }
        }
    }
}

#[test]
fn mask_pseudos_follow_the_dialect() {
    let e32m1 = Variant::new(Form::Vector, VType { sew: Sew::E32, lmul: Lmul::M1 }, false);
    for (llvm, set, xor) in
        [(19, "PseudoVMSET_M_B2", "PseudoVMXOR_MM_MF4"), (22, "PseudoVMSET_M_B32", "PseudoVMXOR_MM_B32")]
    {
        let target = testing::riscv(llvm);
        let name = |family| {
            target.opcode_name(Isa::of(target).select(VectorFamily::named(family).unwrap(), e32m1).unwrap().opcode)
        };
        assert_eq!((name("VMSET_M"), name("VMXOR_MM")), (set, xor));
    }
}

#[test]
fn masked_pseudos_map_to_unmasked_ones() {
    let target = testing::riscv(22);
    let plain = |name| unmasked(target, target.opcode(name).unwrap()).map(|opcode| target.opcode_name(opcode));
    assert_eq!(plain("PseudoVCLZ_V_M2_MASK"), Some("PseudoVCLZ_V_M2"));
    assert_eq!(plain("PseudoVWADD_WV_M1_MASK_TIED"), Some("PseudoVWADD_WV_M1_TIED"));
    assert_eq!(plain("PseudoVADD_VV_M1"), None);
}

#[test]
fn embedded_profiles_lack_wide_floats_and_high_products() {
    let isa = Isa::of(Target::new("riscv64", "", "+zve64f", 22).unwrap());
    let widest = |name| isa.variants(VectorFamily::named(name).unwrap()).iter().map(|entry| entry.0.vtype.sew).max();
    assert_eq!(
        ["VADD_V*", "VFADD_V*", "VMULH_V*", "VFWADD_V*"].map(widest),
        [Some(Sew::E64), Some(Sew::E32), Some(Sew::E32), None]
    );
}

#[test]
fn vtype_immediates_round_trip() {
    assert_eq!(VType::decode(208), Some((VType { sew: Sew::E32, lmul: Lmul::M1 }, Policy::from_operand(3))));
    assert_eq!(VType::decode(4), None);
    for vtype in VType::all() {
        let policy = Policy::from_operand(1);
        assert_eq!(VType::decode(vtype.encode(policy) as u64), Some((vtype, policy)));
    }
}

#[test]
fn fli_has_the_values_of_the_specification() {
    let rows = [(0, -1.0), (1, f32::MIN_POSITIVE), (7, 0.125), (11, 0.4375), (16, 1.0), (21, 2.5), (29, 65536.0)];
    for (index, value) in rows {
        assert_eq!(float_immediate(index, 32), Some(value.to_bits().into()), "{index}");
    }
    // In half precision the smallest are denormal, and the largest is infinite.
    assert_eq!([2, 29, 31].map(|index| float_immediate(index, 16)), [0x100, 0x7c00, 0x7e00].map(Some));
}
