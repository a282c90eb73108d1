"""The line that puts a folder on the library path, in each shell's own language."""

import shlex
from enum import StrEnum
from pathlib import Path

from hsdisctl.target import Target


class Shell(StrEnum):
    SH = "sh"
    FISH = "fish"
    POWERSHELL = "powershell"
    CMD = "cmd"


def usual_shell(target: Target, login_shell: str) -> Shell:
    if target.os == "windows":
        return Shell.POWERSHELL
    return Shell.FISH if login_shell.endswith("fish") else Shell.SH


def library_path_line(target: Target, folder: Path, shell: Shell) -> str:
    """It extends the variable as it stands when the line is run, so it can go in a profile."""
    name, text = target.traits.library_path, str(folder)
    match shell:
        case Shell.SH:
            return f'export {name}={shlex.quote(text)}"${{{name}:+:${name}}}"'
        case Shell.FISH:
            quoted = text.replace("\\", "\\\\").replace("'", "\\'")
            return f"set --global --export --path {name} '{quoted}' ${name}"
        case Shell.POWERSHELL:
            # PowerShell ends a string at a typographic quote too.
            quoted = "".join(c * 2 if c in "'\u2018\u2019\u201a\u201b" else c for c in text)
            joined = f"@('{quoted}', $env:{name} | Where-Object {{ $_ }})"
            return f"$env:{name} = {joined} -join [IO.Path]::PathSeparator"
        case Shell.CMD:
            return f'set "{name}={text.replace("%", "%%")};%{name}%"'
