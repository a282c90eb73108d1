import os
from typing import Annotated

import typer

from hsdisctl import process
from hsdisctl.cli import options
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views.install import hidden_notice
from hsdisctl.jdk.choose import choose_jdk, jdk_for_command
from hsdisctl.launch.supply import selecting, supply

EXAMPLES = (
    "hsdisctl run -- java -XX:+UnlockDiagnosticVMOptions -XX:+PrintAssembly -version",
    "hsdisctl run --jdk 21 -- java -jar benchmarks.jar -prof perfasm",
    "hsdisctl run -- mvn test",
)
CONTEXT = {"allow_interspersed_args": False}


def command(
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What to run.")],
    jdk: options.JdkOption = None,
    recipe: options.RecipeOption = None,
) -> None:
    """Run a command so that every JVM it starts can load the plugin. No JDK is changed.

    Arguments, input, output, signals and the exit status pass through unchanged.
    """
    progress = StepPrinter()
    chosen = choose_jdk(jdk, progress) if jdk else jdk_for_command(words[0], progress)
    supplied = supply(chosen, recipe, progress)
    if supplied.hidden_by:
        progress.note(hidden_notice(supplied.hidden_by))
    settings = selecting(chosen, supplied.settings) if jdk and chosen else supplied.settings
    process.become(words, os.environ | settings)
