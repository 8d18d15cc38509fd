//! Instructions that choose lanes or registers as the program runs: permutes, whole-wave code, kills and indexing.

use super::Role::{Dst, MaskSrc, Mods, Old, Other, Src};
use super::{Chips, Kind, Role, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lanewise {
    /// Each lane reads the one of its own row of 16, or of the neighbouring row, that two scalar sources name.
    Permute {
        crosses_rows: bool,
    },
    SwapHalves,
    /// A copy that marks what it is computed from to be computed in all lanes.
    WholeWave,
    /// The same for the lanes of each quad that has an active one.
    WholeQuad,
    /// `Src(0)` in the lanes that were active before whole-wave code began, and `Src(1)` in the others.
    SetInactive,
    /// Ends the lanes whose bit of `Src(0)` equals `Src(1)`. A demoted lane would go on as a helper.
    Kill,
    /// Ends the lanes in which `Src(0)` and `Src(1)` do not compare as the next operand says.
    KillUnless,
    /// Ends the wave unless SCC is set.
    EndUnlessScc,
    SetExec,
    SetM0,
    /// `S_SET_GPR_IDX_ON`.
    SetIndex,
    Indexed(Indexing),
}

/// Where an instruction finds the register that its index counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Indexing {
    /// Operand 1, within an implicit operand.
    Read,
    /// Operand 0, likewise.
    Write,
    /// The pseudos name a tuple, and a subregister index last. Without an operand for it, the index is `$m0`.
    ReadTuple,
    WriteTuple {
        has_index: bool,
    },
}

pub(super) fn rows() -> Vec<Row> {
    use Lanewise::*;
    const PERMUTE: &[Role] = &[Dst, Mods(0), Src(0), Mods(1), Src(1), Mods(2), Src(2), Old];
    const COPY: &[Role] = &[Dst, Src(0)];
    let row = |name: &str, meaning, roles| Row::new(name, Kind::Lanewise(meaning), roles).on(Chips::empty());
    let mut rows = vec![
        row("V_PERMLANE16_B32_e64", Permute { crosses_rows: false }, PERMUTE),
        row("V_PERMLANEX16_B32_e64", Permute { crosses_rows: true }, PERMUTE),
        row("V_PERMLANE64_B32", SwapHalves, COPY),
        row("STRICT_WWM", WholeWave, COPY).since(20),
        row("V_SET_INACTIVE_B32", SetInactive, &[Dst, Mods(0), Src(0), Mods(1), Src(1), MaskSrc]).since(20),
        row("SI_KILL_I1_TERMINATOR", Kill, &[Src(0), Src(1)]),
        row("SI_DEMOTE_I1", Kill, &[Src(0), Src(1)]),
        row("SI_KILL_F32_COND_IMM_TERMINATOR", KillUnless, &[Src(0), Src(1), Other]),
        row("SI_EARLY_TERMINATE_SCC0", EndUnlessScc, &[]),
        row("SI_INIT_EXEC", SetExec, &[Src(0)]),
        row("SI_INIT_M0", SetM0, &[Src(0)]),
        row("S_SET_GPR_IDX_ON", SetIndex, &[Src(0), Other]),
    ];
    rows.extend(["WQM", "SOFT_WQM", "STRICT_WQM"].map(|name| row(name, WholeQuad, COPY)));
    let reads = ["V_MOVRELS_B32_e32", "S_MOVRELS_B32", "S_MOVRELS_B64", "V_MOV_B32_indirect_read"];
    rows.extend(reads.map(|name| row(name, Indexed(Indexing::Read), &[])));
    let writes = ["V_MOVRELD_B32_e32", "S_MOVRELD_B32", "S_MOVRELD_B64", "V_MOV_B32_indirect_write"];
    rows.extend(writes.map(|name| row(name, Indexed(Indexing::Write), &[])));
    let by_m0 = Indexing::WriteTuple { has_index: false };
    #[rustfmt::skip]
    let pseudos = [
        ("V_INDIRECT_REG_READ_GPR_IDX_B32", Indexing::ReadTuple),
        ("V_INDIRECT_REG_WRITE_GPR_IDX_B32", Indexing::WriteTuple { has_index: true }),
        ("V_INDIRECT_REG_WRITE_MOVREL_B32", by_m0), ("S_INDIRECT_REG_WRITE_MOVREL_B32", by_m0),
    ];
    for (name, indexing) in pseudos {
        rows.extend((1..=12).chain([16, 32]).map(|count| row(&format!("{name}_V{count}"), Indexed(indexing), &[])));
    }
    rows
}

/// The lane that `lane` reads under a DPP control, if there is one in a wave of 64.
pub(crate) fn dpp_source(control: u32, lane: u32) -> Option<u32> {
    let (row, column, by) = (lane & !15, lane & 15, control & 15);
    Some(match control {
        0..=0xff => lane & !3 | control >> (2 * (lane & 3)) & 3,
        0x101..=0x10f => row + Some(column + by).filter(|&column| column < 16)?,
        0x111..=0x11f => row + column.checked_sub(by)?,
        0x121..=0x12f => row + (column + 16 - by) % 16,
        0x130 => Some(lane + 1).filter(|&lane| lane < 64)?,
        0x134 => (lane + 1) % 64,
        0x138 => lane.checked_sub(1)?,
        0x13c => (lane + 63) % 64,
        0x140 => lane ^ 15,
        0x141 => lane ^ 7,
        0x142 => row.checked_sub(1)?,
        0x143 => (lane >= 32).then_some(31)?,
        0x150..=0x15f => row + by,
        0x160..=0x16f => lane ^ by,
        _ => return None,
    })
}
