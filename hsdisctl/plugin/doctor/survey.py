"""Each JDK's hsdis state in one word, quickly enough for `list`."""

import os
from collections.abc import Iterable, Iterator
from enum import StrEnum

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import read_binary
from hsdisctl.paths import INSTALL_STATE
from hsdisctl.plugin.install import receipt
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.plugin.recipes.inspection import beyond_c_library, is_ours
from hsdisctl.target import Target


class PluginState(StrEnum):
    INSTALLED = "installed"
    OTHER_PLUGIN = "other-plugin"
    LIBRARY_PATH = "library-path"
    BROKEN = "broken"
    NOT_INSTALLED = "not-installed"
    UNSUPPORTED = "unsupported"


def survey(jdks: Iterable[Jdk]) -> Iterator[PluginState]:
    # JDKs with no plugin of their own share an answer, if target and entry points are the same.
    bare: dict[tuple[Target, tuple[str, ...]], PluginState] = {}
    for jdk in jdks:
        try:
            if not jdk.can_use_hsdis:
                yield PluginState.UNSUPPORTED
            elif jdk.has_plugin_file():
                yield _with_plugin(jdk)
            else:
                kind = jdk.target, jdk.row.entry_points
                yield bare.get(kind) or bare.setdefault(kind, _replayed(jdk))
        except (HsdisctlError, OSError):
            yield PluginState.BROKEN


def _with_plugin(jdk: Jdk) -> PluginState:
    if not jdk.plugin_path.with_name(INSTALL_STATE).is_dir():
        return _replayed(jdk)
    site = InstallSite.inside(jdk)
    is_placed = site.plugin in receipt.our_files(site)
    is_first = is_placed and not any(map(os.path.lexists, site.earlier))
    if is_first and not beyond_c_library(read_binary(site.plugin), jdk.target):
        return PluginState.INSTALLED  # it needs nothing that could have gone missing
    state = _replayed(jdk)
    return PluginState.INSTALLED if is_first and state is PluginState.OTHER_PLUGIN else state


def _replayed(jdk: Jdk) -> PluginState:
    prediction = predict(jdk)
    path = prediction.plugin
    if path and prediction.works:
        if not (path.resolve().is_relative_to(jdk.home) or path in jdk.places_inside()):
            return PluginState.LIBRARY_PATH
        return PluginState.INSTALLED if is_ours(path) else PluginState.OTHER_PLUGIN
    return PluginState.BROKEN if path or jdk.has_plugin_file() else PluginState.NOT_INSTALLED
