from typing import Annotated

import typer

from hsdisctl.cli import output
from hsdisctl.jdk.discovery import discover
from hsdisctl.plugin.doctor.survey import PluginState, survey
from hsdisctl.render.jdks import HEADINGS, jdk_cells, jdk_json
from hsdisctl.render.text import Fragment, Style

EXAMPLES = ("hsdisctl list", "hsdisctl list --running", "hsdisctl list --json")

_STYLES: dict[PluginState, Style] = {
    PluginState.BROKEN: "bad",
    PluginState.NOT_INSTALLED: "warning",
    PluginState.UNSUPPORTED: "dim",
}


def command(
    running: Annotated[
        bool, typer.Option("--running", help="List the running JVMs instead, with their pids.")
    ] = False,
    as_json: output.JsonOption = False,
) -> None:
    """List every JDK on this machine, with its hsdis state. No JVM is started."""
    if running:
        # Late: the live reader would add a third to the time of the plain list.
        from hsdisctl.render.running import running_json, running_lines
        from hsdisctl.sources.live.running import running_jvms

        if as_json:
            output.print_json({"jvms": running_json(running_jvms())})
        else:
            output.show(running_lines(running_jvms()))
        return
    found = discover()
    entries = list(zip(found, survey(each.jdk for each in found), strict=True))
    if as_json:
        jdks = [jdk_json(f.jdk) | {"hsdis": state, "sources": f.sources} for f, state in entries]
        output.print_json({"jdks": jdks})
    elif entries:
        rows: list[tuple[Fragment, ...]] = [
            (*jdk_cells(f.jdk), (state, _STYLES.get(state, "good")), _home(f.jdk.home, f.sources))
            for f, state in entries
        ]
        output.table((*HEADINGS, "hsdis", "Home"), rows)
    else:
        output.say("No JDK was found. Set JAVA_HOME, or name a JDK's folder to any command.")


def _home(home: object, sources: tuple[str, ...]) -> str:
    in_use = [source for source in sources if source in ("JAVA_HOME", "PATH")]
    return f"{home} ({', '.join(in_use)})" if in_use else str(home)
