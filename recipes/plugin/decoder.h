/* All that a plugin asks of a decoder. A recipe links exactly one. */
#ifndef DECODER_H
#define DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DECODER_SLOTS = 8, INSTRUCTION_TEXT = 256, LONGEST_INSTRUCTION = 15 };

/* Name and version, for the help text. */
extern const char decoder_name[];

/* What to tell a user whose x86 code has APX instructions. Empty if the decoder reads them. */
extern const char decoder_apx_advice[];

/* Decodes the instruction at `bytes` as if it stood at `address`, reading at most `available`.
 *
 * Returns its size, or 0 if it is unknown. `text` receives the mnemonic and, after one tab, any
 * operands. A target relative to the pc is the last operand, as an absolute 0x number.
 *
 * No two threads hold the same `slot` at once, so state kept per slot needs no lock. */
size_t decoder_read(int slot, bool intel, const uint8_t *bytes, size_t available,
                    uint64_t address, char text[INSTRUCTION_TEXT]);

/* decoder_read in any free slot, so that the crash handler never waits for the thread that died. */
static inline size_t decoder_read_anywhere(bool intel, const uint8_t *bytes, size_t available,
                                           uint64_t address, char text[INSTRUCTION_TEXT])
{
    static int taken[DECODER_SLOTS];
    int slot = 0;
    while (__atomic_exchange_n(&taken[slot], true, __ATOMIC_SEQ_CST))
        slot = (slot + 1) % DECODER_SLOTS;
    size_t size = decoder_read(slot, intel, bytes, available, address, text);
    __atomic_store_n(&taken[slot], false, __ATOMIC_SEQ_CST);
    return size;
}

#endif
