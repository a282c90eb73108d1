"""The running JVMs, as a table and as JSON."""

from collections.abc import Iterable, Iterator

from hsdisctl.privacy.arguments import program_of
from hsdisctl.render.text import Line, table
from hsdisctl.sources.live.running import RunningJvm


def running_json(jvms: Iterable[RunningJvm]) -> list[dict[str, object]]:
    return [
        {
            "pid": jvm.pid,
            "user": jvm.user,
            "version": jvm.version,
            "program": program_of(jvm.command) if jvm.command else None,
            "home": jvm.home,
        }
        for jvm in jvms
    ]


def running_lines(running: Iterable[RunningJvm]) -> Iterator[Line]:
    jvms = list(running)
    if rows := [[str(value or "?") for value in jvm.values()] for jvm in running_json(jvms)]:
        yield from table(("PID", "User", "Version", "Program", "Home"), rows)
        yield []
        if any(each.is_hotspot for each in jvms):
            yield ["Next: ", ("hsdisctl profile --pid PID", "command")]
        else:
            yield ["OpenJ9 cannot be read while it runs."]
            yield ["Next: ", ("hsdisctl asm METHOD -- JAVA_ARGS", "command")]
    else:
        yield ["No JVM is running."]
