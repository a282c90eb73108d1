"""How a made-up prediction and a made-up answer of the JVM add up to a report."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.native.loader import search
from hsdisctl.native.loader.results import Library
from hsdisctl.plugin.doctor import diagnosis
from hsdisctl.plugin.doctor.case import Case
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, TracedAttempt
from hsdisctl.plugin.probe.printed import PrintedCode
from hsdisctl.target import host
from tests.plugin.doctor.test_evidence import PRINTS, SILENT, levels
from tests.plugin.support import (
    HERE,
    binary,
    candidate,
    ending_at_the_plugin,
    finding_nothing,
    found,
    not_found,
    predicted,
    problem,
    put,
)
from tests.support.paper_jdk import paper_jdk

CRASHED = ProbeResult(ProbeEnding.CRASHED, "it crashed")
CANNOT_RUN = ProbeResult(ProbeEnding.CANNOT_RUN, "it cannot")


@pytest.fixture
def jdk(tmp_path):
    return paper_jdk(home=tmp_path)


@pytest.fixture
def examine(monkeypatch):
    def report(prediction, seen=None):
        monkeypatch.setattr(diagnosis, "predict", lambda *_: prediction)
        monkeypatch.setattr(diagnosis, "observe", lambda _: seen)
        return diagnosis.diagnose(prediction.jdk, run=bool(seen))

    return report


@pytest.mark.parametrize(("seen", "level"), [(None, "error"), (PRINTS, "warning")])
def test_an_unbound_symbol_is_harmless_only_once_the_jvm_has_printed(seen, level, jdk, examine):
    load = found(jdk.plugin_path, problem("missing-symbol", "first-call"))
    assert levels(examine(ending_at_the_plugin(jdk, load), seen)) == [f"{level} missing-symbol"]


def test_the_cause_of_a_crash_leads_the_crash(jdk, examine):
    load = found(jdk.plugin_path, problem("missing-symbol", "first-call"))
    report = examine(ending_at_the_plugin(jdk, load), CRASHED)
    assert levels(report) == ["error missing-symbol", "error crashes-jvm"]


def test_a_jvm_that_crashed_leaves_the_last_word_to_the_files(jdk):
    predictions = ending_at_the_plugin(jdk), finding_nothing(jdk)
    assert [Case(each, CRASHED).works for each in predictions] == [True, False]


def test_a_listing_cut_short_by_a_crash_is_not_judged(jdk, examine):
    seen = replace(CRASHED, printed=PrintedCode(9, 80, 20, "b .+8"))
    assert levels(examine(ending_at_the_plugin(jdk), seen)) == ["error crashes-jvm"]


def test_a_listing_can_have_both_faults(jdk, examine):
    seen = replace(PRINTS, printed=PrintedCode(9, 80, 20, "b .+8"))
    report = examine(ending_at_the_plugin(jdk), seen)
    assert levels(report) == ["error incomplete-output", "warning relative-targets"]
    assert report.findings[1].evidence == ("for example: b .+8",)


@pytest.mark.parametrize(
    ("name", "seen", "expected"),
    [
        ("@rpath/libcapstone.4.dylib", PRINTS, ["warning incomplete-output"]),
        ("libcapstone.so.5", PRINTS, []),
        ("libcapstone.so.4", SILENT, ["error prediction-differs"]),
    ],
)
def test_capstone_4_is_named_only_in_a_plugin_that_works(name, seen, expected, jdk, examine):
    load = found(put(jdk.plugin_path), needs=[Library(name, False)])
    assert levels(examine(ending_at_the_plugin(jdk, load), seen)) == expected


@pytest.mark.parametrize(
    ("target", "seen", "expected"),
    [
        ("x86_64-linux", None, [("warning", "_JAVA_OPTIONS")]),
        ("aarch64-linux", None, []),
        ("x86_64-linux", SILENT, [("error", "The")]),
    ],
)
def test_apx_matters_only_to_a_working_plugin_on_x86(target, seen, expected, tmp_path, examine):
    jdk = paper_jdk("25", target, tmp_path)
    put(jdk.plugin_path, "capstone")
    asking = dict.fromkeys(["_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"], "-Xss1m -XX:+UseAPX")
    report = examine(ending_at_the_plugin(jdk, machine=replace(HERE, environment=asking)), seen)
    assert [(each.severity, each.message.split()[0]) for each in report.findings] == expected


@pytest.mark.parametrize(("seen", "count"), [(None, 1), (CANNOT_RUN, 1), (PRINTS, 0)])
def test_what_would_stop_java_itself_is_said_unless_it_ran(seen, count, jdk, examine):
    startup = problem("missing-symbol", "first-call"), problem("missing-dependency")
    report = examine(ending_at_the_plugin(jdk, startup=startup), seen)
    expected = ("broken-jdk", "warning", "java itself may not start: It is missing-dependency.")
    assert [(x.id, x.severity, x.message) for x in report.findings] == [expected] * count


@pytest.mark.parametrize(
    ("has_launcher", "expected"),
    [(True, ["error broken-jdk", "error not-installed"]), (False, ["error not-installed"])],
)
def test_only_a_jdk_with_a_launcher_can_fail_to_start(has_launcher, expected, tmp_path, examine):
    jdk = paper_jdk(target=str(host()), home=tmp_path)
    if has_launcher:
        put(jdk.java)
    assert levels(examine(finding_nothing(jdk), CANNOT_RUN)) == expected


def test_an_absent_path_gives_its_last_reason_and_a_bare_name_each_rule_once(jdk, examine):
    path = not_found(candidate("/a", reason="first"), candidate("/b", reason="last"))
    bare = not_found(*(candidate(f"/{n}", rule=rule) for n, rule in enumerate("BAB")))
    report = examine(predicted(jdk, path, path, path, bare))
    assert [each.detail for each in report.attempts] == ["last"] * 3 + ["searched: B, A"]
    assert (report.loaded, report.trees) == (None, ())


def test_a_load_names_the_place_taken_and_a_failure_its_first_problem(jdk, examine):
    failed = found("/a.so", problem("wrong-libc"), problem("unsigned"))
    loaded = found("/c.so", exports=(), passed=[candidate("/b.so")])
    assert [each.detail for each in examine(predicted(jdk, failed, loaded)).attempts] == [
        "It is wrong-libc.",
        "/c.so (rule); it has no entry point",
    ]


def test_a_file_that_is_met_twice_has_one_tree(jdk, examine):
    failed = found("/a.so", problem("wrong-libc"))
    report = examine(predicted(jdk, failed, failed, found("/b.so")))
    assert [tree.path for tree in report.trees] == [Path("/a.so"), Path("/b.so")]


def test_the_same_places_with_another_outcome_are_another_search(jdk, examine):
    attempts = tuple(TracedAttempt(str(each), "denied") for each in jdk.search_order()[:3])
    report = examine(ending_at_the_plugin(jdk), replace(SILENT, attempts=attempts))
    assert (report.loaded, [each.outcome for each in report.attempts]) == (None, ["failed"] * 3)


def test_the_same_names_in_other_folders_are_another_search(jdk, examine):
    names = [each.name for each in jdk.search_order()[:3]]
    attempts = tuple(map(TracedAttempt, [f"/other/{x}" for x in names], ["no", "no", None]))
    report = examine(ending_at_the_plugin(jdk), replace(PRINTS, attempts=attempts))
    assert levels(report) == ["warning prediction-differs"]


def test_a_lone_file_that_is_no_library_is_an_error(tmp_path):
    report = diagnosis.diagnose_library(put(tmp_path / "hsdis.so", "<html>"))
    assert (levels(report), report.loaded) == (["error not-a-library"], None)


def test_a_link_farm_is_told_to_install_for_the_user(jdk, examine):
    farm = replace(jdk, jvm_libraries=paper_jdk().jvm_libraries)
    assert examine(finding_nothing(farm)).findings[0].fix == f"hsdisctl install {jdk.home} --user"


def test_a_plugin_that_was_loaded_already_names_no_place(jdk, examine):
    load = found(jdk.plugin_path)
    load.library.candidates = ()
    prediction = predicted(jdk, load)
    assert (examine(prediction).attempts[0].detail, prediction.last_file) == ("", None)


def test_a_lone_program_is_not_said_to_lack_an_entry_point(tmp_path, monkeypatch):
    program = binary(put(tmp_path / "a.exe"), is_library=False, format="pe", system="windows")
    for reader in (diagnosis, search):
        monkeypatch.setattr(reader, "read_binary", lambda *_: program)
    report = diagnosis.diagnose_library(program.path)
    assert (levels(report), report.trees) == (["error not-a-library"], ())


def test_a_plugin_that_only_the_jvm_found_is_not_judged_for_apx(tmp_path, examine):
    machine = replace(HERE, environment={"_JAVA_OPTIONS": "-XX:+UseAPX"})
    report = examine(finding_nothing(paper_jdk("25", home=tmp_path), machine=machine), PRINTS)
    assert levels(report) == ["warning prediction-differs"]
