"""Which compiler made a compilation."""

from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.result import Result

_COMPILERS = {"c1": "C1", "c2": "C2", "jvmci": "JVMCI", "openj9": "OpenJ9"}


def origin(compilation: Compilation, result: Result) -> str:
    """Such as `C2 (tier 4), JDK 21.0.9, x86_64`."""
    block = compilation.block
    compiler = _COMPILERS.get(compilation.compiler, compilation.compiler)
    tier = f" (tier {compilation.tier})" if compilation.tier else ""
    osr = f", OSR at bytecode {block.origin.osr_bci}" if block.origin.osr else ""
    return f"{compiler}{tier}{osr}, JDK {compilation.release}, {block.cpu or result.jdk.target.cpu}"
