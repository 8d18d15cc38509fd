//! The ordered part of what a run observably did.

use crate::mir::Inst;
use crate::semantics::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    /// With a hash of the callee's name.
    Call(u64),
    /// Or an atomic one, as for the next.
    VolatileLoad,
    VolatileStore,
    /// A point at which other threads may see and change memory.
    Fence,
    /// An `S_NOP` that reads registers.
    Probe,
    /// Inline assembly, or an uninterpreted instruction with an effect, with a hash of what it is.
    Effect(u64),
    /// The function's return, or `S_ENDPGM`.
    Exit,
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
    /// Which physical register that is.
    Name(u16),
    /// A stack object that a callee can read, counted in the order in which they escape. A part is an offset in it.
    Object(u32),
    /// Whether that object is on the stack, clear of the others that the callee can read.
    Placement(u32),
    /// Whether it is as aligned as its frame says.
    Alignment(u32),
    /// How far an argument points into such an object. A part counts those of one call.
    Offset(u32),
    RoundingMode,
    ExceptionFlags,
    /// Whether the stack pointer is aligned as the ABI says.
    StackAlignment,
    /// Whether the stack has been touched often enough on the way to the stack pointer.
    StackProbes,
    /// The [`Order`](super::atomics::Order) of an atomic access or a fence.
    Ordering,
    /// A hash of the uninterpreted stores, in any order.
    Effects,
}

/// One value of an event. The two runs' values are matched by their slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub what: What,
    /// Which word of a wide value.
    pub part: u32,
    /// The lane or element, for a value that has them.
    pub lane: Option<u16>,
}

impl What {
    /// Whether the function computed it, as opposed to just not disturbing it.
    pub fn is_result(self) -> bool {
        !matches!(self, What::Exec | What::Name(_)) && !self.is_mode()
    }

    /// Whether it is a part of the processor's state that a calling convention prescribes.
    pub fn is_mode(self) -> bool {
        matches!(self, What::RoundingMode | What::ExceptionFlags | What::StackAlignment | What::StackProbes)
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
            What::ExceptionFlags => f.write_str("the floating-point exception flags")?,
            What::StackAlignment => f.write_str("the alignment of the stack pointer")?,
            What::StackProbes => f.write_str("the probing of the stack")?,
            What::Ordering => f.write_str("the memory ordering")?,
            What::Effects => f.write_str("what is stored by unmodelled instructions or to undefined addresses")?,
            What::Name(position) => write!(f, "the choice of register operand {position}")?,
            What::Object(number) => {
                write!(f, "offset {} in stack object {number} that the callee can read", self.part)?
            }
            What::Placement(number) => write!(f, "whether escaped stack object {number} has a place of its own")?,
            What::Alignment(number) => write!(f, "the alignment of escaped stack object {number}")?,
            What::Offset(number) => write!(f, "the offset of an argument into escaped stack object {number}")?,
            What::Register(position) => write!(f, "register operand {position}")?,
        }
        if self.part > 0 && !matches!(self.what, What::Object(_) | What::Offset(_)) {
            write!(f, ", word {}", self.part)?;
        }
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

#[derive(Clone, Copy)]
struct Record {
    kind: EventKind,
    inst: Option<Inst>,
    is_optional: bool,
    first_value: usize,
}

#[derive(Default)]
pub(super) struct Behaviour {
    events: Vec<Record>,
    values: Vec<(Slot, Word)>,
}

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub kind: EventKind,
    /// `None` for the end of an empty block.
    pub inst: Option<Inst>,
    /// An access that may or may not be volatile. It can stand for a volatile one, but needs no counterpart.
    pub is_optional: bool,
    pub values: &'a [(Slot, Word)],
}

impl Event<'_> {
    pub fn name(self) -> &'static str {
        let is_atomic = self.values.iter().any(|value| value.0.what == What::Ordering);
        match self.kind {
            EventKind::Call(_) => "call",
            EventKind::VolatileLoad if is_atomic => "atomic load",
            EventKind::VolatileStore if is_atomic => "atomic store",
            EventKind::VolatileLoad => "volatile load",
            EventKind::VolatileStore => "volatile store",
            EventKind::Fence => "fence",
            EventKind::Probe => "S_NOP",
            EventKind::Effect(_) => "side effect",
            EventKind::Exit => "exit",
        }
    }
}

impl Behaviour {
    pub fn clear(&mut self) {
        self.events.clear();
        self.values.clear();
    }

    pub fn begin(&mut self, kind: EventKind, inst: Option<Inst>) {
        self.events.push(Record { kind, inst, is_optional: false, first_value: self.values.len() });
    }

    pub fn make_optional(&mut self) {
        self.events.last_mut().into_iter().for_each(|event| event.is_optional = true);
    }

    /// Adds a value to the latest event.
    #[inline]
    pub fn observe(&mut self, slot: impl Into<Slot>, value: Word) {
        self.values.push((slot.into(), value));
    }

    /// A loop that calls, or that shows wide registers in every lane, would use gigabytes before it had spent its steps.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.values.len() > 1 << 20 || self.events.len() > 1 << 16
    }

    /// The values of the latest event.
    pub fn latest(&self) -> &[(Slot, Word)] {
        &self.values[self.events.last().map_or(0, |event| event.first_value)..]
    }

    pub fn event(&self, index: usize) -> Event<'_> {
        let Record { kind, inst, is_optional, first_value } = self.events[index];
        let end = self.events.get(index + 1).map_or(self.values.len(), |next| next.first_value);
        Event { kind, inst, is_optional, values: &self.values[first_value..end] }
    }

    /// The first event from `index` on that is not optional. A finished run ends with one, its exit.
    pub fn next_required(&self, index: usize) -> usize {
        index + self.events[index..].iter().take_while(|event| event.is_optional).count()
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        (0..self.events.len()).map(|index| self.event(index))
    }

    /// Makes each value undefined that `other` contradicts. Fails if the two differ in more than values.
    pub fn keep_common(&mut self, other: &Behaviour) -> Option<()> {
        let shape = |event: &Record| (event.kind, event.first_value);
        let is_alike = self.events.iter().map(shape).eq(other.events.iter().map(shape));
        (is_alike && self.values.len() == other.values.len()).then_some(())?;
        for (ours, theirs) in self.values.iter_mut().zip(&other.values) {
            (ours.0 == theirs.0).then_some(())?;
            ours.1 = ours.1.undefined_if(ours.1.is_contradicted_by(theirs.1));
        }
        Some(())
    }
}
