//! The user's own functions, and which passes may be given them.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::plan::{FromIr, Job};
use super::units::{Loaded, Loader, UnitError};
use super::{CampaignError, CaseFile, input_files};
use crate::interp::Settings;
use crate::ir;
use crate::llvm::{Compilation, LlcFlags, Outcome, known};
use crate::mir::{Function, Operand};
use crate::oracle::{Case, make_rereadable};
use crate::passes::transformations;
use crate::target::Target;
use crate::verify::{Rules, verify};

/// How far along the pipeline a function is. A pass may crash on one from elsewhere, and that is no bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// GlobalISel's registers without a class. Its passes each want another form, so each takes only its own tests.
    Unselected,
    Ssa,
    /// Virtual registers with several definitions.
    Virtual,
    /// Physical registers, and perhaps stack objects.
    Allocated,
    /// After frame lowering.
    Final,
}

impl Phase {
    fn admits(self, function: &Function) -> bool {
        let operands = || function.all_insts().flat_map(|inst| &function[inst].operands);
        let mut virtuals = operands().filter_map(Operand::vreg).peekable();
        if virtuals.peek().is_none() {
            let names_frame = operands().any(|operand| matches!(operand, Operand::Frame(_)));
            return self == if names_frame { Phase::Allocated } else { Phase::Final };
        }
        self == match virtuals.all(|reg| function[reg].class().is_some() && function[reg].ty.is_none()) {
            false => Phase::Unselected,
            true if function.is_ssa() => Phase::Ssa,
            true => Phase::Virtual,
        }
    }
}

pub(crate) struct Seed {
    pub case: Case,
    /// The passes that its file's RUN line names, or that it was compiled up to.
    pub passes: Option<String>,
}

impl Seed {
    /// Whether it is a test of the job's pass, or looks like what that pass gets.
    pub fn suits(&self, job: &Job) -> bool {
        let function = &self.case.function;
        let is_own_test =
            self.passes.as_deref().and_then(|passes| transformations(passes).next()).map(known::usual_name)
                == Some(&job.aim);
        let is_at_stage = job.phase != Phase::Unselected && job.phase.admits(function);
        takes_mir(job) && has_target(job, function.target()) && (is_own_test || is_at_stage)
    }
}

/// A module of IR, for the jobs that check from the IR on.
pub(crate) struct ProgramSeed {
    pub source: Arc<ir::Module>,
    pub target: Target,
}

impl ProgramSeed {
    pub fn suits(&self, job: &Job) -> bool {
        !takes_mir(job) && has_target(job, self.target)
    }
}

fn takes_mir(job: &Job) -> bool {
    !matches!(job.variants[0].from_ir, Some(FromIr::Checked))
}

/// Whether the job runs on that architecture, and on RISC-V with that XLEN.
fn has_target(job: &Job, target: Target) -> bool {
    let kind = |target: Target| (target.arch(), target.spec().triple.starts_with("riscv32"));
    job.variants.iter().any(|variant| kind(variant.target) == kind(target))
}

/// What one folder holds. A test suite has many files for other backends, so those are only counted.
#[derive(Default)]
pub(crate) struct Seeds {
    /// The functions that verify and suit a job.
    pub usable: Vec<Seed>,
    pub programs: Vec<ProgramSeed>,
    pub files: usize,
    pub functions: usize,
    /// How many of those give a seed. A function of IR may give one at each phase.
    pub usable_functions: usize,
    /// Why each of some files cannot be read.
    pub errors: Vec<String>,
}

impl Seeds {
    pub fn read(folder: &Path, loader: &Loader, jobs: &[Job]) -> Result<Seeds, CampaignError> {
        let mut seeds = Seeds::default();
        for path in input_files(folder, |_| true)? {
            let is_mir = path.extension().is_none_or(|extension| extension != "ll" && extension != "bc");
            let (first_seed, first_program) = (seeds.usable.len(), seeds.programs.len());
            let found = if is_mir { of_mir(&path, loader) } else { of_ir(&path, loader, jobs, &mut seeds.programs) };
            seeds.files += 1;
            match found {
                Ok(found) => {
                    let programs = &seeds.programs[first_program..];
                    seeds.functions += distinct_functions(&found, programs);
                    let is_usable = |seed: &Seed| {
                        jobs.iter().any(|job| seed.suits(job)) && verify(&seed.case.function, Rules::Llvm).is_empty()
                    };
                    seeds.usable.extend(found.into_iter().filter(is_usable));
                    seeds.usable_functions += distinct_functions(&seeds.usable[first_seed..], programs);
                }
                Err(UnitError::Llc(error @ crate::llvm::LlcError::Cancelled)) => return Err(error.into()),
                Err(error) => seeds.errors.push(error.located(&path.display().to_string())),
            }
        }
        Ok(seeds)
    }
}

/// They are all from one file.
fn distinct_functions(seeds: &[Seed], programs: &[ProgramSeed]) -> usize {
    let in_programs = programs.iter().flat_map(|program| program.source.definitions());
    seeds.iter().map(|seed| seed.case.function.name()).chain(in_programs).collect::<FxHashSet<_>>().len()
}

fn of_mir(path: &Path, loader: &Loader) -> Result<Vec<Seed>, UnitError> {
    let file = CaseFile::read(path, &LlcFlags::default(), loader.release)?;
    let passes = file.flags.selected_passes().map(|passes| passes.name().to_owned());
    Ok(file.cases(Settings::default())?.into_iter().map(|case| Seed { case, passes: passes.clone() }).collect())
}

/// The functions of the file's first llc command, compiled up to the first job of each phase.
/// The campaign's own target stands in for one that the file does not name. `programs` gets the IR if a job takes that.
fn of_ir(path: &Path, loader: &Loader, jobs: &[Job], programs: &mut Vec<ProgramSeed>) -> Result<Vec<Seed>, UnitError> {
    let Some(mut unit) = loader.plan(path)?.units.into_iter().next() else { return Ok(Vec::new()) };
    (unit.flags.start, unit.flags.stop, unit.flags.run_pass, unit.flags.passes) = (None, None, None, None);
    if unit.flags.triple.is_none() && crate::llvm::triple_in_ir(&unit.file.text).is_none() {
        unit.flags = unit.flags.or(jobs[0].variants[0].target.into());
    }
    let Loaded::Ir { program, .. } = loader.load(&unit)? else { return Ok(Vec::new()) };
    let whole = ProgramSeed { source: program.source.clone(), target: program.target };
    if whole.source.definitions().next().is_some() && jobs.iter().any(|job| whole.suits(job)) {
        programs.push(whole);
    }
    let (mut seeds, mut phases) = (Vec::new(), Vec::new());
    for job in jobs.iter().filter(|job| job.arch() == program.target.arch()) {
        let Some(stop) = job.entry.as_ref().filter(|_| !phases.contains(&job.phase)) else { continue };
        phases.push(job.phase);
        let options = match &job.variants[0].from_ir {
            Some(FromIr::Carried(_, options)) => options.clone(),
            _ => job.variants[0].subject.action().invocation().options,
        };
        let compilation = Compilation::up_to(stop, &program.source, program.target, &options);
        program.llc.compile(compilation, &mut |compiled| {
            if let Outcome::Output(mut function) = compiled.outcome {
                make_rereadable(&mut function);
                seeds.push(Seed { case: Case::new(*function, Settings::default()), passes: Some(job.aim.clone()) });
            }
            ControlFlow::Continue(())
        })?;
    }
    Ok(seeds)
}
