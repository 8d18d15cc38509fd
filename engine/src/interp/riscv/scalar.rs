//! Executes the instructions that do not depend on `vtype`.

use super::Step;
use super::registers::{FFLAGS, FRM, SP, Slot, VL, VLENB, VXRM, ZERO};
use crate::interp::atomics::Order;
use crate::interp::backend::Flow;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Csr, Rounding, ScalarInst, ScalarMeaning, ScalarRole, float_immediate};
use crate::mir::{MemType, MiFlags, Operand};
use crate::semantics::integer::add;
use crate::semantics::{Cond, Context, IntOp, Op, Round, UnaryOp, Word, low_bits};

/// The rounding operand that defers to `frm`.
pub(super) const DYNAMIC: i64 = 7;

const THREAD_POINTER: Slot = 4;

/// The slots that make up a control register, each with its lowest bit and its width.
fn fields_of(csr: Csr) -> &'static [(Slot, u32, u32)] {
    match csr {
        Csr::Frm => &[(FRM, 0, 3)],
        Csr::Fflags => &[(FFLAGS, 0, 5)],
        Csr::Fcsr => &[(FFLAGS, 0, 5), (FRM, 5, 3)],
        Csr::Vxrm => &[(VXRM, 0, 2)],
        Csr::Vl => &[(VL, 0, 64)],
        Csr::Vlenb => &[(VLENB, 0, 64)],
    }
}

impl Step<'_> {
    /// The value of a scalar register, an immediate, a frame index or a symbol.
    pub(super) fn value(&mut self, index: usize) -> Result<Word, Stop> {
        let bits = match self.data.operands.get(index) {
            Some(&Operand::Reg(reg)) => return self.regs.read(reg, self.env),
            operand => operand.and_then(|operand| self.env.constant(operand)),
        };
        bits.map(Word::known).ok_or_else(|| self.unmodelled())
    }

    pub(super) fn set_result(&mut self, value: Word) -> Result<(), Stop> {
        self.regs.write(self.reg(0u8)?, value)
    }

    fn spoil_result(&mut self) -> Result<(), Stop> {
        let garbage = self.env.garbage();
        self.set_result(garbage)
    }

    fn set_two_results(&mut self, value: Word) -> Result<(), Stop> {
        self.set_result(value)?;
        self.regs.write(self.reg(1u8)?, value.rearranged(|bits| bits >> 32))
    }

    fn pair_address(&mut self) -> Result<u64, Stop> {
        let address = add(self.value(2)?, self.value(3)?);
        self.aim(address, 8)
    }

    /// The floating-point rounding mode that `operand` selects.
    pub(super) fn float_mode(&self, operand: i64) -> Result<Round, Stop> {
        let mode = if operand == DYNAMIC {
            self.env.decide(self.regs.scalars[FRM], "frm is undefined")?
        } else {
            operand as u64
        };
        Rounding::FRM.get(mode as usize).copied().ok_or(Stop::Trap("the rounding mode is reserved"))
    }

    pub(super) fn scalar(&mut self, row: &ScalarInst, words: &mut Vec<Word>) -> Result<Flow, Stop> {
        let first = usize::from(row.result.is_some());
        match row.meaning {
            _ if row.predicated => self.predicated(row)?,
            ScalarMeaning::Compute { .. } | ScalarMeaning::Load { .. } => {
                let value = self.evaluate(row.meaning, &row.sources, first)?;
                self.set_result(value)?;
            }
            ScalarMeaning::Store { bytes } => {
                let (value, address) = (self.value(0)?, self.scalar_address(1, bytes)?);
                self.store(address, bytes, value)?;
            }
            ScalarMeaning::LoadRegisters => self.load_registers(words)?,
            ScalarMeaning::StoreRegisters => self.store_registers(words)?,
            ScalarMeaning::MoveRegisters => {
                words.clear();
                self.regs.fetch(self.reg(1u8)?, words, self.env)?;
                self.regs.assign(self.reg(0u8)?, words, self.env)?;
            }
            ScalarMeaning::Select => {
                let value = self.condition()?.sign_extend(1).select(self.value(4)?, self.value(5)?);
                self.set_result(value)?;
            }
            // A landing pad.
            ScalarMeaning::AddressOf if self.regs.architecture.slot(self.reg(0u8)?.reg) == Some(ZERO) => {}
            ScalarMeaning::AddressOf if self.data.imm(1).is_some() => return Err(self.unmodelled()),
            ScalarMeaning::ThreadLocal => {
                let address = add(self.value(1)?, self.regs.scalars[THREAD_POINTER]);
                self.set_result(address)?;
            }
            // The offset is the descriptor's address, which is in `a0` already.
            ScalarMeaning::ResolveDescriptor => self.spoil_result()?,
            ScalarMeaning::AddressOf => {
                let address =
                    (1..=row.sources.len()).try_fold(Word::known(0), |sum, index| Ok(add(sum, self.value(index)?)))?;
                self.set_result(address)?;
            }
            ScalarMeaning::Branch(cond) => {
                let taken = self.compute(Op::Compare(cond), 0, 2, Context::exact(64, 64))?;
                if self.env.decide(taken, "a branch condition is undefined")? != 0 {
                    return self.jump(2);
                }
            }
            ScalarMeaning::BranchOnBit(wanted) => {
                let bit = IntOp::BitExtract.apply(self.value(0)?, self.value(1)?, 64);
                if self.env.decide(bit, "a branch condition is undefined")? == u64::from(wanted) {
                    return self.jump(2);
                }
            }
            ScalarMeaning::Jump => return self.jump(0),
            ScalarMeaning::FarJump => return self.spoil_result().and_then(|()| self.jump(1)),
            ScalarMeaning::Link => self.link()?,
            ScalarMeaning::Resume => self.resume()?,
            ScalarMeaning::Push { is_reversed, sets_frame_pointer } => self.push(is_reversed, sets_frame_pointer)?,
            ScalarMeaning::Pop { is_reversed, then } => return self.pop(is_reversed, then),
            ScalarMeaning::MoveTwo { to_arguments } => self.move_two(to_arguments)?,
            ScalarMeaning::ShadowPush => self.shadow(true)?,
            ScalarMeaning::ShadowCheck => self.shadow(false)?,
            ScalarMeaning::Atomic(ref atomic) => self.atomic(atomic)?,
            ScalarMeaning::Fence => self.fence()?,
            ScalarMeaning::TotalStoreOrderFence => self.fence_with(Order::ACQUIRE | Order::RELEASE),
            ScalarMeaning::FloatImmediate(precision) => {
                let bits =
                    float_immediate(self.imm(1u8)? as usize, precision.bits()).ok_or_else(|| self.unmodelled())?;
                self.set_result(Word::known(bits))?;
            }
            ScalarMeaning::Split => self.value(2).and_then(|value| self.set_two_results(value))?,
            ScalarMeaning::LoadTwo => {
                let value = self.pair_address().and_then(|address| self.load(address, 8))?;
                self.set_two_results(value)?;
            }
            ScalarMeaning::StoreTwo => {
                let (value, address) =
                    (IntOp::Pack(32).apply(self.value(0)?, self.value(1)?, 64), self.pair_address()?);
                self.store(address, 8, value)?;
            }
            ScalarMeaning::IndirectJump => return self.jump_indirectly(),
            ScalarMeaning::Call | ScalarMeaning::TailCall | ScalarMeaning::Return => return Err(self.unmodelled()),
            ScalarMeaning::CallFrame { opens } => self.call_frame(opens)?,
            ScalarMeaning::Configure => self.configure()?,
            ScalarMeaning::MeasureGroup => self.measure_group()?,
            ScalarMeaning::Swap(csr) => self.swap(csr, row)?,
            ScalarMeaning::Mark(csr, sets) => {
                let (old, marked) = (self.csr(csr), self.value(0)?);
                self.set_csr(csr, if sets { old | marked } else { old & !marked });
            }
            ScalarMeaning::Trap => return Err(Stop::Trap("an illegal instruction")),
        }
        Ok(Flow::Next)
    }

    fn jump(&self, index: usize) -> Result<Flow, Stop> {
        let target = self.data.operands.get(index).and_then(|operand| self.function.named_block(operand));
        target.map(Flow::Jump).ok_or_else(|| self.unmodelled())
    }

    fn jump_indirectly(&mut self) -> Result<Flow, Stop> {
        let address = add(self.value(0)?, self.value(1)?);
        let address = self.env.decide(address, "an address is undefined")? & low_bits(self.regs.architecture.xlen);
        let (function, symbols) = (self.function, &self.env.memory.symbols);
        let mut successors = function.block_of(self.inst).into_iter().flat_map(|block| function.successors(block));
        let target = successors.find(|&block| symbols.leads_to(address, function, block));
        target.map(Flow::Jump).ok_or(Stop::Trap("an indirect jump leads to none of its successors"))
    }

    /// Next to dynamic objects, each call makes room for its own arguments.
    fn call_frame(&mut self, opens: bool) -> Result<(), Stop> {
        let bytes = (self.imm(0u8)? as u64).min(1 << 20);
        let reserved = if opens && self.env.frame.allocates_dynamically { bytes.next_multiple_of(16) } else { 0 };
        let sp = &mut self.regs.scalars[SP].bits;
        *sp = sp.wrapping_add(self.progress.reserved).wrapping_sub(reserved);
        (self.progress.call_frame, self.progress.reserved) = (opens.then_some(bytes), reserved);
        Ok(())
    }

    /// The result of a computation or a load whose `sources` begin at operand `first`.
    fn evaluate(&mut self, meaning: ScalarMeaning, sources: &[ScalarRole], first: usize) -> Result<Word, Stop> {
        match meaning {
            // `%hi(symbol)` is already in place.
            ScalarMeaning::Compute { op: Op::Unary(UnaryOp::Upper), .. } if self.data.imm(first).is_none() => {
                self.value(first)
            }
            ScalarMeaning::Compute { op, width, result_width } => {
                let rounds = sources.last() == Some(&ScalarRole::Rounding);
                let count = sources.len() - usize::from(rounds);
                let round = if rounds { self.float_mode(self.imm(first + count)?)? } else { Round::default() };
                let context = Context { width, result_width, round, flags: self.env.flags(self.inst, self.data) };
                Ok(self.compute(op, first, count, context)?.sign_extend(result_width))
            }
            ScalarMeaning::Load { bytes, signed } => {
                let address = self.scalar_address(first, bytes)?;
                self.env.suit(self.locate(address), bytes, self.env.inputs.of_load(self.inst, 0));
                let value = self.load(address, bytes)?;
                Ok(if signed { value.sign_extend(8 * bytes) } else { value })
            }
            _ => Err(self.unmodelled()),
        }
    }

    fn compute(&mut self, op: Op, first: usize, count: usize, context: Context) -> Result<Word, Stop> {
        let mut arguments = [Word::default(); 3];
        for (index, argument) in (first..first + count).zip(&mut arguments) {
            *argument = self.value(index)?;
        }
        let result = op.apply(arguments, context);
        // An address in the frame may be offset. Anything else that is made from it depends on the layout.
        let frame = &self.env.frame;
        let from_stack = arguments.iter().filter(|argument| frame.is_address(argument.bits)).count();
        let is_distance = from_stack == 2 && matches!(op, Op::Compare(_) | Op::Int(IntOp::Sub));
        let is_offset =
            from_stack > 0 && context.result_width == self.regs.architecture.xlen && frame.is_address(result.bits);
        // A prologue that realigns the stack may shift the address down and up again.
        let is_kept = from_stack == 0 || is_distance || is_offset || self.data.flags.contains(MiFlags::FRAME_SETUP);
        Ok(if is_kept { result } else { Word::undefined(result.bits) })
    }

    /// The address from the base at operand `base` and the offset after it.
    fn scalar_address(&mut self, base: usize, bytes: u32) -> Result<u64, Stop> {
        let covered =
            |promise: &crate::mir::MemOperand| !matches!(promise.ty, MemType::Scalar(bits) if bits.div_ceil(8) < bytes);
        self.env.assume(self.data.memory.iter().all(covered), "an access is larger than its memory operand says")?;
        let address = add(self.value(base)?, self.value(base + 1)?);
        self.aim(address, bytes.into())
    }

    /// The comparison in operands 1 to 3 of a select or a predicated instruction.
    fn condition(&mut self) -> Result<Word, Stop> {
        let cond = *Cond::CODES.get(self.imm(3u8)? as usize).ok_or_else(|| self.unmodelled())?;
        self.compute(Op::Compare(cond), 1, 2, Context::exact(64, 64))
    }

    fn predicated(&mut self, row: &ScalarInst) -> Result<(), Stop> {
        let at = row.predicate.ok_or_else(|| self.unmodelled())?;
        let cond = at.cond(self.imm(at.condition)?).ok_or_else(|| self.unmodelled())?;
        let holds = self.compute(Op::Compare(cond), at.compared, 2, Context::exact(64, 64))?;
        let otherwise = self.value(at.otherwise)?;
        let is_load = matches!(row.meaning, ScalarMeaning::Load { .. });
        if is_load && self.env.decide(holds, "a branch condition is undefined")? == 0 {
            return self.set_result(otherwise);
        }
        let value =
            self.evaluate(row.meaning, &row.sources[at.first_source - 1..][..at.source_count], at.first_source)?;
        self.set_result(holds.sign_extend(1).select(value, otherwise))
    }

    fn csr(&self, csr: Csr) -> Word {
        let fields =
            fields_of(csr).iter().map(|&(slot, from, _)| self.regs.scalars[slot].rearranged(|bits| bits << from));
        fields.fold(Word::known(0), |all, field| all | field)
    }

    fn set_csr(&mut self, csr: Csr, value: Word) {
        for &(slot, from, width) in fields_of(csr) {
            self.regs.scalars[slot] = value.rearranged(|bits| bits >> from).zero_extend(width);
        }
    }

    fn swap(&mut self, csr: Csr, row: &ScalarInst) -> Result<(), Stop> {
        let old = self.csr(csr);
        if !row.sources.is_empty() {
            let value = self.value(usize::from(row.result.is_some()))?;
            self.set_csr(csr, value);
        }
        if row.result.is_some() { self.set_result(old) } else { Ok(()) }
    }

    fn load_registers(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        let (def, base) = (self.reg(0u8)?, self.value(1)?);
        let count = self.regs.words(self.regs.place(def)?).len() as u64;
        let base = self.aim(base, 8 * count)?;
        words.clear();
        for index in 0..count {
            words.push(self.load(base.wrapping_add(8 * index), 8)?);
        }
        self.regs.assign(def, words, self.env)
    }

    fn store_registers(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        words.clear();
        self.regs.fetch(self.reg(0u8)?, words, self.env)?;
        let base = self.value(1)?;
        let base = self.aim(base, 8 * words.len() as u64)?;
        (0..).zip(words.iter()).try_for_each(|(index, &word)| self.store(base.wrapping_add(8 * index), 8, word))
    }
}
