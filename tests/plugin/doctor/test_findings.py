"""Each cause, set up in a real JDK. The JVM confirms every verdict that comes from the files.

Tests that reproduce a public report give its address.
"""

import json
import os
import resource
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsdisctl.jdk.identify import identify
from hsdisctl.plugin.doctor import placement
from hsdisctl.plugin.doctor.diagnosis import diagnose, diagnose_library
from hsdisctl.plugin.doctor.findings import FindingId
from hsdisctl.plugin.probe import observation
from tests.lab import jvms, plugins
from tests.lab.libraries import build
from tests.lab.plugins import ENTRY
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot

pytestmark = pytest.mark.lab
NAME = "hsdis-amd64.so"
PRINT_ONE = 'event(events, "insn", start); print(stream, "nop"); event(events, "/insn", start + 1);'


@pytest.fixture
def home(tmp_path):
    return jvms.copy_jdk(jvms.linux_jdk(21), tmp_path / "jdk")


@pytest.fixture
def doctor(hsdisctl):
    def examine(subject, *options, **settings):
        result = hsdisctl("doctor", subject, "--json", *options, status=None, **settings)
        report = json.loads(result.stdout)
        assert result.returncode == (0 if report["ok"] else 1)
        report["ids"] = [finding["id"] for finding in report["findings"]]
        return report

    return examine


def copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, destination)


def needing(home, library, symbols=("used",), **options):
    return build(home / "lib" / NAME, exports=[ENTRY], imports={library: symbols}, **options)


def lacking_symbol(home, symbol, offered="other"):
    build(home / "lib/libdecoder.so", exports=[offered], soname="libdecoder.so")
    needing(home, "libdecoder.so", [symbol])


def shadowing(home, good):
    build(home / "lib/server" / NAME, exports=["decode_instructions"])
    copy(good, home / "lib" / NAME)


CAUSES = {
    # https://github.com/docker-library/openjdk/issues/528
    "absent": (lambda home, good: None, ["not-installed"]),
    # https://github.com/chriswhocodes/jitwatch/issues/341
    "no CPU in the name": (
        lambda home, good: copy(good, home / "lib/hsdis.so"),
        ["wrong-name"],
    ),
    "a version after the name": (
        lambda home, good: copy(good, home / f"lib/{NAME}.1"),
        ["wrong-name"],
    ),
    "a browser's second download": (
        lambda home, good: copy(good, home / "lib/server/hsdis-amd64 (1).so"),
        ["wrong-name"],
    ),
    # https://github.com/openjdk/jdk/pull/1920
    "JDK 8's folder": (
        lambda home, good: copy(good, home / "lib/amd64" / NAME),
        ["wrong-directory"],
    ),
    "JDK 8's folder under jre": (
        lambda home, good: copy(good, home / "jre/lib/amd64/server" / NAME),
        ["wrong-directory"],
    ),
    "a broken link": (lambda home, _: (home / "lib" / NAME).symlink_to("gone"), ["not-a-library"]),
    "a link to itself": (lambda home, _: (home / "lib" / NAME).symlink_to(NAME), ["not-a-library"]),
    "a folder": (lambda home, _: (home / "lib" / NAME).mkdir(), ["not-a-library"]),
    "a web page": (
        lambda home, _: (home / "lib" / NAME).write_text("<!DOCTYPE html><title>404</title>"),
        ["not-a-library"],
    ),
    # https://github.com/liuzhengyang/hsdis/issues/3
    "another CPU": (
        lambda home, _: build(home / "lib" / NAME, "aarch64-linux", exports=[ENTRY]),
        ["wrong-architecture"],
    ),
    "another CPU's name": (
        lambda home, _: build(home / "lib/hsdis-i386.so", "x86-linux", exports=[ENTRY]),
        ["wrong-architecture"],
    ),
    "musl": (
        lambda home, _: build(home / "lib" / NAME, "x86_64-linux-musl", exports=[ENTRY]),
        ["wrong-libc"],
    ),
    "no decoder": (lambda home, _: needing(home, "libLLVM.so.99"), ["missing-dependency"]),
    "a newer version": (lambda home, _: lacking_symbol(home, "f@V2", "f@V1"), ["missing-symbol"]),
    "no such data": (lambda home, _: lacking_symbol(home, "&table"), ["missing-symbol"]),
    "hidden by a useless one": (shadowing, ["missing-entry-point", "shadowed"]),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_names_the_cause_and_fixes_it(cause, home, host_plugin, doctor, hsdisctl):
    set_up, expected = CAUSES[cause]
    set_up(home, host_plugin)
    before = snapshot(home)
    static, asked = doctor(home, "--no-run"), doctor(home)
    assert static["ids"] == asked["ids"] == expected
    assert static["attempts"] == asked["attempts"]
    assert (static["ok"], static["ran"], asked["ran"]) == (False, False, True)
    assert not has_assembly(print_hashcode(home))
    assert snapshot(home) == before

    assert "would place" in hsdisctl("doctor", home, "--fix").stdout
    assert has_assembly(print_hashcode(home))
    hsdisctl("uninstall", home)
    assert snapshot(home) == before


@pytest.mark.parametrize("version", [11, 17, 21, 25])
@pytest.mark.parametrize("place", ["lib/server/lib", "lib/server/", "lib/", "bin/", "elsewhere/"])
def test_attempts_equal_the_jvms_own_trace(version, place, host_plugin, doctor, tmp_path):
    home = jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "jdk")
    (home / f"lib/server/lib{NAME}").write_text("skipped, unless replaced")
    plugin = copy(host_plugin, home / f"{place}{NAME}")
    report = doctor(home, "--no-run")
    trace = print_hashcode(home, "-Xlog:os")
    lines = [line.partition("load of ")[2] for line in trace.splitlines() if NAME in line]
    outcomes = [line for line in lines if " failed" in line or " was successful" in line]
    assert [(each["path"], each["outcome"] == "loaded") for each in report["attempts"]] == [
        (line.split()[0], "was successful" in line) for line in outcomes
    ]
    assert report["loaded"] == (str(plugin) if has_assembly(trace) else None)


def test_a_plugin_on_the_library_path_counts(home, host_plugin, doctor):
    # https://github.com/chriswhocodes/jitwatch/issues/327
    report = doctor(home, env={"LD_LIBRARY_PATH": host_plugin.parent})
    assert (report["ok"], report["loaded"], report["ids"]) == (True, str(host_plugin), [])


@pytest.mark.parametrize(("version", "works"), [(8, True), (11, True), (17, False), (25, False)])
def test_fcml_serves_only_old_jdks(version, works, host_plugin, doctor, tmp_path):
    # https://github.com/chriswhocodes/jitwatch/issues/355
    plugin, decoder = plugins.fcml()
    copy(plugin, tmp_path / NAME)
    copy(decoder, tmp_path / decoder.name)
    both = {"LD_LIBRARY_PATH": f"{tmp_path}:{host_plugin.parent}"}
    report = doctor(jvms.linux_jdk(version), env=both)
    assert (report["ok"], report["loaded"]) == (works, str(tmp_path / NAME))
    if not works:
        assert report["ids"] == ["missing-entry-point", "shadowed"]
        assert "for JDK 8 to 15" in " ".join(report["findings"][0]["evidence"])


def test_a_dependency_beside_the_plugin_is_told_where_to_go(home, doctor):
    build(home / "lib/server" / NAME, exports=[ENTRY], imports={"libdecoder.so.1": ["used"]})
    build(home / "lib/amd64/libdecoder.so.1", exports=["used"])
    finding = doctor(home)["findings"][0]
    assert "lies nearby" in " ".join(finding["evidence"])
    os.system(finding["fix"])
    assert doctor(home, "--no-run")["ok"]


def test_fix_does_what_it_advises_for_a_jdk_made_of_links(home, doctor, host_plugin, tmp_path):
    farm, own = tmp_path / "farm", {"HSDISCTL_HOME": tmp_path / "home"}
    shutil.copytree(home, farm, copy_function=os.symlink)
    shutil.copytree(host_plugin.parent, tmp_path / "home/store" / host_plugin.parent.name)
    before = snapshot(home)
    assert "--user" in doctor(farm, env=own)["findings"][0]["fix"]
    assert "hsdisctl run" in doctor(farm, "--fix", env=own)["findings"][0]["evidence"][0]
    assert (tmp_path / "home/plugins/x86_64-linux" / NAME).is_file()
    assert snapshot(home) == before


def test_another_major_version_is_no_substitute(home, doctor):
    # https://github.com/adoptium/adoptium/issues/213
    needing(home, "libstone.so.4")
    five = build(home / "lib/libstone.so.5", exports=["used"], soname="libstone.so.5")
    assert "another major version" in " ".join(doctor(home)["findings"][0]["evidence"])
    five.with_name("libstone.so.4").symlink_to(five.name)
    assert doctor(home, "--no-run")["ids"] == ["mismatched-dependency"]


def test_a_function_bound_at_first_call_is_foreseen_and_seen(home, doctor):
    build(home / "lib/libdecoder.so", exports=["other"], soname="libdecoder.so")
    plugins.doing(home / "lib" / NAME, "gone();", imports={"libdecoder.so": ["gone"]})
    assert doctor(home, "--no-run")["ids"] == ["missing-symbol"]
    assert doctor(home)["ids"] == ["missing-symbol", "crashes-jvm"]


def test_an_executable_stack(home, doctor):
    build(home / "lib" / NAME, exports=[ENTRY], execstack=True)
    assert doctor(home, "--no-run")["ids"] == ["executable-stack"]


@pytest.mark.parametrize("version", [8, 25])
def test_a_crash_leaves_no_file_behind(version, doctor, tmp_path):
    # https://github.com/swojtasiak/fcml-lib/issues/1
    plugins.doing(tmp_path / NAME, "*(volatile int *)0 = 1;")
    before = snapshot(tmp_path)
    folders = {"LD_LIBRARY_PATH": tmp_path, "TMPDIR": tmp_path}
    report = doctor(jvms.linux_jdk(version), env=folders, cwd=tmp_path, preexec_fn=allow_core_files)
    assert report["ids"] == ["crashes-jvm"]
    assert NAME in report["findings"][0]["evidence"][0]
    assert snapshot(tmp_path) == before


def allow_core_files():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


def test_a_hang(home, monkeypatch):
    plugins.doing(home / "lib" / NAME, "for (volatile int spin = 1; spin;) {}")
    monkeypatch.setattr(observation, "TIME_LIMIT", 4)
    (finding,) = diagnose(identify(home)).findings
    assert (finding.id, "hangs" in finding.message) == (FindingId.CRASHES_JVM, True)


def test_a_plugin_that_stops_early(home, doctor):
    # https://github.com/openjdk/jdk/pull/15763
    plugins.doing(home / "lib" / NAME, PRINT_ONE)
    report = doctor(home)
    assert (report["ok"], report["ids"]) == (False, ["incomplete-output"])


@pytest.mark.parametrize(
    ("backend", "expected"), [("capstone", "incomplete-output"), ("llvm", "relative-targets")]
)
def test_the_jdks_own_plugins(backend, expected, home, doctor):
    copy(plugins.upstream(backend), home / "lib" / NAME)
    assert doctor(home)["ids"] == [expected]


def test_the_jvm_overrules_the_files(home, host_plugin, doctor):
    preloaded = doctor(home, env={"LD_PRELOAD": host_plugin})
    assert (preloaded["ok"], preloaded["ids"]) == (True, ["prediction-differs"])
    assert preloaded["attempts"][-1]["outcome"] == "loaded"

    plugins.doing(home / "lib" / NAME, "")
    assert doctor(home, "--no-run")["ok"]
    silent = doctor(home)
    assert (silent["ok"], silent["ids"]) == (False, ["prediction-differs"])


def test_apx_calls_for_the_llvm_recipe(host_plugin, doctor):
    environment = {"LD_LIBRARY_PATH": host_plugin.parent, "JAVA_TOOL_OPTIONS": "-XX:+UseAPX"}
    assert doctor(jvms.linux_jdk(21), env=environment)["ids"] == []
    (finding,) = doctor(jvms.linux_jdk(25), env=environment)["findings"]
    assert finding["fix"].endswith("--recipe llvm")


def test_vms_that_never_use_hsdis(home, doctor, hsdisctl):
    copy(plugins.zero_vm(), home / "lib/server/libjvm.so")
    assert doctor(home)["ids"] == ["no-jit"]
    (home / "release").write_text('JVM_VARIANT="Openj9"')
    assert doctor(home)["ids"] == ["openj9"]
    assert "OpenJ9" in hsdisctl("install", home, status=1).stderr


def test_a_damaged_jvm_library(home, doctor):
    os.truncate(home / "lib/server/libjvm.so", 100)
    assert doctor(home)["ids"] == ["broken-jdk"]


def test_a_jdk_that_does_not_start_is_not_ok(home, host_plugin, doctor):
    copy(host_plugin, home / "lib" / NAME)
    (home / "lib/modules").unlink()
    assert doctor(home)["ids"] == ["broken-jdk"]


def test_a_damaged_file_in_the_jdk_hides_the_library_path(home, host_plugin, doctor):
    (home / "lib" / NAME).write_text("<html>" * 100)
    report = doctor(home, env={"LD_LIBRARY_PATH": host_plugin.parent})
    assert report["ids"] == ["not-a-library", "shadowed"]


def test_one_failing_check_spares_the_rest(home, monkeypatch):
    monkeypatch.setattr(placement, "nearby_folders", lambda jdk: 1 / 0)
    build(home / "lib" / NAME, exports=["other"])
    ids = {finding.id for finding in diagnose(identify(home), run=False).findings}
    assert ids == {FindingId.CHECK_FAILED, FindingId.MISSING_ENTRY_POINT}


def test_a_lone_library_shows_its_tree(hsdisctl, doctor, tmp_path):
    shown = hsdisctl("doctor", plugins.upstream("llvm")).stdout
    assert "\n  libLLVM" in shown
    assert "\n    libz.so.1 =>" in shown
    assert doctor(needing(tmp_path, "libgone.so"))["ids"] == ["missing-dependency"]


@settings(max_examples=60)
@given(st.data())
def test_any_damage_gives_a_report(home, host_plugin, data):
    content = bytearray(host_plugin.read_bytes()[: data.draw(st.sampled_from([0, 40, 900, None]))])
    for at, value in data.draw(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)))):
        content[at : at + 1] = bytes([value])
    path = home / "lib" / NAME
    path.write_bytes(content)
    for report in (diagnose(identify(home), run=False), diagnose_library(path)):
        assert FindingId.CHECK_FAILED not in {finding.id for finding in report.findings}
        assert not report.ok or len(content) > 3000
