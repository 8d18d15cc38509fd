//! Chooses the sources of an instruction, within the processor's limits on scalars and literals.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::names::Op;
use super::operation::words_of;
use super::values::{Kind, Origin, Value};
use crate::generate::Choose;
use crate::isa::amdgpu::{Alu, Encoding, Form, Role, Ty, Unit};
use crate::mir::Operand;
use crate::target::{OperandDesc, RegClass};

/// What a source should be. It is copied, or put in a register, where the operand demands that.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hint {
    Any,
    /// The same in all lanes.
    Uniform,
    Value(Value),
    Number(i64),
    /// Any number that suits the operand.
    Constant,
}

pub(super) struct Sources {
    pub operands: SmallVec<[Operand; 3]>,
    pub are_uniform: bool,
    /// How many more SGPRs and literals a vector instruction may read.
    bus: usize,
    may_have_literal: bool,
    registers: SmallVec<[Value; 3]>,
}

/// One source operand of an opcode.
#[derive(Clone, Copy)]
struct Port {
    ty: Ty,
    class: RegClass,
    takes_vector: bool,
    takes_scalar: bool,
    takes_number: bool,
    is_packed: bool,
}

impl Generator<'_, '_> {
    pub fn sources(&mut self, form: &Form, alu: &Alu, hints: &[Hint]) -> Sources {
        let (isa, target) = (self.catalog.isa, self.names.target);
        let (bus, may_have_literal) = match (alu.unit, form.encoding) {
            (Unit::Scalar, _) => (usize::MAX, true),
            (_, Encoding::E32) => (isa.constant_bus_limit(alu), true),
            (_, encoding) => (isa.constant_bus_limit(alu), encoding == Encoding::E64 && isa.has_vop3_literal()),
        };
        let bus = bus - usize::from(alu.flag_in);
        let mut sources =
            Sources { operands: SmallVec::new(), are_uniform: true, bus, may_have_literal, registers: SmallVec::new() };
        let is_constant_move = form.row.name.ends_with("IMM_PSEUDO");
        for (ty, index) in alu.sources().zip(0..) {
            let (hint, position) =
                (hints.get(usize::from(index)).copied(), form.position(Role::Src(index)).unwrap_or(0));
            let operand = match target.operand_class(form.opcode, position) {
                _ if is_constant_move && alu.unit == Unit::Vector => self.u.between(-16, 64).into(),
                // Passes copy registers with `COPY`, and use this pseudo for constants only.
                _ if form.opcode == self.names.opcode(Op::VectorMove64) && !self.config.edge => self.number(2).into(),
                // The hardware leaves larger shifts undefined.
                _ if ty.bits() < 8 => self.u.between(0, 4).into(),
                None => narrowed(self.number(words_of(ty)), ty).into(),
                Some(class) => {
                    let (takes_vector, takes_scalar) = self.catalog.banks(class);
                    let takes_number = target.desc(form.opcode).operands[position].kind
                        >= OperandDesc::FIRST_TARGET_KIND
                        && takes_scalar
                        && form.encoding != Encoding::Sdwa
                        && !alu.packed;
                    let port = Port { ty, class, takes_vector, takes_scalar, takes_number, is_packed: alu.packed };
                    self.source(port, hint.unwrap_or(Hint::Any), &mut sources)
                }
            };
            sources.operands.push(operand);
        }
        sources
    }

    fn number_for(&mut self, port: Port) -> i64 {
        match port.ty {
            _ if port.is_packed && self.u.chance(70) => self.pair_of_halves(),
            Ty::F32 | Ty::F64 if self.u.chance(75) => self.real_number(port.ty),
            ty => self.number(words_of(ty)),
        }
    }

    fn source(&mut self, port: Port, hint: Hint, sources: &mut Sources) -> Operand {
        let words = words_of(port.ty);
        let may_be_scalar = !port.takes_vector || (port.takes_scalar && sources.bus > 0);
        let bank = |is_scalar| if is_scalar { Kind::Scalar(words) } else { Kind::Vector(words) };
        let hint = match (hint, self.u.below(20)) {
            (Hint::Any, 15..=18)
                if !sources.registers.is_empty() || sources.operands.is_empty() && port.takes_vector =>
            {
                Hint::Number(self.number_for(port))
            }
            (Hint::Constant, _) => Hint::Number(self.number_for(port)),
            (Hint::Any, 19) => sources.registers.last().copied().map_or(hint, Hint::Value),
            (Hint::Value(mask), _) if mask.kind == Kind::Mask => Hint::Value(self.ballot(mask)),
            _ => hint,
        };
        let value = match hint {
            Hint::Number(number) => {
                let number = if port.ty.bits() == 16 && !port.is_packed { i64::from(number as i16) } else { number };
                if port.takes_number && self.sometimes(Feature::Immediates, 80) && sources.admit(number, port.ty) {
                    return number.into();
                }
                let kind = bank(may_be_scalar && (!port.takes_vector || self.u.chance(65)));
                self.constant(kind, number)
            }
            Hint::Value(value) if value.kind.words() >= words && value.kind != Kind::Boolean => {
                self.convert(value, bank(may_be_scalar && (!port.takes_vector || !value.kind.is_vector())))
            }
            Hint::Uniform => {
                let scalar = self.pick(Kind::Scalar(words));
                self.convert(scalar, bank(may_be_scalar))
            }
            _ => {
                let kind = bank(may_be_scalar && (!port.takes_vector || self.u.chance(20)));
                self.pick(kind)
            }
        };
        // Instruction selection reads an SGPR twice rather than beside its own copy.
        let is_twin = |other: &&Value| {
            let is_copy = other.origin == Origin::CopyOf(value.reg) || value.origin == Origin::CopyOf(other.reg);
            is_copy && other.kind.words() == words && port.takes_scalar && port.takes_vector
        };
        let twin = sources.registers.iter().find(is_twin).filter(|_| self.config.has_booleans);
        let value = twin.copied().unwrap_or(value);
        sources.bus = sources.bus.saturating_sub(usize::from(!value.kind.is_vector()));
        sources.are_uniform &= value.is_uniform;
        sources.registers.push(value);
        self.builder.set_used(value.reg, true);
        self.fit(value, Some(port.class))
    }
}

impl Sources {
    /// Whether `number` may be an immediate. If so, and it needs a literal, that is now taken.
    fn admit(&mut self, number: i64, ty: Ty) -> bool {
        if ty.is_inline(number) {
            return true;
        }
        // How a literal widens to 64 bits depends on the operand, unless it is positive and an integer.
        let widens = ty.bits() < 64 || (ty != Ty::F64 && (0..1 << 31).contains(&number));
        let fits = widens && self.may_have_literal && self.bus > 0;
        if fits {
            (self.may_have_literal, self.bus) = (false, self.bus - 1);
        }
        fits
    }
}

/// `number` as a field of type `ty` in the instruction holds it.
fn narrowed(number: i64, ty: Ty) -> i64 {
    match ty {
        Ty::I16 => (number as i16).into(),
        Ty::U16 => (number as u16).into(),
        _ => number,
    }
}
