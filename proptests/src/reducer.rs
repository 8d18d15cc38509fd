//! Every candidate verifies, and the result is interesting, no larger, a fixpoint, and the same at any batch size.

crate::suite! {
    ReducerValid;
    reduce: Reduce, 24;
}
