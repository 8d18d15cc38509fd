//! Functions of LLVM IR that have no undefined behaviour and no poison, for instruction selection and for
//! the passes that depend on what only IR can say.
//!
//! Each instruction is one line, and each value's name starts with its type, as in `%v2i16.7`. That is all
//! that [`smaller`] needs to know to shrink a function.

mod builder;
mod expression;
mod idioms;
mod shrink;
mod statement;
#[cfg(test)]
mod tests;
mod ty;

use std::ops::Range;

use arbitrary::Unstructured;
pub(crate) use shrink::smaller;

use super::Choose;
use crate::target::{Arch, Target};
use builder::Builder;
use ty::Ty;

/// What every module starts with. Its first line marks the module as generated.
pub(crate) const PRELUDE: &str = "source_filename = \"mirsmith\"\n\
    declare i32 @callee(i32, i64, i32, i32, i64, i32, i32, i32, i32, i64)\n\
    declare i32 @small(i32)\n\
    declare void @borrows(ptr)\n";

/// The first release that takes intrinsics without declarations and without types in their names.
pub(crate) const FIRST_RELEASE: u32 = 19;

/// The functions `indices` of the campaign with `seed`.
pub(crate) fn module(target: Target, pass: &str, seed: u64, indices: Range<u64>) -> String {
    let nth = |index| function(target, pass, &format!("f{index}"), &mut Unstructured::new(&super::bytes(seed, index)));
    indices.map(nth).fold(PRELUDE.to_owned(), |text, function| text + &function)
}

/// `pass` is the pass to aim at. Any name that it does not know gets the usual mix.
pub(crate) fn function(target: Target, pass: &str, name: &str, u: &mut Unstructured) -> String {
    let mut builder = Builder::new(target, pass, u);
    let is_kernel = target.arch() == Arch::Amdgpu && builder.u.chance(35);
    let parameters = builder.parameters(is_kernel);
    for _ in 0..builder.u.between(1, 10) {
        builder.statement(0);
    }
    let result =
        (!is_kernel && builder.u.chance(70)).then(|| builder.u.pick(&[Ty::I32, Ty::I64, Ty::int(16), Ty::int(1)]));
    let returned = result.map_or("void".into(), |ty| format!("{ty} {}", builder.operation(ty, 1)));
    builder.store_unused();
    let (attributes, convention) = (builder.attributes(), if is_kernel { "amdgpu_kernel " } else { "" });
    let result = result.map_or("void".into(), |ty| ty.to_string());
    format!(
        "define {convention}{result} @{name}({parameters}) nounwind{attributes} {{\nentry:\n{}  ret {returned}\n}}\n",
        builder.text
    )
}

impl Builder<'_, '_> {
    /// On AMDGPU each lane gets its own part of the output, and `inreg` or a kernel makes a value uniform.
    fn parameters(&mut self, is_kernel: bool) -> String {
        let pointer = self.pointer;
        let mut all = vec![
            format!("{pointer} noalias %{}", if is_kernel { "base" } else { "out" }),
            format!("{pointer} noalias %in"),
        ];
        for _ in 0..self.u.between(2, 6) {
            let ty = if self.u.chance(25) { self.scalar_type() } else { self.u.pick(&[Ty::I32, Ty::I32, Ty::I64]) };
            let ty = Some(ty).filter(|ty| (8..=64).contains(&ty.bits) && ty.bits.is_power_of_two()).unwrap_or(Ty::I32);
            let attribute = match () {
                () if self.is_gpu && !is_kernel && ty.bits >= 32 && self.u.chance(35) => "inreg ",
                () if !is_kernel && !ty.is_float && ty.bits < 64 && self.u.chance(30) => {
                    self.u.pick(&["signext ", "zeroext "])
                }
                () => "",
            };
            all.push(format!("{ty} {attribute}{}", self.argument(ty)));
        }
        if is_kernel {
            let id = self.emit(Ty::I32, "call i32 @llvm.amdgcn.workitem.id.x()".into());
            self.line(format!(
                "%out = getelementptr inbounds [{} x i8], {pointer} %base, i32 {id}",
                statement::OUTPUT_BYTES
            ));
        }
        all.join(", ")
    }

    fn attributes(&mut self) -> String {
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
                "uwtable",
            ]
        };
        let percent = if self.wants_frames { 25 } else { 6 };
        let mut chosen: Vec<_> = options.iter().filter(|_| self.u.chance(percent)).copied().collect();
        chosen.extend((self.wants_size && !chosen.contains(&"minsize")).then_some("minsize"));
        chosen.iter().map(|attribute| format!(" {attribute}")).collect()
    }
}
