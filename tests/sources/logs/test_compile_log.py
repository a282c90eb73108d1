"""What the events of a compile log, and the code that is printed among them, add up to."""

import os

import pytest

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Use
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Bailout, Deoptimization
from hsdisctl.sources.logs import spans
from hsdisctl.sources.logs.compilelog import elements, is_as_written, sweep
from hsdisctl.sources.logs.compilelog.head import read_jvm
from hsdisctl.sources.logs.compilelog.log import CompileLog
from tests.sources.logs.test_made_up_logs import ADD, REFUSED, TOP, inlines, nmethod, task_text
from tests.sources.logs.test_opening import END, printed
from tests.support.class_files import write_files
from tests.support.made_up import method

FOO_ADD = method("Foo::add")
HEAD = f"{TOP}<info>\nOpenJDK VM (21.0.5+11) for linux-amd64 JRE (21.0.5+11), built\n</info>\n"


@pytest.fixture
def log_of(tmp_path):
    def log(*parts, top=HEAD, end=END):
        return CompileLog(write_files(tmp_path, {"log": "".join([top, *parts, end])}) / "log")

    return log


def in_c1(task):
    return task.replace(" iicount=", " level='3' iicount=")


def trap(number, reason, *bcis):
    frames = "".join(f"<jvms bci='{bci}' {ADD}/>\n" for bci in bcis)
    facts = f"reason='{reason}' action='reinterpret' compile_id='{number}'"
    return f"<uncommon_trap thread='1' {facts}>\n{frames}</uncommon_trap>\n"


def test_a_queued_method_is_unfinished_until_it_has_code(log_of):
    queued = f"<task_queued compile_id='{{}}' {{}} {ADD}/>\n".format
    log = log_of(queued(1, "compile_kind='osr'"), queued(2, "level='3'"), queued(3, ""), nmethod(3))
    assert log.index.unfinished() == [
        Compilation(1, FOO_ADD, "", 4, osr=True),
        Compilation(2, FOO_ADD, "", 3),
    ]
    assert log.coverage.has_every_compilation
    assert list(log.uses(parse("Foo::other"))) == []


def test_a_failed_task_fills_its_place_among_the_ids(log_of):
    assert log_of(task_text(success=0), nmethod(2)).coverage.has_every_compilation
    only_failed = log_of(task_text(success=0)).coverage
    assert (only_failed.has_every_compilation, only_failed.decisions) == (True, "logged")


def test_a_task_reaches_to_the_next_and_keeps_the_tier_that_it_states(log_of):
    first, second = in_c1(task_text()), task_text(number=2, success=0)
    tasks = log_of(first, second).index.tasks
    assert [(x.tier, x.succeeded, x.read().decode()) for x in tasks.values()] == [
        (3, True, first),
        (4, False, second + END),
    ]


def test_the_end_of_a_task_without_a_start_shows_a_gap(log_of):
    log = log_of("<failure reason='odd'/>\n<task_done success='1'/>\n", nmethod(1))
    assert not log.coverage.has_every_compilation


def test_only_c2s_code_has_a_size_and_a_stated_tier_comes_first(log_of):
    offsets = "insts_offset='100' stub_offset='130'"
    log = log_of(
        nmethod(1, f"level='3' {offsets}").replace("C2", "C1"),
        nmethod(2, offsets).replace("C2", "Falcon"),
        nmethod(3, offsets),
        nmethod(4, "compile_kind='c2n'"),
        nmethod(5).replace("C2", ""),
    )
    assert [(x.compiler, x.tier) for x in log.compilations] == [("c1", 3), ("falcon", 4), ("c2", 4)]
    assert log.code_bytes == {3: 30}


def test_a_guests_code_has_the_name_of_its_mirror(log_of):
    root = "method='a.OptimizedCallTarget profiledPERoot ()V' jvmci_mirror_name='sum#2'"
    assert log_of(nmethod(1).replace(ADD, root)).compilations[0].method == Method("", "sum")


@pytest.mark.parametrize("piece", [2**20, 150])
def test_each_trap_has_its_own_frames_and_the_last_explains_the_loss(log_of, piece, monkeypatch):
    traps = [trap(1, "null_check", 3, 7), trap(1, "class_check", 5), trap(2, "age", 1)]
    monkeypatch.setattr(spans, "_PIECE", piece)
    lost = "<make_not_entrant compile_id='1'/>\n<make_not_entrant compile_id='9'/>\n"
    log = log_of(*traps, nmethod(1), nmethod(2), lost, top=TOP)
    assert [each.discarded for each in log.compilations] == ["it hit a trap (class_check)", None]
    assert log.deoptimized[FOO_ADD][:2] == [
        Deoptimization(1, "null_check", "reinterpret", (Frame(FOO_ADD, 3), Frame(FOO_ADD, 7)), 1),
        Deoptimization(1, "class_check", "reinterpret", (Frame(FOO_ADD, 5),), 1),
    ]


def test_a_broken_event_makes_no_earlier_one_count_twice(log_of):
    barred = f"<make_not_compilable level='4' {ADD}/>\n"
    log = log_of(barred, "<nmethod <broken\n", nmethod(1))
    assert (log.bailouts, log.cache_was_full) == ([Bailout(FOO_ADD, 4, "")], False)


@pytest.mark.parametrize(
    ("line", "is_complaint"),
    [
        ("CompileCommand: An error occurred", True),
        ("Terminating due to java.lang.OutOfMemoryError", True),
        ("Aborting due to java.lang.OutOfMemoryError", True),
        ("# A fatal error has been detected", True),
        ("# There is insufficient memory", True),
        ("Errors: 0", False),
    ],
)
def test_the_lines_with_which_a_jvm_complains(line, is_complaint, log_of):
    assert log_of(f"{line}\n").messages() == [line] * is_complaint


def test_a_log_is_whole_from_the_jvms_last_event(log_of):
    assert log_of(end="<hotspot_log_done stamp='1'/>\n").coverage.is_whole


@pytest.mark.parametrize(("ids", "code"), [((), "none"), ((2,), "some"), ((1, 2), "all")])
def test_how_many_compilations_have_their_code(ids, code, log_of):
    log = log_of(nmethod(1), nmethod(2), *map(printed, ids))
    assert (log.coverage.code, log.coverage.has_every_compilation) == (code, True)
    blobs = log.blocks(log.compilations)
    assert {id_: x.origin.method for id_, x in blobs.items()} == dict.fromkeys(ids, FOO_ADD)


@pytest.mark.parametrize("end", ["</print_nmethod>\n", "</tty>\n"])
def test_printed_code_ends_with_its_element(end, log_of):
    log = log_of(nmethod(1), printed(1), end, "more\n</tty>\n")
    assert log.index.code.find(log.compilations[0]).read().decode() == printed(1)


def test_code_that_is_not_announced_takes_its_place_by_id_and_leaves_the_log_in_doubt(log_of):
    log = log_of(printed(1, "Foo::early"), f"<task_queued compile_id='1' {ADD}/>\n", nmethod(2))
    assert [(x.id, x.method.name, log.has_code(x)) for x in log.compilations] == [
        (1, "early", True),
        (2, "add", False),
    ]
    assert not log.coverage.has_every_compilation


def test_announced_compilations_stay_in_the_order_in_which_they_ended(log_of):
    assert [each.id for each in log_of(nmethod(2), nmethod(1)).compilations] == [2, 1]


def test_jdk_8s_code_is_found_by_its_address(log_of):
    log = log_of(nmethod(1, "address='0x10'"), "Decoding compiled method 0x10:\n")
    assert log.coverage.code == "all"


def test_one_compilation_without_its_task_leaves_the_decisions_in_doubt(log_of):
    assert not log_of(nmethod(1), nmethod(2), task_text()).coverage.has_every_decision
    assert log_of(nmethod(1).replace("C2", "C1"), task_text()).coverage.has_every_decision


def test_the_flag_tells_which_instructions_have_lines(log_of):
    assert log_of("<args>\n-XX:+DebugNonSafepoints\n").coverage.lines == "all"


def test_c2s_uses_come_before_c1s_and_only_for_the_method_that_is_asked_for(log_of):
    intrinsic = "<bc bci='3'/><call method='12'/><intrinsic id='_area'/>"
    log = log_of(
        f"<make_not_compilable reason='excluded by CompileCommand' {ADD}/>\n",
        in_c1(task_text(inlines(12))),
        task_text(f"{intrinsic}<bc bci='4'/>{inlines(13)}", number=2),
        task_text(intrinsic, "<failure reason='odd'/>", number=3, success=0),
    )
    area, asked = method("a.Circle::area"), parse("Circle::area")
    in_c2 = Use("intrinsic", area, FOO_ADD, 2, 4, "_area")
    assert list(log.uses(asked)) == [in_c2, Use("inlined", area, FOO_ADD, 1, 3, "inline (hot)")]
    assert list(log.top_uses(asked)) == [in_c2]
    assert list(log.top_uses(parse("add"))) == [Use("failed", FOO_ADD, FOO_ADD, 3, 4, "odd")]


def test_a_threads_file_is_sought_beside_the_log_and_then_where_it_was_written(tmp_path):
    written, moved = (tmp_path / folder / "hs_c7_pid1.log" for folder in ("temp", "moved"))
    named = f"<thread_logfile thread='7' filename='{written}'/>\n"
    log = write_files(tmp_path, {"jit.log": TOP + named}) / "jit.log"
    assert CompileLog(log, moved.parent).thread_files == []
    for file in (written, moved):
        write_files(file.parent, {file.name: ""})
        assert CompileLog(log, moved.parent).thread_files == [file]


def test_a_task_does_not_go_on_in_the_next_file(log_of, tmp_path):
    write_files(tmp_path, {"hs_c7_pid1.log": task_text(number=2)})
    named = "<thread_logfile thread='7' filename='hs_c7_pid1.log'/>\n"
    assert log_of(named, task_text(), end="").index.tasks[1].read().decode() == task_text()


def test_every_batch_of_tasks_is_swept_once_in_the_order_of_the_ids(log_of, monkeypatch):
    monkeypatch.setattr(sweep, "_BATCH", 2)
    failed = (task_text("", f"<failure reason='r{n}'/>", number=n, success=0) for n in (9, 8, 1))
    log = log_of(*map(in_c1, failed))
    assert log.bailouts == [Bailout(FOO_ADD, 3, reason) for reason in ("r1", "r8", "r9")]


def test_osr_code_is_swept_while_its_method_has_no_other(log_of):
    inner = f"<bc bci='1'/>{inlines(12, REFUSED)}"
    log = log_of(nmethod(1, "compile_kind='osr' level='4'"), task_text(inner))
    assert [(x.site, x.compiled) for x in log.missed_calls] == [
        (Frame(method("a.Circle::area"), 3), FOO_ADD)
    ]


def test_c1s_tasks_are_not_missed_by_the_sweep(log_of):
    assert log_of(nmethod(1, "level='3'").replace("C2", "C1")).unread_tasks == 0


def test_a_listing_ends_with_its_element_and_has_javas_letters(log_of):
    opto = "<opto_assembly compile_id='1'>\n\n00 B1: gr\\u00f6\n</opto_assembly>\nlater\n"
    log = log_of(nmethod(1), nmethod(2), opto)
    assert list(map(log.opto, log.compilations)) == ["00 B1: grö", None]


def test_the_module_path_follows_the_class_path(tmp_path):
    write_files(tmp_path, {"mods/m.jar": ""})
    a, b, mods = (tmp_path / name for name in ("a.jar", "b.jar", "mods"))
    head = f"\njdk.module.path={mods}  \njava.class.path={a}{os.pathsep}{b}\n"
    assert read_jvm(head).class_path == (a, b, mods / "m.jar")


def test_only_whole_arguments_are_flags_and_the_last_wins():
    arguments = "-XX:+A -XX:-A -Xinternalversion -Dx=-XX:+B -XX:C="
    assert read_jvm(f"<args>\n{arguments}\n").flags == {"A": "false", "C": ""}


def test_only_a_file_that_starts_as_the_jvm_starts_it_is_as_written(tmp_path):
    start = "<?xml version='1.0'?>"
    texts = {"unix": f"{start}\n{TOP}", "windows": f"{start}\r\n{TOP}", "pasted": TOP}
    write_files(tmp_path, texts | {"below": f"hello\n{start}\n{TOP}"})
    names = (*texts, "below", "missing")
    assert [each for each in names if is_as_written(tmp_path / each)] == ["unix", "windows"]


def test_tags_are_read_up_to_the_damaged_line():
    def read(piece):
        tags = []
        return elements.read(piece, lambda name, tag: tags.extend(tag.values())), tags

    assert read(b"<a x='1'/>\n<b <\n<c x='2'/>") == (2, ["1"])
    assert read(b"<a x='\xff'/>") == (None, ["\N{REPLACEMENT CHARACTER}"])
    assert elements.text_of(b"a\r\nb") == "a\nb"


@pytest.mark.parametrize("package", ["a.", "a/"])
def test_a_classs_name_has_javas_letters(package):
    assert elements.class_named(f"{package}Gr\\u00f6\\ud835\\udc00") == "a.Grö\U0001d400"
