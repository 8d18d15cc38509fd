//! Element widths, group sizes and policies.

/// The AVL immediate that asks for as many elements as fit.
pub(crate) const VLMAX: i64 = -1;

/// An element width. Its number is the logarithm that a pseudo's SEW operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sew {
    E8 = 3,
    E16,
    E32,
    E64,
}

impl Sew {
    pub const ALL: [Sew; 4] = [Sew::E8, Sew::E16, Sew::E32, Sew::E64];

    pub fn from_log2(log2: i64) -> Option<Sew> {
        Sew::ALL.get(usize::try_from(log2.checked_sub(3)?).ok()?).copied()
    }

    pub const fn log2(self) -> i64 {
        self as i64
    }

    pub const fn bits(self) -> u32 {
        1 << self as u32
    }

    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }
}

/// The size of a register group. Its number is the logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lmul {
    Mf8 = -3,
    Mf4,
    Mf2,
    M1,
    M2,
    M4,
    M8,
}

impl Lmul {
    pub const ALL: [Lmul; 7] = [Lmul::Mf8, Lmul::Mf4, Lmul::Mf2, Lmul::M1, Lmul::M2, Lmul::M4, Lmul::M8];

    pub fn from_log2(log2: i64) -> Option<Lmul> {
        Lmul::ALL.get(usize::try_from(log2.checked_add(3)?).ok()?).copied()
    }

    pub const fn log2(self) -> i64 {
        self as i64
    }

    /// How many registers a group occupies.
    pub fn registers(self) -> u32 {
        1 << self.log2().max(0)
    }
}

/// SEW and LMUL together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VType {
    pub sew: Sew,
    pub lmul: Lmul,
}

impl VType {
    pub fn all() -> impl Iterator<Item = VType> + Clone {
        Sew::ALL.into_iter().flat_map(|sew| Lmul::ALL.map(|lmul| VType { sew, lmul }))
    }

    /// The logarithm of SEW / LMUL. Types that agree in it have the same number of elements.
    pub fn ratio_log2(self) -> i64 {
        self.sew.log2() - self.lmul.log2()
    }

    pub fn vlmax(self, vlen: u32) -> u32 {
        vlen >> self.ratio_log2()
    }

    /// The type with as many elements of another width.
    pub fn with_sew(self, sew: Sew) -> Option<VType> {
        Some(VType { sew, lmul: Lmul::from_log2(sew.log2() - self.ratio_log2())? })
    }

    /// Reads the `vtype` register's layout. `None` for a reserved encoding.
    pub fn decode(bits: u64) -> Option<(VType, Policy)> {
        let sew = Sew::from_log2((bits >> 3 & 7) as i64 + 3)?;
        let lmul = Lmul::from_log2((bits as i64) << 61 >> 61)?;
        (bits >> 8 == 0).then(|| (VType { sew, lmul }, Policy::from_operand((bits >> 6) as i64)))
    }

    /// The immediate of a `vsetvli`.
    pub fn encode(self, policy: Policy) -> i64 {
        policy.operand() << 6 | (self.sew.log2() - 3) << 3 | self.lmul.log2() & 7
    }
}

/// Which of the elements that an instruction does not compute may be overwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub tail_agnostic: bool,
    pub mask_agnostic: bool,
}

impl Policy {
    pub fn from_operand(operand: i64) -> Policy {
        Policy { tail_agnostic: operand & 1 != 0, mask_agnostic: operand & 2 != 0 }
    }

    pub fn operand(self) -> i64 {
        i64::from(self.tail_agnostic) | i64::from(self.mask_agnostic) << 1
    }
}
