//! What must hold of every reduction, checked with a predicate and options drawn from bytes.

use std::hash::{DefaultHasher, Hash, Hasher};

use arbitrary::Unstructured;
use rustc_hash::FxHashSet;

use super::deltas::register_masks;
use super::edit::structure::LaneMasks;
use super::size::Size;
use super::{DeltaPass, Invalid, Options, Predicate, reduce};
use crate::generate::Choose;
use crate::mir::{Function, Module, Operand, RegMask};
use crate::target::{InstFlags, NamedMask, Opcode, PhysReg};
use crate::verify::{Rules, verify};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Invariant {
    Interesting,
    NoLarger,
    Fixpoint,
    AnyBatchSize,
    SourceUnchanged,
    MasksNotShared,
    MasksOnlyShrink,
    TestedOnce,
    CandidatesVerify,
    ControlFlowPaired,
}

impl Invariant {
    /// What identifies it in stored results. It is the variant's name, so a variant is never renamed.
    pub fn key(self) -> String {
        format!("{self:?}")
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Invariant::Interesting => "the result is interesting",
            Invariant::NoLarger => "the result is no larger",
            Invariant::Fixpoint => "a second run changes nothing",
            Invariant::AnyBatchSize => "the result is the same at any batch size",
            Invariant::SourceUnchanged => "the source is unchanged",
            Invariant::MasksNotShared => "a candidate shares no mask with its source",
            Invariant::MasksOnlyShrink => "masks only lose bits",
            Invariant::TestedOnce => "no candidate is tested twice",
            Invariant::CandidatesVerify => "every candidate verifies",
            Invariant::ControlFlowPaired => "structured control flow stays paired",
        }
    }
}

/// A broken invariant of the reducer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}\n{detail}", broken.sentence())]
pub(crate) struct Violation {
    pub broken: Invariant,
    pub detail: String,
}

fn ensure(holds: bool, invariant: Invariant, modules: &[&Module]) -> Result<(), Violation> {
    let detail = || modules.iter().map(|module| module.to_string()).collect();
    if holds { Ok(()) } else { Err(Violation { broken: invariant, detail: detail() }) }
}

/// Reduces `module`, perhaps with custom masks added, and checks every invariant.
pub(crate) fn check(module: &Module, u: &mut Unstructured) -> Result<(), Violation> {
    let source = if u.chance(30) { with_custom_masks(module, u) } else { module.clone() };
    let source_text = source.to_string();
    let wish = Wish::draw(&source, u);
    let mut options = Options { starting_granularity: u.pick(&[0, 0, 1, 8]), ..Options::default() };
    if u.chance(40) {
        options.passes.retain(|_| !u.chance(50));
    }
    let run = |from: &Module, batch_size, answers| {
        let mut watcher = Watcher::new(&wish, from, batch_size, answers);
        reduce(from, &mut watcher, &options).map_err(|stopped| stopped.reason)
    };

    let result = run(&source, 1, 1)?;
    let text = result.to_string();
    ensure(wish.holds(&result), Invariant::Interesting, &[&source, &result])?;
    let no_larger = Size::of(&result, &text) <= Size::of(&source, &source_text);
    ensure(no_larger, Invariant::NoLarger, &[&source, &result])?;
    let again = run(&result, 1, 1)?;
    ensure(again.to_string() == text, Invariant::Fixpoint, &[&result, &again])?;
    let batch_size = 2 + u.below(7);
    let batched = run(&source, batch_size, batch_size - u.below(batch_size))?;
    ensure(batched.to_string() == text, Invariant::AnyBatchSize, &[&result, &batched])?;
    ensure(source.to_string() == source_text, Invariant::SourceUnchanged, &[&source])?;
    check_masks(module, u)
}

/// Gives `module` custom masks and follows a random chain of the mask pass's candidates, unfiltered.
pub(crate) fn check_masks(module: &Module, u: &mut Unstructured) -> Result<(), Violation> {
    let mut before = with_custom_masks(module, u);
    for _ in 0..4 {
        let steps = register_masks::PASS.steps;
        let step = &steps[u.below(steps.len())];
        let sites = step.count_sites(&before);
        let start = u.below(sites);
        let text = before.to_string();
        let after = step.apply(&before, start..start + 1 + u.below(sites - start));
        ensure(before.to_string() == text, Invariant::MasksNotShared, &[&before])?;
        let (old, new) = (masks(&before), masks(&after));
        let only_lost = old.len() == new.len() && new.iter().zip(&old).all(|(new, old)| new.is_within(old));
        ensure(only_lost, Invariant::MasksOnlyShrink, &[&before, &after])?;
        before = after;
    }
    Ok(())
}

/// Adds a custom mask to each return, where it can clobber nothing that is live.
fn with_custom_masks(module: &Module, u: &mut Unstructured) -> Module {
    let mut module = module.clone();
    for f in &mut module.functions {
        let regs: Vec<_> = f.target().regs().collect();
        for inst in f.all_insts().filter(|&inst| f.desc(inst).is(InstFlags::RETURN)).collect::<Vec<_>>() {
            let preserved = (0..=u.below(12)).map(|_| u.pick(&regs)).collect();
            let (mask, place) = (f.add_mask(preserved), f[inst].explicit().len());
            f[inst].operands.insert(place, Operand::Mask(RegMask::Custom(mask)));
        }
    }
    module
}

enum Mask<'a> {
    Named(NamedMask),
    Custom(&'a [PhysReg]),
}

impl Mask<'_> {
    fn is_within(&self, other: &Mask) -> bool {
        match (self, other) {
            (Mask::Named(a), Mask::Named(b)) => a == b,
            (Mask::Custom(a), Mask::Custom(b)) => a.iter().all(|reg| b.binary_search(reg).is_ok()),
            _ => false,
        }
    }
}

fn masks(module: &Module) -> Vec<Mask<'_>> {
    let operands =
        module.functions.iter().flat_map(|f| f.all_insts().flat_map(|i| &f[i].operands).map(move |o| (f, o)));
    let masks = operands.filter_map(|(f, operand)| match *operand {
        Operand::Mask(RegMask::Named(mask)) => Some(Mask::Named(mask)),
        Operand::Mask(RegMask::Custom(mask)) => Some(Mask::Custom(&f[mask])),
        _ => None,
    });
    masks.collect()
}

fn opcodes(module: &Module) -> impl Iterator<Item = Opcode> {
    module.functions.iter().flat_map(|f| f.all_insts().map(|inst| f[inst].opcode))
}

fn preserved(module: &Module) -> impl Iterator<Item = PhysReg> {
    masks(module).into_iter().flat_map(|mask| if let Mask::Custom(regs) = mask { regs } else { &[] }).copied()
}

fn block_count(module: &Module) -> usize {
    module.functions.iter().map(|f| f.blocks().len()).sum()
}

/// How many `SI_END_CF` restore a mask that no branch saves.
fn stray_restores(module: &Module) -> usize {
    let in_function = |f: &Function| {
        let masks = LaneMasks::new(f);
        f.all_insts().filter(|&inst| f.opcode_name(inst) == "SI_END_CF" && !masks.depend_on(f, inst)).count()
    };
    module.functions.iter().map(in_function).sum()
}

/// A random predicate that holds of the source.
struct Wish {
    source: String,
    opcodes: Vec<Opcode>,
    preserved: Vec<PhysReg>,
    blocks: usize,
    /// How many in 100 of the other modules are refused, by a hash of their text with `salt`.
    whim: u64,
    salt: u64,
}

impl Wish {
    fn draw(source: &Module, u: &mut Unstructured) -> Wish {
        fn some_of<T: Copy>(all: Vec<T>, u: &mut Unstructured) -> Vec<T> {
            (0..=u.below(3)).filter_map(|_| all.get(u.below(all.len())).copied()).collect()
        }
        Wish {
            source: source.to_string(),
            opcodes: some_of(opcodes(source).collect(), u),
            preserved: some_of(preserved(source).collect(), u),
            blocks: if u.chance(30) { u.below(block_count(source) + 1) } else { 0 },
            whim: u.pick(&[0, 0, 20, 60]),
            salt: u.bits(),
        }
    }

    fn holds(&self, module: &Module) -> bool {
        let (text, mut hasher) = (module.to_string(), DefaultHasher::new());
        (self.salt, &text).hash(&mut hasher);
        self.opcodes.iter().all(|&wanted| opcodes(module).any(|opcode| opcode == wanted))
            && self.preserved.iter().all(|&wanted| preserved(module).any(|reg| reg == wanted))
            && block_count(module) >= self.blocks
            && (hasher.finish() % 100 >= self.whim || text == self.source)
    }
}

/// Answers as the wish does, and checks each candidate on the way.
struct Watcher<'a> {
    wish: &'a Wish,
    batch_size: usize,
    /// How many candidates of a batch get an answer.
    answers: usize,
    /// The sets of rules that the source keeps.
    rules: Vec<Rules>,
    best: Module,
    tested: FxHashSet<String>,
}

fn verifies(module: &Module, rules: Rules) -> bool {
    module.functions.iter().all(|f| verify(f, rules).is_empty())
}

impl<'a> Watcher<'a> {
    fn new(wish: &'a Wish, source: &Module, batch_size: usize, answers: usize) -> Watcher<'a> {
        let rules = [Rules::Llvm, Rules::Strict].into_iter().filter(|&rules| verifies(source, rules)).collect();
        Watcher { wish, batch_size, answers, rules, best: source.clone(), tested: FxHashSet::default() }
    }
}

impl Predicate for Watcher<'_> {
    type Stop = Violation;

    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, Violation> {
        let answer = |&candidate: &&Module| {
            let both = [&self.best, candidate];
            ensure(self.tested.insert(candidate.to_string()), Invariant::TestedOnce, &both)?;
            ensure(self.rules.iter().all(|&rules| verifies(candidate, rules)), Invariant::CandidatesVerify, &both)?;
            let old = masks(&self.best);
            let only_lost = masks(candidate).iter().all(|new| old.iter().any(|old| new.is_within(old)));
            ensure(only_lost, Invariant::MasksOnlyShrink, &both)?;
            Ok(self.wish.holds(candidate))
        };
        candidates.iter().take(self.answers).map(answer).collect()
    }

    fn improved(&mut self, best: &Module, pass: &'static str) -> Result<(), Violation> {
        let may_unpair = DeltaPass::named(pass).is_some_and(DeltaPass::undefines);
        let is_paired = may_unpair || stray_restores(best) <= stray_restores(&self.best);
        ensure(is_paired, Invariant::ControlFlowPaired, &[&self.best, best])?;
        self.best = best.clone();
        Ok(())
    }

    fn invalid(&mut self, candidate: &Invalid) -> Result<(), Violation> {
        // The repairs may rely on the strict rules.
        if !self.rules.contains(&Rules::Strict) {
            return Ok(());
        }
        Err(Violation { broken: Invariant::CandidatesVerify, detail: format!("{candidate}{}", self.best) })
    }
}
