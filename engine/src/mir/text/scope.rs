//! The function being read, and the names that its text has introduced.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, is_name_byte, is_word_byte};
use super::error::Fault;
use crate::mir::{Block, Constraint, Function, Reg, VReg, VRegData, VRegName};
use crate::target::{Arch, PhysReg, Target};

pub(super) struct Scope {
    pub function: Function,
    pub target: Target,
    numbered: FxHashMap<u32, VReg>,
    named: FxHashMap<Box<str>, VReg>,
    blocks: FxHashMap<u32, Block>,
    /// For each block, the error to give if it turns out to have no label.
    pub first_mentions: Vec<(Block, Fault)>,
}

impl Scope {
    pub fn new(function: Function) -> Scope {
        Scope {
            target: function.target(),
            function,
            numbered: FxHashMap::with_capacity_and_hasher(64, Default::default()),
            named: FxHashMap::default(),
            blocks: FxHashMap::default(),
            first_mentions: Vec::new(),
        }
    }

    /// An error for a name that the tables lack, which is often another release's name.
    pub fn unknown(&self, what: &str, name: &str, at: &str) -> Fault {
        let (arch, llvm) = (self.target.spec().triple.as_str(), self.target.llvm());
        Fault::new(at, format!("LLVM {llvm} has no {what} `{name}` for {arch}"))
    }

    pub fn block(&mut self, number: u32) -> Block {
        *self.blocks.entry(number).or_insert_with(|| {
            let block = self.function.make_block();
            self.function[block].number = number;
            self.function.next_block_number = self.function.next_block_number.max(number + 1);
            block
        })
    }

    /// `%bb.N`, with or without the block's name.
    pub fn block_reference(&mut self, cursor: &mut Cursor) -> Result<Block, Fault> {
        let start = *cursor;
        if !cursor.eat("%bb.") {
            return Err(cursor.fault("expected a block, such as `%bb.1`"));
        }
        let number = Scope::entity_number(cursor)?;
        cursor.take_while(is_word_byte);
        let is_new = !self.blocks.contains_key(&number);
        let block = self.block(number);
        if is_new {
            self.first_mentions.push((block, start.fault("no block has this number")));
        }
        Ok(block)
    }

    /// The number of a block, register or stack object. Room is left above it for fresh ones.
    pub fn entity_number(cursor: &mut Cursor) -> Result<u32, Fault> {
        cursor.number::<i32>().map(|number| number as u32)
    }

    fn numbered(&mut self, number: u32) -> VReg {
        let data = || VRegData::new(VRegName::Number(number), Constraint::Missing);
        *self.numbered.entry(number).or_insert_with(|| self.function.add_vreg(data()))
    }

    fn named(&mut self, name: &str) -> VReg {
        if let Some(&reg) = self.named.get(name) {
            return reg;
        }
        let text = self.function.add_text(name);
        let reg = self.function.add_vreg(VRegData::new(VRegName::Named(text), Constraint::Missing));
        self.named.insert(name.into(), reg);
        reg
    }

    pub fn register(&mut self, cursor: &mut Cursor) -> Result<Reg, Fault> {
        let start = *cursor;
        if cursor.eat("$") {
            let name = cursor.take_while(is_name_byte);
            return match self.target.reg(name) {
                Some(reg) => Ok(reg.into()),
                None if name == "noreg" => Ok(Reg::None),
                None => Err(self.unknown("register", name, start.rest)),
            };
        }
        if cursor.keyword("_") {
            return Ok(Reg::None);
        }
        if !cursor.eat("%") || !is_name_byte(cursor.peek()) {
            return Err(start.fault("expected a register"));
        }
        Ok(if cursor.peek().is_ascii_digit() {
            self.numbered(Scope::entity_number(cursor)?).into()
        } else {
            self.named(cursor.take_while(is_name_byte)).into()
        })
    }

    pub fn physical_register(&mut self, cursor: &mut Cursor) -> Result<PhysReg, Fault> {
        let start = *cursor;
        self.register(cursor)?.phys().ok_or_else(|| start.fault("expected a physical register"))
    }

    /// An entry of `registers:`.
    pub fn declare(&mut self, number: u32, class: &str, at: &str) -> Result<VReg, Fault> {
        if number > i32::MAX as u32 {
            return Err(Fault::new(at, "this register's number is too large"));
        }
        let reg = self.numbered(number);
        if std::mem::replace(&mut self.function[reg].declared, true) {
            return Err(Fault::new(at, format!("`%{number}` is declared twice")));
        }
        self.constrain(reg, class, at).map(|()| reg)
    }

    /// Gives `reg` the class or bank `name`.
    pub fn constrain(&mut self, reg: VReg, name: &str, at: &str) -> Result<(), Fault> {
        let banks: &[&'static str] = match self.target.arch() {
            Arch::Amdgpu => &["sgpr", "vgpr", "agpr", "vcc"],
            Arch::Riscv => &["gprb", "fprb", "vrb"],
        };
        let bank = || banks.iter().find(|bank| **bank == name).map(|bank| Constraint::Bank(bank));
        let constraint = self.target.class(name).map(Constraint::Class).or_else(bank);
        let constraint = constraint.or((name == "_").then_some(Constraint::Generic));
        let constraint = constraint.ok_or_else(|| self.unknown("register class", name, at))?;
        match std::mem::replace(&mut self.function[reg].constraint, constraint) {
            Constraint::Missing => Ok(()),
            old if old == constraint => Ok(()),
            _ => Err(Fault::new(at, "this register already has another class")),
        }
    }
}
