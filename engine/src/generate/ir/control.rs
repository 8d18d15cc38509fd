//! Branches, loops and returns.

use super::{Builder, Topic, Ty};
use crate::generate::Choose;

impl Builder<'_, '_> {
    fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.into();
    }

    /// A few statements and then a value of type `ty`, with the block that they end in. Their values go out of scope.
    fn region(&mut self, ty: Ty, nesting: u32) -> (String, String) {
        let (outer, was_uniform) = (self.values.len(), std::mem::replace(&mut self.is_uniform, false));
        (0..self.u.below(3)).for_each(|_| self.statement(nesting + 1));
        self.pad();
        let value = self.operand(ty, 1);
        self.mark_used(&value);
        self.store_from(outer);
        self.values.truncate(outer);
        self.is_uniform = was_uniform;
        (value, self.block.clone())
    }

    /// A value that all lanes share, if there is one, `percent` times in 100.
    fn uniform_value(&mut self, percent: u32) -> Option<(String, Ty)> {
        let at = self.u.below(self.uniform.len());
        self.uniform.get(at).cloned().filter(|_| self.u.chance(percent))
    }

    fn condition(&mut self) -> String {
        let Some((value, ty)) = self.uniform_value(40) else { return self.variable(Ty::int(1), 1) };
        let bound = self.constant(ty);
        self.compare(ty, &value, &bound)
    }

    /// Another statement may come between the condition and the branch.
    pub fn branch(&mut self, nesting: u32) {
        let (ty, condition) = (self.any_type(), self.condition());
        if self.u.chance(30) {
            self.statement(nesting + 1);
        }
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
    pub fn repeat(&mut self, nesting: u32) {
        let (shared, was_uniform) = (self.uniform_value(50), self.is_uniform);
        self.is_uniform &= shared.is_some();
        let any = match shared {
            Some((value, ty)) => self.convert(&value, ty, Ty::I32),
            None => self.variable(Ty::I32, 2),
        };
        let ty = self.any_type();
        let (count, start, before) =
            (self.with_number("and", Ty::I32, &any, 7), self.operand(ty, u32::MAX), self.block.clone());
        let [header, latch, exit, next, carried] =
            ["loop", "latch", "exit", "%next", "%carried"].map(|name| self.fresh(name));
        self.line(format!("br label %{header}"));
        self.start_block(&header);
        let round = self.emit(Ty::I32, format!("phi i32 [ 0, %{before} ], [ {next}, %{latch} ]"));
        let sum = self.emit(ty, format!("phi {ty} [ {start}, %{before} ], [ {carried}, %{latch} ]"));
        (0..self.u.below(3)).for_each(|_| self.statement(nesting + 1));
        self.pad();
        let (term, opcode) =
            (self.variable(ty, 1), if ty.is_float { "fadd" } else { self.u.pick(&["xor", "add", "sub", "or", "and"]) });
        self.line(format!("br label %{latch}"));
        self.start_block(&latch);
        self.effect(format!("{carried} = {opcode} {ty} {sum}, {term}"));
        self.effect(format!("{next} = add i32 {round}, 1"));
        let goes_on = self.emit_other(format!("icmp ult i32 {round}, {count}"));
        self.line(format!("br i1 {goes_on}, label %{header}, label %{exit}"));
        self.start_block(&exit);
        self.is_uniform = was_uniform;
        self.emit(ty, format!("phi {ty} [ {carried}, %{latch} ]"));
    }

    /// Enough cases for a jump table.
    pub fn switch(&mut self, nesting: u32) {
        let (ty, any, join) = (self.scalar_type(), self.variable(Ty::I32, 2), self.fresh("join"));
        let (selector, first) = (self.with_number("and", Ty::I32, &any, 7), self.u.below(3));
        let labels: Vec<_> = (0..self.u.between(2, 6)).map(|_| self.fresh("case")).collect();
        let cases: Vec<_> =
            labels.iter().zip(first..).map(|(label, case)| format!("i32 {case}, label %{label}")).collect();
        let otherwise = self.operand(ty, u32::MAX);
        let mut inputs = vec![format!("[ {otherwise}, %{} ]", self.block)];
        self.effect(format!("switch i32 {selector}, label %{join} [ {} ]", cases.join(" ")));
        for label in labels {
            self.start_block(&label);
            let (value, block) = self.region(ty, nesting + 1);
            self.line(format!("br label %{join}"));
            inputs.push(format!("[ {value}, %{block} ]"));
        }
        self.start_block(&join);
        self.emit(ty, format!("phi {ty} {}", inputs.join(", ")));
    }

    /// A return under a condition. The values so far stay in scope.
    pub fn early_return(&mut self) {
        for _ in 0..self.u.pick(&[0, 0, 2, 8]) {
            self.operation(Ty::I32, 2);
        }
        let (a, b) = (self.variable(Ty::I32, 2), self.operand(Ty::I32, u32::MAX));
        let (condition, [early, rest]) =
            (self.compare(Ty::I32, &a, &b), ["early", "rest"].map(|name| self.fresh(name)));
        let returned = self.result.map_or("void".into(), |ty| format!("{ty} {}", self.operand(ty, u32::MAX)));
        self.effect(format!("br i1 {condition}, label %{early}, label %{rest}"));
        self.start_block(&early);
        self.effect(format!("ret {returned}"));
        self.start_block(&rest);
        self.is_uniform = false;
    }

    pub fn last_return(&mut self) {
        if self.has_fake_uses() {
            let value = self.variable(Ty::I32, u32::MAX);
            self.line(format!("call void (...) @llvm.fake.use(i32 {value})"));
        }
        let Some(ty) = self.result else {
            self.store_unused();
            return self.line("ret void".into());
        };
        let mut value = self.operation(ty, 1);
        self.mark_used(&value);
        self.store_unused();
        // `tail` promises that the callee leaves the caller's objects alone.
        if ty == Ty::I32 && self.has(Topic::Frames) && !self.has_lent_object && self.u.chance(40) {
            value = self.emit(ty, format!("tail call i32 @small(i32 {value})"));
        }
        self.line(format!("ret {ty} {value}"));
    }

    /// Takes up more room than a conditional branch, or any short one, can cross.
    fn pad(&mut self) {
        if self.has(Topic::FarBranches) && self.u.chance(50) {
            let bytes = if self.is_gpu { 140_000 } else { self.u.pick(&[4_200, 1_100_000]) };
            self.line(format!("call void asm sideeffect \".space {bytes}\", \"\"()"));
        }
    }
}
