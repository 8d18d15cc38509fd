//! Virtual registers.

use super::{Function, Llt, Reg, Text};
use crate::target::RegClass;

/// A virtual register of one [`Function`](super::Function).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
super::public_index!(VReg, "vreg");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VRegName {
    Number(u32),
    Named(Text),
}

/// What stands after the colon in `%0:gpr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    /// The text never says. llc refuses that.
    Missing,
    Class(RegClass),
    /// A GlobalISel register bank.
    Bank(&'static str),
    /// `_`: a generic register without a bank.
    Generic,
}

#[derive(Clone, Debug)]
pub struct VRegData {
    pub(crate) name: VRegName,
    pub(crate) constraint: Constraint,
    /// The GlobalISel type, such as `<2 x s16>`.
    pub(crate) ty: Option<Llt>,
    /// Whether it is listed under `registers:`. One with a hint or flags always is.
    pub(crate) declared: bool,
    /// `preferred-register`.
    pub(crate) hint: Option<Reg>,
    /// The target's flags, such as `WWM_REG`, separated by commas.
    pub(crate) flags: Option<Text>,
}

impl VRegData {
    pub(crate) fn new(name: VRegName, constraint: Constraint) -> VRegData {
        VRegData { name, constraint, ty: None, declared: false, hint: None, flags: None }
    }

    pub(crate) fn class(&self) -> Option<RegClass> {
        match self.constraint {
            Constraint::Class(class) => Some(class),
            _ => None,
        }
    }
}

impl Function {
    /// The register's GlobalISel type.
    pub(crate) fn llt(&self, reg: VReg) -> Option<Llt> {
        self[reg].ty
    }
}
