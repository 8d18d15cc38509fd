//! The modelled instructions of one processor, sorted into the groups that statements draw from.
//!
//! Everything here follows from the rows of `isa::amdgpu` and from LLVM's tables, so a new row is
//! generated without new code.

use super::memory::Accesses;
use super::stack::stack_forms;
use super::values::Kind;
use crate::isa::amdgpu::{Alu, Bank, Control, Encoding, FloatOp, Form, Isa, Kind as RowKind, Op, Relation, Role, Unit};
use crate::target::{InstFlags, PerTarget, RegClass, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    VectorAlu,
    VectorCompare,
    /// Those of `VectorAlu` that also give a lane mask.
    Carrying,
    FloatAlu,
    FloatCompare,
    ScalarAlu,
    ScalarCompare,
    SccReader,
    /// The families that have an SDWA encoding, in their other encodings.
    Convertible,
    /// The same, in that encoding.
    Sdwa,
    /// `SAVEEXEC` and `V_CMPX`.
    ExecWriter,
}

const GROUPS: usize = Group::ExecWriter as usize + 1;

/// Instruction selection gives these no source that may turn out to be a VGPR, so LLVM cannot move them to the VALU.
const SCALAR_ONLY: &[&str] = &[
    "K_",
    "_BIT",
    "ADDC",
    "SUBB",
    "S_ADD_U32",
    "S_SUB_U32",
    "_ADD_U32",
    "FF0",
    "BCNT0",
    "S_BFE",
    "BFM_B64",
    "ABSDIFF",
    "I32_I64",
    "S_MOV",
];

pub(super) fn is_scalar_only(form: &Form) -> bool {
    form.row.alu().is_some_and(|alu| alu.unit == Unit::Scalar)
        && SCALAR_ONLY.iter().any(|part| form.row.name.contains(part))
}

/// One arithmetic row, with its encodings.
pub(super) struct Family {
    pub alu: &'static Alu,
    /// The encoding that instruction selection uses.
    pub plain: &'static Form,
    pub short: Option<&'static Form>,
    pub sdwa: Option<&'static Form>,
    /// Whether it is gone once instruction selection is finalised.
    pub is_early: bool,
    pub is_scalar_only: bool,
}

pub(super) struct Catalog {
    pub isa: &'static Isa,
    pub families: Vec<Family>,
    /// Indices of families, repeated by weight.
    groups: [Vec<u16>; GROUPS],
    pub accesses: Accesses,
    pub stack: [Vec<&'static Form>; 2],
    /// Instructions that read or write one lane.
    pub lanes: Vec<&'static Form>,
}

impl Catalog {
    pub fn of(target: Target) -> &'static Catalog {
        static CATALOGS: PerTarget<Catalog> = PerTarget::new();
        CATALOGS.get(target, Catalog::new)
    }

    fn new(target: Target) -> Catalog {
        let isa = Isa::of(target);
        let families: Vec<_> = isa.forms().filter_map(|form| Family::of(isa, form)).collect();
        let mut groups = [const { Vec::new() }; GROUPS];
        for (family, index) in families.iter().zip(0..) {
            for group in family.groups(isa) {
                groups[group as usize].extend(std::iter::repeat_n(index, family.weight()));
            }
        }
        let is_lane_move = |form: &&Form| {
            use Control::{ReadFirstLane, ReadLane, WriteLane};
            matches!(form.row.kind, RowKind::Control(ReadFirstLane | ReadLane | WriteLane))
                && form.row.name.starts_with("V_")
        };
        Catalog {
            isa,
            families,
            groups,
            accesses: Accesses::of(isa),
            stack: stack_forms(isa),
            lanes: isa.forms().filter(is_lane_move).collect(),
        }
    }

    /// Where the processor has no SDWA, plain vector arithmetic stands in.
    pub fn group(&self, group: Group) -> &[u16] {
        let members = &self.groups[group as usize];
        if members.is_empty() { &self.groups[Group::VectorAlu as usize] } else { members }
    }

    /// Whether an operand of `class` takes VGPRs, perhaps through a copy, and whether it takes SGPRs.
    pub fn banks(&self, class: RegClass) -> (bool, bool) {
        let bank = self.isa.class_bank(class);
        (bank != Some(Bank::Sgpr), matches!(bank, None | Some(Bank::Sgpr)))
    }

    /// The kind of a result of `words` in an operand of `class`.
    pub fn result_kind(&self, class: Option<RegClass>, words: u8) -> Kind {
        if class.is_some_and(|class| self.banks(class).0) { Kind::Vector(words) } else { Kind::Scalar(words) }
    }
}

impl Family {
    /// The family whose plain encoding is `form`.
    fn of(isa: &'static Isa, form: &'static Form) -> Option<Family> {
        let (alu, desc) = (form.row.alu()?, isa.target.desc(form.opcode));
        let is_plain = match form.encoding {
            Encoding::Sole | Encoding::E64 => true,
            Encoding::E32 => isa.encoded(form, Encoding::E64).is_none(),
            Encoding::Sdwa | Encoding::Dpp => false,
        };
        let condition = form.position(Role::MaskSrc).and_then(|index| isa.target.operand_class(form.opcode, index));
        let is_other_wave_size = (alu.exec.is_some() && alu.dst.is_some_and(|ty| ty.bits() != isa.masks.lanes))
            || condition.is_some_and(|class| !isa.target.is_subclass(isa.masks.condition_class, class));
        (is_plain && !is_other_wave_size && !desc.is(InstFlags::TERMINATOR)).then(|| Family {
            alu,
            plain: form,
            short: isa.encoded(form, Encoding::E32),
            sdwa: isa.encoded(form, Encoding::Sdwa),
            is_early: desc.is(InstFlags::CUSTOM_INSERTER) && form.row.name.ends_with("PSEUDO"),
            is_scalar_only: is_scalar_only(form),
        })
    }

    fn groups(&self, isa: &Isa) -> Vec<Group> {
        let is_float = matches!(self.alu.op, Op::Float { .. });
        let mut groups = vec![match (self.alu.unit, self.alu.dst) {
            _ if self.alu.exec.is_some() => return vec![Group::ExecWriter],
            (_, Some(_)) if is_float => Group::FloatAlu,
            (_, None) if is_float => Group::FloatCompare,
            (Unit::Vector, Some(_)) => Group::VectorAlu,
            (Unit::Vector, None) => Group::VectorCompare,
            (Unit::Scalar, Some(_)) => Group::ScalarAlu,
            (Unit::Scalar, None) => Group::ScalarCompare,
        }];
        if groups[0] == Group::VectorAlu && self.plain.position(Role::MaskDst).is_some() {
            groups.push(Group::Carrying);
        }
        if self.sdwa.is_some() {
            groups.extend([Group::Convertible, Group::Sdwa]);
        }
        if isa.target.desc(self.plain.opcode).implicit_uses.contains(&isa.masks.scc) {
            groups.push(Group::SccReader);
        }
        groups
    }

    /// Passes know most about selects and the common 32-bit operations, and there are many of the others.
    fn weight(&self) -> usize {
        let is_word = self.alu.ty().bits() == 32;
        match self.alu.op {
            _ if self.is_early => 1,
            Op::Compare(Relation::Always | Relation::Never) => 1,
            Op::Float { op: FloatOp::Compare(_), .. } => 1,
            Op::Select if is_word => 16,
            Op::Compare(_) if is_word => 4,
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub if is_word && self.alu.sources().count() == 2 => 4,
            _ if is_word && self.short.is_some() => 2,
            _ => 1,
        }
    }

    /// Whether its plain encoding leaves SCC and VCC alone.
    pub fn is_quiet(&self, target: Target) -> bool {
        let reads_flag = self.alu.flag_in && self.plain.position(Role::MaskSrc).is_none();
        target.desc(self.plain.opcode).implicit_defs.is_empty() && !reads_flag && !self.is_early
    }
}
