// A stand-in for llc, for tests on an LLVM of which we have only headers and libraries.
// It has the AMDGPU and RISC-V backends, every option that the libraries register, and those of
// llc's own options that mirsmith and lit tests use. `scripts/install-llvm.sh` builds it.

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/LoopAnalysisManager.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineVerifier.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/CGPassBuilderOption.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

codegen::RegisterCodeGenFlags CommonFlags;
cl::opt<std::string> Input(cl::Positional, cl::init("-"));
cl::opt<std::string> Output("o", cl::init("-"));
cl::opt<std::string> Language("x");
cl::opt<std::string> TripleFlag("mtriple");
cl::opt<char> Level("O", cl::Prefix, cl::init('2'));
cl::list<std::string> RunPasses("run-pass", cl::CommaSeparated);
cl::opt<std::string> Pipeline("passes");
cl::opt<bool> NewManager("enable-new-pm");
cl::opt<bool> SkipVerifier("disable-verify");
cl::opt<bool> VerboseAssembly("asm-verbose", cl::init(true));

[[noreturn]] void fail(const Twine &Message) {
  errs() << "llc: error: " << Message << "\n";
  exit(1);
}

void check(Error Result) {
  if (Result)
    fail(toString(std::move(Result)));
}

// Prints an error and goes on, so that all functions are compiled before the exit code is set.
struct KeepGoing : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() == DS_Error) {
      DiagnosticPrinterRawOStream Printer(errs());
      errs() << LLVMContext::getDiagnosticMessagePrefix(Info.getSeverity()) << ": ";
      Info.print(Printer);
      errs() << "\n";
      return true;
    }
    return false;
  }
};

// The input file, read up to its machine functions, and the target that it is for.
struct Job {
  std::unique_ptr<TargetMachine> Machine;
  std::unique_ptr<MIRParser> Mir;
  std::unique_ptr<Module> Ir;

  explicit Job(LLVMContext &Context) {
    auto Layout = [&](StringRef InFile, StringRef) -> std::optional<std::string> {
      selectTarget(Triple(TripleFlag.empty() ? InFile.str() : Triple::normalize(TripleFlag)));
      return Machine->createDataLayout().getStringRepresentation();
    };
    auto Annotate = [](Function &F) { codegen::setFunctionAttributes(F, codegen::getCPUStr(), codegen::getFeaturesStr()); };
    SMDiagnostic Problem;
    if (Language.empty() ? !StringRef(Input).ends_with(".mir") : Language != "mir")
      Ir = parseIRFile(Input, Problem, Context, ParserCallbacks(Layout));
    else if ((Mir = createMIRParserFromFile(Input, Problem, Context, Annotate)))
      Ir = Mir->parseIRModule(Layout);
    if (!Ir) {
      Problem.print("llc: error", errs());
      exit(1);
    }
    Ir->setTargetTriple(Machine->getTargetTriple());
    if (auto Model = Ir->getCodeModel(); Model && !codegen::getExplicitCodeModel())
      Machine->setCodeModel(*Model);
    if (!SkipVerifier && verifyModule(*Ir, &errs()))
      fail("input module cannot be verified");
    codegen::setFunctionAttributes(*Ir, codegen::getCPUStr(), codegen::getFeaturesStr());
  }

  void selectTarget(Triple Name) {
    std::string Problem;
    const Target *Backend = TargetRegistry::lookupTarget(codegen::getMArch(), Name, Problem);
    auto Optimization = CodeGenOpt::parseLevel(Level);
    if (!Backend || !Optimization)
      fail(Backend ? "invalid optimization level" : Problem);
    TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(Name);
    Options.MCOptions.AsmVerbose = VerboseAssembly;
    Options.VerifyArgABICompliance = 0;
    Machine.reset(Backend->createTargetMachine(Name, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
                                               codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
                                               *Optimization));
  }

  RuntimeLibraryAnalysis libcalls() const {
    const TargetOptions &Options = Machine->Options;
    return {Machine->getTargetTriple(), Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
            Options.MCOptions.ABIName};
  }
};

void addNamedPasses(Job &J, legacy::PassManager &Passes, MachineModuleInfoWrapperPass *Info, raw_ostream &Out) {
  TargetPassConfig *Config = J.Machine->createPassConfig(Passes);
  Config->setDisableVerify(SkipVerifier);
  Passes.add(Config);
  Passes.add(Info);
  Config->printAndVerify("");
  for (const std::string &Name : RunPasses) {
    if (Name == "none")
      continue;
    const PassInfo *Known = PassRegistry::getPassRegistry()->getPassInfo(Name);
    if (!Known || !Known->getNormalCtor())
      fail("run-pass " + Name + " is not registered.");
    Pass *Next = Known->createPass();
    std::string Banner = "After " + Next->getPassName().str();
    Config->addMachinePrePasses();
    Passes.add(Next);
    Config->addMachinePostPasses(Banner);
  }
  Config->setInitialized();
  Passes.add(createPrintMIRPass(Out));
  Passes.add(createFreeMachineFunctionPass());
}

void runLegacyManager(Job &J, raw_pwrite_stream &Out) {
  const TargetOptions &Options = J.Machine->Options;
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(J.Ir->getTargetTriple()));
  Passes.add(new RuntimeLibraryInfoWrapper(J.Ir->getTargetTriple(), Options.ExceptionModel, Options.FloatABIType,
                                           Options.EABIVersion, Options.MCOptions.ABIName));
  auto *Info = new MachineModuleInfoWrapperPass(J.Machine.get());
  if (!RunPasses.empty())
    addNamedPasses(J, Passes, Info, Out);
  else if (J.Machine->addPassesToEmitFile(Passes, Out, nullptr, codegen::getFileType(), SkipVerifier, Info))
    fail("the target cannot write this type of file");
  J.Machine->getObjFileLowering()->Initialize(Info->getMMI().getContext(), *J.Machine);
  if (J.Mir && J.Mir->parseMachineFunctions(*J.Ir, Info->getMMI()))
    exit(1);
  Passes.run(*J.Ir);
}

void runNewManager(Job &J, raw_pwrite_stream &Out) {
  MachineModuleInfo Info(J.Machine.get());
  J.Machine->getObjFileLowering()->Initialize(Info.getContext(), *J.Machine);
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instruments(J.Ir->getContext(), false);
  MachineFunctionAnalysisManager OfMachineFunctions;
  LoopAnalysisManager OfLoops;
  FunctionAnalysisManager OfFunctions;
  CGSCCAnalysisManager OfCallGraph;
  ModuleAnalysisManager OfModule;
  OfModule.registerPass([&] { return J.libcalls(); });
  OfModule.registerPass([&] { return MachineModuleAnalysis(Info); });
  PassBuilder Builder(J.Machine.get(), {}, std::nullopt, &Callbacks);
  Builder.registerMachineFunctionAnalyses(OfMachineFunctions);
  Builder.registerLoopAnalyses(OfLoops);
  Builder.registerFunctionAnalyses(OfFunctions);
  Builder.registerCGSCCAnalyses(OfCallGraph);
  Builder.registerModuleAnalyses(OfModule);
  Builder.crossRegisterProxies(OfLoops, OfFunctions, OfCallGraph, OfModule, &OfMachineFunctions);
  Instruments.registerCallbacks(Callbacks, &OfModule);

  ModulePassManager Passes;
  if (Pipeline.empty()) {
    CGPassBuilderOption Options = getCGPassBuilderOption();
    Options.DisableVerify = SkipVerifier;
    check(J.Machine->buildCodeGenPipeline(Passes, OfModule, Out, nullptr, codegen::getFileType(), Options,
                                          Info.getContext(), &Callbacks));
  } else {
    check(Builder.parsePassPipeline(Passes, Pipeline));
    auto ForEachFunction = [&](auto Step) {
      Passes.addPass(createModuleToFunctionPassAdaptor(createFunctionToMachineFunctionPassAdaptor(std::move(Step))));
    };
    if (!SkipVerifier)
      ForEachFunction(MachineVerifierPass());
    Passes.addPass(PrintMIRPreparePass(Out));
    ForEachFunction(PrintMIRPass(Out));
  }
  if (PrintPipelinePasses) {
    Passes.printPipeline(outs(), [&](StringRef Class) {
      StringRef Name = Callbacks.getPassNameForClassName(Class);
      return Name.empty() ? Class : Name;
    });
    outs() << "\n";
    return;
  }
  if (J.Mir && J.Mir->parseMachineFunctions(*J.Ir, OfModule))
    exit(1);
  Passes.run(*J.Ir, OfModule);
}

#define REGISTER_BACKEND(Name)                                                                                         \
  LLVMInitialize##Name##TargetInfo(), LLVMInitialize##Name##Target(), LLVMInitialize##Name##TargetMC(),                \
      LLVMInitialize##Name##AsmPrinter(), LLVMInitialize##Name##AsmParser()

} // namespace

int main(int Argc, char **Argv) {
  InitLLVM Handlers(Argc, Argv);
  REGISTER_BACKEND(AMDGPU);
  REGISTER_BACKEND(RISCV);
  for (auto Register : {initializeCore, initializeCodeGen, initializeScalarOpts, initializeVectorization, initializeTransformUtils})
    Register(*PassRegistry::getPassRegistry());
  cl::AddExtraVersionPrinter(TargetRegistry::printRegisteredTargetsForVersion);
  cl::ParseCommandLineOptions(Argc, Argv, "a stand-in for llc\n");

  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<KeepGoing>());
  Job J(Context);
  if (!J.Mir && (!RunPasses.empty() || !Pipeline.empty()))
    fail("-run-pass and -passes are for MIR only");

  SmallString<0> Text;
  {
    raw_svector_ostream Buffer(Text);
    (NewManager || !Pipeline.empty() ? runNewManager : runLegacyManager)(J, Buffer);
  }
  if (Context.getDiagHandlerPtr()->HasErrors)
    return 1;
  check(writeToOutput(Output, [&](raw_ostream &Out) {
    Out << Text;
    return Error::success();
  }));
}
