//! Runs passes on machine functions.

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::Event;

use super::batch::{Batch, Halt, Load};
use super::output::Printed;
use super::process::Finished;
use super::{Invocation, Llc, LlcError, LlcPasses, Outcome};
use crate::ir;
use crate::mir::text::{print_function_as, split_documents};
use crate::mir::{Function, SymbolKind};
use crate::target::Target;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub invocation: &'a Invocation,
    /// Whether llc verifies after each pass. It always verifies what it reads.
    pub verify: bool,
}

type Visit<'v> = dyn FnMut(usize, Outcome) -> ControlFlow<()> + 'v;

impl Llc {
    /// Calls `visit` once with the index and the outcome of each input, until it breaks. Failures
    /// come as they are found, so outputs may come out of order.
    pub fn run(&self, request: Request, inputs: &[&Function], visit: &mut Visit) -> Result<(), LlcError> {
        let (mut start, mut names) = (0, FxHashSet::default());
        Halt::settled((1..=inputs.len()).try_for_each(|end| {
            // One file has one target and one IR module, whose functions keep their names.
            let (last, next) = (inputs[end - 1], inputs.get(end));
            names.extend(last.ir().map(|_| last.name()));
            let same_file = |next: &Function| next.ir() == last.ir() && next.file_target() == last.file_target();
            if next.is_some_and(|next| same_file(next) && !names.contains(next.name())) {
                return Ok(());
            }
            names.clear();
            let mut file = MirFile { llc: self, request, target: last.file_target(), ir: last.ir(), inputs, visit };
            Batch::new(self, &mut file).settle((std::mem::replace(&mut start, end)..end).collect())
        }))
    }

    /// The outcomes, in order.
    pub fn run_all(&self, request: Request, inputs: &[&Function]) -> Result<Vec<Outcome>, LlcError> {
        let mut outcomes = Vec::with_capacity(inputs.len());
        self.run(request, inputs, &mut |index, outcome| {
            outcomes.push((index, outcome));
            ControlFlow::Continue(())
        })?;
        outcomes.sort_by_key(|outcome| outcome.0);
        Ok(outcomes.into_iter().map(|outcome| outcome.1).collect())
    }

    /// The IR and the function documents of what a process that succeeded has printed.
    pub(super) fn documents<'t>(&self, stdout: &'t str) -> Result<(Option<&'t str>, Vec<&'t str>), LlcError> {
        let (ir, documents) = split_documents(stdout);
        if documents.first().map_or(ir.is_none(), |first| !first.contains("name:")) {
            let start: String = stdout.chars().take(60).collect();
            let problem = format!("succeeds but does not print the functions as MIR; its output starts with {start:?}");
            return Err(self.misbehaves(problem));
        }
        if !stdout.trim_end().ends_with("...") {
            return Err(self.misbehaves("succeeds but its output is cut short".into()));
        }
        Ok((ir, documents))
    }
}

/// Each document under the name of its function, which is found without reading the rest.
pub(super) fn by_name<'t>(documents: &[&'t str]) -> FxHashMap<String, &'t str> {
    documents.iter().map(|&document| (name_of(document), document)).collect()
}

/// The name of the first function in MIR text.
pub(crate) fn name_of(document: &str) -> String {
    let name = document.lines().find_map(|line| line.strip_prefix("name:")).unwrap_or_default().trim();
    // llc prints an unusual name in quotes, which YAML's reader takes off.
    let mut events = saphyr_parser::Parser::new_from_str(name).map_while(Result::ok);
    let scalar =
        events.find_map(|event| if let Event::Scalar(text, ..) = event.0 { Some(text.into_owned()) } else { None });
    scalar.unwrap_or_default()
}

struct MirFile<'a, 'v> {
    llc: &'a Llc,
    request: Request<'a>,
    target: Target,
    ir: Option<&'a Arc<ir::Module>>,
    inputs: &'a [&'a Function],
    visit: &'a mut Visit<'v>,
}

impl MirFile<'_, '_> {
    /// The file, and where each function starts in it.
    fn text(&self, chunk: &[usize]) -> (String, Vec<usize>) {
        let mut text = self.ir.map_or(String::new(), |ir| {
            let present: FxHashSet<_> = chunk.iter().map(|&index| self.inputs[index].name()).collect();
            format!(
                "--- |\n{}\n...\n",
                without_absent_bodies(ir.text(), |name| present.contains(name)).trim_ascii_end()
            )
        });
        let starts = chunk.iter().map(|&index| {
            let start = text.len();
            print_function_as(self.inputs[index], &self.name(index), &mut text);
            start
        });
        let starts = starts.collect();
        (text, starts)
    }

    fn execute(&self, request: Request, chunk: &[usize]) -> Result<Finished, LlcError> {
        let mut flags = self.llc.flags(self.target, request.invocation)?;
        flags.extend(["-simplify-mir", "-x=mir", "-o=-"].map(String::from));
        flags.extend((request.verify && request.invocation.verifies()).then(|| "-verify-machineinstrs".into()));
        self.llc.execute(&flags, self.text(chunk).0.as_bytes(), chunk.len())
    }
}

fn externals(function: &Function) -> FxHashSet<&str> {
    function
        .symbols()
        .filter_map(|it| if let SymbolKind::External(name) = &it.kind { Some(&**name) } else { None })
        .collect()
}

impl Load for MirFile<'_, '_> {
    fn name(&self, index: usize) -> String {
        if self.ir.is_some() { self.inputs[index].name().to_owned() } else { format!("f{index}") }
    }

    fn attempt(&mut self, chunk: &[usize]) -> Result<Option<Finished>, Halt> {
        let finished = self.execute(self.request, chunk)?;
        if !finished.succeeded() {
            return Ok(Some(finished));
        }
        self.llc.refusal(&self.target.llc_flags(), &finished)?;
        let stdout = String::from_utf8_lossy(&finished.stdout);
        let (ir, documents) = self.llc.documents(&stdout)?;
        // llc renumbers metadata and unnamed values, so its output needs the IR that it printed.
        // Debug information that a pass has added is there too.
        let ir = ir.filter(|ir| self.ir.is_some() || ir.contains("!llvm.dbg.cu")).map(ir::Module::new);
        // With an IR module, functions come in its order. A pass may also add some.
        let named = (self.ir.is_some() || documents.len() != chunk.len()).then(|| by_name(&documents));
        let origin = self.llc.origin(self.target, self.request.invocation);
        let printed = Printed { target: self.target, ir: ir.as_ref(), origin, named: named.as_ref() };
        for (position, &index) in chunk.iter().enumerate() {
            let document = named.as_ref().map_or(documents.get(position), |named| named.get(&self.name(index)));
            let mut outcome = printed.read(document.copied());
            if let Outcome::Output(output) = &mut outcome {
                output.name.clone_from(&self.inputs[index].name);
                // A name that was read from MIR is freed with its function, so outlined code may show garbage for it.
                let is_garbled =
                    |whole: &mut Arc<Function>| !externals(whole).is_subset(&externals(self.inputs[index]));
                output.origin.with_outlined_code.take_if(is_garbled);
            }
            self.report(index, outcome)?;
        }
        Ok(None)
    }

    fn read(&self, chunk: &[usize]) -> Result<Finished, LlcError> {
        let invocation = &self.request.invocation.with(LlcPasses::none());
        self.execute(Request { invocation, verify: false }, chunk)
    }

    fn check_surroundings(&self) -> Result<(), LlcError> {
        self.llc.accepts(self.target, self.request.invocation)?;
        if self.ir.is_some() { self.llc.readable(&self.read(&[])?, false) } else { Ok(()) }
    }

    fn at_line(&self, chunk: &[usize], line: usize) -> Option<usize> {
        let (text, starts) = self.text(chunk);
        let offset = memchr::memchr_iter(b'\n', text.as_bytes()).nth(line.checked_sub(2)?)?;
        starts.partition_point(|&start| start <= offset + 1).checked_sub(1)
    }

    fn report(&mut self, index: usize, outcome: Outcome) -> Result<(), Halt> {
        if (self.visit)(index, outcome).is_break() { Err(Halt::Enough) } else { Ok(()) }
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
