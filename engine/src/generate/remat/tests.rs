use arbitrary::Unstructured;

use super::{Script, case};
use crate::generate::bytes;
use crate::testing;
use crate::verify::{Rules, verify};

#[test]
fn functions_verify_and_scripts_read_back() {
    let without_vectors = crate::Target::new("riscv32", "", "", 22).unwrap();
    let amdgpu =
        [("gfx900", 22), ("gfx950", 22), ("gfx1100", 22), ("gfx90a", 19)].map(|(cpu, llvm)| testing::amdgpu(cpu, llvm));
    for target in
        [testing::riscv(22), testing::riscv(19), testing::riscv(18), without_vectors].into_iter().chain(amdgpu)
    {
        for index in 0..testing::count(40) {
            // Short inputs too, as a shrinker makes them.
            let bytes = bytes(1, index as u64);
            let (function, script) = case(target, &mut Unstructured::new(&bytes[..bytes.len().min(index * 16)]));
            let violation = verify(&function, Rules::Strict).first().map(|violation| violation.describe(&function));
            assert_eq!(violation, None, "{function}");
            assert_eq!(Script::parse(&format!("{script}{function}")), Ok(Some(script)));
        }
    }
}

#[test]
fn an_empty_script_is_not_a_missing_one() {
    assert_eq!(Script::parse(&Script::default().to_string()), Ok(Some(Script::default())));
    assert_eq!(Script::parse("# RUN: llc\nname: f\n"), Ok(None));
}

#[test]
fn a_bad_operation_names_its_line() {
    for bad in
        ["copy", "copy 5 into bb.1", "copy %5 into bb.1 %2", "move %1/0 ending bb.0", "rollback -1", "copy é into é"]
    {
        let error = Script::parse(&format!("# REMAT: update\n# REMAT: {bad}\n")).unwrap_err();
        assert_eq!((error.line, error.text.as_str()), (2, bad));
    }
}

#[test]
fn shrinking_drops_operations_and_then_details() {
    let script = Script::parse("# REMAT: attach\n# REMAT: copy %5/2 before %7@1 with %1/0\n").unwrap().unwrap();
    let smaller: Vec<_> =
        script.smaller().iter().map(|script| script.to_string().replace("# REMAT:", "").replace('\n', ";")).collect();
    let expected = [
        ";",
        " copy %5/2 before %7@1 with %1/0;",
        " attach;",
        " attach; copy %5/2 before %7@1;",
        " attach; copy %5/0 before %7@1 with %1/0;",
        " attach; copy %5/2 before %7@0 with %1/0;",
    ];
    assert_eq!(smaller, expected);
    assert_eq!(Script::default().smaller(), []);
}
