//! The boolean expressions of `%if` and `XFAIL:`.

/// How deeply parentheses and negations may nest.
const MAX_DEPTH: u32 = 32;

/// What a test may ask about the llc under test. It has both backends, and runs on Linux.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    pub asserts: bool,
}

impl Features {
    fn has(self, name: &str) -> bool {
        match name {
            "asserts" => self.asserts,
            _ => matches!(
                name,
                "*" | "true" | "system-linux" | "shell" | "amdgpu-registered-target" | "riscv-registered-target"
            ),
        }
    }

    /// `None` if `text` is no expression.
    pub(super) fn satisfy(self, text: &str) -> Option<bool> {
        let mut rest = text;
        self.any(&mut rest, 0).filter(|_| rest.trim().is_empty())
    }

    fn any(self, rest: &mut &str, depth: u32) -> Option<bool> {
        let mut holds = self.all(rest, depth)?;
        while take(rest, "||") || take(rest, ",") {
            holds |= self.all(rest, depth)?;
        }
        Some(holds)
    }

    fn all(self, rest: &mut &str, depth: u32) -> Option<bool> {
        let mut holds = self.term(rest, depth)?;
        while take(rest, "&&") {
            holds &= self.term(rest, depth)?;
        }
        Some(holds)
    }

    fn term(self, rest: &mut &str, depth: u32) -> Option<bool> {
        if depth > MAX_DEPTH {
            None
        } else if take(rest, "!") {
            self.term(rest, depth + 1).map(|holds| !holds)
        } else if take(rest, "(") {
            self.any(rest, depth + 1).filter(|_| take(rest, ")"))
        } else {
            let name;
            (name, *rest) = rest.split_at(rest.find([' ', '&', '|', ')', ',']).unwrap_or(rest.len()));
            (!name.is_empty()).then(|| self.has(name))
        }
    }
}

fn take(rest: &mut &str, token: &str) -> bool {
    *rest = rest.trim_start();
    rest.strip_prefix(token).map(|after| *rest = after).is_some()
}
