use super::store::Source;
use super::tables::Tables;
use super::*;
use crate::isa::{amdgpu, riscv};
use crate::testing;

type Change = fn(&mut Vec<OperandDesc>);

/// LLVM 22 as a fork would have it, after `change` to the operands of the opcode `name`.
fn fork(original: Target, name: &str, change: Change) -> Target {
    let shipped = testing::repository("engine/tables").join(store::file_name(original.arch(), 22));
    let mut tables = Tables::decode(&std::fs::read(shipped).unwrap(), "test").unwrap();
    let opcode = original.opcode(name).unwrap();
    let mut desc = original.desc(opcode).clone();
    change(&mut desc.operands);
    tables.opcode_descs[opcode.index()] = tables.descs.len() as u16;
    tables.descs.push(desc);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), tables.encode(1).unwrap()).unwrap();
    original.counterpart(Release::with_tables(22, vec![(original.arch(), Source::File(file.path().into()))])).unwrap()
}

fn is_modelled(target: Target, name: &str) -> bool {
    let opcode = target.opcode(name).unwrap();
    match target.arch() {
        Arch::Amdgpu => amdgpu::Isa::of(target).decode(opcode).is_some(),
        Arch::Riscv => riscv::Isa::of(target).decode(opcode).is_some(),
    }
}

#[test]
fn an_instruction_whose_operands_moved_is_unmodelled() {
    let (gpu, cpu) = (testing::amdgpu("gfx900", 22), testing::riscv(22));
    let changes: [(_, _, Change); 6] = [
        (gpu, "GLOBAL_LOAD_DWORD", |operands| operands.insert(2, operands[2])),
        (gpu, "DS_WRITE_B32_gfx9", |operands| operands.swap(1, 2)),
        (cpu, "LD", |operands| operands.swap(1, 2)),
        (cpu, "PseudoCCADD", |operands| operands.swap(1, 4)),
        (cpu, "PseudoVSUB_VX_M1", |operands| operands.swap(2, 3)),
        (cpu, "PseudoVSUB_VV_M1", |operands| operands.swap(5, 6)),
    ];
    for (original, name, change) in changes {
        let forked = fork(original, name, change);
        assert!(is_modelled(original, name) && !is_modelled(forked, name), "{name}");
        assert_eq!(crate::isa::misfits(forked), [name]);
    }
}

#[test]
fn every_row_fits_the_embedded_tables() {
    let gpus = ["gfx900", "gfx90a", "gfx1030", "gfx1100"];
    let gpus = Release::embedded(Arch::Amdgpu).flat_map(|llvm| gpus.map(|cpu| testing::amdgpu(cpu, llvm)));
    for target in gpus.chain(Release::embedded(Arch::Riscv).map(testing::riscv)) {
        assert_eq!(crate::isa::misfits(target), [""; 0], "{target:?}");
    }
}

#[test]
fn tables_that_version_0_1_imported_still_load() {
    let bytes = std::fs::read(testing::repository("engine/tests/data/format-1.tables")).unwrap();
    assert_eq!(bytes[16..20], 1u32.to_le_bytes());
    let tables = Tables::decode(&bytes, "test").unwrap();
    let addi = usize::from(tables.opcode_descs[tables.opcode_names.find("ADDI").unwrap()]);
    assert_eq!((tables.arch, tables.major, tables.descs[addi].operands.len()), (Arch::Riscv, 18, 3));
}

#[test]
fn a_triple_names_its_processor_in_every_release() {
    let flags = |triple, llvm| Target::new(triple, "", "", llvm).unwrap().llc_flags().join(" ");
    assert_eq!(flags("amdgpu9.0a-amd-amdhsa", 23), "-mtriple=amdgpu9.0a-amd-amdhsa");
    assert_eq!(flags("amdgpu9.0a-amd-amdhsa", 22), "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a");
    assert_eq!(flags("amdgpu10.3", 22), "-mtriple=amdgcn -mcpu=gfx10-3-generic");
    assert!(Target::new("amdgpu11.00-amd-amdhsa", "", "", 23).unwrap().has_feature("gfx11-insts"));
    assert!(Target::new("amdgpux", "", "", 23).is_err());
}

#[test]
fn a_release_without_tables_is_not_taken_for_the_nearest() {
    let future = testing::riscv(99);
    assert_eq!((future.llvm(), Some(future.tables_llvm())), (99, Release::embedded(Arch::Riscv).next()));
}

#[test]
fn a_counterpart_has_the_nearest_processor_and_features() {
    let flags = |target: Target, llvm: u32| target.counterpart(llvm.into()).unwrap().llc_flags()[1..].join(" ");
    assert_eq!(flags(testing::amdgpu("gfx950", 22), 19), "-mcpu=gfx942");
    assert_eq!(flags(testing::amdgpu("gfx950", 22), 23), "-mcpu=gfx950");
    let attrs = "+v,+short-forward-branch-ialu,+short-forward-branch-iload";
    assert_eq!(flags(Target::new("riscv64", "", attrs, 22).unwrap(), 21), "-mattr=+v,+short-forward-branch-opt");
}
