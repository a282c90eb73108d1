"""What `build` says of the plugin that it hands over."""

import pytest

from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.engine import Built
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.render.plugin.build import built_json, built_lines
from hsdisctl.render.text import text_of
from hsdisctl.target import parse_target

TARGET = parse_target("aarch64-windows")
PLUGIN = TARGET.plugin_name


@pytest.fixture
def report(tmp_path):
    def lines_and_json(*beside, cached=False):
        plan = plan_build(BuildRequest(TARGET, manifest.rows()[-1], "capstone", offline=True))
        files = {name: f"digest of {name}" for name in (*beside, PLUGIN)}
        built = Built(store.StoreEntry(tmp_path, "capstone", TARGET, files, {}), cached)
        path = tmp_path / PLUGIN
        lines = [" ".join("".join(map(text_of, x)).split()) for x in built_lines(plan, built, path)]
        return lines, built_json(plan, built, path)

    return lines_and_json


@pytest.mark.parametrize(("cached", "how"), [(False, "Built"), (True, "Already built")])
def test_it_says_whether_anything_was_compiled(cached, how, report, tmp_path):
    lines, answer = report(cached=cached)
    assert lines[0] == f"{how} {tmp_path / PLUGIN}"
    assert (answer["cached"], answer["bundled"]) == (cached, False)


def test_the_digest_is_the_plugins_and_only_libraries_are_needed_beside_it(report, tmp_path):
    beside = ("LLVM-C.dll", PLUGIN + store.NOTICE_SUFFIX)
    lines, answer = report(*beside)
    assert {"needs LLVM-C.dll, beside it", f"sha256 digest of {PLUGIN}"} <= set(lines)
    assert answer["sha256"] == f"digest of {PLUGIN}"
    assert answer["files"] == [tmp_path / name for name in (*beside, PLUGIN)]


def test_it_names_the_other_recipes_and_the_next_step(report):
    lines, answer = report()
    assert "llvm" in answer["other_recipes"]
    assert "capstone" not in answer["other_recipes"]
    assert lines[-1].endswith(f"hsdisctl install --from {PLUGIN}")
