//! Reads the parts of a body that keep their spelling. What is malformed is left for llc to refuse.

use super::cursor::{Cursor, is_word_byte};
use crate::ir::{self, Aliasing, Constant, Metadata, Nodes};
use crate::mir::texts::Meaning;
use crate::mir::{
    AsmKind, Atomic, Base, BlockAttributes, FloatPredicate, FrameRef, Function, IntPredicate, MemMetadata, Ordering,
    Pointer, Special, Symbol, SymbolKind, TargetFlag, Trailer,
};

impl<'a> Cursor<'a> {
    /// A name that follows a sigil, with or without quotes.
    fn name(&mut self) -> Option<Box<str>> {
        if !self.eat("\"") {
            return Some(self.take_while(is_word_byte)).filter(|name| !name.is_empty()).map(Box::from);
        }
        let name = self.take_while(|byte| byte != b'"');
        self.eat("\"").then(|| ir::unescape(name).into())
    }

    fn name_after(&mut self, prefix: &str) -> Option<Box<str>> {
        self.token(prefix).then(|| self.name())?
    }

    /// The number of `%stack.0.name` and the like.
    fn id(&mut self) -> Option<u32> {
        let id = self.number().ok()?;
        if self.eat(".") {
            self.name();
        }
        Some(id)
    }

    /// The ` + 8` or ` - 8` that may end the text.
    fn offset(&mut self) -> Option<i64> {
        let sign = if self.token("-") { -1 } else { i64::from(self.token("+")) };
        let offset = if sign == 0 { 0 } else { (self.number::<u64>().ok()? as i64).wrapping_mul(sign) };
        self.rest.is_empty().then_some(offset)
    }

    /// What stands in parentheses after `word`.
    fn arguments_of(&mut self, word: &str) -> Option<&'a str> {
        let mut after = *self;
        (after.keyword(word) && after.token("(")).then_some(())?;
        let arguments = after.balanced_list(|_| true).ok()?;
        after.token(")").then(|| *self = after).map(|()| arguments)
    }

    /// The items of a list without brackets.
    fn items(mut self) -> impl Iterator<Item = Cursor<'a>> {
        std::iter::from_fn(move || {
            let item = self.balanced().ok().filter(|item| !item.is_empty())?;
            self.token(",");
            Some(Cursor::new(item))
        })
    }
}

impl Meaning for Special {
    fn read(text: &str, function: &Function) -> Special {
        special(Cursor::new(text), function).unwrap_or(Special::Other)
    }
}

fn special(mut cursor: Cursor, function: &Function) -> Option<Special> {
    let flag = cursor.arguments_of("target-flags").map(TargetFlag::named);
    let text = cursor.rest;
    Some(if let Some(kind) = symbol_kind(&mut cursor) {
        Special::Symbol(Symbol { kind, offset: cursor.offset()?, flag })
    } else if let Some(name) = cursor.arguments_of("intpred") {
        Special::IntPredicate(int_predicate(name)?)
    } else if let Some(name) = cursor.arguments_of("floatpred") {
        let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        Special::FloatPredicate(FloatPredicate::from_bits(names.split(' ').position(|other| other == name)? as u8)?)
    } else if let Some(name) = cursor.arguments_of("intrinsic") {
        Special::Intrinsic(Cursor::new(name).name_after("@")?)
    } else if let Some(mask) = cursor.arguments_of("shufflemask") {
        Special::ShuffleMask(mask.split(',').map(|index| index.trim().parse().ok()).collect())
    } else if let Ok(value) = text.parse() {
        Special::FlaggedImmediate(value)
    } else if let Some(words) = asm_words(text) {
        words
    } else if text.starts_with('.') {
        Special::Mnemonic
    } else if text.starts_with(['!', '<']) {
        Special::Metadata
    } else {
        Special::Constant(Constant::parse(text, None, function.data_layout())?)
    })
}

/// An operand of inline assembly that earlier releases write as a number.
pub(super) fn asm_words(text: &str) -> Option<Special> {
    let kind = match text.split([' ', ':']).next()? {
        "reguse" => AsmKind::Use,
        "regdef" => AsmKind::Def,
        "regdef-ec" => AsmKind::EarlyClobberDef,
        "clobber" => AsmKind::Clobber,
        "imm" => AsmKind::Immediate,
        "mem" => AsmKind::Memory,
        "func" => AsmKind::Function,
        _ => {
            let bits = ["sideeffect", "alignstack", "inteldialect", "mayload", "maystore", "isconvergent", "unwind"];
            let flag = |word| {
                if word == "attdialect" {
                    Some(0)
                } else {
                    bits.iter().position(|name| *name == word).map(|bit| 1 << bit)
                }
            };
            return text.split(' ').try_fold(0, |all, word| Some(all | flag(word)?)).map(Special::AsmFlags);
        }
    };
    let tied_to = text.split(' ').find_map(|word| word.strip_prefix("tiedto:$")?.parse().ok());
    Some(Special::AsmGroup { kind, tied_to })
}

fn symbol_kind(cursor: &mut Cursor) -> Option<SymbolKind> {
    Some(if cursor.eat("@") {
        SymbolKind::Global(cursor.name()?)
    } else if cursor.eat("&") {
        SymbolKind::External(cursor.name()?)
    } else if cursor.eat("%const.") {
        SymbolKind::ConstantPool(cursor.id()?)
    } else if cursor.eat("%jump-table.") {
        SymbolKind::JumpTable(cursor.id()?)
    } else if cursor.eat("%bb.") {
        SymbolKind::Block(cursor.id()?)
    } else if let Some(name) = cursor.name_after("<mcsymbol") {
        cursor.token(">").then_some(SymbolKind::Label(name))?
    } else if let Some(name) = cursor.arguments_of("target-index") {
        SymbolKind::TargetIndex(name.into())
    } else {
        let mut inner = Cursor::new(cursor.arguments_of("blockaddress")?);
        let function = inner.name_after("@").filter(|_| inner.token(","))?;
        SymbolKind::BlockAddress { function, block: inner.name_after("%ir-block.")? }
    })
}

fn int_predicate(name: &str) -> Option<IntPredicate> {
    use IntPredicate::*;
    let names = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
    Some([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][names.iter().position(|other| *other == name)?])
}

impl Meaning for Trailer {
    fn read(text: &str, _: &Function) -> Trailer {
        let mut trailer = Trailer::default();
        for mut item in Cursor::new(text).items() {
            match item.take_while(is_word_byte) {
                "pre-instr-symbol" => trailer.label_before = item.name_after("<mcsymbol"),
                "post-instr-symbol" => trailer.label_after = item.name_after("<mcsymbol"),
                word => trailer.has_debug_location |= word == "debug-location",
            }
        }
        trailer
    }
}

impl Meaning for BlockAttributes {
    fn read(text: &str, _: &Function) -> BlockAttributes {
        let mut all = BlockAttributes::default();
        for mut item in Cursor::new(text).items() {
            match item.take_while(is_word_byte) {
                "landing-pad" => all.is_landing_pad = true,
                "inlineasm-br-indirect-target" => all.is_inline_asm_target = true,
                "machine-block-address-taken" => all.is_address_taken = true,
                "ir-block-address-taken" => all.address_of_ir_block = item.name_after("%ir-block."),
                "call-frame-size" => all.call_frame_size = item.rest.trim().parse().unwrap_or(0),
                _ => {}
            }
        }
        all
    }
}

impl Meaning for Pointer {
    fn read(text: &str, function: &Function) -> Pointer {
        let mut cursor = Cursor::new(text);
        let (base, start) = base(&mut cursor, function).unwrap_or((Base::Other, 0));
        match cursor.offset() {
            Some(offset) => Pointer { base, offset: offset.wrapping_add(start) },
            None => Pointer { base: Base::Other, offset: 0 },
        }
    }
}

/// What a memory operand names, and the offset that is part of that name.
fn base(cursor: &mut Cursor, function: &Function) -> Option<(Base, i64)> {
    let fixed = cursor.eat("%fixed-stack.");
    let base = if fixed || cursor.eat("%stack.") {
        Base::Frame(FrameRef { fixed, id: cursor.id()? })
    } else if cursor.eat("%ir.") {
        Base::Value(cursor.name()?)
    } else if cursor.eat("@") {
        Base::Global(cursor.name()?)
    } else if cursor.eat("`") {
        let text = cursor.take_while(|byte| byte != b'`');
        cursor.eat("`");
        return Some(ir_constant(text, function).unwrap_or((Base::Expression, 0)));
    } else {
        match cursor.take_while(is_word_byte) {
            "stack" => Base::Stack,
            "got" => Base::Got,
            "constant-pool" => Base::ConstantPool,
            "jump-table" => Base::JumpTable,
            "unknown-address" => Base::Other,
            _ => return None,
        }
    };
    Some((base, 0))
}

fn ir_constant(text: &str, function: &Function) -> Option<(Base, i64)> {
    let mut constant = Constant::parse(text, function.ir().map(|ir| &**ir), function.data_layout())?;
    match constant.relocations.pop() {
        Some(ir::Relocation { referent: ir::Referent::Global(name), addend, .. }) => Some((Base::Global(name), addend)),
        None if !constant.undefined.is_empty() => Some((Base::Undefined, 0)),
        None if constant.unknown.is_empty() => Some((Base::Null, constant.low_bits() as i64)),
        _ => None,
    }
}

impl Meaning for Atomic {
    fn read(text: &str, _: &Function) -> Atomic {
        use Ordering::*;
        let mut cursor = Cursor::new(text);
        let scope = cursor.arguments_of("syncscope").and_then(|scope| Cursor::new(scope).name());
        let mut orderings = cursor.rest.split_whitespace().map(|word| match word {
            "unordered" => Unordered,
            "monotonic" => Monotonic,
            "acquire" => Acquire,
            "release" => Release,
            "acq_rel" => AcquireRelease,
            _ => SequentiallyConsistent,
        });
        Atomic { ordering: orderings.next(), failure_ordering: orderings.next(), scope }
    }
}

impl Meaning for MemMetadata {
    fn read(text: &str, function: &Function) -> MemMetadata {
        let node = |kind| {
            Cursor::new(text)
                .items()
                .find_map(|mut item| (item.eat("!") && item.keyword(kind)).then(|| Metadata::parse(item.rest))?)
        };
        let [tbaa, scopes, noalias, range] = ["tbaa", "alias.scope", "noalias", "range"].map(node);
        MemMetadata {
            aliasing: Aliasing::new(function, tbaa.as_ref(), scopes.as_ref(), noalias.as_ref()),
            ranges: range.and_then(|range| function.ranges(&range)).unwrap_or_default(),
        }
    }
}
