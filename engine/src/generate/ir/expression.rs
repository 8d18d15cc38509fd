//! Values of a wanted type. Each operation is made total: amounts are masked, and divisors kept from 0 and -1.

use super::{Builder, Topic, Ty};
use crate::generate::Choose;

/// How deep operands nest.
const DEPTH: u32 = 3;

impl Builder<'_, '_> {
    /// Something that is no constant.
    pub fn variable(&mut self, ty: Ty, depth: u32) -> String {
        if depth < DEPTH && self.u.chance(45) {
            return self.operation(ty, depth + 1);
        }
        self.existing(|other| other == ty).map_or_else(|| self.source(ty), |value| value.0)
    }

    pub fn operand(&mut self, ty: Ty, depth: u32) -> String {
        if self.u.chance(35) { self.constant(ty) } else { self.variable(ty, depth) }
    }

    /// A value from memory, or from one of another type.
    pub fn source(&mut self, ty: Ty) -> String {
        let other = self.existing(|other| other.lanes == ty.lanes && other != ty).filter(|_| self.u.chance(65));
        match other {
            Some((value, from)) => self.convert(&value, from, ty),
            None if ty.bits.is_multiple_of(8) => self.load(ty),
            None => {
                let whole = ty.ints(ty.bits.next_multiple_of(8));
                let value = self.load(whole);
                self.convert(&value, whole, ty)
            }
        }
    }

    pub fn convert(&mut self, value: &str, from: Ty, to: Ty) -> String {
        let is_signed = self.u.chance(50);
        let opcode = match (from.is_float, to.is_float) {
            _ if from == to => return value.into(),
            (true, false) if to.bits == 1 && self.u.chance(90) => {
                let other = self.constant(from);
                return self.compare(from, value, &other);
            }
            (true, false) if to.bits <= 64 => {
                return self.call(to, if is_signed { "fptosi.sat" } else { "fptoui.sat" }, &[(from, value)]);
            }
            (true, false) | (false, true) if from.bits.max(to.bits) > 64 => {
                let middle = self.convert(value, from, from.ints(32));
                return self.convert(&middle, from.ints(32), to);
            }
            (false, true) => ["uitofp", "sitofp"][usize::from(is_signed)],
            (true, _) => ["fptrunc", "fpext"][usize::from(to.bits > from.bits)],
            _ if to.bits < from.bits => "trunc",
            _ => ["zext", "sext"][usize::from(is_signed)],
        };
        self.emit(to, format!("{opcode} {from} {value} to {to}"))
    }

    pub fn call(&mut self, ty: Ty, intrinsic: &str, arguments: &[(Ty, &str)]) -> String {
        let arguments: Vec<_> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        self.emit(ty, format!("call {ty} @llvm.{intrinsic}({})", arguments.join(", ")))
    }

    pub fn binary(&mut self, opcode: &str, ty: Ty, a: &str, b: &str) -> String {
        self.emit(ty, format!("{opcode} {ty} {a}, {b}"))
    }

    pub fn with_number(&mut self, opcode: &str, ty: Ty, a: &str, number: i128) -> String {
        self.binary(opcode, ty, a, &ty.number(number))
    }

    pub fn select(&mut self, ty: Ty, condition: &str, a: &str, b: &str) -> String {
        self.emit(ty, format!("select {} {condition}, {ty} {a}, {ty} {b}", ty.ints(1)))
    }

    pub fn compare(&mut self, ty: Ty, a: &str, b: &str) -> String {
        let predicate = if ty.is_float {
            self.u.pick(&[
                "fcmp olt", "fcmp oeq", "fcmp ogt", "fcmp ule", "fcmp une", "fcmp uno", "fcmp one", "fcmp uge",
                "fcmp ole",
            ])
        } else {
            self.u.pick(&["icmp eq", "icmp ne", "icmp slt", "icmp ult", "icmp sgt", "icmp ugt", "icmp sle", "icmp uge"])
        };
        self.emit(ty.ints(1), format!("{predicate} {ty} {a}, {b}"))
    }

    /// A shift amount below the width.
    pub fn amount(&mut self, ty: Ty, depth: u32) -> String {
        if self.u.chance(70) {
            let usual = self.u.pick(&[1, 8, 16, 24, 31, 32, ty.bits - 1, ty.bits / 2]);
            let amount = if self.u.chance(50) { usual % ty.bits } else { self.u.below(ty.bits as usize) as u32 };
            return ty.number(amount.into());
        }
        let any = self.variable(ty, depth);
        self.with_number("and", ty, &any, (1 << ty.bits.ilog2()) - 1)
    }

    /// A new instruction, and those that its operands need.
    pub fn operation(&mut self, ty: Ty, depth: u32) -> String {
        match self.u.below(20) {
            0..=1 => {
                let (condition, a, b) =
                    (self.variable(ty.ints(1), depth), self.operand(ty, depth), self.operand(ty, depth));
                self.select(ty, &condition, &a, &b)
            }
            2..=3 => {
                let from = Ty { lanes: ty.lanes, ..self.scalar_type() };
                let value = self.variable(from, depth);
                self.convert(&value, from, ty)
            }
            4..=6 if self.has(Topic::Vectors) && ty.bits.is_power_of_two() && ty.bits <= 64 => {
                self.rearrangement(ty, depth)
            }
            _ if ty.is_float => self.float_operation(ty, depth),
            7..=15 if ty.bits == 1 => {
                let compared = Ty { lanes: ty.lanes, ..self.scalar_type() };
                let (a, b) = (self.variable(compared, depth), self.operand(compared, depth));
                if compared.is_float && self.u.chance(20) {
                    let classes = self.u.below(1024).to_string();
                    return self.call(ty, "is.fpclass", &[(compared, &a), (Ty::I32, &classes)]);
                }
                self.compare(compared, &a, &b)
            }
            7..=11 if ty.bits >= 8 => self.idiom(ty, depth),
            _ => self.integer_operation(ty, depth),
        }
    }

    fn integer_operation(&mut self, ty: Ty, depth: u32) -> String {
        let (a, no) = (self.variable(ty, depth), (Ty::int(1), "false"));
        match self.u.below(20) {
            0..=3 if ty.bits > 1 => {
                let (opcode, amount) = (self.u.pick(&["shl", "lshr", "ashr"]), self.amount(ty, depth));
                self.binary(opcode, ty, &a, &amount)
            }
            4..=6 => {
                let (name, b) = (
                    self.u.pick(&["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]),
                    self.operand(ty, depth),
                );
                self.call(ty, name, &[(ty, &a), (ty, &b)])
            }
            7 => match self.u.pick(&["ctpop", "bitreverse", "bswap", "ctlz", "cttz", "abs"]) {
                name @ ("ctlz" | "cttz" | "abs") => self.call(ty, name, &[(ty, &a), no]),
                "bswap" if !ty.bits.is_multiple_of(16) => a,
                name => self.call(ty, name, &[(ty, &a)]),
            },
            8 => {
                let (name, b, by) = (self.u.pick(&["fshl", "fshr"]), self.operand(ty, depth), self.operand(ty, depth));
                let b = if self.u.chance(40) { a.clone() } else { b };
                self.call(ty, name, &[(ty, &a), (ty, &b), (ty, &by)])
            }
            9 if (8..=64).contains(&ty.bits) && ty.lanes <= 2 => {
                let (opcode, limit) =
                    (self.u.pick(&["udiv", "urem", "sdiv", "srem"]), (1 << self.u.below(ty.bits as usize - 1)) * 2 - 1);
                let divisor = if self.u.chance(70) {
                    ty.number((self.number(ty.bits) & limit).max(2) * if self.u.chance(20) { -1 } else { 1 })
                } else {
                    let any = self.variable(ty, depth);
                    let bounded = self.with_number("and", ty, &any, limit);
                    self.with_number("or", ty, &bounded, 1)
                };
                self.binary(opcode, ty, &a, &divisor)
            }
            10 => {
                let b = self.operand(ty, depth);
                let (value, flag) = self.with_overflow(ty, &a, &b);
                let other = self.operand(ty, depth);
                self.select(ty, &flag, &other, &value)
            }
            11 if ty.bits > 1 && self.u.chance(40) => {
                if self.u.chance(50) {
                    let (name, amount) = (self.u.pick(&["ushl.sat", "sshl.sat"]), self.amount(ty, depth));
                    return self.call(ty, name, &[(ty, &a), (ty, &amount)]);
                }
                let (name, b) = (self.u.pick(&["scmp", "ucmp"]), self.operand(ty, depth));
                self.call(ty, name, &[(ty, &a), (ty, &b)])
            }
            _ => {
                let (opcode, b) =
                    (self.u.pick(&["add", "and", "or", "xor", "sub", "mul", "add", "and"]), self.operand(ty, depth));
                if self.u.chance(15) { self.binary(opcode, ty, &b, &a) } else { self.binary(opcode, ty, &a, &b) }
            }
        }
    }

    /// The result and whether it overflowed.
    pub fn with_overflow(&mut self, ty: Ty, a: &str, b: &str) -> (String, String) {
        let names: &[_] = if ty.bits > 64 {
            &["uadd", "usub", "sadd"]
        } else {
            &["uadd", "usub", "uadd", "usub", "sadd", "ssub", "umul", "smul"]
        };
        let (name, pair) = (self.u.pick(names), format!("{{ {ty}, {} }}", ty.ints(1)));
        let both = self.emit_other(format!("call {pair} @llvm.{name}.with.overflow({ty} {a}, {ty} {b})"));
        (
            self.emit(ty, format!("extractvalue {pair} {both}, 0")),
            self.emit(ty.ints(1), format!("extractvalue {pair} {both}, 1")),
        )
    }

    fn float_operation(&mut self, ty: Ty, depth: u32) -> String {
        let (a, choice) = (self.variable(ty, depth), self.u.below(12));
        if choice < 3 {
            return match self.u.pick(&[
                "fneg",
                "fabs",
                "fneg",
                "floor",
                "trunc",
                "rint",
                "ceil",
                "sqrt",
                "canonicalize",
                "round",
                "roundeven",
            ]) {
                "fneg" => self.emit(ty, format!("fneg {ty} {a}")),
                name => self.call(ty, name, &[(ty, &a)]),
            };
        }
        let b = self.operand(ty, depth);
        match choice {
            3..=5 => {
                let name = self.u.pick(&["minnum", "maxnum", "copysign", "minimum", "maximum"]);
                self.call(ty, name, &[(ty, &a), (ty, &b)])
            }
            6 => {
                let condition = self.compare(ty, &a, &b);
                self.select(ty, &condition, &a, &b)
            }
            // Without an instruction for halves, LLVM rounds their sum twice.
            7 if ty.bits > 16 => {
                let c = self.operand(ty, depth);
                self.call(ty, "fma", &[(ty, &a), (ty, &b), (ty, &c)])
            }
            _ => {
                let opcode = self.u.pick(&["fadd", "fmul", "fsub", "fmul", "fadd", "fdiv"]);
                self.binary(opcode, ty, &a, &b)
            }
        }
    }

    fn rearrangement(&mut self, ty: Ty, depth: u32) -> String {
        let (vector, choice) = (Ty { lanes: self.u.pick(&[2, 4, 4, 8]), ..ty }, self.u.below(6));
        let bits = self.u.pick(&[8, 16, 32, 64]);
        if choice < 2 && ty.bits >= 8 && ty.size().is_multiple_of(bits) && bits != ty.bits && ty.size() / bits <= 16 {
            let from = Ty { bits, is_float: false, lanes: ty.size() / bits };
            let value = self.variable(from, depth);
            return self.emit(ty, format!("bitcast {from} {value} to {ty}"));
        }
        let from = if ty.lanes > 1 && choice != 2 { ty } else { vector };
        let (a, is_variable) = (self.variable(from, depth), from.lanes.is_power_of_two() && self.u.chance(20));
        let index = |this: &mut Self| {
            let any = is_variable.then(|| this.variable(Ty::I32, depth));
            any.map(|any| this.with_number("and", Ty::I32, &any, (from.lanes - 1).into()))
                .unwrap_or_else(|| this.u.below(from.lanes as usize).to_string())
        };
        match choice {
            2 | 3 if ty.lanes == 1 && !ty.is_float => {
                let name = self.u.pick(&["add", "and", "or", "xor", "smax", "umin", "mul"]);
                self.call(ty, &format!("vector.reduce.{name}"), &[(from, &a)])
            }
            _ if ty.lanes == 1 => {
                let index = index(self);
                self.emit(ty, format!("extractelement {from} {a}, i32 {index}"))
            }
            2..=4 => {
                let b = self.operand(from, depth);
                let mask: Vec<_> =
                    (0..ty.lanes).map(|_| format!("i32 {}", self.u.below(2 * from.lanes as usize))).collect();
                self.emit(
                    ty,
                    format!("shufflevector {from} {a}, {from} {b}, <{} x i32> <{}>", ty.lanes, mask.join(", ")),
                )
            }
            _ => {
                let (element, index) = (self.operand(ty.element(), depth), index(self));
                self.emit(ty, format!("insertelement {ty} {a}, {} {element}, i32 {index}", ty.element()))
            }
        }
    }
}
