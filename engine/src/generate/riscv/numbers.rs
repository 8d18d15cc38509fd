//! Immediates, constants, vector lengths and other small integers.

use super::Generator;
use super::catalog::Row;
use super::config::Feature;
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::isa::riscv::{ImmRange, Policy, VType};
use crate::mir::{Operand, Reg, RegOperand, VReg};

pub(super) const SIMM12: ImmRange = ImmRange { min: -2048, max: 2047 };
/// The largest AVL that fits in an instruction.
const MAX_IMMEDIATE_AVL: u32 = 31;
/// The VLEN at which some constant lengths are exactly VLMAX.
const USUAL_VLEN: u32 = 128;

impl Generator<'_, '_> {
    /// Small numbers, powers of two and their neighbours, the ends of `range`, or anything in it.
    pub(super) fn immediate(&mut self, range: ImmRange) -> i64 {
        let (min, max) = (i64::from(range.min), i64::from(range.max));
        let number = match self.u.below(8) {
            0 | 1 => self.u.between(1, 5),
            2 | 3 => {
                let power = 1 << self.u.below(max.max(1).ilog2() as usize + 1);
                (power + self.u.pick(&[0, -1, -1, 1])) * if min < 0 && self.u.chance(25) { -1 } else { 1 }
            }
            4 => self.u.pick(&[0, -1, min, max]),
            _ => self.u.between(min, max),
        };
        number.clamp(min, max)
    }

    /// `number` has at most 12 bits.
    pub(super) fn constant(&mut self, number: i64) -> VReg {
        if number == 0 {
            return self.builder.copy(self.names.gpr, self.names.zero);
        }
        self.builder.op(self.names.addi, [self.names.zero.into(), number.into()])
    }

    pub(super) fn small_constant(&mut self) -> VReg {
        let number = self.u.between(-2, 2);
        self.constant(number)
    }

    /// One of a few constants, so that the same is often made twice.
    pub(super) fn favourite_constant(&mut self) -> VReg {
        match (self.u.below(5), self.names.move_immediate) {
            (0, _) => self.constant(0),
            (1, Some(opcode)) => {
                let number = self.u.pick(&[0x7fff_ffff, -0x1234_5678, 0x1001]);
                self.builder.op(opcode, [number.into()])
            }
            _ => self.constant(7),
        }
    }

    pub(super) fn add(&mut self, reg: VReg, number: i64) -> VReg {
        self.builder.op(self.names.addi, [reg.into(), number.into()])
    }

    pub(super) fn low_bits(&mut self, reg: VReg, bits: i64) -> VReg {
        self.builder.op(self.names.andi, [reg.into(), bits.into()])
    }

    /// The value of `$x10` plus `index` on entry.
    pub(super) fn argument(&mut self, index: usize) -> VReg {
        self.builder.argument(self.names.arguments[index], self.names.gpr)
    }

    /// One of the four arguments that are numbers.
    pub(super) fn data_argument(&mut self) -> VReg {
        let index = 2 + self.u.below(4);
        self.argument(index)
    }

    /// A defined integer that costs no instruction.
    pub(super) fn defined_scalar(&mut self) -> VReg {
        let known = self.u.chance(50).then(|| self.reuse(Want::new(Ty::Int, Avl::Max, 0).defined())).flatten();
        known.map_or_else(|| self.data_argument(), |value| value.reg)
    }

    /// A length for a producer that does not take its consumer's.
    pub(super) fn other_length(&mut self, vtype: VType) -> Avl {
        match self.u.below(10) {
            0..=3 => Avl::Max,
            4 => self.avl,
            5 | 6 => self.u.pick_where(self.lengths.all(), |_| true).map_or_else(|| self.new_length(vtype), Avl::Reg),
            _ => self.new_length(vtype),
        }
    }

    pub(super) fn new_length(&mut self, vtype: VType) -> Avl {
        if self.can_branch() && self.has_room() && self.applies(Feature::MergedLengths) {
            return Avl::Reg(self.updated_length(vtype));
        }
        let vlmax = vtype.vlmax(USUAL_VLEN);
        match self.u.below(20) {
            0..=4 => Avl::Max,
            5..=6 => Avl::Imm(vlmax.min(MAX_IMMEDIATE_AVL) as u8),
            7..=10 => Avl::Imm(self.u.between(1, vlmax.clamp(2, 16).into()) as u8),
            11 => Avl::Imm(self.u.pick(&[1, 1, 2, 3, 8, 31, 0])),
            _ => Avl::Reg(self.length_register(vtype)),
        }
    }

    fn length_register(&mut self, vtype: VType) -> VReg {
        // Now and then a VLMAX is that of another type.
        let vtype = if self.u.chance(25) { self.any_vtype() } else { vtype };
        let reg = match self.u.below(10) {
            0..=2 => self.defined_scalar(),
            3..=5 => {
                let (any, bits) = (self.defined_scalar(), self.u.pick(&[7, 3, 15, 63]));
                self.low_bits(any, bits)
            }
            6 => {
                let length = i64::from(vtype.vlmax(USUAL_VLEN)) + self.u.pick(&[0, 0, -1, 1, 32]);
                self.constant(length)
            }
            7 => {
                let bytes = self.builder.op(self.names.read_vlenb, []);
                match vtype.ratio_log2() - 3 {
                    0 => bytes,
                    shift @ 1.. => self.builder.op(self.names.srli, [bytes.into(), shift.into()]),
                    shift => self.builder.op(self.names.slli, [bytes.into(), (-shift).into()]),
                }
            }
            _ => return self.any_granted_length(vtype),
        };
        self.lengths.push(reg);
        reg
    }

    /// A length that is in scope, or a new one.
    pub(super) fn length_as_number(&mut self) -> VReg {
        let known = self.u.chance(25).then(|| self.u.pick_where(self.lengths.all(), |_| true)).flatten();
        let vtype = if self.applies(Feature::MixedTypes) { self.any_vtype() } else { self.vtype };
        known.unwrap_or_else(|| self.any_granted_length(vtype))
    }

    pub(super) fn any_granted_length(&mut self, vtype: VType) -> VReg {
        let asked = match self.u.below(4) {
            0 | 1 => Avl::Reg(self.defined_scalar()),
            2 => Avl::Imm(self.u.between(1, MAX_IMMEDIATE_AVL.into()) as u8),
            _ => Avl::Max,
        };
        self.granted_length(asked, vtype)
    }

    /// The `vl` that a `vsetvli` gives for `asked`.
    pub(super) fn granted_length(&mut self, asked: Avl, vtype: VType) -> VReg {
        let (opcode, asked) = match asked {
            Avl::Imm(_) => (self.names.vsetivli, asked.into()),
            Avl::Reg(_) => (self.names.vsetvli, asked.into()),
            Avl::Max => (self.names.vsetvli_max, Operand::from(self.names.zero)),
        };
        let vtype = vtype.encode(Policy { tail_agnostic: true, mask_agnostic: true });
        let reg = self.builder.op(opcode, [asked, vtype.into()]);
        self.lengths.push(reg);
        if self.u.chance(30) {
            self.values.push(Value::defined(reg, Ty::Int));
        }
        reg
    }

    /// The position of an element: a length, the last position within one, or any number.
    pub(super) fn position(&mut self, vtype: VType) -> VReg {
        let known = self.u.pick_where(self.lengths.all(), |_| true).filter(|_| self.u.chance(40));
        let length = known.unwrap_or_else(|| self.length_register(vtype));
        match self.u.below(5) {
            0 => length,
            1 | 2 => self.low_bits(length, 3),
            _ => self.add(length, -1),
        }
    }

    /// A vector whose elements have no bits but those of `bits`, which is at most 15.
    pub(super) fn small_elements(&mut self, want: Want, bits: i64) -> VReg {
        let any = self.value(Want { depth: want.depth.min(1), ..want });
        let candidates = self.catalog.makers(want.ty).entries(Feature::Elementwise, false);
        let and = candidates.iter().find(|entry| Some(entry.mnemonic) == self.catalog.and_immediate);
        let Some(Row::Vector(and, vtype)) = and.map(|entry| entry.row) else {
            unreachable!("`vand.vi` exists at every type")
        };
        let (passthru, sew) = (RegOperand::read(Reg::None), vtype.sew.log2());
        let operands = [passthru.into(), any.reg.into(), bits.into(), want.avl.into(), sew.into(), self.policy.into()];
        self.builder.op(and.opcode, operands)
    }
}
