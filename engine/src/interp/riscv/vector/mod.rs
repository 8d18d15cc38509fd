//! Executes vector pseudos: unpack the sources into elements, compute, and pack the result under the policy.

mod compute;
mod config;
mod elements;
mod memory;
mod reserved;

pub(super) use config::Plan;

use super::Step;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Addressing, VectorMeaning};
use crate::semantics::Word;

/// Kept between instructions for their capacity.
#[derive(Default)]
pub(super) struct Buffers {
    /// The elements of each source, extended to 64 bits. A scalar is repeated.
    sources: [Vec<Word>; 3],
    /// One bit for each element, or nothing without a mask operand.
    mask: Vec<Word>,
    /// The elements of the result, field after field.
    result: Vec<Word>,
    /// The packed contents of one operand.
    words: Vec<Word>,
}

impl Buffers {
    /// 1 if element `index` is active.
    fn active(&self, index: usize) -> Word {
        self.mask.get(index).copied().unwrap_or(Word::known(1))
    }
}

/// Which elements of the destination an instruction computed.
struct Body {
    /// The elements before it stay as they are.
    start: usize,
    /// The tail starts here.
    end: usize,
    /// Whether the mask selects among them.
    masked: bool,
    /// Elements whose place depends on undefined bits.
    uncertain: std::ops::Range<usize>,
}

impl Body {
    fn upto(end: usize, masked: bool) -> Body {
        Body { start: 0, end, masked, uncertain: 0..0 }
    }
}

impl Step<'_> {
    pub(super) fn vector(&mut self, plan: &Plan, buffers: &mut Buffers) -> Result<(), Stop> {
        let mut config = self.configuration(plan)?;
        let meaning = plan.row.family.meaning;
        let count = match meaning.addressing() {
            Some(Addressing::Mask) => config.vl.next_multiple_of(8),
            _ => config.vl,
        };
        self.unpack_operands(&config, count, buffers)?;
        buffers.result.clear();
        let asked = config.vl;
        if meaning == VectorMeaning::Load(Addressing::FaultOnlyFirst) {
            config.vl = self.trimmed(plan, asked, buffers.sources[0][0].bits)?;
        }
        let count = count - (asked - config.vl);
        let mut body = match meaning {
            VectorMeaning::Load(mode) | VectorMeaning::Store(mode) => self.transfer(&config, mode, count, buffers)?,
            _ => compute::elements(&config, self.arithmetic(plan, &config)?, &self.env.start, buffers),
        };
        if config.vl < asked {
            // The hardware may have written the elements that it then trimmed off.
            body.uncertain = config.vl..asked;
        }
        self.pack_result(&config, &body, buffers)?;
        self.finish(plan, &config)
    }
}
