//! AMDGPU's instruction families.
//!
//! A [`Row`] says what a family does and which processors have it. A [`Form`] is one opcode of a row:
//! its [`Encoding`] and the [`Role`] of each explicit operand in one LLVM release. [`Isa`] holds the
//! forms of a target, and answers questions about its registers and constants.

mod alu;
mod atomic;
mod column;
mod control;
mod float;
mod float_meaning;
mod form;
mod lanes;
mod masks;
mod meaning;
mod memory;
mod registers;
mod row;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;

use std::sync::LazyLock;

pub(crate) use alu::{Alu, ExecWrite, Flag, Ty, Unit};
pub(crate) use column::Column;
pub(crate) use control::{Condition, Control};
pub(crate) use float_meaning::{DX10_CLAMP, Extreme, FloatContext, FloatOp, IEEE};
pub(crate) use form::{Encoding, Form, Role, Sel, Unused};
pub(crate) use lanes::{Indexing, Lanewise, dpp_source};
pub(crate) use masks::LaneMasks;
pub(crate) use meaning::{Op, Relation, whole_quads};
pub(crate) use memory::{Access, Direction, Segment, Update};
pub(crate) use registers::{Bank, Half, Place};
pub(crate) use row::{Chips, Kind, Row};

use crate::target::{Opcode, PerTarget, Target};

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let tables = [scalar::rows, vector::rows, float::rows, memory::rows, atomic::rows, control::rows, lanes::rows];
    tables.iter().flat_map(|rows| rows()).collect()
});

/// The modelled instructions and the registers of one AMDGPU target.
pub(crate) struct Isa {
    pub target: Target,
    /// The one generation that the processor belongs to, or is nearest to.
    pub chip: Chips,
    /// From 6 to 12.
    pub generation: u32,
    pub is_gfx1250: bool,
    pub masks: LaneMasks,
    /// How much the stack pointer moves for one byte of each lane's stack.
    pub stack_scale: u32,
    /// The opcodes whose operands in this release are not those of their row.
    pub(super) misfits: Vec<Opcode>,
    /// The forms of one row are adjacent.
    forms: &'static [Form],
    /// For each opcode, one more than its index in `forms`, or 0.
    by_opcode: &'static [u16],
    registers: registers::Registers,
    sdwa_sext: i64,
}

impl Isa {
    /// `target` must be an AMDGPU target.
    pub fn of(target: Target) -> &'static Isa {
        static CACHE: PerTarget<Isa> = PerTarget::new();
        CACHE.get(target, Isa::new)
    }

    fn new(target: Target) -> Isa {
        let chip = Chips::of(target);
        static SHARED: PerTarget<(Vec<Form>, Vec<u16>, Vec<Opcode>)> = PerTarget::new();
        let resolve = |target: Target| {
            let (forms, misfits): (Vec<_>, Vec<_>) =
                ROWS.iter().flat_map(|row| Form::all_of(row, target, chip)).partition(|form| form.fits(target));
            let mut by_opcode = vec![0; target.opcodes().len()];
            for (form, number) in forms.iter().zip(1..) {
                by_opcode[form.opcode.index()] = number;
            }
            (forms, by_opcode, misfits.iter().map(|form| form.opcode).collect())
        };
        let (forms, by_opcode, misfits) = SHARED.shared(target, |other| Chips::of(other) == chip, resolve);
        let misfits = misfits.clone();
        let sdwa_sext = if target.llvm() >= 21 { 16 } else { 1 };
        let (masks, registers) = (LaneMasks::new(target), registers::Registers::new(target));
        let has_flat_stack =
            ["architected-flat-scratch", "enable-flat-scratch"].iter().any(|name| target.has_feature(name));
        let stack_scale = if has_flat_stack { 1 } else { masks.lanes };
        let generation = (7..=12).rfind(|number| target.has_feature(&format!("gfx{number}-insts")));
        let generation = generation.unwrap_or(6 + u32::from(target.has_feature("ci-insts")));
        let is_gfx1250 = target.has_feature("gfx1250-insts");
        Isa {
            target,
            chip,
            generation,
            is_gfx1250,
            masks,
            stack_scale,
            misfits,
            forms,
            by_opcode,
            registers,
            sdwa_sext,
        }
    }

    /// The form of a modelled opcode, whether or not this processor has it.
    pub fn decode(&self, opcode: Opcode) -> Option<&Form> {
        self.forms.get(usize::from(*self.by_opcode.get(opcode.index())?).checked_sub(1)?)
    }

    /// The operation of the family with this name, in a vector encoding.
    pub fn alu_named(&self, name: &str) -> Option<&'static Alu> {
        let opcode = ["_e64", ""].iter().find_map(|suffix| self.target.opcode(&format!("{name}{suffix}")))?;
        self.decode(opcode)?.row.alu()
    }

    /// Every form that this processor really has.
    pub fn forms(&self) -> impl Iterator<Item = &Form> + Clone {
        self.forms.iter().filter(|form| form.is_real)
    }

    /// The same family in another encoding, if this processor has that.
    pub fn encoded(&self, form: &Form, encoding: Encoding) -> Option<&Form> {
        let at = usize::from(self.by_opcode[form.opcode.index()]);
        let mut near =
            self.forms.iter().skip(at.saturating_sub(Encoding::MOST_PER_ROW)).take(2 * Encoding::MOST_PER_ROW);
        near.find(|other| std::ptr::eq(other.row, form.row) && other.encoding == encoding && other.is_real)
    }

    /// The bit of a [`Role::Mods`] operand that makes an SDWA source sign-extend.
    pub fn sdwa_sext(&self) -> i64 {
        self.sdwa_sext
    }

    /// Whether e64 and packed instructions may have a literal.
    pub fn has_vop3_literal(&self) -> bool {
        Chips::RDNA.contains(self.chip)
    }

    /// How many different SGPRs and literals one vector instruction may read, masks and `$vcc` included.
    pub fn constant_bus_limit(&self, alu: &Alu) -> usize {
        let is_wide_shift = matches!(alu.op, Op::Shl | Op::Shr) && alu.dst.is_some_and(|ty| ty.bits() == 64);
        if Chips::RDNA.contains(self.chip) && !is_wide_shift { 2 } else { 1 }
    }
}
