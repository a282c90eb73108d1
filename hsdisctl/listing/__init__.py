"""Every form in which HotSpot prints machine code, read into one model.

for block in read_blocks(Path("hotspot.log")):
    print(block.origin.method, block.origin.compiler, len(block.instructions))
"""

from hsdisctl.listing.crash.fault import Crash
from hsdisctl.listing.hotspot.blocks import Options
from hsdisctl.listing.reader import Item, read_blocks, read_log
from hsdisctl.model.annotations import APPROXIMATE
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Syntax
from hsdisctl.model.java.method import Method

__all__ = [
    "APPROXIMATE",
    "CodeBlob",
    "Crash",
    "Instruction",
    "Item",
    "Method",
    "Options",
    "Origin",
    "Syntax",
    "read_blocks",
    "read_log",
]
