"""Whether a loop works on several elements at once, and how wide.

Vector registers prove nothing: scalar floating point lives in them, and the JIT uses packed
instructions for scalar abs, max and bitCount, for spills, and for zeroing new objects.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hsdisctl.isa import text_operations as operations
from hsdisctl.isa.text_operations import Operation
from hsdisctl.listing import Instruction
from hsdisctl.listing.marks import bytecode_of

_X86_REGISTER = re.compile(r"\b([xyz])mm(\d+)")
_X86_BITS = {"x": 128, "y": 256, "z": 512}
_X86_MOVE = re.compile(r"v?(?:mov(?:dq[au]\d*|[au]p[sd]|nt(?:dq|p[sd]))|lddqu|p?maskmov\w+)")
_X86_NARROW = {"movd": 32, "vmovd": 32, "mov": 64, "vmovq": 64}
_X86_PACKED = re.compile(
    r"v?(?:p(?!insr|extr|broadcast)\w+|(?!v?mov|v?broadcast)\w+p[sdh]|cvt\w*2(?:dq|qq))"
)
_X86_ALSO_SCALAR = re.compile(
    r"v?(?:(?:andn?|x?or|blendv|blendm|cmp\w*|min|max|shuf|unpck[lh])p[sd]|pxor[dq]?|pand|por"
    r"|psra[dq]|pternlog[dq]|pshufd|cvtdq2p[sd]|cvtph2ps|cvtps2ph|pcmpeq[bwdq])"
)

_NEON = re.compile(r"\bv\d+\.(\d+)([bhsd])\b")
_LANE_BITS = {"b": 8, "h": 16, "s": 32, "d": 64}
_NEON_ALSO_SCALAR = ("mov", "movi", "mvni", "fmov", "dup", "bsl", "fneg", "cnt", "addv", "uaddlv")
_SVE = re.compile(r"\bz\d+\.[bhsd]")
_SVE_ALSO_SCALAR = ("mov", "dup", "bext", "bdep")
_ALL_LANES = "p7"
"""C2 keeps this predicate true."""


@dataclass(frozen=True)
class Vectors:
    bits: int | None
    """0 for a scalar loop, None if the code does not tell."""
    operations: tuple[str, ...] = ()
    """Its packed arithmetic, or its moves if it has none."""


SCALAR = Vectors(0)

Use = tuple[str, int]
"""A mnemonic, and the bits that it works on."""


def find_vectors(code: Sequence[Instruction], cpu: str, sve_bits: int | None) -> Vectors:
    """`sve_bits` is the length of a scalable register on the machine that ran the code."""
    parsed = [
        operations.parse(each.text, cpu)
        for each in code
        if not any(text.startswith(("{section_word", "{external_word")) for text in each.comments)
    ]
    parsed = [each for each in parsed if not each.uses_stack]
    if cpu == "x86_64":
        return _on_x86(parsed)
    found = _on_aarch64(parsed, sve_bits)
    return Vectors(None) if found == SCALAR and _may_copy_in_halves(code, parsed) else found


def _may_copy_in_halves(code: Sequence[Instruction], parsed: list[Operation]) -> bool:
    """AArch64 stores a double and a vector of 8 bytes with the same instruction."""
    initials = {name[0] for name in map(bytecode_of, code) if re.match(r".a(?:load|store)", name)}
    stores = (each.operands[0] for each in parsed if each.mnemonic in ("str", "stur", "stp"))
    return bool(initials) and "d" not in initials and any(each[0] == "d" for each in stores)


def _on_x86(code: list[Operation]) -> Vectors:
    zeroed: set[str] = set()
    work: list[Use] = []
    accesses: list[Use] = []
    for each in code:
        registers = _X86_REGISTER.findall(" ".join(each.operands))
        numbers = {number for _, number in registers}
        bits = max((_X86_BITS[kind] for kind, _ in registers), default=0)
        is_packed = bits and _X86_PACKED.fullmatch(each.mnemonic)
        is_move = bits and (_X86_MOVE.fullmatch(each.mnemonic) or each.mnemonic in _X86_NARROW)
        if is_packed and "xor" in each.mnemonic and len(numbers) == 1 and not each.memory:
            zeroed |= numbers
        elif is_packed:
            work.append((each.mnemonic, bits))
        clears = each.operands[:1] == (each.memory,) and numbers <= zeroed
        if (is_packed or is_move) and each.memory and "rip" not in each.memory and not clears:
            accesses.append((each.mnemonic, _X86_NARROW.get(each.mnemonic, bits)))

    widest = _widest(work)
    if widest > _X86_BITS["x"]:
        return _named(max(widest, _widest(accesses)), work)
    if accesses:  # vectors of 4 or 8 bytes use only the low part of an xmm register
        return _named(_widest(accesses), work or accesses)
    is_vector = any(not _X86_ALSO_SCALAR.fullmatch(name) for name, _ in work)
    return _named(widest, work) if is_vector else SCALAR


def _on_aarch64(code: list[Operation], sve_bits: int | None) -> Vectors:
    scalable = [each for each in code if _SVE.search(" ".join(each.operands))]
    if any(each.mnemonic not in _SVE_ALSO_SCALAR for each in scalable):
        accesses = [each for each in scalable if each.mnemonic.startswith(("ld", "st"))]
        is_whole = any(_ALL_LANES in " ".join(each.operands) for each in accesses)
        names = [each.mnemonic for each in scalable if each not in accesses]
        found = tuple(dict.fromkeys(names or (each.mnemonic for each in accesses)))
        return Vectors(sve_bits if is_whole else None, found)

    work: list[Use] = []
    moves: list[Use] = []
    for each in code:
        shapes = _NEON.findall(" ".join(each.operands))
        bits = max((int(lanes) * _LANE_BITS[size] for lanes, size in shapes), default=0)
        if each.mnemonic.startswith(("ld", "st")):
            if bits or re.fullmatch(r"q\d+", each.operands[0]):
                moves.append((each.mnemonic, bits or 128))
        elif bits:
            work.append((each.mnemonic, bits))
    if not moves:
        work = [(name, bits) for name, bits in work if name not in _NEON_ALSO_SCALAR]
    return _named(_widest([*work, *moves]), work or moves)


def _named(bits: int, found: list[Use]) -> Vectors:
    return Vectors(bits, tuple(dict.fromkeys(name for name, _ in found))) if bits else SCALAR


def _widest(found: list[Use]) -> int:
    return max((bits for _, bits in found), default=0)
