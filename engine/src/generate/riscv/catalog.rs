//! The rows of [`crate::isa::riscv`] that a target allows, indexed by the type that they make or store.

use super::config::Feature;
use super::idioms::{self, Idiom};
use super::value::Ty;
use crate::isa::riscv::{
    Addressing, Form, Isa, Lmul, Op, Rounding, ScalarInst, ScalarMeaning, ScalarRole, Sew, VType, VectorFamily,
    VectorInst, VectorMeaning, VectorOperand,
};
use crate::target::{InstFlags, Opcode, PerTarget, Target};

/// An operation, whatever its types and mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mnemonic {
    Scalar(Opcode),
    Vector { family: u16, form: Form },
}

#[derive(Clone, Copy)]
pub(super) enum Row {
    Scalar(&'static ScalarInst),
    Vector(&'static VectorInst, VType),
}

/// One opcode at one type.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub row: Row,
    pub mnemonic: Mnemonic,
    pub kind: Feature,
    /// Whether defined operands make a defined result, in every element that it computes.
    pub is_total: bool,
}

impl Entry {
    pub fn vtype(&self) -> Option<VType> {
        if let Row::Vector(_, vtype) = self.row { Some(vtype) } else { None }
    }
}

/// The entries that make one type, or that store it.
#[derive(Clone, Default)]
pub(super) struct Candidates {
    /// For each kind of operation, the unmasked and the masked entries.
    kinds: [[Vec<Entry>; 2]; Feature::OPERATIONS],
    /// The unmasked access to the whole value at consecutive addresses.
    pub plain: Option<Entry>,
}

impl Candidates {
    pub fn entries(&self, kind: Feature, masked: bool) -> &[Entry] {
        &self.kinds[kind as usize][usize::from(masked)]
    }

    fn add(&mut self, entry: Entry, masked: bool, is_plain: bool) {
        self.kinds[entry.kind as usize][usize::from(masked)].push(entry);
        if is_plain {
            self.plain.get_or_insert(entry);
        }
    }
}

pub(super) struct Catalog {
    /// By [`Ty::index`].
    makers: Vec<Candidates>,
    stores: Vec<Candidates>,
    /// Each mnemonic once, with its kind.
    pub mnemonics: Vec<(Mnemonic, Feature)>,
    pub vtypes: Vec<VType>,
    pub floats: Vec<Ty>,
    pub idioms: Vec<Idiom>,
    /// `vmset` and `vand.vi`, which masks and offsets are made with.
    pub all_ones: Option<Mnemonic>,
    pub and_immediate: Option<Mnemonic>,
}

impl Catalog {
    pub fn of(target: Target) -> &'static Catalog {
        static CACHE: PerTarget<Catalog> = PerTarget::new();
        CACHE.get(target, Catalog::new)
    }

    fn new(target: Target) -> Catalog {
        let isa = Isa::of(target);
        let mut catalog = Catalog {
            makers: vec![Candidates::default(); Ty::COUNT],
            stores: vec![Candidates::default(); Ty::COUNT],
            mnemonics: Vec::new(),
            vtypes: VType::all().filter(|&vtype| isa.unit.supports(vtype)).collect(),
            floats: Vec::new(),
            idioms: Vec::new(),
            all_ones: mnemonic_named(target, "VMSET_M"),
            and_immediate: mnemonic_named(target, "VAND_VI"),
        };
        isa.scalars().for_each(|inst| catalog.add_scalar(target, inst));
        for &(variant, opcode) in VectorFamily::all().iter().flat_map(|family| isa.variants(family)) {
            isa.vector(opcode).into_iter().for_each(|inst| catalog.add_vector(target, inst, variant.vtype));
        }
        let floats = [Sew::E64, Sew::E32, Sew::E16].map(Ty::Float);
        catalog.floats = floats.into_iter().filter(|&ty| catalog.has(ty)).collect();
        catalog.idioms = idioms::all(target, &catalog);
        catalog
    }

    pub fn makers(&self, ty: Ty) -> &Candidates {
        &self.makers[ty.index()]
    }

    pub fn stores(&self, ty: Ty) -> &Candidates {
        &self.stores[ty.index()]
    }

    /// Whether the target has values of `ty`.
    pub fn has(&self, ty: Ty) -> bool {
        self.makers(ty).plain.is_some()
    }

    fn note(&mut self, mnemonic: Mnemonic, kind: Feature) {
        if !self.mnemonics.iter().rev().take(3).any(|known| *known == (mnemonic, kind)) {
            self.mnemonics.push((mnemonic, kind));
        }
    }

    fn add_scalar(&mut self, target: Target, inst: &'static ScalarInst) {
        use ScalarMeaning::*;
        let is_float = inst.result.iter().chain(&inst.sources).any(|role| matches!(role, ScalarRole::Fpr(_)));
        let desc = target.desc(inst.opcode);
        let kind = match inst.meaning {
            Select => Feature::Unexpanded,
            Compute { .. } | Load { .. } | Store { .. } if is_float => Feature::Floats,
            _ if inst.predicated => Feature::Selects,
            Compute { .. } => Feature::Arithmetic,
            Load { .. } | Store { .. } => Feature::ScalarAccesses,
            // The pseudos among them are for spills. Some of the others have 64-bit elements.
            LoadRegisters | StoreRegisters if !desc.is(InstFlags::PSEUDO) && self.has_width(Sew::E64) => {
                Feature::OtherAccesses
            }
            _ => return,
        };
        let entry =
            Entry { row: Row::Scalar(inst), mnemonic: Mnemonic::Scalar(inst.opcode), kind, is_total: !is_float };
        let Some(data) = inst.result.or(inst.sources.first().copied()) else { return };
        let (types, width) = match data {
            ScalarRole::Fpr(width) => (vec![Ty::Float(width)], width.bytes()),
            ScalarRole::Vectors(count) => {
                let whole =
                    self.vtypes.iter().filter(|ty| ty.lmul >= Lmul::M1 && ty.lmul.registers() == u32::from(count));
                (whole.map(|&vtype| Ty::vector(vtype)).collect(), 0)
            }
            _ => (vec![Ty::Int], 8),
        };
        let is_plain = matches!(inst.meaning, Load { bytes, .. } | Store { bytes } if bytes == width);
        let by_type = if inst.result.is_some() { &mut self.makers } else { &mut self.stores };
        types.iter().for_each(|ty| by_type[ty.index()].add(entry, false, is_plain && !inst.predicated));
        self.note(entry.mnemonic, kind);
    }

    fn has_width(&self, sew: Sew) -> bool {
        self.vtypes.iter().any(|vtype| vtype.sew == sew)
    }

    fn add_vector(&mut self, target: Target, inst: &'static VectorInst, vtype: VType) {
        use VectorMeaning::*;
        let (family, result) = (inst.family, inst.result(vtype));
        // The first element of a group is reached through its first register.
        if matches!(family.meaning, Insert | Extract) && vtype.lmul > Lmul::M1 {
            return;
        }
        let lacks_scalar = |operand| matches!(operand, VectorOperand::Fpr(width) if !self.has(Ty::Float(width)));
        let Some(data) = result.or(inst.sources(vtype).next()) else { return };
        if inst.sources(vtype).chain(result).any(lacks_scalar) {
            return;
        }
        let is_consecutive = matches!(family.meaning.addressing(), Some(Addressing::Unit | Addressing::Mask));
        let resizes = |operand| matches!(operand, VectorOperand::Group { vtype: own, .. } if own != vtype);
        let kind = match family.meaning {
            _ if target.desc(inst.opcode).is(InstFlags::CUSTOM_INSERTER) => Feature::Unexpanded,
            Load(_) | Store(_) if is_consecutive && inst.fields == 1 => Feature::UnitStride,
            Load(_) | Store(_) => Feature::OtherAccesses,
            Insert | Extract => Feature::FirstElements,
            _ if family.is_float() => Feature::VectorFloats,
            _ if family.rounding == Rounding::Vxrm => Feature::FixedPoint,
            _ if data == VectorOperand::Mask => Feature::MaskOperations,
            Map(_) if inst.sources(vtype).chain(result).any(resizes) => Feature::Resizing,
            Map(Op::Merge) => Feature::Merges,
            Map(Op::Move) => Feature::Moves,
            Map(_) => Feature::Elementwise,
            Reduce { .. } | Count | FindFirst => Feature::Reductions,
            _ => Feature::Permutations,
        };
        let is_total = (is_consecutive || matches!(family.meaning, Map(_) | Fill(_) | Index | Count | FindFirst))
            && !family.is_float()
            && !inst.masked;
        let mnemonic = Mnemonic::Vector { family: family.index as u16, form: inst.form };
        let entry = Entry { row: Row::Vector(inst, vtype), mnemonic, kind, is_total };
        let by_type = if result.is_some() { &mut self.makers } else { &mut self.stores };
        by_type[Ty::of(data, vtype, family.meaning).index()].add(entry, inst.masked, is_consecutive && !inst.masked);
        self.note(mnemonic, kind);
    }
}

/// The mnemonic of a scalar opcode such as `ADD`, or of a vector mnemonic such as `VADD_VX`.
pub(super) fn mnemonic_named(target: Target, name: &str) -> Option<Mnemonic> {
    let form_of = |family: &VectorFamily| match family.name.split_once('*') {
        None => (family.name == name).then_some(Form::Vector),
        Some((before, after)) => match name.strip_prefix(before)?.strip_suffix(after)? {
            "V" => Some(Form::Vector),
            "X" => Some(Form::Scalar),
            "I" => Some(Form::Imm),
            _ => None,
        },
    };
    let vector = |family: &VectorFamily| {
        let form = form_of(family).filter(|form| family.forms.contains(form))?;
        Some(Mnemonic::Vector { family: family.index as u16, form })
    };
    VectorFamily::all().iter().find_map(vector).or_else(|| target.opcode(name).map(Mnemonic::Scalar))
}
