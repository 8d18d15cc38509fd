//! The text that a RUN line gives to llc, as a recipe and then as text.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::sed;
use crate::llvm::{Llc, LlcError, LlcFlags};
use crate::mir::text::MAX_FILE_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// The test file itself.
    Test,
    /// Another file, by its path from the test's folder.
    Beside(String),
    Literal(String),
    /// The part of this name, as `split-file` cuts it out.
    Part(String, Box<Input>),
    Joined(Vec<Input>),
    Sed(sed::Script, Box<Input>),
    Opt(Vec<String>, Box<Input>),
    /// What an earlier llc prints.
    Llc(Box<LlcFlags>, Box<Input>),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum InputError {
    #[error(transparent)]
    Llc(#[from] LlcError),
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    #[error("the test has no part `{0}`")]
    NoPart(String),
    #[error("its input is made by an LLVM tool, which needs --llc")]
    NeedsLlc,
    #[error("its input is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
}

impl Input {
    pub(super) fn steps(&self) -> usize {
        1 + match self {
            Input::Test | Input::Beside(_) | Input::Literal(_) => 0,
            Input::Part(_, input) | Input::Sed(_, input) | Input::Opt(_, input) | Input::Llc(_, input) => input.steps(),
            Input::Joined(inputs) => inputs.iter().map(Input::steps).sum(),
        }
    }

    /// `test` is the text of the test at `path`. The only programs that may run are `llc` and the `opt` beside it.
    pub fn text<'t>(&self, path: &Path, test: &'t str, llc: Option<&Llc>) -> Result<Cow<'t, str>, InputError> {
        let text = |input: &Input| input.text(path, test, llc);
        let made = match self {
            Input::Test => return Ok(test.into()),
            Input::Beside(relative) => {
                let path = path.parent().unwrap_or(path).join(relative);
                if path.metadata().is_ok_and(|file| !file.is_file() || file.len() > MAX_FILE_BYTES as u64) {
                    return Err(InputError::TooLarge);
                }
                std::fs::read_to_string(&path).map_err(|source| InputError::Read { path, source })?
            }
            Input::Literal(literal) => literal.clone(),
            Input::Part(name, whole) => part(&text(whole)?, name).ok_or_else(|| InputError::NoPart(name.clone()))?,
            Input::Joined(inputs) => inputs.iter().map(text).collect::<Result<_, _>>()?,
            Input::Sed(script, input) => script.apply(&text(input)?, MAX_FILE_BYTES).ok_or(InputError::TooLarge)?,
            Input::Opt(options, input) => {
                let llc = llc.ok_or(InputError::NeedsLlc)?;
                llc.filter(&llc.beside("opt"), [&options[..], &["-S".into()]].concat(), &text(input)?)?
            }
            Input::Llc(flags, input) => {
                let (llc, input) = (llc.ok_or(InputError::NeedsLlc)?, text(input)?);
                let named = [
                    ("mtriple", &flags.triple),
                    ("mcpu", &flags.cpu),
                    ("mattr", &flags.attrs),
                    ("target-abi", &flags.abi),
                ];
                let target = named.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value.as_ref()?)));
                let language = if Input::is_mir(&input) { "-x=mir" } else { "-x=ir" };
                let rest =
                    flags.options.iter().cloned().chain(flags.invocation().passes.flags()).chain([language.into()]);
                llc.filter(&llc.program, target.chain(rest).collect(), &input)?
            }
        };
        if made.len() > MAX_FILE_BYTES { Err(InputError::TooLarge) } else { Ok(made.into()) }
    }

    /// Whether `text` is MIR rather than IR. No line of IR starts as a YAML document does.
    pub fn is_mir(text: &str) -> bool {
        text.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with("---") || line.starts_with("body:"))
    }
}

/// Blank lines stand in for the earlier parts, so that an error names the test's own line.
fn part(whole: &str, wanted: &str) -> Option<String> {
    fn name(line: &str) -> Option<&str> {
        Some(line.strip_prefix("//").or(line.get(1..))?.strip_prefix("--- ")?.trim())
    }
    let start = whole.lines().position(|line| name(line) == Some(wanted))? + 1;
    let lines = whole.lines().skip(start).take_while(|line| name(line).is_none());
    Some("\n".repeat(start) + &lines.flat_map(|line| [line, "\n"]).collect::<String>())
}

impl Llc {
    /// The tool of the same LLVM: `opt-22` for `llc-22`, and `build/bin/opt` for `build/bin/llc`.
    fn beside(&self, tool: &str) -> PathBuf {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        let suffix = name.strip_prefix("llc").filter(|suffix| suffix.trim_start_matches('-').parse::<f32>().is_ok());
        self.program.with_file_name(format!("{tool}{}", suffix.unwrap_or_default()))
    }

    /// What `program` prints for `input`.
    fn filter(&self, program: &Path, mut flags: Vec<String>, input: &str) -> Result<String, LlcError> {
        flags.push("-o=-".into());
        let finished = self.execute_tool(program, &flags, input.as_bytes(), input.len() / 1000)?;
        if !finished.succeeded() {
            let message = String::from_utf8_lossy(&finished.stderr).lines().next().unwrap_or_default().to_owned();
            return Err(LlcError::Refused { program: program.display().to_string(), flags: flags.join(" "), message });
        }
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }
}
