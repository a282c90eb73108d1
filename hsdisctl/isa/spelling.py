"""One spelling for an instruction, whichever disassembler and syntax printed it.

    movsbl 0x48(%r15), %edi               movsx edi,byte[r15+72]
    cmp    BYTE PTR [r15+0x48],0x0        cmp byte[r15+72],0
    ldr    x0, [x28, #0x108]              ldr x0,[x28,264]

The destination comes first, numbers are signed decimals, and only a byte's size is kept.
"""

import re
from functools import lru_cache

_NUMBER = re.compile(r"\b(?:0x([0-9a-f]+)|([0-9][0-9a-f]*)h)\b")
_ATT_MEMORY = re.compile(r"(-?\b\w{1,24}|)\(%?(\w*)(?:,%(\w+)(?:,(\d))?)?\)")
_INTEL_SIZE = re.compile(r"\b(?:(byte)|\w*word) ptr ")
_SUFFIXED = re.compile(
    r"(mov|movabs|add|sub|cmp|test|and|or|xor|shl|shr|sar|lea|push|pop|call|jmp|ret|nop|xchg|xadd"
    r"|cmpxchg|inc|dec)([bwlq])"
)
_WIDENING = re.compile(r"mov([sz])([bwl])[wlq]")
_PREFIXES = ("lock", "rep", "repz", "repnz", "data16", "data32")
_SYNONYMS = {"movabs": "mov", "jz": "je", "jnz": "jne", "jnb": "jae", "jnbe": "ja", "retn": "ret"}


@lru_cache(maxsize=16384)
def x86(text: str) -> str:
    text = _NUMBER.sub(_decimal, text.partition("#")[0].lower())
    words = _INTEL_SIZE.sub(r"\1", text).split()
    prefix = "lock " if "lock" in words else ""
    mnemonic, *rest = [word for word in words if word not in _PREFIXES] or ["nop"]
    operands = "".join(rest)

    size = ""
    if widening := _WIDENING.fullmatch(mnemonic):
        mnemonic, size = f"mov{widening[1]}x", widening[2]
    elif suffixed := _SUFFIXED.fullmatch(mnemonic):
        mnemonic, size = suffixed.groups()
    if "%" in operands:
        is_byte = size == "b" or (mnemonic == "mov" and re.match(r"%r\d+b,", operands))
        operands = _ATT_MEMORY.sub(_bracketed, operands.removeprefix("*"))
        operands = operands.replace("[", "byte[" if is_byte else "[")
        operands = ",".join(reversed(re.sub("[%$]", "", operands).split(",")))
    operands = operands.replace("+-", "-").replace("+0]", "]").replace("*1]", "]")
    return f"{prefix}{_SYNONYMS.get(mnemonic, mnemonic)} {operands}".rstrip()


@lru_cache(maxsize=16384)
def aarch64(text: str) -> str:
    text = _NUMBER.sub(_decimal, text.partition("//")[0].replace("#", "").lower())
    mnemonic, *rest = text.split()
    return f"{mnemonic.replace('b.cs', 'b.hs')} {''.join(rest)}".rstrip()


def _decimal(number: re.Match[str]) -> str:
    value = int(number[1] or number[2], 16)
    for bits in (32, 64):
        if value >> (bits - 8) == 0xFF:
            return str(value - (1 << bits))
    return str(value)


def _bracketed(memory: re.Match[str]) -> str:
    offset, base, index, scale = memory.groups()
    scaled = f"{index}*{scale}" if scale not in (None, "1") else index
    return f"[{'+'.join(filter(None, (base, scaled, offset)))}]"
