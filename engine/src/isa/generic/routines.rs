//! The routines of compiler-rt and libm that instruction selection calls in place of an operation.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::rows::FUSED;
use super::{Access, Element, Float, Integer, Meaning};
use crate::semantics::{FloatOp, IntOp, Round, UnaryOp};

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub meaning: Meaning,
    /// In bits. A width of 0 is that of a pointer.
    pub parameters: Vec<u32>,
    pub result: u32,
}

impl Routine {
    pub fn named(name: &str) -> Option<&'static Routine> {
        static ALL: LazyLock<FxHashMap<String, Routine>> = LazyLock::new(all);
        ALL.get(name)
    }
}

#[rustfmt::skip]
fn all() -> FxHashMap<String, Routine> {
    let mut all = FxHashMap::default();
    let mut add = |name: String, meaning, parameters: &[u32], result| {
        all.insert(name, Routine { meaning, parameters: parameters.into(), result });
    };
    let (integer, float) = (|op| Meaning::Map(Element::Integer(op)), |op| Meaning::Map(Element::Float(op)));
    for (name, access) in [("memcpy", Access::Copy { may_overlap: false }), ("memmove", Access::Copy { may_overlap: true }), ("memset", Access::Fill)] {
        add(name.into(), Meaning::Access(access), &[0; 3], 0);
    }
    for (i, bits) in [("si", 32), ("di", 64), ("ti", 128)] {
        for (name, op) in [("mul", IntOp::Mul), ("div", IntOp::Div), ("udiv", IntOp::DivU), ("mod", IntOp::Rem), ("umod", IntOp::RemU)] {
            add(format!("__{name}{i}3"), integer(Integer::Binary(op)), &[bits; 2], bits);
        }
        for (name, op) in [("ashl", IntOp::Shl), ("lshr", IntOp::Srl), ("ashr", IntOp::Sra)] {
            add(format!("__{name}{i}3"), integer(Integer::Shift(op)), &[bits, 32], bits);
        }
        for (name, op, rejects_zero) in [("clz", UnaryOp::LeadingZeros, true), ("popcount", UnaryOp::CountOnes, false)] {
            add(format!("__{name}{i}2"), integer(Integer::Unary { op, rejects_zero }), &[bits], 32);
        }
    }
    let resize = float(Float::Plain(FloatOp::Resize));
    add("__gnu_h2f_ieee".into(), resize, &[16], 32);
    add("__gnu_f2h_ieee".into(), resize, &[32], 16);
    for (f, suffix, bits) in [("sf", "f", 32), ("df", "", 64)] {
        for (narrow, narrow_bits) in [("hf", 16), ("sf", 32)] {
            add(format!("__extend{narrow}{f}2"), resize, &[narrow_bits], bits);
            add(format!("__trunc{f}{narrow}2"), resize, &[bits], narrow_bits);
        }
        for (name, op) in [("add", FloatOp::Add), ("sub", FloatOp::Sub), ("mul", FloatOp::Mul), ("div", FloatOp::Div)] {
            add(format!("__{name}{f}3"), float(Float::Plain(op)), &[bits; 2], bits);
        }
        for (name, unordered) in [("eq", 1), ("ne", 1), ("lt", 1), ("le", 1), ("gt", -1), ("ge", -1)] {
            add(format!("__{name}{f}2"), float(Float::Sign { unordered }), &[bits; 2], 32);
        }
        add(format!("__unord{f}2"), float(Float::IsUnordered), &[bits; 2], 32);
        for (i, int_bits, signed) in [("si", 32, true), ("si", 32, false), ("di", 64, true), ("di", 64, false)] {
            let (to, from) = if signed { ("fix", "float") } else { ("fixuns", "floatun") };
            add(format!("__{to}{f}{i}"), float(Float::ToInteger { signed, round: Round::TowardZero, saturates: false }), &[bits], int_bits);
            add(format!("__{from}{i}{f}"), float(Float::Plain(FloatOp::FromInt { signed })), &[int_bits], bits);
        }
        let library = [
            ("sqrt", Float::Plain(FloatOp::Sqrt), 1), ("fmod", Float::Plain(FloatOp::Rem), 2), ("fma", Float::Plain(FUSED), 3),
            ("fmin", Float::Loose(FloatOp::Min), 2), ("fmax", Float::Loose(FloatOp::Max), 2),
            ("floor", Float::Rounded(Round::Down), 1), ("ceil", Float::Rounded(Round::Up), 1),
            ("trunc", Float::Rounded(Round::TowardZero), 1), ("round", Float::Rounded(Round::NearestAway), 1),
            ("roundeven", Float::Rounded(Round::NearestEven), 1), ("rint", Float::Rounded(Round::NearestEven), 1),
            ("nearbyint", Float::Rounded(Round::NearestEven), 1),
        ];
        for (name, op, count) in library {
            add(format!("{name}{suffix}"), float(op), &[bits; 3][..count], bits);
        }
    }
    all
}
