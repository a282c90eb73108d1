"""What the program holds at run time is its own, unless the user asks for it."""

import pytest

from tests.asm.support import PROGRAMS
from tests.lab import jvms

SECRETS = {"API_TOKEN": 'hunter2")}x\nsecond-line', "API_PIN": "987654321"}
RUN = ("Secret::use", "--full", "--", PROGRAMS / "Secret.java")


def assert_hidden(hsdisctl, jdk, page):
    said = hsdisctl("asm", "--jdk", jdk, "--json", "--html", page, *RUN, env=SECRETS).stdout
    assert "{oop(a 'java/lang/String')}" in said
    for secret in ("hunter2", "second-line", "987654321"):
        assert secret not in said + page.read_text()


def test_strings_and_boxes_are_shown_by_their_type(hsdisctl, machine_jdk, tmp_path):
    assert_hidden(hsdisctl, machine_jdk, tmp_path / "page.html")


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_on_every_jdk(hsdisctl, version, tmp_path):
    assert_hidden(hsdisctl, jvms.linux_jdk(version), tmp_path / "page.html")


def test_constants_shows_them(hsdisctl):
    said = hsdisctl("asm", "--constants", *RUN, env=SECRETS).stdout
    assert "hunter2" in said
    assert "987654321" in said
