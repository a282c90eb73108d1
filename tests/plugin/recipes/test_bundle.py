"""When the plugins that a wheel carries stand in for a build."""

import pytest
from msgspec.structs import replace

from hsdisctl.plugin.recipes import engine, store
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.target import parse_target


@pytest.fixture
def wanted(shipped):
    """A request for which the bundle has a plugin."""
    request = shipped.plan("capstone").request
    contents = {request.target.plugin_name: b"plugin"}
    entry = store.add("made-elsewhere", "capstone", request.target, contents, {})
    engine.add_to_bundle(request, entry, shipped.root / engine.BUNDLE)
    return request


@pytest.mark.parametrize("host", ["x86_64-linux", "aarch64-macos", "aarch64-windows"])
def test_they_serve_every_host(host, wanted):
    built = engine.build(plan_build(replace(wanted, host=Host(parse_target(host)))))
    assert (built.bundled, built.entry.library.read_bytes()) == (True, b"plugin")


def test_they_serve_no_other_build(wanted, shipped, make_tar):
    assert not engine.find(shipped.plan("llvm"))
    assert not engine.find(shipped.plan("capstone", capstone=make_tar({"top/cs.c": ""})))
    shipped.append("plugin/capstone.c", "/* edited */")
    assert not engine.find(plan_build(wanted))


def test_a_damaged_one_is_not_used(wanted):
    engine.find(plan_build(wanted)).library.write_bytes(b"plug")
    assert not engine.find(plan_build(wanted))
