//! Choices that cannot fail. Zero bytes, and the end of the input, give the first and plainest option.

use arbitrary::Unstructured;

pub(crate) trait Choose {
    /// A number below `bound`, or 0 if there is none.
    fn below(&mut self, bound: usize) -> usize;

    /// 64 uniform bits.
    fn bits(&mut self) -> u64;

    /// A number from `low` to `high`, both included.
    fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    /// True `percent` times in 100.
    fn chance(&mut self, percent: u32) -> bool {
        self.below(100) + percent as usize >= 100
    }

    /// One of `options`, which must not be empty.
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// One of `options`, if there are any.
    fn pick_any<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.below(options.len())).copied()
    }

    /// One of the `options` that pass `test`.
    fn pick_where<T: Copy>(&mut self, options: &[T], test: impl Fn(&T) -> bool) -> Option<T> {
        let mut passing = options.iter().filter(|option| test(option));
        let count = passing.clone().count();
        passing.nth(self.below(count)).copied()
    }

    /// One of `options`, as likely as its weight; `None` if all weigh nothing.
    fn weighted<T: Copy>(&mut self, options: &[(u32, T)]) -> Option<T> {
        let mut left = self.below(options.iter().map(|option| option.0 as usize).sum());
        options.iter().find_map(|&(weight, option)| match left.checked_sub(weight as usize) {
            Some(rest) => {
                left = rest;
                None
            }
            None => Some(option),
        })
    }
}

impl Choose for Unstructured<'_> {
    fn below(&mut self, bound: usize) -> usize {
        // Scaling, not a remainder: smaller bytes give smaller choices, which is how cases shrink.
        match bound {
            0 | 1 => 0,
            2..=128 => (usize::from(self.arbitrary::<u8>().unwrap_or(0)) * bound) >> 8,
            129..=0x8000 => (usize::from(self.arbitrary::<u16>().unwrap_or(0)) * bound) >> 16,
            _ => ((u128::from(self.bits()) * bound as u128) >> 64) as usize,
        }
    }

    fn bits(&mut self) -> u64 {
        self.arbitrary().unwrap_or(0)
    }
}
