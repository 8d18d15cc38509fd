//! The choices of physical registers that the vector specification reserves.

use std::ops::Range;

use super::config::Shapes;
use crate::interp::riscv::registers::{Architecture, Place};
use crate::isa::riscv::{Lmul, VectorInst, VectorMeaning, VectorOperand};
use crate::mir::{InstData, RegFlags};

/// Why the hardware may refuse the instruction, if it may.
pub(super) fn reason(
    data: &InstData,
    row: &VectorInst,
    shapes: &Shapes,
    architecture: &Architecture,
) -> Option<&'static str> {
    use VectorMeaning::*;
    let registers = |index: usize, shape: VectorOperand| -> Option<Range<usize>> {
        let Place::Vector { first, .. } = architecture.place(data.reg(index)?.reg.phys()?)? else { return None };
        Some(
            first
                ..first
                    + if let VectorOperand::Group { vtype, fields } = shape {
                        vtype.lmul.registers() as usize * usize::from(fields)
                    } else {
                        1
                    },
        )
    };
    let is_group = |shape: VectorOperand| matches!(shape, VectorOperand::Group { .. });
    let result = shapes.result.and_then(|shape| Some((shape, registers(0, shape)?)));
    let has_mask = row.at.mask.is_some_and(|at| registers(at.into(), VectorOperand::Mask).is_some());
    if has_mask && result.as_ref().is_some_and(|(shape, at)| is_group(*shape) && at.start == 0) {
        return Some("a masked instruction writes v0");
    }
    for (index, &shape) in (usize::from(row.at.sources)..).zip(shapes.sources.iter().flatten()) {
        let Some(source) = registers(index, shape) else { continue };
        let is_undefined = data.reg(index).is_some_and(|operand| operand.has(RegFlags::UNDEF));
        if has_mask && is_group(shape) && source.start == 0 && !is_undefined {
            return Some("v0 is both the mask and a source");
        }
        let Some((written, at)) = result.clone().filter(|(_, at)| at.start < source.end && source.start < at.end)
        else {
            continue;
        };
        let is_allowed = match row.family.meaning {
            Gather | SlideUp | Slide1Up | Compress | Iota | MarkFirst { .. } => false,
            Reduce { .. } => true,
            _ if row.fields > 1 => false,
            _ if written.width() == shape.width() => true,
            _ if written.width() < shape.width() => at.start == source.start,
            _ => at.end == source.end && matches!(shape, VectorOperand::Group { vtype, .. } if vtype.lmul >= Lmul::M1),
        };
        if !is_allowed {
            return Some("the destination overlaps a source in a way that is reserved");
        }
    }
    None
}
