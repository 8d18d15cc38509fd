//! GlobalISel's generic opcodes, which are the same on every backend, and the runtime routines that stand for some.

mod float;
mod integer;
mod routines;
mod rows;

pub(crate) use float::{Float, FloatRules};
pub(crate) use integer::{Extension, Integer};
pub(crate) use routines::Routine;

use crate::semantics::AtomicOp;
use crate::target::{Opcode, PerTarget, Target};

/// What is done to one element of each source. A scalar source stands for every element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Integer(Integer),
    Float(Float),
}

/// What only moves bits or elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// The sources one after another, cut into the results.
    Regroup,
    /// The same of each source cut to the size of an element.
    BuildTruncated,
    /// These two count bits, the next two elements of a vector, and the two after that elements times `vscale`.
    Extract,
    Insert,
    ExtractElement,
    InsertElement,
    ExtractSubvector,
    InsertSubvector,
    Shuffle,
    Splat,
    /// Each element's index times the source.
    Step,
    /// `vscale` times the source, or times this without one.
    Scale(u32),
    /// RISC-V's masks of all ones or zeros, as far as a length.
    Fill(bool),
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load(Extension),
    Store,
    Update(AtomicOp),
    /// With a second result, if there is one, for whether it stored. AMDGPU's has the new and the expected value in one vector.
    CompareExchange,
    Fence,
    Copy {
        may_overlap: bool,
    },
    Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Map(Element),
    /// Folds the last source in order, starting from the first if there are two.
    Reduce(Element),
    /// The same in any order.
    ReduceUnordered(Element),
    Arrange(Arrangement),
    Access(Access),
    CastAddress,
    Jump,
    JumpIf,
    JumpByTable,
    JumpToAddress,
    Trap,
    Nothing,
}

pub(crate) fn meaning(target: Target, opcode: Opcode) -> Option<&'static Meaning> {
    static CACHE: PerTarget<Vec<(Opcode, Meaning)>> = PerTarget::new();
    let resolve = |target: Target| {
        let rows =
            rows::all().into_iter().filter_map(|(name, meaning)| Some((target.opcode(&format!("G_{name}"))?, meaning)));
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| row.0);
        rows
    };
    let rows = CACHE.get(target, resolve);
    rows.binary_search_by_key(&opcode, |row| row.0).ok().map(|at| &rows[at].1)
}
