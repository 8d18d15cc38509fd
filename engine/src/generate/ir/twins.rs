//! Repeats a few instructions with two of their inputs swapped, which a pass may take for the same computation.

use super::shrink::{names, replaced, result};
use super::{Builder, Ty};
use crate::generate::Choose;

impl Builder<'_, '_> {
    pub fn twins(&mut self) {
        let ty = match self.u.below(3) {
            0 => Ty::I32,
            // AMDGPU has instructions that choose among the halves of these.
            1 if self.is_gpu => Ty { lanes: 2, ..self.u.pick(&[Ty::I32, Ty::int(16), Ty::float(16), Ty::float(32)]) },
            _ => self.any_type(),
        };
        let inputs = [(); 2].map(|()| self.source(ty));
        let start = self.text.len();
        self.simple_operation(ty, &inputs[0], &inputs[1]);
        let mut lines: Vec<_> = self.text[start..].lines().map(|line| line.trim_start().to_owned()).collect();
        for line in &mut lines {
            *line = replaced(
                &replaced(&replaced(line, &inputs[0], "%swapped"), &inputs[1], &inputs[0]),
                "%swapped",
                &inputs[1],
            );
        }
        for at in 0..lines.len() {
            let line = lines[at].clone();
            let Some((old, instruction)) = result(&line).zip(line.split_once(" = ").map(|parts| parts.1)) else {
                return;
            };
            let new = match Ty::of_value(old) {
                Some(ty) => self.emit(ty, instruction.into()),
                None => self.emit_other(instruction.into()),
            };
            lines[at..]
                .iter_mut()
                .filter(|later| names(later).any(|name| name == old))
                .for_each(|later| *later = replaced(later, old, &new));
        }
    }

    /// What often becomes one instruction with modifiers. It is defined for all inputs.
    fn simple_operation(&mut self, ty: Ty, a: &str, b: &str) {
        if ty.lanes > 1 && self.u.chance(40) {
            let mask: Vec<_> = (0..ty.lanes).map(|_| format!("i32 {}", self.u.below(2 * ty.lanes as usize))).collect();
            self.emit(ty, format!("shufflevector {ty} {a}, {ty} {b}, <{} x i32> <{}>", ty.lanes, mask.join(", ")));
            return;
        }
        let [a, b] = [a, b].map(|value| self.modified(ty, value));
        let ty = if ty.lanes > 1 { ty.element() } else { ty };
        let opcodes: &[_] = if ty.is_float { &["fsub", "fadd", "fmul"] } else { &["add", "sub", "mul", "and", "xor"] };
        let opcode = self.u.pick(opcodes);
        self.binary(opcode, ty, &a, &b);
    }

    /// An element of a vector, a part or the negation of a scalar, or its value in another lane.
    fn modified(&mut self, ty: Ty, value: &str) -> String {
        match self.u.below(4) {
            _ if ty.lanes > 1 => {
                let index = self.u.below(ty.lanes as usize);
                self.emit(ty.element(), format!("extractelement {ty} {value}, i32 {index}"))
            }
            0 if ty.is_float => self.emit(ty, format!("fneg {ty} {value}")),
            0 => self.with_number("lshr", ty, value, (ty.bits / 2).into()),
            1 if self.is_gpu && ty == Ty::I32 => self.lane_move(value),
            _ => value.into(),
        }
    }
}
