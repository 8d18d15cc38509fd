//! Decides what a campaign runs: which passes, on which targets, and where their inputs come from.

use std::sync::Arc;

use super::seeds::Phase;
use crate::generate::Form;
use crate::llvm::{Llc, LlcError, LlcPasses, Pipeline, Stage};
use crate::oracle::Subject;
use crate::passes::{BUILT_IN, PipelineError, transformations};
use crate::target::{Arch, Target, TargetError};

/// The pass name that stands for llc's whole pipeline.
pub(super) const WHOLE_PIPELINE: &str = "pipeline";
const AMDGPU_CPUS: [&str; 5] = ["gfx900", "gfx1030", "gfx90a", "gfx1100", "gfx950"];
/// The usual extensions; all modelled ones, on a core with short forward branches; an embedded vector unit.
/// The last two also have tunings that switch on code which the first never runs.
const RISCV_ATTRS: [&str; 3] = [
    "+v,+m,+d,+zba,+zbb",
    "+v,+m,+d,+c,+zba,+zbb,+zbs,+zbkb,+zicond,+zfh,+zvfh,+short-forward-branch-opt,+short-forward-branch-ialu,\
     +short-forward-branch-iminmax,+short-forward-branch-imul,+short-forward-branch-iload,+use-postra-scheduler,\
     +vxrm-pipeline-flush",
    "+zve64f,+zvl128b,+m,+c,+zbkb,+conditional-cmv-fusion,+prefer-w-inst,+prefer-vsetvli-over-read-vlenb,\
     +use-postra-scheduler,+enable-vsetvli-sched-heuristic",
];
/// The generator emits what this pass gets, and llc carries that on to later ones.
const FIRST_SSA_PASS: &str = "finalize-isel";
/// From this pass on, functions no longer look as instruction selection left them.
const END_OF_SSA_OPTIMISATION: &str = "detect-dead-lanes";
const END_OF_SSA: &str = "phi-node-elimination";
const FRAME_LOWERING: &str = "prologepilog";
const ALLOCATOR: &str = "greedy";
const REWRITER: &str = "virtregrewriter";
/// A pass that does more when live intervals are at hand. It has them in the pipeline, but not alone or at `-O0`.
const USES_INTERVALS_IF_ANY: &str = "riscv-insert-vsetvli";

#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Llc(#[from] LlcError),
    #[error("{0}")]
    Passes(String),
}

/// The target flags of a campaign. What is left out ranges over the defaults.
#[derive(Clone, Debug)]
pub(crate) struct TargetChoice {
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub attrs: Option<String>,
    pub llvm: u32,
}

impl TargetChoice {
    /// The backend that the flags, or else the names of the passes, belong to.
    pub fn arch(&self, passes: &str) -> Result<Option<Arch>, TargetError> {
        if let Some(triple) = &self.triple {
            return Arch::of_triple(triple).map(Some).ok_or_else(|| TargetError::UnsupportedTriple(triple.clone()));
        }
        let prefixes = [
            ("riscv-", Arch::Riscv),
            ("si-", Arch::Amdgpu),
            ("amdgpu-", Arch::Amdgpu),
            ("gcn-", Arch::Amdgpu),
            ("gfx", Arch::Amdgpu),
        ];
        let mut names = transformations(passes).chain(self.cpu.as_deref());
        Ok(names.find_map(|name| prefixes.iter().find(|prefix| name.starts_with(prefix.0))).map(|prefix| prefix.1))
    }

    /// The targets of `arch`. The first is the one to use where there can be only one.
    pub fn targets(&self, arch: Arch) -> Result<Vec<Target>, TargetError> {
        let usual_triple = match arch {
            Arch::Amdgpu => "amdgcn-amd-amdhsa",
            Arch::Riscv => "riscv64",
        };
        let target =
            |cpu, attrs: &str| Target::new(self.triple.as_deref().unwrap_or(usual_triple), cpu, attrs, self.llvm);
        let given = self.attrs.as_deref().unwrap_or("");
        match (arch, &self.cpu) {
            (_, Some(cpu)) => Ok(vec![target(cpu, given)?]),
            // An older release lacks the newer processors.
            (Arch::Amdgpu, None) => AMDGPU_CPUS
                .iter()
                .map(|cpu| target(cpu, given))
                .filter(|target| !matches!(target, Err(TargetError::UnknownCpu { .. })))
                .collect(),
            (Arch::Riscv, None) if self.attrs.is_some() => Ok(vec![target("", given)?]),
            // It also lacks the newer features, and would warn of each.
            (Arch::Riscv, None) => RISCV_ATTRS
                .iter()
                .map(|attrs| {
                    let all = target("", attrs)?;
                    let known: Vec<_> = attrs.split(',').filter(|attr| all.has_feature(&attr[1..])).collect();
                    target("", &known.join(","))
                })
                .collect(),
        }
    }
}

/// One way of running a job's pass.
#[derive(Clone)]
pub(crate) struct Variant {
    pub subject: Subject,
    pub target: Target,
    pub form: Form,
    /// The part of llc's pipeline that carries generated functions to the pass.
    pub carry: Option<LlcPasses>,
    /// Whether the pass also takes a function that was not carried.
    pub takes_generated: bool,
    /// The stages among which a failure is to be pinned on one.
    pub bisect: Option<Arc<[Stage]>>,
}

/// One pass on one backend. Its variants take turns.
#[derive(Clone)]
pub(crate) struct Job {
    pub name: String,
    /// The pass that the generator aims at.
    pub aim: String,
    /// Where the pass first stands, if it is in llc's pipeline.
    pub phase: Option<Phase>,
    /// Never empty.
    pub variants: Vec<Variant>,
}

impl Job {
    pub fn arch(&self) -> Arch {
        self.variants[0].target.arch()
    }
}

/// What the user asked to fuzz.
pub(crate) struct Selection {
    pub targets: TargetChoice,
    pub llc: Option<Arc<Llc>>,
    /// `None` for every pass.
    pub passes: Option<LlcPasses>,
}

impl Selection {
    /// The jobs. With an llc, it is asked first whether it has the targets and the passes.
    pub fn jobs(&self) -> Result<Vec<Job>, PlanError> {
        let named = self.targets.arch(self.passes.as_ref().map_or("", LlcPasses::name))?;
        let available = |arch: &Arch| self.llc.as_ref().is_none_or(|llc| llc.has_backend(*arch));
        let arches: Vec<_> = named.map_or_else(|| Arch::ALL.into_iter().filter(available).collect(), |arch| vec![arch]);
        let mut per_arch = Vec::new();
        for &arch in if arches.is_empty() { &Arch::ALL[..] } else { &arches } {
            let targets = self.targets.targets(arch)?;
            per_arch.push(match &self.llc {
                Some(llc) => self.llc_jobs(llc, &targets)?,
                None => self.built_in_jobs(&targets)?,
            });
        }
        // The backends alternate, so that a short campaign sees both.
        let longest = per_arch.iter().map(Vec::len).max().unwrap_or(0);
        Ok((0..longest).flat_map(|index| per_arch.iter().filter_map(move |jobs| jobs.get(index).cloned())).collect())
    }

    /// Jobs that only generate, for any pass name.
    pub fn generator_job(&self) -> Result<Job, PlanError> {
        let passes = self.passes.as_ref().map_or("none", LlcPasses::name);
        let targets = self.targets.targets(self.targets.arch(passes)?.unwrap_or(Arch::Riscv))?;
        let subject =
            Subject::built_in(passes).unwrap_or_else(|_| Subject::BuiltIn(passes.to_owned(), Default::default()));
        Ok(direct_job(&subject, &targets[..1]))
    }

    fn built_in_jobs(&self, targets: &[Target]) -> Result<Vec<Job>, PlanError> {
        let arch = targets[0].arch();
        let Some(passes) = &self.passes else {
            let names =
                BUILT_IN.iter().filter(|pass| pass.arch == arch).map(|pass| pass.name).chain([Subject::Remat.name()]);
            return names.map(|name| Ok(direct_job(&built_in(name)?, targets))).collect();
        };
        let subject = built_in(passes.name())?;
        if matches!(&subject, Subject::BuiltIn(_, pipeline) if pipeline.arch().is_some_and(|other| other != arch)) {
            return Err(PlanError::Passes(format!(
                "`{}` is not a pass for {}",
                passes.name(),
                targets[0].spec().triple
            )));
        }
        Ok(vec![direct_job(&subject, targets)])
    }

    fn llc_jobs(&self, llc: &Arc<Llc>, targets: &[Target]) -> Result<Vec<Job>, PlanError> {
        llc.accepts(targets[0], &LlcPasses::none())?;
        let pipeline = llc.pipeline(targets[0])?;
        let stages = Stages { llc, targets, pipeline: &pipeline };
        let Some(passes) = &self.passes else {
            let names = pipeline
                .stages
                .iter()
                .enumerate()
                .filter(|&(at, stage)| stage.instance == 0 && stages.stands_alone(at));
            let names = names.map(|(_, stage)| stage.pass.as_str()).chain([ALLOCATOR, WHOLE_PIPELINE]);
            return Ok(names.map(|name| stages.job(&LlcPasses::RunPass(name.to_owned()))).collect());
        };
        let job = stages.job(passes);
        accepted(&job.variants[0].subject, targets[0])?;
        Ok(vec![job])
    }
}

/// Fails if the subject's llc lacks the target or a pass, and then suggests a pass that it has.
pub(crate) fn accepted(subject: &Subject, target: Target) -> Result<(), PlanError> {
    subject.accepts(target).map_err(|error| {
        let stages = subject.llc().and_then(|llc| llc.pipeline(target).ok()).map_or(Vec::new(), |found| found.stages);
        let known = stages.iter().map(|stage| stage.pass.as_str()).chain([WHOLE_PIPELINE]);
        PlanError::Passes(error.to_string() + &suggestion(subject.name(), known))
    })
}

/// The built-in subject that `passes` names.
pub(crate) fn built_in(passes: &str) -> Result<Subject, PlanError> {
    Subject::built_in(passes).map_err(|error| {
        let advice = match &error {
            PipelineError::Unknown(name) => {
                let known = BUILT_IN.iter().map(|pass| pass.name).chain([Subject::Remat.name()]);
                suggestion(name, known) + "\n`mirsmith passes` lists the built-in passes; LLVM's own need --llc"
            }
            _ => String::new(),
        };
        PlanError::Passes(format!("{error}{advice}"))
    })
}

fn suggestion<'a>(passes: &str, known: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &str| {
        passes.split(',').filter(|pass| *pass != name).map(|pass| strsim::jaro_winkler(pass, name)).fold(0.0, f64::max)
    };
    let best = known.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|best| best.0 > 0.88).map_or(String::new(), |best| format!("\ndid you mean `{}`?", best.1))
}

fn direct_job(subject: &Subject, targets: &[Target]) -> Job {
    let aim = transformations(subject.name()).next().unwrap_or_default();
    let variant = |&target| Variant {
        subject: subject.clone(),
        target,
        form: Form::for_pass(aim),
        carry: None,
        takes_generated: false,
        bisect: None,
    };
    let phase = Some(if Form::for_pass(aim) == Form::Lowered { Phase::Virtual } else { Phase::Ssa });
    Job { name: subject.name().to_owned(), aim: aim.to_owned(), phase, variants: targets.iter().map(variant).collect() }
}

/// The pipeline of one backend of an llc.
struct Stages<'a> {
    llc: &'a Arc<Llc>,
    targets: &'a [Target],
    pipeline: &'a Pipeline,
}

impl Stages<'_> {
    /// From an allocator to its rewriter, passes share state that MIR does not hold.
    fn stands_alone(&self, at: usize) -> bool {
        let stages = &self.pipeline.stages;
        let latest = stages[..=at].iter().rfind(|stage| [ALLOCATOR, REWRITER].contains(&stage.pass.as_str()));
        stages[at].pass != REWRITER && latest.is_none_or(|stage| stage.pass == REWRITER)
    }

    fn phase_of(&self, pass: &str) -> Option<Phase> {
        let at = if pass == WHOLE_PIPELINE { 0 } else { self.pipeline.position(pass)? };
        let is_ahead = |name: &str| self.pipeline.stages[at..].iter().any(|stage| stage.pass == name);
        let ends = [(END_OF_SSA, Phase::Ssa), (REWRITER, Phase::Virtual), (FRAME_LOWERING, Phase::Allocated)];
        Some(ends.iter().find(|end| is_ahead(end.0)).map_or(Phase::Final, |end| end.1))
    }

    fn carry_to(&self, stage: &Stage) -> Option<LlcPasses> {
        Some(LlcPasses::UpTo(Stage::first(FIRST_SSA_PASS), stage.clone()))
    }

    fn ends_in_ssa(&self, carry: &LlcPasses) -> bool {
        let LlcPasses::UpTo(_, end) = carry else { return false };
        self.pipeline.stages.iter().take_while(|stage| *stage != end).all(|stage| stage.pass != END_OF_SSA)
    }

    fn job(&self, passes: &LlcPasses) -> Job {
        let stages = &self.pipeline.stages;
        let mut job = direct_job(&Subject::Llc(self.llc.clone(), passes.clone()), self.targets);
        job.phase = self.phase_of(&job.aim);
        let through = |first: &Stage, last: &Stage| {
            Subject::Llc(self.llc.clone(), LlcPasses::Through(first.clone(), last.clone()))
        };
        let last_rewriter = stages.iter().rposition(|stage| stage.pass == REWRITER);
        match (job.name.as_str(), self.pipeline.position(&job.aim), last_rewriter) {
            (WHOLE_PIPELINE, ..) => job.variants.iter_mut().for_each(|variant| {
                variant.subject = through(&stages[0], &stages[stages.len() - 1]);
                variant.form = Form::Selected;
                variant.bisect = Some(stages[..].into());
            }),
            (ALLOCATOR, Some(first), Some(last)) => job.variants.iter_mut().for_each(|variant| {
                variant.subject = through(&stages[first], &stages[last]);
                variant.carry = self.carry_to(&stages[first]);
            }),
            (_, Some(first), _) if Form::for_pass(&job.aim) == Form::Ssa => {
                let is_early = self.pipeline.position(END_OF_SSA_OPTIMISATION).is_some_and(|end| first < end);
                let places =
                    stages.iter().enumerate().filter(|&(at, stage)| stage.pass == job.aim && self.stands_alone(at));
                let carries: Vec<_> =
                    places.map(|(at, stage)| self.carry_to(stage).filter(|_| !is_early || at != first)).collect();
                let direct = std::mem::take(&mut job.variants);
                // Both lists advance at each turn, so that neither waits for the other to come round.
                for shift in 0..carries.len() {
                    let carried = |(index, variant): (usize, &Variant)| Variant {
                        carry: carries[(index + shift) % carries.len()].clone(),
                        takes_generated: is_early
                            && carries[(index + shift) % carries.len()]
                                .as_ref()
                                .is_some_and(|carry| self.ends_in_ssa(carry)),
                        ..variant.clone()
                    };
                    job.variants.extend(direct.iter().enumerate().map(carried));
                }
                if job.variants.is_empty() {
                    job.variants = direct;
                }
            }
            _ => {}
        }
        if *passes == LlcPasses::RunPass(USES_INTERVALS_IF_ANY.into()) {
            let subject = Subject::Llc(self.llc.clone(), LlcPasses::RunPass(format!("liveintervals,{}", job.name)));
            let informed =
                |variant: &Variant| [Variant { subject: subject.clone(), ..variant.clone() }, variant.clone()];
            job.variants = job.variants.iter().flat_map(informed).collect();
        }
        job
    }
}
