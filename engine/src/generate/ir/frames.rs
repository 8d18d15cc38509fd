//! What gives a function a frame: calls, objects on the stack, and a shortage of registers.

use super::signature::Convention;
use super::{Builder, Topic, Ty};
use crate::generate::Choose;

/// The first release that lowers a dynamic allocation on AMDGPU whatever its size.
const DYNAMIC_ON_GPU: u32 = 20;
/// The first release whose lifetime markers have no size.
const UNSIZED_MARKERS: u32 = 22;

impl Builder<'_, '_> {
    /// On RISC-V a scalable vector may be alive across the call, and so need a slot in the frame.
    pub fn call_out(&mut self) {
        let vector = (!self.is_gpu && self.target.has_feature("zve32x") && self.u.chance(25)).then(|| {
            let ty = format!("<vscale x {} x i32>", self.u.pick(&[2, 4, 8]));
            format!("{ty} {}", self.emit_other(format!("load {ty}, ptr %in, align 4")))
        });
        let (callee, widths): (_, &[_]) =
            if self.u.chance(40) { ("callee", &[32, 64, 32, 32, 64, 32, 32, 32, 32, 64]) } else { ("small", &[32]) };
        let arguments: Vec<_> =
            widths.iter().map(|&bits| format!("i{bits} {}", self.operand(Ty::int(bits), u32::MAX))).collect();
        self.emit(Ty::I32, format!("call i32 @{callee}({})", arguments.join(", ")));
        if let Some(vector) = vector {
            self.effect(format!("store {vector}, ptr %out, align 4"));
        }
    }

    /// An array on the stack: small or large, over-aligned, of a size that is computed, or lent to a callee.
    pub fn object(&mut self, nesting: u32) {
        let (words, alignment) =
            (self.u.pick(&[4, 8, 128, 512, 600, 1024, 5000, 16000]), self.u.pick(&[4, 4, 16, 64, 256, 4096]));
        // A lane's whole frame has to fit its scratch.
        let words = if self.is_gpu { words.min(1024) } else { words };
        let (pointer, space) = if self.is_gpu { ("ptr addrspace(5)", ", addrspace(5)") } else { ("ptr", "") };
        let is_dynamic = self.u.chance(20);
        let object = if is_dynamic {
            let mut count = words.to_string();
            if (!self.is_gpu || self.target.llvm() >= DYNAMIC_ON_GPU) && self.u.chance(70) {
                let any = self.variable(Ty::I32, 2);
                let extra = self.with_number("and", Ty::I32, &any, 15);
                count = self.with_number("add", Ty::I32, &extra, words);
            }
            self.emit_other(format!("alloca i32, i32 {count}, align {alignment}{space}"))
        } else {
            // Only an object of the entry block has a fixed place in the frame.
            let name = format!("%{}", self.fresh("t"));
            self.text.insert_str(0, &format!("  {name} = alloca [{words} x i32], align {alignment}{space}\n"));
            name
        };
        let size = if self.target.llvm() < UNSIZED_MARKERS { format!("i64 {}, ", 4 * words) } else { String::new() };
        let marker = |which| format!("call void @llvm.lifetime.{which}({size}{pointer} {object})");
        let is_scoped = self.has(Topic::Lifetimes) && !is_dynamic;
        if is_scoped {
            self.line(marker("start"));
        }
        let first = if self.u.chance(50) { words - 2 } else { 0 };
        for index in first..first + 2 {
            let value = self.operand(Ty::I32, 2);
            let address = self.emit_other(format!("getelementptr i32, {pointer} {object}, i32 {index}"));
            self.effect(format!("store i32 {value}, {pointer} {address}"));
        }
        if self.u.chance(40) && !self.is_gpu {
            self.has_lent_object = true;
            self.line(format!("call void @borrows(ptr {object})"));
        }
        self.statement(nesting + 1);
        let any = self.variable(Ty::I32, 2);
        let bit = self.with_number("and", Ty::I32, &any, 1);
        let index = self.with_number("add", Ty::I32, &bit, first);
        let address = self.emit_other(format!("getelementptr i32, {pointer} {object}, i32 {index}"));
        self.emit(Ty::I32, format!("load i32, {pointer} {address}"));
        if is_scoped {
            self.line(marker("end"));
        }
    }

    /// Overwrites all registers but a few, and those that a frame or a convention may reserve.
    pub fn take_registers(&mut self) {
        let last = if self.target.has_feature("e") { 15 } else { 31 };
        let mut files = match self.convention {
            Convention::Callable if self.is_gpu => vec![('v', 0..=23), ('s', 4..=29), ('s', 36..=71)],
            _ if self.is_gpu => vec![('v', 0..=23), ('s', 16..=29), ('s', 36..=63)],
            _ => vec![('x', 1..=1), ('x', 5..=7), ('x', 10..=last)],
        };
        files.extend((!self.is_gpu && self.target.has_feature("f") && self.u.chance(50)).then_some(('f', 0..=31)));
        let spared = self.u.pick(&[0, 0, 5, 30]);
        let all =
            files.into_iter().flat_map(|(file, numbers)| numbers.map(move |number| format!("~{{{file}{number}}}")));
        let taken: Vec<_> = all.filter(|_| spared == 0 || !self.u.chance(spared)).collect();
        self.line(format!("call void asm sideeffect \"\", \"{}\"()", taken.join(",")));
    }
}
