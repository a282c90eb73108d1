"""Whatever is done to a library, reading it and loading it end in an answer."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import LoadFailure
from tests.lab.libraries import build
from tests.native.binary.test_read import targets

TERABYTE = 1 << 40
# Each needs itself, so that damage also meets the loader as a cycle and as a symbol table.
SAMPLES = {
    "x86_64-linux": {"exports": ["f@V1"], "imports": {"a.dll": ["g@V2"]}, "rpath": ["$ORIGIN"]},
    "s390x-linux": {"exports": ["f"], "imports": {"a.dll": ["g"]}, "runpath": ["$ORIGIN"]},
    "x86-linux": {"exports": ["f"], "linker_flags": ["--hash-style=sysv"]},
    "x86_64-linux-musl": {"exports": ["f"], "imports": {"a.dll": ["g"]}, "rpath": ["$ORIGIN"]},
    "aarch64-windows": {
        "exports": ["f"],
        "imports": {"a.dll": ["g", "#3"]},
        "forwards": {"g": "a.f"},
        "delay_imports": {"b.dll": ["h"]},
    },
    "x86_64-macos": {"exports": ["f", "fg"], "imports": {"@loader_path/a.dll": ["g"]}},
}
NUMBERS = [b"\0", b"\xff", b"\x80", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff" * 8]


@pytest.fixture(params=targets(*SAMPLES))
def sample(request, tmp_path):
    return read_binary(build(tmp_path / "a.dll", request.param, **SAMPLES[request.param]))


def load(sample, sysroot=None):
    return SimulatedProcess.alone(Machine.foreign(sample.system, sysroot), sample).load(sample.path)


def test_a_cut_is_noticed_or_loses_nothing(sample):
    expected = load(sample).problems
    for size in range(sample.path.stat().st_size - 1, -1, -97):
        os.truncate(sample.path, size)
        problems = load(sample).problems
        if problems != expected:
            assert [problem.cause for problem in problems] == [LoadFailure.NOT_A_LIBRARY]
            assert size < 4 or problems[0].message == "a.dll is truncated."
    assert problems != expected


@pytest.mark.lab
def test_changed_bytes(sample, tmp_path):
    original = sample.path.read_bytes()
    used = [at + shift for at, byte in enumerate(original) if byte for shift in (0, 1)]
    change = st.tuples(st.sampled_from(used), st.sampled_from(NUMBERS) | st.binary(max_size=4))

    @settings(max_examples=150)
    @given(st.lists(change, min_size=1, max_size=6), st.booleans())
    def check(changes, is_huge):
        content = bytearray(original)
        for at, value in changes:
            content[at : at + len(value)] = value
        sample.path.write_bytes(content)
        if is_huge:  # sparse, so that a wild offset or size lies within the file
            os.truncate(sample.path, TERABYTE)
        result = load(sample, tmp_path)
        try:
            read_binary(sample.path).exports("f")
        except NotABinaryError:
            assert result.problems[0].cause is LoadFailure.NOT_A_LIBRARY

    check()


@pytest.mark.parametrize("start", [b"", b"MZ", b"\x7fELF", b"\xca\xfe\xba\xbe"])
def test_huge_file_of_zeros(start, tmp_path):
    path = tmp_path / "huge"
    path.write_bytes(start)
    os.truncate(path, TERABYTE)
    with pytest.raises(NotABinaryError):
        read_binary(path)
