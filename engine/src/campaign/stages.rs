//! The jobs for the passes of an llc, each with inputs of its own stage.

use std::sync::Arc;

use super::plan::{self, Job, PlanError, Variant};
use super::seeds::Phase;
use crate::generate::Form;
use crate::llvm::known;
use crate::llvm::{Cut, Invocation, Llc, LlcFlags, LlcPasses, Pipeline, Stage};
use crate::passes::transformations;
use crate::subjects::{AnySubject, InLlc};
use crate::target::Target;

/// How many further passes may take a pass's output, one after another.
const MAX_FOLLOWERS: usize = 3;

/// The pipeline of one backend of an llc.
pub(super) struct Stages<'a> {
    llc: &'a Arc<Llc>,
    targets: &'a [Target],
    options: Vec<String>,
    pipeline: Arc<Pipeline>,
}

impl<'a> Stages<'a> {
    fn new(llc: &'a Arc<Llc>, targets: &'a [Target], options: Vec<String>) -> Result<Stages<'a>, PlanError> {
        Ok(Stages { pipeline: llc.pipeline(targets[0], &options)?, llc, targets, options })
    }

    /// The jobs that `flags` select.
    pub fn jobs(llc: &Arc<Llc>, targets: &[Target], flags: &LlcFlags) -> Result<Vec<Job>, PlanError> {
        let invocation = flags.invocation();
        llc.accepts(targets[0], &invocation.with(LlcPasses::none()))?;
        let stages = Stages::new(llc, targets, flags.options.clone())?;
        let refused = |why: String| Err(PlanError::Passes(why));
        let Some(passes) = flags.selected_passes() else { return Ok(stages.every_pass()) };
        llc.accepts(targets[0], &invocation).map_err(|error| plan::refusal(error, Some(llc), targets[0], &passes))?;
        let locate = |cut: &Cut| {
            let index = stages.pipeline.index(cut).filter(|&index| index >= stages.pipeline.selected);
            index.ok_or_else(|| {
                PlanError::Passes(format!(
                    "`{}` is not among the passes that follow instruction selection",
                    cut.stage()
                ))
            })
        };
        let start = flags.start.as_ref().map(locate).transpose()?;
        if let LlcPasses::Range { stop, .. } = &passes {
            let (start, end) = (start.unwrap_or(stages.pipeline.selected), stop.as_ref().map(locate).transpose()?);
            let end = end.unwrap_or(stages.pipeline.stages.len());
            if start >= end || stages.pipeline.pending_allocator(start).is_some() {
                return refused("the range is empty, or starts between a register allocator and its rewriter".into());
            }
            return Ok(vec![stages.range_job(LlcPasses::PIPELINE, start..end)]);
        }
        let Some(first) = transformations(passes.name()).next() else { return Ok(vec![stages.job_at(&passes, &[])]) };
        if let Some(start) = start {
            return Ok(vec![stages.job_at(&passes, &[start])]);
        }
        if let Some(job) = stages.job(&passes) {
            return Ok(vec![job]);
        }
        // Inputs of another stage would make the pass fail for no fault of its own.
        let other_pipelines = [known::facts(first).enabled_by, &["-O3"], &["-O0"]].concat();
        let in_other = |option: &&str| {
            Stages::new(llc, targets, [&flags.options[..], &[(*option).to_owned()]].concat()).ok()?.job(&passes)
        };
        other_pipelines.iter().find_map(in_other).map(|job| vec![job]).map_or_else(
            || refused(format!(
                "`{first}` is not among the passes that follow instruction selection in llc's pipeline for {}, so the stage of its inputs is not known\n\
                 pass the option that adds it, or name the stage with -start-before=PASS",
                targets[0].arch().name()
            )),
            Ok,
        )
    }

    fn every_pass(&self) -> Vec<Job> {
        let (stages, all) = (&self.pipeline.stages, self.pipeline.selected..self.pipeline.stages.len());
        let is_first_allocator =
            |at: usize| stages.iter().position(|stage| known::facts(&stage.pass).allocates) == Some(at);
        let firsts = all
            .clone()
            .filter(|&at| stages[at].instance == 0 && (self.pipeline.stands_alone(at) || is_first_allocator(at)));
        let jobs = firsts.filter_map(|at| self.job(&LlcPasses::RunPass(stages[at].pass.clone())));
        jobs.chain([self.range_job(LlcPasses::PIPELINE, all)]).collect()
    }

    fn subject(&self, passes: LlcPasses) -> AnySubject {
        Arc::new(InLlc::new(self.llc, Invocation { passes, options: self.options.clone() }))
    }

    fn phase_at(&self, at: usize) -> Phase {
        let is_ahead = |name: &str| self.pipeline.stages[at..].iter().any(|stage| stage.is(name));
        let allocates = is_ahead(known::REWRITER) || is_ahead("regallocfast");
        let phases = [
            (is_ahead(known::END_OF_SSA), Phase::Ssa),
            (allocates, Phase::Virtual),
            (is_ahead(known::FRAME_LOWERING), Phase::Allocated),
        ];
        phases.iter().find(|row| row.0).map_or(Phase::Final, |row| row.1)
    }

    /// What takes generated functions to stage `at`, if they are not there already.
    fn carry_to(&self, at: usize) -> Option<AnySubject> {
        let start = self.pipeline.position(known::END_OF_SELECTION).filter(|&start| start < at)?;
        Some(self.subject(self.pipeline.range(start..at)))
    }

    fn range_job(&self, name: &str, range: std::ops::Range<usize>) -> Job {
        let mut job = Job::direct(&self.subject(self.pipeline.range(range.clone())), self.targets);
        (job.name, job.aim) = (name.to_owned(), known::usual_name(name).to_owned());
        (job.phase, job.entry) = (self.phase_at(range.start), Some(self.pipeline.cut(range.start)));
        let carry = self.carry_to(range.start);
        let form = if range.start == self.pipeline.selected { Form::Selected } else { Form::Ssa };
        job.variants.iter_mut().for_each(|variant| (variant.form, variant.carry) = (form, carry.clone()));
        job
    }

    /// `None` if the first of `passes` has no place after instruction selection.
    fn job(&self, passes: &LlcPasses) -> Option<Job> {
        let (stages, first) = (&self.pipeline.stages, transformations(passes.name()).next()?);
        let places: Vec<_> = (self.pipeline.selected..stages.len()).filter(|&at| stages[at].is(first)).collect();
        let alone: Vec<_> = places.iter().copied().filter(|&at| self.pipeline.stands_alone(at)).collect();
        let place = *places.first()?;
        if !alone.is_empty() {
            return Some(self.job_at(passes, &alone));
        }
        let start = self.pipeline.pending_allocator(place).unwrap_or(place);
        if passes.name() != first {
            return Some(self.job_at(passes, &[start]));
        }
        let end = stages.iter().rposition(|stage| stage.is(known::REWRITER) || stage.is(first))? + 1;
        Some(self.range_job(first, start..end))
    }

    /// A job whose inputs are those of the stages at `places`, in turns.
    fn job_at(&self, passes: &LlcPasses, places: &[usize]) -> Job {
        let mut job = Job::direct(&self.subject(passes.clone()), self.targets);
        let Some(&first) = places.first() else { return job };
        (job.phase, job.entry) = (self.phase_at(first), Some(self.pipeline.cut(first)));
        if job.variants[0].form == Form::Ssa {
            let end_of_ssa_optimisation = self.pipeline.position(known::END_OF_SSA_OPTIMISATION).unwrap_or(0);
            let at_place = |variant: &Variant, at: usize| match self
                .carry_to(at)
                .filter(|_| at != first || at >= end_of_ssa_optimisation)
            {
                Some(carry) => Variant { carry: Some(carry), followers: self.followers(at), ..variant.clone() },
                None => variant.clone(),
            };
            // Both lists advance at each turn, so that neither waits for the other to come round.
            let turns = (0..places.len()).flat_map(|shift| job.variants.iter().zip(shift..));
            job.variants = turns.map(|(variant, turn)| at_place(variant, places[turn % places.len()])).collect();
        }
        let facts = known::facts(passes.name());
        if facts.acts_on_copies {
            let of_copies =
                |own: &Variant| Variant { form: Form::Allocated, carry: None, followers: Vec::new(), ..own.clone() };
            job.variants = job.variants.iter().flat_map(|own| [own.clone(), of_copies(own)]).collect();
        }
        let with_subject = |own: &Variant, subject: &AnySubject| Variant { subject: subject.clone(), ..own.clone() };
        if facts.uses_intervals_if_any && matches!(passes, LlcPasses::RunPass(_)) {
            let subject = self.subject(LlcPasses::RunPass(format!("liveintervals,{}", job.name)));
            job.variants = job.variants.iter().flat_map(|own| [with_subject(own, &subject), own.clone()]).collect();
        }
        if let Some(subject) = self.widened(passes) {
            let further =
                job.variants.iter().map(|own| Variant { followers: Vec::new(), ..with_subject(own, &subject) });
            job.variants.extend(further.collect::<Vec<_>>());
        }
        job
    }

    /// The pass with the options that switch on more of it, where llc has them and the user has said nothing of them.
    fn widened(&self, passes: &LlcPasses) -> Option<AnySubject> {
        let is_unsaid = |option: &&&str| !self.options.iter().any(|own| own.contains(&option[1..]));
        let further = known::facts(passes.name()).widened_by.iter().filter(is_unsaid).map(|&option| option.into());
        let invocation =
            Invocation { passes: passes.clone(), options: self.options.iter().cloned().chain(further).collect() };
        (invocation.options != self.options && self.llc.accepts(self.targets[0], &invocation).is_ok())
            .then(|| Arc::new(InLlc::new(self.llc, invocation)) as AnySubject)
    }

    fn followers(&self, at: usize) -> Vec<String> {
        let can_follow = |&next: &usize| {
            self.pipeline.stands_alone(next) && !self.pipeline.stages[next - 1].is(known::BEFORE_LIVE_VARIABLES)
        };
        let next = (at + 1..self.pipeline.stages.len()).take_while(can_follow);
        next.take(MAX_FOLLOWERS)
            .map(|next| &self.pipeline.stages[next])
            .map(|Stage { pass, .. }| pass.clone())
            .collect()
    }
}
