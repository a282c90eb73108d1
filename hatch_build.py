"""Builds the default plugin for every target into the wheel. `nox -s dist` turns this hook on."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.engine import BUNDLE, add_to_bundle, build
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.target import all_targets


class PluginsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self._staging = TemporaryDirectory()
        for target in all_targets():
            self.app.display_info(f"Adding the plugin for {target}")
            request = BuildRequest(target, manifest.rows()[-1])
            add_to_bundle(request, build(plan_build(request)).entry, Path(self._staging.name))
        build_data["force_include"][self._staging.name] = f"hsdisctl/shipped/{BUNDLE}"

    def finalize(self, version, build_data, artifact_path):
        self._staging.cleanup()
