//! Each pass's output does all that its input does.

crate::suite! {
    Behaviour;
    fold_masks: FoldMasks, 400;
    i1_copies: I1Copies, 200;
    exec_masking: ExecMasking, 200;
    remat: Remat, 100;
}
