"""The doctor's report, as text and as JSON."""

from pathlib import Path

from hsdisctl.native.binary import Binary
from hsdisctl.native.loader.results import (
    Candidate,
    CandidateOutcome,
    Library,
    LoadState,
    SearchPath,
)
from hsdisctl.plugin.doctor.findings import (
    AttemptOutcome,
    AttemptReport,
    DoctorReport,
    Finding,
    FindingId,
)
from hsdisctl.render.plugin.doctor import report_json, report_lines
from tests.support.paper_jdk import paper_jdk
from tests.support.screen import plain, styled


def found(name, *dependencies):
    path = Path("/x", name)
    taken = Candidate(SearchPath(str(path), path, "PATH"), CandidateOutcome.TAKEN)
    binary = Binary(path, "pe", "x86_64", "windows", True, None)
    return Library(name, False, LoadState.FOUND, binary, (taken,), list(dependencies))


TREE = found(
    "hsdis.dll",
    found("a.dll", Library("system.dll", False, LoadState.ASSUMED)),
    Library("system.dll", False, LoadState.ASSUMED),
    Library("jvm.dll", False, LoadState.ALREADY_LOADED),
    Library("late.dll", True),
)
REPORT = DoctorReport(
    paper_jdk(),
    (
        Finding(FindingId.SHADOWED, "error", "It is hidden.", "mend it", ("file: x",)),
        Finding(FindingId.BROKEN_JDK, "warning", "It is odd.", "hsdisctl explain broken-jdk"),
    ),
    attempts=(
        AttemptReport("/a", AttemptOutcome.ABSENT, "does not exist"),
        AttemptReport("/b", AttemptOutcome.FAILED, "it is empty"),
        AttemptReport("/c", AttemptOutcome.LOADED, ""),
    ),
    trees=(TREE, found("alone.dll")),
    notes=("A note.",),
)


def test_a_whole_report(monkeypatch):
    monkeypatch.delenv("HSDISCTL_DOCS_URL", raising=False)
    lines = list(report_lines(REPORT))
    assert plain(lines).split("\n\n") == [
        "Not ok: shadowed.\nJDK 21.0.5 (Acme, x86_64-linux) at /jdk",
        "error [shadowed]: It is hidden.\n  file: x\n  fix:  mend it\n"
        "  more: hsdisctl explain shadowed",
        "warning [broken-jdk]: It is odd.\n  fix:  hsdisctl explain broken-jdk",
        "Trying to load: /a\n  absent\nTrying to load: /b\n  failed: it is empty\n"
        "Trying to load: /c\n  loaded",
        "/x/hsdis.dll needs\n"
        "  a.dll => /x/a.dll (PATH)\n"
        "    system.dll (assumed: part of the system)\n"
        "  jvm.dll (already loaded)\n"
        "  late.dll (at first use) => not found",
        "/x/alone.dll needs no other library",
        "A note.\n",
    ]
    bad = ["Not ok: shadowed.", "error [shadowed]:", "failed", "=> not found"]
    assert (styled(lines, "bad"), styled(lines, "good")) == (bad, ["loaded"])


def test_a_published_manual_is_linked(monkeypatch):
    monkeypatch.setenv("HSDISCTL_DOCS_URL", "https://docs.example/")
    link = "https://docs.example/troubleshooting/shadowed.md"
    assert f"  more: {link}\n" in plain(report_lines(REPORT))
    assert report_json(REPORT)["findings"][0] == {
        "id": "shadowed",
        "severity": "error",
        "message": "It is hidden.",
        "evidence": ("file: x",),
        "fix": "mend it",
        "link": link,
    }


def test_the_json_has_every_import_with_its_depth():
    described = report_json(REPORT)
    assert [each["depth"] for each in described["imports"]] == [0, 1, 2, 1, 1, 1, 0]
    assert described["imports"][1] == {
        "depth": 1,
        "name": "a.dll",
        "state": "found",
        "path": Path("/x/a.dll"),
        "delayed": False,
        "candidates": [{"path": "/x/a.dll", "rule": "PATH", "outcome": "taken", "reason": ""}],
    }
    assert described["jdk"]["major"] == 21
    assert (described["ok"], described["ran"], described["own_plugin"]) == (False, False, None)


def test_our_own_plugin_is_known_by_its_help_text(tmp_path):
    plugin = tmp_path / "hsdis.so"
    plugin.write_text("hsdis from hsdisctl")
    report = DoctorReport(plugin, (), loaded=plugin, instructions=7)
    assert plain(report_lines(report)) == (
        f"ok: the JVM printed 7 instructions with {plugin}\n{plugin}\n"
        "The plugin is hsdisctl's own.\n"
    )
    plugin.write_text("another")
    described = report_json(report)
    assert (described["jdk"], described["ran"], described["own_plugin"]) == (None, True, False)


def test_a_plugin_that_no_jvm_ran_is_ok_by_its_files_alone(tmp_path):
    plugin = tmp_path / "hsdis.so"
    plugin.write_text("another")
    assert plain(report_lines(DoctorReport(plugin, (), loaded=plugin))) == (
        f"ok: going by the files alone, {plugin} will load\n{plugin}\n"
    )


def test_a_jvm_that_printed_nothing_still_ran():
    described = report_json(DoctorReport(paper_jdk(), REPORT.findings, instructions=0))
    assert (described["ran"], described["instructions"]) == (True, 0)


def test_a_library_is_shown_where_it_is_found_with_the_rule_that_found_it():
    missing = Library("a.dll", False)
    passed_over = Candidate(SearchPath("/y", Path("/y"), "RPATH"), CandidateOutcome.TAKEN)
    usual = found("a.dll")
    later = Library("a.dll", False, LoadState.FOUND, usual.binary, (passed_over, *usual.candidates))
    report = DoctorReport(paper_jdk(), REPORT.findings, trees=(found("b.dll", missing, later),))
    assert plain(report_lines(report)).endswith(
        "  a.dll => not found\n  a.dll => /x/a.dll (PATH)\n"
    )
