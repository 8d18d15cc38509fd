//! Instructions without a model, and inline assembly, as functions of their inputs about which nothing else is known.
//!
//! If two runs agree under an arbitrary function, they agree under the real one. The converse is false: a pass may
//! know that the instruction ignores some bits, commutes, or gives a small result. So a difference must also show
//! under a *narrow* function, of which all that is true, and the pass must have left the instruction itself alone.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::backend::{Backend, Op, Piece, Reader};
use super::behaviour::{EventKind, Slot, What};
use super::escapes::Callee;
use super::machine::Machine;
use super::promises::Promise;
use super::stand_in::{Effect, Operands, Source, StandIn, in_turn};
use super::start::mix;
use super::stop::Stop;
use crate::mir::{Inst, MiFlags, Operand, RegFlags};
use crate::semantics::{Word, integer, low_bits};

/// The narrow function reads this many bits of each input.
const NARROW_BITS: u32 = 4;

/// What a pass did to the instructions of one signature.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Kept,
    /// There are fewer. They may have been merged, or some may have been rewritten.
    Fewer,
    /// There are more. They may have been duplicated, or something may have been rewritten into one.
    More,
    /// Only one of the functions has them.
    Rewritten,
}

#[derive(Default)]
pub(super) struct Guesses {
    fates: Rc<FxHashMap<u64, Fate>>,
    pub is_narrow: bool,
    /// The worst fate among the uninterpreted instructions that ran, with the opcode of the first such.
    pub worst: Option<(Fate, &'static str)>,
    /// How many effects were observed in order.
    pub effects: u64,
    /// A sum of hashes of the others.
    unordered: Option<Word>,
}

impl Guesses {
    /// Notes a part of a store that is compared whatever its place in the order.
    pub fn add_unordered(&mut self, key: u64, value: Word) {
        absorb(self.unordered.get_or_insert_default(), key, value);
    }

    pub fn share_fates(&mut self, other: &Guesses) {
        self.fates = Rc::clone(&other.fates);
    }

    pub fn reset(&mut self) {
        (self.worst, self.effects, self.unordered) = (None, 0, None);
    }
}

/// A sum of hashes, undefined if any input was.
fn absorb(sum: &mut Word, key: u64, value: Word) {
    let hash = if value.bits == 0 { 0 } else { mix(key, value.bits) };
    *sum = Word::known_unless(sum.bits.wrapping_add(hash), !sum.is_defined() || !value.is_defined());
}

impl<'f, B: Backend<'f>> Machine<'f, B> {
    fn stand_ins(&self) -> impl Iterator<Item = (Inst, StandIn)> {
        self.ops.iter().filter_map(|(inst, op)| if let Op::Uninterpreted(op) = *op { Some((inst, op)) } else { None })
    }

    /// Tells this machine, the reference, and `candidate` what became of their uninterpreted instructions.
    pub fn weigh_guesses(&mut self, candidate: &mut Self) {
        // How many each function has, and whether the reference needs any.
        let mut counts = FxHashMap::<u64, (u32, u32, bool)>::default();
        let mut used = None;
        for (inst, stand_in) in self.stand_ins() {
            let function = self.function;
            let uses =
                || function.all_insts().filter(|&inst| !function.is_debug(inst)).flat_map(|inst| function[inst].uses());
            let used: &FxHashSet<_> = used.get_or_insert_with(|| uses().map(|operand| operand.reg).collect());
            let mut live = function[inst].defs().filter(|def| !def.has(RegFlags::DEAD));
            let count = counts.entry(stand_in.signature).or_default();
            count.0 += 1;
            count.2 |=
                stand_in.effect > Effect::Loads || live.any(|def| def.reg.phys().is_some() || used.contains(&def.reg));
        }
        candidate.stand_ins().for_each(|(_, stand_in)| counts.entry(stand_in.signature).or_default().1 += 1);
        let fate = |(before, after, is_needed): (u32, u32, bool)| match before.cmp(&after) {
            _ if before == 0 || (after == 0 && is_needed) => Fate::Rewritten,
            Ordering::Less => Fate::More,
            Ordering::Equal => Fate::Kept,
            Ordering::Greater => Fate::Fewer,
        };
        if !counts.is_empty() {
            self.env.guesses.fates =
                Rc::new(counts.into_iter().map(|(signature, count)| (signature, fate(count))).collect());
            candidate.env.guesses.share_fates(&self.env.guesses);
        }
    }

    fn note_guess(&mut self, inst: Inst, stand_in: StandIn) -> Fate {
        let (flags, guesses) = (self.env.flags(inst, &self.function[inst]), &mut self.env.guesses);
        let fate = match guesses.fates.get(&stand_in.signature).copied().unwrap_or(Fate::Kept) {
            // No pass looks inside assembly. Only the order of its accesses is a guess.
            _ if stand_in.is_assembly && matches!(stand_in.effect, Effect::None | Effect::Ordered) => {
                return Fate::Kept;
            }
            _ if stand_in.is_assembly => Fate::Kept,
            fate if stand_in.is_generic => fate.max(Fate::More),
            // Undefined results can make up for a lost result, but not for a lost effect.
            Fate::Fewer if stand_in.effect > Effect::Loads => Fate::More,
            Fate::Kept if flags.contains(MiFlags::REASSOC) => Fate::Fewer,
            fate => fate,
        };
        if guesses.worst.is_none_or(|worst| fate > worst.0) {
            guesses.worst = Some((fate, self.function.opcode_name(inst)));
        }
        fate
    }

    /// Leaves the pieces of a source in `self.pieces`.
    fn fetch(&mut self, inst: Inst, source: Source, is_assembly: bool) -> Option<()> {
        let (operands, env) = (&self.function[inst].operands, &mut self.env);
        self.pieces.clear();
        match *operands.get(source.position)? {
            Operand::Reg(operand) => {
                let reader = if is_assembly { Reader::Event } else { Reader::Instruction(inst, source.position) };
                self.backend.read(operand, reader, &mut self.pieces, env)?;
            }
            ref operand => {
                let (value, width) = (Word::known(env.constant(operand)?), env.platform.piece_bits);
                let piece = |part: u32| value.rearranged(|value| value >> (part * width)).zero_extend(width);
                let parts = 0..source.bits.clamp(width, 64) / width;
                self.pieces.extend(parts.map(|part| Piece { part, lane: None, value: piece(part) }));
            }
        }
        if source.has_offset {
            let offset = Word::known(env.constant(operands.get(source.position + 1)?)?);
            self.pieces.iter_mut().take(1).for_each(|piece| piece.value = integer::add(piece.value, offset));
        }
        Some(())
    }

    pub fn stand_in(&mut self, inst: Inst, stand_in: StandIn) -> Result<(), Stop> {
        let StandIn { signature, effect, is_assembly, .. } = stand_in;
        let operands = Operands::of(self.function, inst).ok_or_else(|| self.unmodelled(inst))?;
        let (fate, active) = (self.note_guess(inst, stand_in), self.backend.active());
        let (is_narrow, cuts_values) = (self.env.guesses.is_narrow, self.env.guesses.is_narrow && !is_assembly);
        // Passes may or may not skip code that no lane entered.
        let is_event = active != 0 && (effect == Effect::Ordered || (effect == Effect::Stores && !is_narrow));
        if is_event {
            self.env.behaviour.begin(EventKind::Effect(signature), Some(inst));
            self.env.guesses.effects += 1;
        }
        let (mut common, mut lanes) = (Word::known(signature), [Word::known(0); 64]);
        for (&source, position) in operands.sources.iter().zip(0..) {
            self.fetch(inst, source, is_assembly).ok_or_else(|| self.unmodelled(inst))?;
            for &Piece { part, lane, value } in self.pieces.iter().filter(|piece| !cuts_values || piece.part == 0) {
                let value = match () {
                    () if self.env.frame.is_address(value.bits) => Word::undefined(value.bits),
                    () if cuts_values => value.zero_extend(NARROW_BITS),
                    () if is_assembly => value,
                    // A narrow value in a wide register has undefined bits above it.
                    () => value.zero_extend(
                        [32, 16]
                            .into_iter()
                            .fold(64, |width, half| if value.undef & low_bits(width) != 0 { half } else { width }),
                    ),
                };
                let key = if cuts_values && stand_in.commutes { 0 } else { mix(position.into(), part.into()) };
                absorb(lane.map_or(&mut common, |lane| &mut lanes[usize::from(lane)]), key, value);
                if is_event {
                    self.env.behaviour.observe(Slot { what: What::Register(position), part, lane }, value);
                }
            }
        }
        // A source gives the same hashes from a scalar register as from equal lanes of a vector one.
        let mut lanes =
            lanes.map(|own| integer::add(own, common).undefined_if(!own.is_defined() || !common.is_defined()));
        let first = if active == 0 { common } else { lanes[active.trailing_zeros() as usize] };
        let mut whole = first;
        for lane in (0..64).filter(|&lane| active >> lane & 1 != 0 && lanes[lane] != first) {
            absorb(&mut whole, lane as u64, lanes[lane]);
        }
        let mut context = 0;
        if is_event {
            if self.env.platform.has_lanes {
                self.env.behaviour.observe(What::Exec, Word::known(active));
            }
            if stand_in.uses_memory && (!is_narrow || is_assembly) {
                let (writes, result) = (stand_in.writes_memory, Promise::default());
                self.env.hand_over(&Callee { inst, writes, result, stack_arguments: 0..0, active });
            }
            whole = Word::known(self.env.guesses.effects);
            lanes.fill(whole);
        } else if effect == Effect::Stores && active != 0 {
            self.env.guesses.add_unordered(active, whole);
        } else if effect == Effect::Loads && !is_narrow {
            context = mix(self.env.accesses.bytes_stored, self.env.escapes.count());
        }
        let mixes_lanes = is_event || (stand_in.crosses_lanes && !is_narrow);
        let (start, width) = (self.env.start, self.env.platform.piece_bits);
        for (def, position) in in_turn(operands.results).zip(0..) {
            let mut value = |part: u32, lane: Option<u16>| {
                let mut hash = lane.map_or(whole, |lane| lanes[usize::from(lane)]);
                if mixes_lanes {
                    absorb(&mut hash, mix(active, lane.unwrap_or(0).into()), whole);
                }
                let key = mix(mix(hash.bits, context), position << 32 | u64::from(part));
                let bits = if cuts_values { start.random(key) & u64::from(part == 0) } else { start.value(key, width) };
                Word::known_unless(bits, !hash.is_defined() || (is_narrow && fate != Fate::Kept))
            };
            self.backend.define(inst, def, &mut value, &mut self.env).ok_or_else(|| self.unmodelled(inst))?;
        }
        operands.clobbers.iter().try_for_each(|&def| self.spoil(inst, def))
    }

    /// Adds to the exit what the uninterpreted stores were, if their order does not count.
    pub fn observe_unordered_effects(&mut self) {
        if let Some(sum) = self.env.guesses.unordered {
            self.env.behaviour.observe(What::Effects, sum);
        }
    }
}
