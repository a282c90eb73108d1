// decoder.h over LLVM, for one CPU.
//
// LLVM's sources are included rather than linked: its headers are then read once, and the recipe
// keeps only what decoder_read can reach. That needs neither a C++ runtime nor start-up code.

#include "libcxx.h"

extern "C" {
#include "../../decoder.h"
}

#include "cpu.h"
#include "runtime.h"

const char decoder_name[] = "LLVM " LLVM_VERSION_STRING;
const char decoder_apx_advice[] = "";

namespace {

struct Syntax : MCAsmInfo {
    Syntax()
    {
        CodePointerSize = sizeof(void *);
        CommentString = ";";
    }
};

MCInstrInfo *new_opcodes()
{
    auto *opcodes = new MCInstrInfo();
    NAMED(Init, MCInstrInfo)(opcodes);
    return opcodes;
}

struct Decoder {
    Syntax syntax;
    MCInstrInfo &opcodes = *new_opcodes();
    MCRegisterInfo registers;
    // Not the CPU's own subclass, which brings the scheduler's code.
    MCSubtargetInfo features{Triple(), PROCESSOR, "", FEATURES, NAMED(, FeatureKV),
                             NAMED(, SubTypeKV), nullptr, nullptr, nullptr, nullptr, nullptr,
                             nullptr};
    MCContext context{Triple(""), &syntax, &registers, &features};
    MCDisassembler *disassembler;
    Printer usual_printer{syntax, opcodes, registers};
    INTEL_PRINTER intel_printer{syntax, opcodes, registers};

    Decoder()
    {
        NAMED(Init, MCRegisterInfo)(&registers, 0);
        Target target{};
        TargetRegistry::RegisterMCInstrInfo(target, new_opcodes);
        disassembler = NEW_DISASSEMBLER(target, features, context);
    }

    // Appends the instruction's text and returns its size, or 0.
    size_t read(bool intel, ArrayRef<uint8_t> bytes, uint64_t address, SmallVectorImpl<char> &text)
    {
        MCInst instruction;
        uint64_t size;
        raw_null_ostream comments;
        comments.SetUnbuffered();
        if (!disassembler->getInstruction(instruction, size, bytes, address, comments))
            return 0;
        MCInstPrinter &printer = intel ? (MCInstPrinter &)intel_printer : usual_printer;
        printer.setPrintImmHex(true);
        printer.setPrintBranchImmAsAddress(true);
        raw_svector_ostream stream(text);
        uint64_t branch_base = IS_X86 ? address + size : address;
        printer.printInst(&instruction, branch_base, "", features, stream);
        stream << ' ';
        return size;
    }
};

constexpr StringLiteral BLANKS = " \t\n";

bool is_prefix(StringRef word)
{
    static constexpr StringLiteral prefixes[] = {
        "lock", "rep", "repne", "notrack", "xacquire", "xrelease", "data16", "data32", "addr16",
        "addr32", "rex64", "cs", "ds", "es", "fs", "gs", "ss",
    };
    return IS_X86 && (word.starts_with("{") || is_contained(prefixes, word));
}

// LLVM puts tabs and spaces where each CPU's tradition has them. decoder.h wants one tab, after
// the mnemonic. Returns whether there was a mnemonic, and not just prefixes.
bool lay_out(StringRef printed, char text[INSTRUCTION_TEXT])
{
    SmallString<INSTRUCTION_TEXT> line;
    bool has_mnemonic = false;
    char gap = ' ';
    for (auto next = getToken(printed, BLANKS); !next.first.empty();
         next = getToken(next.second, BLANKS)) {
        if (!line.empty())
            line += gap;
        line += next.first;
        bool is_mnemonic = !has_mnemonic && !is_prefix(next.first);
        gap = is_mnemonic ? '\t' : ' ';
        has_mnemonic |= is_mnemonic;
    }
    // The JVM sets the user's locale, in which printf may write #1.5 as #1,5.
    size_t comma = line.find(',', line.rfind('#'));
    if (comma != StringRef::npos && isDigit(line.c_str()[comma + 1]))
        line[comma] = '.';
    snprintf(text, INSTRUCTION_TEXT, "%s", line.c_str());
    return has_mnemonic;
}

} // namespace

size_t decoder_read(int slot, bool intel, const uint8_t *bytes, size_t available,
                    uint64_t address, char text[INSTRUCTION_TEXT])
{
    alignas(Decoder) static char places[DECODER_SLOTS][sizeof(Decoder)];
    static Decoder *decoders[DECODER_SLOTS];
    if (!decoders[slot])
        decoders[slot] = new (places[slot]) Decoder;

    // LLVM takes x86's lock for an instruction of its own.
    SmallString<INSTRUCTION_TEXT> printed;
    size_t size = 0;
    do {
        ArrayRef<uint8_t> rest(bytes + size, available - size);
        size_t more = decoders[slot]->read(intel, rest, address + size, printed);
        if (!more)
            return 0;
        size += more;
    } while (!lay_out(printed, text));
    return size;
}
