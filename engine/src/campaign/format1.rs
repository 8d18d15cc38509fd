//! Opens results of format 1, in which a cause is a sentence and a range of passes has another form.

use serde_json::{Value, json};

use super::{FOR_CAMPAIGNS, Finding};
use crate::llvm::{Abort, Death};
use crate::mir::Module;
use crate::oracle::{Cause, Failure, Kind, Rule, Verdict, compare_functions, judge};
use crate::verify::{Rules, verify};

/// The key as an object that can be changed. A damaged file fails later, when its values are read.
fn object<'v>(value: &'v mut Value, key: &str) -> Option<&'v mut serde_json::Map<String, Value>> {
    value.get_mut(key)?.as_object_mut()
}

pub(super) fn upgrade_summary(summary: &mut Value) {
    fn add_unchecked(counts: &mut Value) {
        let count = |key: &str| counts[key].as_u64().unwrap_or(0);
        let uncompared = count("changed").saturating_sub(count("changed_compared"));
        let unchecked = count("rejected").saturating_add(uncompared.min(count("inconclusive")));
        counts.as_object_mut().map(|counts| counts.insert("unchecked".into(), unchecked.into()));
    }
    summary["min_compared"] = FOR_CAMPAIGNS.into();
    add_unchecked(summary);
    summary["passes"].as_array_mut().into_iter().flatten().for_each(add_unchecked);
}

pub(super) fn upgrade_record(record: &mut Value) {
    let cause = &record["cause"];
    let edits: Vec<_> = cause["rewrite"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let sentence = cause["rule"].as_str().unwrap_or_default().to_owned()
        + if edits.is_empty() { "" } else { ": " }
        + &edits.join(", ");
    record["cause"] = json!({ "kind": cause["kind"], "rule": { "recorded": { "kind": cause["kind"], "sentence": sentence } }, "rewrite": [] });

    let Some(action) = object(record, "action") else { return };
    if let Some(pass) = action.get_mut("managers") {
        *pass = json!({ "passes": { "run-pass": pass }, "options": [] });
    } else if let Some(passes) = action.get_mut("llc") {
        let range = |ends: &Value, stop: &str| json!({ "range": { "start": { "before": ends[0] }, "stop": { stop: ends[1] } } });
        let through = passes.get("through").map(|ends| range(ends, "after"));
        let range = through.or(passes.get("up-to").map(|ends| range(ends, "before")));
        *passes = json!({ "passes": range.as_ref().unwrap_or(passes), "options": [] });
    }
}

/// Works out the cause of a finding that has only a sentence, from its files. It keeps its id.
pub(super) fn with_cause(mut finding: Finding) -> Finding {
    if let Rule::Recorded { sentence, .. } = &finding.record.cause.rule
        && let Some(cause) = recovered(&finding, sentence).filter(|cause| cause.kind == finding.record.kind)
    {
        finding.record.cause = cause;
    }
    finding
}

/// Format 1 is fixed, so its sentences can be relied on.
fn recovered(finding: &Finding, sentence: &str) -> Option<Cause> {
    let (record, case) = (&finding.record, finding.case().ok()?);
    // Its registers already have the names that they have in the input.
    let output = || {
        let ir = case.function.ir().map_or(String::new(), |ir| format!("--- |\n{}\n...\n", ir.text()));
        Module::parse(&(ir + finding.output.as_ref()?), case.function.file_target()).ok()?.functions.pop()
    };
    let (is_new_manager, sentence) =
        sentence.strip_prefix("new pass manager only: ").map_or((false, sentence), |rest| (true, rest));
    let otherwise = match (record.kind, sentence) {
        (Kind::Miscompile, _) => return Cause::of(&case, &compare_functions(&case, output()?)),
        (Kind::Verifier, _) if !record.detail.contains("Bad machine code") => {
            let output = output()?;
            let first = |rules| verify(&output, rules).into_iter().next();
            let rule = judge::rule_of(&first(Rules::Llvm).or_else(|| first(Rules::Strict))?);
            return Some(Cause::of_malformed(&rule, &case.function, &output));
        }
        (_, "the two pass managers print different code") => return Some(Rule::ManagersDiffer.into()),
        (Kind::Invariant, _) => return None,
        _ if record.llc.is_none() => return None,
        (_, "over its time limit") => Death::OutOfTime,
        (_, "over its memory limit") => Death::OutOfMemory,
        (_, "floods its output") => Death::Flood,
        // Where it had frames to name, it left the signal out.
        _ => Death::Signal(
            sentence.strip_prefix("signal: ").and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap_or(11),
        ),
    };
    let Abort { death, frames, .. } = Abort::from_log(&record.detail, otherwise);
    let rule = if is_new_manager { Rule::NewManager { death, frames } } else { Rule::Llc { death, frames } };
    Cause::of(&case, &Verdict { rewritten: output().map(Box::new), ..Verdict::without_output(Failure::new(rule, "")) })
}
