//! Compiles an IR module, and takes each function's MIR at two places in the pipeline.
//!
//! Each place costs a process that starts from the IR. Restarting llc from printed MIR would be
//! quicker, but that loses state, and llc cannot always read what it printed.

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{Batch, Halt, Load};
use super::on_mir::{by_name, name_of};
use super::output::Printed;
use super::process::Finished;
use super::{Cut, Invocation, Llc, LlcError, LlcPasses, Outcome, Stage, diagnosis, known};
use crate::ir;
use crate::mir::{Function, Origin, Property};
use crate::target::{Arch, Target};

/// An IR module on its way through llc.
#[derive(Clone, Copy)]
pub(crate) struct Compilation<'a> {
    pub source: &'a Arc<ir::Module>,
    pub target: Target,
    pub options: &'a [String],
    /// Where llc starts, if not at the beginning. It is before instruction selection.
    pub start: Option<&'a Cut>,
    /// Where to take the MIR that is trusted, if anywhere.
    pub reference: Option<&'a Cut>,
    /// Where to take the output. Without it, that is the end of the pipeline, and code is emitted too.
    pub stop: Option<&'a Cut>,
    pub verify: bool,
    pub translation: Translation,
}

impl<'a> Compilation<'a> {
    /// Takes the MIR at `stop` as an input for later passes, without checking how it was made.
    pub fn up_to(stop: &'a Cut, source: &'a Arc<ir::Module>, target: Target, options: &'a [String]) -> Self {
        let (stop, translation) = (Some(stop), Translation::None);
        Compilation { source, target, options, start: None, reference: None, stop, verify: false, translation }
    }
}

/// Whether the IR translator's output at `-O0` is wanted. It says what the IR means, for either selector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Translation {
    None,
    /// Beside the reference.
    Also,
    /// As the reference. A stop before the first machine pass then gives the translation of what the IR passes leave.
    AsReference,
}

pub(crate) struct Compiled {
    pub name: String,
    /// The function at the reference, if one was asked for and llc did not fail on it.
    pub reference: Option<Outcome>,
    /// For [`Translation::Also`], if the translator can handle the function.
    pub translated: Option<Box<Function>>,
    pub outcome: Outcome,
    /// What llc was given. Where other functions ended llc, it has only their declarations.
    pub source: Arc<ir::Module>,
}

impl Llc {
    /// Calls `visit` for each function that llc generates code for, until it breaks.
    pub fn compile(
        &self,
        compilation: Compilation,
        visit: &mut dyn FnMut(Compiled) -> ControlFlow<()>,
    ) -> Result<(), LlcError> {
        let names: Vec<String> = compilation.source.definitions().map(|name| name.to_owned()).collect();
        let (pending, given) = ((0..names.len()).collect(), compilation.source.clone());
        let mut file = IrFile { llc: self, compilation, names, failed: FxHashSet::default(), given, visit };
        Halt::settled(Batch::new(self, &mut file).settle(pending))
    }

    /// The text of a module in bitcode. `flags` name the target if the module does not.
    pub fn disassemble(&self, bitcode: &[u8], flags: &[String]) -> Result<String, LlcError> {
        let stop = format!("-stop-before={}", known::FIRST_ON_IR);
        let finished = self.execute(&[flags, &[stop, "-x=ir".into(), "-o=-".into()]].concat(), bitcode, 1)?;
        self.readable(&finished, false)?;
        let stdout = String::from_utf8_lossy(&finished.stdout);
        let lines = self.documents(&stdout)?.0.unwrap_or_default().split_inclusive('\n');
        Ok(lines.map(|line| line.strip_prefix("  ").unwrap_or(line)).collect())
    }
}

/// `source` with the definitions of `wanted` and of what they refer to, but for those `left_out`.
/// A call is compiled otherwise when its callee is only declared.
pub(crate) fn extract(source: &ir::Module, wanted: &[&str], left_out: &FxHashSet<String>) -> Arc<ir::Module> {
    let items = ir::items(source.text());
    let global = |name: ir::Name<'_>| name.0 == '@';
    let bodies: FxHashMap<_, _> =
        items.iter().filter_map(|item| Some((item.name().filter(|&name| global(name))?.1, item.text))).collect();
    let (mut kept, mut pending) = (FxHashSet::default(), wanted.to_vec());
    while let Some(name) = pending.pop() {
        if kept.insert(name) {
            let named = bodies.get(name).into_iter().flat_map(|text| ir::names(text));
            pending.extend(named.filter(|&name| global(name) && !left_out.contains(name.1)).map(|name| name.1));
        }
    }
    ir::Module::new(source.with_only(|name| kept.contains(name)))
}

struct IrFile<'a, 'v> {
    llc: &'a Llc,
    compilation: Compilation<'a>,
    names: Vec<String>,
    /// The functions that have ended llc.
    failed: FxHashSet<String>,
    /// The module of the latest attempt.
    given: Arc<ir::Module>,
    visit: &'a mut (dyn FnMut(Compiled) -> ControlFlow<()> + 'v),
}

impl IrFile<'_, '_> {
    fn part(&self, chunk: &[usize]) -> Arc<ir::Module> {
        if chunk.len() == self.names.len() {
            return self.compilation.source.clone();
        }
        let wanted: Vec<_> = chunk.iter().map(|&index| &*self.names[index]).collect();
        extract(self.compilation.source, &wanted, &self.failed)
    }

    fn invocation(&self, stop: Option<&Cut>) -> Invocation {
        let passes = LlcPasses::Range { start: self.compilation.start.cloned(), stop: stop.cloned() };
        Invocation { passes, options: self.compilation.options.to_vec() }
    }

    fn execute(&self, invocation: &Invocation, module: &ir::Module, verify: bool) -> Result<Finished, LlcError> {
        let mut flags = self.llc.flags(self.compilation.target, invocation)?;
        let prints = matches!(invocation.passes, LlcPasses::Range { stop: Some(_), .. });
        flags.extend([if prints { "-simplify-mir" } else { "-filetype=null" }, "-x=ir", "-o=-"].map(String::from));
        flags.extend((verify && invocation.verifies()).then(|| "-verify-machineinstrs".into()));
        self.llc.execute(&flags, module.text().as_bytes(), module.definitions().count())
    }

    /// Runs the IR translator, after the IR passes of `-O0` if `is_plain`, and else after those of the options.
    fn translate(&self, is_plain: bool) -> Result<Finished, LlcError> {
        let is_kept = |option: &&String| {
            let name = option.trim_start_matches('-');
            let is_for_optimiser = name.starts_with('O') || name.contains("regalloc");
            !(name.starts_with("global-isel") || name.starts_with("fast-isel") || (is_plain && is_for_optimiser))
        };
        let own =
            ["-global-isel", "-global-isel-abort=0"].into_iter().chain(is_plain.then_some("-O0")).map(String::from);
        let options = self.compilation.options.iter().filter(is_kept).cloned().chain(own).collect();
        let passes = LlcPasses::Range { start: None, stop: Some(Cut::translated()) };
        self.execute(&Invocation { passes, options }, &self.given, false)
    }

    fn only_read(&self, module: &ir::Module) -> Result<Finished, LlcError> {
        let passes = LlcPasses::Range { start: None, stop: Some(Cut::Before(Stage::first(known::FIRST_ON_IR))) };
        self.execute(&self.invocation(None).with(passes), module, false)
    }

    /// What llc prints at the stop and at the reference, or the process that failed.
    fn print(&self) -> Result<Result<(Finished, Option<Finished>), Finished>, LlcError> {
        let Compilation { target, options, reference, stop, verify, translation, .. } = self.compilation;
        let end;
        let last = match stop {
            Some(stop) => stop,
            None => {
                let pipeline = self.llc.pipeline(target, options)?;
                let emitting = self.execute(&self.invocation(None), &self.given, verify)?;
                if !emitting.succeeded() {
                    return Ok(Err(emitting));
                }
                end = pipeline.cut(pipeline.stages.len());
                &end
            }
        };
        let is_translated = translation == Translation::AsReference;
        let output = if is_translated && self.llc.pipeline(target, options)?.index(last) == Some(0) {
            self.translate(false)?
        } else {
            self.execute(&self.invocation(Some(last)), &self.given, verify && stop.is_some())?
        };
        if !output.succeeded() {
            return Ok(Err(output));
        }
        self.llc.refusal(&target.llc_flags(), &output)?;
        if is_translated && reference.is_some() {
            // That the translator fails is no fault of the passes under test.
            return Ok(Ok((output, Some(self.translate(true)?))));
        }
        let reference = reference.map(|cut| self.execute(&self.invocation(Some(cut)), &self.given, false));
        Ok(match reference.transpose()? {
            Some(failed) if !failed.succeeded() => Err(failed),
            reference => Ok((output, reference)),
        })
    }

    /// Each function that the translator can handle, by its name.
    fn translations(&self, finished: &Finished) -> Result<FxHashMap<String, Box<Function>>, LlcError> {
        let text = String::from_utf8_lossy(&finished.stdout);
        let (ir, documents) = if finished.succeeded() { self.llc.documents(&text)? } else { (None, Vec::new()) };
        let ir = ir.map(ir::Module::new);
        let origin = Origin { is_translated: true, ..Origin::default() };
        let printed = Printed { target: self.compilation.target, ir: ir.as_ref(), origin, named: None };
        let read = |document| match printed.read(Some(document)) {
            Outcome::Output(function) if is_faithful(&function) => Some((function.name().to_owned(), function)),
            _ => None,
        };
        Ok(documents.into_iter().filter_map(read).collect())
    }

    fn deliver(&mut self, chunk: &[usize], output: &[u8], reference: Option<&Finished>) -> Result<(), Halt> {
        let translation = self.compilation.translation;
        let mut translated = match (translation, reference) {
            (Translation::Also, _) => self.translations(&self.translate(true)?)?,
            (Translation::AsReference, Some(finished)) => self.translations(finished)?,
            _ => FxHashMap::default(),
        };
        let wants_translation = translation == Translation::AsReference && reference.is_some();
        let reference =
            reference.filter(|_| !wants_translation).map(|finished| String::from_utf8_lossy(&finished.stdout));
        let output = String::from_utf8_lossy(output);
        let (output_ir, outputs) = self.llc.documents(&output)?;
        let (reference_ir, references) =
            reference.as_deref().map_or(Ok((None, Vec::new())), |text| self.llc.documents(text))?;
        let output_ir = output_ir.map(ir::Module::new);
        let reference_ir = match reference_ir {
            same if same == output_ir.as_ref().map(|ir| ir.text()) => output_ir.clone(),
            other => other.map(ir::Module::new),
        };
        // Callees get their own turn. What llc adds to the module has no other.
        let mut others: FxHashSet<_> = self.names.iter().cloned().collect();
        chunk.iter().for_each(|&index| _ = others.remove(&self.names[index]));
        let (named, target) = (by_name(&outputs), self.compilation.target);
        let is_shadowed = |(name, document): &(String, &str)| !std::ptr::eq(named[name], *document);
        let all = outputs.iter().map(|&document| (name_of(document), document)).filter(|_| named.len() < outputs.len());
        let ambiguous: FxHashSet<_> = all.filter(is_shadowed).map(|(name, _)| name).collect();
        let origin = self.llc.origin(target, &self.invocation(self.compilation.stop));
        let selected = Origin { fuses_freely: origin.fuses_freely, ..Origin::default() };
        let printed = Printed { target, ir: output_ir.as_ref(), origin, named: Some(&named) };
        let trusted = Printed { target, ir: reference_ir.as_ref(), origin: selected, named: None };
        for &document in if reference.is_some() { &references } else { &outputs } {
            let name = name_of(document);
            if !others.contains(&name) {
                let mut translated = translated.remove(&name);
                let reference = reference.as_ref().map(|_| trusted.read(Some(document)));
                let reference = reference.or_else(|| translated.take_if(|_| wants_translation).map(Outcome::Output));
                let outcome = if ambiguous.contains(&name) {
                    Outcome::Unreadable(
                        "MIR gives several functions one name; `opt -passes=name-anon-globals` names them".into(),
                    )
                } else {
                    printed.read(named.get(&name).copied())
                };
                self.send(name, reference, translated, outcome)?;
            }
        }
        Ok(())
    }

    fn send(
        &mut self,
        name: String,
        reference: Option<Outcome>,
        translated: Option<Box<Function>>,
        outcome: Outcome,
    ) -> Result<(), Halt> {
        let compiled = Compiled { name, reference, translated, outcome, source: self.given.clone() };
        if (self.visit)(compiled).is_break() { Err(Halt::Enough) } else { Ok(()) }
    }
}

impl Load for IrFile<'_, '_> {
    fn name(&self, index: usize) -> String {
        self.names[index].clone()
    }

    fn attempt(&mut self, chunk: &[usize]) -> Result<Option<Finished>, Halt> {
        loop {
            self.given = self.part(chunk);
            let failed = match self.print()? {
                Ok((output, reference)) => {
                    return self.deliver(chunk, &output.stdout, reference.as_ref()).map(|()| None);
                }
                Err(failed) => failed,
            };
            // A callee that fails is reported on its own turn, and must not take its callers with it.
            let stderr = String::from_utf8_lossy(&failed.stderr);
            let named = diagnosis::diagnose(failed.end, &stderr).function;
            let callee = named.and_then(|named| self.names.iter().position(|name| name == named));
            if !callee.is_some_and(|callee| !chunk.contains(&callee) && self.failed.insert(self.names[callee].clone()))
            {
                return Ok(Some(failed));
            }
        }
    }

    fn read(&self, chunk: &[usize]) -> Result<Finished, LlcError> {
        self.only_read(&self.part(chunk))
    }

    fn check_surroundings(&self) -> Result<(), LlcError> {
        self.llc.accepts(self.compilation.target, &self.invocation(self.compilation.stop))?;
        self.llc.readable(&self.only_read(self.compilation.source)?, true)
    }

    fn at_line(&self, _: &[usize], _: usize) -> Option<usize> {
        None
    }

    fn report(&mut self, index: usize, outcome: Outcome) -> Result<(), Halt> {
        self.failed.insert(self.name(index));
        self.send(self.name(index), None, None, outcome)
    }
}

/// Whether the translator's output can stand for the IR.
fn is_faithful(translated: &Function) -> bool {
    let definition = translated.ir().and_then(|ir| ir.definition(translated.name())).unwrap_or_default();
    // On RISC-V it passes the arguments of `ghccc` calls as those of C calls.
    let has_other_convention = translated.target().arch() == Arch::Riscv && definition.contains(" ghccc ");
    // It fixes an order for the parts of a volatile aggregate, which IR leaves open.
    let has_volatile_parts =
        ["volatile [", "volatile {", "volatile <{", "volatile %"].map(|it| definition.contains(it));
    // It drops the index into a vector of one element, and with it the poison of a wrong index.
    let has_lost_index =
        definition.lines().any(|line| line.contains("element <1 x ") && !line.trim_end().ends_with(" 0"));
    let is_unfaithful = has_other_convention || has_volatile_parts.contains(&true) || has_lost_index;
    !translated.header.is(Property::FailedIsel) && !is_unfaithful
}
