//! After each operation of the rematerializer, dependencies come before their users and its records match the function.

crate::suite! {
    RematOrder;
    remat: Remat, 200;
}
