//! Short chains of instructions that peephole passes look for.
//!
//! A chain is emitted one step at a time, and other statements may come between the steps. So a
//! step can land in another block, inside a loop or after it, and its result can get other readers.

use smallvec::SmallVec;

use super::Generator;
use super::catalog::{Catalog, Family, Group};
use super::config::Feature::{self, FieldIdioms, FloatIdioms, FoldIdioms, SccIdioms};
use super::operation::words_of;
use super::sources::Hint;
use super::values::{Kind, Value};
use crate::generate::Choose;
use crate::target::{PerTarget, Target};

#[derive(Clone, Copy)]
enum Source {
    Any,
    /// The result of the step before.
    Last,
    /// The result of the step before that.
    Earlier,
    OneOf(&'static [i64]),
    Constant,
    /// A number with one bit set, the same in all steps.
    Bit,
    /// That number, or zero.
    BitOrZero,
    /// That number, or its complement.
    BitOrRest,
}

#[derive(Clone, Copy)]
enum Rows {
    In(Group),
    /// The rows whose names start with one of these.
    Named(&'static [&'static str]),
}

use Group::{Convertible, FloatAlu, ScalarAlu, ScalarCompare, SccReader, Sdwa, VectorAlu, VectorCompare};
use Rows::{In, Named};
use Source::{Any, Bit, BitOrRest, BitOrZero, Constant, Earlier, Last, OneOf};

type Step = (Rows, &'static [Source]);

const HIGH_FIELD: Step = (Named(&["V_LSHRREV_B32", "V_ASHRREV_I32"]), &[OneOf(&[16, 24]), Any]);
const HIGH_BYTE: Step = (Named(&["V_LSHRREV_B16", "V_ASHRREV_I16"]), &[OneOf(&[8]), Any]);
const LOW_FIELD: Step = (Named(&["V_AND_B32"]), &[OneOf(&[0xff, 0xffff]), Any]);
const ANY_FIELD: Step = (Named(&["V_BFE_"]), &[Any, OneOf(&[0, 8, 16, 24]), OneOf(&[8, 16])]);
const INTO_FIELD: Step = (Named(&["V_LSHLREV_B32", "V_LSHLREV_B16"]), &[OneOf(&[16, 24, 8]), Last]);
const BOTH: Step = (Named(&["V_OR_B32"]), &[Last, Earlier]);
const BITWISE: Rows = Named(&[
    "V_AND_B32",
    "V_OR_B32",
    "V_XOR_B32",
    "V_NOT_B32",
    "V_LSH",
    "V_ASHR",
    "S_AND_B",
    "S_OR_B",
    "S_XOR_B",
    "S_NOT_B",
    "S_ANDN2_B",
    "S_ORN2_B",
    "S_XNOR_B",
    "S_LSHL_B",
    "S_LSHR_B",
    "S_ASHR",
]);
const EQUALITY: Rows = Named(&["S_CMP_EQ", "S_CMP_LG"]);
const MULTIPLY_ADD: Rows = Named(&["V_FMA", "V_MAD_F32", "V_MAC_F32"]);
const CLAMP: Step = (Named(&["V_MAX_F"]), &[Last, Last]);
const SET_OR_ZERO: Step = (Named(&["S_CSELECT"]), &[Constant, OneOf(&[0])]);
const IS_ZERO: Step = (EQUALITY, &[Last, OneOf(&[0])]);
const READ_SCC: Step = (In(SccReader), &[]);

const IDIOMS: &[(Feature, &[Step])] = &[
    (FieldIdioms, &[HIGH_FIELD, (In(Convertible), &[Last])]),
    (FieldIdioms, &[HIGH_BYTE, (In(Convertible), &[Last])]),
    (FieldIdioms, &[LOW_FIELD, (In(Convertible), &[Last])]),
    (FieldIdioms, &[ANY_FIELD, (In(Convertible), &[Last])]),
    (FieldIdioms, &[HIGH_FIELD, LOW_FIELD, (In(Convertible), &[Last, Earlier]), INTO_FIELD]),
    (FieldIdioms, &[HIGH_FIELD, (In(Sdwa), &[Last])]),
    (FieldIdioms, &[(In(Convertible), &[]), INTO_FIELD, (Named(&["V_OR_B32"]), &[Last])]),
    (FieldIdioms, &[(In(Sdwa), &[]), INTO_FIELD]),
    (FieldIdioms, &[(In(Sdwa), &[]), (In(Sdwa), &[]), BOTH]),
    (FieldIdioms, &[(In(Sdwa), &[]), HIGH_FIELD, (In(VectorCompare), &[Last]), (Named(&["V_OR_B32"]), &[Last])]),
    (FieldIdioms, &[(In(Convertible), &[]), INTO_FIELD, (In(Sdwa), &[]), BOTH]),
    (FieldIdioms, &[ANY_FIELD, (Named(&["V_ADD_CO", "V_SUB_CO"]), &[Last]), (Named(&["V_ADDC", "V_SUBB"]), &[])]),
    (FoldIdioms, &[(Named(&["V_PK_"]), &[Any, Constant])]),
    (FoldIdioms, &[(In(VectorAlu), &[Constant])]),
    (FoldIdioms, &[(In(VectorAlu), &[Constant, Constant])]),
    (FoldIdioms, &[(In(VectorCompare), &[Constant])]),
    (FoldIdioms, &[(In(ScalarAlu), &[Any, Constant])]),
    (FoldIdioms, &[(BITWISE, &[Constant, Constant]), (In(VectorAlu), &[Last])]),
    (FoldIdioms, &[(BITWISE, &[Any, OneOf(&[0, -1])]), (In(VectorAlu), &[Last])]),
    (FoldIdioms, &[(Named(&["V_MOV", "S_MOV_B"]), &[Constant]), (In(ScalarAlu), &[Last])]),
    (FoldIdioms, &[(Named(&["V_MOV", "S_MOV_B"]), &[Any]), (Named(&["V_CNDMASK"]), &[Last, Last])]),
    (FoldIdioms, &[(Named(&["V_ADD_CO", "V_SUB_CO"]), &[Constant]), (Named(&["V_ADDC", "V_SUBB"]), &[Constant])]),
    (SccIdioms, &[(Named(&["S_AND_B"]), &[Any, Bit]), (Named(&["S_CMP_"]), &[Last, BitOrZero]), READ_SCC]),
    (SccIdioms, &[(Named(&["S_AND_B"]), &[Any, Bit]), (EQUALITY, &[Last, BitOrZero]), READ_SCC]),
    (SccIdioms, &[(In(ScalarAlu), &[]), IS_ZERO, READ_SCC]),
    (SccIdioms, &[(In(ScalarAlu), &[Any, OneOf(&[1])]), IS_ZERO, READ_SCC, READ_SCC]),
    (SccIdioms, &[SET_OR_ZERO, IS_ZERO, READ_SCC]),
    (SccIdioms, &[SET_OR_ZERO, (Named(&["S_OR_B32"]), &[Last, Last]), IS_ZERO, READ_SCC]),
    (SccIdioms, &[(BITWISE, &[Any, Constant]), READ_SCC]),
    (SccIdioms, &[(Named(&["S_AND_B32", "S_OR_B32", "S_XOR_B32"]), &[Any, BitOrRest]), READ_SCC]),
    (SccIdioms, &[(In(ScalarCompare), &[Any, Constant]), (In(ScalarAlu), &[]), READ_SCC]),
    (FloatIdioms, &[(In(FloatAlu), &[]), CLAMP]),
    (FloatIdioms, &[(MULTIPLY_ADD, &[]), CLAMP]),
    (FloatIdioms, &[(MULTIPLY_ADD, &[Any, Constant])]),
    (FloatIdioms, &[(MULTIPLY_ADD, &[Any, Any, Constant])]),
    (FloatIdioms, &[(MULTIPLY_ADD, &[Constant, Any, Constant])]),
];

/// An idiom that has been started.
pub(super) struct Chain {
    idiom: usize,
    next_step: usize,
    /// The last result, then the one before.
    results: [Option<Value>; 2],
    bit: i64,
}

/// For each step of each idiom, the families that it may use.
fn members(target: Target) -> &'static Vec<Vec<Vec<u16>>> {
    static MEMBERS: PerTarget<Vec<Vec<Vec<u16>>>> = PerTarget::new();
    MEMBERS.get(target, |target| {
        let catalog = Catalog::of(target);
        let of_step = |step: &Step| match step.0 {
            In(group) => catalog.group(group).to_vec(),
            Named(starts) => (catalog.families.iter().zip(0..))
                .filter(|(family, _)| starts.iter().any(|start| family.plain.row.name.starts_with(start)))
                .map(|(_, index)| index)
                .collect(),
        };
        IDIOMS.iter().map(|idiom| idiom.1.iter().map(of_step).collect()).collect()
    })
}

impl Generator<'_, '_> {
    pub fn start_chain(&mut self, feature: Feature) {
        let mut idioms = (0..IDIOMS.len()).filter(|&index| IDIOMS[index].0 == feature);
        let Some(idiom) = idioms.nth(self.u.below(idioms.clone().count())) else { return };
        let bit = i64::from(1i32 << self.u.pick(&[0, 1, 2, 2, 6, 10, 15, 31]));
        self.chain = Some(Chain { idiom, next_step: 0, results: [None; 2], bit });
        self.step();
        self.continue_chain();
    }

    /// Emits steps of the open chain until it ends or is interrupted. Returns whether there was one.
    pub fn continue_chain(&mut self) -> bool {
        let mut has_stepped = false;
        while self.chain.is_some() && !self.sometimes(Feature::Interruptions, 30) {
            self.step();
            has_stepped = true;
        }
        has_stepped
    }

    fn step(&mut self) {
        let Some(mut chain) = self.chain.take() else { return };
        let steps = IDIOMS[chain.idiom].1;
        let (rows, sources) = steps[chain.next_step];
        let members = &members(self.names.target)[chain.idiom][chain.next_step];
        let last = chain.results[0].filter(|_| matches!(sources.first(), Some(Last)));
        let is_as_wide = |family: &Family| last.is_none_or(|last| words_of(family.alu.ty()) == last.kind.words());
        let Some(family) = self.family(members, is_as_wide).or_else(|| self.family(members, |_| true)) else { return };
        if let Some(last) = self.current(last).filter(|_| self.sometimes(Feature::Copies, 20)) {
            let copy = self.copy(last, last.kind);
            self.offer(copy);
            self.builder.set_used(last.reg, self.u.chance(50));
            chain.results[0] = Some(copy);
        }
        let mut hints: SmallVec<[_; 3]> = sources.iter().map(|&source| self.hint(source, &chain)).collect();
        hints.resize(family.alu.sources().count(), Hint::Any);
        if hints.len() > 1 && self.u.chance(if matches!(rows, In(_)) { 40 } else { 12 }) {
            hints.swap(0, 1);
        }
        let form = self.encoding(family, if let In(group) = rows { group } else { VectorAlu });
        let results = self.operate(form, &hints);
        // What counts as unread gets a second reader.
        if let Some(last) = last.filter(|_| self.sometimes(Feature::Interruptions, 20)) {
            self.builder.set_used(last.reg, false);
        }
        chain.results = [results.first().copied(), chain.results[0]];
        self.values.extend(results);
        chain.next_step += 1;
        self.chain = (chain.next_step < steps.len()).then_some(chain);
    }

    /// `result` as it is in scope now, since leaving a loop changes what is known about it.
    fn current(&self, result: Option<Value>) -> Option<Value> {
        self.values.all().iter().copied().find(|value| Some(value.reg) == result.map(|result| result.reg))
    }

    fn hint(&mut self, source: Source, chain: &Chain) -> Hint {
        let current = |result| self.current(result).map_or(Hint::Any, Hint::Value);
        let number = match source {
            Any => return Hint::Any,
            Last => return current(chain.results[0]),
            Earlier => return current(chain.results[1]),
            Constant => return Hint::Constant,
            _ if self.u.chance(8) => self.number(1),
            OneOf(numbers) => self.u.pick(numbers),
            Bit => chain.bit,
            BitOrRest => self.u.pick(&[chain.bit, !chain.bit]),
            BitOrZero => self.u.pick(&[chain.bit, 0]),
        };
        // The register holds the number that a pass looks for, but the operand is its other half.
        if self.sometimes(Feature::Subregisters, 12) {
            return Hint::Value(self.constant(Kind::Scalar(2), number).part(1, 1));
        }
        Hint::Number(number)
    }
}
