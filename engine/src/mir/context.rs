//! What a function takes from the IR module that it stands in.

use std::sync::Arc;

use super::Function;
use crate::ir::{self, DataLayout, Metadata, Nodes};
use crate::target::{Target, TargetSpec};

impl Function {
    /// The IR module that defines the function and declares what it refers to.
    pub(crate) fn ir(&self) -> Option<&Arc<ir::Module>> {
        self.ir.as_ref()
    }

    pub(crate) fn set_ir(&mut self, ir: Option<Arc<ir::Module>>) {
        self.ir = ir;
        self.set_file_target(self.file_target);
    }

    /// The target that llc's flags select for the function's file, before the function's own attributes apply.
    pub(crate) fn file_target(&self) -> Target {
        self.file_target
    }

    pub(super) fn set_file_target(&mut self, file: Target) {
        self.file_target = file;
        self.target = self.signature().and_then(|signature| own_target(file, &signature.attributes)).unwrap_or(file);
        self.texts.forget_meanings();
        self.header.forget_meanings();
    }

    /// The signature and attributes of the function's IR.
    pub(crate) fn signature(&self) -> Option<&ir::Signature> {
        self.ir()?.signature(&self.name)
    }

    pub(crate) fn ir_body(&self) -> Option<&ir::Body> {
        self.ir()?.body(&self.name)
    }

    pub(crate) fn data_layout(&self) -> DataLayout {
        DataLayout::of(self.target)
    }

    /// The ABI that the module flag "target-abi" or llc's `-target-abi` names. Without one, the features decide.
    pub(crate) fn abi(&self) -> Option<&str> {
        match self.ir().and_then(|ir| ir.flag("target-abi")) {
            Some(Metadata::String(name)) => Some(name),
            _ => Some(self.target.spec().abi.as_str()).filter(|name| !name.is_empty()),
        }
    }
}

/// In llc the attribute's processor wins over `-mcpu`, while `-mattr` comes last and so wins over the attribute's features.
fn own_target(file: Target, attributes: &ir::Attributes) -> Option<Target> {
    let flags = file.spec();
    let cpu = attributes.string("target-cpu").unwrap_or(&flags.cpu);
    let features = attributes.string("target-features").unwrap_or_default();
    // The IR that llc prints already has the flags in it. Taking them off again gives its input's target.
    let own = features.strip_suffix(flags.attrs.as_str()).filter(|own| own.is_empty() || own.ends_with(','));
    let own = own.unwrap_or(features).trim_end_matches(',');
    if own.is_empty() && cpu == flags.cpu {
        return None;
    }
    let attrs = [own, &flags.attrs].join(",").trim_matches(',').to_owned();
    let with = |cpu: &str| Target::from_spec(&TargetSpec { cpu: cpu.into(), attrs: attrs.clone(), ..flags.clone() });
    // llc ignores a processor that it does not know.
    with(cpu).or_else(|_| with("")).ok()
}

/// Those of `machineMetadataNodes:`, then the module's.
impl Nodes for Function {
    fn node(&self, number: u32) -> Option<&Metadata> {
        self.machine_metadata().get(&number).or_else(|| self.ir()?.node(number))
    }
}
