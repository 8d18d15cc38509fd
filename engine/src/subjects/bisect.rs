//! Pins a failure of several passes on the first one that breaks the function.
//!
//! Each probe runs from the subject's own input and stops after one of the passes. Once the pass is
//! known, it is run alone on the MIR that reaches it, because such a case is quick to run and reduce.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{AnySubject, InLlc, Program};
use crate::llvm::known::{self, Role};
use crate::llvm::{Cut, LlcError, LlcPasses, Outcome, Pipeline, Stage, unless_refused};
use crate::oracle::judge::{self, Authority};
use crate::oracle::{Case, Failure, Kind, Status, Verdict, make_rereadable};
use crate::passes::transformations;
use crate::target::Target;
use crate::verify::{Rules, verify};

/// Several passes that can be stopped after each.
pub(crate) trait Route {
    /// In order. The last one runs all of the passes.
    fn steps(&self, target: Target) -> Result<Vec<Step>, LlcError>;

    /// What `passes` make of the input of each case.
    fn outcomes(&self, passes: &LlcPasses, verify: bool, cases: &[&Case]) -> Result<Vec<Outcome>, LlcError>;

    /// The subject with only `passes`, under the name of the one at fault, or of the pipeline if that is still open.
    fn shortened(&self, passes: &LlcPasses, blamed: Stage) -> AnySubject;
}

pub(crate) struct Step {
    stage: Stage,
    /// The passes up to and with this one.
    through: LlcPasses,
    /// Its place in llc's pipeline.
    pub(super) index: Option<usize>,
    /// Whether its output can be held against the case's function.
    pub(super) is_compared: bool,
    /// Whether llc's verifier runs after it.
    is_verified: bool,
}

impl Step {
    /// A part of llc that is no machine pass.
    pub(super) fn outside(name: &str, through: LlcPasses) -> Step {
        Step { stage: Stage::first(name), through, index: None, is_compared: false, is_verified: true }
    }

    /// The stages from `first`, where `start` is, to `stop`.
    pub(super) fn of_range(pipeline: &Pipeline, first: usize, start: Option<&Cut>, stop: Option<&Cut>) -> Vec<Step> {
        let stages = &pipeline.stages;
        let end = stop.and_then(|cut| pipeline.index(cut)).unwrap_or(stages.len());
        let is_global_isel = known::facts(&stages[0].pass).role == Role::Translator;
        let first_verified = pipeline.position(known::END_OF_SELECTION).filter(|_| !is_global_isel).unwrap_or(0);
        let step = |index: usize, stop| Step {
            stage: stages[index].clone(),
            through: LlcPasses::Range { start: start.cloned(), stop: Some(stop) },
            index: Some(index),
            is_compared: true,
            is_verified: index >= first_verified,
        };
        let mut steps: Vec<_> = (first..end).map(|index| step(index, pipeline.cut(index + 1))).collect();
        // A stop after a pass also runs what the target inserts behind it.
        steps.extend(
            stop.filter(|cut| matches!(cut, Cut::After(_)) && end < stages.len()).map(|cut| step(end, cut.clone())),
        );
        steps
    }

    /// The passes of `-run-pass=list`.
    pub(super) fn of_list(list: &str) -> Vec<Step> {
        let passes: Vec<_> = list.split(',').collect();
        let step = |last: usize| Step {
            is_compared: true,
            ..Step::outside(passes[last], LlcPasses::RunPass(passes[..=last].join(",")))
        };
        (0..passes.len()).filter(|&at| transformations(passes[at]).next().is_some()).map(step).collect()
    }
}

/// A failure, with the narrowest subject that shows it.
pub(crate) struct Blamed {
    pub subject: AnySubject,
    pub case: Case,
    pub verdict: Verdict,
}

/// `failures` are cases of `subject` that fail. They come back in the same order.
pub(crate) fn blame(subject: &AnySubject, failures: Vec<(Case, Verdict)>) -> Result<Vec<Blamed>, LlcError> {
    let as_it_is = |(case, verdict)| Blamed { subject: subject.clone(), case, verdict };
    let (Some(route), Some(first)) = (subject.route(), failures.first()) else {
        return Ok(failures.into_iter().map(as_it_is).collect());
    };
    let steps = route.steps(first.0.function.file_target())?;
    if steps.len() < 2 && !matches!(subject.action().invocation().passes, LlcPasses::Range { .. }) || steps.is_empty() {
        return Ok(failures.into_iter().map(as_it_is).collect());
    }
    let bisection = Bisection { subject, route, steps };
    let mut searches: Vec<_> = failures.into_iter().map(|(case, verdict)| bisection.search(case, verdict)).collect();
    while bisection.probe(&mut searches)? {}
    searches.into_iter().map(|search| bisection.conclude(search)).collect()
}

/// A reduction keeps a failure somewhere in the passes that it runs. This pins it on one of them again, and
/// is `None` unless that is another than before.
pub(crate) fn blame_again(subject: &AnySubject, case: &Case, verdict: &Verdict) -> Result<Option<Blamed>, LlcError> {
    let (invocation, Some(llc)) = (subject.action().invocation(), subject.llc()) else { return Ok(None) };
    // Each probe of a hang costs a whole time limit.
    if !matches!(invocation.passes, LlcPasses::Range { .. }) || verdict.kind() == Some(Kind::Hang) {
        return Ok(None);
    }
    let whole: AnySubject = match subject.program() {
        Some(program) => Arc::new(Program { blamed: None, ..program.clone() }),
        None => Arc::new(InLlc::new(llc, invocation)),
    };
    Ok(blame(&whole, vec![(case.clone(), verdict.clone())])?.pop().filter(|new| new.subject.name() != subject.name()))
}

struct Bisection<'a> {
    subject: &'a AnySubject,
    route: &'a dyn Route,
    steps: Vec<Step>,
}

struct Search {
    case: Case,
    verdict: Verdict,
    kind: Kind,
    ends_llc: bool,
    /// The first step that is not known to be innocent.
    first: usize,
    /// The earliest step that is known to fail.
    failing: usize,
    /// The steps before that one which are still to be probed.
    open: Vec<usize>,
}

impl Search {
    fn next_probe(&self) -> Option<usize> {
        // A probe that hangs costs as much as hundreds that do not.
        self.open.get(if self.kind == Kind::Hang { 0 } else { self.open.len() / 2 }).copied()
    }

    /// Whether the failure shows in `outcome`, if that can be told.
    fn shows_in(&self, outcome: Outcome) -> Option<bool> {
        match outcome {
            Outcome::Rejected(_) => None,
            Outcome::Aborted(_) => self.ends_llc.then_some(true),
            _ if self.ends_llc => Some(false),
            Outcome::Unreadable(_) => None,
            Outcome::Output(after) if self.kind == Kind::Miscompile => match judge::behaviour(&self.case, &after) {
                Status::Failed(_) => Some(true),
                Status::Compared => Some(false),
                _ => None,
            },
            Outcome::Output(after) => Some(judge::judge(&self.case, after, Authority::Llc).kind() == Some(self.kind)),
        }
    }
}

impl Bisection<'_> {
    fn search(&self, case: Case, verdict: Verdict) -> Search {
        let (kind, ends_llc) =
            (verdict.kind().expect("it is a failure"), verdict.failure().is_some_and(Failure::ends_llc));
        let counts = |step: &Step| ends_llc || step.is_compared;
        let first = self.steps.iter().position(counts).unwrap_or(0);
        let failing = self.steps.iter().rposition(counts).unwrap_or(0);
        let tells = |&at: &usize| {
            counts(&self.steps[at]) && (self.steps[at].is_verified || kind != Kind::Verifier || !ends_llc)
        };
        Search { case, verdict, kind, ends_llc, first, failing, open: (first..failing).filter(tells).collect() }
    }

    /// Takes each search one probe further, and says whether any needed that. Those at the same step share a process.
    fn probe(&self, searches: &mut [Search]) -> Result<bool, LlcError> {
        let mut by_probe = BTreeMap::<_, Vec<&mut Search>>::new();
        for search in searches {
            search.next_probe().into_iter().zip([search]).for_each(|(at, search)| {
                by_probe.entry((at, search.ends_llc && search.kind != Kind::Hang)).or_default().push(search)
            });
        }
        let is_open = !by_probe.is_empty();
        for ((at, verify), searches) in by_probe {
            let cases: Vec<_> = searches.iter().map(|search| &search.case).collect();
            let mut outcomes = unless_refused(self.route.outcomes(&self.steps[at].through, verify, &cases))?
                .unwrap_or_default()
                .into_iter();
            for search in searches {
                match outcomes.next().and_then(|outcome| search.shows_in(outcome)) {
                    Some(true) => search.failing = at,
                    Some(false) => search.first = at + 1,
                    None => {}
                }
                search.open.retain(|&open| open != at && (search.first..search.failing).contains(&open));
            }
        }
        Ok(is_open)
    }

    fn conclude(&self, search: Search) -> Result<Blamed, LlcError> {
        for suspect in search.first..=search.failing {
            if let Some(blamed) = self.alone(&search, suspect)? {
                return Ok(self.before(&search, suspect, &blamed.case)?.unwrap_or(blamed));
            }
        }
        let (first, last) = (&self.steps[search.first], &self.steps[search.failing]);
        let stage = if search.first == search.failing {
            self.name(&search, last)?
        } else if known::facts(&first.stage.pass).role == Role::Selector {
            // The passes that follow it have each been cleared on their own.
            first.stage.clone()
        } else {
            Stage::first(&format!("{}..{}", first.stage.pass, last.stage.pass))
        };
        let subject = self.route.shortened(&last.through, stage);
        let is_stale = !search.ends_llc && search.failing + 1 < self.steps.len();
        let verdict = if is_stale {
            Some(subject.check_one(&search.case)?).filter(|verdict| verdict.failure().is_some())
        } else {
            None
        };
        Ok(Blamed { subject, verdict: verdict.unwrap_or(search.verdict), case: search.case })
    }

    /// Step `at` is not at fault if what it gets, `arrived`, breaks a rule that llc's verifier lets pass.
    fn before(&self, search: &Search, at: usize, arrived: &Case) -> Result<Option<Blamed>, LlcError> {
        let earlier = at.checked_sub(1).map(|earlier| &self.steps[earlier]).filter(|step| step.is_compared);
        let Some(earlier) = earlier.filter(|_| !verify(&arrived.function, Rules::Strict).is_empty()) else {
            return Ok(None);
        };
        let subject = self.route.shortened(&earlier.through, Stage::first(LlcPasses::PIPELINE));
        let verdict = unless_refused(subject.check_one(&search.case))?;
        let Some(verdict) = verdict.filter(|verdict| verdict.kind() == Some(Kind::Verifier)) else { return Ok(None) };
        Ok(blame(&subject, vec![(search.case.clone(), verdict)])?.pop())
    }

    fn pipeline(&self, search: &Search) -> Result<Arc<Pipeline>, LlcError> {
        let llc = self.subject.llc().expect("only llc has a pipeline");
        llc.pipeline(search.case.function.file_target(), &self.subject.action().invocation().options)
    }

    /// A wrong assignment of registers shows only once the rewriter has applied it.
    fn name(&self, search: &Search, step: &Step) -> Result<Stage, LlcError> {
        let Some(index) = step.index.filter(|_| step.stage.is(known::REWRITER) && !search.ends_llc) else {
            return Ok(step.stage.clone());
        };
        let pipeline = self.pipeline(search)?;
        Ok(pipeline.stages[pipeline.pending_allocator(index).unwrap_or(index)].clone())
    }

    /// The failure from MIR, with as few passes before step `at` as will show it.
    fn alone(&self, search: &Search, at: usize) -> Result<Option<Blamed>, LlcError> {
        let (step, invocation) = (&self.steps[at], self.subject.action().invocation());
        let by_name = (at, LlcPasses::RunPass(step.stage.pass.clone()));
        let mut attempts = Vec::new();
        if let Some(index) = step.index {
            let pipeline = self.pipeline(search)?;
            let from = |start: usize| {
                Some((self.steps.iter().position(|step| step.index == Some(start))?, pipeline.range(start..index + 1)))
            };
            // These read the IR, so no MIR can show their failure.
            if index == 0 {
                return Ok(None);
            }
            attempts.extend(pipeline.stands_alone(index).then_some(by_name));
            attempts.extend(from(pipeline.pending_allocator(index).unwrap_or(index)));
            let first_compared = self.steps.iter().find(|step| step.is_compared).and_then(|step| step.index);
            let is_last_resort = self.subject.program().is_some() && search.first == search.failing;
            attempts
                .extend(first_compared.filter(|&start| is_last_resort && (1..index).contains(&start)).and_then(from));
        } else if step.is_compared && self.subject.program().is_none() {
            attempts.push(by_name);
        }
        for (start, passes) in attempts {
            let Some(case) = self.arrival(search, start)? else { continue };
            let llc = self.subject.llc().expect("only llc has a route");
            let subject: AnySubject =
                Arc::new(InLlc::new(llc, invocation.with(passes)).named(self.name(search, step)?));
            let is_same = |verdict: &Verdict| match verdict.failure().zip(search.verdict.failure()) {
                Some((again, first)) if search.ends_llc => again.rule.portable() == first.rule.portable(),
                _ => verdict.kind() == Some(search.kind),
            };
            if let Some(verdict) = unless_refused(subject.check_one(&case))?.filter(is_same) {
                return Ok(Some(Blamed { subject, case, verdict }));
            }
        }
        Ok(None)
    }

    /// The case as step `at` gets it, if that is MIR.
    fn arrival(&self, search: &Search, at: usize) -> Result<Option<Case>, LlcError> {
        let function = match at.checked_sub(1) {
            None => self.subject.program().is_none().then(|| search.case.function.clone()),
            Some(earlier) => {
                match unless_refused(self.route.outcomes(&self.steps[earlier].through, false, &[&search.case]))?
                    .and_then(|mut outcomes| outcomes.pop())
                {
                    Some(Outcome::Output(mut function)) => {
                        make_rereadable(&mut function);
                        Some(*function)
                    }
                    _ => None,
                }
            }
        };
        Ok(function
            .filter(|function| !function.blocks().is_empty())
            .map(|function| search.case.with_function(function)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::Settings;
    use crate::llvm::{Cancel, Llc, LlcLimits};
    use crate::testing;

    #[test]
    #[ignore = "needs llc-22"]
    fn a_failure_that_has_drifted_to_an_earlier_pass_gets_its_name() {
        let llc = Arc::new(Llc::open("llc-22".as_ref(), LlcLimits::default(), &Cancel::default()).unwrap());
        let body = "  liveins: $x10, $v8
  %0:gpr = COPY $x10
  %1:vr = COPY $v8
  %2:vr = PseudoVMSEQ_VI_M1 %1, 0, -1, 3
  PseudoVSM_V_B8 %2, %0, 1, 0
  PseudoRET";
        let case =
            Case::new(testing::function(testing::riscv(22), body), Settings { states: 16, ..Settings::default() });
        let [start, stop] = ["finalize-isel", "greedy"].map(|pass| Some(Cut::Before(Stage::first(pass))));
        let blamed_for = |pass| {
            let range = LlcPasses::Range { start: start.clone(), stop: stop.clone() };
            let subject: AnySubject = Arc::new(InLlc::new(&llc, range.into()).named(Stage::first(pass)));
            let verdict = subject.check_one(&case).unwrap();
            blame_again(&subject, &case, &verdict).unwrap().map(|blamed| blamed.subject.name())
        };
        assert_eq!(blamed_for("machine-scheduler").as_deref(), Some("riscv-vl-optimizer"));
        assert_eq!(blamed_for("riscv-vl-optimizer"), None);
    }
}
