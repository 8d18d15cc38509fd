//! `check` on IR with nothing wrong, against compiling it.

use crate::measure::Bench;
use crate::{AMDGPU, RISCV, Result};

const FUNCTIONS: usize = 50;

/// A loop over memory with a branch in it. Its constants depend on `number`.
fn function(number: usize) -> String {
    format!(
        "define i32 @f{number}(ptr addrspace(1) %in, ptr addrspace(1) noalias %out, i32 %n) {{
entry:
  %count = and i32 %n, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ {number}, %entry ], [ %total, %latch ]
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from
  %y = mul i32 %x, {factor}
  %large = icmp ugt i32 %y, %sum
  br i1 %large, label %store, label %latch
store:
  %z = xor i32 %y, %sum
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %z, ptr addrspace(1) %to
  br label %latch
latch:
  %total = add i32 %sum, %y
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %count
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %total
}}
",
        factor = 2 * number + 3
    )
}

pub fn against_compiling(bench: &Bench) -> Result {
    for (backend, target) in [("riscv", RISCV), ("amdgpu", AMDGPU)] {
        let costs = |count: usize| -> Result<(f64, f64)> {
            bench.write("program.ll", &(0..count).map(function).collect::<String>())?;
            let check = bench.best_of(3, &format!("mirsmith check --llc llc {target} --min-compared 0 program.ll"))?;
            Ok((check.cpu, bench.best_of(3, &format!("llc {target} program.ll -o program.s"))?.cpu))
        };
        let ((small, _), (large, compiling)) = (costs(FUNCTIONS)?, costs(10 * FUNCTIONS)?);
        bench.report(
            &format!("{backend} over llc"),
            large / compiling,
            &format!("{large:.2} s against {compiling:.2} s"),
        );
        bench.report(
            &format!("{backend} on ten times the functions"),
            large / small,
            &format!("{large:.2} s against {small:.2} s"),
        );
    }
    Ok(())
}
