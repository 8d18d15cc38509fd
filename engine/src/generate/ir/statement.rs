//! Chooses the next statement, from the function's topics.

use super::signature::Convention;
use super::{Builder, Topic};
use crate::generate::Choose;

/// How deep branches and loops nest.
const NESTING: u32 = 2;

/// It takes the nesting.
type Statement<B> = fn(&mut B, u32);

impl Builder<'_, '_> {
    pub fn statement(&mut self, nesting: u32) {
        let weight = |is_possible: bool, weight: u32| if is_possible { weight } else { 0 };
        let (has_branches, is_gpu) = (self.has(Topic::Branches) && nesting < NESTING, self.is_gpu);
        let has_atomics = self.has(Topic::Atomics) && (is_gpu || self.target.has_feature("a"));
        let may_synchronize = has_atomics && self.convention == Convention::Kernel && self.is_uniform;
        let kinds: [(u32, Statement<Self>); 17] = [
            (24, |this, _| {
                let ty = this.any_type();
                this.operation(ty, 1);
            }),
            (2, |this, _| this.store()),
            (weight(has_branches, 6), Self::branch),
            (weight(has_branches, 4), Self::repeat),
            (weight(has_branches && nesting == 0, 1), Self::switch),
            (weight(self.has(Topic::Frames) && self.convention.may_call(), 6), |this, _| this.call_out()),
            (weight(self.has(Topic::Frames) && nesting <= NESTING, 9), Self::object),
            (weight(self.has(Topic::Pressure), 8), |this, _| this.take_registers()),
            (weight(self.has(Topic::Memory), 14), |this, _| this.memory_statement()),
            (weight(has_atomics, 12), |this, _| this.atomic()),
            (weight(may_synchronize, 3), |this, _| this.exchange()),
            (weight(may_synchronize, 8), |this, _| this.barrier()),
            (weight(self.has(Topic::Twins), 16), |this, _| this.twins()),
            (weight(self.has(Topic::Pairs), 10), |this, _| this.pairs()),
            (weight(self.convention == Convention::PixelShader, 8), |this, _| this.pixel_statement()),
            (weight(self.has(Topic::Modes) && is_gpu, 8), |this, _| this.directed_rounding()),
            (weight(self.has(Topic::Lanes) && is_gpu, 12), |this, _| _ = this.intrinsic(1)),
        ];
        if let Some(statement) = self.u.weighted(&kinds) {
            statement(self, nesting);
        }
    }
}
