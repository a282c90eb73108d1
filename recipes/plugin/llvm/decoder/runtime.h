// The rest of LLVM and of C++, as far as a disassembler reaches into them.
// The recipe makes all of this private to the plugin, malloc included.

#include "lib/MC/MCAsmInfo.cpp"
#include "lib/MC/MCContext.cpp"
#include "lib/MC/MCDisassembler/MCDisassembler.cpp"
#include "lib/MC/MCInst.cpp"
#include "lib/MC/MCInstPrinter.cpp"
#include "lib/MC/MCRegisterInfo.cpp"
#include "lib/MC/MCSchedule.cpp"
#include "lib/MC/MCSubtargetInfo.cpp"
#include "lib/Support/APInt.cpp"
#include "lib/Support/NativeFormatting.cpp"
#include "lib/Support/SmallVector.cpp"
#include "lib/Support/StringExtras.cpp"
#include "lib/Support/StringRef.cpp"
#include "lib/Support/Twine.cpp"
#include "lib/TargetParser/SubtargetFeature.cpp"
#include "llvm/Support/Process.h"

// In place of the parser of triples. Only PowerPC asks for the CPU, and RISC-V for its width.
Triple::Triple(const Twine &) : Arch(ppc64le), ObjectFormat(ELF) {}
bool Triple::isArch64Bit() const { return sizeof(void *) == 8; }

template class std::basic_string<char>;
std::string std::to_string(size_t number) { return utostr(number); }

// ---- Static memory, because a JVM that crashed inside malloc would hang on malloc's lock. ----

namespace pool {
// A decoder keeps about six blocks, the largest being 24 bytes for each register.
enum { BLOCKS = 16 * DECODER_SLOTS, BLOCK_SIZE = 32 * 1024 };
alignas(16) char blocks[BLOCKS][BLOCK_SIZE];
std::atomic<int> taken[BLOCKS];

void *allocate(size_t size)
{
    for (int i = 0; i < BLOCKS && size <= BLOCK_SIZE; i++)
        if (!taken[i] && !taken[i].exchange(true))
            return blocks[i];
    __builtin_trap();
}

void release(void *block)
{
    if (block)
        taken[((char *)block - (char *)blocks) / BLOCK_SIZE] = false;
}
} // namespace pool

void *operator new(size_t size) { return pool::allocate(size); }
void *operator new[](size_t size) { return pool::allocate(size); }
void operator delete(void *block) noexcept { pool::release(block); }
void operator delete[](void *block) noexcept { pool::release(block); }
extern "C" void *malloc(size_t size) { return pool::allocate(size); }
extern "C" void free(void *block) { pool::release(block); }
extern "C" void *realloc(void *block, size_t size)
{
    return block && size <= pool::BLOCK_SIZE ? block : pool::allocate(size);
}

// ---- Never reached: no operand is an expression, and nothing is assembled or coloured. ----

#define UNREACHED { __builtin_trap(); }
void MCExpr::print(raw_ostream &, const MCAsmInfo *, bool) const UNREACHED
bool MCExpr::evaluateAsAbsolute(int64_t &) const UNREACHED
void SMDiagnostic::print(const char *, raw_ostream &, bool, bool, bool) const UNREACHED
void MCSymbol::print(raw_ostream &, const MCAsmInfo *) const UNREACHED
StringRef MCSymbolRefExpr::getVariantKindName(VariantKind) UNREACHED
const MCSymbolRefExpr *MCSymbolRefExpr::create(const MCSymbol *, VariantKind, MCContext &, SMLoc)
    UNREACHED
SMDiagnostic SourceMgr::GetMessage(SMLoc, DiagKind, const Twine &, ArrayRef<SMRange>,
                                   ArrayRef<SMFixIt>) const UNREACHED
const char *sys::Process::OutputColor(char, bool, bool) UNREACHED
const char *sys::Process::OutputBold(bool) UNREACHED
const char *sys::Process::OutputReverse() UNREACHED
const char *sys::Process::ResetColor() UNREACHED
bool sys::Process::ColorNeedsFlush() UNREACHED
raw_fd_ostream &llvm::errs() UNREACHED
void llvm::report_fatal_error(const char *, bool) UNREACHED
void llvm::report_fatal_error(const Twine &, bool) UNREACHED
void llvm::report_bad_alloc_error(const char *, bool) UNREACHED
extern "C" void __cxa_pure_virtual() UNREACHED

// Last, because it brings in the macros of the system's headers.
#define errs errs_of_the_process
namespace llvm { raw_fd_ostream &errs(); }
#include "lib/Support/raw_ostream.cpp"
#undef errs
