"""Logs as JVMs write them, and as people cut, pack and paste them."""

import gzip
import shutil
import signal
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsdisctl.errors import InputError
from hsdisctl.model.java.names import parse
from hsdisctl.sources.logs import spans
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.logs import open_recordings
from tests.asm.support import PROGRAMS
from tests.sources.logs.conftest import CAUSES, LOGGING


def last_of(recording, name):
    return [each for each in recording.compilations if each.method.name == name][-1]


def facts(path):
    with open_recordings(path) as (recording,):
        escapes = last_of(recording, "escapes")
        code = recording.blocks([escapes])[escapes.id].instructions
        fired = recording.deoptimizations(last_of(recording, "storm").method)
        return list(recording.compilations), recording.task(escapes), code, fired


def test_a_log_gives_the_jvm_its_compilations_and_their_code(causes_log, causes):
    log = CompileLog(causes_log)
    escapes = last_of(log, "escapes")
    assert (log.coverage.is_whole, log.jvm.class_path, log.jvm.command) == (
        True,
        (causes,),
        "Causes",
    )
    assert (escapes.compiler, escapes.method.signature, escapes.discarded) == ("c2", "(I)I", None)
    assert (log.has_code(escapes), log.has_code(last_of(log, "storm"))) == (True, False)
    first = log.blocks([escapes])[escapes.id].instructions[0]
    assert 0 < first.address - escapes.address < 4096


def test_padded_lines_say_the_same_of_the_jvm(causes_log, tmp_path):
    (tmp_path / "padded").write_bytes(causes_log.read_bytes().replace(b"\n", b"  \n"))
    assert CompileLog(tmp_path / "padded").jvm == CompileLog(causes_log).jvm


def test_uses_tell_inlined_copies_from_calls(causes_log):
    log = CompileLog(causes_log)
    found = {(x.kind, x.method.name, x.caller.name) for x in log.top_uses(parse("Causes::*Line"))}
    assert found == {("inlined", "inLine", "escapesMended"), ("called", "outOfLine", "escapes")}


@pytest.mark.parametrize(
    "saved_as",
    [
        gzip.compress,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.decode().encode("utf-16"),
        lambda content: b"\xef\xbb\xbf" + content,
    ],
    ids=["gzip", "crlf", "utf-16", "bom"],
)
def test_the_way_it_was_saved_changes_nothing(causes_log, tmp_path, saved_as):
    (tmp_path / "copy").write_bytes(saved_as(causes_log.read_bytes()))
    assert facts(tmp_path / "copy") == facts(causes_log)


def test_nothing_is_lost_where_pieces_meet(causes_log, monkeypatch):
    whole = facts(causes_log)
    monkeypatch.setattr(spans, "_PIECE", 3001)
    assert facts(causes_log) == whole


def test_a_folder_gives_each_log_in_it(causes_log, tmp_path):
    (tmp_path / "notes.txt").write_text("not a log")
    with pytest.raises(InputError, match="holds no saved recording"), open_recordings(tmp_path):
        pass
    for name in ("a.log", "b.log"):
        shutil.copy(causes_log, tmp_path / name)
    with open_recordings(tmp_path) as recordings:
        assert len(recordings) == 2


def test_console_output_is_split_where_a_second_jvm_begins(machine_jdk, causes, tmp_path):
    flags = ("-XX:-TieredCompilation", "-XX:CompileCommand=print,Causes::escapesMended")
    command = [machine_jdk / "bin/java", *flags, "-cp", causes, *CAUSES]
    (tmp_path / "out.txt").write_bytes(2 * subprocess.check_output(command))
    with open_recordings(tmp_path / "out.txt") as recordings:
        names = [[each.method.name for each in log.compilations] for log in recordings]
        assert names == [["escapesMended"]] * 2
        assert len(recordings[1].blocks(recordings[1].compilations)) == 1


def test_a_killed_jvm_is_read_with_its_thread_files_which_stay(machine_jdk, tmp_path):
    path = tmp_path / "jit.log"
    command = [machine_jdk / "bin/java", *LOGGING, f"-XX:LogFile={path}", PROGRAMS / "Server.java"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as jvm:
        while not (path.exists() and path.read_bytes().count(b"<nmethod ") > 200):
            assert jvm.poll() is None
            time.sleep(0.05)
        jvm.send_signal(signal.SIGKILL)
    log = CompileLog(path)
    try:
        assert (log.coverage.is_whole, bool(log.thread_files)) == (False, True)
        assert log.task(log.compilations[0]).method == log.compilations[0].method
    finally:
        for file in log.thread_files:
            file.unlink()


@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_damage_invents_no_compilation_and_no_call(causes_log, tmp_path, random):
    lines = causes_log.read_bytes().splitlines(keepends=True)
    for _ in range(40):
        at = random.randrange(len(lines) - 1)
        line, below = lines[at : at + 2]
        cut = line[: random.randrange(len(line))]
        lines[at : at + 2] = random.choice([[below], [line, line, below], [cut + below]])
    (tmp_path / "damaged").write_bytes(
        b"".join(lines[: random.randrange(len(lines) // 2, len(lines))])
    )
    whole, damaged = CompileLog(causes_log), CompileLog(tmp_path / "damaged")
    assert {x.id for x in damaged.compilations} <= {x.id for x in whole.compilations}
    damaged.blocks(damaged.compilations)
    known = {x.callee for each in whole.compilations for _, x in whole.task(each).walk()}
    assert {each.call.callee for each in damaged.missed_calls} <= known
