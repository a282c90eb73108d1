"""Each reason that a method has no code, from the least evidence that shows it."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.asm.failure import ProgramFailedError, require_our_commands
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java.classfile import ABSTRACT, NATIVE
from hsdisctl.sources.launched.flags import COMMAND_FILE
from tests.asm.made_up import answered, log_of, run_of
from tests.support.class_files import ClassWriter
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, use

MAIN, OTHER = compiled(7, "Foo::main"), compiled(8, "java.util.List::of")
IN_C1, IN_C2 = compiled(1, "Foo::add", 3, calls=2000), compiled(2, "Foo::add")
PART = replace(WHOLE_LOG, has_every_compilation=False)
CUT = replace(WHOLE_LOG, is_whole=False)
NO_DECISIONS = replace(WHOLE_LOG, has_every_decision=False)


@pytest.fixture(autouse=True)
def _with_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    foo = ClassWriter("Foo", "Base").method("add").method("<init>")
    foo.method("area", code=b"", flags=ABSTRACT).method("peek", code=b"", flags=NATIVE)
    foo.method("huge", code=bytes(8001)).method("large", code=bytes(8000))
    for writer in (foo, ClassWriter("Base").method("size").method("<init>", "(I)V")):
        writer.write(tmp_path / "classes")


def jvm(*compilations, full=False, **facts):
    from_disk = {"class_path": (Path("classes"),), "started": 1 << 50}
    recording = MadeUpRecording(compilations, **from_disk | facts)
    recording.cache_was_full = full
    return recording


def why(subject, name="Foo::add", **options):
    (absence,) = answered(subject, name, **options).absences
    return f"{absence.cause}: {absence.message} {absence.next_step}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Foo::add", "never-hot: Foo::add never got hot: it ran in the interpreter, if it ran"),
        ("Foo::large", "never-hot:"),
        ("Foo::huge", "too-big: The JVM compiles no method with over 8,000 bytes of bytecode"),
        (
            "Foo::area",
            "abstract: Foo::area is abstract, so there is no bytecode to compile. Name a",
        ),
        ("Foo::peek", "native: Foo::peek is native, so there is no bytecode to compile. Name its"),
        ("Foo::ADDS", "no-such-method: There is no method Foo::ADDS. Did you mean Foo::add()?"),
        ("Foo::new(int)", "no-such-method: There is no method Foo::new(int). Did you mean Foo::<i"),
        ("Base::xyz", "no-such-method: There is no method Base::xyz. Did you mean Base::size()?"),
        ("Foo::size", "no-such-method: Foo::size is inherited, and its code goes by the class"),
        ("Fooo::add", "no-such-method: No class Fooo is on the class path, or was compiled. Did"),
        ("Xyz::add", "no-such-method: No class Xyz is on the class path, or was compiled. Check"),
        ("Foo@1f::add", "not-printed: the log has no code of Foo@1f::add. The numbers in that"),
    ],
)
def test_what_the_class_files_tell(name, expected):
    assert why(log_of(jvm(MAIN)), name).startswith(expected)


@pytest.mark.parametrize(
    ("flags", "options", "expected"),
    [
        ({"UseCompiler": "false"}, {}, "the JIT is off. Take -Xint out"),
        ({"TieredStopAtLevel": "3"}, {}, "has no C2 code: -XX:TieredStopAtLevel=3 is set."),
        ({"TieredStopAtLevel": "3"}, {"tier": 3}, "never-hot"),
        ({"TieredCompilation": "false"}, {"tier": 3}, "no tier 3 code: -XX:-TieredCompilation is"),
        ({"TieredCompilation": "false", "TieredStopAtLevel": "1"}, {}, "never-hot"),
        ({"UseOnStackReplacement": "false"}, {"osr": True}, "no C2 OSR code: -XX:-UseOnStack"),
        ({"UseOnStackReplacement": "false"}, {}, "never-hot"),
        ({"DontCompileHugeMethods": "false"}, {"name": "Foo::huge"}, "never-hot"),
    ],
)
def test_what_the_flags_tell(flags, options, expected):
    assert expected in why(log_of(jvm(flags=flags)), **options)


def own(kind, reason="", compilation=IN_C2):
    return {"uses": [use(kind, "Foo::add", compilation, reason)]}


def used(kind, *callers):
    return {"uses": [use(kind, "Foo::add", each) for each in callers], "unprinted": (7, 8, 9)}


@pytest.mark.parametrize(
    ("compilations", "facts", "options", "expected"),
    [
        ([IN_C1], {}, {}, "it reached tier 3 (C1) at call 2,000, and stayed there."),
        ([IN_C1], {}, {}, "--tier 3 shows the code that it has."),
        ([compiled(1, "Foo::add", 2)], {}, {}, "it reached tier 2 (C1), and stayed"),
        ([MAIN], used("called", MAIN), {}, "either: the C2 code of Foo::main calls it."),
        ([compiled(1, "Foo::add", 1)], {}, {}, "trivial: Foo::add is trivial"),
        ([compiled(1, "Foo::add", 1)], {"coverage": NO_DECISIONS}, {}, "was inlined is unknown"),
        ([IN_C1, IN_C2], {}, {"tier": 2}, "at tier 3 and 4 only. Ask for that tier. Or add -XX:T"),
        ([IN_C2], {}, {"osr": True}, "no-osr: Foo::add has no OSR version"),
        ([replace(IN_C1, osr=True), IN_C2], {}, {"osr": True}, "tier 3. Give --tier 3, or leave"),
        ([IN_C2], {"unprinted": [2]}, {}, "the log does not have its code. Record it with `hsdis"),
        ([IN_C1], {"unprinted": [1]}, {"tier": 3}, "METHOD --tier 3 --save DIR"),
        ([], own("excluded"), {}, "excluded: Foo::add got hot, but"),
        ([], own("failed", "odd"), {}, "failed: C2 gave up on Foo::add: odd. Split the method up."),
        ([], own("failed", "odd", IN_C1), {}, "never-hot"),
        ([], own("failed", "odd") | {"full": True}, {}, "failed:"),
        ([], own("failed", "CodeCache is full") | {"full": True}, {}, "code-cache-full"),
        ([], {"full": True, "flags": {"UseCompiler": "false"}}, {}, "code-cache-full"),
        ([IN_C1], own("queued"), {}, "not-compiled: Foo::add got hot and was queued"),
        ([], own("queued", "", IN_C1), {}, "never-hot"),
        ([], used("inlined", MAIN, OTHER), {}, "into Foo::main and java.util.List::of, and has no"),
        ([], used("inlined", OTHER, MAIN), {}, "of its own. Ask for Foo::main, which holds"),
        ([], used("inlined", compiled(9, "Foo::main", 3)), {}, "inlined: "),
        ([IN_C1], used("inlined", compiled(9, "Foo::main", 3)), {}, "never-hot"),
        ([], used("intrinsic", MAIN), {}, "is an intrinsic: the JIT puts its own code into Foo::m"),
        ([], {"coverage": CUT}, {}, "cut-short: The JVM's log was cut short, and has no C2 code"),
        ([IN_C1], {"coverage": PART}, {}, "whether there was any is unknown. It has tier 3. Rec"),
        ([MAIN], {"coverage": PART}, {}, "unknown. It has Foo::main. Record"),
        ([MAIN], {"coverage": CUT}, {}, "so far. A JVM leaves"),
        ([], used("inlined", MAIN) | {"coverage": PART}, {}, "It was inlined into Foo::main, wh"),
        ([], {"class_path": ()}, {}, "never compiled. Why is unknown without its class file"),
        ([], {"started": 1}, {}, "never compiled. Why is unknown without its class file"),
    ],
)
def test_what_the_log_tells(compilations, facts, options, expected):
    assert expected in why(log_of(jvm(*compilations, **facts)), **options)


def test_a_running_jvm_knows_only_the_present():
    def in_process(*compilations, **facts):
        return why(log_of(jvm(*compilations, coverage=PART, **facts), kind="process"), tier=4)

    assert "no C2 code now. Whether it had any before is unknown. A small" in in_process()
    assert in_process(IN_C1).endswith("tier 3. The JVM frees code that is replaced or unused.")
    assert in_process(full=True).startswith("code-cache-full")


def test_only_a_run_can_be_told_not_to_inline():
    recording = jvm(**used("inlined", MAIN))
    assert ["--no-inline" in why(of(recording)) for of in (run_of, log_of)] == [True, False]


def test_gradle_may_not_have_run_the_program():
    gradle, skipped = jvm(command="org.gradle.launcher.GradleMain run"), (":app:test",)
    assert "not-run: No JVM ran Foo::add: only Gradle itself ran" in why(run_of(gradle))
    assert "Gradle found :app:test up to date" in why(run_of(jvm(), skipped_tasks=skipped))
    assert why(run_of(gradle, jvm(command="Main"))).startswith("never-hot")
    assert why(run_of(jvm(MAIN), skipped_tasks=skipped)).startswith("never-hot")


def test_a_jdk_method_of_the_same_name_does_not_stand_in_for_the_programs():
    recording = jvm(compiled(1, "java.util.List::add"))
    assert why(log_of(recording), "add").startswith("never-hot")
    assert answered(log_of(recording), "List::add").shown


@pytest.mark.parametrize(
    ("compilations", "facts", "expected"),
    [
        (None, {}, "The command started no JVM"),
        (None, {"status": 1, "stopped_by": "time limit"}, "by the time limit before a JVM had"),
        ([OTHER], {"status": 3}, "exit status 3, before there was code. Correct what"),
        ([], {"status": 1, "last_output": ("Could not load main class Main",)}, "No command Main"),
        ([compiled(1, "Tool::run")], {"status": 1, "words": "sh start.sh"}, "The program failed"),
        ([], {"disk_was_full": True}, "ran full, so the JVM's log lacks the code."),
    ],
)
def test_a_run_that_went_wrong_is_the_reason(compilations, facts, expected):
    recordings = [] if compilations is None else [jvm(*compilations)]
    with pytest.raises(HsdisctlError) as raised:
        answered(run_of(*recordings, **facts))
    assert expected in f"{raised.value.message} {raised.value.next_step}"


def test_a_script_is_told_all_of_the_jvms_complaint_and_none_of_the_programs_output():
    complaint = ("CompileCommand: An error occurred during parsing", "Error: Unrecognized option")
    failure = ProgramFailedError(run_of(last_output=("secret", *complaint)).run, complaint)
    assert failure.details == ()
    assert failure.details_with_output(constants=False) == complaint
    assert failure.details_with_output(constants=True) == ("secret", *complaint)


def test_a_program_that_ran_before_it_failed_is_still_diagnosed():
    assert why(run_of(jvm(compiled(1, "Tool::run")), status=1)).startswith("never-hot")
    assert why(run_of(jvm(MAIN), status=1, words="sh start.sh")).startswith("never-hot")
    assert why(run_of(jvm(), status=130, stopped_by="interrupt")).startswith("never-hot")


def test_the_programs_file_of_commands_matters_only_if_it_replaced_ours(tmp_path):
    run = run_of().run
    require_our_commands(run, "own")
    (tmp_path / COMMAND_FILE).touch()
    require_our_commands(run, None)
    require_our_commands(run, str(tmp_path / COMMAND_FILE))
    with pytest.raises(HsdisctlError, match="CompileCommandFile=own replaced"):
        require_our_commands(run, "own")
