"""Every kind of name, and every reason for having no code, in one run of each JDK."""

import pytest

from tests.lab import jvms

CAUSES = {
    "Codec::decod": ("no-such-method", "com.acme.Codec::decode(byte[], int)"),
    "Codec::decode(long)": ("no-such-method", "com.acme.Codec::decode(String, int[])"),
    "Codek::decode": ("no-such-method", "com.acme.Codec::decode"),
    "Shape::area": ("abstract", "'*::area'"),
    "Codec::inC": ("native", "caller"),
    "Codec::neverCalled": ("never-hot", "interpreter"),
    "Codec::lukewarm": ("never-hot", "--tier 3"),
    "Codec::small": ("inlined", "into com.acme.Codec::sumSmall"),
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
    shown = [(each["method"], each["signature"], each["osr"]) for each in answer["compilations"]]
    assert shown == list(FOUND.values())
    assert all(each["loops"] for each in answer["compilations"])
    assert answer["compilations"][-1]["notes"][0].startswith("OSR only")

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
    names = [each["method"].removeprefix("com.acme.Codec") for each in answer["compilations"]]
    assert names == ["::decode", "::decode", "$Table::<init>"]


def test_the_ways_out_work_and_are_labelled(asm, hsdisctl, classes):
    program = ("-cp", classes, "com.acme.Codec")
    answer = asm("Codec::size", "--no-inline", "--", "-XX:-TieredCompilation", *program)
    assert [each["compiler"] for each in answer["compilations"]] == ["c2"]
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
