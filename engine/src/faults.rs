//! Deliberate bugs, which show that the oracles can catch something.
//!
//! They exist only with the feature `planted-faults`, and then `MIRSMITH_FAULT` lists those that are on, with commas.

/// Whether the planted fault `name` is switched on. `scripts/planted-faults.tsv` lists the names.
#[cfg(feature = "planted-faults")]
pub(crate) fn planted(name: &'static str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::var("MIRSMITH_FAULT").unwrap_or_default());
    !CHOSEN.is_empty() && CHOSEN.split(',').any(|chosen| chosen == name)
}

#[cfg(not(feature = "planted-faults"))]
#[inline(always)]
pub(crate) const fn planted(_name: &'static str) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::testing::{files_with_extension, repository};

    #[test]
    fn the_table_lists_exactly_the_faults_in_the_source() {
        let sources = files_with_extension(&repository("engine/src"), "rs");
        let source: String = sources.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
        let planted: BTreeSet<_> =
            source.split("planted(\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        let table = std::fs::read_to_string(repository("scripts/planted-faults.tsv")).unwrap();
        let rows = table.lines().filter(|line| !line.starts_with('#'));
        assert_eq!(planted, rows.filter_map(|line| line.split('\t').next()).collect());
    }
}
