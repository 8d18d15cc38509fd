//! Memory, calls and control flow.

use super::{Builder, Ty};
use crate::generate::Choose;

/// How much of `%out` a function may write.
pub(super) const OUTPUT_BYTES: u32 = 2048;
/// Its start is for accesses that may overlap each other.
const SCRATCH_BYTES: u32 = 64;

impl Builder<'_, '_> {
    pub fn statement(&mut self, nesting: u32) {
        match self.u.below(20) {
            0..=2 if self.has_branches && nesting < 2 => self.branch(nesting),
            3..=4 if self.has_branches && nesting < 2 => self.repeat(nesting),
            5..=10 if self.wants_frames => self.frame_statement(nesting),
            11 => {
                let ty = Some(self.any_type()).filter(|ty| ty.bits.is_multiple_of(8)).unwrap_or(Ty::I32);
                let (value, (address, alignment)) = (self.operand(ty, 1), self.place("%out", ty));
                self.effect(format!("store {ty} {value}, {} {address}, align {alignment}", self.pointer));
            }
            12 if self.u.chance(25) && !self.is_gpu && self.target.has_feature("a") => self.atomic(),
            _ => {
                let ty = self.any_type();
                self.operation(ty, 1);
            }
        }
    }

    fn effect(&mut self, instruction: String) {
        self.mark_used(&instruction);
        self.line(instruction);
    }

    fn offset(&mut self, base: &str, bytes: u32) -> String {
        self.emit_other(format!("getelementptr inbounds i8, {} {base}, i32 {bytes}", self.pointer))
    }

    /// An address near `base`, and its alignment.
    fn place(&mut self, base: &str, ty: Ty) -> (String, u32) {
        let natural = (ty.size() / 8).next_power_of_two().min(16);
        let alignment = if self.u.chance(15) { 1 << self.u.below(natural.ilog2() as usize + 1) } else { natural };
        let room = SCRATCH_BYTES.saturating_sub(ty.size() / 8) / alignment + 1;
        let bytes = self.u.below(room.min(6) as usize) as u32 * alignment;
        (self.offset(base, bytes), alignment)
    }

    /// `ty` is whole bytes.
    pub fn load(&mut self, ty: Ty) -> String {
        let base = if self.u.chance(15) && ty.size() <= 8 * SCRATCH_BYTES { "%out" } else { "%in" };
        let (address, alignment) = self.place(base, ty);
        self.emit(ty, format!("load {ty}, {} {address}, align {alignment}", self.pointer))
    }

    /// Stores each value from `first` on that nothing has used.
    fn store_from(&mut self, first: usize) {
        while let Some(value) = self.values[first..].iter_mut().find(|value| !value.is_used) {
            value.is_used = true;
            let (name, ty) = (value.name.clone(), value.ty);
            let whole = if ty.is_float { ty } else { ty.ints(ty.bits.next_multiple_of(8)) };
            let (name, size) = (self.convert(&name, ty, whole), (whole.size() / 8).next_power_of_two());
            let at = (SCRATCH_BYTES + self.stored).next_multiple_of(size.min(16)).min(OUTPUT_BYTES - size);
            self.stored = at + size - SCRATCH_BYTES;
            let address = self.offset("%out", at);
            self.effect(format!("store {whole} {name}, {} {address}, align {}", self.pointer, size.min(16)));
        }
    }

    pub fn store_unused(&mut self) {
        self.store_from(0);
    }

    fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.into();
    }

    /// A few statements and then a value of type `ty`, with the block that they end in. Their values go out of scope.
    fn region(&mut self, ty: Ty, nesting: u32) -> (String, String) {
        let outer = self.values.len();
        (0..self.u.below(3)).for_each(|_| self.statement(nesting + 1));
        let value = self.operand(ty, 1);
        self.mark_used(&value);
        self.store_from(outer);
        self.values.truncate(outer);
        (value, self.block.clone())
    }

    fn branch(&mut self, nesting: u32) {
        let (ty, condition) = (self.any_type(), self.variable(Ty::int(1), 1));
        let ([then, otherwise, join], has_else) =
            (["then", "else", "join"].map(|name| self.fresh(name)), self.u.chance(50));
        let mut second = (self.operand(ty, u32::MAX), self.block.clone());
        self.effect(format!("br i1 {condition}, label %{then}, label %{}", if has_else { &otherwise } else { &join }));
        self.start_block(&then);
        let first = self.region(ty, nesting);
        self.line(format!("br label %{join}"));
        if has_else {
            self.start_block(&otherwise);
            second = self.region(ty, nesting);
            self.line(format!("br label %{join}"));
        }
        self.start_block(&join);
        self.emit(ty, format!("phi {ty} [ {}, %{} ], [ {}, %{} ]", first.0, first.1, second.0, second.1));
    }

    /// At most eight rounds, whose number may differ between lanes. What the loop computes stays in scope.
    fn repeat(&mut self, nesting: u32) {
        let (ty, any) = (self.any_type(), self.variable(Ty::I32, 2));
        let (count, start, before) =
            (self.with_number("and", Ty::I32, &any, 7), self.operand(ty, u32::MAX), self.block.clone());
        let [header, latch, exit, next, carried] =
            ["loop", "latch", "exit", "%next", "%carried"].map(|name| self.fresh(name));
        self.line(format!("br label %{header}"));
        self.start_block(&header);
        let round = self.emit(Ty::I32, format!("phi i32 [ 0, %{before} ], [ {next}, %{latch} ]"));
        let sum = self.emit(ty, format!("phi {ty} [ {start}, %{before} ], [ {carried}, %{latch} ]"));
        (0..self.u.below(3)).for_each(|_| self.statement(nesting + 1));
        let (term, opcode) =
            (self.variable(ty, 1), if ty.is_float { "fadd" } else { self.u.pick(&["xor", "add", "sub", "or", "and"]) });
        self.line(format!("br label %{latch}"));
        self.start_block(&latch);
        self.effect(format!("{carried} = {opcode} {ty} {sum}, {term}"));
        self.effect(format!("{next} = add i32 {round}, 1"));
        let goes_on = self.emit_other(format!("icmp ult i32 {round}, {count}"));
        self.line(format!("br i1 {goes_on}, label %{header}, label %{exit}"));
        self.start_block(&exit);
        self.emit(ty, format!("phi {ty} [ {carried}, %{latch} ]"));
    }

    fn atomic(&mut self) {
        let ty = Ty::int(self.u.pick(&[32, 8, 16]));
        let (value, address) = (self.operand(ty, 2), self.u.below(4) as u32 * ty.bits / 8);
        let (address, ordering) =
            (self.offset("%out", address), self.u.pick(&["monotonic", "acquire", "release", "acq_rel", "seq_cst"]));
        let operation = self.u.pick(&["add", "xchg", "sub", "and", "nand", "or", "xor", "min", "max", "umin", "umax"]);
        self.emit(ty, format!("atomicrmw {operation} ptr {address}, {ty} {value} {ordering}"));
    }

    /// A call, or an array on the stack: small or large, over-aligned, of a size that is computed, or lent to a callee.
    fn frame_statement(&mut self, nesting: u32) {
        let choice = self.u.below(5);
        if choice < 2 || nesting > 0 {
            let (callee, widths): (_, &[_]) =
                if choice == 0 { ("callee", &[32, 64, 32, 32, 64, 32, 32, 32, 32, 64]) } else { ("small", &[32]) };
            let arguments: Vec<_> =
                widths.iter().map(|&bits| format!("i{bits} {}", self.operand(Ty::int(bits), u32::MAX))).collect();
            self.emit(Ty::I32, format!("call i32 @{callee}({})", arguments.join(", ")));
            return;
        }
        let (words, alignment) =
            (self.u.pick(&[4, 8, 128, 512, 600, 1024, 5000, 16000]), self.u.pick(&[4, 4, 16, 64, 256, 4096]));
        let (pointer, space) = if self.is_gpu { ("ptr addrspace(5)", ", addrspace(5)") } else { ("ptr", "") };
        let object = if self.u.chance(20) && !self.is_gpu {
            let any = self.variable(Ty::I32, 2);
            let extra = self.with_number("and", Ty::I32, &any, 15);
            let count = self.with_number("add", Ty::I32, &extra, words);
            self.emit_other(format!("alloca i32, i32 {count}, align {alignment}"))
        } else {
            // Only an object of the entry block has a fixed place in the frame.
            let name = format!("%{}", self.fresh("t"));
            self.text.insert_str(0, &format!("  {name} = alloca [{words} x i32], align {alignment}{space}\n"));
            name
        };
        let first = if self.u.chance(50) { words - 2 } else { 0 };
        for index in first..first + 2 {
            let (value, address) = (
                self.operand(Ty::I32, 2),
                self.emit_other(format!("getelementptr i32, {pointer} {object}, i32 {index}")),
            );
            self.effect(format!("store i32 {value}, {pointer} {address}"));
        }
        if self.u.chance(40) && !self.is_gpu {
            self.line(format!("call void @borrows(ptr {object})"));
        }
        self.statement(nesting + 1);
        let any = self.variable(Ty::I32, 2);
        let bit = self.with_number("and", Ty::I32, &any, 1);
        let index = self.with_number("add", Ty::I32, &bit, first);
        let address = self.emit_other(format!("getelementptr i32, {pointer} {object}, i32 {index}"));
        self.emit(Ty::I32, format!("load i32, {pointer} {address}"));
    }
}
