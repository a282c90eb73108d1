"""Who is blamed for bad code, and how the JVM is asked for its stubs."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.plugin.supply import Supply
from hsdisctl.progress import SILENT
from hsdisctl.sources.launched import plugins, stubs
from tests.asm.made_up import run_of
from tests.support.class_files import write_files
from tests.support.made_up import jdk_at, method

WHOLE = CodeBlob(Origin(), "x86_64", (Instruction(0, b"", "retq"),), printed="retq")
DOUBTFUL = replace(WHOLE, instructions=(Instruction(0, b"", "(bad)", certain=False),))
STUB = """StubRoutines::jint_arraycopy [0x00007f0000001000, 0x00007f0000001002] (2 bytes)
  0x00007f0000001000:   nop
  0x00007f0000001001:   retq
"""


@pytest.mark.parametrize(
    ("block", "hidden_by", "is_ours", "complaint"),
    [
        (WHOLE, "other", True, None),
        (DOUBTFUL, None, True, None),
        (DOUBTFUL, "copy", True, None),
        (replace(DOUBTFUL, printed=None), "other", True, None),
        (
            DOUBTFUL,
            "other",
            True,
            "The JDK's own plugin, .*other, could not decode all of Foo::add",
        ),
        (DOUBTFUL, None, False, "The plugin that `install --user` placed"),
        (replace(WHOLE, lost_bytes=3), None, True, "The JVM left out 3 bytes of Foo::add"),
        (None, None, True, "The JVM printed no code for Foo::add"),
    ],
)
def test_a_fault_is_put_down_to_the_plugin_that_was_loaded(
    tmp_path, block, hidden_by, is_ours, complaint
):
    write_files(tmp_path, {"ours": "a", "copy": "a", "other": "b"})
    plugin = Supply(tmp_path / "ours", {}, hidden_by and tmp_path / hidden_by, is_ours)
    run = replace(run_of().run, plugin=plugin)
    if complaint:
        with pytest.raises(HsdisctlError, match=complaint):
            plugins.checked(block, method("Foo::add"), run)
    else:
        assert plugins.checked(block, method("Foo::add"), run) is block


@pytest.fixture
def find_stubs(tmp_path, monkeypatch):
    """Gives the stubs, and the arguments of the JVM that would have printed them."""

    def find(name, *arguments, syntax="att", status=0):
        given = []

        def run(command, **_):
            given.extend(command[1:])
            return SimpleNamespace(status=status, output=STUB)

        monkeypatch.setattr(stubs.process, "run", run)
        monkeypatch.setattr(stubs, "supply", lambda *_, **__: SimpleNamespace(settings={}))
        return stubs.find_stubs([name], jdk_at(tmp_path), arguments, syntax, SILENT), given

    return find


def test_only_the_flags_that_shape_code_reach_the_jvm(find_stubs):
    found, given = find_stubs("ARRAYCOPY", "-XX:UseAVX=2", "-javaagent:a.jar", "-Xmx1g", "Main")
    assert [len(each.instructions) for each in found] == [2]
    assert given[:3] == ["-XX:UseAVX=2", "-Xmx1g", "-XX:+IgnoreUnrecognizedVMOptions"]
    assert "intel" not in str(given)
    assert find_stubs("copy", syntax="intel")[1][-2:] == [
        "-XX:PrintAssemblyOptions=intel",
        "-version",
    ]


def test_a_stub_that_is_not_there(find_stubs):
    with pytest.raises(InputError, match="no stub called jlong_arraycopy") as raised:
        find_stubs("jlong_arraycopy")
    assert raised.value.details == ("nearly: jint_arraycopy",)
    with pytest.raises(HsdisctlError, match="did not start"):
        find_stubs("arraycopy", status=1)
