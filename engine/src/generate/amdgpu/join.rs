//! Blocks where paths meet, and their PHIs.
//!
//! Where lanes arrive by different paths, a scalar cannot tell them apart. So such a join has PHIs
//! of vectors and of masks only, and a mask is either a `vreg_1` or merged by hand on each path.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::loops::Counter;
use super::names::Op;
use super::values::{Kind, Origin, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::mir::{Block, VReg};

pub(super) type Kinds = SmallVec<[Kind; 4]>;
pub(super) type Values = SmallVec<[Value; 4]>;

pub(super) struct Join {
    pub block: Block,
    kinds: Kinds,
    edges: SmallVec<[(Block, Values); 3]>,
    /// What the lanes that are off have already been given.
    given: Option<Values>,
    /// If set, the first PHI says which lanes leave the loop with this counter.
    pub exit_of: Option<Counter>,
}

impl Generator<'_, '_> {
    /// The kind in which a mask crosses blocks.
    pub fn travelling_mask(&self) -> Kind {
        if self.config.has_booleans { Kind::Boolean } else { Kind::Mask }
    }

    pub fn phi_kinds(&mut self, has_scalars: bool) -> Kinds {
        let mut kinds = Kinds::new();
        for percent in [75, 20] {
            if self.sometimes(Feature::MaskPhis, percent) {
                kinds.push(self.travelling_mask());
            }
            if self.sometimes(Feature::Phis, percent) {
                let options = [VECTOR, VECTOR, VECTOR, Kind::Vector(2), SCALAR, SCALAR, SCALAR, Kind::Scalar(2)];
                kinds.push(self.u.pick(&options[..if has_scalars { 8 } else { 4 }]));
            }
        }
        kinds
    }

    pub fn join(&mut self, kinds: Kinds) -> Join {
        Join { block: self.builder.new_block(), kinds, edges: SmallVec::new(), given: None, exit_of: None }
    }

    /// A whole register for a PHI of `kind`. Making it leaves SCC and VCC alone.
    pub fn phi_input(&mut self, kind: Kind) -> Value {
        let value = match kind {
            Kind::Mask | Kind::Boolean if self.u.chance(25) => {
                let is_set = self.u.chance(50);
                self.constant_mask(is_set)
            }
            Kind::Mask if self.sometimes(Feature::ExecCopies, 25) => self.exec_copy(),
            Kind::Vector(words) | Kind::Scalar(words) if self.u.chance(12) => {
                let number = self.number(words);
                self.constant(kind, number)
            }
            Kind::Vector(words) if self.u.chance(12) => self.pick(Kind::Scalar(words)),
            Kind::Boolean if self.u.chance(70) => self.pick(Kind::Mask),
            _ => self.pick(kind),
        };
        self.as_phi_input(value, kind)
    }

    pub fn as_phi_input(&mut self, value: Value, kind: Kind) -> Value {
        let value = if value.origin == Origin::Opaque { self.copy(value, Kind::Mask) } else { value };
        let value = if self.config.mixes_banks && self.u.chance(50) { value } else { self.convert(value, kind) };
        let value = self.whole(value);
        self.builder.set_used(value.reg, true);
        value
    }

    /// Records an edge from the current block, with values from the current scope.
    pub fn arrive(&mut self, join: &mut Join) {
        let mut values = Values::new();
        for (index, &kind) in join.kinds.iter().enumerate() {
            let mut value = match join.exit_of {
                Some(counter) if index == 0 => {
                    // The lanes that skip the rest of the loop's body are the ones that break.
                    let exit = if join.edges.is_empty() { self.constant_mask(true) } else { self.is_spent(counter) };
                    self.as_phi_input(exit, kind)
                }
                _ => self.phi_input(kind),
            };
            if let Some(given) = join.given.as_ref().filter(|_| kind == Kind::Mask) {
                value = self.merge(self.read(given[index]), value);
            }
            values.push(value);
        }
        join.edges.push((self.builder.block(), values));
    }

    /// Records the edge that skips a divergent region, for the lanes that do not enter it.
    pub fn skip_with(&mut self, join: &mut Join, values: Option<Values>) {
        match values {
            Some(values) => join.edges.push((self.builder.block(), values)),
            None => self.arrive(join),
        }
        join.given = Some(join.edges[0].1.clone());
    }

    /// The same, where the lanes that skip get their values on another path later.
    pub fn skip_undefined(&mut self, join: &mut Join) {
        let values = join.kinds.iter().map(|&kind| self.define(kind, Op::ImplicitDef, [])).collect();
        join.edges.push((self.builder.block(), values));
    }

    /// Ends the current block, which leads to the join, and goes on there. Returns the PHIs.
    pub fn meet(&mut self, join: &Join) -> Values {
        self.continue_in(join.block, Some(join.block));
        let phi =
            |(index, &kind): (usize, &Kind)| self.phi(kind, join.edges.iter().map(|edge| (edge.1[index].reg, edge.0)));
        join.kinds.iter().enumerate().map(phi).collect()
    }

    pub fn phi(&mut self, kind: Kind, inputs: impl IntoIterator<Item = (VReg, Block)>) -> Value {
        Value::new(self.builder.phi(self.class(kind), inputs).reg, kind)
    }
}
