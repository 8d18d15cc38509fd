//! Follows a test's text through the commands of its RUN lines, to each call of llc.

use rustc_hash::FxHashMap;

use super::script::Line;
use super::words::{self, Call};
use super::{Command, Input, Skip, sed};
use crate::llvm::flags::{Arguments, spelled};
use crate::llvm::{LlcFlags, untrusted_option};

/// The most steps that may lead to one input.
const MAX_STEPS: usize = 64;

type Stream = Result<Input, Skip>;

#[derive(Default)]
pub(super) struct Flow {
    pub commands: Vec<Command>,
    /// The temporary files so far.
    files: FxHashMap<String, Stream>,
    /// The folders that `split-file` has filled, each with what it split.
    splits: Vec<(String, Stream)>,
    /// Where `cd` has led, with a closing slash.
    folder: String,
}

/// `llc` for `llc-22` and `bin/llc`.
fn tool_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('%');
    name.rsplit_once('-').filter(|parts| parts.1.parse::<u32>().is_ok()).map_or(name, |parts| parts.0)
}

fn mentions_llc(text: &str) -> bool {
    text.split([' ', '|', '(', '`']).any(|word| tool_name(word) == "llc")
}

fn is_file(word: &str) -> bool {
    word.starts_with('%') || [".ll", ".mir", ".bc"].iter().any(|extension| word.ends_with(extension))
}

impl Flow {
    pub fn follow(&mut self, line: Line) {
        match line.fault.map_or_else(|| words::pipelines(&line.text), Err) {
            Ok(pipelines) => {
                for calls in pipelines {
                    let nothing = Err(Skip::MissingInput("-".into()));
                    let _ = calls.iter().fold(nothing, |stdin, call| self.call(line.number, call, stdin));
                }
            }
            Err(skip) if mentions_llc(&line.text) => {
                self.commands.push(Command { line: line.number, flags: None, input: Err(skip) });
            }
            Err(_) => {}
        }
    }

    fn path(&self, name: &str) -> String {
        let name = name.trim_start_matches("./").trim_end_matches('/');
        if name.starts_with(['%', '/']) { name.to_owned() } else { format!("{}{name}", self.folder) }
    }

    fn open(&self, name: &str) -> Stream {
        let path = self.path(name);
        let part = || {
            let mut splits = self.splits.iter().rev();
            splits.find_map(|(folder, whole)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, whole)))
        };
        if path == "%s" {
            Ok(Input::Test)
        } else if let Some(stream) = self.files.get(&path) {
            stream.clone()
        } else if let Some((part, whole)) = part() {
            Ok(Input::Part(part.to_owned(), Box::new(whole.clone()?)))
        } else if let Some(relative) = path.strip_prefix("%S/") {
            Ok(Input::Beside(relative.to_owned()))
        } else {
            Err(Skip::MissingInput(path))
        }
    }

    /// The named files one after another, or else standard input.
    fn read(&self, names: &[&str], stdin: Stream) -> Stream {
        let open = |name: &&str| if *name == "-" { stdin.clone() } else { self.open(name) };
        match names {
            [] => stdin,
            [only] => open(only),
            several => several.iter().map(open).collect::<Result<_, _>>().map(Input::Joined),
        }
    }

    /// Returns what the call writes to standard output.
    fn call(&mut self, line: usize, call: &Call, stdin: Stream) -> Stream {
        let stdin = call.stdin.as_ref().map_or(stdin, |name| self.open(name));
        let is_prefix = |word: &&String| {
            matches!(word.as_str(), "not" | "--crash" | "env") || !word.starts_with('-') && word.contains('=')
        };
        let prefixes = call.words.iter().take_while(is_prefix).count();
        let is_negated = call.words[..prefixes].iter().any(|word| word == "not");
        let words: Vec<_> = call.words[prefixes..].iter().map(String::as_str).collect();
        let Some((tool, words)) = words.split_first().map(|(first, rest)| (tool_name(first), rest)) else {
            return stdin;
        };

        // The header of a finding in one of our own tools calls us, with the flags that llc would get.
        let (tool, words) =
            if let ("mirsmith", ["check", rest @ ..]) = (tool, words) { ("llc", rest) } else { (tool, words) };
        let mut destination = call.stdout.clone();
        let files: Vec<_> = words.iter().copied().filter(|word| *word == "-" || !word.starts_with('-')).collect();
        let output = match (tool, &files[..]) {
            ("cat", _) => self.read(&files, stdin),
            ("echo", _) => Ok(Input::Literal(words.join(" ") + "\n")),
            ("sed", _) => sed::arguments(words)
                .and_then(|(script, files)| Ok(Input::Sed(script, self.read(&files, stdin)?.into()))),
            ("cp" | "mv", [from, to]) => {
                destination = Some(((*to).to_owned(), false));
                self.open(from)
            }
            ("split-file", [whole, folder]) => {
                self.splits.push((self.path(folder), self.read(&[whole], stdin)));
                Err(Skip::Tool(tool.into()))
            }
            ("cd", [folder]) => {
                self.folder = self.path(folder) + "/";
                stdin
            }
            _ => {
                let arguments = Arguments::of(words.iter().copied(), is_file);
                destination = arguments
                    .value("o")
                    .filter(|name| *name != "-")
                    .map(|name| (name.to_owned(), false))
                    .or(destination);
                let input = if is_negated { Err(Skip::ExpectedFailure) } else { self.read(&arguments.inputs, stdin) };
                self.llvm_tool(line, tool, &arguments, input)
            }
        };
        let Some((name, appends)) = destination else { return limited(output) };
        let output = match self.files.get(&self.path(&name)).filter(|_| appends) {
            Some(earlier) => earlier.clone().and_then(|earlier| Ok(Input::Joined(vec![earlier, output?]))),
            None => output,
        };
        self.files.insert(self.path(&name), limited(output));
        Err(Skip::MissingInput("-".into()))
    }

    fn llvm_tool(&mut self, line: usize, tool: &str, arguments: &Arguments, input: Stream) -> Stream {
        match tool {
            "llc" => {
                let flags = LlcFlags::from_arguments(arguments);
                let named = [&flags.triple, &flags.cpu, &flags.attrs, &flags.run_pass, &flags.passes];
                let unknown = named.into_iter().flatten().chain(&flags.options).find(|word| word.contains("%{"));
                let unknown = unknown.map(|word| Skip::Substitution(word.clone()));
                let input = unknown.map_or(input, Err).and_then(|input| trusted(&flags.options).map(|()| input));
                self.commands.push(Command { line, flags: Some(flags.clone()), input: input.clone() });
                Ok(Input::Llc(flags.into(), input?.into()))
            }
            // The other two only change the encoding, unless they are given a data layout, which opt takes too.
            "opt" | "llvm-as" | "llvm-dis" => {
                let options: Vec<_> = arguments.acting().filter(|option| option.0 != "S").map(spelled).collect();
                trusted(&options)?;
                if options.is_empty() { input } else { Ok(Input::Opt(options, input?.into())) }
            }
            _ => {
                let values = arguments.options.iter().filter_map(|option| option.1);
                let is_reader = matches!(tool, "FileCheck" | "grep");
                if tool.starts_with('{') || tool.starts_with("llc_") {
                    self.commands.push(Command {
                        line,
                        flags: None,
                        input: Err(Skip::Substitution(format!("%{tool}"))),
                    });
                } else if !is_reader && arguments.inputs.iter().copied().chain(values).any(mentions_llc) {
                    self.commands.push(Command { line, flags: None, input: Err(Skip::Wrapper(tool.into())) });
                }
                Err(Skip::Tool(tool.into()))
            }
        }
    }
}

fn trusted(options: &[String]) -> Result<(), Skip> {
    untrusted_option(options).map_or(Ok(()), |option| Err(Skip::Untrusted(option.clone())))
}

fn limited(stream: Stream) -> Stream {
    stream.and_then(|input| if input.steps() > MAX_STEPS { Err(Skip::TooComplex) } else { Ok(input) })
}
