//! Small mutations of IR that somebody else wrote. Each changes one line, and leaves every type as it is.

use arbitrary::Unstructured;

use super::Ty;
use crate::generate::Choose;
use crate::generate::relatives::{self, FLOAT_PREDICATES, INT_PREDICATES, OPERATIONS};
use crate::ir;

/// The promises that only some operations can make.
const FLAGS: [&str; 6] = ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign"];
const BINARY: [&str; 18] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem", "fadd", "fsub",
    "fmul", "icmp", "fcmp",
];
/// How many mutations are tried for each one wanted.
const ATTEMPTS: usize = 12;

/// Changes the words of an instruction, which start with its opcode.
type Mutation = fn(&mut Vec<String>, &mut Unstructured) -> Option<()>;

const MUTATIONS: [Mutation; 5] = [opcode, intrinsic, predicate, swap, constant];

fn opcode(words: &mut Vec<String>, u: &mut Unstructured) -> Option<()> {
    words[0] = relatives::another(&OPERATIONS, |word| word == words[0], u)?.into();
    words.retain(|word| !FLAGS.contains(&word.as_str()));
    Some(())
}

#[expect(clippy::ptr_arg, reason = "it is a `Mutation`")]
fn intrinsic(words: &mut Vec<String>, u: &mut Unstructured) -> Option<()> {
    let callee = words.iter_mut().find(|word| word.starts_with("@llvm."))?;
    let prefix = |word: &str| format!("@llvm.{word}.");
    let old = OPERATIONS.into_iter().flatten().find(|word| callee.starts_with(&prefix(word)))?;
    *callee = callee.replacen(&prefix(old), &prefix(relatives::another(&OPERATIONS, |word| word == *old, u)?), 1);
    Some(())
}

fn predicate(words: &mut Vec<String>, u: &mut Unstructured) -> Option<()> {
    let family = [("icmp", INT_PREDICATES), ("fcmp", FLOAT_PREDICATES)].into_iter().find(|row| row.0 == words[0])?.1;
    words.retain(|word| !FLAGS.contains(&word.as_str()));
    let old = words.iter_mut().find(|word| family.contains(&word.as_str()))?;
    *old = relatives::another(&[family], |word| word == old, u)?.into();
    Some(())
}

/// The place of the first operand of a binary operation, if each operand is one word.
fn first_operand(words: &[String]) -> Option<usize> {
    let at = words.iter().position(|word| word.ends_with(','))?;
    let is_whole = !words[at].contains(['>', ')', '"']);
    (BINARY.contains(&words[0].as_str()) && is_whole && at >= 2 && at + 2 == words.len()).then_some(at)
}

#[expect(clippy::ptr_arg, reason = "it is a `Mutation`")]
fn swap(words: &mut Vec<String>, _: &mut Unstructured) -> Option<()> {
    let at = first_operand(words)?;
    (words[at], words[at + 1]) = (format!("{},", words[at + 1]), words[at].trim_end_matches(',').into());
    Some(())
}

#[expect(clippy::ptr_arg, reason = "it is a `Mutation`")]
fn constant(words: &mut Vec<String>, u: &mut Unstructured) -> Option<()> {
    let at = first_operand(words)?;
    let element = words[at - 1].trim_end_matches('>');
    let bits = element.strip_prefix('i')?.parse().ok().filter(|bits| (2..=128).contains(bits))?;
    let lanes = if element == words[at - 1] { 1 } else { 2 };
    words[at + 1] = Ty { lanes, ..Ty::int(bits) }.number(relatives::constant(bits, u));
    Some(())
}

fn mutated(line: &str, u: &mut Unstructured) -> Option<String> {
    let (result, instruction) = line.split_once(" = ").filter(|parts| parts.0.trim_start().starts_with('%'))?;
    let mut words: Vec<_> = instruction.split_whitespace().map(String::from).collect();
    // Strings may hold spaces, and a comment may look like anything.
    (!words.is_empty() && !instruction.contains(['"', ';'])).then_some(())?;
    u.pick(&MUTATIONS)(&mut words, u)?;
    Some(format!("{result} = {}", words.join(" ")))
}

/// `module` with up to three mutations in each function.
pub(crate) fn mutate(module: &str, u: &mut Unstructured) -> String {
    let mut text = String::new();
    for item in ir::items(module) {
        let mut lines: Vec<_> = item.text.lines().map(String::from).collect();
        let sites: Vec<_> = (1..lines.len()).filter(|&at| lines[at].contains(" = ")).collect();
        for _ in 0..if item.signature().is_some() { u.between(1, 3) } else { 0 } {
            let change = (0..ATTEMPTS).find_map(|_| {
                let at = u.pick_any(&sites)?;
                Some((at, mutated(&lines[at], u)?))
            });
            change.into_iter().for_each(|(at, line)| lines[at] = line);
        }
        text.extend(lines.iter().flat_map(|line| [line, "\n"]));
    }
    text
}
