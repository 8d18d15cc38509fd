use crate::mir::Module;
use crate::testing;

/// Metadata without a number prints as its address.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("<0x");
    parts.next().into_iter().chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit()))).collect()
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn llc_reads_our_print_of_llvm_tests_as_it_reads_the_originals() {
    let (mut accepted, mut failures) = (0, Vec::new());
    for test in testing::llvm_tests("") {
        let ours = Module::parse(&test.text, test.target);
        let through_llc = |text: &str| {
            let printed = testing::llc(test.target, &["-run-pass=none"], text)?;
            let named_by_file = |line: &&str| line.contains("; ModuleID") || line.contains("source_filename");
            Ok::<_, String>(without_addresses(
                &printed.lines().filter(|line| !named_by_file(line)).collect::<Vec<_>>().join("\n"),
            ))
        };
        let Ok(expected) = through_llc(&test.text) else { continue };
        accepted += 1;
        let problem = match ours.map(|module| through_llc(&module.to_string())) {
            Err(error) => error.to_string(),
            Ok(Err(stderr)) => stderr.lines().take(3).collect::<Vec<_>>().join("\n"),
            Ok(Ok(actual)) if actual == expected => continue,
            Ok(Ok(actual)) => format!("{:?}", expected.lines().zip(actual.lines()).find(|(a, b)| a != b)),
        };
        failures.push(format!("{}: {problem}", test.path.display()));
    }
    println!("{accepted} files accepted by llc, {} differ", failures.len());
    assert!(accepted > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
