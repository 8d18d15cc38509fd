//! Runs the oracles on a pass of your own: `cargo run --release --example own_pass`.
//!
//! The pass rewrites `a - b` as `a + (0 - b)`. That is right for `SUB` and wrong for `SUBW`, whose
//! result is also sign-extended from 32 bits, and the checker finds out.

use mirsmith::NewOperand::{Physical, Virtual};
use mirsmith::{Checker, EditError, Function, Outcome, Position, Target};

fn expand_subtractions(function: &mut Function) -> Result<(), EditError> {
    for inst in function.all_insts().collect::<Vec<_>>() {
        if matches!(function.opcode_name(inst), "SUB" | "SUBW")
            && let [Some(result), Some(a), Some(b)] = [0, 1, 2].map(|index| function.virtual_register(inst, index))
        {
            let negated = function.create_register("gpr")?;
            function.insert_inst(Position::Before(inst), "SUB", &[Virtual(negated), Physical("x0"), Virtual(b)])?;
            function.insert_inst(Position::Before(inst), "ADD", &[Virtual(result), Virtual(a), Virtual(negated)])?;
            function.remove(inst);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Target::new("riscv64", "", "+m", 22)?;
    let checker = Checker::new(|function| expand_subtractions(function).expect("RISC-V has these names"));
    for index in 0..10_000 {
        if let Outcome::Failed(finding) = checker.check(&mirsmith::generate(target, 1, index)) {
            println!("function {index}: {}", checker.reduce(finding));
            return Ok(());
        }
    }
    Err("the checker missed the bug".into())
}
