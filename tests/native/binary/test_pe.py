"""What is read from a DLL that a real linker made."""

import pytest

from hsdisctl.native.binary import Import, Need, read_binary
from tests.lab.libraries import build


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("pe") / "stone.dll"
    needs = {"imports": {"a.dll": ["f", "#7"]}, "delay_imports": {"b.dll": ["g"]}}
    offers = {"exports": ["own", "#12"], "forwards": {"passed": "c.h"}}
    return read_binary(build(path, "x86_64-windows", **needs, **offers))


def test_its_name_and_needs(library):
    assert (library.soname, library.is_library, library.other_cpus) == ("stone.dll", True, ())
    assert library.needed == (Need("a.dll"), Need("b.dll", delayed=True))
    imports = {Import("f", "a.dll"), Import("#7", "a.dll"), Import("g", "b.dll", lazy=True)}
    assert set(library.symbols.imports()) == imports


def test_its_exports_by_name_and_by_ordinal(library):
    names = ["own", "passed", "#12", "#11", "#99", "#x", "f"]
    assert [name for name in names if library.exports(name)] == names[:3]
    forwards = [library.symbols.forwarded_to(name) for name in names[:2]]
    assert forwards == [None, Import("h", "c.dll")]
