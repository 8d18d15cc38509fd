//! The reader against LLVM's own.

use std::process::Command;

use crate::ir::{DataLayout, Module, global};
use crate::testing;

/// What LLVM's verifier says against `text`.
fn complaint(text: &str) -> Option<String> {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(file.path(), text).unwrap();
    let output = Command::new("llvm-as-22").arg("-disable-output").arg(file.path()).output().expect("llvm-as-22 runs");
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
#[ignore = "needs llvm-as-22"]
fn any_choice_of_the_samples_functions_is_valid_ir() {
    let module = Module::new(super::SAMPLE);
    for chosen in 0..8 {
        let keep = |name: &str| chosen >> module.definitions().position(|other| other == name).unwrap() & 1 == 1;
        assert_eq!(complaint(&module.with_only(keep)), None, "{chosen:03b}");
    }
}

#[test]
#[ignore = "needs llvm-as-22 and MIRSMITH_LLVM_TESTS"]
fn all_of_llvms_tests_is_read_and_can_lose_functions() {
    let files = testing::files_with_extension(&testing::llvm_test_folder(), "ll");
    let (mut functions, mut failures) = (0, Vec::new());
    for (index, path) in files.iter().enumerate() {
        let module = Module::new(String::from_utf8_lossy(&std::fs::read(path).unwrap()));
        let is_unread = |name: &&str| match (module.variable(name), module.signature(name)) {
            (Some(variable), _) => {
                let is_sized = DataLayout::Amdgpu.allocation(&variable.ty).is_some();
                is_sized && variable.initializer.is_some() && module.initializer(name, DataLayout::Amdgpu).is_none()
            }
            (None, Some(_)) => false,
            (None, None) => global::alias(module.parser(&module.index().symbols[*name].text)).is_none(),
        };
        let declared = crate::ir::items(module.text()).into_iter().filter_map(|item| item.name());
        let declared: Vec<_> = declared.filter(|name| name.0 == '@').map(|name| crate::ir::unescape(name.1)).collect();
        let mut problem =
            declared.iter().map(|name| &**name).find(is_unread).map(|name| format!("@{name} is not read"));
        functions += module.definitions().count();
        if problem.is_none() && index % files.len().div_ceil(testing::count(100)) == 0 {
            problem = complaint(&module.with_only(|name| name.len() % 2 == 0));
        }
        failures
            .extend(problem.filter(|_| complaint(module.text()).is_none()).map(|p| format!("{}: {p}", path.display())));
    }
    println!("{} files with {functions} functions, {} failures", files.len(), failures.len());
    assert!(functions > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
