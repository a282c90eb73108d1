"""A saved recording gives the same answers as its run, for good, and holds nothing private."""

import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import asdict

from hsdisctl.model.java import names
from hsdisctl.sources import saved
from hsdisctl.sources.logs.logs import open_recordings
from tests.asm.support import PROGRAMS

FORMAT_1 = Path(__file__).with_name("format-1")
CONSOLE_LOG = Path(__file__).parents[2] / "analysis/loops/logs/27-plugin.log"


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
        compilations = json.loads(said.stdout)["compilations"]
        for loop in (loop for each in compilations for loop in each["loops"]):
            del loop["step"]  # it is withheld
        return [[each[key] for key in keys] for each in compilations]

    assert answers(hsdisctl(*asked, "--log", tmp_path)) == answers(first)


def test_the_programs_output_in_a_console_log_is_not_passed_on(hsdisctl, tmp_path):
    log = CONSOLE_LOG.read_text()
    broken = (
        log.replace(";*synchronization entry", ";*synchronization key=hunter2\nentry")
        .replace("Kernels::gather@", 'Kernels::gather{"key": "hunter2"}\n@', 1)
        .replace("pushq   %rbp\n", "pushq   %rbp\n  ; hunter2\n")
    )
    (tmp_path / "log").write_text(broken)
    words = ("asm", "Kernels::gather", "--json", "--log", tmp_path / "log")
    said = hsdisctl(*words, "--save", tmp_path, "--html", tmp_path / "page.html").stdout
    for text in (
        said,
        *((tmp_path / x).read_text() for x in ("page.html", saved.RECORDING.file_name)),
    ):
        assert "hunter2" not in text
    assert "hunter2" in hsdisctl(*words, "--constants").stdout


@pytest.mark.parametrize("log", sorted(CONSOLE_LOG.parent.glob("*.log")), ids=lambda x: x.name)
def test_hotspots_own_comments_are_all_kept(log):
    with open_recordings(log, "aarch64" if "aarch64" in log.name else "x86_64") as recordings:
        for each in recordings:
            shown, whole = (each.blocks(each.compilations, constants=x) for x in (False, True))
            assert [x.instructions for x in shown.values()] == [
                x.instructions for x in whole.values()
            ]


@pytest.mark.parametrize("file", sorted(FORMAT_1.iterdir()), ids=lambda file: file.name)
def test_every_field_of_format_1_reaches_the_model(file):
    """0.2.0 wrote these. Between them they have every kind of record."""

    def check(written, read):
        if isinstance(written, dict):
            for key, value in written.items():
                check(value, getattr(read, key))
        elif isinstance(written, list):
            for pair in zip(written, read, strict=True):
                check(*pair)
        else:
            assert written == read

    (written,) = json.loads(file.read_bytes())["jvms"]
    (recording,) = saved.load(file.read_bytes(), file)
    compilations = {each.id: each for each in recording.compilations}
    blobs = recording.blocks(recording.compilations)
    for entry in written["entries"]:
        compilation = compilations[entry["compilation"]["id"]]
        blob = blobs[compilation.id]
        check(entry["compilation"], compilation)
        check(entry["origin"], blob.origin)
        task = recording.task(compilation)
        check(
            entry.get("task"), task and SimpleNamespace(**asdict(task.compilation) | asdict(task))
        )
        check(entry.get("deoptimizations"), recording.deoptimizations(compilation.method))
        assert entry["instructions"] == [
            {key: value for key, value in each.items() if key in entry["instructions"][0]}
            for each in json.loads(msgspec.json.encode(blob.instructions))
        ]
        rows = [row.split() for row in entry.get("constants", "").splitlines()]
        words = {int(row[0].rstrip(":"), 16): int(row[-1], 16) for row in rows if len(row[-1]) > 10}
        assert words == blob.constants
        assert entry.get("lost_compilations", 0) == recording.lost_compilations(compilation.method)
    check(written["uses"], list(recording.uses(names.parse("*::*"))))
    check(written["callers"], [each for each in compilations.values() if each.id not in blobs])
    assert all(recording.stub_at(int(at)) == name for at, name in written["stubs"].items())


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


@pytest.mark.parametrize(
    "saved_as",
    [
        gzip.compress,
        lambda x: x.decode().encode("utf-16"),
        lambda x: json.dumps(dict(reversed(json.loads(x).items())), indent=2).encode(),
    ],
)
def test_the_way_it_was_saved_changes_nothing(tmp_path, saved_as):
    def facts(path):
        with open_recordings(path) as (recording,):
            return recording.compilations, recording.blocks(recording.compilations)

    original = FORMAT_1 / saved.RECORDING.file_name
    (tmp_path / "copy").write_bytes(saved_as(original.read_bytes()))
    assert facts(tmp_path / "copy") == facts(FORMAT_1)
    assert facts(FORMAT_1)[0] == saved.load(original.read_bytes(), original)[0].compilations


def test_a_newer_or_damaged_file_is_refused_by_name(hsdisctl, tmp_path):
    content = (FORMAT_1 / "hsdisctl-recording.json").read_text()
    for text, words in (
        (content.replace('"format":1', '"format":99'), "Upgrade hsdisctl"),
        (content[:2000], "is not a whole recording"),
        (f"<<<<<<< HEAD\n{content}", "is not a whole recording"),
    ):
        (tmp_path / saved.RECORDING.file_name).write_text(text)
        assert words in hsdisctl("asm", "a::b", "--log", tmp_path, status=2).stderr


def test_a_recording_is_replaced_only_when_that_is_asked_for(hsdisctl, tmp_path):
    file = tmp_path / saved.RECORDING.file_name
    file.write_text("precious")
    refused = hsdisctl("asm", "a::b", "--save", tmp_path, "--", "NoSuchProgram", status=2)
    assert "--overwrite" in refused.stderr
    assert file.read_text() == "precious"
    hsdisctl("asm", "Causes::escapes", "--log", FORMAT_1, "--save", tmp_path, "--overwrite")
    assert "escapes" in file.read_text()
