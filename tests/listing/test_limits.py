"""Where the readers of a log draw their lines."""

import gzip
import io
import json
import zipfile

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import Method, Origin, source
from hsdisctl.listing.convert import DecodeRequest, NoCodeError, convert, matches
from hsdisctl.listing.transport import json_records, marks, packing, wrapping
from hsdisctl.listing.transport.containers import ReportSorter
from hsdisctl.listing.transport.writers import by_thread
from tests.listing import logs

CODE = logs.header(2) + logs.rows({0: "nop", 1: "retq"})
BANNER = "# A fatal error has been detected by the Java Runtime Environment:"


def text_of(content):
    return "".join(source.read_text(source.in_memory(content)))


def test_a_log_may_be_packed_four_times_over():
    content = b"text\n"
    for _ in range(4):
        content = gzip.compress(content)
    assert text_of(content) == "text\n"
    with pytest.raises(packing.NotTextError, match="more than 4 times"):
        text_of(gzip.compress(content))


def test_an_archives_folders_and_macos_attributes_are_passed_over():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in {"x/": "", "x/._a": "junk", "x/a": "one", "x/b": "two"}.items():
            archive.writestr(name, text)
    assert text_of(packed.getvalue()) == "one\n==> 'x/b' <==\ntwo\n"


def test_text_may_have_one_control_character_in_twenty_and_one_more():
    assert packing.encoding_of(source.in_memory((b"\1" * 6).ljust(100))) == "utf-8"
    with pytest.raises(packing.NotTextError, match="binary data"):
        packing.encoding_of(source.in_memory((b"\1" * 7).ljust(100)))
    assert text_of(bytes(100) + b"rotated\r\nlog") == "rotated\nlog\n"


@pytest.mark.parametrize(("count", "is_turned"), [(2, False), (3, True)])
def test_an_export_is_turned_round_once_two_addresses_fall(count, is_turned):
    rows = [f"0x{0x1000 - at:08x}: nop\n" for at in range(count)]
    export = "".join(json.dumps({"log": row}) + "\n" for row in rows)
    assert "".join(json_records.unwrapped([export])) == "".join(rows[::-1] if is_turned else rows)


@pytest.mark.parametrize(
    ("rows", "width", "is_refused"), [(2, 80, False), (3, 132, True), (3, 133, False)]
)
def test_three_comments_cut_at_one_column_show_wrapping(rows, width, is_refused):
    text = ("; - a.B::".ljust(width, "f") + "\nf@1\n") * rows
    if is_refused:
        with pytest.raises(InputError, match=f"wrapped at about {width} columns"):
            wrapping.require_unfolded(text)
    else:
        assert wrapping.require_unfolded(text) == text


def test_a_mark_is_found_at_its_first_word():
    text = "x [MachCode]\nDecoding compiled method \nAn unexpected error has been\nnamed method x"
    assert marks.offsets(text) == [2, text.index("Decoding"), text.index("An ")]


def test_a_report_that_begins_inside_anothers_waits_for_its_end():
    sorter = ReportSorter()
    lines = [("b", "up"), ("a", BANNER), ("b", BANNER), ("b", "of b"), ("a", "of a")]
    assert sorter.sorted(lines) == f"up\n{BANNER}\nof a\n"
    assert sorter.rest() == f"{BANNER}\nof b\n"
    assert sorter.sorted([("a", "END.")]) == f"END.\n{BANNER}\nof b\n"
    assert sorter.rest() == ""


@pytest.mark.parametrize(("rest", "joint"), [(" %rax\n", ""), ("  0x00001001: nop\n", "\n")])
def test_a_thread_resumes_its_line_or_begins_the_next(rest, joint):
    first, other = "<writer thread='1'/>\n", "<writer thread='2'/>\n<task/>\n"
    row, end = "  0x00001000: pop", "</print_nmethod>\n"
    pieces = [f"{first}{row}\n", other, f"{first}{rest}{end}"]
    assert "".join(by_thread(pieces)) == f"{first}{row}{joint}{rest}{end}{other}{first}"


def converted(log, **request):
    return list(convert(source.in_memory(log), DecodeRequest(**request), list))


def test_what_is_said_when_nothing_can_be_decoded():
    with pytest.raises(InputError, match="the input is empty"):
        converted(" \n")
    with pytest.raises(NoCodeError) as no_code:
        converted("hello\n")
    assert no_code.value.text == "hello\n"
    with pytest.raises(InputError, match=r"matches x or y\. The nearest are:") as no_match:
        converted(CODE, methods=("x", "y"))
    assert no_match.value.details == ("a.B::run",)


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        ({}, "[1 line hidden, which --constants shows]\n"),
        ({"constants": True}, "key\n"),
        ({"methods": ("B::run",)}, ""),
    ],
)
def test_the_text_around_a_block(request_, text):
    items = [item for page in converted(f"key\n{CODE}", **request_) for item in page.body]
    assert "".join(item for item in items if isinstance(item, str)) == text
    assert items[-1].origin.name == "a.B::run"


@pytest.mark.parametrize(
    ("typed", "is_the_method", "is_the_stub"),
    [
        ("a.B", True, False),
        ("B.run", True, False),
        ("copy", False, True),
        ("Routines", False, False),
        ("opy", False, False),
    ],
)
def test_what_a_typed_name_matches(typed, is_the_method, is_the_stub):
    origins = Origin("a.B::run", Method("a.B", "run")), Origin("StubRoutines::copy")
    assert [matches(typed, each) for each in origins] == [is_the_method, is_the_stub]
