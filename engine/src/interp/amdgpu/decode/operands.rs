//! Gives registers their slots, and operands their values.

use std::hash::BuildHasher;

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Physical, Program};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::isa::amdgpu::{Bank, Half, Isa, Place, Role};
use crate::isa::low_bits;
use crate::mir::{InstData, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::target::PhysReg;

/// The high dword of the address of a symbol's entry in the global offset table, and of any other symbol.
pub const GOT: u64 = 0x607;
const SYMBOLS: u64 = 0x608;

/// Where a physical register is, if the program has slots for it.
pub fn locate(isa: &Isa, program: &Program, reg: PhysReg) -> Option<Loc> {
    let place = isa.place(reg)?;
    let numbers = place.dword_numbers();
    let at = program.physical.binary_search_by_key(&numbers.start, |dword| dword.number).ok()?;
    program.physical.get(at + numbers.len() - 1).filter(|last| last.number == numbers.end - 1)?;
    let whole = Loc { bits: 32 * u32::from(place.dwords), ..program.physical[at].loc };
    Some(place.half.map_or(whole, |half| whole.part(if half == Half::High { 16 } else { 0 }, 16)))
}

pub(super) fn name_hash(name: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(name)
}

/// The name and the offset in an operand such as `target-flags(amdgpu-rel32-lo) @g + 4`.
pub(super) fn symbol(text: &str) -> Option<(&str, i64)> {
    let named = &text[text.find(['@', '&'])?..];
    let offset = |sign: &str| named.rsplit_once(sign).and_then(|(name, digits)| Some((name, digits.parse().ok()?)));
    Some(
        offset(" + ")
            .or_else(|| offset(" - ").map(|(name, by): (_, i64)| (name, by.wrapping_neg())))
            .unwrap_or((named, 0)),
    )
}

/// Each symbol has an address of its own. The program counter is always 0.
pub(super) fn symbol_address(text: &str) -> Option<u64> {
    let (name, offset) = symbol(text)?;
    let high = if text.contains("gotprel") { GOT } else { SYMBOLS };
    Some((high << 32 | name_hash(name) & 0x7fff_0000).wrapping_add_signed(offset))
}

/// What a relocation leaves in a 32-bit literal.
fn relocated(text: &str) -> Option<u64> {
    /// `S_GETPC_B64` gives the address of the next instruction, whose literal is this far on.
    const LITERAL_DISTANCE: u64 = 4;
    let address = symbol_address(text)?;
    let adjusted = if text.contains("rel32-lo)") { address.wrapping_sub(LITERAL_DISTANCE) } else { address };
    Some(if text.contains("-hi)") { address >> 32 } else { adjusted & low_bits(32) })
}

impl Decoder<'_> {
    /// Numbers the physical vector dwords in ascending order, which keeps each tuple together.
    pub(super) fn place_physical_registers(&mut self) {
        let mut used = [false; Place::TOTAL];
        used[usize::from(Place::VCC)..=usize::from(Place::SCC)].fill(true);
        let (function, exec) = (self.function, self.isa.masks.exec);
        for operand in function.all_insts().flat_map(|inst| function[inst].regs()) {
            if let Some(place) = operand.reg.phys().filter(|&reg| reg != exec).and_then(|reg| self.isa.place(reg)) {
                used[place.dword_numbers()].fill(true);
            }
        }
        for number in (0..Place::TOTAL).filter(|&number| used[number]) {
            let is_scalar = number < usize::from(Place::SCALARS);
            let loc = if is_scalar { Loc::scalar(number as u16, 32) } else { self.allocate(File::Vector, 32) };
            self.program.physical.extend(self.isa.dword(number).map(|reg| Physical { reg, number, loc }));
        }
    }

    pub(super) fn allocate(&mut self, file: File, bits: u32) -> Loc {
        let program = &mut self.program;
        let slots = if file == File::Vector { &mut program.vector_slots } else { &mut program.scalar_slots };
        let loc = Loc { file, offset: 32 * *slots as u32, bits };
        *slots = loc.slots().end;
        loc
    }

    fn virtual_loc(&mut self, reg: VReg) -> Option<Loc> {
        if self.program.virtuals[reg].is_none() {
            let class = self.function[reg].class()?;
            let bits = self.isa.target.class_bits(class).max(16);
            self.program.virtuals[reg] = Some(match self.isa.class_bank(class)? {
                Bank::Sgpr => self.allocate(File::Scalar, bits),
                Bank::Boolean => self.allocate(File::Boolean, self.isa.masks.lanes),
                Bank::Vgpr | Bank::Agpr | Bank::AnyVector => self.allocate(File::Vector, bits),
            });
            self.program.has_virtuals = true;
        }
        self.program.virtuals[reg]
    }

    pub(super) fn loc(&mut self, operand: &RegOperand) -> Option<Loc> {
        let whole = match operand.reg {
            Reg::None => return None,
            Reg::Phys(reg) => locate(self.isa, &self.program, reg)?,
            Reg::Virt(reg) => self.virtual_loc(reg)?,
        };
        operand.sub.map_or(Some(whole), |sub| self.sub_loc(whole, sub))
    }

    pub(super) fn sub_loc(&self, whole: Loc, sub: crate::target::SubRegIdx) -> Option<Loc> {
        let bits = self.isa.target.sub_bits(sub);
        (!bits.is_empty() && bits.end <= whole.bits).then(|| whole.part(bits.start, bits.end - bits.start))
    }

    pub(super) fn read(&mut self, operand: &RegOperand) -> Option<Src> {
        let loc = self.loc(operand)?;
        Some(match operand.reg {
            Reg::Phys(_) if loc.file == File::Scalar && loc.slot() == usize::from(Place::NULL) => Src::Const(0),
            Reg::Phys(_) if operand.has(RegFlags::UNDEF) => Src::Stale(loc),
            _ if operand.has(RegFlags::UNDEF) => Src::Garbage,
            _ => Src::Reg(loc),
        })
    }

    pub(super) fn value(&mut self, operand: &Operand) -> Option<Src> {
        match *operand {
            Operand::Reg(ref reg) => self.read(reg),
            Operand::Imm(value) => Some(Src::Const(value as u64)),
            Operand::Frame(object) => self.program.frame.address(object).map(Src::Const),
            Operand::Opaque(text) => relocated(&self.function[text]).map(Src::Const),
            _ => None,
        }
    }

    pub(super) fn src(&mut self, decoded: Decoded, role: Role) -> Option<Src> {
        self.value(decoded.operand(role)?)
    }

    /// A source that the wave has once.
    pub(super) fn scalar_src(&mut self, decoded: Decoded, role: Role) -> Option<Src> {
        self.src(decoded, role).filter(|src| !src.is_in(File::Vector))
    }

    pub(super) fn dst(&mut self, decoded: Decoded, role: Role, file: File) -> Option<Loc> {
        let loc = self.loc(decoded.operand(role)?.reg()?)?;
        ((loc.file == File::Vector) == (file == File::Vector)).then_some(loc)
    }

    pub(super) fn mask_dst(&mut self, decoded: Decoded) -> Option<Loc> {
        Some(self.dst(decoded, Role::MaskDst, File::Scalar)?.part(0, self.isa.masks.lanes))
    }

    /// After `undef %0.sub0 = ...`, the parts of `%0` that the instruction does not write are undefined.
    pub(super) fn forget_other_parts(&mut self, data: &InstData) -> Option<()> {
        for def in data.defs().filter(|def| def.sub.is_some() && def.has(RegFlags::UNDEF)) {
            let whole = self.virtual_loc(def.reg.virt()?)?;
            let target = self.isa.target;
            let is_written = |bit| {
                let mut parts = data.defs().filter(|other| other.reg == def.reg);
                parts.any(|other| other.sub.is_none_or(|sub| target.sub_bits(sub).contains(&bit)))
            };
            for (from, dword) in whole.pieces(32) {
                match (is_written(from), is_written(from + 16) || dword.bits < 32) {
                    (false, false) => self.copy(dword, Src::Garbage),
                    (false, true) => self.copy(dword.part(0, 16), Src::Garbage),
                    (true, false) => self.copy(dword.part(16, 16), Src::Garbage),
                    (true, true) => {}
                }
            }
        }
        Some(())
    }
}
