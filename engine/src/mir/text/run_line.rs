//! What a file says about how to run it: its RUN lines and its IR.

use std::ops::RangeInclusive;

use super::document::{Document, documents};
use crate::target::{Arch, Target, TargetSpec};

/// The flags of an llc command line that select a target and passes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LlcFlags {
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub attrs: Option<String>,
    /// `-run-pass`, joined by commas.
    pub run_pass: Option<String>,
    pub passes: Option<String>,
    pub start_before: Option<String>,
    pub stop_after: Option<String>,
}

impl LlcFlags {
    /// Reads the words of a command, with one dash or two, and `=` or a space.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> LlcFlags {
        let mut flags = LlcFlags::default();
        let mut march = None;
        let mut words = words.into_iter().take_while(|word| *word != "|");
        while let Some(word) = words.next() {
            let Some(flag) = word.trim_matches(['"', '\'']).strip_prefix('-').map(|flag| flag.trim_start_matches('-'))
            else {
                continue;
            };
            let (name, inline) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let (slot, accumulates) = match name {
                "mtriple" => (&mut flags.triple, false),
                "march" => (&mut march, false),
                "mcpu" => (&mut flags.cpu, false),
                "mattr" => (&mut flags.attrs, true),
                "run-pass" => (&mut flags.run_pass, true),
                "passes" | "p" => (&mut flags.passes, false),
                "start-before" => (&mut flags.start_before, false),
                "stop-after" => (&mut flags.stop_after, false),
                _ => continue,
            };
            let Some(value) = inline.or_else(|| words.next()).map(|value| value.trim_matches(['"', '\''])) else {
                break;
            };
            *slot = Some(match slot.take().filter(|_| accumulates) {
                Some(earlier) => format!("{earlier},{value}"),
                None => value.to_owned(),
            });
        }
        flags.triple = flags.triple.or(march);
        flags
    }

    /// Fills in from `other` what is left out here. The passes come from one side alone.
    pub fn or(self, other: LlcFlags) -> LlcFlags {
        // A processor and its features mean nothing to another backend.
        let arch = |flags: &LlcFlags| flags.triple.as_deref().map(Arch::of_triple);
        let compatible = arch(&self).zip(arch(&other)).is_none_or(|(a, b)| a == b);
        let has_passes = self.run_pass.is_some() || self.passes.is_some();
        LlcFlags {
            triple: self.triple.or(other.triple),
            cpu: self.cpu.or(other.cpu.filter(|_| compatible)),
            attrs: self.attrs.or(other.attrs.filter(|_| compatible)),
            run_pass: if has_passes { self.run_pass } else { other.run_pass },
            passes: if has_passes { self.passes } else { other.passes },
            start_before: self.start_before.or(other.start_before),
            stop_after: self.stop_after.or(other.stop_after),
        }
    }

    /// `None` without a triple.
    pub fn spec(&self, llvm: u32) -> Option<TargetSpec> {
        let (cpu, attrs) = (self.cpu.clone().unwrap_or_default(), self.attrs.clone().unwrap_or_default());
        Some(TargetSpec {
            triple: self.triple.clone()?,
            cpu,
            attrs,
            abi: String::new(),
            llvm,
            build: Default::default(),
        })
    }
}

impl From<Target> for LlcFlags {
    fn from(target: Target) -> LlcFlags {
        let spec = target.spec().clone();
        LlcFlags { triple: Some(spec.triple), cpu: Some(spec.cpu), attrs: Some(spec.attrs), ..LlcFlags::default() }
    }
}

pub(crate) struct FileHints {
    /// From the first RUN or `args:` line that has any, then from the IR.
    pub flags: LlcFlags,
    /// The IR's `target-features`, to which llc adds `-mattr`.
    pub ir_attrs: Option<String>,
    /// The release whose dialect the file is in, from a `# llc: 19` line. Of several, the last.
    pub llvm: Option<u32>,
    /// From a `# states: --seed N --vlen N` line.
    pub seed: Option<u64>,
    pub vlen: Option<u32>,
    /// The backend that the registers in the text belong to.
    pub arch: Option<Arch>,
}

impl FileHints {
    pub fn of(text: &str) -> FileHints {
        let text = text.trim_start_matches('\u{feff}');
        let comments = || text.lines().filter_map(|line| line.trim_start().strip_prefix(['#', ';'])).map(str::trim);
        let mut commands = Vec::<String>::new();
        for line in comments().filter_map(|line| line.strip_prefix("RUN:").or_else(|| line.strip_prefix("args:"))) {
            match commands.last_mut().filter(|command| command.ends_with('\\')) {
                Some(command) => command.replace_range(command.len() - 1.., line),
                None => commands.push(line.to_owned()),
            }
        }
        let mut run_lines = commands.iter().map(|command| LlcFlags::from_words(command.split_whitespace()));
        let flags = run_lines.find(|flags| *flags != LlcFlags::default()).unwrap_or_default();

        let releases = comments().take(32).find_map(|line| line.strip_prefix("llc:"));
        let llvm = releases.and_then(|list| list.split_whitespace().last()?.split('.').next()?.parse().ok());
        let marks = [
            (Arch::Amdgpu, ["$exec", "$vgpr", "$sgpr", "S_ENDPGM", ":vgpr_", ":sreg_"]),
            (Arch::Riscv, ["PseudoRET", "PseudoV", "PseudoBR", ":gpr ", ":gprb", ":vr "]),
        ];
        let mut from_ir = ir_flags(text);
        let ir_attrs = from_ir.attrs.take();
        let flags = flags.or(from_ir);
        let by_marks = || marks.iter().find(|row| row.1.iter().any(|mark| text.contains(mark))).map(|row| row.0);
        let arch = flags.triple.as_deref().map_or_else(by_marks, Arch::of_triple);
        let states = comments().take(32).find_map(|line| line.strip_prefix("states:"));
        let state = |flag| states?.split_once(flag)?.1.split_whitespace().next();
        let seed = state("--seed ").and_then(|seed| seed.parse().ok());
        let vlen = state("--vlen ").and_then(|vlen| vlen.parse().ok());
        FileHints { flags, ir_attrs, llvm, seed, vlen, arch }
    }
}

fn ir_flags(text: &str) -> LlcFlags {
    // The IR comes first, so there is no need to look past the first function.
    let head = text.find("\nname:").map_or(text, |end| &text[..end]);
    let Some(Document::Ir(ir)) = documents(head).into_iter().next() else { return LlcFlags::default() };
    let quoted_after = |key: &str| Some(ir.split_once(key)?.1.split_once('"')?.0.to_owned());
    // One function's features are not the file's: a test often has a function with them and one without.
    let features = |line: &str| Some(line.split_once("\"target-features\"=\"")?.1.split_once('"')?.0.to_owned());
    let mut per_function =
        ir.lines().filter(|line| is_definition(line)).map(|line| attribute_lines(ir, line).find_map(features));
    let first = per_function.next().flatten();
    LlcFlags {
        triple: quoted_after("target triple = \""),
        cpu: quoted_after("\"target-cpu\"=\""),
        attrs: first.clone().filter(|_| per_function.all(|other| other == first)),
        ..LlcFlags::default()
    }
}

fn is_definition(line: &str) -> bool {
    line.trim_start().starts_with("define ")
}

/// A function's `define` line, then the attribute group that it names.
fn attribute_lines<'a>(ir: &'a str, definition: &'a str) -> impl Iterator<Item = &'a str> {
    let group = definition.split(' ').rfind(|word| word.starts_with('#'));
    let at = group.and_then(|group| ir.rfind(&format!("attributes {group} =")));
    [definition].into_iter().chain(at.and_then(|at| ir[at..].lines().next()))
}

/// The vector lengths in bits that the IR function `name` promises with `vscale_range`.
pub(crate) fn promised_vlens(ir: &str, name: &str) -> Option<RangeInclusive<u32>> {
    const BITS_PER_VSCALE: u32 = 64;
    let defines =
        |line: &&str| is_definition(line) && line.split(['@', '(']).any(|part| part.trim_matches('"') == name);
    let definition = ir.contains("vscale_range(").then(|| ir.lines().find(defines)).flatten()?;
    let range =
        attribute_lines(ir, definition).find_map(|line| line.split_once("vscale_range(")?.1.split(')').next())?;
    let (least, most) = range.split_once(',').unwrap_or((range, range));
    let bits = |text: &str| {
        Some(text.trim().parse::<u32>().ok().filter(|&vscale| vscale > 0)?.saturating_mul(BITS_PER_VSCALE))
    };
    Some(bits(least)?..=bits(most).unwrap_or(u32::MAX))
}
