use super::*;
use crate::testing;

fn isas() -> impl Iterator<Item = &'static Isa> {
    let cpus = ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100"];
    let releases =
        cpus.into_iter().flat_map(|cpu| [(cpu, 19), (cpu, 22), (cpu, 23)]).filter(|&target| target != ("gfx950", 19));
    releases.map(|(cpu, llvm)| Isa::of(testing::amdgpu(cpu, llvm)))
}

#[test]
fn every_opcode_of_a_row_decodes() {
    for isa in isas() {
        for row in ROWS.iter().filter(|row| row.since <= isa.target.llvm()) {
            for name in ["", "_e32", "_e64", "_sdwa"].map(|suffix| format!("{}{suffix}", row.name)) {
                let decodes_here = |opcode| isa.decode(opcode).is_some_and(|form| std::ptr::eq(form.row, row));
                assert!(isa.target.opcode(&name).is_none_or(decodes_here), "{:?}: {name}", isa.target);
            }
        }
    }
}

#[test]
fn encodings_are_offered_only_where_they_exist() {
    let encodings = |cpu| {
        let isa = Isa::of(testing::amdgpu(cpu, 22));
        ["V_ADD_U32_e64", "V_ADD_CO_U32_e64"].map(|name| {
            let form = isa.decode(isa.target.opcode(name).unwrap()).unwrap();
            [Encoding::E32, Encoding::Sdwa].map(|encoding| isa.encoded(form, encoding).is_some())
        })
    };
    assert_eq!(encodings("gfx900"), [[true, true], [true, true]]);
    assert_eq!(encodings("gfx1030"), [[true, true], [false, false]]);
    assert_eq!(encodings("gfx1100"), [[true, false], [false, false]]);
}

#[test]
fn physical_registers_have_their_places() {
    for isa in isas() {
        let place = |name| isa.place(isa.target.reg(name).unwrap()).map(|at| (at.bank, at.first, at.dwords, at.half));
        assert_eq!(place("exec"), Some((Bank::Sgpr, Place::EXEC, 2, None)));
        assert_eq!(place("m0"), Some((Bank::Sgpr, Place::M0, 1, None)));
        assert_eq!(place("fp_reg"), Some((Bank::Sgpr, Place::UNASSIGNED_FP, 1, None)));
        assert_eq!(place("agpr3_agpr4_agpr5"), Some((Bank::Agpr, 3, 3, None)));
        assert_eq!(place("vgpr255_hi16"), Some((Bank::Vgpr, 255, 1, Some(Half::High))));
        assert_eq!(place("ttmp0"), None);
    }
}

#[test]
fn inline_constants_depend_on_the_width() {
    let widths = |value| [Ty::U16, Ty::U32, Ty::U64].map(|ty| ty.is_inline(value));
    assert_eq!([widths(64), widths(-16), widths(65), widths(-17)], [[true; 3], [true; 3], [false; 3], [false; 3]]);
    assert_eq!([widths(0xbf80_0000), widths(0xffff_ffff)], [[false, true, false]; 2]);
    assert!(Ty::F64.is_inline(4.0f64.to_bits() as i64));
}
