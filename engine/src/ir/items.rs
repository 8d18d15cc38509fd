//! IR text as a list of top-level items, read only as far as it takes to tell what names what.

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
        if (depth == 0 && (brace.is_some() || !content.starts_with("define"))) || end == ir.len() {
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

    /// For a function's definition, a declaration of the same type.
    pub fn declaration(self) -> Option<String> {
        const LINKAGES: [&str; 7] =
            ["internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally"];
        let (indent, rest) = self.signature()?.split_once("define")?;
        let (result, rest) = rest.split_once('@')?;
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        })?;
        let result: Vec<_> = result.split_whitespace().filter(|word| !LINKAGES.contains(word)).collect();
        Some(format!("{indent}declare {} @{}\n", result.join(" "), &rest[..=end]))
    }
}
