//! Executes atomic instructions and fences. An `sc` may fail once, as the specification allows.

use super::Step;
use super::architecture::Architecture;
use crate::interp::access::Location;
use crate::interp::atomics::Order;
use crate::interp::start::mix;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Atomic, AtomicKind};
use crate::semantics::{AtomicOp, Cond, IntOp, Word};

impl Step<'_> {
    fn order(&self, atomic: &Atomic) -> Result<Order, Stop> {
        let order = match atomic.bits {
            _ if self.regs.architecture.has_total_store_order => Order::ACQUIRE | Order::RELEASE,
            Some((aq, rl)) => {
                [(aq, Order::ACQUIRE), (rl, Order::RELEASE)].into_iter().filter(|bit| bit.0).map(|bit| bit.1).collect()
            }
            None => Order::of_operand(self.imm(self.data.explicit().len() - 1)?).ok_or_else(|| self.unmodelled())?,
        };
        Ok(order)
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<(), Stop> {
        let (order, bytes, address) = (self.order(atomic)?, atomic.bytes, self.value(atomic.address.into())?);
        let address = self.aim(address, bytes.into())?;
        if !address.is_multiple_of(bytes.into()) {
            return Err(Stop::Trap("an atomic access is not aligned"));
        }
        let at = self.reach(address)?;
        // The world has seen this load already, so that the loop still equals one read-modify-write.
        if atomic.kind == AtomicKind::Reserve && self.progress.lost_reservation == Some(address) {
            self.progress.reservation = Some(address);
            return self.set_result(self.env.memory.load(at.space, at.key(), bytes).sign_extend(8 * bytes));
        }
        match atomic.kind {
            AtomicKind::Load | AtomicKind::Store => self.env.accesses.make_atomic(order),
            AtomicKind::Conditional => self.env.resume_update(self.inst, self.data, Some(order)),
            _ => self.env.begin_update(self.inst, self.data, Some(order), 1),
        }
        let value = if matches!(atomic.kind, AtomicKind::Load | AtomicKind::Reserve) {
            Word::known(0)
        } else {
            self.value(atomic.value.into())?
        };
        let old = match (atomic.kind, atomic.mask) {
            (AtomicKind::Store, _) => return self.env.store(at, bytes, value),
            (AtomicKind::Conditional, _) => {
                let is_retry = self.progress.lost_reservation.take().is_some();
                let fails = !is_retry && self.env.start.takes_liberty(mix(0x5c, self.env.accesses.updates as u64));
                let reservation = self.progress.reservation.take();
                self.progress.lost_reservation = reservation.filter(|_| fails);
                let is_reserved = reservation == Some(address) && !fails;
                is_reserved.then(|| self.env.store(at, bytes, value)).transpose()?;
                Word::known((!is_reserved).into())
            }
            (AtomicKind::Load | AtomicKind::Reserve, _) => {
                self.progress.reservation = (atomic.kind == AtomicKind::Reserve).then_some(address);
                self.env.suit(at, bytes, self.env.inputs.of_load(self.inst, 0));
                self.env.load(at, bytes)?
            }
            (_, Some(mask)) => self.update_field(atomic, at, value, mask.into())?,
            (AtomicKind::Update(op), None) => self.env.update(at, bytes, op, value)?,
            (AtomicKind::CompareExchange, None) => {
                let expected = self.value(atomic.expected.into())?;
                self.env.compare_exchange(at, bytes, expected, value)?
            }
        };
        for scratch in 1..self.function.desc(self.inst).defs {
            self.regs.write(self.reg(scratch)?, self.env.garbage())?;
        }
        self.set_result(old.sign_extend(8 * bytes))
    }

    /// The operands are already shifted to where the field is in its word.
    fn update_field(&mut self, atomic: &Atomic, at: Location, value: Word, mask_at: usize) -> Result<Word, Stop> {
        let (mask, xlen) = (self.value(mask_at)?, self.regs.architecture.xlen);
        if atomic.kind == AtomicKind::CompareExchange {
            let others = self.env.memory.load(at.space, at.key(), 4);
            let expected = mask.select(self.value(atomic.expected.into())?, others);
            self.env.expect(at, 4, expected);
        }
        let old = self.env.load(at, 4)?.sign_extend(32);
        let new = match atomic.kind {
            AtomicKind::Update(AtomicOp::Int(op @ (IntOp::Min | IntOp::Max))) => {
                let by = self.value(mask_at + 1)?;
                op.apply(IntOp::Sra.apply(IntOp::Shl.apply(old & mask, by, xlen), by, xlen), value, xlen)
            }
            AtomicKind::Update(op @ AtomicOp::Int(IntOp::MinU | IntOp::MaxU)) => op.apply(old & mask, value, xlen),
            AtomicKind::Update(op) => op.apply(old, value, 32),
            _ => {
                let is_equal = Cond::Eq.test(old & mask, self.value(atomic.expected.into())?, xlen);
                if self.env.decide(is_equal, "an atomic comparison is undefined")? == 0 {
                    return Ok(old);
                }
                value
            }
        };
        self.env.store(at, 4, mask.select(new, old)).map(|()| old)
    }

    /// From the lowest bit up, a set has writes, reads, device output and device input.
    pub(super) fn fence(&mut self) -> Result<(), Stop> {
        let (before, after) = if self.data.explicit().is_empty() { (0, 0) } else { (self.imm(0u8)?, self.imm(1u8)?) };
        #[rustfmt::skip]
        let pairs = [
            (2, 2, Order::LOAD_LOAD), (2, 1, Order::LOAD_STORE), (1, 1, Order::STORE_STORE), (1, 2, Order::STORE_LOAD),
            (12, 15, Order::AFTER_DEVICE), (15, 12, Order::BEFORE_DEVICE),
        ];
        let order = pairs.into_iter().filter(|pair| before & pair.0 != 0 && after & pair.1 != 0).map(|pair| pair.2);
        self.fence_with(order.collect());
        Ok(())
    }

    pub(super) fn fence_with(&mut self, order: Order) {
        self.env.fence(self.inst, strengthened(order, self.regs.architecture), 1);
    }
}

/// `order` with what the processor keeps anyway.
pub(super) fn strengthened(order: Order, architecture: &Architecture) -> Order {
    if architecture.has_total_store_order { order | Order::ACQUIRE | Order::RELEASE } else { order }
}
