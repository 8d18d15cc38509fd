//! The verifier's rules, each with the sentence that says how it is broken.

macro_rules! rules {
    ($($name:ident: $sentence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Rule {
            $($name,)*
        }

        impl Rule {
            /// What identifies the rule in stored results. It is the variant's name, so a variant is never renamed.
            pub fn key(self) -> &'static str {
                match self {
                    $(Rule::$name => stringify!($name),)*
                }
            }

            pub fn sentence(self) -> &'static str {
                match self {
                    $(Rule::$name => $sentence,)*
                }
            }
        }
    };
}

rules! {
    FloatNotAsBits: "a float must be written as its bits",
    ExpectedInlineConstant: "expected a register or an inline constant",
    ExpectedImmediate: "expected an immediate",
    ImageWithoutMemoryOperand: "an image access has no memory operand",
    AgprFromSgpr: "an AGPR cannot be written from an SGPR before gfx90a",
    NoSdwa: "the processor has no SDWA",
    SdwaSourceNotRegister: "an SDWA source is not a register",
    SdwaSourceIsSgpr: "an SDWA source is an SGPR before gfx9",
    SdwaSelector: "an SDWA selector is out of range",
    SdwaPreserveNotTied: "an SDWA result that preserves bits is not tied to an implicit use",
    DppControl: "the processor has no such DPP control",
    ScaledOffset: "the processor cannot scale an offset",
    FlatOffset: "a FLAT access has an offset before gfx9",
    ImmediateOutOfRange: "an immediate is out of range",
    DivScaleSource: "the first source of V_DIV_SCALE must be one of the others",
    DivScaleAbs: "V_DIV_SCALE cannot take an absolute value",
    RelativeMoveTuple: "a relative move does not name its tuple in an implicit use",
    ElseSourceInOwnBlock: "SI_ELSE's own block defines its source",
    OddTuple: "a tuple of vector registers must start at an even one",
    VectorToScalarCopy: "a copy from a vector register to a scalar one, outside SSA form",
    CopyTooNarrow: "a copy's source is narrower than the tuple that it fills",
    TwoLiterals: "an instruction has two different literals",
    Vop3Literal: "a VOP3 instruction has a literal before gfx10",
    ConstantBus: "the constant bus is overloaded",
    DuplicateSuccessor: "a successor is listed twice",
    TargetNotSuccessor: "a branch target is not a successor",
    AfterTerminator: "an instruction follows a terminator",
    FallthroughAfterBarrier: "a block that falls through ends with a barrier",
    JumpWithoutBarrier: "a block that jumps does not end with a barrier",
    BranchWithoutTarget: "a branch has no target block",
    LastBlockFallsThrough: "the last block may fall through",
    FallthroughNotSuccessor: "the block that a branch falls into is not a successor",
    ExtraSuccessor: "nothing leads to a successor",
    CallFrameSize: "`call-frame-size` is not the size of the open call frame",
    ReturnInCallFrame: "a block returns with a call frame open",
    CallFramesDiffer: "the predecessors leave different call frames open",
    CallFrameWithoutAdjustsStack: "a call frame outside SSA form needs `adjustsStack`",
    NestedCallFrame: "a call frame opens inside another",
    NoCallFrame: "no call frame is open",
    CallFrameCloseSize: "a call frame closes with another size than it opened",
    ReservedRenamable: "a reserved register is marked `renamable`",
    PhysicalWithSubregister: "a physical register has a subregister index",
    NoSuchSubregister: "the register's class has no such subregister",
    WrongClass: "a register is not in the operand's class",
    GenericUndef: "a generic register is marked `undef`",
    GenericSubregister: "a generic register has a subregister index",
    GenericRegisterAfterSelection: "a function with `selected` has a generic register",
    NoType: "a generic register has no type",
    NoBank: "a function with `regBankSelected` has a register without a bank",
    GenericOpcodeAfterSelection: "a function with `selected` has a generic instruction",
    GenericWithPhysical: "a generic instruction has a physical register",
    ExpectedTypedRegister: "expected a register with a type",
    TypesDiffer: "operands that must have one type differ",
    GenericMemoryOperands: "a generic access has the wrong number of memory operands",
    TypesDoNotFit: "the types do not fit the opcode",
    ConstantWidth: "a G_CONSTANT takes an integer of its result's width",
    CopyChangesType: "a copy changes the type or the width",
    UndefinedPhysical: "a physical register is read but holds no value",
    UndefinedLiveIn: "a successor's live-in holds no value at the block's end",
    AllocatableLiveIn: "an allocatable register is live across blocks while PHIs exist",
    Unreached: "no definition reaches a read on some path",
    ReadAfterKill: "a register is read after it was killed",
    ReadAfterDead: "a register is read after a definition marked `dead`",
    NeverDefined: "a register is read but never defined",
    TooFewOperands: "too few operands",
    TooManyOperands: "too many operands",
    NotConvergent: "`noconvergent` on an opcode that is not convergent",
    ExpectedDefinition: "expected an explicit definition",
    ExpectedRegister: "expected a register",
    ExpectedExplicit: "expected an explicit operand",
    ExpectedUse: "expected a use, not a definition",
    ExpectedNonRegister: "expected anything but a register",
    MissingImplicitDef: "an implicit definition is missing",
    MissingImplicitUse: "an implicit use is missing",
    KilledDefinition: "a definition is marked `killed`",
    DeadUse: "a use is marked `dead`",
    UndefDefinition: "a definition of a whole register is marked `undef`",
    DebugUse: "`debug-use` outside a debug instruction",
    BundleStartsWithAccess: "llc cannot read a bundle that starts with a memory access",
    UnexpectedLoad: "a memory operand loads, but the opcode does not",
    UnexpectedStore: "a memory operand stores, but the opcode does not",
    LatePhi: "a PHI follows another kind of instruction",
    PhiOperands: "a PHI takes a virtual result, then pairs of a plain use and a block",
    PhiInputFromNonPredecessor: "a PHI has an input from a block that is no predecessor",
    PhiInputsDiffer: "a PHI has two different inputs from one predecessor",
    PhiWithoutLiveness: "a PHI needs `tracksRegLiveness`",
    PhiInputNoReg: "a PHI's input is `$noreg`",
    PhiInputMissing: "a PHI has no input from a predecessor",
    PhiInNoPhis: "a function with `noPhis` has a PHI",
    PropertyTooNew: "`noPhis`, `isSSA` and `noVRegs` need LLVM 20 or later",
    VRegInNoVRegs: "a function with `noVRegs` has a virtual register",
    SecondDefinition: "a register of an SSA function has a second or a partial definition",
    NoClass: "a virtual register has no class",
    ClassNotAllocatable: "a virtual register's class is not allocatable",
    DbgValueWithoutLocation: "a DBG_VALUE has no `debug-location`",
    RegSequenceOperands: "a REG_SEQUENCE takes pairs of a register and an index",
    RegSequenceResult: "a REG_SEQUENCE must define a whole virtual register",
    RegSequenceNoSuchPart: "the result of a REG_SEQUENCE has no such part",
    NumericSubregister: "a subregister index is written as a number",
    RegSequenceOverlap: "the parts of a REG_SEQUENCE overlap",
    InsertSubregTooWide: "an INSERT_SUBREG's value is wider than its place",
    InlineAsmOperands: "the operands of inline assembly do not form groups",
    NoSuchBlock: "a block is not in the function",
    UndeclaredObject: "the header does not declare an object",
    DynamicRoundingWithoutFrm: "the dynamic rounding mode needs a use of `$frm`",
    AvlOperand: "an AVL is an immediate, a virtual register or `$noreg`",
    TiedNonRegister: "a tied operand is not a register",
    TiedRegistersDiffer: "tied physical registers differ",
    TieNotToDefinition: "`tied-def` does not tie a use to a definition",
    TieNotAllowed: "the opcode does not allow this tie",
    TwoTies: "two uses are tied to one definition",
    ReplayedLoadOverwritesAddress: "with XNACK, a scalar load that is less aligned than its size may overwrite its own address",
    EarlyClobberOverlap: "a source overlaps an early-clobber result",
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.sentence())
    }
}
