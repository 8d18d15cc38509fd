//! The physical registers that may be read without a definition.
//!
//! Which they are depends on the function, in part on decisions of the frame lowering that we do not repeat. So there
//! are two questions, "always" and "may be", and each rule asks the one that makes it lenient.

use std::cell::OnceCell;

use crate::mir::Function;
use crate::target::{Arch, PhysReg, Target};

/// The tables reserve these for AMDGPU's calling convention, but MIR does so only by naming them.
const AMDGPU_STACK_REGISTERS: [&str; 3] = ["sgpr0_sgpr1_sgpr2_sgpr3", "sgpr32", "sgpr33"];
/// What stands in for them when it does not.
const AMDGPU_PLACEHOLDERS: [&str; 3] = ["private_rsrc_reg", "sp_reg", "fp_reg"];

/// How many of AMDGPU's numbered registers a function gets depends on its attributes.
pub(in crate::verify) fn is_always_reserved(target: Target, reg: PhysReg) -> bool {
    target.is_reserved(reg) && !matches!(target.reg_name(reg).as_bytes(), [_, b'g', b'p', b'r', b'0'..=b'9', ..])
}

pub(super) struct Exempt<'a> {
    function: &'a Function,
    reserved: OnceCell<Vec<PhysReg>>,
}

impl<'a> Exempt<'a> {
    pub fn new(function: &'a Function) -> Exempt<'a> {
        Exempt { function, reserved: OnceCell::new() }
    }

    pub fn may_be_reserved(&self, reg: PhysReg) -> bool {
        let target = self.function.target();
        let overlaps = |&other: &PhysReg| target.overlap(reg, other);
        let mut stack_registers = AMDGPU_STACK_REGISTERS.iter().filter_map(|name| target.reg(name));
        is_always_reserved(target, reg)
            || self.reserved.get_or_init(|| reserved_by(self.function)).iter().any(overlaps)
            || target.is_reserved(reg) && !stack_registers.any(|other| overlaps(&other))
    }

    /// Once the prologue is in place, a callee-saved register that it does not save keeps the caller's value.
    pub fn may_be_pristine(&self, reg: PhysReg) -> bool {
        const CONVENTIONS: [&str; 4] =
            ["csr_ilp32d_lp64d", "csr_ilp32d_lp64d_v", "csr_amdgpu_gfx90ainsts", "csr_amdgpu_si_gfx_gfx90ainsts"];
        let (frame, target) = (self.function.frame(), self.function.target());
        let mut masks = CONVENTIONS.iter().filter_map(|name| target.mask(name));
        frame.is_callee_saved_info_valid
            && (frame.callee_saved_registers.is_some() || masks.any(|mask| target.mask_preserves(mask, reg)))
    }
}

/// The registers that `function` may reserve beyond those of the tables.
fn reserved_by(function: &Function) -> Vec<PhysReg> {
    let target = function.target();
    let frame = function.frame();
    let needs_base_pointer = frame.objects.iter().any(|object| !object.id.fixed) || frame.max_alignment != 1;
    let mut names: Vec<String> = Vec::new();
    match target.arch() {
        Arch::Riscv => {
            // An IR attribute can ask for the frame pointer.
            names.push("x8".into());
            names.extend(needs_base_pointer.then(|| "x9".into()));
            let by_feature =
                |n: &u32| target.has_feature(&format!("reserve-x{n}")) || *n >= 16 && target.has_feature("e");
            names.extend((1..32).filter(by_feature).map(|n| format!("x{n}")));
        }
        Arch::Amdgpu => {
            names.extend(AMDGPU_PLACEHOLDERS.map(String::from));
            names.extend(needs_base_pointer.then(|| "sgpr34".into()));
        }
    }
    names.iter().filter_map(|name| target.reg(name)).chain(function.info().reserved()).collect()
}
