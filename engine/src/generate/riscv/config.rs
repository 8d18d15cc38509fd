//! The features of RISC-V functions.

use arbitrary::Unstructured;

use super::aim::AIMS;
use super::catalog::Catalog;
use crate::generate::features::{FeatureList, Features, features};
use crate::generate::{Recipe, Shape};

features! {
    // Kinds of operation. The rates are weights among those that can give the wanted type.
    Arithmetic = 40 in 100,
    ScalarAccesses = 8 in 70,
    Selects = 10 in 50,
    /// The pseudos that `finalize-isel` expands, and no other pass ever sees.
    Unexpanded = 15 in 0,
    Floats = 12 in 25,
    Elementwise = 30 in 90,
    /// Widening, narrowing and extension.
    Resizing = 12 in 45,
    /// Compares, and operations on masks.
    MaskOperations = 12 in 80,
    Merges = 14 in 60,
    Moves = 8 in 60,
    Permutations = 12 in 45,
    /// Writing and reading element 0.
    FirstElements = 5 in 40,
    /// The operations that round by `vxrm`.
    FixedPoint = 8 in 35,
    /// Reductions, and whatever else makes a scalar of a vector.
    Reductions = 8 in 45,
    UnitStride = 10 in 100,
    /// Strided, indexed, segment, whole-register and fault-only-first accesses.
    OtherAccesses = 8 in 35,
    VectorFloats = 20 in 25,

    // Other sources of a value, and other statements. A plain operation, or a store, weighs 100.
    MergeIdioms = 40 in 35,
    ElementIdioms = 12 in 30,
    ExtensionIdioms = 20 in 35,
    ChainIdioms = 16 in 35,
    Copies = 8 in 40,
    /// A vector read as another type that has the same registers.
    Casts = 10 in 25,
    /// A part of a register group or tuple, or one that is put together from parts.
    Parts = 12 in 25,
    /// An earlier instruction once more.
    Repeats = 10 in 35,
    Undefined = 3 in 15,
    /// An `undef` read of a register without a definition. It stops so many passes that only some get it.
    UndefOperands = 2 in 0,
    StackObjects = 8 in 20,
    Calls = 8 in 25,
    /// The result of a `vsetvli`, or the like, as a number.
    Lengths = 6 in 20,
    /// A write or a read of `frm`.
    RoundingModes = 10 in 8,
    /// A value that waits in a physical register. Allocation leaves such copies, but seldom.
    Pinned = 25 in 0,
    Branches = 16 in 50,
    Loops = 14 in 35,
    /// A value without a use yet.
    Spares = 25 in 50,
    /// Several operations of one kind in a row, at any types.
    Bursts = 15 in 20,
    /// A store to the memory that loads read.
    Overwrites = 15 in 40,
    /// More values live at once than there are registers.
    Pressure = 60 in 4,

    // Variations on the above. The rates are percentages.
    Vectors = 70 in 75,
    MixedTypes = 30 in 40,
    Reuse = 20 in 90,
    /// An operand made by the same operation as its consumer.
    SameOperation = 20 in 40,
    Masks = 30 in 75,
    AllOnesMasks = 30 in 40,
    Passthrus = 35 in 75,
    /// A producer with its consumer's mask or passthru.
    Sharing = 60 in 90,
    /// A producer that is masked if its consumer is, with the same passthru and policy.
    Uniform = 70 in 25,
    /// In place of a shared value, a copy of it, or another part of the same group.
    Lookalikes = 20 in 40,
    OtherLengths = 25 in 70,
    /// Operands computed in another order than the usual.
    Disorder = 30 in 50,
    /// A statement between a producer and its consumer.
    Interleaving = 5 in 40,
    EarlyMasks = 55 in 25,
    ComputedAddresses = 25 in 35,
    Volatile = 15 in 15,
    Invariant = 40 in 20,
    /// An invariant load from the constant pool. The interpreter makes up its contents, so only some passes get it.
    ConstantPool = 70 in 0,
    /// A float or a vector as an argument or a result.
    TypedCalls = 50 in 40,
    /// A value that one arm of a branch reads and replaces, and the other keeps.
    Updates = 50 in 35,
    /// The same for a length, which a `vsetvli` replaces.
    MergedLengths = 15 in 10,
    /// A loop with two entries.
    Irreducible = 30 in 20,
    /// `nsw`, `nuw`, `exact`, `disjoint` and the fast-math flags.
    Promises = 20 in 20,
    /// An integer that is one of a few constants, made anew for each use.
    Constants = 20 in 30,
    /// A branch whose outcome is known, or that gives 0 for 0.
    KnownTests = 25 in 20,
    /// A return before anything else, so that the rest has a frame to itself.
    Guard = 100 in 10,
    /// Stack objects beyond the reach of a 12-bit offset.
    LargeFrame = 100 in 25,
    /// Stack objects that need more alignment than the stack has.
    Overaligned = 40 in 20,
    EarlyExits = 25 in 35,
    CommonTails = 50 in 25,
    Probabilities = 80 in 25,
    ShuffledBlocks = 100 in 20,
    LivenessFlags = 200 in 30,
    /// `killed` on the only use of a value, as instruction selection writes it.
    SoleUseKills = 200 in 30,

    // Variations that only the edge shape has.
    DirectMasks = 50 in 50,
    PartOperands = 50 in 50,
    PhysicalOperands = 30 in 40,
    UnreachableBlocks = 100 in 20,
}

use Feature::*;

impl Feature {
    /// How many features are kinds of operation. They come first.
    pub const OPERATIONS: usize = VectorFloats as usize + 1;

    fn is_edge(self) -> bool {
        self >= DirectMasks
    }
}

pub(super) fn draw(recipe: &Recipe, catalog: &Catalog, u: &mut Unstructured) -> Features<Feature> {
    let is_possible = |feature: Feature| recipe.shape == Shape::Edge || !feature.is_edge();
    // Half, once, or one and a half times the usual rate.
    let mut features = Features::draw(AIMS, recipe.pass, u, is_possible, |rate, level| rate * (1 + level % 3) / 2);
    if features.has(RoundingModes) {
        // The mode matters only to these.
        for floats in [Floats, VectorFloats] {
            features.raise(floats, 4 * features.rate(RoundingModes));
        }
    }
    if !features.has(Vectors) || catalog.vtypes.is_empty() {
        // Each of these would bring vectors into scalar code.
        let vectors = [Vectors, Reductions, FirstElements, VectorFloats, ElementIdioms, Lengths];
        vectors.into_iter().for_each(|feature| features.remove(feature));
    }
    if catalog.floats.is_empty() {
        features.remove(RoundingModes);
    }
    features
}

/// The kinds of operation, each with its weight.
pub(super) fn operations(features: &Features<Feature>) -> [(u32, Feature); Feature::OPERATIONS] {
    std::array::from_fn(|index| (features.rate(Feature::ALL[index].0), Feature::ALL[index].0))
}
