"""The entry point: finds the command, runs it, and turns each failure into one message."""

import io
import os
import signal
import sys
from collections.abc import Container
from importlib import import_module
from itertools import takewhile
from typing import Annotated, NoReturn

import typer

import hsdisctl
from hsdisctl import paths, process
from hsdisctl.cli import output
from hsdisctl.errors import HsdisctlError, InputError, from_os_error

COMMANDS = {
    "install": "Make a JDK print assembly, and prove it.",
    "uninstall": "Remove what install placed, and restore what it displaced.",
    "doctor": "Say whether hsdis works in a JDK, and why not.",
    "list": "List every JDK on this machine, with its hsdis state.",
    "asm": "Show one method's JIT code.",
    "profile": "Show where a JVM's time goes, by method, loop and instruction.",
    "decode": "Turn the hex in a crash report or log into assembly.",
    "explain": "Explain a finding, a JVM message, an annotation or a log.",
    "bisect": "Find the compilation that breaks a program, and a way round it.",
    "run": "Run a command with the plugin loadable, changing no JDK.",
    "env": "Print the shell setting that makes the plugin loadable.",
    "build": "Build the plugin for any JDK and target.",
    "fetch": "Download a recipe's inputs for a later offline build.",
    "recipes": "List the recipes and the targets that they build for.",
    "manifest": "Show what each JDK version needs.",
    "cache": "Show or clean downloads, tools and built plugins.",
}
EXAMPLES = ("hsdisctl install", "hsdisctl asm Foo::add -- Foo.java", "hsdisctl decode hs_err.log")
INTERRUPTED = 130


def main() -> NoReturn:
    arguments = sys.argv[1:] or ["--help"]
    as_json = "--json" in takewhile("--".__ne__, arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    process.restore_locale()
    # A polite kill unwinds like Ctrl-C, so that work in progress is rolled back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with paths.kept_for_their_owner():
            sys.exit(_run(arguments))
    except HsdisctlError as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error)
    output.show_error(failure, as_json)
    sys.exit(failure.exit_status)


def create_app(loaded: Container[str] = COMMANDS) -> typer.Typer:
    """Commands that are not `loaded` are only listed: start-up pays for one command's imports."""
    app = typer.Typer(
        help=hsdisctl.__doc__,
        epilog=_epilog(EXAMPLES),
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
    )
    app.callback()(_global_options)
    for name, summary in COMMANDS.items():
        if name in loaded:
            module = import_module(f"hsdisctl.cli.commands.{name}")
            app.command(
                name,
                short_help=summary,
                epilog=_epilog(module.EXAMPLES),
                context_settings=getattr(module, "CONTEXT", None),
            )(module.command)
        else:
            app.command(name, help=summary)(lambda: None)
    return app


def _run(arguments: list[str]) -> int:
    named = [word for word in arguments if not word.startswith("-")][:1]
    loaded = COMMANDS if "_HSDISCTL_COMPLETE" in os.environ else named
    try:
        status = create_app(loaded)(arguments, prog_name="hsdisctl", standalone_mode=False)
    except KeyboardInterrupt:  # before typer, which reports it as this status, has taken over
        status = INTERRUPTED
    except typer.TyperException as error:
        topic = " ".join(["hsdisctl", *(name for name in named if name in COMMANDS)])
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
