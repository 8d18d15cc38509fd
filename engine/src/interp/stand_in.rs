//! What LLVM's tables and the operands tell about an instruction without a model, or about inline assembly.

use smallvec::SmallVec;

use super::start::{hash_of, mix};
use crate::mir::{AsmGroup, AsmKind, Function, Inst, MemFlags, MemOperand, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Generic, InstFlags, PhysReg};

/// From what passes may move most freely to what they may move least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    None,
    Loads,
    Stores,
    /// A side effect, or a volatile or atomic access.
    Ordered,
}

#[derive(Clone, Copy)]
pub(super) struct StandIn {
    /// A hash of the operation: the opcode without its encoding, and the immediates that modify it.
    pub signature: u64,
    pub effect: Effect,
    pub uses_memory: bool,
    pub writes_memory: bool,
    pub is_assembly: bool,
    /// Passes know what a generic instruction means, and may rewrite what lies around it.
    pub is_generic: bool,
    pub commutes: bool,
    pub crosses_lanes: bool,
}

impl StandIn {
    pub fn of(function: &Function, inst: Inst) -> StandIn {
        let (data, desc, name) = (&function[inst], function.desc(inst), function.opcode_name(inst));
        // Short encodings lack the modifiers, so only those that are set count.
        let is_modifier =
            |&(position, _): &(usize, _)| function.target().operand_class(data.opcode, position).is_none();
        let immediates = data.explicit().iter().enumerate().filter(is_modifier);
        let modifiers =
            immediates.filter_map(|(position, operand)| Some((position, operand.imm().filter(|&imm| imm != 0)?)));
        let family = hash_of(name.strip_suffix("_e32").or(name.strip_suffix("_e64")).unwrap_or(name));
        let is_ordered = |promise: &MemOperand| promise.flags.contains(MemFlags::VOLATILE) || promise.atomic.is_some();
        let is_invariant = |promise: &MemOperand| promise.flags.contains(MemFlags::INVARIANT);
        let effect = match () {
            () if desc.is(InstFlags::SIDE_EFFECTS) || data.memory.iter().any(is_ordered) => Effect::Ordered,
            () if desc.is(InstFlags::MAY_STORE) => Effect::Stores,
            () if desc.is(InstFlags::MAY_LOAD) && !data.memory.iter().any(is_invariant) => Effect::Loads,
            () => Effect::None,
        };
        StandIn {
            signature: modifiers.fold(family, |hash, (position, imm)| mix(mix(hash, position as u64), imm as u64)),
            effect,
            uses_memory: desc.is(InstFlags::MAY_LOAD | InstFlags::MAY_STORE),
            writes_memory: desc.is(InstFlags::MAY_STORE),
            is_assembly: false,
            is_generic: false,
            commutes: desc.is(InstFlags::COMMUTABLE),
            crosses_lanes: desc.is(InstFlags::CONVERGENT),
        }
    }

    /// Its types and its intrinsic are part of what it is.
    pub fn of_generic(function: &Function, inst: Inst) -> StandIn {
        let plain = StandIn::of(function, inst);
        let describe = |operand: &Operand| match operand {
            Operand::Reg(reg) => {
                reg.reg.virt().and_then(|reg| function.llt(reg)).map_or(0, |ty| mix(ty.bits(), ty.element_bits.into()))
            }
            Operand::Opaque(_) => hash_of(&function.operand_text(operand)),
            _ => 0,
        };
        StandIn {
            signature: function[inst].explicit().iter().map(describe).fold(plain.signature, mix),
            is_generic: true,
            ..plain
        }
    }

    /// `None` for operands that do not form groups.
    pub fn of_assembly(function: &Function, inst: Inst) -> Option<StandIn> {
        let asm = function.inline_asm(inst)?;
        let effects =
            [(asm.has_side_effects, Effect::Ordered), (asm.may_store, Effect::Stores), (asm.may_load, Effect::Loads)];
        Some(StandIn {
            signature: hash_of(asm.text),
            effect: effects.into_iter().find(|row| row.0).map_or(Effect::None, |row| row.1),
            uses_memory: asm.may_load || asm.may_store,
            writes_memory: asm.may_store,
            is_assembly: true,
            is_generic: false,
            commutes: false,
            crosses_lanes: false,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub position: usize,
    /// The width of a constant there.
    pub bits: u32,
    /// Whether the next operand is added to it, to make an address.
    pub has_offset: bool,
}

#[derive(Default)]
pub(super) struct Operands {
    pub sources: SmallVec<[Source; 6]>,
    pub results: SmallVec<[RegOperand; 2]>,
    pub clobbers: SmallVec<[RegOperand; 2]>,
}

/// An `undef` definition of a part makes the rest of the register undefined, but not what the same instruction writes.
pub(super) fn in_turn(defs: impl IntoIterator<Item = RegOperand>) -> impl Iterator<Item = RegOperand> {
    let mut written = SmallVec::<[Reg; 4]>::new();
    defs.into_iter().map(move |def| {
        let flags = if written.contains(&def.reg) { def.flags - RegFlags::UNDEF } else { def.flags };
        written.push(def.reg);
        RegOperand { flags, ..def }
    })
}

impl Operands {
    /// `None` for malformed inline assembly.
    pub fn of(function: &Function, inst: Inst) -> Option<Operands> {
        if function.generic(inst) == Some(Generic::InlineAsm) {
            return Operands::of_assembly(function, inst);
        }
        let (target, data, desc) = (function.target(), &function[inst], function.desc(inst));
        let mut operands = Operands::default();
        // Effects come from the opcode, so of the implicit operands only its own count, each once.
        let (mut uses, mut defs) = (desc.implicit_uses.clone(), desc.implicit_defs.clone());
        let is_declared = |declared: &mut Vec<PhysReg>, operand: &RegOperand| {
            let position =
                operand.reg.phys().and_then(|reg| declared.iter().position(|&other| target.overlap(reg, other)));
            position.map(|position| declared.remove(position)).is_some()
        };
        for (position, operand) in data.operands.iter().enumerate() {
            let class = target.operand_class(data.opcode, position);
            let source =
                Source { position, bits: class.map_or(64, |class| target.class_bits(class)), has_offset: false };
            match operand {
                Operand::Reg(def) if def.is_def() => {
                    operands.results.extend((!def.is_implicit() || is_declared(&mut defs, def)).then_some(*def));
                }
                Operand::Reg(used) if used.is_implicit() => {
                    operands
                        .sources
                        .extend((used.tied_def.is_some() || is_declared(&mut uses, used)).then_some(source));
                }
                Operand::Imm(_) if class.is_none() => {}
                Operand::Opaque(_) if desc.is(InstFlags::GENERIC) => {}
                _ => operands.sources.push(source),
            }
        }
        Some(operands)
    }

    fn of_assembly(function: &Function, inst: Inst) -> Option<Operands> {
        let mut operands = Operands::default();
        for AsmGroup { kind, operands: members, .. } in function.inline_asm(inst)?.groups {
            let regs = function[inst].operands[members.clone()].iter().filter_map(Operand::reg).copied();
            // LLVM does not promise to honour a clobber of a reserved register.
            let is_allocatable =
                |def: &RegOperand| def.reg.phys().is_none_or(|reg| !function.target().is_reserved(reg));
            let source = |position, has_offset| Source { position, bits: 64, has_offset };
            match kind {
                AsmKind::Def | AsmKind::EarlyClobberDef => operands.results.extend(regs),
                AsmKind::Clobber => operands.clobbers.extend(regs.filter(is_allocatable)),
                AsmKind::Memory if members.len() == 2 => operands.sources.push(source(members.start, true)),
                _ => operands.sources.extend(members.map(|position| source(position, false))),
            }
        }
        Some(operands)
    }
}
