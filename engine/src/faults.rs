//! Deliberate bugs, which show that the oracles can catch something.
//!
//! They exist only with the feature `planted-faults`, and then `MIRSMITH_FAULT` names the one that is on.

/// Whether the planted fault `name` is switched on. `docs/planted-faults.md` lists the names.
#[cfg(feature = "planted-faults")]
pub(crate) fn planted(name: &'static str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::var("MIRSMITH_FAULT").unwrap_or_default());
    *CHOSEN == name
}

#[cfg(not(feature = "planted-faults"))]
#[inline(always)]
pub(crate) const fn planted(_name: &'static str) -> bool {
    false
}
