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
pub(super) enum Stem {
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
    pub stem: Stem,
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
pub(super) struct Shelf {
    /// For each kind of operation, the unmasked and the masked entries.
    kinds: [[Vec<Entry>; 2]; Feature::OPERATIONS],
    /// The unmasked access to the whole value at consecutive addresses.
    pub plain: Option<Entry>,
}

impl Shelf {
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

pub(super) struct Catalogue {
    /// By [`Ty::index`].
    makers: Vec<Shelf>,
    stores: Vec<Shelf>,
    /// Each stem once, with its kind.
    pub stems: Vec<(Stem, Feature)>,
    pub vtypes: Vec<VType>,
    pub floats: Vec<Ty>,
    pub idioms: Vec<Idiom>,
    /// `vmset` and `vand.vi`, which masks and offsets are made with.
    pub all_ones: Option<Stem>,
    pub and_immediate: Option<Stem>,
}

impl Catalogue {
    pub fn of(target: Target) -> &'static Catalogue {
        static CACHE: PerTarget<Catalogue> = PerTarget::new();
        CACHE.get(target, Catalogue::new)
    }

    fn new(target: Target) -> Catalogue {
        let isa = Isa::of(target);
        let mut catalogue = Catalogue {
            makers: vec![Shelf::default(); Ty::COUNT],
            stores: vec![Shelf::default(); Ty::COUNT],
            stems: Vec::new(),
            vtypes: VType::all().filter(|&vtype| isa.unit.supports(vtype)).collect(),
            floats: Vec::new(),
            idioms: Vec::new(),
            all_ones: stem_named(target, "VMSET_M"),
            and_immediate: stem_named(target, "VAND_VI"),
        };
        isa.scalars().for_each(|inst| catalogue.add_scalar(target, inst));
        for &(variant, opcode) in VectorFamily::all().iter().flat_map(|family| isa.variants(family)) {
            isa.vector(opcode).into_iter().for_each(|inst| catalogue.add_vector(target, inst, variant.vtype));
        }
        let floats = [Sew::E64, Sew::E32, Sew::E16].map(Ty::Float);
        catalogue.floats = floats.into_iter().filter(|&ty| catalogue.has(ty)).collect();
        catalogue.idioms = idioms::all(target, &catalogue);
        catalogue
    }

    pub fn makers(&self, ty: Ty) -> &Shelf {
        &self.makers[ty.index()]
    }

    pub fn stores(&self, ty: Ty) -> &Shelf {
        &self.stores[ty.index()]
    }

    /// Whether the target has values of `ty`.
    pub fn has(&self, ty: Ty) -> bool {
        self.makers(ty).plain.is_some()
    }

    fn note(&mut self, stem: Stem, kind: Feature) {
        if !self.stems.iter().rev().take(3).any(|known| *known == (stem, kind)) {
            self.stems.push((stem, kind));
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
        let entry = Entry { row: Row::Scalar(inst), stem: Stem::Scalar(inst.opcode), kind, is_total: !is_float };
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
        let shelves = if inst.result.is_some() { &mut self.makers } else { &mut self.stores };
        types.iter().for_each(|ty| shelves[ty.index()].add(entry, false, is_plain && !inst.predicated));
        self.note(entry.stem, kind);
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
        let stem = Stem::Vector { family: family.index as u16, form: inst.form };
        let entry = Entry { row: Row::Vector(inst, vtype), stem, kind, is_total };
        let shelves = if result.is_some() { &mut self.makers } else { &mut self.stores };
        shelves[Ty::of(data, vtype, family.meaning).index()].add(entry, inst.masked, is_consecutive && !inst.masked);
        self.note(stem, kind);
    }
}

/// The stem of a scalar opcode such as `ADD`, or of a vector mnemonic such as `VADD_VX`.
pub(super) fn stem_named(target: Target, name: &str) -> Option<Stem> {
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
        Some(Stem::Vector { family: family.index as u16, form })
    };
    VectorFamily::all().iter().find_map(vector).or_else(|| target.opcode(name).map(Stem::Scalar))
}
