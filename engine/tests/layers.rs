//! A module imports only the modules that come before it in `docs/architecture.md`.

use std::path::{Path, PathBuf};

#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "faults", "files", "target", "ir", "mir", "analysis", "verify", "semantics", "isa", "interp", "passes", "remat",
    "generate", "lift", "reduce", "llvm", "oracle", "subjects", "campaign", "harness", "library", "fuzzing", "cli",
];

/// The crate's roots, and test code, which may import anything.
const EXEMPT: [&str; 4] = ["lib", "main", "testing", "tests"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let kept = paths.filter(|path| !EXEMPT.iter().any(|name| path.file_stem().unwrap() == *name));
    let files = kept.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The first name of each path that starts at the crate's root, in a module that is `depth` levels below it.
/// A list that goes on over several lines gives an empty name, which is no layer.
fn imports(source: &str, depth: usize) -> Vec<&str> {
    let shipped = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = shipped.lines().filter(|line| !line.trim_start().starts_with("//"));
    let roots = ["crate::".to_owned(), "super::".repeat(depth)];
    let paths = lines.flat_map(|line| roots.iter().flat_map(move |root| line.split(root.as_str()).skip(1)));
    let listed = paths.flat_map(|path| path.strip_prefix('{').map_or(vec![path], |list| list.split(", ").collect()));
    listed.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()).collect()
}

fn may_import(module: &str, import: &str) -> bool {
    let rank = |name| LAYERS.iter().position(|layer| *layer == name);
    rank(import).zip(rank(module)).is_some_and(|(import, module)| import <= module)
}

#[test]
fn each_module_imports_only_earlier_ones() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut count, mut violations) = (0, Vec::new());
    for path in sources(&root) {
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<_> =
            relative.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        assert!(LAYERS.contains(&modules[0]), "`{}` has no place among the layers", modules[0]);
        for import in imports(&std::fs::read_to_string(&path).unwrap(), modules.len()) {
            count += 1;
            if !may_import(modules[0], import) {
                violations.push(format!("{}.rs imports `{import}`", relative.display()));
            }
        }
    }
    assert!(count > 100 && violations.is_empty(), "of {count} imports:\n{}", violations.join("\n"));
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let source = "use crate::cli::Exit;\n// crate::remat\nfn f() { super::super::oracle::g(super::X) }\nuse crate::{a, b};\n\
                  #[cfg(test)]\nmod tests { use crate::llvm; }";
    assert_eq!(imports(source, 2), ["cli", "oracle", "a", "b"]);
    assert_eq!(["ir", "mir", "cli", ""].map(|import| may_import("mir", import)), [true, true, false, false]);
}
