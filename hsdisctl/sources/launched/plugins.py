"""A plugin that is not ours may drop or misread instructions, so what it printed is checked."""

import filecmp
from pathlib import Path

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.code import CodeBlob, Instruction
from hsdisctl.model.isa.cpus import parse
from hsdisctl.model.java.method import Method
from hsdisctl.plugin.supply import Supply
from hsdisctl.sources.launched.run import Run


def checked(block: CodeBlob | None, method: Method, run: Run) -> CodeBlob:
    """The block, if it has every instruction of the method, rightly spelled."""
    foreign = _foreign_plugin(run.plugin) if run.plugin else None
    fault = _fault(block, bool(foreign)) if block else "printed no code for"
    if block and not fault:
        return block
    if run.plugin and foreign and not run.plugin.hidden_by:
        raise HsdisctlError(
            f"The plugin that `install --user` placed, {foreign}, {fault} {method}.",
            "Remove it, and asm brings its own: hsdisctl uninstall --user",
        )
    if foreign:
        raise HsdisctlError(
            f"The JDK's own plugin, {foreign}, {fault} {method}.",
            "HotSpot prefers it to any other. Replace it (uninstall puts it back): "
            + process.quote(["hsdisctl", "install", run.program.jdk.home]),
        )
    raise HsdisctlError(
        f"The JVM {fault} {method}, though it compiled it.",
        "If it was killed or crashed, run this again. Otherwise ask "
        + process.quote(["hsdisctl", "doctor", run.program.jdk.home]),
    )


def _foreign_plugin(supplied: Supply) -> Path | None:
    """The one that the JVM loads, unless it is one of ours."""
    loaded = supplied.hidden_by or supplied.plugin
    is_ours = supplied.is_ours and filecmp.cmp(loaded, supplied.plugin, shallow=False)
    return None if is_ours else loaded


def _fault(block: CodeBlob, is_foreign: bool) -> str | None:
    if block.printed is None:  # the JVM printed hex, and hsdisctl decoded it
        return None
    if block.lost_bytes:
        return f"left out {block.lost_bytes} bytes of"
    if is_foreign and any(not each.certain for each in block.instructions):
        return "could not decode all of"
    if is_foreign and block.cpu == "x86_64" and any(map(_has_vector_index, block.instructions)):
        return "misread the AVX-512 instructions in"
    return None


def _has_vector_index(instruction: Instruction) -> bool:
    """In an instruction that uses zmm16 or above, Capstone 4 prints the index r10 as xmm10."""
    operation = parse(instruction.text, "x86_64")
    index = operation.memory.index if operation.memory else None
    return index is not None and index.kind == "vector" and not operation.is_gather
