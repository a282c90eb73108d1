"""The way a log was passed on changes nothing, and what is no log is refused by name."""

import bz2
import csv
import gzip
import io
import lzma
import random
import textwrap

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.listing.transport.prefixes import without_prefixes
from tests.listing import logs
from tests.listing.transport import FORMS, prefixed, tarred, zipped


def text_of(content):
    return "".join(source.read_text(source.in_memory(content)))


class Pipe(io.RawIOBase):
    def __init__(self, chunks):
        self._chunks = iter(chunks)

    def readable(self):
        return True

    def readinto(self, buffer):
        chunk = next(self._chunks, b"")
        buffer[: len(chunk)] = chunk
        return len(chunk)


@pytest.mark.parametrize("form", FORMS)
def test_the_way_a_file_was_saved_changes_nothing(form, short_hex_log, hs_err, tmp_path):
    saved = tmp_path / "saved"
    for clean in (short_hex_log, hs_err):
        saved.write_bytes(FORMS[form](clean))
        assert logs.essence(saved) == logs.essence(clean) != []
    assert logs.crash_in(saved).fault == logs.crash_in(hs_err).fault


@pytest.mark.parametrize("newline", ["\\n", "\\r\\n", "#012"])
def test_a_report_on_one_line(newline, hs_err):
    log = f"Starting\nThe child failed: {hs_err.replace(chr(10), newline)}\n"
    assert logs.crash_in(log).fault == logs.crash_in(hs_err).fault


@pytest.mark.parametrize("form", ["timestamps", "quoted", "numbered", "nested-json", "br"])
@pytest.mark.parametrize(
    "paste",
    [
        "    210   41       3       a.B::f (28 bytes)\n" + "      @ 6   a.B::g (7 bytes)\n" * 2,
        "CompileCommand: An error occurred during parsing\nError: Unknown\nLine: 'print'\n",
        "[0.1s][debug][deoptimization] cid=4 level=4\n" * 3,
    ],
    ids=["inlining", "command", "xlog"],
)
def test_a_paste_with_no_code_in_it(paste, form):
    assert text_of(FORMS[form](paste)) == paste


def test_each_container_has_its_own_prefix(short_hex_log):
    both = prefixed("app-1 | ")(short_hex_log) + prefixed("api-1 | ")(short_hex_log)
    assert logs.essence(both.decode()) == logs.essence(short_hex_log) * 2


def test_output_that_broke_into_a_line_is_no_prefix_however_the_log_arrives(short_hex_log):
    method = short_hex_log[short_hex_log.index("Compiled method") :]
    log = f"Iteration 1: {method}Iteration 2: 15.3 ns/op\n"
    assert "".join(without_prefixes(log.splitlines(keepends=True))) == log


def test_a_quoted_paste_of_bare_rows():
    (code,) = logs.code_in("> 0x0000000105922710:   f9400008 d65f03c0\n", arch="arm64")
    assert len(code) == 2


def test_a_programs_own_json_and_html_stay_as_they_are(short_hex_log):
    log = f'Starting\n{{"level":"INFO","message":"ready"}}\nOne<br>&amp; two\n{short_hex_log}'
    assert text_of(log) == log
    indented = f'{{\n  "ready": true\n}}\n{short_hex_log}'
    assert text_of(indented) == indented


@pytest.mark.parametrize("form", ["indented-array", "one-line-array"])
def test_an_export_that_is_cut_off_is_refused(form, hs_err):
    with pytest.raises(InputError, match="JSON that is cut off"):
        text_of(FORMS[form](hs_err)[:-100])


def test_an_export_that_shows_its_order_too_late_is_refused(hs_err):
    chunks = [b'{"message": "the newest"}\n' * 400, FORMS["lines-newest-first"](hs_err)]
    with pytest.raises(InputError, match="newest records first"):
        list(source.read_text(io.BufferedReader(Pipe(chunks), source.CHUNK)))


@pytest.mark.parametrize("columns", [("time", "host", "message"), ("message", "time")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_csv_is_refused_by_name(columns, quoting, short_hex_log, hs_err):
    for log in (short_hex_log, hs_err):
        table = io.StringIO()
        writer = csv.DictWriter(table, columns, extrasaction="ignore", quoting=quoting)
        writer.writeheader()
        writer.writerows({"time": "10:15", "host": "web", "message": x} for x in log.splitlines())
        with pytest.raises(InputError, match="CSV"):
            text_of(table.getvalue())


@pytest.mark.parametrize("at_spaces", [False, True])
def test_wrapped_lines_are_refused_by_name(at_spaces, short_hex_log, hs_err):
    def wrapped(line):
        if at_spaces:
            return textwrap.wrap(line, 80)
        return [line[at : at + 80] for at in range(0, len(line), 80)]

    for log in (short_hex_log, hs_err):
        with pytest.raises(InputError, match="wrapped at about"):
            text_of("".join(f"{part}\n" for line in log.splitlines() for part in wrapped(line)))


def test_an_archive_names_its_files_and_what_it_leaves_out():
    files = {"a.log": b"one\n", "dump.hprof": b"JAVA PROFILE 1.0.2\0", "b.log": b"two"}
    expected = "one\n==> 'b.log' <==\ntwo\n==> 'dump.hprof' is a heap dump, and is left out <==\n"
    assert text_of(zipped(files)) == text_of(tarred(files)) == expected
    assert "".join(source.read_text(io.BufferedReader(Pipe([zipped(files)])))) == expected


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x28\xb5\x2f\xfd\x04\x58", "zstd"),
        ("# A fatal error".encode("utf-32"), "UTF-32"),
        (b"\x7fELF\2\1\1" + bytes(9) + b"\4\0", "core dump"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"From: a\nContent-Transfer-Encoding: base64\n\nIwojIEEgZmF0YWw=\n", "base64"),
        (b"%PDF-1.7\n", "PDF"),
        (random.Random(1).randbytes(2000), "binary data"),
        (gzip.compress(b"\xca\xfe\xba\xbe\0\0\0\x41"), "class file"),
        (zipped({"META-INF/MANIFEST.MF": "Main-Class: A"}), "a jar"),
        (zipped({"a": zipped({"b": gzip.compress(bz2.compress(lzma.compress(b"c")))})}), "packed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_by_name(content, name):
    with pytest.raises(InputError, match=name):
        text_of(content)


@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "zip", "tar"])
def test_damage_is_named(form, short_hex_log):
    content = FORMS[form](short_hex_log)
    for damaged in (content[: len(content) // 2], content[:500] + bytes(50) + content[550:]):
        with pytest.raises(InputError, match="damaged"):
            text_of(damaged)


def test_an_endless_line_is_refused():
    endless = iter(lambda: b"a" * 4096, None)
    with pytest.raises(InputError, match="a line of more than"):
        list(source.read_text(io.BufferedReader(Pipe(endless))))


@pytest.mark.parametrize("form", [None, "crlf", "gzip", "timestamps", "docker", "powershell"])
def test_only_a_file_that_needs_undoing_is_copied(form, short_hex_log, tmp_path):
    saved = tmp_path / "saved"
    saved.write_bytes(FORMS[form](short_hex_log) if form else short_hex_log.encode())
    with source.plain_file(saved) as plain:
        assert (plain == saved) == (form is None)
        assert plain.read_bytes().decode().split() == short_hex_log.split()
    assert plain.exists() == (form is None)
