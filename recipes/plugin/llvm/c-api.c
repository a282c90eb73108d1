/* The functions of LLVM's C API that OpenJDK's plugin calls, over decoder.h. */

#include "../decoder.h"

#include <llvm-c/Disassembler.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <string.h>

/* Tells hsdisctl that this is not the whole library whose name it bears. */
void hsdisctl_stand_in(void) {}

/* The decoder sets itself up when it is first used. */
void LLVM_NATIVE_TARGET(void) {}
void LLVM_NATIVE_TARGETINFO(void) {}
void LLVM_NATIVE_TARGETMC(void) {}
void LLVM_NATIVE_ASMPRINTER(void) {}
void LLVM_NATIVE_DISASSEMBLER(void) {}

/* There is no state, so a context is anything but null. Like LLVM, it refuses a CPU it lacks. */
LLVMDisasmContextRef LLVMCreateDisasm(const char *triple, void *info, int tag,
                                      LLVMOpInfoCallback on_operand,
                                      LLVMSymbolLookupCallback on_symbol)
{
    return strncmp(triple, TRIPLE_CPU "-", sizeof TRIPLE_CPU) == 0 ? (void *)decoder_name : NULL;
}

int LLVMSetDisasmOptions(LLVMDisasmContextRef context, uint64_t options)
{
    return options == LLVMDisassembler_Option_PrintImmHex;
}

void LLVMDisasmDispose(LLVMDisasmContextRef context) {}

size_t LLVMDisasmInstruction(LLVMDisasmContextRef context, uint8_t *bytes, uint64_t available,
                             uint64_t address, char *out, size_t out_size)
{
    char text[INSTRUCTION_TEXT];
    size_t most = available < LONGEST_INSTRUCTION ? available : LONGEST_INSTRUCTION;
    size_t size = decoder_read_anywhere(false, bytes, most, address, text);
    snprintf(out, out_size, "\t%s", size ? text : "");
    return size;
}
