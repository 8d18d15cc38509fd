//! How the uses of a generic instruction's results pass to its sources.

use std::ops::Range;

use smallvec::SmallVec;

use super::type_of;
use crate::interp::inputs::{Sweep, Uses};
use crate::isa::generic::{Access, Arrangement, Element, Integer, Meaning};
use crate::mir::{Function, Inst, Operand, RegOperand, Special};
use crate::semantics::IntOp;

type Parts = SmallVec<[Uses; 4]>;

const POINTER: [Uses; 2] = [Uses::ADDRESS, Uses::ADDRESS_HIGH];

/// `slots` gives the sweep's slots for the pieces of a register.
pub(in crate::interp) fn visit(
    function: &Function,
    inst: Inst,
    meaning: &Meaning,
    sweep: &mut Sweep,
    slots: &dyn Fn(&RegOperand) -> Range<usize>,
) {
    let data = &function[inst];
    let results: Parts = data.defs().flat_map(slots).map(|slot| sweep.take(slot)).collect();
    let sources: SmallVec<[_; 4]> = data.uses().filter(|used| !used.is_implicit()).collect();
    let (first, condition) = (results.first().copied().unwrap_or_default(), sweep.condition());
    let mut mark = |position: usize, uses: &[Uses]| {
        sources
            .get(position)
            .map_or(0..0, |source| slots(source))
            .zip(uses)
            .for_each(|(slot, &uses)| sweep.mark(slot, uses));
    };
    let scaled: Parts = results.iter().map(|uses| uses.scaled()).collect();
    match *meaning {
        Meaning::JumpIf => mark(0, &[condition | Uses::TESTED]),
        Meaning::JumpByTable => mark(1, &[Uses::INDEX]),
        Meaning::CastAddress => mark(0, &results),
        Meaning::Arrange(Arrangement::Regroup) => {
            let mut rest = &results[..];
            for (position, source) in sources.iter().enumerate() {
                mark(position, rest);
                rest = rest.get(slots(source).len()..).unwrap_or_default();
            }
            let constant = data.operands.iter().find_map(|operand| match function.special(operand)? {
                Special::Constant(constant) => Some(constant.low_bits() as u64),
                _ => None,
            });
            sweep.inputs.constants.extend(constant.filter(|_| first.contains(Uses::TESTED)));
        }
        Meaning::Arrange(Arrangement::ExtractElement | Arrangement::InsertElement) => {
            mark(sources.len().saturating_sub(1), &[Uses::BOUND, Uses::UPPER])
        }
        Meaning::Access(Access::Copy { .. } | Access::Fill) => {
            let is_pointer = |position: &usize| {
                sources
                    .get(*position)
                    .and_then(|source| type_of(function, source))
                    .is_some_and(|ty| ty.holds_pointers())
            };
            (0..2).filter(is_pointer).for_each(|position| mark(position, &POINTER));
            mark(2, &[Uses::BOUND, Uses::UPPER]);
        }
        Meaning::Access(access) => {
            mark(usize::from(access == Access::Store), &POINTER);
            results.iter().enumerate().for_each(|(part, &uses)| sweep.loaded(inst, part, uses));
        }
        Meaning::Map(Element::Integer(op)) => match op {
            Integer::Binary(IntOp::Add)
                if data
                    .operands
                    .first()
                    .and_then(Operand::reg)
                    .and_then(|result| type_of(function, result))
                    .is_some_and(|ty| ty.holds_pointers()) =>
            {
                mark(0, &results);
                mark(1, &scaled);
            }
            Integer::Binary(
                IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::Min | IntOp::Max | IntOp::MinU | IntOp::MaxU,
            ) => (0..2).for_each(|position| mark(position, &results)),
            Integer::Binary(_) => (0..2).for_each(|position| mark(position, &scaled)),
            Integer::Shift(_) => {
                mark(0, &scaled);
                mark(1, &[Uses::empty(), Uses::UPPER]);
            }
            Integer::Resize(_) | Integer::ExtendInRegister | Integer::AssertExtended(_) | Integer::AssertAligned => {
                mark(0, &results)
            }
            Integer::Select => (1..3).for_each(|position| mark(position, &results)),
            Integer::Compare => {
                let bound = first & Uses::BOUND;
                (0..2).for_each(|position| {
                    mark(position, &[bound | Uses::TESTED, if bound.is_empty() { Uses::TESTED } else { Uses::UPPER }])
                });
            }
            _ => {}
        },
        Meaning::Map(Element::Float(_)) => {
            for (position, source) in sources.iter().enumerate() {
                // A slot of RISC-V holds a whole double, and its floating-point registers get such values anyway.
                let ty = type_of(function, source).filter(|ty| ty.bits() <= 32 * slots(source).len() as u64);
                let dwords = Uses::of_floats(ty.map_or(0, |ty| ty.element_bits));
                mark(position, &dwords.into_iter().cycle().take(slots(source).len()).collect::<Parts>());
            }
        }
        _ => {}
    }
}
