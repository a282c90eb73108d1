"""Runs one command on several JDKs, so that one failure does not stop the rest."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import typer

from hsdisctl.cli import output
from hsdisctl.errors import HsdisctlError, InputError, from_os_error
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.discovery import discover
from hsdisctl.jdk.model import Jdk
from hsdisctl.progress import Progress

T = TypeVar("T")
Fields = dict[str, object]


def chosen_jdks(typed: list[str] | None, every: bool, progress: Progress) -> list[Jdk]:
    """All names are checked before any JDK is touched."""
    if typed and every:
        raise InputError("--all takes no JDK.", "Name JDKs, or use --all, but not both.")
    if typed:
        return list(dict.fromkeys(choose_jdk(name, progress) for name in typed))
    if not every:
        return [choose_jdk(None, progress)]

    return [found.jdk for found in discover()]


def for_each(
    items: Iterable[T], name: Callable[[T], Fields], act: Callable[[T], Fields], as_json: bool
) -> None:
    """Each result in the JSON is what `name` gives, with what `act` gives or its error."""
    results = []
    failures = []
    for item in items:
        try:
            results.append(name(item) | act(item))
        except (HsdisctlError, OSError) as error:
            failures.append(from_os_error(error) if isinstance(error, OSError) else error)
            results.append(name(item) | {"error": output.error_json(failures[-1])})
            output.show_error(failures[-1])
    if as_json:
        first_error = {"error": output.error_json(failures[0])} if failures else {}
        output.print_json({"results": results, **first_error})
    if failures:
        raise typer.Exit(max(failure.exit_status for failure in failures))
