//! IR types and values, and how they are spelled.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Int,
    Float,
    /// With its address space.
    Pointer(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Scalar,
    Fixed(u32),
    Scalable(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ty {
    pub element: Element,
    /// Of one element.
    pub bits: u32,
    pub shape: Shape,
}

impl Ty {
    pub const BOOL: Ty = Ty::int(1);
    pub const I32: Ty = Ty::int(32);

    pub const fn int(bits: u32) -> Ty {
        Ty { element: Element::Int, bits, shape: Shape::Scalar }
    }

    pub const fn float(bits: u32) -> Ty {
        Ty { element: Element::Float, bits, shape: Shape::Scalar }
    }

    pub const fn pointer(space: u32, bits: u32) -> Ty {
        Ty { element: Element::Pointer(space), bits, shape: Shape::Scalar }
    }

    pub fn shaped(self, shape: Shape) -> Ty {
        Ty { shape, ..self }
    }

    /// As many integers of this width.
    pub fn ints(self, bits: u32) -> Ty {
        Ty::int(bits).shaped(self.shape)
    }

    pub fn is_float(self) -> bool {
        self.element == Element::Float
    }

    pub fn is_scalable(self) -> bool {
        matches!(self.shape, Shape::Scalable(_))
    }

    /// In bits, for a `vscale` of 1.
    pub fn size(self) -> u32 {
        match self.shape {
            Shape::Scalar => self.bits,
            Shape::Fixed(count) | Shape::Scalable(count) => self.bits * count,
        }
    }

    /// The constant with these bits in every element.
    pub fn constant(self, bits: i64) -> Value {
        let spare = 64_u32.saturating_sub(self.bits);
        Value { ty: self, atom: Atom::Constant(bits << spare >> spare) }
    }

    pub fn poison(self) -> Value {
        Value { ty: self, atom: Atom::Poison }
    }

    /// How a value's name starts. The shrinker reads the type from it.
    fn tag(self) -> String {
        let element = match self.element {
            Element::Int => format!("i{}", self.bits),
            Element::Float => format!("f{}", self.bits),
            Element::Pointer(_) => "ptr".into(),
        };
        match self.shape {
            Shape::Scalar => element,
            Shape::Fixed(count) => format!("v{count}{element}"),
            Shape::Scalable(count) => format!("nxv{count}{element}"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.shape, self.element, self.bits) {
            (Shape::Fixed(count), ..) => write!(f, "<{count} x {}>", self.shaped(Shape::Scalar)),
            (Shape::Scalable(count), ..) => write!(f, "<vscale x {count} x {}>", self.shaped(Shape::Scalar)),
            (_, Element::Int, bits) => write!(f, "i{bits}"),
            (_, Element::Float, 16) => f.write_str("half"),
            (_, Element::Float, 32) => f.write_str("float"),
            (_, Element::Float, _) => f.write_str("double"),
            (_, Element::Pointer(0), _) => f.write_str("ptr"),
            (_, Element::Pointer(space), _) => write!(f, "ptr addrspace({space})"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Numbered(u32),
    /// The bits of each element, sign-extended.
    Constant(i64),
    Poison,
}

/// `Display` writes it as an operand, with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Value {
    pub ty: Ty,
    pub atom: Atom,
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        if let Atom::Constant(bits) = self.atom { Some(bits) } else { None }
    }

    pub fn is_computed(self) -> bool {
        matches!(self.atom, Atom::Numbered(_))
    }

    /// Without its type.
    pub fn name(self) -> String {
        let bits = match self.atom {
            Atom::Numbered(number) => return format!("%{}.{number}", self.ty.tag()),
            Atom::Poison => return "poison".into(),
            Atom::Constant(bits) => bits,
        };
        match (self.ty.element, self.ty.bits) {
            _ if self.ty.shape != Shape::Scalar => format!("splat ({})", self.ty.shaped(Shape::Scalar).constant(bits)),
            (Element::Int, 1) => (bits != 0).to_string(),
            (Element::Int, _) => bits.to_string(),
            (Element::Float, 16) => format!("0xH{:04X}", bits as u16),
            (Element::Float, 32) => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            (Element::Float, _) => format!("0x{bits:016X}"),
            (Element::Pointer(_), width) => format!("inttoptr (i{width} {bits} to {})", self.ty),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name())
    }
}
