"""Replays HotSpot's search for the plugin against the model of the OS loader."""

from dataclasses import dataclass
from pathlib import Path

from hsdisctl.binary import read_binary
from hsdisctl.jdk.model import Jdk
from hsdisctl.loader import Load, Machine, Process


@dataclass(frozen=True)
class Attempt:
    request: Path
    """A full path, or the bare name that the OS searches for."""
    load: Load


@dataclass(frozen=True)
class Prediction:
    jdk: Jdk
    machine: Machine
    process: Process
    attempts: tuple[Attempt, ...]
    """As far as HotSpot goes: the first file that loads ends the search, usable or not."""

    @property
    def loaded(self) -> Load | None:
        last = self.attempts[-1].load
        return last if last.succeeds else None

    @property
    def works(self) -> bool:
        return self.loaded is not None and self.is_usable(self.loaded)

    def is_usable(self, load: Load) -> bool:
        return load.succeeds and any(map(load.provides, self.jdk.row.entry_points))


def machine_of(jdk: Jdk, sysroot: Path | None = None) -> Machine:
    return Machine.for_binary(
        read_binary(jdk.java if jdk.java.exists() else jdk.jvm_library), sysroot
    )


def predict(jdk: Jdk, machine: Machine) -> Prediction:
    process = Process.java(machine, jdk.java if jdk.java.exists() else None, jdk.jvm_library)
    attempts = []
    for request in jdk.search_order():
        attempts.append(Attempt(request, process.load(str(request))))
        if attempts[-1].load.succeeds:
            break
    return Prediction(jdk, machine, process, tuple(attempts))
