"""What a real JVM did when it was asked to print assembly."""

from enum import StrEnum

from msgspec import Struct

from hsdisctl.plugin.probe.coverage import Coverage


class ProbeResult(StrEnum):
    FINISHED = "finished"
    CRASHED = "crashed"
    HUNG = "hung"
    CANNOT_RUN = "cannot-run"
    """Not even `java -version` works here, so the plugin was not put to the test."""


class TracedAttempt(Struct, frozen=True):
    request: str
    error: str | None


class Observation(Struct, frozen=True):
    ending: ProbeResult
    reason: str = ""
    """Why the JVM did not finish."""
    attempts: tuple[TracedAttempt, ...] = ()
    """Empty where the JVM cannot log them."""
    loaded: str | None = None
    """The request that succeeded, if the JVM says."""
    coverage: Coverage | None = None

    @property
    def prints_assembly(self) -> bool:
        return self.ending is ProbeResult.FINISHED and bool(
            self.coverage and self.coverage.instructions
        )
