//! A name for a function that says what goes wrong with it.

use crate::campaign::finding::Record;
use crate::llvm::Death;
use crate::oracle::{Aspect, Rule};

const MAX_WORDS: usize = 10;

/// `None` if `current` may say something already. A letter and a number, as generators write, do not.
pub(super) fn telling(record: &Record, current: &str) -> Option<String> {
    let number = current.strip_prefix(|c: char| c.is_ascii_lowercase())?;
    number.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
    let removed = record.cause.rewrite.iter().find_map(|aspect| match aspect {
        Aspect::Removed(family) => Some(family),
        _ => None,
    });
    let what = match (&record.cause.rule, &record.first_wrong, removed) {
        (Rule::Llc { death: Death::Verifier(message), .. }, ..) => message.clone(),
        (Rule::VolatileAccess, ..) => "changes volatile".into(),
        (_, Some(first), _) if !matches!(&*first.family, "COPY" | "PHI") => format!("wrong {}", first.family),
        (_, _, Some(family)) => format!("{} of {family}", record.kind),
        _ => record.kind.to_string(),
    };
    let phrase = format!("{} {what}", record.pass).to_ascii_lowercase();
    let words = phrase.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(words.take(MAX_WORDS).collect::<Vec<_>>().join("_"))
}

/// IR or MIR in which the function `old` is called `new`.
pub(super) fn renamed(text: &str, old: &str, new: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.$-".contains(c);
    let mut parts = text.split('@');
    let first = parts.next().unwrap_or_default().to_owned();
    let text = parts.fold(first, |text, part| match part.strip_prefix(old) {
        Some(rest) if !rest.starts_with(is_in_name) => text + "@" + new + rest,
        _ => text + "@" + part,
    });
    text.replace(&format!("\nname: {old}\n"), &format!("\nname: {new}\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_whole_name_is_replaced() {
        let text = "define void @f1() {\n call void @f12(ptr @f1)\n}\nname: f1\n";
        assert_eq!(super::renamed(text, "f1", "g"), "define void @g() {\n call void @f12(ptr @g)\n}\nname: g\n");
    }
}
