//! Gives many functions to one llc process.
//!
//! Start-up costs as much as a hundred functions, and llc prints nothing once one of them fails.
//! So the function that it names is set apart, those before it are known to survive and go into
//! one later process, and the rest is tried again in windows as long as failures are apart.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;

use super::diagnosis::{self, Abort, Reason};
use super::process::End;
use super::{Llc, LlcError, LlcPasses};
use crate::mir::Function;
use crate::mir::text::{parse_document, print_function_as, split_documents};

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub passes: &'a LlcPasses,
    /// Whether llc verifies after each pass. It always verifies what it reads.
    pub verify: bool,
}

pub(crate) enum Outcome {
    Output(Box<Function>),
    /// llc does not accept the input.
    Rejected(String),
    /// llc's output is beyond our tables or our reader.
    Unreadable(String),
    Aborted(Abort),
}

type Visit<'v> = dyn FnMut(usize, Outcome) -> ControlFlow<()> + 'v;

/// Ends a batch early.
enum Halt {
    Enough,
    Error(LlcError),
}

impl From<LlcError> for Halt {
    fn from(error: LlcError) -> Halt {
        Halt::Error(error)
    }
}

impl Llc {
    /// Calls `visit` once with the index and the outcome of each input, until it breaks. Failures
    /// come as they are found, so outputs may come out of order.
    pub fn run(&self, request: Request, inputs: &[&Function], visit: &mut Visit) -> Result<(), LlcError> {
        let mut batch = Batch { llc: self, request, inputs, visit };
        let mut start = 0;
        let mut names = rustc_hash::FxHashSet::default();
        let result = (1..=inputs.len()).try_for_each(|end| {
            // One file has one target and one IR module, whose functions keep their names.
            let (last, next) = (inputs[end - 1], inputs.get(end));
            names.extend(last.ir().map(|_| last.name()));
            let same_file = |next: &&Function| next.ir() == last.ir() && next.file_target() == last.file_target();
            if next.is_some_and(|next| same_file(next) && !names.contains(next.name())) {
                return Ok(());
            }
            names.clear();
            batch.settle((std::mem::replace(&mut start, end)..end).collect())
        });
        if let Err(Halt::Error(error)) = result { Err(error) } else { Ok(()) }
    }

    /// The outcome of one function.
    pub fn run_one(&self, request: Request, input: &Function) -> Result<Outcome, LlcError> {
        let mut result = Outcome::Unreadable("no output".into());
        self.run(request, &[input], &mut |_, outcome| {
            result = outcome;
            ControlFlow::Continue(())
        })?;
        Ok(result)
    }
}

struct Batch<'a, 'v> {
    llc: &'a Llc,
    request: Request<'a>,
    inputs: &'a [&'a Function],
    visit: &'a mut Visit<'v>,
}

/// How one process ended.
enum Attempt {
    Done,
    /// The function at this position failed and has been reported. In a pass, all before it survived.
    Culprit {
        position: usize,
        in_pass: bool,
    },
    Unattributed,
}

impl Batch<'_, '_> {
    fn report(&mut self, index: usize, outcome: Outcome) -> Result<(), Halt> {
        if (self.visit)(index, outcome).is_break() { Err(Halt::Enough) } else { Ok(()) }
    }

    fn settle(&mut self, mut pending: VecDeque<usize>) -> Result<(), Halt> {
        while !pending.is_empty() {
            let mut survivors = VecDeque::new();
            let (mut window, mut tried, mut failures) = (pending.len(), 0, 0);
            while !pending.is_empty() {
                let chunk: Vec<_> = pending.iter().copied().take(window).collect();
                match self.attempt(&chunk)? {
                    Attempt::Done => {
                        pending.drain(..chunk.len());
                        tried += chunk.len();
                        window *= 2;
                    }
                    Attempt::Culprit { position, in_pass } => {
                        pending.remove(position);
                        if in_pass {
                            survivors.extend(pending.drain(..position));
                        }
                        (tried, failures) = (tried + position + 1, failures + 1);
                        window = 16 + 2 * tried / failures;
                    }
                    Attempt::Unattributed => window = chunk.len().div_ceil(2),
                }
            }
            pending = survivors;
        }
        Ok(())
    }

    fn name(&self, index: usize) -> String {
        let input = self.inputs[index];
        if input.ir().is_some() { input.name().to_owned() } else { format!("f{index}") }
    }

    /// The file, and where each function starts in it.
    fn file(&self, chunk: &[usize]) -> (String, Vec<usize>) {
        let is_present = |name: &str| chunk.iter().any(|&index| self.inputs[index].name() == name);
        let ir = self.inputs[chunk[0]].ir().map(|ir| without_absent_bodies(ir.text(), is_present));
        let mut text = ir.map_or(String::new(), |ir| format!("--- |\n{}\n...\n", ir.trim_ascii_end()));
        let starts = chunk.iter().map(|&index| {
            let start = text.len();
            print_function_as(self.inputs[index], &self.name(index), &mut text);
            start
        });
        let starts = starts.collect();
        (text, starts)
    }

    fn attempt(&mut self, chunk: &[usize]) -> Result<Attempt, Halt> {
        let (text, starts) = self.file(chunk);
        let flags = |passes: &LlcPasses, verify: bool| {
            let fixed =
                ["-simplify-mir", "-x=mir", "-o=-"].into_iter().chain(verify.then_some("-verify-machineinstrs"));
            [self.inputs[chunk[0]].file_target().llc_flags(), passes.flags(), fixed.map(String::from).collect()]
                .concat()
        };
        let finished = self.llc.execute(&flags(self.request.passes, self.request.verify), &text, chunk.len())?;
        if finished.succeeded() {
            return self.deliver(chunk, &String::from_utf8_lossy(&finished.stdout)).map(|()| Attempt::Done);
        }
        if let End::Exited(status) = finished.end
            && matches!(status.signal(), Some(1 | 2 | 9 | 15))
        {
            return Err(self.misbehaves(format!("was killed from outside ({status}); is the machine out of memory?")));
        }

        let stderr = String::from_utf8_lossy(&finished.stderr);
        let diagnosis = diagnosis::diagnose(finished.end, &stderr);
        let by_name = diagnosis.function.and_then(|name| chunk.iter().position(|&index| self.name(index) == name));
        let by_line = || {
            let offset = memchr::memchr_iter(b'\n', text.as_bytes()).nth(diagnosis.line?.checked_sub(2)?)?;
            starts.partition_point(|&start| start <= offset + 1).checked_sub(1)
        };
        let Some(position) = by_name.or_else(by_line).or((chunk.len() == 1).then_some(0)) else {
            return Ok(Attempt::Unattributed);
        };
        let outcome = match diagnosis.reason {
            Reason::Refused(why) => Outcome::Rejected(why),
            Reason::Abort(abort)
                if diagnosis.in_pass && (chunk.len() == 1 || matches!(finished.end, End::Exited(_))) =>
            {
                Outcome::Aborted(abort)
            }
            // A batch may be slow as a whole, and a failure outside any pass may be the reader's.
            Reason::Abort(_) if chunk.len() > 1 => {
                self.settle([chunk[position]].into())?;
                return Ok(Attempt::Culprit { position, in_pass: diagnosis.in_pass });
            }
            Reason::Abort(abort) => match self.llc.execute(&flags(&LlcPasses::none(), false), &text, 1)? {
                reading if reading.succeeded() => Outcome::Aborted(abort),
                reading if matches!(reading.end, End::Exited(_)) => Outcome::Rejected(abort.cause),
                reading => {
                    return Err(self.misbehaves(format!(
                        "fails even with no pass to run: {}",
                        diagnosis::describe_end(reading.end)
                    )));
                }
            },
        };
        self.report(chunk[position], outcome)?;
        Ok(Attempt::Culprit { position, in_pass: diagnosis.in_pass })
    }

    fn misbehaves(&self, problem: String) -> Halt {
        LlcError::Misbehaves { program: self.llc.name(), problem }.into()
    }

    fn deliver(&mut self, chunk: &[usize], stdout: &str) -> Result<(), Halt> {
        let target = self.inputs[chunk[0]].file_target();
        let (_, documents) = split_documents(stdout);
        if documents.len() < chunk.len() || !documents[0].contains("name:") {
            let start: String = stdout.chars().take(60).collect();
            return Err(self.misbehaves(format!(
                "succeeds but does not print the functions as MIR; its output starts with {start:?}"
            )));
        }
        if !stdout.trim_end().ends_with("...") {
            return Err(self.misbehaves("succeeds but its output is cut short".into()));
        }
        // With an IR module, functions come in its order, and a pass may add some.
        let in_order = self.inputs[chunk[0]].ir().is_none();
        let mut by_name = rustc_hash::FxHashMap::default();
        let mut unreadable = String::from("the function is missing from the output");
        for (position, document) in documents.iter().enumerate() {
            match (
                parse_document(document, target, self.inputs[chunk[0]].ir()),
                chunk.get(position).filter(|_| in_order),
            ) {
                (Ok(function), Some(&index)) => self.deliver_one(index, function)?,
                (Err(error), Some(&index)) => self.report(index, Outcome::Unreadable(error.message().to_owned()))?,
                (Ok(function), None) => drop(by_name.insert(function.name.clone(), function)),
                (Err(error), None) => unreadable = error.message().to_owned(),
            }
        }
        for &index in chunk.iter().filter(|_| !in_order) {
            match by_name.remove(self.inputs[index].name()) {
                Some(function) => self.deliver_one(index, function)?,
                None => self.report(index, Outcome::Unreadable(unreadable.clone()))?,
            }
        }
        Ok(())
    }

    fn deliver_one(&mut self, index: usize, mut output: Function) -> Result<(), Halt> {
        output.name.clone_from(&self.inputs[index].name);
        self.report(index, Outcome::Output(Box::new(output)))
    }
}

/// llc runs passes on an empty machine function for each IR definition without one, and many
/// passes crash on that. It skips those that are `available_externally`.
fn without_absent_bodies(ir: &str, is_present: impl Fn(&str) -> bool) -> String {
    const LINKAGES: [&str; 8] = [
        "private ",
        "internal ",
        "linkonce_odr ",
        "linkonce ",
        "weak_odr ",
        "weak ",
        "external ",
        "available_externally ",
    ];
    let rewritten = |line: &str| {
        let (indent, rest) = line.split_once("define ").filter(|parts| parts.0.trim().is_empty())?;
        let name = rest.split_once('@')?.1.split('(').next()?.trim().trim_matches('"');
        let rest = LINKAGES.iter().find_map(|linkage| rest.strip_prefix(linkage)).unwrap_or(rest);
        (!is_present(name) && !rest.contains(" comdat")).then(|| format!("{indent}define available_externally {rest}"))
    };
    ir.lines().map(|line| rewritten(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}
