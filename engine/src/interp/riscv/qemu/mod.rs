//! Comparisons with QEMU.
