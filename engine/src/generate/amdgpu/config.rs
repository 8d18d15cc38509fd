//! The features of AMDGPU functions.

use arbitrary::Unstructured;

use super::aim::AIMS;
use crate::generate::features::{FeatureList, Features, features};
use crate::generate::{Form, Recipe, Shape};

features! {
    // Statements. The rates are their weights.
    VectorAlu = 8 in 100,
    ScalarAlu = 5 in 70,
    VectorCompare = 2 in 50,
    ScalarCompare = 2 in 40,
    /// Vector arithmetic with a lane mask as its second result.
    Carries = 2 in 10,
    /// Instructions that read or write one lane.
    Lanes = 2 in 20,
    Sdwa = 3 in 12,
    Floats = 3 in 15,
    /// Trips through AGPRs.
    Accumulators = 3 in 15,
    Constants = 2 in 40,
    Copies = 2 in 35,
    Tuples = 3 in 35,
    MaskLogic = 3 in 35,
    /// Lane masks as integers.
    Ballots = 2 in 15,
    ExecCopies = 2 in 10,
    /// Lane masks as 0 or 1 in each lane.
    Selects = 2 in 15,
    Loads = 3 in 40,
    Stores = 2 in 40,
    ScalarLoads = 2 in 20,
    /// Accesses next to the one before.
    Neighbours = 3 in 12,
    Stack = 2 in 8,
    Calls = 2 in 10,
    If = 3 in 40,
    IfElse = 2 in 30,
    UniformIf = 3 in 35,
    Loop = 3 in 35,
    UniformLoop = 2 in 20,
    EarlyExit = 1 in 8,
    /// An earlier computation, once more.
    Repeats = 4 in 25,
    /// Computations in a loop on values from outside it.
    Invariants = 4 in 25,
    /// Chains that select bytes and halves.
    FieldIdioms = 3 in 15,
    /// Chains with operands that are constants.
    FoldIdioms = 3 in 25,
    /// Chains from scalar arithmetic through SCC.
    SccIdioms = 3 in 20,
    /// Chains with clamps, and with constants in multiply-adds.
    FloatIdioms = 3 in 10,
    /// Uniform values in VGPRs that scalar instructions use.
    UniformVectors = 3 in 10,
    ExecWrites = 4 in 70,
    /// Moves among physical registers.
    Shuffles = 1 in 10,

    // The rest are no statements: they change how statements are written.
    /// PHIs of lane masks, and lane masks that leave loops.
    MaskPhis = 0 in 45,
    Phis = 0 in 75,
    /// PHIs of a loop that hand their values round.
    Rotations = 0 in 12,
    /// Scalars that stay live after their divergent loop.
    LateScalars = 0 in 10,
    /// Branches that mostly go one way.
    Probabilities = 0 in 20,
    /// A second way to the end of a branch or a loop.
    Breaks = 0 in 30,
    VccBranches = 0 in 35,
    /// Conditions negated through `V_CNDMASK` and `V_CMP_NE`.
    NegatedBranches = 0 in 20,
    CommonTails = 0 in 15,
    /// Constants as operands, rather than in registers.
    Immediates = 0 in 65,
    /// The 32-bit encodings.
    ShortEncodings = 0 in 40,
    /// Clamp, negation and absolute value.
    Modifiers = 0 in 30,
    /// Subregisters as operands, rather than copied out.
    Subregisters = 0 in 60,
    /// Something else between the steps of a chain.
    Interruptions = 0 in 50,
    Volatile = 0 in 20,
    /// LDS, and global memory through a scalar base.
    LaneOffsets = 0 in 12,
    /// Offsets that are added to the pointer.
    AddressSums = 0 in 8,
    /// Results that nothing observes.
    DeadCode = 0 in 8,
    /// Values are observed by stores, rather than by `S_NOP`.
    ObservingStores = 0 in 35,
    /// `S_ENDPGM` without operands, after code that has no effect.
    BareExit = 0 in 15,
    Return = 0 in 25,
    KillFlags = 0 in 60,
    /// Also the flags that instruction selection does not set.
    AllKillFlags = 0 in 60,
    CustomMasks = 0 in 50,
    /// About as many live registers as full occupancy allows.
    Pressure = 0 in 2,
    /// More live registers than there are.
    Spills = 0 in 1,
}

use Feature::*;

pub(super) struct Config {
    pub features: Features<Feature>,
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
        let (edge, has_booleans) = (recipe.shape == Shape::Edge, recipe.form == Form::Selected);
        let mixes_banks = has_booleans && recipe.pass == "si-fix-sgpr-copies";
        let is_allowed = |feature| match feature {
            ExecWrites | Shuffles => edge,
            Accumulators => recipe.target.has_feature("mai-insts"),
            // Frame lowering trusts the calling convention, and the other forms may be carried that far.
            CustomMasks => recipe.form == Form::Lowered,
            // Only later passes introduce these.
            Sdwa | ShortEncodings => !mixes_banks,
            // Its computation may be moved to the VALU, where each lane keeps the value of its own last round.
            LateScalars => !mixes_banks,
            Subregisters | AllKillFlags => recipe.form != Form::Selected,
            Immediates => !mixes_banks || edge,
            _ => true,
        };
        let mut features = Features::draw(AIMS, recipe.pass, u, |_| true, |rate, _| rate);
        Feature::ALL.iter().filter(|row| !is_allowed(row.0)).for_each(|row| features.remove(row.0));
        let statements = features.weights().filter(|statement| statement.0 > 0).collect();
        Config { features, statements, edge, has_booleans, mixes_banks }
    }
}
