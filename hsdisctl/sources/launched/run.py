"""Runs the program with the plugin and the flags, and gives a Recording for each of its JVMs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from hsdisctl import jvm_paths
from hsdisctl.jdk.model import Jdk
from hsdisctl.model.recording import Jvm, Recording
from hsdisctl.plugin.install.installer import require_jit
from hsdisctl.plugin.supply import Supply, supply
from hsdisctl.process.user import Ended, attend
from hsdisctl.progress import SILENT, Progress
from hsdisctl.sources.launched import flags, jmh, openj9, program
from hsdisctl.sources.launched.console import Follower, Sink
from hsdisctl.sources.launched.flags import Flags, Printing
from hsdisctl.sources.launched.output import Output
from hsdisctl.sources.launched.program import Program
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.openj9 import Traces


class Launch(Struct, frozen=True):
    jdk: Jdk
    words: tuple[str, ...]
    """Arguments for `java`, or a whole command."""
    extra_flags: tuple[str, ...] = ()
    """JVM flags that override the program's own."""
    time_limit: float | None = None
    stdin: int | None = None


class Run(Struct, frozen=True):
    program: Program
    flags: Flags
    plugin: Supply | None
    ended: Ended
    recordings: Sequence[Recording]
    """The JVM that started first comes first."""
    last_output: tuple[str, ...]
    skipped_tasks: tuple[str, ...]
    disk_was_full: bool
    folder: Path


@contextmanager
def capture(
    launch: Launch, printing: Printing, relay: Sink, progress: Progress = SILENT
) -> Iterator[Run]:
    """`relay` takes the program's output as it comes. The logs are removed on leaving."""
    jdk = launch.jdk
    with jvm_paths.scratch_folder() as folder:
        prepared = program.prepare(launch.words, jdk, folder)
        if jdk.vm == "OpenJ9":
            plugin, added = None, openj9.flags_for(printing, prepared, folder, launch.extra_flags)
            command = openj9.launch(prepared, added)
        else:
            require_jit(jdk)
            plugin = supply(jdk, progress=progress)
            added = flags.for_hotspot(printing, prepared, folder, launch.extra_flags)
            command = flags.launch(prepared, added, plugin.settings, folder)

        output = Output(relay, folder.name)
        follower = Follower(folder, added, output.from_jvm)
        try:
            ended = attend(
                *command,
                output.from_program,
                stdin=launch.stdin,
                time_limit=launch.time_limit,
                on_start=lambda pid: follower.start(),
                scratch=folder,
            )
        finally:
            follower.finish()
        said, skipped = output.finish(), tuple(output.skipped_tasks)
        with _recordings(folder, jdk) as recordings:
            jmh.label(recordings, output.jmh)
            is_full = follower.disk_was_full
            yield Run(prepared, added, plugin, ended, recordings, said, skipped, is_full, folder)


@contextmanager
def _recordings(folder: Path, jdk: Jdk) -> Iterator[Sequence[Recording]]:
    paths = sorted(folder.glob(f"{flags.LOG_PREFIX}*"))
    if jdk.vm == "OpenJ9":
        yield [Traces(paths, Jvm(jdk.version_text, jdk.target.cpu, home=jdk.home))]
        return
    logs = sorted(map(CompileLog, paths), key=lambda log: log.jvm.started)
    try:
        yield logs
    finally:
        for file in (file for log in logs for file in log.thread_files):
            with suppress(OSError):
                file.unlink()
