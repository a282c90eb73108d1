"""Which stretch of a log holds a compilation's code, and where joined logs part."""

from pathlib import Path

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.sources.logs import parts as parting
from hsdisctl.sources.logs.code import CodeIndex, blob_in, compilation_in
from hsdisctl.sources.logs.parts import parts_of
from hsdisctl.sources.logs.spans import Span
from tests.sources.logs.test_opening import printed
from tests.support.class_files import write_files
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


def test_a_decoding_line_joins_only_a_header_that_is_still_open_and_has_none():
    twice = index_of({5000: HEADER % 1, 5010: DECODING % 16, 5020: DECODING % 32})
    assert [each.start for each in twice.spans] == [5000, 5020]
    ended = index_of({0: HEADER % 1})
    ended.end(5)
    ended.begin(DECODING % 16, Span(Path(), 10))
    assert [(x.start, x.end) for x in ended.spans] == [(0, 5), (10, None)]


def test_a_headers_id_counts_for_more_than_an_address():
    index = index_of({0: DECODING % 16, 10: HEADER % 1})
    compilation = compiled(1, "Foo::add", address=16)
    index.match_addresses([compiled(2, "Foo::add", address=48), compilation])
    assert index.find(compilation).start == 10


def test_only_the_first_print_of_an_unknown_compilation_is_adopted(tmp_path):
    texts = [printed(1), printed(2, "Foo::first"), printed(2, "Foo::again"), printed(1)]
    file, index, offset = write_files(tmp_path, {"log": "".join(texts)}) / "log", CodeIndex(), 0
    for text in texts:
        index.begin(text.encode(), Span(file, offset))
        offset += len(text)
    (adopted,) = index.adopt_others({1}, "x86_64")
    assert adopted == Compilation(2, Method("Foo", "first"), "c2", 4)
    assert index.find(adopted).start == len(texts[0])


def test_a_header_tells_the_compilation_and_a_wrapper_is_none(tmp_path):
    def told(header):
        code = f"{header}\n  0x00007f0000001000:   retq\n"
        return compilation_in(Span(write_files(tmp_path, {"log": code}) / "log", 0), 3, "x86_64")

    add = Method("Foo", "add")
    osr = "Compiled method (c1)      50    7 %     3       Foo::add @ 4 (20 bytes)"
    assert told(osr) == Compilation(7, add, "c1", 3, osr=True)
    untiered = "Compiled method (c2)      50    7             Foo::add (20 bytes)"
    assert told(untiered) == Compilation(7, add, "c2", 4)
    assert told("Compiled method (n/a)      50    7     n 0       Foo::add (native)") is None
    bare = told("Decoding compiled method 0x10:\n  # {method} {0x20} 'add' '()V' in 'Foo'")
    assert (bare.id, str(bare.method), bare.compiler) == (-3, "Foo::add", "unknown")


def test_code_has_its_compilations_facts_and_its_headers_osr_entry():
    text = printed(1).replace("1       4", "1 %     4").replace("add (", "add @ 9 (")
    add = compiled(5, "Foo::add", osr=True)
    origin = blob_in(text, add, "x86_64", "att", False).origin
    assert (origin.compile_id, origin.method, origin.osr_bci) == (5, add.method, 9)
    assert blob_in("no code\n", add, "x86_64", "att", False) is None


def test_joined_logs_part_at_each_top_and_lose_no_byte(tmp_path, monkeypatch):
    monkeypatch.setattr(parting, "_CHUNK", 64)
    first = "x" * 198 + "\n<hotspot_log a>\n"
    second = "<hotspot_log b>\n" + "y" * 183 + "\n"
    third, member = "<hotspot_log c>\n==> 'd.log' <==\n", "the rest\n"
    with parts_of(write_files(tmp_path, {"x": first + second + third + member}) / "x") as parts:
        assert [(x.name, x.path.read_text()) for x in parts] == [
            ("", first),
            ("", second),
            ("", third),
            ("d.log", member),
        ]
