//! What a row of the vector table says.

use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::isa::riscv::{ImmRange, Op, Rounding, Sew};

/// What the source that varies within a family is: the last letter of `.vv`, `.vx`, `.vf` or `.vi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Form {
    /// Also the only form of a family in which nothing varies.
    Vector,
    Scalar,
    Imm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Masking {
    Never,
    /// A `_MASK` pseudo exists.
    Optional,
    /// The mask operand is always there, and is data: every element is active.
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addressing {
    Unit,
    FaultOnlyFirst,
    Strided,
    Indexed,
    /// The bytes that hold `vl` mask bits.
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VectorMeaning {
    /// Element by element. A mask that is [`Masking::Input`] is the third argument.
    Map(Op),
    /// Folds the first source into element 0 of the second, in element order if `is_ordered`, else in any.
    Reduce {
        op: Op,
        is_ordered: bool,
    },
    /// `vmset` and `vmclr`.
    Fill(bool),
    SlideUp,
    SlideDown,
    Slide1Up,
    Slide1Down,
    Gather,
    Compress,
    Iota,
    /// `vid`.
    Index,
    /// `vcpop`.
    Count,
    FindFirst,
    /// Sets the mask bits `before` the first set one, and the one `at` it.
    MarkFirst {
        before: bool,
        at: bool,
    },
    /// Writes element 0.
    Insert,
    /// Reads element 0, whatever `vl` is.
    Extract,
    Load(Addressing),
    Store(Addressing),
}

impl VectorMeaning {
    pub fn op(self) -> Option<Op> {
        if let VectorMeaning::Map(op) | VectorMeaning::Reduce { op, .. } = self { Some(op) } else { None }
    }

    pub fn addressing(self) -> Option<Addressing> {
        if let VectorMeaning::Load(mode) | VectorMeaning::Store(mode) = self { Some(mode) } else { None }
    }
}

/// How an element is read, and so how it is widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Group,
    /// The data of a memory operation: a group for each field.
    Tuple,
    First,
    Mask,
    Scalar,
    /// A group, a scalar or an immediate, by the form.
    Varying,
    /// Like `Varying`, but a position, so a scalar is not cut to SEW.
    Selector,
    Position,
    Address,
    Stride,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    /// SEW times two to this power.
    Scaled(i8),
    Fixed(Sew),
    /// The width in the opcode's name.
    Named,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Role {
    pub kind: Kind,
    pub width: Width,
    pub number: Number,
}

/// What a target needs for the generator to use a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offer {
    Always,
    With(&'static str),
    Never,
}

#[derive(Debug)]
pub(crate) struct VectorFamily {
    /// The position in [`VectorFamily::all`].
    pub index: usize,
    /// The opcode between `Pseudo` and the LMUL. `*` stands for the form (`V`, `X`, `FPR32`, `I`),
    /// `#` for a width in bits, and `@` for a number of fields.
    pub name: String,
    pub meaning: VectorMeaning,
    pub forms: &'static [Form],
    pub masking: Masking,
    pub rounding: Rounding,
    pub offer: Offer,
    pub(super) immediate: ImmRange,
    pub(super) result: Option<Role>,
    pub(super) sources: SmallVec<[Role; 3]>,
}

impl VectorFamily {
    pub fn all() -> &'static [VectorFamily] {
        static ALL: LazyLock<Vec<VectorFamily>> = LazyLock::new(super::rows::all);
        &ALL
    }

    /// A search: keep it off hot paths.
    pub fn named(name: &str) -> Option<&'static VectorFamily> {
        VectorFamily::all().iter().find(|family| family.name == name)
    }

    /// How each source is read.
    pub fn source_numbers(&self) -> impl Iterator<Item = Number> {
        self.sources.iter().map(|role| role.number)
    }

    /// How the result is written, if there is one.
    pub fn result_number(&self) -> Option<Number> {
        self.result.map(|role| role.number)
    }

    pub fn is_float(&self) -> bool {
        self.roles().any(|role| role.number == Number::Float)
    }

    /// Whether its only vectors are masks, so that only the ratio of SEW and LMUL matters.
    pub fn is_mask_only(&self) -> bool {
        self.roles().all(|role| matches!(role.kind, Kind::Mask | Kind::Position | Kind::Address))
    }

    pub fn is_indexed(&self) -> bool {
        matches!(self.meaning.addressing(), Some(Addressing::Indexed))
    }

    pub(super) fn ignores_lmul(&self) -> bool {
        matches!(self.meaning, VectorMeaning::Insert | VectorMeaning::Extract)
    }

    pub(super) fn roles(&self) -> impl Iterator<Item = Role> {
        self.result.into_iter().chain(self.sources.iter().copied())
    }
}
