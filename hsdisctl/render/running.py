"""The running JVMs, as a table and as JSON."""

from hsdisctl.cli import output
from hsdisctl.privacy.arguments import program_of
from hsdisctl.sources.live.running import running_jvms


def show(as_json: bool) -> None:
    jvms = [
        {
            "pid": jvm.pid,
            "user": jvm.user,
            "version": jvm.version,
            "program": program_of(jvm.command) if jvm.command else None,
            "home": jvm.home,
        }
        for jvm in running_jvms()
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
