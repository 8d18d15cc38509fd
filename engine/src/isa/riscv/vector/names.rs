//! Finds the family and the operands of each pseudo, from its name and its descriptor.

use rustc_hash::FxHashMap;

use super::{Addressing, Form, Kind, Masking, Number, Positions, Role, VectorFamily, VectorInst, VectorMeaning, Width};
use crate::isa::riscv::register_file::{RegisterFile, RegisterFiles};
use crate::isa::riscv::{FloatOp, Lmul, Op, Sew, VType};
use crate::target::{InstDesc, Opcode, OperandDesc, PerTarget, Target};

/// The pseudo that does the same without a mask, for any `_MASK` pseudo, modelled or not.
pub(crate) fn unmasked(target: Target, masked: Opcode) -> Option<Opcode> {
    static CACHE: PerTarget<&[Option<Opcode>]> = PerTarget::new();
    static SHARED: PerTarget<Vec<Option<Opcode>>> = PerTarget::new();
    let find = |opcode| {
        let name = target.opcode_name(opcode);
        match name.strip_suffix("_MASK_TIED") {
            Some(stem) => target.opcode(&format!("{stem}_TIED")),
            None => target.opcode(name.strip_suffix("_MASK")?),
        }
    };
    let all = |target: Target| target.opcodes().map(find).collect();
    CACHE.get(target, |target| SHARED.shared(target, |_| true, all))[masked.index()]
}

/// What the part of a name before the LMUL says.
#[derive(Clone, Copy)]
struct Stem {
    family: &'static VectorFamily,
    form: Form,
    sew: Option<Sew>,
    eew: Option<Sew>,
    fields: u8,
}

/// Fills the placeholders of every family's name in every way.
fn stems() -> FxHashMap<String, Stem> {
    let mut stems = FxHashMap::default();
    for family in VectorFamily::all() {
        let plain = Stem { family, form: Form::Vector, sew: None, eew: None, fields: 1 };
        let name = &family.name;
        if name.contains('#') {
            for fields in if name.contains('@') { 2..=8 } else { 1..=1 } {
                let name = name.replace('@', &fields.to_string());
                let with_width =
                    |eew: Sew| (name.replace('#', &eew.bits().to_string()), Stem { eew: Some(eew), fields, ..plain });
                stems.extend(Sew::ALL.map(with_width));
            }
            continue;
        }
        for &form in family.forms {
            let mut add = |letters, sew| stems.insert(name.replace('*', letters), Stem { form, sew, ..plain });
            match form {
                Form::Vector => add("V", None),
                Form::Imm => add("I", None),
                Form::Scalar if !family.is_float() => add("X", None),
                Form::Scalar => {
                    add("FPR16", Some(Sew::E16)).or(add("FPR32", Some(Sew::E32))).or(add("FPR64", Some(Sew::E64)))
                }
            };
        }
    }
    stems
}

/// What follows the stem.
#[derive(Default)]
struct Suffixes {
    /// The first and the last LMUL in the name.
    lmuls: Option<(Lmul, Lmul)>,
    sew: Option<Sew>,
    masked: bool,
    tied: bool,
}

/// `counts_ratio` says what the number in `_B8` is: SEW / LMUL, or in older releases 64 divided by that.
fn split(mut name: &str, counts_ratio: bool) -> (&str, Suffixes) {
    let mut suffixes = Suffixes::default();
    while let Some(at) = name.bytes().rposition(|byte| byte == b'_') {
        let log2 = |digits: &[u8]| {
            let number = digits
                .iter()
                .try_fold(0u8, |sum, &digit| sum.checked_mul(10)?.checked_add((digit as char).to_digit(10)? as u8));
            number?.checked_ilog2().map(i64::from)
        };
        let mut add_lmul = |log2: Option<i64>| {
            let lmul = Lmul::from_log2(log2?)?;
            suffixes.lmuls = Some((lmul, suffixes.lmuls.map_or(lmul, |lmuls| lmuls.1)));
            Some(())
        };
        let understood = match &name.as_bytes()[at + 1..] {
            b"MASK" => Some(()).inspect(|()| suffixes.masked = true),
            b"TIED" => Some(()).inspect(|()| suffixes.tied = true),
            [b'M', b'F', digits @ ..] => add_lmul(log2(digits).map(|log2| -log2)),
            [b'M', digits @ ..] => add_lmul(log2(digits)),
            [b'B', digits @ ..] => add_lmul(log2(digits).map(|log2| if counts_ratio { 3 - log2 } else { log2 - 3 })),
            [b'E', digits @ ..] => log2(digits).and_then(Sew::from_log2).map(|sew| suffixes.sew = Some(sew)),
            _ => None,
        };
        if understood.is_none() {
            break;
        }
        name = &name[..at];
    }
    (name, suffixes)
}

/// Every pseudo of the release that belongs to a family. Those whose operands do not fit it go to `misfits`.
pub(in crate::isa::riscv) fn resolve(
    target: Target,
    files: &RegisterFiles,
    misfits: &mut Vec<Opcode>,
) -> Vec<VectorInst> {
    let stems = stems();
    let counts_ratio = target.opcode("PseudoVMAND_MM_B1").is_some();
    let example = target.opcode("PseudoVADD_VV_M1").and_then(|opcode| target.desc(opcode).operands.last());
    let policy_kind = example.map(|operand| operand.kind).filter(|&kind| kind >= OperandDesc::FIRST_TARGET_KIND);
    let decode = |opcode| {
        let (stem, suffixes) = split(target.opcode_name(opcode).strip_prefix("Pseudo")?, counts_ratio);
        let Stem { family, form, sew, eew, fields } = *stems.get(stem)?;
        let Suffixes { lmuls, masked, tied, .. } = suffixes;
        let (first, last) = lmuls.or(family.ignores_lmul().then_some((Lmul::M1, Lmul::M1)))?;
        let (lmul, sew) = match eew {
            // The LMUL of the offsets comes first, and with their width it gives the width of the data.
            Some(eew) if family.is_indexed() => (last, Sew::from_log2(eew.log2() + last.log2() - first.log2())),
            _ => (first, suffixes.sew.or(sew)),
        };
        // LLVM also defines `vrgatherei16` pseudos whose two LMULs contradict their SEW.
        if family.sources.iter().any(|role| role.width == Width::Fixed(Sew::E16))
            && (VType { sew: sew?, lmul }).with_sew(Sew::E16)?.lmul != last
        {
            return None;
        }
        let inst = positions(family, masked, tied, target.desc(opcode))
            .map(|at| VectorInst { opcode, family, form, lmul, sew, eew, fields, masked, tied, at })
            .filter(|inst| fits(inst, target.desc(opcode), files, policy_kind));
        misfits.extend(inst.is_none().then_some(opcode));
        inst
    };
    target.opcodes().filter_map(decode).collect()
}

/// `None` if the release gives the pseudo operands that the row does not explain.
fn positions(family: &VectorFamily, masked: bool, tied: bool, desc: &InstDesc) -> Option<Positions> {
    let mut next = u8::from(family.result.is_some());
    let mut take = |count: u8| {
        next += count;
        (count > 0).then_some(next - count)
    };
    let new_vl = take((family.meaning == VectorMeaning::Load(Addressing::FaultOnlyFirst)).into());
    let passthru = desc.operands.get(usize::from(desc.defs))?.tied_to.map(|_| desc.defs);
    let accumulates = tied
        || matches!(
            family.meaning.op(),
            Some(Op::MultiplyAdd(_) | Op::Float(FloatOp::MultiplyAdd(_)) | Op::Bfloat(FloatOp::MultiplyAdd(_)))
        );
    take((passthru.is_some() && !accumulates).into());
    let sources = take(family.sources.len() as u8).unwrap_or(0);
    let mask = take((masked || family.masking == Masking::Input).into());
    let rounding = take(family.rounding.has_operand().into());
    let avl = take((family.meaning != VectorMeaning::Extract).into());
    let sew = take(1)?;
    let policy = take((desc.operands.len() > usize::from(sew) + 1).into());
    (usize::from(next) == desc.operands.len()).then_some(Positions {
        new_vl,
        passthru,
        sources,
        mask,
        rounding,
        avl,
        sew,
        policy,
    })
}

/// Whether each operand takes the registers that its position stands for. `policy_kind` is the
/// operand type of a policy, in the releases that give it one.
fn fits(inst: &VectorInst, desc: &InstDesc, files: &RegisterFiles, policy_kind: Option<u8>) -> bool {
    use RegisterFile::{Float, Integer, Vector};
    let file = |role: Role| match (role.kind, inst.form) {
        (Kind::Group | Kind::Tuple | Kind::First | Kind::Mask, _) => Some(Vector),
        (Kind::Varying | Kind::Selector, Form::Vector) => Some(Vector),
        (Kind::Varying | Kind::Selector, Form::Imm) => None,
        (Kind::Varying | Kind::Scalar, _) if role.number == Number::Float => Some(Float),
        _ => Some(Integer),
    };
    let at = inst.at;
    let result = inst.family.result.map(|role| (Some(0), file(role)));
    let sources = (at.sources..).zip(&inst.family.sources).map(|(index, &role)| (Some(index), file(role)));
    let others = [
        (at.new_vl, Some(Integer)),
        (at.mask, Some(Vector)),
        (at.rounding, None),
        (at.avl, Some(Integer)),
        (Some(at.sew), None),
        (at.policy, None),
    ];
    let mut operands = result.into_iter().chain(sources).chain(others);
    let is_policy = |index: u8| Some(desc.operands[usize::from(index)].kind) == policy_kind;
    operands.all(|(index, file)| index.is_none_or(|index| files.operand(inst.opcode, index.into()) == file))
        && (policy_kind.is_none() || at.policy.is_none_or(is_policy))
}
