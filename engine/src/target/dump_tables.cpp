// Prints, as JSON, what libLLVM knows about one backend: `dump_tables amdgpu|riscv`.
// `dump.rs` declares the same structure. Builds against LLVM 18 and later, through the
// target-independent headers alone.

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

using namespace llvm;

namespace {

#if LLVM_VERSION_MAJOR < 20
using CodeGenMachine = LLVMTargetMachine;
#else
using CodeGenMachine = TargetMachine;
#endif

// An empty function on one subtarget: LLVM answers most questions only for a function.
struct Probe {
  std::string TripleName, Cpu;
  LLVMContext Context;
  Module M{"probe", Context};
  std::unique_ptr<TargetMachine> TM;
  std::unique_ptr<MachineModuleInfo> MMI;
  MachineFunction *MF;

  Probe(std::string TripleName, std::string Cpu, StringRef Attrs) : TripleName(TripleName), Cpu(Cpu) {
#if LLVM_VERSION_MAJOR < 21
    const std::string &TT = TripleName;
#else
    Triple TT(TripleName);
#endif
    std::string Error;
    const Target *T = TargetRegistry::lookupTarget(TT, Error);
    if (!T) {
      errs() << "this LLVM was built without " << TripleName << "\n";
      exit(3);
    }
    TM.reset(T->createTargetMachine(TT, Cpu, Attrs, TargetOptions(), std::nullopt));
    M.setDataLayout(TM->createDataLayout());
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    Function *F = Function::Create(Type, Function::ExternalLinkage, "f", M);
    MMI = std::make_unique<MachineModuleInfo>(static_cast<CodeGenMachine *>(TM.get()));
    MF = &MMI->getOrCreateMachineFunction(*F);
    // Until this is done, some releases report narrower operand classes than they verify.
#if LLVM_VERSION_MAJOR < 19
    MF->getRegInfo().freezeReservedRegs(*MF);
#else
    MF->getRegInfo().freezeReservedRegs();
#endif
  }

  const TargetSubtargetInfo &sti() const { return MF->getSubtarget(); }
  const TargetInstrInfo &tii() const { return *sti().getInstrInfo(); }
  const TargetRegisterInfo &tri() const { return *sti().getRegisterInfo(); }

  const TargetRegisterClass *operandClass(const MCInstrDesc &Desc, unsigned Index) const {
#if LLVM_VERSION_MAJOR < 22
    return tii().getRegClass(Desc, Index, &tri(), *MF);
#else
    return tii().getRegClass(Desc, Index);
#endif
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
  for (const TargetRegisterClass *Class : TRI.regclasses())
    Out.object([&] {
      Out.attribute("name", StringRef(TRI.getRegClassName(Class)).lower());
      Out.attribute("bits", unsigned(TRI.getRegSizeInBits(*Class).getKnownMinValue()));
      Out.attribute("allocatable", Class->isAllocatable());
      Out.attribute("lanes", uint64_t(Class->getLaneMask().getAsInteger()));
      Out.attribute("largest_legal", TRI.getLargestLegalSuperClass(Class, MF)->getID());
      numbers("members", *Class);
      Out.attributeArray("subclasses", [&] {
        for (const TargetRegisterClass *Other : TRI.regclasses())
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

void dumpProcessor(const Probe &P) {
  Out.object([&] {
    Out.attribute("triple", P.TripleName);
    Out.attribute("cpu", P.Cpu);
    featureIndices("features", P.sti(), P.sti().getFeatureBits());
    BitVector Reserved = P.tri().getReservedRegs(*P.MF);
    numbers("reserved", Reserved.set_bits());
    // One entry for each operand of each opcode, in order.
    Out.attributeArray("operand_classes", [&] {
      for (unsigned Opcode = 0; Opcode < P.tii().getNumOpcodes(); ++Opcode)
        for (unsigned I = 0; I < P.tii().get(Opcode).getNumOperands(); ++I)
          classOrNull(P.operandClass(P.tii().get(Opcode), I));
    });
  });
}

// A processor with two wave sizes appears twice, with its default first.
void dumpProcessors(const Probe &Base, bool Amdgpu) {
  if (!Amdgpu) {
    dumpProcessor(Probe("riscv64", "generic-rv64", ""));
    dumpProcessor(Probe("riscv32", "generic-rv32", ""));
  }
  for (const auto &Processor : Base.sti().getAllProcessorDescriptions()) {
    if (!Amdgpu) {
      if (StringRef(Processor.Key).starts_with("generic"))
        continue;
      // A name that is only for -mtune has neither width.
      for (const auto &Feature : Base.sti().getAllProcessorFeatures())
        if (StringRef Key = Feature.Key; (Key == "64bit" || Key == "32bit") && Processor.Implies.getAsBitset()[Feature.Value])
          dumpProcessor(Probe("riscv" + Key.take_front(2).str(), Processor.Key, ""));
      continue;
    }
    Probe P(Base.TripleName, Processor.Key, "");
    dumpProcessor(P);
    if (P.sti().checkFeatures("+gfx10-insts") && P.sti().checkFeatures("+wavefrontsize32"))
      dumpProcessor(Probe(Base.TripleName, Processor.Key, "-wavefrontsize32,+wavefrontsize64"));
  }
}

} // namespace

int main(int Argc, char **Argv) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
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
          Out.attribute("name", Feature.Key);
          featureIndices("implies", P.sti(), Feature.Implies.getAsBitset());
        });
    });
    Out.attributeArray("processors", [&] { dumpProcessors(P, Amdgpu); });
  });
  Out.flush();
}
