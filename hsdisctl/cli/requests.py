"""Turns the options of `build` and `fetch` into a request."""

from contextlib import suppress

from hsdisctl.build.plan import Request
from hsdisctl.build.recipe import DEFAULT_RECIPE
from hsdisctl.cli.options import parse_sources
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.choose import choose_jdk, version_in
from hsdisctl.jdk.model import Jdk
from hsdisctl.progress import Progress
from hsdisctl.target import host, parse_target


def build_request(
    typed_jdk: str | None,
    target: str | None,
    recipe: str | None,
    sources: list[str] | None,
    offline: bool,
    progress: Progress,
) -> Request:
    row, jdk = choose_row(typed_jdk, progress)
    return Request(
        target=parse_target(target) if target else jdk.target if jdk else host(),
        row=row,
        recipe=recipe or DEFAULT_RECIPE,
        jdk=jdk,
        sources=parse_sources(sources),
        offline=offline,
    )


def choose_row(typed: str | None, progress: Progress) -> tuple[manifest.Row, Jdk | None]:
    """Building needs no JDK: a version is enough, and with nothing to go by the newest is used."""
    if typed is None:
        with suppress(InputError):
            jdk = choose_jdk(None, progress)
            return jdk.row, jdk
        return manifest.rows()[-1], None
    if version := version_in(typed):
        if caveat := manifest.caveat(version):
            progress.note(caveat)
        return manifest.row_for(version), None
    jdk = choose_jdk(typed, progress)
    return jdk.row, jdk
