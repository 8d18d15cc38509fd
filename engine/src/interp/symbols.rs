//! Addresses for globals, constant pools and jump tables, and the contents of those that are constant.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::backend::Platform;
use super::env::Role;
use super::memory::for_each_cell;
use super::start::hash_of;
use super::survey::Survey;
use crate::ir::{Constant, Referent};
use crate::mir::{Block, Function, JumpTable, JumpTableKind, Operand, SymbolKind, TargetFlag};
use crate::semantics::Word;

/// From the start of the range for symbols, where the blocks are.
const VARIABLES: Range<u64> = 0x0100_0000..0x2000_0000;
const CONSTANTS: Range<u64> = VARIABLES.end..0x4000_0000;
/// A page. Each symbol starts in one of its own.
const ALIGNMENT: u64 = 0x1000;
/// Passes on IR raise the alignment of a variable, but not beyond this.
const LEAST_ALIGNMENT: u64 = 64;
/// More than code expects of a symbol that does not state its own.
const UNSTATED_ALIGNMENT: u64 = 0x100;
/// No symbol takes more room. Beyond it, a constant has arbitrary contents.
const LARGEST: u64 = 1 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Named(Box<str>),
    /// A symbol's entry in the global offset table.
    Got(Box<str>),
    /// By its type and value, since passes renumber the pool.
    Pool(Box<str>),
    /// Each function has its own, since passes rename blocks.
    Table(Role, u32),
    /// By the names of its function and its block in the IR.
    Block(Box<str>, Box<str>),
}

/// A symbol operand, for a backend to turn into a number.
pub(super) struct Relocation {
    pub flag: Option<TargetFlag>,
    /// With the operand's offset. `None` for a label.
    pub address: Option<u64>,
    /// The same for the symbol's entry in the global offset table.
    pub got_entry: Option<u64>,
}

/// The symbols of both functions of a comparison.
#[derive(Default)]
pub(super) struct Symbols {
    base: u64,
    addresses: FxHashMap<Key, u64>,
    variables: Range<u64>,
    constants: Range<u64>,
    /// By cell index.
    contents: FxHashMap<u64, Word>,
    /// What follows each constant, if reading that is undefined. Instruction selection folds such a load to anything.
    beyond: Option<Vec<Range<u64>>>,
    /// The constants whose contents are still to be written.
    pending: Vec<(u64, Box<str>)>,
}

/// The name of a global or an external symbol.
pub(super) fn name<'f>(function: &'f Function, operand: &Operand) -> Option<&'f str> {
    match &function.symbol(operand)?.kind {
        SymbolKind::Global(name) | SymbolKind::External(name) => Some(name),
        _ => None,
    }
}

fn key(function: &Function, role: Role, kind: &SymbolKind) -> Option<Key> {
    Some(match kind {
        SymbolKind::Global(name) | SymbolKind::External(name) => Key::Named(name.clone()),
        SymbolKind::ConstantPool(id) => {
            Key::Pool(function.constants().iter().find(|entry| entry.id == *id)?.text.clone())
        }
        SymbolKind::JumpTable(id) => Key::Table(role, *id),
        SymbolKind::BlockAddress { function, block } => Key::Block(function.clone(), block.clone()),
        _ => return None,
    })
}

impl Symbols {
    pub fn of(functions: &[(&Function, Survey)], platform: &Platform) -> Symbols {
        let (base, empty) =
            (platform.symbols, |zone: Range<u64>| platform.symbols + zone.start..platform.symbols + zone.start);
        let mut symbols =
            Symbols { base, variables: empty(VARIABLES), constants: empty(CONSTANTS), ..Symbols::default() };
        symbols.beyond = functions.first().filter(|reference| reference.0.origin.is_translated).map(|_| Vec::new());
        for (&(function, ref survey), role) in functions.iter().zip([Role::Reference, Role::Candidate]) {
            for symbol in survey.symbols.iter().filter_map(|(_, operand)| function.symbol(operand)) {
                symbols.add(function, role, &symbol.kind);
            }
            while let Some((address, name)) = symbols.pending.pop() {
                let initializer = function.ir().and_then(|ir| ir.initializer(&name, function.data_layout()));
                initializer.into_iter().for_each(|value| symbols.write_constant(function, address, &value));
            }
        }
        symbols
    }

    /// `None` once there is no room left.
    fn allocate(&mut self, key: Key, is_constant: bool, size: u64, alignment: u64) -> Option<u64> {
        let (used, zone) =
            if is_constant { (&mut self.constants, CONSTANTS) } else { (&mut self.variables, VARIABLES) };
        // Irregular gaps, so that an index which runs out of one symbol seldom ends in another.
        let gap = ALIGNMENT * if let Key::Named(name) = &key { 4 + hash_of(name) % 13 } else { 1 };
        let page = (used.end + gap).next_multiple_of(alignment.clamp(ALIGNMENT, LARGEST));
        // The low part of an address is a relocation of its own, which may also carry into the high part.
        let within = if let Key::Named(text) | Key::Pool(text) = &key { hash_of(text) >> 8 } else { 0 } % ALIGNMENT;
        let address = page + within - within % alignment.max(LEAST_ALIGNMENT);
        used.end = Some(address + size.clamp(1, LARGEST)).filter(|&end| end < self.base + zone.end)?;
        self.addresses.insert(key, address);
        Some(address)
    }

    fn add(&mut self, function: &Function, role: Role, kind: &SymbolKind) -> Option<u64> {
        let key = key(function, role, kind)?;
        if let Some(&address) = self.addresses.get(&key) {
            return Some(address);
        }
        match kind {
            SymbolKind::Global(name) | SymbolKind::External(name) => self.add_named(function, name),
            SymbolKind::ConstantPool(id) => {
                let value = function.constants().iter().find(|entry| entry.id == *id)?.value.as_ref();
                let address =
                    self.allocate(key, true, value.map_or(ALIGNMENT, |value| value.size), UNSTATED_ALIGNMENT)?;
                value.into_iter().for_each(|value| self.write_constant(function, address, value));
                Some(address)
            }
            SymbolKind::JumpTable(id) => {
                self.add_table(function, key, function.jump_tables().iter().find(|table| table.id == *id)?)
            }
            _ => self.allocate(key, false, 1, 1),
        }
    }

    fn add_named(&mut self, function: &Function, name: &str) -> Option<u64> {
        let variable = function.ir().and_then(|ir| ir.variable(name));
        let size =
            variable.and_then(|variable| function.data_layout().allocation(&variable.ty)).map_or(0, |ty| ty.size);
        let is_constant = variable.is_some_and(|variable| variable.is_constant && !variable.is_thread_local);
        let alignment = variable.and_then(|variable| variable.align).unwrap_or(UNSTATED_ALIGNMENT);
        let address = self.allocate(Key::Named(name.into()), is_constant, size, alignment)?;
        self.pending.extend(is_constant.then(|| (address, name.into())));
        let entry = self.allocate(Key::Got(name.into()), true, 8, 1)?;
        self.write(entry, 8, address);
        Some(address)
    }

    fn add_table(&mut self, function: &Function, key: Key, table: &JumpTable) -> Option<u64> {
        let (size, is_relative) = match table.kind {
            JumpTableKind::BlockAddress => (u64::from(function.data_layout().pointer_bits(0) / 8), false),
            JumpTableKind::Custom32 => (4, false),
            JumpTableKind::LabelDifference32 => (4, true),
            JumpTableKind::LabelDifference64 => (8, true),
            JumpTableKind::Other => return None,
        };
        let address = self.allocate(key, true, size * table.blocks.len() as u64, 1)?;
        for (&number, position) in table.blocks.iter().zip(0..) {
            let entry = self.numbered_block(number).wrapping_sub(if is_relative { address } else { 0 });
            self.write(address + size * position, size, entry);
        }
        Some(address)
    }

    fn write(&mut self, address: u64, size: u64, value: u64) {
        for (byte, address) in value.to_le_bytes().into_iter().zip(address..address + size) {
            self.contents.entry(address / 8).or_default().bits |= u64::from(byte) << (8 * (address % 8));
        }
    }

    fn write_constant(&mut self, function: &Function, address: u64, value: &Constant) {
        for offset in (0..value.size.min(LARGEST)).step_by(8) {
            let bytes = std::array::from_fn(|at| value.byte(offset + at as u64));
            self.contents.insert((address + offset) / 8, Word::known(u64::from_le_bytes(bytes)));
        }
        for relocation in value.relocations.iter().filter(|relocation| relocation.at.end <= LARGEST) {
            let kind = match relocation.referent.clone() {
                Referent::Global(name) => SymbolKind::Global(name),
                Referent::Block { function, block } => SymbolKind::BlockAddress { function, block },
            };
            let target = self.add(function, Role::Reference, &kind).unwrap_or(0).wrapping_add_signed(relocation.addend);
            self.write(address + relocation.at.start, relocation.at.end - relocation.at.start, target);
        }
        let padding = self.beyond.as_mut().filter(|_| value.size < LARGEST).map(|beyond| {
            let end = value.size.next_multiple_of(8);
            beyond.push(address + end..address + end + ALIGNMENT);
            value.size..end
        });
        for bytes in value.undefined.iter().chain(&value.unknown).chain(&padding).filter(|bytes| bytes.end <= LARGEST) {
            for_each_cell(address + bytes.start, bytes.end - bytes.start, |index, mask| {
                self.contents.entry(index).or_default().undef |= mask;
            });
        }
    }

    pub fn locate(&self, function: &Function, role: Role, operand: &Operand) -> Option<Relocation> {
        let symbol = function.symbol(operand)?;
        let at = |key: Option<Key>| Some(self.addresses.get(&key?)?.wrapping_add_signed(symbol.offset));
        let got_entry = at(name(function, operand).map(|name| Key::Got(name.into())));
        Some(Relocation { flag: symbol.flag, address: at(key(function, role, &symbol.kind)), got_entry })
    }

    fn numbered_block(&self, number: u32) -> u64 {
        self.base + 4 * u64::from(number)
    }

    /// Whether a jump to `address` leads to `block`.
    pub fn leads_to(&self, address: u64, function: &Function, block: Block) -> bool {
        let in_ir = || function.block_attributes(block)?.address_of_ir_block.clone();
        let taken = || self.addresses.get(&Key::Block(function.name().into(), in_ir()?));
        address == self.numbered_block(function[block].number) || taken() == Some(&address)
    }

    #[inline]
    pub fn name_at(&self, address: u64) -> Option<&str> {
        self.addresses.iter().find_map(|(key, &at)| match key {
            Key::Named(name) if at == address => Some(&**name),
            _ => None,
        })
    }

    pub fn is_constant(&self, address: u64) -> bool {
        self.constants.contains(&address)
    }

    pub fn contents(&self, cell: u64) -> Option<Word> {
        let is_beyond = || self.beyond.iter().flatten().any(|bytes| bytes.contains(&(8 * cell)));
        self.contents.get(&cell).copied().or_else(|| is_beyond().then_some(Word::undefined(0)))
    }
}
