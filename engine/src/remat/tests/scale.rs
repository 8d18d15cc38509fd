//! Graphs on which recursion, or a walk of every path, would not finish.

use super::{analyse, copy_all};

/// Copies the whole graph of `%last` to its user and rolls that back. Returns how many copies it made.
fn copy_and_roll_back(definitions: &str, last: usize) -> usize {
    let entry = "bb.0:\n%0:sreg_32 = S_MOV_B32 1";
    let mut remat = analyse(&format!("{entry}\n{definitions}bb.1:\nS_NOP 0, implicit %{last}\nS_ENDPGM 0"));
    let (originals, [_, bottom]) = (remat.candidates().len(), remat.all_regions());
    let (rollbacker, before) = (remat.attach_rollbacker(), remat.function.to_string());
    remat.rematerialize_to_region(remat.candidates().next_back().unwrap(), bottom, copy_all).unwrap();
    remat.verified();
    assert_eq!(remat.sizes(), [0, originals + 1]);
    remat.rollback(&rollbacker);
    assert!(remat.function.to_string() == before);
    remat.candidates().len() - originals
}

#[test]
fn a_chain_100_000_deep_fits_a_small_stack() {
    const DEPTH: usize = 100_000;
    let chain: String = (1..DEPTH).map(|reg| format!("%{reg}:sreg_32 = S_BREV_B32 %{}\n", reg - 1)).collect();
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || copy_and_roll_back(&chain, DEPTH - 1));
    assert_eq!(thread.unwrap().join().unwrap(), DEPTH);
}

#[test]
fn a_ladder_of_1_000_diamonds_is_copied_once() {
    const DIAMONDS: usize = 1_000;
    let diamond = |top: usize| {
        let [left, right, bottom] = [1, 2, 3].map(|offset| top + offset);
        format!(
            "%{left}:sreg_32 = S_BREV_B32 %{top}
             %{right}:sreg_32 = S_SEXT_I32_I8 %{top}
             %{bottom}:sreg_32 = S_MUL_I32 %{left}, %{right}\n"
        )
    };
    let ladder: String = (0..DIAMONDS).map(|index| diamond(3 * index)).collect();
    assert_eq!(copy_and_roll_back(&ladder, 3 * DIAMONDS), 3 * DIAMONDS + 1);
}
