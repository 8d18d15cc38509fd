//! The YAML keys of a function, apart from its name, registers and body.

use super::{VReg, Yaml};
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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Header {
    properties: [Option<bool>; Property::ALL.len()],
    /// The function's `liveins:`, each with the virtual register that receives it.
    pub live_ins: Vec<(PhysReg, Option<VReg>)>,
    /// Every other key, each as whole unindented lines that start with `key:`.
    fields: Vec<String>,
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

    pub fn set(&mut self, key: &str, value: &Yaml) {
        self.set_raw(value.print_field(key));
    }

    /// Adds or replaces a key, given as whole lines such as `"frameInfo:\n  hasCalls: true\n"`.
    pub fn set_raw(&mut self, field: String) {
        match self.fields.iter_mut().find(|old| key_of(old) == key_of(&field)) {
            Some(old) => *old = field,
            None => self.fields.push(field),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.fields.retain(|field| key_of(field) != key);
    }
}
