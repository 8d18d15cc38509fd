//! The oracles, for a pass of the user's own.

use crate::generate::{Form, Recipe, Shape};
use crate::interp::Settings;
use crate::llvm::Cancel;
use crate::mir::Function;
use crate::oracle::{Case, InProcess, Kind, Pass, Reduced, reduce_failure};
use crate::target::Target;

/// How many start states a function is compared on.
const STATES: u32 = 8;

/// Function `index` of the sequence that `seed` chooses: well formed, terminating and in SSA form.
///
/// Which function that is may change between releases. Store the text of one that matters.
pub fn generate(target: Target, seed: u64, index: u64) -> Function {
    Recipe { target, pass: "", form: Form::Ssa, shape: Shape::Pipeline }.nth(seed, index)
}

/// Runs a pass and applies every oracle: it does not panic, and its output verifies and does all
/// that its input does.
///
/// ```
/// use mirsmith::{Checker, Outcome, Target};
///
/// let target = Target::new("riscv64", "", "+v,+m", 22)?;
/// let drops_stores = Checker::new(|function| {
///     let stores: Vec<_> = function.all_insts().filter(|&inst| function.opcode_name(inst) == "SD").collect();
///     stores.into_iter().for_each(|store| function.remove(store));
/// });
/// let mut outcomes = (0..100).map(|index| drops_stores.check(&mirsmith::generate(target, 1, index)));
/// assert!(outcomes.any(|outcome| matches!(outcome, Outcome::Failed(_))));
/// # Ok::<(), mirsmith::TargetError>(())
/// ```
pub struct Checker(Box<dyn Pass>);

/// What checking one function showed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// Every oracle holds.
    Passed,
    /// Nothing could be compared, or the input does not verify, for this reason.
    Inconclusive(String),
    /// The pass broke the function.
    Failed(Finding),
}

/// A function that a pass gets wrong. `Display` explains it.
#[derive(Clone, Debug)]
pub struct Finding(Box<Reduced>);

impl std::fmt::Debug for Checker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checker").finish_non_exhaustive()
    }
}

impl Checker {
    /// A checker for `pass`, which changes a function in place and does the same each time.
    pub fn new(pass: impl Fn(&mut Function) + Send + Sync + 'static) -> Checker {
        Checker(Box::new(InProcess(pass)))
    }

    /// Runs the pass on a copy of `function`.
    pub fn check(&self, function: &Function) -> Outcome {
        let case = Case::new(function.clone(), Settings { states: STATES, ..Settings::default() });
        let verdict = self.0.check_one(&case).expect("no llc is involved");
        match verdict.obstacle() {
            Some(why) => Outcome::Inconclusive(why),
            None => {
                Reduced::new(case, verdict).map_or(Outcome::Passed, |failing| Outcome::Failed(Finding(failing.into())))
            }
        }
    }

    /// The same failure on the smallest function that the reducer finds.
    pub fn reduce(&self, finding: Finding) -> Finding {
        Finding(Box::new(reduce_failure(&*self.0, *finding.0, &Cancel::default()).0))
    }
}

impl Finding {
    /// The way in which the pass failed.
    pub fn kind(&self) -> Kind {
        self.0.cause.kind
    }

    /// The function that the pass was given.
    pub fn input(&self) -> &Function {
        &self.0.case.function
    }

    /// What the pass made of it, unless it panicked.
    pub fn output(&self) -> Option<&Function> {
        self.0.verdict.rewritten.as_deref()
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}\nbefore:\n{}", self.kind(), self.0.cause, self.input())?;
        self.output().iter().try_for_each(|output| write!(f, "after:\n{output}"))?;
        let Some(failure) = self.0.verdict.failure() else { return Ok(()) };
        if let Some(witness) = &failure.witness {
            witness.start.iter().try_for_each(|(register, value)| writeln!(f, "with {register} = {value}"))?;
            witness
                .differences
                .iter()
                .take(1)
                .try_for_each(|wrong| write!(f, "{} is {} instead of {}", wrong.place, wrong.after, wrong.before))?;
        }
        f.write_str(&failure.detail)
    }
}
