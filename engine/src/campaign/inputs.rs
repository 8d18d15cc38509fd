//! The cases of a batch: generated or mutated, then carried to the pass.

use std::ops::Range;
use std::sync::Arc;

use arbitrary::Unstructured;

use super::hangs::Hangs;
use super::mutants::Mutator;
use super::plan::{FromIr, Job, Variant};
use super::seeds::{Phase, ProgramSeed, Seed};
use crate::generate::{self, Choose, Recipe, Shape};
use crate::interp::Settings;
use crate::ir;
use crate::llvm::{Compilation, Compiled, Invocation, Llc, LlcError, Outcome, Request};
use crate::mir::{Function, Property};
use crate::oracle::{Case, Reason, make_rereadable};
use crate::subjects::{REMAT, with_debug_info};
use crate::verify::{Rules, verify};

/// Where the functions of a campaign come from.
#[derive(Clone)]
pub(crate) struct Source {
    pub seed: u64,
    pub shape: Shape,
    pub vlen: u32,
    /// The user's own functions, of which every other case is a mutant.
    pub seeds: Arc<[Seed]>,
    /// The user's own IR.
    pub programs: Arc<[ProgramSeed]>,
}

/// The cases that reached the pass, and why each of the others did not.
#[derive(Default)]
pub(crate) struct Inputs {
    pub cases: Vec<Case>,
    pub lost: Vec<String>,
    /// The first cases as they were generated, if llc has carried them.
    pub generated: Vec<Function>,
}

impl Inputs {
    /// What `more` was before it was carried is not kept.
    pub(super) fn append(&mut self, more: Inputs) {
        self.cases.extend(more.cases);
        self.lost.extend(more.lost);
    }

    /// Adds `DBG_VALUE`s to the cases. They are then no longer what the carrying passes made.
    pub(super) fn describe_variables(&mut self, llc: &Llc, invocation: &Invocation) -> Result<(), LlcError> {
        let described = with_debug_info(llc, invocation, self.cases.iter().map(|case| &case.function))?;
        for (case, function) in self.cases.iter_mut().zip(described) {
            function.into_iter().for_each(|function| case.function = function);
        }
        self.generated.clear();
        Ok(())
    }
}

impl Source {
    pub fn inputs(&self, job: &Job, variant: &Variant, indices: Range<u64>) -> Result<Inputs, LlcError> {
        let mutator = Mutator::new(self, job, variant);
        let (mutants, others): (Vec<_>, Vec<_>) = indices.clone().partition(|&index| mutator.takes(index));
        let mut inputs = match variant.from_ir.as_ref().zip(variant.subject.llc()) {
            Some((FromIr::Carried(stop, options), llc)) => {
                let source = self.program(job, variant, indices.start..indices.start + others.len() as u64);
                let compilation = Compilation::up_to(stop, &source, variant.target, options);
                let mut inputs = compiled(llc, compilation, self.settings(indices.start))?;
                for (case, index) in inputs.cases.iter_mut().zip(indices.clone()).skip(2).step_by(3) {
                    self.vary(job, &mut case.function, index);
                }
                inputs
            }
            _ => carry(variant, others.into_iter().map(|index| self.generated(job, variant, index)).collect())?,
        };

        inputs.append(mutator.cases(&mutants)?);
        Ok(inputs)
    }

    /// Takes a compiled function a step away from what the passes before it leave.
    fn vary(&self, job: &Job, function: &mut Function, index: u64) {
        let bytes = generate::bytes(self.seed, index);
        let u = &mut Unstructured::new(&bytes);
        *function = match job.phase {
            Phase::Unselected => generate::mutate::vary_generic(function, u),
            Phase::Ssa if job.ends_selection() || u.chance(50) => generate::mutate::with_mirrors(function, u),
            Phase::Ssa => generate::mutate::mutate(function, u, self.shape),
            _ => return,
        };
    }

    pub fn program(&self, job: &Job, variant: &Variant, indices: Range<u64>) -> Arc<ir::Module> {
        ir::Module::new(generate::ir::module(variant.target, &job.aim, self.seed_for(variant), indices))
    }

    /// Each target gets functions of its own.
    pub(super) fn seed_for(&self, variant: &Variant) -> u64 {
        salted(self.seed, &variant.target.llc_flags().concat())
    }

    pub fn settings(&self, index: u64) -> Settings {
        Settings { seed: self.seed.wrapping_add(index), vlen: self.vlen, ..Settings::default() }
    }

    fn generated(&self, job: &Job, variant: &Variant, index: u64) -> Case {
        if job.name == REMAT {
            let (mut function, script) =
                generate::remat::case(variant.target, &mut Unstructured::new(&generate::bytes(self.seed, index)));
            function.name = format!("f{index}");
            return Case { script: Some(script), ..Case::new(function, self.settings(index)) };
        }
        let recipe = Recipe { target: variant.target, pass: &job.aim, form: variant.form, shape: self.shape };
        let mut function = recipe.nth(self.seed, index);
        // llc would infer this from a function without PHIs, but instruction selection never promises it.
        if variant.subject.llc().is_some() && job.phase == Phase::Ssa && variant.target.llvm() >= 20 {
            function.header.set_property(Property::NoPhis, Some(false));
        }
        Case::new(function, self.settings(index))
    }
}

pub(super) fn salted(seed: u64, salt: &str) -> u64 {
    salt.bytes().fold(seed, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte))
}

/// The function, if it has reached its pass in good order.
fn arrived(outcome: Outcome) -> Result<Function, String> {
    match outcome {
        Outcome::Output(mut function) => {
            make_rereadable(&mut function);
            let violation = verify(&function, Rules::Strict).into_iter().next();
            violation.map_or(Ok(*function), |violation| Err(violation.broken.to_string()))
        }
        Outcome::Rejected(why) | Outcome::Unreadable(why) => Err(why),
        Outcome::Aborted(abort) => Err(abort.death.to_string()),
    }
}

pub(super) fn compiled(llc: &Llc, compilation: Compilation, settings: Settings) -> Result<Inputs, LlcError> {
    let (mut inputs, mut hangs) = (Inputs::default(), Hangs::default());
    llc.compile(compilation, &mut |Compiled { outcome, .. }| {
        let flow = hangs.count(matches!(&outcome, Outcome::Aborted(abort) if abort.death.is_hang()));
        match arrived(outcome) {
            Ok(function) => inputs.cases.push(Case::new(function, settings)),
            Err(why) => inputs.lost.push(format!("on the way to the pass: {why}")),
        }
        flow
    })?;
    Ok(inputs)
}

pub(super) fn carry(variant: &Variant, cases: Vec<Case>) -> Result<Inputs, LlcError> {
    let Some((carrier, llc)) = variant.carry.as_ref().zip(variant.subject.llc()) else {
        return Ok(Inputs { cases, lost: Vec::new(), generated: Vec::new() });
    };
    let mut carried = vec![Err(Reason::NotRun.to_string()); cases.len()];
    let functions: Vec<_> = cases.iter().map(|case| &case.function).collect();
    // What an earlier pass breaks is a finding of that pass's job, and must not be blamed on this one.
    let mut hangs = Hangs::default();
    llc.run(
        Request { invocation: &carrier.action().invocation(), verify: false },
        &functions,
        &mut |index, outcome| {
            let flow = hangs.count(matches!(&outcome, Outcome::Aborted(abort) if abort.death.is_hang()));
            carried[index] = arrived(outcome);
            flow
        },
    )?;
    let mut inputs = Inputs { cases: Vec::new(), lost: Vec::new(), generated: Vec::new() };
    for (mut case, carried) in cases.into_iter().zip(carried) {
        match carried {
            Ok(function) => {
                inputs.generated.push(std::mem::replace(&mut case.function, function));
                inputs.cases.push(case);
            }
            Err(why) => inputs.lost.push(format!("on the way to the pass: {why}")),
        }
    }
    Ok(inputs)
}
