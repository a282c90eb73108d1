"""JMH, other languages and Gradle, all of them real."""

import re
import shutil

import pytest

from tests.asm.support import FOO, OWN_PROGRAMS, main_loops, own
from tests.lab import jmh, jvms, languages

ROUNDS = ("-wi", "3", "-w", "300ms", "-i", "1", "-r", "300ms", "-jvmArgsAppend", "-Xbatch")


def benchmark(asm, folder, name, *methods, rounds=ROUNDS):
    jdk = jvms.linux_jdk(21)
    class_path = jmh.compiled(jdk, folder, OWN_PROGRAMS / f"bench/{name}.java")
    java = ("-Djmh.ignoreLock=true", "-Xbatch", "-cp", class_path, "org.openjdk.jmh.Main")
    answer = asm(*methods, "--", *java, *rounds, jdk=jdk)
    return [each for each in answer["compilations"] if each["method"].endswith("_jmhStub")]


@pytest.mark.lab
def test_a_benchmark_is_shown_in_its_stub_for_each_parameter_set(asm, tmp_path):
    stubs = benchmark(asm, tmp_path, "Sums", "Sums::add", rounds=ROUNDS[:-2])
    assert [each["label"] for each in stubs] == ["Sums.add (n = 4096)", "Sums.add (n = 6)"]
    long, short = (main_loops(each)[0]["step"] for each in stubs)
    assert long > short


@pytest.mark.heavy
def test_forks_with_their_own_flags_keep_the_compilers_blackholes(asm, tmp_path):
    shift, tiny = benchmark(asm, tmp_path, "OwnFlags", "OwnFlags::shift", "OwnFlags::tiny")
    assert shift["copy_of"] == ["bench.OwnFlags::shift"]
    assert main_loops(shift)[0]["vector_bits"] >= 128
    assert [(loop["role"], loop["calls"]) for loop in tiny["loops"]] == [("harness", [])]


def check_places(hsdisctl, class_path, main, places):
    """`places` has the file and line of each method's loop."""
    words = ("--jdk", jvms.linux_jdk(21), "--source-path", OWN_PROGRAMS, "--", "-cp", class_path)
    shown = hsdisctl("asm", *places, *words, *main).stdout
    for place in places.values():
        name, line = place.split(":")
        source = next(OWN_PROGRAMS.rglob(name)).read_text().splitlines()[int(line) - 1].strip()
        assert f"{place}  {source}" in shown
    return shown


@pytest.mark.heavy
def test_kotlin(hsdisctl, tmp_path):
    class_path = languages.kotlin_classes(jvms.linux_jdk(21), OWN_PROGRAMS / "Hot.kt", tmp_path)
    places = {"total": "Hot.kt:7", "Hot::scale": "Hot.kt:9", "Box::inner": "Hot.kt:12"}
    shown = check_places(hsdisctl, class_path, ["app.HotKt"], places | {"Box::comp": "Hot.kt:15"})
    assert not re.search(r"(Hot|Box)\w*\.java", shown)
    assert not [line for line in range(26, 60) if f"Hot.kt:{line}" in shown]


@pytest.mark.heavy
def test_scala(hsdisctl, tmp_path):
    class_path = languages.scala_classes(OWN_PROGRAMS / "Counting.scala", tmp_path)
    places = {"Sc::total": "Counting.scala:2", "Sc::++": "Counting.scala:4"}
    assert ".java" not in check_places(hsdisctl, class_path, ["Sc"], places)


@pytest.mark.heavy
def test_clojure(hsdisctl):
    class_path = languages.joined(OWN_PROGRAMS, languages.clojure())
    main = ("clojure.main", "-m", "my.fast-sum")
    check_places(hsdisctl, class_path, main, {"my.fast-sum/add-up!": "fast_sum.clj:5"})


@pytest.mark.heavy
def test_gradle_runs_a_task_once_and_then_finds_it_up_to_date(asm, tmp_path):
    (tmp_path / "src/main/java").mkdir(parents=True)
    shutil.copy(FOO, tmp_path / "src/main/java")
    (tmp_path / "build.gradle").write_text("""
        plugins { id 'java' }
        tasks.register('run', JavaExec) {
            classpath = sourceSets.main.runtimeClasspath
            mainClass = 'Foo'
            outputs.upToDateWhen { true }
        }
    """)
    words = ("Foo::add", "--", languages.gradle(), "--offline", "run")
    settings = {
        "jdk": jvms.linux_jdk(21),
        "cwd": tmp_path,
        "env": {"GRADLE_USER_HOME": tmp_path / "home"},
    }
    assert main_loops(own(asm(*words, **settings))[0])[0]["vector_bits"] >= 128

    (missing,) = asm(*words, status=1, **settings)["missing"]
    assert (missing["cause"], ":run up to date" in missing["message"]) == ("not-run", True)
