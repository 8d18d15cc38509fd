//! The tokens of LLVM IR, and a cursor over them.

use std::borrow::Cow;

use super::Module;

/// How deeply types and constants may nest.
const MAX_DEPTH: u32 = 100;

/// Names and strings are as written between their quotes: see [`unescape`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword, a number or a label.
    Word(&'a str),
    String(&'a str),
    /// A sigil, one of `@%!#$`, and the name after it.
    Name(u8, &'a str),
    /// `!"text"`.
    MetadataString(&'a str),
    Punct(u8),
    End,
}

/// Reads IR. A method that returns `None` has met text that it does not understand.
#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub rest: &'a str,
    /// Where named types and attribute groups are looked up.
    pub module: Option<&'a Module>,
    depth: u32,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-')
}

impl<'a> Parser<'a> {
    pub fn new(rest: &'a str, module: Option<&'a Module>) -> Self {
        Parser { rest, module, depth: 0 }
    }

    /// A parser one level deeper, on other text.
    pub fn within(&self, rest: &'a str) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Parser { rest, module: self.module, depth: self.depth + 1 })
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut inner = self.within(self.rest)?;
        let value = read(&mut inner)?;
        self.rest = inner.rest;
        Some(value)
    }

    pub fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            self.rest = match self.rest.as_bytes() {
                [b';', ..] => self.rest.split_once('\n').map_or("", |parts| parts.1),
                [b'/', b'*', ..] => self.rest[2..].split_once("*/").map_or("", |parts| parts.1),
                _ => return,
            };
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn quoted(&mut self) -> &'a str {
        let content;
        (content, self.rest) = self.rest[1..].split_once('"').unwrap_or((&self.rest[1..], ""));
        content
    }

    pub fn next(&mut self) -> Token<'a> {
        self.skip_space();
        let run = |text: &str, accept: fn(u8) -> bool| text.bytes().take_while(|&byte| accept(byte)).count();
        match *self.rest.as_bytes() {
            [] => Token::End,
            [b'"', ..] => Token::String(self.quoted()),
            [sigil @ (b'@' | b'%' | b'!' | b'$'), b'"', ..] => {
                self.take(1);
                let name = self.quoted();
                if sigil == b'!' { Token::MetadataString(name) } else { Token::Name(sigil, name) }
            }
            [sigil @ (b'@' | b'%' | b'!' | b'$' | b'#'), first, ..] if is_word_byte(first) => {
                self.take(1);
                Token::Name(sigil, self.take(run(self.rest, is_word_byte)))
            }
            [b'0'..=b'9' | b'-' | b'+', ..] => Token::Word(self.take(run(self.rest, |b| is_word_byte(b) || b == b'+'))),
            [first, ..] if is_word_byte(first) => Token::Word(self.take(run(self.rest, is_word_byte))),
            [first, ..] => {
                self.take(self.rest.chars().next().map_or(1, char::len_utf8));
                Token::Punct(first)
            }
        }
    }

    pub fn peek(&self) -> Token<'a> {
        { *self }.next()
    }

    /// Takes the next token if `accept` makes something of it.
    pub fn next_if<T>(&mut self, accept: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let mut after = *self;
        let value = accept(after.next())?;
        *self = after;
        Some(value)
    }

    pub fn eat(&mut self, punct: u8) -> bool {
        self.expect(punct).is_some()
    }

    pub fn expect(&mut self, punct: u8) -> Option<()> {
        self.next_if(|token| (token == Token::Punct(punct)).then_some(()))
    }

    pub fn keyword(&mut self, word: &str) -> bool {
        self.next_if(|token| (token == Token::Word(word)).then_some(())).is_some()
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.next_if(|token| if let Token::Word(word) = token { Some(word) } else { None })
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.next_if(|token| if let Token::Word(word) = token { word.parse().ok() } else { None })
    }

    pub fn string(&mut self) -> Option<Cow<'a, str>> {
        self.next_if(|token| if let Token::String(text) = token { Some(unescape(text)) } else { None })
    }

    pub fn name(&mut self, sigil: u8) -> Option<Cow<'a, str>> {
        self.next_if(|token| match token {
            Token::Name(found, name) if found == sigil => Some(unescape(name)),
            _ => None,
        })
    }

    /// Reads `(`, what `read` takes, and `)`.
    pub fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.expect(b'(')?;
        let value = self.nested(read)?;
        self.expect(b')').map(|()| value)
    }

    /// Reads items with commas between them, and then `close`.
    pub fn list<T>(&mut self, close: u8, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(self.nested(&mut read)?);
        }
        Some(items)
    }

    /// Skips one token, or an opening bracket and all up to its partner.
    pub fn skip(&mut self) {
        let mut open = 0usize;
        loop {
            match self.next() {
                Token::End => return,
                Token::Punct(b'(' | b'[' | b'{' | b'<') => open += 1,
                Token::Punct(b')' | b']' | b'}' | b'>') => open = open.saturating_sub(1),
                _ => {}
            }
            if open == 0 {
                return;
            }
        }
    }

    /// Skips to the comma or closing bracket that ends an item of a list.
    pub fn skip_item(&mut self) {
        while !matches!(self.peek(), Token::End | Token::Punct(b',' | b')' | b']' | b'}' | b'>')) {
            self.skip();
        }
    }

    /// Skips a list in parentheses, if one comes next.
    pub fn skip_arguments(&mut self) {
        if self.peek() == Token::Punct(b'(') {
            self.skip();
        }
    }
}

/// The bytes that a quoted string stands for: `\5C` and `\\` are both a backslash.
pub(super) fn unescape_bytes(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    let digit = |byte: u8| char::from(byte).to_digit(16);
    while let [first, after @ ..] = rest {
        let escape = match (first, after) {
            (b'\\', [b'\\', after @ ..]) => Some((b'\\', after)),
            (b'\\', [high, low, after @ ..]) => digit(*high).zip(digit(*low)).map(|(h, l)| ((h * 16 + l) as u8, after)),
            _ => None,
        };
        let byte;
        (byte, rest) = escape.unwrap_or((*first, after));
        bytes.push(byte);
    }
    bytes
}

/// The name that the text between a pair of quotes stands for.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { String::from_utf8_lossy(&unescape_bytes(text)).into_owned().into() } else { text.into() }
}
