import os
from typing import Annotated

import typer

from hsdisctl import files, process
from hsdisctl.cli import options
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk, jdk_for_command, selecting, tool
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.supply import supply
from hsdisctl.progress import Progress
from hsdisctl.render.plugin.install import hidden_notice

EXAMPLES = (
    "hsdisctl run -- -XX:+UnlockDiagnosticVMOptions -XX:+PrintAssembly -version",
    "hsdisctl run --jdk 21 -- java -jar benchmarks.jar -prof perfasm",
    "hsdisctl run -- mvn test",
)
CONTEXT = {"allow_interspersed_args": False}
# As `env` and the shells report them.
NOT_EXECUTABLE, NOT_FOUND = 126, 127


def command(
    words: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="A command, or java's arguments.")
    ],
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
    chosen: Jdk | None
    if _starts_javas_arguments(words[0]):
        chosen = choose_jdk(jdk, progress)
        jar = ["-jar"] if words[0].endswith(".jar") else []
        words = [str(tool(chosen, "java")), *jar, *words]
    else:
        chosen = choose_jdk(jdk, progress) if jdk else jdk_for_command(words[0], progress)
    settings = _with_plugin(chosen, recipe, progress)
    if jdk and chosen:
        settings = selecting(chosen, settings)
    try:
        process.become(words, os.environ | settings)
    except process.NotStartedError as error:
        is_missing = isinstance(error.__cause__, FileNotFoundError)
        error.exit_status = NOT_FOUND if is_missing else NOT_EXECUTABLE
        raise


def _starts_javas_arguments(word: str) -> bool:
    """A bare name needs a class file, so that a misspelt command is still not found."""
    is_class = files.is_file(word.replace(".", "/") + ".class")
    is_for_java = word.startswith(("-", "@")) or word.endswith((".jar", ".java")) or is_class
    return is_for_java and not process.find_program(word)


def _with_plugin(jdk: Jdk | None, recipe: str | None, progress: Progress) -> dict[str, str]:
    if jdk and jdk.unsupported:
        progress.note(f"{jdk} is {jdk.vm}, which {jdk.unsupported.reason}. It gets no plugin.")
        return {}
    supplied = supply(jdk, recipe, progress)
    if supplied.hidden_by:
        progress.note(hidden_notice(supplied.hidden_by))
    elif not supplied.reaches_scripts:
        progress.note(
            f"{supplied.plugin} cannot be given as an agent, so macOS hides it from a JVM that a "
            "script or /usr/bin/java starts. `hsdisctl install` puts it where every JVM finds it."
        )
    return supplied.settings
