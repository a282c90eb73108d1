"""Predicts, from files alone, what an operating system's loader does with a library.

    machine = Machine.for_binary(read_binary(launcher))
    load = SimulatedProcess.java(machine, launcher, jvm).load("hsdis-amd64.so")
    load.succeeds, load.library.path, load.problems

`walk` follows the dependencies. `windows`, `glibc`, `musl` and `dyld` hold each loader's rules.
"""

from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import (
    Candidate,
    CandidateOutcome,
    Library,
    Load,
    LoadEffect,
    LoadFailure,
    LoadProblem,
    LoadState,
    SearchPath,
)

__all__ = [
    "Candidate",
    "CandidateOutcome",
    "Library",
    "Load",
    "LoadEffect",
    "LoadFailure",
    "LoadProblem",
    "LoadState",
    "Machine",
    "SearchPath",
    "SimulatedProcess",
]
