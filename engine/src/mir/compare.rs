//! Whether two functions have the same code.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Block, FrameObject, Function, InstData, JumpTable, MemOperand, Operand, Reg, RegFlags, RegMask, RegOperand,
    SymbolKind, VReg,
};
use crate::ir::{Constant, Referent};

impl Function {
    /// Whether the blocks, edges, instructions, register classes, stack objects, constants and jump tables are the same, up to the
    /// numbering of blocks, stack objects and virtual registers and to what llc adds by merely reading a function.
    pub(crate) fn same_code(&self, other: &Function) -> bool {
        let mut matcher = Matcher {
            a: self,
            b: other,
            forward: SecondaryMap::with_capacity(self.vregs().len()),
            backward: SecondaryMap::with_capacity(other.vregs().len()),
        };
        self.blocks().len() == other.blocks().len()
            && self.blocks().iter().zip(other.blocks()).all(|(&a, &b)| matcher.block(a, b))
            && self.same_frame(other)
            && self.same_pools(other)
            && self.same_globals(other)
    }

    fn same_frame(&self, other: &Function) -> bool {
        let place = |object: &FrameObject| {
            // llc works out a fixed object's alignment from its offset.
            let alignment = Some(object.alignment).filter(|_| !object.id.fixed);
            let shape = (object.kind, object.stack_id, object.size, alignment, object.is_immutable);
            (object.id.fixed, shape, object.offset, object.local_offset, object.saved_register)
        };
        let (a, b) = (self.frame(), other.frame());
        a.stack_size == b.stack_size && a.objects.iter().map(place).eq(b.objects.iter().map(place))
    }

    fn same_pools(&self, other: &Function) -> bool {
        fn constants(f: &Function) -> impl Iterator<Item = (u32, Result<&Constant, &str>)> {
            f.constants().iter().map(|entry| (entry.id, entry.value.as_ref().ok_or(&*entry.text)))
        }
        let tables = |f: &Function| {
            let positions: FxHashMap<_, _> = f.blocks().iter().enumerate().map(|(at, &b)| (f[b].number, at)).collect();
            let targets =
                |table: &JumpTable| table.blocks.iter().map(|n| positions.get(n).copied()).collect::<Vec<_>>();
            f.jump_tables().iter().map(|table| (table.id, table.kind, targets(table))).collect::<Vec<_>>()
        };
        let have_no_tables = self.jump_tables().is_empty() && other.jump_tables().is_empty();
        constants(self).eq(constants(other)) && (have_no_tables || tables(self) == tables(other))
    }

    /// Whether the variables that the code names, and those that they point to, start with the same contents.
    fn same_globals(&self, other: &Function) -> bool {
        let Some((a, b)) = self.ir().zip(other.ir()).filter(|(a, b)| !Arc::ptr_eq(a, b)) else { return true };
        let pointees = |constant: &Constant| {
            let globals = constant.relocations.iter().filter_map(|relocation| match &relocation.referent {
                Referent::Global(name) => Some(name.clone()),
                Referent::Block { .. } => None,
            });
            globals.collect::<Vec<_>>()
        };
        let operands = self.all_insts().flat_map(|inst| &self[inst].operands);
        let named = operands.filter_map(|operand| match &self.symbol(operand)?.kind {
            SymbolKind::Global(name) => Some(name.clone()),
            _ => None,
        });
        let in_pool = self.constants().iter().filter_map(|entry| entry.value.as_ref()).flat_map(pointees);
        let (mut pending, mut seen): (Vec<_>, _) = (named.chain(in_pool).collect(), FxHashSet::default());
        while let Some(name) = pending.pop() {
            let contents = a.initializer(&name, self.data_layout());
            if contents != b.initializer(&name, other.data_layout()) {
                return false;
            }
            if seen.insert(name) {
                pending.extend(contents.iter().flat_map(|contents| pointees(contents)));
            }
        }
        true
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
            // llc closes the gaps among the ids when it reads a function.
            (Operand::Frame(a), Operand::Frame(b)) => {
                let position = |f: &Function, id| f.frame().position(id).ok_or(id);
                position(self.a, a) == position(self.b, b)
            }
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
        self.a[a].constraint == self.b[b].constraint && self.a.llt(a) == self.b.llt(b)
    }
}
