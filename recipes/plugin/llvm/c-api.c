/* The four functions of LLVM's C API that OpenJDK's plugin calls, over decoder.h. */

#include "../decoder.h"

#include <llvm-c/Disassembler.h>
#include <stdatomic.h>
#include <stdio.h>

LLVMDisasmContextRef LLVMCreateDisasm(const char *triple, void *info, int tag,
                                      LLVMOpInfoCallback on_operand,
                                      LLVMSymbolLookupCallback on_symbol)
{
    return (void *)decoder_name; /* Anything but null: there is one CPU, and no state. */
}

int LLVMSetDisasmOptions(LLVMDisasmContextRef context, uint64_t options)
{
    return options == LLVMDisassembler_Option_PrintImmHex;
}

void LLVMDisasmDispose(LLVMDisasmContextRef context)
{
}

size_t LLVMDisasmInstruction(LLVMDisasmContextRef context, uint8_t *bytes, uint64_t available,
                             uint64_t address, char *out, size_t out_size)
{
    static atomic_int busy;
    char text[INSTRUCTION_TEXT];
    while (atomic_exchange(&busy, true))
        ;
    size_t size = decoder_read(0, false, bytes, available < 15 ? available : 15, address, text);
    atomic_store(&busy, false);
    snprintf(out, out_size, "\t%s", size ? text : "");
    return size;
}
