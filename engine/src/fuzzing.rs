//! Entry points for `fuzz/` and `proptests/`. Unstable: they may change in any release.

use std::fmt;
use std::marker::PhantomData;

use arbitrary::{Arbitrary, Unstructured};

pub use crate::campaign::FuzzTarget;
use crate::campaign::header;
pub use crate::ir::invariants::check as check_ir;
use crate::llvm::Cancel;
use crate::oracle::{Case, Kind, Reduced, Rule, reduce_failure, remat};
use crate::reduce::invariants::Invariant::{MasksNotShared, MasksOnlyShrink};
use crate::subjects::{AnySubject, REMAT, Tool};

/// A property of the engine. Every failure breaks exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    /// A pass finishes, and its output verifies.
    Verifier,
    Behaviour,
    Roundtrip,
    /// What a pass or the rematerializer says about analyses is true.
    Analyses,
    /// Dependencies come before their users, and the rematerializer's records match its function.
    RematOrder,
    Rollback,
    MaskMonotonic,
    ReducerValid,
}

/// A failed check. It prints as a `.mir` file that shows the failure under `mirsmith check`.
pub struct Failure {
    subject: AnySubject,
    failing: Reduced,
}

impl Failure {
    pub fn invariant(&self) -> Invariant {
        let (cause, name) = (&self.failing.cause, self.subject.name());
        let key = if let Rule::Invariant(named) = &cause.rule { named.key.as_str() } else { "" };
        let is = |invariant: remat::Invariant| key == invariant.key();
        match (Tool::named(&name), cause.kind) {
            (Some(Tool::Roundtrip), _) => Invariant::Roundtrip,
            (Some(_), _) if [MasksNotShared, MasksOnlyShrink].iter().any(|mask| mask.key() == key) => {
                Invariant::MaskMonotonic
            }
            (Some(_), _) => Invariant::ReducerValid,
            (_, Kind::Miscompile) => Invariant::Behaviour,
            (_, Kind::Invariant) if name != REMAT => Invariant::Analyses,
            (_, Kind::Invariant) if is(remat::Invariant::Intervals) || is(remat::Invariant::Connected) => {
                Invariant::Analyses
            }
            (_, Kind::Invariant) if is(remat::Invariant::Rollback) => Invariant::Rollback,
            (_, Kind::Invariant) if !is(remat::Invariant::Verifies) => Invariant::RematOrder,
            _ => Invariant::Verifier,
        }
    }

    /// The same failure on the smallest function that the reducer finds. A fault of the reducer's own is left as it is.
    pub fn reduced(self) -> Failure {
        if matches!(Tool::named(&self.subject.name()), Some(Tool::Reducer | Tool::MaskReducer)) {
            return self;
        }
        Failure { failing: reduce_failure(&*self.subject, self.failing, &Cancel::default()).0, ..self }
    }
}

fn runnable(subject: &AnySubject, case: &Case) -> String {
    format!("{}{}", header(subject, case), case.module())
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Reduced { case, verdict, cause, .. } = &self.failing;
        writeln!(f, "# {:?} is broken. {} in {}: {cause}", self.invariant(), cause.kind, self.subject.name())?;
        for failure in verdict.failure().into_iter() {
            let differences = failure.witness.iter().flat_map(|witness| witness.differences.first());
            differences.into_iter().try_for_each(|wrong| {
                writeln!(f, "# {} is {} instead of {}", wrong.place, wrong.after, wrong.before)
            })?;
            failure.detail.lines().take(8).try_for_each(|line| writeln!(f, "#   {line}"))?;
        }
        f.write_str(&runnable(&self.subject, case))
    }
}

/// The first failure among the checks that `bytes` stand for.
pub fn check(target: FuzzTarget, bytes: &[u8]) -> Option<Failure> {
    compared(target, bytes).err().map(|failure| *failure)
}

/// The same, or else whether a check held on something to check: a pass must have changed its function.
pub fn compared(target: FuzzTarget, bytes: &[u8]) -> Result<bool, Box<Failure>> {
    target.checks(bytes).into_iter().try_fold(false, |earlier, (subject, case)| {
        let verdict = subject.check_one(&case).expect("no llc is involved");
        let counts = verdict.is_compared() && (verdict.rewritten.is_some() || Tool::named(&subject.name()).is_some());
        Reduced::new(case, verdict).map_or(Ok(earlier || counts), |failing| Err(Box::new(Failure { subject, failing })))
    })
}

/// Reads the RUN lines of `text`, and makes each input that needs no other program. That must not panic.
pub fn check_run_lines(text: &str) {
    use crate::llvm::lit;
    for input in lit::commands(text, lit::Features::default()).into_iter().flat_map(|command| command.input) {
        let _ = input.text("no-such-folder/test.mir".as_ref(), text, None);
    }
}

/// Generates IR from `bytes` and shrinks it. Each version must be readable, and define all that it uses.
pub fn check_program(bytes: &[u8]) {
    use crate::generate::{Choose, ir};
    const TARGETS: [(&str, &str, &str); 3] =
        [("riscv32", "", "+m,+a,+d,+v"), ("amdgcn-amd-amdhsa", "gfx1100", ""), ("amdgcn-amd-amdpal", "gfx1030", "")];
    let u = &mut Unstructured::new(bytes);
    let (triple, cpu, features) = u.pick(&TARGETS);
    let target = crate::target::Target::new(triple, cpu, features, 22).expect("its tables are built in");
    let mut text = ir::function(target, u.pick(&["", "prologepilog", "si-insert-waitcnts"]), "f", 0, u);
    for _ in 0..2 {
        assert_eq!(ir::undefined_name(&text), None, "{text}");
        check_ir(&format!("{}{text}", ir::PRELUDE));
        let mut versions = ir::smaller(&text);
        if versions.is_empty() {
            return;
        }
        text = versions.swap_remove(bytes.len() % versions.len());
    }
}

/// Names a [`FuzzTarget`] in a type, so that `cargo fuzz fmt` knows how to read the bytes.
pub trait Which {
    const TARGET: FuzzTarget;
}

/// The input of a fuzz target. Its `Debug` is runnable MIR.
pub struct Input<T>(Vec<u8>, PhantomData<T>);

impl<T: Which> Input<T> {
    /// Panics with the reduced case if a check fails.
    pub fn check(&self) {
        if let Some(failure) = check(T::TARGET, &self.0) {
            panic!("\n{}", failure.reduced());
        }
    }
}

impl<'a, T> Arbitrary<'a> for Input<T> {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Input(u.bytes(u.len())?.to_vec(), PhantomData))
    }
}

impl<T: Which> fmt::Debug for Input<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if T::TARGET == FuzzTarget::Parse {
            return f.write_str(&String::from_utf8_lossy(&self.0));
        }
        match check(T::TARGET, &self.0) {
            Some(failure) => write!(f, "{failure}"),
            None => T::TARGET
                .checks(&self.0)
                .iter()
                .take(1)
                .try_for_each(|(subject, case)| f.write_str(&runnable(subject, case))),
        }
    }
}

macro_rules! targets {
    ($($name:ident),*) => {$(
        pub enum $name {}

        impl Which for $name {
            const TARGET: FuzzTarget = FuzzTarget::$name;
        }
    )*};
}

targets!(Parse, Roundtrip, FoldMasks, I1Copies, ExecMasking, Remat, Reduce, Pipeline);
