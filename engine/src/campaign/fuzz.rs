//! A fuzzing campaign: what is done with each block.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::buckets::{Hit, Rationing};
use super::engine::{self, Examined, Observer, Setup};
use super::hangs::check_block;
use super::inputs::Source;
use super::plan::Job;
use super::schedule::{self, Block, Shard};
use super::summary::{PassCounts, Summary};
use super::{CampaignError, bisect};
use crate::llvm::{LlcError, LlcPasses};
use crate::oracle::{Case, Subject, Verdict, compare_subjects};
use crate::target::{Target, TargetSpec};

/// How many failures of one block with the same rule or stack are bisected. Every miscompile is.
const BISECTIONS_PER_RULE: u32 = 2;
/// The most functions of a block that are put to both of llc's pass managers, which triples their cost.
const MANAGER_SAMPLE: usize = 256;

pub(crate) struct Campaign {
    pub jobs: Vec<Job>,
    pub source: Source,
    pub count: Option<u64>,
    pub time: Option<Duration>,
    pub shard: Shard,
    /// For each job, the subject to compare it with, if that has the pass.
    pub against: Vec<Option<Subject>>,
}

impl Campaign {
    /// Runs to the count, the time, or a request to stop. The summary is on disk even if this fails.
    pub fn run(&self, setup: &Setup, observer: &mut dyn Observer) -> Result<Summary, CampaignError> {
        let started = Instant::now();
        let in_time = move |_: &Block| self.time.is_none_or(|time| started.elapsed() < time);
        let blocks = schedule::blocks(&self.jobs, self.count, self.shard).take_while(in_time);
        let in_both_managers = Mutex::default();
        let summary = Summary::new(self.source.seed);
        engine::run(
            setup,
            summary,
            Rationing::ByFunctions,
            blocks,
            |block| self.examine(&block, &in_both_managers),
            observer,
        )
    }

    fn examine(&self, block: &Block, in_both_managers: &Mutex<FxHashMap<String, bool>>) -> Result<Examined, LlcError> {
        let Block { job, variant, .. } = block;
        let inputs = self.source.inputs(job, variant, block.indices.clone())?;
        let verdicts = check_block(&variant.subject, &inputs.cases)?;
        let mut counts = PassCounts::new(&job.name, job.arch());
        inputs.lost.iter().for_each(|why| counts.add_rejected(why));
        verdicts.iter().for_each(|verdict| counts.add(verdict));

        let mut examined = Examined::default();
        let mut note = |subject: &Subject, case: Case, verdict: Verdict| {
            let origin = format!("{} of seed {}", case.function.name(), self.source.seed);
            examined.hits.extend(Hit::new(subject, case, verdict, origin));
        };
        let position = self.jobs.iter().position(|other| std::ptr::eq(other, *job));
        if let Some(other) = position.and_then(|position| self.against.get(position)?.as_ref()) {
            let llvm = other.llc().map_or(variant.target.llvm(), |llc| llc.major());
            let target =
                Target::from_spec(&TargetSpec { llvm, ..variant.target.spec().clone() }).unwrap_or(variant.target);
            for comparison in compare_subjects(&inputs.cases, &verdicts, other, target)? {
                counts.add_agreement(comparison.agreement);
                comparison.other.into_iter().for_each(|(case, verdict)| note(other, case, verdict));
            }
        }
        if let (true, Subject::Llc(llc, LlcPasses::RunPass(_) | LlcPasses::Passes(_))) =
            (block.compare_managers, &variant.subject)
        {
            let pass = &job.aim;
            let managers = Subject::Managers(llc.clone(), pass.clone());
            let mut known = in_both_managers.lock().unwrap_or_else(|poison| poison.into_inner());
            let exists = *known
                .entry(format!("{} {pass}", job.arch().name()))
                .or_insert_with(|| managers.accepts(variant.target).is_ok());
            drop(known);
            let sound = inputs.cases.iter().zip(&verdicts).filter(|(_, verdict)| exists && verdict.failure().is_none());
            let sound: Vec<_> = sound.take(MANAGER_SAMPLE).map(|(case, _)| case.clone()).collect();
            let verdicts = check_block(&managers, &sound)?;
            counts.both_managers += verdicts.iter().filter(|verdict| verdict.is_compared()).count() as u64;
            sound.into_iter().zip(verdicts).for_each(|(case, verdict)| note(&managers, case, verdict));
        }
        let mut bisected = FxHashMap::<String, u32>::default();
        let mut is_worth_bisecting = |verdict: &Verdict| {
            let rule = verdict.failure().map_or("", |failure| &failure.rule);
            rule.is_empty()
                || *bisected.entry(rule.to_owned()).and_modify(|count| *count += 1).or_insert(1) <= BISECTIONS_PER_RULE
        };
        for (case, verdict) in inputs.cases.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.failure().is_some())
        {
            match variant.bisect.as_ref().zip(variant.subject.llc()) {
                // Bisecting costs several processes, and a hang seconds for each.
                Some(_) if !is_worth_bisecting(&verdict) => {}
                Some((stages, llc)) => {
                    let (subject, case, verdict) = bisect::bisect(llc, stages, case, verdict)?;
                    note(&subject, case, verdict);
                }
                None => note(&variant.subject, case, verdict),
            }
        }
        examined.counts.push(counts);
        Ok(examined)
    }
}
