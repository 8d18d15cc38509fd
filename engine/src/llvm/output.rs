//! Reads the functions that llc printed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Invocation, Llc, LlcPasses, Outcome, known};
use crate::ir;
use crate::mir::text::parse_document;
use crate::mir::{OUTLINED, Origin, Waits};
use crate::passes::transformations;
use crate::target::{Arch, Target};

/// What the functions in the output of one process have in common.
pub(super) struct Printed<'a> {
    pub target: Target,
    pub ir: Option<&'a Arc<ir::Module>>,
    pub origin: Origin,
    /// The documents by their names, among which are those of outlined functions.
    pub named: Option<&'a FxHashMap<String, &'a str>>,
}

impl Printed<'_> {
    pub fn read(&self, document: Option<&str>) -> Outcome {
        let Some(document) = document else {
            return Outcome::Unreadable("the function is missing from the output".into());
        };
        let mut function = match parse_document(document, self.target, self.ir) {
            Ok(function) => function,
            Err(error) => return Outcome::Unreadable(error.message().to_owned()),
        };
        function.origin = self.origin.clone();
        let whole = self.named.filter(|_| document.contains(OUTLINED)).and_then(|named| inlined(document, named));
        if let Some(mut whole) = whole.and_then(|text| parse_document(&text, self.target, self.ir).ok()) {
            whole.origin = Origin { holds_outlined_code: true, ..self.origin.clone() };
            function.origin.with_outlined_code = Some(Arc::new(whole));
        }
        Outcome::Output(Box::new(function))
    }
}

/// `document` with the instructions of an outlined function after each call to it. Such a function has one block.
fn inlined(document: &str, named: &FxHashMap<String, &str>) -> Option<String> {
    let mut lines = Vec::new();
    for line in document.lines() {
        lines.push(line);
        let mut words = line.split([' ', ',']).filter_map(|word| word.strip_prefix('@'));
        if let Some(callee) = words.find(|word| word.starts_with(OUTLINED)) {
            let block = named.get(callee)?.lines().skip_while(|line| !line.starts_with("  bb."));
            lines.extend(block.filter(|line| line.starts_with("    ") && !line.trim_start().starts_with("liveins:")));
        }
    }
    Some(lines.join("\n") + "\n")
}

impl Llc {
    /// What holds for every function that `invocation` prints.
    pub(super) fn origin(&self, target: Target, invocation: &Invocation) -> Origin {
        let waits = || {
            let pipeline = self.pipeline(target, &invocation.options).ok()?;
            let inserter = pipeline.position(known::WAITS_INSERTER)?;
            let (first, has_inserter) = match &invocation.passes {
                LlcPasses::RunPass(list) | LlcPasses::Passes(list) => (
                    transformations(list).map(|pass| pipeline.position(pass).unwrap_or(0)).min().unwrap_or(0),
                    list.contains(known::WAITS_INSERTER),
                ),
                LlcPasses::Range { start, stop } => {
                    let first = start.as_ref().and_then(|cut| pipeline.index(cut)).unwrap_or(0);
                    let end = stop.as_ref().map_or(Some(usize::MAX), |cut| pipeline.index(cut))?;
                    (first, (first..end).contains(&inserter))
                }
            };
            Some(match () {
                () if has_inserter => Waits::Inserted,
                () if first > inserter => Waits::Inherited,
                () => Waits::NotYet,
            })
        };
        let options = invocation.options.iter().map(|option| option.trim_start_matches('-'));
        Origin {
            waits: (target.arch() == Arch::Amdgpu).then(waits).flatten().unwrap_or_default(),
            fuses_freely: options
                .into_iter()
                .any(|option| ["fp-contract=fast", "enable-unsafe-fp-math"].contains(&option)),
            ..Origin::default()
        }
    }
}
