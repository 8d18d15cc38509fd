//! LLVM's tools take long flags with one dash, and so do we. Those that we do not have go to llc.

use std::ffi::OsString;

use clap::Command;

/// llc's options whose value is commonly given after a space.
const WITH_VALUE: [&str; 8] =
    ["o", "x", "filetype", "code-model", "relocation-model", "regalloc", "frame-pointer", "load"];
/// How alike a word and one of our flags must be for it to be taken for a typing error.
const TYPO_LIKENESS: f64 = 0.92;

/// Rewrites `-mtriple=x` as `--mtriple=x`, for the flags that the subcommand has. Values are left alone.
pub(super) fn with_double_dashes(mut command: &Command, words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let words: Vec<_> = words.into_iter().collect();
    let has_llc = words
        .iter()
        .flat_map(|word| word.to_str())
        .any(|word| matches!(word.trim_start_matches('-').split('=').next(), Some("llc" | "replay")));
    let mut words = words.into_iter();
    let mut out: Vec<_> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        if text == "--" {
            out.push(word);
            break;
        }
        command = command.find_subcommand(text).unwrap_or(command);
        let Some(flag) = text.strip_prefix('-').map(|flag| flag.strip_prefix('-').unwrap_or(flag)) else {
            out.push(word);
            continue;
        };
        let name = flag.split('=').next().unwrap_or(flag);
        let is_long = |arg: &&clap::Arg| {
            arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
        };
        let long = command.get_arguments().find(is_long);
        let short = command.get_arguments().find(|arg| arg.get_short().is_some_and(|short| flag.chars().eq([short])));
        let wants_value =
            long.or(short).is_some_and(|arg| arg.get_action().takes_values() && !arg.is_require_equals_set())
                && name == flag;
        let longs = || command.get_arguments().filter_map(clap::Arg::get_long);
        let is_ours = long.or(short).is_some()
            || matches!(name, "h" | "help" | "v" | "")
            || name.strip_prefix('j').is_some_and(|count| count.parse::<u32>().is_ok())
            || longs().any(|own| strsim::jaro_winkler(own, name) > TYPO_LIKENESS && own.len().abs_diff(name.len()) < 3);
        if has_llc && !is_ours && longs().any(|own| own == "llc-flag") {
            let value = WITH_VALUE.contains(&flag).then(|| words.next()).flatten();
            out.push(
                format!("--llc-flag=-{flag}{}", value.map_or(String::new(), |value| format!("={}", value.display())))
                    .into(),
            );
            continue;
        }
        // An unknown word is doubled too, so that the error names it and suggests another.
        let starts_with_short =
            command.get_arguments().any(|arg| arg.get_short().is_some_and(|short| name.starts_with(short)));
        let doubles = long.is_some()
            || text.starts_with("--")
            || (name.len() > 1 && (!starts_with_short || name.len() > 3 && name.contains('-')));
        out.push(if doubles { format!("--{flag}").into() } else { word });
        out.extend(wants_value.then(|| words.next()).flatten());
    }
    out.extend(words);
    out
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn flags_are_doubled_and_values_are_not() {
        let words =
            "mirsmith opt -mtriple riscv64 -mattr -mcpu -run-pass=none -o -mcpu - -- -mattr".split(' ').map(Into::into);
        let words = super::with_double_dashes(&crate::cli::Cli::command(), words).join(" ".as_ref());
        assert_eq!(words, "mirsmith opt --mtriple riscv64 --mattr -mcpu --run-pass=none -o -mcpu - -- -mattr");
    }

    #[test]
    fn other_flags_go_to_llc_but_typing_errors_do_not() {
        let words = "mirsmith check -O0 -llc l -code-model medium -j2 --baselin b -o - -stress-regalloc=2 a.ll"
            .split(' ')
            .map(Into::into);
        assert_eq!(
            super::with_double_dashes(&crate::cli::Cli::command(), words).join(" ".as_ref()),
            "mirsmith check --llc-flag=-O0 --llc l --llc-flag=-code-model=medium -j2 --baselin b --llc-flag=-o=- --llc-flag=-stress-regalloc=2 a.ll"
        );
    }
}
