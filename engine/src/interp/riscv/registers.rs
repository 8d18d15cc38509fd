//! The register file: physical and virtual registers side by side, in two flat arrays.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::interp::env::{Env, Stop, mix};
use crate::isa::riscv::{Isa, VectorUnit};
use crate::isa::{Word, low_bits};
use crate::mir::{Function, Reg, RegFlags, RegOperand, VReg};
use crate::target::{PerTarget, PhysReg, Target};

/// An index into the scalar array. `$xN` is N.
pub(super) type Slot = usize;

pub(super) const ZERO: Slot = 0;
pub(super) const RA: Slot = 1;
pub(super) const SP: Slot = 2;
/// Below this are `$x0`, the return address, and the stack, global and thread pointers.
pub(super) const FIRST_TEMPORARY: Slot = 5;
pub(super) const F0: Slot = 32;
pub(super) const VL: Slot = 64;
pub(super) const VTYPE: Slot = 65;
pub(super) const VXRM: Slot = 66;
pub(super) const FRM: Slot = 67;
pub(super) const VLENB: Slot = 68;
const PHYSICAL_SCALARS: usize = 69;
pub(super) const PHYSICAL_VECTORS: usize = 32;

/// The lengths that the vector extension allows for 64-bit elements.
const VLENS: Range<u32> = 64..65536;

/// Where a register's bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Scalar {
        slot: Slot,
        bits: u32,
    },
    /// Counted in whole registers. `$vN` is N.
    Vector {
        first: usize,
        count: usize,
    },
}

/// What the names of one target's registers mean.
pub(super) struct Architecture {
    physical: Vec<Option<Place>>,
    /// The place of each class's first member, which has the size of them all.
    classes: Vec<Option<Place>>,
    /// `$xN`, then `$fN_d`.
    pub scalars: Vec<PhysReg>,
    pub singles: Vec<PhysReg>,
    pub vectors: Vec<PhysReg>,
    pub unit: VectorUnit,
    /// How many bits of a callee-saved floating-point register the default ABI preserves.
    pub saved_float_bits: u32,
    least_vlen: u32,
}

impl Architecture {
    pub fn of(target: Target) -> &'static Architecture {
        static CACHE: PerTarget<Architecture> = PerTarget::new();
        CACHE.get(target, Architecture::new)
    }

    fn new(target: Target) -> Architecture {
        let bank = |prefix, suffix| (0..32).filter_map(move |number| target.reg(&format!("{prefix}{number}{suffix}")));
        let mut physical = vec![None; target.reg_count()];
        let views = [
            ("x", "", 0, 64),
            ("x", "_w", 0, 32),
            ("x", "_h", 0, 16),
            ("f", "_d", F0, 64),
            ("f", "_f", F0, 32),
            ("f", "_h", F0, 16),
        ];
        for (prefix, suffix, first, bits) in views {
            for (slot, reg) in (first..).zip(bank(prefix, suffix)) {
                physical[reg.index()] = Some(Place::Scalar { slot, bits });
            }
        }
        for (name, slot) in [("vl", VL), ("vtype", VTYPE), ("vxrm", VXRM), ("frm", FRM), ("vlenb", VLENB)] {
            if let Some(reg) = target.reg(name) {
                physical[reg.index()] = Some(Place::Scalar { slot, bits: 64 });
            }
        }
        let vectors: Vec<_> = bank("v", "").collect();
        let units: Vec<_> = vectors.iter().flat_map(|&reg| target.units(reg)).collect();
        for reg in target.regs() {
            if let Some(first) = target.units(reg).next().and_then(|unit| units.iter().position(|&other| other == unit))
            {
                physical[reg.index()] = Some(Place::Vector { first, count: target.units(reg).count() });
            }
        }
        let unit = Isa::of(target).unit;
        let promised = (6..=16).map(|log2| 1 << log2).take_while(|vlen| target.has_feature(&format!("zvl{vlen}b")));
        Architecture {
            classes: target.classes().map(|class| physical[target.class_members(class).next()?.index()]).collect(),
            physical,
            scalars: bank("x", "").chain(bank("f", "_d")).collect(),
            singles: bank("f", "_f").collect(),
            vectors,
            unit: if unit.elen.is_some() { unit } else { VectorUnit::FULL },
            saved_float_bits: if target.has_feature("d") { 64 } else { 0 },
            least_vlen: promised.last().unwrap_or(VLENS.start),
        }
    }

    pub fn place(&self, reg: PhysReg) -> Option<Place> {
        self.physical[reg.index()]
    }

    /// The slot of a physical scalar register.
    pub fn slot(&self, reg: Reg) -> Option<Slot> {
        if let Place::Scalar { slot, .. } = self.place(reg.phys()?)? { Some(slot) } else { None }
    }
}

pub(super) struct Registers {
    pub architecture: &'static Architecture,
    target: Target,
    virtuals: SecondaryMap<VReg, Option<Place>>,
    pub scalars: Vec<Word>,
    vectors: Vec<Word>,
    vector_count: usize,
    /// The words in one vector register.
    stride: usize,
}

impl Registers {
    pub fn new(function: &Function) -> Registers {
        let architecture = Architecture::of(function.target());
        let (mut scalars, mut vectors) = (PHYSICAL_SCALARS, PHYSICAL_VECTORS);
        let take = |next: &mut usize, count| std::mem::replace(next, *next + count);
        let mut virtuals = SecondaryMap::with_capacity(function.vregs().len());
        for reg in function.vregs() {
            virtuals[reg] =
                function[reg].class().and_then(|class| architecture.classes[class.index()]).map(|like| match like {
                    Place::Scalar { bits, .. } => Place::Scalar { slot: take(&mut scalars, 1), bits },
                    Place::Vector { count, .. } => Place::Vector { first: take(&mut vectors, count), count },
                });
        }
        let (target, scalars) = (function.target(), vec![Word::default(); scalars]);
        Registers { architecture, target, virtuals, scalars, vectors: Vec::new(), vector_count: vectors, stride: 1 }
    }

    /// Fills every register with garbage. VLEN is at least what the target's features promise.
    pub fn reset(&mut self, env: &mut Env) {
        let vlen = env.start.vlen.max(self.architecture.least_vlen).min(VLENS.end).next_power_of_two();
        self.stride = vlen as usize / 64;
        self.scalars.fill(env.garbage());
        self.vectors.clear();
        self.vectors.resize(self.vector_count * self.stride, env.garbage());
        self.scalars[ZERO] = Word::known(0);
        self.scalars[VLENB] = Word::known(u64::from(vlen / 8));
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

    pub fn place(&self, operand: RegOperand) -> Result<Place, Stop> {
        let whole = self.whole(operand.reg);
        let part = operand.sub.map_or(whole, |sub| {
            let bits = self.target.sub_bits(sub);
            match whole? {
                Place::Scalar { slot, bits: all } => {
                    (bits.start == 0 && (1..=all).contains(&bits.end)).then_some(Place::Scalar { slot, bits: bits.end })
                }
                Place::Vector { first, count } => {
                    let (start, end) = (bits.start as usize / 64, bits.end as usize / 64);
                    (start < end && end <= count).then_some(Place::Vector { first: first + start, count: end - start })
                }
            }
        });
        part.ok_or(Stop::Unmodelled(std::borrow::Cow::Borrowed("a register of this kind")))
    }

    fn span(&self, place: Place) -> Range<usize> {
        match place {
            Place::Scalar { slot, .. } => slot..slot + 1,
            Place::Vector { first, count } => first * self.stride..(first + count) * self.stride,
        }
    }

    pub fn words(&self, place: Place) -> &[Word] {
        &(if matches!(place, Place::Scalar { .. }) { &self.scalars } else { &self.vectors })[self.span(place)]
    }

    pub fn words_mut(&mut self, place: Place) -> &mut [Word] {
        let span = self.span(place);
        &mut (if matches!(place, Place::Scalar { .. }) { &mut self.scalars } else { &mut self.vectors })[span]
    }

    /// Makes the bits undefined but leaves their values, which a candidate may therefore rely on.
    pub fn forget(&mut self, place: Place) {
        self.words_mut(place).iter_mut().for_each(|word| word.undef = u64::MAX);
    }

    pub fn clobber(&mut self, place: Place, env: &mut Env) {
        if !matches!(place, Place::Scalar { slot: ZERO, .. }) {
            self.words_mut(place).fill(env.garbage());
        }
    }

    /// A scalar register's value. Above a narrow one are undefined copies of its sign.
    pub fn read(&self, operand: RegOperand, env: &mut Env) -> Result<Word, Stop> {
        if operand.reg == Reg::None {
            return Ok(env.garbage());
        }
        let Place::Scalar { slot, bits } = self.place(operand)? else { return Err(wrong_bank()) };
        if operand.has(RegFlags::UNDEF) && slot != ZERO {
            return Ok(env.garbage());
        }
        let value = self.scalars[slot].sign_extend(bits);
        Ok(Word { undef: value.undef | !low_bits(bits), ..value })
    }

    /// Sets a scalar register. A narrow value is NaN-boxed, which LLVM does not promise.
    pub fn write(&mut self, operand: RegOperand, value: Word) -> Result<(), Stop> {
        let Place::Scalar { slot, bits } = self.place(operand)? else { return Err(wrong_bank()) };
        if slot != ZERO {
            self.scalars[slot] = value.rearranged(|word| word | !low_bits(bits));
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

    /// Sets a register of any kind from the start of `words`, and returns how many it took.
    /// An `undef` definition of a part leaves garbage in the rest.
    pub fn assign(&mut self, operand: RegOperand, words: &[Word], env: &mut Env) -> Result<usize, Stop> {
        let place = self.place(operand)?;
        let words = words.get(..self.span(place).len()).ok_or_else(wrong_bank)?;
        if operand.sub.is_some() && operand.has(RegFlags::UNDEF) {
            self.clobber(self.place(operand.with_sub(None))?, env);
        }
        match place {
            Place::Scalar { .. } => self.write(operand, words[0])?,
            Place::Vector { .. } => self.words_mut(place).copy_from_slice(words),
        }
        Ok(words.len())
    }

    pub fn fingerprint(&self) -> u64 {
        self.scalars.iter().chain(&self.vectors).fold(0, |hash, word| mix(hash, word.bits))
    }

    /// A vector is shown as 64-bit elements, element 0 first.
    pub fn show(&self, reg: Reg) -> String {
        match self.whole(reg) {
            None => "?".into(),
            Some(Place::Scalar { slot, bits }) => self.scalars[slot].hex(bits),
            Some(place) => {
                format!("[{}]", self.words(place).iter().map(|word| word.hex(64)).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn wrong_bank() -> Stop {
    Stop::Unmodelled("a register of the wrong size".into())
}
