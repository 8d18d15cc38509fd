//! Passes of an llc, on machine functions.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::bisect::{Route, Step};
use super::{Action, AnySubject, Subject, screening};
use crate::llvm::{Death, Invocation, Llc, LlcError, LlcPasses, Outcome, Request, Stage, known};
use crate::oracle::judge::{self, Authority};
use crate::oracle::{Case, Kind, Pass, Status, Verdict, Visit};
use crate::passes::transformations;
use crate::target::Target;

pub(crate) struct InLlc {
    llc: Arc<Llc>,
    invocation: Invocation,
    /// The pass at fault, once bisection has found it.
    blamed: Option<Stage>,
    /// Whether llc's verifier runs. If not, ours decides.
    is_guarded: bool,
    /// Whether llc's verifier has ended a batch before. It only saves finding that out again.
    breaks_rules: AtomicBool,
}

impl InLlc {
    pub fn new(llc: &Arc<Llc>, invocation: Invocation) -> InLlc {
        InLlc { llc: llc.clone(), invocation, blamed: None, is_guarded: true, breaks_rules: AtomicBool::new(false) }
    }

    pub fn named(self, stage: Stage) -> InLlc {
        InLlc { blamed: Some(stage).filter(|stage| stage.pass != LlcPasses::PIPELINE), ..self }
    }

    /// Runs llc on the cases at `indices`, and visits each by its place in `cases`.
    pub(super) fn run(
        &self,
        cases: &[Case],
        indices: &[usize],
        verify: bool,
        visit: &mut dyn FnMut(usize, Outcome) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, LlcError> {
        let (request, mut flow) = (Request { invocation: &self.invocation, verify }, ControlFlow::Continue(()));
        let (indices, accompanied): (Vec<_>, Vec<_>) =
            indices.iter().partition(|&&index| cases[index].companions.is_empty());
        for index in accompanied {
            if visit(index, self.alone(request, &cases[index])?).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let inputs: Vec<_> = indices.iter().map(|&index: &usize| &cases[index].function).collect();
        self.llc.run(request, &inputs, &mut |position, outcome| {
            flow = visit(indices[position], outcome);
            flow
        })?;
        Ok(flow)
    }

    /// What becomes of a case in a process of its own.
    fn alone(&self, request: Request, case: &Case) -> Result<Outcome, LlcError> {
        Ok(self.llc.run_all(request, &case.functions().collect::<Vec<_>>())?.swap_remove(0))
    }

    pub(super) fn verdict(&self, case: &Case, outcome: Outcome) -> Verdict {
        let authority = if self.is_guarded { Authority::Llc } else { Authority::Ours };
        let authority = if self.invocation.verifies() { authority } else { Authority::Nobody };
        let mut verdict = judge::outcome(case, outcome, authority);
        // The cause needs the output that llc's verifier kept it from printing. In a range of passes, it needs the pass first.
        let is_one_pass = self.blamed.is_some() || !matches!(self.invocation.passes, LlcPasses::Range { .. });
        if verdict.kind() == Some(Kind::Verifier) && verdict.rewritten.is_none() && is_one_pass {
            let unverified = self.alone(Request { invocation: &self.invocation, verify: false }, case);
            // An error here is an interruption, which the next process reports.
            if let Ok(Outcome::Output(output)) = unverified {
                verdict.rewritten = Some(output);
            }
        }
        judge::with_input_names(case, verdict)
    }

    /// The first pass, if it would misread `case` without saying so.
    fn misfit(&self, case: &Case) -> Option<&str> {
        let first =
            transformations(self.invocation.passes.name()).next().filter(|pass| known::facts(pass).allocates)?;
        case.function.all_insts().any(|inst| case.function.is_phi(inst)).then_some(first)
    }
}

impl Pass for InLlc {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        let mut pending = Vec::with_capacity(cases.len());
        for (index, case) in cases.iter().enumerate() {
            let refusal =
                self.misfit(case).map(|pass| Status::Rejected(format!("{pass} runs after PHIs are eliminated")));
            match refusal.map(|refusal| visit(index, Verdict::without_output(refusal))) {
                Some(ControlFlow::Break(())) => return Ok(()),
                Some(_) => {}
                None => pending.push(index),
            }
        }
        let can_screen = self.is_guarded
            && cases.len() >= screening::MIN_BATCH
            && matches!(self.invocation.passes, LlcPasses::RunPass(_));
        let mut culprit = None;
        if !(can_screen && self.breaks_rules.load(Ordering::Relaxed)) {
            let mut is_done = vec![false; cases.len()];
            let _ = self.run(cases, &pending, self.is_guarded, &mut |index, outcome| {
                if can_screen
                    && matches!(&outcome, Outcome::Aborted(abort) if matches!(abort.death, Death::Verifier(_)))
                {
                    culprit = Some(index);
                    return ControlFlow::Break(());
                }
                is_done[index] = true;
                visit(index, self.verdict(&cases[index], outcome))
            })?;
            if culprit.is_none() {
                return Ok(());
            }
            self.breaks_rules.store(true, Ordering::Relaxed);
            pending.retain(|&index| !is_done[index]);
        }
        screening::check(self, cases, &pending, culprit, visit)
    }

    fn prefers_batches(&self) -> bool {
        true
    }

    fn unguarded(&self) -> Option<Box<dyn Pass>> {
        Some(Box::new(InLlc { is_guarded: false, ..InLlc::new(&self.llc, self.invocation.clone()) }))
    }
}

impl Subject for InLlc {
    fn stage(&self) -> Stage {
        self.blamed.clone().unwrap_or_else(|| Stage::first(self.invocation.passes.name()))
    }

    fn action(&self) -> Action {
        Action::Llc(self.invocation.clone())
    }

    fn llc(&self) -> Option<&Arc<Llc>> {
        Some(&self.llc)
    }

    fn route(&self) -> Option<&dyn Route> {
        self.blamed.is_none().then_some(self)
    }
}

impl Route for InLlc {
    fn steps(&self, target: Target) -> Result<Vec<Step>, LlcError> {
        Ok(match &self.invocation.passes {
            LlcPasses::Range { start, stop } => {
                let pipeline = self.llc.pipeline(target, &self.invocation.options)?;
                let first = start.as_ref().and_then(|cut| pipeline.index(cut)).unwrap_or(0);
                Step::of_range(&pipeline, first, start.as_ref(), stop.as_ref())
            }
            LlcPasses::RunPass(list) => Step::of_list(list),
            LlcPasses::Passes(_) => Vec::new(),
        })
    }

    fn outcomes(&self, passes: &LlcPasses, verify: bool, cases: &[&Case]) -> Result<Vec<Outcome>, LlcError> {
        let request = Request { invocation: &self.invocation.with(passes.clone()), verify };
        if cases.iter().any(|case| !case.companions.is_empty()) {
            return cases.iter().map(|case| self.alone(request, case)).collect();
        }
        self.llc.run_all(request, &cases.iter().map(|case| &case.function).collect::<Vec<_>>())
    }

    fn shortened(&self, passes: &LlcPasses, blamed: Stage) -> AnySubject {
        Arc::new(InLlc::new(&self.llc, self.invocation.with(passes.clone())).named(blamed))
    }
}
