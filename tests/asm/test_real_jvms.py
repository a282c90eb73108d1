"""Verdicts against kernels whose truth follows from their source and from the JVM's flags."""

import re
import shutil
from pathlib import Path

import pytest

from tests.asm.support import FOO, KERNELS, by_name, main_loops, own
from tests.lab import jvms, plugins
from tests.support.marks import heavy

pytestmark = pytest.mark.lab

VECTORISED = ("addInts", "multiplyFloats", "xorInts", "copyInts", "addRows")
WIDE_ELEMENTS = ("addLongs", "scaleDoubles")
CHECKED = ("gather", "scatter", "chase", "overrun")
SCALAR = ("hash", "recurrence", "countBits", "calling", "storeReferences", "publish", "allocate")

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
AVX = {"avx2": ("-XX:UseAVX=2", 256), "avx512bw": ("-XX:UseAVX=3", 512)}
WIDTHS = [
    ("-XX:-UseSuperWord", 0),
    ("-XX:MaxVectorSize=8", 64),
    ("-XX:MaxVectorSize=16", 128),
    ("-XX:UseAVX=0", 128),
    *(setting for feature, setting in AVX.items() if feature in CPU_FLAGS),
]


def verdicts(answer):
    return {name: main_loops(compilation) for name, compilation in by_name(answer).items()}


def check(answer, bits):
    loops = verdicts(answer)

    def facts(name):
        return [(loop["vector_bits"], loop["range_checks"] > 0) for loop in loops[name]]

    expected = {name: [(bits, False)] for name in VECTORISED}
    expected |= {name: [(bits if bits > 64 else 0, False)] for name in WIDE_ELEMENTS}
    expected |= {name: [(0, True)] for name in CHECKED}
    expected |= {name: [(0, False)] for name in SCALAR}
    expected |= {"twoLoops": [(bits, False), (0, True)]}
    assert {name: facts(name) for name in expected} == expected
    assert (loops["addBytes"][0]["vector_bits"] > 0) == (bits > 0)
    assert {loop["vector_bits"] for loop in loops["countEqual"]} == {0}
    # JDK 8 does not print a switch's table, and then the answer is unknown.
    assert all(loop["range_checks"] != 0 for loop in loops["dispatch"])

    singles = {name: loops[name][0] for name in (*VECTORISED, *CHECKED, *SCALAR)}
    assert {name: set(x["calls"]) for name, x in singles.items() if x["calls"]} == {
        "calling": {"outOfLine"}
    }
    assert [name for name, x in singles.items() if x["allocations"]] == ["allocate"]
    with_barriers = {name for name, x in singles.items() if x["barriers"]} - {"overrun"}
    assert with_barriers == {"storeReferences", "publish", "allocate"}
    assert singles["publish"]["barriers"] in (["fence"], ["acquire/release"])
    assert singles["gather"]["range_checks"] == singles["gather"]["step"]
    assert [loop["source"][0]["method"] for loop in loops["twoLoops"]] == [
        "Kernels::twoLoops",
        "Kernels::gather",
    ]


@pytest.fixture
def kernels(asm, old_classes):
    def run(jdk, *words, options=(), **settings):
        program = (*words, "-cp", old_classes, *KERNELS)
        return asm("Kernels::*", *options, "--", *program, jdk=jdk, **settings)

    return run


@pytest.mark.parametrize("version", [8, 25, *map(heavy, (11, 17, 21))])
def test_the_first_example_gives_c2_code_every_time(asm, version):
    for _ in range(2):
        (found,) = own(asm("Foo::add", "--", FOO, jdk=jvms.linux_jdk(version)))
        assert (found["compiler"], found["osr"]) == ("c2", False)


def test_jdk_8_runs_a_source_file_as_later_ones_do(asm, hsdisctl, tmp_path):
    source = tmp_path / "any name.java"
    source.write_text(f"// class Decoy\npackage demo;\n{FOO.read_text()}")
    answer = asm("Foo::add", "--", source, jdk=jvms.linux_jdk(8), cwd=tmp_path)
    assert own(answer)[0]["method"] == "demo.Foo::add"
    assert list(tmp_path.iterdir()) == [source]

    source.write_text("class Foo { int }")
    failed = hsdisctl("asm", "Foo::add", "--jdk", jvms.linux_jdk(8), "--", source, status=1)
    assert "<identifier> expected" in failed.stderr


@pytest.mark.parametrize("version", [8, 25])
def test_inlined_code_of_the_jdk_is_quoted_from_its_archive(hsdisctl, old_classes, version):
    words = ("Codec::decode(String, int[])", "--", "-cp", old_classes, "com.acme.Codec")
    shown = hsdisctl("asm", "--jdk", jvms.linux_jdk(version), *words).stdout
    assert re.search(r"String\w*\.java:\d+  return .*, inlined at Codec.java:\d+", shown)


def test_a_complaint_that_goes_only_to_the_log_is_relayed(asm):
    words = ("Foo::add", "--", "-XX:CompileCommand=nonsense", FOO)
    error = asm(*words, jdk=jvms.linux_jdk(25), status=1)["error"]
    assert "Error: Unrecognized option 'nonsense'" in error["details"]


@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_verdicts_on_every_jdk_and_two_runs_are_the_same(kernels, version):
    jdk = jvms.linux_jdk(version)
    answer = kernels(jdk, "-XX:MaxVectorSize=16", options=("--vs", jdk))
    check(answer, 128)
    others = [(x["method"], x["same"], x["hunks"]) for x in answer["differences"] if not x["same"]]
    if version == 8:  # it does not print the table from which this kernel loads its doubles
        assert (answer["same"], others) == (None, [("Kernels::recurrence", None, [])])
    else:
        assert (answer["same"], others) == (True, [])


@pytest.mark.parametrize(("flag", "bits"), WIDTHS)
def test_verdicts_follow_the_flags(kernels, flag, bits):
    check(kernels(jvms.linux_jdk(25), flag), bits)


def test_verdicts_in_intel_syntax(kernels):
    flag, bits = WIDTHS[-1]
    check(kernels(jvms.linux_jdk(17), flag, options=("--syntax", "intel")), bits)


@pytest.mark.parametrize(
    ("collector", "barriers"),
    [
        ("Serial", ["card mark"]),
        ("G1", ["SATB pre-write", "G1 post-write"]),
        ("Z", ["ZGC store"]),
    ],
)
def test_barriers_follow_the_collector(kernels, collector, barriers):
    (loop,) = verdicts(kernels(jvms.linux_jdk(25), f"-XX:+Use{collector}GC"))["storeReferences"]
    assert (loop["barriers"], loop["calls"]) == (barriers, [])


@pytest.mark.parametrize(
    ("cpu", "flag", "bits"),
    [
        ("cortex-a72", "-XX:+UseSuperWord", 128),
        heavy("cortex-a72", "-XX:-UseSuperWord", 0),
        heavy("max,sve-default-vector-length=32", "-XX:+UseSuperWord", 256),
    ],
)
def test_verdicts_on_aarch64(kernels, cpu, flag, bits):
    jvm = jvms.emulated_jvm("aarch64-linux")
    check(kernels(jvm.home, *jvm.command(flag), env={"QEMU_CPU": cpu}), bits)


@pytest.mark.heavy
def test_two_runs_on_aarch64_are_the_same(kernels):
    jvm = jvms.emulated_jvm("aarch64-linux")
    answer = kernels(jvm.home, *jvm.command(), options=("--vs-flag", "-Dunused=1"))
    assert [each["hunks"] for each in answer["differences"] if not each["same"]] == []


@pytest.mark.heavy
def test_other_cpus_get_a_listing_and_no_verdict(asm, old_classes):
    jvm = jvms.emulated_jvm("s390x-linux")
    answer = asm("Foo::add", "--", *jvm.command("-cp", old_classes, "Foo"), jdk=jvm.home)
    (found,) = own(answer)
    assert (found["loops"], found["notes"]) == (
        None,
        ["There are no loop verdicts for s390x code."],
    )
    assert len(found["instructions"]) > 50


def jdk_with(tmp_path, version, plugin, *libraries):
    home = jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "jdk")
    shutil.copy(plugin, home / "lib/hsdis-amd64.so")
    for library in libraries:
        shutil.copy(library, home / "lib")
    return home


@pytest.mark.parametrize("backend", ["capstone", heavy("llvm"), heavy("fcml")])
def test_a_foreign_plugin_that_reads_the_code_gives_the_same_verdicts(kernels, tmp_path, backend):
    if backend == "fcml":
        home = jdk_with(tmp_path, 11, *plugins.fcml())
    else:
        home = jdk_with(tmp_path, 21, plugins.upstream(backend))
    answer = kernels(home, "-XX:UseAVX=0", env={"LD_LIBRARY_PATH": home / "lib"})
    check(answer, 128)


def test_a_foreign_plugin_that_drops_code_stops_the_command_and_the_fix_works(
    asm, hsdisctl, tmp_path
):
    first_only = (
        'event(events, "insn", start); print(stream, "nop"); event(events, "/insn", start + 1);'
    )
    home = jdk_with(tmp_path, 21, plugins.doing(tmp_path / "lossy.so", first_only))
    error = asm("Foo::add", "--", FOO, jdk=home, status=1)["error"]
    assert re.search(r"hsdis-amd64.so, (left out|printed no code)", error["message"])
    assert error["next_step"].endswith(f"hsdisctl install {home}")

    hsdisctl("install", home)
    assert main_loops(own(asm("Foo::add", "--", FOO, jdk=home))[0])
