"""The running JVMs, as a table and as JSON."""

from pathlib import PureWindowsPath

from hsdisctl.cli import output
from hsdisctl.sources.launched.program import is_java, java_arguments
from hsdisctl.sources.live.running import RunningJvm, running_jvms

_NAMING = ("-jar", "-m", "--module")


def show(as_json: bool) -> None:
    jvms = [
        {"pid": x.pid, "user": x.user, "version": x.version, "program": _program(x), "home": x.home}
        for x in running_jvms()
    ]
    if as_json:
        output.print_json({"jvms": jvms})
    elif jvms:
        rows = [[str(value or "?") for value in jvm.values()] for jvm in jvms]
        output.table(("PID", "User", "Version", "Program", "Home"), rows)
        output.say()
        output.say("Next: ", ("hsdisctl profile --pid PID", "command"))
    else:
        output.say("No JVM is running.")


def _program(jvm: RunningJvm) -> str | None:
    """The main class, jar or module, without its arguments."""
    if not jvm.command:
        return None
    name = PureWindowsPath(jvm.command[0]).name
    arguments = java_arguments(["java", *jvm.command[1:]])
    if not arguments or not is_java(name.lower().replace("javaw", "java")):
        return name
    return next((x.rpartition("=")[2] for x in arguments.rest[:2] if x not in _NAMING), name)
