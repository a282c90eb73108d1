"""Where libjvm's variables are, and which of them may be pointers."""

from types import SimpleNamespace

import pytest

from hsdisctl.sources.live.memory import MappedLibrary, MappedRange
from hsdisctl.sources.live.variables import LibjvmVariables
from tests.sources.core.made_up import RW, RX, elf_head
from tests.sources.live.made_up import C_HEAP, LIBRARY, PAGE, MadeUpMemory, words

REACH = 512
"""Pages."""
RELRO = 0x6474E552


def found(known, pages, head=b"MZ", mapped=4096):
    """The numbers of the pages in which a pointer is found, and the library's size in pages."""
    memory = MadeUpMemory()
    memory.ranges[1:] = [MappedRange(LIBRARY, LIBRARY + mapped * PAGE, 0, "jvm")]
    memory.write(LIBRARY, head)
    for page in pages:
        memory.write(LIBRARY + page * PAGE + 512, words(C_HEAP, LIBRARY, C_HEAP + 4, 8, 1 << 48))
    tables = SimpleNamespace(offset=lambda name: LIBRARY + known * PAGE + 8)
    vm = SimpleNamespace(process=memory, library=MappedLibrary("jvm", LIBRARY), tables=tables)
    variables = LibjvmVariables(vm)
    pointers = [each for each in variables.pointers() if not 0 <= each[0] - LIBRARY < 64]
    assert {(at % PAGE, word) for at, word in pointers} == {(512, C_HEAP)}
    return [(at - LIBRARY) // PAGE for at, _ in pointers], len(variables.library) // PAGE


def test_elf_has_them_in_its_writable_segments_even_beyond_the_file():
    code, data = (1, RX, 0, 0, 2 * PAGE), (1, RW, 0, 3 * PAGE + 8, PAGE)
    head = elf_head(code, data, (1, RW, 0, 6 * PAGE, 2 * PAGE), (2, RW, 0, 9 * PAGE, PAGE))
    assert found(6, [2, 3, 5, 7, 8], head, mapped=4) == ([7, 5, 3], 8)


def test_what_only_the_loader_writes_is_left_out():
    head = elf_head((1, RW, 0, 3 * PAGE, 5 * PAGE), (RELRO, RW, 0, 3 * PAGE, 2 * PAGE))
    assert found(6, [4, 5, 7], head) == ([7, 5], 8)


@pytest.mark.parametrize("head", [b"MZ", elf_head()])
def test_otherwise_they_are_in_its_mapping_near_one_that_is_known(head):
    pages = [999 - REACH, 1000 - REACH, 1001, 1000 + REACH, 1001 + REACH]
    assert found(1000, pages, head) == ([1001, 1000 + REACH, 1000 - REACH], 4096)
    assert found(1, [-1, 3, 4], head, mapped=4) == ([3], 4)
