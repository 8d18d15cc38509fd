//! The register file: physical and virtual registers side by side, in two flat arrays.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

pub(super) use super::architecture::Architecture;
use crate::interp::env::Env;
use crate::interp::start::mix;
use crate::interp::stop::Stop;
use crate::mir::{Function, Llt, Reg, RegFlags, RegOperand, VReg};
use crate::semantics::{IntOp, Word, low_bits};
use crate::target::{SubRegIdx, Target};

/// An index into the scalar array. `$xN` is N.
pub(super) type Slot = usize;

pub(super) const ZERO: Slot = 0;
pub(super) const RA: Slot = 1;
pub(super) const SP: Slot = 2;
/// Below this are `$x0`, the return address, and the stack, global and thread pointers.
pub(super) const FIRST_TEMPORARY: Slot = 5;
/// The first argument and the first result.
pub(super) const A0: Slot = 10;
pub(super) const F0: Slot = 32;
pub(super) const VL: Slot = 64;
pub(super) const VTYPE: Slot = 65;
pub(super) const VXRM: Slot = 66;
pub(super) const FRM: Slot = 67;
pub(super) const VLENB: Slot = 68;
pub(super) const FFLAGS: Slot = 69;
pub(super) const PHYSICAL_SCALARS: usize = 70;
pub(super) const PHYSICAL_VECTORS: usize = 32;

/// Where a register's bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Scalar {
        slot: Slot,
        bits: u32,
    },
    /// Consecutive slots: a pair of integer registers, or a generic register of more than 64 bits.
    Run {
        slot: Slot,
        count: usize,
    },
    /// Counted in whole registers. `$vN` is N.
    Vector {
        first: usize,
        count: usize,
    },
}

impl Place {
    /// The kind of place that holds a generic register. Those of floats keep all their 64 bits on RV32 too.
    fn for_type(ty: Llt) -> Option<Place> {
        let count = usize::try_from(ty.bits().div_ceil(64)).ok().filter(|count| (1..=1024).contains(count))?;
        Some(match count {
            _ if ty.scalable => Place::Vector { first: 0, count },
            1 => Place::Scalar { slot: F0, bits: ty.bits() as u32 },
            _ => Place::Run { slot: F0, count },
        })
    }
}

/// What a copy reads.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Contents(Place),
    /// The same bits, but undefined.
    Stale(Place),
    Garbage,
}

pub(super) struct Registers {
    pub architecture: &'static Architecture,
    target: Target,
    virtuals: SecondaryMap<VReg, Option<Place>>,
    pub scalars: Vec<Word>,
    /// For each of them, the width from which its value is sign-extended.
    widths: Vec<u8>,
    vectors: Vec<Word>,
    vector_count: usize,
    /// The words in one vector register.
    stride: usize,
}

impl Registers {
    pub fn new(function: &Function, vlen: u32) -> Registers {
        let architecture = Architecture::of(function.target());
        let mut regs = Registers {
            architecture,
            target: function.target(),
            virtuals: SecondaryMap::with_capacity(function.vregs().len()),
            scalars: Vec::with_capacity(PHYSICAL_SCALARS + function.vregs().len()),
            widths: Vec::with_capacity(PHYSICAL_SCALARS + function.vregs().len()),
            vectors: Vec::new(),
            vector_count: PHYSICAL_VECTORS,
            stride: vlen as usize / 64,
        };
        regs.scalars.resize(PHYSICAL_SCALARS, Word::default());
        regs.widths.extend((0..PHYSICAL_SCALARS).map(|slot| if slot < F0 { architecture.xlen as u8 } else { 64 }));
        for reg in function.vregs() {
            let like = function[reg].class().and_then(|class| architecture.classes[class.index()]);
            let like = like.or_else(|| function.llt(reg).and_then(Place::for_type));
            regs.virtuals[reg] = like.map(|like| regs.allocate(like));
        }
        regs
    }

    /// Another register of the same kind.
    pub fn allocate(&mut self, like: Place) -> Place {
        match like {
            Place::Scalar { slot, bits } => {
                self.scalars.push(Word::default());
                self.widths.push(self.widths[slot]);
                Place::Scalar { slot: self.scalars.len() - 1, bits }
            }
            Place::Run { slot, count } => {
                (0..count).for_each(|_| _ = self.allocate(Place::Scalar { slot, bits: 64 }));
                Place::Run { slot: self.scalars.len() - count, count }
            }
            Place::Vector { count, .. } => {
                self.vector_count += count;
                Place::Vector { first: self.vector_count - count, count }
            }
        }
    }

    /// Fills every register with garbage.
    pub fn reset(&mut self, env: &mut Env) {
        self.scalars.fill(env.garbage());
        self.vectors.clear();
        self.vectors.resize(self.vector_count * self.stride, env.garbage());
        self.scalars[ZERO] = Word::known(0);
        self.scalars[VLENB] = Word::known(u64::from(self.vlen() / 8));
    }

    pub fn vlen(&self) -> u32 {
        self.stride as u32 * 64
    }

    fn whole(&self, reg: Reg) -> Option<Place> {
        match reg {
            Reg::None => None,
            Reg::Phys(reg) => self.architecture.place(reg),
            Reg::Virt(reg) => self.virtuals[reg],
        }
    }

    #[inline]
    pub fn place(&self, operand: RegOperand) -> Result<Place, Stop> {
        let whole = self.whole(operand.reg);
        let part = operand.sub.map_or(whole, |sub| self.part(whole?, sub));
        part.ok_or_else(|| Stop::Unmodelled("a register of this kind".into()))
    }

    pub fn part(&self, whole: Place, sub: SubRegIdx) -> Option<Place> {
        let bits = self.target.sub_bits(sub);
        match whole {
            Place::Scalar { slot, bits: all } => {
                (bits.start == 0 && (1..=all).contains(&bits.end)).then_some(Place::Scalar { slot, bits: bits.end })
            }
            Place::Run { slot, .. } => {
                let slot = slot + usize::from(self.target.sub_index_name(sub).starts_with("sub_gpr_odd"));
                Some(Place::Scalar { slot, bits: if bits.len() == 16 { 16 } else { 64 } })
            }
            Place::Vector { first, count } => {
                let (start, end) = (bits.start as usize / 64, bits.end as usize / 64);
                (start < end && end <= count).then_some(Place::Vector { first: first + start, count: end - start })
            }
        }
    }

    fn span(&self, place: Place) -> Range<usize> {
        match place {
            Place::Scalar { slot, .. } => slot..slot + 1,
            Place::Run { slot, count } => slot..slot + count,
            Place::Vector { first, count } => first * self.stride..(first + count) * self.stride,
        }
    }

    pub fn words(&self, place: Place) -> &[Word] {
        &(if matches!(place, Place::Vector { .. }) { &self.vectors } else { &self.scalars })[self.span(place)]
    }

    pub fn words_mut(&mut self, place: Place) -> &mut [Word] {
        let span = self.span(place);
        &mut (if matches!(place, Place::Vector { .. }) { &mut self.vectors } else { &mut self.scalars })[span]
    }

    /// Makes the bits undefined but leaves their values, which a candidate may therefore rely on.
    pub fn forget(&mut self, place: Place) {
        self.words_mut(place).iter_mut().for_each(|word| word.undef = u64::MAX);
    }

    pub fn clobber(&mut self, place: Place, env: &mut Env) {
        if !matches!(place, Place::Scalar { slot: ZERO, .. }) {
            self.words_mut(place).fill(env.garbage());
        }
        if let Place::Scalar { slot, .. } | Place::Run { slot, .. } = place {
            let width = self.widths[slot].into();
            self.words_mut(place).iter_mut().for_each(|word| *word = word.sign_extend(width));
        }
    }

    /// The value of a scalar register, or of a pair on RV32. Above a narrow one are undefined copies of its sign.
    pub fn read(&self, operand: RegOperand, env: &mut Env) -> Result<Word, Stop> {
        if operand.reg == Reg::None {
            return Ok(env.garbage());
        }
        match self.place(operand)? {
            Place::Scalar { slot, bits } if slot == ZERO || !operand.has(RegFlags::UNDEF) => Ok(self.get(slot, bits)),
            Place::Vector { .. } => Err(wrong_bank()),
            _ if operand.has(RegFlags::UNDEF) => Ok(env.garbage()),
            Place::Run { slot, count: 2 } if self.widths[slot] == 32 => {
                Ok(IntOp::Pack(32).apply(self.scalars[slot], self.scalars[slot + 1], 64))
            }
            _ => Err(wrong_bank()),
        }
    }

    #[inline]
    fn get(&self, slot: Slot, bits: u32) -> Word {
        let value = self.scalars[slot].sign_extend(bits);
        Word { undef: value.undef | !low_bits(bits), ..value }
    }

    /// A narrow value is NaN-boxed, which LLVM does not promise.
    #[inline]
    pub fn set(&mut self, slot: Slot, bits: u32, value: Word) {
        if slot != ZERO {
            self.scalars[slot] = value.rearranged(|word| word | !low_bits(bits)).sign_extend(self.widths[slot].into());
        }
    }

    /// Sets a scalar register.
    pub fn write(&mut self, operand: RegOperand, value: Word) -> Result<(), Stop> {
        match self.place(operand)? {
            Place::Scalar { slot, bits } => self.set(slot, bits, value),
            Place::Run { slot, count: 2 } if self.widths[slot] == 32 => {
                self.set(slot, 64, value);
                self.set(slot + 1, 64, value.rearranged(|bits| bits >> 32));
            }
            _ => return Err(wrong_bank()),
        }
        Ok(())
    }

    /// Copies between registers of one kind. The source may be the larger.
    pub fn transfer(&mut self, to: Place, from: Source, env: &mut Env) -> Result<(), Stop> {
        let (Source::Contents(source) | Source::Stale(source)) = from else {
            self.clobber(to, env);
            return Ok(());
        };
        match (to, source) {
            (Place::Scalar { slot, bits }, Place::Scalar { slot: other, bits: width }) => {
                self.set(slot, bits, self.get(other, width))
            }
            (Place::Vector { count, .. }, Place::Vector { first, count: available }) if count <= available => {
                let (from, to) = (self.span(Place::Vector { first, count }), self.span(to).start);
                self.vectors.copy_within(from, to);
            }
            (Place::Run { slot, count }, Place::Run { slot: other, count: available }) if count == available => {
                self.scalars.copy_within(other..other + count, slot);
            }
            (Place::Run { .. }, Place::Scalar { slot: ZERO, .. }) => self.words_mut(to).fill(Word::known(0)),
            _ => return Err(wrong_bank()),
        }
        if matches!(from, Source::Stale(_)) {
            self.forget(to);
        }
        Ok(())
    }

    /// Appends the words of a register of any kind.
    pub fn fetch(&self, operand: RegOperand, out: &mut Vec<Word>, env: &mut Env) -> Result<(), Stop> {
        match self.place(operand)? {
            Place::Scalar { .. } => out.push(self.read(operand, env)?),
            place if operand.has(RegFlags::UNDEF) => out.resize(out.len() + self.span(place).len(), env.garbage()),
            place => out.extend_from_slice(self.words(place)),
        }
        Ok(())
    }

    /// Sets a register of any kind from the start of `words`.
    /// An `undef` definition of a part leaves garbage in the rest.
    pub fn assign(&mut self, operand: RegOperand, words: &[Word], env: &mut Env) -> Result<(), Stop> {
        let place = self.place(operand)?;
        let words = words.get(..self.span(place).len()).ok_or_else(wrong_bank)?;
        if operand.sub.is_some() && operand.has(RegFlags::UNDEF) {
            self.clobber(self.place(operand.with_sub(None))?, env);
        }
        match place {
            Place::Scalar { .. } => self.write(operand, words[0])?,
            Place::Run { slot, .. } => (slot..).zip(words).for_each(|(slot, &word)| self.set(slot, 64, word)),
            Place::Vector { .. } => self.words_mut(place).copy_from_slice(words),
        }
        Ok(())
    }

    pub fn fingerprint(&self) -> u64 {
        self.scalars.iter().chain(&self.vectors).fold(0, |hash, word| mix(hash, word.bits))
    }

    /// A vector is shown as 64-bit elements, element 0 first.
    pub fn show(&self, reg: Reg) -> String {
        match self.whole(reg) {
            None => "?".into(),
            Some(Place::Scalar { slot, bits }) => self.scalars[slot].hex(bits.min(self.widths[slot].into())),
            Some(place) => {
                format!("[{}]", self.words(place).iter().map(|word| word.hex(64)).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn wrong_bank() -> Stop {
    Stop::Unmodelled("a register of the wrong size".into())
}
