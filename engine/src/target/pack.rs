//! Turns a dump into tables, storing each distinct description, shape and set once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::desc::{InstDesc, InstFlags, OperandDesc};
use super::dump::{self, Dump};
use super::runs::Runs;
use super::tables::{ClassRow, ProcessorRow, RegisterRow, Shape, Tables};
use super::{Arch, PhysReg, RegClass, SubRegIdx};

/// Numbers distinct values in the order in which they are first seen.
struct Pool<T> {
    items: Vec<T>,
    index: FxHashMap<T, u16>,
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn new() -> Self {
        Pool { items: Vec::new(), index: FxHashMap::default() }
    }

    fn add(&mut self, item: T) -> u16 {
        *self.index.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            (self.items.len() - 1) as u16
        })
    }
}

pub(super) fn pack(arch: Arch, mut dump: Dump) -> Tables {
    let (groups, mut reserved) = (std::mem::take(&mut dump.operand_classes), Pool::new());
    let processors = dump.processors.drain(..).map(|p| ProcessorRow {
        triple: p.triple,
        cpu: p.cpu,
        features: p.features,
        operand_classes: p.operand_classes,
        reserved: reserved.add(Runs::new(p.reserved)),
    });
    let processors = processors.collect();

    // A class slot stands for one operand's class on every group of processors.
    let (mut slots, mut descs) = (Pool::new(), Pool::new());
    let mut position = 0;
    let mut next_slot = || {
        position += 1;
        slots.add(groups.iter().map(|group| group[position - 1]).collect::<Vec<_>>())
    };
    let opcode_descs = dump.opcodes.iter().map(|o| descs.add(describe(o, &mut next_slot))).collect();
    let operand_classes =
        (0..groups.len()).map(|group| slots.items.iter().map(|slot| slot[group].map(RegClass)).collect()).collect();

    let mut shapes = Pool::new();
    let registers = (0..).zip(&dump.registers).map(|(number, register)| {
        let first_unit = register.units.iter().copied().min().unwrap_or(0);
        let shape = shapes.add(shape_of(number, first_unit, register));
        RegisterRow { first_unit, shape, constant: register.constant }
    });
    let registers = registers.collect();

    let mut class_subs = Pool::new();
    let classes = dump.classes.iter().map(|class| ClassRow {
        bits: class.bits,
        allocatable: class.allocatable,
        lanes: class.lanes,
        largest_legal: RegClass(class.largest_legal),
        members: Runs::new(class.members.clone()),
        subclasses: Runs::new(class.subclasses.clone()),
        subs: class_subs.add(class.subs.iter().map(|&(i, c)| (SubRegIdx(i - 1), c.map(RegClass))).collect::<Vec<_>>()),
    });
    let classes = classes.collect();

    Tables {
        arch,
        release: dump.release,
        major: dump.major,
        opcode_names: dump.opcodes.iter().map(|o| o.name.as_str()).collect(),
        opcode_descs,
        descs: descs.items,
        register_names: dump.registers.iter().map(|r| r.name.as_str()).collect(),
        registers,
        shapes: shapes.items,
        sub_indices: dump.sub_indices,
        classes,
        class_names: dump.classes.iter().map(|c| c.name.as_str()).collect(),
        class_subs: class_subs.items,
        masks: dump.masks.into_iter().map(|m| (m.name, Runs::new(m.preserved))).collect(),
        features: dump.features,
        processors,
        operand_classes,
        reserved: reserved.items,
    }
}

fn describe(opcode: &dump::Opcode, next_slot: &mut impl FnMut() -> u16) -> InstDesc {
    let registers = |numbers: &[u16]| numbers.iter().copied().map(PhysReg).collect();
    let operands = opcode.operands.iter().map(|operand| OperandDesc {
        class_slot: next_slot(),
        kind: operand.kind,
        tied_to: operand.tied_to,
        early_clobber: operand.early_clobber,
        optional_def: operand.optional_def,
    });
    InstDesc {
        operands: operands.collect(),
        defs: opcode.defs,
        flags: InstFlags::from_bits_retain(opcode.flags),
        target_flags: opcode.target_flags,
        implicit_defs: registers(&opcode.implicit_defs),
        implicit_uses: registers(&opcode.implicit_uses),
    }
}

fn shape_of(number: u16, first_unit: u16, register: &dump::Register) -> Shape {
    let mut units: Vec<_> = register.units.iter().map(|unit| unit - first_unit).collect();
    let mut subs: Vec<_> =
        register.subs.iter().map(|&(i, part)| (SubRegIdx(i - 1), part.wrapping_sub(number))).collect();
    units.sort_unstable();
    subs.sort_unstable();
    Shape { units, subs }
}
