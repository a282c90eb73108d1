"""Tries what a search offers on a JVM, with none of the product's code in between."""

import subprocess


def status_of(command, folder, **options):
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "stdin": subprocess.DEVNULL,
    }
    return subprocess.run(
        command, cwd=folder, timeout=600, check=False, **quiet, **options
    ).returncode


def assert_offers_hold(answer, home, words, folder):
    """`words` are options, then `-cp` and the rest."""
    place = words.index("-cp")
    assert answer["workarounds"]
    for workaround in answer["workarounds"]:
        command = [home / "bin/java", *words[:place], *workaround["flags"], *words[place:]]
        assert status_of(command, folder) == 0, workaround
    assert status_of(answer["command"], folder) != 0
