"""What x86's instructions do, APX included."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.isa import x86_operands
from hsdisctl.model.isa.model import (
    FLAGS,
    UNKNOWN,
    Action,
    Control,
    Effect,
    InstructionSet,
    Memory,
    Operand,
    Operation,
    Register,
    Sum,
)
from hsdisctl.model.isa.tokens import class_of
from hsdisctl.model.isa.x86_operands import REGISTERS
from hsdisctl.patterns import regex

_PREFIX = regex(r"lock|rep\w*|data\d+|addr\d+|rex[\w.]*|bnd|notrack|[c-gs]s|x(acquire|release)")
_DECORATION = regex(r"\{[^}]*\}")
_MASK = regex(r"\{%?(k[1-7])\}")
_OPERAND = regex(r"(?:[^,(]|\([^)]*\))+")
_MNEMONIC = regex(r"[a-z][a-z0-9_]*")

_CONDITIONS = {
    "eq": "e z", "ne": "ne nz", "lt": "l nge", "le": "le ng", "gt": "g nle", "ge": "ge nl",
    "lo": "b c nae", "ls": "be na", "hi": "a nbe", "hs": "ae nb nc",
    "mi": "s", "pl": "ns", "vs": "o", "vc": "no", "pe": "p pe", "po": "np po",
}  # fmt: skip
_CONDITION_OF = {each: name for name, codes in _CONDITIONS.items() for each in codes.split()}
_CONDITIONAL = regex(rf"(j|set|setzu|cmov|cfcmov)({'|'.join(_CONDITION_OF)})[wlq]?")
_SUFFIXED = regex(
    r"(mov|movabs|movbe|movnti|add|adc|adcx|adox|sub|sbb|cmp|test|and|andn|or|xor|not|neg|inc|dec"
    r"|s[ah][lr]x?|sh[lr]d|r[oc][lr]|rorx|lea|push|pop|call|jmp|ret|leave|nop|xchg|xadd|cmpxchg"
    r"|i?mul|mulx|i?div|bt[crs]?|bs[fr]|bswap|(?:pop|lz|tz)cnt|bzhi|bextr|bls(?:i|r|msk)|pdep|pext"
    r"|crc32|stos|scas|lods|v?cvtu?si2s[sd]|v?cvtt?s[sd]2si)([bwlq]?)"
)
_WIDENING = regex(r"mov([sz])(?:([bwl])[wlq]|xd?)")
_SUFFIX_SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}
_SYNONYMS = {
    "movabs": "mov", "sal": "shl", "retn": "ret", "jmpabs": "jmp", "pushp": "push", "popp": "pop",
    "push2p": "push2", "pop2p": "pop2",
    "cltq": "cdqe", "cltd": "cdq", "cqto": "cqo", "ud2a": "ud2",
}  # fmt: skip

_CONTROLS: dict[Control, str] = {
    "jump": "jmp",
    "branch": r"j\w+|loop\w*|xbegin",
    "call": "call",
    "return": "ret",
    "stop": "hlt|int3|ud2",
}
_ACTIONS: dict[Action, str] = {
    "nop": r"nop|endbr\d+",
    "compare": r"c?cmp(?!xchg|.*[ps][sd]$)\w*|v?u?comis[sd]",
    "test": r"c?test\w*|bt|v?ptest|vtestp.|k(or)?test.",
    "shuffle": r"v?(p?shuf|p?unpck|p?extr|extract|p?insr|insert|perm|p?align|p?broadcast|ps[lr]ldq"
    r"|mov(hl|lh|s[hl]dup|ddup))\w*",
    "select": r"cf?(cmov|mov)\w+|set\w+|v?p?blend\w+",
    "move": r"[vk]?mov(?!msk)\w*|v?lddqu|vp?maskmov\w+|push|pop|xchg|cdqe",
    "add": r"v?p?(add|sub)(?!r)\w*|inc|dec|neg|lea",
    "multiply": r"v?p?i?mul\w*",
    "fused": r"vfn?m(add|sub)\w+",
    "divide": r"v?i?div\w*",
    "and": r"v?p?and\w*",
    "or": r"v?p?or\w*",
    "xor": r"v?p?xor\w*",
    "shift": r"s[ah][lr][xd]?|ro[lr]x?|v?ps[lr][la]\w+",
    "extreme": r"v?p?(min|max)\w+",
    "convert": r"v?cvt\w+",
    "fence": r"[lms]fence",
}
_WRITES_NO_OPERAND = regex(r"push2|prefetch\w*|clflush\w*|clwb|v?pcmp[ei]str[im]|v?ldmxcsr")
_OVERWRITES = regex(
    r"(?!vf|vpternlog|vpdp|vperm[ti]2|vpmadd52)[vk]\w+|mov\w*|lea|push|pop2?|cdqe|set\w+|cvt\w+|\w+cnt|bs[fr]"
    r"|andn|bzhi|bextr|bls\w+|s[ah][lr]x|rorx|mulx|pdep|pext\w*|pshuf[dlh]w?|pmov\w+|pabs.|sqrt..|round.."
)
_FILLS_UPPER_LANES = regex(r"v(cvt\w+2|sqrt|round|rndscale)s[sd]")
"""Their first source gives only the lanes that scalar code ignores."""
_SETS_FLAGS = regex(
    r"ad[dc]|sub|sbb|andn?|x?or|neg|inc|dec|s[ah][lr]d?|r[oc][lr]|i?mul|i?div|xadd|cmpxchg|bt.|bs[fr]"
    r"|\w+cnt|bzhi|bextr|bls\w+|v?pcmp[ei]str[im]|scas.?"
)
_UNNAMED = {
    r"i?div|mul": ("rax rdx", "rax rdx"),
    r"mulx": ("rdx", ""),
    r"cdq|cqo": ("rax", "rdx"),
    r"cmpxchg": ("rax", "rax"),
    r"v?pcmp[ei]stri": ("rax rdx", "rcx"),
    r"(stos|scas|lods|movs)[bwq]?": ("rax rcx", "rcx rsi rdi"),
}
"""The registers that it reads and writes without naming them."""
_PUSHED = Register("pushed", "pushed", 64)
"""The top of the stack. C2 copies one stack slot to another with a push and a pop."""

_IMPLIED: dict[str, tuple[tuple[Register, ...], tuple[Register, ...]]] = {
    "push": ((_PUSHED,), ()),
    "pop": ((), (_PUSHED,)),
    "cdqe": ((REGISTERS["rax"],), (REGISTERS["eax"],)),
}
"""The destination and the source of the moves that leave one out."""

_VECTOR_MOVE = regex(r"v?(mov(dq[au]\d*|[au]p[sd]|nt(dq|p[sd]))|lddqu|p?maskmov\w+)")
_PACKED = regex(
    r"v?(p(?!insr|extr|broadcast)\w+|(?!v?mov|v?broadcast)\w+p[sdh]x?|cvt\w*2u?(dq|qq)|gf2p8\w+)"
)
_SERVES_SCALARS = regex(
    r"v?((andn?|x?or|blendv|blendm|cmp\w*|min|max|shuf|unpck[lh])p[sd]|pxor[dq]?|pand|por"
    r"|psra[dq]|pternlog[dq]|pshufd|cvtdq2p[sd]|cvtph2ps|cvtps2ph|pcmpeq[bwdq]|gf2p8\w+)"
)
_NARROW_MOVES = {"movd": 32, "vmovd": 32, "movq": 64, "vmovq": 64}
_UNSIZED = regex(r"lea|nop|prefetch|v?pmov|v?cvt(p|dq|qq)")
_ONE_FLOAT = regex(r"(?!v?p|v?cvt)\w+s([sd])|v?cvtt?s([sd])2\w+")


class _Mnemonic(Struct, frozen=True):
    """What an instruction's mnemonic says of it, before its operands are read."""

    name: str
    size: int
    tells_size: bool
    control: Control
    condition: str
    action: Action
    writes: bool
    overwrites: bool
    sets_flags: bool
    unnamed: tuple[tuple[Register, ...], ...]
    is_packed: bool
    moves_vector: bool
    serves_scalars: bool


def parse(text: str) -> Operation:
    text = text.partition("#")[0].lower()
    masks = tuple(REGISTERS[name] for name in _MASK.findall(text)) if "{" in text else ()
    words = _DECORATION.sub(" ", text).split()
    count = next((n for n, word in enumerate(words) if not _is_prefix(word)), len(words))
    prefixes = tuple(word[:4].rstrip("ezn") for word in words[:count] if word[:3] in ("loc", "rep"))
    if count == len(words):  # some disassemblers give a prefix its own row
        return Operation("".join(prefixes) or "nop", action="other" if prefixes else "nop")
    rest = "".join(words[count + 1 :])
    form = _form(words[count], "mm" in rest)
    if not form:
        return UNKNOWN
    operands = _sized(_operands(rest, form.control), form)
    sources, effects = _data_flow(form, operands, keeps_flags="{nf}" in text)
    return Operation(
        form.name,
        operands,
        prefixes,
        form.control,
        form.condition,
        _action(form, operands, prefixes),
        sources + masks,
        effects,
        _vector_bits(form, operands),
        form.serves_scalars,
        bool(masks) or "maskmov" in form.name,
    )


@lru_cache(maxsize=4096)
def _is_prefix(word: str) -> bool:
    return _PREFIX.fullmatch(word) is not None


@lru_cache(maxsize=4096)
def _form(word: str, has_vectors: bool) -> _Mnemonic | None:
    if not _MNEMONIC.fullmatch(word):
        return None
    name, size, condition = word, 0, ""
    if found := _CONDITIONAL.fullmatch(word):
        condition = _CONDITION_OF[found[2]]
        name = found[1] + _CONDITIONS[condition].split()[0]
    elif found := _WIDENING.fullmatch(word):
        name, size = f"mov{found[1]}x", _SUFFIX_SIZES.get(found[2], 0)
    elif (found := _SUFFIXED.fullmatch(word)) and not (has_vectors and word == "movq"):
        name, size = found[1], _SUFFIX_SIZES.get(found[2], 0)
    elif found := _ONE_FLOAT.fullmatch(word):
        size = 4 if "s" in found.groups() else 8
    name = _SYNONYMS.get(name, name)
    control: Control = class_of(name, _CONTROLS, "next")
    action: Action = class_of(name, _ACTIONS, "other")
    only_tests = action in ("compare", "test")
    unnamed = next(
        (used for names, used in _UNNAMED.items() if re.fullmatch(names, name)), ("", "")
    )
    is_idle = only_tests or control != "next" or action == "nop" or name in ("div", "idiv", "mul")
    return _Mnemonic(
        name,
        size or _NARROW_MOVES.get(name, 0) // 8,
        action != "shuffle" and not _UNSIZED.match(name),
        control,
        condition,
        action,
        writes=not is_idle and not _WRITES_NO_OPERAND.fullmatch(name),
        overwrites=bool(_OVERWRITES.fullmatch(name)),
        sets_flags=only_tests or bool(_SETS_FLAGS.fullmatch(name)),
        unnamed=tuple(tuple(REGISTERS[each] for each in names.split()) for names in unnamed),
        is_packed=has_vectors and bool(_PACKED.fullmatch(name)),
        moves_vector=bool(_VECTOR_MOVE.fullmatch(name)),
        serves_scalars=bool(_SERVES_SCALARS.fullmatch(name)),
    )


def _operands(text: str, control: Control) -> tuple[Operand, ...]:
    is_att = "%" in text or "$" in text or text.startswith("*")
    parts = _OPERAND.findall(text.removeprefix("*"))
    operands = tuple(
        map(x86_operands.att, parts[::-1]) if is_att else map(x86_operands.intel, parts)
    )
    if control in ("jump", "branch", "call"):
        return tuple(each for each in operands if isinstance(each, Register | Memory))
    return operands


def _sized(operands: tuple[Operand, ...], form: _Mnemonic) -> tuple[Operand, ...]:
    """AT&T's syntax leaves an access's size to the suffix, or else to a register."""
    for place, memory in enumerate(operands):
        if isinstance(memory, Memory):
            bits = max((each.bits for each in operands if isinstance(each, Register)), default=0)
            size = memory.size or form.size or bits // 8
            sized = replace(memory, size=size if form.tells_size else 0)
            return (*operands[:place], sized, *operands[place + 1 :])
    return operands


def _action(form: _Mnemonic, operands: tuple[Operand, ...], prefixes: tuple[str, ...]) -> Action:
    memory = next((each for each in operands if isinstance(each, Memory)), None)
    if "lock" in prefixes:
        return "fence" if memory and memory.area == "stack" and form.name == "add" else "atomic"
    if form.name == "xchg":
        return "atomic" if memory else "nop" if len(set(operands)) == 1 else "move"
    if form.name == "test" and memory and REGISTERS["eax"] in operands and not memory.index:
        is_page = memory.area == "pc" or not memory.base or not memory.offset
        return "poll" if is_page and memory.area != "stack" else "test"
    return form.action


def _data_flow(
    form: _Mnemonic, operands: tuple[Operand, ...], keeps_flags: bool
) -> tuple[tuple[Operand, ...], tuple[Effect, ...]]:
    if form.action == "nop":
        return (), ()
    if form.name == "imul" and len(operands) == 1:
        form = _form("mul", False) or form
    before, after = _IMPLIED.get(form.name, ((), ()))
    sources = operands = (*before, *operands, *after)
    reads, written = form.unnamed
    effects = [Effect(each) for each in written]
    if form.writes and operands and isinstance(operands[0], Register | Memory):
        if form.name == "mulx" or (len(operands) > 2 and _FILLS_UPPER_LANES.fullmatch(form.name)):
            sources = operands[2:]
        elif form.overwrites or _has_own_destination(form, operands):
            sources = operands[1:]
        total = _sum(form, sources)
        effects.append(Effect(operands[0], total))
        if form.name in ("xchg", "xadd", "mulx", "pop2"):
            effects += [Effect(x) for x in operands[1:2] if isinstance(x, Register | Memory)]
        if total is not None and (form.name == "lea" or not total):
            sources = tuple(each for each, _ in total)
    if form.sets_flags and not keeps_flags:
        effects.append(Effect(FLAGS))
    reads_flags = bool(form.condition) or form.name in ("adc", "sbb")
    return (*sources, *reads, *[FLAGS] * reads_flags), tuple(effects)


def _has_own_destination(form: _Mnemonic, operands: tuple[Operand, ...]) -> bool:
    """APX gives most arithmetic one more operand, which it only writes."""
    usual = 1 if form.name in ("inc", "dec", "neg", "not") else 2
    is_general = not form.is_packed and not form.name.startswith(("v", "p", "shld", "shrd"))
    return is_general and len(operands) > usual


def _sum(form: _Mnemonic, sources: tuple[Operand, ...]) -> Sum | None:
    match form.name, sources:
        case "lea", (Memory(base, index, scale, offset),):
            terms = ((base, 1), (index, scale), (offset, 1))
            return tuple((each, factor) for each, factor in terms if each is not None)
        case _, (first, second) if first == second and form.action == "xor":
            return ()
        case _, (source,) if form.action == "move" and not _changes_value(form.name, source):
            return ((source, 1),)
        case (("add" | "sub"), (first, second)):
            return ((first, 1), (second, 1 if form.name == "add" else -1))
        case (("inc" | "dec"), (source,)):
            return ((source, 1), (1 if form.name == "inc" else -1, 1))
        case "neg", (source,):
            return ((source, -1),)
        case (("shl" | "imul"), (source, int(constant))):
            return ((source, constant if form.name == "imul" else 1 << constant % 64),)
    return None


def _changes_value(name: str, source: Operand) -> bool:
    """Whether a move keeps only a byte or two of a register, or turns its bytes round."""
    return name == "movbe" or (isinstance(source, Register) and source.bits < 32 and name != "mov")


def _vector_bits(form: _Mnemonic, operands: tuple[Operand, ...]) -> int:
    if form.name in _NARROW_MOVES:  # between registers, that is a spill or a cast
        return _NARROW_MOVES[form.name] * any(isinstance(each, Memory) for each in operands)
    if not (form.is_packed or form.moves_vector):
        return 0
    vectors = (each for each in operands if isinstance(each, Register) and each.kind == "vector")
    return max((each.bits for each in vectors), default=0)


def _spell_address(terms: list[str], size: int) -> str:
    address = "+".join(terms).replace("+-", "-")
    return f"byte[{address}]" if size == 1 else f"[{address}]"


X86_64 = InstructionSet(
    "x86",
    parse,
    _spell_address,
    trap_registers=("esi", "edx"),  # the second on Windows
    argument_registers=("rdi", "rsi", "rdx", "rcx", "r8", "r9", *(f"v{n}" for n in range(8))),
    result_registers=("rax", "v0"),
)
X86_32 = replace(X86_64, trap_registers=("ecx",), has_verdicts=False)
