mod refusals;
mod scale;
mod scenarios;

use super::{Candidate, Choice, Region, Rematerializer};
use crate::mir::{Inst, VRegName};
use crate::testing;
use crate::verify::{self, Rules};

fn analyse(body: &str) -> Rematerializer {
    Rematerializer::new(testing::function(testing::amdgpu("gfx950", 22), body))
}

fn copy_all(_: Candidate) -> Choice {
    Choice::Copy
}

fn reuse(kept: &[Candidate]) -> impl Fn(Candidate) -> Choice {
    move |dependency| if kept.contains(&dependency) { Choice::Reuse } else { Choice::Copy }
}

impl Rematerializer {
    fn all_candidates<const N: usize>(&self) -> [Candidate; N] {
        self.candidates().collect::<Vec<_>>().try_into().unwrap()
    }

    fn all_regions<const N: usize>(&self) -> [Region; N] {
        self.regions().collect::<Vec<_>>().try_into().unwrap()
    }

    /// The candidate `%number`.
    fn numbered(&self, number: u32) -> Option<Candidate> {
        self.candidates().find(|&candidate| self.function[self.register(candidate)].name == VRegName::Number(number))
    }

    /// The first instruction whose text contains `text`.
    fn find(&self, text: &str) -> Inst {
        self.function.all_insts().find(|&inst| self.function.inst_text(inst).contains(text)).unwrap()
    }

    fn sizes(&self) -> Vec<usize> {
        self.regions().map(|region| self.insts(region).count()).collect()
    }

    fn user_counts<const N: usize>(&self, candidates: [Candidate; N]) -> [usize; N] {
        candidates.map(|candidate| self.users(candidate).len())
    }

    /// The origin, the region and the number of users.
    fn facts(&self, copy: Candidate) -> (Candidate, Region, usize) {
        (self.origin(copy), self.region_of(self.definition(copy).unwrap()).unwrap(), self.users(copy).len())
    }

    /// The function's text, once it has been found sound.
    fn verified(&mut self) -> String {
        self.update_live_intervals();
        assert_eq!(self.intervals.first_difference(&self.function), None);
        assert_eq!(verify::verify(&self.function, Rules::Strict), []);
        assert_eq!(verify::disconnected_registers(&self.function), []);
        self.function.to_string()
    }
}
