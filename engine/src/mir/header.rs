//! The YAML keys of a function, apart from its name, registers and body.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Frame, Function, FunctionInfo, JumpTable, PoolEntry, VReg, Yaml, pools};
use crate::ir::Metadata;
use crate::target::PhysReg;

/// The boolean keys that the engine reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Legalized,
    RegBankSelected,
    Selected,
    FailedIsel,
    TracksRegLiveness,
    NoPhis,
    IsSsa,
    NoVRegs,
    FailsVerification,
}

impl Property {
    pub const ALL: [(Property, &'static str); 9] = [
        (Property::Legalized, "legalized"),
        (Property::RegBankSelected, "regBankSelected"),
        (Property::Selected, "selected"),
        (Property::FailedIsel, "failedISel"),
        (Property::TracksRegLiveness, "tracksRegLiveness"),
        (Property::NoPhis, "noPhis"),
        (Property::IsSsa, "isSSA"),
        (Property::NoVRegs, "noVRegs"),
        (Property::FailsVerification, "failsVerification"),
    ];
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    properties: [Option<bool>; Property::ALL.len()],
    /// The function's `liveins:`, each with the virtual register that receives it.
    pub live_ins: Vec<(PhysReg, Option<VReg>)>,
    /// Every other key, each as whole unindented lines that start with `key:`.
    fields: Vec<String>,
    meanings: Meanings,
}

/// What `fields` mean. Each part is read at the first question, and again after a key was changed.
#[derive(Clone, Debug, Default)]
struct Meanings {
    frame: OnceLock<Arc<Frame>>,
    info: OnceLock<Arc<FunctionInfo>>,
    constants: OnceLock<Vec<PoolEntry>>,
    jump_tables: OnceLock<Vec<JumpTable>>,
    metadata: OnceLock<FxHashMap<u32, Metadata>>,
}

impl PartialEq for Header {
    fn eq(&self, other: &Header) -> bool {
        (self.properties, &self.live_ins, &self.fields) == (other.properties, &other.live_ins, &other.fields)
    }
}

fn key_of(field: &str) -> &str {
    field.split_once(':').map_or(field, |(key, _)| key.trim_end())
}

impl Header {
    /// `None` where the key is left out.
    pub fn property(&self, property: Property) -> Option<bool> {
        self.properties[property as usize]
    }

    pub fn is(&self, property: Property) -> bool {
        self.property(property) == Some(true)
    }

    pub fn set_property(&mut self, property: Property, value: Option<bool>) {
        self.properties[property as usize] = value;
    }

    /// The carried keys, each with its whole text.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|field| (key_of(field), field.as_str()))
    }

    /// The text of a carried key, for a cheap look before [`Header::get`].
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.fields().find(|field| field.0 == key).map(|field| field.1)
    }

    /// Parses the value of a carried key.
    pub fn get(&self, key: &str) -> Option<Yaml> {
        Yaml::parse_field(self.raw(key)?).ok()
    }

    /// As [`Header::get`], with an empty map for a key that is left out.
    ///
    /// llc prints the same few `frameInfo:` and `machineFunctionInfo:` for thousands of functions,
    /// and parsing one takes longer than parsing a short body, so recent values are remembered.
    pub(super) fn value(&self, key: &str) -> Rc<Yaml> {
        const MAX_REMEMBERED: usize = 256;
        const MAX_BYTES: usize = 4096;
        thread_local!(static RECENT: RefCell<FxHashMap<String, Rc<Yaml>>> = RefCell::default());
        let text = self.raw(key).unwrap_or_default();
        RECENT.with_borrow_mut(|recent| {
            recent.get(text).cloned().unwrap_or_else(|| {
                let value = Rc::new(self.get(key).unwrap_or(Yaml::Map(Vec::new())));
                if recent.len() == MAX_REMEMBERED {
                    recent.clear();
                }
                recent.extend((text.len() <= MAX_BYTES).then(|| (text.to_owned(), value.clone())));
                value
            })
        })
    }

    pub(super) fn forget_meanings(&mut self) {
        self.meanings = Meanings::default();
    }

    pub fn set(&mut self, key: &str, value: &Yaml) {
        self.set_raw(value.print_field(key));
    }

    /// Adds or replaces a key, given as whole lines such as `"frameInfo:\n  hasCalls: true\n"`.
    pub fn set_raw(&mut self, field: String) {
        self.forget_meanings();
        match self.fields.iter_mut().find(|old| key_of(old) == key_of(&field)) {
            Some(old) => *old = field,
            None => self.fields.push(field),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.forget_meanings();
        self.fields.retain(|field| key_of(field) != key);
    }
}

impl Function {
    pub(crate) fn frame(&self) -> &Frame {
        self.header.meanings.frame.get_or_init(|| Arc::new(Frame::read(self)))
    }

    pub(crate) fn info(&self) -> &FunctionInfo {
        self.header.meanings.info.get_or_init(|| Arc::new(FunctionInfo::read(self)))
    }

    pub(crate) fn constants(&self) -> &[PoolEntry] {
        self.header.meanings.constants.get_or_init(|| pools::read_constants(self))
    }

    pub(crate) fn jump_tables(&self) -> &[JumpTable] {
        self.header.meanings.jump_tables.get_or_init(|| pools::read_jump_tables(self))
    }

    /// The numbers of the blocks that jump tables, save points and restore points name.
    pub(crate) fn blocks_in_header(&self) -> impl Iterator<Item = u32> {
        let in_tables = self.jump_tables().iter().flat_map(|table| &table.blocks);
        in_tables.chain(&self.frame().save_points).chain(&self.frame().restore_points).copied()
    }

    /// The nodes that were made after instruction selection, such as the alias scopes of an expanded `memcpy`.
    pub(super) fn machine_metadata(&self) -> &FxHashMap<u32, Metadata> {
        self.header.meanings.metadata.get_or_init(|| {
            let nodes = self.header.value("machineMetadataNodes");
            nodes.items().iter().filter_map(|node| Metadata::parse_definition(node.text()?)).collect()
        })
    }
}
