//! Loads and stores.

use super::Role::{Cache, Data, Dst, Frame, Gds, Offset, Old, Resource, SAddr, SOffset, Swizzle, VAddr};
use super::{Chips, Half, Kind, Role, Row};
use crate::semantics::AtomicOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    /// Global memory, once for the wave, into SGPRs.
    Scalar,
    Global,
    /// Taken to be global memory.
    Flat,
    Lds,
    /// Each lane's own stack.
    Scratch,
    /// The stack, or global memory without an index.
    Buffer,
    /// A VGPR or AGPR spill pseudo.
    Spill,
    /// The same for all lanes, active or not.
    WholeWaveSpill,
    /// An SGPR spill pseudo.
    ScalarSpill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Load,
    Store,
    /// An atomic read-modify-write, which may have a destination for the old value.
    Update(Update),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    With(AtomicOp),
    /// The new value and then the expected one: in `Data(0)` and `Data(1)`, or in the two halves of the first.
    CompareExchange,
}

/// The address is the sum of the operands [`VAddr`], [`SAddr`], [`SOffset`] and [`Offset`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub segment: Segment,
    pub direction: Direction,
    /// For a pair, the size of each.
    pub bytes: u8,
    /// Whether a load of one or two bytes sign-extends.
    pub signed: bool,
    /// The half of the register that a `D16` form uses.
    pub half: Option<Half>,
    /// For `DS_READ2` and `DS_WRITE2`: the bytes that each of the two offsets counts in.
    pub pair_stride: Option<u16>,
}

/// A size as LLVM names it for global and for LDS accesses, with its bytes, sign and half.
type Size = (&'static str, &'static str, u8, bool, Option<Half>);

const WHOLE_DWORDS: [Size; 4] = [
    ("DWORD", "B32", 4, false, None),
    ("DWORDX2", "B64", 8, false, None),
    ("DWORDX3", "B96", 12, false, None),
    ("DWORDX4", "B128", 16, false, None),
];

const SMALL_LOADS: [Size; 10] = [
    ("UBYTE", "U8", 1, false, None),
    ("SBYTE", "I8", 1, true, None),
    ("USHORT", "U16", 2, false, None),
    ("SSHORT", "I16", 2, true, None),
    ("UBYTE_D16", "U8_D16", 1, false, Some(Half::Low)),
    ("SBYTE_D16", "I8_D16", 1, true, Some(Half::Low)),
    ("SHORT_D16", "U16_D16", 2, false, Some(Half::Low)),
    ("UBYTE_D16_HI", "U8_D16_HI", 1, false, Some(Half::High)),
    ("SBYTE_D16_HI", "I8_D16_HI", 1, true, Some(Half::High)),
    ("SHORT_D16_HI", "U16_D16_HI", 2, false, Some(Half::High)),
];

const SMALL_STORES: [Size; 4] = [
    ("BYTE", "B8", 1, false, None),
    ("SHORT", "B16", 2, false, None),
    ("BYTE_D16_HI", "B8_D16_HI", 1, false, Some(Half::High)),
    ("SHORT_D16_HI", "B16_D16_HI", 2, false, Some(Half::High)),
];

/// One way to form an address. [`Old`] is there only for loads into a half.
struct Mode {
    segment: Segment,
    affixes: (&'static str, &'static str),
    chips: Chips,
    load: &'static [Role],
    store: &'static [Role],
}

const MODES: [Mode; 10] = [
    Mode {
        segment: Segment::Flat,
        affixes: ("FLAT", "_SADDR"),
        chips: Chips::empty(),
        load: &[Dst, SAddr, VAddr, Offset(0), Cache, Old],
        store: &[VAddr, Data(0), SAddr, Offset(0), Cache],
    },
    Mode {
        segment: Segment::Global,
        affixes: ("GLOBAL", ""),
        chips: Chips::all(),
        load: &[Dst, VAddr, Offset(0), Cache, Old],
        store: &[VAddr, Data(0), Offset(0), Cache],
    },
    Mode {
        segment: Segment::Global,
        affixes: ("GLOBAL", "_SADDR"),
        chips: Chips::all(),
        load: &[Dst, SAddr, VAddr, Offset(0), Cache, Old],
        store: &[VAddr, Data(0), SAddr, Offset(0), Cache],
    },
    Mode {
        segment: Segment::Flat,
        affixes: ("FLAT", ""),
        chips: Chips::all(),
        load: &[Dst, VAddr, Offset(0), Cache, Old],
        store: &[VAddr, Data(0), Offset(0), Cache],
    },
    Mode {
        segment: Segment::Scratch,
        affixes: ("SCRATCH", ""),
        chips: Chips::all(),
        load: &[Dst, VAddr, Offset(0), Cache, Old],
        store: &[Data(0), VAddr, Offset(0), Cache],
    },
    Mode {
        segment: Segment::Scratch,
        affixes: ("SCRATCH", "_SADDR"),
        chips: Chips::all(),
        load: &[Dst, SAddr, Offset(0), Cache, Old],
        store: &[Data(0), SAddr, Offset(0), Cache],
    },
    Mode {
        segment: Segment::Scratch,
        affixes: ("SCRATCH", "_SVS"),
        chips: Chips::GFX950.union(Chips::GFX11),
        load: &[Dst, VAddr, SAddr, Offset(0), Cache, Old],
        store: &[Data(0), VAddr, SAddr, Offset(0), Cache],
    },
    Mode {
        segment: Segment::Scratch,
        affixes: ("SCRATCH", "_ST"),
        chips: Chips::GFX950.union(Chips::RDNA),
        load: &[Dst, Offset(0), Cache, Old],
        store: &[Data(0), Offset(0), Cache],
    },
    Mode {
        segment: Segment::Buffer,
        affixes: ("BUFFER", "_OFFEN"),
        chips: Chips::all(),
        load: &[Dst, VAddr, Resource, SOffset, Offset(0), Cache, Swizzle, Old],
        store: &[Data(0), VAddr, Resource, SOffset, Offset(0), Cache, Swizzle],
    },
    Mode {
        segment: Segment::Buffer,
        affixes: ("BUFFER", "_OFFSET"),
        chips: Chips::all(),
        load: &[Dst, Resource, SOffset, Offset(0), Cache, Swizzle, Old],
        store: &[Data(0), Resource, SOffset, Offset(0), Cache, Swizzle],
    },
];

pub(super) fn plain(segment: Segment, direction: Direction, bytes: u8) -> Access {
    Access { segment, direction, bytes, signed: false, half: None, pair_stride: None }
}

fn row(name: String, access: Access, roles: &'static [Role]) -> Row {
    Row::new(name, Kind::Memory(access), roles)
}

pub(super) fn rows() -> Vec<Row> {
    let loads = WHOLE_DWORDS.iter().chain(&SMALL_LOADS).map(|size| (Direction::Load, size));
    let stores = WHOLE_DWORDS.iter().chain(&SMALL_STORES).map(|size| (Direction::Store, size));
    let mut rows: Vec<_> = loads.chain(stores).flat_map(|(direction, size)| vector(direction, size)).collect();
    rows.extend([pairs, scalar, spills].iter().flat_map(|rows| rows()));
    rows
}

fn vector(direction: Direction, &(size, lds_size, bytes, signed, half): &Size) -> Vec<Row> {
    let access = |segment| Access { signed, half, ..plain(segment, direction, bytes) };
    let is_load = direction == Direction::Load;
    let mut rows = Vec::new();
    for Mode { segment, affixes: (prefix, suffix), chips, load, store } in MODES {
        let (verb, roles) = if is_load { ("LOAD", load) } else { ("STORE", store) };
        let name = format!("{prefix}_{verb}_{size}{suffix}");
        if bytes <= 2 && half != Some(Half::High) {
            rows.push(row(format!("{name}_t16"), access(segment), roles).on(Chips::empty()));
        }
        if segment == Segment::Buffer {
            // gfx12's spelling, those that helper lanes skip, and the 64-bit addresses of gfx6 and gfx7.
            let others = [format!("_VBUFFER{suffix}"), format!("_VBUFFER{suffix}_exact"), format!("{suffix}_exact")]
                .into_iter()
                .chain(roles.contains(&VAddr).then(|| "_ADDR64".into()));
            let names = others.map(|other| format!("{prefix}_{verb}_{size}{other}"));
            rows.extend(names.map(|name| row(name, access(segment), roles).on(Chips::empty())));
        }
        rows.push(row(name, access(segment), roles).on(chips));
    }
    let (verb, roles): (_, &[_]) = match direction {
        Direction::Load => ("READ", &[Dst, VAddr, Offset(0), Gds, Old]),
        _ => ("WRITE", &[VAddr, Data(0), Offset(0), Gds]),
    };
    // Without `_gfx9` the opcode also reads `$m0`, which only older processors need.
    let plain_chips = if half.is_some() { Chips::all() } else { Chips::empty() };
    for (suffix, chips) in [("", plain_chips), ("_gfx9", Chips::all()), ("_t16", Chips::empty())] {
        rows.push(row(format!("DS_{verb}_{lds_size}{suffix}"), access(Segment::Lds), roles).on(chips));
    }
    rows
}

fn pairs() -> Vec<Row> {
    let mut rows = Vec::new();
    for (bytes, scale, stride) in [(4, "", 4), (8, "", 8), (4, "ST64", 256), (8, "ST64", 512)] {
        let pair = |direction| Access { pair_stride: Some(stride), ..plain(Segment::Lds, direction, bytes) };
        for (suffix, chips) in [("", Chips::empty()), ("_gfx9", Chips::all())] {
            let name = |verb| format!("DS_{verb}2{scale}_B{}{suffix}", 8 * bytes);
            let read = row(name("READ"), pair(Direction::Load), &[Dst, VAddr, Offset(0), Offset(1), Gds]);
            let write =
                row(name("WRITE"), pair(Direction::Store), &[VAddr, Data(0), Data(1), Offset(0), Offset(1), Gds]);
            rows.extend([read.on(chips), write.on(chips)]);
        }
    }
    rows
}

fn scalar() -> Vec<Row> {
    let modes: [(_, &[_]); 3] = [
        ("IMM", &[Dst, SAddr, Offset(0), Cache]),
        ("SGPR", &[Dst, SAddr, SOffset, Cache]),
        ("SGPR_IMM", &[Dst, SAddr, SOffset, Offset(0), Cache]),
    ];
    let mut rows = Vec::new();
    for (size, bytes) in [("", 4), ("X2", 8), ("X3", 12), ("X4", 16), ("X8", 32), ("X16", 64)] {
        // Only gfx12 has three dwords, and only gfx7 a literal offset.
        let chips = if bytes == 12 { Chips::empty() } else { Chips::all() };
        let access = plain(Segment::Scalar, Direction::Load, bytes);
        rows.push(row(format!("S_LOAD_DWORD{size}_IMM_ci"), access, modes[0].1).on(Chips::empty()));
        for (mode, roles) in modes {
            rows.extend(
                ["", "_ec"].map(|early| row(format!("S_LOAD_DWORD{size}_{mode}{early}"), access, roles).on(chips)),
            );
        }
    }
    let buffered: [(_, &[_]); 3] = [
        ("IMM", &[Dst, Resource, Offset(0), Cache]),
        ("SGPR", &[Dst, Resource, SOffset, Cache]),
        ("SGPR_IMM", &[Dst, Resource, SOffset, Offset(0), Cache]),
    ];
    let small = [("U8", 1, false), ("I8", 1, true), ("U16", 2, false), ("I16", 2, true)];
    let dwords = [("DWORD", 4), ("DWORDX2", 8), ("DWORDX3", 12), ("DWORDX4", 16), ("DWORDX8", 32), ("DWORDX16", 64)];
    let sizes = small.into_iter().flat_map(|size| [("S_LOAD", size, modes), ("S_BUFFER_LOAD", size, buffered)]);
    for (prefix, (size, bytes, signed), modes) in
        sizes.chain(dwords.map(|(size, bytes)| ("S_BUFFER_LOAD", (size, bytes, false), buffered)))
    {
        let access = Access { signed, ..plain(Segment::Scalar, Direction::Load, bytes) };
        for (mode, roles) in modes {
            rows.extend(
                ["", "_ec"]
                    .map(|early| row(format!("{prefix}_{size}_{mode}{early}"), access, roles).on(Chips::empty())),
            );
        }
    }
    rows
}

fn spills() -> Vec<Row> {
    let mut rows = Vec::new();
    for bytes in (4..=48).step_by(4).chain([2, 64, 128]) {
        for bank in ["S", "V", "A", "AV", "WWM_V", "WWM_AV"] {
            let (segment, save, restore): (_, &[_], &[_]) = match bank {
                "S" => (Segment::ScalarSpill, &[Data(0), Frame], &[Dst, Frame]),
                _ => (Segment::Spill, &[Data(0), Frame, SOffset, Offset(0)], &[Dst, Frame, SOffset, Offset(0)]),
            };
            let segment = if bank.starts_with("WWM") { Segment::WholeWaveSpill } else { segment };
            let (store, load) = (Direction::Store, Direction::Load);
            for (verb, direction, roles) in
                [("SAVE", store, save), ("CFI_SAVE", store, save), ("RESTORE", load, restore)]
            {
                let name = format!("SI_SPILL_{bank}{}_{verb}", 8 * u32::from(bytes));
                rows.push(row(name, plain(segment, direction, bytes), roles).on(Chips::empty()));
            }
        }
    }
    rows
}
