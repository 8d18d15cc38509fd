// Prints, as JSON, what libLLVM knows about one backend: `dump_tables amdgpu|riscv`.
// `dump.rs` declares the same structure. It uses the target-independent headers alone, and asks the
// compiler which form an interface has, since a development branch changes under one version number.
// The compiler is given -DWITH_AMDGPU and -DWITH_RISCV for the backends to link.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <map>

namespace llvm {
class LLVMTargetMachine;
}

using namespace llvm;

namespace {

// Applies the first of two functions that compiles for `Arg`.
template <typename First, typename Second, typename T> auto either(T &&Arg, First A, Second B) {
  if constexpr (std::is_invocable_v<First, T>)
    return A(Arg);
  else
    return B(Arg);
}

// The value of `New`, an expression in `X`, if this LLVM accepts it, else that of `Old`.
#define EITHER(Arg, New, Old)                                                                                          \
  either(Arg, [&](auto &&X) -> decltype(New) { return New; }, [&](auto &&X) -> decltype(Old) { return Old; })

using CodeGenMachine =
    std::conditional_t<std::is_constructible_v<MachineModuleInfo, TargetMachine *>, TargetMachine, LLVMTargetMachine>;

// The name of a feature or a processor.
template <typename Entry> StringRef keyOf(const Entry &Row) { return EITHER(Row, X.key(), X.Key); }

// An empty function on one subtarget: LLVM answers most questions only for a function.
struct Probe {
  std::string TripleName, Cpu;
  LLVMContext Context;
  Module M{"probe", Context};
  std::unique_ptr<TargetMachine> TM;
  std::unique_ptr<MachineModuleInfo> MMI;
  MachineFunction *MF;

  Probe(std::string TripleName, std::string Cpu, StringRef Attrs) : TripleName(TripleName), Cpu(Cpu) {
    Triple TT(TripleName);
    std::string Error;
    const Target *T = TargetRegistry::lookupTarget("", TT, Error);
    if (!T) {
      errs() << "this LLVM was built without " << TripleName << "\n";
      exit(3);
    }
    auto Create = [&](const auto &Name) -> decltype(T->createTargetMachine(Name, "", "", {}, {})) {
      return T->createTargetMachine(Name, Cpu, Attrs, TargetOptions(), std::nullopt);
    };
    TM.reset(EITHER(TT, Create(X), Create(X.str())));
    M.setDataLayout(TM->createDataLayout());
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    Function *F = Function::Create(Type, Function::ExternalLinkage, "f", M);
    MMI = std::make_unique<MachineModuleInfo>(static_cast<CodeGenMachine *>(TM.get()));
    MF = &MMI->getOrCreateMachineFunction(*F);
    // Until this is done, some releases report narrower operand classes than they verify.
    MachineFunction &Body = *MF;
    EITHER(Body.getRegInfo(), X.freezeReservedRegs(), X.freezeReservedRegs(Body));
  }

  const TargetSubtargetInfo &sti() const { return MF->getSubtarget(); }
  const TargetInstrInfo &tii() const { return *sti().getInstrInfo(); }
  const TargetRegisterInfo &tri() const { return *sti().getRegisterInfo(); }

  const TargetRegisterClass *operandClass(const MCInstrDesc &Desc, unsigned Index) const {
    const TargetRegisterInfo *TRI = &tri();
    const MachineFunction &F = *MF;
    return EITHER(tii(), X.getRegClass(Desc, Index), X.getRegClass(Desc, Index, TRI, F));
  }
};

json::OStream Out(outs());

template <typename Range> void numbers(StringRef Key, Range &&Items) {
  Out.attributeArray(Key, [&] {
    for (auto Item : Items)
      Out.value(int64_t(unsigned(Item)));
  });
}

void pair(int64_t A, int64_t B) { Out.value(json::Array{A, B}); }

void classOrNull(const TargetRegisterClass *Class) {
  if (Class)
    Out.value(Class->getID());
  else
    Out.value(nullptr);
}

void dumpOpcodes(const Probe &P) {
  for (unsigned Opcode = 0; Opcode < P.tii().getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = P.tii().get(Opcode);
    Out.object([&] {
      Out.attribute("name", P.tii().getName(Opcode));
      Out.attribute("defs", Desc.getNumDefs());
      Out.attribute("flags", uint64_t(Desc.getFlags()));
      Out.attribute("target_flags", uint64_t(Desc.TSFlags));
      numbers("implicit_defs", Desc.implicit_defs());
      numbers("implicit_uses", Desc.implicit_uses());
      Out.attributeArray("operands", [&] {
        for (unsigned I = 0; I < Desc.getNumOperands(); ++I)
          Out.object([&] {
            Out.attribute("kind", Desc.operands()[I].OperandType);
            Out.attribute("optional_def", Desc.operands()[I].isOptionalDef());
            Out.attribute("early_clobber", Desc.getOperandConstraint(I, MCOI::EARLY_CLOBBER) >= 0);
            if (int Def = Desc.getOperandConstraint(I, MCOI::TIED_TO); Def >= 0)
              Out.attribute("tied_to", Def);
          });
      });
    });
  }
}

void dumpRegisters(const TargetRegisterInfo &TRI) {
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg)
    Out.object([&] {
      Out.attribute("name", Reg ? StringRef(TRI.getName(Reg)).lower() : "noreg");
      Out.attribute("constant", Reg && TRI.isConstantPhysReg(Reg));
      Out.attributeArray("units", [&] {
        if (Reg)
          for (auto Unit : TRI.regunits(Reg))
            Out.value(unsigned(Unit));
      });
      Out.attributeArray("subs", [&] {
        if (Reg)
          for (MCSubRegIndexIterator Sub(Reg, &TRI); Sub.isValid(); ++Sub)
            pair(Sub.getSubRegIndex(), unsigned(Sub.getSubReg()));
      });
    });
}

void dumpSubIndices(const TargetRegisterInfo &TRI) {
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Out.object([&] {
      Out.attribute("name", StringRef(TRI.getSubRegIndexName(Index)).lower());
      Out.attribute("offset", uint16_t(TRI.getSubRegIdxOffset(Index)));
      Out.attribute("bits", uint16_t(TRI.getSubRegIdxSize(Index)));
      Out.attribute("lanes", uint64_t(TRI.getSubRegIndexLaneMask(Index).getAsInteger()));
    });
}

void dumpClasses(const TargetRegisterInfo &TRI, const MachineFunction &MF) {
  std::vector<const TargetRegisterClass *> Classes;
  for (unsigned ID = 0; ID < TRI.getNumRegClasses(); ++ID)
    Classes.push_back(TRI.getRegClass(ID));
  for (const TargetRegisterClass *Class : Classes)
    Out.object([&] {
      Out.attribute("name", StringRef(TRI.getRegClassName(Class)).lower());
      Out.attribute("bits", unsigned(TRI.getRegSizeInBits(*Class).getKnownMinValue()));
      Out.attribute("allocatable", Class->isAllocatable());
      Out.attribute("lanes", uint64_t(Class->getLaneMask().getAsInteger()));
      Out.attribute("largest_legal", TRI.getLargestLegalSuperClass(Class, MF)->getID());
      numbers("members", *Class);
      Out.attributeArray("subclasses", [&] {
        for (const TargetRegisterClass *Other : Classes)
          if (Class->hasSubClassEq(Other))
            Out.value(Other->getID());
      });
      Out.attributeArray("subs", [&] {
        for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
          if (TRI.getSubClassWithSubReg(Class, Index) == Class)
            Out.array([&] {
              Out.value(Index);
              classOrNull(TRI.getSubRegisterClass(Class, Index));
            });
      });
    });
}

void dumpMasks(const TargetRegisterInfo &TRI) {
  for (size_t I = 0; I < TRI.getRegMasks().size(); ++I)
    Out.object([&] {
      Out.attribute("name", StringRef(TRI.getRegMaskNames()[I]).lower());
      Out.attributeArray("preserved", [&] {
        for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
          if (!MachineOperand::clobbersPhysReg(TRI.getRegMasks()[I], Reg))
            Out.value(Reg);
      });
    });
}

void featureIndices(StringRef Key, const MCSubtargetInfo &STI, const FeatureBitset &Bits) {
  Out.attributeArray(Key, [&] {
    auto Features = STI.getAllProcessorFeatures();
    for (size_t I = 0; I < Features.size(); ++I)
      if (Bits[Features[I].Value])
        Out.value(int64_t(I));
  });
}

// The class of each operand of each opcode, in order, with the number of each distinct such list.
std::map<std::vector<const TargetRegisterClass *>, size_t> OperandClasses;

size_t operandClassesOf(const Probe &P) {
  std::vector<const TargetRegisterClass *> List;
  for (unsigned Opcode = 0; Opcode < P.tii().getNumOpcodes(); ++Opcode)
    for (unsigned I = 0; I < P.tii().get(Opcode).getNumOperands(); ++I)
      List.push_back(P.operandClass(P.tii().get(Opcode), I));
  return OperandClasses.emplace(std::move(List), OperandClasses.size()).first->second;
}

void dumpOperandClasses() {
  for (size_t Number = 0; Number < OperandClasses.size(); ++Number)
    Out.array([&] {
      for (const auto *Class : find_if(OperandClasses, [&](auto &Entry) { return Entry.second == Number; })->first)
        classOrNull(Class);
    });
}

void dumpProcessor(const Probe &P) {
  Out.object([&] {
    Out.attribute("triple", P.TripleName);
    Out.attribute("cpu", P.Cpu);
    featureIndices("features", P.sti(), P.sti().getFeatureBits());
    BitVector Reserved = P.tri().getReservedRegs(*P.MF);
    numbers("reserved", Reserved.set_bits());
    Out.attribute("operand_classes", uint64_t(operandClassesOf(P)));
  });
}

// A processor with two wave sizes appears twice, with its default first.
void dumpProcessors(const Probe &Base, bool Amdgpu) {
  if (!Amdgpu) {
    dumpProcessor(Probe("riscv64", "generic-rv64", ""));
    dumpProcessor(Probe("riscv32", "generic-rv32", ""));
  }
  for (const auto &Processor : Base.sti().getAllProcessorDescriptions()) {
    std::string Name = keyOf(Processor).str();
    if (!Amdgpu) {
      if (StringRef(Name).starts_with("generic"))
        continue;
      // A name that is only for -mtune has neither width.
      for (const auto &Feature : Base.sti().getAllProcessorFeatures())
        if (StringRef Key = keyOf(Feature); (Key == "64bit" || Key == "32bit") && Processor.Implies.getAsBitset()[Feature.Value])
          dumpProcessor(Probe("riscv" + Key.take_front(2).str(), Name, ""));
      continue;
    }
    Probe P(Base.TripleName, Name, "");
    dumpProcessor(P);
    if (P.sti().checkFeatures("+gfx10-insts") && P.sti().checkFeatures("+wavefrontsize32"))
      dumpProcessor(Probe(Base.TripleName, Name, "-wavefrontsize32,+wavefrontsize64"));
  }
}

} // namespace

int main(int Argc, char **Argv) {
#ifdef WITH_AMDGPU
  LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC();
#endif
#ifdef WITH_RISCV
  LLVMInitializeRISCVTargetInfo(), LLVMInitializeRISCVTarget(), LLVMInitializeRISCVTargetMC();
#endif
  bool Amdgpu = Argc > 1 && StringRef(Argv[1]) == "amdgpu";
  Probe P(Amdgpu ? "amdgcn-amd-amdhsa" : "riscv64", Amdgpu ? "gfx900" : "generic-rv64", Amdgpu ? "" : "+v");
  Out.object([&] {
    Out.attribute("release", LLVM_VERSION_STRING);
    Out.attribute("major", LLVM_VERSION_MAJOR);
    Out.attributeArray("opcodes", [&] { dumpOpcodes(P); });
    Out.attributeArray("registers", [&] { dumpRegisters(P.tri()); });
    Out.attributeArray("sub_indices", [&] { dumpSubIndices(P.tri()); });
    Out.attributeArray("classes", [&] { dumpClasses(P.tri(), *P.MF); });
    Out.attributeArray("masks", [&] { dumpMasks(P.tri()); });
    Out.attributeArray("features", [&] {
      for (const auto &Feature : P.sti().getAllProcessorFeatures())
        Out.object([&] {
          Out.attribute("name", keyOf(Feature));
          featureIndices("implies", P.sti(), Feature.Implies.getAsBitset());
        });
    });
    Out.attributeArray("processors", [&] { dumpProcessors(P, Amdgpu); });
    Out.attributeArray("operand_classes", dumpOperandClasses);
  });
  Out.flush();
}
