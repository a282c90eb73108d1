"""What of a made-up recording is saved, and what a reader then knows."""

import pytest
from msgspec.structs import replace

from hsdisctl.model.code import CodeBlob, Instruction, Origin, Section
from hsdisctl.model.java import classfile
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Coverage
from hsdisctl.model.task import Deoptimization, Task
from hsdisctl.sources import saved
from hsdisctl.sources.saved.stored import StoredCallee, convert
from tests.analysis.loops.support import CALL, X86_END, verdict_of
from tests.support.class_files import ClassWriter
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, frame, method, use

ADD, MAIN = compiled(2, "Foo::add"), compiled(3, "Foo::main")
START, STUB = 0x7F0000001000, 0x7F0000000100
TABLE = {START - 16: START + 5, START - 8: 0x5EC2E7}
HEADING = ("[Verified Entry Point]", "what the program printed")
CODE = (
    Instruction(
        START, b"\xb8\7\0\0\0", "movl $7, %eax", heading=HEADING, sections=(Section.VERIFIED_ENTRY,)
    ),
    Instruction(START + 5, b"", f"callq {STUB:#x}", STUB),
    Instruction(START + 10, b"\xc3", "retq"),
)
FOO = classfile.read(ClassWriter("Foo").method("add", code=b"\x10\x07").content())


class WithCode(MadeUpRecording):
    def _read_blob(self, compilation, syntax, constants):
        assert not constants
        return CodeBlob(Origin.of(compilation, 4), "x86_64", CODE, constants=TABLE)

    def stub_at(self, address):
        return "jint_fill"


@pytest.fixture
def reopened(tmp_path):
    def save(recording, find={"Foo": FOO}.get):
        shortlist = saved.Shortlist(recording, [ADD], find, lambda blob: blob)
        file = saved.save(tmp_path / "a/b", [shortlist], saved.Selection([parse("Foo::add")]))
        (found,) = saved.load(file.read_bytes(), file)
        return found

    return save


def test_the_uses_of_the_method_are_kept_with_their_c2_callers(reopened):
    uses = [use("inlined", "Foo::add", MAIN), use("called", "Base::add", MAIN)]
    others = [
        replace(ADD, id=1, discarded="replaced"),
        compiled(4, "Foo::main", 3),
        compiled(5, "A::a"),
    ]
    found = reopened(WithCode([ADD, MAIN, *others], [*uses, use("called", "A::a", MAIN)]))
    assert (found.compilations, list(found.uses(parse("*")))) == ([ADD, MAIN], uses)
    assert (found.coverage.code, found.has_code(ADD), found.has_code(MAIN)) == ("some", True, False)
    assert (found.has_every_use(ADD.method), found.has_every_use(method("A::a"))) == (True, False)
    assert (found.deoptimizations(ADD.method), found.deoptimizations(MAIN.method)) == ([], None)
    assert (found.lost_compilations(ADD.method), found.stub_at(STUB)) == (1, "jint_fill")


def test_it_knows_no_more_than_its_source(reopened):
    found = reopened(WithCode([ADD], coverage=replace(WHOLE_LOG, is_whole=False)))
    assert found.coverage == Coverage(is_whole=False, code="all")
    assert (found.has_every_use(ADD.method), found.deoptimizations(ADD.method)) == (False, None)


def test_code_that_folds_nothing_is_whole_but_for_the_programs_output(reopened):
    found = reopened(WithCode([ADD]))
    (blob,) = found.blocks([ADD]).values()
    assert blob.instructions == (replace(CODE[0], heading=HEADING[:1]), *CODE[1:])
    assert (blob.cpu, blob.origin.osr_bci, blob.constants, blob.withheld) == (
        "x86_64",
        4,
        TABLE,
        set(),
    )
    assert found.blocks([ADD], "intel")[ADD.id].instructions[0].text == "mov     eax, 7"
    assert saved.literals_of(found, ADD, blob, lambda holder: None) == {"Foo::add()V": ("7",)}


def test_without_class_files_only_jump_tables_and_targets_stay(reopened):
    found = reopened(WithCode([ADD]), find=lambda holder: None)
    for each in (found, reopened(found)):
        att, intel = (each.blocks([ADD], syntax)[ADD.id] for syntax in ("att", "intel"))
        assert [x.text for x in att.instructions] == ["movl $?, %eax", CODE[1].text, "retq"]
        assert (intel.instructions[0].text, intel.instructions[0].bytes) == ("mov     eax, ?", b"")
        assert (att.constants, att.withheld) == ({START - 16: START + 5}, {START, START - 8})
        assert saved.verdict_of(each, ADD, att).calls == ("jint_fill",)


def test_a_saved_verdict_knows_that_a_loop_may_skip_its_calls(reopened):
    listing = f"movl $7, %eax | top: testl %eax, %ebx | je @next | {CALL} | next: {X86_END}"

    class WithLoop(WithCode):
        def _read_blob(self, compilation, syntax, constants):
            return replace(verdict_of(listing).blob, origin=Origin.of(compilation))

    found = reopened(WithLoop([ADD]), find=lambda holder: None)
    (loop,) = found.verdicts[ADD.id].loops
    assert loop.may_skip_calls


def test_a_new_file_has_format_2(reopened, tmp_path):
    reopened(WithCode([ADD]))
    assert (tmp_path / "a/b" / saved.RECORDING.file_name).read_text().startswith('{"format":2,')


def test_only_code_that_lost_numbers_has_its_runs_verdict(reopened):
    whole, withheld = reopened(WithCode([ADD])), reopened(WithCode([ADD]), lambda holder: None)
    assert (list(whole.verdicts), list(withheld.verdicts)) == ([], [ADD.id])
    withheld.verdicts[ADD.id] = replace(withheld.verdicts[ADD.id], calls=("as in the run",))
    calls = [saved.verdict_of(x, ADD, x.blocks([ADD])[ADD.id]).calls for x in (whole, withheld)]
    assert calls == [("jint_fill",), ("as in the run",)]


def test_a_saved_recording_answers_only_for_what_it_holds(reopened):
    class WithTask(WithCode):
        def task(self, compilation):
            return Task(compilation, 2)

    found = reopened(WithTask([ADD, MAIN], [use("called", "Foo::add", MAIN)]))
    assert (found.coverage.decisions, found.task(ADD).bytecodes) == ("logged", 2)
    assert (found.task(MAIN), list(found.uses(parse("A::a")))) == (None, [])
    found.selection = replace(found.selection, names=("A::a", "Foo::add"))
    assert found.has_every_use(ADD.method)
    found.selection = None
    assert not found.has_every_use(ADD.method)


def test_a_compilation_is_saved_once_and_the_jvms_cpu_comes_first(reopened):
    found = reopened(WithCode([ADD], [use("inlined", "Foo::add", ADD)], cpu="x86"))
    assert (found.compilations, found.jvm.cpu) == ([ADD], "x86")


def test_format_1_is_vetted_when_it_is_saved_again(reopened):
    old = reopened(WithCode([ADD]))
    assert reopened(old).entry(ADD).withheld == ()
    old.selection = None
    assert reopened(old).entry(ADD).withheld == (START - 8, START)


def test_a_callee_is_found_by_its_name_and_its_place(reopened):
    found, callee = reopened(WithCode([ADD])), method("Bar::f", "(I)V")
    here, there = ((frame("Foo::add", bci),) for bci in (3, 4))
    call = convert({"kind": "static", "name": "f", "stack": here, "method": callee}, StoredCallee)
    found._entries[ADD.id] = replace(found.entry(ADD), callees=(call,))
    asked = [(here, "f"), (there, "f"), (here, "g")]
    assert [found.callee_at(ADD, *each) for each in asked] == [callee, None, None]


def test_the_jvm_keeps_its_label_flags_and_checksums_and_loses_its_command(reopened):
    facts = {"release": "21", "label": "n = 4", "source_checksums": {"Foo": 7}}
    source = WithCode([ADD], command="Main x", flags={"DebugNonSafepoints": "true"}, **facts)
    found = reopened(source)
    assert found.jvm == replace(source.jvm, command="", cpu="x86_64")
    assert found.coverage.lines == "all"


def test_compilations_are_oldest_first_even_if_their_ids_count_down(reopened):
    first, last = compiled(-1, "Foo::main"), compiled(-3, "Foo::main")
    found = reopened(WithCode([last, ADD, first], [use("inlined", "Foo::add", first)]))
    assert found.compilations == [first, ADD, last]
    assert list(found.blocks(found.compilations)) == [ADD.id]


def test_a_task_and_the_traps_come_back_as_they_were(reopened):
    task = Task(replace(ADD, compiler="", osr=True), 2, 40, 7, is_whole=True)
    traps = [Deoptimization(2, "null_check", "none", (frame("Foo::add", 3),), 5)]
    source = WithCode([ADD])
    source.task, source.deoptimized = lambda compilation: task, {ADD.method: traps}
    found = reopened(source)
    assert (found.task(ADD), found.deoptimizations(ADD.method)) == (task, traps)


def test_the_question_is_saved_and_so_are_the_frames_that_its_answer_showed(tmp_path):
    source = WithCode([ADD])
    shortlist = saved.Shortlist(source, [ADD], {}.get, lambda x: replace(x, lost_bytes=3))
    file = saved.save(tmp_path, [shortlist] * 2, saved.Selection([parse("Foo.add")]))
    _, found = saved.load(file.read_bytes(), file)
    asked = found.selection
    assert (asked.names, asked.tier) == (("Foo.add",), None)
    assert (asked.osr, asked.every, asked.copies) == (False, False, True)
    assert found.blocks([ADD])[ADD.id].lost_bytes == 3


def test_a_use_that_is_found_twice_is_saved_once(reopened):
    called = use("called", "Foo::add", MAIN)
    assert list(reopened(WithCode([ADD, MAIN], [called])).uses(parse("*"))) == [called]
