//! The target-independent opcodes that the engine treats specially.

use super::Opcode;
use super::names::Names;

macro_rules! generic_opcodes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Generic {
            $($variant,)*
        }

        const ALL: &[(Generic, &str)] = &[$((Generic::$variant, $name),)*];
    };
}

generic_opcodes! {
    Phi = "PHI",
    InlineAsm = "INLINEASM",
    InlineAsmBr = "INLINEASM_BR",
    CfiInstruction = "CFI_INSTRUCTION",
    EhLabel = "EH_LABEL",
    Kill = "KILL",
    ExtractSubreg = "EXTRACT_SUBREG",
    InsertSubreg = "INSERT_SUBREG",
    ImplicitDef = "IMPLICIT_DEF",
    SubregToReg = "SUBREG_TO_REG",
    DbgValue = "DBG_VALUE",
    DbgValueList = "DBG_VALUE_LIST",
    DbgInstrRef = "DBG_INSTR_REF",
    DbgPhi = "DBG_PHI",
    DbgLabel = "DBG_LABEL",
    RegSequence = "REG_SEQUENCE",
    Copy = "COPY",
    Bundle = "BUNDLE",
    GPhi = "G_PHI",
}

/// The numbers that one release gives to the [`Generic`] opcodes.
pub(super) struct GenericOpcodes {
    numbers: Vec<Opcode>,
    by_number: Vec<Option<Generic>>,
}

impl GenericOpcodes {
    /// Fails with the name of an opcode that the tables lack.
    pub fn new(names: &Names) -> Result<Self, &'static str> {
        let mut this = GenericOpcodes { numbers: Vec::new(), by_number: Vec::new() };
        for &(generic, name) in ALL {
            let number = names.find(name).ok_or(name)?;
            this.numbers.push(Opcode(number as u16));
            this.by_number.resize(this.by_number.len().max(number + 1), None);
            this.by_number[number] = Some(generic);
        }
        Ok(this)
    }

    pub fn opcode(&self, generic: Generic) -> Opcode {
        self.numbers[generic as usize]
    }

    pub fn classify(&self, opcode: Opcode) -> Option<Generic> {
        self.by_number.get(opcode.index()).copied().flatten()
    }
}
