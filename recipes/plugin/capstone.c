/* decoder.h over Capstone, for the CPU that this file is compiled for. */

#include "decoder.h"

#include <capstone/capstone.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Every extension is on, except vendors' own and those that reuse a standard one's encodings. */
#if defined(ARCH) && defined(MODE)
/* Chosen by the caller, so that sanitizers on one CPU can check the decoders of all. */
#elif defined(__x86_64__)
#define ARCH CS_ARCH_X86
#define MODE CS_MODE_64
#elif defined(__i386__)
#define ARCH CS_ARCH_X86
#define MODE CS_MODE_32
#elif defined(__aarch64__)
#define ARCH CS_ARCH_AARCH64
#define MODE CS_MODE_LITTLE_ENDIAN
#elif defined(__arm__)
#define ARCH CS_ARCH_ARM
#define MODE (CS_MODE_ARM | CS_MODE_V8)
#elif defined(__powerpc64__)
#define ARCH CS_ARCH_PPC
#define MODE (CS_MODE_64 | CS_MODE_LITTLE_ENDIAN)
#elif defined(__s390x__)
#define ARCH CS_ARCH_SYSTEMZ
#define MODE (CS_MODE_BIG_ENDIAN | CS_MODE_SYSTEMZ_ARCH14)
#elif defined(__riscv)
#define ARCH CS_ARCH_RISCV
#define MODE                                                                                    \
    (CS_MODE_RISCV64 | CS_MODE_RISCV_A | CS_MODE_RISCV_C | CS_MODE_RISCV_FD | CS_MODE_RISCV_V | \
     CS_MODE_RISCV_ZBA | CS_MODE_RISCV_ZBB | CS_MODE_RISCV_ZBC | CS_MODE_RISCV_ZBKB |           \
     CS_MODE_RISCV_ZBKC | CS_MODE_RISCV_ZBKX | CS_MODE_RISCV_ZBS | CS_MODE_RISCV_ZICFISS)
#endif

#define TEXT_OF(number) #number
#define VERSION(major, minor) TEXT_OF(major) "." TEXT_OF(minor)

const char decoder_name[] = "Capstone " VERSION(CS_API_MAJOR, CS_API_MINOR);
const char decoder_apx_advice[] = "APX needs `hsdisctl install --recipe llvm`";

/* Capstone gets static memory, because a JVM that crashed inside malloc would hang on malloc's
 * lock. A handle keeps five blocks at most, and an instruction borrows one more. */
enum { BLOCKS = 6 * DECODER_SLOTS, BLOCK_SIZE = 96 * 1024 };
static _Alignas(16) char blocks[BLOCKS][BLOCK_SIZE];
static atomic_int block_taken[BLOCKS];

static void *allocate_zeroed(size_t count, size_t size)
{
    for (int i = 0; i < BLOCKS && count * size <= BLOCK_SIZE; i++)
        if (!atomic_exchange(&block_taken[i], true))
            return memset(blocks[i], 0, count * size);
    return NULL;
}

static void *allocate(size_t size)
{
    return allocate_zeroed(1, size);
}

static void *resize(void *block, size_t size)
{
    return size <= BLOCK_SIZE ? block : NULL;
}

static void release(void *block)
{
    if (block)
        atomic_store(&block_taken[((char *)block - (char *)blocks) / BLOCK_SIZE], false);
}

static bool open_handle(csh *handle)
{
    cs_opt_mem memory = {allocate, allocate_zeroed, resize, release, vsnprintf};
    cs_option(0, CS_OPT_MEM, (uintptr_t)&memory);
    return cs_open(ARCH, (cs_mode)MODE, handle) == CS_ERR_OK;
}

/* The JVM sets the user's locale, in which printf may write 1.5 as 1,5. */
static void restore_decimal_point(char *operands)
{
    char *immediate = strrchr(operands, '#');
    char *comma = immediate ? strchr(immediate, ',') : NULL;
    if (comma && comma[1] >= '0' && comma[1] <= '9')
        *comma = '.';
}

size_t decoder_read(int slot, bool intel, const uint8_t *bytes, size_t available,
                    uint64_t address, char text[INSTRUCTION_TEXT])
{
    static csh handles[DECODER_SLOTS];
    if (!handles[slot] && !open_handle(&handles[slot]))
        return 0;
    if (ARCH == CS_ARCH_X86)
        cs_option(handles[slot], CS_OPT_SYNTAX, intel ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);

    cs_insn found = {0};
    if (!cs_disasm_iter(handles[slot], &bytes, &available, &address, &found))
        return 0;
    restore_decimal_point(found.op_str);
    snprintf(text, INSTRUCTION_TEXT, "%s%s%s", found.mnemonic, *found.op_str ? "\t" : "",
             found.op_str);
    return found.size;
}
