//! Draws statements by the weights of the function's configuration.

use super::Generator;
use super::catalog::Group;
use super::config::Feature;
use super::sources::Hint;
use super::values::{Kind, VECTOR};
use crate::generate::Choose;
use crate::generate::scope::Mark;
use crate::isa::amdgpu::Direction;

const MAX_DEPTH: u8 = 3;

/// Nested loops multiply their rounds.
const MAX_LOOPS: u8 = 2;

impl Generator<'_, '_> {
    /// The whole function.
    pub fn body(&mut self) {
        if self.has(Feature::LaneOffsets) {
            self.compute_lane_offset();
        }
        let has_pressure = self.has(Feature::Pressure) || self.has(Feature::Spills);
        // How much of the budget is left when the pressure comes.
        let mut pressure_at = has_pressure.then(|| self.u.between(0, self.builder.room().max(0)));
        while self.has_room() {
            self.statement();
            if pressure_at.take_if(|left| self.builder.room() <= *left).is_some() {
                self.restore_exec();
                self.pressure();
            }
        }
        self.continue_chain();
        self.restore_exec();
        self.exit(Mark::START);
    }

    fn has_room(&self) -> bool {
        self.builder.room() > 0 && !self.u.is_empty()
    }

    /// One to `most` statements, even where the budget is spent: a region that is empty tests little.
    pub fn statements(&mut self, most: i64) {
        for index in 0..self.u.between(1, most) {
            if index == 0 || self.has_room() {
                self.statement();
            }
        }
        self.restore_exec();
    }

    pub fn statement(&mut self) {
        if self.u.chance(25) {
            self.restore_exec();
        }
        if self.continue_chain() {
            return;
        }
        let feature = self.u.weighted(&self.config.statements).unwrap_or(Feature::VectorAlu);
        match feature {
            Feature::If | Feature::IfElse | Feature::UniformIf | Feature::EarlyExit => self.control_flow(feature),
            Feature::Loop | Feature::UniformLoop => self.control_flow(feature),
            Feature::Stores => self.access_statement(Direction::Store),
            Feature::Neighbours => self.neighbouring_accesses(),
            Feature::Stack => self.stack_statement(),
            Feature::Calls => self.call(),
            Feature::Lanes => self.lane_statement(),
            Feature::Repeats => self.repeat(),
            Feature::Invariants => self.invariant(),
            Feature::ExecWrites => self.narrow_exec(),
            Feature::Shuffles => self.shuffle(),
            Feature::Accumulators => self.accumulator_statement(),
            Feature::FieldIdioms | Feature::FoldIdioms | Feature::SccIdioms | Feature::FloatIdioms => {
                self.start_chain(feature)
            }
            _ => self.remember(|this| this.computation(feature)),
        }
    }

    /// A statement that may be repeated wherever its operands are in scope.
    fn computation(&mut self, feature: Feature) {
        match feature {
            Feature::ScalarAlu => self.operate_any(Group::ScalarAlu),
            Feature::VectorCompare => self.operate_any(Group::VectorCompare),
            Feature::ScalarCompare => self.compare_and_read_scc(),
            Feature::Carries => self.operate_any(Group::Carrying),
            Feature::Sdwa => self.operate_any(Group::Sdwa),
            Feature::Floats => self.float_statement(),
            Feature::Constants => self.constant_statement(),
            Feature::Copies => self.copy_statement(),
            Feature::Tuples => self.tuple_statement(),
            Feature::MaskLogic => self.mask_statement(),
            Feature::Selects => self.select_statement(),
            Feature::Ballots => self.ballot_statement(),
            Feature::ExecCopies => self.exec_copy_statement(),
            Feature::Loads => self.access_statement(Direction::Load),
            Feature::ScalarLoads => self.scalar_load_statement(),
            Feature::UniformVectors => self.uniform_vector_statement(),
            _ => self.operate_any(Group::VectorAlu),
        }
    }

    fn control_flow(&mut self, feature: Feature) {
        self.restore_exec();
        let region = self.region;
        match feature {
            _ if region.depth() >= MAX_DEPTH || !self.has_room() => self.operate_any(Group::VectorAlu),
            Feature::IfElse => self.divergent_if_else(),
            Feature::Loop if region.loops() < MAX_LOOPS => self.divergent_loop(),
            Feature::UniformLoop if region.loops() < MAX_LOOPS => self.uniform_loop(),
            Feature::EarlyExit if region.depth() == 0 => self.early_exit(),
            Feature::If | Feature::Loop => _ = self.divergent_if(None),
            _ => self.uniform_if(),
        }
    }

    /// A computation on values from before the loop, if there is one.
    pub fn invariant(&mut self) {
        use Feature::{Ballots, Carries, Constants, ScalarAlu, ScalarLoads, VectorAlu, VectorCompare};
        let feature =
            self.u.pick(&[VectorAlu, VectorAlu, VectorCompare, Ballots, Carries, ScalarAlu, Constants, ScalarLoads]);
        self.values.set_horizon(self.region.before_loop());
        self.remember(|this| this.computation(feature));
        self.values.set_horizon(None);
    }

    fn float_statement(&mut self) {
        let group = if self.u.chance(20) { Group::FloatCompare } else { Group::FloatAlu };
        self.operate_any(group);
    }

    fn compare_and_read_scc(&mut self) {
        self.operate_any(Group::ScalarCompare);
        self.interrupt();
        self.operate_any(Group::SccReader);
    }

    /// A vector computation on uniform values, whose result goes back to the scalar unit.
    fn uniform_vector_statement(&mut self) {
        if let Some(&vector) = self.operate_quietly(Group::VectorAlu, &[Hint::Uniform; 3]).first() {
            let scalar = self.convert(vector, Kind::Scalar(vector.kind.words()));
            self.offer(scalar);
            self.operate_any(Group::ScalarAlu);
        }
    }

    /// Perhaps something between two instructions that belong together.
    pub fn interrupt(&mut self) {
        if self.sometimes(Feature::Interruptions, 25) {
            self.quiet_statement();
        }
    }

    /// A statement that leaves SCC, VCC and exec alone.
    pub fn quiet_statement(&mut self) {
        match self.u.below(6) {
            0 => self.constant_statement(),
            1 => self.copy_statement(),
            2 if self.has(Feature::Stores) => {
                let value = self.pick(VECTOR);
                self.store_result(value);
            }
            3 if self.config.has_booleans && self.u.chance(20) => {
                let boolean = self.phi_input(Kind::Boolean);
                self.builder.set_used(boolean.reg, false);
                self.offer(boolean);
            }
            _ => {
                let results = self.operate_quietly(Group::VectorAlu, &[]);
                self.values.extend(results);
            }
        }
    }
}
