//! `machineFunctionInfo:`, which each backend defines for itself.

use super::{Function, Yaml};
use crate::target::{PhysReg, Target};

macro_rules! inputs {
    ($($variant:ident = $key:literal,)*) => {
        /// A value that the hardware or the caller passes to an AMDGPU function beside its arguments.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Preloaded {
            $($variant,)*
        }

        const PRELOADED: &[(Preloaded, &str)] = &[$((Preloaded::$variant, $key),)*];
    };
}

inputs! {
    PrivateSegmentBuffer = "privateSegmentBuffer",
    DispatchPtr = "dispatchPtr",
    QueuePtr = "queuePtr",
    KernargSegmentPtr = "kernargSegmentPtr",
    DispatchId = "dispatchID",
    FlatScratchInit = "flatScratchInit",
    PrivateSegmentSize = "privateSegmentSize",
    FirstKernargPreload = "firstKernArgPreloadReg",
    WorkGroupIdX = "workGroupIDX",
    WorkGroupIdY = "workGroupIDY",
    WorkGroupIdZ = "workGroupIDZ",
    WorkGroupInfo = "workGroupInfo",
    LdsKernelId = "LDSKernelId",
    PrivateSegmentWaveByteOffset = "privateSegmentWaveByteOffset",
    ImplicitArgPtr = "implicitArgPtr",
    ImplicitBufferPtr = "implicitBufferPtr",
    WorkItemIdX = "workItemIDX",
    WorkItemIdY = "workItemIDY",
    WorkItemIdZ = "workItemIDZ",
}

/// An entry of `argumentInfo:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PreloadedArgument {
    pub value: Preloaded,
    /// `None` if it is passed on the stack.
    pub reg: Option<PhysReg>,
    /// The bits that it has in a register which it shares.
    pub mask: Option<u32>,
}

/// AMDGPU's floating-point mode at the function's entry. For denormals, `true` means that they are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub fp32_input_denormals: bool,
    pub fp32_output_denormals: bool,
    pub fp64_fp16_input_denormals: bool,
    pub fp64_fp16_output_denormals: bool,
}

/// A key that is left out has the value that llc gives it. All but the last field are AMDGPU's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FunctionInfo {
    pub is_entry_function: bool,
    pub is_chain_function: bool,
    pub is_whole_wave_function: bool,
    pub explicit_kernarg_size: u64,
    pub lds_size: u64,
    pub high_bits_of_32_bit_address: u32,
    /// These three may be placeholders such as `$sp_reg`.
    pub scratch_resource: Option<PhysReg>,
    pub frame_pointer: Option<PhysReg>,
    pub stack_pointer: Option<PhysReg>,
    pub arguments: Vec<PreloadedArgument>,
    pub mode: Mode,
    /// `wwmReservedRegs`.
    pub wwm_registers: Vec<PhysReg>,
    /// `spillPhysVGPRs`.
    pub spill_vgprs: Vec<PhysReg>,
    /// `vgprForAGPRCopy`, `sgprForEXECCopy` and `longBranchReservedReg`.
    pub temporaries: Vec<PhysReg>,
    /// RISC-V's `varArgsSaveSize`.
    pub varargs_save_size: u64,
}

impl FunctionInfo {
    pub fn argument(&self, value: Preloaded) -> Option<PreloadedArgument> {
        self.arguments.iter().copied().find(|argument| argument.value == value)
    }

    /// The registers that it takes from the allocator.
    pub fn reserved(&self) -> impl Iterator<Item = PhysReg> {
        let lists = [&self.wwm_registers, &self.spill_vgprs, &self.temporaries].into_iter().flatten().copied();
        [self.scratch_resource, self.frame_pointer, self.stack_pointer].into_iter().flatten().chain(lists)
    }

    pub(super) fn read(function: &Function) -> FunctionInfo {
        let (info, target) = (function.header.value("machineFunctionInfo"), function.target());
        let reg = |key| info.get(key)?.register(target);
        let list = |key| info.get(key).map(|list| list.registers(target)).unwrap_or_default();
        let mode = |key| info.get("mode").and_then(|mode| mode.value(key)).unwrap_or(true);
        FunctionInfo {
            is_entry_function: info.is("isEntryFunction"),
            is_chain_function: info.is("isChainFunction"),
            is_whole_wave_function: info.is("isWholeWaveFunction"),
            explicit_kernarg_size: info.value("explicitKernArgSize").unwrap_or(0),
            lds_size: info.value("ldsSize").unwrap_or(0),
            high_bits_of_32_bit_address: info.value("highBitsOf32BitAddress").unwrap_or(0),
            scratch_resource: reg("scratchRSrcReg").or_else(|| target.reg("private_rsrc_reg")),
            frame_pointer: reg("frameOffsetReg").or_else(|| target.reg("fp_reg")),
            stack_pointer: reg("stackPtrOffsetReg").or_else(|| target.reg("sp_reg")),
            arguments: info.get("argumentInfo").map(|all| arguments(all, target)).unwrap_or_default(),
            mode: Mode {
                ieee: mode("ieee"),
                dx10_clamp: mode("dx10-clamp"),
                fp32_input_denormals: mode("fp32-input-denormals"),
                fp32_output_denormals: mode("fp32-output-denormals"),
                fp64_fp16_input_denormals: mode("fp64-fp16-input-denormals"),
                fp64_fp16_output_denormals: mode("fp64-fp16-output-denormals"),
            },
            wwm_registers: list("wwmReservedRegs"),
            spill_vgprs: list("spillPhysVGPRs"),
            temporaries: ["vgprForAGPRCopy", "sgprForEXECCopy", "longBranchReservedReg"]
                .into_iter()
                .filter_map(reg)
                .collect(),
            varargs_save_size: info.value("varArgsSaveSize").unwrap_or(0),
        }
    }
}

fn arguments(all: &Yaml, target: Target) -> Vec<PreloadedArgument> {
    let argument = |&(value, key): &(Preloaded, &str)| {
        let entry = all.get(key)?;
        let reg = entry.get("reg").and_then(|reg| reg.register(target));
        Some(PreloadedArgument { value, reg, mask: entry.value("mask") })
    };
    PRELOADED.iter().filter_map(argument).collect()
}
