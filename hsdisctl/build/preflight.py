"""Everything that this machine lacks for a build, found before the first long step."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hsdisctl import process
from hsdisctl.build.bootjdk import BootJdk
from hsdisctl.build.hosts import Host
from hsdisctl.build.recipe import Need
from hsdisctl.build.request import PREFIX
from hsdisctl.build.script import Script
from hsdisctl.errors import HsdisctlError


@dataclass(frozen=True)
class Lack:
    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what}: {self.remedy}"


def lacks(script: Script) -> list[Lack]:
    """What packages provide is one lack, with one command."""
    host = script.plan.request.host
    unmet = [need for need in script.needs if not _is_met(need, script)]
    found = [Lack(need.name, need.advice) for need in unmet if need.advice]
    if packaged := [need.name for need in unmet if not need.advice]:
        found.insert(0, Lack(", ".join(packaged), _install_command(packaged, host)))
    if script.boot_jdk:
        found += _for_configure(script.boot_jdk, script)
    return found


def check(script: Script) -> None:
    if found := lacks(script):
        raise HsdisctlError(
            f"The {script.plan.recipe.name} recipe needs more than this machine has.",
            "Add all of these and run this again, or use --recipe capstone or llvm, which need "
            "nothing.",
            tuple(map(str, found)),
        )


def _is_met(need: Need, script: Script) -> bool:
    host = script.plan.request.host
    if need.file:
        return _exists(Path(os.path.normpath(need.file)))
    if need.header:
        compiler = script.variables.text("${cc}")
        return _succeeds([compiler, "-E", "-include", need.header, "-xc", "-"])
    if host.shell:
        return _succeeds(host.in_shell(["command", "-v", need.name], "/"))
    return shutil.which(need.name) is not None


def _exists(pattern: Path) -> bool:
    """Only * is special: folders are called things like "[old]"."""
    escaped = re.sub(r"[\[?]", r"[\g<0>]", pattern.relative_to(pattern.anchor).as_posix())
    return any(Path(pattern.anchor).glob(escaped))


def _succeeds(command: process.Command) -> bool:
    with suppress(process.NotStartedError):
        return process.run(command, timeout=60).status == 0
    return False


def _install_command(names: list[str], host: Host) -> str:
    if not (installer := host.installer()):
        return "install them with your package manager"
    packages = dict.fromkeys(installer.packages.get(name, name) for name in names)
    return f"{installer.command} {installer.separator.join(packages)}"


def _for_configure(boot_jdk: BootJdk, script: Script) -> Iterator[Lack]:
    host = script.plan.request.host
    if not boot_jdk.home:
        what = f"a boot JDK {' or '.join(map(str, boot_jdk.majors))}"
        if boot_jdk.rejected:
            what += f", with javac, for {host.target} (not {boot_jdk.rejected})"
        installer = host.installer()
        package = installer.packages.get("jdk") if installer else None
        get = "install one"
        if installer and package:
            get = f"{installer.command} {package.format(boot_jdk.source_major)}"
        yield Lack(what, f"{get}, or name one with --source boot-jdk=PATH")
    if host.shell and not Path(host.bash).is_file():
        yield Lack("a Unix shell", "install Cygwin, MSYS2 or WSL, and put its bash on PATH")
    if " " in str(script.plan.work):
        what = f"a folder without spaces, for configure (not {script.plan.work.parent})"
        yield Lack(what, "set HSDISCTL_HOME to one")
    if " " in str(prefix := script.plan.request.sources.get(PREFIX)):
        yield Lack(f"a prefix without spaces, for configure (not {prefix})", "name a link to it")
