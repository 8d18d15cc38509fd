//! Reads the keys of a function's document.

use super::cursor::Cursor;
use super::document::{Field, fields, lines};
use super::error::Fault;
use super::scope::Scope;
use super::yaml::{Yaml, is_plain};
use crate::mir::{Function, Property, Reg};
use crate::target::Target;

/// Whether the keys that are only carried are checked for being YAML.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carried {
    Checked,
    Trusted,
}

pub(super) fn parse_function(
    document: &str,
    target: Target,
    ir: Option<&std::sync::Arc<crate::ir::Module>>,
    carried: Carried,
) -> Result<Function, Fault> {
    let fields = fields(document)?;
    let mut keys = rustc_hash::FxHashSet::default();
    if let Some(second) = fields.iter().find(|field| !keys.insert(field.key)) {
        return Err(Fault::new(
            second.key,
            format!("a second `{}:` key; is a `---` missing before a function?", second.key),
        ));
    }
    let find = |key| fields.iter().find(|field| field.key == key);
    let name = find("name")
        .ok_or_else(|| Fault::new(fields.first().map_or(document, |f| f.key), "the function has no `name:`"))?;
    let mut function = Function::new(target, scalar(name)?);
    function.set_ir(ir.cloned());
    let mut scope = Scope::new(function);
    scope.function.reserve(find("body").map_or(0, |body| body.value.len() / 48));

    // llc numbers virtual registers as it meets them, in this order of keys.
    if let Some(field) = find("registers") {
        registers(&mut scope, field)?;
    }
    if let Some(field) = find("liveins") {
        live_ins(&mut scope, field)?;
    }
    for field in &fields {
        if let Some(&(property, _)) = Property::ALL.iter().find(|row| row.1 == field.key) {
            scope.function.header.set_property(property, Some(boolean(field)?));
        } else if !matches!(field.key, "name" | "registers" | "liveins" | "body") {
            scope.function.header.set_raw(carried_text(field, carried)?);
        }
    }
    if let Some(field) = find("body") {
        super::body::parse(&mut scope, body_text(field)?)?;
    }
    Ok(scope.function)
}

fn scalar(field: &Field) -> Result<String, Fault> {
    let value = field.value.trim_ascii();
    if is_plain(value) {
        return Ok(value.to_owned());
    }
    match Yaml::read_field(field.text)? {
        Yaml::Scalar(text) => Ok(text),
        _ => Err(Fault::new(value, format!("`{}:` takes a single value", field.key))),
    }
}

fn boolean(field: &Field) -> Result<bool, Fault> {
    match scalar(field)?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Ok(true),
        "false" | "no" | "off" | "n" => Ok(false),
        _ => Err(Fault::new(field.value.trim_ascii_start(), format!("`{}:` takes true or false", field.key))),
    }
}

/// The text under which a key that is only carried is printed again.
fn carried_text(field: &Field, carried: Carried) -> Result<String, Fault> {
    let text = unindented(field);
    if carried == Carried::Trusted || is_plain(field.value.trim_ascii()) {
        return Ok(text);
    }
    let value = Yaml::read_field(field.text)?;
    // Within a scalar of several lines, what looks like a comment or a blank line is content.
    let is_kept = text == field.text || Yaml::read_field(&text).is_ok_and(|tidied| tidied == value);
    Ok(if is_kept { text } else { value.print_field(field.key) })
}

/// The field's lines without the document's indentation, blank lines and comments.
fn unindented(field: &Field) -> String {
    let mut text = String::with_capacity(field.text.len() + 1);
    for line in lines(field.text).map(str::trim_ascii_end) {
        let content = line.trim_ascii_start();
        if !content.is_empty() && !content.starts_with('#') {
            text.push_str(&line[field.indent.min(line.len() - content.len())..]);
            text.push('\n');
        }
    }
    text
}

fn body_text<'a>(field: &Field<'a>) -> Result<&'a str, Fault> {
    let value = field.value.trim_ascii_start();
    if value.starts_with('|') {
        Ok(&value[value.find('\n').unwrap_or(value.len())..])
    } else if matches!(Yaml::read_field(field.text), Ok(Yaml::Scalar(text)) if matches!(text.trim(), "" | "~")) {
        Ok("")
    } else {
        Err(Fault::new(value, "expected `body: |`, with the blocks on the following lines"))
    }
}

/// The entries of a list of maps.
fn list(field: &Field) -> Result<Vec<Yaml>, Fault> {
    match Yaml::read_field(field.text)? {
        Yaml::List(items) => Ok(items),
        Yaml::Scalar(text) if matches!(text.as_str(), "" | "~") => Ok(Vec::new()),
        _ => Err(Fault::new(field.key, format!("`{}:` takes a list", field.key))),
    }
}

/// A register that a YAML string names; `None` for an empty string.
fn register(scope: &mut Scope, field: &Field, entry: &Yaml, key: &str) -> Result<Option<Reg>, Fault> {
    let Some(text) = entry.get(key).and_then(Yaml::text).filter(|text| !text.is_empty()) else { return Ok(None) };
    // Read from the source, so that an error has a position.
    let at = field.text.find(text).map_or(field.key, |offset| &field.text[offset..offset + text.len()]);
    scope.register(&mut Cursor::new(at)).map(Some)
}

/// A line of `registers:` as llc prints nearly all of them. They are most of the YAML in its output.
fn usual_register(line: &str) -> Option<(u32, &str)> {
    let (id, rest) = line.trim_ascii().strip_prefix("- { id: ")?.split_once(',')?;
    let rest = rest.strip_prefix(" class: ")?.strip_suffix(" }")?;
    let rest = rest.strip_suffix(", flags: [  ]").unwrap_or(rest);
    let class = rest.strip_suffix(", preferred-register: ''").unwrap_or(rest);
    is_plain(class).then_some((id.parse().ok()?, class))
}

fn registers(scope: &mut Scope, field: &Field) -> Result<(), Fault> {
    let usual = lines(field.value).filter(|line| !line.trim_ascii().is_empty()).map(usual_register);
    if let Some(usual) = usual.collect::<Option<Vec<_>>>() {
        return usual.into_iter().try_for_each(|(id, class)| scope.declare(id, class, class).map(drop));
    }
    let entries = list(field)?;
    let mut declared = Vec::new();
    for entry in &entries {
        let (id, class) = (entry.value("id").zip(entry.get("class").and_then(Yaml::text)))
            .ok_or_else(|| Fault::new(field.key, "each entry of `registers:` needs an `id` and a `class`"))?;
        let at = field.text.find(class).map_or(field.key, |offset| &field.text[offset..]);
        declared.push(scope.declare(id, class, at)?);
    }
    for (entry, reg) in entries.iter().zip(declared) {
        scope.function[reg].hint = register(scope, field, entry, "preferred-register")?;
        let flags: Vec<_> = entry.get("flags").iter().flat_map(|list| list.items()).filter_map(Yaml::text).collect();
        scope.function[reg].flags = (!flags.is_empty()).then(|| scope.function.add_text(&flags.join(", ")));
    }
    Ok(())
}

fn live_ins(scope: &mut Scope, field: &Field) -> Result<(), Fault> {
    for entry in &list(field)? {
        let reg = register(scope, field, entry, "reg")?.and_then(Reg::phys);
        let reg = reg.ok_or_else(|| Fault::new(field.key, "each entry of `liveins:` needs a physical `reg`"))?;
        let copy = register(scope, field, entry, "virtual-reg")?.and_then(Reg::virt);
        scope.function.header.live_ins.push((reg, copy));
    }
    Ok(())
}
