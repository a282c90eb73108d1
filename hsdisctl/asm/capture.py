"""Runs the program with the plugin and the flags, and leaves the JIT's logs in a folder."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hsdisctl.asm import flags
from hsdisctl.asm.flags import Flags
from hsdisctl.asm.request import Request
from hsdisctl.capture import program
from hsdisctl.capture.program import JavaArguments
from hsdisctl.errors import InputError
from hsdisctl.install.installer import require_jit
from hsdisctl.jdk.model import Jdk
from hsdisctl.launch.supply import Supply, selecting, supply
from hsdisctl.process.user import Ended, attend
from hsdisctl.progress import Progress

Relay = Callable[[bytes], None]
"""Takes the program's own output, as it comes."""

_KEPT_OUTPUT = 4096
"""Bytes."""


@dataclass(frozen=True)
class Capture:
    jdk: Jdk
    arguments: JavaArguments | None
    """None if the program is some other command."""
    flags: Flags
    plugin: Supply | None
    ended: Ended
    last_output: tuple[str, ...]
    folder: Path

    @property
    def logs(self) -> list[Path]:
        return sorted(self.folder.glob(f"{flags.LOG_PREFIX}*"))

    @property
    def source_file(self) -> Path | None:
        return self.arguments.source_file if self.arguments else None


def capture(request: Request, jdk: Jdk, folder: Path, progress: Progress, relay: Relay) -> Capture:
    arguments = program.java_arguments(request.words)
    source = arguments.source_file if arguments else None
    if source and not source.is_file():
        raise InputError(f"There is no file {source}.", "Give the path from this folder.")
    if arguments and arguments.class_file:
        raise program._not_a_main_class(arguments.class_file)
    if jdk.vm == "OpenJ9":
        plugin, added = (
            None,
            flags.for_openj9(request, folder, arguments.options if arguments else ()),
        )
    else:
        require_jit(jdk)
        plugin, added = supply(jdk, progress=progress), flags.for_hotspot(request, jdk.row, folder)

    settings = plugin.settings if plugin else {}
    environment = os.environ | selecting(jdk, settings)
    if arguments:
        launched = arguments
        if source and not jdk.row.runs_source_files:
            launched = program.compiled(arguments, source, jdk, folder / "classes")
        command = [str(jdk.java), *launched.options, *added.all, *launched.rest]
    else:
        command = list(request.words)
        inherited = environment.get("JAVA_TOOL_OPTIONS", "")
        environment["JAVA_TOOL_OPTIONS"] = flags.as_tool_options(added, folder, inherited)

    tail = bytearray()

    def on_output(content: bytes) -> None:
        relay(content)
        tail[:] = (tail + content)[-_KEPT_OUTPUT:]

    ended = attend(command, environment, on_output, time_limit=request.time_limit, scratch=folder)
    if tail and not tail.endswith(b"\n"):
        relay(b"\n")
    lines = tail.decode(errors="replace").splitlines()
    said = tuple(line for line in lines if line.strip() and not line.startswith("Picked up "))
    return Capture(jdk, arguments, added, plugin, ended, said, folder)
