"""Capstone, set up for a CPU. It is imported on first use, since that takes a while."""

from functools import reduce
from operator import or_
from typing import Any

from hsdisctl.model.isa.cpus import Cpu


def new_engine(cpu: Cpu, in_att: bool = False) -> Any:
    import capstone

    arch, *modes = cpu.capstone.split()
    mode = reduce(or_, (getattr(capstone, f"CS_MODE_{name}") for name in modes), 0)
    engine = capstone.Cs(getattr(capstone, f"CS_ARCH_{arch}"), mode)
    if cpu.is_x86 and in_att:
        engine.syntax = capstone.CS_OPT_SYNTAX_ATT
    return engine
