"""Several reports in one log, in several files or in a folder."""

import gzip
import json
from itertools import product, zip_longest

import pytest

from hsdisctl.listing import Crash, read_log
from hsdisctl.listing.transport.prefixes import without_prefixes
from hsdisctl.render.crash import as_json
from hsdisctl.render.text import table, text_of
from tests.explain.crash.support import CASES, cause_in
from tests.listing.logs import crash_in

OTHER = (CASES / "verify-none.log").read_text()


def answers(log):
    return [as_json(item) for item in read_log(log) if isinstance(item, Crash)]


def interleaved(logs, lines_at_once):
    """`logs` are by prefix, in which {n} is the line's number."""

    def turns(prefix, log):
        lines = [prefix.format(n=n) + line for n, line in enumerate(log.splitlines(True))]
        return ["".join(lines[at:][:lines_at_once]) for at in range(0, len(lines), lines_at_once)]

    rounds = zip_longest(*(turns(*each) for each in logs.items()), fillvalue="")
    return "".join(map("".join, rounds))


@pytest.mark.parametrize("lines_at_once", [1, 8])
@pytest.mark.parametrize(
    "prefixes",
    [
        ("api-1 | ", "web-1 | "),
        ("api-1 | 2026-03-01T10:15:07.{n}Z ", "api-2 | 2026-03-01T10:15:07.{n}Z "),
        ("Mar  1 10:15:07 web java[41]: ", "Mar  1 10:15:07 web java[42]: "),
    ],
)
def test_two_containers_that_crash_at_once(prefixes, lines_at_once, hs_err):
    both = interleaved(dict(zip(prefixes, (hs_err, OTHER), strict=True)), lines_at_once)
    assert answers(both) == answers(hs_err) + answers(OTHER)


def test_mixed_reports_with_no_prefixes_get_no_cause(hs_err):
    both = interleaved({"": hs_err, "{n!s:.0}": OTHER}, 8)
    mixed = answers(both)[-1]
    assert "several crash reports are mixed" in mixed["cause"]["message"]
    assert (mixed["frame"], mixed["fault"]) == (None, None)


@pytest.mark.parametrize("lines_at_once", [3, 1000])
def test_150_pods(lines_at_once):
    pods = [f"[pod/app-{''.join(name)}/app] " for name in product("ghjkmn", repeat=3)][:150]
    assert answers(interleaved(dict.fromkeys(pods, OTHER), lines_at_once)) == answers(OTHER) * 150


@pytest.fixture
def folder(tmp_path):
    for number in range(3):  # each run has other addresses
        (tmp_path / f"a{number}.log").write_text(OTHER.replace("0x00007f00", f"0x00007f1{number}"))
    (tmp_path / "pod").mkdir()
    (tmp_path / "pod/b.log.gz").write_bytes(gzip.compress((CASES / "oom.log").read_bytes()))
    (tmp_path / "dump.hprof").write_bytes(b"JAVA PROFILE 1.0.2\0")
    return tmp_path


@pytest.mark.parametrize("command", ["decode", "explain"])
def test_a_folder_becomes_a_few_rows(hsdisctl, command, folder):
    title, _, commonest, *rest = hsdisctl(command, folder).stdout.splitlines()
    assert title == "4 crash reports in 2 groups"
    assert commonest.split()[:4] == ["3", "vm-code", "libjvm.so", "Klass::method_at_vtable"]
    assert any("dump.hprof: This is a heap dump" in line for line in rest)

    answer = json.loads(hsdisctl(command, "--json", *sorted(folder.iterdir())).stdout)
    groups = [(each["cause"], each["count"], each["crashes"]) for each in answer["crash_groups"]]
    assert groups == [("vm-code", 3, [0, 1, 2]), ("out-of-memory", 1, [3])]
    assert answer["crashes"][3]["file"] == str(folder / "pod/b.log.gz")
    assert [each["file"] for each in answer["unread"]] == [str(folder / "dump.hprof")]


@pytest.mark.parametrize("command", ["decode --brief", "explain"])
def test_one_log_answers_once_for_each_group(hsdisctl, command):
    shown = hsdisctl(*command.split(), "-", input=OTHER * 5).stdout
    assert shown.count("Cause  ") == 2  # the answer, and the table's heading
    assert "5 crash reports in 1 group" in shown


def test_a_missing_file_among_several_is_an_error(hsdisctl, folder):
    assert "Could not read" in hsdisctl("decode", folder, "absent.log", status=2).stderr


@pytest.mark.parametrize("command", ["decode", "explain"])
def test_a_cut_gzip_gets_its_answer_and_the_error(hsdisctl, command, hs_err, tmp_path):
    cut = tmp_path / "cut.gz"
    cut.write_bytes(gzip.compress(hs_err.encode())[:-200])
    answer = json.loads(hsdisctl(command, "--json", cut, status=2).stdout)
    assert answer["crashes"][0]["cause"]["message"] == cause_in(hs_err).message
    assert answer["crashes"][0]["fault"]["text"] == crash_in(hs_err).fault.text
    assert "cut off" in answer["error"]["message"]


def test_a_wide_character_takes_two_columns():
    rows = ["".join(map(text_of, line)) for line in table(["File", "N"], [["崩溃.log", "1"]])]
    assert rows == ["File      N", "崩溃.log  1"]


@pytest.mark.parametrize("cut", range(1, 5))
def test_two_reports_are_parted_wherever_a_read_of_the_log_ends(cut, hs_err):
    prefixes = ("api-1 | ", "web-1 | ")
    earlier = interleaved(dict.fromkeys(prefixes, OTHER), 1000)  # so the prefixes are known
    lines = interleaved(dict(zip(prefixes, (hs_err, OTHER), strict=True)), 1).splitlines(True)
    quiet = "api-1 | up\n" * 5000
    pieces = [earlier + quiet, "".join(lines[:cut]), "".join(lines[cut:])]
    assert answers("".join(without_prefixes(pieces)))[2:] == answers(hs_err) + answers(OTHER)
