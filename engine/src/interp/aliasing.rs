//! Finds accesses that overlapped in a run although alias analysis may say that they cannot.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::access::Touch;
use super::memory::for_each_cell;
use super::start::Start;
use crate::ir::{Flags, Object};
use crate::mir::{Base, Function, Inst, MemOperand};

/// An instruction, whether it writes, and the bits of one cell that it touched.
type User = (Inst, bool, u64);

pub(super) fn is_violated(function: &Function, log: &[Touch], start: &Start) -> bool {
    let mut cells = FxHashMap::<_, SmallVec<[User; 2]>>::default();
    for touch in log {
        let Some(inst) = touch.inst.filter(|&inst| !function[inst].memory.is_empty()) else { continue };
        for_each_cell(touch.at.key(), touch.size.into(), |index, mask| {
            let (users, user) =
                (cells.entry((touch.at.space, index)).or_default(), (inst, touch.stored.is_some(), mask));
            if !users.contains(&user) {
                users.push(user);
            }
        });
    }
    let mut verdicts = FxHashMap::default();
    let mut conflict = |a: &User, b: &User| {
        let pairs = || function[a.0].memory.iter().flat_map(|x| function[b.0].memory.iter().map(move |y| (x, y)));
        let judge = || pairs().any(|(x, y)| are_apart(function, x, y, start));
        a.0 != b.0 && (a.1 || b.1) && a.2 & b.2 != 0 && *verdicts.entry((a.0, b.0)).or_insert_with(judge)
    };
    cells
        .values()
        .any(|users| (1..users.len()).any(|at| users[..at].iter().any(|earlier| conflict(earlier, &users[at]))))
}

/// Whether LLVM may conclude that two accesses do not alias.
fn are_apart(function: &Function, a: &MemOperand, b: &MemOperand, start: &Start) -> bool {
    let metadata = function.metadata(a).zip(function.metadata(b));
    if metadata.is_some_and(|(a, b)| a.aliasing.is_disjoint(&b.aliasing)) {
        return true;
    }
    let Some((x, y)) = function.pointer(a).zip(function.pointer(b)) else { return false };
    if [x, y].iter().any(|pointer| pointer.base == Base::Undefined) {
        return true;
    }
    let (ours, theirs) = (function.based_on(a), function.based_on(b));
    let pairs = || ours.iter().flat_map(|x| theirs.iter().map(move |y| (x, y)));
    let is_distinct = |(x, y): (&Object, &Object)| {
        x != y
            && (is_exclusive(function, x)
                || is_exclusive(function, y)
                || matches!((x, y), (Object::Global(_), Object::Global(_))))
    };
    // The IR may put two pointers into one object at a known distance. Code that computes both keeps that
    // distance, but not a test that takes both as inputs.
    let may_be_offsets = start.may_overlap_pointers() && x != y && (x.base == y.base || pairs().any(|(x, y)| x == y));
    may_be_offsets || (pairs().next().is_some() && pairs().all(is_distinct))
}

/// Whether only pointers that are based on `object` can reach it.
fn is_exclusive(function: &Function, object: &Object) -> bool {
    let parameter = match *object {
        Object::Alloca(_) => return true,
        Object::Argument(position) => function.signature().and_then(|signature| signature.parameters.get(position)),
        // The attribute may stand on the callee's declaration instead, and results seldom overlap anything.
        Object::Call(_) => return true,
        Object::Global(_) | Object::Unknown => None,
    };
    parameter.is_some_and(|parameter| parameter.attributes.has(Flags::NOALIAS) || parameter.attributes.by_val.is_some())
}

/// The accesses through `noalias` arguments. IR passes move them across calls, which machine passes never do.
pub(super) fn through_exclusive_arguments(function: &Function) -> FxHashSet<Inst> {
    let is_argument = |object: &Object| matches!(object, Object::Argument(_)) && is_exclusive(function, object);
    let is_through = |memory: &MemOperand| {
        let objects = function.based_on(memory);
        !objects.is_empty() && objects.iter().all(is_argument)
    };
    function.all_insts().filter(|&inst| function[inst].memory.iter().any(is_through)).collect()
}
