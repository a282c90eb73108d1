"""Slow builds are kept in the lab's cache, so that a second run repeats none of them."""

import json
from functools import cache
from pathlib import Path

import pytest

from tests.lab import debian, jvms, sources
from tests.lab.cache import ROOT


@pytest.fixture(scope="session")
def heavy_home():
    debian.install("g++-aarch64-linux-gnu")
    return sources.home_with_tools(ROOT / "heavy-home")


@pytest.fixture(scope="session")
def built(hsdisctl, heavy_home):
    """The plugin that a recipe builds, from the JDK source of version `major` if it needs one."""

    @cache
    def build(recipe, target="x86_64-linux", major=25, prefix=None):
        given = sources.for_recipe(recipe, major, prefix)
        if recipe.startswith("jdk-"):
            given["boot_jdk"] = jvms.linux_jdk(major)
        asked = ["--recipe", recipe, "--jdk", major, *sources.options(**given)]
        environment = {"HSDISCTL_HOME": heavy_home}
        result = hsdisctl(
            "build", *asked, "--target", target, "--json", env=environment, timeout=3600
        )
        return Path(json.loads(result.stdout)["path"])

    return build
