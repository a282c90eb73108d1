"""A plugin outside any JDK, and the environment in which a JVM finds it."""

import os
from pathlib import Path

from msgspec import Struct

from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.install.installer import plugin_within
from hsdisctl.plugin.install.library_path import with_folder
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.engine import build
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import SILENT, Progress
from hsdisctl.target import host


class Supply(Struct, frozen=True):
    plugin: Path
    settings: dict[str, str]
    """Environment variables to add, for one command."""
    hidden_by: Path | None
    """A plugin within the JDK, which HotSpot prefers."""


def supply(jdk: Jdk | None, recipe: str | None = None, progress: Progress = SILENT) -> Supply:
    """The plugin of `install --user` if there is one and no recipe is named, else a built one."""
    target = jdk.target if jdk else host()
    plugin = InstallSite.for_user(target).plugin
    if recipe or not plugin.is_file():
        row = jdk.row if jdk else manifest.rows()[-1]
        request = BuildRequest(target, row, recipe or DEFAULT_RECIPE, jdk)
        plugin = build(plan_build(request), progress).entry.library
    settings = with_folder(target, plugin.parent)
    if target.os == "macos":
        # macOS drops DYLD_ variables at each system shell, and mvn and gradle are shell scripts.
        options = os.environ.get("JAVA_TOOL_OPTIONS", "")
        settings["JAVA_TOOL_OPTIONS"] = f'{options} "-agentpath:{plugin}"'.lstrip()
    return Supply(plugin, settings, plugin_within(jdk, plugin.parent) if jdk else None)
