//! Integer and floating-point operations at any width, with undefined bits. It knows no target.
