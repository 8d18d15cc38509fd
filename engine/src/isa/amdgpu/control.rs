//! Control flow, calls, moves between lanes, and what has no effect on values.

use super::Role::{Callee, Dst, MaskDst, MaskSrc, Old, Other, Src, Target};
use super::{Chips, Kind, Role, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    /// Taken if SCC is this.
    Scc(bool),
    /// Taken if "`$vcc` is not zero" is this.
    Vcc(bool),
    /// Taken if "exec is not zero" is this.
    Exec(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    If,
    Else,
    /// [`MaskSrc`] is the condition, and `Src(0)` the lanes that have left.
    IfBreak,
    Loop,
    EndCf,
    Branch(Condition),
    EndProgram,
    Return,
    Call,
    TailCall,
    /// Writes the address of a symbol.
    SymbolAddress,
    /// `S_GETPC_B64`, to which code adds the distance to a symbol.
    ProgramCounter,
    ReadFirstLane,
    /// `Src(1)` is the lane.
    ReadLane,
    /// `Src(1)` is the lane.
    WriteLane,
    /// [`Control::WriteLane`] into a register that LLVM keeps for all lanes.
    SpillToLane,
    RestoreFromLane,
    Swap,
    /// A copy of all lanes, active or not.
    WholeWaveCopy,
    /// `S_NOP`, which tests use to read and to define registers.
    Probe,
    /// `ADJCALLSTACKUP` and `ADJCALLSTACKDOWN`.
    CallFrame,
    /// `S_SETREG`.
    SetRegister,
    /// Writes four bits of the `MODE` register.
    SetMode {
        from: u8,
    },
    /// `S_SENDMSG`.
    Message,
    /// Orders the memory accesses of different lanes.
    Fence,
    Barrier,
    /// `S_SETPC_B64`, with which a far branch ends.
    FarBranch,
    /// A branch on an undefined condition.
    Undecided,
    /// What affects only timing and caches: waits, hazard padding and hints.
    Nothing,
}

const ROWS: &[(&str, Control, &[Role])] = &[
    ("SI_IF", Control::If, &[MaskDst, MaskSrc, Target]),
    ("SI_ELSE", Control::Else, &[MaskDst, MaskSrc, Target]),
    ("SI_IF_BREAK", Control::IfBreak, &[MaskDst, MaskSrc, Src(0)]),
    ("SI_LOOP", Control::Loop, &[MaskSrc, Target]),
    ("SI_END_CF", Control::EndCf, &[MaskSrc]),
    ("S_BRANCH", Control::Branch(Condition::Always), &[Target]),
    ("S_CBRANCH_SCC0", Control::Branch(Condition::Scc(false)), &[Target]),
    ("S_CBRANCH_SCC1", Control::Branch(Condition::Scc(true)), &[Target]),
    ("S_CBRANCH_VCCZ", Control::Branch(Condition::Vcc(false)), &[Target]),
    ("S_CBRANCH_VCCNZ", Control::Branch(Condition::Vcc(true)), &[Target]),
    ("S_CBRANCH_EXECZ", Control::Branch(Condition::Exec(false)), &[Target]),
    ("S_CBRANCH_EXECNZ", Control::Branch(Condition::Exec(true)), &[Target]),
    ("S_ENDPGM", Control::EndProgram, &[Other]),
    ("SI_RETURN", Control::Return, &[]),
    ("SI_RETURN_TO_EPILOG", Control::Return, &[]),
    ("S_SETPC_B64_return", Control::Return, &[Src(0)]),
    ("SI_CALL", Control::Call, &[Dst, Src(0), Callee]),
    ("SI_CALL_ISEL", Control::Call, &[Src(0), Callee]),
    ("SI_TCRETURN", Control::TailCall, &[Src(0), Callee, Other]),
    ("SI_PC_ADD_REL_OFFSET", Control::SymbolAddress, &[Dst, Callee, Other]),
    ("S_GETPC_B64", Control::ProgramCounter, &[Dst]),
    ("S_GETPC_B64_pseudo", Control::ProgramCounter, &[Dst]),
    ("V_READFIRSTLANE_B32", Control::ReadFirstLane, &[Dst, Src(0)]),
    ("V_READLANE_B32", Control::ReadLane, &[Dst, Src(0), Src(1)]),
    ("V_WRITELANE_B32", Control::WriteLane, &[Dst, Src(0), Src(1), Old]),
    ("SI_RESTORE_S32_FROM_VGPR", Control::RestoreFromLane, &[Dst, Src(0), Src(1)]),
    ("SI_SPILL_S32_TO_VGPR", Control::SpillToLane, &[Dst, Src(0), Src(1), Old]),
    ("V_SWAP_B32", Control::Swap, &[Dst, Role::SecondDst, Src(0), Src(1)]),
    ("WWM_COPY", Control::WholeWaveCopy, &[Dst, Src(0)]),
    ("S_NOP", Control::Probe, &[Other]),
    ("ADJCALLSTACKUP", Control::CallFrame, &[Other, Other]),
    ("ADJCALLSTACKDOWN", Control::CallFrame, &[Other, Other]),
    ("SI_MASKED_UNREACHABLE", Control::Nothing, &[]),
];

const WITHOUT_EFFECT: &[&str] = &[
    "S_WAITCNT",
    "S_WAITCNT_soft",
    "S_WAITCNT_VSCNT",
    "S_WAITCNT_VSCNT_soft",
    "S_WAITCNT_LGKMCNT",
    "S_WAITCNT_VMCNT",
    "S_WAITCNT_DEPCTR",
    "S_WAITCNT_lds_direct",
    "S_DELAY_ALU",
    "S_SET_GPR_IDX_OFF",
    "S_SET_VGPR_MSB",
    "S_WAIT_IDLE",
    "S_CLAUSE",
    "S_INST_PREFETCH",
    "S_SETPRIO",
    "S_SLEEP",
    "S_SET_INST_PREFETCH_DISTANCE",
    "V_NOP_e32",
    "V_NOP_e64",
    "SCHED_BARRIER",
    "SCHED_GROUP_BARRIER",
    "IGLP_OPT",
    "S_WAITCNT_EXPCNT",
    "S_WAIT_LOADCNT_DSCNT",
    "S_WAIT_STORECNT_DSCNT",
    "BUFFER_WBINVL1",
    "BUFFER_WBINVL1_VOL",
    "BUFFER_GL0_INV",
    "BUFFER_GL1_INV",
    "BUFFER_WBL2",
    "BUFFER_INVL2",
    "BUFFER_INV",
    "GLOBAL_INV",
    "GLOBAL_WB",
    "GLOBAL_WBINV",
];

/// gfx12 has one `S_WAIT_*CNT` for each of these.
const COUNTERS: [&str; 8] = ["LOAD", "STORE", "DS", "KM", "EXP", "SAMPLE", "BVH", "X"];

/// What the generator is not offered.
const UNOFFERED: &[(&str, Control, &[Role])] = &[
    ("G_SI_CALL", Control::Call, &[Dst, Src(0), Callee]),
    ("SI_TCRETURN_GFX", Control::TailCall, &[Src(0), Callee, Other]),
    ("SI_PC_ADD_REL_OFFSET64", Control::SymbolAddress, &[Dst, Callee]),
    ("S_SETREG_B32", Control::SetRegister, &[Src(0), Other]),
    ("S_SETREG_B32_mode", Control::SetRegister, &[Src(0), Other]),
    ("S_SETREG_IMM32_B32", Control::SetRegister, &[Src(0), Other]),
    ("S_SETREG_IMM32_B32_mode", Control::SetRegister, &[Src(0), Other]),
    ("S_ROUND_MODE", Control::SetMode { from: 0 }, &[Src(0)]),
    ("S_DENORM_MODE", Control::SetMode { from: 4 }, &[Src(0)]),
    ("SI_WATERFALL_LOOP", Control::Branch(Condition::Exec(true)), &[Target]),
    ("SI_BR_UNDEF", Control::Undecided, &[Target]),
    ("S_SETPC_B64", Control::FarBranch, &[Src(0)]),
    ("S_ADD_PC_I64", Control::FarBranch, &[Src(0)]),
    ("S_SETHALT", Control::EndProgram, &[Other]),
    ("S_SENDMSG", Control::Message, &[]),
    ("ATOMIC_FENCE", Control::Fence, &[]),
    ("WAVE_BARRIER", Control::Fence, &[]),
    ("S_BARRIER", Control::Barrier, &[]),
    ("S_BARRIER_SIGNAL_IMM", Control::Barrier, &[]),
    ("S_BARRIER_WAIT", Control::Barrier, &[]),
];

pub(super) fn rows() -> Vec<Row> {
    let row = |&(name, control, roles): &(&str, _, _)| Row::new(name, Kind::Control(control), roles);
    let waits = COUNTERS.iter().flat_map(|counter| ["", "_soft"].map(|suffix| format!("S_WAIT_{counter}CNT{suffix}")));
    let idle = WITHOUT_EFFECT.iter().map(|&name| name.to_owned()).chain(waits);
    let idle = idle.map(|name| Row::new(name, Kind::Control(Control::Nothing), &[]));
    let unoffered = UNOFFERED.iter().map(row).chain(idle).map(|row| row.on(Chips::empty()));
    ROWS.iter().map(row).chain(unoffered).collect()
}
