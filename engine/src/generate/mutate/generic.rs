//! The mutation that gives a generic instruction another opcode, predicate or constant.

use arbitrary::Unstructured;

use crate::analysis::DefUse;
use crate::generate::relatives::{self, FLOAT_PREDICATES, INT_PREDICATES, OPERATIONS};
use crate::mir::{Function, Inst, MiFlags, Operand};

/// How many instructions before an address are left alone, so that it stays aligned and inside its object.
const ADDRESS_DEPTH: u32 = 5;

fn feeds_address(function: &Function, def_use: &DefUse, inst: Inst, depth: u32) -> bool {
    let results = function[inst].defs().filter_map(|def| def.reg.virt());
    results.flat_map(|reg| def_use.uses(reg)).any(|site| {
        matches!(function.opcode_name(site.inst), "G_PTR_ADD" | "G_PTRMASK" | "G_INTTOPTR" | "G_DYN_STACKALLOC")
            || depth > 1 && feeds_address(function, def_use, site.inst, depth - 1)
    })
}

pub(super) fn change(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let name = function.opcode_name(inst).strip_prefix("G_")?;
    (!feeds_address(function, &DefUse::new(function), inst, ADDRESS_DEPTH)).then_some(())?;
    let predicate = |family, kind: &str, u: &mut Unstructured| {
        let Operand::Opaque(old) = function[inst].operands.get(1)? else { return None };
        let new = relatives::another(&[family], |word| function[*old] == format!("{kind}({word})"), u)?;
        Some(format!("{kind}({new})"))
    };
    let text = match name {
        "ICMP" => predicate(INT_PREDICATES, "intpred", u)?,
        "FCMP" => predicate(FLOAT_PREDICATES, "floatpred", u)?,
        "CONSTANT" => {
            let ty = function.llt(function[inst].operands.first()?.vreg()?).filter(|ty| !ty.holds_pointers())?;
            let bits = u32::try_from(ty.bits()).ok().filter(|bits| (2..=128).contains(bits))?;
            format!("i{bits} {}", relatives::constant(bits, u))
        }
        _ => {
            let spelt = |word: &str| word.replace('.', "").to_uppercase();
            let new = relatives::another(&OPERATIONS, |word| spelt(word) == name, u)?;
            function[inst].opcode = function.target().opcode(&format!("G_{}", spelt(new)))?;
            function[inst].flags &= MiFlags::NO_FP_EXCEPT;
            return Some(());
        }
    };
    let text = function.add_text(&text);
    *function[inst].operands.get_mut(1)? = Operand::Opaque(text);
    Some(())
}
