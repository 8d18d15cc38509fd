//! Lets several reductions share each llc process.
//!
//! Starting llc costs as much as a hundred functions, and a reduction alone can fill a batch only by
//! guessing ahead. So each reduction gets a thread that stops whenever it has cases to check, and
//! the cases of all go to llc together. The threads take turns in a fixed order: only one runs at a time,
//! and nothing depends on timing.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Case, Pass, Verdict, Visit};
use crate::llvm::LlcError;

struct Question {
    cases: Vec<Case>,
    is_guarded: bool,
}

/// `None` if the shared process failed. Each member then runs its own, and gets the error that is its own.
type Answer = Option<Vec<Verdict>>;

/// The pass as one reduction sees it.
struct Member {
    own: Arc<dyn Pass>,
    is_guarded: bool,
    sharers: usize,
    questions: Sender<Question>,
    answers: Arc<Mutex<Receiver<Answer>>>,
}

impl Pass for Member {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        let asked = self.questions.send(Question { cases: cases.to_vec(), is_guarded: self.is_guarded });
        let answer = asked.ok().and_then(|()| self.answers.lock().unwrap_or_else(PoisonError::into_inner).recv().ok());
        let Some(verdicts) = answer.flatten() else { return self.own.check_each(cases, visit) };
        let _ = verdicts.into_iter().enumerate().try_for_each(|(index, verdict)| visit(index, verdict));
        Ok(())
    }

    /// A result must fail without the functions of the others beside it.
    fn check_one(&self, case: &Case) -> Result<Verdict, LlcError> {
        self.own.check_one(case)
    }

    fn prefers_batches(&self) -> bool {
        true
    }

    fn sharing(&self) -> Option<Sharing<'_>> {
        Some(Sharing { sharers: self.sharers, alone: &*self.own })
    }

    fn unguarded(&self) -> Option<Box<dyn Pass>> {
        let (own, questions, answers) = (self.own.unguarded()?.into(), self.questions.clone(), self.answers.clone());
        Some(Box::new(Member { own, is_guarded: false, sharers: self.sharers, questions, answers }))
    }
}

/// How a pass shares its processes.
pub(crate) struct Sharing<'a> {
    /// How many reductions started together.
    pub sharers: usize,
    /// The same pass with processes of its own.
    pub alone: &'a dyn Pass,
}

/// Calls `work` on each job, with a stand-in for `pass`, and returns the results in order.
pub(crate) fn pooled<J: Sync, T: Send>(
    pass: Arc<dyn Pass>,
    jobs: &[J],
    work: impl Fn(&J, &dyn Pass) -> T + Sync,
) -> Vec<T> {
    if jobs.len() < 2 {
        return jobs.iter().map(|job| work(job, &*pass)).collect();
    }
    let (unguarded, work) = (pass.unguarded(), &work);
    std::thread::scope(|scope| {
        let (mut threads, mut waiting) = (Vec::new(), Vec::new());
        for job in jobs {
            let ((questions, asked), (answer, answers)) = (channel(), channel());
            let answers = Arc::new(Mutex::new(answers));
            let member = Member { own: pass.clone(), is_guarded: true, sharers: jobs.len(), questions, answers };
            threads.push(scope.spawn(move || work(job, &member)));
            waiting.extend(asked.recv().ok().map(|question| Waiting { question, asked, answer }));
        }
        while let Some(is_guarded) = waiting.first().map(|first| first.question.is_guarded) {
            let mut round: Vec<_> = waiting.extract_if(.., |other| other.question.is_guarded == is_guarded).collect();
            let counts: Vec<_> = round.iter().map(|member| member.question.cases.len()).collect();
            let cases: Vec<_> = round.iter_mut().flat_map(|member| member.question.cases.drain(..)).collect();
            let shared = if is_guarded { Some(&*pass) } else { unguarded.as_deref() };
            let mut verdicts = shared.and_then(|shared| shared.check(&cases).ok()).map(Vec::into_iter);
            for (member, count) in round.into_iter().zip(counts) {
                waiting.extend(member.resume(verdicts.as_mut().map(|all| all.take(count).collect())));
            }
        }
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// A thread that has stopped with a question.
struct Waiting {
    question: Question,
    asked: Receiver<Question>,
    answer: Sender<Answer>,
}

impl Waiting {
    /// Lets the thread run up to its next question. `None` if it has ended instead.
    fn resume(self, answer: Answer) -> Option<Waiting> {
        self.answer.send(answer).ok()?;
        Some(Waiting { question: self.asked.recv().ok()?, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::Settings;
    use crate::mir::Function;
    use crate::oracle::{Status, one_by_one};
    use crate::target::DEFAULT_LLVM;
    use crate::testing;

    /// Rejects each function under its name, and records the size of each batch.
    #[derive(Default)]
    struct Echo(Mutex<Vec<usize>>);

    impl Pass for Echo {
        fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
            self.0.lock().unwrap().push(cases.len());
            if cases.iter().any(|case| case.function.name() == "poison") {
                return Err(LlcError::Cancelled);
            }
            one_by_one(cases, visit, |case| Verdict::without_output(Status::Rejected(case.function.name().into())))
        }
    }

    /// For each name and count, whether that many questions each got their own answer.
    fn ask(jobs: &[(&str, usize)]) -> (Vec<bool>, Vec<usize>) {
        let echo = Arc::new(Echo::default());
        let results = pooled(echo.clone(), jobs, |&(name, rounds), pass| {
            let case = Case::new(Function::new(testing::riscv(DEFAULT_LLVM), name), Settings::default());
            let is_own = |verdict: &Verdict| matches!(&verdict.status, Status::Rejected(echoed) if echoed == name);
            (0..rounds).all(|_| pass.check(&[case.clone(), case.clone()]).is_ok_and(|all| all.iter().all(is_own)))
        });
        (results, echo.0.lock().unwrap().clone())
    }

    #[test]
    fn members_share_each_batch_and_get_their_own_verdicts() {
        assert_eq!(ask(&[("a", 1), ("b", 3), ("c", 0), ("d", 2)]), (vec![true; 4], vec![6, 4, 2]));
    }

    #[test]
    fn an_error_reaches_only_the_member_that_causes_it() {
        assert_eq!(ask(&[("a", 1), ("poison", 1), ("c", 1)]).0, [true, false, true]);
    }
}
