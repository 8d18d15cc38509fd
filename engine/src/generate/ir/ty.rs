//! The types of generated values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ty {
    pub bits: u32,
    pub is_float: bool,
    /// 1 for a scalar.
    pub lanes: u32,
}

impl Ty {
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);

    pub const fn int(bits: u32) -> Ty {
        Ty { bits, is_float: false, lanes: 1 }
    }

    pub const fn float(bits: u32) -> Ty {
        Ty { bits, is_float: true, lanes: 1 }
    }

    pub fn element(self) -> Ty {
        Ty { lanes: 1, ..self }
    }

    /// As many integers of this width.
    pub fn ints(self, bits: u32) -> Ty {
        Ty { bits, is_float: false, ..self }
    }

    pub fn size(self) -> u32 {
        self.bits * self.lanes
    }

    /// How a value's name starts.
    pub fn tag(self) -> String {
        let count = if self.lanes > 1 { format!("v{}", self.lanes) } else { String::new() };
        format!("{count}{}{}", if self.is_float { 'f' } else { 'i' }, self.bits)
    }

    /// The type of the value with this name, if it has a tag.
    pub fn of_value(name: &str) -> Option<Ty> {
        let tag = name.strip_prefix('%')?.split_once('.')?.0;
        let (count, element) = tag.split_at(tag.find(['i', 'f'])?);
        let lanes = if count.is_empty() { 1 } else { count.strip_prefix('v')?.parse().ok()? };
        Some(Ty { bits: element[1..].parse().ok()?, is_float: element.starts_with('f'), lanes })
    }

    /// A constant with `element` in every lane.
    pub fn splat(self, element: impl fmt::Display) -> String {
        if self.lanes == 1 { element.to_string() } else { format!("splat ({} {element})", self.element()) }
    }

    /// An integer constant, cut to the width.
    pub fn number(self, value: i128) -> String {
        let spare = 128u32.saturating_sub(self.bits);
        let value = value << spare >> spare;
        if self.bits == 1 { self.splat(value != 0) } else { self.splat(value) }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_float, self.bits) {
            _ if self.lanes > 1 => write!(f, "<{} x {}>", self.lanes, self.element()),
            (false, bits) => write!(f, "i{bits}"),
            (true, 16) => f.write_str("half"),
            (true, 32) => f.write_str("float"),
            (true, _) => f.write_str("double"),
        }
    }
}
