//! Runs the oracles on a pass of your own: `cargo run --release --example own_pass`.
//!
//! The pass drops operations with a zero immediate. That is right for `ADDI` and wrong for `ADDIW`,
//! which also sign-extends, and the checker finds out.

use mirsmith::{Checker, Function, Outcome, Target};

fn drop_identities(function: &mut Function) {
    for inst in function.all_insts().collect::<Vec<_>>() {
        if matches!(function.opcode_name(inst), "ADDI" | "ADDIW" | "ORI" | "XORI")
            && function.immediate(inst, 2) == Some(0)
            && let Some((result, source)) = function.virtual_register(inst, 0).zip(function.virtual_register(inst, 1))
            && function.substitute(result, source)
        {
            function.remove(inst);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Target::new("riscv64", "", "+m", 22)?;
    let checker = Checker::new(drop_identities);
    for index in 0..10_000 {
        if let Outcome::Failed(finding) = checker.check(&mirsmith::generate(target, 1, index)) {
            println!("function {index}: {}", checker.reduce(finding));
            return Ok(());
        }
    }
    Err("the checker missed the bug".into())
}
