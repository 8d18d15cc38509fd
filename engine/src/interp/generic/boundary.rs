//! What may legitimately differ between a generic function and what is selected from it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::interp::access::CONSTANT_SPACES;
use crate::interp::stop::Stop;
use crate::ir::{Access, Flags, Module};
use crate::isa::generic::Routine;
use crate::mir::{Function, MemFlags, MemOperand, MemType, MiFlags, SymbolKind};
use crate::target::{Arch, InstFlags};

/// The freedoms that the IR and llc's options give, beyond the flags of each instruction.
#[derive(Clone, Copy, Default)]
pub(in crate::interp) struct Selection {
    pub flags: MiFlags,
    pub may_flush: bool,
    pub has_bfloat: bool,
    /// Whether a volatile access may have to be split, so that only its effect on memory can be compared.
    pub splits_volatile: bool,
}

impl Selection {
    /// `None` unless the reference's instructions are yet to be selected.
    pub fn of(reference: &Function, candidate: &Function, xlen: u32) -> Option<Selection> {
        let is_generic = |inst| reference.desc(inst).is(InstFlags::GENERIC);
        (reference.origin.is_translated || reference.all_insts().any(is_generic)).then_some(())?;
        let string =
            |key| [reference, candidate].into_iter().find_map(|function| function.signature()?.attributes.string(key));
        let approximate = MiFlags::AFN | MiFlags::ARCP;
        let attributes = [
            ("unsafe-fp-math", approximate | MiFlags::CONTRACT | MiFlags::REASSOC | MiFlags::NSZ),
            ("no-nans-fp-math", MiFlags::NNAN),
            ("no-infs-fp-math", MiFlags::NINF),
            ("no-signed-zeros-fp-math", MiFlags::NSZ),
            ("approx-func-fp-math", approximate),
        ];
        let mut flags: MiFlags =
            attributes.into_iter().filter(|row| string(row.0) == Some("true")).map(|row| row.1).collect();
        let mentions = |word| reference.ir().is_some_and(|ir| ir.mentions(word));
        if candidate.origin.fuses_freely {
            flags |= MiFlags::CONTRACT;
        }
        if definition(reference).contains("!fpmath") {
            flags |= approximate;
        }
        let is_whole = |promise: &MemOperand| {
            let bytes = promise.size().unwrap_or(0);
            let is_scalar = !matches!(promise.ty, MemType::Other(ty) if ty.is_vector());
            is_scalar && bytes.is_power_of_two() && bytes <= promise.alignment().min((xlen / 8).into())
        };
        let splits = |inst: crate::mir::Inst| {
            let promises = &reference[inst].memory;
            promises.iter().any(|promise| {
                // A wave may read constant memory once for all its lanes.
                let pointers = reference[inst].uses().filter_map(|used| super::type_of(reference, used)?.address_space);
                let is_shared = pointers.chain(promise.address_space).any(|space| CONSTANT_SPACES.contains(&space));
                promise.flags.contains(MemFlags::VOLATILE)
                    && (promises.len() > 1
                        || is_shared
                        || !is_whole(promise)
                        || reference.opcode_name(inst).starts_with("G_MEM"))
            })
        };
        let is_flushing = |key| string(key).is_some_and(|mode| mode.split(',').any(|part| part != "ieee"));
        Some(Selection {
            flags,
            may_flush: reference.target().arch() == Arch::Riscv
                && (is_flushing("denormal-fp-math") || is_flushing("denormal-fp-math-f32")),
            has_bfloat: mentions("bfloat"),
            splits_volatile: reference.all_insts().any(splits),
        })
    }
}

fn definition(function: &Function) -> &str {
    function.ir().and_then(|ir| ir.definition(function.name())).unwrap_or("")
}

fn symbols(function: &Function) -> FxHashSet<&SymbolKind> {
    let operands =
        function.all_insts().filter(|&inst| !function.is_debug(inst)).flat_map(|inst| &function[inst].operands);
    let kinds = operands.filter_map(|operand| Some(&function.symbol(operand)?.kind));
    kinds.filter(|kind| matches!(kind, SymbolKind::Global(_) | SymbolKind::External(_))).collect()
}

/// SelectionDAG widens such an argument or result where the processor lacks the type, and GlobalISel does not.
fn passes_short_floats_differently(function: &Function) -> bool {
    let target = function.target();
    let is_short = |reg| function.llt(reg).is_some_and(|ty| ty.element_bits == 16);
    let mut regs = function.all_insts().flat_map(|inst| function[inst].regs()).filter_map(|operand| operand.reg.virt());
    let is_lacking =
        |ir: &Arc<Module>| ir.mentions("bfloat") || (ir.mentions("half") && !target.has_feature("16-bit-insts"));
    target.arch() == Arch::Amdgpu && function.ir().is_some_and(is_lacking) && regs.any(is_short)
}

/// The IR translator drops what these promise, but the passes before it rely on them.
fn has_dropped_promises(function: &Function) -> bool {
    let text = definition(function);
    [" range(", "!range", "@llvm.assume", " nofpclass(", "!nonnull", "!align"].iter().any(|word| text.contains(word))
}

/// Whether the hardware puts some of a kernel's arguments into registers, which only SelectionDAG reads.
fn preloads_arguments(function: &Function) -> bool {
    let text = || definition(function);
    function.target().arch() == Arch::Amdgpu && text().contains("amdgpu_kernel") && text().contains(" inreg ")
}

/// Why the two functions may differ in what we observe although both are right, if there is such a reason.
pub(in crate::interp) fn obstacle(reference: &Function, candidate: &Function) -> Option<Stop> {
    let has = |function: &Function, test: &dyn Fn(&str) -> bool| {
        function.all_insts().any(|inst| test(function.opcode_name(inst)))
    };
    let (before, after) = (symbols(reference), symbols(candidate));
    let is_unknown = |kind: &&SymbolKind| !matches!(kind, SymbolKind::External(name) if Routine::named(name).is_some());
    // LLVM knows what the C library's functions do, and drops a call that does nothing.
    let is_known_callee = |kind: &&SymbolKind| {
        let SymbolKind::Global(name) = kind else { return false };
        reference.ir().and_then(|ir| ir.signature(name)).is_some_and(|callee| {
            let memory = callee.attributes.memory;
            !(memory.arguments | memory.other).contains(Access::WRITE)
                || ["memcmp", "bcmp", "mempcpy"].contains(&&**name)
        })
    };
    let calls =
        |function: &Function| function.all_insts().filter(|&inst| function.desc(inst).is(InstFlags::CALL)).count();
    let is_selected = !has(candidate, &|name| name.starts_with("G_"));
    let signature = reference.signature();
    let is_update = |name: &str| name.starts_with("G_ATOMICRMW");
    let reason = match () {
        () if after.difference(&before).any(is_unknown) => "a symbol that only the output has",
        () if before.iter().any(is_known_callee)
            && (calls(reference) != calls(candidate) || !before.is_subset(&after)) =>
        {
            "a call that LLVM may remove or expand"
        }
        () if signature.is_some_and(|own| own.attributes.has(Flags::STRICTFP)) => "the rounding mode in generic code",
        () if reference.origin.is_translated && has_dropped_promises(reference) => "a promise that only the IR makes",
        () if preloads_arguments(candidate) => "preloaded kernel arguments",
        () if reference.origin.is_translated && passes_short_floats_differently(reference) => {
            "a 16-bit float, which the two selectors pass in different ways on this processor"
        }
        () if reference.info().lds_size < candidate.info().lds_size => "a variable that was moved to LDS",
        () if reference.target().arch() == Arch::Amdgpu
            && has(reference, &|name| name.starts_with("G_ATOMIC"))
            && candidate.ir().is_some_and(|ir| ir.mentions("@llvm.amdgcn.mbcnt")) =>
        {
            "atomics that were combined across lanes"
        }
        () if !is_selected && has(reference, &is_update) && !has(candidate, &is_update) => {
            "an atomic that was expanded"
        }
        () => return None,
    };
    Some(Stop::Unmodelled(reason.into()))
}
