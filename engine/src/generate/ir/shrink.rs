//! Smaller versions of a generated function, each of which is still valid IR.

use super::Ty;

/// The values and blocks that a line names, with their `%`.
pub(super) fn names(line: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '%';
    line.split(move |c| !is_part(c)).filter(|word| word.starts_with('%'))
}

pub(super) fn result(line: &str) -> Option<&str> {
    line.trim_start().split_once(" = ").map(|parts| parts.0).filter(|name| name.starts_with('%'))
}

fn is_effect(line: &str) -> bool {
    ["  store ", "  call void ", "  fence "].iter().any(|start| line.starts_with(start))
}

pub(super) fn replaced(line: &str, name: &str, by: &str) -> String {
    let (mut text, mut rest) = (String::new(), line);
    while let Some(at) = rest.find(name) {
        let after = &rest[at + name.len()..];
        text += &rest[..at];
        text += if after.starts_with(|c: char| c.is_ascii_digit()) { name } else { by };
        rest = after;
    }
    text + rest
}

/// The function without the instructions whose results nothing uses.
fn pruned(mut lines: Vec<String>) -> String {
    for at in (0..lines.len()).rev() {
        let is_used = |name| {
            lines
                .iter()
                .enumerate()
                .any(|(other, line)| other != at && line.contains(name) && names(line).any(|used| used == name))
        };
        if result(&lines[at]).is_some_and(|name| !is_used(name)) {
            lines.remove(at);
        }
    }
    lines.join("\n") + "\n"
}

/// All blocks as one, in their order, if that order ends in a return and has no use before its definition.
/// Each PHI gives way to its first input.
fn straightened(lines: &[&str]) -> Option<String> {
    let (mut kept, mut rest): (Vec<String>, Vec<String>) =
        (Vec::new(), lines.iter().map(|&line| line.into()).collect());
    for at in 0..rest.len() {
        let line = rest[at].clone();
        let first_input =
            || Some(line.split_once(" = phi ")?.1.split_once("[ ")?.1.split_once(" ]")?.0.rsplit_once(", ")?.0);
        let is_early_return = line.starts_with("  ret ") && at + 2 < rest.len();
        let is_flow =
            ["  br ", "  switch "].iter().any(|start| line.starts_with(start)) || (line.ends_with(':') && at > 1);
        match result(&line).zip(first_input()) {
            Some((name, by)) => rest[at..].iter_mut().for_each(|later| *later = replaced(later, name, by)),
            None if is_flow || is_early_return => {}
            None => kept.push(line.clone()),
        }
    }
    let uses_too_early = |at: usize| {
        let mut uses = names(&kept[at]).skip(result(&kept[at]).is_some().into());
        uses.any(|used| kept[at..].iter().any(|line| result(line) == Some(used)))
    };
    let returns = kept.iter().rev().nth(1)?.starts_with("  ret ");
    let is_valid = returns && !(1..kept.len()).any(uses_too_early);
    is_valid.then(|| pruned(kept))
}

/// The first line without the parameters that nothing uses.
fn without_unused_parameters(lines: &[&str]) -> Option<String> {
    let (start, rest) = lines.first()?.split_once('(')?;
    let (parameters, end) = rest.split_once(") nounwind")?;
    let is_used = |parameter: &&str| {
        names(parameter).any(|own| lines[1..].iter().any(|line| names(line).any(|used| used == own)))
    };
    Some(format!("{start}({}) nounwind{end}", parameters.split(", ").filter(is_used).collect::<Vec<_>>().join(", ")))
}

/// `function` is the text of one definition. The shortest come first.
pub(crate) fn smaller(function: &str) -> Vec<String> {
    let lines: Vec<_> = function.trim().lines().collect();
    let edited = |edit: &dyn Fn(usize, &str) -> Option<String>| {
        pruned(lines.iter().enumerate().filter_map(|(at, line)| edit(at, line)).collect())
    };
    let mut all = vec![edited(&|_, line| (!is_effect(line)).then(|| line.into()))];
    all.extend(straightened(&lines));
    let head = without_unused_parameters(&lines);
    all.extend(head.map(|head| edited(&|at, line| Some(if at == 0 { head.clone() } else { line.into() }))));
    for (at, &line) in lines.iter().enumerate() {
        if is_effect(line) {
            all.push(edited(&|other, line| (other != at).then(|| line.into())));
            all.push(edited(&|other, line| (other == at || !is_effect(line)).then(|| line.into())));
        }
        let Some((name, ty)) = result(line).and_then(|name| Some((name, Ty::of_value(name)?))) else { continue };
        // An input of a PHI need not dominate the PHI's uses, but a parameter does.
        let operands = names(line).skip(1).filter(|_| !line.contains(" = phi "));
        let values =
            operands.chain(names(lines[0])).filter(|other| Ty::of_value(other) == Some(ty)).take(3).map(String::from);
        for by in values.chain([if ty.is_float { ty.splat("1.0") } else { ty.number(1) }]) {
            all.push(edited(&|other, line| (other != at).then(|| replaced(line, name, &by))));
        }
    }
    if let Some((head, attributes)) = lines.first().and_then(|line| line.split_once(" nounwind ")) {
        for word in attributes.split(' ').filter(|&word| word != "{" && !word.contains("InitialPSInputAddr")) {
            let shorter = format!("{head} nounwind{}", format!(" {attributes}").replacen(&format!(" {word}"), "", 1));
            all.push(edited(&|at, line| Some(if at == 0 { shorter.clone() } else { line.into() })));
        }
    }
    all.retain(|text| text.lines().count() < lines.len() || text.lines().next() != lines.first().copied());
    all.sort_by(|a, b| (a.lines().count(), a.len(), a).cmp(&(b.lines().count(), b.len(), b)));
    all.dedup();
    all
}

/// A value or a block that `function` uses and does not define.
#[cfg(feature = "fuzzing")]
pub(crate) fn undefined_name(function: &str) -> Option<&str> {
    let mut lines = function.trim().lines();
    let mut defined: Vec<_> = names(lines.next()?).collect();
    defined.extend(lines.clone().filter_map(result));
    let labels: Vec<_> = lines.clone().filter_map(|line| line.strip_suffix(':')).collect();
    lines.flat_map(names).find(|name| !defined.contains(name) && !labels.contains(&&name[1..]))
}
