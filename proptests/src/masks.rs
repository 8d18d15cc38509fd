//! Reducing a register mask only ever clears bits, in the candidate alone.

crate::suite! {
    MaskMonotonic;
    reduce: Reduce, 24;
}
