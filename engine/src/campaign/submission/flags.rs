//! Finds the fewest features and options with which llc still fails.

use crate::llvm::{LlcError, LlcFlags};
use crate::target::Arch;

/// Something that may be left out of a command.
#[derive(Clone, PartialEq)]
enum Part {
    Abi,
    Processor,
    Stop,
    Option(String),
    Feature(String),
}

/// `flags` without all that `fails` does not need. With `may_run_on`, that includes where llc stops.
pub(super) fn fewest(
    flags: &LlcFlags,
    may_run_on: bool,
    mut fails: impl FnMut(&LlcFlags) -> Result<bool, LlcError>,
) -> Result<LlcFlags, LlcError> {
    let is_given = |flag: &Option<String>| flag.as_ref().is_some_and(|value| !value.is_empty());
    // AMDGPU's default processor is none that anybody has.
    let is_riscv = flags.triple.as_deref().and_then(Arch::of_triple) == Some(Arch::Riscv);
    let single = [
        (Part::Stop, may_run_on && flags.stop.is_some()),
        (Part::Abi, is_given(&flags.abi)),
        (Part::Processor, is_riscv && is_given(&flags.cpu)),
    ];
    let mut parts: Vec<_> = single.into_iter().filter(|part| part.1).map(|part| part.0).collect();
    parts.extend(flags.options.iter().cloned().map(Part::Option));
    parts.extend(features(flags).map(|feature| Part::Feature(feature.into())));

    let (mut best, mut size) = (flags.clone(), parts.len());
    while size > 0 {
        let before = parts.len();
        for start in (0..parts.len()).step_by(size).rev() {
            let chunk = start..parts.len().min(start + size);
            let candidate = without(&best, &parts[chunk.clone()]);
            if fails(&candidate)? {
                best = candidate;
                parts.drain(chunk);
            }
        }
        // A part may have been needed only by one that went after it.
        size = if size == 1 { usize::from(parts.len() < before) } else { size / 2 };
    }
    Ok(best)
}

fn features(flags: &LlcFlags) -> impl Iterator<Item = &str> {
    flags.attrs.iter().flat_map(|attrs| attrs.split(',')).filter(|feature| !feature.is_empty())
}

fn without(flags: &LlcFlags, parts: &[Part]) -> LlcFlags {
    let stays = |part: Part| !parts.contains(&part);
    let features: Vec<_> = features(flags).filter(|&feature| stays(Part::Feature(feature.into()))).collect();
    LlcFlags {
        abi: flags.abi.clone().filter(|_| stays(Part::Abi)),
        cpu: flags.cpu.clone().filter(|_| stays(Part::Processor)),
        stop: flags.stop.clone().filter(|_| stays(Part::Stop)),
        attrs: Some(features.join(",")),
        options: flags.options.iter().filter(|&option| stays(Part::Option(option.clone()))).cloned().collect(),
        ..flags.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_stays() {
        let line = "-mtriple=riscv64 -mcpu=x -mattr=+v,+m,+d,+zba,+zbb -target-abi=lp64d -O1 -a -stop-after=p";
        let fails = |flags: &LlcFlags| {
            let words = flags.words().join(" ");
            Ok(words.contains("+zba") && words.contains("-O1") && (words.contains("+d") || !words.contains("lp64d")))
        };
        let fewest = |may_run_on| fewest(&LlcFlags::from_words(line.split(' ')), may_run_on, fails).unwrap().words();
        assert_eq!(fewest(true), ["-mtriple=riscv64", "-mattr=+zba", "-O1"]);
        assert_eq!(fewest(false), ["-mtriple=riscv64", "-mattr=+zba", "-O1", "-stop-after=p"]);
    }
}
