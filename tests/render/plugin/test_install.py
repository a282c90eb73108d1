"""What `install` and `uninstall` say."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.plugin.install.installer import Installed
from hsdisctl.plugin.install.placement import Changes
from hsdisctl.plugin.install.proof import Proof
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.printed import PrintedCode
from hsdisctl.render.plugin import install as view
from tests.support.paper_jdk import paper_jdk
from tests.support.screen import plain

JDK = paper_jdk()
TITLE = "JDK 21.0.5 (Acme, x86_64-linux) at /jdk\n"
SITE = InstallSite.inside(JDK)
OWN_FOLDER = InstallSite(Path("/own/hsdis-amd64.so"), Path("/own"), Path("/own"))
PROVED = Installed(
    JDK, SITE, "capstone", Changes(placed=(SITE.plugin,)), Proof(PrintedCode(30, 100, 0, None))
)
FROM_FILES = replace(PROVED, proof=Proof(None, "it is for another CPU"))
HIDDEN = replace(PROVED, site=OWN_FOLDER, proof=None, changes=Changes(), hidden_by=SITE.plugin)
EVERY_CHANGE = Changes(**{name: (Path(name),) for name in Changes.__struct_fields__})
EXPORT = 'export LD_LIBRARY_PATH=/own"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
PROGRAM = "-Xcomp -XX:-TieredCompilation -version"
FLAGS = f"-XX:+UnlockDiagnosticVMOptions '-XX:CompileCommand=print,*String::hashCode' {PROGRAM}"


@pytest.fixture(autouse=True)
def in_bash(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")


def said(result, dry_run=False):
    return plain(view.installed_lines(result, dry_run=dry_run))


def test_a_proved_install():
    assert said(PROVED) == (
        f"{TITLE}  placed /jdk/lib/hsdis-amd64.so\n"
        "  proved: the JVM printed 30 instructions (capstone)\n"
    )
    assert view.installed_json(PROVED) == {
        "path": SITE.plugin,
        "origin": "capstone",
        "changed": True,
        "placed": (SITE.plugin,),
        "displaced": (),
        "kept": (),
        "proof": "jvm",
        "hidden_by": None,
        "env": None,
    }


def test_an_install_that_no_jvm_tried_says_so():
    assert said(FROM_FILES).endswith("files only: not run, as it is for another CPU\n")
    assert view.installed_json(FROM_FILES)["proof"] == "files"


@pytest.mark.parametrize("printed", [PrintedCode(30, 100, 1, None), PrintedCode(30, 100, 0, "b .")])
def test_faults_of_the_listing_are_mentioned(printed):
    assert "but its listings have faults" in said(replace(PROVED, proof=Proof(printed)))


def test_a_users_plugin_that_the_jdks_own_hides():
    notice = "the JDK has its own plugin, which always wins: /jdk/lib/hsdis-amd64.so"
    plan = (
        f"{TITLE}  already installed: /own/hsdis-amd64.so\n"
        f"  hidden: {notice} (`hsdisctl doctor` checks it)\n"
    )
    assert said(HIDDEN, dry_run=True) == plan
    assert said(HIDDEN) == (
        f"{plan}Start programs with `hsdisctl run --`, or put this line in your shell's profile:\n"
        f"  {EXPORT}\n"
    )
    described = view.installed_json(HIDDEN)
    assert [described[key] for key in ("changed", "proof", "env")] == [False, None, EXPORT]


def test_the_next_step_fits_what_was_proved():
    def step(result):
        return plain(view.next_step_lines(result))

    assert step(HIDDEN) == "Next: hsdisctl doctor /jdk\n"
    assert step(FROM_FILES) == f"Next, where this JDK runs: java {FLAGS}\n"
    assert step(PROVED).splitlines()[1:] == [
        f"With java: /jdk/bin/java {FLAGS}",
        f"Next: hsdisctl asm String::hashCode --jdk /jdk -- {PROGRAM}",
    ]
    assert "With java: hsdisctl run -- /jdk/bin/java" in step(replace(PROVED, site=OWN_FOLDER))


def test_each_change_has_its_verb():
    assert plain(view.uninstalled_lines("JDK", SITE, EVERY_CHANGE, dry_run=False)) == (
        "JDK\n"
        "  moved aside displaced (kept in /jdk/lib/.hsdisctl for uninstall)\n"
        "  placed placed\n"
        "  kept kept (it serves in place of the plugin's own copy)\n"
        "  removed removed\n"
        "  restored restored\n"
        "  restored set_beside (another file has its old name now)\n"
        "  left left (someone replaced it after the install)\n"
    )
    plan = plain(view.uninstalled_lines("JDK", SITE, EVERY_CHANGE, dry_run=True)).splitlines()
    verbs = ["move", "place", "keep", "remove", "restore", "restore", "leave"]
    assert [line.split()[:2] for line in plan[1:]] == [["would", verb] for verb in verbs]


@pytest.mark.parametrize("kind", Changes.__struct_fields__)
def test_keeping_or_leaving_a_file_is_no_change(kind):
    changes = Changes(**{kind: (Path("file"),)})
    is_change = kind not in ("kept", "left")
    assert view.uninstalled_json(changes)["changed"] is is_change
    text = plain(view.uninstalled_lines("JDK", SITE, changes, dry_run=False))
    assert ("nothing of hsdisctl's to remove" not in text) is is_change


def test_a_result_without_a_proof_is_left_to_the_user_to_try():
    assert plain(view.next_step_lines(replace(PROVED, proof=None))).startswith("Next, where this")


def test_the_json_has_each_list_of_changes_under_its_own_name():
    installed = view.installed_json(replace(PROVED, changes=EVERY_CHANGE))
    for name in ("placed", "displaced", "kept"):
        assert installed[name] == (Path(name),)
    lists = {name: (Path(name),) for name in ("removed", "restored", "set_beside", "left")}
    assert view.uninstalled_json(EVERY_CHANGE) == {"changed": True} | lists


def test_the_line_for_a_profile_is_in_the_users_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/usr/bin/fish")
    assert view.installed_json(HIDDEN)["env"].startswith("set ")
