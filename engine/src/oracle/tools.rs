//! Our own reader, printer and reducer, as subjects.

use arbitrary::Unstructured;

use super::{Case, Failure, Kind, Status, Verdict};
use crate::generate;
use crate::mir::Module;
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
    pub const ALL: [Tool; 3] = [Tool::Roundtrip, Tool::Reducer, Tool::MaskReducer];

    /// Its name in `-run-pass`.
    pub fn name(self) -> &'static str {
        match self {
            Tool::Roundtrip => "roundtrip",
            Tool::Reducer => "reduce",
            Tool::MaskReducer => "reduce-masks",
        }
    }

    pub(super) fn check(self, case: &Case) -> Verdict {
        let module = case.module();
        let with_bytes = |check: fn(&Module, &mut Unstructured) -> Result<(), invariants::Violation>| {
            let result = check(&module, &mut Unstructured::new(&generate::bytes(case.settings.seed, 0)));
            result.map_err(|violation| Failure::new(Kind::Invariant, violation.invariant, violation.detail))
        };
        let result = match self {
            Tool::Roundtrip => round_trip(&module),
            Tool::Reducer => with_bytes(invariants::check),
            Tool::MaskReducer => with_bytes(invariants::check_masks),
        };
        Verdict::without_output(result.map_or_else(Status::from, |()| Status::Compared))
    }
}

fn round_trip(module: &Module) -> Result<(), Failure> {
    let (function, text) = (&module.functions[0], module.to_string());
    let broken = |invariant, detail| Failure::new(Kind::Invariant, invariant, detail);
    let read = Module::parse(&text, function.target())
        .map_err(|error| broken("what is printed can be read", error.render("printed")))?;
    let again = read.to_string();
    if again != text || !matches!(&read.functions[..], [same] if same.same_code(function)) {
        return Err(broken("what is printed reads back the same", again));
    }
    Ok(())
}
