use crate::mir::Module;
use crate::testing;

const SYNTAX: &str = r#"--- |
  define void @f(ptr %p) { ret void }
...
---
name: 'a b'
tracksRegLiveness: true
registers:
  - { id: 3, class: vgpr_32, preferred-register: '$vgpr1', flags: [ WWM_REG ] }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%3' }
someFutureKey:
  nested: [ 1, { two: 2 } ]
body: |
  bb.0.entry (align 16):
    successors: %bb.2(0x80000000)
    liveins: $vgpr0_vgpr1:0x0000000000000003
    undef %wide.sub0:vreg_64 = nuw COPY killed $vgpr0, debug-location !9
    %7:_(<2 x s16>) = G_IMPLICIT_DEF
    %8:vgpr(s32) = G_CONSTANT i32 -1
    %9:vreg_64 = REG_SEQUENCE %3, %subreg.sub0, undef %never:vgpr_32, %subreg.sub1
    frame-setup CFI_INSTRUCTION offset $vgpr0, -8
    DBG_VALUE %3, $noreg, !4, !DIExpression(DW_OP_plus_uconst, 4)
    INLINEASM &"a, \22b\22 ; c", 0, def %3:vgpr_32, %3(tied-def 2)
    BUNDLE implicit-def $sgpr0 {
      $sgpr0 = S_MOV_B32 target-flags(amdgpu-rel32-lo) @f + 4
      S_NOP 0, implicit internal $sgpr0
    }
    $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, CustomRegMask($vcc_lo,$vgpr8), csr_amdgpu
    S_NOP %stack.0 :: (volatile "amdgpu-noclobber" load store syncscope("agent") seq_cst (s32) on %ir.p + 4, align 2, !tbaa !1, addrspace 1), (load unknown-size)

  bb.2:
    S_ENDPGM 0
...
"#;

#[test]
fn every_kind_of_syntax_prints_back_as_it_was() {
    assert_eq!(Module::parse(SYNTAX, testing::amdgpu("gfx900", 22)).unwrap().to_string(), SYNTAX);
}

#[test]
fn no_prefix_or_gap_of_a_file_makes_the_reader_panic() {
    let target = testing::amdgpu("gfx900", 22);
    for cut in 0..SYNTAX.len() {
        for text in [SYNTAX[..cut].to_owned(), format!("{}é{}", &SYNTAX[..cut], &SYNTAX[cut + 1..])] {
            if let Err(error) = Module::parse(&text, target) {
                assert!(error.line() <= text.lines().count() + 1 && error.render("f").ends_with('^'), "{error}");
            }
        }
    }
}

#[test]
fn an_unknown_key_keeps_the_lines_of_its_scalar_that_look_like_comments() {
    let target = testing::amdgpu("gfx900", 22);
    let print = |text: &str| Module::parse(text, target).unwrap().to_string();
    for (value, expected) in
        [("|\n #x\n    a\n\n  b", r##""#x\n   a\n\n b\n""##), ("'a\n  #b'", "'a #b'"), ("[ 1 ]\n  # note\n", "[ 1 ]")]
    {
        let printed = print(&format!("name: f\nnotes: {value}\n"));
        assert!(printed.contains(&format!("\nnotes: {expected}\n")), "{printed}");
        assert_eq!(print(&printed), printed);
    }
}

#[test]
fn the_implicit_vcc_of_wave32_prints_as_llc_can_read_it() {
    let body = "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc_lo, implicit $exec\nS_NOP 0, implicit $vcc_lo";
    let text = testing::function(testing::amdgpu("gfx1030", 22), body).to_string();
    assert!(text.contains("implicit-def $vcc, implicit $exec\n    S_NOP 0, implicit $vcc_lo\n"), "{text}");
}

/// Metadata without a number prints as its address.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("<0x");
    parts.next().into_iter().chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit()))).collect()
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn llc_reads_our_print_of_llvm_tests_as_it_reads_the_originals() {
    let (mut accepted, mut failures) = (0, Vec::new());
    for test in testing::llvm_tests("") {
        let ours = Module::parse(&test.text, test.target);
        let through_llc = |text: &str| {
            let printed = testing::llc(test.target, &["-run-pass=none"], text)?;
            let named_by_file = |line: &&str| line.contains("; ModuleID") || line.contains("source_filename");
            Ok::<_, String>(without_addresses(
                &printed.lines().filter(|line| !named_by_file(line)).collect::<Vec<_>>().join("\n"),
            ))
        };
        let Ok(expected) = through_llc(&test.text) else { continue };
        accepted += 1;
        let problem = match ours.map(|module| through_llc(&module.to_string())) {
            Err(error) => error.to_string(),
            Ok(Err(stderr)) => stderr.lines().take(3).collect::<Vec<_>>().join("\n"),
            Ok(Ok(actual)) if actual == expected => continue,
            Ok(Ok(actual)) => format!("{:?}", expected.lines().zip(actual.lines()).find(|(a, b)| a != b)),
        };
        failures.push(format!("{}: {problem}", test.path.display()));
    }
    println!("{accepted} files accepted by llc, {} differ", failures.len());
    assert!(accepted > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
