"""Which toolchain and sources a request gets, on a made-up recipe."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.jdk import manifest
from hsdisctl.jdk.manifest import row_for
from hsdisctl.plugin.recipes import request as module
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.recipe import BootJdkNeed, Input, Recipe, Refusal
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.target import parse_target

OLD = Recipe(name="old", entry_points=("decode_instructions",), toolchains=("unix", "msvc", "zig"))


@pytest.fixture
def request_for(monkeypatch):
    def make(refused=(), **facts):
        refusals = tuple(Refusal(f"no {name}", when={"toolchain": (name,)}) for name in refused)
        recipe = replace(OLD, **{"refusals": refusals} | facts)
        monkeypatch.setattr(module, "load_recipe", lambda name: recipe)
        monkeypatch.setattr(module, "recipe_names", lambda: ["old"])
        return BuildRequest(parse_target("x86_64-linux"), row_for((11,)), "old")

    return make


@pytest.mark.parametrize(
    ("refused", "has_msvc", "expected"),
    [
        ([], False, "unix"),
        (["unix"], True, "msvc"),
        (["unix"], False, "zig"),
        (["unix", "zig"], False, "msvc"),
        (["unix", "msvc", "zig"], False, "unix"),
    ],
)
def test_the_first_able_toolchain_is_taken(refused, has_msvc, expected, request_for, monkeypatch):
    monkeypatch.setattr(Host, "msvc", lambda *_: has_msvc)
    assert request_for(refused).toolchain == expected


def test_each_able_toolchain_is_a_way_and_with_none_the_first_gives_the_reason(request_for):
    able = request_for(["msvc"])
    assert [each.named_toolchain for each in able.for_each_toolchain()] == ["unix", "zig"]
    assert able.refusal() is None
    unable = request_for(OLD.toolchains)
    assert (unable.for_each_toolchain(), unable.refusal()) == ([unable], "no unix")


def test_a_jdk_that_lacks_the_entry_point_is_refused(request_for):
    request = replace(request_for(), row=row_for((16,)))
    assert request.refusal() == "JDK 16 would not load its plugin"
    assert OLD.served_majors() == list(range(8, 16))


def test_the_first_refusal_that_applies_is_the_reason():
    refusals = Refusal("never", when={"os": ("macos",)}), Refusal("first"), Refusal("second")
    assert replace(OLD, refusals=refusals).refusal({"os": "linux"}) == "first"


def test_the_able_targets_are_those_that_are_not_refused(request_for):
    request = request_for(refusals=(Refusal("no", when={"cpu": ("[!s]*",)}),))
    assert request.able_targets() == [parse_target("s390x-linux")]


def test_a_recipe_is_able_whatever_sources_and_toolchain_were_named(request_for):
    request = request_for(refusals=(Refusal("no", when={"backend": ("prefix",)}),))
    request = replace(request, sources={"prefix": Path()}, named_toolchain="other")
    assert request.refusal() == "its toolchain is unix or msvc or zig, not 'other'"
    assert request.able_recipes() == ["old"]


@pytest.mark.parametrize(
    ("facts", "more"),
    [({"boot_jdks": (BootJdkNeed("a"),)}, "boot-jdk"), ({"prefix_files": ("*",)}, "prefix")],
)
def test_each_input_that_applies_can_be_named_once(facts, more, request_for):
    inputs = (*(Input(name, ()) for name in "bab"), Input("c", (), when={"os": ("macos",)}))
    assert request_for(inputs=inputs, **facts).source_names() == ["b", "a", more]


def test_a_major_with_two_rows_is_served_once(monkeypatch):
    rows = [replace(row_for((11,)), since=each) for each in ("11", "11.0.5", "12")]
    monkeypatch.setattr(manifest, "rows", lambda: rows)
    assert OLD.served_majors() == [11, 12]
