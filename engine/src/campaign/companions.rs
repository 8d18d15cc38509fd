//! Keeps a failure of the outliner together with the functions that it shares outlined code with.

use crate::mir::{Function, OUTLINED, SymbolKind};
use crate::oracle::{Case, Verdict};

/// More functions than this add nothing to what outlining gains.
const MOST: usize = 7;

fn outlined_callees(verdict: &Verdict) -> Vec<&str> {
    let Some(output) = verdict.rewritten.as_deref().filter(|output| output.origin.with_outlined_code.is_some()) else {
        return Vec::new();
    };
    let symbols = output.all_insts().flat_map(|inst| &output[inst].operands).filter_map(|it| output.symbol(it));
    let names =
        symbols.filter_map(|symbol| if let SymbolKind::Global(name) = &symbol.kind { Some(&**name) } else { None });
    names.filter(|name| name.starts_with(OUTLINED)).collect()
}

/// `checked` went through llc in one file.
pub(super) fn attach(checked: &mut [(Case, Verdict)]) {
    for at in 0..checked.len() {
        let own = if checked[at].1.failure().is_some() { outlined_callees(&checked[at].1) } else { Vec::new() };
        if own.is_empty() {
            continue;
        }
        let shares = |(other, (_, verdict)): &(usize, &(Case, Verdict))| {
            *other != at && outlined_callees(verdict).iter().any(|name| own.contains(name))
        };
        let sharing: Vec<Function> =
            checked.iter().enumerate().filter(shares).take(MOST).map(|(_, (case, _))| case.function.clone()).collect();
        checked[at].0.companions = sharing;
    }
}
