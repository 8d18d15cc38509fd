//! Memory and the ends of runs, through small scalar AMDGPU functions.

use crate::interp::memory::{Memory, Space};
use crate::interp::start::Start;
use crate::interp::{Equivalence, Settings, Stop, Symptom, refines};
use crate::mir::Function;
use crate::semantics::Word;
use crate::testing;

fn function(body: &str) -> Function {
    let body: String = body.lines().map(|line| format!("  {}\n", line.trim())).collect();
    testing::function(testing::amdgpu("gfx900", 22), &format!("bb.0:\n  liveins: $sgpr4, $vgpr0_vgpr1\n{body}"))
}

fn verdict(before: &str, after: &str) -> Result<Option<Symptom>, Stop> {
    match refines(&function(before), &function(after), &Settings::default()) {
        Equivalence::Refines => Ok(None),
        Equivalence::Differs(witness) => Ok(Some(witness.symptom)),
        Equivalence::Inconclusive(stop) => Err(stop),
    }
}

fn memory() -> Memory {
    Memory::new(Start::new(&Settings::default(), 0), Default::default())
}

const END: &str = "S_ENDPGM 0, implicit $sgpr4";

#[test]
fn an_access_may_straddle_cells() {
    let mut memory = memory();
    let neighbours = |memory: &Memory| [memory.load(Space::Global, 4, 2), memory.load(Space::Global, 10, 8)];
    let before = neighbours(&memory);
    let value = Word { bits: 0x1122_3344, undef: 0x0f00_00f0 };
    memory.store(Space::Global, 6, 4, value, None);
    assert_eq!((memory.load(Space::Global, 6, 4), neighbours(&memory)), (value, before));
    assert_ne!(memory.load(Space::Local, 6, 4), value);
}

#[test]
fn only_a_store_to_its_own_bytes_changes_invariant_memory() {
    for (address, changes) in [(5, false), (6, true), (17, true), (18, false)] {
        let mut memory = memory();
        memory.note_invariant(Space::Global, 6, 12);
        memory.store(Space::Global, address, 1, Word::known(0), None);
        assert_eq!(memory.invariant_changed(), changes, "{address}");
    }
}

#[test]
fn a_callee_rewrites_all_but_the_frame() {
    let mut memory = memory();
    [Space::Global, Space::Frame].into_iter().for_each(|space| memory.store(space, 0, 8, Word::known(7), None));
    memory.hand_to_callee(true);
    assert_ne!(memory.load(Space::Global, 0, 8), Word::known(7));
    assert_eq!((memory.load(Space::Frame, 0, 8), memory.observable().count()), (Word::known(7), 1));
}

#[test]
fn a_store_may_be_neither_added_nor_lost() {
    let storing = format!("GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0\n{END}");
    assert_eq!([verdict(END, &storing), verdict(&storing, END)], [const { Ok(Some(Symptom::Value)) }; 2]);
}

#[test]
fn a_load_may_be_lost_unless_it_is_volatile() {
    let loading = |kind| format!("$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0 :: ({kind} load (s32))\n{END}");
    assert_eq!(verdict(&loading(""), END), Ok(None));
    assert_eq!(verdict(&loading("volatile"), END), Ok(Some(Symptom::Volatile)));
}

#[test]
fn only_a_repeated_state_proves_an_endless_loop() {
    let spinning = |step| format!("$sgpr5 = S_MOV_B32 0\nbb.1:\n$sgpr5 = S_ADD_I32 $sgpr5, {step}\nS_BRANCH %bb.1");
    assert_eq!(verdict(END, &spinning(0)), Ok(Some(Symptom::EndlessLoop)));
    assert_eq!(verdict(END, &spinning(1)), Err(Stop::Output(Stop::StepLimit.into())));
    assert_eq!(verdict(&spinning(0), END), Err(Stop::StepLimit));
}

#[test]
fn falling_off_the_end_is_a_return_only_where_the_input_does_it() {
    let store = |value| format!("GLOBAL_STORE_DWORD $vgpr0_vgpr1, {value}, 0, 0");
    assert_eq!(verdict(&store("$vgpr0"), &store("$vgpr0")), Ok(None));
    assert_eq!(verdict(&store("$vgpr0"), &store("$vgpr1")), Ok(Some(Symptom::Value)));
    assert_eq!(verdict(END, "S_NOP 0"), Ok(Some(Symptom::Trap)));
}

#[test]
fn an_input_that_breaks_its_contract_or_shows_nothing_proves_nothing() {
    let misaligned = format!("$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 2, 0 :: (load (s32))\n{END}");
    let undecided = format!("S_CBRANCH_SCC1 %bb.1\nbb.1:\n{END}");
    for (before, why) in [("S_ENDPGM 0, implicit $sgpr9", Stop::NothingDefined), ("SI_RETURN", Stop::NothingObserved)] {
        assert_eq!(verdict(before, before), Err(why));
    }
    for before in [&misaligned, &undecided] {
        assert!(matches!(verdict(before, before), Err(Stop::Undefined(_))), "{before}");
    }
}
