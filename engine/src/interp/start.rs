//! Start states, from which every value that a function does not compute is derived.

/// Hashes two numbers into one. It defines every seed-derived value, so stored witnesses depend on it.
#[inline]
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let fold = |x: u64, y: u64| {
        let product = u128::from(x) * u128::from(y);
        (product >> 64) as u64 ^ product as u64
    };
    fold(fold(a ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ b, 0xd134_2543_de82_ef95)
}

/// One start state. All that a function can read is a function of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub seed: u64,
    /// Counts the states of one comparison, so that the first few can be of different kinds.
    pub index: u32,
    /// Whether the hardware takes none of the liberties that its specification allows, no other thread writes,
    /// and callees leave the stack alone. Such a run can be repeated in an emulator.
    pub is_plain: bool,
}

impl Start {
    pub fn new(settings: &super::Settings, index: u32) -> Start {
        Start { seed: mix(settings.seed, index.into()), index, is_plain: false }
    }

    /// Uniform bits for `key`.
    pub fn random(&self, key: u64) -> u64 {
        mix(self.seed, key)
    }

    /// Whether the hardware takes the liberty that `key` stands for. It does in one state of three.
    pub fn takes_liberty(&self, key: u64) -> bool {
        !self.is_plain && self.index > 0 && self.random(key).is_multiple_of(3)
    }

    /// Whether a load that the reference does not justify traps. In the earlier states it gives a value, which
    /// says more about a wrong address.
    pub fn looks_for_faults(&self) -> bool {
        self.index >= 3
    }

    /// Whether a callee rewrites memory.
    pub fn has_writing_callees(&self) -> bool {
        self.index % 2 == 1
    }

    /// Whether different pointers may have been made to overlap on purpose.
    pub fn may_overlap_pointers(&self) -> bool {
        self.index % 4 >= 2
    }

    /// A value of `width` bits for `key`: a small count, a boundary value, or uniform bits.
    pub fn value(&self, key: u64, width: u32) -> u64 {
        let (choice, bits) = (self.random(!key), self.random(key));
        let value = match choice % 8 {
            0..=2 => bits % 9,
            3 => bits % 70,
            4 => {
                let edge = 1u64 << ([8, 16, 32, width][(bits % 4) as usize].min(width) - 1);
                [edge, edge - 1, edge.wrapping_neg(), edge << 1, (edge << 1).wrapping_sub(1), u64::MAX]
                    [(bits >> 8) as usize % 6]
            }
            _ => bits,
        };
        value & crate::semantics::low_bits(width)
    }
}

pub(super) fn hash_of(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash, byte.into()))
}
