//! The text of one IR function, instruction by instruction.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::value::{Atom, Ty, Value};
use crate::isa::riscv::xlen;
use crate::mir::MiFlags;
use crate::target::{Arch, Target};

/// The position of an IR block. The entry is 0.
pub(super) type Label = usize;

#[derive(Default)]
struct Block {
    /// PHIs. In the entry, what the whole function shares.
    head: Vec<Line>,
    body: Vec<Line>,
    terminator: String,
}

struct Line {
    /// The name of the result, if the line is needed only for that.
    pure: Option<String>,
    text: String,
}

pub(super) struct Builder {
    /// Where instructions go.
    pub at: Label,
    /// Those of the machine instruction that is being lifted.
    pub flags: MiFlags,
    /// Whether the function is `strictfp`.
    pub is_strict: bool,
    /// The type of an address in global memory.
    pub global: Ty,
    /// What each lossless conversion was made from.
    pub(super) origins: FxHashMap<Value, Value>,
    blocks: Vec<Block>,
    parameters: Vec<(Value, bool)>,
    replaced: FxHashMap<String, String>,
    out: Option<Value>,
    count: u32,
}

pub(super) fn label(at: Label) -> String {
    if at == 0 { "entry".into() } else { format!("bb{at}") }
}

/// `text` in pieces, of which each name is one.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '%';
    text.split_inclusive(move |c| !is_part(c)).flat_map(move |piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_part(c)).len());
        [word, rest]
    })
}

fn listed(operands: &[impl Display]) -> String {
    operands.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Builder {
    pub fn new(target: Target) -> Builder {
        Builder {
            at: 0,
            flags: MiFlags::empty(),
            is_strict: false,
            global: if target.arch() == Arch::Amdgpu { Ty::pointer(1, 64) } else { Ty::pointer(0, xlen(target)) },
            origins: FxHashMap::default(),
            blocks: vec![Block::default()],
            parameters: Vec::new(),
            replaced: FxHashMap::default(),
            out: None,
            count: 0,
        }
    }

    pub fn add_block(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn terminate(&mut self, at: Label, text: String) {
        self.blocks[at].terminator = text;
    }

    /// A name that nothing defines yet.
    pub fn fresh(&mut self, ty: Ty) -> Value {
        self.count += 1;
        Value { ty, atom: Atom::Numbered(self.count) }
    }

    pub fn parameter(&mut self, ty: Ty, is_uniform: bool) -> Value {
        let value = self.fresh(ty);
        self.parameters.push((value, is_uniform));
        value
    }

    /// The address at which values are made visible.
    pub fn out(&mut self) -> Value {
        let out = self.out.unwrap_or_else(|| self.parameter(self.global, false));
        *self.out.insert(out)
    }

    /// Defines `value` at the top of a block.
    pub fn lead(&mut self, at: Label, value: Value, text: impl Display) {
        self.blocks[at].head.push(Line { pure: Some(value.name()), text: format!("{} = {text}", value.name()) });
    }

    /// Makes `value`, which has no definition, another name for `other`.
    pub fn replace(&mut self, value: Value, other: Value) {
        self.replaced.insert(value.name(), other.name());
    }

    pub fn effect(&mut self, text: impl Display) {
        self.blocks[self.at].body.push(Line { pure: None, text: text.to_string() });
    }

    /// An instruction that stays even if its result is not used.
    pub fn kept(&mut self, ty: Ty, text: impl Display) -> Value {
        let value = self.fresh(ty);
        self.effect(format_args!("{} = {text}", value.name()));
        value
    }

    pub fn emit(&mut self, ty: Ty, text: impl Display) -> Value {
        let value = self.fresh(ty);
        self.blocks[self.at].body.push(Line { pure: Some(value.name()), text: format!("{} = {text}", value.name()) });
        value
    }

    pub fn binary(&mut self, opcode: &str, a: Value, b: Value) -> Value {
        self.emit(a.ty, format_args!("{opcode} {a}, {}", b.name()))
    }

    pub fn with_constant(&mut self, opcode: &str, a: Value, b: impl Into<i64>) -> Value {
        self.binary(opcode, a, a.ty.constant(b.into()))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with_constant("xor", a, -1)
    }

    pub fn compare(&mut self, predicate: &str, a: Value, b: Value) -> Value {
        let opcode = if a.ty.is_float() { "fcmp" } else { "icmp" };
        self.emit(a.ty.ints(1), format_args!("{opcode} {predicate} {a}, {}", b.name()))
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    pub fn cast(&mut self, opcode: &str, value: Value, ty: Ty) -> Value {
        self.emit(ty, format_args!("{opcode} {value} to {ty}"))
    }

    /// The text of a call. llc declares an intrinsic itself, and finds the types that belong in its name.
    pub fn call(&self, result: impl Display, callee: &str, arguments: &[impl Display]) -> String {
        format!("call {result} @{callee}({}){}", listed(arguments), if self.is_strict { " strictfp" } else { "" })
    }

    pub fn intrinsic(&mut self, name: &str, ty: Ty, arguments: &[impl Display]) -> Value {
        self.emit(ty, self.call(ty, &format!("llvm.{name}"), arguments))
    }

    pub fn void_intrinsic(&mut self, name: &str, arguments: &[Value]) {
        self.effect(self.call("void", &format!("llvm.{name}"), arguments));
    }

    /// An intrinsic with two results.
    pub fn pair(&mut self, name: &str, types: [Ty; 2], arguments: &[Value]) -> [Value; 2] {
        self.count += 1;
        let (both, pair) = (format!("{{ {} }}", listed(&types)), format!("%both.{}", self.count));
        let text = format!("{pair} = {}", self.call(&both, &format!("llvm.{name}"), arguments));
        self.blocks[self.at].body.push(Line { pure: Some(pair.clone()), text });
        [0, 1].map(|index| self.emit(types[index], format_args!("extractvalue {both} {pair}, {index}")))
    }

    /// The definition, from its parameters on, without what nothing uses.
    pub fn finish(self) -> String {
        let mut lines = Vec::new();
        let has_labels = self.blocks.len() > 1;
        for (at, Block { head, body, terminator }) in self.blocks.into_iter().enumerate() {
            lines.extend(has_labels.then(|| Line { pure: None, text: format!("{}:", label(at)) }));
            for Line { pure, text } in head.into_iter().chain(body).chain([Line { pure: None, text: terminator }]) {
                let final_name = |piece| {
                    std::iter::successors(Some(piece), |name| self.replaced.get(*name).map(String::as_str)).last()
                };
                lines.push(Line { pure, text: ["  "].into_iter().chain(pieces(&text).flat_map(final_name)).collect() });
            }
        }
        let definitions: FxHashMap<_, _> =
            lines.iter().filter_map(|line| Some((line.pure.as_deref()?, line))).collect();
        let mut pending: Vec<_> = lines.iter().filter(|line| line.pure.is_none()).collect();
        let mut used = rustc_hash::FxHashSet::default();
        while let Some(line) = pending.pop() {
            pending
                .extend(pieces(&line.text).filter(|&name| used.insert(name)).filter_map(|name| definitions.get(name)));
        }
        let declared = |&(value, is_uniform): &(Value, bool)| {
            let name = value.name();
            used.contains(&*name).then(|| format!("{}{} {name}", value.ty, if is_uniform { " inreg" } else { "" }))
        };
        let parameters: Vec<_> = self.parameters.iter().filter_map(declared).collect();
        let needed = lines.iter().filter(|line| line.pure.as_deref().is_none_or(|name| used.contains(name)));
        let body: Vec<_> = needed.map(|line| &*line.text).collect();
        let strict = if self.is_strict { " strictfp" } else { "" };
        format!("({}){strict} nounwind {{\n{}\n}}\n", listed(&parameters), body.join("\n"))
    }
}
