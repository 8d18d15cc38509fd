//! The text of a function, and the values in scope.

use arbitrary::Unstructured;

use super::signature::Convention;
use super::topics::Topics;
use super::{Topic, Ty};
use crate::generate::Choose;
use crate::target::{Arch, Target};

pub(super) struct Value {
    pub name: String,
    pub ty: Ty,
    pub is_used: bool,
}

pub(super) struct Builder<'a, 'u> {
    pub u: &'a mut Unstructured<'u>,
    pub target: Target,
    pub is_gpu: bool,
    /// The type of `%in` and `%out`.
    pub pointer: &'static str,
    pub text: String,
    /// Those that dominate the current block, oldest first.
    pub values: Vec<Value>,
    pub block: String,
    names: u32,
    /// How many bytes of `%out` have results.
    pub stored: u32,
    topics: Topics,
    pub convention: Convention,
    /// What the function returns.
    pub result: Option<Ty>,
    /// Pointers to parts that only this lane touches, with their types. The first is `%out`.
    pub scratch: Vec<(&'static str, &'static str)>,
    /// Whether a callee may know the address of an object on the stack.
    pub has_lent_object: bool,
    /// Whether all lanes get to the current block together.
    pub is_uniform: bool,
    /// Added to some constants, to make functions that are alike but not the same.
    pub variation: i128,
    /// The arguments that all lanes share.
    pub uniform: Vec<(String, Ty)>,
    /// The constants so far. Instruction selection makes one node of equal ones.
    constants: Vec<(String, Ty)>,
}

impl<'a, 'u> Builder<'a, 'u> {
    pub fn new(target: Target, pass: &str, u: &'a mut Unstructured<'u>) -> Self {
        let (is_gpu, topics) = (target.arch() == Arch::Amdgpu, Topics::draw(pass, u));
        let (pointer, convention) =
            (if is_gpu { "ptr addrspace(1)" } else { "ptr" }, Convention::draw(target, topics, u));
        let result =
            (convention.returns() && u.chance(70)).then(|| u.pick(&[Ty::I32, Ty::I64, Ty::int(16), Ty::int(1)]));
        Builder {
            target,
            is_gpu,
            pointer,
            text: String::new(),
            values: Vec::new(),
            block: "entry".into(),
            names: 0,
            stored: 0,
            topics,
            convention,
            result,
            scratch: vec![(pointer, "%out")],
            has_lent_object: false,
            is_uniform: true,
            variation: 0,
            uniform: Vec::new(),
            constants: Vec::new(),
            u,
        }
    }

    pub fn has(&self, topic: Topic) -> bool {
        self.topics.has(topic)
    }

    /// Adds an instruction without a result.
    pub fn effect(&mut self, instruction: String) {
        self.mark_used(&instruction);
        self.line(instruction);
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}.{}", self.names)
    }

    pub fn line(&mut self, line: String) {
        self.text += &format!("  {line}\n");
    }

    pub fn argument(&mut self, ty: Ty) -> String {
        let name = format!("%{}", self.fresh(&ty.tag()));
        self.values.push(Value { name: name.clone(), ty, is_used: true });
        name
    }

    /// Adds an instruction with a result of type `ty`. Every value that it names counts as used.
    pub fn emit(&mut self, ty: Ty, instruction: String) -> String {
        self.mark_used(&instruction);
        let name = format!("%{}", self.fresh(&ty.tag()));
        self.line(format!("{name} = {instruction}"));
        self.values.push(Value { name: name.clone(), ty, is_used: false });
        name
    }

    /// The same for a pointer or a structure, which nothing else will use.
    pub fn emit_other(&mut self, instruction: String) -> String {
        self.mark_used(&instruction);
        let name = format!("%{}", self.fresh("t"));
        self.line(format!("{name} = {instruction}"));
        name
    }

    pub fn mark_used(&mut self, instruction: &str) {
        for name in super::shrink::names(instruction) {
            self.values.iter_mut().filter(|value| value.name == name).for_each(|value| value.is_used = true);
        }
    }

    pub fn scalar_type(&mut self) -> Ty {
        match () {
            () if self.has(Topic::Floats) && self.u.chance(45) => Ty::float(self.u.pick(&[32, 32, 64, 16])),
            () if self.has(Topic::OddWidths) && self.u.chance(40) => {
                Ty::int(self.u.pick(&[24, 128, 48, 33, 7, 3, 17, 31, 63, 96, 2]))
            }
            () => Ty::int(self.u.pick(&[32, 32, 32, 64, 64, 16, 16, 8, 1])),
        }
    }

    pub fn any_type(&mut self) -> Ty {
        let element = self.scalar_type();
        let is_vector = self.has(Topic::Vectors)
            && element.bits.is_power_of_two()
            && element.bits <= 64
            && element.bits != 2
            && self.u.chance(55);
        Ty { lanes: if is_vector { self.u.pick(&[2, 2, 4, 4, 3, 8]) } else { 1 }, ..element }
    }

    /// A number that combines look for: small, near a power of two, or a run of ones.
    pub fn number(&mut self, bits: u32) -> i128 {
        let power = |u: &mut Unstructured| {
            1i128.wrapping_shl(if u.chance(50) {
                u.below(bits as usize) as u32
            } else {
                u.pick(&[7, 8, 15, 16, 24, 31, 32, 11, 12])
            })
        };
        match self.u.below(8) {
            0 | 1 => self.u.between(-2, 9).into(),
            2 => power(self.u),
            3 | 4 => power(self.u).wrapping_sub(1),
            5 => power(self.u).wrapping_neg().wrapping_add(self.u.between(-1, 1).into()),
            6 => power(self.u).wrapping_sub(power(self.u)),
            _ => (self.u.bits() as i64 >> self.u.below(60)).into(),
        }
    }

    pub fn constant(&mut self, ty: Ty) -> String {
        let latest = self.constants.iter().rfind(|earlier| earlier.1 == ty).map(|earlier| earlier.0.clone());
        let constant = latest.filter(|_| self.u.chance(20)).unwrap_or_else(|| self.new_constant(ty));
        self.constants.push((constant.clone(), ty));
        constant
    }

    fn new_constant(&mut self, ty: Ty) -> String {
        if ty.lanes > 1 && self.u.chance(40) {
            let elements: Vec<_> =
                (0..ty.lanes).map(|_| format!("{} {}", ty.element(), self.constant(ty.element()))).collect();
            return format!("<{}>", elements.join(", "));
        }
        if ty.is_float {
            return ty.splat(
                self.u.pick(&["1.0", "0.0", "2.0", "-1.0", "0.5", "-0.0", "4.0", "3.0", "-2.0", "255.0", "0.25"]),
            );
        }
        let variation = if self.has(Topic::SmallCode) && self.u.chance(30) { self.variation } else { 0 };
        ty.number(self.number(ty.bits).wrapping_add(variation))
    }

    /// A value in scope, most often a recent one.
    pub fn existing(&mut self, test: impl Fn(Ty) -> bool) -> Option<(String, Ty)> {
        let fitting: Vec<_> = self.values.iter().rev().filter(|value| test(value.ty)).collect();
        let bound = if self.u.chance(50) { fitting.len() } else { fitting.len().min(2) };
        fitting.get(self.u.below(bound)).map(|value| (value.name.clone(), value.ty))
    }
}
