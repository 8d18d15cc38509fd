//! On generated functions, every output verifies and refines its input.

use super::*;

fn check(pass: &str, recipes: Vec<Recipe<'static>>) {
    let (mut functions, mut changed, mut compared) = (0, 0, 0);
    for input in batches(recipes, testing::count(600)).flatten() {
        let (run, was_compared) = run_and_judge(pass, &input);
        functions += 1;
        changed += usize::from(run.changed);
        compared += usize::from(was_compared);
    }
    println!("{pass}: {functions} functions, {changed} changed, {compared} compared, no finding");
    assert!(changed * 3 > functions && compared * 10 > functions * 8);
}

#[test]
fn fold_masks_is_right() {
    check(FOLD_MASKS, recipes(FOLD_MASKS, [18, 19, 22].map(testing::riscv)));
}

#[test]
fn i1_copies_is_right() {
    check(I1_COPIES, amdgpu_recipes(I1_COPIES));
}

#[test]
fn exec_masking_is_right() {
    check(EXEC_MASKING, amdgpu_recipes(EXEC_MASKING));
}

#[test]
fn mutants_of_our_cases_are_right() {
    let mut guards = Guards::empty();
    for (pass, mutants) in mutants(testing::count(600)) {
        mutants.iter().for_each(|mutant| guards |= run_and_judge(&pass, mutant).0.guards);
    }
    assert!(guards.iter().count() >= 10, "{guards:?}");
}
