//! What we know about LLVM's passes, beyond what an llc tells about its own pipeline.
//!
//! A pass without a row needs nothing special: it takes what the pipeline has at its place.

use crate::generate::Form;
use crate::target::{Arch, Target};

pub(crate) const TRANSLATOR: &str = "irtranslator";
/// The pass that ends instruction selection. The generator emits what it gets.
pub(crate) const END_OF_SELECTION: &str = "finalize-isel";
/// From this pass on, functions no longer look as instruction selection left them.
pub(crate) const END_OF_SSA_OPTIMISATION: &str = "detect-dead-lanes";
/// The analysis that follows this pass rewrites kill flags, which later passes rely on.
pub(crate) const BEFORE_LIVE_VARIABLES: &str = "unreachable-mbb-elimination";
pub(crate) const END_OF_SSA: &str = "phi-node-elimination";
pub(crate) const FRAME_LOWERING: &str = "prologepilog";
pub(super) const WAITS_INSERTER: &str = "si-insert-waitcnts";
pub(crate) const OUTLINER: &str = "machine-outliner";
pub(crate) const REWRITER: &str = "virtregrewriter";
/// The first pass on IR. Stopping before it only reads and verifies the module.
pub(super) const FIRST_ON_IR: &str = "pre-isel-intrinsic-lowering";

/// The part that a pass plays in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// An analysis that the pipeline asks for by name, which makes it look like a pass.
    Analysis,
    /// The first pass of GlobalISel.
    Translator,
    /// It leaves the target's own instructions.
    Selector,
    /// It assigns registers in a map that MIR does not hold, and a later rewriter applies.
    Allocator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NeedOfIr {
    None,
    /// The pass has code for instructions and processors that only generated IR leads to.
    SomeInputs,
    /// Much of what the pass does is switched on by attributes, intrinsics or targets that only generated IR has.
    Inputs,
    /// Generated MIR has next to nothing that the pass acts on.
    MostInputs,
    /// It also needs state that printed MIR lacks, so llc must get to it from the IR in one process.
    State,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    /// Its name in LLVM 22, then those in other releases and in the new pass manager.
    pub names: &'static [&'static str],
    pub role: Role,
    /// The form in which the generator emits functions straight for it, if not plain SSA.
    form: Option<Form>,
    /// Options that put it into a pipeline that lacks it.
    pub enabled_by: &'static [&'static str],
    /// Whether it allocates registers. It then takes no PHIs, which llc checks only when built with assertions.
    /// A backend runs it on one register class at a time, so `-run-pass` does not do what the pipeline does.
    pub allocates: bool,
    /// Whether it does more when live intervals are at hand. It has them in the pipeline, but not alone or at `-O0`.
    pub uses_intervals_if_any: bool,
    pub need_of_ir: NeedOfIr,
    /// Whether it acts mainly on graphics shaders.
    pub is_for_shaders: bool,
    /// Whether it acts on copies between physical registers.
    pub acts_on_copies: bool,
    /// Options that switch on more of it.
    pub widened_by: &'static [&'static str],
    /// The feature without which it does nothing on the targets that a campaign ranges over.
    feature: Option<&'static str>,
    /// What it is there for, if the oracle cannot see that.
    pub unseen: Option<&'static str>,
    /// What the new pass manager must be told to do the same, on one backend or on any.
    new_manager: Option<(Option<Arch>, &'static str)>,
}

impl Facts {
    pub fn form(&self) -> Form {
        self.form.unwrap_or(Form::Ssa)
    }

    pub fn can_act_on(&self, target: Target) -> bool {
        self.feature.is_none_or(|feature| target.has_feature(feature))
    }

    pub fn acts_on_debug_info(&self) -> bool {
        self.unseen == Some(DEBUG_INFO)
    }

    const fn with(self, feature: &'static str) -> Facts {
        Facts { feature: Some(feature), ..self }
    }

    pub(super) fn new_manager(&self, arch: Arch) -> Option<&'static str> {
        self.new_manager.filter(|row| row.0.is_none_or(|only| only == arch)).map(|row| row.1)
    }
}

const fn pass(names: &'static [&'static str]) -> Facts {
    Facts {
        names,
        role: Role::Plain,
        form: None,
        enabled_by: &[],
        allocates: false,
        uses_intervals_if_any: false,
        need_of_ir: NeedOfIr::None,
        is_for_shaders: false,
        acts_on_copies: false,
        widened_by: &[],
        feature: None,
        unseen: None,
        new_manager: None,
    }
}

const fn with_role(role: Role, names: &'static [&'static str]) -> Facts {
    Facts { role, ..pass(names) }
}

const fn optional(names: &'static [&'static str], enabled_by: &'static [&'static str]) -> Facts {
    Facts { enabled_by, ..pass(names) }
}

const fn from_ir(names: &'static [&'static str]) -> Facts {
    Facts { need_of_ir: NeedOfIr::Inputs, ..pass(names) }
}

const fn mostly_from_ir(names: &'static [&'static str]) -> Facts {
    Facts { need_of_ir: NeedOfIr::MostInputs, ..pass(names) }
}

const fn also_from_ir(names: &'static [&'static str]) -> Facts {
    Facts { need_of_ir: NeedOfIr::SomeInputs, ..pass(names) }
}

const fn unseen(purpose: &'static str, names: &'static [&'static str]) -> Facts {
    Facts { unseen: Some(purpose), ..pass(names) }
}

const HAZARDS: &str = "hazards and timing";
const DEBUG_INFO: &str = "debug information";
const HARDENING: &str = "checks on indirect branches";

#[rustfmt::skip]
static PASSES: &[Facts] = &[
    with_role(Role::Analysis, &["machinedomtree"]),
    with_role(Role::Analysis, &["machinepostdomtree"]),
    with_role(Role::Analysis, &["machine-loops"]),
    with_role(Role::Analysis, &["livevars"]),
    with_role(Role::Analysis, &["gc-analysis"]),
    with_role(Role::Analysis, &["regallocscoringpass"]),
    with_role(Role::Analysis, &["stackmap-liveness"]),

    with_role(Role::Translator, &["irtranslator", "ir-translator"]),
    with_role(Role::Selector, &["instruction-select"]),
    with_role(Role::Selector, &["amdgpu-isel"]),
    with_role(Role::Selector, &["riscv-isel"]),
    Facts { form: Some(Form::Selected), ..also_from_ir(&["si-fix-sgpr-copies"]) },
    Facts { form: Some(Form::Selected), ..pass(&["si-i1-copies"]) },
    Facts { form: Some(Form::Lowered), ..pass(&["si-optimize-exec-masking-pre-ra"]) },

    Facts { allocates: true, ..with_role(Role::Allocator, &["greedy"]) },
    Facts { allocates: true, enabled_by: &["-regalloc=basic", "-vgpr-regalloc=basic"], ..with_role(Role::Allocator, &["regallocbasic"]) },
    Facts { allocates: true, ..optional(&["regallocfast"], &["-O0"]) },
    Facts { uses_intervals_if_any: true, ..pass(&["riscv-insert-vsetvli"]) },

    optional(&["early-ifcvt"], &["-amdgpu-early-ifcvt"]),
    optional(&["pipeliner"], &["-riscv-enable-pipeliner"]),
    Facts { need_of_ir: NeedOfIr::Inputs, ..optional(&[OUTLINER], &["-enable-machine-outliner"]) },
    optional(&["amdgpu-regbankselect"], &["-new-reg-bank-select"]),
    optional(&["amdgpu-regbanklegalize"], &["-new-reg-bank-select"]),
    optional(&["machine-function-splitter"], &["-split-machine-functions"]),
    optional(&["implicit-null-checks"], &["-enable-implicit-null-checks"]),

    Facts { new_manager: Some((Some(Arch::Riscv), "machine-sink<enable-sink-fold>")), widened_by: &["-sink-insts-to-avoid-spills"], ..pass(&["machine-sink"]) },
    Facts { new_manager: Some((None, "require<profile-summary>,function(machine-function(branch-folder<enable-tail-merge>))")), ..pass(&["branch-folder"]) },
    Facts { new_manager: Some((None, "require<profile-summary>,function(machine-function(block-placement))")), ..pass(&["block-placement"]) },

    Facts { widened_by: &["-aggressive-machine-cse"], ..from_ir(&["machine-cse"]) },
    Facts { acts_on_copies: true, widened_by: &["-enable-spill-copy-elim"], ..also_from_ir(&["machine-cp"]) },
    Facts { acts_on_copies: true, ..pass(&["postra-machine-sink"]) },
    also_from_ir(&["peephole-opt"]),
    also_from_ir(&["si-fold-operands"]),
    also_from_ir(&["si-load-store-opt"]),
    also_from_ir(&["si-shrink-instructions"]),
    also_from_ir(&["si-peephole-sdwa"]).with("sdwa"),
    also_from_ir(&["gcn-create-vopd"]).with("vopd"),
    from_ir(&["prologepilog", "prolog-epilog"]),
    mostly_from_ir(&["shrink-wrap"]),
    from_ir(&["riscv-push-pop-opt"]).with("zcmp"),
    from_ir(&["riscv-move-merge"]).with("zcmp"),
    mostly_from_ir(&["riscv-make-compressible"]).with("zca"),
    from_ir(&["riscv-expand-atomic-pseudo"]).with("zalrsc"),
    from_ir(&["riscv-load-store-opt"]).with("zilsd"),
    from_ir(&["riscv-prera-zilsd-opt"]).with("zilsd"),
    from_ir(&["riscv-dead-defs"]),
    from_ir(&["stack-coloring"]),
    mostly_from_ir(&["stack-slot-coloring"]),
    from_ir(&["localstackalloc"]),
    mostly_from_ir(&["machinelicm"]),
    mostly_from_ir(&["machine-latecleanup"]),
    mostly_from_ir(&["patchable-function"]),
    mostly_from_ir(&["xray-instrumentation"]),
    mostly_from_ir(&["remove-loads-into-fake-uses"]),
    mostly_from_ir(&["amdgpu-pre-ra-long-branch-reg"]),
    mostly_from_ir(&["amdgpu-preload-kern-arg-prolog"]).with("kernarg-preload"),
    from_ir(&["si-insert-waitcnts"]),
    Facts { is_for_shaders: true, ..mostly_from_ir(&["si-late-branch-lowering"]) },
    from_ir(&["si-lower-sgpr-spills"]),
    mostly_from_ir(&["si-mode-register"]),
    mostly_from_ir(&["gcn-dpp-combine"]),
    from_ir(&["si-pre-allocate-wwm-regs"]),
    Facts { unseen: Some("helper lanes"), is_for_shaders: true, ..mostly_from_ir(&["si-wqm"]) },

    pass(&["virtregrewriter", "virt-reg-rewriter"]),
    pass(&["twoaddressinstruction", "two-address-instruction"]),
    pass(&["processimpdefs", "process-imp-defs"]),
    Facts { acts_on_copies: true, ..pass(&["postrapseudos", "post-ra-pseudos"]) },
    pass(&["register-coalescer", "simple-register-coalescing"]),
    pass(&["rewrite-partial-reg-uses", "amdgpu-rewrite-partial-reg-uses"]),
    pass(&["RegUsageInfoCollector", "reg-usage-collector"]),

    Facts { unseen: Some("caches and the order of accesses between threads"), ..from_ir(&["si-memory-legalizer"]) },
    unseen("which of 1,024 registers an encoding names", &["amdgpu-lower-vgpr-encoding"]),
    unseen(HAZARDS, &["post-RA-hazard-rec"]),
    Facts { unseen: Some(HAZARDS), ..from_ir(&["amdgpu-wait-sgpr-hazards"]).with("gfx12-insts") },
    unseen(HAZARDS, &["amdgpu-insert-delay-alu"]).with("gfx11-insts"),
    unseen(HAZARDS, &["si-insert-hard-clauses"]).with("gfx10-insts"),
    Facts { unseen: Some(HAZARDS), ..optional(&["amdgpu-set-wave-priority"], &["-amdgpu-set-wave-priority"]) },
    unseen(DEBUG_INFO, &["livedebugvalues", "live-debug-values"]),
    unseen(DEBUG_INFO, &["removeredundantdebugvalues", "remove-redundant-debug-values"]),
    Facts { unseen: Some("unwind information"), ..from_ir(&["cfi-fixup"]) },
    Facts { need_of_ir: NeedOfIr::State, ..unseen("the reach of a branch", &["branch-relaxation"]) },
    unseen(HARDENING, &["kcfi"]),
    Facts { unseen: Some(HARDENING), ..from_ir(&["riscv-indirect-branch-tracking", "riscv-indrect-branch-tracking"]).with("experimental-zicfilp") },
];

/// What is known about the pass of this name, in any release.
pub(crate) fn facts(name: &str) -> &'static Facts {
    const NOTHING: &Facts = &pass(&[]);
    PASSES.iter().find(|facts| facts.names.contains(&name)).unwrap_or(NOTHING)
}

/// The name under which a pass is known in keys and to the generator, whatever a release calls it.
pub(crate) fn usual_name(name: &str) -> &str {
    facts(name).names.first().unwrap_or(&name)
}

/// The backend that a pass or a processor belongs to, going by its name.
pub(crate) fn backend_of(name: &str) -> Option<Arch> {
    let is_amdgpu = ["si-", "amdgpu-", "gcn-", "gfx"].iter().any(|prefix| name.starts_with(prefix));
    if is_amdgpu { Some(Arch::Amdgpu) } else { name.starts_with("riscv-").then_some(Arch::Riscv) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut names: Vec<_> = PASSES.iter().flat_map(|facts| facts.names).collect();
        names.sort();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
        assert_eq!((usual_name("prolog-epilog"), usual_name("my-pass")), ("prologepilog", "my-pass"));
    }
}
