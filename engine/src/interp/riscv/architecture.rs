//! What the names of a target's registers mean, and what its features say about them.

use std::ops::Range;

use super::registers::{F0, FFLAGS, FRM, Place, Slot, VL, VLENB, VTYPE, VXRM};
use crate::isa::riscv::{Isa, VectorUnit, xlen};
use crate::mir::Reg;
use crate::target::{PerTarget, PhysReg, Target};

/// The lengths that the vector extension allows for 64-bit elements.
const VLENS: Range<u32> = 64..65536;

pub(super) struct Architecture {
    physical: Vec<Option<Place>>,
    /// The place of each class's first member, which has the size of them all.
    pub classes: Vec<Option<Place>>,
    /// `$xN`, then `$fN_d`.
    pub scalars: Vec<PhysReg>,
    pub singles: Vec<PhysReg>,
    pub vectors: Vec<PhysReg>,
    pub unit: VectorUnit,
    pub xlen: u32,
    /// The width of a floating-point register, or 0.
    pub float_bits: u32,
    /// Whether the base set has only 16 integer registers.
    pub is_embedded: bool,
    /// Whether every access is ordered as by Ztso.
    pub has_total_store_order: bool,
    /// One bit for each integer register that a `reserve-xN` feature takes from the compiler.
    user_reserved: u32,
    least_vlen: u32,
}

impl Architecture {
    pub fn of(target: Target) -> &'static Architecture {
        static CACHE: PerTarget<Architecture> = PerTarget::new();
        CACHE.get(target, Architecture::new)
    }

    fn new(target: Target) -> Architecture {
        let bank = |prefix, suffix| (0..32).filter_map(move |number| target.reg(&format!("{prefix}{number}{suffix}")));
        let mut physical = vec![None; target.reg_count()];
        let views = [
            ("x", "", 0, 64),
            ("x", "_w", 0, 32),
            ("x", "_h", 0, 16),
            ("f", "_d", F0, 64),
            ("f", "_f", F0, 32),
            ("f", "_h", F0, 16),
        ];
        for (prefix, suffix, first, bits) in views {
            for (slot, reg) in (first..).zip(bank(prefix, suffix)) {
                physical[reg.index()] = Some(Place::Scalar { slot, bits });
            }
        }
        for (name, slot) in
            [("vl", VL), ("vtype", VTYPE), ("vxrm", VXRM), ("frm", FRM), ("vlenb", VLENB), ("fflags", FFLAGS)]
        {
            if let Some(reg) = target.reg(name) {
                physical[reg.index()] = Some(Place::Scalar { slot, bits: 64 });
            }
        }
        for slot in (0..F0).step_by(2) {
            // The pair that starts at `$x0` is all zeros.
            let (name, place) = match slot {
                0 => ("x0_pair".into(), Place::Scalar { slot, bits: 64 }),
                _ => (format!("x{slot}_x{}", slot + 1), Place::Run { slot, count: 2 }),
            };
            target.reg(&name).into_iter().for_each(|reg| physical[reg.index()] = Some(place));
        }
        let vectors: Vec<_> = bank("v", "").collect();
        let units: Vec<_> = vectors.iter().flat_map(|&reg| target.units(reg)).collect();
        for reg in target.regs() {
            if let Some(first) = target.units(reg).next().and_then(|unit| units.iter().position(|&other| other == unit))
            {
                physical[reg.index()] = Some(Place::Vector { first, count: target.units(reg).count() });
            }
        }
        let (unit, xlen) = (Isa::of(target).unit, xlen(target));
        let promised = (6..=16).map(|log2| 1 << log2).take_while(|vlen| target.has_feature(&format!("zvl{vlen}b")));
        // The pair that starts at `$x0` is not like the other members of its class.
        let typical_member = |class| {
            let mut places = target.class_members(class).map(|reg| physical[reg.index()]);
            let first = places.next()?;
            places.next().flatten().filter(|second| matches!(second, Place::Run { .. })).or(first)
        };
        Architecture {
            classes: target.classes().map(typical_member).collect(),
            physical,
            scalars: bank("x", "").chain(bank("f", "_d")).collect(),
            singles: bank("f", "_f").collect(),
            vectors,
            unit: if unit.elen.is_some() { unit } else { VectorUnit::FULL },
            xlen,
            float_bits: [("d", 64), ("f", 32)].into_iter().find(|row| target.has_feature(row.0)).map_or(0, |row| row.1),
            is_embedded: target.has_feature("e"),
            has_total_store_order: target.has_feature("ztso") || target.has_feature("experimental-ztso"),
            user_reserved: (0..32)
                .map(|number| u32::from(target.has_feature(&format!("reserve-x{number}"))) << number)
                .sum(),
            least_vlen: promised.last().unwrap_or(VLENS.start),
        }
    }

    /// The vector length nearest to `wanted` that the target's features allow.
    pub fn vlen(&self, wanted: u32) -> u32 {
        wanted.max(self.least_vlen).min(VLENS.end).next_power_of_two()
    }

    pub fn is_kept_by_user(&self, slot: Slot) -> bool {
        slot < F0 && self.user_reserved >> slot & 1 != 0
    }

    pub fn place(&self, reg: PhysReg) -> Option<Place> {
        self.physical[reg.index()]
    }

    /// The slot of a physical scalar register.
    pub fn slot(&self, reg: Reg) -> Option<Slot> {
        if let Place::Scalar { slot, .. } = self.place(reg.phys()?)? { Some(slot) } else { None }
    }
}
