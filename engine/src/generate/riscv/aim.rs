//! Which features each pass gets more and less of. A pass that is not listed gets the usual mix.

use super::config::Feature::{self, *};
use crate::generate::features::Aims;
use crate::generate::features::Emphasis::{self, AtLeast, Less, More};

const OFTEN: Emphasis = AtLeast(55);
const SOMETIMES: Emphasis = AtLeast(20);

/// What takes a function's room without adding to a chain of vector operations.
const BULK: &[Feature] = &[Pressure, StackObjects, ComputedAddresses, CommonTails, Guard, Spares];
/// What a peephole can overlook about the instructions that it combines.
const PITFALLS: &[Feature] =
    &[Interleaving, Calls, Disorder, EarlyMasks, Volatile, LivenessFlags, Casts, Parts, Lookalikes];

pub(super) const AIMS: &Aims<Feature> = &[
    (&["finalize-isel"], &[(More, &[Unexpanded])]),
    (&["pipeline"], &[(OFTEN, &[SoleUseKills]), (Less, &[LivenessFlags]), (SOMETIMES, &[ConstantPool, Pressure])]),
    (
        &["riscv-vector-peephole"],
        &[
            (More, &[Vectors, MergeIdioms, UnitStride]),
            (OFTEN, PITFALLS),
            (OFTEN, &[AllOnesMasks]),
            (SOMETIMES, &[RoundingModes]),
            (Less, BULK),
        ],
    ),
    (
        &["riscv-fold-masks"],
        &[
            (More, &[Vectors, Masks, AllOnesMasks, Elementwise, MergeIdioms, Passthrus]),
            (OFTEN, &[Copies, Lookalikes]),
            (Less, &[Merges, Loops, Calls, ElementIdioms, OtherAccesses]),
            (Less, BULK),
        ],
    ),
    (&["riscv-vl-optimizer"], &[(More, &[Vectors, OtherLengths, ElementIdioms]), (OFTEN, PITFALLS), (Less, BULK)]),
    (
        &["riscv-insert-vsetvli"],
        &[
            (More, &[Vectors, OtherLengths, MixedTypes, ElementIdioms, Branches, Loops]),
            (More, &[FirstElements, Lengths, Updates, MergedLengths, Bursts]),
            (OFTEN, &[Floats]),
            (Less, BULK),
        ],
    ),
    (&["riscv-vmv0-elimination"], &[(More, &[Vectors, Masks, EarlyMasks])]),
    (&["riscv-insert-read-write-csr"], &[(More, &[Vectors, VectorFloats]), (OFTEN, &[Calls, RoundingModes, Bursts])]),
    (
        &["riscv-insert-write-vxrm"],
        &[
            (More, &[Vectors, FixedPoint, Branches, Loops]),
            (OFTEN, &[Calls, EarlyExits]),
            (Less, &[Elementwise, MergeIdioms]),
            (Less, BULK),
        ],
    ),
    (
        &["riscv-opt-w-instrs"],
        &[(More, &[ExtensionIdioms, ScalarAccesses, Selects]), (OFTEN, PITFALLS), (Less, &[Vectors])],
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
        &[(More, &[ChainIdioms, SameOperation]), (OFTEN, &[Promises, Floats, LivenessFlags, Uniform]), (Less, BULK)],
    ),
    (&["machine-cse"], &[(More, &[Repeats, Copies, Branches]), (OFTEN, PITFALLS), (OFTEN, &[UndefOperands])]),
    (&["early-machinelicm", "opt-phis"], &[(More, &[Loops, Invariant, Copies]), (OFTEN, PITFALLS)]),
    (&["machinelicm"], &[(More, &[Loops, Constants, Pressure, StackObjects, LargeFrame])]),
    (
        &["machine-sink"],
        &[(More, &[Spares, Branches, EarlyExits, Copies]), (OFTEN, PITFALLS), (OFTEN, &[UndefOperands])],
    ),
    (&["postra-machine-sink", "shrink-wrap"], &[(More, &[Guard, Calls, StackObjects])]),
    (&["dead-mi-elimination"], &[(More, &[Spares]), (OFTEN, PITFALLS)]),
    (
        &["peephole-opt"],
        &[(More, &[Copies, Parts, Selects, KnownTests, Branches]), (OFTEN, PITFALLS), (OFTEN, &[UndefOperands])],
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
    (&["machine-cp"], &[(More, &[Copies, Parts, Calls, TypedCalls, Branches, Loops]), (OFTEN, &[Pinned])]),
    (&["postrapseudos"], &[(More, &[Vectors, Calls, TypedCalls, Passthrus, Parts])]),
    (&["machine-latecleanup", "riscv-post-ra-expand-pseudo"], &[(More, &[Constants, Branches]), (Less, &[Vectors])]),
    (&["prologepilog", "localstackalloc"], &[(More, &[StackObjects, LargeFrame, Calls]), (OFTEN, &[Guard])]),
    (
        &["branch-folder", "tailduplication", "early-tailduplication", "block-placement"],
        &[(More, &[Branches, CommonTails, EarlyExits]), (OFTEN, &[Probabilities, ShuffledBlocks]), (Less, &[Vectors])],
    ),
    (
        &["machine-scheduler", "postmisched"],
        &[(More, &[Overwrites, ScalarAccesses]), (OFTEN, &[Volatile, StackObjects])],
    ),
    // These move or merge instructions, and so must mind `frm` and the two halves of an address.
    (
        &["machine-combiner", "machine-cse", "early-machinelicm", "machine-sink", "machine-scheduler", "postmisched"],
        &[(SOMETIMES, &[RoundingModes, ConstantPool])],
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
        &[(SOMETIMES, &[ConstantPool])],
    ),
];
