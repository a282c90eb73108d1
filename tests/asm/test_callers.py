"""The verdict is about the code that runs: inlined copies, intrinsics and lambdas."""

import json
import re
import shutil

import pytest

from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched.program import prepare
from hsdisctl.sources.launched.scope import scope_of
from tests.asm.support import OWN_PROGRAMS, main_loops, own
from tests.lab import jvms


def widths(compilation):
    return {loop["vector_bits"] for loop in main_loops(compilation)}


def check_copies(answer):
    alone, *copies = answer["compilations"]
    assert (alone["method"], alone["copy_of"]) == ("Inlined::shift", [])
    assert "Caller::caller" in alone["inlined_into"]
    copy = next(each for each in copies if each["method"] == "Caller::caller")
    assert (copy["copy_of"], copy["superseded"]) == (["Inlined::shift"], False)
    assert min(widths(copy)) >= 128
    for each in copies:
        assert {loop["source"][0]["method"] for loop in main_loops(each)} == {"Inlined::shift"}
    return alone


def test_a_scalar_method_that_runs_vectorised_in_its_caller(asm, classes):
    answer = asm("Inlined::shift", "--", "-cp", classes, "Inlined")
    alone = check_copies(answer)
    assert alone["superseded"] is True
    assert "may hardly run" in alone["notes"][0]


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 17, 27])
def test_superseded_tells_the_code_that_runs(asm, old_classes, version):
    def passes(*words):
        answer = asm("Inlined::shift", *words, "-cp", old_classes, "Inlined", jdk=home)
        running = [each for each in answer["compilations"] if not each["superseded"]]
        return bool(running) and all(any(widths(each)) for each in running)

    home = jvms.linux_jdk(version)
    assert passes("--")
    assert not passes("--", "-XX:-UseSuperWord")
    assert not passes("--callers", "none", "--", "-Xbatch")


@pytest.mark.lab
@pytest.mark.parametrize("version", [11, 25])
def test_a_command_whose_class_path_is_unknown_has_copies_too(asm, old_classes, version):
    command = ("sh", "-c", f"java -Xbatch -cp {old_classes} Inlined")
    check_copies(asm("Inlined::shift", "--", *command, jdk=jvms.linux_jdk(version)))


def test_a_caller_whose_code_was_not_printed_is_named(asm, classes):
    words = ("--callers", "none", "--", "-Xbatch", "-cp", classes, "Inlined")
    (alone,) = asm("Inlined::shift", *words)["compilations"]
    assert re.search(r"Caller::caller.* was not recorded", alone["notes"][-1])


def test_code_that_a_virtual_call_reaches_is_not_superseded(asm, classes):
    (alone,) = own(asm("Small::size", "--", "-cp", classes, "Sizes"))
    assert ("Sizes::exact" in alone["inlined_into"], alone["superseded"]) == (True, False)


def check_intrinsics(asm, classes, **options):
    words = ("Math::min", "Rare::rare", "--", "-cp", classes, "Rare")
    answer = asm(*words, status=1, **options)
    missing = {each["method"]: each for each in answer["missing"]}
    assert missing["Rare::rare"]["cause"] == "never-hot"
    assert re.search(r"not inlined.* Rare::hot", missing["Rare::rare"]["message"])
    if answer["compilations"]:  # the JDK itself may have made it hot
        (alone,) = answer["compilations"]
        assert alone["intrinsic"] is True
        assert re.search(r"Rare::hot.* an intrinsic", alone["notes"][0])
    else:
        assert missing["Math::min"]["cause"] == "intrinsic"
        assert "Rare::hot" in missing["Math::min"]["message"]


def test_an_intrinsic_and_the_plain_call_beside_it(asm, classes):
    check_intrinsics(asm, classes)


@pytest.mark.lab
@pytest.mark.parametrize("version", [11, 21, 25])
def test_intrinsics_on_other_jdks(asm, old_classes, version):
    check_intrinsics(asm, old_classes, jdk=jvms.linux_jdk(version))


@pytest.mark.lab
def test_the_own_code_of_an_intrinsic_says_that_callers_do_not_use_it(asm, old_classes):
    flags = ("-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000")
    (alone,) = asm("Math::min", "--", "env", "java", *flags, "-cp", old_classes, "Rare")[
        "compilations"
    ]
    assert alone["intrinsic"] is True
    assert re.search(r"Rare::hot.* an intrinsic", alone["notes"][0])


@pytest.mark.parametrize(
    "version", [None, *(pytest.param(x, marks=pytest.mark.lab) for x in (8, 25))]
)
def test_lambdas_have_the_same_names_in_each_run(asm, request, machine_jdk, version):
    folder = request.getfixturevalue("old_classes" if version else "classes")
    jdk = jvms.linux_jdk(version) if version else machine_jdk
    answer = asm("Lambdas::lambda", "--", "-cp", folder, "Lambdas", jdk=jdk)
    assert [x["method"] for x in own(answer)] == [f"Lambdas::lambda$main${n}" for n in range(3)]
    said = json.dumps([(x["notes"], x["method"], x["instructions"][0]) for x in own(answer)])
    frames = [frame for x in own(answer) for row in x["instructions"] for frame in row["source"]]
    assert not re.search(r"\$\$Lambda[^:]", said + json.dumps(frames))


@pytest.mark.parametrize("is_source", [False, True])
def test_a_method_without_a_loop_gets_only_those_that_it_runs_in(asm, classes, is_source):
    program = [OWN_PROGRAMS / "Around.java"] if is_source else ["-cp", classes, "Around"]
    answer = asm("Around::small", "--", "-XX:+UseG1GC", *program)
    copies = {x["method"]: main_loops(x) for x in answer["compilations"] if x["copy_of"]}
    assert [x["source"][0]["method"] for x in copies["Around::within"]] == ["Around::within"]
    assert copies["Around::after"] == []


def test_a_method_is_not_shown_in_a_loop_that_has_instructions_credited_to_it(asm, classes):
    answer = asm("Codec::small", "--", "-XX:+UseG1GC", "-cp", classes, "com.acme.Codec")
    copy = next(x for x in answer["compilations"] if x["method"] == "com.acme.Codec::sumSmall")
    assert main_loops(copy) == []


def test_a_large_program_has_only_the_classes_that_may_call_printed(classes, machine_jdk, tmp_path):
    folder = shutil.copytree(classes, tmp_path / "classes")
    (folder / "Ballast.class").write_bytes(bytes(400_000))
    program = prepare(["-cp", str(folder), "Foo"], choose_jdk(str(machine_jdk)), tmp_path)
    scope = scope_of([parse("Inlined::shift")], program, "near")
    assert scope.small_program == ("Foo::*", "Foo$*::*")
    assert "Caller::*" in scope.callers
    assert {"Ballast::*", "Kernels::*"}.isdisjoint(scope.callers)
