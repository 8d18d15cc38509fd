//! Trees of operations that instruction selection often emits, and that peepholes therefore match.
//!
//! An idiom fixes only the operations. Lengths, masks, policies, flags and whatever stands between
//! its parts are drawn as for any other instruction, and they make it vary.

use std::mem::{Discriminant, discriminant};

use super::catalog::{Catalog, Mnemonic, mnemonic_named};
use super::config::Feature;
use super::value::Ty;
use crate::isa::riscv::{ImmRange, Lmul, Sew, VType};
use crate::target::Target;

/// What one operand of an idiom is.
#[derive(Clone)]
pub(super) enum Pattern {
    Any,
    Imm(ImmRange),
    /// A new instruction, and what its first sources are.
    Op(Choice, Vec<Pattern>),
}

#[derive(Clone)]
pub(super) enum Choice {
    Any,
    /// The operation of the consumer.
    Same,
    /// Those of some named operations that the target has.
    Among(Vec<(Mnemonic, Feature)>),
}

pub(super) struct Idiom {
    pub feature: Feature,
    /// The kind of type that it makes.
    pub makes: Discriminant<Ty>,
    pub pattern: Pattern,
}

pub(super) fn all(target: Target, catalog: &Catalog) -> Vec<Idiom> {
    use Feature::{ChainIdioms, ElementIdioms, ExtensionIdioms, MergeIdioms, Selects};
    use Pattern::Any;
    let op = |names: &str, sources: &[Pattern]| {
        let mnemonics: Vec<_> = names.split(' ').filter_map(|name| mnemonic_named(target, name)).collect();
        let known = catalog.mnemonics.iter().filter(|known| mnemonics.contains(&known.0));
        Pattern::Op(Choice::Among(known.copied().collect()), sources.to_vec())
    };
    let new = |sources: &[Pattern]| Pattern::Op(Choice::Any, sources.to_vec());
    let same = |sources: &[Pattern]| Pattern::Op(Choice::Same, sources.to_vec());
    let imm = |min, max| Pattern::Imm(ImmRange { min, max });
    let sign_extended = |source| op("ADDIW", &[source, imm(0, 0)]);
    let word = || op("ADDW SUBW MULW ADDIW SLLIW SRAIW LW LWU LD", &[]);
    let (int, float, vector) = (Ty::Int, Ty::Float(Sew::E32), Ty::vector(VType { sew: Sew::E32, lmul: Lmul::M1 }));
    let reductions = "VREDSUM_VS VREDMAX_VS VREDMINU_VS VREDAND_VS VREDXOR_VS VWREDSUM_VS";

    let table = [
        (MergeIdioms, vector, op("VMERGE_VVM", &[Any, new(&[])])),
        (MergeIdioms, vector, op("VMERGE_VVM", &[Any, new(&[])])),
        (MergeIdioms, vector, op("VMERGE_VVM", &[new(&[]), new(&[])])),
        (MergeIdioms, vector, op("VMV_V_V", &[new(&[])])),
        (ElementIdioms, int, op("VMV_X_S", &[op("VSLIDEDOWN_VX VSLIDEDOWN_VI", &[new(&[])])])),
        (ElementIdioms, int, op("VMV_X_S", &[op(reductions, &[new(&[]), op("VMV_S_X VMV_V_I", &[])])])),
        (ElementIdioms, vector, op("VSLIDEUP_VX VSLIDEUP_VI", &[op("VMV_S_X VMV_V_X VMV_V_I", &[])])),
        (ElementIdioms, vector, op("VSLIDEDOWN_VX VSLIDEDOWN_VI VRGATHER_VX VRGATHER_VI", &[new(&[])])),
        (ExtensionIdioms, int, sign_extended(new(&[]))),
        (ExtensionIdioms, int, sign_extended(Any)),
        (ExtensionIdioms, int, sign_extended(new(&[word(), word()]))),
        (ExtensionIdioms, int, new(&[sign_extended(Any), word()])),
        (ExtensionIdioms, int, op("SRLI SRAI", &[op("SLLI", &[new(&[word()]), imm(32, 33)]), imm(29, 34)])),
        (ExtensionIdioms, int, op("SLLI ANDI SLLIW", &[new(&[op("SRLI", &[word(), imm(0, 33)])])])),
        // The last shift leaves about as many bits as the first takes from the lower word.
        (ExtensionIdioms, int, op("SLLI", &[new(&[op("SRLI", &[word(), imm(0, 8)])]), imm(32, 40)])),
        (ExtensionIdioms, int, op("SLLI", &[new(&[op("SRLI", &[sign_extended(Any), imm(0, 8)])]), imm(32, 40)])),
        (ChainIdioms, int, op("SH1ADD SH2ADD SH3ADD", &[Any, op("ADD", &[op("SLLI", &[Any, imm(1, 6)])])])),
        (ChainIdioms, int, op("ADD ADDW AND OR XOR MUL MULW MIN MAXU", &[same(&[same(&[new(&[])])])])),
        (ChainIdioms, int, op("ADD SUB", &[op("ADD SUB", &[op("ADD SUB MUL", &[])])])),
        (ChainIdioms, float, op("FADD_S FSUB_S FADD_D FSUB_D", &[op("FMUL_S FMUL_D", &[])])),
        (ChainIdioms, float, op("FADD_S FMUL_S FMIN_S FADD_D FMUL_D FMAX_D", &[same(&[same(&[])])])),
        (ChainIdioms, vector, op("VADD_VV VMUL_VV", &[same(&[same(&[])])])),
        (ChainIdioms, vector, op("VADD_VV VSUB_VV", &[op("VADD_VV VSUB_VV", &[new(&[])])])),
        (Selects, int, op("PseudoCCMOVGPR", &[Any, Any, Any, Any, new(&[])])),
        (Selects, int, op("PseudoCCMOVGPR", &[Any, Any, Any, new(&[])])),
    ];
    let is_available =
        |pattern: &Pattern| !matches!(pattern, Pattern::Op(Choice::Among(mnemonics), _) if mnemonics.is_empty());
    let available = table.into_iter().filter(|row| is_available(&row.2));
    available.map(|(feature, ty, pattern)| Idiom { feature, makes: discriminant(&ty), pattern }).collect()
}
