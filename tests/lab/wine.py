"""Windows loaders: wine for x64, and ARM64 wine under qemu."""

import atexit
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.lab import debian
from tests.lab.cache import cached, run

QUIET = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}


@dataclass(frozen=True)
class Wine:
    launcher: tuple
    prefix: Path
    settings: dict

    @property
    def environment(self):
        return os.environ | QUIET | self.settings | {"WINEPREFIX": str(self.prefix)}

    def command(self, *arguments):
        return [*self.launcher, *arguments]


@cache
def x64():
    # Wine needs one fixed page, which lies where the kernel may put a randomised heap.
    return _booted("wine-x64", ("setarch", "--addr-no-randomize", "wine"), {})


@cache
def arm64():
    root = debian.sysroot("trixie", "arm64", "wine64")
    folder = root / "usr/lib/wine"

    def wrap_in_qemu(_):
        # Wine starts its children through these two, so they keep every process inside qemu.
        for name, program in (("wine64-preloader", ""), ("wineserver", folder / "wineserver64")):
            script = folder / name
            script.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L {root} {program} "$@"\n')
            script.chmod(0o755)

    cached("wine-arm64-scripts", wrap_in_qemu)
    # On qemu's default CPU wineboot spins for ever on SIGILL.
    settings = {"QEMU_CPU": "cortex-a72"}
    return _booted("wine-arm64", (folder / "wine64-preloader", folder / "wine64"), settings)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def _booted(name, launcher, settings):
    def boot(prefix):
        wine = Wine(launcher, prefix, settings)
        run(*wine.command("wineboot", "--init"), env=wine.environment)

    wine = Wine(launcher, cached(name, boot), settings)
    _hold_server(wine)
    return wine


def _hold_server(wine):
    """Leave a shell waiting for input until this process ends.

    Wine's server quits with its last program, and drops one that connects at that moment. Held
    like this, its services also inherit no test's pipes, which they would keep open.
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for _ in range(3):  # the shell itself may meet a server that is quitting
        shell = subprocess.Popen(wine.command("cmd"), env=wine.environment, cwd="/", **pipes)
        if shell.stdout.readline():
            atexit.register(shell.stdin.close)
            return
        shell.communicate()
    raise RuntimeError(f"wine does not start in {wine.prefix}")
