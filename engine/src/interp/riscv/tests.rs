use crate::interp::{self, Equivalence, Settings};
use crate::mir::Module;
use crate::mir::text::LlcFlags;
use crate::target::Target;
use crate::testing;

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn every_known_miscompile_differs() {
    let mut checked = 0;
    for path in testing::mir_files(&testing::repository("corpus/known/riscv")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let field = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap().split_whitespace();
        if field("# kind:").next() != Some("miscompile") {
            continue;
        }
        let flags = LlcFlags::from_words(field("# args:"));
        for release in field("# llc:") {
            let target = Target::from_spec(&flags.spec(release.parse().unwrap()).unwrap()).unwrap();
            let output =
                testing::llc(target, &[&format!("-run-pass={}", flags.run_pass.as_ref().unwrap())], &text).unwrap();
            let [before, after] = [&text, &output].map(|text| Module::parse(text, target).unwrap().functions.remove(0));
            let verdict = interp::refines(&before, &after, &Settings { states: 16, ..Settings::default() });
            assert!(matches!(verdict, Equivalence::Differs(_)), "{} on LLVM {release}: {verdict:?}", path.display());
            assert!(matches!(interp::refines(&before, &before, &Settings::default()), Equivalence::Refines));
            checked += 1;
        }
    }
    assert!(checked > 0);
}
