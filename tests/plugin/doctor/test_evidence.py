"""What each finding rests on and offers, with made-up accounts of what the JVM did."""

import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.plugin.doctor import diagnosis, load_problems, placement
from hsdisctl.plugin.doctor.diagnosis import diagnose, diagnose_library
from hsdisctl.plugin.doctor.findings import DoctorReport, Installation
from hsdisctl.plugin.doctor.survey import survey
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, TracedAttempt
from hsdisctl.plugin.probe.printed import PrintedCode
from hsdisctl.target import parse_target
from tests.lab.libraries import build
from tests.plugin.doctor.test_from_files import (
    CAUSES,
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
from tests.support.small_jdk import small_jdk

PRINTS = ProbeResult(ProbeEnding.FINISHED, printed=PrintedCode(30, 100, 0, None))
SILENT = ProbeResult(ProbeEnding.FINISHED, printed=PrintedCode(0, 0, 0, None))
FOREIGN = GOOD | {"target": "aarch64-linux"}


@pytest.fixture
def examine(tmp_path, monkeypatch):
    def report(files, seen=None, **options):
        monkeypatch.setattr(diagnosis, "observe", lambda jdk: seen)
        return diagnose(jdk_with(files, tmp_path / "jdk"), run=bool(seen), **options)

    return report


@pytest.fixture
def told(tmp_path):
    """A finding's message, evidence and fix, with paths from the test's folder."""
    return lambda x: [line.replace(f"{tmp_path}/", "") for line in (x.message, *x.evidence, x.fix)]


def levels(report):
    return [f"{each.severity} {each.id}" for each in report.findings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {PLUGIN: OLD},
            [
                (
                    f"{NAME} loads but does not export decode_instructions_virtual, and HotSpot "
                    f"looks no further."
                ),
                f"file: jdk/{PLUGIN}",
                "It has only the old entry point, for JDK 8 to 15.",
                "hsdisctl install jdk",
            ],
        ),
        (
            {"lib/hsdis.so": "<html>"},
            [
                f"hsdis.so has to be called {NAME}.",
                "found: jdk/lib/hsdis.so",
                f"HotSpot looks for: jdk/{PLUGIN}",
                "Besides, it is an HTML page.",
                "hsdisctl install jdk",
            ],
        ),
        (
            {"lib/hsdis.so": FOREIGN},
            [
                f"hsdis.so is for aarch64-linux, and this JDK is for {TARGET}.",
                "found: jdk/lib/hsdis.so",
                f"HotSpot looks for: jdk/{PLUGIN}",
                "hsdisctl install jdk",
            ],
        ),
        (
            {f"lib/{NAME.upper()}": GOOD},
            [
                f"{NAME.upper()} has to be called {NAME}.",
                f"found: jdk/lib/{NAME.upper()}",
                f"HotSpot looks for: jdk/{PLUGIN}",
                f"hsdisctl install jdk --from jdk/lib/{NAME.upper()}",
            ],
        ),
        (
            CAUSES["another major version"][0],
            [
                "The plugin was built for libstone.so.4, but that file is really libstone.so.5.",
                "file: jdk/lib/libstone.so.4",
                "hsdisctl install jdk",
            ],
        ),
    ],
)
def test_a_finding_in_full(files, expected, examine, told):
    finding = examine(files).findings[0]
    assert (finding.severity, told(finding)) == ("error", expected)


def test_a_missing_dependency_names_other_versions_and_where_it_was_sought(examine, told):
    others = dict.fromkeys(["lib/libstone.so.5", "lib/libother.so.6", "lib/libstone.so.3.1"], "")
    (finding,) = examine({PLUGIN: NEEDS_STONE} | others).findings
    _, *evidence, fix = told(finding)
    assert evidence[0] == f"needed by: jdk/{PLUGIN}"
    assert {line.partition(" ")[0] for line in evidence[1:-2]} == {"searched:"}
    assert evidence[-2] == (
        "jdk/lib/libstone.so.5 is another major version: a link to it may load, and print garbage."
    )
    assert evidence[-1].startswith("libstone.so.4 has to go in jdk/lib")
    assert (fix, finding.installation) == ("hsdisctl install jdk", Installation())


@pytest.mark.parametrize(("folder", "travels"), [("bin/server", True), ("lib", False)])
def test_fix_takes_along_a_dependency_that_lies_beside_the_plugin(folder, travels, tmp_path, told):
    jdk = small_jdk(tmp_path / "jdk", target := "aarch64-windows")
    imports = {"LLVM-C.dll": ["LLVMCreateDisasm"]}
    plugin = build(jdk.home / "bin/server/hsdis-aarch64.dll", target, imports=imports, **GOOD)
    (jdk.home / folder).mkdir(exist_ok=True)
    (jdk.home / folder / "llvm-c.dll").touch()
    (finding,) = diagnose(jdk, run=False).findings
    assert told(finding)[-3:] == [
        f"It lies nearby, at jdk/{folder}/llvm-c.dll, where the loader does not look.",
        "LLVM-C.dll has to go in jdk/bin.",
        f"cp jdk/{folder}/llvm-c.dll jdk/bin/LLVM-C.dll",
    ]
    assert finding.installation == Installation(plugin if travels else None)


def test_a_broken_link(tmp_path, told):
    jdk = jdk_with({}, tmp_path / "jdk")
    jdk.plugin_path.symlink_to("gone")
    assert told(diagnose(jdk, run=False).findings[0])[:2] == [
        f"{NAME} is a broken link to gone.",
        f"file: jdk/{PLUGIN}",
    ]
    assert list(survey([jdk])) == ["broken"]


@pytest.mark.parametrize(
    ("files", "seen", "expected"),
    [
        ({f"lib/server/{NAME}": FOREIGN, PLUGIN: GOOD}, None, ["warning wrong-architecture"]),
        ({PLUGIN: GOOD, "lib/hsdis.so": GOOD}, None, []),
        ({f"lib/server/{NAME}": GOOD, PLUGIN: GOOD}, None, []),
        ({f"lib/server/{NAME}": GOOD, PLUGIN: OLD}, None, []),
        (
            {f"lib/server/{NAME}": OLD, PLUGIN: GOOD},
            None,
            ["error missing-entry-point", "error shadowed"],
        ),
        ({PLUGIN: OLD}, PRINTS, ["warning prediction-differs"]),
        ({}, PRINTS, ["warning prediction-differs"]),
        ({}, SILENT, ["error not-installed"]),
        ({}, replace(SILENT, loaded="/elsewhere"), []),
        (
            {PLUGIN: GOOD | {"execstack": True}},
            SILENT,
            ["error prediction-differs", "warning executable-stack"],
        ),
    ],
)
def test_the_jvm_and_the_file_that_loads_decide_how_grave_it_is(files, seen, expected, examine):
    assert levels(examine(files, seen)) == expected


@pytest.mark.parametrize(
    ("seen", "message", "evidence"),
    [
        (
            ProbeResult(ProbeEnding.HUNG, "it took long"),
            "The JVM hangs when",
            ("With the plugin, it took long.",),
        ),
        (
            ProbeResult(ProbeEnding.CRASHED, "it crashed"),
            "The JVM dies when",
            ("With the plugin, it crashed.",),
        ),
        (
            replace(PRINTS, printed=PrintedCode(9, 80, 20, None)),
            "The plugin silently dropped 20 of the 80 bytes of code (25%)",
            (),
        ),
        (
            SILENT,
            (
                "The files say that this JDK should print assembly; the JVM, which has the last "
                "word, did print no"
            ),
            (),
        ),
    ],
)
def test_what_the_jvm_did_is_quoted(seen, message, evidence, examine):
    (finding,) = examine({PLUGIN: GOOD}, seen).findings
    assert (finding.message[: len(message)], finding.evidence) == (message, evidence)


def test_the_jvms_own_search_replaces_the_predicted_one(examine):
    attempts = TracedAttempt("/a/b.so", "no such file"), TracedAttempt("/c/d.so", None)
    report = examine({PLUGIN: GOOD}, replace(PRINTS, attempts=attempts, loaded="/c/d.so"))
    assert [(x.path, x.outcome, x.detail) for x in report.attempts] == [
        ("/a/b.so", "failed", "no such file"),
        ("/c/d.so", "loaded", ""),
    ]
    (finding,) = report.findings
    assert finding.message.startswith("The JVM's own search")
    assert finding.evidence == ("JVM: /a/b.so: no such file", "JVM: /c/d.so: loaded")
    assert (report.loaded.as_posix(), report.instructions, report.is_own_plugin) == (
        "/c/d.so",
        30,
        None,
    )


def test_only_the_last_two_names_of_an_attempt_are_compared(examine, tmp_path):
    tried = {f"server/lib{NAME}": "absent", f"server/{NAME}": "absent", PLUGIN: None}
    attempts = tuple(TracedAttempt(f"C:/SHORT~1/{name}", error) for name, error in tried.items())
    report = examine({PLUGIN: GOOD}, replace(PRINTS, attempts=attempts))
    assert (report.findings, report.loaded, report.is_own_plugin) == (
        (),
        tmp_path / "jdk" / PLUGIN,
        False,
    )
    assert [tree.path for tree in report.trees] == [report.loaded]


def test_each_attempt_says_what_became_of_it(examine):
    _, foreign, old = examine({f"lib/server/{NAME}": FOREIGN, PLUGIN: OLD}).attempts
    assert (foreign.outcome, "aarch64" in foreign.detail) == ("failed", True)
    assert (old.outcome, old.detail) == ("loaded", "it has no entry point")


def test_a_bare_name_is_searched_for(examine, tmp_path):
    bare = examine({}).attempts[-1]
    assert (bare.path, bare.outcome, bare.detail[:10]) == (NAME, "absent", "searched: ")
    assert (
        examine({f"bin/{NAME}": GOOD})
        .attempts[-1]
        .detail.startswith(f"{tmp_path}/jdk/bin/{NAME} (")
    )


def test_notes_say_what_was_not_checked(examine, tmp_path, monkeypatch):
    cannot = ProbeResult(ProbeEnding.CANNOT_RUN, "it is foreign")
    assumed = "The operating system's own libraries are assumed. --sysroot would check them."
    assert examine({PLUGIN: GOOD}, cannot).notes == ("The JVM was not run: it is foreign.", assumed)
    assert examine({}, PRINTS).notes == (assumed,)
    rooted = examine({}, PRINTS, sysroot=tmp_path)
    assert (rooted.notes, rooted.instructions) == ((), None)
    monkeypatch.setattr(diagnosis, "host", lambda: parse_target(TARGET))
    assert examine({}, cannot).findings[0].message == "This JDK does not start: it is foreign."
    assert examine({}, PRINTS).ok


@pytest.mark.parametrize(("files", "severity"), [({PLUGIN: GOOD}, "warning"), ({}, "error")])
def test_a_check_that_breaks_is_a_finding(files, severity, examine, monkeypatch):
    def _odd_files(case):
        raise OSError("no luck")

    monkeypatch.setattr(diagnosis, "_CHECKS", (_odd_files,))
    (finding,) = examine(files).findings
    assert (finding.severity, finding.message) == (
        severity,
        "The check for odd files could not finish: no luck",
    )


def test_a_plugin_that_we_installed_may_hide_another(tmp_path):
    jdk = jdk_with({PLUGIN: GOOD, f"bin/{NAME}": {"exports": [*GOOD["exports"], "f"]}}, tmp_path)
    assert levels(diagnose(jdk, run=False)) == ["warning shadowed"]
    (tmp_path / "lib" / paths.INSTALL_STATE).mkdir()
    shutil.copy(jdk.plugin_path, tmp_path / "lib" / paths.INSTALL_STATE)
    assert diagnose(jdk, run=False).findings == ()
    assert list(survey([jdk])) == ["other-plugin"]
    assert tmp_path / "lib" / paths.INSTALL_STATE not in placement.nearby_folders(jdk)


@pytest.mark.parametrize(
    ("place", "options", "expected"),
    [
        ("path", GOOD, "library-path"),
        ("path", OLD, "broken"),
    ],
)
def test_a_plugin_on_the_library_path(place, options, expected, tmp_path, monkeypatch):
    jdk = small_jdk(tmp_path / "jdk", "x86_64-linux")
    build(tmp_path / place / "hsdis-amd64.so", "x86_64-linux", **options)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / place))
    assert list(survey([jdk, paper_jdk(vm="Zero"), paper_jdk("11")])) == [
        expected,
        "unsupported",
        "broken",
    ]


@pytest.mark.parametrize(
    ("options", "found"), [(GOOD, "wrong-directory"), (FOREIGN, "not-installed")]
)
def test_a_plugin_in_the_working_directory_is_never_adopted(options, found, tmp_path, monkeypatch):
    jdk = small_jdk(tmp_path / "jdk", "x86_64-linux")
    build(tmp_path / "hsdis-amd64.so", **{"target": "x86_64-linux"} | options)
    monkeypatch.chdir(tmp_path)
    report = diagnose(jdk, run=False)
    assert ([x.id for x in report.findings], report.installation) == ([found], Installation())


@pytest.mark.parametrize(
    ("version", "variable", "value", "content", "warns"),
    [
        ("25", "JDK_JAVA_OPTIONS", "-XX:+UseAPX", b"Capstone", True),
        ("21", "JDK_JAVA_OPTIONS", "-XX:+UseAPX", b"Capstone", False),
        ("25", "JDK_JAVA_OPTIONS", "-XX:-UseAPX", b"Capstone", False),
        ("25", "JAVA_NOTES", "-XX:+UseAPX", b"Capstone", False),
        ("25", "MY_OPTIONS", "-XX:+UseAPX", b"Capstone", False),
        ("25", "JDK_JAVA_OPTIONS", "-XX:+UseAPX", b"LLVM", False),
    ],
)
def test_capstone_cannot_read_apx(
    version, variable, value, content, warns, tmp_path, monkeypatch, told
):
    jdk = small_jdk(tmp_path / "jdk", "x86_64-linux", version)
    jdk.plugin_path.write_bytes(
        build(tmp_path / "made", "x86_64-linux", **GOOD).read_bytes() + content
    )
    monkeypatch.setenv(variable, value)
    expected = [
        f"{variable} turns on APX instructions, which Capstone cannot read.",
        "hsdisctl install jdk --recipe llvm",
    ]
    assert list(map(told, diagnose(jdk, run=False).findings)) == [expected] * warns


def test_capstone_4_is_known_to_drop_instructions(examine):
    needs = GOOD | {"imports": {"libcapstone.so.4": ["&f"]}}
    assert levels(examine({PLUGIN: needs})) == ["error missing-dependency"]
    (finding,) = examine({"lib/libcapstone.so.4": STONE}).findings
    assert (finding.severity, finding.message[:33]) == (
        "warning",
        "The plugin uses libcapstone.so.4,",
    )


def test_a_vm_without_hsdis_has_only_its_page():
    assert diagnose(paper_jdk(vm="Zero")).findings[0].fix == "hsdisctl explain no-jit"


def test_a_lone_library_in_full(tmp_path, told):
    report = diagnose_library(path := build(tmp_path / "old.so", TARGET, **OLD))
    assert report.notes == (f"It is built for {TARGET}.", "Its entry points serve JDK 8 to 15.")
    assert [told(x)[-1] for x in report.findings] == [
        f"hsdisctl build --target {TARGET}",
        f"cp old.so {NAME}",
    ]
    assert (report.loaded, [tree.path for tree in report.trees]) == (path, [path])
    other = diagnose_library(build(tmp_path / "other.so", TARGET, **STONE))
    assert (levels(other), len(other.notes), other.findings[0].evidence[1:]) == (
        ["error missing-entry-point"],
        1,
        (),
    )
    assert diagnose_library(build(tmp_path / NAME, TARGET, **NEEDS_STONE)).loaded is None


def test_a_bare_name_says_nothing_of_whose_plugin_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (plugin := tmp_path / NAME).write_text("hsdis from hsdisctl")
    own = [
        DoctorReport(plugin, (), loaded=x).is_own_plugin
        for x in (plugin, plugin.relative_to(tmp_path), None)
    ]
    assert own == [True, None, None]


def test_a_missing_dependency_never_goes_in_a_system_folder(tmp_path):
    def tried(folder, is_system=False):
        place = SimpleNamespace(path=folder / "a.so", is_system=is_system)
        return SimpleNamespace(place=place)

    (own := tmp_path / "own").mkdir()
    problem = SimpleNamespace(
        candidates=[tried(tmp_path, True), tried(tmp_path / "gone"), tried(own)]
    )
    assert load_problems._destination(problem, tmp_path) == own / "a.so"
    assert load_problems._destination(problem, tmp_path / "gone") == tmp_path / "gone/a.so"


def test_another_major_version_only_warns_if_the_load_fails_anyway():
    library = SimpleNamespace(name="a.so.4", path="a", binary=SimpleNamespace(soname="a.so.5"))
    tree = SimpleNamespace(walk=lambda: [(0, library), (1, library)])
    load = SimpleNamespace(problems=(), succeeds=False, library=tree)
    fixes = SimpleNamespace(finding=lambda id_, severity, *_: severity)
    assert list(load_problems.load_findings(load, fixes, "error")) == ["warning"]
