//! Reads the bits of a value as another type, as a register lets an instruction do.

use std::ops::Range;

use super::builder::Builder;
use super::value::{Atom, Element, Shape, Ty, Value};

impl Builder {
    /// The low bits of `value`, with zeros above them.
    pub fn convert(&mut self, value: Value, ty: Ty) -> Value {
        let from = value.ty;
        if from == ty {
            return value;
        }
        if let Some(&origin) = self.origins.get(&value).filter(|origin| origin.ty == ty) {
            return origin;
        }
        match value.atom {
            Atom::Poison => return ty.poison(),
            Atom::Constant(bits) if ty.bits == 1 => return ty.constant((bits != 0).into()),
            Atom::Constant(bits)
                if from.shape == Shape::Scalar && ty.shape == Shape::Scalar && ty.bits <= from.bits =>
            {
                return ty.constant(bits);
            }
            _ => {}
        }
        let is_integer = |ty: Ty| ty == Ty::int(ty.bits);
        let is_pointer = |ty: Ty| matches!(ty.element, Element::Pointer(_));
        let converted = match (from.is_scalable(), ty.is_scalable()) {
            (true, true) => self.regroup(value, ty, 0),
            (true, false) | (false, true) => ty.poison(),
            _ if is_integer(from) && ty == Ty::BOOL => self.compare("ne", value, from.constant(0)),
            _ if is_integer(from) && is_integer(ty) => self.resize(value, ty.bits, false),
            _ if is_pointer(from) && ty == Ty::int(from.bits) => self.cast("ptrtoint", value, ty),
            _ if is_pointer(ty) && from == Ty::int(ty.bits) => self.cast("inttoptr", value, ty),
            _ if from.size() == ty.size() && !is_pointer(from) && !is_pointer(ty) => self.cast("bitcast", value, ty),
            _ => {
                let integer = self.convert(value, Ty::int(if is_integer(from) { ty.size() } else { from.size() }));
                self.convert(integer, ty)
            }
        };
        if ty.size() >= from.size() && converted.is_computed() {
            self.origins.entry(converted).or_insert(value);
        }
        converted
    }

    /// Extends or truncates each integer of `value`.
    pub fn resize(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let ty = value.ty.ints(bits);
        match value.constant() {
            _ if ty == value.ty => value,
            Some(number) if is_signed || number >= 0 || bits < value.ty.bits => ty.constant(number),
            Some(number) if value.ty.bits < 64 => ty.constant(number & !(-1 << value.ty.bits)),
            _ if bits < value.ty.bits => match self.origins.get(&value) {
                Some(&origin) if origin.ty == ty => origin,
                _ => self.cast("trunc", value, ty),
            },
            _ => {
                let wide = self.cast(if is_signed { "sext" } else { "zext" }, value, ty);
                // Reading an integer as a condition is not a truncation.
                if value.ty.bits > 1 || !is_signed {
                    self.origins.insert(wide, value);
                }
                wide
            }
        }
    }

    /// The part of a scalable vector from bit `start`, or the vector as the low part of a larger one.
    fn regroup(&mut self, value: Value, ty: Ty, start: u32) -> Value {
        if value.ty.size() == ty.size() {
            return if value.ty == ty { value } else { self.cast("bitcast", value, ty) };
        }
        let is_growing = value.ty.size() < ty.size();
        let like = |small: Ty, size: u32| small.shaped(Shape::Scalable(size / small.bits));
        if is_growing {
            let large = like(value.ty, ty.size());
            let grown = self.intrinsic("vector.insert", large, &[large.poison(), value, Ty::int(64).constant(0)]);
            return self.regroup(grown, ty, 0);
        }
        let large = self.regroup(value, like(ty, value.ty.size()), 0);
        self.intrinsic("vector.extract", ty, &[large, Ty::int(64).constant((start / ty.bits).into())])
    }

    /// `whole` as a vector in which `bits` is one element, and the index of that element.
    fn as_elements(&mut self, whole: Value, bits: &Range<u32>) -> Option<(Value, u32)> {
        let (width, size) = (bits.len() as u32, whole.ty.size());
        (width >= 32 && size > width && size.is_multiple_of(width) && bits.start.is_multiple_of(width))
            .then(|| (self.convert(whole, Ty::int(width).shaped(Shape::Fixed(size / width))), bits.start / width))
    }

    /// A subregister or a field.
    pub fn extract(&mut self, whole: Value, bits: Range<u32>) -> Value {
        let ty = Ty::int(bits.len() as u32);
        if bits.is_empty() || bits.end > whole.ty.size() {
            return whole;
        }
        if whole.ty.is_scalable() {
            return self.regroup(whole, Ty::int(8).shaped(Shape::Scalable(ty.bits.div_ceil(8))), bits.start);
        }
        if let Some((vector, index)) = self.as_elements(whole, &bits) {
            return self.emit(ty, format_args!("extractelement {vector}, i32 {index}"));
        }
        let number = self.convert(whole, Ty::int(whole.ty.size()));
        let shifted = if bits.start == 0 { number } else { self.with_constant("lshr", number, bits.start) };
        self.resize(shifted, ty.bits, false)
    }

    /// `whole` with `part` in a subregister or a field.
    pub fn insert(&mut self, whole: Value, part: Value, bits: Range<u32>) -> Value {
        let width = bits.len() as u32;
        if bits.is_empty() || bits.end > whole.ty.size() || width == whole.ty.size() {
            return part;
        }
        if whole.ty.is_scalable() {
            let bytes = |size: u32| Ty::int(8).shaped(Shape::Scalable(size.div_ceil(8)));
            let (whole, part) = (self.convert(whole, bytes(whole.ty.size())), self.convert(part, bytes(width)));
            return self.intrinsic(
                "vector.insert",
                whole.ty,
                &[whole, part, Ty::int(64).constant((bits.start / 8).into())],
            );
        }
        let part = self.convert(part, Ty::int(width));
        if let Some((vector, index)) = self.as_elements(whole, &bits) {
            return self.emit(vector.ty, format_args!("insertelement {vector}, {part}, i32 {index}"));
        }
        let ty = Ty::int(whole.ty.size());
        let mut placed = |part| {
            let wide = self.resize(part, ty.bits, false);
            match wide.constant() {
                _ if bits.start == 0 => wide,
                Some(number) if ty.bits <= 64 => ty.constant(number << bits.start),
                _ => self.with_constant("shl", wide, bits.start),
            }
        };
        let (field, ones) = (placed(part), placed(part.ty.constant(-1)));
        if whole.atom == Atom::Poison || whole.constant() == Some(0) {
            return field;
        }
        let others =
            ones.constant().filter(|_| ty.bits <= 64).map_or_else(|| self.not(ones), |ones| ty.constant(!ones));
        let number = self.convert(whole, ty);
        let rest = self.binary("and", number, others);
        self.binary("or", rest, field)
    }

    pub fn splat(&mut self, scalar: Value, shape: Shape) -> Value {
        let ty = scalar.ty.shaped(shape);
        if !scalar.is_computed() {
            return Value { ty, ..scalar };
        }
        let first = self.emit(ty, format_args!("insertelement {ty} poison, {scalar}, i32 0"));
        self.emit(ty, format_args!("shufflevector {first}, {ty} poison, {} zeroinitializer", ty.ints(32)))
    }

    /// `pointer` plus a number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        if bytes.constant() == Some(0) {
            return pointer;
        }
        self.emit(pointer.ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
    }
}
