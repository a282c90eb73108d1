"""Slow builds are kept in the lab's cache, so that a second run repeats none of them."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from tests.heavy import sources
from tests.lab import debian, jvms
from tests.lab.cache import ROOT


@pytest.fixture(scope="session")
def heavy_home():
    debian.install("g++-aarch64-linux-gnu")
    home = ROOT / "heavy-home"
    home.mkdir(parents=True, exist_ok=True)
    (ROOT / "downloads").mkdir(exist_ok=True)
    with suppress(FileExistsError):
        (home / "downloads").symlink_to(ROOT / "downloads")
    return home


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
