//! A function's calling convention, parameters and attributes.

use arbitrary::Unstructured;

use super::memory::{OUTPUT_BYTES, SCRATCH_BYTES};
use super::topics::Topics;
use super::{Builder, Topic, Ty};
use crate::generate::Choose;
use crate::target::{Arch, Target};

/// The first release that has XRay on RISC-V, and `llvm.fake.use`.
const WITH_XRAY_AND_FAKE_USES: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    Callable,
    Kernel,
    PixelShader,
    ComputeShader,
    Interrupt,
}

impl Convention {
    pub fn draw(target: Target, topics: Topics, u: &mut Unstructured) -> Convention {
        match target.arch() {
            Arch::Riscv if topics.has(Topic::Frames) && u.chance(8) => Convention::Interrupt,
            Arch::Riscv => Convention::Callable,
            Arch::Amdgpu if target.has_shaders() => {
                if topics.has(Topic::Pixels) {
                    Convention::PixelShader
                } else {
                    Convention::ComputeShader
                }
            }
            Arch::Amdgpu if topics.has(Topic::Preloading) || u.chance(35) => Convention::Kernel,
            Arch::Amdgpu => Convention::Callable,
        }
    }

    pub fn returns(self) -> bool {
        self == Convention::Callable
    }

    pub fn may_call(self) -> bool {
        !matches!(self, Convention::PixelShader | Convention::ComputeShader)
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Convention::Callable | Convention::Interrupt => "",
            Convention::Kernel => "amdgpu_kernel ",
            Convention::PixelShader => "amdgpu_ps ",
            Convention::ComputeShader => "amdgpu_cs ",
        }
    }
}

impl Builder<'_, '_> {
    /// On AMDGPU each lane gets its own part of the output, and `inreg` or a kernel makes a value uniform.
    pub fn parameters(&mut self) -> String {
        let (pointer, is_kernel) = (self.pointer, self.convention == Convention::Kernel);
        if self.convention == Convention::Interrupt {
            self.line("%out = getelementptr i8, ptr @near, i32 0".into());
            self.line("%in = getelementptr i8, ptr @input, i32 0".into());
            return String::new();
        }
        let preloaded = if is_kernel && self.has(Topic::Preloading) { "inreg " } else { "" };
        let mut all = vec![
            format!("{pointer} {preloaded}noalias %{}", if is_kernel { "base" } else { "out" }),
            format!("{pointer} {preloaded}noalias %in"),
        ];
        for _ in 0..self.u.between(2, 6) {
            let ty = if self.u.chance(25) { self.scalar_type() } else { self.u.pick(&[Ty::I32, Ty::I32, Ty::I64]) };
            let ty = Some(ty).filter(|ty| (8..=64).contains(&ty.bits) && ty.bits.is_power_of_two()).unwrap_or(Ty::I32);
            // Each of a shader's arguments is a whole register.
            let ty = if self.convention.may_call() { ty } else { Ty { bits: 32, ..ty } };
            let attribute = match () {
                () if self.is_gpu && !is_kernel && ty.bits >= 32 && self.u.chance(35) => "inreg ",
                () if self.convention == Convention::Callable && !ty.is_float && ty.bits < 64 && self.u.chance(30) => {
                    self.u.pick(&["signext ", "zeroext "])
                }
                () => "",
            };
            let name = self.argument(ty);
            all.push(format!("{ty} {attribute}{name}"));
            self.uniform.extend((is_kernel || attribute == "inreg ").then_some((name, ty)));
        }
        let has_other_spaces = self.has(Topic::Memory) || self.has(Topic::Atomics);
        if is_kernel {
            self.line("%id = call i32 @llvm.amdgcn.workitem.id.x()".into());
            self.emit(Ty::I32, "add i32 %id, 0".into());
            self.line(format!("%out = getelementptr inbounds [{OUTPUT_BYTES} x i8], {pointer} %base, i32 %id"));
        }
        if is_kernel && has_other_spaces {
            all.push("ptr addrspace(3) align 16 %shared".into());
            self.line(format!("%lds = getelementptr [{SCRATCH_BYTES} x i8], ptr addrspace(3) %shared, i32 %id"));
            self.line("%cast = addrspacecast ptr addrspace(3) %lds to ptr".into());
            self.scratch.extend([("ptr addrspace(3)", "%lds"), ("ptr addrspace(3)", "%lds"), ("ptr", "%cast")]);
        }
        if self.is_gpu && self.convention == Convention::Callable && has_other_spaces {
            all.push("ptr noalias %flat".into());
            self.scratch.push(("ptr", "%flat"));
        }
        all.join(", ")
    }

    /// `optdebug` rules out the attributes for small code.
    pub fn has_fake_uses(&self) -> bool {
        self.has(Topic::FakeUses) && !self.has(Topic::SmallCode) && self.target.llvm() >= WITH_XRAY_AND_FAKE_USES
    }

    pub fn attributes(&mut self) -> String {
        let options: &[&str] = if self.is_gpu {
            &[
                "\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"",
                "\"amdgpu-waves-per-eu\"=\"8,8\"",
                "\"amdgpu-num-vgpr\"=\"40\"",
                "\"frame-pointer\"=\"all\"",
                "\"amdgpu-ieee\"=\"false\"",
                "optsize",
            ]
        } else {
            &[
                "\"frame-pointer\"=\"all\"",
                "\"probe-stack\"=\"inline-asm\"",
                "minsize",
                "optsize",
                "shadowcallstack",
                "\"stackrealign\"",
            ]
        };
        let percent = if self.has(Topic::Frames) { 25 } else { 6 };
        let mut chosen: Vec<_> = options.iter().filter(|_| self.u.chance(percent)).copied().collect();
        if self.has_fake_uses() {
            chosen.retain(|attribute| !attribute.ends_with("size"));
        }
        let has_xray = self.target.llvm() >= WITH_XRAY_AND_FAKE_USES
            && ["d", "zca"].iter().all(|feature| self.target.has_feature(feature));
        let required = [
            (self.has(Topic::SmallCode) && !chosen.contains(&"minsize"), "minsize"),
            (self.has(Topic::Unwinding) && !self.is_gpu, "uwtable"),
            (self.has(Topic::Patching) && !self.is_gpu, "\"patchable-function-entry\"=\"2\""),
            (self.has(Topic::Tracing) && has_xray, "\"function-instrument\"=\"xray-always\""),
            (self.has_fake_uses(), "optdebug"),
            (self.convention == Convention::Interrupt, "\"interrupt\"=\"machine\""),
            // Otherwise an argument that turns out to be unused gets no register, and the others move up.
            (self.convention == Convention::PixelShader, "\"InitialPSInputAddr\"=\"65535\""),
        ];
        chosen.extend(required.into_iter().filter_map(|(is_wanted, attribute)| is_wanted.then_some(attribute)));
        chosen.iter().map(|attribute| format!(" {attribute}")).collect()
    }
}
