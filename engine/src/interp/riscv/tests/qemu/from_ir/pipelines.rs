//! The ways in which the IR is compiled.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::ir;
use crate::llvm::{Compilation, Cut, Llc, Outcome, Stage};
use crate::mir::{Function, MiFlags, Property};
use crate::target::Target;

pub(super) struct Pipeline {
    pub name: &'static str,
    attrs: &'static str,
    rv32_attrs: &'static str,
    pub options: &'static [&'static str],
    /// The pass after which the interpreter gets the function, if not at the end.
    stop: Option<&'static str>,
    /// Whether QEMU 7.2 and the driver can run its object.
    pub is_emulated: bool,
    /// How many functions in 100 must be compared.
    pub floor: usize,
}

/// What is outlined depends on the other functions, and an object may be made of one function alone.
const OPTIMISED: &[&str] = &["-O2", "-enable-machine-outliner=never"];

/// QEMU runs this object of every function.
pub(super) const PLAIN: Pipeline = Pipeline {
    name: "-O0",
    attrs: "+m,+a,+d,+zfh",
    rv32_attrs: "",
    options: &["-O0"],
    stop: None,
    is_emulated: true,
    floor: 70,
};

/// Without Zabha and Zacas, narrow atomics would reach the translator as intrinsics.
pub(super) const TRANSLATOR: Pipeline = Pipeline {
    name: "translated",
    attrs: "+m,+a,+d,+zfh,+zabha,+zacas",
    options: &["-O0", "-global-isel", "-global-isel-abort=0"],
    stop: Some("irtranslator"),
    is_emulated: false,
    ..PLAIN
};

/// The interpreter runs the output of these too. Those that QEMU can run come first.
pub(super) const PIPELINES: [Pipeline; 5] = [
    Pipeline { name: "-O2", options: OPTIMISED, ..PLAIN },
    Pipeline {
        name: "V, B and save-restore",
        attrs: "+m,+a,+d,+zfh,+v,+zvfh,+zba,+zbb,+zbs,+zbkb,+save-restore",
        options: OPTIMISED,
        ..PLAIN
    },
    Pipeline {
        name: "legalized",
        attrs: "+m,+a,+d,+zfh,+zbb",
        options: &["-O2", "-enable-machine-outliner=never", "-global-isel", "-global-isel-abort=0"],
        stop: Some("legalizer"),
        // It cannot legalize fixed vectors.
        floor: 25,
        ..PLAIN
    },
    Pipeline {
        name: "Zicond, Zfa, Zvbb, Zabha and Zacas",
        attrs: "+m,+a,+d,+zfh,+v,+zvfh,+zicond,+zfa,+zvbb,+zabha,+zacas",
        options: OPTIMISED,
        is_emulated: false,
        ..PLAIN
    },
    Pipeline {
        name: "Zdinx, Zhinx, Zcb, Zcmp and Zilsd",
        attrs: "+m,+a,+zdinx,+zhinx,+zcb,+zcmp",
        rv32_attrs: ",+zilsd",
        options: OPTIMISED,
        is_emulated: false,
        ..PLAIN
    },
];

pub(super) type Functions = BTreeMap<usize, Box<Function>>;

impl Pipeline {
    pub fn target(&self, xlen: u32) -> Target {
        let attrs = format!("{}{}", self.attrs, if xlen == 32 { self.rv32_attrs } else { "" });
        Target::new(&format!("riscv{xlen}"), "", &attrs, 22).unwrap()
    }

    /// The output for each function that llc can compile, by the N of `fN`.
    pub fn run(&self, llc: &Llc, xlen: u32, source: &Arc<ir::Module>) -> Functions {
        let (target, options) =
            (self.target(xlen), self.options.iter().map(|&option| option.into()).collect::<Vec<_>>());
        let end = || llc.pipeline(target, &options).map(|passes| passes.cut(passes.stages.len())).unwrap();
        let (stop, mut outputs) = (self.stop.map_or_else(end, |pass| Cut::After(Stage::first(pass))), Functions::new());
        llc.compile(Compilation::up_to(&stop, source, target, &options), &mut |compiled| {
            if let Outcome::Output(mut function) = compiled.outcome
                && !function.header.is(Property::FailedIsel)
            {
                function.origin.is_translated = self.stop == TRANSLATOR.stop;
                if !function.origin.is_translated {
                    drop_what_is_not_encoded(&mut function);
                }
                outputs.insert(compiled.name[1..].parse().unwrap(), function);
            }
            ControlFlow::Continue(())
        })
        .unwrap();
        outputs
    }
}

/// No hardware shows a flag that does not hold, or an `IMPLICIT_DEF` of a live register.
fn drop_what_is_not_encoded(function: &mut Function) {
    for inst in function.all_insts().collect::<Vec<_>>() {
        function[inst].flags -= MiFlags::NUW | MiFlags::NSW | MiFlags::EXACT | MiFlags::DISJOINT;
        if function.opcode_name(inst) == "IMPLICIT_DEF" {
            function.remove(inst);
        }
    }
}
