//! Which features one function uses, and how often. A pass's name only changes the odds.

use arbitrary::Unstructured;

use crate::generate::{Choose, Form, Recipe, Shape};

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident = $share:literal, $weight:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Feature {
            $($(#[$doc])* $variant,)*
        }

        /// Each feature, the percentage of functions that have it, and its weight as a statement.
        const FEATURES: &[(Feature, u32, u32)] = &[$((Feature::$variant, $share, $weight),)*];
    };
}

features! {
    VectorAlu = 100, 8;
    ScalarAlu = 70, 5;
    VectorCompare = 50, 2;
    ScalarCompare = 40, 2;
    /// Vector arithmetic with a lane mask as its second result.
    Carries = 10, 2;
    /// Instructions that read or write one lane.
    Lanes = 20, 2;
    Sdwa = 12, 3;
    Floats = 15, 3;
    /// Trips through AGPRs.
    Accumulators = 15, 3;
    Constants = 40, 2;
    Copies = 35, 2;
    Tuples = 35, 3;
    MaskLogic = 35, 3;
    /// Lane masks as integers.
    Ballots = 15, 2;
    ExecCopies = 10, 2;
    /// Lane masks as 0 or 1 in each lane.
    Selects = 15, 2;
    Loads = 40, 3;
    Stores = 40, 2;
    ScalarLoads = 20, 2;
    /// Accesses next to the one before.
    Neighbours = 12, 3;
    Stack = 8, 2;
    Calls = 10, 2;
    If = 40, 3;
    IfElse = 30, 2;
    UniformIf = 35, 3;
    Loop = 35, 3;
    UniformLoop = 20, 2;
    EarlyExit = 8, 1;
    /// An earlier computation, once more.
    Repeats = 25, 4;
    /// Computations in a loop on values from outside it.
    Invariants = 25, 4;
    /// Chains that select bytes and halves.
    FieldIdioms = 15, 3;
    /// Chains with operands that are constants.
    FoldIdioms = 25, 3;
    /// Chains from scalar arithmetic through SCC.
    SccIdioms = 20, 3;
    /// Chains with clamps, and with constants in multiply-adds.
    FloatIdioms = 10, 3;
    /// Uniform values in VGPRs that scalar instructions use.
    UniformVectors = 10, 3;
    ExecWrites = 70, 4;
    /// Moves among physical registers.
    Shuffles = 10, 1;

    // The rest are no statements: they change how statements are written.
    /// PHIs of lane masks, and lane masks that leave loops.
    MaskPhis = 45, 0;
    Phis = 75, 0;
    /// PHIs of a loop that hand their values round.
    Rotations = 12, 0;
    /// Scalars that stay live after their divergent loop.
    LateScalars = 10, 0;
    /// Branches that mostly go one way.
    Probabilities = 20, 0;
    /// A second way to the end of a branch or a loop.
    Breaks = 30, 0;
    VccBranches = 35, 0;
    /// Conditions negated through `V_CNDMASK` and `V_CMP_NE`.
    NegatedBranches = 20, 0;
    CommonTails = 15, 0;
    /// Constants as operands, rather than in registers.
    Immediates = 65, 0;
    /// The 32-bit encodings.
    ShortEncodings = 40, 0;
    /// Clamp, negation and absolute value.
    Modifiers = 30, 0;
    /// Subregisters as operands, rather than copied out.
    Subregisters = 60, 0;
    /// Something else between the steps of a chain.
    Interruptions = 50, 0;
    Volatile = 20, 0;
    /// LDS, and global memory through a scalar base.
    LaneOffsets = 12, 0;
    /// Offsets that are added to the pointer.
    AddressSums = 8, 0;
    /// Results that nothing observes.
    DeadCode = 8, 0;
    /// Values are observed by stores, rather than by `S_NOP`.
    ObservingStores = 35, 0;
    /// `S_ENDPGM` without operands, after code that has no effect.
    BareExit = 15, 0;
    Return = 25, 0;
    KillFlags = 60, 0;
    /// Also the flags that instruction selection does not set.
    AllKillFlags = 60, 0;
    CustomMasks = 50, 0;
    /// About as many live registers as full occupancy allows.
    Pressure = 2, 0;
    /// More live registers than there are.
    Spills = 1, 0;
}

use Feature::*;

/// The passes whose names contain one of the words, and the features that they react to.
const AIMS: &[(&[&str], &[Feature])] = &[
    (&["i1-copies"], &[MaskPhis, MaskLogic, If, IfElse, Loop, UniformIf, UniformLoop]),
    (
        &["exec-masking-pre-ra"],
        &[IfElse, UniformIf, Loop, UniformLoop, VccBranches, NegatedBranches, Selects, ExecCopies, BareExit],
    ),
    (&["exec-masking", "lower-control-flow"], &[If, IfElse, Loop, MaskLogic]),
    (&["fix-sgpr-copies"], &[UniformVectors, ScalarAlu, ScalarCompare, Tuples, UniformIf]),
    (&["vgpr-liverange"], &[IfElse, Phis]),
    (&["fold-operands"], &[FoldIdioms, FloatIdioms, Constants, Copies, Tuples, Lanes, Accumulators]),
    (&["sdwa"], &[FieldIdioms, Sdwa]),
    (&["shrink-instructions"], &[FoldIdioms, SccIdioms, Immediates, Copies, Loop, Rotations, Shuffles]),
    (
        &["load-store-opt", "clauses", "bundler", "waitcnts", "memory-legalizer"],
        &[Neighbours, ScalarLoads, LaneOffsets, AddressSums],
    ),
    (&["peephole-opt"], &[SccIdioms, FoldIdioms, FloatIdioms, Copies, Tuples]),
    (&["pre-emit-peephole"], &[If, UniformIf, VccBranches, SccIdioms, Probabilities, EarlyExit]),
    (&["cse", "latecleanup"], &[Repeats, Invariants, Loop, Constants, VectorCompare]),
    (&["licm"], &[Invariants, Loop, UniformLoop]),
    (&["sink"], &[If, UniformIf, Loop, Copies]),
    (
        &["branch-folder", "tailduplication", "block-placement", "ifcvt"],
        &[UniformIf, CommonTails, Breaks, Phis, Probabilities],
    ),
    (&["opt-phis", "phi-node"], &[Phis, Loop, UniformLoop, Copies]),
    (&["coalescer", "machine-cp"], &[Copies, Tuples, Phis, Loop, UniformLoop, Rotations, Shuffles]),
    (&["twoaddress"], &[Copies, Tuples, Phis, FloatIdioms, ShortEncodings]),
    (&["postrapseudos", "agpr"], &[Copies, Tuples, Constants, Accumulators, Rotations]),
    (&["vopd"], &[Floats, FloatIdioms, Constants, Selects]),
    (&["dead-mi"], &[DeadCode]),
    (&["dead-lanes", "subregs", "partial-reg", "processimpdefs", "pre-ra-optimizations"], &[Tuples, Constants]),
    (&["scheduler"], &[Pressure, Loads, Loop, LateScalars]),
    (&["greedy", "regalloc", "spills", "slot-coloring", "wwm"], &[Spills, Calls]),
    (&["prologepilog", "shrink-wrap", "stackalloc"], &[Calls, Return, Stack]),
];

/// The percentage of functions that have a feature which is aimed at, and the factor on its weight.
const AIMED: (u32, u32) = (75, 3);

/// The same for features that make a function long.
const AIMED_BULKY_SHARE: u32 = 35;

pub(super) struct Config {
    present: [bool; FEATURES.len()],
    /// The statements to draw from, with their weights.
    pub statements: Vec<(u32, Feature)>,
    pub edge: bool,
    /// Whether lane masks cross blocks as `vreg_1`.
    pub has_booleans: bool,
    /// Whether register banks are still as instruction selection left them.
    pub mixes_banks: bool,
}

impl Config {
    pub fn draw(recipe: &Recipe, u: &mut Unstructured) -> Config {
        let aim = AIMS.iter().find(|aim| aim.0.iter().any(|word| recipe.pass.contains(word)));
        let mut config = Config {
            present: [false; FEATURES.len()],
            statements: Vec::with_capacity(FEATURES.len()),
            edge: recipe.shape == Shape::Edge,
            has_booleans: recipe.form == Form::Selected,
            mixes_banks: recipe.form == Form::Selected && recipe.pass.contains("fix-sgpr-copies"),
        };
        for &(feature, share, weight) in FEATURES {
            let (share, weight) = match feature {
                _ if !aim.is_some_and(|aim| aim.1.contains(&feature)) => (share, weight),
                Pressure | Spills => (AIMED_BULKY_SHARE, weight),
                _ => (share.max(AIMED.0), weight * AIMED.1),
            };
            let allowed = match feature {
                ExecWrites | Shuffles => config.edge,
                Accumulators => recipe.target.has_feature("mai-insts"),
                // Frame lowering trusts the calling convention, and the other forms may be carried that far.
                CustomMasks => recipe.form == Form::Lowered,
                // Only later passes introduce these.
                Sdwa | ShortEncodings => !config.mixes_banks,
                // Its computation may be moved to the VALU, where each lane keeps the value of its own last round.
                LateScalars => !config.mixes_banks,
                Subregisters | AllKillFlags => recipe.form != Form::Selected,
                Immediates => !config.mixes_banks || config.edge,
                _ => true,
            };
            config.present[feature as usize] = u.chance(share) && allowed;
            if config.has(feature) && weight > 0 {
                config.statements.push((weight, feature));
            }
        }
        config
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.present[feature as usize]
    }
}
