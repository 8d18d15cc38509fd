//! IR text as a list of top-level items, read only as far as it takes to tell what names what.

use super::lexer::{Parser, Token};

/// A global name: its sigil, one of `@%!#$`, and the rest without quotes.
pub(crate) type Name<'a> = (char, &'a str);

/// A definition, declaration or directive, as whole lines.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    pub text: &'a str,
    /// Where the last outermost `{` is.
    brace: Option<usize>,
}

/// The items of `ir`, without the comments and blank lines between them.
pub(crate) fn items(ir: &str) -> Vec<Item<'_>> {
    let (mut items, mut start, mut end, mut depth, mut brace) = (Vec::new(), 0, 0, 0usize, None);
    for line in ir.split_inclusive('\n') {
        let mut quoted = false;
        for (at, byte) in line.bytes().enumerate() {
            match byte {
                b'"' => quoted = !quoted,
                _ if quoted => {}
                b';' => break,
                b'{' | b'(' | b'[' => {
                    brace = if depth == 0 && byte == b'{' { Some(end + at - start) } else { brace };
                    depth += 1;
                }
                b'}' | b')' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        end += line.len();
        let text = &ir[start..end];
        let content = text.trim_ascii_start();
        if (depth == 0 && (brace.is_some() || !starts_with_word(content, "define"))) || end == ir.len() {
            if !content.is_empty() && !content.starts_with(';') {
                items.push(Item { text, brace });
            }
            (start, brace) = (end, None);
        }
    }
    items
}

/// Every global name in `text`, which may be IR or MIR, and some words that only look like one.
pub(crate) fn names(text: &str) -> impl Iterator<Item = Name<'_>> {
    text.match_indices(['@', '%', '!', '#', '$']).filter_map(|(at, sigil)| {
        let rest = &text[at + 1..];
        let name = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split(['"', '\n']).next()?,
            None => rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c)).next()?,
        };
        Some((sigil.chars().next()?, name)).filter(|_| !name.is_empty())
    })
}

impl<'a> Item<'a> {
    pub fn starts_with(self, word: &str) -> bool {
        self.text.trim_ascii_start().starts_with(word)
    }

    /// What the item defines or declares. A directive such as `target triple` has no name.
    pub fn name(self) -> Option<Name<'a>> {
        let is_function = self.starts_with("define") || self.starts_with("declare");
        let is_named = is_function || ["attributes", "@", "%", "!", "$"].iter().any(|start| self.starts_with(start));
        names(self.text).find(|name| !is_function || name.0 == '@').filter(|_| is_named)
    }

    /// For a function's definition, all that comes before its body.
    pub fn signature(self) -> Option<&'a str> {
        self.brace.filter(|_| self.starts_with("define")).map(|brace| &self.text[..brace])
    }

    /// For `attributes #N = { ... }`, the text through its brace, and each attribute.
    pub fn attributes(self) -> Option<(&'a str, Vec<&'a str>)> {
        let (head, list) = self.text.split_at(self.brace.filter(|_| self.starts_with("attributes"))? + 1);
        let (mut parser, mut attributes) = (Parser::new(list, None), Vec::new());
        while !matches!(parser.peek(), Token::End | Token::Punct(b'}')) {
            parser.skip_space();
            let start = parser.rest;
            parser.next();
            parser.skip_arguments();
            if parser.eat(b'=') {
                parser.next();
            }
            attributes.push(&start[..start.len() - parser.rest.len()]);
        }
        Some((head, attributes))
    }
}

fn starts_with_word(text: &str, word: &str) -> bool {
    text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_alphanumeric()))
}
