"""Writes findings with the command that cures them, for a JDK or for a lone library."""

import sys
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from hsdisctl import process
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.doctor.findings import Finding, FindingId, Installation, Severity
from hsdisctl.target import Target

_FRESH_PLUGIN = Installation()


class Cures(Struct, frozen=True):
    target: Target
    jdk: Jdk | None

    def finding(
        self,
        id: FindingId,
        severity: Severity,
        message: str,
        evidence: Iterable[str] = (),
        *,
        installation: Installation = _FRESH_PLUGIN,
        by_hand: process.Command | None = None,
    ) -> Finding:
        """`by_hand` is a smaller change to offer than the installation that `--fix` makes."""
        fix = process.quote(by_hand or self._command(installation))
        return Finding(id, severity, message, fix, tuple(evidence), installation)

    def _command(self, installation: Installation) -> process.Command:
        recipe = ["--recipe", installation.recipe] if installation.recipe else []
        if self.jdk is None:
            return ["hsdisctl", "build", "--target", str(self.target), *recipe]
        file = ["--from", str(installation.file)] if installation.file else []
        user = ["--user"] if self.jdk.is_link_farm else []
        return ["hsdisctl", "install", str(self.jdk.home), *user, *recipe, *file]


def copy_command(source: Path, destination: Path) -> process.Command:
    return ["copy" if sys.platform == "win32" else "cp", source, destination]
