"""The registers and addresses of x86, in AT&T's syntax and in Intel's."""

from functools import lru_cache

from hsdisctl.model.isa.model import Memory, Operand, Register
from hsdisctl.model.isa.tokens import number
from hsdisctl.patterns import regex

_SIZES = {
    "byte": 1, "word": 2, "dword": 4, "qword": 8, "tbyte": 10,
    "oword": 16, "xmmword": 16, "ymmword": 32, "zmmword": 64,
}  # fmt: skip
_ATT_MEMORY = regex(r"(?:%(\w+):)?(-?\w*)(?:\(%?(\w*)(?:,%?(\w*)(?:,(\d))?)?\))?")
_INTEL_MEMORY = regex(r"(?:([a-z]+?)(?:ptr|bcst))?(?:(\w\w):)?(?:\[(.*)\]|(\w+))")
_TERM = regex(r"[-+]?[^-+]+")


def _registers() -> dict[str, Register]:
    names = {f"r{x}x": (f"e{x}x", f"{x}x", f"{x}l", f"{x}h") for x in "abcd"}
    names |= {f"r{x}": (f"e{x}", x, f"{x}l", "") for x in ("si", "di", "bp", "sp")}
    names |= {f"r{n}": (f"r{n}d", f"r{n}w", f"r{n}b", f"r{n}l") for n in range(8, 32)}
    found = [
        Register("rip", "rip", 64, "pc"),
        *(Register(f"k{n}", f"k{n}", 64, "mask") for n in range(8)),
    ]
    for whole, parts in names.items():
        for name, bits in zip((whole, *parts), (64, 32, 16, 8, 8), strict=True):
            if whole in ("rsp", "r15"):
                found.append(Register(name, whole, bits, "stack" if whole == "rsp" else "thread"))
            else:
                found.append(Register(name, whole, bits))
    for letter, bits in (("x", 128), ("y", 256), ("z", 512)):
        found += [Register(f"{letter}mm{n}", f"v{n}", bits, "vector") for n in range(32)]
    return {each.name: each for each in found if each.name}


REGISTERS = _registers()


@lru_cache(maxsize=16384)
def att(text: str) -> Operand:
    """Both readers take lower case without spaces."""
    if text.startswith("$"):
        value = number(text[1:])
        return text if value is None else value
    if text.startswith("%") and ":" not in text:
        return REGISTERS.get(text[1:], text[1:])
    found = _ATT_MEMORY.fullmatch(text)
    if not found or (offset := number(found[2] or "0")) is None:
        return text
    base, index = REGISTERS.get(found[3]), REGISTERS.get(found[4])
    return Memory(base, index, int(found[5] or 1), offset, segment=_segment(found[1]))


@lru_cache(maxsize=16384)
def intel(text: str) -> Operand:
    if text in REGISTERS:
        return REGISTERS[text]
    if (value := number(text)) is not None:
        return value
    found = _INTEL_MEMORY.fullmatch(text)
    if not found or not (found[2] or found[3]):
        return text
    base = index = None
    scale, offset = 1, 0
    for term in _TERM.findall(found[3] or found[4]):
        factors = sorted(term.removeprefix("+").split("*"))  # a digit sorts before a name
        register = REGISTERS.get(factors[-1])
        if not register:
            offset += number(term) or 0
        elif base or len(factors) > 1:
            index, scale = register, number(factors[0]) or 1
        else:
            base = register
    return Memory(base, index, scale, offset, _SIZES.get(found[1], 0), segment=_segment(found[2]))


def _segment(name: str | None) -> str:
    """The others start at zero, and only some disassemblers print them."""
    return name if name in ("fs", "gs") else ""
