//! Instructions that read or write one lane.
//!
//! The lane is always an active one: passes keep nothing in the others.

use super::Generator;
use super::names::Op;
use super::values::{SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::isa::amdgpu::Role;

impl Generator<'_, '_> {
    pub fn lane_statement(&mut self) {
        let form = self.u.pick(&self.catalog.lanes);
        let writes = form.position(Role::Old).is_some();
        // With no lane active, a write would land in a lane that belongs to another path.
        if writes && self.region.is_divergent() {
            return self.copy_statement();
        }
        let vector = if self.u.chance(25) {
            let number = self.number(1);
            self.constant(VECTOR, number)
        } else {
            self.pick(VECTOR)
        };
        let mut result = None;
        let inst = form.build(self.names.target, |role, class| match role {
            Role::Dst => {
                let kind = if writes { VECTOR } else { SCALAR };
                let reg = self.builder.new_vreg(self.narrowed_class(kind, class));
                result = Some(Value::new(reg, kind));
                Some(def(reg))
            }
            Role::Src(1) => {
                let lane = self.define(SCALAR, Op::FirstLane, [self.names.exec.into()]);
                Some(self.fit(lane, class))
            }
            // The lane already takes the constant bus.
            Role::Src(_) if writes => Some(self.u.between(-16, 64).into()),
            _ => Some(self.fit(vector, class)),
        });
        self.append(inst);
        self.values.extend(result);
    }
}
