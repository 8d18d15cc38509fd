//! Control flow, calls, and moves between lanes.

use rustc_hash::FxHashSet;

use super::{Decoded, Decoder, Phis};
use crate::interp::amdgpu::program::Action;
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::atomics::Order;
use crate::interp::backend::Op;
use crate::interp::copies::Copier;
use crate::interp::env::Released;
use crate::interp::start::hash_of;
use crate::isa::amdgpu::{Chips, Condition, Control, Kind, Role};
use crate::mir::{Block, Inst, Operand};

/// What the start of a block has done for its instructions.
#[derive(Default)]
pub(super) struct Entered {
    /// Each `SI_END_CF` that has turned its lanes on.
    pub restored: FxHashSet<Inst>,
    /// The exec that the block came in with, kept for its `SI_ELSE`.
    pub exec: Option<Loc>,
}

impl<'f> Decoder<'f> {
    /// LLVM lowers `SI_END_CF` and the first half of `SI_ELSE` at the start of their block, wherever
    /// they stand, unless the block computes the mask.
    pub(super) fn enter(&mut self, block: Block, phis: &Phis) -> Entered {
        let is_scalar = |phi: &(Loc, Loc)| phi.0.file == File::Scalar;
        let arriving = || phis.arriving[block].iter().copied();
        arriving().filter(is_scalar).for_each(|(dst, temporary)| self.copy(dst, Src::Reg(temporary)));
        let mut entered = Entered::default();
        let function = self.function;
        let body = function.insts(block).filter(|&inst| !function.is_phi(inst));
        let (mut unscanned, mut defined) = (body.clone(), FxHashSet::default());
        let mut computes_mask = |end: Decoded| {
            let before = unscanned.by_ref().take_while(|&inst| inst != end.inst);
            defined.extend(before.flat_map(|inst| function[inst].defs()).map(|def| def.reg));
            end.data.reg(0).is_some_and(|mask| defined.contains(&mask.reg))
        };
        for (position, inst) in body.enumerate() {
            self.enter_generic(inst, &mut entered);
            let Some(decoded) = self.decoded(inst) else { continue };
            let mask = match decoded.form.row.kind {
                Kind::Control(Control::Else) => {
                    let saved = self.allocate(File::Scalar, self.isa.masks.lanes);
                    self.copy(saved, Src::Reg(self.exec()));
                    entered.exec = Some(saved);
                    Role::MaskSrc
                }
                Kind::Control(Control::EndCf) if !computes_mask(decoded) => {
                    entered.restored.insert(inst);
                    Role::MaskSrc
                }
                // PHIs belong after a lowered restore too. Doing that twice changes nothing.
                _ if position == 0 && self.is_lowered_restore(decoded) => Role::Src(1),
                _ => continue,
            };
            // Without a mask, the instruction itself has no model.
            if let Some(mask) = self.scalar_src(decoded, mask) {
                self.emit(Action::Restore(mask));
            }
        }
        arriving().filter(|phi| !is_scalar(phi)).for_each(|(dst, temporary)| self.copy(dst, Src::Reg(temporary)));
        entered
    }

    fn is_lowered_restore(&self, decoded: Decoded) -> bool {
        let is_exec = |index| decoded.data.reg(index).is_some_and(|operand| operand.reg == self.isa.masks.exec.into());
        decoded.data.opcode == self.isa.masks.or && is_exec(0) && is_exec(1)
    }

    pub(super) fn control(&mut self, decoded: Decoded<'f>, control: Control, entered: &Entered) -> Option<Op> {
        match control {
            Control::If | Control::Else | Control::IfBreak | Control::Loop | Control::EndCf => {
                self.structured(decoded, control, entered)?;
                self.clobber_scc();
            }
            Control::Branch(condition) => {
                if [Loc::SCC, self.vcc()].iter().any(|&flag| self.implicit(decoded, flag) != Src::Reg(flag)) {
                    self.emit(Action::Forbidden("a branch depends on undefined bits"));
                }
                self.emit(Action::Branch(condition, self.target(decoded)?));
            }
            Control::EndProgram => return Some(Op::End),
            Control::Return | Control::TailCall | Control::Call => {
                self.program.returns |= control != Control::Call;
                let position = |role| decoded.form.position(role).map(|position| position as u8);
                let (symbol, address) = (position(Role::Callee), position(Role::Src(0)));
                let call = Op::Call { symbol, address, is_tail: control == Control::TailCall };
                return Some(if control == Control::Return { Op::Return } else { call });
            }
            Control::Probe if decoded.data.regs().next().is_some() => return Some(Op::Probe),
            Control::SymbolAddress => {
                let address = self.src(decoded, Role::Callee)?;
                let dst = self.dst(decoded, Role::Dst, File::Scalar)?;
                self.copy(dst, address);
                self.clobber_scc();
            }
            Control::ProgramCounter => {
                let dst = self.dst(decoded, Role::Dst, File::Scalar)?;
                self.copy(dst, Src::Const(0));
            }
            Control::ReadFirstLane | Control::ReadLane | Control::RestoreFromLane => {
                self.read_lane(decoded, control)?
            }
            Control::WriteLane | Control::SpillToLane => self.write_lane(decoded, control)?,
            Control::Swap => {
                let (a, b) = (self.src(decoded, Role::Src(0))?, self.src(decoded, Role::Src(1))?);
                let first = self.dst(decoded, Role::Dst, File::Vector)?;
                let second = self.dst(decoded, Role::SecondDst, File::Vector)?;
                let held = self.allocate(File::Vector, first.bits);
                [(held, b), (first, a), (second, Src::Reg(held))]
                    .into_iter()
                    .for_each(|(dst, src)| self.copy(dst, src));
            }
            Control::WholeWaveCopy => {
                let (dst, src) = (self.dst(decoded, Role::Dst, File::Vector)?, self.src(decoded, Role::Src(0))?);
                self.copy_all_lanes(dst, src)?;
            }
            Control::CallFrame => self.clobber_scc(),
            Control::SetRegister => self.set_register(decoded)?,
            Control::SetMode { from } => {
                let src = self.src(decoded, Role::Src(0))?;
                self.emit(Action::SetMode { from: from.into(), bits: 4, src });
            }
            // From gfx11 on, this message gives the VGPRs back just before the end of the program.
            Control::Message => (decoded.data.imm(0)? == 3 && self.isa.chip == Chips::GFX11).then_some(())?,
            Control::Fence => {
                self.emit(Action::Release(self.released_by(decoded).unwrap_or_default()));
                self.emit(Action::Synchronize(None));
            }
            Control::FarBranch => {
                let mut successors = self.function.successors(self.function.block_of(decoded.inst)?);
                let target = successors.next().filter(|_| successors.next().is_none())?;
                self.emit(Action::Branch(Condition::Always, target));
            }
            Control::Undecided => self.emit(Action::Forbidden("a branch depends on undefined bits")),
            Control::Barrier => {
                let id = decoded.data.imm(0).unwrap_or(0);
                self.emit(Action::Synchronize(Some(hash_of(&decoded.form.row.name) ^ id as u64)));
            }
            Control::Nothing | Control::Probe => {}
        }
        Some(Op::Own)
    }

    /// The operands of a fence are its ordering and the number of its scope. Only that of the whole system is
    /// fixed, so for another the narrowest scope among the function's own fences counts.
    fn released_by(&self, fence: Decoded) -> Option<Released> {
        const SYSTEM: i64 = 1;
        Order::of_operand(fence.data.imm(0)?).filter(|order| order.contains(Order::RELEASE))?;
        let (scope, target) = (fence.data.imm(1)?, self.isa.target);
        let text = self.function.ir().and_then(|ir| ir.definition(self.function.name())).unwrap_or_default();
        let fences = text.lines().filter(|line| line.trim_start().starts_with("fence "));
        // Metadata can narrow a fence to some address spaces, and with `tgsplit` there is no LDS.
        (scope >= SYSTEM && !fences.clone().any(|line| line.contains("!mmra")) && !target.has_feature("tgsplit"))
            .then_some(())?;
        // The waves of a group may then run on two compute units, each with a cache of its own.
        let spans_units = self.isa.generation >= 10 && !target.has_feature("cumode");
        let names = fences.filter_map(|line| line.split_once("syncscope(\"")?.1.split('"').next());
        let released = names.map(|name| match name {
            "agent" => Released::All,
            "workgroup" if spans_units => Released::AllToGroup,
            "workgroup" => Released::Lds,
            _ => Released::Nothing,
        });
        if scope == SYSTEM { Some(Released::All) } else { released.min() }
    }

    /// The second operand holds the register's number, the lowest bit, and the width less one.
    fn set_register(&mut self, decoded: Decoded) -> Option<()> {
        const MODE: u32 = 1;
        const FLAT_SCRATCH: [u32; 2] = [20, 21];
        let (src, field) = (self.scalar_src(decoded, Role::Src(0))?, decoded.data.imm(1)? as u32);
        if field & 63 == MODE {
            self.emit(Action::SetMode { from: field >> 6 & 31, bits: 1 + (field >> 11 & 31), src });
            return Some(());
        }
        // A kernel's prologue tells the hardware where the stack is, which the machine knows anyway.
        (FLAT_SCRATCH.contains(&(field & 63)) && self.program.is_entry).then_some(())
    }

    fn structured(&mut self, decoded: Decoded, control: Control, entered: &Entered) -> Option<()> {
        let mask = self.scalar_src(decoded, Role::MaskSrc)?;
        let action = match control {
            Control::If => Action::Split { others: self.mask_dst(decoded)?, mask, skip: Some(self.target(decoded)?) },
            Control::Else => Action::Flip {
                others: self.mask_dst(decoded)?,
                entered: entered.exec?,
                skip: Some(self.target(decoded)?),
            },
            Control::IfBreak => {
                let left = self.scalar_src(decoded, Role::Src(0))?;
                Action::Break { dst: self.mask_dst(decoded)?, condition: mask, left }
            }
            Control::Loop => Action::Repeat { left: mask, header: Some(self.target(decoded)?) },
            _ if entered.restored.contains(&decoded.inst) => return Some(()),
            _ => Action::Restore(mask),
        };
        self.emit(action);
        Some(())
    }

    fn read_lane(&mut self, decoded: Decoded, control: Control) -> Option<()> {
        let (dst, src) = (self.dst(decoded, Role::Dst, File::Scalar)?, self.src(decoded, Role::Src(0))?);
        let lane = if control == Control::ReadFirstLane { None } else { Some(self.scalar_src(decoded, Role::Src(1))?) };
        let is_kept =
            control == Control::RestoreFromLane || self.spill_lanes() & physical_lane(decoded, Role::Src(0)) != 0;
        self.emit(Action::ReadLane { dst, src, lane, is_kept });
        Some(())
    }

    /// The lanes that hold spilled SGPRs, once the spill pseudos are expanded. A VGPR with such
    /// lanes may itself be spilled, and come back in another register.
    fn spill_lanes(&mut self) -> u64 {
        let lanes = self.spill_lanes.unwrap_or_else(|| {
            let decoded = self.function.all_insts().filter_map(|inst| self.decoded(inst));
            let writes = decoded.filter(|decoded| decoded.form.row.kind == Kind::Control(Control::WriteLane));
            writes.fold(0, |lanes, write| lanes | physical_lane(write, Role::Dst))
        });
        *self.spill_lanes.insert(lanes)
    }

    fn write_lane(&mut self, decoded: Decoded, control: Control) -> Option<()> {
        let (dst, old) = (self.dst(decoded, Role::Dst, File::Vector)?, self.src(decoded, Role::Old)?);
        let (src, lane) = (self.scalar_src(decoded, Role::Src(0))?, self.scalar_src(decoded, Role::Src(1))?);
        self.copy_all_lanes(dst, old)?;
        let is_kept = control == Control::SpillToLane || decoded.data.reg(0)?.reg.phys().is_some();
        self.emit(Action::WriteLane { dst, src, lane, is_kept });
        Some(())
    }

    pub(super) fn copy_all_lanes(&mut self, dst: Loc, src: Src) -> Option<()> {
        match src.loc() {
            Some(src) if src == dst => {}
            Some(src) if src.file == File::Vector && src.bits == dst.bits => self.emit(Action::MoveAllLanes(dst, src)),
            Some(_) => return None,
            None => self.copy(dst, src),
        }
        Some(())
    }
}

/// The bit of the lane that the instruction names, if that is constant and `register` is physical.
fn physical_lane(decoded: Decoded, register: Role) -> u64 {
    let is_physical =
        decoded.operand(register).and_then(Operand::reg).is_some_and(|operand| operand.reg.phys().is_some());
    let lane = decoded.operand(Role::Src(1)).and_then(Operand::imm).filter(|_| is_physical);
    lane.map_or(0, |lane| 1 << (lane & 63))
}
