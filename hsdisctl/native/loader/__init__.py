"""Predicts, from files alone, what an operating system's loader does with a library.

    machine = Machine.for_binary(read_binary(launcher))
    load = Process.java(machine, launcher, jvm).load("hsdis-amd64.so")
    load.succeeds, load.library.path, load.problems

`walk` follows the dependencies. `windows`, `glibc`, `musl` and `dyld` hold each loader's rules.
"""

from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import Process
from hsdisctl.native.loader.results import (
    Candidate,
    Cause,
    Effect,
    Library,
    Load,
    Outcome,
    Place,
    Problem,
    State,
)

__all__ = [
    "Candidate",
    "Cause",
    "Effect",
    "Library",
    "Load",
    "Machine",
    "Outcome",
    "Place",
    "Problem",
    "Process",
    "State",
]
