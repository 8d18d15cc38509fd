//! Many values that are live at once.

use super::Generator;
use super::config::Feature;
use super::values::{Kind, VECTOR};
use crate::generate::Choose;
use crate::generate::builder::implicit;
use crate::isa::amdgpu::Chips;

/// How many VGPRs a wave may have at full occupancy, and how many a function gets by default.
const VGPR_LIMITS: [(Chips, i64, i64); 3] = [(Chips::GFX900, 24, 64), (Chips::CDNA, 64, 128), (Chips::RDNA, 64, 256)];
const SGPR_LIMIT: i64 = 104;

impl Generator<'_, '_> {
    /// Loads about as many words as a limit allows, keeps them over a few statements, and observes them.
    pub fn pressure(&mut self) {
        let limits = VGPR_LIMITS.iter().find(|row| row.0.contains(self.catalog.isa.chip)).unwrap_or(&VGPR_LIMITS[0]);
        let (kind, words) = match self.has(Feature::Spills) {
            true if self.u.chance(50) => (Kind::Scalar(4), SGPR_LIMIT + self.u.between(-8, 8)),
            true => (Kind::Vector(4), limits.2 + self.u.between(-8, 8)),
            false => (if limits.1 > 32 { Kind::Vector(2) } else { VECTOR }, limits.1 - self.u.between(0, 8)),
        };
        self.declare_stack();
        let room = self.builder.room();
        let held: Vec<_> = (0..words / i64::from(kind.words())).filter_map(|index| self.load_of(kind, index)).collect();
        self.builder.make_room((room - self.builder.room()) as usize);
        if self.u.chance(50) {
            self.statements(4);
        }
        let operands: Vec<_> = held.iter().map(|&value| implicit(self.operand(value))).collect();
        self.observe(&operands);
        self.next_block();
    }
}
