//! Which register file a class or a physical register belongs to, and where in it.

use super::Isa;
use crate::mir::{Function, Reg};
use crate::target::{NamedMask, PhysReg, RegClass, SubRegIdx, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bank {
    /// With exec, `$vcc`, `$m0`, SCC and the other registers that a wave has once.
    Sgpr,
    Vgpr,
    Agpr,
    /// The `av` classes: a VGPR or an AGPR.
    AnyVector,
    /// `vreg_1`: a boolean in each lane.
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Low,
    High,
}

/// A physical register as a run of dwords in its bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub bank: Bank,
    pub first: u16,
    pub dwords: u8,
    pub half: Option<Half>,
}

impl Place {
    /// The stack and frame pointers of the calling convention.
    pub const SP: u16 = 32;
    pub const FP: u16 = 33;
    /// The registers after `$sgpr105`. The numbers are ours.
    pub const VCC: u16 = 106;
    pub const EXEC: u16 = 108;
    pub const SCC: u16 = 110;
    pub const NULL: u16 = 111;
    /// The last that a call may clobber.
    pub const M0: u16 = 113;
    /// `$fp_reg`, which stands in until instruction selection has finished.
    pub const UNASSIGNED_FP: u16 = 118;
    /// How many dwords the scalar bank has, and each of the other two.
    pub const SCALARS: u16 = Place::VCC + SPECIAL.len() as u16;
    pub const VECTORS: u16 = 256;
    /// How many dwords all banks have.
    pub const TOTAL: usize = (Place::SCALARS + 2 * Place::VECTORS) as usize;

    /// The positions of its dwords among those of all banks.
    pub fn dword_numbers(self) -> std::ops::Range<usize> {
        let base = match self.bank {
            Bank::Sgpr => 0,
            Bank::Agpr => Place::SCALARS + Place::VECTORS,
            _ => Place::SCALARS,
        };
        let first = usize::from(base + self.first);
        first..first + usize::from(self.dwords)
    }
}

/// A register's position decides its value in each start state, so a stored seed needs the positions to stay.
const SPECIAL: [&str; 14] = [
    "vcc_lo",
    "vcc_hi",
    "exec_lo",
    "exec_hi",
    "scc",
    "sgpr_null",
    "sgpr_null_hi",
    "m0",
    "mode",
    "flat_scr_lo",
    "flat_scr_hi",
    "",
    "fp_reg",
    "ttmp2",
];

pub(super) struct Registers {
    class_banks: Vec<Option<Bank>>,
    /// The registers of up to 32 bits, sorted.
    leaves: Vec<(PhysReg, Place)>,
    /// By [`Place::dword_numbers`].
    dwords: Vec<Option<PhysReg>>,
    sub0: Option<SubRegIdx>,
    conventions: [Option<NamedMask>; 2],
}

impl Registers {
    pub fn new(target: Target) -> Registers {
        let numbered = |prefix, count| (0..count).map(move |number| format!("{prefix}{number}"));
        let banks: [(Bank, Vec<String>); 3] = [
            (Bank::Sgpr, numbered("sgpr", Place::VCC).chain(SPECIAL.map(String::from)).collect()),
            (Bank::Vgpr, numbered("vgpr", Place::VECTORS).collect()),
            (Bank::Agpr, numbered("agpr", Place::VECTORS).collect()),
        ];
        let (mut leaves, mut dwords) = (Vec::new(), vec![None; Place::TOTAL]);
        for (bank, names) in banks {
            for (reg, first) in names.iter().zip(0..).filter_map(|(name, first)| Some((target.reg(name)?, first))) {
                let whole = Place { bank, first, dwords: 1, half: None };
                leaves.push((reg, whole));
                dwords[whole.dword_numbers().start] = Some(reg);
                leaves.extend(target.sub_regs(reg).map(|(index, part)| {
                    let half = if target.sub_bits(index).start == 0 { Half::Low } else { Half::High };
                    (part, Place { half: Some(half), ..whole })
                }));
            }
        }
        // Instruction selection ends by renaming it to the real stack pointer.
        let stack_pointer = Place { bank: Bank::Sgpr, first: Place::SP, dwords: 1, half: None };
        leaves.extend(target.reg("sp_reg").map(|reg| (reg, stack_pointer)));
        leaves.sort_unstable_by_key(|leaf| leaf.0);
        let class_banks = target.classes().map(|class| bank_named(target.class_name(class))).collect();
        let conventions = ["csr_amdgpu", "csr_amdgpu_si_gfx"].map(|name| target.mask(name));
        Registers { class_banks, leaves, dwords, sub0: target.sub_index("sub0"), conventions }
    }

    fn leaf(&self, reg: PhysReg) -> Option<Place> {
        self.leaves.binary_search_by_key(&reg, |leaf| leaf.0).ok().map(|at| self.leaves[at].1)
    }
}

fn bank_named(class: &str) -> Option<Bank> {
    match class.split('_').next()? {
        _ if class == "vreg_1" => Some(Bank::Boolean),
        "vgpr" | "vreg" | "vregorlds" => Some(Bank::Vgpr),
        "agpr" | "areg" => Some(Bank::Agpr),
        "av" => Some(Bank::AnyVector),
        "vs" => None,
        _ => Some(Bank::Sgpr),
    }
}

impl Isa {
    /// `None` for the `vs` classes of operands that take a VGPR or an SGPR.
    pub fn class_bank(&self, class: RegClass) -> Option<Bank> {
        self.registers.class_banks[class.index()]
    }

    pub fn bank(&self, function: &Function, reg: Reg) -> Option<Bank> {
        match reg {
            Reg::None => None,
            Reg::Phys(reg) => self.place(reg).map(|place| place.bank),
            Reg::Virt(reg) => self.class_bank(function[reg].class()?),
        }
    }

    /// The 32-bit register with one of [`Place::dword_numbers`].
    pub fn dword(&self, number: usize) -> Option<PhysReg> {
        self.registers.dwords[number]
    }

    /// Whether a function must preserve `reg`, whichever of the common calling conventions it has.
    pub fn is_callee_saved(&self, reg: PhysReg) -> bool {
        // The masks also list the constant registers.
        !self.target.is_constant(reg)
            && self
                .registers
                .conventions
                .iter()
                .all(|mask| mask.is_some_and(|mask| self.target.mask_preserves(mask, reg)))
    }

    /// `None` for a register that is not modelled, such as a trap handler's.
    pub fn place(&self, reg: PhysReg) -> Option<Place> {
        self.registers.leaf(reg).or_else(|| {
            let first = self.target.sub_reg(reg, self.registers.sub0?)?;
            let dwords = self.target.units(reg).count() / self.target.units(first).count().max(1);
            let place = Place { dwords: dwords as u8, ..self.registers.leaf(first)? };
            let limit = if place.bank == Bank::Sgpr { Place::SCALARS } else { Place::VECTORS };
            (place.first + u16::from(place.dwords) <= limit).then_some(place)
        })
    }
}
