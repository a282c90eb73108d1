"""Every kind of name, and every reason for having no code, in one run of each JDK."""

import shutil
import subprocess

import pytest

from tests.asm.support import own
from tests.lab import jvms
from tests.support.marks import heavy

CAUSES = {
    "Codec::decod": ("no-such-method", "com.acme.Codec::decode(byte[], int)"),
    "Codec::decode(long)": ("no-such-method", "com.acme.Codec::decode(String, int[])"),
    "Codek::decode": ("no-such-method", "com.acme.Codec::decode"),
    "Shape::area": ("abstract", "'*::area'"),
    "Codec::inC": ("native", "caller"),
    "Codec::neverCalled": ("never-hot", "interpreter"),
    "Codec::lukewarm": ("never-hot", "--tier 3"),
    "Codec::size": ("trivial", "--no-inline"),
    "Arrays::hashCode": ("never-hot", "interpreter"),
}
FOUND = {
    "com.acme.Codec::decode(byte[],int)": ("com.acme.Codec::decode", "([BI)I", False),
    "Codec.Table::new": ("com.acme.Codec$Table::<init>", "(I)V", False),
    "Codec::lambda": ("com.acme.Codec::lambda$main$0", "(I)I", False),
    "Codec::calledOnce": ("com.acme.Codec::calledOnce", "(I)J", True),
}


def check(answer):
    shown = [(each["method"], each["signature"], each["osr"]) for each in own(answer)]
    assert shown == list(FOUND.values())
    assert all(each["loops"] for each in own(answer))
    assert own(answer)[-1]["notes"][0].startswith("OSR only")

    missing = {each["method"]: each for each in answer["missing"]}
    assert {name: missing[name]["cause"] for name in missing} == {
        n: c[0] for n, c in CAUSES.items()
    }
    for name, (_, words) in CAUSES.items():
        assert words in missing[name]["message"] + missing[name]["next_step"]


def test_on_this_machines_jdk(asm, classes):
    check(asm(*FOUND, *CAUSES, "--", "-cp", classes, "com.acme.Codec", status=1))


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_on_every_jdk(asm, old_classes, version):
    program = ("--", "-cp", old_classes, "com.acme.Codec")
    check(asm(*FOUND, *CAUSES, *program, jdk=jvms.linux_jdk(version), status=1))


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_every_jdk_takes_wildcards_through_the_environment(asm, old_classes, version):
    program = ("--", "env", "java", "-cp", old_classes, "com.acme.Codec")
    answer = asm("com.acme.*::d*e", "Codec.*::*", *program, jdk=jvms.linux_jdk(version))
    names = [each["method"].removeprefix("com.acme.Codec") for each in own(answer)]
    assert names == ["::decode", "::decode", "$Table::<init>"]


def test_the_ways_out_work_and_are_labelled(asm, hsdisctl, classes):
    program = ("-cp", classes, "com.acme.Codec")
    answer = asm("Codec::size", "--no-inline", "--", "-XX:-TieredCompilation", *program)
    assert [each["compiler"] for each in own(answer)] == ["c2"]
    shown = hsdisctl("asm", "Codec::small", "--no-inline", "--", "-Xbatch", *program).stdout
    assert "altered code: made with '-XX:CompileCommand=dontinline,*Codec::small'" in shown


@pytest.mark.parametrize(
    ("words", "flags", "cause"),
    [
        (["Codec::small", "--no-inline", "--osr"], ["-Xbatch"], "no-osr"),
        (["Codec::size", "--tier", "3"], [], "other-tier"),
        (
            ["Codec::sumSmall"],
            [
                "-XX:MaxNodeLimit=1000",
                "-XX:NodeLimitFudgeFactor=400",
                "-XX:LoopUnrollLimit=4000",
                "-XX:LoopMaxUnroll=256",
            ],
            "failed",
        ),
        (["Math::sqrt"], [], "intrinsic"),
    ],
)
def test_rarer_causes(asm, classes, words, flags, cause):
    answer = asm(*words, "--", *flags, "-cp", classes, "com.acme.Codec", status=1)
    assert [each["cause"] for each in answer["missing"]] == [cause]


def causes(answer):
    return [each["cause"] for each in answer["missing"]]


@pytest.mark.lab
def test_a_huge_method_and_the_way_out(asm, tmp_path):
    source = tmp_path / "Huge.java"
    source.write_text(
        f"class Huge {{ static int f(int x) {{ {'x = x * 31 + 12345;' * 1000} return x; }}"
        "public static void main(String[] a) { for (int i = 0; i < 4000; i++) f(i); } }"
    )
    answer = asm("Huge::f", "Huge::main", "--", source, status=1)
    assert causes(answer) == ["too-big", "never-hot"]
    assert "-XX:-DontCompileHugeMethods" in answer["missing"][0]["next_step"]
    assert own(asm("Huge::f", "--all", "--", "-XX:-DontCompileHugeMethods", source))


@pytest.mark.parametrize("command", ["exclude,Foo::add", "compileonly,Foo::main"])
def test_an_excluded_method(asm, classes, command):
    program = (f"-XX:CompileCommand={command}", "-cp", classes, "Foo")
    assert causes(asm("Foo::add", "--", *program, status=1)) == ["excluded"]


def test_c1s_tiers_need_tiered_compilation(asm, classes):
    program = ("-XX:-TieredCompilation", "-XX:TieredStopAtLevel=3", "-cp", classes, "Foo")
    (missing,) = asm("Foo::add", "--tier", "3", "--", *program, status=1)["missing"]
    assert missing["next_step"].startswith("Take out -XX:-TieredCompilation.")


def test_classes_on_the_module_path_are_known(asm, classes, machine_jdk, tmp_path):
    shutil.copytree(classes / "com", tmp_path / "app/com")
    info = tmp_path / "module-info.java"
    info.write_text("module app {}")
    subprocess.run([machine_jdk / "bin/javac", "-d", tmp_path / "app", info], check=True)
    program = ("-p", tmp_path, "-m", "app/com.acme.Codec")
    answer = asm("Codec::neverCalled", "Shape::area", "--", *program, status=1)
    assert causes(answer) == ["never-hot", "abstract"]


def test_a_failure_after_the_work_does_not_hide_the_cause(asm, classes):
    program = ("sh", "-c", f"java -cp {classes} Foo; exit 3")
    answer = asm("Foo::ad", "--", *program, status=1)
    assert (answer["exit_status"], causes(answer)) == (3, ["no-such-method"])
    assert "exit status 3" in asm("Other::add", "--", *program, status=1)["error"]["message"]


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, heavy(17), heavy(25)])
def test_names_beyond_ascii_and_a_method_named_as_its_class(asm, tmp_path, version):
    names = ["Größe", "größe", "合計", "\U00020bb7"]
    body = "(int x) { for (int i = 0; i < 200; i++) x = x * 33 ^ i; return x; }"
    source = tmp_path / "Größe.java"
    source.write_text(
        "class Größe {"
        + "".join(f"static int {name}{body}" for name in names)
        + "public static void main(String[] a) { for (int i = 0; i < 8000; i++) {"
        + "".join(f"{name}(i);" for name in names)
        + "} System.exit(3); } }",
        "utf-8",
    )
    settings = {"jdk": jvms.linux_jdk(version), "env": {"LC_ALL": "C.UTF-8"}}
    methods = [f"Größe::{name}" for name in names]
    code = own(asm(*methods, "--", source, **settings))
    assert [each["method"] for each in code] == methods
    assert [each["loops"][0]["source"][0]["method"] for each in code] == methods
    assert causes(asm("Größe::grosse", "--", source, status=1, **settings)) == ["no-such-method"]
