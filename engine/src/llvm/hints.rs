//! What a file's header says about it, apart from its RUN lines' commands.

use super::{LlcFlags, lit};
use crate::target::Arch;

/// How many comment lines are searched for a key.
const HEADER_LINES: usize = 32;

pub(crate) struct FileHints {
    /// Of the first llc command that has any.
    pub flags: LlcFlags,
    /// The release whose dialect the file is in, from a `# llc: 19` line. Of several, the last.
    pub llvm: Option<u32>,
    /// From a `# states: --seed N --vlen N` line.
    pub seed: Option<u64>,
    pub vlen: Option<u32>,
}

/// The value of a header line such as `# kind: crash`.
pub(crate) fn header_value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut comments = lit::comments(text).take(HEADER_LINES);
    comments.find_map(|(_, line)| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
}

/// The triple that the IR in `text` names, be it embedded in MIR or not.
pub(crate) fn triple_in_ir(text: &str) -> Option<String> {
    let lines = text.lines().take_while(|line| !line.starts_with("name:"));
    let mut rests =
        lines.filter_map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix("target triple"));
    Some(rests.next()?.split('"').nth(1)?.to_owned()).filter(|triple| !triple.is_empty())
}

/// The backend that the registers and opcodes in MIR belong to.
pub(crate) fn backend_in_mir(text: &str) -> Option<Arch> {
    let marks = [
        (Arch::Amdgpu, ["$exec", "$vgpr", "$sgpr", "S_ENDPGM", ":vgpr_", ":sreg_"]),
        (Arch::Riscv, ["PseudoRET", "PseudoV", "PseudoBR", ":gpr ", ":gprb", ":vr "]),
    ];
    marks.iter().find(|row| row.1.iter().any(|mark| text.contains(mark))).map(|row| row.0)
}

impl FileHints {
    pub fn of(text: &str) -> FileHints {
        let commands = lit::commands(text, lit::Features::default()).into_iter();
        let mut flags = commands
            .filter_map(|command| command.flags)
            .find(|flags| *flags != LlcFlags::default())
            .unwrap_or_default();
        flags.triple = flags.triple.or_else(|| triple_in_ir(text));
        let llvm =
            header_value(text, "llc").and_then(|list| list.split_whitespace().last()?.split('.').next()?.parse().ok());
        let state = |flag| header_value(text, "states")?.split_once(flag)?.1.split_whitespace().next();
        let seed = state("--seed ").and_then(|seed| seed.parse().ok());
        FileHints { flags, llvm, seed, vlen: state("--vlen ").and_then(|vlen| vlen.parse().ok()) }
    }
}
