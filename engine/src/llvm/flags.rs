//! An llc command line, from a RUN line or from the user.

use super::{Cut, Invocation, LlcPasses, Stage};
use crate::target::{Arch, Release, Target, TargetSpec};

/// The option that stands for every way of turning llc's verifier off.
pub(super) const NO_VERIFIER: &str = "-verify-machineinstrs=0";

/// Options that only choose what llc prints or where. We choose that ourselves.
#[rustfmt::skip]
const OUTPUT_OPTIONS: [&str; 16] = [
    "o", "x", "filetype", "simplify-mir", "asm-verbose", "show-mc-encoding", "M", "debug", "debug-only", "debug-pass",
    "debug-pass-manager", "stats", "stats-json", "time-passes", "info-output-file", "split-dwarf-output",
];
const OUTPUT_PREFIXES: [&str; 3] = ["print-", "pass-remarks", "time-trace"];

/// The flags that decide what llc does to a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LlcFlags {
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub attrs: Option<String>,
    pub abi: Option<String>,
    /// `-run-pass`, joined by commas.
    pub run_pass: Option<String>,
    pub passes: Option<String>,
    pub start: Option<Cut>,
    pub stop: Option<Cut>,
    /// All others, each as `-name` or `-name=value`.
    pub options: Vec<String>,
}

/// The words of a command of an LLVM tool.
#[derive(Default)]
pub(super) struct Arguments<'a> {
    /// Each without its dashes.
    pub options: Vec<(&'a str, Option<&'a str>)>,
    pub inputs: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// Options have one dash or two, and `=` or a space. After a space, `is_file` tells an input from a value.
    pub fn of(words: impl IntoIterator<Item = &'a str>, is_file: impl Fn(&str) -> bool) -> Arguments<'a> {
        let mut arguments = Arguments::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            let option = word.trim_start_matches('-');
            if option.is_empty() || option == word {
                arguments.inputs.push(word);
            } else if let Some((name, value)) = option.split_once('=') {
                arguments.options.push((name, Some(value)));
            } else {
                let is_value =
                    |next: &&str| matches!(option, "o" | "mattr") || !(next.starts_with('-') || is_file(next));
                arguments.options.push((option, words.next_if(is_value)));
            }
        }
        arguments
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.options.iter().rfind(|option| option.0 == name)?.1
    }

    /// The options that do more than choose the output.
    pub fn acting(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.options.iter().copied().filter(|(name, _)| {
            !OUTPUT_OPTIONS.contains(name) && !OUTPUT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        })
    }
}

pub(super) fn spelled((name, value): (&str, Option<&str>)) -> String {
    value.map_or_else(|| format!("-{name}"), |value| format!("-{name}={value}"))
}

fn option_name(option: &str) -> &str {
    let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
    if matches!(name.as_bytes(), [b'O', _]) { "O" } else { name }
}

/// The first of `options` that would have an LLVM tool load code, start a program or touch another
/// file. A test or a stored finding may come from anywhere, so only the user may pass such an option.
pub(crate) fn untrusted_option(options: &[String]) -> Option<&String> {
    const ENDINGS: [&str; 9] =
        ["-file", "-filename", "-output", "-path", "-dir", "-directory", "-plugin", "-folder", "-channel-base"];
    options.iter().find(|option| {
        let name = option_name(option);
        let leaves_the_folder = option.contains('/') || option.contains('%');
        !option.starts_with('-')
            || leaves_the_folder
            || matches!(name, "o" | "load" | "exec-on-ir-change")
            || ["view-", "dot-"].iter().any(|start| name.starts_with(start))
            || ENDINGS.iter().any(|ending| name.ends_with(ending))
    })
}

impl LlcFlags {
    /// Reads the words of a command that names no input, or names it as lit does.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> LlcFlags {
        LlcFlags::from_arguments(&Arguments::of(words, |word| word.starts_with('%')))
    }

    pub(super) fn from_arguments(arguments: &Arguments) -> LlcFlags {
        let mut flags = LlcFlags::default();
        let append = |list: &mut Option<String>, value: &str| {
            *list = Some(list.take().map_or(value.to_owned(), |earlier| format!("{earlier},{value}")));
        };
        for option in arguments.acting() {
            match option {
                ("mtriple", Some(value)) => flags.triple = Some(value.into()),
                ("march", Some(value)) => drop(flags.triple.get_or_insert(value.into())),
                ("mcpu", Some(value)) => flags.cpu = Some(value.into()),
                ("mattr", Some(value)) => append(&mut flags.attrs, value),
                ("target-abi", Some(value)) => flags.abi = Some(value.into()),
                ("run-pass", Some(value)) => append(&mut flags.run_pass, value),
                ("passes" | "p", Some(value)) => flags.passes = Some(value.into()),
                ("start-before", Some(value)) => flags.start = Some(Cut::Before(Stage::parse(value))),
                ("start-after", Some(value)) => flags.start = Some(Cut::After(Stage::parse(value))),
                ("stop-before", Some(value)) => flags.stop = Some(Cut::Before(Stage::parse(value))),
                ("stop-after", Some(value)) => flags.stop = Some(Cut::After(Stage::parse(value))),
                ("verify-machineinstrs", Some("0" | "false")) => flags.options.push(NO_VERIFIER.into()),
                ("verify-machineinstrs", _) => {}
                option => flags.options.push(spelled(option)),
            }
        }
        flags
    }

    /// Fills in from `other` what is left out here. The passes come from one side alone, except
    /// that one end of a range may be moved.
    pub fn or(self, mut other: LlcFlags) -> LlcFlags {
        // A processor and its features mean nothing to another backend.
        let arch = |flags: &LlcFlags| flags.triple.as_deref().map(Arch::of_triple);
        if arch(&self).zip(arch(&other)).is_some_and(|(a, b)| a != b) {
            (other.cpu, other.attrs, other.abi) = (None, None, None);
        }
        if self.run_pass.is_some() || self.passes.is_some() {
            (other.start, other.stop) = (None, None);
        }
        if self.selected_passes().is_some() {
            (other.run_pass, other.passes) = (None, None);
        }
        other.options.retain(|theirs| self.options.iter().all(|own| option_name(own) != option_name(theirs)));
        LlcFlags {
            triple: self.triple.or(other.triple),
            cpu: self.cpu.or(other.cpu),
            attrs: self.attrs.or(other.attrs),
            abi: self.abi.or(other.abi),
            run_pass: self.run_pass.or(other.run_pass),
            passes: self.passes.or(other.passes),
            start: self.start.or(other.start),
            stop: self.stop.or(other.stop),
            options: [other.options, self.options].concat(),
        }
    }

    /// `None` without a triple.
    pub fn spec(&self, release: impl Into<Release>) -> Option<TargetSpec> {
        let [cpu, attrs, abi] = [&self.cpu, &self.attrs, &self.abi].map(|flag| flag.clone().unwrap_or_default());
        let Release { major: llvm, build } = release.into();
        Some(TargetSpec { triple: self.triple.clone()?, cpu, attrs, abi, llvm, build })
    }

    /// `None` if no flag selects passes.
    pub fn selected_passes(&self) -> Option<LlcPasses> {
        let range = LlcPasses::Range { start: self.start.clone(), stop: self.stop.clone() };
        match self.run_pass.clone().map(LlcPasses::RunPass).or(self.passes.clone().map(LlcPasses::Passes)) {
            Some(passes) if passes.name() == LlcPasses::PIPELINE => Some(range),
            Some(passes) => Some(passes),
            None => (range != LlcPasses::WHOLE).then_some(range),
        }
    }

    /// The words that [`LlcFlags::from_words`] reads as these flags.
    pub fn words(&self) -> Vec<String> {
        let target =
            [("mtriple", &self.triple), ("mcpu", &self.cpu), ("mattr", &self.attrs), ("target-abi", &self.abi)];
        let given = target
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref().filter(|value| !value.is_empty())?)));
        let target = given.map(|(name, value)| spelled((name, Some(value))));
        target.chain(self.options.iter().cloned()).chain(self.invocation().passes.flags()).collect()
    }

    /// As in llc, no selection means the whole pipeline.
    pub fn invocation(&self) -> Invocation {
        Invocation { passes: self.selected_passes().unwrap_or(LlcPasses::WHOLE), options: self.options.clone() }
    }
}

impl From<&TargetSpec> for LlcFlags {
    fn from(spec: &TargetSpec) -> LlcFlags {
        let [triple, cpu, attrs, abi] =
            [&spec.triple, &spec.cpu, &spec.attrs, &spec.abi].map(|flag| Some(flag.clone()));
        LlcFlags { triple, cpu, attrs, abi, ..LlcFlags::default() }
    }
}

impl From<Target> for LlcFlags {
    fn from(target: Target) -> LlcFlags {
        target.spec().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> LlcFlags {
        LlcFlags::from_words(line.split(' '))
    }

    #[test]
    fn options_are_kept_and_what_only_prints_is_not() {
        let flags = flags("--mattr -c -mattr=+v -O0 %s -code-model medium -debug-only=isel -o - -global-isel -x mir");
        assert_eq!(flags.attrs.as_deref(), Some("-c,+v"));
        assert_eq!(flags.options, ["-O0", "-code-model=medium", "-global-isel"]);
    }

    #[test]
    fn the_users_flags_take_precedence() {
        let file = || flags("-mtriple=riscv64 -mattr=+v -O1 -a=1 -b -start-before=x -stop-after=y");
        let both = flags("-O3 -a=2 -stop-before=z").or(file());
        assert_eq!(both.options, ["-b", "-O3", "-a=2"]);
        assert_eq!(both.invocation().passes.flags(), ["-start-before=x", "-stop-before=z"]);
        assert_eq!(flags("-run-pass=p").or(file()).invocation().passes.flags(), ["-run-pass=p"]);
        assert_eq!(flags("-mtriple=amdgcn").or(file()).attrs, None);
    }

    #[test]
    fn a_file_cannot_have_llc_load_code_or_write_files() {
        for line in ["-load=x.so", "--load-pass-plugin x.so", "-ir-dump-directory=d", "-fs-profile-file=%t", "-a=../b"]
        {
            assert!(untrusted_option(&flags(line).options).is_some(), "{line}");
        }
        assert_eq!(
            untrusted_option(&flags("-amdgpu-scalarize-global-loads=0 -amdgpu-load-store-vectorizer").options),
            None
        );
    }
}
