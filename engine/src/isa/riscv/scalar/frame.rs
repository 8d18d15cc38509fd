//! The instructions of prologues and epilogues: Zcmp, Qualcomm's variant of it, and the shadow stack.

use super::ScalarMeaning::{MoveTwo, Pop, Push, ShadowCheck, ShadowPush};
use super::ScalarRole::{Constant, Gpr};
use super::rows::Table;

/// What follows a pop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Popped {
    Continue,
    Return,
    ReturnZero,
}

pub(super) fn rows(table: &mut Table) {
    table.available = false;
    for (prefix, is_reversed) in [("CM", false), ("QC_CM", true)] {
        for (name, sets_frame_pointer) in [("PUSH", false), ("PUSHFP", true)] {
            table.row(&format!("{prefix}_{name}"), Push { is_reversed, sets_frame_pointer }, None, &[Constant; 2]);
        }
        for (name, then) in [("POP", Popped::Continue), ("POPRET", Popped::Return), ("POPRETZ", Popped::ReturnZero)] {
            table.row(&format!("{prefix}_{name}"), Pop { is_reversed, then }, None, &[Constant; 2]);
        }
        for (name, to_arguments) in [("MVA01S", true), ("MVSA01", false)] {
            table.row(&format!("{prefix}_{name}"), MoveTwo { to_arguments }, None, &[Gpr; 2]);
        }
    }
    for prefix in ["", "C_", "PseudoMOP_"] {
        table.row(&format!("{prefix}SSPUSH"), ShadowPush, None, &[Gpr]);
        table.row(&format!("{prefix}SSPOPCHK"), ShadowCheck, None, &[Gpr]);
    }
    table.row("PseudoMOP_C_SSPUSH", ShadowPush, None, &[]);
}
