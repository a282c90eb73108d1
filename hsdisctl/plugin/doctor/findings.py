"""One cause, with its evidence and its cure."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl.explain.pages import page_link

Severity = Literal["error", "warning"]


class FindingId(StrEnum):
    """Each has a page in docs/troubleshooting/."""

    NOT_INSTALLED = "not-installed"
    WRONG_NAME = "wrong-name"
    WRONG_DIRECTORY = "wrong-directory"
    NOT_A_LIBRARY = "not-a-library"
    WRONG_ARCHITECTURE = "wrong-architecture"
    WRONG_LIBC = "wrong-libc"
    MISSING_DEPENDENCY = "missing-dependency"
    MISMATCHED_DEPENDENCY = "mismatched-dependency"
    MISSING_SYMBOL = "missing-symbol"
    MISSING_ENTRY_POINT = "missing-entry-point"
    EXECUTABLE_STACK = "executable-stack"
    UNSIGNED = "unsigned"
    QUARANTINED = "quarantined"
    SHADOWED = "shadowed"
    INCOMPLETE_OUTPUT = "incomplete-output"
    RELATIVE_TARGETS = "relative-targets"
    CRASHES_JVM = "crashes-jvm"
    NO_JIT = "no-jit"
    OPENJ9 = "openj9"
    BROKEN_JDK = "broken-jdk"
    PREDICTION_DIFFERS = "prediction-differs"
    CHECK_FAILED = "check-failed"


class Installation(Struct, frozen=True):
    """A cure that `doctor --fix` can apply."""

    file: Path | None = None
    recipe: str | None = None


class Finding(Struct, frozen=True):
    id: FindingId
    severity: Severity
    message: str
    fix: str
    evidence: tuple[str, ...] = ()
    installation: Installation | None = None

    @property
    def link(self) -> str:
        return page_link(self.id)


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each once, errors first, and otherwise in the order found: the decisive one leads."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda each: each.severity != "error"))
