"""Which files of a folder are logs, how many JVMs a log has, and which of it is scanned."""

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.code import CodeBlob, Origin
from hsdisctl.model.java.names import parse
from hsdisctl.sources.logs import openj9, scan
from hsdisctl.sources.logs.compilelog import is_closed
from hsdisctl.sources.logs.logs import open_recordings
from hsdisctl.sources.logs.spans import Span
from tests.sources.logs.test_made_up_logs import TOP
from tests.support.listed import at
from tests.support.made_up import method

END = "</hotspot_log>\n"


def printed(id_, name="Foo::add", comments=""):
    comments = comments.replace(" ;", "\n    ;")
    return (
        f"Compiled method (c2)      50    {id_}       4       {name} (4 bytes)\n"
        f"  0x00007f0000001000:   incl %eax{comments}\n  0x00007f0000001002:   retq\n"
    )


def opened(path):
    with open_recordings(path, "x86_64") as found:
        return [(each.file_name, [x.id for x in each.compilations]) for each in found]


def test_a_repeated_id_starts_the_next_jvm(tmp_path):
    (log := tmp_path / "out.txt").write_text("".join(map(printed, (1, 2, 1, 3))))
    assert opened(log) == [("out.txt", [1, 2]), ("out.txt", [1, 3])]
    log.write_text("nothing\n")
    assert opened(log) == [("out.txt", [])]


def test_console_output_shows_the_copies_that_its_comments_have(tmp_path):
    copy, own = at("Foo::add@1", "Main::main@2"), at("Foo::add@1")
    (log := tmp_path / "out.txt").write_text(
        printed(1, "Main::main", copy) + printed(2, comments=own)
    )
    with open_recordings(log, "x86_64") as (found,):
        assert [(x.kind, x.compile_id) for x in found.uses(parse("Foo::add"))] == [("inlined", 1)]


def test_a_folders_compile_logs_come_before_its_console_output(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "broken.gz").write_bytes(b"\x1f\x8b\x08 no more")
    with pytest.raises(InputError, match="holds no saved recording and no log"):
        opened(tmp_path)
    (tmp_path / "out.txt").write_text(printed(1))
    assert opened(tmp_path) == [("out.txt", [1])]
    (tmp_path / "jit.xml").write_text(TOP + END)
    assert opened(tmp_path) == [("jit.xml", [])]
    (tmp_path / "broken.gz").rename(tmp_path / "broken.log.gz")
    with pytest.raises(InputError, match="Could not read"):
        opened(tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [(END, True), (" " * 200 + END + " " * 85, True), (END + " " * 86, False), (TOP, False)],
    ids=range(4),
)
def test_a_closed_log_has_its_last_tag_at_the_end(text, expected, tmp_path):
    (log := tmp_path / "jit.log").write_text(text)
    assert is_closed(log) is expected


@pytest.mark.parametrize(("top", "kind"), [(TOP, "CompileLog"), ("hello\n", "ConsoleLog")])
def test_any_text_is_scanned_once(top, kind):
    with scan.scan(iter([top, END]), None) as (logs, pieces):
        assert ([type(each).__name__ for each in logs], "".join(pieces)) == ([kind], top + END)


def test_spans_are_read_as_whole_lines_and_none_twice(tmp_path):
    (log := tmp_path / "jit.log").write_text("aa\nbb\ncc\ndd\nee")
    spans = [Span(log, *each) for each in [(3, 9), (0, 5), (4, 8), (9, None)]]
    assert list(scan._in_order(spans)) == [b"aa\n", b"bb\ncc\n", b"dd\n"]


@pytest.mark.parametrize(
    ("logs", "names"), [(["a"], "hot cold odd"), (["a", "b"], "odd odd cold cold hot hot")]
)
def test_openj9s_traces_are_ordered_by_level_if_there_are_several(logs, names, monkeypatch):
    def read_blocks(path, options):
        cpu = "aarch64" if options.constants else "x86_64"
        for level in ("hot", "cold", "odd"):
            yield CodeBlob(Origin(method=method(f"A::{level}"), hotness=level), cpu, ())
        yield CodeBlob(Origin(method=method("A::trees"), stage="trees"), None, ())
        yield CodeBlob(Origin(), None, ())

    monkeypatch.setattr(openj9, "read_blocks", read_blocks)
    found = openj9.Traces(logs)
    assert " ".join(each.method.name for each in found.compilations) == names
    first = found.compilations[:1]
    cpus = [found.blocks(first, constants=each)[first[0].id].cpu for each in (False, True)]
    assert (found.jvm.cpu, cpus) == ("x86_64", ["x86_64", "aarch64"])
