"""A saved recording gives the same answers as its run, for good, and holds nothing private."""

import gzip
import json
from pathlib import Path

import pytest

from hsdisctl.recording import saved
from hsdisctl.recording.logs import open_recordings
from tests.asm.support import PROGRAMS

FORMAT_1 = Path(__file__).with_name("format-1")


def test_it_answers_as_its_run_did_and_keeps_no_secret(hsdisctl, tmp_path):
    secrets = {"API_TOKEN": "hunter2", "API_PIN": "987654321"}
    run = ("-Dpassword=swordfish", PROGRAMS / "Secret.java", "an-argument")
    asked = ("asm", "Secret::use", "--json")
    first = hsdisctl(*asked, "--constants", "--save", tmp_path, "--", *run, env=secrets)
    content = (tmp_path / "hsdisctl-recording.json").read_text()
    for private in (*secrets.values(), "swordfish", "an-argument", str(PROGRAMS), str(tmp_path)):
        assert private not in content

    def answers(said):
        keys = ("method", "loops", "calls", "inlined_into", "barriers", "deoptimizations")
        return [[each[key] for key in keys] for each in json.loads(said.stdout)["compilations"]]

    assert answers(hsdisctl(*asked, "--log", tmp_path)) == answers(first)


def test_format_1_opens_whole(hsdisctl):
    """It was saved from Causes.java, on JDK 21."""
    names = ("Causes::escapes", "Causes::megamorphic", "Causes::trapsOnce")
    said = hsdisctl("asm", *names, "--json", "--syntax", "intel", "--log", FORMAT_1)
    escapes, megamorphic, traps = json.loads(said.stdout)["compilations"]
    assert escapes["instructions"][1]["text"].split() == ["push", "rbp"]
    (point,) = escapes["allocations"]
    assert (point["type"], point["kept_by"]["callee"]) == ("Causes$Point", "Causes::outOfLine")
    assert len(megamorphic["call_sites"][0]["receivers"]) == 2
    assert [each["reason"] for each in traps["deoptimizations"]] == ["unstable_if"]


@pytest.mark.parametrize("saved_as", [gzip.compress, lambda x: x.decode().encode("utf-16")])
def test_the_way_it_was_saved_changes_nothing(tmp_path, saved_as):
    def facts(path):
        with open_recordings(path) as (recording,):
            return recording.compilations, recording.blocks(recording.compilations)

    (original,) = FORMAT_1.iterdir()
    (tmp_path / "copy").write_bytes(saved_as(original.read_bytes()))
    assert facts(tmp_path / "copy") == facts(FORMAT_1)
    assert facts(FORMAT_1)[0] == saved.load(original.read_bytes(), original)[0].compilations


def test_a_newer_or_damaged_file_is_refused_by_name(hsdisctl, tmp_path):
    content = (FORMAT_1 / "hsdisctl-recording.json").read_text()
    for text, words in (
        (content.replace('"format":1', '"format":2'), "Upgrade hsdisctl"),
        (content[:2000], "is not a whole recording"),
    ):
        (tmp_path / "copy.json").write_text(text)
        assert words in hsdisctl("asm", "a::b", "--log", tmp_path / "copy.json", status=2).stderr
