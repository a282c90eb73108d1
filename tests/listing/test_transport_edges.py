"""When a prefix, a wrapping or another thread's turn is believed, and when it is not."""

import io
import json
import zipfile

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.listing.transport import containers, json_records, marks, prefixes, wrapping, writers

METHOD, ROW = "Compiled method (c2)", "  0x00007f0000001000: nop"
BANNER = "# A fatal error has been detected by the Java Runtime Environment:"


def lines(*texts):
    return "".join(f"{each}\n" for each in texts)


def stripped(*pieces):
    return "".join(prefixes.without_prefixes(pieces))


@pytest.mark.parametrize(
    ("prefix", "below", "is_removed"),
    [
        ("app | ", ["app | # a", "app | # b", "other"], True),
        ("app | ", ["app | # a", "other", "other"], False),
        ("app | ", ["app | a", "app | b"], False),
        ("app | ", ["app | # a"], True),
        ("app | ", ["db | # a", "web | # b"], True),
        ("app: ", ["db: # a", "web: # b"], False),
        ("x" * 299 + " ", [], True),
        ("x" * 300 + " ", [], False),
        ("    ", [], False),
        ("    ", ["    a"], True),
        ("    ", ["    a"] * 4 + ["b"], False),
        ("    ", ["    a"] * 5 + ["b"], True),
    ],
    ids=range(12),
)
def test_the_lines_below_must_confirm_a_prefix(prefix, below, is_removed):
    assert stripped(lines(prefix + METHOD, *below)).startswith(METHOD) == is_removed


def test_a_line_is_held_back_only_while_its_prefix_is_in_doubt():
    pieces = [
        lines("first", f"app | {METHOD}"),
        lines("app | # a"),
        lines("app | # b"),
        lines("app | c"),
    ]
    assert list(prefixes.without_prefixes(pieces)) == [
        "first\n",
        lines(METHOD, "# a", "# b"),
        "c\n",
    ]
    assert next(
        prefixes.without_prefixes([lines(f"app | {METHOD}", "x" * 4096), "late\n"])
    ).endswith("x\n")


@pytest.mark.parametrize(("known", "is_removed"), [(1, False), (2, True)])
def test_two_containers_vouch_for_a_third_of_their_form(known, is_removed):
    earlier = [
        lines(f"{name} | {METHOD}", f"{name} | # a", f"{name} | # b") for name in "xy"[:known]
    ]
    assert (
        "z | " not in stripped(*earlier, lines(f"z | {METHOD}", "other", "other"))
    ) == is_removed


def test_numbers_dates_and_alignment_may_change_within_a_prefix():
    changing = ["Jan  9 a1b2c3d4 7\t", "Feb 10 0f0f0f0f-aaaa 12\t", "Mar 1 abcdef 3\t"]
    texts = [METHOD, "# a", ROW]
    assert stripped(lines(*map(str.__add__, changing, texts))) == lines(*texts)


@pytest.mark.parametrize("line", ["[0.1s][info] a", "0x00007f0000001000: nop x"])
def test_only_a_paste_has_a_prefix_before_a_line_that_a_program_might_print(line):
    quoted = lines(*[f"> {line}"] * 3)
    assert stripped(quoted) == lines(*[line] * 3)
    assert stripped(lines(METHOD), quoted) == lines(METHOD) + quoted


def test_too_many_prefixes_are_refused(monkeypatch):
    monkeypatch.setattr(prefixes, "_MOST_AT_ONCE", 2)
    with pytest.raises(InputError, match="more than 2 different prefixes"):
        stripped(lines(*(f"{name}: {text}" for name in "xyz" for text in (METHOD, "# a", "# b"))))


def sorted_reports(*written):
    sorter = containers.ReportSorter()
    passed = sorter.sorted((each[0], BANNER if each[1:] == "!" else each[1:]) for each in written)
    return [text.replace(BANNER, "!").split() for text in (passed, sorter.rest())]


@pytest.mark.parametrize(
    ("written", "passed", "waiting"),
    [
        ("bx a! b! b1 a2", "x ! 2", "! 1"),
        ("a! b! b1 a2", "! ! 1 2", ""),
        ("ax a! a! a1", "x ! ! 1", ""),
        ("bx a! b! b1 aEND.", "x ! END. ! 1", ""),
        ("bx cx a! b! c! c1 aEND. b2", "x x ! END. 2 !", "! 1"),
    ],
)
def test_a_report_that_begins_inside_another_waits_for_its_end(written, passed, waiting):
    found = sorted_reports(*written.split())
    assert (sorted(found[0]), found[1]) == (sorted(passed.split()), waiting.split())
    assert found[0][:4] == passed.split()[:4]


def test_a_report_that_never_ends_does_not_hold_another_back_for_ever(monkeypatch):
    log = lines(
        "b | up", *(f"{name} | {text}" for text in (BANNER, "# one", "# two") for name in "ab")
    )
    report = lines(BANNER, "# one", "# two")
    assert stripped(log) == f"up\n{report}{report}"
    monkeypatch.setattr(containers, "_MOST_WAITING", 2 * len(BANNER) + 2)
    assert [sorted_reports("bx", "a!", "b!", *more)[1] for more in ([], ["b"])] == [["!"], []]


def turn(thread):
    return f"<writer thread='{thread}'/>"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            [
                turn(1),
                "  0x00007f0000001000: n",
                turn(2),
                "<a/>",
                turn(1),
                "op",
                "</print_nmethod>",
                "rest",
            ],
            [turn(1), ROW, "</print_nmethod>", turn(2), "<a/>", turn(1), "rest"],
        ),
        ([turn(1), ROW, turn(2), "<a/>", turn(1), ROW], [turn(1), ROW, ROW, turn(2), "<a/>"]),
        ([turn(1), ROW, turn(2), "<a/>", turn(1), "<b/>"], None),
        ([turn(1), "words", turn(2), "<a/>", turn(1), ROW], None),
        (
            [ROW, turn(2), "x", turn(3), "<a/>", turn(1), ROW],
            [ROW, ROW, turn(2), "x", turn(3), "<a/>"],
        ),
        ([turn(1), ROW, "<!-- safepoint while printing -->", ROW], [turn(1), ROW, ROW]),
    ],
    ids=range(6),
)
def test_a_thread_resumes_its_own_method(written, expected):
    assert "".join(writers.by_thread([lines(*written)])) == lines(*expected or written)


@pytest.mark.parametrize(("switches", "is_joined"), [(199, True), (200, False)])
def test_a_method_is_followed_for_two_hundred_switches(switches, is_joined):
    log = lines(turn(1), ROW, *[turn(2), "<a/>"] * switches, turn(1), ROW)
    assert "".join(writers.by_thread([log])).startswith(lines(turn(1), ROW, ROW)) == is_joined


def test_only_the_last_line_of_an_open_method_waits_for_the_next_piece():
    pieces = [lines(turn(1), "# a", ROW, turn(2), "<a/>"), lines(turn(1), ROW, "</print_nmethod>")]
    first, second = writers.by_thread(pieces)
    assert (first, second) == (
        lines(turn(1), "# a"),
        lines(ROW, ROW, "</print_nmethod>", turn(2), "<a/>", turn(1)),
    )


HEAD = lines("# Java VM: OpenJDK (21, mixed", "mode)")
CUT = lines("x ; - a.B::f (li", "ne 3)")


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        (HEAD + "T H R E A D", True),
        (HEAD, False),
        (HEAD + "T H R E A D".ljust(132), True),
        (HEAD + "T H R E A D".ljust(133), False),
        (CUT * 3, True),
        (CUT * 2, False),
        (CUT * 3 + "a longer line than those", False),
        (lines(";*iadd {reexecute=0", "return_oop=0}"), True),
        (lines(";*iadd {reexecute=0 x}", "return_oop=0}"), False),
    ],
    ids=range(9),
)
def test_what_shows_that_lines_were_wrapped(text, is_refused):
    if is_refused:
        with pytest.raises(InputError, match="wrapped at about"):
            wrapping.require_unfolded(text)
    else:
        assert wrapping.require_unfolded(text) == text


def test_text_that_only_looks_encoded_stays():
    mail = "From: a\nContent-Transfer-Encoding: base64\n"
    for pieces in (["a=3Db\n"], [mail + METHOD], ["first\n", mail]):
        assert list(wrapping.out_of_mail(pieces)) == pieces
    assert list(wrapping.out_of_mail(["a=3Db", "pc=3D1", "c=3Dd"])) == ["a=3Db", "pc=1", "c=d"]
    assert wrapping.require_no_table("time,message\n1,up\n") == "time,message\n1,up\n"
    assert wrapping.out_of_escapes(f"a\\nb\n{BANNER}\\nc") == f"a\\nb\n{BANNER}\nc"


def exported(*offsets):
    return lines(*(json.dumps({"log": f"0x{0x10000000 + each:x}: nop\r\n"}) for each in offsets))


@pytest.mark.parametrize(
    ("offsets", "is_turned"),
    [
        ((2, 1), False),
        ((3, 2, 1), True),
        ((4, 3, 2, 1, 5), False),
        ((5, 4, 3, 2, 1, 6), True),
        ((2, 2, 2, 1), False),
    ],
)
def test_an_export_is_turned_round_if_its_addresses_mostly_fall(offsets, is_turned):
    found = "".join(json_records.unwrapped([exported(*offsets)]))
    assert found == lines(*(f"0x1000000{each}: nop" for each in offsets[:: -1 if is_turned else 1]))


def test_an_export_that_must_be_held_has_a_limit(monkeypatch):
    pieces = [exported(4, 3, 2), exported(1)]
    monkeypatch.setattr(json_records, "LARGEST_EXPORT", len(pieces[1]))
    assert "".join(json_records.unwrapped(pieces)).startswith("0x10000001")
    monkeypatch.setattr(json_records, "LARGEST_EXPORT", len(pieces[1]) - 1)
    with pytest.raises(InputError, match="newest records first"):
        list(json_records.unwrapped(pieces))


def test_only_the_first_key_that_holds_a_jvms_line_is_learned():
    first, second = (json.dumps({"note": "x", key: METHOD}) + "\n" for key in ("text", "other"))
    assert list(json_records.unwrapped([first, second, first])) == [
        lines(METHOD),
        second,
        lines(METHOD),
    ]


@pytest.mark.parametrize(("methods", "count"), [(7, 8), (8, 8)])
def test_text_that_is_full_of_methods_is_searched_for_nothing_else(methods, count):
    assert len(marks.offsets(lines("[MachCode]", "a named method ", *[METHOD] * methods))) == count


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<pre>a &lt; b\n", "a < b\n"),
        ("a &lt; b<br>\n", "a < b\n"),
        ("a &lt; b\n", None),
        ("a &lt; b\nc<br>\n", None),
        (f"a &lt; b\n{METHOD}<br>\n", f"a < b\n{METHOD}\n"),
    ],
    ids=range(5),
)
def test_html_shows_at_the_top_or_on_one_of_the_jvms_lines(text, plain):
    assert list(wrapping.out_of_html([text])) == [plain or text]


def test_a_cell_of_a_table_shows_just_before_the_jvms_line():
    with pytest.raises(InputError, match="CSV table"):
        wrapping.require_no_table(lines("x" * 100, f'12:00,"{METHOD}"'))


def test_a_logs_later_lines_are_not_taken_for_a_quoted_paste():
    quoted = lines(*["> [0.1s][info] a"] * 3)
    assert stripped("hello\n", quoted) == f"hello\n{quoted}"


def test_only_a_prefix_with_punctuation_vouches_for_others():
    earlier = [lines(f"{name}: {METHOD}", f"{name}: # a", f"{name}: # b") for name in "xy"]
    lone = lines(f"z: {METHOD}", "other", "other")
    assert stripped(*earlier, lone).endswith(lone)


def test_one_record_with_a_jvms_line_makes_indented_json_an_export():
    export = "".join(json.dumps({"log": each}, indent=1) + "\n" for each in ("up", METHOD))
    assert "".join(json_records.unwrapped([export])) == lines("up", METHOD)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_an_empty_archive_is_an_empty_log_and_only_the_outermost_is_called_a_jar():
    jar = zipped({"META-INF/MANIFEST.MF": "words\n"})
    texts = ["".join(source.read_text(source.in_memory(zipped(x)))) for x in ({}, {"a.jar": jar})]
    assert texts == ["", "words\n"]
    with pytest.raises(InputError, match="This is a jar"):
        list(source.read_text(source.in_memory(jar)))


@pytest.mark.parametrize("margin", ["# ", "  1.00%  ", "....", "=>", "\N{UPWARDS ARROW} "])
def test_what_a_jvm_or_jmh_puts_before_a_line_is_no_prefix(margin):
    log = lines(margin + METHOD, f"{margin}# a", f"{margin}# b")
    assert stripped(log) == log


def test_a_prefix_takes_its_own_gap_and_leaves_the_jvms_indentation():
    texts = [BANNER, "# a", ROW, ""]
    assert stripped(lines(*(f"app:  {each}".rstrip() for each in texts))) == lines(*texts)


def test_lines_with_only_the_prefix_do_not_count_against_it():
    assert stripped(lines(f"app: {METHOD}", "app:", "app: # a")) == lines(METHOD, "", "# a")


def test_indentation_is_a_prefix_only_where_no_other_is_known():
    indented = lines(f"    {METHOD}", "    # a", "    # b")
    first = lines(f"app: {METHOD}", "app: # a", "app: # b")
    assert stripped(first, indented) == lines(METHOD, "# a", "# b") + indented


def test_an_empty_piece_is_not_the_end_of_the_log():
    pieces = [lines(f"app: {METHOD}"), "", lines("other", "other")]
    assert stripped(*pieces) == "".join(pieces)


def test_reports_that_waited_pass_in_the_order_in_which_they_began():
    passed, waiting = sorted_reports("bx", "cx", "a!", "b!", "c!", "cc", "bb", "aEND.")
    assert (passed[-2:], waiting) == (["!", "b"], ["!", "c"])


def test_a_report_that_has_ended_holds_nothing_back():
    assert sorted_reports("bx", "a!", "aEND.", "b!", "b1", "a2") == [
        ["x", "!", "END.", "!", "1", "2"],
        [],
    ]


def test_a_method_that_waits_too_long_for_its_thread_is_passed_on(monkeypatch):
    first = lines(turn(1), ROW, turn(2), "<a/>")
    monkeypatch.setattr(writers, "_LONGEST_WAIT", len(lines(ROW, "<a/>")))
    assert next(writers.by_thread([first, lines(turn(1), ROW)])) == first


def test_a_thread_is_remembered_from_one_piece_to_the_next():
    pieces = [lines(turn(1), "words"), lines(ROW, turn(2), "x", turn(3), ROW, "<a/>")]
    assert "".join(writers.by_thread(pieces)) == "".join(pieces)


def test_an_empty_line_does_not_end_a_threads_method():
    log = lines(turn(1), ROW, "", turn(2), "<a/>", turn(1), ROW)
    assert "".join(writers.by_thread([log])) == lines(turn(1), ROW, "", ROW, turn(2), "<a/>")


def test_rows_of_hex_and_comments_that_were_cut_count_together():
    row = lines("0x1: " + "9090 " * 8, "9090 | 9090 9090")
    with pytest.raises(InputError, match="wrapped at about 45 columns"):
        wrapping.require_unfolded(row * 2 + lines("; - a.B::".ljust(45, "f"), "f@1"))
