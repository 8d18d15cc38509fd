//! Recognises a file that was written for another release than the one that it is given to.

use super::syntax::{Scanner, Unreadable};
use crate::mir::{Function, Inst, Module};
use crate::target::{Release, Target};
use crate::verify::{Rules, verify};

/// It prints as `line: message`, to follow a file's name and a colon.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: this is MIR of LLVM {llvm}, which LLVM {given} does not read: {why}")]
pub(crate) struct OtherRelease {
    /// From 1.
    pub line: usize,
    /// The nearest release that reads the file.
    pub llvm: u32,
    given: u32,
    why: String,
}

/// Where `text` fails to be MIR for `target`, if it is well formed in another release.
///
/// This reads the tables of other releases, so it is for explaining a failure.
pub(crate) fn other_release(text: &str, target: Target) -> Option<OtherRelease> {
    let text = text.trim_start_matches('\u{feff}');
    let (line, why) = first_problem(text, target)?;
    let mut others: Vec<_> = Release::embedded(target.arch()).filter(|&llvm| llvm != target.tables_llvm()).collect();
    others.sort_by_key(|llvm| llvm.abs_diff(target.llvm()));
    let reads = |&llvm: &u32| target.counterpart(llvm.into()).is_ok_and(|other| first_problem(text, other).is_none());
    Some(OtherRelease { line, llvm: others.into_iter().find(reads)?, given: target.llvm(), why })
}

/// The line and the reason.
fn first_problem(text: &str, target: Target) -> Option<(usize, String)> {
    let mut scanner = Scanner::new(target.llvm());
    let in_syntax = text.lines().zip(1..).find_map(|(line, number)| match scanner.scan(line)? {
        Unreadable::Key(key) => Some((number, format!("it has no key `{key}`"))),
        Unreadable::Flag(word) | Unreadable::Directive(word) => Some((number, format!("it has no `{word}`"))),
        Unreadable::UnknownKey(_) => None,
    });
    in_syntax.or_else(|| match Module::parse(text, target) {
        Err(error) => Some((error.line(), error.message().to_owned())),
        Ok(module) => module.functions.iter().enumerate().find_map(|(index, function)| {
            let violation = verify(function, Rules::Llvm).into_iter().next()?;
            Some((line_of(text, index, function, violation.inst).unwrap_or(1), violation.describe(function)))
        }),
    })
}

/// The line of `inst` in function `index` of `text`, or that of the function's `body:`.
fn line_of(text: &str, index: usize, function: &Function, inst: Option<Inst>) -> Option<usize> {
    let body = text.lines().enumerate().filter(|(_, line)| line.starts_with("body:")).nth(index)?.0;
    let Some(inst) = inst else { return Some(body + 1) };
    let same_opcode = |other: &Inst| function[*other].opcode == function[inst].opcode;
    let earlier = function.all_insts().take_while(|&other| other != inst).filter(same_opcode).count();
    let has_opcode = |line: &str| {
        let code = line.split([';', '#']).next().unwrap_or_default();
        code.split_whitespace().any(|word| word == function.opcode_name(inst))
    };
    text.lines().enumerate().skip(body).filter(|(_, line)| has_opcode(line)).nth(earlier).map(|(at, _)| at + 1)
}
