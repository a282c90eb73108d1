"""`install` and `uninstall` for one JDK, from the checks before to the proof after."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.install import package, placement
from hsdisctl.plugin.install.library_path import with_folder
from hsdisctl.plugin.install.placement import Changes
from hsdisctl.plugin.install.proof import Proof, prove
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.plugin.recipes import engine
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import SILENT, Progress


class InstallOptions(Struct, frozen=True):
    """What to install, and how."""

    recipe: str = DEFAULT_RECIPE
    file: Path | None = None
    """A library built elsewhere or a release's archive, in place of a recipe."""
    for_user: bool = False
    sources: Mapping[str, Path] = {}
    offline: bool = False
    toolchain: str | None = None


class Installed(Struct, frozen=True):
    jdk: Jdk
    site: InstallSite
    origin: str
    changes: Changes
    proof: Proof | None = None
    """None for a plan, and where `hidden_by` kept the plugin from being tried."""
    hidden_by: Path | None = None
    """A plugin within the JDK, which HotSpot prefers to one on the library path."""


def plan_install(jdk: Jdk, options: InstallOptions) -> Installed:
    """What `install` would do. Nothing is built, fetched or written."""
    site = _site_for(jdk, options)
    contents = None
    if options.file:
        contents = package.from_file(options.file, jdk)
    elif entry := engine.find(plan_build(_request(jdk, options))):
        contents = package.from_store(entry)
    wanted = contents and package.without_conflicts(contents, site, jdk)
    changes = placement.plan_placement(site, wanted)
    hidden_by = plugin_within(jdk, site.folder) if options.for_user else None
    return Installed(jdk, site, str(options.file or options.recipe), changes, None, hidden_by)


def install(jdk: Jdk, options: InstallOptions, progress: Progress = SILENT) -> Installed:
    site = _site_for(jdk, options)
    if options.file:
        library, contents = options.file, package.from_file(options.file, jdk)
    else:
        plan = plan_build(_request(jdk, options))
        entry = engine.build(plan, progress).entry
        for remark in plan.remarks:
            progress.note(str(remark))
        library, contents = entry.library, package.from_store(entry)

    settings = hidden_by = proof = None
    if options.for_user:
        settings, hidden_by = with_folder(jdk.target, site.folder), plugin_within(jdk, site.folder)
        site.folder.mkdir(parents=True, exist_ok=True)
    retry = ["install", "--from", str(library), str(jdk.home)]
    with (
        _explaining_refusal(site, retry, offer_user=True),
        site.locked(),
        placement.placing(site, package.without_conflicts(contents, site, jdk)) as changes,
    ):
        if not hidden_by:
            with progress.step("Prove that it prints assembly"):
                proof = prove(jdk, site.plugin, settings)
    return Installed(jdk, site, contents.origin, changes, proof, hidden_by)


def uninstall(site: InstallSite, *, dry_run: bool = False) -> Changes:
    if dry_run or not site.state.exists():
        return placement.plan_removal(site)
    with _explaining_refusal(site, ["uninstall", site.boundary], offer_user=False), site.locked():
        changes = placement.remove(site)
    if site.is_for_user:
        with suppress(OSError):  # the user keeps something of their own there
            site.folder.rmdir()
    return changes


def plugin_within(jdk: Jdk, folder: Path) -> Path | None:
    """The file in this JDK, usable or not, that ends the search before it reaches `folder`."""
    if not jdk.has_plugin_file():
        return None

    met = predict(jdk, settings=with_folder(jdk.target, folder)).last_file
    path = Path(os.path.normpath(met)) if met else None
    return path if path and (path.is_relative_to(jdk.home) or path in jdk.places_inside()) else None


def require_jit(jdk: Jdk) -> None:
    if unsupported := jdk.unsupported:
        raise HsdisctlError(
            f"{jdk} is {jdk.vm}, which {unsupported.reason}.",
            f"Use a HotSpot JDK: `hsdisctl explain {unsupported.page}`.",
        )


def _site_for(jdk: Jdk, options: InstallOptions) -> InstallSite:
    require_jit(jdk)
    return InstallSite.for_user(jdk.target) if options.for_user else InstallSite.inside(jdk)


def _request(jdk: Jdk, options: InstallOptions) -> BuildRequest:
    request = BuildRequest(jdk.target, jdk.row, options.recipe, jdk, options.sources)
    return replace(request, offline=options.offline, named_toolchain=options.toolchain)


@contextmanager
def _explaining_refusal(
    site: InstallSite, retry: process.Command, *, offer_user: bool
) -> Iterator[None]:
    """Explains a refused write afterwards: permission bits miss ACLs and read-only mounts."""
    try:
        yield
    except OSError as error:
        read_only = not os.access(site.folder, os.W_OK)
        if site.is_for_user or not (read_only or isinstance(error, PermissionError)):
            raise
        ways = [_with_more_rights(site, retry)]
        if offer_user:
            for_user = process.quote(["hsdisctl", "install", "--user", site.boundary])
            ways.append(f"To leave it alone, and use a folder of your own:\n  {for_user}")
        raise HsdisctlError(
            f"{site.folder} cannot be changed: {error.strerror}.", "\n".join(ways)
        ) from error


def _with_more_rights(site: InstallSite, retry: process.Command) -> str:
    if app := next((folder for folder in site.folder.parents if folder.suffix == ".app"), None):
        return (
            f"macOS guards {app.name}: changing it takes the App Management permission in System "
            "Settings, and a new file spoils the app's signature."
        )
    # Neither sudo nor an administrator's prompt keeps a virtual environment on PATH.
    command = process.quote([sys.executable, "-m", "hsdisctl", *retry])
    if sys.platform == "win32":
        return f"Stop any JVM that has it loaded or, as administrator, run:\n  {command}"
    return f"To change this JDK, run:\n  sudo {command}"
