//! The llc commands of a lit test.
//!
//! A RUN line is data. `script` collects the lines and expands lit's substitutions, `words` cuts
//! them into commands, and `flow` follows the test's text through pipes and temporary files to each
//! llc. Nothing is run until `input` is asked for a text, and no shell ever is.

mod checks;
mod condition;
mod file_check;
mod flow;
mod input;
mod script;
mod sed;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use checks::Checks;
pub(crate) use condition::Features;
pub(crate) use input::{Input, InputError};
pub(super) use script::comments;

use super::LlcFlags;

/// Why an llc command is not run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum Skip {
    #[error("llc is expected to fail")]
    ExpectedFailure,
    #[error("the shell syntax `{0}` is not supported")]
    Syntax(String),
    #[error("the substitution `{0}` is not known")]
    Substitution(String),
    #[error("its input passes through `{0}`")]
    Tool(String),
    #[error("llc is run by `{0}`")]
    Wrapper(String),
    #[error("no RUN line that is understood makes its input `{0}`")]
    MissingInput(String),
    #[error("the sed script `{0}` is not supported")]
    Sed(String),
    #[error("`{0}` could load code or touch other files, so it is taken only from the command line")]
    Untrusted(String),
    #[error("it is too long or too deeply nested")]
    TooComplex,
}

/// One call of llc.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Command {
    /// Where its RUN line starts, from 1.
    pub line: usize,
    /// `None` if the line could not be cut into words.
    pub flags: Option<LlcFlags>,
    pub input: Result<Input, Skip>,
}

/// Whether `text` is a test at all, be it of another tool.
pub(crate) fn has_run_lines(text: &str) -> bool {
    !script::read(text, Features::default()).lines.is_empty()
}

/// Every call of llc in the RUN and `args:` lines of `text`, in order.
pub(crate) fn commands(text: &str, features: Features) -> Vec<Command> {
    let script = script::read(text, features);
    let mut flow = flow::Flow::default();
    script.lines.into_iter().for_each(|line| flow.follow(line));
    let mut commands = flow.commands;
    if script.is_expected_to_fail {
        commands.iter_mut().for_each(|command| command.input = Err(Skip::ExpectedFailure));
    }
    commands
}
