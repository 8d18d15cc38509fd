//! Our own reader, printer and reducer, as subjects.

use arbitrary::Unstructured;

use super::{Action, Subject};
use crate::generate;
use crate::llvm::{LlcError, Stage};
use crate::mir::Module;
use crate::oracle::{Case, Failure, Named, Pass, Rule, Status, Verdict, Visit, guarded, one_by_one};
use crate::reduce::invariants;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    /// Printing and reading again gives the same function.
    Roundtrip,
    /// The reducer keeps its invariants, under a predicate drawn from the case's seed.
    Reducer,
    /// The part of those that is about register masks, which is much quicker.
    MaskReducer,
}

impl Tool {
    pub fn named(name: &str) -> Option<Tool> {
        [Tool::Roundtrip, Tool::Reducer, Tool::MaskReducer].into_iter().find(|tool| tool.name() == name)
    }

    /// Its name in `-run-pass`.
    pub fn name(self) -> &'static str {
        match self {
            Tool::Roundtrip => "roundtrip",
            Tool::Reducer => "reduce",
            Tool::MaskReducer => "reduce-masks",
        }
    }

    fn run(self, case: &Case) -> Verdict {
        let module = case.module();
        let with_bytes = |check: fn(&Module, &mut Unstructured) -> Result<(), invariants::Violation>| {
            let result = check(&module, &mut Unstructured::new(&generate::bytes(case.settings.seed, 0)));
            result.map_err(|violation| {
                Failure::new(
                    Rule::Invariant(Named::new(&violation.broken.key(), violation.broken.sentence())),
                    violation.detail,
                )
            })
        };
        let result = match self {
            Tool::Roundtrip => round_trip(&module),
            Tool::Reducer => with_bytes(invariants::check),
            Tool::MaskReducer => with_bytes(invariants::check_masks),
        };
        Verdict::without_output(result.map_or_else(Status::from, |()| Status::Compared))
    }
}

impl Pass for Tool {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        one_by_one(cases, visit, |case| guarded(|| self.run(case)).unwrap_or_else(Verdict::without_output))
    }
}

impl Subject for Tool {
    fn stage(&self) -> Stage {
        Stage::first(self.name())
    }

    fn action(&self) -> Action {
        Action::BuiltIn(self.name().into())
    }
}

fn round_trip(module: &Module) -> Result<(), Failure> {
    let (function, text) = (&module.functions[0], module.to_string());
    let broken = |key, sentence, detail| Failure::new(Rule::Invariant(Named::new(key, sentence)), detail);
    let read = Module::parse(&text, function.file_target())
        .map_err(|error| broken("readable", "what is printed can be read", error.render("printed")))?;
    let again = read.to_string();
    if again != text || !matches!(&read.functions[..], [same] if same.same_code(function)) {
        return Err(broken("reads-back", "what is printed reads back the same", again));
    }
    Ok(())
}
