"""What counts as proof of an install, and installs for the user. The JVM's answers are made up."""

import errno
import os

import pytest
from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin import supply
from hsdisctl.plugin.install import installer, placement, proof
from hsdisctl.plugin.install.installer import InstallOptions, install, plan_install, uninstall
from hsdisctl.plugin.install.library_path import Shell, library_path_line, usual_shell, with_folder
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, TracedAttempt
from hsdisctl.target import parse_target
from tests.lab.libraries import build
from tests.plugin.doctor.test_evidence import PRINTS, SILENT
from tests.plugin.doctor.test_from_files import GOOD, NAME, NEEDS_STONE, PLUGIN, TARGET, jdk_with
from tests.support.paper_jdk import paper_jdk
from tests.support.progress import Recorder


@pytest.fixture
def jvm(monkeypatch):
    """The settings of each probe. The JVM answers with the list's `seen`."""

    class Probes(list):
        seen = PRINTS

    probes = Probes()
    monkeypatch.setattr(
        proof, "observe", lambda jdk, settings: probes.append(settings) or probes.seen
    )
    return probes


@pytest.fixture
def jdk(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    return jdk_with({}, tmp_path / "jdk")


@pytest.fixture
def options(tmp_path):
    return InstallOptions(file=build(tmp_path / NAME, TARGET, **GOOD))


@pytest.mark.parametrize(
    ("is_outside", "loaded", "counts"),
    [
        (False, None, True),
        (False, f"/SHORT~1/{PLUGIN}", True),
        (False, f"/jdk/server/{NAME}", False),
        (True, NAME, True),
        (True, f"/gone/{NAME}", True),
        (True, __file__, False),
    ],
    ids=range(6),
)
def test_it_must_be_this_plugin_that_printed(
    is_outside, loaded, counts, jdk, options, jvm, monkeypatch
):
    monkeypatch.chdir(options.file.parent)
    jvm.seen, plugin = (
        replace(PRINTS, loaded=loaded),
        options.file if is_outside else jdk.plugin_path,
    )
    if counts:
        assert proof.prove(jdk, plugin, {"A": "b"}).printed == PRINTS.printed
    else:
        with pytest.raises(HsdisctlError, match="printed no assembly"):
            proof.prove(jdk, plugin, {"A": "b"})
    assert jvm == [{"A": "b"} if is_outside else {"DYLD_LIBRARY_PATH": ""}]


def test_a_refusal_gives_the_loaders_reason_or_else_the_jvms(jdk, jvm):
    def details(plugin, seen):
        build(jdk.plugin_path, TARGET, **plugin)
        jvm.seen = seen
        with pytest.raises(HsdisctlError, match="was undone") as refusal:
            proof.prove(jdk, jdk.plugin_path)
        return refusal.value.details

    tried = replace(
        SILENT,
        attempts=(TracedAttempt("/other", "absent"), TracedAttempt(str(jdk.plugin_path), "denied")),
    )
    assert details(GOOD | {"execstack": True}, tried) == ("denied",)
    assert "libstone.so.4" in details(NEEDS_STONE, tried)[0]
    assert details(GOOD, ProbeResult(ProbeEnding.CRASHED, "it crashed")) == ("it crashed",)


def test_an_install_for_the_user_leaves_the_jdk_alone(jdk, options, jvm):
    result = install(jdk, replace(options, for_user=True), steps := Recorder())
    folder = paths.user_plugin_folder(TARGET)
    assert (result.changes.placed, jvm) == ((folder / NAME,), [{"LD_LIBRARY_PATH": str(folder)}])
    assert (steps.steps, result.origin) == (["Prove that it prints assembly"], str(options.file))
    assert uninstall(result.site, dry_run=True).removed == (folder / NAME,)
    assert (folder / NAME).exists()
    uninstall(result.site)
    assert not folder.exists()
    assert not uninstall(result.site)


def test_a_plugin_within_the_jdk_hides_the_users(jdk, options, jvm):
    build(jdk.plugin_path, TARGET, **GOOD)
    for_user = replace(options, for_user=True)
    result = install(jdk, for_user)
    assert (result.hidden_by, result.proof, jvm) == (jdk.plugin_path, None, [])
    assert [plan_install(jdk, x).hidden_by for x in (for_user, options)] == [jdk.plugin_path, None]
    assert supply.supply(jdk) == supply.Supply(
        result.site.plugin,
        {"LD_LIBRARY_PATH": str(result.site.folder)},
        jdk.plugin_path,
        is_ours=False,
    )


def test_a_plan_foresees_a_plugin_that_is_not_built_yet(jdk):
    planned = plan_install(jdk, InstallOptions())
    assert (planned.origin, planned.changes) == (
        "capstone",
        placement.Changes(placed=(jdk.plugin_path,)),
    )


def test_a_vm_that_loads_no_plugin_is_refused(options):
    with pytest.raises(HsdisctlError, match="is OpenJ9, which"):
        plan_install(paper_jdk(vm="OpenJ9"), options)


def test_a_link_farm_has_no_site(tmp_path):
    with pytest.raises(HsdisctlError, match="is a link to"):
        InstallSite.inside(replace(paper_jdk(), home=tmp_path))


@pytest.mark.parametrize(
    ("number", "is_writable", "for_user", "is_explained"),
    [
        (errno.EACCES, True, False, True),
        (errno.EROFS, False, False, True),
        (errno.ENOSPC, True, False, False),
        (errno.EACCES, True, True, False),
    ],
)
def test_a_refused_write_offers_sudo_and_a_folder_of_ones_own(
    number, is_writable, for_user, is_explained, jdk, options, monkeypatch
):
    def refuse(*_):
        raise OSError(number, "No")

    monkeypatch.setattr(placement, "placing", refuse)
    monkeypatch.setattr(os, "access", lambda *_: is_writable)
    with pytest.raises(HsdisctlError if is_explained else OSError) as refusal:
        install(jdk, replace(options, for_user=for_user))
    if is_explained:
        _, sudo, _, user = refusal.value.next_step.splitlines()
        assert sudo.endswith(f" -m hsdisctl install --from {options.file} {jdk.home}")
        assert user == f"  hsdisctl install --user {jdk.home}"


@pytest.mark.parametrize(
    ("home", "advice"), [("jdk", "To change this JDK"), ("My.app/jdk", "macOS guards My.app")]
)
def test_a_refused_uninstall_offers_only_more_rights(
    home, advice, options, jvm, tmp_path, monkeypatch
):
    def refuse(site):
        raise PermissionError(errno.EACCES, "No")

    site = install(jdk_with({}, tmp_path / home), options).site
    monkeypatch.setattr(installer.placement, "remove", refuse)
    with pytest.raises(HsdisctlError, match="cannot be changed: No") as refusal:
        uninstall(site)
    assert refusal.value.next_step.startswith(advice)
    assert "--user" not in refusal.value.next_step


@pytest.mark.parametrize(
    ("home", "entry", "is_agent"),
    [("home", "Agent_OnLoad", True), ("a=b", "Agent_OnLoad", False), ("home", "f", False)],
)
def test_on_macos_our_own_plugin_also_loads_as_an_agent(
    home, entry, is_agent, tmp_path, monkeypatch
):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / home))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xss1m")
    jdk = paper_jdk(target="x86_64-macos")
    plugin = build(InstallSite.for_user(jdk.target).plugin, "x86_64-macos", exports=[entry])
    given = supply.supply(jdk)
    assert given.settings.get("JAVA_TOOL_OPTIONS") == (
        f'-Xss1m "-agentpath:{plugin}"' if is_agent else None
    )
    assert (given.is_ours, given.reaches_scripts) == (entry != "f", is_agent)


@pytest.mark.parametrize(
    ("shell", "line"),
    [
        (Shell.SH, 'export PATH="${PATH:+$PATH:}"FOLDER'),
        (Shell.FISH, "set --global --export --path PATH $PATH 'FOLDER'"),
        (
            Shell.POWERSHELL,
            (
                "$env:PATH = @($env:PATH, 'FOLDER' | "
                "Where-Object { $_ }) -join [IO.Path]::PathSeparator"
            ),
        ),
        (Shell.CMD, 'set "PATH=%PATH%;FOLDER"'),
    ],
    ids=str,
)
def test_a_folder_with_a_cut_down_library_goes_last(shell, line, tmp_path, monkeypatch):
    target = parse_target("aarch64-windows")
    build(tmp_path / "LLVM-C.dll", str(target), exports=["LLVMCreateDisasm", "hsdisctl_stand_in"])
    assert library_path_line(target, tmp_path, shell) == line.replace("FOLDER", str(tmp_path))
    monkeypatch.setenv("PATH", "/bin")
    assert with_folder(target, tmp_path) == {"PATH": f"/bin:{tmp_path}"}


@pytest.mark.parametrize(
    ("target", "login", "shell"),
    [
        ("x86_64-windows", "", "powershell"),
        ("x86_64-windows", "/bin/bash", "sh"),
        (TARGET, "", "sh"),
        (TARGET, "/bin/fish", "fish"),
    ],
)
def test_the_usual_shell(target, login, shell):
    assert usual_shell(parse_target(target), login) == shell


def test_an_attempt_that_succeeded_is_no_evidence_against_a_silent_plugin(jdk, jvm):
    jvm.seen = replace(SILENT, attempts=(TracedAttempt(str(jdk.plugin_path), None),))
    build(jdk.plugin_path, TARGET, **GOOD)
    with pytest.raises(HsdisctlError, match="printed no assembly") as refusal:
        proof.prove(jdk, jdk.plugin_path)
    assert refusal.value.details == ()
