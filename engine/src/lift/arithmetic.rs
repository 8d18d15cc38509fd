//! The IR for each operation of `semantics`, on scalars or on vectors.

use super::builder::Builder;
use super::value::{Ty, Value};
use crate::mir::MiFlags;
use crate::semantics::{Cond, FixedOp, FloatOp, Fused, IntOp, Op, UnaryOp};

const WRAPPING: &[(MiFlags, &str)] = &[(MiFlags::NUW, "nuw"), (MiFlags::NSW, "nsw")];
#[rustfmt::skip]
const FAST_MATH: &[(MiFlags, &str)] = &[
    (MiFlags::NNAN, "nnan"), (MiFlags::NINF, "ninf"), (MiFlags::NSZ, "nsz"), (MiFlags::ARCP, "arcp"),
    (MiFlags::CONTRACT, "contract"), (MiFlags::AFN, "afn"), (MiFlags::REASSOC, "reassoc"),
];

impl Builder {
    /// The arguments have one type, but for the condition of a merge. `result` counts only for a conversion.
    pub fn apply(&mut self, op: Op, arguments: &[Value], result: Ty) -> Option<Value> {
        match (op, arguments) {
            (Op::Move, &[a]) => Some(a),
            (Op::Merge, &[a, b, condition]) => Some(self.select(condition, b, a)),
            (Op::Float(op), _) => self.float(op, arguments, result),
            _ if arguments.iter().any(|value| value.ty.is_float()) => None,
            (Op::Int(op), &[a, b]) => self.integer(op, a, b),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Compare(cond), &[a, b]) => Some(self.test(cond, a, b)),
            (Op::Fixed(FixedOp::Saturating { subtract, signed }), &[a, b]) => {
                let name = format!("{}{}.sat", if signed { 's' } else { 'u' }, if subtract { "sub" } else { "add" });
                Some(self.intrinsic(&name, a.ty, &[a, b]))
            }
            _ => None,
        }
    }

    pub fn test(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        use Cond::*;
        #[rustfmt::skip]
        let (integer, float) = match cond {
            Eq => ("eq", "oeq"), Ne => ("ne", "une"), Lt => ("slt", "olt"), Ge => ("sge", "oge"), Le => ("sle", "ole"),
            Gt => ("sgt", "ogt"), LtU => ("ult", "ult"), GeU => ("uge", "uge"), LeU => ("ule", "ule"), GtU => ("ugt", "ugt"),
        };
        self.compare(if a.ty.is_float() { float } else { integer }, a, b)
    }

    fn flagged(&mut self, opcode: &str, allowed: &[(MiFlags, &str)], a: Value, b: Value) -> Value {
        let flags = allowed.iter().filter(|flag| self.flags.contains(flag.0)).map(|flag| flag.1);
        let opcode = [opcode].into_iter().chain(flags).collect::<Vec<_>>().join(" ");
        self.binary(&opcode, a, b)
    }

    /// Hardware reads only the low bits of a shift amount. In IR, a larger one gives poison.
    fn shift(&mut self, opcode: &str, a: Value, by: Value) -> Value {
        let most = i64::from(a.ty.bits - 1);
        let by = by.constant().map_or_else(|| self.with_constant("and", by, most), |by| a.ty.constant(by & most));
        self.binary(opcode, a, by)
    }

    pub fn integer(&mut self, op: IntOp, a: Value, b: Value) -> Option<Value> {
        use IntOp::*;
        let (ty, bits) = (a.ty, a.ty.bits);
        let low = |ir: &mut Builder, value, count: u32| {
            let narrow = ir.resize(value, count.min(bits), false);
            ir.resize(narrow, bits, false)
        };
        Some(match op {
            Add | Or | Xor if a.constant() == Some(0) => b,
            Add | Or | Xor | Sub if b.constant() == Some(0) => a,
            Add => self.flagged("add", WRAPPING, a, b),
            Sub => self.flagged("sub", WRAPPING, a, b),
            Mul => self.flagged("mul", WRAPPING, a, b),
            ReverseSub => self.binary("sub", b, a),
            And => self.binary("and", a, b),
            Or => self.binary("or", a, b),
            Xor => self.binary("xor", a, b),
            Div => self.binary("sdiv", a, b),
            DivU => self.binary("udiv", a, b),
            Rem => self.binary("srem", a, b),
            RemU => self.binary("urem", a, b),
            AndNot | OrNot => {
                let inverted = self.not(b);
                self.binary(if op == AndNot { "and" } else { "or" }, a, inverted)
            }
            Nand | Nor | Xnor => {
                let plain = self.binary(
                    if op == Nand {
                        "and"
                    } else if op == Nor {
                        "or"
                    } else {
                        "xor"
                    },
                    a,
                    b,
                );
                self.not(plain)
            }
            Shl => self.shift("shl", a, b),
            Srl => self.shift("lshr", a, b),
            Sra => self.shift("ashr", a, b),
            Rol => self.intrinsic("fshl", ty, &[a, a, b]),
            Ror => self.intrinsic("fshr", ty, &[a, a, b]),
            Min => self.intrinsic("smin", ty, &[a, b]),
            Max => self.intrinsic("smax", ty, &[a, b]),
            MinU => self.intrinsic("umin", ty, &[a, b]),
            MaxU => self.intrinsic("umax", ty, &[a, b]),
            MulH | MulHU | MulHSU => {
                let (a, b) = (self.resize(a, 2 * bits, op != MulHU), self.resize(b, 2 * bits, op == MulH));
                let product = self.binary("mul", a, b);
                let high = self.with_constant("lshr", product, bits);
                self.resize(high, bits, false)
            }
            ShiftAdd(by) | ShiftAddWord(by) => {
                let a = if op == ShiftAdd(by) { a } else { low(self, a, 32) };
                let scaled = self.with_constant("shl", a, by);
                self.binary("add", scaled, b)
            }
            ShlWord => {
                let word = low(self, a, 32);
                self.shift("shl", word, b)
            }
            BitSet | BitClear | BitInvert => {
                let bit = self.shift("shl", ty.constant(1), b);
                self.integer(
                    if op == BitSet {
                        Or
                    } else if op == BitClear {
                        AndNot
                    } else {
                        Xor
                    },
                    a,
                    bit,
                )?
            }
            BitExtract => {
                let shifted = self.shift("lshr", a, b);
                self.with_constant("and", shifted, 1)
            }
            Pack(width) => {
                let (a, b) = (low(self, a, width.into()), low(self, b, width.into()));
                let high = self.with_constant("shl", b, width);
                self.binary("or", a, high)
            }
            ZeroIfZero | ZeroIfNonzero => {
                let clears = self.compare(if op == ZeroIfZero { "eq" } else { "ne" }, b, ty.constant(0));
                self.select(clears, ty.constant(0), a)
            }
            CarrylessMul | CarrylessMulHigh | CarrylessMulReversed => return None,
        })
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        use UnaryOp::*;
        Some(match op {
            LeadingZeros => self.intrinsic("ctlz", a.ty, &[a, Ty::BOOL.constant(0)]),
            TrailingZeros => self.intrinsic("cttz", a.ty, &[a, Ty::BOOL.constant(0)]),
            CountOnes => self.intrinsic("ctpop", a.ty, &[a]),
            ReverseBytes if a.ty.bits > 8 => self.intrinsic("bswap", a.ty, &[a]),
            ReverseBits => self.intrinsic("bitreverse", a.ty, &[a]),
            SignExtend(bits) | ZeroExtend(bits) => {
                let narrow = self.resize(a, bits.into(), false);
                self.resize(narrow, a.ty.bits, op == SignExtend(bits))
            }
            HighWord => self.with_constant("lshr", a, 32),
            Upper => a.ty.constant(a.constant()? << 12),
            ReverseBytes | ReverseBitsInBytes | OrWithinBytes => return None,
        })
    }

    pub fn negate(&mut self, a: Value) -> Value {
        self.emit(a.ty, format_args!("fneg {a}"))
    }

    /// An operation that rounds. In a `strictfp` function it keeps its place among the changes of the mode.
    fn rounding(&mut self, name: &str, arguments: &[Value]) -> Value {
        match *arguments {
            _ if self.is_strict => {
                let modes = ["round.dynamic", "fpexcept.ignore"].map(|mode| format!("metadata !\"{mode}\""));
                let all: Vec<_> = arguments.iter().map(Value::to_string).chain(modes).collect();
                self.intrinsic(&format!("experimental.constrained.{name}"), arguments[0].ty, &all)
            }
            [a, b] => self.flagged(name, FAST_MATH, a, b),
            _ => self.intrinsic(name, arguments[0].ty, arguments),
        }
    }

    pub fn float(&mut self, op: FloatOp, arguments: &[Value], result: Ty) -> Option<Value> {
        use FloatOp::*;
        let ty = arguments.first()?.ty;
        let either = |signed, yes, no| if signed { yes } else { no };
        Some(match (op, arguments) {
            (FromInt { signed }, &[a]) if !ty.is_float() && result.is_float() => {
                self.cast(either(signed, "sitofp", "uitofp"), a, result)
            }
            _ if !ty.is_float() => return None,
            (Add, [_, _]) => self.rounding("fadd", arguments),
            (Sub, [_, _]) => self.rounding("fsub", arguments),
            (Mul, [_, _]) => self.rounding("fmul", arguments),
            (Div, [_, _]) => self.rounding("fdiv", arguments),
            (ReverseSub, &[a, b]) => self.rounding("fsub", &[b, a]),
            (ReverseDiv, &[a, b]) => self.rounding("fdiv", &[b, a]),
            (Sqrt, [_]) => self.rounding("sqrt", arguments),
            (Min | MinNum, [_, _]) => self.intrinsic("minnum", ty, arguments),
            (Max | MaxNum, [_, _]) => self.intrinsic("maxnum", ty, arguments),
            (Minimum, [_, _]) => self.intrinsic("minimum", ty, arguments),
            (Maximum, [_, _]) => self.intrinsic("maximum", ty, arguments),
            (Integral, [_]) => self.intrinsic("rint", ty, arguments),
            (CopySign, [_, _]) => self.intrinsic("copysign", ty, arguments),
            (CopyNegatedSign, &[a, b]) => {
                let negated = self.negate(b);
                self.intrinsic("copysign", ty, &[a, negated])
            }
            (XorSign, &[a, b]) if a == b => self.intrinsic("fabs", ty, &[a]),
            (Compare(cond), &[a, b]) => self.test(cond, a, b),
            (MultiplyAdd(Fused { addend, negate_product, negate_addend }), &[a, b, c]) => {
                let [a, b, c] = if addend == 0 { [b, c, a] } else { [a, b, c] };
                let a = if negate_product { self.negate(a) } else { a };
                let c = if negate_addend { self.negate(c) } else { c };
                self.rounding("fma", &[a, b, c])
            }
            (ToInt { signed }, &[a]) => self.cast(either(signed, "fptosi", "fptoui"), a, result.ints(result.bits)),
            (Resize, &[a]) if result.is_float() && result.bits != ty.bits => {
                self.cast(either(result.bits > ty.bits, "fpext", "fptrunc"), a, result)
            }
            _ => return None,
        })
    }
}
