//! A fuzzing campaign: what is done with each batch of functions.

use std::time::{Duration, Instant};

use super::attention::{Attention, Feed};
use super::buckets::Budget;
use super::counts::PassCounts;
use super::engine::{self, Examined, Observer, Results, Setup};
use super::hangs::check_batch;
use super::inputs::Source;
use super::mutants::Mutator;
use super::plan::{FromIr, Job, Variant};
use super::schedule::{self, Block, Shard};
use super::summary::Summary;
use super::units::check_program;
use super::{CampaignError, FOR_CAMPAIGNS};
use crate::interp::Settings;
use crate::llvm::{Llc, LlcError, LlcPasses, known};
use crate::mir::Function;
use crate::oracle::{Agreement, Case, Status, Verdict, judge, make_rereadable};
use crate::subjects::{AnySubject, Program, Subject, Tool, Twice, Way};

/// The most functions of a batch that are run again in a second way, which triples their cost.
const SECOND_RUN_SAMPLE: usize = 256;
/// Compiling IR costs so much more than running it that a function deserves more start states.
const PROGRAM_STATES: u32 = 12;

pub(crate) struct Campaign {
    pub jobs: Vec<Job>,
    pub source: Source,
    pub count: Option<u64>,
    pub time: Option<Duration>,
    pub shard: Option<Shard>,
    pub min_compared: Option<f64>,
    /// For each job, the subject to compare it with, if that has the pass.
    pub against: Vec<Option<AnySubject>>,
}

impl Campaign {
    /// Runs to the count, the time, or a request to stop. The summary is on disk even if this fails.
    pub fn run(&self, setup: &Setup, observer: &mut dyn Observer) -> Result<Results, CampaignError> {
        let started = Instant::now();
        let is_one_pass = self.jobs.iter().all(|job| job.name == self.jobs[0].name);
        // A count is divided evenly, so that the results do not depend on which worker ends first.
        let attention = (self.count.is_none() && !is_one_pass).then(|| Attention::new(self.jobs.len()));
        let in_time = move |_: &Block| self.time.is_none_or(|time| started.elapsed() < time);
        let has_turn = |block: &Block| attention.as_ref().is_none_or(|attention| attention.takes_turn(block.feed()));
        let blocks = schedule::blocks(&self.jobs, self.count, self.shard.unwrap_or(Shard::WHOLE))
            .take_while(in_time)
            .filter(has_turn);

        let mut summary = Summary::new(self.source.seed, self.min_compared.unwrap_or(FOR_CAMPAIGNS));
        summary.expects_changes = is_one_pass && Tool::named(&self.jobs[0].name).is_none();
        summary.shards.extend(self.shard);
        let examine = |block| {
            let mut examiner =
                Examiner { campaign: self, setup, attention: attention.as_ref(), examined: Examined::default() };
            examiner.examine(&block).map(|()| examiner.examined)
        };
        engine::run(setup, summary, Budget::ByFunctions, blocks, examine, observer)
    }
}

struct Examiner<'a> {
    campaign: &'a Campaign,
    setup: &'a Setup,
    /// Present if the campaign shares a time among several passes.
    attention: Option<&'a Attention>,
    examined: Examined,
}

impl Examiner<'_> {
    fn examine(&mut self, block: &Block) -> Result<(), LlcError> {
        let Block { job, variant, .. } = block;
        if let Some((FromIr::Checked, llc)) = variant.from_ir.as_ref().zip(variant.subject.llc()) {
            return self.examine_program(block, llc);
        }
        let mut inputs = self.campaign.source.inputs(job, variant, block.indices.clone())?;
        if let Some(llc) = variant.subject.llc().filter(|_| known::facts(&job.aim).acts_on_debug_info()) {
            inputs.describe_variables(llc, &variant.subject.action().invocation())?;
        }
        let verdicts = check_batch(&*variant.subject, &inputs.cases)?;
        self.examined.target = Some(variant.target);
        let mut counts = PassCounts::new(&job.name, job.arch());
        inputs.lost.iter().for_each(|why| counts.add(&Verdict::without_output(Status::Rejected(why.clone()))));
        if let Some(Some(other)) = self.campaign.against.get(block.number) {
            self.compare_with(other, &inputs.cases, &verdicts, &mut counts)?;
        }
        if let Some(way) = block.second_way.filter(|_| !job.is_range()) {
            let compared = self.run_again(way, block, &inputs.cases, &verdicts)?;
            counts.both_managers += if way == Way::NewManager { compared } else { 0 };
        }
        if self.attention.is_some() {
            self.check_carrying(variant, inputs.generated, &inputs.cases)?;
        }

        // Carrying functions to a late pass costs far more than the pass, so the next ones get its output.
        let (mut followers, mut cases) = (self.followers(block).into_iter(), inputs.cases);
        let (mut feed, mut subject, mut verdicts) = (block.feed(), &variant.subject, verdicts);
        loop {
            let next = followers.next();
            let is_sound = |(_, verdict): &(&Case, &Verdict)| {
                // Outlined code is in other functions, which the next pass would not get.
                let is_whole = verdict.rewritten.as_ref().is_none_or(|it| it.origin.with_outlined_code.is_none());
                matches!(verdict.status, Status::Compared | Status::Inconclusive(_))
                    && verdict.caveat.is_none()
                    && is_whole
            };
            let output = |(case, verdict): (&Case, &Verdict)| {
                let mut output = verdict.rewritten.as_deref().unwrap_or(&case.function).clone();
                make_rereadable(&mut output);
                case.with_function(output)
            };
            let outputs: Vec<_> =
                cases.iter().zip(&verdicts).filter(|_| next.is_some()).filter(is_sound).map(output).collect();
            self.record(feed, subject, counts, cases.into_iter().zip(verdicts).collect())?;
            let Some(next) = next else { return Ok(()) };
            let job = &self.campaign.jobs[next];
            (feed, subject, counts, cases) =
                (Feed::of_mir(next), &job.variants[0].subject, PassCounts::new(&job.name, job.arch()), outputs);
            verdicts = check_batch(&**subject, &cases)?;
        }
    }

    fn examine_program(&mut self, block: &Block, llc: &std::sync::Arc<Llc>) -> Result<(), LlcError> {
        let (Block { job, variant, indices, .. }, source) = (block, &self.campaign.source);
        let module = source.program(job, variant, indices.clone());
        let invocation = variant.subject.action().invocation();
        let program = Program::new(llc, module, variant.target, &invocation)?;
        let (mut counts, settings) = (
            PassCounts::new(&job.name, job.arch()),
            Settings { states: PROGRAM_STATES, ..source.settings(indices.start) },
        );
        let earlier = self.examined.sifted.hits.len();
        let mut failures = check_program(&program, settings, &mut |_, verdict| counts.add(verdict))?;
        if let Some(mutant) = Mutator::new(source, job, variant).program(indices.start, indices.clone().count()) {
            let checked = Program::new(llc, mutant.source, mutant.target, &invocation)
                .and_then(|program| check_program(&program, settings, &mut |_, verdict| counts.add(verdict)));
            match checked {
                Ok(found) => failures.extend(found),
                Err(error) if error.is_about_input() => {
                    counts.add(&Verdict::without_output(Status::Rejected(error.to_string())));
                }
                Err(error) => return Err(error),
            }
        }
        for (subject, failures) in failures {
            self.note(&subject, failures)?;
        }
        (self.examined.target, self.examined.is_from_ir) = (Some(variant.target), true);
        self.count(block.feed(), counts, earlier);
        Ok(())
    }

    /// `earlier` is how many hits there were before these functions.
    fn count(&mut self, feed: Feed, counts: PassCounts, earlier: usize) {
        self.attention
            .iter()
            .for_each(|attention| attention.learn(feed, &counts.counts, &self.examined.sifted.hits[earlier..]));
        self.examined.counts.push(counts);
    }

    fn job_named(&self, name: &str, variant: &Variant) -> Option<usize> {
        self.campaign.jobs.iter().position(|job| job.name == name && job.arch() == variant.target.arch())
    }

    /// The jobs that take the output in turn, as far as the last that wants it.
    fn followers(&self, block: &Block) -> Vec<usize> {
        let Some(attention) = self.attention else { return Vec::new() };
        let active = block.variant.followers.iter().filter(|name| known::facts(name).can_act_on(block.variant.target));
        let mut jobs: Vec<_> = active.map_while(|name| self.job_named(name, block.variant)).collect();
        jobs.truncate(jobs.iter().rposition(|&job| attention.takes_turn(Feed::of_mir(job))).map_or(0, |last| last + 1));
        jobs
    }

    fn record(
        &mut self,
        feed: Feed,
        subject: &AnySubject,
        mut counts: PassCounts,
        mut checked: Vec<(Case, Verdict)>,
    ) -> Result<(), LlcError> {
        super::companions::attach(subject, &mut checked)?;
        checked.iter().for_each(|(_, verdict)| counts.add(verdict));
        let earlier = self.examined.sifted.hits.len();
        self.note(subject, checked)?;
        self.count(feed, counts, earlier);
        Ok(())
    }

    fn note(
        &mut self,
        subject: &AnySubject,
        checked: impl IntoIterator<Item = (Case, Verdict)>,
    ) -> Result<(), LlcError> {
        let (baseline, input) =
            (self.setup.investigator.baseline.as_ref(), format!("seed {}", self.campaign.source.seed));
        self.examined.sifted.add(subject, checked, baseline, &input)
    }

    /// The passes that carried the functions are checked all at once, for the price of running both versions.
    fn check_carrying(
        &mut self,
        variant: &Variant,
        generated: Vec<Function>,
        carried: &[Case],
    ) -> Result<(), LlcError> {
        let Some((carrier, job)) = variant.carry.as_ref().zip(self.job_named(LlcPasses::PIPELINE, variant)) else {
            return Ok(());
        };
        let check = |(before, after): (Function, &Case)| {
            let case = after.with_function(before);
            let verdict = judge::compare_functions(&case, after.function.clone());
            (case, verdict)
        };
        let counts = PassCounts::new(LlcPasses::PIPELINE, variant.target.arch());
        self.record(Feed::of_mir(job), carrier, counts, generated.into_iter().zip(carried).map(check).collect())
    }

    fn compare_with(
        &mut self,
        other: &AnySubject,
        cases: &[Case],
        verdicts: &[Verdict],
        counts: &mut PassCounts,
    ) -> Result<(), LlcError> {
        let answers = other.second_opinion(&cases.iter().collect::<Vec<_>>())?;
        for (ours, answer) in verdicts.iter().zip(&answers) {
            let agreement =
                answer.as_ref().map(|(case, theirs)| Agreement::of(ours, theirs, case.function.file_target()));
            counts.add_agreement(agreement.unwrap_or(Agreement::Unknown));
        }
        self.note(other, answers.into_iter().flatten())
    }

    /// Returns how many of the cases were compared.
    fn run_again(&mut self, way: Way, block: &Block, cases: &[Case], verdicts: &[Verdict]) -> Result<u64, LlcError> {
        let (subject, target) = (&block.variant.subject, block.variant.target);
        let Some(llc) = subject.llc() else { return Ok(0) };
        let plain = subject.action().invocation().with(LlcPasses::RunPass(block.job.aim.clone()));
        let twice = Twice { llc: llc.clone(), plain, way };
        if twice.accepts(target).is_err() {
            return Ok(0);
        }
        let sound = cases.iter().zip(verdicts).filter(|(_, verdict)| verdict.failure().is_none());
        let sound: Vec<_> = sound.take(SECOND_RUN_SAMPLE).map(|(case, _)| case.clone()).collect();
        let verdicts = check_batch(&twice, &sound)?;
        let compared = verdicts.iter().filter(|verdict| verdict.is_compared()).count() as u64;
        self.note(&(std::sync::Arc::new(twice) as AnySubject), sound.into_iter().zip(verdicts)).map(|()| compared)
    }
}
