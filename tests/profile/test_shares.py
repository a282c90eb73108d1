"""Shares on programs whose split is known. With 2,000 samples, four points are four sigma."""

import lxml.html
import pytest

from tests.lab import jvms
from tests.profile.support import APART, TOGETHER, profile, share, using
from tests.sources.live.support import POSITIONS, PROGRAMS, java, versions


def near(value):
    return pytest.approx(value, abs=0.04)


@pytest.mark.parametrize("sampler", [using("perf"), using("ptrace", pytest.mark.heavy)])
@pytest.mark.needs("siblings")
def test_two_methods(sampler, machine_jdk, classes, hsdisctl):
    with java(machine_jdk, classes, *APART, "Split", "methods") as jvm:
        answer = profile(hsdisctl, "--pid", jvm.pid, "--samples", 2000, "--sampler", sampler)
    assert (answer["sampler"], answer["too_few_samples"]) == (sampler, False)
    assert share(answer["methods"], "Split::heavy") == near(0.75)
    assert share(answer["methods"], "Split::light") == near(0.25)
    assert answer["next_command"] == f"hsdisctl asm Split::heavy --pid {jvm.pid}"

    # This JVM has recorded no position inside the loop, so none may be claimed.
    hottest = answer["methods"][0]
    assert (hottest["compiler"], hottest["osr"], answer["inlined"]) == ("c2", False, None)
    assert max(loop["share"] for loop in hottest["loops"]) == near(0.75)
    assert not any(each["source"] for each in hottest["hottest"])


@pytest.mark.parametrize(
    "sampler", [using("perf", pytest.mark.lab), using("ptrace", pytest.mark.lab)]
)
@pytest.mark.needs("siblings")
def test_two_loops_inlined_into_one_method(sampler, machine_jdk, classes, hsdisctl):
    with java(machine_jdk, classes, *TOGETHER, *POSITIONS, "Split", "loops") as jvm:
        answer = profile(hsdisctl, "--pid", jvm.pid, "--samples", 2000, "--sampler", sampler)
    hottest = answer["methods"][0]
    assert (hottest["method"], hottest["share"]) == ("Split::both", near(1))
    loops = [{"method": x["source"][0]["method"], "share": x["share"]} for x in hottest["loops"]]
    for rows in (loops, answer["inlined"]):
        assert share(rows, "Split::heavy") == near(0.75)
        assert share(rows, "Split::light") == near(0.25)
    assert hottest["hottest"][0]["source"][-1].startswith("Split::both@")


@pytest.mark.lab
@pytest.mark.parametrize("sampler", [using("perf"), using("ptrace")])
@pytest.mark.needs("siblings")
def test_threads_that_start_later_and_the_collector_are_covered(sampler, classes, hsdisctl):
    with java(jvms.linux_jdk(27), classes, *POSITIONS, "-XX:+UseG1GC", "Restless") as jvm:
        answer = profile(hsdisctl, "--pid", jvm.pid, "--samples", 600, "--sampler", sampler)
    rows = [*answer["methods"], *answer["inlined"]]
    assert share(rows, "Restless::work") > 0.2
    other = {each["kind"]: each for each in answer["other"]}
    assert other["collector"]["samples"] > 10
    assert "G1" in str(other["collector"]["parts"])


@pytest.mark.lab
@pytest.mark.needs("siblings", "sampler")
def test_interpreted_code_has_its_share(classes, hsdisctl):
    with java(jvms.linux_jdk(8), classes, "-Xint", "Split", "methods") as jvm:
        answer = profile(hsdisctl, "--pid", jvm.pid, "--samples", 400)
    assert (answer["other"][0]["kind"], answer["other"][0]["share"]) == ("interpreter", near(1))
    assert (answer["methods"], answer["next_command"]) == ([], None)


@pytest.mark.lab
@pytest.mark.needs("siblings", "sampler")
def test_samples_in_code_that_is_freed_all_the_time_get_no_wrong_name(classes, hsdisctl):
    flags = ("-Xbatch", "-XX:ReservedCodeCacheSize=8m", *POSITIONS)
    with java(jvms.linux_jdk(25), classes, *flags, "Reloading") as jvm:
        answer = profile(hsdisctl, "--pid", jvm.pid, "--samples", 1500)
    named = [each["method"].split("::") for each in (*answer["methods"], *answer["inlined"])]
    copies = [(holder, name) for holder, name in named if name.startswith("work")]
    assert len(copies) > 5
    assert all(holder == f"Reloading$Copy{name[4:]}" for holder, name in copies)


@pytest.mark.parametrize("version", versions(lab=[8], heavy=[27]))
@pytest.mark.needs("sampler")
def test_a_source_file_is_started_and_stopped(version, hsdisctl):
    program = ["--", *TOGETHER, PROGRAMS / "Split.java", "loops", "hunter2"]
    home = jvms.linux_jdk(version)
    result = hsdisctl("profile", "--jdk", home, "--samples", 2500, *program)
    assert "ready" in result.stderr
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["C2", "Split::both"] in [row[1:] for row in rows]
    assert any(row[2:4] == ["main", "Split.java:12"] for row in rows)
    assert "Skid:" in result.stdout
    assert rows[-1][:4] == ["Next:", "hsdisctl", "asm", "Split::both"]
    assert rows[-1][-1] == "JAVA_ARGS..."


@pytest.mark.lab
@pytest.mark.needs("siblings", "sampler")
def test_the_page_has_the_heat_beside_the_source(machine_jdk, classes, hsdisctl, tmp_path):
    page = tmp_path / "heat.html"
    with java(machine_jdk, classes, *TOGETHER, *POSITIONS, "Split", "loops", "hunter2") as jvm:
        options = ["--samples", 2000, "--source-path", PROGRAMS, "--html", page]
        hsdisctl("profile", "--pid", jvm.pid, *options)
    tree = lxml.html.parse(page)
    lines = {
        row.findtext("span[@class='number']"): row.findtext("span[@class='heat']")
        for row in tree.xpath("(//div[@class='pane source'])[1]/div")
    }
    assert float(lines["12"].rstrip("%")) / 100 == near(0.75)
    assert float(lines["17"].rstrip("%")) / 100 == near(0.25)
    assert float(lines["22"].rstrip("%")) / 100 == near(1)  # where both were inlined
    assert tree.xpath("//a[contains(@href, '-at-')]")
    assert {link[1:] for link in tree.xpath("//a/@href")} <= set(tree.xpath("//@id"))
    assert "hunter2" not in page.read_text()
