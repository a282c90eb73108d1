// The emitters whose tables a disassembler reads.

#include "utils/TableGen/CodeGenMapTable.cpp"
#include "utils/TableGen/DecoderEmitter.cpp"
#include "utils/TableGen/WebAssemblyDisassemblerEmitter.cpp"
#include "utils/TableGen/X86DisassemblerTables.cpp"
#include "utils/TableGen/X86ModRMFilters.cpp"
#include "utils/TableGen/X86RecognizableInstr.cpp"

// Each of these registers itself through a variable called X.
#define X X_ARMTargetDef
#include "utils/TableGen/ARMTargetDefEmitter.cpp"
#undef X
#define X X_AsmWriter
#include "utils/TableGen/AsmWriterEmitter.cpp"
#undef X
#define X X_CompressInst
#include "utils/TableGen/CompressInstEmitter.cpp"
#undef X
#define X X_Disassembler
#include "utils/TableGen/DisassemblerEmitter.cpp"
#undef X
#define X X_InstrInfo
#include "utils/TableGen/InstrInfoEmitter.cpp"
#undef X
#define X X_RISCVTargetDef
#include "utils/TableGen/RISCVTargetDefEmitter.cpp"
#undef X
#define X X_RegisterInfo
#include "utils/TableGen/RegisterInfoEmitter.cpp"
#undef X
#define X X_SearchableTable
#include "utils/TableGen/SearchableTableEmitter.cpp"
#undef X
#define X X_Subtarget
#include "utils/TableGen/SubtargetEmitter.cpp"
#undef X
#define X X_X86Mnemonic
#include "utils/TableGen/X86MnemonicTables.cpp"
#undef X
