//! The user's own functions, and which passes may be given them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::plan::{FromIr, Job};
use super::units::{Loaded, Loader, UnitError};
use super::{CampaignError, CaseFile, input_files};
use crate::generate::Form;
use crate::interp::Settings;
use crate::ir;
use crate::llvm::{Llc, LlcError, LlcFlags, LlcPasses, Request, known};
use crate::mir::{Function, Operand};
use crate::oracle::Case;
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
    /// The first pass that its file's RUN line names.
    pass: Option<String>,
    /// Why the campaign's llc does not take its file. It is asked when the file is first drawn.
    refusal: Arc<OnceLock<Option<String>>>,
}

impl Seed {
    fn is_test_of(&self, job: &Job) -> bool {
        self.pass.as_ref() == Some(&job.aim)
    }

    /// Whether it is a test of the job's pass, or looks like what that pass gets.
    pub fn suits(&self, job: &Job) -> bool {
        let function = &self.case.function;
        // Such a test has what only the passes that end instruction selection may get.
        let is_unfinished = |pass: &str| known::facts(pass).form() == Form::Selected;
        // Between the end of SSA form and allocation, nearly each of llc's passes changes what the next may expect.
        let is_particular = job.phase == Phase::Virtual && job.entry.is_some() && self.pass.is_some();
        let is_at_stage = job.phase != Phase::Unselected
            && !is_particular
            && !function.blocks().is_empty()
            && job.phase.admits(function)
            && (job.ends_selection() || !self.pass.as_deref().is_some_and(is_unfinished));
        takes_mir(job) && has_target(job, function.target()) && (self.is_test_of(job) || is_at_stage)
    }

    /// Otherwise it must first go through the passes that generated functions do.
    pub fn is_ready_for(&self, job: &Job) -> bool {
        self.is_test_of(job) || job.phase != Phase::Ssa
    }

    pub fn refusal(&self, llc: &Llc) -> Result<Option<&str>, LlcError> {
        if self.refusal.get().is_none() {
            let request = Request { invocation: &LlcPasses::none().into(), verify: false };
            let why = match llc.run_all(request, &[&self.case.function]) {
                Err(error) if error.is_about_input() => Some(error.to_string()),
                outcomes => outcomes.map(|_| None)?,
            };
            self.refusal.get_or_init(|| why);
        }
        Ok(self.refusal.get().and_then(Option::as_deref))
    }
}

/// A module of IR. Each job compiles it as far as it needs.
pub(crate) struct ProgramSeed {
    pub source: Arc<ir::Module>,
    pub target: Target,
}

impl ProgramSeed {
    pub fn suits(&self, job: &Job) -> bool {
        (job.entry.is_some() || !takes_mir(job)) && has_target(job, self.target)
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
    /// Why each of some files cannot be read.
    pub errors: Vec<String>,
}

impl Seeds {
    pub fn read(folder: &Path, loader: &Loader, jobs: &[Job]) -> Result<Seeds, CampaignError> {
        let mut seeds = Seeds::default();
        for path in input_files(folder, |_| true)? {
            let is_mir = path.extension().is_none_or(|extension| extension != "ll" && extension != "bc");
            seeds.files += 1;
            match if is_mir { seeds.add_mir(&path, loader, jobs) } else { seeds.add_ir(&path, loader, jobs) } {
                Ok(()) => {}
                Err(UnitError::Llc(error @ LlcError::Cancelled)) => return Err(error.into()),
                Err(error) => seeds.errors.push(error.located(&path.display().to_string())),
            }
        }
        Ok(seeds)
    }

    pub fn usable_functions(&self) -> usize {
        self.usable.len() + self.programs.iter().map(|program| program.source.definitions().count()).sum::<usize>()
    }

    fn add_mir(&mut self, path: &Path, loader: &Loader, jobs: &[Job]) -> Result<(), UnitError> {
        let file = CaseFile::read(path, &LlcFlags::default(), loader.release)?;
        let (passes, cases) = (file.flags.selected_passes(), file.cases(Settings::default())?);
        let pass = passes.as_ref().and_then(|passes| transformations(passes.name()).next()).map(known::usual_name);
        self.functions += cases.len();
        let refusal = Arc::default();
        let seeds =
            cases.into_iter().map(|case| Seed { case, pass: pass.map(String::from), refusal: Arc::clone(&refusal) });
        self.usable.extend(seeds.filter(|seed| {
            jobs.iter().any(|job| seed.suits(job)) && verify(&seed.case.function, Rules::Llvm).is_empty()
        }));
        Ok(())
    }

    /// It is for the target of the file's first llc command, or else for the campaign's own.
    fn add_ir(&mut self, path: &Path, loader: &Loader, jobs: &[Job]) -> Result<(), UnitError> {
        let Some(mut unit) = loader.plan(path)?.units.into_iter().next() else { return Ok(()) };
        let LlcFlags { triple, cpu, attrs, abi, .. } = unit.flags;
        unit.flags = LlcFlags { triple, cpu, attrs, abi, ..LlcFlags::default() };
        if unit.flags.triple.is_none() && crate::llvm::triple_in_ir(&unit.file.text).is_none() {
            unit.flags = unit.flags.or(jobs[0].variants[0].target.into());
        }
        let Loaded::Ir { program, .. } = loader.load(&unit)? else { return Ok(()) };
        let (functions, seed) =
            (program.source.definitions().count(), ProgramSeed { source: program.source, target: program.target });
        self.functions += functions;
        self.programs.extend((functions > 0 && jobs.iter().any(|job| seed.suits(job))).then_some(seed));
        Ok(())
    }
}
