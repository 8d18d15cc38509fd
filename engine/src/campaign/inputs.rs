//! The cases of a block: generated or mutated, then carried to the pass.

use std::ops::Range;
use std::sync::Arc;

use arbitrary::Unstructured;

use super::hangs::Hangs;
use super::plan::{Job, Variant};
use super::seeds::Seed;
use crate::generate::{self, Choose, Recipe, Shape};
use crate::interp::Settings;
use crate::llvm::{AbortKind, LlcError, Outcome, Request};
use crate::oracle::{Case, Subject};
use crate::verify::{Rules, verify};

/// Where the functions of a campaign come from.
#[derive(Clone)]
pub(crate) struct Source {
    pub seed: u64,
    pub shape: Shape,
    pub vlen: u32,
    /// The user's own functions, of which every other case is a mutant.
    pub seeds: Arc<[Seed]>,
}

/// The cases that reached the pass, and why each of the others did not.
pub(crate) struct Inputs {
    pub cases: Vec<Case>,
    pub lost: Vec<String>,
}

impl Source {
    pub fn inputs(&self, job: &Job, variant: &Variant, indices: Range<u64>) -> Result<Inputs, LlcError> {
        let seeds: Vec<_> = self.seeds.iter().filter(|seed| seed.suits(job)).map(|seed| &seed.case).collect();
        let is_mutant = |index: &u64| index % 2 == 1 && !seeds.is_empty() && !matches!(variant.subject, Subject::Remat);
        let generated =
            indices.clone().filter(|index| !is_mutant(index)).map(|index| self.generated(job, variant, index));
        let mut inputs = carry(variant, generated.collect())?;

        // A seed is at its pass already. Mutants of one file stay together, so that they can share a process.
        let mut mutants: Vec<_> = indices.filter(is_mutant).map(|index| self.mutant(&seeds, index)).collect();
        mutants.sort_by_key(|mutant| mutant.0);
        inputs.cases.extend(mutants.into_iter().map(|mutant| mutant.1));
        Ok(inputs)
    }

    fn settings(&self, index: u64) -> Settings {
        Settings { seed: self.seed.wrapping_add(index), vlen: self.vlen, ..Settings::default() }
    }

    fn generated(&self, job: &Job, variant: &Variant, index: u64) -> Case {
        if let Subject::Remat = variant.subject {
            let (mut function, script) =
                generate::remat::case(variant.target, &mut Unstructured::new(&generate::bytes(self.seed, index)));
            function.name = format!("f{index}");
            return Case { script: Some(script), ..Case::new(function, self.settings(index)) };
        }
        let recipe = Recipe { target: variant.target, pass: &job.aim, form: variant.form, shape: self.shape };
        Case::new(recipe.nth(self.seed, index), self.settings(index))
    }

    /// With the position of its seed.
    fn mutant(&self, seeds: &[&Case], index: u64) -> (usize, Case) {
        let bytes = generate::bytes(self.seed, index);
        let u = &mut Unstructured::new(&bytes);
        let position = u.below(seeds.len());
        let function = generate::mutate::mutate(&seeds[position].function, u, self.shape);
        (position, Case { settings: self.settings(index), ..seeds[position].with_function(function) })
    }
}

fn carry(variant: &Variant, mut cases: Vec<Case>) -> Result<Inputs, LlcError> {
    let (Some(passes), Some(llc)) = (&variant.carry, variant.subject.llc()) else {
        return Ok(Inputs { cases, lost: Vec::new() });
    };
    let mut carried = vec![Err(Hangs::NOT_RUN.to_owned()); cases.len()];
    let inputs: Vec<_> = cases.iter().map(|case| &case.function).collect();
    // What an earlier pass breaks is a finding of that pass's job, and must not be blamed on this one.
    let mut hangs = Hangs::default();
    llc.run(Request { passes, verify: false }, &inputs, &mut |index, outcome| {
        let flow = hangs.count(matches!(&outcome, Outcome::Aborted(abort) if abort.kind == AbortKind::Hang));
        carried[index] = match outcome {
            Outcome::Output(function) => match verify(&function, Rules::Strict).first() {
                Some(violation) => Err(violation.rule.to_owned()),
                None => Ok(*function),
            },
            Outcome::Rejected(why) | Outcome::Unreadable(why) => Err(why),
            Outcome::Aborted(abort) => Err(abort.cause),
        };
        flow
    })?;
    let (mut carried, mut lost) = (carried.into_iter(), Vec::new());
    cases.retain_mut(|case| {
        match carried.next() {
            Some(Ok(function)) => case.function = function,
            Some(Err(why)) if !variant.takes_generated => {
                lost.push(format!("on the way to the pass: {why}"));
                return false;
            }
            _ => {}
        }
        true
    });
    Ok(Inputs { cases, lost })
}
