//! Shrinks a generated IR function that fails.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::Program;
use crate::generate::ir::{PRELUDE, smaller};
use crate::ir;
use crate::llvm::{Cancel, LlcError};
use crate::oracle::{Kind, Reduced};

/// How many smaller versions go to llc in one module.
const AT_A_TIME: usize = 32;

/// The lines that only one of the two has.
fn edit(text: &str, version: &str) -> String {
    let (old, new): (FxHashSet<_>, FxHashSet<_>) = (text.lines().collect(), version.lines().collect());
    let lost = text.lines().filter(|line| !new.contains(line));
    lost.chain(version.lines().filter(|line| !old.contains(line))).collect()
}

impl Program {
    /// The smallest version of the function that fails in the same way. `None` unless the generator wrote it.
    pub fn shrink(&self, failing: &Reduced, cancel: &Cancel) -> Result<Option<(Program, Reduced)>, LlcError> {
        let (name, whole) = (failing.case.function.name(), self.source.text());
        let is_generated = PRELUDE.lines().next().is_some_and(|mark| whole.contains(mark));
        let item = ir::items(whole)
            .into_iter()
            .find(|item| item.text.trim_start().starts_with("define") && item.name().is_some_and(|own| own.1 == name));
        // Every attempt that hangs would cost a whole time limit.
        let Some(item) = item.filter(|_| is_generated && failing.cause.kind != Kind::Hang) else { return Ok(None) };
        let (mut text, mut needed) = (item.text.to_owned(), FxHashSet::default());
        'rounds: while !cancel.requested() {
            // What could not be removed from a larger version is seldom any different now.
            let mut untried = smaller(&text);
            untried.retain(|version| !needed.contains(&edit(&text, version)));
            for versions in untried.chunks(AT_A_TIME) {
                let found = self.first_failing(versions, failing)?;
                needed.extend(versions[..found.unwrap_or(versions.len())].iter().map(|other| edit(&text, other)));
                if let Some(at) = found {
                    text.clone_from(&versions[at]);
                    continue 'rounds;
                }
            }
            break;
        }
        let program = self.with_text(format!("{PRELUDE}{text}"));
        let (case, verdict) = program.check_function(&failing.case)?;
        let shrunk = Reduced::new(case, verdict).filter(|shrunk| shrunk.cause.kind == failing.cause.kind);
        Ok(shrunk.map(|shrunk| (program, Reduced { is_minimal: !cancel.requested(), ..shrunk })))
    }

    fn with_text(&self, text: String) -> Program {
        Program { source: ir::Module::new(text), checks_selection: false, ..self.clone() }
    }

    fn first_failing(&self, versions: &[String], failing: &Reduced) -> Result<Option<usize>, LlcError> {
        let own = format!("@{}(", failing.case.function.name());
        let renamed = versions.iter().enumerate().map(|(at, version)| {
            // The versions have much in common, which a function that stands alone has with none.
            version.replacen(&own, &format!("@v{at}("), 1).replacen(" nounwind", " nounwind \"nooutline\"", 1)
        });
        let (program, mut found) =
            (self.with_text(renamed.fold(PRELUDE.into(), |text, version| text + &version)), None);
        let rule =
            failing.verdict.failure().filter(|failure| failure.ends_llc()).map(|failure| failure.rule.portable());
        program.compile(&self.invocation.passes, self.reference.as_ref(), true, &mut |compiled| {
            let at = compiled.name.strip_prefix('v').and_then(|number| number.parse().ok());
            let verdict = program.judge(compiled, failing.case.settings).1;
            let is_same = verdict.failure().is_some_and(|failure| {
                failure.kind() == failing.cause.kind
                    && rule.as_ref().is_none_or(|rule| *rule == failure.rule.portable())
            });
            found = at.filter(|_| is_same);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found)
    }
}
