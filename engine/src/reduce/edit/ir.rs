//! Takes the target out of the embedded IR.

use crate::ir::items;
use crate::mir::Module;

const TRIPLE: &str = "target triple";
const TARGET_ATTRIBUTES: [&str; 2] = ["\"target-cpu\"=\"", "\"target-features\"=\""];

pub(in crate::reduce) fn names_target(ir: &str) -> bool {
    ir.contains(TRIPLE) || TARGET_ATTRIBUTES.iter().any(|attribute| ir.contains(attribute))
}

/// `module` with IR that names no target, if it names one now. The passes never do this, so that a
/// result still says how to run it; a caller that writes llc's flags down may.
pub(crate) fn without_target(module: &Module) -> Option<Module> {
    let ir = module.ir_text().filter(|ir| names_target(ir))?;
    let mut text: String = items(ir).iter().filter(|item| !item.starts_with(TRIPLE)).map(|item| item.text).collect();
    for attribute in TARGET_ATTRIBUTES {
        let mut parts = text.split(attribute);
        let first = parts.next().unwrap_or_default().to_owned();
        // A group of attributes may not be empty.
        text = parts.fold(first, |text, part| text + "nounwind" + part.split_once('"').map_or(part, |parts| parts.1));
    }
    let mut module = module.clone();
    module.set_ir(Some(text));
    Some(module)
}
