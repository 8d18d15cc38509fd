//! Careless edits to a function, such as a faulty pass or a reducer makes.

use arbitrary::Unstructured;

use crate::generate::Choose;
use crate::mir::{Block, Constraint, Function, Inst, MemFlags, MemOperand, MemType, Operand, Property, Reg};
use crate::mir::{FrameRef, RegFlags, RegOperand};
use crate::target::RegClass;

type Damage = fn(&mut Site) -> Option<()>;

const DAMAGES: &[(&str, Damage)] = &[
    ("remove an instruction", |site| {
        site.function.remove(site.inst);
        Some(())
    }),
    ("move an instruction", |site| {
        let next = site.any_inst().filter(|&next| next != site.inst)?;
        site.function.remove(site.inst);
        site.function.place(site.inst, site.function.block_of(next)?, Some(next));
        Some(())
    }),
    ("repeat an instruction", |site| {
        let (next, data) = (site.any_inst()?, site.function[site.inst].clone());
        site.function.insert(site.function.block_of(next)?, Some(next), data);
        Some(())
    }),
    ("change the opcode", |site| {
        let other = site.any_inst()?;
        site.function[site.inst].opcode = site.function[other].opcode;
        Some(())
    }),
    ("take a neighbouring opcode", |site| {
        let index = site.function[site.inst].opcode.index().checked_add_signed(site.u.between(-4, 4) as isize)?;
        site.function[site.inst].opcode = site.function.target().opcodes().nth(index)?;
        Some(())
    }),
    ("bundle an instruction", |site| {
        site.function.previous_inst(site.inst)?;
        site.function[site.inst].bundled = true;
        Some(())
    }),
    ("remove an operand", |site| site.index().map(|index| _ = site.function[site.inst].operands.remove(index))),
    ("add an operand", |site| site.any_operand().map(|operand| site.function[site.inst].operands.push(operand))),
    ("swap operands", |site| {
        let (a, b) = (site.index()?, site.index()?);
        site.function[site.inst].operands.swap(a, b);
        Some(())
    }),
    ("replace an operand", |site| {
        *site.operand()? = site.any_operand()?;
        Some(())
    }),
    ("name a stack object", |site| {
        site.operand().map(|operand| *operand = Operand::Frame(FrameRef { fixed: false, id: 0 }))
    }),
    ("change an immediate", |site| {
        let value = site.u.pick(&[-2, 0, 1, 3, 4, 7, 16, 32, 64, 65, 2048, 0x1_0000, 1 << 32]);
        site.operand().filter(|operand| operand.imm().is_some()).map(|operand| *operand = value.into())
    }),
    ("change a register", |site| {
        site.reg()?.reg = site.any_operand()?.reg()?.reg;
        Some(())
    }),
    ("use no register", |site| site.reg().map(|reg| (reg.reg, reg.sub) = (Reg::None, None))),
    ("use a physical register", |site| {
        let class = site.class()?;
        let reg = site.function.target().class_members(class).nth(site.u.below(12))?;
        site.reg().map(|operand| (operand.reg, operand.sub) = (reg.into(), None))
    }),
    ("toggle a flag", |site| {
        use RegFlags as F;
        let flag = site.u.pick(&[F::KILL, F::DEAD, F::UNDEF, F::DEF, F::IMPLICIT, F::INTERNAL, F::RENAMABLE]);
        site.reg().map(|reg| reg.flags.toggle(flag))
    }),
    ("end a value early", |site| {
        site.reg().map(|r| r.flags |= if r.is_def() { RegFlags::DEAD } else { RegFlags::KILL })
    }),
    ("tie a use", |site| site.reg().filter(|reg| reg.is_use()).map(|reg| reg.tied_def = Some(0))),
    ("change a subregister", |site| {
        let subs = site.function.target().class_subs(site.class()?);
        let sub = subs.get(site.u.below(subs.len() + 1)).map(|sub| sub.0);
        site.reg().filter(|reg| reg.reg.virt().is_some() && reg.sub != sub).map(|reg| reg.sub = sub)
    }),
    ("change a class", |site| {
        let (reg, class) = (site.reg()?.reg.virt()?, site.class()?);
        site.function[reg].constraint = Constraint::Class(class);
        Some(())
    }),
    ("add a memory operand", |site| {
        let memory = MemOperand::new(site.u.pick(&[MemFlags::LOAD, MemFlags::STORE]), MemType::Scalar(32));
        site.function[site.inst].memory.push(memory);
        Some(())
    }),
    ("remove a successor", |site| site.function[site.block].successors.pop().map(drop)),
    ("add a successor", |site| {
        let other = site.any_block();
        site.function[site.block].successors.push(other.into());
        Some(())
    }),
    ("change a block operand", |site| {
        let other = site.any_block();
        site.operand().filter(|operand| operand.block().is_some()).map(|operand| *operand = other.into())
    }),
    ("swap blocks", |site| {
        let mut order = site.function.blocks().to_vec();
        let (a, b) = (site.u.below(order.len()), site.function.block_position(site.block)?);
        order.swap(a, b);
        (a != b).then(|| site.function.set_block_order(order))
    }),
    ("remove a live-in", |site| site.function[site.block].live_ins.pop().map(drop)),
    ("add a live-in", |site| {
        let reg = site.any_operand()?.reg()?.reg.phys()?;
        site.function[site.block].live_ins.push(reg.into());
        Some(())
    }),
    ("change a property", |site| {
        let property =
            site.u.pick(&[Property::TracksRegLiveness, Property::NoPhis, Property::IsSsa, Property::NoVRegs]);
        site.function.header.set_property(property, Some(site.u.chance(50)));
        Some(())
    }),
];

/// `function` with one edit, and the edit's name.
pub(super) fn damaged(function: &Function, u: &mut Unstructured) -> Option<(&'static str, Function)> {
    let insts: Vec<_> = function.all_insts().collect();
    let (name, damage) = u.pick(DAMAGES);
    (0..16).find_map(|_| {
        let (mut function, inst) = (function.clone(), *insts.get(u.below(insts.len()))?);
        damage(&mut Site { block: function.block_of(inst)?, function: &mut function, inst, insts: &insts, u })?;
        Some((name, function))
    })
}

struct Site<'a, 'bytes> {
    function: &'a mut Function,
    block: Block,
    inst: Inst,
    insts: &'a [Inst],
    u: &'a mut Unstructured<'bytes>,
}

impl Site<'_, '_> {
    fn index(&mut self) -> Option<usize> {
        let count = self.function[self.inst].operands.len();
        (count > 0).then(|| self.u.below(count))
    }

    fn operand(&mut self) -> Option<&mut Operand> {
        self.index().map(|index| &mut self.function[self.inst].operands[index])
    }

    fn reg(&mut self) -> Option<&mut RegOperand> {
        self.operand()?.reg_mut()
    }

    fn any_inst(&mut self) -> Option<Inst> {
        self.insts.get(self.u.below(self.insts.len())).copied()
    }

    fn any_block(&mut self) -> Block {
        self.u.pick(self.function.blocks())
    }

    fn any_operand(&mut self) -> Option<Operand> {
        let inst = self.any_inst()?;
        let operands = &self.function[inst].operands;
        operands.get(self.u.below(operands.len())).copied()
    }

    /// The class of one of the function's registers.
    fn class(&mut self) -> Option<RegClass> {
        let reg = self.any_operand()?.vreg()?;
        self.function[reg].class()
    }
}
