//! A rollback restores the printed function byte for byte.

crate::suite! {
    Rollback;
    remat: Remat, 200;
}
