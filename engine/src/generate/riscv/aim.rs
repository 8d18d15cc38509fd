//! Which features each pass gets more and less of. A pass that is not listed gets the broad mix.

use super::config::Feature::{self, *};

#[derive(Clone, Copy)]
pub(super) enum Emphasis {
    /// In most functions, at twice the rate.
    More,
    /// In at least half of the functions.
    Often,
    /// In at least a fifth.
    Sometimes,
    /// In a quarter as many functions.
    Less,
}

use Emphasis::{Less, More, Often, Sometimes};

type Aim = &'static [(Emphasis, &'static [Feature])];

/// What takes a function's room without adding to a chain of vector operations.
const BULK: &[Feature] = &[Pressure, StackObjects, ComputedAddresses, CommonTails, Guard, Spares];
/// What a peephole can overlook about the instructions that it combines.
const TWISTS: &[Feature] =
    &[Interleaving, Calls, Disorder, EarlyMasks, Volatile, LivenessFlags, Casts, Parts, Lookalikes];

const AIMS: &[(&[&str], Aim)] = &[
    (&["finalize-isel"], &[(More, &[Unexpanded])]),
    (&["pipeline"], &[(Often, &[SoleUseKills]), (Less, &[LivenessFlags]), (Sometimes, &[ConstantPool, Pressure])]),
    (
        &["riscv-vector-peephole"],
        &[
            (More, &[Vectors, MergeIdioms, UnitStride]),
            (Often, TWISTS),
            (Often, &[AllOnesMasks]),
            (Sometimes, &[RoundingModes]),
            (Less, BULK),
        ],
    ),
    (
        &["riscv-fold-masks"],
        &[
            (More, &[Vectors, Masks, AllOnesMasks, Elementwise, MergeIdioms, Passthrus]),
            (Often, &[Copies, Lookalikes]),
            (Less, &[Merges, Loops, Calls, ElementIdioms, OtherAccesses]),
            (Less, BULK),
        ],
    ),
    (&["riscv-vl-optimizer"], &[(More, &[Vectors, OtherLengths, ElementIdioms]), (Often, TWISTS), (Less, BULK)]),
    (
        &["riscv-insert-vsetvli"],
        &[
            (More, &[Vectors, OtherLengths, MixedTypes, ElementIdioms, Branches, Loops]),
            (More, &[FirstElements, Lengths, Updates, MergedLengths, Bursts]),
            (Often, &[Floats]),
            (Less, BULK),
        ],
    ),
    (&["riscv-vmv0-elimination"], &[(More, &[Vectors, Masks, EarlyMasks])]),
    (&["riscv-insert-read-write-csr"], &[(More, &[Vectors, VectorFloats]), (Often, &[Calls, RoundingModes, Bursts])]),
    (
        &["riscv-insert-write-vxrm"],
        &[
            (More, &[Vectors, FixedPoint, Branches, Loops]),
            (Often, &[Calls, EarlyExits]),
            (Less, &[Elementwise, MergeIdioms]),
            (Less, BULK),
        ],
    ),
    (
        &["riscv-opt-w-instrs"],
        &[(More, &[ExtensionIdioms, ScalarAccesses, Selects]), (Often, TWISTS), (Less, &[Vectors])],
    ),
    (&["riscv-fold-mem-offset"], &[(More, &[ComputedAddresses, ScalarAccesses]), (Less, &[Vectors])]),
    (
        &["riscv-merge-base-offset", "riscv-prera-expand-pseudo"],
        &[(More, &[ConstantPool, Invariant, ScalarAccesses]), (Less, &[Vectors])],
    ),
    (&["riscv-dead-defs"], &[(More, &[Spares, Volatile, ScalarAccesses]), (Less, &[Vectors])]),
    (&["riscv-copyelim", "riscv-late-branch-opt"], &[(More, &[KnownTests, Branches]), (Less, &[Vectors])]),
    (
        &["machine-combiner"],
        &[(More, &[ChainIdioms, SameOperation]), (Often, &[Promises, Floats, LivenessFlags, Uniform]), (Less, BULK)],
    ),
    (&["machine-cse"], &[(More, &[Repeats, Copies, Branches]), (Often, TWISTS), (Often, &[UndefOperands])]),
    (&["early-machinelicm", "opt-phis"], &[(More, &[Loops, Invariant, Copies]), (Often, TWISTS)]),
    (&["machinelicm"], &[(More, &[Loops, Constants, Pressure, StackObjects, LargeFrame])]),
    (&["machine-sink"], &[(More, &[Spares, Branches, EarlyExits, Copies]), (Often, TWISTS), (Often, &[UndefOperands])]),
    (&["postra-machine-sink", "shrink-wrap"], &[(More, &[Guard, Calls, StackObjects])]),
    (&["dead-mi-elimination"], &[(More, &[Spares]), (Often, TWISTS)]),
    (
        &["peephole-opt"],
        &[(More, &[Copies, Parts, Selects, KnownTests, Branches]), (Often, TWISTS), (Often, &[UndefOperands])],
    ),
    (
        &["detect-dead-lanes", "rename-independent-subregs", "init-undef", "processimpdefs"],
        &[(More, &[Vectors, Parts, Undefined])],
    ),
    (
        &["phi-node-elimination", "twoaddressinstruction", "register-coalescer"],
        &[(More, &[Copies, Parts, Passthrus, Branches, Loops])],
    ),
    (
        &["greedy", "regallocbasic", "regallocfast", "virtregrewriter", "stack-slot-coloring"],
        &[(More, &[Pressure, Calls, Parts])],
    ),
    (&["machine-cp"], &[(More, &[Copies, Parts, Calls, TypedCalls, Branches, Loops]), (Often, &[Pinned])]),
    (&["postrapseudos"], &[(More, &[Vectors, Calls, TypedCalls, Passthrus, Parts])]),
    (&["machine-latecleanup", "riscv-post-ra-expand-pseudo"], &[(More, &[Constants, Branches]), (Less, &[Vectors])]),
    (&["prologepilog", "localstackalloc"], &[(More, &[StackObjects, LargeFrame, Calls]), (Often, &[Guard])]),
    (
        &["branch-folder", "tailduplication", "early-tailduplication", "block-placement"],
        &[(More, &[Branches, CommonTails, EarlyExits]), (Often, &[Probabilities, ShuffledBlocks]), (Less, &[Vectors])],
    ),
    (
        &["machine-scheduler", "postmisched"],
        &[(More, &[Overwrites, ScalarAccesses]), (Often, &[Volatile, StackObjects])],
    ),
    // These move or merge instructions, and so must mind `frm` and the two halves of an address.
    (
        &["machine-combiner", "machine-cse", "early-machinelicm", "machine-sink", "machine-scheduler", "postmisched"],
        &[(Sometimes, &[RoundingModes, ConstantPool])],
    ),
    (
        &[
            "greedy",
            "machinelicm",
            "machine-latecleanup",
            "branch-folder",
            "tailduplication",
            "riscv-post-ra-expand-pseudo",
        ],
        &[(Sometimes, &[ConstantPool])],
    ),
];

/// Each feature that `pass` weights. The last mention of a feature counts.
pub(super) fn of(pass: &str) -> impl Iterator<Item = (Feature, Emphasis)> {
    let aims = AIMS.iter().filter(move |row| row.0.contains(&pass)).flat_map(|row| row.1);
    aims.flat_map(|&(emphasis, features)| features.iter().map(move |&feature| (feature, emphasis)))
}
