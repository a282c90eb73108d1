import os
from typing import Annotated

import typer

from hsdisctl import process
from hsdisctl.cli import options
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk, jdk_for_command, selecting
from hsdisctl.plugin.supply import supply
from hsdisctl.render.plugin.install import hidden_notice

EXAMPLES = (
    "hsdisctl run -- java -XX:+UnlockDiagnosticVMOptions -XX:+PrintAssembly -version",
    "hsdisctl run --jdk 21 -- java -jar benchmarks.jar -prof perfasm",
    "hsdisctl run -- mvn test",
)
CONTEXT = {"allow_interspersed_args": False}
# As `env` and the shells report them.
NOT_EXECUTABLE, NOT_FOUND = 126, 127


def command(
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What to run.")],
    jdk: options.JdkOption = None,
    recipe: options.RecipeOption = None,
) -> None:
    """Run a command so that every JVM it starts can load the plugin. No JDK is changed.

    Arguments, input, output, signals and the exit status pass through unchanged. A command that
    is not found gives status 127, and one that cannot be executed gives 126.
    """
    if not words[0]:
        raise InputError("The command's name is empty.", "Is a variable unset? Name a program.")
    progress = StepPrinter()
    chosen = choose_jdk(jdk, progress) if jdk else jdk_for_command(words[0], progress)
    supplied = supply(chosen, recipe, progress)
    if supplied.hidden_by:
        progress.note(hidden_notice(supplied.hidden_by))
    settings = selecting(chosen, supplied.settings) if jdk and chosen else supplied.settings
    try:
        process.become(words, os.environ | settings)
    except process.NotStartedError as error:
        is_missing = isinstance(error.__cause__, FileNotFoundError)
        error.exit_status = NOT_FOUND if is_missing else NOT_EXECUTABLE
        raise
