"""A log that is still being written, OpenJ9's options, and plugins that are not ours."""

from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java.names import parse
from hsdisctl.plugin.supply import Supply
from hsdisctl.sources.launched import console, openj9, plugins
from hsdisctl.sources.launched.flags import Flags, Printing
from tests.support.made_up import method

LOG = (
    "<hotspot_log>\n<args>\n-XX:+LogVMOutput -XX:LogFile=old -XX:LogFile=own-%p.log \n"
    "</args>\n<tty>\nfirst\n\n\n"
    "<print_nmethod>\n  0x10: retq\n</print_nmethod>\n<statistics>\nours\n</statistics>\n"
    "last\r\n</tty>\nafter\n</hotspot_log>\n"
)


@pytest.mark.parametrize("step", [1, 7, 40])
def test_a_log_is_followed_however_it_grows(step, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ends, pieces = iter(range(step, len(LOG) + step, step)), []

    def wait(seconds):
        (tmp_path / "jit-x.log").write_bytes(LOG[: (end := next(ends))].encode())
        return end >= len(LOG)

    done = SimpleNamespace(wait=wait, set=lambda: None)
    monkeypatch.setattr(
        console, "threading", SimpleNamespace(Event=lambda: done, Thread=console.threading.Thread)
    )
    follower = console.Follower(tmp_path, Flags((), ()), pieces.append)
    follower.start()
    follower.finish()
    assert b"".join(pieces) == b"first\n\nlast\n"
    assert (tmp_path / "own-x.log").read_bytes().decode() == LOG.replace(
        "\n<print_nmethod>\n  0x10: retq\n</print_nmethod>", ""
    )


@pytest.mark.parametrize(("free", "is_full"), [(2**18, False), (2**18 - 1, True)])
def test_a_full_disk_is_noticed(free, is_full, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free))
    follower = console.Follower(tmp_path, Flags((), ()), print)
    follower.start()
    follower.finish()
    assert follower.disk_was_full == is_full


def test_openj9_can_be_kept_from_inlining_and_ours_is_its_last_xjit(program_of, tmp_path):
    printing = Printing((parse("a.b.*::f"),), no_inline=True)
    added = openj9.flags_for(
        printing, program_of("-Xint -Xjit Main"), tmp_path, ["-Xss1m", "-Xjit:count=1"]
    )
    traced = f"limit={{*a/b*.f(*}}(traceFull,log={tmp_path}/jit-trace)"
    assert added.all == ("-Xss1m", f"-Xjit:count=1,dontInline={{*a/b*.f(*}},{traced}")


GATHER, MISREAD = "vpgatherdd (%rax, %zmm1, 4), %zmm0", "vpaddd (%rax, %xmm10, 4), %zmm16, %zmm0"


@pytest.mark.parametrize(
    ("text", "facts", "is_ours", "fault"),
    [
        (MISREAD, {}, False, "misread"),
        (MISREAD, {}, True, None),
        (GATHER, {}, False, None),
        (MISREAD, {"printed": None}, False, None),
        ("movl (%rax, %rbx), %eax", {}, False, None),
        ("ld1w { z0.s }, p0/z, [x0, z1.s]", {"cpu": "aarch64"}, False, None),
        ("(bad)", {}, False, "could not decode"),
        ("(bad)", {}, True, None),
        ("nop", {"lost_bytes": 3}, True, "The JVM left out 3"),
    ],
)
def test_only_anothers_plugin_is_doubted(text, facts, is_ours, fault, program_of, tmp_path):
    (plugin := tmp_path / "hsdis.so").touch()
    code = Instruction(0, b"", "nop"), Instruction(1, b"", text, certain=text != "(bad)")
    block = CodeBlob(Origin(), instructions=code, **{"cpu": "x86_64", "printed": "text"} | facts)
    run = SimpleNamespace(plugin=Supply(plugin, {}, None, is_ours), program=program_of("Main"))
    if fault:
        with pytest.raises(HsdisctlError, match=fault):
            plugins.checked(block, method("A::f"), run)
    else:
        assert plugins.checked(block, method("A::f"), run) is block
