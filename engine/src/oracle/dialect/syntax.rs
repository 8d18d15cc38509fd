//! The YAML keys and the words of MIR's syntax that only some releases read.
//!
//! None of them changes what a function computes, so leaving one out is always a translation.

use std::ops::RangeInclusive;

use crate::mir::Function;
use crate::mir::text::{parse_document, split_documents};
use crate::target::Target;

type Releases = RangeInclusive<u32>;

const ALL: Releases = 0..=u32::MAX;

const fn since(release: u32) -> Releases {
    release..=u32::MAX
}

const FRAME: &str = "frameInfo";
const BACKEND: &str = "machineFunctionInfo";

/// The keys of a function, and those under two of its keys, with the releases that read them.
const KEYS: &[(&str, Releases, &str)] = &[
    (
        "",
        ALL,
        "name alignment exposesReturnsTwice legalized regBankSelected selected failedISel tracksRegLiveness hasWinCFI \
         callsEHReturn callsUnwindInit hasEHScopes hasEHFunclets isOutlined debugInstrRef failsVerification \
         tracksDebugUserValues registers liveins calleeSavedRegisters frameInfo fixedStack stack entry_values callSites \
         debugValueSubstitutions constants machineFunctionInfo jumpTable machineMetadataNodes body",
    ),
    ("", 0..=20, "hasEHCatchret"),
    ("", since(20), "noPhis isSSA noVRegs hasFakeUses calledGlobals"),
    ("", since(21), "hasEHContTarget"),
    ("", since(23), "prefetch-targets"),
    (
        FRAME,
        ALL,
        "isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint stackSize offsetAdjustment maxAlignment \
         adjustsStack hasCalls stackProtector functionContext maxCallFrameSize cvBytesOfCalleeSavedRegisters \
         hasOpaqueSPAdjustment hasVAStart hasMustTailInVarArgFunc hasTailCall localFrameSize savePoint restorePoint",
    ),
    (FRAME, since(19), "isCalleeSavedInfoValid"),
    (FRAME, since(23), "framePointerPolicy"),
    (
        BACKEND,
        ALL,
        "varArgsFrameIndex varArgsSaveSize explicitKernArgSize maxKernArgAlign ldsSize gdsSize dynLDSAlign \
         isEntryFunction isChainFunction memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs scratchRSrcReg \
         frameOffsetReg stackPtrOffsetReg bytesInStackArgArea returnsVoid argumentInfo psInputAddr psInputEnable mode \
         highBitsOf32BitAddress occupancy wwmReservedRegs scavengeFI vgprForAGPRCopy sgprForEXECCopy \
         longBranchReservedReg",
    ),
    (BACKEND, 0..=22, "noSignedZerosFPMath"),
    (BACKEND, since(20), "hasInitWholeWave maxMemoryClusterDWords spillPhysVGPRs"),
    (BACKEND, since(21), "dynamicVGPRBlockSize scratchReservedForDynamicVGPRs"),
    (BACKEND, since(22), "isWholeWaveFunction numKernargPreloadSGPRs numWaveDispatchSGPRs numWaveDispatchVGPRs"),
    (BACKEND, since(23), "minNumAGPRs"),
];

/// Flags of instructions and of memory operands, with the first release that reads each.
const FLAGS: &[(u32, &str)] = &[
    (19, "nneg"),
    (19, "disjoint"),
    (19, "nusw"),
    (20, "samesign"),
    (22, "inbounds"),
    (22, "\"amdgpu-cooperative\""),
    (23, "lr-split"),
    (23, "\"amdgpu-thread-private\""),
];

/// The first release with the CFI directives for registers that are saved in lanes or in pairs.
const FIRST_WITH_VECTOR_CFI: u32 = 23;
/// From this release on, `savePoint` and `restorePoint` are lists.
const FIRST_WITH_SEVERAL_SAVE_POINTS: u32 = 22;

/// Something in a line that a release does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unreadable<'a> {
    /// A key that other releases have.
    Key(&'a str),
    /// A key that no release known to us has.
    UnknownKey(&'a str),
    Flag(&'a str),
    Directive(&'a str),
}

/// Follows the lines of a file, and says what a release does not read in each.
pub(super) struct Scanner<'a> {
    llvm: u32,
    /// The latest key without indentation.
    parent: &'a str,
    /// The indentation of its children.
    depth: Option<usize>,
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.trim_start().split_once(':')?.0;
    let is_name = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    (is_name && key.starts_with(char::is_alphabetic)).then_some(key)
}

impl<'a> Scanner<'a> {
    pub fn new(llvm: u32) -> Self {
        Scanner { llvm, parent: "", depth: None }
    }

    pub fn scan(&mut self, line: &'a str) -> Option<Unreadable<'a>> {
        if line.starts_with("---") || line.starts_with("...") {
            self.parent = "";
            return None;
        }
        let depth = indentation(line);
        if depth > 0 && self.parent == "body" {
            return self.in_instruction(line.split(';').next()?);
        }
        let key = key_of(line)?;
        let parent = match self.parent {
            _ if depth == 0 => "",
            FRAME | BACKEND if *self.depth.get_or_insert(depth) == depth => self.parent,
            _ => return None,
        };
        if depth == 0 {
            (self.parent, self.depth) = (key, None);
        }
        match KEYS.iter().find(|row| row.0 == parent && row.2.split(' ').any(|known| known == key)) {
            Some(row) => (!row.1.contains(&self.llvm)).then_some(Unreadable::Key(key)),
            None => Some(Unreadable::UnknownKey(key)),
        }
    }

    fn in_instruction(&self, line: &'a str) -> Option<Unreadable<'a>> {
        let is_new_directive = |word: &str| word.starts_with("llvm_vector_") || word == "llvm_register_pair";
        line.split([' ', '(']).find_map(|word| match FLAGS.iter().find(|flag| flag.1 == word) {
            Some(flag) => (self.llvm < flag.0).then_some(Unreadable::Flag(word)),
            None => {
                (self.llvm < FIRST_WITH_VECTOR_CFI && is_new_directive(word)).then_some(Unreadable::Directive(word))
            }
        })
    }
}

/// `function` without what its release does not read. An LLVM that we do not know keeps the keys that we do not know.
pub(super) fn without_unreadable_parts(function: Function) -> Result<Function, String> {
    let (target, text) = (function.file_target(), function.to_string());
    let readable = respell_save_points(&readable_lines(&text, target), target.llvm())?;
    if readable == text {
        return Ok(function);
    }
    parse_document(split_documents(&readable).1[0], target, function.ir()).map_err(|error| error.message().to_owned())
}

fn readable_lines(text: &str, target: Target) -> String {
    let (mut scanner, mut readable) = (Scanner::new(target.llvm()), String::with_capacity(text.len()));
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        match scanner.scan(line) {
            Some(Unreadable::UnknownKey(_)) if !target.is_shipped_release() => readable.extend([line, "\n"]),
            None => readable.extend([line, "\n"]),
            Some(Unreadable::Key(_) | Unreadable::UnknownKey(_)) => {
                while lines.next_if(|next| indentation(next) > indentation(line)).is_some() {}
            }
            Some(Unreadable::Flag(_)) => {
                let unread = FLAGS.iter().filter(|flag| target.llvm() < flag.0);
                readable += &unread.fold(line.to_owned(), |line, flag| line.replace(&format!("{} ", flag.1), ""));
                readable.push('\n');
            }
            Some(Unreadable::Directive(_)) => {}
        }
    }
    readable
}

/// Writes shrink wrapping's blocks as one name or as a list, whichever release `llvm` reads.
fn respell_save_points(text: &str, llvm: u32) -> Result<String, String> {
    let (mut lines, mut respelled) = (text.lines().peekable(), String::with_capacity(text.len()));
    while let Some(line) = lines.next() {
        let Some(key) = key_of(line).filter(|key| ["savePoint", "restorePoint"].contains(key)) else {
            respelled.extend([line, "\n"]);
            continue;
        };
        let children = std::iter::from_fn(|| lines.next_if(|next| indentation(next) > indentation(line)));
        let value: String = [line].into_iter().chain(children).collect();
        let blocks: Vec<_> = value.split(['\'', '"', ' ']).filter(|word| word.starts_with("%bb.")).collect();
        let indent = &line[..indentation(line)];
        match blocks[..] {
            [] => {}
            _ if llvm >= FIRST_WITH_SEVERAL_SAVE_POINTS => {
                respelled += &format!("{indent}{key}:\n");
                respelled.extend(blocks.iter().map(|block| format!("{indent}  - point: '{block}'\n")));
            }
            [block] => respelled += &format!("{indent}{key}: '{block}'\n"),
            _ => return Err(format!("LLVM {llvm} has only one `{key}`")),
        }
    }
    Ok(respelled)
}
