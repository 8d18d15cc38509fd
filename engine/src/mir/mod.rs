//! Machine functions: blocks, instructions and operands, in arenas with typed indices.
//!
//! What the engine does not understand (the IR module, YAML keys, rare operand syntax) is kept as
//! text and printed back unchanged.

mod block;
mod compare;
mod context;
mod edit;
mod frame;
mod function;
mod function_info;
mod header;
mod index;
mod inline_asm;
mod insert;
mod inst;
mod layout;
mod llt;
mod memory;
mod operand;
mod origin;
mod pools;
mod retarget;
mod special;
mod symbol;
pub(crate) mod text;
mod texts;
mod vreg;

use std::sync::Arc;

pub use block::Block;
pub(crate) use block::{BlockData, LiveIn, Successor};
pub(crate) use frame::{Frame, FrameObject, ObjectKind, StackId};
pub use function::Function;
pub(crate) use function_info::{FunctionInfo, Preloaded};
pub(crate) use header::{Header, Property};
pub(crate) use index::public_index;
pub(crate) use inline_asm::{AsmGroup, AsmKind, InlineAsm};
pub use insert::{EditError, NewOperand, Position};
pub use inst::Inst;
pub(crate) use inst::{InstData, MiFlags, Operands};
pub(crate) use llt::{Llt, ScalarKind};
pub(crate) use memory::{Atomic, Base, MemFlags, MemMetadata, MemOperand, MemType, Ordering, Pointer};
pub(crate) use operand::{CustomMask, FrameRef, Operand, Reg, RegFlags, RegMask, RegOperand};
pub(crate) use origin::{OUTLINED, Origin, Waits};
pub(crate) use pools::{JumpTable, JumpTableKind, PoolEntry};
pub(crate) use special::{BlockAttributes, FloatPredicate, IntPredicate, Special, Trailer};
pub(crate) use symbol::{Symbol, SymbolKind, TargetFlag};
pub use text::ParseError;
pub(crate) use text::Yaml;
pub(crate) use texts::Text;
pub use vreg::VReg;
pub(crate) use vreg::{Constraint, VRegData, VRegName};

use crate::ir;

/// The contents of a `.mir` file. `Display` prints it.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The embedded IR document. Each of the functions has it too.
    ir: Option<Arc<ir::Module>>,
    pub(crate) functions: Vec<Function>,
}

impl Module {
    /// A file of `functions`, which all have the same IR or none.
    pub(crate) fn of(functions: Vec<Function>) -> Module {
        Module { ir: functions.first().and_then(Function::ir).cloned(), functions }
    }

    pub(crate) fn ir(&self) -> Option<&Arc<ir::Module>> {
        self.ir.as_ref()
    }

    pub(crate) fn ir_text(&self) -> Option<&str> {
        self.ir().map(|ir| ir.text())
    }

    /// Replaces the IR of the file and of each function.
    pub(crate) fn set_ir(&mut self, text: Option<String>) {
        self.ir = text.map(ir::Module::new);
        self.functions.iter_mut().for_each(|function| function.set_ir(self.ir.clone()));
    }

    /// The functions, in file order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The functions, for a pass to change.
    pub fn functions_mut(&mut self) -> &mut [Function] {
        &mut self.functions
    }
}

impl From<Function> for Module {
    fn from(function: Function) -> Module {
        Module::of(vec![function])
    }
}

#[cfg(test)]
mod tests;
