//! Emits one arithmetic instruction of the catalog.

use smallvec::SmallVec;

use super::Generator;
use super::catalog::{Family, Group};
use super::config::Feature;
use super::names::Op;
use super::sources::{Hint, Sources};
use super::values::{Kind, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::isa::amdgpu::{self as isa, Alu, Encoding, Flag, FloatOp, Form, Role, Sel, Ty, Unit, Unused};
use crate::mir::{InstData, MiFlags, Operand, RegOperand};
use crate::target::InstFlags;

/// An instruction's value, then its lane mask; or just one of them.
pub(super) type Results = SmallVec<[Value; 2]>;

pub(super) fn words_of(ty: Ty) -> u8 {
    if ty.bits() == 64 { 2 } else { 1 }
}

impl Generator<'_, '_> {
    /// One of `members` that exists at this point of the pipeline and satisfies `accept`.
    pub fn family(&mut self, members: &[u16], accept: impl Fn(&Family) -> bool) -> Option<&'static Family> {
        let (start, catalog) = (self.u.below(members.len()), self.catalog);
        let must_move = self.config.mixes_banks && !self.config.edge;
        let rotated = members[start..].iter().chain(&members[..start]);
        rotated.map(|&index| &catalog.families[usize::from(index)]).find(|family| {
            (self.config.has_booleans || !family.is_early) && !(must_move && family.is_scalar_only) && accept(family)
        })
    }

    pub fn encoding(&mut self, family: &Family, group: Group) -> &'static Form {
        match (family.sdwa, family.short) {
            (Some(sdwa), _) if group == Group::Sdwa && !self.config.mixes_banks => sdwa,
            (_, Some(short)) if self.sometimes(Feature::ShortEncodings, 50) => short,
            _ => family.plain,
        }
    }

    /// Any instruction of `group`, whose results are offered.
    pub fn operate_any(&mut self, group: Group) {
        if let Some(family) = self.family(self.catalog.group(group), |_| true) {
            let form = self.encoding(family, group);
            let results = self.operate(form, &[]);
            self.values.extend(results);
        }
    }

    /// An instruction of `group` that leaves SCC and VCC alone.
    pub fn operate_quietly(&mut self, group: Group, hints: &[Hint]) -> Results {
        let target = self.names.target;
        let family = self.family(self.catalog.group(group), |family| family.is_quiet(target));
        family.map(|family| self.operate(family.plain, hints)).unwrap_or_default()
    }

    /// The first result of the arithmetic instruction `op`.
    pub fn operate_as(&mut self, op: Op, hints: &[Hint]) -> Option<Value> {
        let form = self.catalog.isa.decode(self.names.opcode(op))?;
        self.operate(form, hints).first().copied()
    }

    pub fn require_scc(&mut self) {
        if !self.scc_is_set {
            self.operate_any(Group::ScalarCompare);
        }
    }

    /// An instruction of an arithmetic `form`, whose first sources follow `hints`.
    pub fn operate(&mut self, form: &'static Form, hints: &[Hint]) -> Results {
        let Some(alu) = form.row.alu() else { return Results::new() };
        let sources = self.sources(form, alu, hints);
        let condition = self.flag_source(form, alu);
        let is_sdwa_with_result = form.position(Role::DstSel).is_some();
        let preserved =
            (is_sdwa_with_result && self.u.chance(12)).then(|| self.pick(VECTOR)).map(|old| self.whole(old));

        let fields = [(); 2].map(|()| if form.encoding == Encoding::Sdwa { self.field() } else { None });

        let mut results = Results::new();
        let mut inst = form.build(self.names.target, |role, class| match role {
            Role::Dst | Role::MaskDst => {
                let words = alu.dst.filter(|_| role == Role::Dst).map(words_of);
                let kind = words.map_or(Kind::Mask, |words| self.catalog.result_kind(class, words));
                let reg = self.builder.new_vreg(self.narrowed_class(kind, class));
                results.push(Value::new(reg, kind));
                Some(def(reg))
            }
            Role::Src(index) => sources.operands.get(usize::from(index)).copied(),
            Role::MaskSrc => condition,
            Role::SrcSel(index) => fields[usize::from(index)].map(Operand::Imm),
            // A pass extends the sign only of a field that it selects.
            Role::Mods(index) if form.encoding == Encoding::Sdwa && !alu.source(index)?.is_float() => {
                let may_extend =
                    alu.op != isa::Op::Select && (fields[usize::from(index)].is_some() || self.config.edge);
                (may_extend && self.u.chance(25)).then(|| self.catalog.isa.sdwa_sext().into())
            }
            Role::DstUnused if preserved.is_some() => Some((Unused::Preserve as i64).into()),
            Role::DstSel if preserved.is_some() => Some((self.u.below(Sel::Dword as usize) as i64).into()),
            _ => self.modifier(form, alu, role, &sources).map(Operand::Imm),
        });
        inst.operands.extend(preserved.map(|old| implicit(RegOperand { tied_def: Some(0), ..self.operand(old) })));
        let writes_vcc = self.finish_operation(inst, alu);
        if writes_vcc && alu.exec.is_none() && alu.flag_out != Flag::Clobbered {
            results.push(self.define(Kind::Mask, Op::Copy, [self.names.vcc.into()]));
        }

        let is_uniform = sources.are_uniform && preserved.is_none() && !alu.flag_in;
        for result in &mut results {
            result.is_uniform |= is_uniform && !matches!(alu.op, isa::Op::CountBelow(_));
            result.is_exact = alu.dst.is_none() && !writes_vcc;
        }
        if let Some(result) = results.first_mut().filter(|result| result.kind.is_vector()) {
            *result = self.plain_vector(*result, alu);
        }
        results
    }

    /// Appends `inst`, and returns whether it writes VCC.
    fn finish_operation(&mut self, mut inst: InstData, alu: &Alu) -> bool {
        self.names.narrow_vcc(&mut inst);
        if self.names.target.desc(inst.opcode).is(InstFlags::MAY_RAISE_FP_EXCEPTION) {
            inst.flags |= MiFlags::NO_FP_EXCEPT;
        }
        let writes = |reg| inst.defs().any(|def| def.reg.phys() == Some(reg));
        let (writes_scc, writes_vcc) = (writes(self.names.scc), writes(self.names.vcc));
        let is_expanded = self.names.target.desc(inst.opcode).is(InstFlags::CUSTOM_INSERTER);
        self.append(inst);
        if alu.unit == Unit::Scalar && (writes_scc || is_expanded) {
            // Instruction selection reads SCC only from compares.
            let is_read = alu.dst.is_none() || !self.config.mixes_banks;
            self.scc_is_set = is_read && !is_expanded && alu.flag_out != Flag::Clobbered;
        }
        writes_vcc
    }

    /// Sets up the one-bit source, and returns it if it is an explicit operand.
    fn flag_source(&mut self, form: &Form, alu: &Alu) -> Option<Operand> {
        let explicit = form.position(Role::MaskSrc).map(|index| self.names.target.operand_class(form.opcode, index));
        match (alu.unit, explicit) {
            _ if !alu.flag_in => {}
            (Unit::Scalar, None) => self.require_scc(),
            (Unit::Vector, None) => {
                let mask = self.pick(Kind::Mask);
                self.emit(Op::Copy, [def(self.names.vcc), self.read(mask)]);
            }
            (unit, Some(class)) => {
                let mask = if unit == Unit::Scalar { self.mask_of_scc() } else { self.pick(Kind::Mask) };
                return Some(self.fit(mask, class));
            }
        }
        None
    }

    /// A byte or a half for SDWA to select, unless it takes the whole word.
    fn field(&mut self) -> Option<i64> {
        self.u.chance(50).then(|| self.u.below(Sel::Dword as usize) as i64)
    }

    /// A modifier operand, where it is not the neutral one. Only those that some pass sets are used.
    fn modifier(&mut self, form: &Form, alu: &Alu, role: Role, sources: &Sources) -> Option<i64> {
        let is_sdwa = form.encoding == Encoding::Sdwa;
        match role {
            Role::TruthTable => Some(self.u.below(256) as i64),
            Role::DstSel => self.field(),
            Role::DstUnused => (self.config.edge && self.u.chance(20)).then_some(Unused::SignExtend as i64),
            Role::Clamp if alu.dst.is_some_and(Ty::is_float) && alu.ty().is_float() => {
                // Instruction selection writes a clamp as the maximum of a value and itself.
                let is_clamp = matches!(alu.op, isa::Op::Float { op: FloatOp::Extreme(isa::Extreme::Max), .. })
                    && sources.operands[0] == sources.operands[1];
                (if is_clamp { self.u.chance(90) } else { self.sometimes(Feature::Modifiers, 15) }).then_some(1)
            }
            Role::Clamp => {
                let saturates = matches!(alu.op, isa::Op::Add | isa::Op::Sub) && alu.sources().count() == 2;
                (saturates && !alu.flag_in && !is_sdwa && self.sometimes(Feature::Modifiers, 35)).then_some(1)
            }
            Role::Mods(index) if sources.operands[usize::from(index)].reg().is_some() => {
                let options: &[_] = match alu.source(index)? {
                    _ if alu.packed => &[0, Form::OP_SEL, Form::OP_SEL | Form::OP_SEL_HI],
                    // An accumulator has no modifiers of its own.
                    _ if index == 2 && form.row.name.contains("MAC_") => return None,
                    Ty::F32 | Ty::F64 => &[Form::NEG, Form::ABS, Form::NEG | Form::ABS],
                    Ty::U32 if alu.op == isa::Op::Select => &[Form::NEG, Form::ABS, Form::NEG | Form::ABS],
                    _ => return None,
                };
                self.sometimes(Feature::Modifiers, 30).then(|| self.u.pick(options))
            }
            _ => None,
        }
    }

    /// `result` in VGPRs and with all its bits defined.
    fn plain_vector(&mut self, result: Value, alu: &Alu) -> Value {
        let plain = if alu.dst.is_some_and(|ty| ty.bits() == 16) && !alu.packed {
            let low_half = self.define(SCALAR, Op::ScalarMove, [0xffff.into()]);
            self.define(VECTOR, Op::VectorAnd, [self.read(low_half), self.read(result)])
        } else if !self.is_in_class(result, self.class(result.kind)) {
            self.copy(result, result.kind)
        } else {
            result
        };
        Value { is_uniform: result.is_uniform, ..plain }
    }
}
