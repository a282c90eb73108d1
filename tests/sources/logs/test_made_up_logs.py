"""Small logs, written by hand in HotSpot's formats."""

import os
from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Jvm
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Bailout, Deoptimization, Receiver, Removal
from hsdisctl.sources.logs.compilelog.elements import method_named
from hsdisctl.sources.logs.compilelog.head import read_jvm
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.compilelog.tasks import read_task
from hsdisctl.sources.logs.console import ConsoleLog
from hsdisctl.sources.logs.logs import open_recordings
from tests.support.made_up import frame, method

ADD = "method='Foo add ()V'"
TOP = "<hotspot_log version='160 1' process='1' time_ms='5000'>\n"
NAMES = """<type id='1' name='void'/>
<type id='2' name='int'/>
<klass id='3' name='Foo'/>
<klass id='4' name='a/Circle'/>
<klass id='5' name='a.Square'/>
<method id='10' holder='3' name='add' return='1' bytes='20'/>
<method id='11' holder='3' name='area' return='2' arguments='2 4' flags='9' bytes='7' \
compile_id='6'/>
<method id='12' holder='4' name='area' return='1' bytes='8'/>
<method id='13' holder='5' name='area' return='1' bytes='9'/>
"""


def console(*pieces):
    log = ConsoleLog()
    assert tuple(log.watch(pieces)) == pieces
    return log


def test_print_compilation():
    log = console(
        "     31    1 %     3       a.Foo::add @ 4 (20 bytes)\n"
        "     32    2   !b          a.Foo::add (20 bytes)\n"
        "     33    2               a.Foo::add (20 bytes)   made not entrant\n"
        "     34    3       4       a.Foo::big (900 bytes)\n"
        "     35    4       4       a.Foo::late (9 bytes)   COMPILE SKIPPED: stale task\n"
        "     36    5       3       a.Foo::odd (9 bytes)   COMPILE SKIPPED: odd (very)\n",
        "      3   COMPILE SKIPPED: out of nodes (retry at different tier)\n",
    )
    assert [(x.id, x.compiler, x.tier, x.osr, x.discarded) for x in log.compilations] == [
        (1, "c1", 3, True, None),
        (2, "c2", 4, False, "made not entrant"),
    ]
    assert log.bailouts == [
        Bailout(Method("a.Foo", "odd"), 3, "odd (very)"),
        Bailout(Method("a.Foo", "big"), 4, "out of nodes"),
    ]
    assert (log.coverage.decisions, log.cache_was_full) == ("printed", False)


def test_print_inlining_counts_only_what_is_surely_c2s():
    log = console(
        "      @ 1   A::hot (9 bytes)   inline (hot)\n"
        "        @ 2   A::deep (9 bytes)   inlining too deep\n"
        "        @ 3   A::big (400 bytes)   failed to inline: hot method too big\n"
        "      @ 4   A::inC1 (9 bytes)   inline\n"
        "        @ 5   A::deepInC1 (9 bytes)   inlining too deep\n"
        "      @ 6   A::area (0 bytes)   virtual call\n"
    )
    found = [
        (x.site, x.call.callee.name, x.call.outcome, x.call.bytecodes) for x in log.missed_calls
    ]
    assert found == [
        (frame("A::hot", 2), "deep", "direct", 9),
        (frame("A::hot", 3), "big", "direct", 400),
        (None, "area", "virtual", 0),
    ]


def test_traps_and_a_full_cache_on_the_console():
    trap = "[debug] cid=  7 level=4 pc=0x1, a.Bar.get(I)V trap_bci=12 null_check make_not_entrant\n"
    found = [Deoptimization(7, "null_check", "make_not_entrant", (frame("a.Bar::get", 12),), 2)]
    assert console(trap * 2).deoptimized == {Method("a.Bar", "get"): found}
    compiled = "  1    7       4       a.Foo::add (20 bytes)\n"
    assert console(compiled, trap * 2).deoptimized == {Method("a.Foo", "add"): found}
    assert console("CodeHeap 'profiled nmethods' is full.\n").cache_was_full
    assert console("The queue is full (12 bytes)\n").coverage.decisions == "none"


def test_the_top_of_a_log():
    head = (
        f"{TOP}<info>\nOpenJDK VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built\n"
        "<args>\n-Xint -XX:+A -XX:-B -XX:C=2 -XX:D=1 \n<command>\nMain &lt;x&gt;\n"
        f"java.class.path=a.jar{os.pathsep}\njava.home=jdk\n     intx D  := 5   {{product}}\n"
    )
    flags = {"UseCompiler": "false", "A": "true", "B": "false", "C": "2", "D": "5"}
    here = Path.cwd()
    assert read_jvm(head) == Jvm(
        "1.8.0_472", "x86_64", flags, (here / "a.jar",), "Main <x>", 5000, here / "jdk"
    )
    assert read_jvm("") == Jvm()


def test_names_in_a_log():
    hidden = Method("a.B$$Lambda/0x01", "gr\u00f6 \\u0007", "()V")
    assert method_named("a/B$$Lambda/0x01 gr\\u00f6 \\u0007 ()V") == hidden
    assert method_named("a/B$$Lambda$1/1234 run ()V").holder == "a.B$$Lambda$1/1234"


def task_text(parsed="", after="", number=1, success=1):
    tags = f"<parse method='10'>{parsed}<parse_done/></parse>{after}".replace("><", ">\n<")
    start = f"<task compile_id='{number}' {ADD} bytes='20' iicount='40' backedge_count='7'>"
    return f"{start}\n{NAMES}{tags}\n<task_done success='{success}'/>\n</task>\n"


def task(*parts, **facts):
    return read_task(task_text(*parts, **facts).encode(), 4, {6: 128})


def inlines(number, inner=""):
    decision = f"<call method='{number}' count='100'/><inline_success reason='inline (hot)'/>"
    return f"{decision}<parse method='{number}'>{inner}<parse_done/></parse>"


REFUSED = (
    "<bc bci='3'/><call method='11' count='100' prof_factor='0.5'/><inline_fail reason='big'/>"
)


def test_a_call_has_its_callees_facts_and_its_share_of_the_profile():
    found = task(REFUSED)
    assert (found.bytecodes, found.invocations, found.iterations, found.is_whole) == (
        20,
        40,
        7,
        True,
    )
    (call,) = found.calls
    assert (call.bci, call.callee) == (3, method("Foo::area", "(ILa/Circle;)I"))
    assert (call.outcome, call.reason, call.count) == ("direct", "big", 50)
    assert (call.bytecodes, call.code_bytes, call.is_static) == (7, 128, True)


def test_guessed_receivers_divide_the_calls_and_the_rest_stay_virtual():
    profile = "receiver='4' receiver_count='60' receiver2='5' receiver2_count='30'"
    site = f"<bc bci='3'/><call method='11' count='100' virtual='1' {profile}/>"
    calls = task(f"{site}{inlines(12)}{inlines(13)}<virtual_call/>").calls
    assert [(x.callee.holder, x.outcome, x.count) for x in calls] == [
        ("a.Circle", "inlined", 60),
        ("a.Square", "inlined", 30),
        ("Foo", "virtual", 10),
    ]
    assert calls[0].receivers == (Receiver("a.Circle", 0.6), Receiver("a.Square", 0.3))


def test_a_call_that_was_put_off_is_dropped_unless_c2_comes_back_to_it():
    put_off = "<bc bci='3'/><call method='12'/><inline_success reason='late'/><inline_id id='1'/>"
    late = "<late_inline method='12'><jvms bci='3' method='10'/></late_inline>"
    assert [(x.is_dropped, x.count) for x in task(put_off).calls] == [(True, None)]
    (call,) = task(put_off, f"{late}<parse method='12'>{REFUSED}<parse_done/></parse>").calls
    assert (call.outcome, call.is_dropped, len(call.calls)) == ("inlined", False, 1)
    (call,) = task(put_off, f"{late}<inline_fail reason='no static binding'/>").calls
    assert (call.outcome, call.is_dropped) == ("virtual", False)


def test_what_c2_took_out():
    place, jvms = (Frame(method("Foo::add"), 3),), "<jvms bci='3' method='10'/>"
    tags = [("allocation", "type='4'"), ("boxing", "type='5'"), ("lock", "class='unlock'")]
    tags += [("lock", "class='lock'")]
    after = "".join(f"<eliminate_{x} {facts}>{jvms}</eliminate_{x}>" for x, facts in tags)
    assert task("", after).removals == [
        Removal("allocation", "a.Circle", place),
        Removal("box", "a.Square", place),
        Removal("lock", None, place),
    ]


def test_only_the_last_attempt_counts():
    found = task(REFUSED, "<failure reason='odd'/><parse method='10'><parse_done/></parse>")
    assert (found.calls, found.failure) == ([], None)
    assert task("", "<failure reason='odd'/>", success=0).failure == "odd"


def nmethod(number, facts=""):
    return f"<nmethod compile_id='{number}' compiler='C2' {ADD} {facts}/>\n"


@pytest.fixture
def log_of(tmp_path):
    def log(*parts, top=TOP, end="</hotspot_log>\n"):
        (tmp_path / "jit.log").write_text("".join([top, *parts, end]))
        return CompileLog(tmp_path / "jit.log")

    return log


def test_code_is_discarded_for_its_last_trap_that_acts(log_of):
    trap = "<uncommon_trap thread='1' reason='{}' action='{}' compile_id='1'>\n"
    trap += f"<jvms bci='3' {ADD}/>\n</uncommon_trap>\n"
    log = log_of(
        nmethod(1, "insts_offset='100' stub_offset='180' iicount='9' address='0x10'"),
        nmethod(2, "compile_kind='osr'"),
        trap.format("null_check", "reinterpret"),
        trap.format("range_check", "none") * 2,
        "<make_not_entrant compile_id='1'/>\n<make_not_entrant compile_id='2'/>\n",
    )
    assert [(x.tier, x.osr, x.calls, x.address, x.discarded) for x in log.compilations] == [
        (4, False, 9, 16, "it hit a trap (null_check)"),
        (4, True, 0, None, "it was replaced or invalidated"),
    ]
    assert [each.count for each in log.deoptimizations(method("Foo::add"))] == [1, 2]
    assert (log.code_bytes, log.unread_tasks) == ({1: 80}, 1)


def test_what_a_log_covers(log_of):
    def covers(*parts, **ends):
        found = log_of(*parts, **ends).coverage
        return found.has_every_compilation, found.has_every_decision, found.is_whole

    wrapper = f"<nmethod compile_id='1' compile_kind='c2n' {ADD}/>\n"
    assert covers(nmethod(1), task_text()) == (True, True, True)
    assert covers(wrapper, nmethod(2), task_text(number=2)) == (True, True, True)
    assert covers(nmethod(2), task_text(number=2)) == (False, True, True)
    assert covers(task_text()) == (False, True, True)
    assert covers(nmethod(1), task_text(), "<task_done success='1'/>\n") == (False, True, True)
    assert covers(nmethod(1), task_text(), top="") == (False, True, True)
    assert covers(nmethod(1), end="") == (True, False, False)


def test_each_kind_of_use(log_of):
    log = log_of(
        f"<make_not_compilable level='3' reason='excluded by CompileCommand' {ADD}/>\n",
        f"<task_queued compile_id='1' {ADD}/>\n<task_queued compile_id='3' level='2' {ADD}/>\n",
        nmethod(1),
        task_text(f"{REFUSED}<bc bci='9'/>{inlines(12)}"),
        task_text(REFUSED, "<failure reason='odd'/>", number=2, success=0),
    )
    assert [(x.kind, x.compile_id, x.tier) for x in log.uses(parse("*"))] == [
        ("excluded", None, 3),
        ("queued", 3, 2),
        ("called", 1, 4),
        ("inlined", 1, 4),
        ("failed", 2, 4),
    ]
    assert [each.site.bci for each in log.missed_calls] == [3]
    assert [each.reason for each in log.bailouts] == ["odd", "excluded by CompileCommand"]


def test_the_jvms_complaint_and_a_debug_builds_listing(log_of):
    opto = "<opto_assembly compile_id='{}'>\n{}\n</opto_assembly>\n"
    log = log_of(
        *(nmethod(1), nmethod(2), opto.format(1, "00 B1: &lt;- B2"), opto.format(2, "none")),
        "earlier\nError occurred\n#\n<tag/>\nError: &lt;heap&gt;\n</tty>\nlater\n",
    )
    assert log.messages() == ["Error occurred", "Error: <heap>"]
    assert list(map(log.opto, log.compilations)) == ["00 B1: <- B2", None]


def test_a_folders_logs_come_in_the_order_of_their_start(tmp_path):
    (tmp_path / "notes.txt").write_text("nothing")
    with pytest.raises(InputError, match="holds no saved recording"), open_recordings(tmp_path):
        pass
    for name, started in (("a.log", "9000"), ("b.log", "5000")):
        (tmp_path / name).write_text(TOP.replace("5000", started) + nmethod(1))
    with open_recordings(tmp_path) as found:
        assert [each.file_name for each in found] == ["b.log", "a.log"]
