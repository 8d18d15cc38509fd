//! The ordered part of what a run observably did.

use crate::isa::Word;
use crate::mir::Inst;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    /// With a hash of the callee's name.
    Call(u64),
    VolatileLoad,
    VolatileStore,
    /// An `S_NOP` that reads registers.
    Probe,
    /// The function's return, or `S_ENDPGM`.
    Exit,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        match self {
            EventKind::Call(_) => "call",
            EventKind::VolatileLoad => "volatile load",
            EventKind::VolatileStore => "volatile store",
            EventKind::Probe => "S_NOP",
            EventKind::Exit => "exit",
        }
    }
}

/// What an observed value is. It must not depend on register names, which passes change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum What {
    /// The active lanes.
    Exec,
    /// The number of bytes accessed.
    Size,
    Address,
    Data,
    /// The register at this position among those that the instruction observes.
    Register(u16),
    RoundingMode,
    /// How many registers a return leaves changed that its caller relies on.
    Clobbered,
}

/// One value of an event. The two runs' values are matched by their slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub what: What,
    /// Which word of a wide value.
    pub part: u16,
    /// The lane or element, for a value that has them.
    pub lane: Option<u16>,
}

impl What {
    /// Whether the function computed it, as opposed to just not disturbing it.
    pub fn is_result(self) -> bool {
        !matches!(self, What::Exec | What::RoundingMode | What::Clobbered)
    }
}

impl From<What> for Slot {
    fn from(what: What) -> Slot {
        Slot { what, part: 0, lane: None }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.what {
            What::Exec => f.write_str("the active lanes")?,
            What::Size => f.write_str("the size in bytes")?,
            What::Address => f.write_str("the address")?,
            What::Data => f.write_str("the data")?,
            What::RoundingMode => f.write_str("the rounding mode")?,
            What::Clobbered => f.write_str("the number of callee-saved registers not restored")?,
            What::Register(position) => write!(f, "register operand {position}")?,
        }
        if self.part > 0 {
            write!(f, ", word {}", self.part)?;
        }
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

#[derive(Default)]
pub(super) struct Behaviour {
    /// Each with the index of its first value.
    events: Vec<(EventKind, Inst, usize)>,
    values: Vec<(Slot, Word)>,
}

pub(super) struct Event<'a> {
    pub kind: EventKind,
    pub inst: Inst,
    pub values: &'a [(Slot, Word)],
}

impl Behaviour {
    pub fn clear(&mut self) {
        self.events.clear();
        self.values.clear();
    }

    pub fn begin(&mut self, kind: EventKind, inst: Inst) {
        self.events.push((kind, inst, self.values.len()));
    }

    /// Adds a value to the latest event.
    pub fn observe(&mut self, slot: impl Into<Slot>, value: Word) {
        self.values.push((slot.into(), value));
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let ends = self.events.iter().skip(1).map(|event| event.2).chain([self.values.len()]);
        self.events.iter().zip(ends).map(|(&(kind, inst, start), end)| Event {
            kind,
            inst,
            values: &self.values[start..end],
        })
    }
}
