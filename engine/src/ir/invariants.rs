//! What must hold of the reader on any text.

use super::{DataLayout, Module, Nodes, names};

/// Reads all that `text` names.
///
/// # Panics
///
/// If the reader does, or if its answers contradict each other.
pub fn check(text: &str) {
    let module = Module::new(text);
    for (sigil, name) in names(text) {
        let name = super::unescape(name);
        match sigil {
            '@' => check_global(&module, &name),
            '!' => {
                let node = name.parse().ok().and_then(|number| module.node(number));
                let aliasing = super::Aliasing::new(&*module, node, node, None);
                assert!(!aliasing.is_disjoint(&aliasing), "an access with !{name} does not alias itself");
                node.and_then(|node| module.ranges(node));
            }
            _ => {}
        }
    }
    module.flag("target-abi");
    module.without_target();
    module.with_only(|name| name.len() % 2 == 0);
}

fn check_global(module: &Module, name: &str) {
    if let Some((signature, body)) = module.signature(name).zip(module.body(name)) {
        let arguments = body.calls.iter().flat_map(|call| &call.signature.parameters);
        for value in signature.parameters.iter().chain(arguments).filter_map(|parameter| parameter.name.as_ref()) {
            assert!(!body.based_on(value).is_empty(), "%{value} is based on nothing");
        }
    }
    for layout in [DataLayout::Amdgpu, DataLayout::Riscv64] {
        let Some(constant) = module.initializer(name, layout) else { continue };
        let addresses = constant.relocations.iter().map(|relocation| &relocation.at);
        let ends = addresses.chain(&constant.undefined).chain(&constant.unknown).map(|part| part.end);
        assert!(
            ends.chain([constant.bytes.len() as u64]).all(|end| end <= constant.size),
            "@{name} overflows its type"
        );
    }
}
