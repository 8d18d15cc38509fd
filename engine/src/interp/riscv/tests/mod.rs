mod platform;
mod qemu;

use crate::generate::{Form, Recipe, Shape};
use crate::interp::{self, Equivalence, Settings, Stop, Symptom};
use crate::llvm::LlcFlags;
use crate::mir::{Function, Module};
use crate::target::Target;
use crate::testing;

/// A function from `header` keys and instructions separated by `;`. It returns unless they end otherwise.
fn function_with(header: &str, code: &str) -> Function {
    let end = if code.contains("PseudoRET") { "" } else { "; PseudoRET implicit $x10" };
    let body: String = format!("{code}{end}").split(';').map(|line| format!("    {}\n", line.trim())).collect();
    let text = format!(
        "name: f\ntracksRegLiveness: true\n{header}\nbody: |\n  bb.0:\n    liveins: $x10, $x11, $x12, $v8\n{body}"
    );
    testing::parse(testing::riscv(22), &text)
}

fn function(code: &str) -> Function {
    function_with("", code)
}

/// The values that the function returns, one for each word.
fn returned(code: &str) -> Result<Vec<String>, Stop> {
    let lines = interp::run(&function(code), &Settings::default(), false).outcome?;
    let values = lines.iter().filter(|line| line.contains("register operand"));
    Ok(values.map(|line| line.rsplit(" = 0x").next().unwrap().to_owned()).collect())
}

#[track_caller]
fn assert_returns(code: &str, expected: &[&str]) {
    assert_eq!(returned(code).unwrap(), expected);
}

/// How `after` differs, if it does. The comparison must be conclusive.
#[track_caller]
fn symptom(before: &Function, after: &Function) -> Option<Symptom> {
    match interp::refines(before, after, &Settings::default()) {
        Equivalence::Refines => None,
        Equivalence::Differs(witness) => Some(witness.symptom),
        Equivalence::Inconclusive(stop) => panic!("{stop}"),
    }
}

fn is_inconclusive(before: &str, after: &str) -> bool {
    matches!(interp::refines(&function(before), &function(after), &Settings::default()), Equivalence::Inconclusive(_))
}

#[test]
fn conditional_zeroing_follows_the_condition() {
    let select =
        |opcode, condition| format!("$x5 = ADDI $x0, 9; $x6 = ADDI $x0, {condition}; $x10 = {opcode} $x5, $x6");
    assert_returns(&select("CZERO_EQZ", 0), &["0000000000000000"]);
    assert_returns(&select("CZERO_EQZ", 2), &["0000000000000009"]);
    assert_returns(&select("CZERO_NEZ", 0), &["0000000000000009"]);
    assert_returns(&select("CZERO_NEZ", 2), &["0000000000000000"]);
}

#[test]
fn the_shadow_is_exact_through_logic_and_shifts() {
    assert_returns(
        "$x5 = IMPLICIT_DEF; $x5 = ANDI $x5, 255; $x5 = SLLI $x5, 8; $x10 = ORI $x5, 1793",
        &["000000000000??01"],
    );
    assert_returns("$x5 = IMPLICIT_DEF; $x5 = ANDI $x5, 15; $x10 = SRLI $x5, 4", &["0000000000000000"]);
}

#[test]
fn a_violated_flag_undefines_the_result() {
    let with = |flag| format!("$x5 = ADDI $x0, -1; $x10 = {flag} ADD $x5, $x5");
    assert_returns(&with("nsw"), &["fffffffffffffffe"]);
    assert_returns(&with("nuw"), &["????????????????"]);
}

#[test]
fn fast_math_frees_only_what_a_rewrite_can_change() {
    let quotient = |flag, by| {
        format!(
            "$x5 = ADDI $x0, 6; $x6 = ADDI $x0, {by}; $f0_d = FCVT_D_L $x5, 0; $f1_d = FCVT_D_L $x6, 0;
             $f0_d = {flag} FDIV_D $f0_d, $f1_d, 0; $x10 = FMV_X_D $f0_d"
        )
    };
    assert_returns(&quotient("reassoc contract", 2), &["4008000000000000"]);
    assert_returns(&quotient("arcp", 7), &["????????????????"]);
    assert_returns(&quotient("", 0), &["7ff0000000000000"]);
    assert_returns(&quotient("ninf", 0), &["????????????????"]);
}

#[test]
fn policies_decide_the_tail_and_the_inactive_elements() {
    let run = |operation: &str| {
        format!(
            "%ones:vrnov0 = PseudoVMV_V_I_M1 $noreg, 1, -1, 4, 0; $v0 = PseudoVMV_V_I_M1 $noreg, 5, -1, 3, 0;
             $v8 = {operation}; PseudoRET implicit $v8"
        )
    };
    let masked = |passthru, policy| run(&format!("PseudoVADD_VI_M1_MASK {passthru}, %ones, 2, $v0, 3, 4, {policy}"));
    assert_returns(&masked("%ones", 0), &["0001000300010003", "0001000100010001"]);
    assert_returns(&masked("%ones", 1), &["????000300010003", "????????????????"]);
    assert_returns(&masked("%ones", 2), &["00010003????0003", "0001000100010001"]);
    assert_returns(&masked("$noreg", 0), &["????0003????0003", "????????????????"]);
    assert_returns(&run("PseudoVADD_VI_MF2 %ones, %ones, 2, 1, 4, 0"), &["0001000100010003", "????????????????"]);
    assert_returns(
        &run("PseudoVREDSUM_VS_M1_E16 %ones, %ones, %ones, 0, 4, 1"),
        &["????????????0001", "????????????????"],
    );
}

#[test]
fn after_vsetvli_insertion_the_state_decides() {
    let before = function("$v8 = PseudoVADD_VI_M1 $v8, $v8, 1, 2, 5, 0; PseudoRET implicit $v8");
    let after = |setup: &str| {
        function(&format!(
            "{setup}; $v8 = PseudoVADD_VI_M1 $v8, $v8, 1, 2, 5, 0, implicit $vl, implicit $vtype; PseudoRET implicit $v8"
        ))
    };
    let set = |avl, vtype| format!("dead $x0 = PseudoVSETIVLI {avl}, {vtype}, implicit-def $vl, implicit-def $vtype");
    assert_eq!(symptom(&before, &after(&set(2, 16))), None);
    assert_eq!(symptom(&before, &after(&set(3, 16))), Some(Symptom::Value));
    assert_eq!(symptom(&before, &after(&set(2, 80))), Some(Symptom::Value));
    assert_eq!(symptom(&before, &after(&set(2, 29))), Some(Symptom::Trap));
    assert_eq!(symptom(&before, &after("$x5 = COPY $x0")), Some(Symptom::Trap));
}

#[test]
fn an_expanded_vmset_ignores_its_sources() {
    let code = "dead $x0 = PseudoVSETIVLI 8, 192, implicit-def $vl, implicit-def $vtype;
        $v8 = VMXNOR_MM undef $v8, undef $v8, implicit $vl, implicit $vtype; PseudoRET implicit $v8";
    assert_returns(code, &["??????????????ff", "????????????????"]);
}

#[test]
fn noreg_is_an_undefined_source() {
    let code = "$v8 = PseudoVAND_VI_M1 $noreg, $noreg, 15, 1, 6, 0; PseudoRET implicit $v8";
    assert_returns(code, &["000000000000000?", "????????????????"]);
}

#[test]
fn leftovers_in_a_dead_register_are_undefined() {
    let code = |flag| format!("$v9 = COPY $v8; $v10 = COPY {flag} $v9; PseudoRET implicit $v8m2");
    assert!(!returned(&code("")).unwrap()[2].contains('?'));
    assert_eq!(returned(&code("killed")).unwrap()[2], "????????????????");
}

#[test]
fn a_call_clobbers_what_its_mask_does_not_preserve() {
    let keep_in = |reg| {
        function(&format!("{reg} = COPY $x11; PseudoCALL &g, csr_ilp32d_lp64d, implicit-def $x1; $x10 = COPY {reg}"))
    };
    assert_eq!(symptom(&keep_in("%0:gpr"), &keep_in("$x9")), None);
    assert_eq!(symptom(&keep_in("%0:gpr"), &keep_in("$x5")), Some(Symptom::Value));
}

#[test]
fn a_lowered_frame_must_restore_the_callers_registers() {
    let object = "stack:\n  - { id: 0, size: 8, alignment: 8 }";
    let before = function_with(
        object,
        "SD $x11, %stack.0, 0; $x10 = LD %stack.0, 0; $x11 = ADDI %stack.0, 0; PseudoRET implicit $x10, implicit $x11",
    );
    let after = |offset, epilogue| {
        function(&format!(
            "$x2 = frame-setup ADDI $x2, -16; SD $x11, $x2, {offset}; $x10 = LD $x2, {offset}; $x11 = COPY $x2;
             {epilogue}; PseudoRET implicit $x10, implicit $x11"
        ))
    };
    assert_eq!(symptom(&before, &after(8, "$x2 = ADDI $x2, 16")), None);
    assert_eq!(symptom(&before, &after(-8, "$x2 = ADDI $x2, 16")), Some(Symptom::Trap));
    assert_eq!(symptom(&before, &after(8, "$x2 = ADDI $x2, 32")), Some(Symptom::Value));
    assert_eq!(symptom(&before, &after(8, "$x2 = ADDI $x2, 16; $x9 = COPY $x10")), Some(Symptom::Value));
    let outside = function_with(object, "$x10 = LD %stack.0, 4");
    assert!(matches!(interp::run(&outside, &Settings::default(), false).outcome, Err(Stop::Undefined(_))));
}

#[test]
fn only_a_volatile_load_must_keep_its_size() {
    let load = |opcode, promise| function(&format!("$x10 = {opcode} $x11, 0 :: ({promise}); $x10 = ADDIW $x10, 0"));
    assert_eq!(symptom(&load("LD", "load (s64)"), &load("LW", "load (s32)")), None);
    assert_eq!(
        symptom(&load("LD", "volatile load (s64)"), &load("LW", "volatile load (s32)")),
        Some(Symptom::Volatile)
    );
}

#[test]
fn disputed_rewrites_decide_nothing() {
    let load = |avl| format!("%v:vr, %n:gpr = PseudoVLE8FF_V_M1 $noreg, $x11, {avl}, 3, 0; $x10 = COPY %n");
    assert!(is_inconclusive(&load(8), &load(4)));
    assert_eq!(symptom(&function(&load(4)), &function(&load(8))), Some(Symptom::Value));
}

#[test]
fn pointers_sometimes_overlap() {
    let (load, store) = ("$x5 = LD $x11, 0 :: (load (s64))", "SD $x12, $x10, 0 :: (store (s64))");
    let [before, after] = [[load, store], [store, load]].map(|[a, b]| function(&format!("{a}; {b}; $x10 = COPY $x5")));
    assert!(matches!(
        interp::refines(&before, &after, &Settings { states: 32, ..Settings::default() }),
        Equivalence::Differs(_)
    ));
}

#[test]
fn the_halves_of_a_symbol_add_up() {
    let before = function("$x10 = PseudoLLA @g + 2052");
    let after = |offset| {
        function(&format!(
            "$x5 = LUI target-flags(riscv-hi) @g + {offset}; $x10 = ADDI $x5, target-flags(riscv-lo) @g + 2052"
        ))
    };
    assert_eq!(symptom(&before, &after(2052)), None);
    assert_eq!(symptom(&before, &after(0)), Some(Symptom::Value));
}

/// The first stage is the generator's output; each later one is what llc makes of it up to that pass.
#[test]
#[ignore = "needs llc-22"]
fn every_stage_of_the_pipeline_can_be_compared() {
    let target = testing::riscv(22);
    let recipe = Recipe { target, pass: "", form: Form::Ssa, shape: Shape::Pipeline };
    let inputs: Vec<_> = (0..testing::count(100) as u64).map(|index| recipe.nth(1, index)).collect();
    for stage in ["twoaddressinstruction", "riscv-insert-vsetvli", "prologepilog", "riscv-expand-pseudo"] {
        let (mut compiled, mut same, mut different) = (0, 0, 0);
        for batch in inputs.chunks(25) {
            let text: String = batch.iter().map(Function::to_string).collect();
            let flags = ["-start-before=riscv-opt-w-instrs", &format!("-stop-after={stage}")];
            let Ok(output) = testing::llc(target, &flags, &text) else { continue };
            compiled += batch.len();
            for (before, after) in batch.iter().zip(&Module::parse(&output, target).unwrap().functions) {
                match interp::refines(before, after, &Settings::default()) {
                    Equivalence::Refines => same += 1,
                    Equivalence::Differs(_) => different += 1,
                    Equivalence::Inconclusive(stop) => println!("{} after {stage}: {stop}", before.name),
                }
            }
        }
        println!("after {stage}: {same} of {compiled} refine, {different} differ");
        // The rest is for llc's own bugs.
        assert!(compiled > 0 && same * 100 >= compiled * 90);
    }
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn every_known_miscompile_differs() {
    let mut checked = 0;
    for path in testing::mir_files(&testing::repository("corpus/known/riscv")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let field = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap().split_whitespace();
        if field("# kind:").next() != Some("miscompile") {
            continue;
        }
        let flags = LlcFlags::from_words(field("# args:"));
        for release in field("# llc:") {
            let target = Target::from_spec(&flags.spec(release.parse::<u32>().unwrap()).unwrap()).unwrap();
            let output =
                testing::llc(target, &[&format!("-run-pass={}", flags.run_pass.as_ref().unwrap())], &text).unwrap();
            let [mut before, mut after] = [&text, &output].map(|text| Module::parse(text, target).unwrap().functions);
            // What a pass moves to new functions is joined to its caller by a later layer, which has its own tests.
            if after.len() > before.len() {
                continue;
            }
            let (before, after) = (before.remove(0), after.remove(0));
            let verdict = interp::refines(&before, &after, &Settings { states: 16, ..Settings::default() });
            assert!(matches!(verdict, Equivalence::Differs(_)), "{} on LLVM {release}: {verdict:?}", path.display());
            assert!(matches!(interp::refines(&before, &before, &Settings::default()), Equivalence::Refines));
            checked += 1;
        }
    }
    assert!(checked > 0);
}
