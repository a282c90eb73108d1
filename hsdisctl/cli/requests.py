"""Turns the options of `build` and `fetch` into a request."""

from typing import Annotated

import typer

from hsdisctl.cli.options import parse_sources
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.choose import choose_jdk, default_jdk, version_in
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.recipes.hosts import Host, shells
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import Progress
from hsdisctl.target import parse_target

HostOption = Annotated[
    str | None,
    typer.Option(
        "--host",
        metavar="T",
        help="Plan or fetch for a build on another machine, such as x86_64-windows.",
    ),
]
ToolchainOption = Annotated[
    str | None,
    typer.Option(
        "--toolchain",
        metavar="NAME",
        help="msvc or zig, for a jdk- recipe's Windows target. Default: msvc if it is installed.",
    ),
]


def build_request(
    typed_jdk: str | None,
    target: str | None,
    recipe: str | None,
    sources: list[str] | None,
    host: Host,
    progress: Progress,
    offline: bool = False,
    toolchain: str | None = None,
) -> BuildRequest:
    row, jdk = choose_row(typed_jdk, progress)
    usual_target = jdk.target if jdk and (typed_jdk or host.is_here) else host.target
    return BuildRequest(
        target=parse_target(target) if target else usual_target,
        row=row,
        recipe=recipe or DEFAULT_RECIPE,
        jdk=jdk,
        sources=parse_sources(sources),
        offline=offline,
        host=host,
        named_toolchain=toolchain,
    )


def named_host(spelling: str | None, shell: str | None = None) -> Host:
    host = Host(parse_target(spelling), shell) if spelling else Host(named_shell=shell)
    if shell and (shell not in shells() or host.target.os != "windows"):
        raise InputError(
            f"{host.target} has no shell called {shell!r}.",
            f"--shell is for Windows hosts, and takes one of: {', '.join(shells())}.",
        )
    return host


def choose_row(typed: str | None, progress: Progress) -> tuple[manifest.ManifestRow, Jdk | None]:
    """Building needs no JDK: a version is enough, and with nothing to go by the newest is used."""
    if typed is None:
        jdk = default_jdk(progress)
        return jdk.row if jdk else manifest.rows()[-1], jdk
    if version := version_in(typed):
        if caveat := manifest.caveat(version):
            progress.note(caveat)
        return manifest.row_for(version), None
    jdk = choose_jdk(typed, progress)
    return jdk.row, jdk
