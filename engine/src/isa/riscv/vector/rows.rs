//! The vector table.

use super::row::VectorMeaning::{self, Map};
use super::row::{Addressing, Form, Kind, Masking, Number, Offer, Role, VectorFamily, Width};
use crate::isa::riscv::{Cond, FixedOp, FloatOp, Fused, ImmRange, IntOp, Op, Rounding, Sew, UnaryOp};

const VXI: &[Form] = &[Form::Vector, Form::Scalar, Form::Imm];
const VX: &[Form] = &[Form::Vector, Form::Scalar];
const XI: &[Form] = &[Form::Scalar, Form::Imm];
const V: &[Form] = &[Form::Vector];
const X: &[Form] = &[Form::Scalar];

const GROUP: Role = Role::of(Kind::Group);
const VARYING: Role = Role::of(Kind::Varying);
const FIRST: Role = Role::of(Kind::First);
const MASK: Role = Role::of(Kind::Mask);
const SCALAR: Role = Role::of(Kind::Scalar);
const SELECTOR: Role = Role::of(Kind::Selector);
const POSITION: Role = Role::of(Kind::Position);
const ADDRESS: Role = Role::of(Kind::Address);
const WIDE: Role = GROUP.scaled(1);
const FLOATS: Role = GROUP.read_as(Number::Float);
const VARYING_FLOAT: Role = VARYING.read_as(Number::Float);

impl Role {
    const fn of(kind: Kind) -> Role {
        Role { kind, width: Width::Scaled(0), number: Number::Unsigned }
    }

    const fn scaled(self, log2: i8) -> Role {
        Role { width: Width::Scaled(log2), ..self }
    }

    const fn read_as(self, number: Number) -> Role {
        Role { number, ..self }
    }
}

impl VectorFamily {
    fn masking(&mut self, masking: Masking) -> &mut Self {
        self.masking = masking;
        self
    }

    fn rounding(&mut self, rounding: Rounding) -> &mut Self {
        self.rounding = rounding;
        self
    }

    fn unsigned_immediate(&mut self) -> &mut Self {
        self.immediate = ImmRange::unsigned(5);
        self
    }
}

struct Table(Vec<VectorFamily>);

impl Table {
    /// Adds a family that may be masked, does not round, and takes signed immediates.
    fn row(
        &mut self,
        name: impl Into<String>,
        forms: &'static [Form],
        meaning: VectorMeaning,
        result: impl Into<Option<Role>>,
        sources: &[Role],
    ) -> &mut VectorFamily {
        let index = self.0.len();
        self.0.push(VectorFamily {
            index,
            name: name.into(),
            meaning,
            forms,
            masking: Masking::Optional,
            rounding: Rounding::None,
            offer: Offer::Always,
            immediate: ImmRange::signed(5),
            result: result.into(),
            sources: sources.into(),
        });
        &mut self.0[index]
    }
}

pub(super) fn all() -> Vec<VectorFamily> {
    let mut table = Table(Vec::new());
    for part in [arithmetic, widening, masks, permutations, reductions, memory, fixed_point, floats, conversions] {
        part(&mut table);
    }
    bit_manipulation(&mut table);
    unoffered(&mut table);
    table.0
}

/// The suffix of a mnemonic, and how that variant reads its sources.
const SIGNS: [(&str, Number); 2] = [("", Number::Signed), ("U", Number::Unsigned)];

fn fused(addend: u8, negate_product: bool, negate_addend: bool) -> Fused {
    Fused { addend, negate_product, negate_addend }
}

fn arithmetic(table: &mut Table) {
    use IntOp::*;
    #[rustfmt::skip]
    let binary = [
        ("VADD", VXI, Add), ("VSUB", VX, Sub), ("VRSUB", XI, ReverseSub),
        ("VAND", VXI, And), ("VOR", VXI, Or), ("VXOR", VXI, Xor),
        ("VMIN", VX, Min), ("VMAX", VX, Max), ("VMINU", VX, MinU), ("VMAXU", VX, MaxU),
        ("VMUL", VX, Mul), ("VMULH", VX, MulH), ("VMULHU", VX, MulHU), ("VMULHSU", VX, MulHSU),
        ("VDIV", VX, Div), ("VDIVU", VX, DivU), ("VREM", VX, Rem), ("VREMU", VX, RemU),
    ];
    for (name, forms, op) in binary {
        table.row(format!("{name}_V*"), forms, Map(Op::Int(op)), GROUP, &[GROUP, VARYING]);
    }
    for (name, op) in [("VSLL_V*", Shl), ("VSRL_V*", Srl), ("VSRA_V*", Sra)] {
        table.row(name, VXI, Map(Op::Int(op)), GROUP, &[GROUP, VARYING]).unsigned_immediate();
    }
    for (name, addend, negate) in [("VMACC", 0, false), ("VNMSAC", 0, true), ("VMADD", 2, false), ("VNMSUB", 2, true)] {
        let op = Op::MultiplyAdd(fused(addend, negate, false));
        table.row(format!("{name}_V*"), VX, Map(op), GROUP, &[GROUP, VARYING, GROUP]);
    }
    for (name, forms, subtract) in [("ADC", VXI, false), ("SBC", VX, true)] {
        let (value, carry) = (Map(Op::Carry { subtract, out: false }), Map(Op::Carry { subtract, out: true }));
        table.row(format!("V{name}_V*M"), forms, value, GROUP, &[GROUP, VARYING]).masking(Masking::Input);
        table.row(format!("VM{name}_V*M"), forms, carry, MASK, &[GROUP, VARYING]).masking(Masking::Input);
        table.row(format!("VM{name}_V*"), forms, carry, MASK, &[GROUP, VARYING]).masking(Masking::Never);
    }
    table.row("VMERGE_V*M", VXI, Map(Op::Merge), GROUP, &[GROUP, VARYING]).masking(Masking::Input);
    table.row("VMV_V_*", VXI, Map(Op::Move), GROUP, &[VARYING]).masking(Masking::Never);
}

fn widening(table: &mut Table) {
    use Number::{Signed, Unsigned};
    for (sign, number) in SIGNS {
        let (group, varying) = (GROUP.read_as(number), VARYING.read_as(number));
        for (name, op) in [("VWADD", IntOp::Add), ("VWSUB", IntOp::Sub)] {
            table.row(format!("{name}{sign}_V*"), VX, Map(Op::Int(op)), WIDE, &[group, varying]);
            table.row(format!("{name}{sign}_W*"), VX, Map(Op::Int(op)), WIDE, &[WIDE, varying]);
        }
    }
    for (sign, first, second) in [("", Signed, Signed), ("U", Unsigned, Unsigned), ("SU", Signed, Unsigned)] {
        let sources = [GROUP.read_as(first), VARYING.read_as(second)];
        table.row(format!("VWMUL{sign}_V*"), VX, Map(Op::Int(IntOp::Mul)), WIDE, &sources);
    }
    #[rustfmt::skip]
    let accumulating = [
        ("VWMACC_V*", VX, Signed, Signed), ("VWMACCU_V*", VX, Unsigned, Unsigned),
        ("VWMACCSU_V*", VX, Signed, Unsigned), ("VWMACCUS_V*", X, Unsigned, Signed),
    ];
    for (name, forms, first, second) in accumulating {
        let sources = [WIDE, VARYING.read_as(first), GROUP.read_as(second)];
        table.row(name, forms, Map(Op::MultiplyAdd(fused(0, false, false))), WIDE, &sources);
    }
    for (name, op) in [("VNSRL_W*", IntOp::Srl), ("VNSRA_W*", IntOp::Sra)] {
        table.row(name, VXI, Map(Op::Int(op)), GROUP, &[WIDE, VARYING]).unsigned_immediate();
    }
    for (name, number) in [("VSEXT", Signed), ("VZEXT", Unsigned)] {
        for log2 in 1..=3 {
            table.row(
                format!("{name}_VF{}", 1 << log2),
                V,
                Map(Op::Move),
                GROUP,
                &[GROUP.scaled(-log2).read_as(number)],
            );
        }
    }
}

fn masks(table: &mut Table) {
    use IntOp::*;
    #[rustfmt::skip]
    let compares = [
        ("EQ", VXI, Cond::Eq), ("NE", VXI, Cond::Ne), ("LT", VX, Cond::Lt), ("LTU", VX, Cond::LtU),
        ("LE", VXI, Cond::Le), ("LEU", VXI, Cond::LeU), ("GT", XI, Cond::Gt), ("GTU", XI, Cond::GtU),
    ];
    for (name, forms, cond) in compares {
        table.row(format!("VMS{name}_V*"), forms, Map(Op::Compare(cond)), MASK, &[GROUP, VARYING]);
    }
    #[rustfmt::skip]
    let logic = [
        ("AND", And), ("NAND", Nand), ("ANDN", AndNot), ("XOR", Xor),
        ("OR", Or), ("NOR", Nor), ("ORN", OrNot), ("XNOR", Xnor),
    ];
    for (name, op) in logic {
        table.row(format!("VM{name}_MM"), V, Map(Op::Int(op)), MASK, &[MASK, MASK]).masking(Masking::Never);
    }
    for (name, value) in [("VMSET_M", true), ("VMCLR_M", false)] {
        table.row(name, V, VectorMeaning::Fill(value), MASK, &[]).masking(Masking::Never);
    }
    for (name, before, at) in [("VMSBF_M", true, false), ("VMSIF_M", true, true), ("VMSOF_M", false, true)] {
        table.row(name, V, VectorMeaning::MarkFirst { before, at }, MASK, &[MASK]);
    }
    table.row("VCPOP_M", V, VectorMeaning::Count, POSITION, &[MASK]);
    table.row("VFIRST_M", V, VectorMeaning::FindFirst, POSITION, &[MASK]);
    table.row("VIOTA_M", V, VectorMeaning::Iota, GROUP, &[MASK]);
    table.row("VID_V", V, VectorMeaning::Index, GROUP, &[]);
}

fn permutations(table: &mut Table) {
    use VectorMeaning::*;
    table.row("VSLIDEUP_V*", XI, SlideUp, GROUP, &[GROUP, SELECTOR]).unsigned_immediate();
    table.row("VSLIDEDOWN_V*", XI, SlideDown, GROUP, &[GROUP, SELECTOR]).unsigned_immediate();
    table.row("VRGATHER_V*", VXI, Gather, GROUP, &[GROUP, SELECTOR]).unsigned_immediate();
    table.row("VRGATHEREI16_VV", V, Gather, GROUP, &[GROUP, Role { width: Width::Fixed(Sew::E16), ..GROUP }]);
    table.row("VCOMPRESS_VM", V, Compress, GROUP, &[GROUP, MASK]).masking(Masking::Never);
    for (prefix, number) in [("V", Number::Signed), ("VF", Number::Float)] {
        let [group, first, scalar] = [GROUP, FIRST, SCALAR].map(|role| role.read_as(number));
        table.row(format!("{prefix}SLIDE1UP_V*"), X, Slide1Up, group, &[group, scalar]);
        table.row(format!("{prefix}SLIDE1DOWN_V*"), X, Slide1Down, group, &[group, scalar]);
        table.row(format!("{prefix}MV_S_*"), X, Insert, first, &[scalar]).masking(Masking::Never);
        table.row(format!("{prefix}MV_*_S"), X, Extract, scalar, &[first]).masking(Masking::Never);
    }
}

fn reductions(table: &mut Table) {
    use IntOp::*;
    let reduce = |op| VectorMeaning::Reduce { op, is_ordered: true };
    #[rustfmt::skip]
    let integer = [
        ("SUM", Add), ("AND", And), ("OR", Or), ("XOR", Xor), ("MIN", Min), ("MAX", Max), ("MINU", MinU), ("MAXU", MaxU),
    ];
    for (name, op) in integer {
        table.row(format!("VRED{name}_VS"), V, reduce(Op::Int(op)), FIRST, &[GROUP, FIRST]);
    }
    for (sign, number) in SIGNS {
        let wide = FIRST.scaled(1);
        table.row(format!("VWREDSUM{sign}_VS"), V, reduce(Op::Int(Add)), wide, &[GROUP.read_as(number), wide]);
    }
    let first = FIRST.read_as(Number::Float);
    for (name, op) in [("VFREDMIN_VS", FloatOp::Min), ("VFREDMAX_VS", FloatOp::Max)] {
        table.row(name, V, reduce(Op::Float(op)), first, &[FLOATS, first]);
    }
    for (prefix, sum) in [("VF", first), ("VFW", first.scaled(1))] {
        for (name, is_ordered) in [("REDOSUM_VS", true), ("REDUSUM_VS", false)] {
            let meaning = VectorMeaning::Reduce { op: Op::Float(FloatOp::Add), is_ordered };
            table.row(format!("{prefix}{name}"), V, meaning, sum, &[FLOATS, sum]).rounding(Rounding::Frm);
        }
    }
}

fn memory(table: &mut Table) {
    use VectorMeaning::{Load, Store};
    let data = Role::of(Kind::Tuple);
    let [named_data, offsets] = [data, GROUP].map(|role| Role { width: Width::Named, ..role });
    for segment in ["", "SEG@"] {
        #[rustfmt::skip]
        let modes: [(_, _, _, &[Role]); 4] = [
            (format!("{segment}E#"), Addressing::Unit, named_data, &[ADDRESS]),
            (format!("S{segment}E#"), Addressing::Strided, named_data, &[ADDRESS, Role::of(Kind::Stride)]),
            (format!("UX{segment}EI#"), Addressing::Indexed, data, &[ADDRESS, offsets]),
            (format!("OX{segment}EI#"), Addressing::Indexed, data, &[ADDRESS, offsets]),
        ];
        for (name, mode, data, place) in modes {
            table.row(format!("VL{name}_V"), V, Load(mode), data, place);
            table.row(format!("VS{name}_V"), V, Store(mode), None, &[&[data], place].concat());
        }
        table.row(format!("VL{segment}E#FF_V"), V, Load(Addressing::FaultOnlyFirst), named_data, &[ADDRESS]);
    }
    table.row("VLM_V", V, Load(Addressing::Mask), MASK, &[ADDRESS]).masking(Masking::Never);
    table.row("VSM_V", V, Store(Addressing::Mask), None, &[MASK, ADDRESS]).masking(Masking::Never);
}

fn fixed_point(table: &mut Table) {
    let fixed = |op| Map(Op::Fixed(op));
    for (sign, signed) in [("", true), ("U", false)] {
        for (name, forms, subtract) in [("ADD", VXI, false), ("SUB", VX, true)] {
            let (saturating, averaging) =
                (FixedOp::Saturating { subtract, signed }, FixedOp::Averaging { subtract, signed });
            table.row(format!("VS{name}{sign}_V*"), forms, fixed(saturating), GROUP, &[GROUP, VARYING]);
            table
                .row(format!("VA{name}{sign}_V*"), VX, fixed(averaging), GROUP, &[GROUP, VARYING])
                .rounding(Rounding::Vxrm);
        }
    }
    table.row("VSMUL_V*", VX, fixed(FixedOp::FractionalMul), GROUP, &[GROUP, VARYING]).rounding(Rounding::Vxrm);
    let scaling =
        [("VSSRL_V*", false, GROUP), ("VSSRA_V*", true, GROUP), ("VNCLIPU_W*", false, WIDE), ("VNCLIP_W*", true, WIDE)];
    for (name, signed, source) in scaling {
        let row = table.row(name, VXI, fixed(FixedOp::Scale { signed }), GROUP, &[source, VARYING]);
        row.rounding(Rounding::Vxrm).unsigned_immediate();
    }
}

fn floats(table: &mut Table) {
    use FloatOp::*;
    let float = |op| Map(Op::Float(op));
    let (pair, wide) = ([FLOATS, VARYING_FLOAT], FLOATS.scaled(1));
    #[rustfmt::skip]
    let rounded = [
        ("ADD", VX, Add), ("SUB", VX, Sub), ("RSUB", X, ReverseSub), ("MUL", VX, Mul), ("DIV", VX, Div), ("RDIV", X, ReverseDiv),
    ];
    for (name, forms, op) in rounded {
        table.row(format!("VF{name}_V*"), forms, float(op), FLOATS, &pair).rounding(Rounding::Frm);
    }
    for (name, op) in [("MIN", Min), ("MAX", Max), ("SGNJ", CopySign), ("SGNJN", CopyNegatedSign), ("SGNJX", XorSign)] {
        table.row(format!("VF{name}_V*"), VX, float(op), FLOATS, &pair);
    }
    #[rustfmt::skip]
    let widening = [
        ("ADD_V", Add, FLOATS), ("ADD_W", Add, wide), ("SUB_V", Sub, FLOATS), ("SUB_W", Sub, wide), ("MUL_V", Mul, FLOATS),
    ];
    for (name, op, first) in widening {
        table.row(format!("VFW{name}*"), VX, float(op), wide, &[first, VARYING_FLOAT]).rounding(Rounding::Frm);
    }
    #[rustfmt::skip]
    let signs = [
        ("MACC", "MADD", false, false), ("NMACC", "NMADD", true, true),
        ("MSAC", "MSUB", false, true), ("NMSAC", "NMSUB", true, false),
    ];
    for (adding, multiplying, negate_product, negate_addend) in signs {
        for (prefix, name, addend, result) in
            [("VF", adding, 0, FLOATS), ("VF", multiplying, 2, FLOATS), ("VFW", adding, 0, wide)]
        {
            let op = float(MultiplyAdd(fused(addend, negate_product, negate_addend)));
            table
                .row(format!("{prefix}{name}_V*"), VX, op, result, &[result, VARYING_FLOAT, FLOATS])
                .rounding(Rounding::Frm);
        }
    }
    #[rustfmt::skip]
    let compares = [
        ("EQ", VX, Cond::Eq), ("NE", VX, Cond::Ne), ("LT", VX, Cond::Lt), ("LE", VX, Cond::Le), ("GT", X, Cond::Gt), ("GE", X, Cond::Ge),
    ];
    for (name, forms, cond) in compares {
        table.row(format!("VMF{name}_V*"), forms, float(Compare(cond)), MASK, &pair);
    }
    table.row("VFSQRT_V", V, float(Sqrt), FLOATS, &[FLOATS]).rounding(Rounding::Frm);
    table.row("VFCLASS_V", V, float(Class), GROUP, &[FLOATS]);
    table.row("VFMERGE_V*M", X, Map(Op::Merge), FLOATS, &pair).masking(Masking::Input);
    table.row("VFMV_V_*", X, Map(Op::Move), FLOATS, &[VARYING_FLOAT]).masking(Masking::Never);
}

fn conversions(table: &mut Table) {
    let float = |op| Map(Op::Float(op));
    for (prefix, suffix, to, from) in [("VFCVT", "V", 0, 0), ("VFWCVT", "V", 1, 0), ("VFNCVT", "W", 0, 1)] {
        let exact_if_widening = if to > from { Rounding::None } else { Rounding::Frm };
        for (sign, number) in SIGNS {
            let (signed, integers) = (number == Number::Signed, GROUP.read_as(number));
            for (mode, rounding) in [("", Rounding::Frm), ("_RTZ", Rounding::TowardZero)] {
                let name = format!("{prefix}{mode}_X{sign}_F_{suffix}");
                table
                    .row(name, V, float(FloatOp::ToInt { signed }), integers.scaled(to), &[FLOATS.scaled(from)])
                    .rounding(rounding);
            }
            let name = format!("{prefix}_F_X{sign}_{suffix}");
            table
                .row(name, V, float(FloatOp::FromInt { signed }), FLOATS.scaled(to), &[integers.scaled(from)])
                .rounding(exact_if_widening);
        }
    }
    table.row("VFWCVT_F_F_V", V, float(FloatOp::Resize), FLOATS.scaled(1), &[FLOATS]);
    for (name, rounding) in [("VFNCVT_F_F_W", Rounding::Frm), ("VFNCVT_ROD_F_F_W", Rounding::ToOdd)] {
        table.row(name, V, float(FloatOp::Resize), FLOATS, &[FLOATS.scaled(1)]).rounding(rounding);
    }
}

fn bit_manipulation(table: &mut Table) {
    use UnaryOp::*;
    let [basic, full] = ["zvkb", "zvbb"].map(Offer::With);
    for (name, forms, op) in
        [("VANDN_V*", VX, IntOp::AndNot), ("VROL_V*", VX, IntOp::Rol), ("VROR_V*", VXI, IntOp::Ror)]
    {
        table.row(name, forms, Map(Op::Int(op)), GROUP, &[GROUP, VARYING]).unsigned_immediate().offer = basic;
    }
    #[rustfmt::skip]
    let unary = [
        ("VBREV8_V", ReverseBitsInBytes, basic), ("VREV8_V", ReverseBytes, basic), ("VBREV_V", ReverseBits, full),
        ("VCLZ_V", LeadingZeros, full), ("VCTZ_V", TrailingZeros, full), ("VCPOP_V", CountOnes, full),
    ];
    for (name, op, offer) in unary {
        table.row(name, V, Map(Op::Unary(op)), GROUP, &[GROUP]).offer = offer;
    }
    table.row("VWSLL_V*", VXI, Map(Op::Int(IntOp::Shl)), WIDE, &[GROUP, VARYING]).unsigned_immediate().offer = full;
}

fn unoffered(table: &mut Table) {
    let (first, wide, resize) = (table.0.len(), FLOATS.scaled(1), Map(Op::Bfloat(FloatOp::Resize)));
    for (name, op) in [("VCLMUL_V*", IntOp::CarrylessMul), ("VCLMULH_V*", IntOp::CarrylessMulHigh)] {
        table.row(name, VX, Map(Op::Int(op)), GROUP, &[GROUP, VARYING]);
    }
    table.row("VFWCVTBF16_F_F_V", V, resize, wide, &[FLOATS]);
    table.row("VFNCVTBF16_F_F_W", V, resize, FLOATS, &[wide]).rounding(Rounding::Frm);
    let accumulate = Map(Op::Bfloat(FloatOp::MultiplyAdd(fused(0, false, false))));
    table.row("VFWMACCBF16_V*", VX, accumulate, wide, &[wide, VARYING_FLOAT, FLOATS]).rounding(Rounding::Frm);
    table.row("VFREC7_V", V, Map(Op::Estimate(0)), FLOATS, &[FLOATS]).rounding(Rounding::Frm);
    table.row("VFRSQRT7_V", V, Map(Op::Estimate(1)), FLOATS, &[FLOATS]);
    table.0[first..].iter_mut().for_each(|family| family.offer = Offer::Never);
}
