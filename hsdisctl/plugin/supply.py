"""A plugin outside any JDK, and the environment in which a JVM finds it."""

import os
import re
from pathlib import Path

from msgspec import Struct

from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.plugin.install.installer import plugin_within
from hsdisctl.plugin.install.library_path import with_folder
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.engine import build
from hsdisctl.plugin.recipes.inspection import defects
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import SILENT, Progress
from hsdisctl.target import Target, host

_AGENT_ENTRY = "Agent_OnLoad"


class Supply(Struct, frozen=True):
    plugin: Path
    settings: dict[str, str]
    """Environment variables to add, for one command."""
    hidden_by: Path | None
    """A plugin within the JDK, which HotSpot prefers."""
    is_ours: bool = True
    """False for one of OpenJDK's recipes, or of `install --from`, which may do anything."""
    reaches_scripts: bool = True
    """False if macOS drops the settings at a shell script, such as mvn."""


def supply(jdk: Jdk | None, recipe: str | None = None, progress: Progress = SILENT) -> Supply:
    """The plugin of `install --user` if there is one and no recipe is named, else a built one."""
    target = jdk.target if jdk else host()
    plugin = InstallSite.for_user(target).plugin
    is_default = recipe == DEFAULT_RECIPE if recipe else not plugin.is_file()
    if recipe or is_default:
        row = jdk.row if jdk else manifest.rows()[-1]
        request = BuildRequest(target, row, recipe or DEFAULT_RECIPE, jdk)
        plugin = build(plan_build(request), progress).entry.library
    settings = with_folder(target, plugin.parent)
    is_ours = is_default or _loads_as_agent(plugin, target)
    needs_agent = _drops_library_path(target)
    # The option's path ends at an equals sign, and a JVM that cannot load an agent does not start.
    is_agent = needs_agent and is_ours and not re.search('[="]', str(plugin))
    if is_agent:
        options = os.environ.get("JAVA_TOOL_OPTIONS", "")
        settings["JAVA_TOOL_OPTIONS"] = f'{options} "-agentpath:{plugin}"'.lstrip()
    hidden_by = plugin_within(jdk, plugin.parent) if jdk else None
    return Supply(plugin, settings, hidden_by, is_ours, is_agent or not needs_agent)


def _drops_library_path(target: Target) -> bool:
    """macOS drops DYLD_ variables at each system shell, and mvn and gradle are shell scripts."""
    return target.os == "macos"


def _loads_as_agent(plugin: Path, target: Target) -> bool:
    """Only hsdisctl's own plugins do: they export an agent's entry, and need no other library."""
    try:
        library = read_binary(plugin, target.cpu)
    except NotABinaryError:
        return False
    return not defects(library, target, [_AGENT_ENTRY], self_contained=True)
