//! Functions without PHIs whose values form a dependency graph across structured control flow.
//!
//! An operand is often the latest value, which makes chains; one of the last few, which makes
//! diamonds; or any, which shares constants. Whatever nothing reads is observed before it leaves
//! its scope.

use arbitrary::Unstructured;

use super::vocabulary::{Construct, Kind, Vocabulary};
use crate::analysis::recompute_kill_and_dead_flags;
use crate::generate::Choose;
use crate::mir::{Function, Module};
use crate::target::Target;

const MAX_STATEMENTS: usize = 24;
const MAX_NESTING: usize = 2;
const MAX_CHAIN: usize = 12;

pub(super) fn function(target: Target, u: &mut Unstructured) -> Function {
    let vocabulary = &Vocabulary::of(target);
    let input = Value { operand: "%1".into(), kind: Kind::Scalar, is_read: true, may_change: false };
    let mut writer =
        Writer { u, target, vocabulary, text: String::new(), scope: vec![input], regs: 2, blocks: 0, stores: 0 };
    writer.start_block();
    writer.emit(vocabulary.entry, &Holes::default());
    writer.widen_a_scalar();
    let statements = 2 + writer.u.below(MAX_STATEMENTS);
    writer.body(statements, 0);
    writer.start_block();
    writer.observe_unread(0);
    writer.emit(vocabulary.exit, &Holes::default());

    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n{}", writer.text);
    let mut function = Module::parse(&text, target).expect("the templates are MIR").functions.remove(0);
    if u.chance(40) {
        recompute_kill_and_dead_flags(&mut function);
    }
    function
}

struct Value {
    /// Such as `%3.sub0`.
    operand: String,
    kind: Kind,
    is_read: bool,
    /// Whether it may be defined again.
    may_change: bool,
}

/// What the caller puts in a template's holes.
#[derive(Default)]
struct Holes {
    /// The number of `<0>`.
    first_reg: usize,
    block: String,
    value: String,
}

#[derive(Clone, Copy)]
enum Statement {
    Define,
    Chain,
    DefinePart,
    DefinePair,
    Redefine,
    Observe,
    FallThrough,
    Jump,
    Construct,
}

const STATEMENTS: [(u32, Statement); 9] = [
    (36, Statement::Define),
    (3, Statement::Chain),
    (4, Statement::DefinePart),
    (6, Statement::DefinePair),
    (6, Statement::Redefine),
    (16, Statement::Observe),
    (8, Statement::FallThrough),
    (4, Statement::Jump),
    (12, Statement::Construct),
];

struct Writer<'a, 'u> {
    u: &'a mut Unstructured<'u>,
    target: Target,
    vocabulary: &'a Vocabulary,
    text: String,
    /// The values whose definitions dominate the end of the text.
    scope: Vec<Value>,
    regs: usize,
    blocks: usize,
    stores: usize,
}

impl Writer<'_, '_> {
    fn body(&mut self, statements: usize, nesting: usize) {
        for _ in 0..statements {
            let kind = if self.vocabulary.vectors.is_some() && self.u.chance(50) { Kind::Vector } else { Kind::Scalar };
            match self.u.weighted(&STATEMENTS).unwrap_or(Statement::Define) {
                Statement::Chain => (0..2 + self.u.below(MAX_CHAIN)).for_each(|_| self.define(kind)),
                Statement::DefinePart => self.define_parts(kind, 1),
                Statement::DefinePair => self.define_parts(kind, 2),
                Statement::Redefine => {
                    let value = self.choose(kind);
                    self.redefine(value);
                }
                Statement::Observe => {
                    let value = self.choose(kind);
                    self.observe(value);
                }
                Statement::FallThrough => self.start_block(),
                Statement::Jump => {
                    self.emit(self.vocabulary.jump, &Holes { block: self.next_block(), ..Holes::default() });
                    self.start_block();
                }
                Statement::Construct if nesting < MAX_NESTING => {
                    let constructs: Vec<_> =
                        self.vocabulary.constructs.iter().map(|&each| (each.weight, each)).collect();
                    let construct = self.u.weighted(&constructs).expect("the weights are not zero");
                    self.construct(construct, nesting);
                }
                Statement::Define | Statement::Construct => self.define(kind),
            }
        }
    }

    fn construct(&mut self, construct: Construct, nesting: usize) {
        // A branch forwards is written before its target has a number.
        let placeholder = format!("<after{nesting}>");
        let mut holes = Holes { first_reg: self.take_regs(4), block: placeholder.clone(), ..Holes::default() };
        self.emit(construct.before, &holes);
        holes.block = self.next_block();
        self.start_block();
        self.emit(construct.head, &holes);
        let outer = self.scope.len();
        // A value that the body reads first and defines last goes round the loop.
        let carried = (construct.is_loop && self.u.chance(30)).then(|| self.u.below(outer));
        carried.into_iter().for_each(|value| self.observe(value));
        if construct.is_loop {
            let operand = format!("%{}", holes.first_reg);
            self.scope.push(Value { operand, kind: Kind::Scalar, is_read: true, may_change: false });
            if self.u.chance(60) {
                self.widen_a_scalar();
            }
        }
        let statements = 1 + self.u.below(MAX_STATEMENTS / 3);
        self.body(statements, nesting + 1);
        carried.into_iter().for_each(|value| self.redefine(value));
        if !construct.is_loop {
            self.observe_unread(outer);
            self.scope.truncate(outer);
            self.text = self.text.replace(&placeholder, &self.next_block());
        }
        self.emit(construct.tail, &holes);
        self.start_block();
        self.emit(construct.after, &holes);
    }

    fn maker(&mut self, kind: Kind) -> &'static str {
        self.u.weighted(self.vocabulary.values(kind).makers).expect("the weights are not zero")
    }

    fn define(&mut self, kind: Kind) {
        let maker = self.maker(kind);
        self.define_from(kind, maker);
    }

    fn widen_a_scalar(&mut self) {
        if let Some(vectors) = &self.vocabulary.vectors {
            self.define_from(Kind::Vector, vectors.makers[0].1);
        }
    }

    fn define_from(&mut self, kind: Kind, maker: &str) {
        let operand = format!("%{}", self.take_regs(1));
        self.emit(&format!("{operand}:{} = {maker}", self.vocabulary.values(kind).class), &Holes::default());
        self.scope.push(Value { operand, kind, is_read: false, may_change: true });
    }

    /// Defines one or both halves of a new pair. The first of two is sometimes never read.
    fn define_parts(&mut self, kind: Kind, parts: usize) {
        let Some((class, mut indices)) = self.vocabulary.values(kind).pair else { return self.define(kind) };
        let reg = self.take_regs(1);
        indices.rotate_left(self.u.below(2));
        for (index, flag) in indices.iter().zip(["undef ", ""]).take(parts) {
            let (operand, maker) = (format!("%{reg}.{index}"), self.maker(kind));
            self.emit(&format!("{flag}{operand}:{class} = {maker}"), &Holes::default());
            if parts == 1 || self.u.chance(75) {
                self.scope.push(Value { operand, kind, is_read: false, may_change: true });
            }
        }
    }

    fn redefine(&mut self, value: usize) {
        if self.scope[value].may_change {
            let maker = self.maker(self.scope[value].kind);
            self.emit(&format!("{} = {maker}", self.scope[value].operand), &Holes::default());
            self.scope[value].is_read = false;
        }
    }

    fn observe(&mut self, value: usize) {
        self.scope[value].is_read = true;
        let holes =
            Holes { first_reg: self.take_regs(1), value: self.scope[value].operand.clone(), ..Holes::default() };
        self.emit(self.vocabulary.values(self.scope[value].kind).observer, &holes);
    }

    fn observe_unread(&mut self, first: usize) {
        for value in first..self.scope.len() {
            if !self.scope[value].is_read || self.u.chance(15) {
                self.observe(value);
            }
        }
    }

    /// An index into the scope, which always holds a value of each kind.
    fn choose(&mut self, kind: Kind) -> usize {
        let latest_first: Vec<_> = (0..self.scope.len()).rev().filter(|&at| self.scope[at].kind == kind).collect();
        let reach = self.u.pick(&[1, 3, usize::MAX]).min(latest_first.len());
        self.u.pick(&latest_first[..reach])
    }

    fn take_regs(&mut self, count: usize) -> usize {
        self.regs += count;
        self.regs - count
    }

    fn next_block(&self) -> String {
        format!("%bb.{}", self.blocks)
    }

    fn start_block(&mut self) {
        self.text += &format!("  bb.{}:\n", self.blocks);
        self.blocks += 1;
    }

    fn emit(&mut self, template: &str, holes: &Holes) {
        for line in template.lines() {
            self.text += "    ";
            // The pieces alternate between text and the name of a hole.
            for (index, piece) in line.trim_start().split(['<', '>']).enumerate() {
                let piece = if index % 2 == 0 { piece.into() } else { self.fill(piece, holes) };
                self.text += &piece;
            }
            self.text.push('\n');
        }
    }

    fn fill(&mut self, hole: &str, holes: &Holes) -> String {
        let by_wave = |wave32: &str, wave64: &str| if self.target.is_wave32() { wave32.into() } else { wave64.into() };
        match hole {
            "mask" => by_wave("sreg_32_xm0_xexec", "sreg_64_xexec"),
            "exec" => by_wave("$exec_lo", "$exec"),
            "w" => by_wave("32", "64"),
            "s" | "v" => {
                let value = self.choose(if hole == "s" { Kind::Scalar } else { Kind::Vector });
                self.scope[value].is_read = true;
                self.scope[value].operand.clone()
            }
            "i" => self.u.between(1, 15).to_string(),
            "o" => {
                self.stores += 1;
                (self.stores % 512 * 4).to_string()
            }
            "b" => holes.block.clone(),
            "x" => holes.value.clone(),
            own => format!("%{}", holes.first_reg + own.parse::<usize>().expect("the hole is in the table")),
        }
    }
}
