//! Loads, stores and atomics, outside the frame.

use super::{Builder, Ty};
use crate::generate::Choose;

/// How much of `%out` a function may write.
pub(super) const OUTPUT_BYTES: u32 = 2048;
/// Its start is for accesses that may overlap each other.
pub(super) const SCRATCH_BYTES: u32 = 64;

impl Builder<'_, '_> {
    fn any_scratch(&mut self) -> (&'static str, &'static str) {
        self.u.pick(&self.scratch)
    }

    /// The address with its type.
    pub fn offset(&mut self, (pointer, base): (&str, &str), bytes: u32) -> String {
        format!("{pointer} {}", self.emit_other(format!("getelementptr inbounds i8, {pointer} {base}, i32 {bytes}")))
    }

    /// An address near `base`, and its alignment.
    fn place(&mut self, base: (&str, &str), ty: Ty) -> (String, u32) {
        let natural = (ty.size() / 8).next_power_of_two().min(16);
        let alignment = if self.u.chance(15) { 1 << self.u.below(natural.ilog2() as usize + 1) } else { natural };
        let room = SCRATCH_BYTES.saturating_sub(ty.size() / 8) / alignment + 1;
        let bytes = self.u.below(room.min(6) as usize) as u32 * alignment;
        (self.offset(base, bytes), alignment)
    }

    /// `ty` is whole bytes.
    pub fn load(&mut self, ty: Ty) -> String {
        let base = if self.u.chance(15) && ty.size() <= 8 * SCRATCH_BYTES {
            self.any_scratch()
        } else {
            (self.pointer, "%in")
        };
        let (address, alignment) = self.place(base, ty);
        self.emit(ty, format!("load {ty}, {address}, align {alignment}"))
    }

    /// Stores each value from `first` on that nothing has used.
    pub fn store_from(&mut self, first: usize) {
        while let Some(value) = self.values[first..].iter_mut().find(|value| !value.is_used) {
            value.is_used = true;
            let (name, ty) = (value.name.clone(), value.ty);
            let whole = if ty.is_float { ty } else { ty.ints(ty.bits.next_multiple_of(8)) };
            let (name, size) = (self.convert(&name, ty, whole), (whole.size() / 8).next_power_of_two());
            let at = (SCRATCH_BYTES + self.stored).next_multiple_of(size.min(16)).min(OUTPUT_BYTES - size);
            self.stored = at + size - SCRATCH_BYTES;
            let address = self.offset(self.scratch[0], at);
            self.effect(format!("store {whole} {name}, {address}, align {}", size.min(16)));
        }
    }

    pub fn store_unused(&mut self) {
        self.store_from(0);
    }

    pub fn store(&mut self) {
        let ty = Some(self.any_type()).filter(|ty| ty.bits.is_multiple_of(8)).unwrap_or(Ty::I32);
        let (value, base) = (self.operand(ty, 1), self.any_scratch());
        let (address, alignment) = self.place(base, ty);
        self.effect(format!("store {ty} {value}, {address}, align {alignment}"));
    }

    /// The address of an aligned `ty` in a lane's own memory, or on RISC-V in a global. Its index may be computed.
    fn element(&mut self, ty: Ty) -> String {
        let (pointer, base, count) = if !self.is_gpu && self.u.chance(50) {
            let global = self.u.pick(&["@near", "@near", "@far", "@own"]);
            ("ptr", global, self.u.pick(&[4, 512, 1024]))
        } else {
            let (pointer, base) = self.any_scratch();
            (pointer, base, 4)
        };
        let mut index = (self.u.below(count / 2) + count / 2 - 2).to_string();
        if self.u.chance(40) {
            let any = self.variable(Ty::I32, 2);
            let few = self.with_number("and", Ty::I32, &any, 1);
            index = self.binary("add", Ty::I32, &few, &index);
        }
        format!("{pointer} {}", self.emit_other(format!("getelementptr inbounds {ty}, {pointer} {base}, i32 {index}")))
    }

    pub fn memory_statement(&mut self) {
        let (ty, choice) = (Ty::int(self.u.pick(&[32, 32, 8, 16, 64])), self.u.below(8));
        if choice >= 6 {
            return self.copy_or_fill();
        }
        // Where a volatile access is too wide, IR leaves open how it is divided.
        let (address, mark) = (self.element(ty), if ty.bits <= 32 && self.u.chance(30) { "volatile " } else { "" });
        if choice < 3 {
            self.emit(ty, format!("load {mark}{ty}, {address}, align {}", ty.bits / 8));
        } else {
            let value = self.operand(ty, 2);
            self.effect(format!("store {mark}{ty} {value}, {address}, align {}", ty.bits / 8));
        }
    }

    /// Each is short enough to be expanded in place.
    fn copy_or_fill(&mut self) {
        let (base, alignment) = (self.any_scratch(), self.u.pick(&[4, 8, 4, 2, 1]));
        let bytes = self.u.between(1, (4 * alignment).min(24).into());
        let aligned = |this: &mut Self, base| {
            let at = this.u.below(4) as u32 * alignment;
            this.offset(base, at).replace(" %", &format!(" align {alignment} %"))
        };
        let to = aligned(self, base);
        let (name, source) = match self.u.below(3) {
            0 => ("memset", format!("i8 {}", self.operand(Ty::int(8), 2))),
            1 => ("memcpy", aligned(self, (self.pointer, "%in"))),
            _ => ("memmove", aligned(self, base)),
        };
        self.effect(format!("call void @llvm.{name}({to}, {source}, i32 {bytes}, i1 false)"));
    }

    fn pair_offset(&mut self) -> u32 {
        8 * self.u.below(4) as u32 + if self.u.chance(30) { 4 } else { 0 }
    }

    /// Two neighbouring words each way, with the room for one statement between them.
    pub fn pairs(&mut self) {
        let (from, to, is_descending) = (self.pair_offset(), self.pair_offset(), self.u.chance(30));
        let (source, alignment) = (self.u.pick(&["%in", "%out"]), |at: u32| if at.is_multiple_of(8) { 8 } else { 4 });
        let order = if is_descending { [4, 0] } else { [0, 4] };
        for at in order {
            let address = self.offset((self.pointer, source), from + at);
            self.emit(Ty::I32, format!("load i32, {address}, align {}", alignment(from + at)));
            if self.u.chance(15) {
                self.store();
            }
        }
        for at in order {
            let (value, address) = (self.operand(Ty::I32, 2), self.offset(self.scratch[0], to + at));
            self.effect(format!("store i32 {value}, {address}, align {}", alignment(to + at)));
        }
    }

    fn scope(&mut self) -> &'static str {
        let scopes = ["", "syncscope(\"workgroup\") ", "syncscope(\"agent\") ", "syncscope(\"wavefront\") "];
        if self.is_gpu { self.u.pick(&scopes) } else { "" }
    }

    pub fn atomic(&mut self) {
        let has_words = self.is_gpu || self.target.has_feature("64bit");
        let ty = Ty::int(self.u.pick(&[32, 32, if has_words { 64 } else { 32 }, 8, 16]));
        let (value, address, scope) = (self.operand(ty, 2), self.element(ty), self.scope());
        let (ordering, size) = (self.u.pick(&["monotonic", "acquire", "release", "acq_rel", "seq_cst"]), ty.bits / 8);
        match self.u.below(10) {
            0 => {
                let ordering = self.u.pick(&["acquire", "release", "acq_rel", "seq_cst"]);
                self.line(format!("fence {scope}{ordering}"));
            }
            1 => {
                let ordering = self.u.pick(&["monotonic", "acquire", "seq_cst"]);
                self.emit(ty, format!("load atomic {ty}, {address} {scope}{ordering}, align {size}"));
            }
            2 => {
                let ordering = self.u.pick(&["monotonic", "release", "seq_cst"]);
                self.effect(format!("store atomic {ty} {value}, {address} {scope}{ordering}, align {size}"));
            }
            3 | 4 => {
                let expected = self.operand(ty, 2);
                let both = self.emit_other(format!(
                    "cmpxchg {address}, {ty} {expected}, {ty} {value} {scope}{ordering} monotonic"
                ));
                let field = self.u.below(2);
                self.emit([ty, Ty::int(1)][field], format!("extractvalue {{ {ty}, i1 }} {both}, {field}"));
            }
            _ => {
                let operation =
                    self.u.pick(&["add", "xchg", "sub", "and", "nand", "or", "xor", "min", "max", "umin", "umax"]);
                let old = self.emit(ty, format!("atomicrmw {operation} {address}, {ty} {value} {scope}{ordering}"));
                if self.u.chance(30) {
                    self.mark_used(&old);
                }
            }
        }
    }
}
