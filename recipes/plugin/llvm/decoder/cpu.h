// The disassembler and printer of the CPU that the recipe names.
//
// Every extension is on, except vendors' own and those that reuse a standard one's encodings.
// LLVM's target registry is passed by, since it would bring the assembler along.

#if defined(DECODES_X86)

#include "Disassembler/X86Disassembler.cpp"
#undef DEBUG_TYPE
#include "MCTargetDesc/X86ATTInstPrinter.cpp"
#include "MCTargetDesc/X86InstPrinterCommon.cpp"
#include "MCTargetDesc/X86IntelInstPrinter.cpp"
#include "MCTargetDesc/X86MCTargetDesc.cpp"
#include "MCTargetDesc/X86MnemonicTables.cpp"
#define HAS_TABLES
#define NAMED(before, after) before##X86##after
#define FEATURES (sizeof(void *) == 8 ? "+64bit-mode" : "+32bit-mode")
#define NEW_DISASSEMBLER createX86Disassembler
using Printer = X86ATTInstPrinter;
#define INTEL_PRINTER X86IntelInstPrinter
#define IS_X86 true

// Only called for a stream of comments, which is never asked for.
bool llvm::EmitAnyX86InstComments(const MCInst *, raw_ostream &, const MCInstrInfo &)
{
    return false;
}

#elif defined(DECODES_AArch64)
#include "Disassembler/AArch64Disassembler.cpp"
#undef Success
#undef Fail
#include "MCTargetDesc/AArch64InstPrinter.cpp"
#include "Utils/AArch64BaseInfo.cpp"
#include "llvm/MC/MCInstrAnalysis.h"
#define NAMED(before, after) before##AArch64##after
#define FEATURES "+all"
#define NEW_DISASSEMBLER createAArch64Disassembler
using Printer = AArch64InstPrinter;

#elif defined(DECODES_ARM)
#include "Disassembler/ARMDisassembler.cpp"
#include "MCTargetDesc/ARMInstPrinter.cpp"
#include "Utils/ARMBaseInfo.cpp"
#define NAMED(before, after) before##ARM##after
#define FEATURES "+armv8.6-a,+crypto,+fullfp16,+fp16fml"
#define NEW_DISASSEMBLER createARMDisassembler
using Printer = ARMInstPrinter;

// Their own file needs the code generator. The JVM emits no Thumb code, where the pc is 4 ahead.
bool ARM::isCDECoproc(size_t, const MCSubtargetInfo &) { return false; }
uint64_t ARM_MC::evaluateBranchTarget(const MCInstrDesc &, uint64_t address, int64_t offset)
{
    return address + 8 + offset;
}

// The instruction table points to these, for the assembler's warnings.
static bool no_warning(MCInst &, const MCSubtargetInfo &, std::string &) { return false; }
constexpr auto &getARMLoadDeprecationInfo = no_warning, &getARMStoreDeprecationInfo = no_warning,
               &getMCRDeprecationInfo = no_warning, &getMRCDeprecationInfo = no_warning;

#elif defined(DECODES_PowerPC)
#include "Disassembler/PPCDisassembler.cpp"
#include "MCTargetDesc/PPCInstPrinter.cpp"
#include "MCTargetDesc/PPCMCTargetDesc.cpp"
#define HAS_TABLES
#define NAMED(before, after) before##PPC##after
#define PROCESSOR "future"
#define NEW_DISASSEMBLER createPPCLEDisassembler

struct Printer : PPCInstPrinter {
    Printer(const MCAsmInfo &syntax, const MCInstrInfo &opcodes, const MCRegisterInfo &registers)
        : PPCInstPrinter(syntax, opcodes, registers, Triple(""))
    {
        FullRegNames = true; // r3, not 3
    }
};

#elif defined(DECODES_SystemZ)
#include "Disassembler/SystemZDisassembler.cpp"
#include "MCTargetDesc/SystemZInstPrinter.cpp"
#include "MCTargetDesc/SystemZMCTargetDesc.cpp"
#define HAS_TABLES
#define NAMED(before, after) before##SystemZ##after
#define PROCESSOR "arch14"
#define NEW_DISASSEMBLER createSystemZDisassembler
using Printer = SystemZInstPrinter;

#elif defined(DECODES_RISCV)
#include "Disassembler/RISCVDisassembler.cpp"
#include "MCTargetDesc/RISCVBaseInfo.cpp"
#include "MCTargetDesc/RISCVInstPrinter.cpp"
#include "lib/TargetParser/RISCVTargetParser.cpp"
#define NAMED(before, after) before##RISCV##after
#define FEATURES                                                                               \
    "+64bit,+m,+a,+f,+d,+c,+v,+h,+b,+zabha,+zawrs,+zbc,+zcb,+zcmop,+zfa,+zfbfmin,+zfh,+zicbom," \
    "+zicbop,+zicboz,+zicond,+zifencei,+zihintntl,+zihintpause,+zimop,+zk,+zks,+zvbb,+zvbc,"   \
    "+zvfbfwma,+zvfh,+zvkg,+zvkn,+zvks,+experimental-zacas,+experimental-zalasr,"              \
    "+experimental-zicfilp,+experimental-zicfiss"
#define NEW_DISASSEMBLER createRISCVDisassembler
using Printer = RISCVInstPrinter;
#endif

#ifndef IS_X86
#define IS_X86 false
#endif
#ifndef FEATURES
#define FEATURES ""
#endif
#ifndef PROCESSOR
#define PROCESSOR ""
#endif
#ifndef INTEL_PRINTER
#define INTEL_PRINTER Printer
#endif

#ifndef HAS_TABLES
#define QUOTED(name) #name
#define FILE_NAME(name) QUOTED(name)
#define GET_INSTRINFO_MC_DESC
#include FILE_NAME(NAMED(, GenInstrInfo).inc)
#define GET_REGINFO_MC_DESC
#include FILE_NAME(NAMED(, GenRegisterInfo).inc)
#define GET_SUBTARGETINFO_MC_DESC
#include FILE_NAME(NAMED(, GenSubtargetInfo).inc)
#endif
