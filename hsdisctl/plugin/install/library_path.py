"""The library path, through which HotSpot finds a plugin outside its JDK, and how shells set it."""

import os
import re
import shlex
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from hsdisctl.errors import HsdisctlError
from hsdisctl.jvm_paths import short_name
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.plugin.recipes.inspection import is_stand_in
from hsdisctl.target import Target


class Shell(StrEnum):
    SH = "sh"
    FISH = "fish"
    POWERSHELL = "powershell"
    CMD = "cmd"


def with_folder(target: Target, folder: Path) -> dict[str, str]:
    """This process's library path, with `folder` added."""
    if os.pathsep in str(folder):
        raise HsdisctlError(
            f"{folder} cannot go on a library path, because it contains {os.pathsep!r}.",
            "Set HSDISCTL_HOME to a folder without one.",
        )
    variable = target.traits.library_path
    entries = [str(folder), os.environ.get(variable)]
    if goes_last(target, folder):
        entries.reverse()
    # An empty entry would add the working directory.
    return {variable: os.pathsep.join(filter(None, entries))}


def goes_last(target: Target, folder: Path) -> bool:
    """A cut-down LLVM-C.dll must not hide a whole one from the other programs on PATH."""
    for path in folder.glob("*.dll"):
        with suppress(NotABinaryError):  # or no install could replace a damaged one
            if path.name != target.plugin_name and is_stand_in(read_binary(path)):
                return True
    return False


def usual_shell(target: Target, login_shell: str) -> Shell:
    """On Windows only Git Bash, MSYS2 and Cygwin name a login shell."""
    if target.os == "windows" and not login_shell:
        return Shell.POWERSHELL
    return Shell.FISH if login_shell.endswith("fish") else Shell.SH


def library_path_line(target: Target, folder: Path, shell: Shell) -> str:
    """It extends the variable as it stands when the line is run, so it can go in a profile."""
    name, text = target.traits.library_path, str(folder)
    is_last = goes_last(target, folder)

    def joined(ours: str, present: str, separator: str) -> str:
        return separator.join((present, ours) if is_last else (ours, present))

    # The Unix shells of Windows would split C:\folder at its colon.
    has_drive = bool(folder.drive)
    match shell:
        case Shell.SH:
            with_colon = joined("", f"${name}", ":")  # only if it is set: no entry may be empty
            quoted = f'"$(cygpath {shlex.quote(text)})"' if has_drive else shlex.quote(text)
            entries = joined(quoted, f'"${{{name}:+{with_colon}}}"', "")
            return f"export {name}={entries}"
        case Shell.FISH:
            quoted = "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
            quoted = f"(cygpath {quoted})" if has_drive else quoted
            return f"set --global --export --path {name} {joined(quoted, f'${name}', ' ')}"
        case Shell.POWERSHELL:
            entries = joined(_powershell_string(text), f"$env:{name}", ", ")
            kept = f"@({entries} | Where-Object {{ $_ }})"
            return f"$env:{name} = {kept} -join [IO.Path]::PathSeparator"
        case Shell.CMD:
            # A batch file is read in the console's code page, and 8.3 names are the same in all.
            text = text if text.isascii() else short_name(text)
            entries = joined(text.replace("%", "%%"), f"%{name}%", ";")
            return f'set "{name}={entries}"'


def _powershell_string(text: str) -> str:
    """In ASCII, since PowerShell may read a pipe or a profile in any code page."""
    if text.isascii():
        return "'" + text.replace("'", "''") + "'"
    escaped = re.sub('[`"$]', r"`\g<0>", text)
    units = memoryview(escaped.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return '"' + "".join(chr(x) if x < 0x80 else f"$([char]0x{x:x})" for x in units) + '"'
