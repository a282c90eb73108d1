"""The findings that a made-up account of one load gives."""

from pathlib import Path

import pytest

from hsdisctl.jdk.manifest import row_for
from hsdisctl.native.loader.results import Library
from hsdisctl.plugin.doctor.findings import Fixes, Installation
from hsdisctl.plugin.doctor.load_problems import load_findings, missing_entry_point
from tests.plugin.support import binary, candidate, found, problem, put
from tests.support.paper_jdk import paper_jdk

ALONE = Fixes(paper_jdk().target, None)
OTHER_VERSION = "is another major version: a link to it may load, and print garbage."


def only_finding(plugin, trouble, jdk=None):
    (finding,) = load_findings(found(plugin, trouble), Fixes(ALONE.target, jdk), "error")
    return finding


def test_a_quarantined_file_is_cleared_by_hand():
    finding = only_finding("/p", problem("quarantined", path=Path("/a.dylib")))
    assert finding.fix == "xattr -d com.apple.quarantine /a.dylib"
    assert finding.evidence == ("file: /a.dylib",)


def test_the_evidence_has_the_file_who_needs_it_each_place_and_when_the_jvm_dies():
    places = candidate("/x", reason="is for x86"), candidate("/y")
    facts = {"path": Path("/a"), "needed_by": Path("/p"), "candidates": places}
    assert only_finding("/p", problem("missing-symbol", "first-call", **facts)).evidence == (
        "file: /a",
        "needed by: /p",
        "searched: /x (rule) is for x86",
        "searched: /y (rule)",
        "The library loads, and the JVM dies when it first needs what is missing.",
    )


def test_the_search_for_the_plugin_itself_is_not_repeated_as_evidence():
    assert only_finding("/p", problem("wrong-libc", candidates=(candidate("/x"),))).evidence == ()


def test_a_missing_library_is_known_by_its_base_name_and_has_a_supplier(tmp_path):
    copy = put(tmp_path / "libLLVM.dylib")
    missing = problem("missing-dependency", name="@rpath/libLLVM.dylib", supplier="LLVM")
    finding = only_finding(tmp_path / "p", missing)
    assert finding.evidence == (
        "libLLVM.dylib comes from LLVM.",
        f"It lies nearby, at {copy}, where the loader does not look.",
    )
    assert finding.fix == "hsdisctl build --target x86_64-linux"


def test_nearby_is_first_beside_the_plugin_then_beside_its_library_then_in_the_jdk(tmp_path):
    jdk = paper_jdk(home=tmp_path / "jdk")
    missing = problem("missing-dependency", name="a.so", needed_by=tmp_path / "library/b.so")
    for folder in ("jdk/lib", "library", "plugin"):
        copy = put(tmp_path / folder / "a.so")
        finding = only_finding(tmp_path / "plugin/p", missing, jdk)
        assert finding.evidence[-1].startswith(f"It lies nearby, at {copy},")


@pytest.mark.parametrize(
    ("wanted", "present", "is_another"),
    [
        ("libA.4.dylib", "libA.5.dylib", True),
        ("liba.so.4", "liba.so.5", True),
        ("liba.so.4", "liba.so.4", False),
        ("liba.so.4", "libb.so.5", False),
        ("liba.so", "liba.so.5", False),
    ],
)
def test_another_major_version_where_the_loader_looked(wanted, present, is_another, tmp_path):
    other = put(tmp_path / "searched" / present)
    places = (candidate(tmp_path / "searched" / wanted),)
    missing = problem("missing-dependency", name=wanted, candidates=places)
    evidence = only_finding(tmp_path / "p", missing).evidence
    assert evidence == (f"{other} {OTHER_VERSION}",) * is_another


@pytest.mark.parametrize(
    ("beside", "searched", "travels"),
    [("jdk/lib/server", "lib", True), ("outside", "lib", False), ("jdk/lib/server", "bin", False)],
)
def test_fix_moves_a_library_only_from_the_jdk_to_its_dependency_folder(
    beside, searched, travels, tmp_path
):
    jdk, copy = paper_jdk(home=tmp_path / "jdk"), put(tmp_path / beside / "a.so")
    (jdk.home / searched).mkdir(parents=True, exist_ok=True)
    places = (candidate(jdk.home / searched / "a.so"),)
    plugin = copy.with_name("p")
    finding = only_finding(
        plugin, problem("missing-dependency", name="a.so", candidates=places), jdk
    )
    assert finding.fix == f"cp {copy} {jdk.home / searched}/a.so"
    assert finding.installation == Installation(plugin if travels else None)


@pytest.mark.parametrize(
    ("asked", "soname", "count"),
    [
        ("/opt/liba.4.dylib", "@rpath/liba.5.dylib", 1),
        ("liba.so.4", "liba.so.4.1", 0),
        ("liba.so.4", "libb.so.5", 0),
        ("liba.so", "liba.so.5", 0),
        ("liba.so.4", None, 0),
    ],
)
def test_a_mismatch_is_the_same_library_in_another_major_version(asked, soname, count):
    load = found("/p", needs=[Library(asked, False, binary=binary(soname=soname))])
    findings = load_findings(load, ALONE, "warning")
    assert [(x.id, x.severity) for x in findings] == [("mismatched-dependency", "error")] * count


def test_the_entry_point_that_is_missed_is_the_one_that_the_jdk_prefers():
    finding = missing_entry_point(found("/p", exports=()), ALONE, row_for((11,)))
    assert finding.message.startswith("p loads but does not export decode_instructions_virtual,")


def test_the_dependency_folder_is_preferred_under_any_of_its_names(tmp_path):
    jdk = paper_jdk(home=tmp_path)
    plugin, copy = tmp_path / "lib/server/p", put(tmp_path / "lib/server/a.so")
    (tmp_path / "bin").mkdir()
    places = candidate(tmp_path / "bin/a.so"), candidate(tmp_path / "bin/../lib/a.so")
    missing = problem("missing-dependency", name="a.so", candidates=places)
    finding = only_finding(plugin, missing, jdk)
    assert finding.fix == f"cp {copy} {tmp_path}/bin/../lib/a.so"
    assert finding.installation == Installation(plugin)
