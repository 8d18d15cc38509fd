//! The opcodes, registers and classes that the generator names itself, resolved once per target.

use super::value::Ty;
use crate::generate::lookup::Lookup;
use crate::isa::riscv::{Lmul, Sew, VType};
use crate::target::{NamedMask, Opcode, PerTarget, PhysReg, RegClass, SubRegIdx, Target};

pub(super) struct Names {
    pub gpr: RegClass,
    pub vmv0: RegClass,
    /// By [`Ty::index`]: the widest class, and the one without `v0`.
    classes: Vec<[RegClass; 2]>,
    /// For parts of 1, 2 and 4 registers, the index of each.
    parts: [Vec<SubRegIdx>; 3],

    pub zero: PhysReg,
    pub ra: PhysReg,
    pub sp: PhysReg,
    pub v0: PhysReg,
    pub frm: PhysReg,
    /// `$x10` to `$x17`.
    pub arguments: [PhysReg; 8],
    /// By [`Ty::index`]: the register in which a call takes or returns the type.
    conventions: Vec<PhysReg>,
    pub callee_saved: NamedMask,
    /// What a callee with vector arguments preserves, in the releases that set it apart.
    pub vector_callee_saved: NamedMask,
    /// Whether an instruction's mask operand is `$v0` itself, and not a register of class `vmv0`.
    pub masks_are_physical: bool,
    /// Whether the release reads the flag `disjoint`.
    pub has_disjoint: bool,

    pub add: Opcode,
    pub addi: Opcode,
    pub andi: Opcode,
    pub sub: Opcode,
    pub slli: Opcode,
    pub srli: Opcode,
    pub sh3add: Option<Opcode>,
    pub lui: Opcode,
    pub move_immediate: Option<Opcode>,
    pub move_address: Option<Opcode>,
    pub local_address: Opcode,
    pub read_frm: Opcode,
    /// From a register, and from an immediate.
    pub write_frm: [Opcode; 2],
    pub blt: Opcode,
    pub beq: Opcode,
    pub bne: Opcode,
    pub bltu: Opcode,
    pub bgeu: Opcode,
    pub branches: [Opcode; 6],
    pub jump: Opcode,
    pub call: Opcode,
    pub tail_call: Opcode,
    pub ret: Opcode,
    pub call_frame: [Opcode; 2],
    pub vsetvli: Opcode,
    pub vsetivli: Opcode,
    pub vsetvli_max: Opcode,
    pub read_vlenb: Opcode,
    pub missing: Vec<String>,
}

impl Names {
    pub fn of(target: Target) -> &'static Names {
        static CACHE: PerTarget<Names> = PerTarget::new();
        CACHE.get(target, Names::new)
    }

    fn new(target: Target) -> Names {
        let lookup = Lookup::new(target);
        let opcode = |name: &str| lookup.opcode(name);
        let (reg, class) = (|name: &str| lookup.reg(name), |name: &str| lookup.class(name));
        let mask = if target.has_feature("d") { "csr_ilp32d_lp64d" } else { "csr_ilp32_lp64" };
        let parts =
            |size: u32| (0..8 / size).filter_map(|at| target.sub_index(&format!("sub_vrm{size}_{at}"))).collect();
        let classes = classes(class);
        let firsts = ["x10", "f10_h", "v8"].map(|name| target.units(reg(name)).next());
        let convention = |[class, _]: &[RegClass; 2]| {
            let first = target.class_members(*class).find(|&member| firsts.contains(&target.units(member).next()));
            lookup.noted(target.class_name(*class), first).unwrap_or_else(|| reg("x10"))
        };
        let callee_saved = target.mask(mask).expect("the masks are named after the ABIs");
        Names {
            gpr: class("gpr"),
            vmv0: class("vmv0"),
            conventions: classes.iter().map(convention).collect(),
            classes,
            parts: [1, 2, 4].map(parts),
            zero: reg("x0"),
            ra: reg("x1"),
            sp: reg("x2"),
            v0: reg("v0"),
            frm: reg("frm"),
            arguments: std::array::from_fn(|index| reg(&format!("x{}", 10 + index))),
            callee_saved,
            vector_callee_saved: target.mask(&format!("{mask}_v")).unwrap_or(callee_saved),
            masks_are_physical: target.llvm() < 21,
            has_disjoint: target.llvm() >= 19,
            add: opcode("ADD"),
            addi: opcode("ADDI"),
            andi: opcode("ANDI"),
            sub: opcode("SUB"),
            slli: opcode("SLLI"),
            srli: opcode("SRLI"),
            sh3add: target.opcode("SH3ADD").filter(|_| target.has_feature("zba")),
            lui: opcode("LUI"),
            move_immediate: target.opcode("PseudoMovImm"),
            move_address: target.opcode("PseudoMovAddr"),
            local_address: opcode("PseudoLLA"),
            read_frm: opcode("ReadFRM"),
            write_frm: ["WriteFRM", "WriteFRMImm"].map(opcode),
            blt: opcode("BLT"),
            beq: opcode("BEQ"),
            bne: opcode("BNE"),
            bltu: opcode("BLTU"),
            bgeu: opcode("BGEU"),
            branches: ["BLT", "BGE", "BLTU", "BGEU", "BEQ", "BNE"].map(opcode),
            jump: opcode("PseudoBR"),
            call: opcode("PseudoCALL"),
            tail_call: opcode("PseudoTAIL"),
            ret: opcode("PseudoRET"),
            call_frame: ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"].map(opcode),
            vsetvli: opcode("PseudoVSETVLI"),
            vsetivli: opcode("PseudoVSETIVLI"),
            vsetvli_max: opcode("PseudoVSETVLIX0"),
            read_vlenb: opcode("PseudoReadVLENB"),
            missing: lookup.missing(),
        }
    }

    pub fn class(&self, ty: Ty) -> RegClass {
        self.classes[ty.index()][0]
    }

    pub fn class_without_v0(&self, ty: Ty) -> RegClass {
        self.classes[ty.index()][1]
    }

    pub fn convention(&self, ty: Ty) -> PhysReg {
        self.conventions[ty.index()]
    }

    /// Part `position` of a group or tuple that is cut into groups of `lmul`, which is below 8.
    pub fn part(&self, lmul: Lmul, position: usize) -> SubRegIdx {
        self.parts[lmul.log2().max(0) as usize][position]
    }
}

fn classes(class: impl Fn(&str) -> RegClass) -> Vec<[RegClass; 2]> {
    let both = |name: String| [class(&name), class(&format!("{name}nov0"))];
    let mut classes = vec![both("vr".into()); Ty::COUNT];
    classes[Ty::Int.index()] = [class("gpr"); 2];
    for width in [Sew::E16, Sew::E32, Sew::E64] {
        classes[Ty::Float(width).index()] = [class(&format!("fpr{}", width.bits())); 2];
    }
    for vtype in VType::all() {
        let registers = vtype.lmul.registers();
        if registers > 1 {
            classes[Ty::vector(vtype).index()] = both(format!("vrm{registers}"));
        }
        for fields in 2..=(8 / registers) as u8 {
            classes[Ty::Vector { vtype, fields }.index()] = both(format!("vrn{fields}m{registers}"));
        }
    }
    classes
}
