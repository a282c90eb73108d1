"""All that is known about one JDK, for the checks to draw conclusions from."""

import os
from functools import cached_property
from pathlib import Path, PureWindowsPath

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

    @property
    def other_search(self) -> ProbeResult | None:
        """The JVM's answer, if it logged a search that is not the predicted one.

        Only the last two names of a path are compared: it may know the rest by 8.3 names.
        """
        traced = self.observation.attempts if self.observation else ()
        actual = [(PureWindowsPath(each.request).parts[-2:], not each.error) for each in traced]
        expected = [(at.request.parts[-2:], at.load.succeeds) for at in self.prediction.attempts]
        return self.observation if traced and actual != expected else None

    @cached_property
    def files_tried(self) -> tuple[Path, ...]:
        """The files and broken links that HotSpot's attempts met."""
        candidates = (c for each in self.prediction.attempts for c in each.load.library.candidates)
        paths = (each.place.path for each in candidates)
        return tuple(path for path in paths if path and os.path.lexists(path))
