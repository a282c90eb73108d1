"""Everything that this machine lacks for a build, found before the first long step."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.recipe import Prerequisite
from hsdisctl.plugin.recipes.script import BootJdk, Script


class MissingPrerequisite(Struct, frozen=True):
    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.what}: {self.remedy}"


_NO_SHELL = MissingPrerequisite(
    "a Unix shell", "install Cygwin, MSYS2 or WSL, and put its bash on PATH"
)
_NO_MSVC = MissingPrerequisite(
    "Visual Studio 2019, 2022 or 2026, in a folder that has an 8.3 name or no spaces",
    "winget install Microsoft.VisualStudio.2022.BuildTools, with the C++ workload and, to build "
    "on or for ARM64, the ARM64 build tools",
)


def missing_prerequisites(script: Script) -> list[MissingPrerequisite]:
    """All that packages provide is one entry, with one command that installs it."""
    request = script.plan.request
    host = request.host
    unmet = [need for need in script.needs if not _is_met(need, script)]
    found = [MissingPrerequisite(need.name, need.advice) for need in unmet if need.advice]
    if packaged := [need.name for need in unmet if not need.advice]:
        found.insert(0, MissingPrerequisite(", ".join(packaged), _install_command(packaged, host)))
    if script.boot_jdk and not script.boot_jdk.home:
        found.append(_missing_boot_jdk(script.boot_jdk, host))
    if script.plan.uses_shell and host.shell and not Path(host.bash).is_file():
        found.append(_NO_SHELL)
    if request.toolchain == "msvc" and not host.msvc(request.target):
        found.append(_NO_MSVC)
    return found


def check(script: Script) -> None:
    if found := missing_prerequisites(script):
        recipe, request = script.plan.recipe, script.plan.request
        ways = ["Add all of these and run this again."]
        if request.toolchain != "zig" and not replace(request, named_toolchain="zig").refusal():
            ways.append("Or add --toolchain zig, which needs no compiler, shell or boot JDK.")
        elif recipe.alternative:
            ways.append(f"Or use --recipe {recipe.alternative}, which needs nothing.")
        raise HsdisctlError(
            f"The {recipe.name} recipe needs more than this machine has.",
            " ".join(ways),
            tuple(map(str, found)),
        )


def _is_met(need: Prerequisite, script: Script) -> bool:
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


def _missing_boot_jdk(boot_jdk: BootJdk, host: Host) -> MissingPrerequisite:
    what = f"a boot JDK {' or '.join(map(str, boot_jdk.majors))}"
    if boot_jdk.rejected:
        what += f", with javac, for {host.target} (not {boot_jdk.rejected})"
    installer = host.installer()
    get = "install one"
    if installer and (package := installer.packages.get("jdk")):
        get = f"{installer.command} {package.format(boot_jdk.source_major)}"
    return MissingPrerequisite(what, f"{get}, or name one with --source boot-jdk=PATH")
