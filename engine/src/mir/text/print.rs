//! Prints functions in llc's syntax.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;

use super::words::{INSTRUCTION_FLAGS, MEMORY_FLAGS, REGISTER_FLAGS, REGISTER_ROLES};
use super::yaml::{Yaml, is_plain};
use crate::mir::{
    Block, Constraint, Function, Inst, MemFlags, MemOperand, MemType, Module, Operand, Property, Reg, RegMask,
    RegOperand, Text, VReg, VRegName,
};

/// Appends `function` as a YAML document.
pub(crate) fn print_function(function: &Function, out: &mut String) {
    print_function_as(function, &function.name, out);
}

/// As [`print_function`], under another name.
pub(crate) fn print_function_as(function: &Function, name: &str, out: &mut String) {
    let mut defined = SecondaryMap::with_capacity(function.vregs().len());
    for reg in function.all_insts().flat_map(|inst| function[inst].defs()).filter_map(|def| def.reg.virt()) {
        defined[reg] = true;
    }
    let mut printer = Printer { f: function, out, defined: Some(defined) };
    printer.header(name);
    printer.put("body: |\n");
    for (position, &block) in function.blocks().iter().enumerate() {
        printer.put(if position == 0 { "" } else { "\n" });
        printer.block(block);
    }
    printer.put("...\n");
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        print_function(self, &mut text);
        f.write_str(&text)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(ir) = self.ir_text() {
            write!(f, "--- |\n{}\n...\n", ir.trim_ascii_end())?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

/// Parts of a function, for messages.
impl Function {
    fn part(&self, print: impl FnOnce(&mut Printer)) -> String {
        let mut out = String::new();
        print(&mut Printer { f: self, out: &mut out, defined: None });
        out
    }

    /// The instruction as one line of MIR.
    pub fn inst_text(&self, inst: Inst) -> String {
        self.part(|printer| printer.inst(inst))
    }

    pub(crate) fn operand_text(&self, operand: &Operand) -> String {
        self.part(|printer| printer.operand(operand))
    }

    pub(crate) fn reg_text(&self, reg: impl Into<Reg>) -> String {
        self.part(|printer| printer.reg(reg.into()))
    }
}

struct Printer<'a> {
    f: &'a Function,
    out: &'a mut String,
    /// A register without a definition gets its class at its uses.
    defined: Option<SecondaryMap<VReg, bool>>,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn number(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.put(prefix);
        self.put(itoa::Buffer::new().format(number));
    }

    fn carried(&mut self, prefix: &str, text: Option<Text>, suffix: &str) {
        if let Some(text) = text {
            self.out.extend([prefix, &self.f[text], suffix]);
        }
    }

    fn formatted(&mut self, arguments: fmt::Arguments) {
        self.out.write_fmt(arguments).expect("a string takes any text");
    }

    fn list<T>(&mut self, first: &str, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put(if index == 0 { first } else { ", " });
            print(self, item);
        }
    }

    fn flags<T: bitflags::Flags + Copy>(&mut self, table: &[(&str, T)], flags: T) {
        if !flags.is_empty() {
            for (word, _) in table.iter().filter(|row| flags.contains(row.1)) {
                self.out.extend([*word, " "]);
            }
        }
    }

    fn header(&mut self, name: &str) {
        let f = self.f;
        self.put("---\nname: ");
        if is_plain(name) {
            self.put(name)
        } else {
            self.put(&Yaml::Scalar(name.to_owned()).to_string())
        }
        self.put("\n");
        for (property, key) in Property::ALL {
            if let Some(value) = f.header.property(property) {
                self.out.extend([key, if value { ": true\n" } else { ": false\n" }]);
            }
        }
        let listed = |&reg: &VReg| f[reg].declared || f[reg].hint.is_some() || f[reg].flags.is_some();
        let numbered = |reg: VReg| if let VRegName::Number(number) = f[reg].name { Some((reg, number)) } else { None };
        for (index, (reg, number)) in f.vregs().filter(listed).filter_map(numbered).enumerate() {
            self.put(if index == 0 { "registers:\n" } else { "" });
            self.number("  - { id: ", number);
            self.out.extend([", class: ", self.constraint(reg).unwrap_or("_")]);
            self.quoted_reg(", preferred-register: ", f[reg].hint);
            self.carried(", flags: [ ", f[reg].flags, " ]");
            self.put(" }\n");
        }
        for (index, &(reg, copy)) in f.header.live_ins.iter().enumerate() {
            self.put(if index == 0 { "liveins:\n" } else { "" });
            self.quoted_reg("  - { reg: ", Some(reg.into()));
            self.quoted_reg(", virtual-reg: ", copy.map(Reg::Virt));
            self.put(" }\n");
        }
        self.out.extend(f.header.fields().map(|field| field.1));
    }

    fn quoted_reg(&mut self, prefix: &str, reg: Option<Reg>) {
        if let Some(reg) = reg {
            self.out.extend([prefix, "'"]);
            self.reg(reg);
            self.put("'");
        }
    }

    fn block(&mut self, block: Block) {
        let (f, data) = (self.f, &self.f[block]);
        self.number("  bb.", data.number);
        self.carried(".", data.name, "");
        self.carried(" (", data.attributes, ")");
        self.put(":\n");
        let weighted = data.successors.iter().any(|successor| successor.probability.is_some());
        if data.successors_written || weighted || !f.successors(block).eq(f.inferred_successors(block)) {
            self.put("    successors:");
            self.list(" ", &data.successors, |this, successor| {
                this.number("%bb.", f[successor.block].number);
                if let Some(probability) = successor.probability {
                    this.formatted(format_args!("({probability:#010x})"));
                }
            });
            self.put("\n");
        }
        if !data.live_ins.is_empty() {
            self.list("    liveins: ", &data.live_ins, |this, live_in| {
                this.reg(live_in.reg.into());
                if let Some(lanes) = live_in.lanes {
                    this.formatted(format_args!(":0x{lanes:016X}"));
                }
            });
            self.put("\n");
        }
        let mut in_bundle = false;
        for inst in f.insts(block) {
            self.put(if in_bundle { "      " } else { "    " });
            self.inst(inst);
            let continues = f.next_inst(inst).is_some_and(|next| f[next].bundled);
            self.put(match (in_bundle, continues) {
                (false, true) => " {\n",
                (true, false) => "\n    }\n",
                _ => "\n",
            });
            in_bundle = continues;
        }
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.f[inst];
        let results =
            data.operands.iter().map_while(|operand| operand.reg().filter(|reg| reg.is_def() && !reg.is_implicit()));
        let (results, others) = data.operands.split_at(results.count());
        self.list("", results.iter().filter_map(Operand::reg), Self::reg_operand);
        self.put(if results.is_empty() { "" } else { " = " });
        self.flags(INSTRUCTION_FLAGS, data.flags);
        self.put(self.f.opcode_name(inst));
        self.list(" ", others, |this, operand| this.operand(&this.as_llc_reads(inst, *operand)));
        self.carried(if others.is_empty() { " " } else { ", " }, data.trailer, "");
        self.list(" :: ", &data.memory, Self::memory);
    }

    /// In wave32, llc prints an opcode's own implicit `$vcc` as `$vcc_lo`, and cannot read that back.
    fn as_llc_reads(&self, inst: Inst, operand: Operand) -> Operand {
        let target = self.f.target();
        let Operand::Reg(own @ RegOperand { reg: Reg::Phys(half), .. }) = operand else { return operand };
        if !target.is_wave32() || !own.is_implicit() || target.reg_name(half) != "vcc_lo" {
            return operand;
        }
        let desc = self.f.desc(inst);
        let required = if own.is_def() { &desc.implicit_defs } else { &desc.implicit_uses };
        let is_there = |whole| self.f[inst].regs().any(|other| other.reg == whole && other.is_def() == own.is_def());
        let whole = required.iter().find(|&&reg| target.reg_name(reg) == "vcc").map(|&reg| Reg::Phys(reg));
        whole.filter(|&whole| !is_there(whole)).map_or(operand, |reg| RegOperand { reg, ..own }.into())
    }

    fn operand(&mut self, operand: &Operand) {
        let target = self.f.target();
        match *operand {
            Operand::Reg(ref reg) => {
                if let Some((word, _)) = REGISTER_ROLES.iter().find(|role| reg.flags.contains(role.1)) {
                    self.out.extend([*word, " "]);
                }
                self.reg_operand(reg);
            }
            Operand::Imm(value) => self.number("", value),
            Operand::Block(block) => self.number("%bb.", self.f[block].number),
            Operand::Frame(frame) => self.number(if frame.fixed { "%fixed-stack." } else { "%stack." }, frame.id),
            Operand::SubIndex(index) => self.out.extend(["%subreg.", target.sub_index_name(index)]),
            Operand::Opaque(text) => self.put(&self.f[text]),
            Operand::Mask(RegMask::Named(mask)) => self.put(target.mask_name(mask)),
            Operand::Mask(RegMask::Custom(mask)) => {
                self.put("CustomRegMask(");
                for (index, &reg) in self.f[mask].iter().enumerate() {
                    self.out.extend([if index == 0 { "$" } else { ",$" }, target.reg_name(reg)]);
                }
                self.put(")");
            }
        }
    }

    fn reg_operand(&mut self, operand: &RegOperand) {
        self.flags(REGISTER_FLAGS, operand.flags);
        self.reg(operand.reg);
        if let Some(index) = operand.sub {
            self.out.extend([".", self.f.target().sub_index_name(index)]);
        }
        if let Reg::Virt(reg) = operand.reg {
            let never_defined = self.defined.as_ref().is_some_and(|defined| !defined[reg]);
            if let Some(name) = self.constraint(reg).filter(|_| operand.is_def() || never_defined) {
                self.out.extend([":", name]);
            }
            if let Some(ty) = self.f[reg].ty.filter(|_| operand.tied_def.is_none()) {
                self.formatted(format_args!("({ty})"));
            }
        }
        if let Some(def) = operand.tied_def {
            self.number("(tied-def ", def);
            self.put(")");
        }
    }

    fn constraint(&self, reg: VReg) -> Option<&'static str> {
        match self.f[reg].constraint {
            Constraint::Missing => None,
            Constraint::Class(class) => Some(self.f.target().class_name(class)),
            Constraint::Bank(name) => Some(name),
            Constraint::Generic => Some("_"),
        }
    }

    fn reg(&mut self, reg: Reg) {
        match reg {
            Reg::None => self.put("$noreg"),
            Reg::Phys(reg) => self.out.extend(["$", self.f.target().reg_name(reg)]),
            Reg::Virt(reg) => match self.f[reg].name {
                VRegName::Number(number) => self.number("%", number),
                VRegName::Named(name) => self.carried("%", Some(name), ""),
            },
        }
    }

    fn memory(&mut self, memory: &MemOperand) {
        self.put("(");
        self.flags(MEMORY_FLAGS, memory.flags);
        self.carried("", memory.target_flags, " ");
        let (access, preposition) =
            match (memory.flags.contains(MemFlags::LOAD), memory.flags.contains(MemFlags::STORE)) {
                (true, true) => ("load store ", " on "),
                (true, false) => ("load ", " from "),
                (false, _) => ("store ", " into "),
            };
        self.put(access);
        self.carried("", memory.atomic, " ");
        match memory.ty {
            MemType::UnknownSize => self.put("unknown-size"),
            MemType::Other(ty) => self.formatted(format_args!("({ty})")),
            MemType::Scalar(bits) => {
                self.number("(s", bits);
                self.put(")");
            }
        }
        self.carried(preposition, memory.pointer, "");
        for (word, value) in [(", align ", memory.align), (", basealign ", memory.base_align)] {
            value.into_iter().for_each(|value| self.number(word, value));
        }
        self.carried(", ", memory.metadata, "");
        memory.address_space.into_iter().for_each(|space| self.number(", addrspace ", space));
        self.put(")");
    }
}
