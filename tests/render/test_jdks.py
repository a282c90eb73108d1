"""Installed JDKs and running JVMs, as `list` shows them."""

from pathlib import Path

from hsdisctl.render.jdks import jdk_cells, jdk_json
from hsdisctl.render.running import running_json, running_lines
from hsdisctl.sources.live.running import RunningJvm
from tests.support.paper_jdk import paper_jdk
from tests.support.screen import plain


def test_a_jdk():
    jdk = paper_jdk("1.8.0_472")
    assert jdk_cells(jdk) == ("1.8.0_472", "Acme", "HotSpot", "x86_64-linux")
    assert jdk_json(jdk) == {
        "home": Path("/jdk"),
        "version": "1.8.0_472",
        "major": 8,
        "vendor": "Acme",
        "vm": "HotSpot",
        "target": jdk.target,
    }


def test_a_jdk_that_says_nothing_of_itself():
    jdk = paper_jdk(None, vendor=None)
    assert (jdk_cells(jdk)[:2], jdk_json(jdk)["major"]) == (("?", "-"), None)
    assert str(jdk) == "JDK (no version) (x86_64-linux) at /jdk"


def test_running_jvms_are_listed_without_their_arguments():
    command = ("java", "-Dkey=secret", "-jar", "shop.jar", "secret")
    jvms = [RunningJvm(7, "app", command, Path("/jdk"), "21"), RunningJvm(8, None, (), None, None)]
    assert plain(running_lines(jvms)) == (
        "PID  User  Version  Program   Home\n"
        "7    app   21       shop.jar  /jdk\n"
        "8    ?     ?        ?         ?\n"
        "\nNext: hsdisctl profile --pid PID\n"
    )
    assert running_json(jvms)[1]["program"] is None
    assert plain(running_lines([])) == "No JVM is running.\n"


def test_one_hotspot_among_the_running_jvms_is_enough_to_profile(monkeypatch):
    monkeypatch.setattr(RunningJvm, "is_hotspot", property(lambda jvm: jvm.pid == 7))
    hotspot, openj9 = (RunningJvm(pid, None, (), None, None) for pid in (7, 8))
    assert plain(running_lines([openj9, hotspot])).endswith("profile --pid PID\n")
    assert plain(running_lines([openj9])).endswith(
        "\n\nOpenJ9 cannot be read while it runs.\nNext: hsdisctl asm METHOD -- JAVA_ARGS\n"
    )
