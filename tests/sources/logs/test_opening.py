"""Which files of a folder are logs, how many JVMs a log has, and which of it is scanned."""

import gzip

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.code import CodeBlob, Origin
from hsdisctl.model.compilers import OPENJ9
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Jvm
from hsdisctl.sources import saved
from hsdisctl.sources.logs import openj9, scan
from hsdisctl.sources.logs.compilelog import is_closed
from hsdisctl.sources.logs.logs import open_recordings
from hsdisctl.sources.logs.spans import Span
from tests.sources.logs.test_made_up_logs import TOP, nmethod, task_text
from tests.support.class_files import write_files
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


THREAD = "<thread_logfile thread='7' filename='gone/hs_c7_pid1.log'/>\n"
FILLER = "x" * 200 + "\n"


def test_logs_that_started_together_are_in_the_order_of_their_names(tmp_path):
    write_files(tmp_path, {f"{name}.log": TOP + END for name in "bca"})
    assert [name for name, _ in opened(tmp_path)] == ["a.log", "b.log", "c.log"]


def test_only_a_part_with_a_jvm_counts_and_it_has_the_archives_name_for_it(tmp_path):
    members = {"notes": "nothing\n", "idle.log": TOP + FILLER, "out.txt": printed(2)}
    text = printed(1) + "".join(f"==> '{name}' <==\n{x}" for name, x in members.items())
    write_files(tmp_path, {"joined": text, "idle": "a\n==> 'b' <==\nb\n"})
    assert opened(tmp_path / "joined") == [("", [1]), ("out.txt", [2]), ("idle.log", [])]
    assert opened(tmp_path / "idle") == [("", [])]


def test_a_threads_file_is_found_beside_a_packed_log_and_within_an_archive(tmp_path):
    log = TOP + THREAD + nmethod(1)
    files = {"a/log.gz": gzip.compress(log.encode()), "a/hs_c7_pid1.log": task_text()}
    write_files(tmp_path, files | {"joined": f"{log}==> 'hs_c7_pid1.log' <==\n{task_text()}"})
    for name in ("a/log.gz", "joined"):
        with open_recordings(tmp_path / name) as (found,):
            assert found.coverage.has_every_decision


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("copy", '{"format": 2, "jvms": ['),
        ("copy", '<<<<<<< HEAD\n{"jvms": [{"release": "21"'),
        (saved.RECORDING.file_name, "hello"),
    ],
)
def test_a_damaged_recording_is_known_by_its_top_its_body_or_its_name(name, text, tmp_path):
    with pytest.raises(InputError, match="is not a whole recording"):
        opened(write_files(tmp_path, {name: text}) / name)


def test_a_folders_recording_comes_before_its_logs_and_a_profile_is_named(tmp_path):
    write_files(tmp_path, {saved.PROFILE.file_name: "{}"})
    with pytest.raises(InputError, match="holds a profile"):
        opened(tmp_path)
    write_files(tmp_path, {saved.RECORDING.file_name: '{"format":2,"jvms":[]}', "a.log": TOP})
    assert opened(tmp_path) == []


def test_the_programs_output_among_the_code_is_kept_only_with_the_constants(tmp_path):
    log = write_files(tmp_path, {"out": printed(1, comments=" ; hunter2")}) / "out"
    with open_recordings(log, "x86_64") as (found,):
        blobs = [found.blocks(found.compilations, constants=x)[1] for x in (False, True)]
        assert (found.jvm.cpu, found.coverage.code) == ("x86_64", "all")
    assert ["hunter2" in str(each.instructions) for each in blobs] == [False, True]


def test_a_copy_counts_once_for_each_compilation_and_only_if_it_is_asked_for(tmp_path):
    deep = at("Foo::add@1", "Foo::sum@1", "Foo::add@2", "Main::main@2")
    text = printed(1, "Bar::f") + printed(2, "Main::main", deep)
    with open_recordings(write_files(tmp_path, {"out": text}) / "out", "x86_64") as (found,):
        uses = [(x.method.name, x.caller.name, x.tier) for x in found.uses(parse("Foo::add"))]
    assert uses == [("add", "main", 4)]


def test_a_long_log_is_scanned_at_its_ends_its_code_and_its_complaint(monkeypatch):
    monkeypatch.setattr(scan, "_SAMPLE", 200)
    opto = "<opto_assembly compile_id='1'>\n"
    kept = [TOP, printed(1), opto, "Error: odd\n", END]
    text = f"</print_nmethod>\n{FILLER}unread\n{FILLER}".join(kept)
    with scan.scan(iter([text]), None) as (_, pieces):
        scanned = "".join(pieces)
    assert [scanned.count(each) for each in (*kept, "unread")] == [1, 1, 1, 1, 1, 0]


def test_a_scanned_log_is_read_in_place_unless_it_was_changed(tmp_path):
    for start, is_in_place in (("<?xml version='1.0'?>\n", True), ("pasted\n", False)):
        text = start + TOP + THREAD
        file = write_files(tmp_path, {"log": text, "hs_c7_pid1.log": ""}) / "log"
        with scan.scan(iter([text]), file) as ((log,), _):
            assert (log.path == file) == is_in_place
            assert log.thread_files == [tmp_path / "hs_c7_pid1.log"]


def test_each_of_joined_logs_is_scanned_as_a_jvm():
    with scan.scan(iter([TOP + FILLER, TOP.replace("5000", "6000")]), None) as (logs, _):
        assert [each.jvm.started for each in logs] == [5000, 6000]


def test_openj9s_compilations_count_from_one_through_its_levels(monkeypatch):
    levels = ["cold", "warm", "hot", "very-hot", "scorching"]

    def read_blocks(level, options):
        origin = Origin(method=method(f"A::{level}"), hotness=level, osr=level == "hot")
        return [CodeBlob(origin, "x86_64" if level == "warm" else None, ())]

    monkeypatch.setattr(openj9, "read_blocks", read_blocks)
    found = openj9.Traces(levels[::-1])
    assert [(x.id, x.method.name, x.compiler, x.osr) for x in found.compilations] == [
        (number, level, "openj9", level == "hot") for number, level in enumerate(levels, 1)
    ]
    assert (found.jvm.cpu, found.coverage.code) == ("x86_64", "all")
    given = openj9.Traces([], Jvm("21"))
    assert (given.jvm, given.top_compiler) == (Jvm("21"), OPENJ9)
