//! The registers of a wave. Virtual and physical ones are alike: runs of dword slots.

use crate::interp::env::Env;
use crate::isa::amdgpu::{Column, Place};
use crate::semantics::{Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum File {
    Scalar,
    Vector,
    /// A `vreg_1`: a lane mask in scalar slots, which a copy writes for the active lanes only.
    Boolean,
}

/// Consecutive bits of one file. Only a location of 16 bits may start in the middle of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Loc {
    pub file: File,
    /// In bits, from the start of the file.
    pub offset: u32,
    pub bits: u32,
}

impl Loc {
    pub const SCC: Loc = Loc::scalar(Place::SCC, 32);

    pub const MODE: Loc = Loc::scalar(Place::M0 + 1, 32);

    /// The physical scalar registers have the first slots, by their numbers.
    pub const fn scalar(number: u16, bits: u32) -> Loc {
        Loc { file: File::Scalar, offset: 32 * number as u32, bits }
    }

    pub fn slot(self) -> usize {
        self.offset as usize / 32
    }

    pub fn slots(self) -> std::ops::Range<usize> {
        self.slot()..self.slot() + self.bits.div_ceil(32) as usize
    }

    /// At most `bits` bits from bit `from`, which must be inside.
    pub fn part(self, from: u32, bits: u32) -> Loc {
        Loc { offset: self.offset + from, bits: bits.min(self.bits - from), ..self }
    }

    /// Each piece of at most `bits` bits, with where it starts.
    pub fn pieces(self, bits: u32) -> impl DoubleEndedIterator<Item = (u32, Loc)> {
        (0..self.bits.div_ceil(bits)).map(move |index| (index * bits, self.part(index * bits, bits)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Src {
    Reg(Loc),
    Const(u64),
    Garbage,
    /// An undefined physical register, which on hardware still holds what it held.
    Stale(Loc),
}

impl Src {
    pub fn loc(self) -> Option<Loc> {
        if let Src::Reg(loc) | Src::Stale(loc) = self { Some(loc) } else { None }
    }

    pub fn is_in(self, file: File) -> bool {
        self.loc().is_some_and(|loc| loc.file == file)
    }

    /// At most `bits` bits from bit `from`. What lies beyond a register is garbage.
    pub fn part(self, from: u32, bits: u32) -> Src {
        match self {
            Src::Reg(loc) if from < loc.bits => Src::Reg(loc.part(from, bits)),
            Src::Stale(loc) if from < loc.bits => Src::Stale(loc.part(from, bits)),
            Src::Const(value) => Src::Const((value as i64 >> from.min(63)) as u64 & low_bits(bits)),
            _ => Src::Garbage,
        }
    }
}

/// A set of lanes. A [`Column`] holds their values packed at its start, so work is proportional to their number.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub mask: u64,
    pub count: usize,
    numbers: [u8; 64],
}

impl Lanes {
    /// What the scalar unit computes on.
    pub const ONE: Lanes = Lanes { mask: 1, count: 1, numbers: [0; 64] };

    pub fn new(mask: u64) -> Lanes {
        let (mut lanes, mut rest) = (Lanes { mask, count: 0, numbers: [0; 64] }, mask);
        while rest != 0 {
            lanes.numbers[lanes.count] = rest.trailing_zeros() as u8;
            lanes.count += 1;
            rest &= rest - 1;
        }
        lanes
    }

    #[inline]
    pub fn number(&self, index: usize) -> usize {
        usize::from(self.numbers[index]) % 64
    }

    /// Whether each lane's number is its index.
    fn is_dense(&self) -> bool {
        self.mask & self.mask.wrapping_add(1) == 0
    }

    /// A mask with the `bit` of each of these lanes, and 0 for the others.
    #[inline]
    pub fn pack(&self, bit: impl Fn(usize) -> Word) -> Word {
        (0..self.count).fold(Word::known(0), |mask, index| {
            let bit = bit(index).rearranged(|bit| (bit & 1) << self.number(index));
            Word { bits: mask.bits | bit.bits, undef: mask.undef | bit.undef }
        })
    }

    pub fn unpack(&self, mask: Word, out: &mut Column) {
        out.fill(self.count, |index| mask.rearranged(|mask| mask >> self.number(index) & 1));
    }
}

/// One dword of each lane.
#[derive(Clone)]
pub(super) struct Vector {
    pub bits: [u32; 64],
    pub undef: [u32; 64],
}

impl Vector {
    pub fn splat(value: Word) -> Vector {
        Vector { bits: [value.bits as u32; 64], undef: [value.undef as u32; 64] }
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Word {
        Word { bits: self.bits[lane].into(), undef: self.undef[lane].into() }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Word) {
        (self.bits[lane], self.undef[lane]) = (value.bits as u32, value.undef as u32);
    }

    #[inline]
    fn write(&mut self, lanes: &Lanes, value: impl Fn(usize) -> Word) {
        if lanes.is_dense() {
            (0..lanes.count.min(64)).for_each(|lane| self.set(lane, value(lane)));
        } else {
            (0..lanes.count.min(64)).for_each(|index| self.set(lanes.number(index), value(index)));
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    /// Only the low 32 bits of each are used.
    pub scalars: Vec<Word>,
    pub vectors: Vec<Vector>,
}

#[inline]
fn join(low: Word, high: Word) -> Word {
    Word { bits: low.bits | high.bits << 32, undef: low.undef | high.undef << 32 }
}

/// `dword` with the half at `loc` replaced.
fn with_half(dword: Word, loc: Loc, half: Word) -> Word {
    Word::known(0xffff << (loc.offset % 32)).select(half.rearranged(|half| half << (loc.offset % 32)), dword)
}

fn half_of(dword: Word, loc: Loc) -> Word {
    dword.rearranged(|dword| dword >> (loc.offset % 32) & 0xffff)
}

/// Values are the low 64 bits of a location, extended with zeros.
impl Registers {
    pub fn scalar(&self, loc: Loc) -> Word {
        let low = self.scalars[loc.slot()];
        match loc.bits {
            ..32 => half_of(low, loc),
            32 => low,
            _ => join(low, self.scalars[loc.slot() + 1]),
        }
    }

    pub fn set_scalar(&mut self, loc: Loc, value: Word) {
        let low = &mut self.scalars[loc.slot()];
        *low = if loc.bits < 32 { with_half(*low, loc, value) } else { value.zero_extend(32) };
        if loc.bits > 32 {
            self.scalars[loc.slot() + 1] = value.rearranged(|value| value >> 32);
        }
    }

    pub fn lane(&self, loc: Loc, lane: usize) -> Word {
        if loc.file != File::Vector {
            return self.scalar(loc);
        }
        let low = self.vectors[loc.slot()].get(lane);
        match loc.bits {
            ..32 => half_of(low, loc),
            32 => low,
            _ => join(low, self.vectors[loc.slot() + 1].get(lane)),
        }
    }

    /// The value in `lane`, which for all but a vector register is the value in every lane.
    pub fn value(&self, src: Src, lane: usize, env: &mut Env) -> Word {
        match src {
            Src::Reg(loc) => self.lane(loc, lane),
            Src::Const(value) => Word::known(value),
            Src::Garbage => env.garbage(),
            Src::Stale(loc) => Word::undefined(self.lane(loc, lane).bits),
        }
    }

    pub fn read(&self, src: Src, lanes: &Lanes, out: &mut Column, env: &mut Env) {
        let Some(loc) = src.loc().filter(|loc| loc.file == File::Vector) else {
            let value = self.value(src, 0, env);
            return out.fill(lanes.count, |_| value);
        };
        match (&self.vectors[loc.slots()], lanes.is_dense()) {
            ([low], true) => out.fill(lanes.count, |lane| low.get(lane)),
            ([low], false) => out.fill(lanes.count, |index| low.get(lanes.number(index))),
            ([low, high, ..], true) => out.fill(lanes.count, |lane| join(low.get(lane), high.get(lane))),
            _ => out.fill(lanes.count, |index| self.lane(loc, lanes.number(index))),
        }
        if loc.bits < 32 {
            out.update(lanes.count, |_, dword| half_of(dword, loc));
        }
        if matches!(src, Src::Stale(_)) {
            out.undef.fill(u64::MAX);
        }
    }

    /// Writes these lanes of a vector register, or the first value to a scalar one.
    pub fn write(&mut self, loc: Loc, lanes: &Lanes, values: &Column) {
        if loc.file != File::Vector {
            return self.set_scalar(loc, values.get(0));
        }
        let low = &mut self.vectors[loc.slot()];
        if loc.bits < 32 {
            let old = low.clone();
            return low.write(lanes, |index| with_half(old.get(lanes.number(index)), loc, values.get(index)));
        }
        low.write(lanes, |index| values.get(index));
        if loc.bits > 32 {
            self.vectors[loc.slot() + 1].write(lanes, |index| values.get(index).rearranged(|value| value >> 32));
        }
    }
}
