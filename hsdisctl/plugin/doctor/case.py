"""All that is known about one JDK, for the checks to draw conclusions from."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.doctor.findings import Fixes
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult
from hsdisctl.plugin.probe.prediction import Prediction


class Case(Struct, frozen=True, dict=True):
    prediction: Prediction
    observation: ProbeResult | None
    """None if the JVM was not run, or could not be."""

    @property
    def jdk(self) -> Jdk:
        return self.prediction.jdk

    @property
    def fixes(self) -> Fixes:
        return Fixes(self.jdk.target, self.jdk)

    @property
    def works(self) -> bool:
        """Whether a plugin gets as far as being called. The JVM has the last word."""
        seen = self.observation
        if seen and seen.ending is ProbeEnding.FINISHED:
            return seen.prints_assembly
        return self.prediction.works

    @cached_property
    def files_tried(self) -> tuple[Path, ...]:
        """The files and broken links that HotSpot's attempts met."""
        candidates = (c for each in self.prediction.attempts for c in each.load.library.candidates)
        paths = (each.place.path for each in candidates)
        return tuple(path for path in paths if path and os.path.lexists(path))
