/* The hsdis plugin: HotSpot's side of the conversation. decoder.h has the other side.
 *
 * HotSpot calls this from compiler threads and from its crash handler, where any lock may be
 * held for ever. So this file allocates nothing, and holds no lock while it calls back. */

#include "decoder.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* MACH is what JITWatch picks its parser by. */
#if defined(__x86_64__)
#define MACH "i386:x86-64"
#elif defined(__i386__)
#define MACH "i386"
#elif defined(__aarch64__)
#define MACH "arm-64"
#elif defined(__arm__)
#define MACH "arm"
#elif defined(__powerpc64__)
#define MACH "powerpc:common64"
#elif defined(__s390x__)
#define MACH "s390:64-bit"
#elif defined(__riscv)
#define MACH "riscv:rv64"
#endif

#if defined(__x86_64__) || defined(__i386__)
enum { IS_X86 = true, BYTES_PER_LINE = 8 };
#else
enum { IS_X86 = false, BYTES_PER_LINE = 4 };
#endif

enum { PAGE = 4096 };

typedef void *(*event_callback)(void *stream, const char *event, void *argument);
typedef int (*print_callback)(void *stream, const char *format, ...);

/* One request: `length` bytes at `bytes`, to be shown as if they stood at `start`. */
struct request {
    uintptr_t start;
    const uint8_t *bytes;
    size_t length;
    bool intel;
    bool shows_encoding;
    bool ends_lines;
    event_callback on_event;
    void *event_stream;
    print_callback print;
    void *print_stream;
};

#define PRINT(request, ...) (request)->print((request)->print_stream, __VA_ARGS__)

/* ---- Raw mode: HotSpot passes C streams and no callbacks. ---- */

static int print_to_file(void *stream, const char *format, ...)
{
#ifdef _WIN32
    stream = stdout; /* Old JDKs link another C runtime, whose FILE is not ours. */
#endif
    va_list arguments;
    va_start(arguments, format);
    int count = vfprintf(stream ? stream : stdout, format, arguments);
    va_end(arguments);
    fflush(stream ? stream : stdout);
    return count;
}

/* Returns whether the receiver printed something in place of the argument. */
static bool send(const struct request *request, const char *event, uintptr_t argument)
{
    if (request->on_event)
        return request->on_event(request->event_stream, event, (void *)argument) != NULL;
    bool brackets_code = strstr(event, "insn") != NULL;
    if (request->event_stream && brackets_code)
        print_to_file(request->event_stream, "<%s>", event);
    return false;
}

/* ---- Decoding ---- */

static size_t decode(const struct request *request, size_t offset, uint64_t address, char *text)
{
    /* Copied first, so that a fault on unreadable code cannot leave a slot taken. */
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t left = request->length - offset;
    size_t available = left < sizeof bytes ? left : sizeof bytes;
    memcpy(bytes, request->bytes + offset, available);
    return decoder_read_anywhere(request->intel, bytes, available, address, text);
}

/* How much to show as bytes when the decoder gives up. Only x86 does not encode the length. */
static size_t unknown_size(const struct request *request, size_t offset)
{
    size_t size = IS_X86 ? 1 : 4;
#if defined(__s390x__)
    size = (const size_t[]){2, 4, 4, 6}[request->bytes[offset] >> 6];
#elif defined(__riscv)
    size = (request->bytes[offset] & 3) == 3 ? 4 : 2;
#endif
    size_t left = request->length - offset;
    return size < left ? size : left;
}

/* HotSpot fills gaps and unpatched x86 code with zeros. Read as `add`, an odd number of them
 * would swallow the start of the next instruction. Returns how many to show on one line. */
static size_t zero_padding(const struct request *request, size_t offset)
{
    size_t size = 0;
    while (IS_X86 && size <= LONGEST_INSTRUCTION && offset + size < request->length &&
           request->bytes[offset + size] == 0)
        size++;
    return size < 2 ? 0 : size > LONGEST_INSTRUCTION ? BYTES_PER_LINE : size;
}

static bool may_start_apx(uint8_t byte)
{
    enum { REX2 = 0xd5, EVEX = 0x62 };
    return IS_X86 && sizeof(void *) == 8 && (byte == REX2 || byte == EVEX);
}

/* After an unknown x86 instruction, the next one may start at any of several bytes. A set of
 * starts has bit n set if one may lie n bytes ahead; the listing is aligned when only bit 0 is. */
enum { ALIGNED = 1, ANY_LENGTH = ((1 << LONGEST_INSTRUCTION) - 1) << 1 };

/* Follows every possible start through the `size` bytes at `offset`. */
static unsigned starts_after(const struct request *request, size_t offset, size_t size,
                             unsigned starts)
{
    char unused[INSTRUCTION_TEXT];
    for (size_t at = offset; at < offset + size; at++, starts >>= 1) {
        if (!(starts & 1))
            continue;
        size_t zeros = zero_padding(request, at);
        size_t rival = zeros ? zeros : decode(request, at, 0, unused);
        if (rival)
            starts |= 1u << rival;
        else if (at == offset || may_start_apx(request->bytes[at]))
            starts |= ANY_LENGTH;
    }
    return starts;
}

/* The last operand, if it is an address: one that moves when the instruction does. */
static char *find_target(const struct request *request, size_t offset, char *text)
{
    char *last = text + strlen(text);
    while (last > text && !strchr(" \t,", last[-1]))
        last--;
    if (strncmp(last, "0x", 2) != 0 || last[2 + strspn(last + 2, "0123456789abcdef")] != '\0')
        return NULL;
    char moved[INSTRUCTION_TEXT];
    decode(request, offset, (request->start + offset) ^ PAGE, moved);
    return strcmp(text, moved) != 0 ? last : NULL;
}

static uintptr_t parse_hex(const char *digits)
{
    uintptr_t value = 0;
    for (; *digits; digits++)
        value = value << 4 | (uintptr_t)(*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
    return value;
}

/* ---- Printing. Instruction text always goes through %s: AT&T syntax is full of %. ---- */

static void print_address(const struct request *request, uintptr_t address)
{
    PRINT(request, "0x%0*llx", (int)(2 * sizeof address), (unsigned long long)address);
}

/* HotSpot's own show-bytes cannot know where an x86 instruction ends. */
static void print_encoding(const struct request *request, size_t offset, size_t size)
{
    char digits[3 * LONGEST_INSTRUCTION + 1];
    for (size_t i = 0; i < size; i++)
        snprintf(digits + 3 * i, 4, "%02x ", request->bytes[offset + i]);
    PRINT(request, "%s ", digits);
}

static void print_instruction(const struct request *request, size_t offset, char *text)
{
    char *operands = strchr(text, '\t');
    if (!operands) {
        PRINT(request, "%s", text);
        return;
    }
    char *target = find_target(request, offset, text);
    uintptr_t address = target ? parse_hex(target + 2) : 0;
    if (target)
        *target = '\0';
    *operands++ = '\0';
    PRINT(request, "%-7s %s", text, operands);
    if (target && !(address && send(request, "addr", address)))
        print_address(request, address);
}

/* HotSpot calls most stubs with `mov $address, %r10; call *%r10`, and before JDK 25 does not say
 * which. It does name an address that it is asked to print. */
static void print_callee(const struct request *request, size_t offset, size_t previous_size)
{
    enum { LOAD = 2, ADDRESS = 8, CALL = 3 };
    const char *call = (const char *)request->bytes + offset;
    if (!IS_X86 || sizeof(void *) != ADDRESS || !request->on_event ||
        previous_size != LOAD + ADDRESS || offset + CALL > request->length ||
        strncmp(call, "\x41\xff\xd2", CALL) != 0 ||
        strncmp(call - ADDRESS - LOAD, "\x49\xba", LOAD) != 0)
        return;
    uintptr_t address;
    memcpy(&address, call - ADDRESS, sizeof address);
    PRINT(request, "%s", "  ; calls ");
    if (!(address && send(request, "addr", address)))
        print_address(request, address);
}

static void print_unknown(const struct request *request, size_t offset, size_t size)
{
    /* Not ".byte": JITWatch takes no dot in an x86 mnemonic. */
    PRINT(request, "%-7s", "(bad)");
    for (size_t i = 0; i < size; i++)
        PRINT(request, i ? ", 0x%02x" : " 0x%02x", request->bytes[offset + i]);
    PRINT(request, "%s", "  ; not decoded");
    if (IS_X86 && offset + size < request->length) {
        PRINT(request, "%s", ": the next lines may be misaligned");
        if (may_start_apx(request->bytes[offset]) && *decoder_apx_advice)
            PRINT(request, "; %s", decoder_apx_advice);
    }
}

static void print_help_once(const struct request *request)
{
    static atomic_int printed;
    if (atomic_exchange(&printed, true))
        return;
    PRINT(request, "hsdis from hsdisctl, with %s. PrintAssemblyOptions:\n", decoder_name);
    PRINT(request, "%s", "  intel     Intel syntax instead of AT&T (x86 only)\n");
    PRINT(request, "%s", "  encoding  each instruction's bytes, in memory order\n");
    PRINT(request, "%s", "  help      this text\n");
}

static void print_listing(const struct request *request)
{
    send(request, "insns", request->start);
    send(request, "mach", (uintptr_t)MACH);
    send(request, "format bytes-per-line", BYTES_PER_LINE);

    unsigned starts = ALIGNED;
    for (size_t offset = 0, size = 0; offset < request->length; offset += size) {
        size_t previous_size = size;
        uintptr_t address = request->start + offset;
        send(request, "insn", address);
        if (!request->on_event) {
            print_address(request, address);
            PRINT(request, "%s", ": ");
        }

        char text[INSTRUCTION_TEXT];
        size_t zeros = zero_padding(request, offset);
        size = zeros ? zeros : decode(request, offset, address, text);
        bool known = size != 0;
        if (!known)
            size = unknown_size(request, offset);
        if (request->shows_encoding)
            print_encoding(request, offset, size);
        if (zeros) {
            PRINT(request, "(padding) %d x 0x00", (int)zeros);
        } else if (known) {
            print_instruction(request, offset, text);
            if (starts != ALIGNED)
                PRINT(request, "%s", "  ; may be misaligned");
            else
                print_callee(request, offset, previous_size);
        } else {
            print_unknown(request, offset, size);
        }
        if (IS_X86 && (!known || starts != ALIGNED))
            starts = starts_after(request, offset, size, starts);

        send(request, "/insn", address + size);
        if (request->ends_lines)
            PRINT(request, "\n");
    }
    send(request, "/insns", request->start + request->length);
}

/* ---- Entry points ---- */

EXPORT void *decode_instructions_virtual(uintptr_t start, uintptr_t end, unsigned char *buffer,
                                         uintptr_t length, event_callback on_event,
                                         void *event_stream, print_callback print,
                                         void *print_stream, const char *options, int newline)
{
    uintptr_t asked = end > start ? end - start : 0;
    const struct request request = {
        .start = start,
        .bytes = buffer,
        .length = asked < length ? asked : length,
        .intel = options && strstr(options, "intel"),
        .shows_encoding = options && strstr(options, "encoding"),
        .ends_lines = newline || !on_event,
        .on_event = on_event,
        .event_stream = event_stream,
        .print = print ? print : print_to_file,
        .print_stream = print_stream,
    };
    /* Other options are HotSpot's own, which it passes on too. */
    if (options && strstr(options, "help"))
        print_help_once(&request);
    print_listing(&request);
    return (void *)(start + request.length);
}

EXPORT void *decode_instructions(void *start, void *end, event_callback on_event,
                                 void *event_stream, print_callback print, void *print_stream,
                                 const char *options)
{
    return decode_instructions_virtual((uintptr_t)start, (uintptr_t)end, start,
                                       (uintptr_t)end - (uintptr_t)start, on_event, event_stream,
                                       print, print_stream, options, true);
}

/* With these, -agentpath: loads this file from anywhere, and HotSpot then finds it by name. */

EXPORT int Agent_OnLoad(void *vm, char *options, void *reserved)
{
    return 0;
}

EXPORT int Agent_OnAttach(void *vm, char *options, void *reserved)
{
    return 0;
}
