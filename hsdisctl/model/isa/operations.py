"""Takes an instruction apart, once for each text."""

import re
from functools import lru_cache

from hsdisctl.model.isa import branches, others
from hsdisctl.model.isa.cpus import instruction_set_of
from hsdisctl.model.isa.model import Operation

_ADDRESS = re.compile(r"0x[0-9a-f]+$")


def parse(text: str, cpu: str) -> Operation:
    """`cpu` is a name from `cpus.CPUS`. What is no instruction gives `UNKNOWN`."""
    if "0x0000" in text and branches.may_branch(text.split(None, 1)[0]):
        text = _ADDRESS.sub("0", text)  # each target would take its own place in the cache
    return _parse(text, cpu)


@lru_cache(maxsize=65536)
def _parse(text: str, cpu: str) -> Operation:
    if instruction_set := instruction_set_of(cpu):
        return instruction_set.parse(text)
    return others.parse(text, cpu)
