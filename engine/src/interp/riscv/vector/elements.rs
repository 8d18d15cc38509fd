//! Moves elements between registers and buffers, and applies the tail and mask policies.

use std::ops::Range;

use super::config::{Config, Fill};
use super::{Body, Buffers};
use crate::interp::riscv::Step;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Number, VectorMeaning, VectorOperand};
use crate::mir::Reg;
use crate::semantics::{Word, low_bits};

const TOO_SMALL: Stop = Stop::Trap("a register group is smaller than vtype needs");

/// The element of `width` bits at bit `at`.
#[inline]
pub(super) fn get(words: &[Word], at: usize, width: u32) -> Word {
    words[at / 64].rearranged(|bits| bits >> (at % 64) & low_bits(width))
}

#[inline]
pub(super) fn put(words: &mut [Word], at: usize, width: u32, value: Word) {
    let (word, place) = (&mut words[at / 64], low_bits(width) << (at % 64));
    let merge = |old: u64, new: u64| old & !place | new << (at % 64) & place;
    *word = Word { bits: merge(word.bits, value.bits), undef: merge(word.undef, value.undef) };
}

/// Makes the bits in `range` undefined, and sets them where `ones` has a bit set.
fn spoil(words: &mut [Word], range: Range<usize>, ones: u64) {
    for (index, word) in words.iter_mut().enumerate().take(range.end.div_ceil(64)).skip(range.start / 64) {
        let below = |bit: usize| low_bits(bit.saturating_sub(64 * index).min(64) as u32);
        let place = below(range.end) & !below(range.start);
        *word = Word { bits: word.bits | ones & place, undef: word.undef | place };
    }
}

/// The number of fields of an operand in vector registers, and the registers of each.
fn layout(operand: VectorOperand) -> Option<(usize, usize)> {
    match operand {
        VectorOperand::Group { vtype, fields } => Some((fields.into(), vtype.lmul.registers() as usize)),
        VectorOperand::First(_) | VectorOperand::Mask => Some((1, 1)),
        _ => None,
    }
}

impl Step<'_> {
    /// Reads `count` elements of each source and of the mask.
    pub(super) fn unpack_operands(&mut self, config: &Config, count: usize, buffers: &mut Buffers) -> Result<(), Stop> {
        let (row, Buffers { sources, mask, words, .. }) = (config.row, buffers);
        let reads_past_vl = matches!(row.family.meaning, VectorMeaning::Gather | VectorMeaning::SlideDown);
        let mut numbers = row.family.source_numbers();
        for (position, (shape, elements)) in config.shapes.sources.iter().zip(sources).enumerate() {
            elements.clear();
            let Some(shape) = *shape else { continue };
            let count = if position == 0 && reads_past_vl { config.vlmax } else { count };
            self.unpack(usize::from(row.at.sources) + position, shape, count, words, elements)?;
            if numbers.next() == Some(Number::Signed) {
                elements.iter_mut().for_each(|element| *element = element.sign_extend(shape.width()));
            }
        }
        mask.clear();
        row.at.mask.map_or(Ok(()), |at| self.unpack(at.into(), VectorOperand::Mask, count, words, mask))
    }

    fn unpack(
        &mut self,
        index: usize,
        shape: VectorOperand,
        count: usize,
        words: &mut Vec<Word>,
        out: &mut Vec<Word>,
    ) -> Result<(), Stop> {
        let width = shape.width();
        let Some((fields, registers)) = layout(shape) else {
            let value = self.value(index)?;
            let value = if shape == VectorOperand::Address { value } else { self.layout_independent(value) };
            out.resize(count.max(1), value.zero_extend(width));
            return Ok(());
        };
        words.clear();
        let field_bits = registers * self.regs.vlen() as usize;
        match self.reg(index)? {
            operand if operand.reg == Reg::None => words.resize(fields * field_bits / 64, self.env.garbage()),
            operand => self.regs.fetch(operand, words, self.env)?,
        }
        if 64 * words.len() < fields * field_bits {
            return Err(TOO_SMALL);
        }
        let count = if matches!(shape, VectorOperand::First(_)) { 1 } else { count };
        for field in 0..fields {
            out.extend((0..count).map(|element| get(words, field * field_bits + element * width as usize, width)));
        }
        Ok(())
    }

    pub(super) fn pack_result(&mut self, config: &Config, body: &Body, buffers: &mut Buffers) -> Result<(), Stop> {
        let Some(shape) = config.shapes.result else { return Ok(()) };
        let Buffers { mask, result, words, .. } = buffers;
        let Some((fields, registers)) = layout(shape) else { return self.set_result(result[0]) };
        let field_bits = registers * self.regs.vlen() as usize;
        let has_passthru = self.fetch_passthru(config, words)?;
        if 64 * words.len() < fields * field_bits {
            return Err(TOO_SMALL);
        }
        // Agnostic elements are set to ones, except in the start states whose garbage is zero.
        let ones = if has_passthru && self.env.garbage().bits != 0 { u64::MAX } else { 0 };
        let ones_for = |fill| if fill == Fill::Agnostic { ones } else { 0 };
        let (width, bit) = (shape.width(), |element: usize| element * shape.width() as usize);
        for (field, words) in words.chunks_mut(field_bits / 64).take(fields).enumerate() {
            for element in body.start..body.end {
                let mut value = result[field * body.end + element];
                if body.masked && mask[element] != Word::known(1) {
                    let mut old = get(words, bit(element), width);
                    if config.inactive != Fill::Undisturbed {
                        old = Word::undefined(old.bits | ones_for(config.inactive));
                    }
                    value = mask[element].sign_extend(1).select(value, old);
                }
                put(words, bit(element), width, value);
            }
            // LLVM relies on a reduction of no elements to leave element 0 alone.
            let tail = if matches!(shape, VectorOperand::First(_)) { 1 } else { body.end };
            if config.tail != Fill::Undisturbed {
                spoil(words, bit(tail)..field_bits, ones_for(config.tail));
            } else if matches!(shape, VectorOperand::Group { .. }) {
                // A fractional group's type ends before its register does.
                spoil(words, bit(config.vlmax)..field_bits, 0);
            }
            spoil(words, bit(body.uncertain.start)..bit(body.uncertain.end), 0);
        }
        self.regs.assign(self.reg(0u8)?, words, self.env)
    }

    /// What the destination holds before it is written. Returns whether that is more than garbage.
    fn fetch_passthru(&mut self, config: &Config, words: &mut Vec<Word>) -> Result<bool, Stop> {
        words.clear();
        let passthru = config.row.at.passthru.map(|at| self.reg(at)).transpose()?;
        match passthru.filter(|passthru| passthru.reg != Reg::None) {
            Some(passthru) => self.regs.fetch(passthru, words, self.env).map(|()| passthru.reads()),
            None => {
                words.resize(self.regs.words(self.regs.place(self.reg(0u8)?)?).len(), self.env.garbage());
                Ok(false)
            }
        }
    }
}
