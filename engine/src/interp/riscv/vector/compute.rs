//! The elements that each kind of vector instruction computes, memory operations apart.

use super::config::Config;
use super::{Body, Buffers};
use crate::interp::start::Start;
use crate::isa::riscv::{FloatOp, Masking, Op, VectorMeaning};
use crate::semantics::integer::add;
use crate::semantics::{Context, Word};

const ZERO: Word = Word::known(0);
const REORDERS_SUMS: u64 = 0x5e0d;

fn tainted_by(value: Word, cause: Word) -> Word {
    value.undefined_if(!cause.is_defined())
}

/// Element `position + offset`, or 0 past the end.
fn lookup(source: &[Word], position: Word, offset: usize) -> Word {
    let index = usize::try_from(position.bits).ok().and_then(|position| position.checked_add(offset));
    tainted_by(index.and_then(|index| source.get(index)).copied().unwrap_or(ZERO), position)
}

/// Fills `buffers.result`.
pub(super) fn elements(config: &Config, context: Context, start: &Start, buffers: &mut Buffers) -> Body {
    let meaning = config.row.family.meaning;
    if meaning.op().is_some_and(|op| op.float().is_some() && !op.is_conversion()) {
        widen_floats(config, context.width, buffers);
    }
    let mut result = std::mem::take(&mut buffers.result);
    let body = fill(config, context, buffers, &mut result);
    if let VectorMeaning::Reduce { op, is_ordered: false } = meaning
        && start.takes_liberty(REORDERS_SUMS)
    {
        // Where the order matters, the result is whatever the hardware makes it.
        let other = reduce(op, context, buffers, (0..config.vl).rev());
        result[0] = other.undefined_if(other != result[0]);
    }
    buffers.result = result;
    body
}

fn reduce(op: Op, context: Context, buffers: &Buffers, order: impl Iterator<Item = usize>) -> Word {
    let [elements, first, _] = &buffers.sources;
    order.fold(first[0], |sum, index| {
        buffers.active(index).sign_extend(1).select(op.apply([sum, elements[index], ZERO], context), sum)
    })
}

fn widen_floats(config: &Config, width: u32, buffers: &mut Buffers) {
    let is_bfloat = matches!(config.row.family.meaning.op(), Some(Op::Bfloat(_)));
    let resize = if is_bfloat { Op::Bfloat } else { Op::Float }(FloatOp::Resize);
    for (shape, elements) in config.shapes.sources.iter().flatten().zip(&mut buffers.sources) {
        if shape.width() < width {
            let widen = |element| resize.apply([element; 3], Context::exact(shape.width(), width));
            elements.iter_mut().for_each(|element| *element = widen(*element));
        }
    }
}

fn fill(config: &Config, context: Context, buffers: &Buffers, out: &mut Vec<Word>) -> Body {
    let (vl, [a, b, c]) = (config.vl, &buffers.sources);
    let mut body = Body::upto(vl, config.row.masked);
    // The set bits of a mask source, among the active elements.
    let set_bits = || (0..vl).map(|index| a[index] & buffers.active(index));
    match config.row.family.meaning {
        VectorMeaning::Map(op) => {
            let c = if config.row.family.masking == Masking::Input { &buffers.mask } else { c };
            let or_zero = |source: &[Word], index| source.get(index).copied().unwrap_or(ZERO);
            out.extend((0..vl).map(|index| op.apply([a[index], or_zero(b, index), or_zero(c, index)], context)));
        }
        VectorMeaning::Reduce { op, .. } => {
            out.push(reduce(op, context, buffers, 0..vl));
            body = Body::upto(vl.min(1), false);
        }
        VectorMeaning::Fill(value) => out.resize(vl, Word::known(value.into())),
        VectorMeaning::SlideUp => {
            body.start = b[0].bits.min(vl as u64) as usize;
            body.uncertain = if b[0].is_defined() { 0..0 } else { 0..vl };
            out.resize(body.start, ZERO);
            out.extend(&a[..vl - body.start]);
        }
        VectorMeaning::SlideDown => out.extend((0..vl).map(|index| lookup(a, b[0], index))),
        VectorMeaning::Slide1Up => out.extend(b[..1].iter().chain(a)),
        VectorMeaning::Slide1Down => out.extend(a.iter().skip(1).chain(&b[..1])),
        VectorMeaning::Gather => out.extend(b[..vl].iter().map(|&position| lookup(a, position, 0))),
        VectorMeaning::Compress => {
            out.extend((0..vl).filter(|&index| b[index].bits == 1).map(|index| a[index]));
            body.end = out.len();
            if let Some(doubt) = b.iter().position(|bit| !bit.is_defined()) {
                body.uncertain = b[..doubt].iter().filter(|bit| bit.bits == 1).count()..vl;
            }
        }
        VectorMeaning::Iota => {
            out.extend(set_bits().scan(ZERO, |sum, bit| Some(std::mem::replace(sum, add(*sum, bit)))))
        }
        VectorMeaning::Index => out.extend((0..vl as u64).map(Word::known)),
        VectorMeaning::Count => out.push(set_bits().fold(ZERO, add)),
        VectorMeaning::FindFirst => {
            let earlier =
                |later, (index, bit): (usize, Word)| bit.sign_extend(1).select(Word::known(index as u64), later);
            out.push(set_bits().enumerate().rev().fold(!ZERO, earlier));
        }
        VectorMeaning::MarkFirst { before, at } => {
            let mut seen = ZERO;
            for bit in set_bits() {
                out.push(!seen & bit.select(Word::known(at.into()), Word::known(before.into())));
                seen = seen | bit;
            }
        }
        VectorMeaning::Insert | VectorMeaning::Extract => {
            out.push(a[0]);
            body.end = vl.min(1);
        }
        VectorMeaning::Load(_) | VectorMeaning::Store(_) => body.end = 0,
    }
    body
}
