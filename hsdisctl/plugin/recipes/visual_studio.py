"""Finds the Visual Studio that the JDK's configure will be told to use."""

import os
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from hsdisctl import process
from hsdisctl.jvm_paths import short_name
from hsdisctl.plugin.recipes.plain_paths import is_plain

# Those that configure knows, by their major version, in the order that it prefers.
_YEARS = {"17": "2022", "16": "2019", "18": "2026"}


class VisualStudio(Struct, frozen=True):
    folder: str
    year: str


USUAL = VisualStudio(r"C:\Program Files\Microsoft Visual Studio\2022\Community", "2022")


class _Instance(msgspec.Struct, rename="camel"):
    installation_path: str
    installation_version: str


@cache
def find(*, with_arm64: bool) -> VisualStudio | None:
    """The x64 tools are always needed: JDK 21 drives the ARM64 compiler only from x64."""
    tools = ["x86.x64", "ARM64"] if with_arm64 else ["x86.x64"]
    found = _instances([f"Microsoft.VisualStudio.Component.VC.Tools.{name}" for name in tools])
    for major, year in _YEARS.items():
        for instance in found:
            # configure cannot reach one in "Program Files" on a drive without 8.3 names.
            folder = short_name(instance.installation_path)
            if instance.installation_version.startswith(f"{major}.") and is_plain(folder):
                return VisualStudio(folder, year)
    return None


def _instances(components: list[str]) -> list[_Instance]:
    programs = os.environ.get("PROGRAMFILES(X86)", "")
    vswhere = Path(programs, "Microsoft Visual Studio/Installer/vswhere.exe")
    if not (programs and vswhere.is_file()):
        return []
    query = ["-products", "*", "-requires", *components, "-format", "json", "-utf8"]
    answer = process.run([vswhere, *query], timeout=60, encoding="utf-8")
    try:
        return msgspec.json.decode(answer.output, type=list[_Instance])
    except msgspec.DecodeError:  # it printed a complaint
        return []
