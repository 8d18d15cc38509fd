//! A function, printed and read again, is the same.

crate::suite! {
    Roundtrip;
    generated: Roundtrip, 400;
}
