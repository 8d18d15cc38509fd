//! Detaches stack objects from their allocas.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Yaml};
use crate::reduce::edit::carried;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "ir-function-references",
    summary: "removes the allocas that stack objects are named after",
    steps: &[Step::exact(remove)],
};

pub(super) fn remove(f: &mut Function, chunk: &mut Chunk) {
    let Some(Yaml::List(mut objects)) = f.header.get("stack") else { return };
    let is_named = |object: &&mut Yaml| object.get("name").and_then(Yaml::text).is_some_and(|name| !name.is_empty());
    let named = chunk.select(objects.iter_mut().filter(is_named));
    if named.is_empty() {
        return;
    }
    for object in named {
        if let Yaml::Map(entries) = object {
            entries.retain(|(key, _)| key != "name");
        }
    }
    f.header.set("stack", &Yaml::List(objects));
    // llc checks a name that a reference repeats.
    carried::rewrite(f, "%stack.", |number| number);
}
