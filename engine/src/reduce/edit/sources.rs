//! The simplest definitions, for registers that have lost their own. They lead the entry block.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, DefUse, Liveness, Site};
use crate::faults;
use crate::mir::{Function, Inst, InstData, RegFlags, RegOperand, VReg, VRegName};
use crate::target::{Arch, Generic, PerTarget, PhysReg, RegClass, Target};

/// What stands in for a value that is gone.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::reduce) enum Fill {
    /// An argument register, where the class has one.
    Defined,
    Undefined,
}

pub(in crate::reduce) fn is_placeholder(f: &Function, inst: Inst) -> bool {
    f.generic(inst) == Some(Generic::ImplicitDef) || f.opcode_name(inst) == "G_IMPLICIT_DEF"
}

/// How many operands read a placeholder or are `undef`. Tied ones only say that a result has no old value.
pub(crate) fn undefined_reads(f: &Function) -> usize {
    let placeholders = f.all_insts().filter(|&inst| is_placeholder(f, inst));
    let undefined: FxHashSet<_> = placeholders.flat_map(|inst| f[inst].defs()).map(|def| def.reg).collect();
    let is_undefined = |inst: Inst, index| {
        let read = f[inst].reg(index).filter(|operand| operand.is_use() && f.tied_def(inst, index).is_none());
        read.is_some_and(|read| read.has(RegFlags::UNDEF) || undefined.contains(&read.reg))
    };
    f.all_insts().map(|inst: Inst| (0..f[inst].operands.len()).filter(|&index| is_undefined(inst, index)).count()).sum()
}

/// An instruction that gives `def` no particular value.
pub(in crate::reduce) fn placeholder(f: &Function, def: RegOperand) -> InstData {
    let is_generic = def.reg.virt().is_some_and(|reg| f[reg].class().is_none());
    let generic = is_generic.then(|| f.target().opcode("G_IMPLICIT_DEF")).flatten();
    InstData::new(generic.unwrap_or(f.target().generic_opcode(Generic::ImplicitDef)), [def.into()])
}

/// The placeholders and copies of physical registers with which the function starts.
pub(in crate::reduce) fn leading(f: &Function) -> impl Iterator<Item = Inst> {
    let is_source = |&inst: &Inst| {
        let copies_argument = f.is_copy(inst) && f[inst].reg(1).is_some_and(|from| from.reg.phys().is_some());
        result(f, inst).is_some() && !super::is_in_bundle(f, inst) && (copies_argument || is_placeholder(f, inst))
    };
    f.entry().into_iter().flat_map(|entry| f.insts(entry)).take_while(is_source)
}

fn result(f: &Function, inst: Inst) -> Option<VReg> {
    f[inst].reg(0).filter(|def| def.sub.is_none())?.reg.virt()
}

/// Defines those of `orphans` that can now be read before they are written. Returns the new arguments.
pub(super) fn supply(f: &mut Function, orphans: &[VReg], fill: Fill) -> Vec<PhysReg> {
    let Some(entry) = f.entry().filter(|_| !orphans.is_empty()) else { return Vec::new() };
    let mut wanted = undefined(f, orphans);
    let number = |f: &Function, reg: VReg| if let VRegName::Number(number) = f[reg].name { number } else { u32::MAX };
    wanted.sort_by_key(|&reg| number(f, reg));

    let target = f.target();
    let named = f.all_insts().flat_map(|inst| f[inst].regs()).filter_map(|operand| operand.reg.phys());
    let mut taken: FxHashSet<_> = named.flat_map(|reg| target.units(reg)).collect();
    let (mut existing, mut arguments) = (leading(f).collect::<Vec<_>>().into_iter().peekable(), Vec::new());
    let body = existing.clone().last().map_or(f.first_non_phi(entry), |last| f.next_inst(last));
    for reg in wanted {
        while existing
            .next_if(|&inst| result(f, inst).is_some_and(|other| number(f, other) <= number(f, reg)))
            .is_some()
        {}
        let choices =
            f[reg].class().filter(|_| fill == Fill::Defined).map_or(&[][..], |c| argument_registers(target, c));
        // Live-ins that overlap would each look needed.
        let is_clear =
            |choice| f[entry].live_ins.iter().all(|live| live.reg == choice || !target.overlap(live.reg, choice));
        let free =
            choices.iter().find(|&&choice| target.units(choice).all(|unit| !taken.contains(&unit)) && is_clear(choice));
        let source = match free.or(choices.first()) {
            None => placeholder(f, RegOperand::def(reg)),
            Some(&argument) => {
                taken.extend(target.units(argument));
                arguments.push(argument);
                if f[entry].live_ins.iter().all(|live_in| live_in.reg != argument) {
                    f[entry].live_ins.push(argument.into());
                }
                InstData::new(target.generic_opcode(Generic::Copy), [RegOperand::def(reg).into(), argument.into()])
            }
        };
        f.insert(entry, existing.peek().copied().or(body), source);
    }
    arguments
}

fn undefined(f: &mut Function, orphans: &[VReg]) -> Vec<VReg> {
    let chains = DefUse::new(f);
    let is_read = |f: &Function, reg| {
        let mut sites = chains.uses(reg).iter().chain(chains.defs(reg));
        sites.any(|site| f[site.inst].reg(site.operand as usize).is_some_and(RegOperand::reads))
    };
    let read = orphans.iter().copied().filter(|&reg| is_read(f, reg));
    let (mut wanted, partly_defined): (Vec<_>, Vec<_>) = read.partition(|&reg| chains.defs(reg).is_empty());
    if partly_defined.is_empty() || faults::planted("reduce-ignores-second-definition") {
        return wanted;
    }
    for &reg in &partly_defined {
        let lanes = |sites: &[Site]| {
            let whole = f[reg].class().map_or(!0, |class| f.target().class_lanes(class));
            let operands = sites.iter().filter_map(|site| f[site.inst].reg(site.operand as usize));
            operands.fold(0, |lanes, operand| lanes | operand.sub.map_or(whole, |sub| f.target().sub_lanes(sub)))
        };
        // An `undef` definition of one part would discard the stand-in for another.
        if lanes(chains.uses(reg)) & !lanes(chains.defs(reg)) != 0 {
            for site in chains.defs(reg) {
                f[site.inst].operands[site.operand as usize]
                    .reg_mut()
                    .into_iter()
                    .for_each(|def| def.flags -= RegFlags::UNDEF);
            }
        }
    }
    let liveness = Liveness::new(f, &Cfg::new(f));
    let exposed = f.entry().map_or(&[][..], |entry| liveness.live_in(entry));
    wanted.extend(partly_defined.into_iter().filter(|reg| exposed.binary_search(reg).is_ok()));
    wanted
}

/// How far `reg` is from the first argument register of its file; `None` for a special register.
pub(super) fn argument_rank(target: Target, reg: PhysReg) -> Option<(usize, u32)> {
    let files: &[(&str, u32)] = match target.arch() {
        Arch::Amdgpu => &[("vgpr", 0), ("sgpr", 0), ("agpr", 0)],
        Arch::Riscv => &[("x", 10), ("f", 10), ("v", 8)],
    };
    files.iter().enumerate().find_map(|(file, &(prefix, first))| {
        let digits = target.reg_name(reg).strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?;
        Some((file, digits.parse::<u32>().ok()?.wrapping_sub(first)))
    })
}

/// The members of `class` that can be arguments, the likeliest first.
pub(in crate::reduce) fn argument_registers(target: Target, class: RegClass) -> &'static [PhysReg] {
    static BY_CLASS: PerTarget<Vec<OnceLock<Vec<PhysReg>>>> = PerTarget::new();
    let by_class = BY_CLASS.get(target, |target| target.classes().map(|_| OnceLock::new()).collect());
    by_class[class.index()].get_or_init(|| {
        let members = target.class_members(class).filter(|&reg| !target.is_reserved(reg));
        let mut ranked: Vec<_> = members.filter_map(|reg| Some((argument_rank(target, reg)?, reg))).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, reg)| reg).collect()
    })
}
