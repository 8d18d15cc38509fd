//! Gives registers their slots, and operands their values.

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::Physical;
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::copies::Copier;
use crate::interp::inputs::live_ins;
use crate::interp::symbols::Relocation;
use crate::isa::amdgpu::{Bank, Place, Role};
use crate::mir::{Function, Inst, InstData, Operand, Reg, RegFlags, RegOperand, TargetFlag, VReg};
use crate::semantics::low_bits;

/// What a relocation leaves in a literal. The program counter is always 0 after `S_GETPC_B64`.
pub fn relocate(function: &Function, inst: Inst, symbol: &Relocation) -> Option<u64> {
    use TargetFlag::*;
    let address = match symbol.flag {
        Some(AmdgpuGotprel | AmdgpuGotprel32Lo | AmdgpuGotprel32Hi | AmdgpuGotprel64) => symbol.got_entry?,
        None | Some(AmdgpuRel32Lo | AmdgpuRel32Hi | AmdgpuRel64 | AmdgpuAbs32Lo | AmdgpuAbs32Hi | AmdgpuAbs64) => {
            symbol.address?
        }
        Some(_) => return None,
    };
    // The literal is 4 bytes into its instruction, and each instruction since `S_GETPC_B64` has 4 more.
    let earlier = std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst));
    let between = earlier.take(4).position(|inst| function.opcode_name(inst).starts_with("S_GETPC_B64"));
    let relative = address.wrapping_sub(4 + 4 * between.unwrap_or(0) as u64);
    Some(match symbol.flag {
        _ if function.opcode_name(inst).starts_with("G_") => address,
        _ if function.opcode_name(inst).starts_with("SI_PC_ADD_REL_OFFSET") => address,
        Some(AmdgpuAbs64) => address,
        Some(AmdgpuRel64 | AmdgpuGotprel64) => relative,
        Some(AmdgpuRel32Lo | AmdgpuGotprel32Lo) => relative & low_bits(32),
        Some(AmdgpuRel32Hi | AmdgpuGotprel32Hi | AmdgpuAbs32Hi) => address >> 32,
        _ => address & low_bits(32),
    })
}

impl Decoder<'_> {
    /// Numbers the physical vector dwords in ascending order, which keeps each tuple together.
    pub(super) fn place_physical_registers(&mut self) {
        let mut used = [false; Place::TOTAL];
        used[usize::from(Place::VCC)..=usize::from(Place::SCC)].fill(true);
        for always in [Loc::MODE.slot(), Place::SP.into(), Place::M0.into()] {
            used[always] = true;
        }
        let (function, exec) = (self.function, self.isa.masks.exec);
        for operand in function.all_insts().flat_map(|inst| function[inst].regs()) {
            if let Some(place) = operand.reg.phys().filter(|&reg| reg != exec).and_then(|reg| self.isa.place(reg)) {
                used[place.dword_numbers()].fill(true);
            }
        }
        let preloaded = function.info().arguments.iter().filter(|_| self.env.selection.is_some());
        preloaded
            .filter_map(|argument| self.isa.place(argument.reg?))
            .for_each(|place| used[place.dword_numbers()].fill(true));
        // The results of a shader whose return has become the end of an empty block may be named nowhere else.
        if function.blocks().last().is_some_and(|&last| function.first_inst(last).is_none()) {
            live_ins(function)
                .filter_map(|reg| self.isa.place(reg))
                .for_each(|place| used[place.dword_numbers()].fill(true));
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
            self.program.has_virtuals = true;
            let Some(class) = self.function[reg].class() else {
                let (file, bits) = self.generic_place(reg)?;
                self.program.virtuals[reg] = Some(self.allocate(file, bits));
                return self.program.virtuals[reg];
            };
            let bits = self.isa.target.class_bits(class).max(16);
            self.program.virtuals[reg] = Some(match self.isa.class_bank(class)? {
                Bank::Sgpr => self.allocate(File::Scalar, bits),
                Bank::Boolean => self.allocate(File::Boolean, self.isa.masks.lanes),
                Bank::Vgpr | Bank::Agpr | Bank::AnyVector => self.allocate(File::Vector, bits),
            });
        }
        self.program.virtuals[reg]
    }

    pub(super) fn loc(&mut self, operand: &RegOperand) -> Option<Loc> {
        if let Reg::Virt(reg) = operand.reg {
            self.virtual_loc(reg)?;
        }
        self.program.loc(self.isa, operand)
    }

    pub(super) fn read(&mut self, operand: &RegOperand) -> Option<Src> {
        if let Reg::Virt(reg) = operand.reg {
            self.virtual_loc(reg)?;
        }
        self.program.source(self.isa, operand)
    }

    pub(super) fn value(&mut self, operand: &Operand) -> Option<Src> {
        match operand {
            Operand::Reg(reg) => self.read(reg),
            _ => self.env.constant(operand).map(Src::Const),
        }
    }

    /// A register that the opcode reads implicitly. Its operand may say that it is undefined.
    pub(super) fn implicit(&self, decoded: Decoded, loc: Loc) -> Src {
        let is_there = |used: &RegOperand| {
            self.program.loc(self.isa, used).is_some_and(|own| (own.file, own.offset) == (loc.file, loc.offset))
        };
        let is_undefined =
            decoded.data.uses().any(|used| used.has(RegFlags::UNDEF) && used.is_implicit() && is_there(used));
        if is_undefined { Src::Stale(loc) } else { Src::Reg(loc) }
    }

    pub(super) fn src(&mut self, decoded: Decoded, role: Role) -> Option<Src> {
        // A far branch adds up the address of its block's only successor, and nothing else reads that.
        let function = self.function;
        let is_far_branch = || {
            let last = function.block_of(decoded.inst).and_then(|block| function.last_inst(block));
            last.is_some_and(|last| function.opcode_name(last) == "S_SETPC_B64")
        };
        self.value(decoded.operand(role)?).or_else(|| is_far_branch().then_some(Src::Garbage))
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
