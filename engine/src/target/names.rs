//! A list of names, packed into one string and searchable by hash.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
#[derive(Clone)]
pub(super) struct Names {
    text: String,
    /// Name `i` is `text[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    /// An open-addressed hash table of `index + 1`.
    slots: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    text: String,
    lengths: Vec<u16>,
}

impl From<Names> for Stored {
    fn from(names: Names) -> Stored {
        let lengths = names.bounds.windows(2).map(|w| (w[1] - w[0]) as u16).collect();
        Stored { text: names.text, lengths }
    }
}

impl From<Stored> for Names {
    fn from(stored: Stored) -> Names {
        let mut bounds = Vec::with_capacity(stored.lengths.len() + 1);
        bounds.push(0);
        bounds.extend(stored.lengths.iter().scan(0, |end, &length| {
            *end += u32::from(length);
            Some(*end)
        }));
        let slots = vec![0; (2 * bounds.len()).next_power_of_two()];
        let mut names = Names { text: stored.text, bounds, slots };
        for index in 0..names.len() {
            let slot = names.slot_of(names.get(index));
            names.slots[slot] = index as u32 + 1;
        }
        names
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Names {
        let mut stored = Stored { text: String::new(), lengths: Vec::new() };
        for name in names {
            stored.text.push_str(name);
            stored.lengths.push(name.len() as u16);
        }
        stored.into()
    }
}

impl Names {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        (self.slots[self.slot_of(name)] as usize).checked_sub(1)
    }

    /// The slot that holds `name`, or the empty one where it belongs.
    fn slot_of(&self, name: &str) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name) as usize & mask;
        while self.slots[slot] != 0 && self.get(self.slots[slot] as usize - 1) != name {
            slot = (slot + 1) & mask;
        }
        slot
    }
}
