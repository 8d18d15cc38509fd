//! The value of a YAML key as a tree.

use std::fmt::Write;
use std::str::FromStr;

use saphyr_parser::{Event, Parser};

use super::error::Fault;
use crate::target::{PhysReg, Target};

/// MIR itself nests five deep.
const MAX_DEPTH: usize = 64;
/// Lines and commas under one key. Each costs the parser about 200 bytes, and a virtual register takes four.
const MAX_ENTRIES: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Yaml {
    Scalar(String),
    List(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
}

impl Yaml {
    pub fn text(&self) -> Option<&str> {
        if let Yaml::Scalar(text) = self { Some(text) } else { None }
    }

    /// The items of a list; nothing for other values.
    pub fn items(&self) -> &[Yaml] {
        if let Yaml::List(items) = self { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Yaml> {
        let Yaml::Map(entries) = self else { return None };
        entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// The scalar under `key`, as a number or a boolean.
    pub fn value<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.text()?.parse().ok()
    }

    /// Whether the scalar under `key` is `true`.
    pub fn is(&self, key: &str) -> bool {
        self.value(key) == Some(true)
    }

    /// The items of the list under `key`.
    pub fn list(&self, key: &str) -> &[Yaml] {
        self.get(key).map_or(&[], Yaml::items)
    }

    /// The register of a scalar such as `'$x1'`.
    pub(in crate::mir) fn register(&self, target: Target) -> Option<PhysReg> {
        target.reg(self.text()?.strip_prefix('$')?)
    }

    pub(in crate::mir) fn registers(&self, target: Target) -> Vec<PhysReg> {
        self.items().iter().filter_map(|item| item.register(target)).collect()
    }

    /// The number in a scalar such as `'%bb.3'`.
    pub(in crate::mir) fn block_number(&self) -> Option<u32> {
        self.text()?.strip_prefix("%bb.")?.split('.').next()?.parse().ok()
    }

    /// The value in `key: value`.
    pub(in crate::mir) fn parse_field(field: &str) -> Result<Yaml, ()> {
        Yaml::read_field(field).map_err(drop)
    }

    pub(super) fn read_field(field: &str) -> Result<Yaml, Fault> {
        let at = |chars: usize| field.char_indices().nth(chars).map_or(field, |(offset, _)| &field[offset..]);
        if memchr::memchr2_iter(b',', b'\n', field.as_bytes()).nth(MAX_ENTRIES).is_some() {
            return Err(Fault::new(field, format!("a YAML key holds more than the limit of {MAX_ENTRIES} entries")));
        }
        let mut open: Vec<Vec<Yaml>> = vec![Vec::new()];
        // LLVM's YAML reader lets a tab indent.
        let spaced = field.replace('\t', " ");
        for event in Parser::new_from_str(&spaced) {
            let (event, span) =
                event.map_err(|e| Fault::new(at(e.marker().index()), format!("bad YAML: {}", e.info())))?;
            let refuse = |why: &str| Err(Fault::new(at(span.start.index()), why));
            let value = match event {
                Event::Scalar(text, ..) => Yaml::Scalar(text.into_owned()),
                Event::Alias(_) => return refuse("YAML aliases are not supported in MIR"),
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > MAX_DEPTH => {
                    return refuse(&format!("YAML is nested deeper than the limit of {MAX_DEPTH}"));
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    open.push(Vec::new());
                    continue;
                }
                Event::SequenceEnd => Yaml::List(open.pop().unwrap_or_default()),
                Event::MappingEnd => match entries(open.pop().unwrap_or_default()) {
                    Some(entries) => Yaml::Map(entries),
                    None => return refuse("a YAML key must be plain text"),
                },
                _ => continue,
            };
            if let Some(parent) = open.last_mut() {
                parent.push(value);
            }
        }
        match open.pop().and_then(|mut top| top.pop()) {
            Some(Yaml::Map(mut entries)) if entries.len() == 1 => Ok(entries.remove(0).1),
            _ => Err(Fault::new(field, "bad YAML: expected `key: value`, with a space after the colon")),
        }
    }

    /// `key: value` as whole lines, with one line for each item or entry.
    pub(in crate::mir) fn print_field(&self, key: &str) -> String {
        let mut out = format!("{key}:");
        match self {
            Yaml::List(items) if !items.is_empty() => items.iter().try_for_each(|item| write!(out, "\n  - {item}")),
            Yaml::Map(entries) if !entries.is_empty() => {
                entries.iter().try_for_each(|(k, v)| write!(out, "\n  {k}: {v}"))
            }
            _ => write!(out, " {self}"),
        }
        .expect("a string takes any text");
        out + "\n"
    }
}

/// Pairs up alternating keys and values.
fn entries(flat: Vec<Yaml>) -> Option<Vec<(String, Yaml)>> {
    let mut flat = flat.into_iter();
    let mut entries = Vec::new();
    while let Some(key) = flat.next() {
        let Yaml::Scalar(key) = key else { return None };
        entries.push((key, flat.next()?));
    }
    Some(entries)
}

/// Whether YAML reads `text` back as itself without quotes.
pub(super) fn is_plain(text: &str) -> bool {
    !text.is_empty() && text != "-" && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b))
}

/// Flow style.
impl std::fmt::Display for Yaml {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let separator = |index| if index == 0 { " " } else { ", " };
        match self {
            Yaml::Scalar(text) if is_plain(text) => f.write_str(text),
            Yaml::Scalar(text) if text.contains(char::is_control) => {
                write!(f, "{}", serde_json::Value::from(text.as_str()))
            }
            Yaml::Scalar(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Yaml::List(items) => {
                f.write_char('[')?;
                items.iter().enumerate().try_for_each(|(i, item)| write!(f, "{}{item}", separator(i)))?;
                f.write_str(" ]")
            }
            Yaml::Map(entries) => {
                f.write_char('{')?;
                entries
                    .iter()
                    .enumerate()
                    .try_for_each(|(i, (key, value))| write!(f, "{}{key}: {value}", separator(i)))?;
                f.write_str(" }")
            }
        }
    }
}
