//! The shapes that combines look for. Their constants, predicates and operands are drawn freely, so most
//! are one step away from what the combine expects.

use super::{Builder, Topic, Ty};
use crate::generate::Choose;

impl Builder<'_, '_> {
    /// `ty` has integers of at least 8 bits.
    pub fn idiom(&mut self, ty: Ty, depth: u32) -> String {
        if self.is_gpu && ty == Ty::I32 && self.u.chance(if self.has(Topic::Lanes) { 70 } else { 12 }) {
            return self.intrinsic(depth);
        }
        let a = self.variable(ty, depth);
        match self.u.below(11) {
            0 => self.field(ty, &a, depth),
            1 => self.clamp(ty, &a),
            2 => self.in_wider_type(ty, &a, depth),
            3 => self.carry_chain(ty, &a, depth),
            4 => self.bytes(ty, &a, depth),
            5 => self.select_of_compare(ty, &a, depth),
            6 => self.with_known_bits(ty, &a, depth),
            9 => self.with_flag(ty, &a, depth),
            10 => self.rotation(ty, &a, depth),
            7 => {
                let (mask, b) = (self.operand(ty, depth), self.operand(ty, depth));
                let inverse = self.with_number("xor", ty, &mask, -1);
                let (ones, zeros) = (self.binary("and", ty, &a, &mask), self.binary("and", ty, &b, &inverse));
                let opcode = self.u.pick(&["or", "xor", "add"]);
                self.binary(opcode, ty, &ones, &zeros)
            }
            _ => {
                let (first, second) = (
                    self.u.pick(&["mul", "add", "xor", "and", "or"]),
                    self.u.pick(&["add", "sub", "or", "xor", "and"]),
                );
                let (b, c) = (self.operand(ty, depth), self.operand(ty, depth));
                let inner = self.binary(first, ty, &a, &b);
                self.binary(second, ty, &inner, &c)
            }
        }
    }

    fn shifted_or_masked(&mut self, ty: Ty, value: &str, depth: u32) -> String {
        let opcode = self.u.pick(&["lshr", "and", "shl", "ashr"]);
        let by = if opcode == "and" { self.constant(ty) } else { self.amount(ty, depth) };
        self.binary(opcode, ty, value, &by)
    }

    fn field(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let inner = self.shifted_or_masked(ty, a, depth);
        self.shifted_or_masked(ty, &inner, depth)
    }

    /// Two bounds in either order, often in a wider type that is then cut.
    fn clamp(&mut self, ty: Ty, a: &str) -> String {
        let wide = if ty.bits < 64 && self.u.chance(50) { ty.ints(self.u.pick(&[64, 2 * ty.bits])) } else { ty };
        let mut value = if wide == ty { a.to_owned() } else { self.variable(wide, u32::MAX) };
        let (is_signed, is_min_first) = (self.u.chance(60), self.u.chance(50));
        for is_min in [is_min_first, !is_min_first] {
            let edge = if is_min {
                (1i128 << (ty.bits.min(64) - u32::from(is_signed))) - 1
            } else {
                -i128::from(is_signed) << (ty.bits.min(64) - 1)
            };
            let bound = wide.number(if self.u.chance(35) { edge } else { self.number(ty.bits) });
            let name = format!(
                "{}{}",
                if is_signed != self.u.chance(8) { 's' } else { 'u' },
                if is_min { "min" } else { "max" }
            );
            value = self.call(wide, &name, &[(wide, &value), (wide, &bound)]);
        }
        self.convert(&value, wide, ty)
    }

    /// High products, averages and distances.
    fn in_wider_type(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let (wide, b) =
            (ty.ints(if ty.lanes > 1 { 2 * ty.bits.min(32) } else { 2 * ty.bits.min(64) }), self.operand(ty, depth));
        let (a, b) = (self.convert(a, ty, wide), self.convert(&b, ty, wide));
        let opcode = self.u.pick(&["mul", "add", "sub"]);
        let mut value = self.binary(opcode, wide, &a, &b);
        if self.u.chance(40) {
            value = self.with_number("add", wide, &value, 1);
        }
        let (opcode, by) = (self.u.pick(&["lshr", "ashr"]), self.u.pick(&[1, wide.bits / 2, wide.bits / 2 - 1]));
        let value = self.with_number(opcode, wide, &value, by.into());
        self.convert(&value, wide, ty)
    }

    fn carry_chain(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let (x, y) = (self.variable(ty, depth), self.operand(ty, depth));
        let flag = if self.u.chance(50) { self.with_overflow(ty, &x, &y).1 } else { self.compare(ty, &x, &y) };
        let (carry, opcode, b) =
            (self.convert(&flag, ty.ints(1), ty), self.u.pick(&["add", "sub"]), self.operand(ty, depth));
        let sum = self.binary(opcode, ty, a, &b);
        if self.u.chance(50) { self.with_overflow(ty, &sum, &carry).0 } else { self.binary(opcode, ty, &sum, &carry) }
    }

    /// Bytes or halves of a few values, each moved to a place of its own.
    fn bytes(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let unit = if ty.bits >= 32 && self.u.chance(30) { 16 } else { 8 };
        let (sources, count) = ([a.to_owned(), self.variable(ty, depth)], (ty.bits / unit) as usize);
        let mut whole = None::<String>;
        for place in 0..count.min(4) as i128 {
            let (source, from) = (&sources[self.u.below(2)], self.u.below(count) as i128);
            let opcode = if self.u.chance(15) { "ashr" } else { "lshr" };
            let mut part = self.with_number(opcode, ty, source, from * i128::from(unit));
            if !self.u.chance(15) {
                part = self.with_number("and", ty, &part, (1 << unit) - 1);
            }
            part = self.with_number("shl", ty, &part, place * i128::from(unit));
            whole = Some(whole.map_or(part.clone(), |whole| self.binary("or", ty, &whole, &part)));
        }
        whole.unwrap_or_default()
    }

    /// Minimums, absolute values, saturation and conditional updates.
    fn select_of_compare(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let b = self.operand(ty, depth);
        let condition = self.compare(ty, a, &b);
        let arm = |this: &mut Self| match this.u.below(7) {
            0 => a.to_owned(),
            1 => b.clone(),
            2 => this.binary("sub", ty, a, &b),
            3 => this.binary("sub", ty, &ty.number(0), a),
            4 => this.call(ty, "ctlz", &[(ty, a), (Ty::int(1), "false")]),
            5 => ty.number(this.u.between(-1, 1).into()),
            _ => this.operand(ty, depth),
        };
        let (first, second) = (arm(self), arm(self));
        self.select(ty, &condition, &first, &second)
    }

    /// `disjoint`, `exact` or `nneg`, on operands that are masked to make it hold.
    fn with_flag(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let low = self.u.between(1, (ty.bits - 2).into());
        let (mask, choice) = ((1i128 << low) - 1, self.u.below(4));
        let part = self.with_number("and", ty, a, if choice == 0 { mask } else { !mask });
        match choice {
            0 if ty.bits < 64 => {
                let wide = ty.ints(64);
                let extended = self.emit(wide, format!("zext nneg {ty} {part} to {wide}"));
                let changed = self.shifted_or_masked(wide, &extended, depth);
                self.convert(&changed, wide, ty)
            }
            0 => self.with_number("shl nuw", ty, &part, (ty.bits - low as u32).into()),
            1 => {
                let opcode = self.u.pick(&["lshr exact", "ashr exact"]);
                self.with_number(opcode, ty, &part, low.into())
            }
            _ => {
                let b = self.operand(ty, depth);
                let rest = self.with_number("and", ty, &b, mask);
                self.binary("or disjoint", ty, &part, &rest)
            }
        }
    }

    /// Shifts in both directions, by amounts that add up to about the width.
    fn rotation(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let (b, up) = (if self.u.chance(60) { a.to_owned() } else { self.variable(ty, depth) }, self.amount(ty, depth));
        let whole = ty.number(self.u.pick(&[0, 0, ty.bits, ty.bits - 1]).into());
        let rest = self.binary("sub", ty, &whole, &up);
        let down = self.with_number("and", ty, &rest, (1 << ty.bits.ilog2()) - 1);
        let (high, low) = (self.binary("shl", ty, a, &up), self.binary("lshr", ty, &b, &down));
        let opcode = self.u.pick(&["or", "or", "add", "xor"]);
        self.binary(opcode, ty, &high, &low)
    }

    /// An operation whose operands are so narrow that its flags hold.
    fn with_known_bits(&mut self, ty: Ty, a: &str, depth: u32) -> String {
        let (b, opcode) = (
            self.operand(ty, depth),
            self.u.pick(&["mul nuw nsw", "add nuw nsw", "sub nsw", "mul nsw", "mul", "add nuw"]),
        );
        let most = if opcode.starts_with("mul ") { ty.bits / 2 - 1 } else { ty.bits - 2 };
        let bits = self.u.pick(&[most, 24, 16, 8, 23]).min(most);
        let [a, b] = [a, &b].map(|value| self.with_number("and", ty, value, (1 << bits) - 1));
        self.binary(opcode, ty, &a, &b)
    }
}
