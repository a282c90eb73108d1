"""Which stretch of a log holds a compilation's code, and where joined logs part."""

from pathlib import Path

from hsdisctl.sources.logs.code import CodeIndex
from hsdisctl.sources.logs.parts import parts_of
from hsdisctl.sources.logs.spans import Span
from tests.support.made_up import compiled

HEADER = b"Compiled method (c2)      70   %d       4       Foo::add (4 bytes)"
DECODING = b"Decoding compiled method 0x%x:"


def index_of(lines):
    index = CodeIndex()
    for offset, line in lines.items():
        index.begin(line, Span(Path(), offset))
    return index


def test_a_header_and_the_decoding_line_just_below_it_are_one_compilation():
    index = index_of({0: HEADER % 1, 1999: DECODING % 16, 3000: HEADER % 2, 5000: DECODING % 32})
    assert [(x.start, x.end) for x in index.spans] == [(0, 3000), (3000, 5000), (5000, None)]


def test_a_crash_that_prints_a_header_again_does_not_move_the_code():
    assert index_of({0: HEADER % 1, 100: HEADER % 1}).find(compiled(1, "Foo::add")).start == 0


def test_compilations_at_one_address_are_matched_only_if_each_was_printed():
    index = index_of({0: DECODING % 16, 10: DECODING % 16, 20: DECODING % 32})
    compilations = [compiled(n, "Foo::add", address=x) for n, x in enumerate((16, 16, 32, 32), 1)]
    index.match_addresses(compilations)
    assert [span and span.start for span in map(index.find, compilations)] == [0, 10, None, None]


def test_an_archives_files_are_taken_apart_and_a_threads_file_lies_beside_them(tmp_path):
    log = "<?xml version='1.0'?>\n<hotspot_log version='1'>\n" + "x" * 200 + "\n"
    members = f"==> 'logs/b.log' <==\n{log}==> 'logs/hs_c1_pid2.log' <==\n<task/>\n"
    (file := tmp_path / "joined").write_text(log + members)
    with parts_of(file) as parts:
        assert [(x.name, x.path.read_text().startswith(log)) for x in parts] == [
            ("", True),
            ("logs/b.log", True),
        ]
        assert parts[0].path.with_name("hs_c1_pid2.log").read_text() == "<task/>\n"
    file.write_text(log)
    with parts_of(file) as parts:
        assert [each.path for each in parts] == [file]
