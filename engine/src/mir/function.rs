//! A machine function and its arenas.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::layout::Layout;
use super::texts::Texts;
use super::{
    Block, BlockData, Constraint, CustomMask, Header, Inst, InstData, Property, RegMask, VReg, VRegData, VRegName,
};
use crate::ir;
use crate::target::{PhysReg, RegClass, Target};

/// One machine function. `Display` prints it as a MIR document.
#[derive(Clone)]
pub struct Function {
    pub(super) target: Target,
    pub(super) file_target: Target,
    pub(super) ir: Option<Arc<ir::Module>>,
    pub(crate) name: String,
    pub(crate) header: Header,
    pub(crate) origin: super::Origin,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) layout: Layout,
    vregs: PrimaryMap<VReg, VRegData>,
    pub(super) masks: PrimaryMap<CustomMask, Vec<PhysReg>>,
    pub(super) texts: Texts,
    /// Above every number that the function's text gave out.
    pub(super) next_block_number: u32,
    next_vreg_number: u32,
}

impl Function {
    /// A function without blocks or properties.
    pub(crate) fn new(target: Target, name: impl Into<String>) -> Function {
        Function {
            target,
            file_target: target,
            ir: None,
            name: name.into(),
            header: Header::default(),
            origin: Default::default(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            layout: Layout::default(),
            vregs: PrimaryMap::new(),
            masks: PrimaryMap::new(),
            texts: Texts::default(),
            next_block_number: 0,
            next_vreg_number: 0,
        }
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The target whose opcodes and registers it uses, with the processor and features that its IR asks for.
    pub fn target(&self) -> Target {
        self.target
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

/// The preserved registers, in ascending order.
impl Index<CustomMask> for Function {
    type Output = [PhysReg];

    fn index(&self, mask: CustomMask) -> &[PhysReg] {
        &self.masks[mask]
    }
}
