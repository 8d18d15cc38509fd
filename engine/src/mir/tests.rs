//! What the parts of a function mean.

use super::*;
use crate::ir::{IntRange, Object};
use crate::target::Target;
use crate::testing;

const FUNCTION: &str = r#"--- |
  @"a b" = constant [2 x ptr] [ptr null, ptr @inner]
  @inner = constant i32 7
  define void @f(ptr %p) {
    %q = getelementptr i8, ptr %p, i64 4
    ret void
  }
  !0 = !{i8 0, i8 2}
...
---
name: f
frameInfo:
  stackSize: 32
  maxCallFrameSize: 4294967295
  savePoint:
    - point: '%bb.1'
fixedStack:
  - { id: 0, offset: 8, size: 8, isImmutable: true }
stack:
  - { id: 1, type: spill-slot, offset: -8, size: 8, alignment: 8,
      callee-saved-register: '$x1' }
  - { id: 0, name: v, size: 16, stack-id: scalable-vector }
constants:
  - { id: 0, value: 'double 2.0', alignment: 8 }
jumpTable:
  kind: custom32
  entries:
    - { id: 0, blocks: [ '%bb.1', '%bb.0.entry' ] }
machineMetadataNodes:
  - '!5 = distinct !{!5}'
  - '!6 = distinct !{!6, !5}'
  - '!7 = !{!6}'
body: |
  bb.0:
    $x5 = AUIPC target-flags(riscv-pcrel-hi) @"a b" - 8, pre-instr-symbol <mcsymbol .Lhi>
    PseudoRET &"me\6Dcpy", target-flags(riscv-pcrel-lo) <mcsymbol .Lhi>, %const.0 + 4, blockaddress(@f, %ir-block.1)
    PseudoRET i16 -2, float 1.0, intpred(sle), floatpred(uge), intrinsic(@llvm.trap), shufflemask(1, undef)
    INLINEASM &"nop", 25 /* sideeffect mayload maystore */, 10, def $x6, 2147483657, $x6(tied-def 3), !0
    $x6 = LB $x5, 0 :: (load (s8) from %ir.q + 1, !alias.scope !7, !range !0)
    SD $x6, $x5, 0 :: (store syncscope("agent") release (p0) into `ptr getelementptr (i32, ptr @inner, i64 2)` + 1, !noalias !7)
  bb.1 (ir-block-address-taken %ir-block."x, y", call-frame-size 16):
    %0:_(<vscale x 2 x p0>) = G_IMPLICIT_DEF
"#;

fn function(text: &str) -> (Function, Vec<Inst>) {
    let f = testing::parse(testing::riscv(22), text);
    let insts = f.all_insts().collect();
    (f, insts)
}

#[test]
fn operands_have_their_meanings() {
    let (f, insts) = function(FUNCTION);
    let special = |inst: usize, index: usize| f.special(&f[insts[inst]].operands[index]).unwrap().clone();
    let symbol = |kind, offset, flag| Special::Symbol(Symbol { kind, offset, flag });
    assert_eq!(special(0, 1), symbol(SymbolKind::Global("a b".into()), -8, Some(TargetFlag::RiscvPcrelHi)));
    assert_eq!(f.trailer(insts[0]).unwrap().label_before.as_deref(), Some(".Lhi"));
    assert_eq!(special(1, 0), symbol(SymbolKind::External("memcpy".into()), 0, None));
    assert_eq!(special(1, 1), symbol(SymbolKind::Label(".Lhi".into()), 0, Some(TargetFlag::RiscvPcrelLo)));
    assert_eq!(special(1, 2), symbol(SymbolKind::ConstantPool(0), 4, None));
    assert_eq!(special(1, 3), symbol(SymbolKind::BlockAddress { function: "f".into(), block: "1".into() }, 0, None));
    assert!(matches!(special(2, 0), Special::Constant(value) if value.low_bits() == 0xfffe));
    assert!(matches!(special(2, 1), Special::Constant(value) if value.low_bits() == 0x3f80_0000));
    assert_eq!(special(2, 2), Special::IntPredicate(IntPredicate::Sle));
    assert_eq!(special(2, 3), Special::FloatPredicate(!FloatPredicate::LESS));
    assert_eq!(special(2, 4), Special::Intrinsic("llvm.trap".into()));
    assert_eq!(special(2, 5), Special::ShuffleMask(vec![Some(1), None]));

    let asm = f.inline_asm(insts[3]).unwrap();
    assert!(asm.text == "nop" && asm.has_side_effects && asm.may_load && asm.may_store && asm.end == 6);
    let group = |kind, operands, tied_to| AsmGroup { kind, operands, tied_to };
    assert_eq!(asm.groups, [group(AsmKind::Def, 3..4, None), group(AsmKind::Use, 5..6, Some(0))]);

    let attributes = f.block_attributes(f.blocks()[1]).unwrap();
    assert_eq!((attributes.address_of_ir_block.as_deref(), attributes.call_frame_size), (Some("x, y"), 16));
    let ty = f.llt(f[insts[6]].operands[0].vreg().unwrap()).unwrap();
    assert_eq!((ty.bits(), ty.to_string().as_str()), (128, "<vscale x 2 x p0>"));
}

#[test]
fn the_spellings_of_llvm_23_mean_the_same_and_print_back() {
    let numbers = "25 /* sideeffect mayload maystore */, 10, def $x6, 2147483657, $x6(tied-def 3), !0";
    let words =
        "sideeffect mayload maystore attdialect, regdef:GPR, def $x6, reguse tiedto:$0, $x6(tied-def 3), implicit $frm";
    let (old, insts) = function(FUNCTION);
    let new = function(&FUNCTION.replace(numbers, words).replace("2 x p0", "2 x bf16").replace("(s8)", "(i8)")).0;
    assert_eq!(new.inline_asm(insts[3]), old.inline_asm(insts[3]));
    assert_eq!(new[insts[4]].memory[0].size(), Some(1));
    let printed = new.to_string();
    assert!([words, "(<vscale x 2 x bf16>)", "load (i8)"].iter().all(|part| printed.contains(part)), "{printed}");
}

#[test]
fn memory_operands_have_their_meanings() {
    let (f, insts) = function(FUNCTION);
    let [load, store] = [4, 5].map(|index| &f[insts[index]].memory[0]);
    assert_eq!(f.pointer(load), Some(&Pointer { base: Base::Value("q".into()), offset: 1 }));
    assert_eq!(f.based_on(load), [Object::Argument(0)]);
    assert_eq!(f.pointer(store), Some(&Pointer { base: Base::Global("inner".into()), offset: 9 }));
    assert_eq!(store.size(), Some(8));
    let atomic = f.atomic(store).unwrap();
    assert_eq!((atomic.ordering, atomic.scope.as_deref()), (Some(Ordering::Release), Some("agent")));
    let [load, store] = [load, store].map(|memory| f.metadata(memory).unwrap());
    assert_eq!(load.ranges, [IntRange { bits: 8, start: 0, end: 2 }]);
    assert!(load.aliasing.is_disjoint(&store.aliasing) && !load.aliasing.is_disjoint(&load.aliasing));
}

#[test]
fn the_header_has_its_meaning_also_after_a_change() {
    let (mut f, _) = function(FUNCTION);
    let frame = f.frame();
    assert_eq!((frame.stack_size, frame.max_call_frame_size, frame.is_callee_saved_info_valid), (32, None, true));
    let object = |fixed, id| frame.object(FrameRef { fixed, id }).unwrap();
    assert_eq!((object(false, 1).kind, object(false, 1).saved_register), (ObjectKind::SpillSlot, f.target().reg("x1")));
    assert_eq!((object(false, 0).stack_id, object(true, 0).is_immutable), (StackId::ScalableVector, true));
    assert_eq!(f.constants()[0].value.as_ref().unwrap().low_bits(), 2f64.to_bits().into());
    assert_eq!(f.jump_tables(), [JumpTable { id: 0, kind: JumpTableKind::Custom32, blocks: vec![1, 0] }]);
    assert_eq!(f.blocks_in_header().collect::<Vec<_>>(), [1, 0, 1]);
    f.header.remove("stack");
    assert_eq!(f.frame().objects.len(), 1);
}

#[test]
fn amdgpus_function_info_has_llcs_defaults() {
    let target = testing::amdgpu("gfx90a", 22);
    let text = "name: f\nmachineFunctionInfo:\n  isEntryFunction: true\n  stackPtrOffsetReg: '$sgpr32'\n  mode:\n    ieee: false\n  \
                wwmReservedRegs: [ '$vgpr40' ]\n  argumentInfo:\n    workItemIDY: { reg: '$vgpr0', mask: 1047552 }\n";
    let f = testing::parse(target, text);
    let info = f.info();
    assert!(info.is_entry_function && !info.mode.ieee && info.mode.dx10_clamp);
    let reserved: Vec<_> = info.reserved().map(|reg| target.reg_name(reg)).collect();
    assert_eq!(reserved, ["private_rsrc_reg", "fp_reg", "sgpr32", "vgpr40"]);
    let id = info.argument(Preloaded::WorkItemIdY).unwrap();
    assert_eq!((id.reg, id.mask), (target.reg("vgpr0"), Some(0x3ff << 10)));
}

#[test]
fn a_change_to_data_alone_is_a_change() {
    let original = function(FUNCTION).0;
    assert!(original.same_code(&function(&FUNCTION.replace("double 2.0", "double 0x4000000000000000")).0));
    for (old, new) in [
        ("double 2.0", "double 3.0"),
        ("size: 16", "size: 8"),
        ("[ '%bb.1',", "[ '%bb.0',"),
        ("constant i32 7", "constant i32 8"),
    ] {
        assert!(!original.same_code(&function(&FUNCTION.replace(old, new)).0), "{new}");
    }
}

#[test]
fn a_functions_target_combines_its_attributes_with_the_flags() {
    let with = |file, attributes| {
        testing::parse(file, &format!("--- |\n  define void @f() {attributes} {{ ret void }}\n...\n---\nname: f\n"))
    };
    let gfx900 = testing::amdgpu("gfx900", 22);
    let mut f = with(gfx900, r#""target-cpu"="gfx1030""#);
    assert!(f.target().is_wave32() && f.file_target() == gfx900);
    let older = f.retargeted(testing::amdgpu("gfx900", 19), |_| None).unwrap();
    assert_eq!((older.target().is_wave32(), older.target().llvm(), older.file_target().is_wave32()), (true, 19, false));
    f.set_ir(None);
    assert_eq!(f.target(), gfx900);
    assert!(!with(testing::amdgpu("gfx1030", 22), r#""target-features"="+wavefrontsize64""#).target().is_wave32());

    let file = Target::new("riscv64", "", "+m,-zba", 22).unwrap();
    let own = with(file, r#""target-features"="+zba,+zbb,-m""#).target();
    assert_eq!(["m", "zba", "zbb"].map(|name| own.has_feature(name)), [true, false, true]);
    // This is how llc prints the two functions.
    assert_eq!(with(file, r#""target-features"="+zba,+zbb,-m,+m,-zba""#).target(), own);
    assert_eq!(with(file, r#""target-features"="+m,-zba""#).target(), file);
}

#[test]
fn no_gap_in_a_file_makes_a_meaning_panic() {
    for cut in 0..FUNCTION.len() {
        let Ok(module) = Module::parse(&[&FUNCTION[..cut], &FUNCTION[cut + 1..]].join("é"), testing::riscv(22)) else {
            continue;
        };
        for f in module.functions() {
            assert!(f.same_code(f) && f.info().arguments.is_empty());
            f.blocks().iter().for_each(|&block| _ = f.block_attributes(block));
            for inst in f.all_insts() {
                let _ = (f.trailer(inst), f.inline_asm(inst));
                f[inst].memory.iter().for_each(|memory| _ = (f.based_on(memory), f.atomic(memory), f.metadata(memory)));
            }
        }
    }
}
