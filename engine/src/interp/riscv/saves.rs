//! Instructions and routines that save and restore lists of registers, and the rule for stack probes.

use super::Step;
use super::abi::{self, CALLEE_SAVED};
use super::registers::{A0, RA, SP, Slot};
use crate::interp::backend::Flow;
use crate::interp::stop::Stop;
use crate::interp::symbols;
use crate::isa::riscv::Popped;
use crate::mir::{Function, OUTLINED};
use crate::semantics::integer::add;
use crate::semantics::{Word, low_bits};

/// What a call to outlined code leaves in its link register.
const RETURN_ADDRESS: u64 = 0x1234_5678;

/// How many registers the routine `name` handles, if it is `prefix` and the number of saved registers beside `ra`.
pub(super) fn routine_registers(name: &str, prefix: &str) -> Option<usize> {
    name.strip_prefix(prefix)?.parse::<usize>().ok().filter(|&count| count <= CALLEE_SAVED.len()).map(|count| count + 1)
}

/// LLVM takes up to 2 KiB for the saved registers, and aligns, before it starts to count pages.
pub(super) fn probe_limit(function: &Function) -> Option<u64> {
    const FIRST_RELEASE_WITH_PROBES: u32 = 20;
    let attributes =
        &function.signature().filter(|_| function.target().llvm() >= FIRST_RELEASE_WITH_PROBES)?.attributes;
    attributes.string("probe-stack").filter(|&kind| kind == "inline-asm")?;
    let page: u64 = attributes.string("stack-probe-size").and_then(|size| size.parse().ok()).unwrap_or(4096);
    let alignment = function.frame().objects.iter().map(|object| object.alignment).filter(|&bytes| bytes > 16).max();
    Some(page.saturating_add(page.max(4096)).saturating_add(alignment.unwrap_or(0)))
}

/// Registers at the top of some bytes of the stack.
struct List {
    count: usize,
    /// Whether `ra` is at the highest address, and not the last of the saved registers.
    starts_with_ra: bool,
    bytes: u64,
}

impl Step<'_> {
    fn register_bytes(&self) -> u64 {
        (self.regs.architecture.xlen / 8).into()
    }

    /// Each register with its distance below the top.
    fn places(&self, list: &List) -> impl Iterator<Item = (Slot, u64)> + use<> {
        let (&List { count, starts_with_ra, .. }, size) = (list, self.register_bytes());
        let depth = move |position: usize| if starts_with_ra { position + 1 } else { count - position };
        [RA].into_iter()
            .chain(CALLEE_SAVED)
            .take(count)
            .enumerate()
            .map(move |(at, slot)| (slot, size * depth(at) as u64))
    }

    fn zcmp_list(&self, starts_with_ra: bool) -> Result<List, Stop> {
        let count = match self.imm(0u8)? {
            code @ 4..15 => code as usize - 3,
            15 => 13,
            _ => return Err(Stop::Trap("a list of registers is reserved")),
        };
        let bytes = (count as u64 * self.register_bytes()).next_multiple_of(16).wrapping_add(self.imm(1u8)? as u64);
        Ok(List { count, starts_with_ra, bytes })
    }

    fn routine_list(&self, count: usize) -> List {
        let alignment = abi::stack_alignment(self.function, self.regs.architecture);
        List { count, starts_with_ra: true, bytes: (count as u64 * self.register_bytes()).next_multiple_of(alignment) }
    }

    fn move_stack_pointer(&mut self, by: u64) {
        self.regs.set(SP, 64, add(self.regs.scalars[SP], Word::known(by)));
    }

    fn top(&mut self, list: &List) -> Result<u64, Stop> {
        let sp = self.env.decide(self.regs.scalars[SP], "an address is undefined")?;
        self.env.begin_access(self.inst, self.data);
        Ok(sp.wrapping_add(list.bytes) & low_bits(self.regs.architecture.xlen))
    }

    fn save(&mut self, list: &List) -> Result<u64, Stop> {
        self.move_stack_pointer(list.bytes.wrapping_neg());
        let (top, size) = (self.top(list)?, self.register_bytes() as u32);
        self.places(list)
            .try_for_each(|(slot, depth)| self.store(top.wrapping_sub(depth), size, self.regs.scalars[slot]))?;
        Ok(top)
    }

    fn restore(&mut self, list: &List) -> Result<(), Stop> {
        let (top, size) = (self.top(list)?, self.register_bytes() as u32);
        for (slot, depth) in self.places(list) {
            let value = self.load(top.wrapping_sub(depth), size)?;
            self.regs.set(slot, 64, value);
        }
        self.move_stack_pointer(list.bytes);
        Ok(())
    }

    pub(super) fn push(&mut self, is_reversed: bool, sets_frame_pointer: bool) -> Result<(), Stop> {
        let top = self.save(&self.zcmp_list(is_reversed)?)?;
        if sets_frame_pointer {
            self.regs.set(CALLEE_SAVED[0], 64, Word::known(top));
        }
        Ok(())
    }

    pub(super) fn pop(&mut self, is_reversed: bool, then: Popped) -> Result<Flow, Stop> {
        self.restore(&self.zcmp_list(is_reversed)?)?;
        if then == Popped::ReturnZero {
            self.regs.set(A0, 64, Word::known(0));
        }
        Ok(if then == Popped::Continue { Flow::Next } else { Flow::Return })
    }

    pub(super) fn restore_by_routine(&mut self, count: usize) -> Result<Flow, Stop> {
        self.restore(&self.routine_list(count)).map(|()| Flow::Return)
    }

    pub(super) fn link(&mut self) -> Result<(), Stop> {
        let name =
            self.data.operands.get(1).and_then(|callee| symbols::name(self.function, callee)).unwrap_or_default();
        if let Some(count) = routine_registers(name, "__riscv_save_") {
            self.save(&self.routine_list(count))?;
        } else if !(name.starts_with(OUTLINED) && self.function.origin.holds_outlined_code) {
            return Err(self.unmodelled());
        }
        self.set_result(Word::known(RETURN_ADDRESS))
    }

    pub(super) fn resume(&mut self) -> Result<(), Stop> {
        if !self.function.origin.holds_outlined_code {
            return Err(self.unmodelled());
        }
        let is_intact = add(self.value(1)?, self.value(2)?).bits == RETURN_ADDRESS;
        if is_intact { Ok(()) } else { Err(Stop::Trap("outlined code loses its return address")) }
    }

    pub(super) fn move_two(&mut self, to_arguments: bool) -> Result<(), Stop> {
        let arguments = [self.regs.scalars[A0], self.regs.scalars[A0 + 1]];
        for (index, argument) in arguments.into_iter().enumerate() {
            if to_arguments {
                let value = self.value(index)?;
                self.regs.set(A0 + index, 64, value);
            } else {
                self.regs.write(self.reg(index)?, argument)?;
            }
        }
        Ok(())
    }

    pub(super) fn shadow(&mut self, pushes: bool) -> Result<(), Stop> {
        let address = if self.data.explicit().is_empty() { self.regs.scalars[RA] } else { self.value(0)? };
        if pushes {
            self.progress.shadow_stack.push(address);
        } else if self.progress.shadow_stack.pop().is_none_or(|kept| kept.bits != address.bits) {
            return Err(Stop::Trap("the shadow stack has another return address"));
        }
        Ok(())
    }
}
