//! Each pass finishes, and its output verifies.

crate::suite! {
    Verifier;
    fold_masks: FoldMasks, 400;
    i1_copies: I1Copies, 200;
    exec_masking: ExecMasking, 200;
    remat: Remat, 100;
}
