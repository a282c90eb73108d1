"""Replays HotSpot's search for the plugin against the model of the OS loader."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import read_binary
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import CandidateOutcome, Load


class Attempt(Struct, frozen=True):
    request: Path
    """A full path, or the bare name that the OS searches for."""
    load: Load


class Prediction(Struct, frozen=True):
    jdk: Jdk
    machine: Machine
    process: SimulatedProcess
    attempts: tuple[Attempt, ...]
    """As far as HotSpot goes: the first file that loads ends the search, usable or not."""

    @property
    def loaded(self) -> Load | None:
        last = self.attempts[-1].load
        return last if last.succeeds else None

    @property
    def plugin(self) -> Path | None:
        """The file that loads, usable or not."""
        return self.loaded.library.path if self.loaded else None

    @property
    def works(self) -> bool:
        return self.loaded is not None and self.is_usable(self.loaded)

    @property
    def last_file(self) -> Path | None:
        """The file at which the search ended, whether or not it loaded."""
        endings = (CandidateOutcome.TAKEN, CandidateOutcome.REFUSED)
        candidates = self.attempts[-1].load.library.candidates
        return next((each.place.path for each in candidates if each.outcome in endings), None)

    def is_usable(self, load: Load) -> bool:
        return load.succeeds and any(map(load.provides, self.jdk.row.entry_points))


def predict(
    jdk: Jdk, sysroot: Path | None = None, settings: Mapping[str, str] | None = None
) -> Prediction:
    """`settings` are added to the environment. Raises NotABinaryError if the JDK is damaged."""
    launcher = jdk.java if jdk.java.exists() else None
    machine = Machine.for_binary(read_binary(launcher or jdk.jvm_library), sysroot)
    machine = replace(machine, environment={**machine.environment, **(settings or {})})
    process = SimulatedProcess.java(machine, launcher, jdk.jvm_library)
    attempts = []
    for request in jdk.search_order():
        attempts.append(Attempt(request, process.load(str(request))))
        if attempts[-1].load.succeeds:
            break
    return Prediction(jdk, machine, process, tuple(attempts))
