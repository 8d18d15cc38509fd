//! IR on which llc's own pipeline shows a failure. It is stored as `program.ll`.

use super::finding::{shell_words, verified};
use crate::llvm::{FileHints, LlcFlags};
use crate::subjects::AnySubject;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IrReproducer {
    /// The module, without comment lines.
    pub text: String,
    /// llc's flags, one word each, without those for its input, its output and its verifier.
    pub flags: Vec<String>,
}

impl IrReproducer {
    pub const FILE: &str = "program.ll";

    /// Comment lines are dropped, since they may be another test's RUN and CHECK lines.
    pub fn new(text: &str, flags: Vec<String>) -> IrReproducer {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with(';'));
        IrReproducer { text: lines.flat_map(|line| [line, "\n"]).collect(), flags }
    }

    /// The input of a subject that starts from IR.
    pub(super) fn of(subject: &AnySubject) -> Option<IrReproducer> {
        let program = subject.program()?;
        Some(IrReproducer::new(program.source.text(), subject.flags(program.target)))
    }

    /// Reads what [`IrReproducer::file`] wrote.
    pub(super) fn parse(file: &str) -> IrReproducer {
        IrReproducer::new(file, FileHints::of(file).flags.words())
    }

    pub(super) fn llc_flags(&self) -> LlcFlags {
        LlcFlags::from_words(self.flags.iter().map(String::as_str))
    }

    /// The flags as a shell reads them, with the one for the verifier unless they turn it off.
    fn arguments(&self) -> String {
        shell_words(&verified(self.flags.clone(), &self.llc_flags().invocation()))
    }

    /// What shows the failure in the finding's folder, with the program `llc`.
    pub(super) fn command(&self, llc: &str) -> String {
        format!("{} {} {} -o -", shell_words(&[llc.to_owned()]), self.arguments(), IrReproducer::FILE)
    }

    /// The module under its RUN line.
    pub fn file(&self) -> String {
        format!("; RUN: llc {} %s -o -\n{}", self.arguments(), self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_keeps_the_flags_and_drops_other_run_lines() {
        let flags = ["-mtriple=riscv64", "-mattr=+v,-c", "-O1", "-name=a b", "-stop-before=machine-cse,1"];
        let ir = IrReproducer::new("; RUN: opt %s\ndeclare void @f()\n", flags.map(String::from).into());
        assert_eq!(ir.text, "declare void @f()\n");
        assert_eq!(IrReproducer::parse(&ir.file()), ir);
    }
}
