//! The pieces of text that a function prints as they were written, each with its meaning.
//!
//! Most are never asked for their meaning, so each is read at the first question, and once.

use std::any::Any;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Function;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Text(u32);
entity_impl!(Text, "text");

/// What a [`Text`] can mean. The field that holds the text decides which one it does.
pub(super) trait Meaning: Any + Send + Sync {
    fn read(text: &str, function: &Function) -> Self;
}

#[derive(Clone)]
struct Entry {
    start: u32,
    end: u32,
    meaning: OnceLock<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Default)]
pub(super) struct Texts {
    entries: PrimaryMap<Text, Entry>,
    pool: String,
}

impl Texts {
    /// For when the target or the IR changes, on which meanings depend.
    pub fn forget_meanings(&mut self) {
        self.entries.values_mut().for_each(|entry| _ = entry.meaning.take());
    }
}

impl Function {
    pub(crate) fn add_text(&mut self, text: &str) -> Text {
        let Texts { entries, pool } = &mut self.texts;
        let start = pool.len() as u32;
        pool.push_str(text);
        entries.push(Entry { start, end: pool.len() as u32, meaning: OnceLock::new() })
    }

    pub(super) fn read<T: Meaning>(&self, text: Text) -> Option<&T> {
        self.texts.entries[text].meaning.get_or_init(|| Arc::new(T::read(&self[text], self))).downcast_ref()
    }
}

impl Index<Text> for Function {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        let entry = &self.texts.entries[text];
        &self.texts.pool[entry.start as usize..entry.end as usize]
    }
}
