"""The machine code in OpenJ9's trace logs."""

from hsdisctl.analysis.verdict import Verdict
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.capture import Capture
from hsdisctl.asm.request import Request
from hsdisctl.asm.result import Absence, Found
from hsdisctl.listing import read_blocks


def from_traces(request: Request, run: Capture) -> Found:
    blocks = [block for path in run.logs for block in read_blocks(path)]
    blocks = [block for block in blocks if not block.origin.stage]  # only the machine code
    note = "There are no loop verdicts for OpenJ9's code."
    compilations: list[Compilation] = []
    absences = []
    for pattern in request.patterns:
        found = [
            Compilation(
                method, "openj9", None, run.jdk.version_text or "?", Verdict(block, None), (note,)
            )
            for block in blocks
            if (method := block.origin.method) and pattern.matches(method)
        ]
        compilations += found if request.every else {each.method: each for each in found}.values()
        if not found:
            message = f"OpenJ9 traced no compilation of {pattern.typed}."
            way_out = (
                "Check the name, and call the method more. After the --, -Xjit:count=0 compiles it "
                "at once, and -Xnoaot keeps cached code from taking its place."
            )
            absences.append(Absence(pattern, "not-traced", message, way_out))
    return compilations, absences
