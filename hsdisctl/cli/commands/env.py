import os
from typing import Annotated

import typer

from hsdisctl.cli import options, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.jdk.choose import choose_jdk, default_jdk
from hsdisctl.plugin.install.installer import require_jit
from hsdisctl.plugin.install.library_path import Shell, library_path_line, usual_shell
from hsdisctl.plugin.supply import supply
from hsdisctl.render.plugin.install import hidden_notice
from hsdisctl.target import host

EXAMPLES = ('eval "$(hsdisctl env)"', "hsdisctl env --shell powershell | Invoke-Expression")


def command(
    jdk: options.JdkOption = None,
    shell: Annotated[Shell | None, typer.Option(help="Default: your login shell's kind.")] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Print the line that makes the plugin loadable in a shell. No JDK or profile is changed.

    For a profile, run `hsdisctl install --user` first: its folder outlives a cleaned cache.
    """
    progress = StepPrinter()
    chosen = choose_jdk(jdk, progress) if jdk else default_jdk(progress)
    if chosen:
        require_jit(chosen)
    supplied = supply(chosen, None, progress)
    if supplied.hidden_by:
        progress.note(hidden_notice(supplied.hidden_by))
    target = chosen.target if chosen else host()
    folder = supplied.plugin.parent
    line = library_path_line(
        target, folder, shell or usual_shell(target, os.environ.get("SHELL", ""))
    )
    if as_json:
        fields = {"variable": target.traits.library_path, "folder": folder, "line": line}
        output.print_json(fields | {"hidden_by": supplied.hidden_by})
    else:
        output.say(line)
