//! Global variables and aliases.

use super::Type;
use super::lexer::{Parser, Token};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    pub ty: Type,
    pub is_constant: bool,
    pub is_thread_local: bool,
    /// Whether its address may be null.
    pub is_extern_weak: bool,
    pub address_space: u32,
    pub align: Option<u64>,
    /// Where its type and initialiser start in its line. `None` if it has no initialiser, or if the
    /// linker or the loader may put other contents in its place.
    pub(super) initializer: Option<usize>,
}

/// Reads the line that defines or declares a variable.
pub(super) fn variable(mut parser: Parser) -> Option<Variable> {
    const REPLACEABLE: [&str; 6] = ["external", "extern_weak", "weak", "linkonce", "common", "externally_initialized"];
    let length = parser.rest.len();
    parser.name(b'@').filter(|_| parser.eat(b'='))?;
    let (mut words, mut address_space) = (Vec::new(), 0);
    while !matches!(words.last(), Some(&("global" | "constant"))) {
        address_space = parser.address_space().unwrap_or(address_space);
        words.push(parser.word().filter(|word| !matches!(*word, "alias" | "ifunc"))?);
        parser.skip_arguments();
    }
    let initializer = Some(length - parser.rest.len()).filter(|_| !words.iter().any(|word| REPLACEABLE.contains(word)));
    let ty = parser.ty()?;
    let mut align = None;
    while parser.peek() != Token::End {
        parser.skip();
        if parser.keyword("align") {
            align = parser.number();
        }
    }
    Some(Variable {
        ty,
        is_constant: words.contains(&"constant"),
        is_thread_local: words.contains(&"thread_local"),
        is_extern_weak: words.contains(&"extern_weak"),
        address_space,
        align,
        initializer,
    })
}

/// The parts of the line that defines an alias or an ifunc.
pub(super) struct Alias<'a> {
    /// The type of its value. For a function, the result's type.
    pub ty: &'a str,
    /// A function's parameters, with their parentheses. Otherwise it is empty.
    pub parameters: &'a str,
    /// At the aliasee or the resolver, which may start with its type.
    pub aliasee: Parser<'a>,
}

pub(super) fn alias(mut parser: Parser) -> Option<Alias> {
    parser.name(b'@').filter(|_| parser.eat(b'='))?;
    loop {
        match parser.word()? {
            "global" | "constant" => return None,
            "alias" | "ifunc" => break,
            _ => parser.skip_arguments(),
        }
    }
    let start = parser.rest;
    parser.ty()?;
    let middle = parser.rest;
    parser.skip_arguments();
    let (ty, parameters) = (&start[..start.len() - middle.len()], &middle[..middle.len() - parser.rest.len()]);
    parser.expect(b',').map(|()| Alias { ty: ty.trim(), parameters: parameters.trim(), aliasee: parser })
}
