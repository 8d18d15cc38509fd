//! Which features each pass gets more of. A pass that is not listed gets the usual mix.

use super::config::Feature::{self, *};
use crate::generate::features::Aims;
use crate::generate::features::Emphasis::{self, AtLeast, Triple};

/// For the features that make a function long.
const BULKY: Emphasis = AtLeast(35);

pub(super) const AIMS: &Aims<Feature> = &[
    (&["si-i1-copies"], &[(Triple, &[MaskPhis, MaskLogic, If, IfElse, Loop, UniformIf, UniformLoop])]),
    (
        &["si-optimize-exec-masking-pre-ra"],
        &[(
            Triple,
            &[IfElse, UniformIf, Loop, UniformLoop, VccBranches, NegatedBranches, Selects, ExecCopies, BareExit],
        )],
    ),
    (&["si-lower-control-flow", "si-optimize-exec-masking"], &[(Triple, &[If, IfElse, Loop, MaskLogic])]),
    (&["si-fix-sgpr-copies"], &[(Triple, &[UniformVectors, ScalarAlu, ScalarCompare, Tuples, UniformIf])]),
    (&["si-opt-vgpr-liverange"], &[(Triple, &[IfElse, Phis])]),
    (&["si-fold-operands"], &[(Triple, &[FoldIdioms, FloatIdioms, Constants, Copies, Tuples, Lanes, Accumulators])]),
    (&["si-peephole-sdwa"], &[(Triple, &[FieldIdioms, Sdwa])]),
    (&["si-shrink-instructions"], &[(Triple, &[FoldIdioms, SccIdioms, Immediates, Copies, Loop, Rotations, Shuffles])]),
    (
        &[
            "si-load-store-opt",
            "si-form-memory-clauses",
            "si-post-ra-bundler",
            "si-memory-legalizer",
            "si-insert-waitcnts",
            "si-insert-hard-clauses",
        ],
        &[(Triple, &[Neighbours, ScalarLoads, LaneOffsets, AddressSums])],
    ),
    (&["peephole-opt"], &[(Triple, &[SccIdioms, FoldIdioms, FloatIdioms, Copies, Tuples])]),
    (&["si-pre-emit-peephole"], &[(Triple, &[If, UniformIf, VccBranches, SccIdioms, Probabilities, EarlyExit])]),
    (&["machine-cse", "machine-latecleanup"], &[(Triple, &[Repeats, Invariants, Loop, Constants, VectorCompare])]),
    (&["early-machinelicm", "machinelicm"], &[(Triple, &[Invariants, Loop, UniformLoop])]),
    (&["machine-sink", "postra-machine-sink"], &[(Triple, &[If, UniformIf, Loop, Copies])]),
    (
        &["early-tailduplication", "branch-folder", "tailduplication", "block-placement", "early-ifcvt"],
        &[(Triple, &[UniformIf, CommonTails, Breaks, Phis, Probabilities])],
    ),
    (&["opt-phis", "phi-node-elimination"], &[(Triple, &[Phis, Loop, UniformLoop, Copies])]),
    (
        &["register-coalescer", "machine-cp"],
        &[(Triple, &[Copies, Tuples, Phis, Loop, UniformLoop, Rotations, Shuffles])],
    ),
    (&["twoaddressinstruction"], &[(Triple, &[Copies, Tuples, Phis, FloatIdioms, ShortEncodings])]),
    (
        &["postrapseudos", "amdgpu-prepare-agpr-alloc", "amdgpu-rewrite-agpr-copy-mfma"],
        &[(Triple, &[Copies, Tuples, Constants, Accumulators, Rotations])],
    ),
    (&["gcn-create-vopd"], &[(Triple, &[Floats, FloatIdioms, Constants, Selects])]),
    (&["dead-mi-elimination"], &[(Triple, &[DeadCode])]),
    (
        &[
            "detect-dead-lanes",
            "processimpdefs",
            "rename-independent-subregs",
            "rewrite-partial-reg-uses",
            "amdgpu-pre-ra-optimizations",
        ],
        &[(Triple, &[Tuples, Constants])],
    ),
    (&["machine-scheduler"], &[(Triple, &[Loads, Loop, LateScalars]), (BULKY, &[Pressure])]),
    (
        &[
            "greedy",
            "regallocbasic",
            "regallocfast",
            "stack-slot-coloring",
            "si-lower-sgpr-spills",
            "si-pre-allocate-wwm-regs",
            "si-lower-wwm-copies",
            "amdgpu-reserve-wwm-regs",
        ],
        &[(Triple, &[Calls]), (BULKY, &[Spills])],
    ),
    (&["prologepilog", "shrink-wrap", "localstackalloc"], &[(Triple, &[Calls, Return, Stack])]),
];
