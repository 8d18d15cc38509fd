//! What a pass says that it preserved equals a fresh computation, and "unchanged" is true.

crate::suite! {
    Analyses;
    fold_masks: FoldMasks, 400;
    i1_copies: I1Copies, 200;
    exec_masking: ExecMasking, 200;
    remat: Remat, 100;
}
