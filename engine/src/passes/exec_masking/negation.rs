//! ```text
//! %s = V_CNDMASK_B32 0, 1, %c
//! %n = V_CMP_NE_U32 1, %s
//! $vcc = S_AND $exec, %n             =>       $vcc = S_ANDN2 $exec, %c
//! S_CBRANCH_VCC[N]Z                           S_CBRANCH_VCC[N]Z
//! ```
//!
//! In a lane that is active throughout, `%n` is the opposite of `%c`, and the AND clears the other
//! lanes; so `$vcc` and SCC come out the same, provided that `%c` still has its value. A lane must
//! not become active after the compare, which wrote 0 for it. Nor may it come back from a loop
//! around the select: `%s` keeps the value of the lane's own last turn, and `%c` does not. Any other
//! lane that was inactive at the select has an undefined `%s`.
//!
//! The compare goes if only the AND read it, and then the select if nothing reads it.

use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::span;
use crate::analysis::{Value, operand_lanes, physical_value_before, value_written, writes_physical};
use crate::faults;
use crate::isa::amdgpu::{Condition, Control, ExecWrite};
use crate::mir::{Block, Inst, InstData, Reg, RegFlags, RegOperand, VReg};
use crate::passes::amdgpu::Vocabulary;
use crate::passes::{Analyses, Guards};
use crate::target::PhysReg;

/// The three instructions, and what each hands to the next.
#[derive(Clone, Copy)]
struct Chain {
    condition: RegOperand,
    select: Inst,
    selected: VReg,
    compare: Inst,
    compared: RegOperand,
    and: Inst,
}

pub(super) struct Negation {
    chain: Chain,
    removes_compare: bool,
    /// Whether no later definition of a part keeps the select's register live.
    select_ends_at_compare: bool,
}

/// Looks at a function whose intervals are current, and does not change it.
pub(super) struct Finder<'a> {
    analyses: &'a Analyses,
    /// The physical registers whose values were followed. As in LLVM, they lose their kill flags.
    pub tracked: Vec<PhysReg>,
    /// The instructions after which a condition will be live, thanks to the folds found so far.
    prolonged: FxHashSet<(Reg, Inst)>,
}

impl<'a> Finder<'a> {
    pub fn new(analyses: &'a Analyses) -> Self {
        Finder { analyses, tracked: Vec::new(), prolonged: FxHashSet::default() }
    }

    pub fn find(&mut self, editor: &mut Editor, block: Block) -> Option<Negation> {
        let chain = self.chain(editor, block)?;
        let Chain { condition, select, selected, compare, and, .. } = chain;
        let is_plain = [select, compare, and].iter().all(|&inst| editor.is_plain(inst));
        editor.guards.require(Guards::UNUSUAL_OPERANDS, is_plain)?;
        let span = span::on_paths(editor.function, editor.intervals.cfg(), select, and);
        editor.guards.require(Guards::TOO_FAR, span.is_some())?;
        let span = span?;

        self.track(condition.reg);
        let selected_range = &editor.intervals.interval(selected).main;
        let select_ends_at_compare = !editor.is_live_after(selected, compare);
        if selected_range.segments().iter().any(|segment| matches!(segment.value, Value::Merge(_)))
            || self.llvm_gives_up(editor, &chain, &span)
        {
            return None;
        }

        let removes_compare = is_only_for_and(editor, &chain);
        let function = &*editor.function;
        let redefines = |&inst: &Inst| match condition.reg {
            _ if (inst == compare && removes_compare) || condition.has(RegFlags::UNDEF) => false,
            Reg::Virt(reg) => value_written(function, inst, reg, operand_lanes(function, &condition)).is_some(),
            Reg::Phys(reg) => writes_physical(function, inst, reg),
            Reg::None => true,
        };
        let is_redefined = span.iter().any(redefines) && !faults::planted("exec-negation-misses-redefinition");
        editor.guards.require(Guards::CONDITION_REDEFINED, !is_redefined)?;
        let other_block = function.block_of(and).filter(|&block| Some(block) != function.block_of(select));
        let arrives = condition.reg.phys().zip(other_block).is_none_or(|(reg, block)| function.is_live_in(block, reg));
        editor.guards.require(Guards::CONDITION_NOT_LIVE_IN, arrives)?;
        let exec_grows = self.exec_grows(editor, &chain, &span) && !faults::planted("exec-negation-across-exec-write");
        editor.guards.require(Guards::EXEC_GROWS, !exec_grows)?;

        if condition.reads() {
            self.prolonged.extend(span.into_iter().chain([select]).map(|inst| (condition.reg, inst)));
        }
        Some(Negation { chain, removes_compare, select_ends_at_compare })
    }

    fn chain(&mut self, editor: &Editor, block: Block) -> Option<Chain> {
        let (function, isa) = (&*editor.function, editor.isa);
        let (words, vcc) = (Vocabulary::of(function.target()), isa.masks.vcc);
        let terminators =
            function.insts(block).rev().take_while(|&inst| function.is_terminator(inst) || function.is_debug(inst));
        let tests_vcc = |&inst: &Inst| matches!(isa.control(function, inst), Some(Control::Branch(Condition::Vcc(_))));
        let branch = terminators.filter(tests_vcc).last()?;
        let tested = RegOperand::read(vcc);
        let and = self.sole_definition(editor, &tested, branch).filter(|_| function.reads(branch, vcc))?;

        let data = Some(&function[and]).filter(|data| data.opcode == isa.masks.and)?;
        let exec_at = [1, 2].into_iter().find(|&index| editor.is_exec(data.operands.get(index)))?;
        let compared = *data.reg(3 - exec_at)?;
        let compare = self.sole_definition(editor, &compared, and)?;

        let data = &function[compare];
        let first =
            [words.v_cmp_ne_u32_e32, words.v_cmp_ne_u32_e64].iter().position(|&opcode| opcode == data.opcode)?;
        let one_at = [first, first + 1].into_iter().find(|&index| data.imm(index) == Some(1))?;
        let source = data.reg(2 * first + 1 - one_at)?;
        let selected = source.reg.virt()?;
        let select = self.sole_definition(editor, source, compare)?;

        let data = Some(&function[select]).filter(|data| data.opcode == words.v_cndmask)?;
        let is_zero_or_one = (1..=4).map(|index| data.imm(index)).eq([0, 0, 0, 1].map(Some));
        let is_local =
            function.block_of(compare) == function.block_of(and) && editor.intervals.slots().precedes(compare, and);
        let condition = *data.reg(5).filter(|_| is_zero_or_one && is_local)?;
        Some(Chain { condition, select, selected, compare, compared, and })
    }

    /// The one instruction whose result is exactly what `operand` of `reader` reads.
    fn sole_definition(&mut self, editor: &Editor, operand: &RegOperand, reader: Inst) -> Option<Inst> {
        let (function, intervals) = (&*editor.function, &*editor.intervals);
        self.track(operand.reg);
        let value = match operand.reg {
            Reg::Virt(reg) => {
                let mut ranges = intervals.interval(reg).ranges(operand_lanes(function, operand));
                let range = ranges.next().filter(|_| ranges.next().is_none())?;
                intervals.value_before(function, range, reader)?
            }
            Reg::Phys(reg) if operand.reads() => physical_value_before(function, intervals.cfg(), reg, reader),
            _ => return None,
        };
        value.def().filter(|&def| {
            let is_vcc = operand.reg == editor.isa.masks.vcc.into();
            // An e32 compare names `$vcc` in both wave sizes.
            function[def].defs().next().is_some_and(|result| {
                (result.reg, result.sub) == (operand.reg, operand.sub) || (is_vcc && result.is_implicit())
            })
        })
    }

    fn track(&mut self, reg: Reg) {
        self.tracked.extend(reg.phys().filter(|reg| !self.tracked.contains(reg)));
    }

    fn is_live_before(&self, editor: &Editor, reg: Reg, inst: Inst) -> bool {
        let function = &*editor.function;
        let is_prolonged =
            function.previous_inst(inst).is_some_and(|previous| self.prolonged.contains(&(reg, previous)));
        is_prolonged
            || match reg {
                Reg::Virt(reg) => editor.is_live_before(reg, inst),
                Reg::Phys(reg) => {
                    function.reads(inst, reg)
                        || (!writes_physical(function, inst, reg) && function.is_live_after(inst, reg))
                }
                Reg::None => false,
            }
    }

    /// LLVM takes a condition whose live range ends between the select and the AND for redefined,
    /// and also one that got another part. The fold would be sound, but the output is to match.
    fn llvm_gives_up(&self, editor: &Editor, chain: &Chain, span: &[Inst]) -> bool {
        let (function, intervals) = (&*editor.function, &*editor.intervals);
        let &Chain { condition, select, compared, and, .. } = chain;
        let outlives_select = match condition.reg {
            Reg::Virt(reg) => {
                let range = &editor.intervals.interval(reg).main;
                let is_killed = compared.reg == condition.reg && !editor.is_live_after(reg, and);
                let value_at = |inst| intervals.value_before(function, range, inst);
                if value_at(and).is_some() {
                    return !is_killed && value_at(and) != value_at(select);
                }
                editor.is_live_after(reg, select)
            }
            Reg::Phys(reg) => function.is_live_after(select, reg) && span.iter().any(|&inst| function.reads(inst, reg)),
            Reg::None => false,
        };
        (outlives_select || self.prolonged.contains(&(condition.reg, select)))
            && !self.is_live_before(editor, condition.reg, and)
    }

    fn exec_grows(&self, editor: &Editor, chain: &Chain, span: &[Inst]) -> bool {
        let (function, isa) = (&*editor.function, editor.isa);
        let grows = |inst| isa.writes_exec(function, inst) && !only_narrows_exec(editor, &function[inst]);
        let leaves_loop = || {
            let loops = self.analyses.loops(function);
            let around_select = function.block_of(chain.select).and_then(|block| loops.innermost(block));
            let is_left =
                around_select.zip(function.block_of(chain.and)).is_some_and(|(around, at)| !loops.contains(around, at));
            is_left || !loops.is_reducible()
        };
        span::between(function, chain.compare, chain.and).any(grows)
            || (span.iter().copied().any(grows) && leaves_loop())
    }
}

fn only_narrows_exec(editor: &Editor, inst: &InstData) -> bool {
    let masks = &editor.isa.masks;
    let is_exec = |index| editor.is_exec(inst.operands.get(index));
    let alu = editor.isa.decode(inst.opcode).and_then(|form| form.row.alu());
    inst.opcode == masks.and_saveexec
        || (inst.opcode == masks.and && (is_exec(1) || is_exec(2)))
        || ([masks.andn2, masks.andn2_term].contains(&inst.opcode) && is_exec(1))
        || alu.is_some_and(|alu| alu.exec == Some(ExecWrite::Mask))
}

/// Whether nothing but the AND reads the compare's result.
fn is_only_for_and(editor: &mut Editor, chain: &Chain) -> bool {
    let function = &*editor.function;
    let mut between = span::between(function, chain.compare, chain.and).filter(|&inst| !function.is_debug(inst));
    match chain.compared.reg {
        Reg::Virt(reg) if !editor.is_live_after(reg, chain.and) => {
            let is_read = between.any(|inst| function[inst].uses().any(|operand| operand.reg == reg.into()));
            let is_read = is_read && !faults::planted("exec-compare-still-read");
            editor.guards.require(Guards::COMPARE_STILL_READ, !is_read).is_some()
        }
        // The AND overwrites it.
        Reg::Phys(reg) if reg == editor.isa.masks.vcc => {
            !between.any(|inst| function[inst].uses().any(|operand| function.overlaps(operand, reg)))
        }
        _ => false,
    }
}

impl Negation {
    pub fn apply(self, editor: &mut Editor) {
        let Chain { condition, select, selected, compare, and, .. } = self.chain;
        let (target, masks) = (editor.function.target(), &editor.isa.masks);
        // Another branch on the same AND may have come first, or the code was dead.
        if editor.function.block_of(and).is_none() || editor.function[and].opcode != masks.and {
            return;
        }
        let condition = RegOperand { flags: condition.flags & RegFlags::UNDEF, ..condition };
        let operands = [RegOperand::def(masks.vcc).into(), masks.exec.into(), condition.into()];
        editor.edit(and, |old| {
            let mut new = InstData { trailer: old.trailer, ..InstData::build(target, masks.andn2, operands) };
            let is_scc_dead = old.defs().any(|def| def.reg == masks.scc.into() && def.has(RegFlags::DEAD));
            new.regs_mut().filter(|def| def.is_implicit()).for_each(|scc| scc.flags.set(RegFlags::DEAD, is_scc_dead));
            *old = new;
        });
        if self.removes_compare {
            editor.remove(compare);
            let counts = editor.counts(selected);
            if counts.uses == 0 && (self.select_ends_at_compare || counts.defs == 1) {
                editor.remove(select);
            }
        }
    }
}
