"""The doctor's verdicts on small JDKs. test_findings.py has a real JVM confirm the same causes."""

import pytest

from hsdisctl.plugin.doctor import diagnosis
from hsdisctl.plugin.doctor.diagnosis import diagnose, diagnose_library
from hsdisctl.plugin.doctor.findings import Installation
from hsdisctl.plugin.doctor.survey import survey
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult
from hsdisctl.plugin.probe.printed import PrintedCode
from hsdisctl.render.plugin.doctor import report_json, report_lines
from hsdisctl.render.text import text_of
from tests.lab.libraries import build
from tests.lab.plugins import ENTRY
from tests.support.small_jdk import small_jdk

TARGET = "ppc64le-linux"
NAME = "hsdis-ppc64le.so"
PLUGIN = f"lib/{NAME}"
GOOD = {"exports": [ENTRY]}
OLD = {"exports": ["decode_instructions"]}
NEEDS_STONE = GOOD | {"imports": {"libstone.so.4": ["&f"]}}
STONE = {"exports": ["f"]}

CAUSES = {
    "works": ({PLUGIN: GOOD}, []),
    "works with its dependency": ({PLUGIN: NEEDS_STONE, "lib/libstone.so.4": STONE}, []),
    "absent": ({}, ["not-installed"]),
    "no CPU in the name": ({"lib/hsdis.so": GOOD}, ["wrong-name"]),
    "JDK 8's folder": ({f"jre/lib/ppc64le/{NAME}": GOOD}, ["wrong-directory"]),
    "a web page": ({PLUGIN: "<html>"}, ["not-a-library"]),
    "another CPU": ({PLUGIN: GOOD | {"target": "aarch64-linux"}}, ["wrong-architecture"]),
    "musl": ({PLUGIN: GOOD | {"target": f"{TARGET}-musl"}}, ["wrong-libc"]),
    "no decoder": ({PLUGIN: NEEDS_STONE}, ["missing-dependency"]),
    "another major version": (
        {PLUGIN: NEEDS_STONE, "lib/libstone.so.4": STONE | {"soname": "libstone.so.5"}},
        ["mismatched-dependency"],
    ),
    "a newer version": (
        {PLUGIN: GOOD | {"imports": {"liba.so": ["f@V2"]}}, "lib/liba.so": {"exports": ["f@V1"]}},
        ["missing-symbol"],
    ),
    "the old entry point": ({PLUGIN: OLD}, ["missing-entry-point"]),
    "hidden by a useless one": (
        {f"lib/server/{NAME}": OLD, PLUGIN: GOOD},
        ["missing-entry-point", "shadowed"],
    ),
}


def jdk_with(files, home, version="21.0.5"):
    jdk = small_jdk(home, TARGET, version)
    for name, content in files.items():
        if isinstance(content, str):
            (home / name).write_text(content)
        else:
            build(home / name, **{"target": TARGET} | content)
    return jdk


@pytest.mark.parametrize("cause", CAUSES)
def test_names_the_cause(cause, tmp_path):
    files, expected = CAUSES[cause]
    report = diagnose(jdk_with(files, tmp_path), run=False)

    described = report_json(report)
    assert [finding["id"] for finding in described["findings"]] == expected
    assert (described["ok"], described["ran"]) == (not expected, False)
    verdict = "".join(map(text_of, next(report_lines(report))))
    good = f"ok: going by the files alone, {tmp_path / PLUGIN} will load"
    assert verdict == (f"Not ok: {expected[0]}." if expected else good)


@pytest.mark.parametrize(
    ("cause", "state"),
    [("works", "other-plugin"), ("absent", "not-installed"), ("no decoder", "broken")],
)
def test_the_state_in_one_word(cause, state, tmp_path):
    assert list(survey([jdk_with(CAUSES[cause][0], tmp_path)])) == [state]


def test_the_search_ends_at_the_first_file_that_loads(tmp_path):
    report = diagnose(jdk_with({PLUGIN: GOOD}, tmp_path), run=False)
    assert [(each.path, each.outcome) for each in report.attempts] == [
        (f"{tmp_path}/lib/server/lib{NAME}", "absent"),
        (f"{tmp_path}/lib/server/{NAME}", "absent"),
        (f"{tmp_path}/lib/{NAME}", "loaded"),
    ]


def test_the_old_entry_point_serves_jdk_11(tmp_path):
    assert diagnose(jdk_with({PLUGIN: OLD}, tmp_path, "11.0.20"), run=False).findings == ()


@pytest.mark.parametrize(("plugin", "is_adopted"), [(GOOD, True), (OLD, False)])
def test_fix_adopts_a_misnamed_plugin_only_if_it_works(plugin, is_adopted, tmp_path):
    report = diagnose(jdk_with({"lib/hsdis.so": plugin}, tmp_path), run=False)
    assert report.installation == Installation(tmp_path / "lib/hsdis.so" if is_adopted else None)
    assert report.findings[0].fix.startswith(f"hsdisctl install {tmp_path}")
    assert ("--from" in report.findings[0].fix) == is_adopted


def test_a_dependency_nearby_is_told_where_to_go(tmp_path):
    jdk = jdk_with({PLUGIN: NEEDS_STONE, "lib/other/libstone.so.4": STONE}, tmp_path)
    (finding,) = diagnose(jdk, run=False).findings
    source, destination = finding.fix.removeprefix("cp ").split()
    assert source == f"{tmp_path}/lib/other/libstone.so.4"
    build(destination, TARGET, **STONE)
    assert diagnose(jdk, run=False).ok


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({PLUGIN: GOOD | {"execstack": True}}, "executable-stack"),
        ({f"lib/server/{NAME}": {"exports": [ENTRY, "f"]}, PLUGIN: GOOD}, "shadowed"),
    ],
)
def test_a_warning_leaves_it_ok(files, finding, tmp_path):
    report = diagnose(jdk_with(files, tmp_path), run=False)
    assert [(each.id, each.severity) for each in report.findings] == [(finding, "warning")]
    assert report.ok


def test_a_damaged_jvm_library(tmp_path):
    jdk = jdk_with({"lib/server/libjvm.so": "text"}, tmp_path)
    assert [each.id for each in diagnose(jdk, run=False).findings] == ["broken-jdk"]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (NAME, GOOD, []),
        ("hsdis.so", GOOD, ["wrong-name"]),
        (NAME, OLD, ["missing-entry-point"]),
        (NAME, NEEDS_STONE, ["missing-dependency"]),
    ],
)
def test_a_lone_library(name, options, expected, tmp_path):
    report = diagnose_library(build(tmp_path / name, TARGET, **options))
    assert [each.id for each in report.findings] == expected


FINISHED = ProbeEnding.FINISHED


@pytest.mark.parametrize(
    ("ending", "printed", "expected"),
    [
        (FINISHED, PrintedCode(30, 100, 0, None), []),
        (FINISHED, PrintedCode(30, 100, 20, None), [("incomplete-output", "error")]),
        (FINISHED, PrintedCode(30, 100, 0, "b .+8"), [("relative-targets", "warning")]),
        (FINISHED, PrintedCode(0, 100, 100, None), [("prediction-differs", "error")]),
        (ProbeEnding.CRASHED, None, [("crashes-jvm", "error")]),
        (ProbeEnding.CANNOT_RUN, None, []),
    ],
)
def test_what_the_jvm_does_with_a_sound_file(ending, printed, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(diagnosis, "observe", lambda jdk: ProbeResult(ending, printed=printed))
    report = diagnose(jdk_with({PLUGIN: GOOD}, tmp_path))
    assert [(each.id, each.severity) for each in report.findings] == expected
