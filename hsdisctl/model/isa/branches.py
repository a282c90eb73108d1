"""Direct jumps and calls, in any CPU's and any disassembler's spelling."""

from functools import lru_cache

from hsdisctl.patterns import regex

_BRANCH = regex(r"call.?|j.*|loop.*|xbegin|b(?!rk|ic|f[imx]|set|clr|inv|ext).*|[ct]bn?z|c\w*j\w*")
_CALL = regex(r"call.?|blx?|bla|brasl?|jal")
_NUMBER = regex(r"[\s,]#?(?:(-?0x[0-9a-f]+|-?[1-9][0-9]*|0)|([0-9a-f]+)h)$")
_LONGEST_NUMBER = 24
_LOWEST_ADDRESS = 0x10000
"""Smaller numbers are operands of something else, such as x86's `bt`."""


@lru_cache(maxsize=4096)
def may_branch(mnemonic: str) -> bool:
    return _BRANCH.fullmatch(mnemonic) is not None


def is_call(mnemonic: str) -> bool:
    """Whether it is a direct call or, on x86, any call."""
    return _CALL.fullmatch(mnemonic) is not None


def absolute_target(operand: str) -> int | None:
    """A branch's last operand as Capstone prints it, if it is an address."""
    if operand.startswith("0x") and operand.isalnum():
        address = int(operand, 16)
        return address if address >= _LOWEST_ADDRESS else None
    return None


def printed_target(text: str, address: int, next_address: int | None) -> int | None:
    """The target in a plugin's text. The JDK's LLVM plugin prints a distance in its place."""
    mnemonic = text.split(None, 1)[0]
    found = may_branch(mnemonic) and _NUMBER.search(text, len(text) - _LONGEST_NUMBER)
    if not found:
        return None
    number = int(found[1], 0) if found[1] else int(found[2], 16)
    if number >= max(address >> 8, _LOWEST_ADDRESS):
        return number
    if mnemonic.startswith(("j", "call")) and "," not in text:
        return None if next_address is None else next_address + number
    return address + number if "#" in found[0] else None


def printed_name(text: str) -> str | None:
    """HotSpot prints a stub's name in place of its address."""
    return text.partition("Stub::")[2] or None
