//! Keeps a failure of the outliner together with the functions that it shares outlined code with.

use crate::llvm::LlcError;
use crate::mir::{OUTLINED, SymbolKind};
use crate::oracle::{Case, Verdict};
use crate::subjects::AnySubject;

/// This many functions mostly make a sequence worth outlining.
const FEW: usize = 7;

fn outlined_callees(verdict: &Verdict) -> Vec<&str> {
    let Some(output) = verdict.rewritten.as_deref().filter(|output| output.origin.with_outlined_code.is_some()) else {
        return Vec::new();
    };
    let symbols = output.all_insts().flat_map(|inst| &output[inst].operands).filter_map(|it| output.symbol(it));
    let names =
        symbols.filter_map(|symbol| if let SymbolKind::Global(name) = &symbol.kind { Some(&**name) } else { None });
    names.filter(|name| name.starts_with(OUTLINED)).collect()
}

/// `checked` went through llc in one file. Which sequences are outlined depends on all of its functions, so a
/// failure gets more of them, those that share its code first, until it shows again.
pub(super) fn attach(subject: &AnySubject, checked: &mut [(Case, Verdict)]) -> Result<(), LlcError> {
    for at in 0..checked.len() {
        let own = if checked[at].1.failure().is_some() { outlined_callees(&checked[at].1) } else { Vec::new() };
        if own.is_empty() {
            continue;
        }
        let shares = |other: &usize| outlined_callees(&checked[*other].1).iter().any(|name| own.contains(name));
        let (mut others, strangers): (Vec<_>, Vec<_>) = (0..checked.len()).filter(|&it| it != at).partition(shares);
        let sharing = others.len();
        others.extend(strangers);
        let mut counts = vec![sharing.min(FEW), sharing, others.len()];
        counts.dedup();
        for count in counts {
            checked[at].0.companions = others[..count].iter().map(|&other| checked[other].0.function.clone()).collect();
            if subject.check_one(&checked[at].0)?.kind() == checked[at].1.kind() {
                break;
            }
        }
    }
    Ok(())
}
