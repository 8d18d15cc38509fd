//! The lexer of function bodies.

use super::error::Fault;

/// The text that is left to read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
}

/// The characters of a virtual register's name.
pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$')
}

/// The characters of keywords, opcodes and IR names.
pub(super) fn is_word_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'.'
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a str) -> Self {
        Cursor { rest }
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.rest, message)
    }

    /// The next byte, or a line feed at the end.
    pub fn peek(&self) -> u8 {
        self.rest.as_bytes().first().copied().unwrap_or(b'\n')
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// `accept` must treat all bytes outside ASCII alike.
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(|byte| !accept(byte)).unwrap_or(self.rest.len()))
    }

    /// Skips spaces and comments, up to the end of the line.
    pub fn skip_space(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.take(1),
                b';' => self.take_line(),
                b'/' if self.rest.starts_with("/*") => {
                    self.take(self.rest.find("*/").map_or(self.rest.len(), |end| end + 2))
                }
                _ => return,
            };
        }
    }

    fn take_line(&mut self) -> &'a str {
        self.take(memchr::memchr(b'\n', self.rest.as_bytes()).unwrap_or(self.rest.len()))
    }

    /// Skips to the next line that has code, and says whether there is one.
    pub fn next_line(&mut self) -> bool {
        loop {
            self.skip_space();
            match self.peek() {
                _ if self.rest.is_empty() => return false,
                b'\n' => self.take(1),
                b'#' => self.take_line(),
                _ => return true,
            };
        }
    }

    /// Takes `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Takes `text` and the space around it, if it comes next.
    pub fn token(&mut self, text: &str) -> bool {
        self.skip_space();
        let found = self.eat(text);
        if found {
            self.skip_space();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Fault> {
        if self.token(text) { Ok(()) } else { Err(self.fault(format!("expected `{text}`"))) }
    }

    pub fn peek_word(&self) -> &'a str {
        Cursor::new(self.rest).take_while(is_word_byte)
    }

    /// Takes `word` if it is the whole of the next word.
    pub fn keyword(&mut self, word: &str) -> bool {
        self.rest.starts_with(word) && self.peek_word() == word && self.token(word)
    }

    /// A decimal or hexadecimal number that fits `T`.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Fault> {
        let start = *self;
        let radix = if self.eat("0x") { 16 } else { 10 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let value = u64::from_str_radix(digits, radix).ok().and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| {
            start.fault(if digits.is_empty() { "expected a number" } else { "this number is too large" })
        })
    }

    /// Takes text whose brackets and quotes are balanced, up to what ends an operand: a comma, a
    /// closing bracket, `::`, a bundle's brace, a comment or the end of the line.
    pub fn balanced(&mut self) -> Result<&'a str, Fault> {
        let bytes = self.rest.as_bytes();
        let (mut depth, mut at) = (0usize, 0);
        while let Some(&byte) = bytes.get(at) {
            match (byte, bytes.get(at + 1)) {
                (b'\n', _) => break,
                (b'"', _) => {
                    let length = bytes[at + 1..].iter().position(|&b| b == b'"' || b == b'\n');
                    let length = length.filter(|length| bytes[at + 1 + length] == b'"');
                    at += 1 + length.ok_or_else(|| Fault::new(&self.rest[at..], "this quote is never closed"))?;
                }
                (b'{', _) if depth == 0 && (at == 0 || bytes[at - 1] != b'!') => break,
                (b'(' | b'<' | b'{' | b'[', _) => depth += 1,
                (b')' | b'>' | b'}' | b']', _) if depth > 0 => depth -= 1,
                (b')' | b'}' | b',' | b';', _) | (b':', Some(b':')) | (b'/', Some(b'*')) if depth == 0 => break,
                _ => {}
            }
            at += 1;
        }
        if depth > 0 {
            return Err(self.fault("a bracket is never closed"));
        }
        Ok(self.take(at).trim_ascii_end())
    }

    /// Takes a list of [`Cursor::balanced`] items with the commas between them, while `more` accepts
    /// what follows a comma.
    pub fn balanced_list(&mut self, more: impl Fn(&Cursor) -> bool) -> Result<&'a str, Fault> {
        let start = self.rest;
        loop {
            self.balanced()?;
            let mut after = *self;
            if !(after.token(",") && more(&after)) {
                return Ok(start[..start.len() - self.rest.len()].trim_ascii_end());
            }
            *self = after;
        }
    }
}
