//! LLVM's tools take long flags with one dash, and so do we.

use std::ffi::OsString;

use clap::Command;

/// Rewrites `-mtriple=x` as `--mtriple=x`, for the flags that the subcommand has. Values are left alone.
pub(super) fn with_double_dashes(mut command: &Command, words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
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
        // An unknown word is doubled too, so that the error names it and suggests another.
        let starts_with_short =
            command.get_arguments().any(|arg| arg.get_short().is_some_and(|short| name.starts_with(short)));
        let doubles =
            long.is_some() || (name.len() > 1 && (!starts_with_short || name.len() > 3 && name.contains('-')));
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
}
