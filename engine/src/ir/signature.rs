//! Signatures of functions and of call sites.

use super::lexer::{Parser, Token};
use super::{Attributes, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CallingConvention {
    #[default]
    C,
    Fast,
    Cold,
    Ghc,
    PreserveMost,
    PreserveAll,
    /// `riscv_vector_cc` and `riscv_vls_cc`.
    RiscvVector,
    /// `amdgpu_kernel` and `spir_kernel`.
    AmdgpuKernel,
    AmdgpuPixelShader,
    AmdgpuComputeShader,
    /// `amdgpu_vs`, `amdgpu_gs`, `amdgpu_hs`, `amdgpu_es` and `amdgpu_ls`.
    AmdgpuOtherShader,
    AmdgpuGfx,
    AmdgpuGfxWholeWave,
    AmdgpuChain,
    AmdgpuChainPreserve,
    Other,
}

impl CallingConvention {
    fn named(word: &str) -> Option<CallingConvention> {
        use CallingConvention::*;
        Some(match word {
            "ccc" | "cc0" => C,
            "fastcc" | "cc8" => Fast,
            "coldcc" | "cc9" => Cold,
            "ghccc" | "cc10" => Ghc,
            "preserve_mostcc" => PreserveMost,
            "preserve_allcc" => PreserveAll,
            "riscv_vector_cc" | "riscv_vls_cc" => RiscvVector,
            "amdgpu_kernel" | "spir_kernel" => AmdgpuKernel,
            "amdgpu_ps" => AmdgpuPixelShader,
            "amdgpu_cs" => AmdgpuComputeShader,
            "amdgpu_vs" | "amdgpu_gs" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_ls" => AmdgpuOtherShader,
            "amdgpu_gfx" => AmdgpuGfx,
            "amdgpu_gfx_whole_wave" => AmdgpuGfxWholeWave,
            "amdgpu_cs_chain" => AmdgpuChain,
            "amdgpu_cs_chain_preserve" => AmdgpuChainPreserve,
            _ if word == "spir_func" || word.ends_with("cc") || word.starts_with("cc") => Other,
            _ => return None,
        })
    }

    /// Whether the hardware starts such a function, so that it has no caller.
    pub fn is_entry(self) -> bool {
        use CallingConvention::*;
        matches!(self, AmdgpuKernel | AmdgpuPixelShader | AmdgpuComputeShader | AmdgpuOtherShader)
    }
}

/// A parameter, an argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub ty: Type,
    pub attributes: Attributes,
    /// The local value, without its `%`. An argument that is a constant has none, nor has a result.
    pub name: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signature {
    /// Whether the linkage is `internal` or `private`, so that the module holds every caller.
    pub is_local: bool,
    pub convention: CallingConvention,
    pub result: Parameter,
    /// At a call site, all the arguments, the variadic ones too.
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub attributes: Attributes,
}

impl Signature {
    /// Gives each parameter without a name the next number, by which the body knows it.
    pub(super) fn number_parameters(&mut self) {
        let mut next = 0u64;
        for parameter in &mut self.parameters {
            let name = parameter.name.get_or_insert_with(|| next.to_string().into());
            next = name.parse::<u32>().map_or(next, |number| u64::from(number) + 1);
        }
    }
}

/// What a call site calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Direct(Box<str>),
    Indirect,
    InlineAsm,
}

impl Parser<'_> {
    /// Reads what follows `define`, `declare`, `call` or `invoke`, through the function's attributes.
    pub fn signature(&mut self) -> Option<(Callee, Signature)> {
        let (mut convention, mut attributes) = (CallingConvention::C, Attributes::default());
        let is_local = self.keyword("internal") || self.keyword("private");
        // Other linkages, visibility and fast-math flags come before the convention, and pass for unknown attributes.
        let mut ahead = *self;
        while !ahead.starts_type()
            && let Some(word) = ahead.word()
        {
            let numbered = if word == "cc" { ahead.word().map(|number| format!("cc{number}")) } else { None };
            if let Some(found) = CallingConvention::named(numbered.as_deref().unwrap_or(word)) {
                ahead.skip_arguments();
                (convention, *self) = (found, ahead);
                break;
            }
        }
        self.attributes(&mut attributes)?;
        let result = Parameter { ty: self.ty()?, attributes, name: None };
        // A call may spell out the function's type.
        let mut is_variadic = false;
        if self.eat(b'(') {
            is_variadic = self.parameters()?.1;
        }
        let callee = self.callee()?;
        self.expect(b'(')?;
        let (parameters, has_dots) = self.parameters()?;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        Some((
            callee,
            Signature { is_local, convention, result, parameters, is_variadic: is_variadic || has_dots, attributes },
        ))
    }

    fn callee(&mut self) -> Option<Callee> {
        if let Some(name) = self.name(b'@') {
            return Some(Callee::Direct(name.into()));
        }
        match self.next() {
            Token::Word("asm") => {
                while !matches!(self.peek(), Token::Punct(b'(') | Token::End) {
                    self.next();
                }
                return Some(Callee::InlineAsm);
            }
            Token::Word("null" | "undef" | "poison") | Token::Name(b'%', _) => {}
            Token::Word(_) => {
                while self.word().is_some() {}
                self.skip();
            }
            _ => return None,
        }
        Some(Callee::Indirect)
    }

    /// Reads through the closing parenthesis, and says whether the list has `...`.
    fn parameters(&mut self) -> Option<(Vec<Parameter>, bool)> {
        let all =
            self.list(b')', |parser| if parser.keyword("...") { Some(None) } else { parser.parameter().map(Some) })?;
        let has_dots = all.iter().any(Option::is_none);
        Some((all.into_iter().flatten().collect(), has_dots))
    }

    fn parameter(&mut self) -> Option<Parameter> {
        let (ty, mut attributes) = (self.ty()?, Attributes::default());
        self.attributes(&mut attributes)?;
        let name = self.name(b'%').map(Box::from);
        self.skip_item();
        Some(Parameter { ty, attributes, name })
    }
}
