//! A test for LLVM's own suite, which fails while the bug is there.
//!
//! Its checks are tried before it is written: the faulty output must fail them, and a right one must
//! pass. Where a fixed pass may well print a right output that we have, they expect that. Otherwise
//! expecting anything could fail on right code, so the test only refuses the faulty output.

use crate::campaign::finding::{Record, shell_words};
use crate::llvm::lit::Checks;

/// lit or FileCheck would act on these, wherever they stand in a test.
const DIRECTIVES: [&str; 11] = [
    "RUN:",
    "END.",
    "XFAIL:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "DEFINE:",
    "RETRIES:",
    "CHECK:",
    "CHECK-",
    "WRONG:",
    "WRONG-",
];

/// What llc prints where it does not have the bug.
pub(super) struct Right {
    pub output: String,
    /// Where it is from, if a fixed llc can be expected to print it.
    pub expected_as: Option<String>,
}

pub(super) struct Draft<'a> {
    pub record: &'a Record,
    /// IR or MIR.
    pub input: &'a str,
    pub is_ir: bool,
    pub function: &'a str,
    /// With the one for the verifier.
    pub flags: &'a [String],
    /// What llc prints today. `None` if it does not finish.
    pub faulty: Option<&'a str>,
    /// The version of an llc without the bug that does not take the test as it is written.
    pub unreadable_in: Option<&'a str>,
}

impl Draft<'_> {
    /// `None` if no test can be shown to tell the faulty output from `right`, or if lit would run the user's text.
    pub fn test(&self, right: Option<&Right>) -> Option<String> {
        let Some(right) = right else {
            // llc's exit code is the whole test.
            return self.faulty.is_none().then(|| self.write(&["{llc} -o /dev/null"], "", Vec::new()))?;
        };
        let (checks, piped) = (Checks::of(&right.output, self.function)?, ["{llc} -o - | FileCheck %s"]);
        let script = if checks.is_mir { "update_mir_test_checks.py" } else { "update_llc_test_checks.py" };
        let tells =
            |checks: &Checks| checks.accept(&right.output) && !self.faulty.is_some_and(|out| checks.accept(out));
        if let Some(source) = &right.expected_as
            && let Some(checks) = [checks.clone(), checks.clone().exact()].into_iter().find(tells)
        {
            let note = format!("The checks are {source}. If the fix gives other code, run {script}.");
            return self.write(&piped, &note, checks.comments("CHECK"));
        }
        let label = Some(checks.label()).filter(|label| label.accept(&right.output))?.comments("CHECK");
        let Some(faulty) = self.faulty else {
            return self.write(&piped, &format!("Once llc finishes, add the checks with {script}."), label);
        };
        let wrong = Checks::of(faulty, self.function)?.exact();
        let runs = ["{llc} -o %t", "FileCheck %s < %t", "not FileCheck %s --check-prefix=WRONG < %t"];
        let note = format!(
            "This refuses the faulty code and accepts any other. Once it is fixed, pipe llc to FileCheck and run {script}."
        );
        (wrong.accept(faulty) && !wrong.accept(&right.output))
            .then(|| self.write(&runs, &note, [label, wrong.comments("WRONG")].concat()))?
    }

    /// In each of `runs`, `{llc}` stands for the command up to its output.
    pub fn write(&self, runs: &[&str], note: &str, checks: Vec<String>) -> Option<String> {
        let comment = if self.is_ir { ";" } else { "#" };
        let lines: Vec<_> = self.input.lines().filter(|line| !line.trim_start().starts_with([';', '#'])).collect();
        let llc = format!("llc {} %s", shell_words(self.flags).replace('%', "%%"));
        let version = self.record.llc.as_ref().map_or("", |llc| &llc.version);
        let cause =
            format!("LLVM {version}, {} in {}: {}.", self.record.kind, self.record.pass, self.record.explanation());
        let patterns = checks.iter().map(|check| check.split_once(": ").map_or("", |parts| parts.1));
        let mut foreign = lines.iter().copied().chain(patterns).chain([&*llc, &cause, note]);
        if foreign.any(|text| text.contains(['\n', '\r']) || DIRECTIVES.iter().any(|word| text.contains(word))) {
            return None;
        }
        let mut text: String =
            runs.iter().map(|run| format!("{comment} RUN: {}\n", run.replace("{llc}", &llc))).collect();
        text += &format!("\n{comment} {cause}\n");
        text.extend((!note.is_empty()).then(|| format!("{comment} {note}\n")));
        let unreadable = |version| {
            format!("{comment} LLVM {version} does not have the bug, but does not read this MIR or these flags.\n")
        };
        text.extend(self.unreadable_in.map(unreadable));
        let (place, indent) = if self.is_ir { (self.place_in_ir(&lines), "") } else { place_in_mir(&lines) };
        let indent =
            if self.is_ir && checks.first().is_some_and(|label| label.contains(" name: ")) { "  " } else { indent };
        let checks = checks.iter().map(|check| format!("{indent}{check}\n"));
        let plain = |lines: &[&str]| lines.iter().flat_map(|&line| [line, "\n"]).collect::<String>();
        let body = plain(&lines[..place]) + &checks.collect::<String>() + &plain(&lines[place..]);
        Some(text + "\n" + body.trim_start_matches('\n'))
    }

    /// After the line that opens the function.
    fn place_in_ir(&self, lines: &[&str]) -> usize {
        let name = format!("@{}(", self.function);
        let start = lines.iter().position(|line| line.trim_start().starts_with("define") && line.contains(&name));
        let opens = |line: &&str| line.trim_end().ends_with('{');
        start.and_then(|start| Some(start + lines[start..].iter().position(opens)? + 1)).unwrap_or(lines.len())
    }
}

/// Before the blocks, or inside the only one, with the indentation there.
fn place_in_mir(lines: &[&str]) -> (usize, &'static str) {
    let body = lines.iter().rposition(|line| line.starts_with("body:")).map_or(lines.len(), |at| at + 1);
    let is_label = |line: &&&str| line.starts_with("  bb.");
    if lines[body..].iter().filter(is_label).count() != 1 {
        return (body, "  ");
    }
    let is_head = |line: &&&str| is_label(line) || line.trim().is_empty() || line.trim_start().starts_with("liveins:");
    (body + lines[body..].iter().take_while(is_head).count(), "    ")
}
