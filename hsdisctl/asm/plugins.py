"""A plugin inside the JDK wins over ours, so what it printed has to be checked."""

import filecmp
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.asm.capture import Capture
from hsdisctl.errors import HsdisctlError
from hsdisctl.java.method import Method
from hsdisctl.listing import Block, Instruction
from hsdisctl.probe.coverage import measure

# In an instruction that uses zmm16 or above, Capstone 4 prints the index r10 as xmm10.
_VECTOR_AS_INDEX = re.compile(r"(?!\w*(?:gather|scatter))\w+ .*[(\[][^)\]]*[xyz]mm")


def checked(block: Block | None, method: Method, run: Capture) -> Block:
    """The block, if it has every instruction of the method, rightly spelled."""
    foreign = run.plugin and run.plugin.hidden_by
    if run.plugin and foreign and filecmp.cmp(foreign, run.plugin.plugin, shallow=False):
        foreign = None
    fault = _fault(block, bool(foreign)) if block else "printed no code for"
    if block and not fault:
        return replace(block, instructions=tuple(_with_prefixes(block.instructions)))
    if foreign:
        raise HsdisctlError(
            f"The JDK's own plugin, {foreign}, {fault} {method}.",
            "HotSpot prefers it to any other. Replace it (uninstall puts it back): "
            + process.quote(["hsdisctl", "install", run.jdk.home]),
        )
    raise HsdisctlError(
        f"The JVM {fault} {method}, though it compiled it.",
        "If it was killed or crashed, run this again. Otherwise ask "
        + process.quote(["hsdisctl", "doctor", run.jdk.home]),
    )


def _with_prefixes(code: Sequence[Instruction]) -> Iterator[Instruction]:
    """LLVM prints `lock` as an instruction of its own."""
    for above, each in zip((None, *code), code, strict=False):
        if above and above.text == "lock":
            yield replace(above, text=f"lock {each.text}", comments=above.comments + each.comments)
        elif each.text != "lock":
            yield each


def _fault(block: Block, is_foreign: bool) -> str | None:
    if block.printed is None:  # the JVM printed hex, and hsdisctl decoded it
        return None
    coverage = measure(block.header + block.printed)
    if coverage.lost_bytes:
        return f"left out {coverage.lost_bytes} of the {coverage.code_bytes} bytes of"
    if is_foreign and any(not each.certain for each in block.instructions):
        return "could not decode all of"
    if is_foreign and any(_VECTOR_AS_INDEX.match(each.text) for each in block.instructions):
        return "misread the AVX-512 instructions in"
    return None
