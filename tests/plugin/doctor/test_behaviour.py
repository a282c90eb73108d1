"""What the doctor and the installer make of a JVM's answer. The answers are made up."""

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.paths import INSTALL_STATE
from hsdisctl.plugin.doctor import diagnosis, placement
from hsdisctl.plugin.doctor.diagnosis import diagnose, diagnose_library
from hsdisctl.plugin.doctor.findings import FindingId, Fixes, Installation
from hsdisctl.plugin.install import proof
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, TracedAttempt
from hsdisctl.plugin.probe.printed import PrintedCode
from tests.plugin.doctor.test_from_files import (
    GOOD,
    NAME,
    NEEDS_STONE,
    OLD,
    PLUGIN,
    STONE,
    TARGET,
    jdk_with,
)
from tests.support.paper_jdk import paper_jdk

WHOLE = PrintedCode(30, 100, 0, None)


def finished(printed=WHOLE, **more):
    return ProbeResult(ProbeEnding.FINISHED, printed=printed, **more)


def verdicts(report):
    return [(each.id, each.severity) for each in report.findings]


@pytest.fixture
def examine(tmp_path, monkeypatch):
    def examine(files, seen):
        monkeypatch.setattr(diagnosis, "observe", lambda jdk: seen)
        return diagnose(jdk_with(files, tmp_path))

    return examine


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (ProbeResult(ProbeEnding.HUNG), "The JVM hangs when"),
        (ProbeResult(ProbeEnding.CRASHED), "The JVM dies when"),
        (finished(PrintedCode(30, 200, 50, None)), "dropped 50 of the 200 bytes of code (25%)"),
        (finished(None), "should print assembly; the JVM, which has the last word, did print no"),
    ],
)
def test_the_finding_says_what_happened(seen, words, examine):
    (finding,) = examine({PLUGIN: GOOD}, seen).findings
    assert words in finding.message


def test_a_search_other_than_the_predicted_one_is_shown_in_its_place(examine):
    attempts = (TracedAttempt("/a/b.so", "no such file"), TracedAttempt("/c/d.so", None))
    report = examine({PLUGIN: GOOD}, finished(attempts=attempts, loaded="/c/d.so"))
    assert verdicts(report) == [("prediction-differs", "warning")]
    assert report.findings[0].evidence == ("JVM: /a/b.so: no such file", "JVM: /c/d.so: loaded")
    assert "is not the one predicted" in report.findings[0].message
    assert [each.outcome for each in report.attempts] == ["failed", "loaded"]
    assert (str(report.loaded), report.instructions) == ("/c/d.so", 30)


def test_short_names_above_the_last_two_are_no_other_search(examine, tmp_path):
    tried = {f"server/lib{NAME}": "absent", f"server/{NAME}": "absent", PLUGIN: None}
    attempts = tuple(TracedAttempt(f"/PROGRA~1/{name}", error) for name, error in tried.items())
    report = examine({PLUGIN: GOOD}, finished(attempts=attempts))
    assert (report.findings, report.loaded) == ((), tmp_path / PLUGIN)


def test_a_jvm_that_cannot_run_is_a_note(examine):
    report = examine({PLUGIN: GOOD}, ProbeResult(ProbeEnding.CANNOT_RUN, "it is foreign"))
    assert report.notes == (
        "The JVM was not run: it is foreign.",
        "The operating system's own libraries are assumed. --sysroot would check them.",
    )


def test_a_file_that_fails_is_only_a_warning_if_a_later_one_works(examine):
    report = examine({f"lib/server/{NAME}": "<html>", PLUGIN: GOOD}, finished())
    assert verdicts(report) == [("not-a-library", "warning")]
    assert [each.outcome for each in report.attempts] == ["absent", "failed", "loaded"]


@pytest.mark.parametrize(("files", "severity"), [({PLUGIN: GOOD}, "warning"), ({}, "error")])
def test_a_check_that_fails_does_not_stop_the_others(files, severity, tmp_path, monkeypatch):
    def _odd_files(case):
        raise OSError("no luck")

    monkeypatch.setattr(diagnosis, "_CHECKS", (_odd_files, placement.missing_plugin))
    report = diagnose(jdk_with(files, tmp_path), run=False)
    assert verdicts(report)[0] == ("check-failed", severity)
    assert report.findings[0].message == "The check for odd files could not finish: no luck"
    assert len(report.findings) == (1 if files else 2)


@pytest.mark.parametrize(("vm", "finding"), [("Zero", "no-jit"), ("OpenJ9", "openj9")])
def test_a_vm_without_use_for_the_plugin(vm, finding):
    report = diagnose(paper_jdk(vm=vm))
    assert (verdicts(report), report.installation) == ([(finding, "error")], None)


def test_the_old_entry_point_is_named_with_the_jdks_that_it_serves(tmp_path):
    report = diagnose(jdk_with({PLUGIN: OLD}, tmp_path), run=False)
    assert report.findings[0].evidence[-1] == "It has only the old entry point, for JDK 8 to 15."
    assert report.attempts[-1].detail == "it has no entry point"
    assert diagnose_library(tmp_path / PLUGIN).notes == (
        f"It is built for {TARGET}.",
        "Its entry points serve JDK 8 to 15.",
    )


def test_another_version_of_a_dependency_is_warned_of(tmp_path):
    files = {PLUGIN: NEEDS_STONE, "lib/libstone.so.5": STONE, "lib/librock.so.3": STONE}
    (finding,) = diagnose(jdk_with(files, tmp_path), run=False).findings
    assert finding.evidence[0] == f"needed by: {tmp_path / PLUGIN}"
    assert finding.evidence[-2].startswith(f"{tmp_path}/lib/libstone.so.5 is another major version")
    assert finding.evidence[-1] == f"libstone.so.4 has to go in {tmp_path}/lib."
    assert finding.fix == f"hsdisctl install {tmp_path}"


def test_a_broken_link_is_not_an_absent_plugin(tmp_path):
    jdk = jdk_with({}, tmp_path)
    jdk.plugin_path.symlink_to("gone")
    (finding,) = diagnose(jdk, run=False).findings
    assert (finding.id, finding.message) == ("not-a-library", f"{NAME} is a broken link to gone.")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"lib/hsdis.so": GOOD | {"target": "aarch64-linux"}},
            ["wrong-architecture"],
        ),
        ({f"lib/{INSTALL_STATE}/hsdis.so": GOOD}, ["not-installed"]),
        ({f"lib/{NAME}.NOTICE.txt": "text"}, ["not-installed"]),
        ({"lib/hsdis.so": GOOD, PLUGIN: GOOD}, []),
        ({f"lib/server/{NAME}": GOOD, PLUGIN: GOOD}, []),
        ({f"lib/server/{NAME}": GOOD, PLUGIN: OLD}, []),
    ],
)
def test_which_other_files_are_worth_a_finding(files, expected, tmp_path):
    assert [each.id for each in diagnose(jdk_with(files, tmp_path), run=False).findings] == expected


def test_a_fix_builds_for_a_lone_library_and_installs_for_a_jdk():
    def fix(jdk):
        fixes, llvm = Fixes(paper_jdk().target, jdk), Installation(recipe="llvm")
        return fixes.finding(FindingId.SHADOWED, "error", "", installation=llvm).fix

    assert fix(None) == "hsdisctl build --target x86_64-linux --recipe llvm"
    assert fix(paper_jdk()) == "hsdisctl install /jdk --recipe llvm"


@pytest.mark.parametrize(
    ("seen", "complaint"),
    [
        (ProbeResult(ProbeEnding.CRASHED, "boom"), "does not survive it"),
        (finished(None), "printed no assembly with it"),
        (finished(loaded=f"/jdk/lib/server/{NAME}"), "printed no assembly with it"),
    ],
)
def test_an_install_is_refused_unless_this_very_file_prints(seen, complaint, tmp_path, monkeypatch):
    jdk = jdk_with({PLUGIN: GOOD}, tmp_path)
    monkeypatch.setattr(proof, "observe", lambda *_: seen)
    with pytest.raises(HsdisctlError, match=complaint):
        proof.prove(jdk, jdk.plugin_path)


@pytest.mark.parametrize("loaded", [None, f"/PROGRA~1/{PLUGIN}"])
def test_an_install_is_proved_by_what_the_jvm_printed(loaded, tmp_path, monkeypatch):
    jdk = jdk_with({PLUGIN: GOOD}, tmp_path)
    monkeypatch.setattr(proof, "observe", lambda *_: finished(loaded=loaded))
    assert proof.prove(jdk, jdk.plugin_path) == proof.Proof(WHOLE)
