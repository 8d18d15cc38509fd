//! Whether two functions have the same code.

use cranelift_entity::SecondaryMap;

use super::{Block, Function, InstData, MemOperand, Operand, Reg, RegFlags, RegMask, RegOperand, Text, VReg};

impl Function {
    /// Whether the blocks, edges, instructions and register classes are the same, up to the
    /// numbering of blocks and virtual registers and to what llc adds by merely reading a function.
    pub(crate) fn same_code(&self, other: &Function) -> bool {
        let mut matcher = Matcher {
            a: self,
            b: other,
            forward: SecondaryMap::with_capacity(self.vregs().len()),
            backward: SecondaryMap::with_capacity(other.vregs().len()),
        };
        self.blocks().len() == other.blocks().len()
            && self.blocks().iter().zip(other.blocks()).all(|(&a, &b)| matcher.block(a, b))
    }
}

struct Matcher<'a> {
    a: &'a Function,
    b: &'a Function,
    forward: SecondaryMap<VReg, Option<VReg>>,
    backward: SecondaryMap<VReg, Option<VReg>>,
}

impl Matcher<'_> {
    fn block(&mut self, a: Block, b: Block) -> bool {
        let (fa, fb) = (self.a, self.b);
        let same_edges = fa.successors(a).len() == fb.successors(b).len()
            && fa.successors(a).all(|x| fb.successors(b).any(|y| self.same_place(x, y)));
        let (live_a, live_b) = (&fa[a].live_ins, &fb[b].live_ins);
        let same_live_ins = live_a.iter().all(|x| live_b.contains(x)) && live_b.iter().all(|x| live_a.contains(x));
        let mut rest = fb.insts(b);
        same_edges
            && same_live_ins
            && fa.insts(a).all(|x| rest.next().is_some_and(|y| self.inst(&fa[x], &fb[y])))
            && rest.next().is_none()
    }

    fn same_place(&self, a: Block, b: Block) -> bool {
        self.a.block_position(a) == self.b.block_position(b)
    }

    fn inst(&mut self, a: &InstData, b: &InstData) -> bool {
        let access = |memory: &MemOperand| (memory.flags, memory.size());
        (a.opcode, a.flags, a.bundled, a.operands.len()) == (b.opcode, b.flags, b.bundled, b.operands.len())
            && a.memory.iter().map(access).eq(b.memory.iter().map(access))
            && a.operands.iter().zip(&b.operands).all(|(x, y)| self.operand(x, y))
    }

    fn operand(&mut self, a: &Operand, b: &Operand) -> bool {
        match (*a, *b) {
            (Operand::Reg(a), Operand::Reg(b)) => self.reg(a, b),
            (Operand::Block(a), Operand::Block(b)) => self.same_place(a, b),
            (Operand::Opaque(a), Operand::Opaque(b)) => self.a[a] == self.b[b],
            (Operand::Mask(RegMask::Custom(a)), Operand::Mask(RegMask::Custom(b))) => self.a[a] == self.b[b],
            (Operand::SubIndex(index), Operand::Imm(number)) | (Operand::Imm(number), Operand::SubIndex(index)) => {
                index.index() as i64 + 1 == number
            }
            (a, b) => a == b,
        }
    }

    fn reg(&mut self, a: RegOperand, b: RegOperand) -> bool {
        let from_opcode = RegFlags::EARLY_CLOBBER | RegFlags::DEBUG;
        if a.sub != b.sub || a.flags - from_opcode != b.flags - from_opcode {
            return false;
        }
        match (a.reg, b.reg) {
            (Reg::Virt(a), Reg::Virt(b)) => self.vreg(a, b),
            (Reg::Phys(x), Reg::Phys(y)) if x != y => {
                // In wave32, llc reads an implicit `$vcc` as `$vcc_lo`.
                let target = self.a.target();
                let is_vcc = |reg| matches!(target.reg_name(reg), "vcc" | "vcc_lo");
                target.is_wave32() && a.is_implicit() && is_vcc(x) && is_vcc(y)
            }
            (a, b) => a == b,
        }
    }

    fn vreg(&mut self, a: VReg, b: VReg) -> bool {
        if self.forward[a].is_some() || self.backward[b].is_some() {
            return self.forward[a] == Some(b);
        }
        (self.forward[a], self.backward[b]) = (Some(b), Some(a));
        self.a[a].constraint == self.b[b].constraint && self.same_text(self.a[a].ty, self.b[b].ty)
    }

    fn same_text(&self, a: Option<Text>, b: Option<Text>) -> bool {
        a.map(|text| &self.a[text]) == b.map(|text| &self.b[text])
    }
}
