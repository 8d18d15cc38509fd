//! Chooses an entry of the catalog, and gives a scalar instruction its operands.

use super::Generator;
use super::catalog::{Candidates, Entry, Mnemonic, Row};
use super::config::{self, Feature};
use super::emit::{DYNAMIC_ROUNDING, Draft};
use super::idioms::Pattern;
use super::memory::Region;
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::isa::riscv::{Cond, ImmRange, IntOp, Op, ScalarInst, ScalarMeaning, ScalarRole};
use crate::mir::{MiFlags, Operand};
use crate::target::InstFlags;

/// An instruction whose operands are being made.
pub(super) struct Pending {
    pub draft: Draft,
    /// The request that it meets, updated with what its operands may share.
    pub want: Want,
    pub region: Region,
    pub patterns: &'static [Pattern],
    /// How many elements of the result are defined, given the operands so far.
    pub defined: Option<Avl>,
}

impl Generator<'_, '_> {
    /// A new instruction of any kind that the function has.
    pub(super) fn operation(&mut self, want: Want) -> Option<Value> {
        let same = self.applies(Feature::SameOperation).then(|| self.same_maker(want)).flatten();
        let entry = same.or_else(|| self.any_maker(want))?;
        let region = self.region_to_load(want);
        Some(self.instantiate(entry, want, region))
    }

    pub(super) fn operation_of(&mut self, kind: Feature, want: Want) -> Option<Value> {
        let entry = self.entry_where(self.catalog.makers(want.ty), kind, want, |_| true)?;
        let region = self.region_to_load(want);
        Some(self.instantiate(entry, want, region))
    }

    pub(super) fn named(&mut self, mnemonic: Option<Mnemonic>, kind: Feature, want: Want) -> Option<Value> {
        let entry = self.maker_of(mnemonic?, kind, want)?;
        Some(self.instantiate(entry, want, Region::Input))
    }

    pub(super) fn any_maker(&mut self, want: Want) -> Option<Entry> {
        self.any_entry(self.catalog.makers(want.ty), want)
    }

    pub(super) fn any_entry(&mut self, candidates: &Candidates, want: Want) -> Option<Entry> {
        let weigh = |(weight, kind)| (if candidates.entries(kind, false).is_empty() { 0 } else { weight }, kind);
        let kind = self.u.weighted(&config::operations(&self.features).map(weigh))?;
        self.entry_where(candidates, kind, want, |_| true)
    }

    pub(super) fn same_maker(&mut self, want: Want) -> Option<Entry> {
        let (mnemonic, kind) = want.mnemonic?;
        self.maker_of(mnemonic, kind, want)
    }

    pub(super) fn maker_of(&mut self, mnemonic: Mnemonic, kind: Feature, want: Want) -> Option<Entry> {
        self.entry_where(self.catalog.makers(want.ty), kind, want, |entry| entry.mnemonic == mnemonic)
    }

    fn entry_where(
        &mut self,
        candidates: &Candidates,
        kind: Feature,
        want: Want,
        test: impl Fn(&Entry) -> bool,
    ) -> Option<Entry> {
        let suits = |entry: &Entry| test(entry) && (entry.is_total || !want.must_be_defined);
        // A mask or a scalar can come from vectors of many types; mostly take the usual one.
        let usual = Some(self.vtype).filter(|_| want.ty.is_scalar() || want.ty == Ty::mask(self.vtype));
        let usual =
            usual.filter(|_| kind > Feature::Floats && !self.applies(Feature::MixedTypes) && !self.u.chance(20));
        let pick = |this: &mut Self, masked| {
            let entries = candidates.entries(kind, masked);
            let of_usual_type = |_| this.u.pick_where(entries, |entry| entry.vtype() == usual && suits(entry));
            usual.and_then(of_usual_type).or_else(|| this.u.pick_where(entries, suits))
        };
        let follows = want.mask.is_some() && self.applies(Feature::Uniform);
        let masked = (follows || self.applies(Feature::Masks)).then(|| pick(self, true)).flatten();
        masked.or_else(|| pick(self, false))
    }

    pub(super) fn instantiate(&mut self, entry: Entry, want: Want, region: Region) -> Value {
        self.instantiate_with(entry, want, region, &[])
    }

    /// Emits `entry`, which has a result, with `patterns` for its first sources.
    pub(super) fn instantiate_with(
        &mut self,
        entry: Entry,
        want: Want,
        region: Region,
        patterns: &'static [Pattern],
    ) -> Value {
        let Pending { draft, defined, .. } = self.draft(entry, want, region, patterns);
        let inst = self.builder.emit(&draft);
        let defined = defined.map(|avl| if want.ty.is_scalar() { Avl::Max } else { avl });
        let value = Value { reg: self.builder.result(inst, 0), ty: want.ty, defined };
        if let Row::Vector(row, _) = entry.row
            && let Some(at) = row.at.new_vl
        {
            self.lengths.push(self.builder.result(inst, at.into()));
        }
        if self.features.has(Feature::Repeats) {
            self.made.push((draft, value));
        }
        value
    }

    /// Makes the operands of `entry`. A store's data is `want.seed` if there is one.
    pub(super) fn draft(&mut self, entry: Entry, want: Want, region: Region, patterns: &'static [Pattern]) -> Pending {
        let opcode = match entry.row {
            Row::Scalar(inst) => inst.opcode,
            Row::Vector(inst, _) => inst.opcode,
        };
        let want = Want { mnemonic: Some((entry.mnemonic, entry.kind)), ..want };
        let defined = entry.is_total.then_some(Avl::Max);
        let mut pending = Pending { draft: Draft::new(opcode, []), want, region, patterns, defined };
        match entry.row {
            Row::Scalar(inst) => self.scalar_operands(inst, &mut pending),
            Row::Vector(inst, vtype) => self.vector_operands(inst, vtype, &mut pending),
        }
        if self.builder.target().desc(opcode).is(InstFlags::MAY_RAISE_FP_EXCEPTION) && !self.u.chance(10) {
            pending.draft.flags |= MiFlags::NO_FP_EXCEPT;
        }
        pending
    }

    fn scalar_operands(&mut self, inst: &ScalarInst, pending: &mut Pending) {
        let desc = self.builder.target().desc(inst.opcode);
        let swaps = desc.is(InstFlags::COMMUTABLE) && !inst.predicated && self.u.chance(40);
        let mut offset = None;
        for (position, &role) in inst.sources.iter().enumerate() {
            let pattern = pending.patterns.get(if swaps && position < 2 { 1 - position } else { position });
            let avl = pending.want.avl;
            let operand = match role {
                ScalarRole::Gpr => match self.physical_operand(inst) {
                    Some(operand) => operand,
                    None => self.source(pending, Ty::Int, avl, pattern).reg.into(),
                },
                ScalarRole::Fpr(width) => self.source(pending, Ty::Float(width), avl, pattern).reg.into(),
                ScalarRole::Vectors(_) => self.source(pending, pending.want.ty, Avl::Max, pattern).reg.into(),
                ScalarRole::Address => {
                    let base;
                    (base, offset) = self.scalar_address(inst, pending);
                    base
                }
                ScalarRole::Imm(range) => offset.take().unwrap_or_else(|| self.patterned(range, pattern)).into(),
                ScalarRole::Condition => {
                    let index = self.u.below(Cond::CODES.len());
                    inst.predicate.map_or(index as i64, |predicate| predicate.codes[index]).into()
                }
                ScalarRole::Rounding => self.float_rounding(&mut pending.draft),
                _ => self.immediate(ImmRange { min: i32::MIN, max: i32::MAX }).into(),
            };
            pending.draft.operands.push(operand);
        }
        if let ScalarMeaning::Compute { op, .. } = inst.meaning
            && !inst.predicated
        {
            self.promise(op, pending);
        }
    }

    /// An argument register read in place, while it still holds the argument.
    fn physical_operand(&mut self, inst: &ScalarInst) -> Option<Operand> {
        self.builder.function().entry().filter(|&entry| entry == self.builder.block())?;
        // A store may be emitted later, as part of a common tail, and any instruction may be repeated.
        let stays = matches!(inst.meaning, ScalarMeaning::Compute { .. }) && !self.features.has(Feature::Repeats);
        let is_free = stays && inst.sources.len() == 2 && matches!(inst.sources[1], ScalarRole::Imm(_));
        if !is_free || inst.predicated || self.frame.has_calls || !self.applies(Feature::PhysicalOperands) {
            return None;
        }
        let reg = self.names.arguments[7];
        self.builder.add_live_in(reg);
        Some(reg.into())
    }

    /// A source of `pending`, of which it reads `avl` elements.
    pub(super) fn source(
        &mut self,
        pending: &mut Pending,
        ty: Ty,
        avl: Avl,
        pattern: Option<&'static Pattern>,
    ) -> Value {
        let is_planned = matches!(pattern, Some(Pattern::Op(..)));
        let want = Want { ty, avl, pattern, seed: None, ..pending.want.deeper() };
        let seed = pending.want.seed.take_if(|seed| want.accepts(seed) && !is_planned);
        let value = seed.unwrap_or_else(|| {
            let seed = if is_planned { pending.want.seed.take() } else { None };
            self.value(Want { seed, ..want })
        });
        if !value.is_defined_for(avl) {
            pending.defined = None;
        }
        // It matters most between the parts of an idiom.
        let interrupts = (0..if is_planned { 5 } else { 1 }).any(|_| self.applies(Feature::Interleaving));
        if interrupts && pending.want.depth > 0 && !self.is_overfull() {
            self.interruption(pending.want.depth - 1);
        }
        value
    }

    pub(super) fn patterned(&mut self, range: ImmRange, pattern: Option<&Pattern>) -> i64 {
        match pattern {
            Some(Pattern::Imm(wanted)) if range.min <= wanted.min && wanted.max <= range.max => {
                self.u.between(wanted.min.into(), wanted.max.into())
            }
            _ => self.immediate(range),
        }
    }

    pub(super) fn float_rounding(&mut self, draft: &mut Draft) -> Operand {
        draft.reads_frm = !self.u.chance(25);
        if draft.reads_frm { DYNAMIC_ROUNDING } else { self.u.between(0, 4) }.into()
    }

    /// Perhaps adds the flags that `op` can have. A run that breaks one has an undefined result.
    pub(super) fn promise(&mut self, op: Op, pending: &mut Pending) {
        let fast = MiFlags::NSZ | MiFlags::CONTRACT | MiFlags::REASSOC;
        let options: &[MiFlags] = match op {
            Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl) => &[MiFlags::NSW, MiFlags::NUW],
            Op::Int(IntOp::Srl | IntOp::Sra | IntOp::Div | IntOp::DivU) => &[MiFlags::EXACT],
            Op::Int(IntOp::Or) if self.names.has_disjoint => &[MiFlags::DISJOINT],
            Op::Float(_) => &[fast, fast, MiFlags::CONTRACT, MiFlags::NNAN | MiFlags::NINF],
            _ => return,
        };
        // Fast-math is a setting of the whole function more than of one instruction.
        let is_fast = matches!(op, Op::Float(_)) && self.features.has(Feature::Promises) && self.u.chance(70);
        if !pending.want.must_be_defined && (is_fast || self.applies(Feature::Promises)) {
            pending.draft.flags |= self.u.pick(options);
            pending.defined = None;
        }
    }
}
