//! The verifier, the interpreter and the reducer, each on its own.

use std::fmt;

use crate::interp::{self, Equivalence, Settings, Witness};
use crate::mir::{Block, Function, Inst, Module};
use crate::verify::Rules;

/// How many start states [`refines`] compares.
const STATES: u32 = 8;

/// A rule of the machine verifier that a function breaks. `Display` gives the rule and the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    broken: crate::verify::Violation,
    description: String,
}

impl Violation {
    /// A name for the rule that stays the same between releases, such as `ReadAfterKill`.
    pub fn rule(&self) -> &'static str {
        self.broken.broken.key()
    }

    /// The block that breaks the rule, unless it is the function as a whole.
    pub fn block(&self) -> Option<Block> {
        self.broken.block
    }

    /// The instruction that breaks the rule, if it is one.
    pub fn inst(&self) -> Option<Inst> {
        self.broken.inst
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// What LLVM's machine verifier would refuse in `function`, in layout order.
///
/// As in LLVM, a function that is marked `failedISel` or `failsVerification` is not checked.
///
/// ```
/// use mirsmith::{Module, Target};
///
/// let text = "
/// name: f
/// tracksRegLiveness: true
/// body: |
///   bb.0:
///     %0:gpr = ADDI $x0, 1
///     $x10 = COPY killed %0
///     $x11 = COPY %0
///     PseudoRET
/// ";
/// let module = Module::parse(text, Target::new("riscv64", "", "", 22)?)?;
/// let violations = mirsmith::verify(&module.functions()[0]);
/// assert_eq!(violations[0].rule(), "ReadAfterKill");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(function: &Function) -> Vec<Violation> {
    let described = |broken: crate::verify::Violation| Violation { description: broken.describe(function), broken };
    crate::verify::verify(function, Rules::Llvm).into_iter().map(described).collect()
}

/// Why a function could not be run or compared, such as an instruction without a model.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Inconclusive(String);

/// What a function did from one start state, as `mirsmith run` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// Each input register with its value.
    pub start: Vec<(String, String)>,
    /// The calls, volatile accesses, results and stored bytes. `?` stands for an undefined digit.
    pub observed: Vec<String>,
}

/// Interprets `function`, from the first of the start states that `seed` chooses in which it does something defined.
///
/// ```
/// use mirsmith::{Module, Target};
///
/// let text = "
/// name: f
/// body: |
///   bb.0:
///     $x10 = ADDI $x0, 42
///     PseudoRET implicit $x10
/// ";
/// let module = Module::parse(text, Target::new("riscv64", "", "", 22)?)?;
/// let run = mirsmith::run(&module.functions()[0], 1)?;
/// assert!(run.observed.iter().any(|line| line.contains("2a")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(function: &Function, seed: u64) -> Result<Run, Inconclusive> {
    let transcript = interp::run(function, &Settings { seed, ..Settings::default() }, false);
    let observed = transcript.outcome.map_err(|stop| Inconclusive(stop.to_string()))?;
    if let Some(opcode) = transcript.uninterpreted {
        return Err(Inconclusive(interp::Stop::Unmodelled(opcode.into()).to_string()));
    }
    Ok(Run { start: transcript.start, observed })
}

/// The answer of [`refines`].
#[derive(Clone, Debug)]
#[must_use]
pub enum Refinement {
    /// The second function did all that the first did, on each start state that was compared.
    Holds,
    /// It did not.
    Fails(Counterexample),
    /// The two could not be compared.
    Inconclusive(Inconclusive),
}

/// A start state from which two functions differ. `Display` gives the state and the first difference.
#[derive(Clone, Debug)]
pub struct Counterexample(Box<Witness>);

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.start.iter().try_for_each(|(register, value)| writeln!(f, "with {register} = {value}"))?;
        let Some(wrong) = self.0.differences.first() else { return Ok(()) };
        write!(f, "{} is {} instead of {}", wrong.place, wrong.after, wrong.before)
    }
}

/// Whether `after` does everything defined that `before` does, on start states that `seed` chooses.
///
/// ```
/// use mirsmith::{Module, Refinement, Target};
///
/// let target = Target::new("riscv64", "", "", 22)?;
/// let with = |inst| {
///     let text = format!("name: f\nbody: |\n  bb.0:\n    {inst}\n    PseudoRET implicit $x10");
///     Module::parse(&text, target).map(|module| module.functions()[0].clone())
/// };
/// let double = with("$x10 = ADD $x11, $x11")?;
/// assert!(matches!(mirsmith::refines(&double, &with("$x10 = SLLI $x11, 1")?, 1), Refinement::Holds));
/// assert!(matches!(mirsmith::refines(&double, &with("$x10 = SLLI $x11, 2")?, 1), Refinement::Fails(_)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn refines(before: &Function, after: &Function, seed: u64) -> Refinement {
    if before.file_target() != after.file_target() {
        return Refinement::Inconclusive(Inconclusive("the two functions were read for different targets".into()));
    }
    match interp::refines(before, after, &Settings { seed, states: STATES, ..Settings::default() }) {
        Equivalence::Refines => Refinement::Holds,
        Equivalence::Differs(witness) => Refinement::Fails(Counterexample(witness)),
        Equivalence::Inconclusive(stop) => Refinement::Inconclusive(Inconclusive(stop.to_string())),
    }
}

/// The smallest module that the reducer finds for which `is_interesting` holds. `None` if it does not hold for `module`.
///
/// Each candidate verifies if `module` does, and none is offered twice.
///
/// ```
/// use mirsmith::{Module, Target};
///
/// let text = "
/// name: f
/// body: |
///   bb.0:
///     %0:gpr = ADDI $x10, 1
///     %1:gpr = MUL %0, %0
///     SD %1, $x11, 0
///     PseudoRET
/// ";
/// let module = Module::parse(text, Target::new("riscv64", "", "+m", 22)?)?;
/// let small = mirsmith::reduce(&module, |candidate| candidate.to_string().contains("MUL")).unwrap();
/// let function = &small.functions()[0];
/// assert!(function.all_insts().map(|inst| function.opcode_name(inst)).eq(["MUL", "PseudoRET"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reduce(module: &Module, mut is_interesting: impl FnMut(&Module) -> bool) -> Option<Module> {
    is_interesting(module).then(|| match crate::reduce::reduce(module, &mut is_interesting, &Default::default()) {
        Ok(smallest) => smallest,
        Err(stopped) => match stopped.reason {},
    })
}
