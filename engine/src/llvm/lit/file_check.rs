//! What FileCheck says about our own [`Checks`], so that they can be tried where it is not installed.

use rustc_hash::FxHashMap;

use super::checks::{Check, Checks, Directive, Piece, canonical, register_length};

type Variables<'a> = FxHashMap<&'a str, &'a str>;

impl Checks {
    /// As in FileCheck, each check takes its first match after the one before, and only then is its line looked at.
    pub fn accept(&self, output: &str) -> bool {
        let lines: Vec<_> = output.lines().map(canonical).collect();
        let (mut variables, mut line, mut column) = (Variables::default(), 0, 0);
        self.lines.iter().all(|check| {
            let places = lines.iter().enumerate().skip(line).flat_map(|(number, text)| {
                let first = if number == line { column } else { 0 };
                text.char_indices().filter(move |place| place.0 >= first).map(move |place| (number, place.0))
            });
            let found = { places }.find_map(|(number, start)| {
                let (rest, defined) = check.match_start(&lines[number][start..], &variables)?;
                Some((number, lines[number].len() - rest.len(), defined))
            });
            let Some((number, end, defined)) = found else { return false };
            let is_in_place = check.directive != Directive::Next || number == line + 1;
            variables.extend(defined);
            (line, column) = (number, end);
            is_in_place
        })
    }
}

impl Check {
    /// What is left of `text` after a match at its start, and the variables that the match defines.
    fn match_start<'a>(&'a self, mut text: &'a str, known: &Variables<'a>) -> Option<(&'a str, Variables<'a>)> {
        let mut defined = Variables::default();
        for piece in &self.pieces {
            text = match piece {
                Piece::Text(wanted) => text.strip_prefix(wanted)?,
                Piece::Use(name) => text.strip_prefix(defined.get(&**name).or(known.get(&**name))?)?,
                Piece::Definition(name) => {
                    let (register, rest) = text.split_at(register_length(text)?);
                    defined.insert(name, register);
                    rest
                }
            };
        }
        (!self.ends_line || text.is_empty()).then_some((text, defined))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIR: &str = "---\nname:            f\nbody:             |\n  bb.0:\n    liveins: $x10\n  \n    %0:gpr = COPY $x10\n    \
        %1:gpr = COPY %0\n    %2:gpr = ADDI %1, 1\n    PseudoRET implicit %2\n...\n";

    #[test]
    fn checks_for_mir_name_registers_after_their_opcodes() {
        let expected = [
            "; CHECK-LABEL: name: f",
            "; CHECK: liveins: $x10",
            "; CHECK-NEXT: {{  $}}",
            "; CHECK-NEXT: [[COPY:%[0-9]+]]:gpr = COPY $x10",
            "; CHECK-NEXT: [[COPY1:%[0-9]+]]:gpr = COPY [[COPY]]",
            "; CHECK-NEXT: [[ADDI:%[0-9]+]]:gpr = ADDI [[COPY1]], 1",
            "; CHECK-NEXT: PseudoRET implicit [[ADDI]]",
        ];
        assert_eq!(Checks::of(MIR, "f").unwrap().comments("CHECK"), expected);
    }

    #[test]
    fn other_numbers_pass_and_other_code_does_not() {
        let checks = Checks::of(MIR, "f").unwrap();
        assert!(checks.accept(MIR) && checks.accept(&MIR.replace("%1", "%17")));
        assert!(!checks.accept(&MIR.replace("ADDI %1", "ADDI %0")));
        assert!(!checks.accept(&MIR.replace("    PseudoRET", "    FENCE 3, 3\n    PseudoRET")));
    }

    #[test]
    fn only_exact_checks_see_the_end_of_a_line() {
        let assembly = "f:  # @f\n\t.cfi_startproc\n# %bb.0:\n\taddi\ta0, a0, 1\n\tret\n.Lfunc_end0:\n";
        for output in [MIR, assembly] {
            let (checks, longer) = (Checks::of(output, "f").unwrap(), output.replace(", 1\n", ", 16\n"));
            assert!(checks.accept(&longer));
            assert!(checks.clone().exact().accept(output) && !checks.exact().accept(&longer));
        }
    }
}
