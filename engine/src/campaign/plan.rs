//! Decides what a campaign runs: which passes, on which targets, and where their inputs come from.

use std::sync::Arc;

use super::programs::Programs;
use super::seeds::Phase;
use super::stages::Stages;
use super::targets::TargetChoice;
use crate::generate::{self, Form};
use crate::llvm::{Cut, Llc, LlcError, LlcPasses, known};
use crate::passes::{BUILT_IN, Pipeline, PipelineError, transformations};
use crate::subjects::{self, AnySubject, REMAT};
use crate::target::{Arch, Target, TargetError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Llc(#[from] LlcError),
    #[error("{0}")]
    Passes(String),
}

/// One way of running a job's pass.
#[derive(Clone)]
pub(crate) struct Variant {
    pub subject: AnySubject,
    pub target: Target,
    pub form: Form,
    /// The part of llc's pipeline that carries generated functions to the pass.
    pub carry: Option<AnySubject>,
    /// Present if the inputs are generated as IR.
    pub from_ir: Option<FromIr>,
    /// The next passes of the pipeline, which can take this one's output in turn.
    pub followers: Vec<String>,
}

impl Variant {
    /// Where in llc's pipeline its inputs are, and the options that give that pipeline.
    pub(super) fn place(&self, job: &Job) -> Option<(Cut, Vec<String>)> {
        let cut = match (&self.from_ir, self.carry.as_ref().map(|carry| carry.action().invocation().passes)) {
            (Some(FromIr::Carried(cut, options)), _) => return Some((cut.clone(), options.clone())),
            (_, Some(LlcPasses::Range { stop: Some(stop), .. })) => stop,
            _ => job.entry.clone()?,
        };
        Some((cut, self.subject.action().invocation().options))
    }
}

/// What becomes of generated IR.
#[derive(Clone)]
pub(crate) enum FromIr {
    /// It is checked as a user's program would be, under the subject's flags.
    Checked,
    /// llc compiles it this far, with these options, and the subject gets that MIR.
    Carried(Cut, Vec<String>),
}

/// One pass on one backend. Its variants take turns.
#[derive(Clone)]
pub(crate) struct Job {
    pub name: String,
    /// The pass that the generator aims at.
    pub aim: String,
    /// What its inputs look like.
    pub phase: Phase,
    /// Where they are in llc's pipeline.
    pub entry: Option<Cut>,
    /// Never empty.
    pub variants: Vec<Variant>,
}

impl Job {
    /// A job whose subject takes generated functions as they are.
    pub(super) fn direct(subject: &AnySubject, targets: &[Target]) -> Job {
        let name = subject.name();
        let aim = known::usual_name(transformations(&name).next().unwrap_or_default()).to_owned();
        let form = known::facts(&aim).form();
        let variant = |&target| Variant {
            subject: subject.clone(),
            target,
            form,
            carry: None,
            from_ir: None,
            followers: Vec::new(),
        };
        let phase = if form == Form::Lowered { Phase::Virtual } else { Phase::Ssa };
        Job { name, aim, phase, entry: None, variants: targets.iter().map(variant).collect() }
    }

    pub fn arch(&self) -> Arch {
        self.variants[0].target.arch()
    }

    /// Whether its inputs tell lane masks from numbers only by how they were made, which a mutation would confuse.
    pub(super) fn ends_selection(&self) -> bool {
        known::facts(&self.aim).form() == Form::Selected
    }

    /// Whether it runs a part of llc's pipeline rather than named passes.
    pub fn is_range(&self) -> bool {
        matches!(self.variants[0].subject.action().invocation().passes, LlcPasses::Range { .. })
    }
}

/// What the user asked to fuzz. With no flag that selects passes, that is every pass.
pub(crate) struct Selection {
    pub choice: TargetChoice,
    pub llc: Option<Arc<Llc>>,
}

impl Selection {
    pub fn passes(&self) -> Option<LlcPasses> {
        self.choice.flags.selected_passes()
    }

    /// The jobs. With an llc, it is asked first whether it has the targets and the passes.
    pub fn jobs(&self) -> Result<Vec<Job>, PlanError> {
        let available = |arch: &Arch| self.llc.as_ref().is_none_or(|llc| llc.has_backend(*arch));
        let arches: Vec<_> =
            self.choice.arch()?.map_or_else(|| Arch::ALL.into_iter().filter(available).collect(), |arch| vec![arch]);
        let (mut per_arch, mut lacking) = (Vec::new(), None);
        for &arch in if arches.is_empty() { &Arch::ALL[..] } else { &arches } {
            let targets = self.generator_targets(arch)?;
            match self.llc.as_ref().map_or_else(|| self.built_in_jobs(&targets), |llc| self.llc_jobs(llc, &targets)) {
                Ok(jobs) => per_arch.push(jobs),
                // One backend may lack a pass that the other has.
                Err(error @ PlanError::Passes(_)) => lacking = lacking.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        // The backends alternate, so that a short campaign sees both.
        let Some(longest) = per_arch.iter().map(Vec::len).max() else { return lacking.map_or(Ok(Vec::new()), Err) };
        Ok((0..longest).flat_map(|index| per_arch.iter().filter_map(move |jobs| jobs.get(index).cloned())).collect())
    }

    fn llc_jobs(&self, llc: &Arc<Llc>, targets: &[Target]) -> Result<Vec<Job>, PlanError> {
        let programs = Programs { llc, flags: &self.choice.flags, targets: self.choice.ir_targets(targets[0].arch())? };
        if let Some(job) = programs.job_for_selection()? {
            return Ok(vec![job]);
        }
        let mut jobs = Stages::jobs(llc, targets, &self.choice.flags)?;
        programs.add_to(&mut jobs)?;
        Ok(jobs)
    }

    fn generator_targets(&self, arch: Arch) -> Result<Vec<Target>, PlanError> {
        let targets = self.choice.targets(arch)?;
        match generate::missing_names(targets[0]).first() {
            Some(name) => {
                Err(PlanError::Passes(format!("LLVM {} has no `{name}`, which the generator needs", targets[0].llvm())))
            }
            None => Ok(targets),
        }
    }

    /// A job that only generates, for any pass name.
    pub fn generator_job(&self) -> Result<Job, PlanError> {
        let targets = self.generator_targets(self.choice.arch()?.unwrap_or(Arch::Riscv))?;
        Ok(Job::direct(&subjects::placeholder(self.passes().unwrap_or_else(LlcPasses::none).name()), &targets[..1]))
    }

    fn built_in_jobs(&self, targets: &[Target]) -> Result<Vec<Job>, PlanError> {
        let arch = targets[0].arch();
        let Some(passes) = self.passes() else {
            let names = BUILT_IN.iter().filter(|pass| pass.arch == arch).map(|pass| pass.name).chain([REMAT]);
            return names.map(|name| Ok(Job::direct(&built_in(name)?, targets))).collect();
        };
        if Pipeline::parse(passes.name()).is_ok_and(|pipeline| pipeline.arch().is_some_and(|other| other != arch)) {
            return Err(PlanError::Passes(format!(
                "`{}` is not a pass for {}",
                passes.name(),
                targets[0].spec().triple
            )));
        }
        Ok(vec![Job::direct(&built_in(passes.name())?, targets)])
    }
}

/// The error of an llc that lacks the target, an option or a pass, with a pass that it has and that may be meant.
pub(super) fn refusal(error: LlcError, llc: Option<&Arc<Llc>>, target: Target, passes: &LlcPasses) -> PlanError {
    if !error.is_about_input() {
        return error.into();
    }
    let pipeline = llc.and_then(|llc| llc.pipeline(target, &[]).ok());
    let known = pipeline.iter().flat_map(|pipeline| &pipeline.stages).map(|stage| stage.pass.as_str());
    PlanError::Passes(error.to_string() + &suggestion(&passes.named(), known.chain([LlcPasses::PIPELINE])))
}

/// The built-in subject that `passes` names.
pub(crate) fn built_in(passes: &str) -> Result<AnySubject, PlanError> {
    if passes == LlcPasses::PIPELINE {
        return Err(PlanError::Passes("a part of llc's pipeline needs --llc".into()));
    }
    subjects::built_in(passes).map_err(|error| {
        let advice = match &error {
            PipelineError::Unknown(name) => {
                let known = BUILT_IN.iter().map(|pass| pass.name).chain([REMAT]);
                suggestion(name, known) + "\n`mirsmith passes` lists the built-in passes; LLVM's own need --llc"
            }
            _ => String::new(),
        };
        PlanError::Passes(format!("{error}{advice}"))
    })
}

fn suggestion<'a>(passes: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let unknown: Vec<_> = passes.split(',').filter(|pass| known.clone().all(|name| name != *pass)).collect();
    let likeness = |name: &str| unknown.iter().map(|pass| strsim::jaro_winkler(pass, name)).fold(0.0, f64::max);
    let best = known.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|best| best.0 > 0.88).map_or(String::new(), |best| format!("\ndid you mean `{}`?", best.1))
}
