//! The flags that choose delta passes, and those of llvm-reduce that have no work to do on MIR.

use clap::ArgAction;

use crate::reduce::{DeltaPass, Options};

/// The delta passes that llvm-reduce has for IR. One list of passes to skip may serve both languages.
const IR_PASSES: &str = "\
    aliases arguments arguments-to-return atomic-ordering attributes basic-blocks dbg-records di-metadata \
    distinct-metadata function-bodies function-data global-initializers global-objects global-values global-variables \
    ifuncs inline-call-sites instructions-to-return invokes ir-passes metadata module-data named-metadata opcodes \
    operand-bundles operands-nan operands-one operands-poison operands-skip operands-to-args operands-zero \
    simplify-cfg simplify-conditionals-false simplify-conditionals-true simplify-instructions sink-defs-to-uses \
    special-globals strip-debug-info syncscopes target-features-attr unreachable-basic-blocks volatile";

#[derive(clap::Args)]
#[command(next_help_heading = "Delta passes")]
pub(super) struct DeltaFlags {
    /// Run only these, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pass_to_run)]
    delta_passes: Vec<Named>,
    /// Leave these out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pass_to_skip)]
    skip_delta_passes: Vec<Named>,
    /// List them
    #[arg(long)]
    pub print_delta_passes: bool,
    /// Go through them at most N times [default: until nothing changes]
    #[arg(long, value_name = "N")]
    max_pass_iterations: Option<usize>,
    /// Halve the chunks N times before the first test
    #[arg(long, value_name = "N", default_value_t = 0)]
    starting_granularity_level: u32,
    /// Stop if a candidate cannot be repaired, instead of skipping it
    #[arg(long)]
    pub abort_on_invalid_reduction: bool,
    /// Say what is wrong with each candidate that cannot be repaired
    #[arg(long)]
    pub print_invalid_reduction_machine_verifier_errors: bool,
}

/// `None` for a name that stands for no pass here.
#[derive(Clone)]
struct Named(Option<&'static DeltaPass>);

fn is_ir_pass(name: &str) -> bool {
    IR_PASSES.split(' ').any(|pass| pass == name)
}

fn pass_to_run(name: &str) -> Result<Named, &'static str> {
    match DeltaPass::named(name) {
        None if is_ir_pass(name) => {
            Err("this pass of llvm-reduce works on IR; --print-delta-passes lists those for MIR")
        }
        None if !name.is_empty() => Err("no delta pass has this name; --print-delta-passes lists them"),
        pass => Ok(Named(pass)),
    }
}

fn pass_to_skip(name: &str) -> Result<Named, &'static str> {
    if is_ir_pass(name) { Ok(Named(None)) } else { pass_to_run(name) }
}

impl DeltaFlags {
    pub fn applied_to(&self, usual: Options) -> Options {
        let chosen: Vec<_> = self.delta_passes.iter().filter_map(|named| named.0).collect();
        let mut passes = if chosen.is_empty() { usual.passes } else { chosen };
        let skipped = self.skip_delta_passes.iter().filter_map(|named| named.0);
        passes.retain(|pass| skipped.clone().all(|skipped| skipped.name != pass.name));
        let max_iterations = self.max_pass_iterations.unwrap_or(usual.max_iterations);
        Options { passes, max_iterations, starting_granularity: self.starting_granularity_level }
    }
}

/// They are accepted so that a command line written for llvm-reduce runs as it is.
#[derive(clap::Args)]
pub(super) struct IgnoredFlags {
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true", aliases = [
        "aggressive-named-md-reduction", "color", "output-bitcode", "print-all-options", "print-options",
        "skip-verify-interesting-after-counting-chunks", "write-tmp-files-as-bitcode",
    ])]
    simplify_mir: Vec<String>,
    #[arg(long, hide = true, allow_hyphen_values = true, alias = "reduce-callsite-inline-threshold")]
    ir_passes: Vec<String>,
    #[arg(long, hide = true, action = ArgAction::Help, aliases = ["help-list", "help-list-hidden"])]
    help_hidden: Option<bool>,
}
