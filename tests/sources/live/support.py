"""JVMs that stay running while a test reads them."""

import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from tests.lab.cache import run

PROGRAMS = Path(__file__).parents[2] / "lab/programs"
NAMES = (
    "Transfers",
    "ShortThreads",
    "Linger",
    "Split",
    "Restless",
    "Metered",
    "Reloading",
    "Kernels",
    "Shapes",
    "Idioms",
)
SOURCES = [PROGRAMS / f"{name}.java" for name in NAMES]
POSITIONS = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")


def versions(lab, heavy):
    """Parameters of a test: the JDKs that the lab's tests have time for, and the rest."""
    in_lab = [pytest.param(each, marks=pytest.mark.lab) for each in lab]
    return in_lab + [pytest.param(each, marks=pytest.mark.heavy) for each in heavy]


@cache
def compiled(home, folder):
    """The programs, as classes that every JDK from 8 runs."""
    folder.mkdir(exist_ok=True)
    quick = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-nowarn")
    run(home / "bin/javac", *quick, "-source", "8", "-target", "8", "-d", folder, *SOURCES)
    return folder


@contextmanager
def running(*command, **options):
    """Once the program has said `ready`. It is killed afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), **pipes, **options) as child:
        try:
            said = []
            for line in child.stdout:
                if line.strip() == b"ready":
                    break
                said.append(line)
            else:
                raise AssertionError(b"".join(said).decode(errors="replace"))
            yield child
        finally:
            child.kill()


def java(home, classes, *arguments, **options):
    return running(home / "bin/java", "-Xmx256m", "-cp", classes, *arguments, **options)
