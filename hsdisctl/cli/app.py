"""The entry point: finds the command, runs it, and turns each failure into one message."""

import os
import signal
import sys
from collections.abc import Collection
from importlib import import_module
from itertools import takewhile
from typing import Annotated, NoReturn

import typer

import hsdisctl
from hsdisctl import code_page, paths
from hsdisctl.cli import output
from hsdisctl.errors import HsdisctlError, InputError, from_os_error

GROUPS = {
    "Set up": {
        "install": "Make a JDK print assembly, and prove it.",
        "doctor": "Say whether hsdis works in a JDK, and why not.",
        "list": "List this machine's JDKs, or its running JVMs.",
        "uninstall": "Remove what install placed, and restore what it displaced.",
        "run": "Run a command with the plugin loadable, changing no JDK.",
        "env": "Print the shell setting that makes the plugin loadable.",
    },
    "See the code, why it is so, and where the time goes": {
        "asm": "Show a method's JIT code, with verdicts and their reasons.",
        "check": "Fail a build if a method is not vectorised, or allocates.",
        "explain": "Explain a log's JIT problems, a JVM message or an annotation.",
        "profile": "Show where a JVM's time goes, by method, loop and instruction.",
    },
    "Read a crash, and find the compilation at fault": {
        "decode": "Say why a JVM crashed, or turn a log's hex into assembly.",
        "bisect": "Find the compilation that breaks a program, and a way round it.",
    },
    "Build the plugin": {
        "build": "Build the plugin for any JDK and target.",
        "fetch": "Download a recipe's inputs for a later offline build.",
        "recipes": "List the recipes and the targets that they build for.",
        "manifest": "Show what each JDK version needs.",
        "cache": "Show or clean downloads, tools and built plugins.",
    },
}
COMMANDS = {name: group for group, summaries in GROUPS.items() for name in summaries}
EXAMPLES = (
    "hsdisctl install",
    "hsdisctl profile -- -jar app.jar",
    "hsdisctl asm Foo::add -- Foo.java",
    "hsdisctl decode hs_err_pid1234.log",
)
INTERRUPTED = 130


def main() -> NoReturn:
    arguments = sys.argv[1:] or ["help"]
    if arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    as_json = "--json" in takewhile("--".__ne__, arguments)
    code_page.restore_locale()
    # A polite kill unwinds like Ctrl-C, so that work in progress is rolled back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # by nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        output.prepare_streams()
        with paths.kept_for_their_owner():
            sys.exit(_run(arguments))
    except HsdisctlError as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error)
    except MemoryError:
        failure = HsdisctlError("There is not enough memory.", "Free some, or raise `ulimit -v`.")
    output.show_error(failure, as_json)
    sys.exit(failure.exit_status)


def create_app(loaded: Collection[str] = COMMANDS) -> typer.Typer:
    """Start-up pays only for the `loaded` commands. With none, all are listed, for the help."""
    app = typer.Typer(
        help=hsdisctl.__doc__,
        epilog=_epilog(EXAMPLES),
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
    )
    app.callback()(_global_options)
    for name, group in COMMANDS.items():
        summary = GROUPS[group][name]
        if name in loaded:
            module = import_module(f"hsdisctl.cli.commands.{name}")
            app.command(
                name,
                short_help=summary,
                rich_help_panel=group,
                epilog=_epilog(module.EXAMPLES),
                context_settings=getattr(module, "CONTEXT", None),
            )(module.command)
        elif not loaded:
            app.command(name, help=summary, rich_help_panel=group)(lambda: None)
    return app


def _run(arguments: list[str]) -> int:
    named = [word for word in arguments if word in COMMANDS][:1]
    is_completing = "_HSDISCTL_COMPLETE" in os.environ
    # An option before the command, such as --help, is about all of them.
    loaded = COMMANDS if is_completing or (named and named != arguments[:1]) else named
    try:
        status = create_app(loaded)(arguments, prog_name="hsdisctl", standalone_mode=False)
    except KeyboardInterrupt:  # during the imports; later on, typer returns this status itself
        status = INTERRUPTED
    except typer.TyperException as error:
        topic = " ".join(["hsdisctl", *named])
        raise InputError(error.format_message(), f"See `{topic} --help`.") from error
    if status == INTERRUPTED:
        stopped = HsdisctlError("Interrupted.", "Nothing is half done: run it again to go on.")
        stopped.exit_status = INTERRUPTED
        raise stopped
    return status or 0


def _show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"hsdisctl {hsdisctl.__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _epilog(examples: tuple[str, ...]) -> str:
    return "\n\n".join(["Examples:", *(example.replace("[", r"\[") for example in examples)])
