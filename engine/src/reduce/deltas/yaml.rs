//! Removes the keys of a function's header, then the entries of those that have to stay.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Property, Yaml};
use crate::reduce::edit::carried;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "yaml",
    summary: "removes YAML keys, and the entries inside them, that the code does not refer to",
    steps: &[Step::guess(remove_keys), Step::guess(remove_entries)],
};

/// The keys that declare something, and how the rest of the function refers to it.
const DECLARATIONS: [(&str, &str); 5] = [
    ("stack", "%stack."),
    ("fixedStack", "%fixed-stack."),
    ("constants", "%const."),
    ("jumpTable", "%jump-table."),
    ("machineMetadataNodes", "!"),
];

/// The numbers that `text` refers to, if `key` declares any.
fn referred_to(key: &str, text: &str) -> Option<FxHashSet<u32>> {
    DECLARATIONS.iter().find(|row| row.0 == key).map(|row| carried::numbers(text, row.1).collect())
}

fn remove_keys(f: &mut Function, chunk: &mut Chunk) {
    for (property, _) in Property::ALL {
        // Without liveness the verifier checks less, and the file would be a worse test.
        let is_kept = property == Property::TracksRegLiveness && f.header.is(property);
        if f.header.property(property).is_some() && !is_kept && chunk.take() {
            f.header.set_property(property, None);
        }
    }
    if f.header.fields().next().is_none() {
        return;
    }
    let text = f.to_string();
    let is_unused =
        |&(key, field): &(&str, &str)| referred_to(key, &text.replace(field, "")).is_none_or(|ids| ids.is_empty());
    let keys = chunk.select(f.header.fields().filter(is_unused).map(|(key, _)| key.to_owned()));
    keys.iter().for_each(|key| f.header.remove(key));
}

fn remove_entries(f: &mut Function, chunk: &mut Chunk) {
    // These two map other keys to defaults; the rest are lists, or need all their entries.
    for key in ["frameInfo", "machineFunctionInfo"] {
        if let Some(Yaml::Map(entries)) = f.header.get(key) {
            let kept: Vec<_> = entries.iter().filter(|_| !chunk.take()).cloned().collect();
            if kept.len() < entries.len() {
                f.header.set(key, &Yaml::Map(kept));
            }
        }
    }
    for key in ["stack", "fixedStack", "constants"] {
        let Some(Yaml::List(items)) = f.header.get(key) else { continue };
        let mut used = referred_to(key, &f.to_string()).unwrap_or_default();
        used.extend(f.header.get("machineFunctionInfo").and_then(|info| info.value::<u32>("varArgsFrameIndex")));
        let is_used = |item: &Yaml| item.value("id").is_none_or(|id| used.contains(&id));
        let kept = items.iter().filter(|item| is_used(item) || !chunk.take()).cloned().collect::<Vec<_>>();
        let kept: Vec<_> = kept.into_iter().map(|item| without_details(item, chunk)).collect();
        if kept != items {
            f.header.set(key, &Yaml::List(kept));
        }
    }
}

/// Drops a stack object's debug information and the entries that only repeat a default.
fn without_details(item: Yaml, chunk: &mut Chunk) -> Yaml {
    let Yaml::Map(mut entries) = item else { return item };
    let is_detail =
        |(key, value): &(String, Yaml)| key.starts_with("debug-info") || matches!(value.text(), Some("" | "default"));
    if entries.iter().any(is_detail) && chunk.take() {
        entries.retain(|entry| !is_detail(entry));
    }
    Yaml::Map(entries)
}
