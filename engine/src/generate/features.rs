//! Which features one function has, and how often it uses each.
//!
//! A backend lists its features with [`features!`]. Each function gets a random subset of them,
//! and the pass that is aimed at only changes the odds.

use std::marker::PhantomData;

use arbitrary::Unstructured;

use super::Choose;

/// Declares a backend's `Feature`. `Name = 20 in 35` has the rate 20 in 35% of the functions.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $rate:literal in $share:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl $crate::generate::features::FeatureList for Feature {
            const ALL: &[(Feature, $crate::generate::features::Odds)] =
                &[$((Feature::$name, $crate::generate::features::Odds { rate: $rate, share: $share }),)*];

            fn index(self) -> usize {
                self as usize
            }
        }
    };
}
pub(super) use features;

pub(super) trait FeatureList: Copy + 'static {
    /// In the order of [`FeatureList::index`].
    const ALL: &[(Self, Odds)];

    fn index(self) -> usize;
}

#[derive(Clone, Copy)]
pub(super) struct Odds {
    /// A weight among alternatives, or a percentage of the places where the feature can apply.
    pub rate: u32,
    /// The percentage of functions that have the feature at all.
    pub share: u32,
}

/// How a pass changes the odds of a feature that it reacts to.
#[derive(Clone, Copy)]
pub(super) enum Emphasis {
    /// In a quarter as many functions.
    Less,
    /// In at least this percentage of the functions.
    AtLeast(u32),
    /// In nearly all functions, at twice the rate.
    More,
    /// In at least three quarters of the functions, at three times the rate.
    Triple,
}

impl Emphasis {
    fn apply(self, Odds { rate, share }: Odds) -> Odds {
        match self {
            Emphasis::Less => Odds { rate, share: share / 4 },
            Emphasis::AtLeast(least) => Odds { rate, share: share.max(least) },
            Emphasis::More => Odds { rate: 2 * rate, share: 88 + share / 8 },
            Emphasis::Triple => Odds { rate: 3 * rate, share: share.max(75) },
        }
    }
}

/// Passes, by their names in LLVM 22, with the features that they react to. The last mention of a feature counts.
pub(super) type Aims<F> = [(&'static [&'static str], &'static [(Emphasis, &'static [F])])];

pub(super) struct Features<F> {
    /// By [`FeatureList::index`]; `None` for a feature that the function lacks.
    rates: Vec<Option<u32>>,
    list: PhantomData<F>,
}

impl<F: FeatureList> Features<F> {
    /// Draws a subset of the features that `is_possible` accepts. `vary` turns a feature's usual
    /// rate and a random number below 100 into its rate in this function.
    pub fn draw(
        aims: &Aims<F>,
        pass: &str,
        u: &mut Unstructured,
        is_possible: impl Fn(F) -> bool,
        vary: impl Fn(u32, u32) -> u32,
    ) -> Self {
        let mut emphases = vec![None; F::ALL.len()];
        for &(emphasis, features) in aims.iter().filter(|aim| aim.0.contains(&pass)).flat_map(|aim| aim.1) {
            features.iter().for_each(|feature| emphases[feature.index()] = Some(emphasis));
        }
        let rates = F::ALL.iter().zip(emphases).map(|(&(feature, usual), emphasis)| {
            let odds = emphasis.map_or(usual, |emphasis| emphasis.apply(usual));
            let level = is_possible(feature).then(|| u.below(100) as u32)?;
            (level + odds.share >= 100).then(|| vary(odds.rate, level))
        });
        Features { rates: rates.collect(), list: PhantomData }
    }

    pub fn has(&self, feature: F) -> bool {
        self.rates[feature.index()].is_some()
    }

    /// 0 for a feature that the function lacks.
    pub fn rate(&self, feature: F) -> u32 {
        self.rates[feature.index()].unwrap_or(0)
    }

    /// Every feature with its rate, for a weighted choice.
    pub fn weights(&self) -> impl Iterator<Item = (u32, F)> {
        F::ALL.iter().map(|&(feature, _)| (self.rate(feature), feature))
    }

    /// True `percent` times in 100 if the function has `feature`, else never.
    pub fn sometimes(&self, feature: F, percent: u32, u: &mut Unstructured) -> bool {
        self.has(feature) && u.chance(percent)
    }

    pub fn remove(&mut self, feature: F) {
        self.rates[feature.index()] = None;
    }

    /// Adds to the rate of `feature`, which the function then has.
    pub fn raise(&mut self, feature: F, amount: u32) {
        self.rates[feature.index()] = Some(self.rate(feature) + amount);
    }
}
