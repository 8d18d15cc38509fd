//! Meets a request for a value: with one that is in scope, or with a new one from any source.

use std::mem::discriminant;

use super::Generator;
use super::config::Feature::{self, *};
use super::idioms::{Choice, Idiom, Pattern};
use super::memory::Region;
use super::numbers::SIMM12;
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::isa::riscv::{Lmul, VType};
use crate::mir::MiFlags;

/// The weight of a plain operation among the sources of a value.
const PLAIN: u32 = 100;

impl Generator<'_, '_> {
    pub(super) fn value(&mut self, want: Want) -> Value {
        let want = if self.is_overfull() { Want { depth: 0, pattern: None, ..want } } else { want };
        if let Some(Pattern::Op(choice, sources)) = want.pattern
            && !self.u.chance(10)
            && let Some(value) = self.idiom_part(choice, sources, want)
        {
            return self.offer(value, 10);
        }
        let want = Want { pattern: None, ..want };
        if want.ty == Ty::Int && want.seed.is_none() && self.applies(Constants) {
            return Value::defined(self.favourite_constant(), Ty::Int);
        }
        if matches!(want.ty, Ty::Mask(_))
            && self.applies(AllOnesMasks)
            && let Some(value) = self.named(self.catalog.all_ones, MaskOperations, want)
        {
            return self.offer(value, 80);
        }
        let grows = want.depth > 0 && (want.seed.is_some() || (self.has_room() && self.u.chance(85)));
        let reuses = if grows { want.seed.is_none() && self.applies(Reuse) } else { !self.u.chance(25) };
        if reuses && let Some(value) = self.reuse(want) {
            return value;
        }
        match grows.then(|| self.produce(want)).flatten() {
            Some(value) => self.offer(value, 45),
            None => self.leaf(want),
        }
    }

    /// Makes `value` available for other uses, `percent` times in 100. The rest keep a single use.
    fn offer(&mut self, value: Value, percent: u32) -> Value {
        if self.u.chance(percent) {
            self.values.push(value);
        }
        value
    }

    /// A value in scope. Recent ones are favoured, so that operands are often the same.
    pub(super) fn reuse(&mut self, want: Want) -> Option<Value> {
        if self.u.chance(55) {
            return self.u.pick_where(self.values.all(), |value| want.accepts(value));
        }
        self.values.all().iter().rev().find(|value| want.accepts(value)).copied()
    }

    /// A value that needs no other: an argument, a constant, or a load. It is always defined.
    pub(super) fn leaf(&mut self, want: Want) -> Value {
        let value = match self.catalog.makers(want.ty).plain {
            Some(load) if want.ty != Ty::Int || self.u.chance(15) => {
                let avl = if self.u.chance(30) { Avl::Max } else { want.avl };
                self.instantiate(load, Want::new(want.ty, avl, 0).defined(), Region::Input)
            }
            _ if self.u.chance(20) => {
                let number = self.immediate(SIMM12);
                Value::defined(self.constant(number), Ty::Int)
            }
            _ => Value::defined(self.data_argument(), Ty::Int),
        };
        self.values.push(value);
        value
    }

    fn idiom_part(&mut self, choice: &'static Choice, sources: &'static [Pattern], want: Want) -> Option<Value> {
        if matches!(choice, Choice::Any)
            && self.applies(Casts)
            && let Some(value) = self.cast(want)
        {
            return Some(value);
        }
        let entry = match choice {
            Choice::Any => self.any_maker(want),
            Choice::Same => self.same_maker(want),
            Choice::Among(mnemonics) => {
                let first = self.u.below(mnemonics.len());
                let mut mnemonics = mnemonics[first..].iter().chain(&mnemonics[..first]);
                mnemonics.find_map(|&(mnemonic, kind)| self.maker_of(mnemonic, kind, want))
            }
        }?;
        let region = self.region_to_load(want);
        Some(self.instantiate_with(entry, want, region, sources))
    }

    fn produce(&mut self, want: Want) -> Option<Value> {
        let (is_vector, may_be_undefined) = (!want.ty.is_scalar(), !want.must_be_defined);
        let weigh =
            |feature: Feature, is_possible: bool| (self.features.rate(feature) * u32::from(is_possible), Some(feature));
        let sources = [
            (PLAIN, None),
            weigh(MergeIdioms, is_vector),
            weigh(ElementIdioms, true),
            weigh(ExtensionIdioms, !is_vector),
            weigh(ChainIdioms, true),
            weigh(Selects, !is_vector),
            weigh(Copies, true),
            weigh(Casts, is_vector),
            weigh(Parts, is_vector && may_be_undefined),
            weigh(Repeats, true),
            weigh(Undefined, may_be_undefined),
            weigh(UndefOperands, may_be_undefined),
            weigh(StackObjects, may_be_undefined),
            weigh(Calls, want.ty == Ty::Int || self.features.has(TypedCalls)),
            weigh(Lengths, want.ty == Ty::Int),
            weigh(RoundingModes, want.ty == Ty::Int),
            weigh(Pinned, is_vector && may_be_undefined),
            weigh(Branches, self.can_branch()),
            weigh(Loops, self.can_loop()),
        ];
        let special = self.u.weighted(&sources).flatten().and_then(|source| match source {
            Copies => Some(self.copy(want)),
            Casts => self.cast(want),
            Parts => self.part_or_whole(want),
            Repeats => self.repeat(want),
            Undefined => Some(self.undefined(want.ty)),
            UndefOperands => Some(self.copy_of_undef(want.ty)),
            StackObjects => self.through_stack(want),
            Calls => self.call(want, true),
            Lengths => Some(Value::defined(self.length_as_number(), Ty::Int)),
            RoundingModes => Some(Value::defined(self.builder.op(self.names.read_frm, []), Ty::Int)),
            Pinned => self.pinned(want),
            Branches => self.choice(Some(want)),
            Loops => self.repetition(Some(want)),
            idioms => self.idiom(idioms, want),
        });
        special.or_else(|| self.operation(want))
    }

    fn idiom(&mut self, feature: Feature, want: Want) -> Option<Value> {
        let suits = |idiom: &&Idiom| idiom.feature == feature && idiom.makes == discriminant(&want.ty);
        let mut idioms = self.catalog.idioms.iter().filter(suits);
        let Pattern::Op(choice, sources) = &idioms.nth(self.u.below(idioms.clone().count()))?.pattern else {
            return None;
        };
        self.idiom_part(choice, sources, want)
    }

    /// A common subexpression: an earlier instruction again, perhaps with one difference.
    fn repeat(&mut self, want: Want) -> Option<Value> {
        let mut earlier = self.made.all().iter().filter(|made| want.accepts(&made.1));
        let (mut draft, value) = earlier.nth(self.u.below(earlier.clone().count()))?.clone();
        let is_int = |at: usize| {
            let class = draft.operands.get(at).and_then(|operand| self.builder.function()[operand.vreg()?].class());
            class == Some(self.names.gpr) && draft.memory.is_none()
        };
        if is_int(0) && is_int(1) && value.ty == Ty::Int && self.u.chance(30) {
            draft.operands.swap(0, 1);
        }
        if self.u.chance(30) {
            draft.flags &= MiFlags::NO_FP_EXCEPT;
        }
        let inst = self.builder.emit(&draft);
        Some(Value { reg: self.builder.result(inst, 0), ..value })
    }

    /// The type for a new statement.
    pub(super) fn any_type(&mut self) -> Ty {
        if !self.applies(Vectors) || self.u.chance(12) {
            let floats = &self.catalog.floats;
            let is_float = self.features.has(Floats) && !floats.is_empty() && self.u.chance(50);
            return if is_float { self.u.pick(floats) } else { Ty::Int };
        }
        let vtype = if self.applies(MixedTypes) { self.any_vtype() } else { self.vtype };
        if self.u.chance(12) {
            return Ty::mask(vtype);
        }
        self.applies(OtherAccesses).then(|| self.tuple_of(vtype)).flatten().unwrap_or(Ty::vector(vtype))
    }

    /// Half of the time a type of at most one register, where most casts and idioms apply.
    pub(super) fn any_vtype(&mut self) -> VType {
        let limit = self.u.pick(&[Lmul::M1, Lmul::M1, Lmul::M2, Lmul::M8]);
        let floor = self.u.pick(&[Lmul::M1, Lmul::Mf2, Lmul::Mf8]);
        self.u.pick_where(&self.catalog.vtypes, |vtype| (floor..=limit).contains(&vtype.lmul)).unwrap_or(self.vtype)
    }

    pub(super) fn tuple_of(&mut self, vtype: VType) -> Option<Ty> {
        let most = 8 / i64::from(vtype.lmul.registers());
        let limit = most.min(self.u.pick(&[2, 4, 8]));
        (most > 1).then(|| Ty::Vector { vtype, fields: self.u.between(2, limit) as u8 })
    }
}
