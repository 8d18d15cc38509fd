//! Finds races between lanes. Lanes are threads, so passes may reorder what only another lane could notice.

use rustc_hash::FxHashMap;

use crate::interp::memory::Space;

/// Lanes mostly keep to their own pages of this size, and then no byte needs a look.
const PAGE: u64 = 256;

#[derive(Clone, Copy)]
struct Access {
    space: Space,
    address: u64,
    bytes: u8,
    lane: u8,
    is_write: bool,
}

/// Who has touched a page or a byte.
#[derive(Clone, Copy)]
struct Touched {
    first_lane: u8,
    is_shared: bool,
    is_written: bool,
}

#[derive(Default)]
pub(super) struct Accesses {
    log: Vec<Access>,
    touched: FxHashMap<(Space, u64), Touched>,
}

impl Accesses {
    pub fn clear(&mut self) {
        self.log.clear();
    }

    pub fn record(&mut self, space: Space, address: u64, bytes: u32, lane: u8, is_write: bool) {
        self.log.push(Access { space, address, bytes: bytes as u8, lane, is_write });
    }

    /// Whether one lane wrote a byte that another touched.
    pub fn have_race(&mut self) -> bool {
        let common_alignment = self.log.iter().fold(PAGE, |all, access| all | access.address | u64::from(access.bytes));
        self.log.iter().any(|access| access.is_write)
            && [PAGE.ilog2(), common_alignment.trailing_zeros()]
                .into_iter()
                .all(|shift| self.shares_written_unit(shift))
    }

    /// For units of `1 << shift` bytes.
    fn shares_written_unit(&mut self, shift: u32) -> bool {
        self.touched.clear();
        self.log.iter().any(|access| {
            let last = access.address.saturating_add(u64::from(access.bytes) - 1);
            (access.address >> shift..=last >> shift).any(|unit| {
                let fresh = Touched { first_lane: access.lane, is_shared: false, is_written: false };
                let touched = self.touched.entry((access.space, unit)).or_insert(fresh);
                touched.is_shared |= touched.first_lane != access.lane;
                touched.is_written |= access.is_write;
                touched.is_shared && touched.is_written
            })
        })
    }
}
