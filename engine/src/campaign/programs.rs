//! The jobs whose inputs are generated as IR: instruction selection, and the passes that depend on attributes.

use std::sync::Arc;

use super::plan::{self, FromIr, Job, PlanError, Variant};
use super::seeds::Phase;
use crate::generate;
use crate::llvm::known::{self, Facts, NeedOfIr, Role};
use crate::llvm::{Invocation, Llc, LlcFlags, LlcPasses};
use crate::passes::transformations;
use crate::subjects::{AnySubject, InLlc};
use crate::target::Target;

/// The names under which whole runs from IR are counted.
const SELECTION_DAG: &str = "from-ir";
const GLOBAL_ISEL: &str = "global-isel";
/// The pipelines that such a job takes turns with, unless the user has chosen a level.
const LEVELS: [&[&str]; 4] = [&[], &["-O3"], &["-O0"], &["-O1", "-relocation-model=pic"]];

pub(super) struct Programs<'a> {
    pub llc: &'a Arc<Llc>,
    pub flags: &'a LlcFlags,
    pub targets: Vec<Target>,
}

impl Programs<'_> {
    fn subject(&self, passes: LlcPasses, options: &[String]) -> AnySubject {
        Arc::new(InLlc::new(self.llc, Invocation { passes, options: options.to_vec() }))
    }

    fn with_option(&self, option: &str) -> Vec<String> {
        self.flags.options.iter().filter(|own| *own != option).cloned().chain([option.into()]).collect()
    }

    fn can_generate(&self) -> bool {
        self.targets[0].llvm() >= generate::ir::FIRST_RELEASE
    }

    fn checked(&self, name: &str, passes: &LlcPasses, options: &[String]) -> Job {
        let mut job = Job::direct(&self.subject(passes.clone(), options), &self.targets);
        let has_level = options.iter().any(|option| option.starts_with("-O"));
        let levels = LEVELS.into_iter().take(if has_level || *passes != LlcPasses::WHOLE { 1 } else { LEVELS.len() });
        let at_level = |level: &[&str]| {
            let own = LlcFlags { options: options.to_vec(), ..LlcFlags::default() };
            let subject = self.subject(passes.clone(), &own.or(LlcFlags::from_words(level.iter().copied())).options);
            job.variants.iter().map(move |variant| Variant {
                subject: subject.clone(),
                from_ir: Some(FromIr::Checked),
                ..variant.clone()
            })
        };
        (job.variants, job.name) = (levels.flat_map(at_level).collect(), name.into());
        job
    }

    /// The job for flags that ask for instruction selection or a part of it.
    pub fn job_for_selection(&self) -> Result<Option<Job>, PlanError> {
        let (target, invocation) = (self.targets[0], self.flags.invocation());
        let passes = self.flags.selected_passes();
        let first = passes.as_ref().and_then(|passes| transformations(passes.name()).next());
        let options = self.with_option("-global-isel");
        let job = match (&passes, first) {
            (None, _) if invocation.uses_global_isel() => {
                self.checked(GLOBAL_ISEL, &LlcPasses::WHOLE, &invocation.options)
            }
            (_, Some(SELECTION_DAG)) => self.checked(SELECTION_DAG, &LlcPasses::WHOLE, &invocation.options),
            (_, Some(GLOBAL_ISEL)) => self.checked(GLOBAL_ISEL, &LlcPasses::WHOLE, &options),
            (Some(passes @ LlcPasses::Range { start: None, .. }), _) if invocation.uses_global_isel() => {
                self.checked(GLOBAL_ISEL, passes, &invocation.options)
            }
            (Some(passes @ (LlcPasses::RunPass(_) | LlcPasses::Passes(_))), Some(first)) => {
                let own = self.llc.pipeline(target, &invocation.options)?;
                if own.position(first) == Some(0) || first == known::TRANSLATOR {
                    let options =
                        if known::facts(first).role == Role::Translator { &options } else { &invocation.options };
                    self.checked(first, &LlcPasses::RunPass(first.into()), options)
                } else if own.position(first).is_some_and(|at| at >= own.selected) {
                    return Ok(None);
                } else {
                    let enabled = known::facts(first).enabled_by.iter().map(|&option| option.to_owned());
                    let options: Vec<_> = options.into_iter().chain(enabled).collect();
                    let Ok(pipeline) = self.llc.pipeline(target, &options) else { return Ok(None) };
                    let Some(at) = pipeline.position(first).filter(|&at| at < pipeline.selected) else {
                        return Ok(None);
                    };
                    self.llc
                        .accepts(target, &invocation)
                        .map_err(|error| plan::refusal(error, Some(self.llc), target, passes))?;
                    let mut job = Job::direct(&self.subject(passes.clone(), &invocation.options), &self.targets);
                    let from_ir = Some(FromIr::Carried(pipeline.cut(at), options));
                    job.variants.iter_mut().for_each(|variant| variant.from_ir.clone_from(&from_ir));
                    (job.phase, job.entry) = (Phase::Unselected, Some(pipeline.cut(at)));
                    job
                }
            }
            _ => return Ok(None),
        };
        let too_old = || {
            PlanError::Passes(format!("instruction selection is fuzzed from LLVM {} on", generate::ir::FIRST_RELEASE))
        };
        self.can_generate().then_some(Some(job)).ok_or_else(too_old)
    }

    /// Gives the passes that need it turns with inputs from IR, and a campaign on every pass both selectors.
    /// Targets on which a pass does nothing lose their turns, unless there is no other.
    pub fn add_to(&self, jobs: &mut Vec<Job>) -> Result<(), PlanError> {
        if !self.can_generate() {
            return Ok(());
        }
        for job in jobs.iter_mut() {
            self.add_turns(job);
            let acts = |variant: &Variant| known::facts(&job.aim).can_act_on(variant.target);
            if job.variants.iter().any(acts) {
                job.variants.retain(acts);
            }
        }
        if self.flags.selected_passes().is_none() {
            jobs.push(self.checked(SELECTION_DAG, &LlcPasses::WHOLE, &self.flags.options));
            jobs.push(self.checked(GLOBAL_ISEL, &LlcPasses::WHOLE, &self.with_option("-global-isel")));
        }
        Ok(())
    }

    fn add_turns(&self, job: &mut Job) {
        let facts = known::facts(&job.aim);
        // A pass that runs more than once gets the IR at each of its places in turn.
        let mut places = Vec::new();
        for (place, _) in job.variants.iter().filter_map(|variant| variant.place(job)) {
            places.extend((!places.contains(&place)).then_some(place));
        }
        if places.is_empty() || facts.need_of_ir == NeedOfIr::None {
            return;
        }
        let targets = self.targets_for(facts);
        // How many batches of generated MIR come before each that is from IR.
        let before = |turn: usize| match facts.need_of_ir {
            NeedOfIr::SomeInputs => 3,
            NeedOfIr::MostInputs => usize::from(turn == 0),
            _ => 1,
        };
        let (mut generated, mut turns) = (job.variants.iter().cycle(), Vec::new());
        for turn in 0..(targets.len() * places.len()).max(job.variants.len().div_ceil(before(0))) {
            turns.extend(generated.by_ref().take(before(turn)).cloned());
            let (own, round, at) =
                (job.variants[turn % job.variants.len()].clone(), turn / targets.len(), turn % targets.len());
            let from_ir = Some(match facts.need_of_ir {
                NeedOfIr::State => FromIr::Checked,
                _ => FromIr::Carried(
                    places[(round + at) % places.len()].clone(),
                    own.subject.action().invocation().options,
                ),
            });
            turns.push(Variant { target: targets[at], carry: None, from_ir, followers: Vec::new(), ..own });
        }
        job.variants = turns;
    }

    /// The targets that take turns. For a pass that acts mainly on shaders, every other one has them.
    fn targets_for(&self, facts: &Facts) -> Vec<Target> {
        let (graphics, compute): (Vec<Target>, Vec<_>) = self.targets.iter().partition(|target| target.has_shaders());
        if !facts.is_for_shaders || graphics.is_empty() || compute.is_empty() {
            return self.targets.clone();
        }
        graphics.into_iter().cycle().zip(compute).flat_map(<[Target; 2]>::from).collect()
    }
}
