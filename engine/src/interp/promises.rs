//! What the IR promises about a function, its arguments and its callees. Start states and callees keep these promises.

use crate::ir::{Access, Attributes, DataLayout, Flags, Parameter, Type};
use crate::mir::Function;
use crate::semantics::{Word, low_bits};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    #[default]
    Unknown,
    Integer {
        bits: u32,
        /// Whether the rest of the register is copies of the sign, or zeros, if it is promised to be either.
        is_signed: Option<bool>,
    },
    Pointer {
        is_nonnull: bool,
    },
}

/// About the value in one register.
#[derive(Clone, Copy, Default)]
pub(super) struct Promise {
    pub shape: Shape,
    /// The least value, and how many there are. It may wrap around.
    range: Option<(u64, u64)>,
    alignment: u64,
}

impl Promise {
    fn of(ty: &Type, attributes: &Attributes) -> Promise {
        let shape = match *ty {
            Type::Int(bits @ 1..=64) => {
                let is_signed = attributes.has(Flags::SIGNEXT);
                Shape::Integer { bits, is_signed: (is_signed || attributes.has(Flags::ZEROEXT)).then_some(is_signed) }
            }
            Type::Pointer(_) => {
                Shape::Pointer { is_nonnull: attributes.has(Flags::NONNULL) || attributes.dereferenceable.is_some() }
            }
            _ => return Promise::default(),
        };
        let range = attributes.range.filter(|range| range.bits <= 64).map(|range| {
            (range.start as u64, (range.end as u64).wrapping_sub(range.start as u64) & low_bits(range.bits))
        });
        Promise { shape, range: range.filter(|range| range.1 > 0), alignment: attributes.align.unwrap_or(1) }
    }

    /// For a register that may hold any of `arguments`: a value that keeps all their promises of extension.
    pub fn for_any_of(arguments: &[Argument]) -> Option<Promise> {
        let free_bits = |argument: &Argument| match argument.promise.shape {
            Shape::Integer { bits, is_signed: Some(is_signed) } => Some(bits - u32::from(is_signed)),
            _ => None,
        };
        let bits = arguments.iter().filter_map(free_bits).min()?;
        Some(Promise { shape: Shape::Integer { bits, is_signed: Some(false) }, ..Promise::default() })
    }

    /// `value` if it keeps the promise, else one that does.
    pub fn keep(self, value: u64) -> u64 {
        match self.shape {
            Shape::Unknown => value,
            Shape::Pointer { .. } => value & !self.alignment.saturating_sub(1),
            Shape::Integer { bits, is_signed } => {
                let into = |(first, count): (u64, u64)| {
                    first.wrapping_add((value.wrapping_sub(first) & low_bits(bits)) % count)
                };
                let low = self.range.map_or(value, into) & low_bits(bits);
                match is_signed {
                    Some(true) => Word::known(low).sign_extend(bits).bits,
                    Some(false) => low,
                    None => low | value & !low_bits(bits),
                }
            }
        }
    }
}

/// What a calling convention tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// With its width, as for the next.
    Integer(u32),
    Float(u32),
    /// A vector, or something of unknown size.
    Other,
}

/// A parameter, or one field or element of an aggregate one.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub class: Class,
    pub is_inreg: bool,
    pub promise: Promise,
}

/// No calling convention has this many registers.
const MOST_ARGUMENTS: usize = 64;

pub(super) fn arguments(function: &Function) -> Vec<Argument> {
    fn add(ty: &Type, attributes: &Attributes, layout: DataLayout, all: &mut Vec<Argument>) {
        let class = match ty {
            Type::Struct { fields, .. } => return fields.iter().for_each(|field| add(field, attributes, layout, all)),
            Type::Array { count, element } if *count as usize + all.len() <= MOST_ARGUMENTS => {
                return (0..*count).for_each(|_| add(element, attributes, layout, all));
            }
            Type::Int(bits) => Class::Integer(*bits),
            Type::Pointer(space) => Class::Integer(layout.pointer_bits(*space)),
            Type::Float(float) => Class::Float(float.bits()),
            _ => Class::Other,
        };
        all.push(Argument { class, is_inreg: attributes.has(Flags::INREG), promise: Promise::of(ty, attributes) });
    }
    let mut all = Vec::new();
    for Parameter { ty, attributes, .. } in function.signature().iter().flat_map(|signature| &signature.parameters) {
        add(ty, attributes, function.data_layout(), &mut all);
    }
    all
}

/// Whether the callee may write memory that its caller can read, and what it promises of its result.
pub(super) fn of_callee(caller: &Function, name: &str) -> (bool, Promise) {
    caller.ir().and_then(|ir| ir.signature(name)).map_or((true, Promise::default()), |callee| {
        let memory = callee.attributes.memory;
        (
            (memory.arguments | memory.other).contains(Access::WRITE),
            Promise::of(&callee.result.ty, &callee.result.attributes),
        )
    })
}

pub(super) fn is_strict_fp(function: &Function) -> bool {
    function.signature().is_some_and(|signature| signature.attributes.has(Flags::STRICTFP))
}

/// The vector length nearest to `wanted` that the function's `vscale_range` allows.
pub(super) fn vlen(function: &Function, wanted: u32) -> u32 {
    const BITS_PER_VSCALE: u32 = 64;
    let Some((least, most)) = function.signature().and_then(|signature| signature.attributes.vscale_range) else {
        return wanted;
    };
    let most = most.filter(|&most| most > 0).map_or(u32::MAX, |most| most.saturating_mul(BITS_PER_VSCALE));
    wanted.min(most).max(least.saturating_mul(BITS_PER_VSCALE))
}
