"""A JDK's image of its modules, written by hand with one slot."""

import struct

import pytest

from hsdisctl.model.java import runtime
from tests.support.class_files import write_files


def jdk_with(home, module="java.base", redirect=-1, packed_size=0, magic=0xCAFEDADA):
    """Its only class is a.Foo, whose bytes are `code`."""
    strings = f"\0{module}\0a\0Foo\0class\0".encode()
    names = [strings.index(f"\0{x}\0".encode()) + 1 for x in (module, "a", "Foo", "class")]
    fields = enumerate([*names, 2, packed_size, 4], 1)
    location = b"".join(struct.pack(">BH", kind << 3 | 1, x) for kind, x in fields if x)
    locations = b"\0" + location + b"\0"
    header = struct.pack("<7I", magic, 0, 0, 1, 1, len(locations), len(strings))
    image = header + struct.pack("<ii", redirect, 1) + locations + strings + b"..code.."
    return write_files(home, {"lib/modules": image})


@pytest.mark.parametrize(("module", "redirect"), [("java.base", -1), ("jdk.incubator.vector", 5)])
def test_a_class_is_found_in_any_module_by_its_whole_name(module, redirect, tmp_path):
    home = jdk_with(tmp_path, module, redirect)
    found = [runtime.read_class(home, each) for each in ("a.Foo", "a.Bar", "b.Foo")]
    assert found == [b"code", None, None]


@pytest.mark.parametrize("facts", [{"packed_size": 3}, {"magic": 0xDADAFECA}])
def test_a_compressed_class_and_a_big_endian_image_are_not_read(facts, tmp_path):
    assert runtime.read_class(jdk_with(tmp_path, **facts), "a.Foo") is None
