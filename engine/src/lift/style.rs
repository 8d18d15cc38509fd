//! The liberties that a candidate takes, so that the passes before the faulty one leave its input alone.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Constants {
    #[default]
    Literal,
    /// A constant that is moved to a register keeps its value, but instruction selection cannot fold it.
    Hidden,
    /// The same for immediate sources too.
    AllHidden,
    /// Immediate sources are known only when the function runs.
    Unknown,
}

/// The default is the literal translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Style {
    pub constants: Constants,
    /// Each branch takes the next bit of a parameter. Reduction leaves conditions such as `x != x`, which would fold.
    pub opaque_branches: bool,
    /// Each block has a volatile store, so none is merged or removed.
    pub keeps_blocks: bool,
    /// Every result is stored, not only those without a reader, so none is combined into its reader.
    pub keeps_results: bool,
    /// RISC-V's vector arithmetic is ordinary IR where it can be, and no intrinsic.
    pub plain_vectors: bool,
    /// No parameter is `inreg`, so that AMDGPU's vector instructions are selected for what came from SGPRs.
    pub divergent: bool,
}

impl Style {
    /// Those that take the fewest liberties first.
    pub fn all() -> Vec<Style> {
        let with = |constants| {
            (0..32_u32).map(move |bits| {
                let [opaque_branches, keeps_blocks, keeps_results, plain_vectors, divergent] =
                    [1, 2, 4, 8, 16].map(|bit| bits & bit != 0);
                let liberties = bits.count_ones() + u32::from(constants != Constants::Literal);
                (liberties, Style { constants, opaque_branches, keeps_blocks, keeps_results, plain_vectors, divergent })
            })
        };
        let mut all: Vec<_> = [Constants::Literal, Constants::Hidden, Constants::AllHidden, Constants::Unknown]
            .into_iter()
            .flat_map(with)
            .collect();
        all.sort_by_key(|entry| entry.0);
        all.into_iter().map(|entry| entry.1).collect()
    }
}
