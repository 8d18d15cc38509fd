mod llvm_tests;

use super::*;

const SAMPLE: &str = include_str!("sample.ll");
const RV64: DataLayout = DataLayout::Riscv64;

#[test]
fn a_signature_has_its_types_and_attributes() {
    let module = Module::new(SAMPLE);
    let f = module.signature("f").unwrap();
    assert_eq!((f.is_local, f.convention, &f.result.ty), (true, CallingConvention::Fast, &Type::Int(8)));
    assert_eq!(f.result.attributes.flags, Flags::NOUNDEF | Flags::SIGNEXT);
    assert_eq!(f.result.attributes.range, Some(IntRange { bits: 8, start: 254, end: 3 }));

    let names: Vec<_> = f.parameters.iter().map(|parameter| parameter.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["p", "0", "1", "x"]);
    let [p, pair, flag, x] = [0, 1, 2, 3].map(|index| &f.parameters[index].attributes);
    assert_eq!(p.flags, Flags::NOALIAS | Flags::NONNULL | Flags::NOCAPTURE);
    assert_eq!((p.align, p.dereferenceable, p.memory.arguments), (Some(8), Some(16), Access::READ));
    assert_eq!(pair.by_val, Some(Type::Struct { packed: false, fields: vec![Type::Int(8), Type::Int(32)] }));
    assert_eq!((flag.flags, x.no_fp_class), (Flags::ZEROEXT, 0x203));

    assert_eq!((f.attributes.flags, f.attributes.vscale_range), (Flags::STRICTFP, Some((2, None))));
    assert_eq!(f.attributes.string("interrupt"), Some("machine"));

    let g = module.signature("g").unwrap();
    assert_eq!((g.convention, g.attributes.flags), (CallingConvention::RiscvVector, Flags::NORETURN));
    let effects =
        attributes::MemoryEffects { arguments: Access::all(), inaccessible: Access::empty(), other: Access::READ };
    assert_eq!(g.attributes.memory, effects);
    assert!(module.signature("two words").unwrap().is_variadic);
    assert_eq!(module.flag("target-abi"), Some(&Metadata::String("lp64".into())));
}

#[test]
fn a_body_has_its_calls_and_the_objects_behind_its_pointers() {
    let module = Module::new(SAMPLE);
    let body = module.body("f").unwrap();
    assert_eq!(body.based_on("masked"), [Object::Argument(0)]);
    assert_eq!(body.based_on("0"), [Object::Argument(1)]);
    assert_eq!(body.based_on("either"), [Object::Global("table".into()), Object::Alloca("slot".into())]);
    assert_eq!(body.based_on("loaded"), [Object::Unknown]);
    assert_eq!(body.based_on("new"), [Object::Call(1)]);

    let [_, indirect, asm] = &body.calls[..] else { panic!("{:?}", body.calls) };
    assert_eq!((&indirect.callee, &asm.callee), (&Callee::Indirect, &Callee::InlineAsm));
    let call = &indirect.signature;
    assert!(call.is_variadic && call.result.attributes.has(Flags::NOALIAS) && call.attributes.memory.other.is_empty());
    assert_eq!((call.parameters.len(), call.parameters[0].attributes.flags), (2, Flags::SIGNEXT));
}

#[test]
fn a_global_has_its_bytes_and_relocations() {
    let module = Module::new(SAMPLE);
    let contents = |name| module.initializer(name, RV64).unwrap();
    let table = contents("table");
    assert_eq!((table.size, &table.bytes[..], table.undefined.first()), (16, &[255, 0, 0, 0, 2, 1][..], Some(&(8..9))));
    assert_eq!(contents("text").bytes, b"a\"\\");
    let links = contents("links");
    let block = Referent::Block { function: "two words".into(), block: "next".into() };
    let expected = [
        Relocation { at: 0..8, referent: Referent::Global("table".into()), addend: 12 },
        Relocation { at: 8..16, referent: block, addend: 0 },
    ];
    assert_eq!((&links.relocations[..], links.unknown.first()), (&expected[..], Some(&(16..20))));
    assert_eq!((contents("large").size, contents("large").bytes.len()), (48_000_000_000, 0));
    assert_eq!((module.initializer("replaceable", RV64), module.initializer("outside", RV64)), (None, None));

    let facts = |name| module.variable(name).map(|v| (v.is_constant, v.is_thread_local, v.address_space, v.align));
    assert_eq!(facts("table"), Some((true, false, 0, Some(16))));
    assert_eq!(facts("large"), Some((false, true, 0, None)));
    assert_eq!(facts("outside"), Some((false, false, 3, Some(4))));
    assert_eq!(facts("inner"), None);
}

#[test]
fn literals_have_the_bits_that_llc_emits() {
    for (text, bits) in [
        ("i1 true", 1),
        ("i12 -2", 0xffe),
        ("i128 -170141183460469231731687303715884105728", 1 << 127),
        ("float 1.500000e+00", 0x3fc0_0000),
        ("float 0x7FF4000000000000", 0x7fa0_0000),
        ("half -2.0", 0xc000),
        ("half 1.000980e+00", 0x3c01),
        ("float -inf", 0xff80_0000),
        ("float +nan(0x1)", 0x7fc0_0001),
        ("float -snan(0x200000)", 0xffa0_0000),
        ("bfloat 0xR3F80", 0x3f80),
        ("double 0x400921FB54442D18", 0x4009_21fb_5444_2d18),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3fff << 112 | 1),
        ("<4 x i1> <i1 true, i1 false, i1 true, i1 true>", 0b1101),
        ("<3 x i4> splat (i4 -7)", 0x999),
        ("<{ i8, i16 }> <{ i8 1, i16 2 }>", 0x0201),
        ("ptr inttoptr (i64 4096 to ptr)", 4096),
    ] {
        assert_eq!(Constant::parse(text, None, RV64).map(|constant| constant.low_bits()), Some(bits), "{text}");
    }
}

#[test]
fn sizes_and_alignments_follow_the_target() {
    let of = |text, layout: DataLayout| {
        layout.allocation(&Parser::new(text, None).ty().unwrap()).map(|found| (found.size, found.alignment))
    };
    assert_eq!(of("{ i8, i128 }", RV64), Some((32, 16)));
    assert_eq!(of("{ i8, i128 }", DataLayout::Amdgpu), Some((24, 8)));
    assert_eq!(of("{ ptr, i64 }", DataLayout::Riscv32), Some((16, 8)));
    assert_eq!(of("[2 x <3 x float>]", DataLayout::Amdgpu), Some((32, 16)));
    assert_eq!(of("ptr addrspace(7)", DataLayout::Amdgpu), Some((32, 32)));
    assert_eq!(of("i8 addrspace(3)*", DataLayout::Amdgpu), Some((4, 4)));
    assert_eq!(of("i24", RV64), Some((4, 4)));
    assert_eq!(of("<vscale x 2 x i32>", RV64), None);
}

#[test]
fn alias_metadata_separates_what_llvm_separates() {
    let module = Module::new(SAMPLE);
    let typed = |tag| Aliasing::new(&*module, Metadata::parse(tag).as_ref(), None, None);
    let (int, float, char, first, second, foreign) = ("!5", "!6", "!7", "!8", "!9", "!{!14, !14, i64 0}");
    for (a, b, disjoint) in [
        (int, float, true),
        (int, char, false),
        (first, second, true),
        (second, int, false),
        (second, float, true),
        (second, char, false),
        (float, foreign, false),
    ] {
        assert_eq!((typed(a).is_disjoint(&typed(b)), typed(b).is_disjoint(&typed(a))), (disjoint, disjoint), "{a} {b}");
    }
    let scoped =
        |own, other| Aliasing::new(&*module, None, Metadata::parse(own).as_ref(), Metadata::parse(other).as_ref());
    assert!(scoped("!{!11}", "!{}").is_disjoint(&scoped("!{}", "!{!11, !12}")));
    assert!(!scoped("!{!11, !12}", "!{}").is_disjoint(&scoped("!{}", "!{!11}")));
}

#[test]
fn other_definitions_become_declarations() {
    let module = Module::new(SAMPLE);
    assert_eq!(module.definitions().collect::<Vec<_>>(), ["f", "two words", ""]);
    let rest = Module::new(module.with_only(|name| name == "f"));
    assert_eq!(rest.definitions().collect::<Vec<_>>(), ["f"]);
    for name in ["two words", "other_name", "third_name"] {
        assert!(rest.signature(name).unwrap().is_variadic && rest.body(name).is_none(), "{name}");
    }
    assert_eq!(rest.initializer("links", RV64).unwrap().relocations.len(), 1);
    let declared = Module::new(module.with_only(|_| false));
    assert_eq!(declared.signature("f"), Some(&Signature { is_local: false, ..module.signature("f").unwrap().clone() }));
}

#[test]
fn a_local_function_that_loses_its_caller_is_still_compiled() {
    let rest = "void @a() { ret void }\ndefine internal void @b() { ret void }\n";
    let module = Module::new(format!("define internal {rest}define void @c() {{\n  call void @a()\n  ret void\n}}\n"));
    assert_eq!(module.with_only(|name| name != "c"), format!("define dso_local {rest}declare void @c()\n"));
}

#[test]
fn the_target_can_be_taken_out() {
    let rest = Module::new(Module::new(SAMPLE).without_target().unwrap());
    let attributes = &rest.signature("f").unwrap().attributes;
    assert_eq!((rest.text().contains("riscv64"), attributes.string("target-features")), (false, None));
    assert_eq!((attributes.string("interrupt"), rest.without_target()), (Some("machine"), None));
}

#[test]
fn carriage_returns_and_a_byte_order_mark_change_nothing() {
    let (plain, saved) = (Module::new(SAMPLE), Module::new(SAMPLE.replace('\n', "\r\n")));
    assert!(saved.definitions().eq(plain.definitions()));
    assert_eq!(saved.body("f").unwrap().calls, plain.body("f").unwrap().calls);
    let marked = Module::new("\u{feff}define void @f() {\n  ret void\n}");
    assert_eq!(marked.definitions().collect::<Vec<_>>(), ["f"]);
}

#[test]
fn damaged_and_explosive_text_is_read_without_a_panic() {
    for cut in (0..SAMPLE.len()).step_by(7) {
        invariants::check(&SAMPLE[..cut]);
        invariants::check(&format!("{}é{}", &SAMPLE[..cut], &SAMPLE[cut + 1..]));
    }
    let doubling: String = (0..90).map(|n| format!("%t{n} = type {{ %t{0}, %t{0} }}\n", n + 1)).collect();
    let module = Module::new(format!(
        "{doubling}%t90 = type i8\n%self = type {{ %self }}\n@a = global %t60 undef\n@b = global %self undef\n@c = global {}",
        "[1 x ".repeat(100_000)
    ));
    assert_eq!(["a", "b", "c"].map(|name| module.variable(name)), [None; 3]);
}

#[test]
fn a_stray_line_does_not_swallow_the_next_function() {
    let module = Module::new("defined elsewhere\ndefine void @f() {\n  ret void\n}\n".to_owned());
    assert_eq!(module.definitions().collect::<Vec<_>>(), ["f"]);
}
