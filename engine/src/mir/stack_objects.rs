//! The frame objects with their kinds as words. [`Function::frame`] replaces it.

use super::{FrameRef, Function, Yaml};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StackObject {
    pub frame: FrameRef,
    pub offset: i64,
    pub size: u64,
    pub alignment: u64,
    /// `default`, `spill-slot` or `variable-sized`.
    pub kind: String,
    /// `default`, `sgpr-spill`, `scalable-vector`, and so on.
    pub stack_id: String,
}

impl Function {
    pub(crate) fn stack_objects(&self) -> Vec<StackObject> {
        let mut objects = Vec::new();
        for (key, fixed) in [("fixedStack", true), ("stack", false)] {
            let list = self.header.get(key);
            objects.extend(list.iter().flat_map(Yaml::items).filter_map(|entry| stack_object(entry, fixed)));
        }
        objects
    }
}

fn stack_object(entry: &Yaml, fixed: bool) -> Option<StackObject> {
    let word = |key| entry.get(key).and_then(Yaml::text).unwrap_or("default").to_owned();
    Some(StackObject {
        frame: FrameRef { fixed, id: entry.value("id")? },
        offset: entry.value("offset").unwrap_or(0),
        size: entry.value("size").unwrap_or(0),
        alignment: entry.value("alignment").unwrap_or(1),
        kind: word("type"),
        stack_id: word("stack-id"),
    })
}
