//! IR types.

use super::lexer::{Parser, Token};

/// How many named types one type may be made of. It stops a type that doubles at each level.
const MAX_NAMED_TYPES: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatType {
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
}

impl FloatType {
    pub fn bits(self) -> u32 {
        match self {
            FloatType::Half | FloatType::BFloat => 16,
            FloatType::Float => 32,
            FloatType::Double => 64,
            FloatType::Fp128 => 128,
        }
    }
}

/// A named struct is replaced by its definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Int(u32),
    Float(FloatType),
    /// With its address space.
    Pointer(u32),
    Vector {
        count: u32,
        scalable: bool,
        element: Box<Type>,
    },
    Array {
        count: u64,
        element: Box<Type>,
    },
    Struct {
        packed: bool,
        fields: Vec<Type>,
    },
    /// A type whose size we do not know: `metadata`, `token`, an opaque struct, a target's own type.
    Other,
}

fn simple(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "half" => Type::Float(FloatType::Half),
        "bfloat" => Type::Float(FloatType::BFloat),
        "float" => Type::Float(FloatType::Float),
        "double" => Type::Float(FloatType::Double),
        "fp128" => Type::Float(FloatType::Fp128),
        "ptr" => Type::Pointer(0),
        "label" | "metadata" | "token" | "opaque" | "target" | "x86_fp80" | "ppc_fp128" | "x86_amx" => Type::Other,
        _ => Type::Int(word.strip_prefix('i')?.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))?),
    })
}

impl Parser<'_> {
    pub fn starts_type(&self) -> bool {
        match self.peek() {
            Token::Word(word) => simple(word).is_some(),
            token => matches!(token, Token::Name(b'%', _) | Token::Punct(b'<' | b'[' | b'{')),
        }
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.type_within(&mut { MAX_NAMED_TYPES })
    }

    /// `addrspace(N)`, if it comes next.
    pub fn address_space(&mut self) -> Option<u32> {
        if self.keyword("addrspace") { self.parenthesized(Self::number) } else { None }
    }

    fn type_within(&mut self, names_left: &mut u32) -> Option<Type> {
        let mut ty = match self.next() {
            Token::Word("ptr") => Type::Pointer(self.address_space().unwrap_or(0)),
            Token::Word("target") => {
                self.skip_arguments();
                Type::Other
            }
            Token::Word(word) => simple(word)?,
            // Only through such a pointer can a struct name itself.
            Token::Name(b'%', _) if { *self }.pointer_suffix().is_some() => Type::Other,
            Token::Name(b'%', name) => {
                *names_left = names_left.checked_sub(1)?;
                self.within(self.module?.named_type(&super::unescape(name))?)?.type_within(names_left)?
            }
            Token::Punct(b'{') => self.fields(false, names_left)?,
            Token::Punct(b'<') if self.eat(b'{') => self.fields(true, names_left).filter(|_| self.eat(b'>'))?,
            Token::Punct(b'<') => {
                let scalable = self.keyword("vscale") && self.keyword("x");
                let (count, element) = self.repeated(b'>', names_left)?;
                Type::Vector { count: count.try_into().ok()?, scalable, element }
            }
            Token::Punct(b'[') => {
                let (count, element) = self.repeated(b']', names_left)?;
                Type::Array { count, element }
            }
            _ => return None,
        };
        while let Some(space) = self.pointer_suffix() {
            ty = Type::Pointer(space);
        }
        Some(ty)
    }

    /// The end of a pointer type in the old spelling, such as `i8 addrspace(1)*`, which llc still reads.
    fn pointer_suffix(&mut self) -> Option<u32> {
        let mut after = *self;
        after.skip_arguments();
        let space = after.address_space().unwrap_or(0);
        after.expect(b'*')?;
        *self = after;
        Some(space)
    }

    fn fields(&mut self, packed: bool, names_left: &mut u32) -> Option<Type> {
        Some(Type::Struct { packed, fields: self.list(b'}', |parser| parser.type_within(names_left))? })
    }

    fn repeated(&mut self, close: u8, names_left: &mut u32) -> Option<(u64, Box<Type>)> {
        let count = self.number().filter(|_| self.keyword("x"))?;
        let element = self.nested(|parser| parser.type_within(names_left))?;
        self.expect(close).map(|()| (count, Box::new(element)))
    }
}
