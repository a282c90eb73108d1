"""The name that Truffle gives a piece of code, such as `checksum#2`.

The JVM's tables do not list it. It lies at the very end of a compilation's data, after a header of
three words: a flag that says there is a name, two numbers, and the address of a list.
"""

import re

from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.vm import HotSpotVm

_HEADER = 3 * WORD
_LONGEST_NAME = 512
_NAME = regex(rb"([^\0-\x1f]+)\0.{0,7}", re.DOTALL)
"""Whatever was in memory fills the rest of its last word."""


def name_of_code(vm: HotSpotVm, blob: int) -> str | None:
    """None for code that has none, as when C2 compiled the same Java method."""
    _, end = vm.layout.locator("code", "jvmci_data_end")(blob)
    for size in range(WORD, _LONGEST_NAME, WORD):
        try:
            data = vm.process.read(end - size - _HEADER, _HEADER + size)
        except TornError:
            return None
        found = _NAME.fullmatch(data, _HEADER)
        if found and data[0] & 1 and _is_address(vm, data[_HEADER - WORD : _HEADER]):
            return found[1].decode(errors="replace")
    return None


def _is_address(vm: HotSpotVm, word: bytes) -> bool:
    try:
        vm.process.word(int.from_bytes(word, "little"))
    except TornError:
        return False
    return True
