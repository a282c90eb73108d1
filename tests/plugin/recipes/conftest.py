"""Recipes and sources that tests make up, for the real engine to run in milliseconds."""

import io
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from hsdisctl import paths
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes import recipe, recipe_files, sources
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.target import host
from tests.lab import libraries

ENTRY = "decode_instructions_virtual"
RECIPE = """
summary = "Copies"
entry-points = ["decode_instructions_virtual"]
resumes = true
prefix-files = ["lib/*"]
plugin-files = ["hsdis.c"]
library-folders = ["${prefix}/lib"]

[[stages]]
name = "tool"
plugin-files = ["decoder.h"]
[[stages.steps]]
do = "run"
name = "Make the tool"
commands = [["cp", "plugin/decoder.h", "${work}/tool/made"]]

[[steps]]
do = "run"
name = "First"
commands = [["test", "-e", "${tool}/made"], ["test", "!", "-e", "plugin/capstone.c"]]

[[steps]]
do = "run"
name = "Second"
commands = [["cp", "${prefix}/lib/plugin", "${library}"]]
"""


@dataclass
class Shipped:
    """A copy of recipes/ that a test may change, with a cache of its own."""

    root: Path
    home: Path

    def write(self, name, text):
        (self.root / "recipes" / name).write_text(text)
        forget_data()

    def append(self, name, text):
        self.write(name, (self.root / "recipes" / name).read_text() + text)

    def plan(self, name, **given):
        return plan_build(
            BuildRequest(host(), manifest.rows()[-1], name, sources=given, offline=True)
        )


def forget_data():
    for reader in (recipe.load_recipe, recipe_files._read, sources.pins):
        reader.cache_clear()


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    root, home = tmp_path / "shipped", tmp_path / "home"
    shutil.copytree(paths.shipped("recipes"), root / "recipes")
    monkeypatch.setattr(paths, "shipped", lambda relative: root / relative)
    monkeypatch.setenv("HSDISCTL_HOME", str(home))
    forget_data()
    yield Shipped(root, home)
    forget_data()


@pytest.fixture
def make_tar(tmp_path):
    """An archive of {name: text}. A TarInfo among the names is added as it is."""

    def make(members, name="source.tar.gz"):
        with tarfile.open(tmp_path / name, "w:gz") as archive:
            for member, text in members.items():
                info = member if isinstance(member, tarfile.TarInfo) else tarfile.TarInfo(member)
                info.size, info.mtime = len(text), 1e9
                archive.addfile(info, io.BytesIO(text.encode()))
        return tmp_path / name

    return make


@pytest.fixture
def jdk_source(make_tar):
    """As much of a JDK's source as planning looks at."""

    def make(major):
        numbers = f"DEFAULT_VERSION_FEATURE={major}\n"
        members = {"jdk/configure": "", "jdk/make/conf/version-numbers.conf": numbers}
        return make_tar(members, f"jdk-{major}.tar.gz")

    return make


@pytest.fixture
def prefix(shipped, tmp_path):
    """It holds the ready-made library that the recipe `copy` copies."""
    shipped.write("build/copy.toml", RECIPE)
    (tmp_path / "prefix/lib").mkdir(parents=True)
    libraries.build(tmp_path / "prefix/lib/plugin", exports=[ENTRY])
    return tmp_path / "prefix"
