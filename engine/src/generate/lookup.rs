//! Resolves the names that a generator cannot do without, and lists those that a release lacks.

use std::cell::RefCell;

use crate::target::{Generic, Opcode, PhysReg, RegClass, Target};

/// A missing name gives an arbitrary entity, so that all names can be tried and reported together.
pub(super) struct Lookup {
    target: Target,
    missing: RefCell<Vec<String>>,
}

impl Lookup {
    pub fn new(target: Target) -> Lookup {
        Lookup { target, missing: RefCell::default() }
    }

    pub fn opcode(&self, name: &str) -> Opcode {
        self.noted(name, self.target.opcode(name)).unwrap_or_else(|| self.target.generic_opcode(Generic::Kill))
    }

    pub fn reg(&self, name: &str) -> PhysReg {
        self.noted(name, self.target.reg(name)).or_else(|| self.target.regs().next()).expect("there are registers")
    }

    pub fn class(&self, name: &str) -> RegClass {
        self.noted(name, self.target.class(name)).or_else(|| self.target.classes().next()).expect("there are classes")
    }

    /// `entity`, which is the result of looking for `name`.
    pub fn noted<T>(&self, name: &str, entity: Option<T>) -> Option<T> {
        if entity.is_none() {
            self.missing.borrow_mut().push(name.to_owned());
        }
        entity
    }

    pub fn missing(&self) -> Vec<String> {
        self.missing.borrow().clone()
    }
}
