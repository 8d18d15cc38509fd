//! Gives globals and constants addresses, from their names alone.

use std::ops::Range;

use crate::interp::env::mix;

/// Both are within reach of `LUI`.
const GLOBALS: Range<u64> = 0x2000_0000..0x6000_0000;
pub(super) const CONSTANT_POOL: Range<u64> = 0x6000_0000..0x7000_0000;
/// More than any symbol promises.
const ALIGNMENT: u64 = 0x1000;

/// An operand such as `target-flags(riscv-lo) @g + 4`.
pub(super) struct Symbol<'a> {
    flag: &'a str,
    pub name: &'a str,
    offset: i64,
}

impl<'a> Symbol<'a> {
    pub fn parse(text: &'a str) -> Symbol<'a> {
        let flagged = text.strip_prefix("target-flags(").and_then(|rest| rest.split_once(") "));
        let (flag, rest) = flagged.unwrap_or(("", text));
        // llc prints ` + 8` and reads `+8` too. A `-` with nothing before it is part of the name.
        let signed = |(separator, sign): (char, i64)| {
            let (name, digits) =
                rest.rsplit_once(separator).filter(|parts| sign > 0 || parts.0.ends_with([' ', '"']))?;
            Some((name.trim_end(), digits.trim().parse::<i64>().ok()?.wrapping_mul(sign)))
        };
        let (name, offset) = [('+', 1), ('-', -1)].into_iter().find_map(signed).unwrap_or((rest, 0));
        Symbol { flag, name, offset }
    }

    pub fn hash(&self) -> u64 {
        self.name.trim_start_matches(['@', '&']).trim_matches('"').bytes().fold(0, |hash, byte| mix(hash, byte.into()))
    }

    /// What the operand adds to its instruction's result. A pc-relative pair has it all in its first half.
    pub fn value(&self) -> Option<u64> {
        let zone = if self.name.starts_with("%const.") { CONSTANT_POOL } else { GLOBALS };
        let start = zone.start + self.hash() % (zone.end - zone.start) / ALIGNMENT * ALIGNMENT;
        let address = start.wrapping_add_signed(self.offset);
        let low = ((address << 52) as i64 >> 52) as u64;
        match self.flag {
            "riscv-pcrel-lo" => Some(0),
            _ if !self.name.starts_with(['@', '&']) && zone == GLOBALS => None,
            "" | "riscv-pcrel-hi" => Some(address),
            "riscv-hi" => Some(address.wrapping_sub(low)),
            "riscv-lo" => Some(low),
            _ => None,
        }
    }
}
