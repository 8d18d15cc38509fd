//! Small cases: ours, and those on which LLVM's passes fail.

use std::fmt::Write;

use super::*;

#[test]
fn rewrites_match_their_snapshots() {
    let mut fired = Guards::TOO_FAR;
    for (name, module, pass) in cases() {
        let mut text = String::new();
        for input in module.functions() {
            assert_eq!(verify(input, Rules::Llvm), [], "{input}");
            let (run, compared) = run_and_judge(&pass, input);
            assert!(compared, "{} cannot be run", input.name());
            fired |= run.guards;

            let guards: String = run.guards.iter_names().map(|(name, _)| format!(" [{name}]")).collect();
            writeln!(text, "{}:{}{guards}", input.name(), if run.changed { "" } else { " unchanged" }).unwrap();
            writeln!(text, "{}", diff(input, &run.output)).unwrap();
        }
        testing::snapshot("passes", &name, &text);
    }
    assert_eq!(fired, Guards::all(), "each guard needs a case");
}

#[test]
fn known_bugs_of_llvm_are_not_ours() {
    let mut checked = 0;
    for path in testing::mir_files(&testing::repository("corpus/known")) {
        let name = path.file_name().unwrap().to_string_lossy();
        let passes = [("prera-", EXEC_MASKING), ("i1-", I1_COPIES), ("peep-", FOLD_MASKS), ("peep19-", FOLD_MASKS)];
        let Some((_, pass)) = passes.iter().find(|row| name.starts_with(row.0)) else { continue };
        for input in read(&path).0.functions() {
            assert!(run_and_judge(pass, input).1, "{name} cannot be run");
            checked += 1;
        }
    }
    println!("{checked} known bugs are clean");
    assert!(checked >= 15);
}

#[test]
fn a_select_too_far_from_its_branch_stays() {
    let body = |distance| {
        let filler = "S_NOP 0\n".repeat(distance);
        format!(
            "bb.0:\n%0:sreg_64_xexec = S_MOV_B64 5\n%1:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %0, implicit $exec\n\
             {filler}bb.1:\nV_CMP_NE_U32_e32 1, %1, implicit-def $vcc, implicit $exec\n\
             $vcc = S_AND_B64 $exec, $vcc, implicit-def dead $scc\nS_CBRANCH_VCCZ %bb.2, implicit $vcc\nbb.2:\nS_ENDPGM 0"
        )
    };
    let run = |distance| run(EXEC_MASKING, &testing::function(testing::amdgpu("gfx900", 22), &body(distance)));
    let (near, far) = (run(1000), run(3000));
    assert_eq!((near.changed, near.guards), (true, Guards::empty()));
    assert_eq!((far.changed, far.guards), (false, Guards::TOO_FAR));
}

#[test]
#[ignore = "needs MIRSMITH_LLVM_TESTS"]
fn llvm_tests_are_rewritten_rightly() {
    let (mut functions, mut changed) = (0, 0);
    for test in testing::llvm_tests("CodeGen") {
        let Ok(module) = Module::parse(&test.text, test.target) else { continue };
        for input in module.functions() {
            for pass in crate::passes::BUILT_IN {
                let mut output = input.clone();
                match Pipeline::parse(pass.name).unwrap().run_checked(&mut output) {
                    Err(crate::passes::PassError::Refused(_)) => {}
                    Ok(false) => functions += 1,
                    Ok(true) if !verify(input, Rules::Llvm).is_empty() => {}
                    result => {
                        let fault =
                            result.map_err(|error| error.to_string()).and(judge(pass.name, input, &output)).err();
                        assert_eq!(fault, None, "{} on {} in {}", pass.name, input.name(), test.path.display());
                        (functions, changed) = (functions + 1, changed + 1);
                    }
                }
            }
        }
    }
    println!("{functions} runs on LLVM's tests, {changed} with a change, no finding");
    assert!(changed > 1000);
}
