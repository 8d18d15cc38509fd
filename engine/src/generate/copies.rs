//! Allocated code that is mostly copies, among so few registers that they overlap all the time.
//!
//! An allocator leaves such code under pressure and around calls, but seldom enough that functions which were
//! carried through one hardly exercise the passes that forward, sink and expand copies.

use arbitrary::Unstructured;

use super::Choose;
use super::builder::{Builder, implicit};
use crate::mir::{InstData, Operand, RegFlags, RegMask, RegOperand};
use crate::target::{Arch, Generic, PhysReg, Target};

/// The registers of one class that lie within a few numbers.
struct Kind {
    class: &'static str,
    feature: Option<&'static str>,
    file: &'static str,
    /// Some are callee-saved, and some are not.
    numbers: std::ops::RangeInclusive<u32>,
    /// Other files that a copy may come from.
    sources: &'static [&'static str],
    /// An instruction with a result and two sources of this kind.
    operation: Option<&'static str>,
    /// On RISC-V, what stores it.
    store: Option<&'static str>,
}

const fn kind(class: &'static str, file: &'static str, numbers: std::ops::RangeInclusive<u32>) -> Kind {
    Kind { class, feature: None, file, numbers, sources: &[], operation: None, store: None }
}

#[rustfmt::skip]
static RISCV: [Kind; 5] = [
    Kind { operation: Some("SUB"), store: Some("SW"), ..kind("gpr", "x", 10..=18) },
    Kind { feature: Some("d"), operation: Some("FSGNJN_D"), store: Some("FSD"), ..kind("fpr64", "f", 6..=11) },
    Kind { feature: Some("zve32x"), store: Some("VS1R_V"), ..kind("vr", "v", 0..=11) },
    Kind { feature: Some("zve32x"), store: Some("VS2R_V"), ..kind("vrm2", "v", 0..=11) },
    Kind { feature: Some("zve32x"), store: Some("VS4R_V"), ..kind("vrm4", "v", 0..=11) },
];

#[rustfmt::skip]
static AMDGPU: [Kind; 8] = [
    Kind { sources: &["sgpr", "agpr"], operation: Some("V_SUB_U32_e32"), ..kind("vgpr_32", "vgpr", 36..=43) },
    Kind { sources: &["sgpr", "agpr"], ..kind("vreg_64_align2", "vgpr", 36..=43) },
    Kind { sources: &["sgpr"], ..kind("vreg_128_align2", "vgpr", 36..=43) },
    Kind { operation: Some("S_SUB_I32"), ..kind("sgpr_32", "sgpr", 36..=43) },
    Kind { operation: Some("S_ANDN2_B64"), ..kind("sgpr_64", "sgpr", 36..=43) },
    kind("sgpr_128", "sgpr", 36..=43),
    Kind { feature: Some("gfx90a-insts"), sources: &["vgpr"], ..kind("agpr_32", "agpr", 30..=35) },
    Kind { feature: Some("gfx90a-insts"), sources: &["vgpr"], ..kind("areg_64_align2", "agpr", 30..=35) },
];

/// RISC-V stores through this, and moves it on after each store.
const CURSOR: &str = "x9";
/// More than the widest store takes at the usual vector lengths.
const CURSOR_STEP: i64 = 1024;
/// What the branch tests, on each backend. Calls preserve them.
const CONDITIONS: [&str; 2] = ["x8", "sgpr66"];
/// The address of AMDGPU's callee.
const CALLEE: &str = "sgpr64_sgpr65";

#[derive(Clone, Copy)]
struct Register {
    reg: PhysReg,
    kind: &'static Kind,
    bits: u32,
}

struct Generator<'a, 'u> {
    u: &'a mut Unstructured<'u>,
    target: Target,
    builder: Builder,
    /// The registers that this function uses, groups included.
    pool: Vec<Register>,
    /// The single registers that hold no value.
    lost: Vec<PhysReg>,
}

pub(super) fn function(target: Target, u: &mut Unstructured) -> crate::mir::Function {
    let kinds: &[Kind] = if target.arch() == Arch::Riscv { &RISCV } else { &AMDGPU };
    let mut pool: Vec<_> = kinds.iter().flat_map(|kind| members(target, kind)).collect();
    // Half of the functions keep to one file, where each copy meets the most others.
    if u.chance(50) {
        let file = u.pick(&pool).kind.file;
        pool.retain(|register| register.kind.file == file);
    }
    let mut generator = Generator { u, target, builder: Builder::new(target, 32), pool, lost: Vec::new() };
    generator.body();
    generator.builder.finish()
}

fn members(target: Target, kind: &'static Kind) -> Vec<Register> {
    let class = target.class(kind.class);
    let Some(class) = class.filter(|_| kind.feature.is_none_or(|feature| target.has_feature(feature))) else {
        return Vec::new();
    };
    let suffix = if kind.file == "f" { "_d" } else { "" };
    // RISC-V's E base set has 16 integer registers.
    let exists = |number: &u32| *number < 16 || kind.file != "x" || !target.has_feature("e");
    let singles =
        kind.numbers.clone().filter(exists).filter_map(|number| target.reg(&format!("{}{number}{suffix}", kind.file)));
    let window: Vec<_> = singles.flat_map(|reg| target.units(reg)).collect();
    let inside = target.class_members(class).filter(|&reg| target.units(reg).all(|unit| window.contains(&unit)));
    inside.map(|reg| Register { reg, kind, bits: target.class_bits(class) }).collect()
}

fn read(reg: PhysReg) -> Operand {
    RegOperand::read(reg).with(RegFlags::RENAMABLE).into()
}

fn written(reg: PhysReg) -> Operand {
    RegOperand::def(reg).with(RegFlags::RENAMABLE).into()
}

impl Generator<'_, '_> {
    fn is_riscv(&self) -> bool {
        self.target.arch() == Arch::Riscv
    }

    fn reg(&self, name: &str) -> PhysReg {
        self.target.reg(name).expect("every release has these registers")
    }

    fn build(&self, name: &str, operands: impl IntoIterator<Item = Operand>) -> InstData {
        let opcode = self.target.opcode(name).expect("every release has these opcodes");
        InstData::build(self.target, opcode, operands)
    }

    fn emit(&mut self, name: &str, operands: impl IntoIterator<Item = Operand>) {
        self.builder.push(self.build(name, operands));
    }

    /// The registers of the pool that have no other as a part.
    fn singles(&self) -> Vec<Register> {
        let has_part = |whole: &Register| {
            self.pool.iter().any(|part| part.bits < whole.bits && self.target.overlap(part.reg, whole.reg))
        };
        self.pool.iter().filter(|register| !has_part(register)).copied().collect()
    }

    fn has_value(&self, register: &Register) -> bool {
        !self.lost.iter().any(|&lost| self.target.overlap(lost, register.reg))
    }

    fn define(&mut self, reg: PhysReg) {
        self.lost.retain(|&lost| !self.target.overlap(lost, reg));
    }

    fn any(&mut self, test: impl Fn(&Self, &Register) -> bool) -> Option<Register> {
        let fitting: Vec<_> = self.pool.iter().filter(|register| test(self, register)).copied().collect();
        self.u.pick_any(&fitting)
    }

    fn declare_live_ins(&mut self) {
        let fixed: &[_] = if self.is_riscv() { &[CURSOR, CONDITIONS[0]] } else { &[CALLEE, CONDITIONS[1]] };
        let valued = self.singles().into_iter().filter(|register| self.has_value(register));
        let regs: Vec<_> = valued.map(|register| register.reg).chain(fixed.iter().map(|name| self.reg(name))).collect();
        regs.into_iter().for_each(|reg| self.builder.add_live_in_here(reg));
    }

    /// One block, or one that branches to two. Each of those needs only some of the registers.
    fn body(&mut self) {
        self.declare_live_ins();
        self.statements(14);
        if !self.u.chance(35) {
            return self.leave();
        }
        let [near, far] = [(); 2].map(|()| self.builder.new_block());
        if self.is_riscv() {
            self.emit("BLT", [self.reg(CONDITIONS[0]).into(), self.reg("x0").into(), far.into()]);
        } else {
            self.emit("S_CMP_LT_I32", [self.reg(CONDITIONS[1]).into(), 0.into()]);
            self.emit("S_CBRANCH_SCC1", [far.into()]);
        }
        let lost = self.lost.clone();
        for block in [near, far] {
            self.builder.fall_into(block);
            let unwanted: Vec<_> = self.singles().iter().map(|single| single.reg).collect();
            self.lost = unwanted.into_iter().filter(|reg| lost.contains(reg) || self.u.chance(50)).collect();
            self.declare_live_ins();
            self.statements(4);
            self.leave();
        }
    }

    fn statements(&mut self, most: i64) {
        for _ in 0..self.u.between(1, most) {
            if self.u.chance(8) {
                self.evictions()
            } else {
                self.statement()
            };
        }
    }

    fn statement(&mut self) -> Option<()> {
        match self.u.below(16) {
            0..=10 => {
                let to = self.any(|_, _| true)?;
                let is_source = |from: &Register| {
                    from.bits == to.bits
                        && (from.kind.file == to.kind.file || to.kind.sources.contains(&from.kind.file))
                };
                let from = self.any(|this, from| is_source(from) && from.reg != to.reg && this.has_value(from))?;
                self.copy(to.reg, from.reg);
            }
            11 | 12 => {
                let result = self.any(|_, result| result.kind.operation.is_some())?;
                let is_source = |this: &Self, it: &Register| std::ptr::eq(it.kind, result.kind) && this.has_value(it);
                let (a, b) = (self.any(is_source)?, self.any(is_source)?);
                self.emit(result.kind.operation?, [written(result.reg), read(a.reg), read(b.reg)]);
                self.define(result.reg);
            }
            13 | 14 => {
                let register = self.any(Self::has_value)?;
                self.observe(register);
            }
            _ => self.call()?,
        }
        Some(())
    }

    fn copy(&mut self, to: PhysReg, from: PhysReg) {
        self.builder.push(InstData::new(self.target.generic_opcode(Generic::Copy), [written(to), read(from)]));
        self.define(to);
    }

    /// Each of some registers makes room for the next, and later each gets its value back. Anything may come in between.
    fn evictions(&mut self) -> Option<()> {
        let mut chain = vec![self.any(|_, _| true)?];
        for _ in 0..self.u.between(2, 5) {
            let is_next = |this: &Self, next: &Register| {
                std::ptr::eq(next.kind, chain[0].kind) && chain.iter().all(|it| !this.target.overlap(it.reg, next.reg))
            };
            let next = self.any(is_next);
            chain.extend(next);
        }
        let there = chain.windows(2).map(|pair| (pair[0], pair[1]));
        let back = there.clone().rev().map(|(to, from)| (from, to));
        for (step, (to, from)) in there.chain(back).enumerate() {
            while self.u.chance(if step + 1 == chain.len() { 50 } else { 20 }) {
                self.statement();
            }
            self.has_value(&from).then(|| self.copy(to.reg, from.reg))?;
        }
        Some(())
    }

    fn observe(&mut self, register: Register) {
        let Some(store) = register.kind.store else {
            let mut observer = self.build("S_NOP", [0.into()]);
            observer.operands.extend([register.reg, self.reg("exec")].map(|reg| implicit(RegOperand::read(reg))));
            self.builder.push(observer);
            return;
        };
        let cursor = self.reg(CURSOR);
        let offset = (register.kind.file != "v").then_some(0.into());
        self.emit(store, [read(register.reg), cursor.into()].into_iter().chain(offset));
        self.emit("ADDI", [RegOperand::def(cursor).into(), cursor.into(), CURSOR_STEP.into()]);
    }

    fn call(&mut self) -> Option<()> {
        let (mask, mut call) = if self.is_riscv() {
            let callee = Operand::Opaque(self.builder.add_text("target-flags(riscv-call) &callee"));
            (self.u.pick(&["csr_ilp32d_lp64d", "csr_ilp32d_lp64d_v"]), self.build("PseudoCALL", [callee]))
        } else {
            let operands = [RegOperand::def(self.reg("sgpr30_sgpr31")).into(), self.reg(CALLEE).into(), 0.into()];
            let has_agprs = self.target.has_feature("gfx90a-insts");
            (if has_agprs { "csr_amdgpu_gfx90ainsts" } else { "csr_amdgpu" }, self.build("SI_CALL", operands))
        };
        let mask = self.target.mask(mask)?;
        call.operands.insert(self.target.desc(call.opcode).operands.len(), Operand::Mask(RegMask::Named(mask)));
        self.builder.declare_calls();
        self.builder.push(call);
        let clobbered = self.singles().into_iter().filter(|single| !self.target.mask_preserves(mask, single.reg));
        self.lost.extend(clobbered.map(|single| single.reg).collect::<Vec<_>>());
        Some(())
    }

    fn leave(&mut self) {
        let share = self.u.pick(&[100, 60, 25]);
        for single in self.singles() {
            if self.has_value(&single) && self.u.chance(share) {
                self.observe(single);
            }
        }
        if self.is_riscv() { self.emit("PseudoRET", []) } else { self.emit("S_ENDPGM", [0.into()]) }
    }
}

#[cfg(test)]
mod tests {
    use crate::generate::{Form, Recipe, Shape};
    use crate::interp::{self, Equivalence, Settings};
    use crate::target::Target;
    use crate::testing;
    use crate::verify::{Rules, verify};

    #[test]
    fn functions_verify_and_nearly_all_show_something() {
        let embedded = Target::new("riscv32", "", "+e,+m", 22).unwrap();
        let gpus = [("gfx900", 19), ("gfx90a", 22), ("gfx1100", 23)].map(|(cpu, llvm)| testing::amdgpu(cpu, llvm));
        for target in [testing::riscv(19), testing::riscv(22), embedded].into_iter().chain(gpus) {
            let recipe = Recipe { target, pass: "", form: Form::Allocated, shape: Shape::Pipeline };
            let shows_something = |&index: &u64| {
                let function = testing::parse(target, &recipe.nth(1, index).to_string());
                assert_eq!(verify(&function, Rules::Strict), [], "{function}");
                matches!(interp::is_comparable(&function, &Settings::default()), Equivalence::Refines)
            };
            assert!((0..100).filter(shows_something).count() >= 90, "{:?}", target.spec());
        }
    }
}
