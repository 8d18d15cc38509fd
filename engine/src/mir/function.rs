//! A machine function and its arenas.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::layout::Layout;
use super::{
    Block, BlockData, Constraint, CustomMask, Header, Inst, InstData, Property, RegMask, VReg, VRegData, VRegName,
};
use crate::ir;
use crate::target::{PhysReg, RegClass, Target};

/// A piece of text that its function carries without interpreting it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Text(u32);
entity_impl!(Text, "text");

/// One machine function. `Display` prints it as a MIR document.
#[derive(Clone)]
pub struct Function {
    pub(super) target: Target,
    ir: Option<Arc<ir::Module>>,
    pub(crate) name: String,
    pub(crate) header: Header,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) layout: Layout,
    vregs: PrimaryMap<VReg, VRegData>,
    pub(super) masks: PrimaryMap<CustomMask, Vec<PhysReg>>,
    /// Where each text is in `text_pool`.
    texts: PrimaryMap<Text, (u32, u32)>,
    text_pool: String,
    /// Above every number that the function's text gave out.
    pub(super) next_block_number: u32,
    next_vreg_number: u32,
}

impl Function {
    /// A function without blocks or properties.
    pub(crate) fn new(target: Target, name: impl Into<String>) -> Function {
        Function {
            target,
            ir: None,
            name: name.into(),
            header: Header::default(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            layout: Layout::default(),
            vregs: PrimaryMap::new(),
            masks: PrimaryMap::new(),
            texts: PrimaryMap::new(),
            text_pool: String::new(),
            next_block_number: 0,
            next_vreg_number: 0,
        }
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The target whose opcodes and registers it uses.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The target that llc's flags select for the function's file, before the function's own attributes apply.
    pub(crate) fn file_target(&self) -> Target {
        self.target
    }

    /// The IR module that defines the function and declares what it refers to.
    pub(crate) fn ir(&self) -> Option<&Arc<ir::Module>> {
        self.ir.as_ref()
    }

    pub(crate) fn set_ir(&mut self, ir: Option<Arc<ir::Module>>) {
        self.ir = ir;
    }

    /// Makes room for `insts` more instructions, and as many registers.
    pub(crate) fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.vregs.reserve(insts);
    }

    /// Bounds on the indices of this function's entities, for side tables.
    pub(crate) fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// Every virtual register ever made, used or not.
    pub(crate) fn vregs(&self) -> cranelift_entity::Keys<VReg> {
        self.vregs.keys()
    }

    /// A register with a fresh number.
    pub(crate) fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.add_vreg(VRegData::new(VRegName::Number(self.next_vreg_number), Constraint::Class(class)))
    }

    /// The name in `data` must be unused.
    pub(crate) fn add_vreg(&mut self, data: VRegData) -> VReg {
        if let VRegName::Number(number) = data.name {
            self.next_vreg_number = self.next_vreg_number.max(number.saturating_add(1));
        }
        self.vregs.push(data)
    }

    pub(crate) fn add_text(&mut self, text: &str) -> Text {
        let start = self.text_pool.len() as u32;
        self.text_pool.push_str(text);
        self.texts.push((start, self.text_pool.len() as u32))
    }

    /// A mask that preserves exactly `preserved`. Masks are immutable: to change one, add another.
    pub(crate) fn add_mask(&mut self, mut preserved: Vec<PhysReg>) -> CustomMask {
        preserved.sort_unstable();
        preserved.dedup();
        self.masks.push(preserved)
    }

    pub(crate) fn mask_preserves(&self, mask: RegMask, reg: PhysReg) -> bool {
        match mask {
            RegMask::Named(mask) => self.target.mask_preserves(mask, reg),
            RegMask::Custom(mask) => self[mask].binary_search(&reg).is_ok(),
        }
    }

    /// What the header says, else what llc computes: no register has two definitions or a partial one.
    pub(crate) fn is_ssa(&self) -> bool {
        self.header.property(Property::IsSsa).unwrap_or_else(|| {
            let mut defined = SecondaryMap::<VReg, bool>::with_capacity(self.vregs.len());
            let mut defs = self.all_insts().flat_map(|inst| self[inst].defs());
            defs.all(|def| {
                def.reg.virt().is_none_or(|reg| def.sub.is_none() && !std::mem::replace(&mut defined[reg], true))
            })
        })
    }
}

macro_rules! arena {
    ($field:ident: $key:ty => $data:ty) => {
        #[doc(hidden)]
        impl Index<$key> for Function {
            type Output = $data;

            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        #[doc(hidden)]
        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    };
}

arena!(blocks: Block => BlockData);
arena!(insts: Inst => InstData);
arena!(vregs: VReg => VRegData);

impl Index<Text> for Function {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        let (start, end) = self.texts[text];
        &self.text_pool[start as usize..end as usize]
    }
}

/// The preserved registers, in ascending order.
impl Index<CustomMask> for Function {
    type Output = [PhysReg];

    fn index(&self, mask: CustomMask) -> &[PhysReg] {
        &self.masks[mask]
    }
}
