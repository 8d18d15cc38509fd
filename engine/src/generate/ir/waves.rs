//! What only AMDGPU has: its intrinsics, barriers, and the statements of a pixel shader.

use super::memory::SCRATCH_BYTES;
use super::{Builder, Topic, Ty};
use crate::generate::Choose;

impl Builder<'_, '_> {
    /// Of type `i32`.
    pub fn intrinsic(&mut self, depth: u32) -> String {
        let (ty, bit) = (Ty::I32, Ty::int(1));
        let (a, b) = (self.variable(ty, depth), self.operand(ty, depth));
        match self.u.below(if self.has(Topic::Lanes) { 14 } else { 6 }) {
            0 | 1 => {
                let (name, from, width) =
                    (self.u.pick(&["amdgcn.ubfe", "amdgcn.sbfe"]), self.amount(ty, depth), self.amount(ty, depth));
                self.call(ty, name, &[(ty, &a), (ty, &from), (ty, &width)])
            }
            2 => {
                let name = self.u.pick(&["amdgcn.mul.u24", "amdgcn.mul.i24", "amdgcn.mulhi.u24", "amdgcn.mulhi.i24"]);
                self.call(ty, name, &[(ty, &a), (ty, &b)])
            }
            3 => self.call(ty, "amdgcn.readfirstlane", &[(ty, &a)]),
            4 => {
                let selectors = (0..4).fold(0, |all, _| all << 8 | self.u.below(14)).to_string();
                self.call(ty, "amdgcn.perm", &[(ty, &a), (ty, &b), (ty, &selectors)])
            }
            5 => {
                let (condition, mask) =
                    (self.compare(ty, &a, &b), Ty::int(if self.target.is_wave32() { 32 } else { 64 }));
                let lanes = self.call(mask, "amdgcn.ballot", &[(bit, &condition)]);
                self.convert(&lanes, mask, ty)
            }
            choice => {
                let is_whole_wave = choice >= 12;
                let a = if is_whole_wave { self.call(ty, "amdgcn.set.inactive", &[(ty, &a), (ty, "0")]) } else { a };
                let moved = self.lane_move(&a);
                let (opcode, other) =
                    (self.u.pick(&["add", "or", "and", "sub", "xor"]), if is_whole_wave { &a } else { &b });
                let [x, y] = if self.u.chance(30) { [other, &moved] } else { [&moved, other] };
                let result = self.binary(opcode, ty, x, y);
                if !is_whole_wave {
                    return result;
                }
                // What whole-wave code computes is for `strict.wwm` alone.
                self.values.truncate(self.values.len() - 3);
                self.call(ty, "amdgcn.strict.wwm", &[(ty, &result)])
            }
        }
    }

    pub fn lane_move(&mut self, a: &str) -> String {
        let (ty, bit) = (Ty::I32, Ty::int(1));
        let (control, old) =
            (self.u.pick(&[0x111, 0x1b, 0x101, 0x112, 0x124, 0x140, 0xb1]), self.u.pick(&["0", "0", "-1", "1", "7"]));
        let [rows, banks] = [(); 2].map(|()| if self.u.chance(30) { self.u.below(16) } else { 15 }.to_string());
        let reads_zero = self.u.chance(50).to_string();
        self.call(
            ty,
            "amdgcn.update.dpp",
            &[(ty, old), (ty, a), (ty, &control.to_string()), (ty, &rows), (ty, &banks), (bit, &reads_zero)],
        )
    }

    /// Neighbouring lanes of a kernel pass a value through LDS. All lanes must get here together.
    pub fn exchange(&mut self) {
        let value = self.operand(Ty::I32, 2);
        self.effect(format!("store i32 {value}, ptr addrspace(3) %lds, align 4"));
        self.barrier();
        let other = self.emit_other("xor i32 %id, 1".into());
        let address =
            self.emit_other(format!("getelementptr [{SCRATCH_BYTES} x i8], ptr addrspace(3) %shared, i32 {other}"));
        self.emit(Ty::I32, format!("load i32, ptr addrspace(3) {address}, align 4"));
        self.barrier();
    }

    /// All lanes must get here together.
    pub fn barrier(&mut self) {
        self.line("fence syncscope(\"workgroup\") release".into());
        self.line("call void @llvm.amdgcn.s.barrier()".into());
        self.line("fence syncscope(\"workgroup\") acquire".into());
    }

    pub fn pixel_statement(&mut self) {
        let (a, b) = (self.variable(Ty::I32, 2), self.operand(Ty::I32, 2));
        // Helper lanes have no model, and only a function with both kinds of statement has any.
        if self.has(Topic::Quads) {
            let name = self.u.pick(&["amdgcn.wqm", "amdgcn.softwqm"]);
            self.call(Ty::I32, name, &[(Ty::I32, &a)]);
        } else {
            let (few, name) = (self.with_number("and", Ty::I32, &a, 7), self.u.pick(&["kill", "wqm.demote"]));
            // A kill on the comparison of a float is an instruction of its own.
            let stays = if self.u.chance(40) {
                let float = Ty::float(32);
                let (value, bound) = (self.variable(float, 2), self.constant(float));
                self.compare(float, &value, &bound)
            } else {
                self.emit(Ty::int(1), format!("icmp ne i32 {few}, {b}"))
            };
            self.effect(format!("call void @llvm.amdgcn.{name}(i1 {stays})"));
        }
    }

    pub fn directed_rounding(&mut self) {
        let (value, way) = (self.variable(Ty::float(32), 2), self.u.pick(&["upward", "downward"]));
        self.emit(Ty::float(16), format!("call half @llvm.fptrunc.round(float {value}, metadata !\"round.{way}\")"));
    }
}
