//! The cases of a batch that come from the user's own functions.

use arbitrary::Unstructured;

use super::inputs::{Inputs, Source, carry, compiled};
use super::plan::{Job, Variant};
use super::seeds::{ProgramSeed, Seed};
use crate::generate::{self, Choose};
use crate::ir;
use crate::llvm::{self, Compilation, LlcError};
use crate::oracle::Case;
use crate::subjects::REMAT;

/// This many indices in a row draw from a few neighbouring functions, which mostly share a file and so an llc process.
const GROUP: u64 = 32;
const NEIGHBOURS: usize = 8;

/// The seeds that suit one job.
pub(super) struct Mutator<'a> {
    source: &'a Source,
    job: &'a Job,
    variant: &'a Variant,
    seeds: Vec<&'a Seed>,
    programs: Vec<&'a ProgramSeed>,
}

impl<'a> Mutator<'a> {
    pub fn new(source: &'a Source, job: &'a Job, variant: &'a Variant) -> Mutator<'a> {
        let seeds = source.seeds.iter().filter(|seed| job.name != REMAT && seed.suits(job)).collect();
        let programs = source.programs.iter().filter(|program| program.suits(job)).collect();
        Mutator { source, job, variant, seeds, programs }
    }

    /// Whether the case with this index is a mutant.
    pub fn takes(&self, index: u64) -> bool {
        index % 2 == 1 && !(self.seeds.is_empty() && self.programs.is_empty())
    }

    /// A mutant for each of `indices`, as the pass gets it.
    pub fn cases(&self, indices: &[u64]) -> Result<Inputs, LlcError> {
        let mut inputs = Inputs::default();
        for group in indices.chunk_by(|a, b| a / GROUP == b / GROUP) {
            let bytes = self.bytes(group[0] / GROUP);
            let u = &mut Unstructured::new(&bytes);
            let is_from_ir = self.seeds.is_empty() || !self.programs.is_empty() && u.chance(50);
            match if is_from_ir { self.of_program(group, u) } else { self.of_seeds(group, u) } {
                Ok(more) => inputs.append(more),
                Err(error) if error.is_about_input() => inputs.lost.extend(group.iter().map(|_| error.to_string())),
                Err(error) => return Err(error),
            }
        }
        Ok(inputs)
    }

    /// For a job that checks from the IR on: a mutant of at most `count` functions of one module.
    pub fn program(&self, number: u64, count: usize) -> Option<ProgramSeed> {
        let bytes = self.bytes(number);
        let u = &mut Unstructured::new(&bytes);
        let ProgramSeed { source, target } = self.part_of_program(count, u)?;
        Some(ProgramSeed { source: ir::Module::new(generate::ir::mutate(source.text(), u)), target })
    }

    /// Each job and each of its targets draws other seeds.
    fn bytes(&self, number: u64) -> Vec<u8> {
        generate::bytes(super::inputs::salted(self.source.seed_for(self.variant), &self.job.name), number).to_vec()
    }

    fn part_of_program(&self, count: usize, u: &mut Unstructured) -> Option<ProgramSeed> {
        let whole = u.pick_any(&self.programs)?;
        let names: Vec<_> = whole.source.definitions().collect();
        let chosen = u.pick_any(&names.chunks(count.max(1)).collect::<Vec<_>>())?;
        Some(ProgramSeed { source: llvm::extract(&whole.source, chosen, &Default::default()), target: whole.target })
    }

    fn of_program(&self, indices: &[u64], u: &mut Unstructured) -> Result<Inputs, LlcError> {
        let (part, place) = (self.part_of_program(indices.len(), u), self.variant.place(self.job));
        let (Some(part), Some((stop, options)), Some(llc)) = (part, place, self.variant.subject.llc()) else {
            return Ok(Inputs::default());
        };
        let settings = self.source.settings(indices[0]);
        let compile = |source| compiled(llc, Compilation::up_to(&stop, source, part.target, &options), settings);
        if self.job.ends_selection() {
            return compile(&ir::Module::new(generate::ir::mutate(part.source.text(), u)));
        }
        let mut inputs = compile(&part.source)?;
        let originals = std::mem::take(&mut inputs.cases);
        inputs.cases.extend(originals.iter().cycle().zip(indices).map(|(case, &index)| self.mutant(case, index)));
        Ok(inputs)
    }

    fn of_seeds(&self, indices: &[u64], u: &mut Unstructured) -> Result<Inputs, LlcError> {
        let neighbours =
            self.seeds.iter().cycle().skip(u.below(self.seeds.len())).take(NEIGHBOURS.min(self.seeds.len()));
        let (mut inputs, mut early) = (Inputs::default(), Vec::new());
        for (seed, &index) in neighbours.cycle().zip(indices) {
            match self.variant.subject.llc().map(|llc| seed.refusal(llc)).transpose()?.flatten() {
                Some(why) => inputs.lost.push(why.to_owned()),
                None if seed.is_ready_for(self.job) => inputs.cases.push(self.mutant(&seed.case, index)),
                None => early.push(self.mutant(&seed.case, index)),
            }
        }
        inputs.append(carry(self.variant, early)?);
        Ok(inputs)
    }

    fn mutant(&self, seed: &Case, index: u64) -> Case {
        let bytes = generate::bytes(self.source.seed, index);
        let function = generate::mutate::mutate(&seed.function, &mut Unstructured::new(&bytes), self.source.shape);
        Case { settings: self.source.settings(index), ..seed.with_function(function) }
    }
}
