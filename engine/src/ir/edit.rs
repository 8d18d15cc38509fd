//! Changes to a module, each of which gives its new text.

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lexer::{Parser, Token};
use super::{Item, Module, global, items, names};

const TARGET_ATTRIBUTES: [&str; 2] = ["target-cpu", "target-features"];
const LOCAL_LINKAGES: [&str; 2] = ["internal", "private"];
/// What only a definition can have.
const OTHER_LINKAGES: [&str; 6] = ["weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally", "dllexport"];

impl Module {
    /// The module's text, with a declaration in the place of each definition that `keep` refuses.
    /// `keep` gets the names that [`Module::definitions`] gives.
    pub fn with_only(&self, keep: impl Fn(&str) -> bool) -> String {
        let is_dropped =
            |name: &str| self.index().symbols.get(name).is_some_and(|s| s.mir_name().is_some_and(|n| !keep(n)));
        // On AMDGPU llc skips a local function that nothing calls, so one that loses a caller stops being local.
        let dropped_bodies = self.index().symbols.iter().filter(|symbol| is_dropped(symbol.0));
        let lose_a_user = LazyCell::new(|| {
            let named = dropped_bodies.flat_map(|(_, symbol)| names(self.slice(&symbol.text)));
            named.filter(|name| name.0 == '@').map(|name| super::unescape(name.1)).collect::<FxHashSet<_>>()
        });
        let mut out = String::with_capacity(self.text.len());
        for item in items(&self.text) {
            let mut parser = Parser::new(item.text, Some(self));
            let replacement = match parser.peek() {
                // These name the uses of a value, some of which are gone.
                Token::Word("uselistorder" | "uselistorder_bb") => Some(String::new()),
                Token::Word("define") if parser.defined_name().is_some_and(|name| is_dropped(&name)) => {
                    self.declaration(item)
                }
                Token::Name(b'@', name)
                    if self.final_aliasee(&super::unescape(name)).is_some_and(|f| is_dropped(&f)) =>
                {
                    alias_declaration(parser)
                }
                _ => None,
            };
            let is_local = parser.keyword("define") && LOCAL_LINKAGES.iter().any(|word| parser.keyword(word));
            match replacement {
                None if is_local && parser.defined_name().is_some_and(|name| lose_a_user.contains(&name)) => {
                    parser.keyword("dso_local");
                    out.extend([indentation(item.text), "define dso_local"]);
                    self.copy(parser.rest, &is_dropped, &mut out);
                }
                Some(text) => out.extend([indentation(item.text), &text, "\n"]),
                None => self.copy(item.text, &is_dropped, &mut out),
            }
        }
        out
    }

    /// The module's text without its triple, processors and features, if it has any.
    pub fn without_target(&self) -> Option<String> {
        let (mut parser, mut out, mut copied) = (Parser::new(&self.text, None), String::new(), 0);
        loop {
            parser.skip_space();
            let start = self.text.len() - parser.rest.len();
            let replacement = match parser.next() {
                Token::End => return (copied != 0).then(|| out + &self.text[copied..]),
                Token::Word("target") if parser.keyword("triple") => "",
                // A group of attributes may not be empty.
                Token::String(key) if TARGET_ATTRIBUTES.contains(&key) => "nounwind",
                _ => continue,
            };
            if parser.eat(b'=') && parser.string().is_some() {
                out.extend([&self.text[copied..start], replacement]);
                copied = self.text.len() - parser.rest.len();
            }
        }
    }

    /// The functions that a `blockaddress` in the module points into.
    pub fn functions_with_addressed_blocks(&self) -> Vec<String> {
        block_addresses(&self.text).into_iter().map(|address| address.1).collect()
    }

    /// Keeps the attributes, since callers are compiled according to them.
    fn declaration(&self, item: Item) -> Option<String> {
        let mut parser = Parser::new(item.signature()?, Some(self));
        parser.next();
        let is_local = LOCAL_LINKAGES.iter().any(|word| parser.keyword(word));
        let _ = OTHER_LINKAGES.iter().any(|word| parser.keyword(word));
        let says_local = parser.keyword("dso_local");
        parser.keyword("dllexport");
        let start = parser.rest;
        parser.signature()?;
        let signature = start[..start.len() - parser.rest.len()].trim_ascii_start();
        Some(format!("declare {}{signature}", if is_local || says_local { "dso_local " } else { "" }))
    }

    /// The global that an alias or an ifunc leads to in the end.
    fn final_aliasee(&self, name: &str) -> Option<String> {
        let step = |name: &String| {
            let text = self.slice(&self.index().symbols.get(name.as_str())?.text);
            global::alias(Parser::new(text, Some(self)))?.aliasee.defined_name().map(String::from)
        };
        std::iter::successors(step(&name.to_owned()), step).take(self.index().symbols.len()).last()
    }

    /// Appends `text`. The address of a block that is gone becomes 1, as when LLVM deletes the block.
    fn copy(&self, text: &str, is_dropped: &impl Fn(&str) -> bool, out: &mut String) {
        let mut copied = 0;
        for (place, _) in block_addresses(text).into_iter().filter(|address| is_dropped(&address.1)) {
            out.extend([&text[copied..place.start], "inttoptr (i32 1 to ptr)"]);
            copied = place.end;
        }
        out.push_str(&text[copied..]);
    }
}

/// Whether `attribute`, as written, chooses the processor or its features.
pub(crate) fn names_target(attribute: &str) -> bool {
    matches!(Parser::new(attribute, None).next(), Token::String(key) if TARGET_ATTRIBUTES.contains(&key))
}

/// Where each `blockaddress(...)` is in `text`, and the function that it names.
fn block_addresses(text: &str) -> Vec<(Range<usize>, String)> {
    const KEYWORD: &str = "blockaddress";
    // Nearly no text has one, and a search is much quicker than the lexer.
    let (mut parser, mut found) = (Parser::new(if text.contains(KEYWORD) { text } else { "" }, None), Vec::new());
    while parser.peek() != Token::End {
        if parser.next() == Token::Word(KEYWORD) {
            let (start, mut inner) = (text.len() - parser.rest.len() - KEYWORD.len(), parser);
            parser.skip_arguments();
            let function = inner.expect(b'(').and_then(|()| inner.name(b'@'));
            found.extend(function.map(|function| (start..text.len() - parser.rest.len(), function.into())));
        }
    }
    found
}

fn indentation(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

/// An alias and an ifunc must lead to a definition.
fn alias_declaration(mut parser: Parser) -> Option<String> {
    let alias = global::alias(parser)?;
    parser.skip_space();
    let start = parser.rest;
    parser.next();
    let name = &start[..start.len() - parser.rest.len()];
    Some(match alias.parameters {
        "" => format!("{name} = external global {}", alias.ty),
        parameters => format!("declare {} {name}{parameters}", alias.ty),
    })
}
