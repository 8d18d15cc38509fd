//! GlobalISel's low-level types.

use std::fmt;

use crate::ir::DataLayout;

/// What a type says about its scalars beside their width. Before LLVM 23 it says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ScalarKind {
    Any,
    Integer,
    Float,
    BFloat,
}

const PREFIXES: [(ScalarKind, &str); 4] =
    [(ScalarKind::Any, "s"), (ScalarKind::Integer, "i"), (ScalarKind::Float, "f"), (ScalarKind::BFloat, "bf")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Llt {
    /// `None` for a scalar or a pointer. For a scalable vector, the least number.
    pub elements: Option<u32>,
    pub scalable: bool,
    pub element_bits: u32,
    pub kind: ScalarKind,
    /// For pointers and vectors of them.
    pub address_space: Option<u32>,
}

impl Llt {
    pub fn scalar(bits: u32) -> Llt {
        Llt { elements: None, scalable: false, element_bits: bits, kind: ScalarKind::Any, address_space: None }
    }

    pub fn pointer(address_space: u32, layout: DataLayout) -> Llt {
        Llt { address_space: Some(address_space), ..Llt::scalar(layout.pointer_bits(address_space)) }
    }

    /// Reads `s32`, `f32`, `p1`, `<2 x s16>` or `<vscale x 1 x s8>`.
    pub fn parse(text: &str, layout: DataLayout) -> Option<Llt> {
        let element = |word: &str| {
            let (prefix, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
            let number = digits.parse().ok()?;
            let scalar =
                PREFIXES.iter().find(|row| row.1 == prefix).map(|row| Llt { kind: row.0, ..Llt::scalar(number) });
            if prefix == "p" { Some(Llt::pointer(number, layout)) } else { scalar }
        };
        let Some(vector) = text.strip_prefix('<') else { return element(text) };
        let (count, last) = vector.strip_suffix('>')?.rsplit_once('x')?;
        let least = count.trim().strip_prefix("vscale").and_then(|rest| rest.trim_start().strip_prefix('x'));
        let elements = Some(least.unwrap_or(count).trim().parse().ok()?);
        Some(Llt { elements, scalable: least.is_some(), ..element(last.trim())? })
    }

    /// For a scalable vector, the least size.
    pub fn bits(self) -> u64 {
        u64::from(self.elements.unwrap_or(1)) * u64::from(self.element_bits)
    }

    pub fn is_vector(self) -> bool {
        self.elements.is_some()
    }

    pub fn holds_pointers(self) -> bool {
        self.address_space.is_some()
    }

    pub fn element(self) -> Llt {
        Llt { elements: None, scalable: false, ..self }
    }

    pub fn same_shape(self, other: Llt) -> bool {
        (self.elements, self.scalable) == (other.elements, other.scalable)
    }
}

impl fmt::Display for Llt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.elements, self.address_space) {
            (Some(count), _) => {
                write!(f, "<{}{count} x {}>", if self.scalable { "vscale x " } else { "" }, self.element())
            }
            (None, Some(space)) => write!(f, "p{space}"),
            (None, None) => write!(f, "{}{}", PREFIXES[self.kind as usize].1, self.element_bits),
        }
    }
}
