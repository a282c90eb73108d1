"""`install` and `uninstall` for one JDK, from the checks before to the proof after."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from hsdisctl import process
from hsdisctl.build import store
from hsdisctl.build.engine import build
from hsdisctl.build.plan import plan_build
from hsdisctl.build.recipe import DEFAULT_RECIPE
from hsdisctl.build.request import Request
from hsdisctl.errors import HsdisctlError
from hsdisctl.install import package, placement
from hsdisctl.install.library_path import with_folder
from hsdisctl.install.placement import Changes
from hsdisctl.install.proof import Proof, prove
from hsdisctl.install.site import Site
from hsdisctl.jdk.model import Jdk
from hsdisctl.progress import SILENT, Progress


@dataclass(frozen=True)
class Order:
    """What to install, and how."""

    recipe: str = DEFAULT_RECIPE
    file: Path | None = None
    """A library built elsewhere, in place of a recipe."""
    for_user: bool = False
    sources: Mapping[str, Path] = field(default_factory=dict)
    offline: bool = False


@dataclass(frozen=True)
class Installed:
    jdk: Jdk
    site: Site
    origin: str
    changes: Changes
    proof: Proof | None = None
    """None for a plan, and where `hidden_by` kept the plugin from being tried."""
    hidden_by: Path | None = None
    """A plugin within the JDK, which HotSpot prefers to one on the library path."""


def plan_install(jdk: Jdk, order: Order) -> Installed:
    """What `install` would do. Nothing is built, fetched or written."""
    site = _site_for(jdk, order)
    contents = None
    if order.file:
        contents = package.from_file(order.file, jdk)
    elif entry := store.find(plan_build(_request(jdk, order)).name):
        contents = package.from_store(entry)
    changes = placement.plan_placement(site, contents)
    hidden_by = plugin_within(jdk, site.folder) if order.for_user else None
    return Installed(jdk, site, str(order.file or order.recipe), changes, None, hidden_by)


def install(jdk: Jdk, order: Order, progress: Progress = SILENT) -> Installed:
    site = _site_for(jdk, order)
    if order.file:
        library, contents = order.file, package.from_file(order.file, jdk)
    else:
        entry = build(plan_build(_request(jdk, order)), progress).entry
        library, contents = entry.library, package.from_store(entry)

    settings = hidden_by = proof = None
    if order.for_user:
        settings, hidden_by = with_folder(jdk.target, site.folder), plugin_within(jdk, site.folder)
        site.folder.mkdir(parents=True, exist_ok=True)
    retry = ["install", "--from", str(library), str(jdk.home)]
    with (
        _explaining_refusal(site, retry, offer_user=not order.for_user),
        site.locked(),
        placement.placing(site, contents) as changes,
    ):
        if not hidden_by:
            with progress.step("Prove that it prints assembly"):
                proof = prove(jdk, site.plugin, settings)
    return Installed(jdk, site, contents.origin, changes, proof, hidden_by)


def uninstall(site: Site, *, dry_run: bool = False) -> Changes:
    if dry_run or not site.state.exists():
        return placement.plan_removal(site)
    with _explaining_refusal(site, ["uninstall", site.boundary], offer_user=False), site.locked():
        changes = placement.remove(site)
    if site.folder == site.boundary:
        with suppress(OSError):  # the user keeps something of their own there
            site.folder.rmdir()
    return changes


def plugin_within(jdk: Jdk, folder: Path) -> Path | None:
    """The file in this JDK, usable or not, that ends the search before it reaches `folder`."""
    if not jdk.has_plugin_file():
        return None

    from hsdisctl.probe.prediction import predict

    met = predict(jdk, settings=with_folder(jdk.target, folder)).last_file
    path = Path(os.path.normpath(met)) if met else None
    return path if path and (path.is_relative_to(jdk.home) or path in jdk.places_inside()) else None


def require_jit(jdk: Jdk) -> None:
    if jdk.vm != "HotSpot":
        lack = "has no JIT compiler" if jdk.vm == "Zero" else "prints its own code, without hsdis"
        topic = "no-jit" if jdk.vm == "Zero" else "openj9"
        raise HsdisctlError(
            f"{jdk} is {jdk.vm}, which {lack}.", f"Use a HotSpot JDK: `hsdisctl explain {topic}`."
        )


def _site_for(jdk: Jdk, order: Order) -> Site:
    require_jit(jdk)
    return Site.for_user(jdk.target) if order.for_user else Site.inside(jdk)


def _request(jdk: Jdk, order: Order) -> Request:
    return Request(jdk.target, jdk.row, order.recipe, jdk, order.sources, order.offline)


@contextmanager
def _explaining_refusal(site: Site, retry: process.Command, *, offer_user: bool) -> Iterator[None]:
    """The OS is asked by trying: permission bits do not tell of ACLs or read-only mounts."""
    try:
        yield
    except OSError as error:
        read_only = not os.access(site.folder, os.W_OK)
        if site.folder == site.boundary or not (read_only or isinstance(error, PermissionError)):
            raise
        # Neither sudo nor an administrator's prompt keeps a virtual environment on PATH.
        command = process.quote([sys.executable, "-m", "hsdisctl", *retry])
        if sys.platform == "win32":
            ways = [f"Stop any JVM that has it loaded or, as administrator, run:\n  {command}"]
        else:
            ways = [f"To change this JDK, run:\n  sudo {command}"]
        if offer_user:
            for_user = process.quote(["hsdisctl", "install", "--user", site.boundary])
            ways.append(f"Or leave it alone, and use a folder of your own:\n  {for_user}")
        raise HsdisctlError(
            f"{site.folder} cannot be changed: {error.strerror}.", "\n".join(ways)
        ) from error
