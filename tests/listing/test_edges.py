"""Small logs written by hand, each at the edge of a rule for finding, cutting or decoding code."""

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob, Options, convert, cpus, pages, read_blocks, read_log, source
from hsdisctl.listing.convert import DecodeRequest, NoCodeError
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.listing.hotspot import headers, intruders, perfasm, printed
from hsdisctl.model.code import Origin, Section
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import START, header, rows
from tests.listing.test_crash_edges import report

METHOD = header(3) + rows({0: "pushq %rbp", 1: "nop", 2: "retq"})
CLOSED = f"[Disassembly]\n{rows({0: 'nop', 1: 'retq'})}[/Disassembly]\n"


def converted(log, **request):
    return list(convert.convert(source.in_memory(log), DecodeRequest(**request), list))


@pytest.mark.parametrize(
    ("log", "methods", "message", "details"),
    [
        (" \n", (), "the input is empty", ()),
        (METHOD, ("x", "y"), "matches x or y. The nearest are:", ("a.B::run",)),
        (CLOSED, ("x",), r"matches x\.$", ()),
        (
            "".join(METHOD.replace("run", f"run{n}") for n in range(7)),
            ("B::run6x",),
            "nearest",
            tuple(f"a.B::run{n}" for n in (6, 5, 4, 3, 2)),
        ),
    ],
    ids=range(4),
)
def test_why_nothing_was_decoded(log, methods, message, details):
    with pytest.raises(InputError, match=message) as refusal:
        converted(log, methods=methods)
    assert refusal.value.details == details


@pytest.mark.parametrize(("count", "given"), [(8, 0), (9, 9)])
def test_eight_pages_without_code_are_held_back_and_their_start_is_kept(count, given, monkeypatch):
    monkeypatch.setattr(convert, "_TEXT_KEPT", 6)
    monkeypatch.setattr(
        convert.reader, "read_pages", lambda *_: iter([pages.Page("text\n", None)] * count)
    )
    found = []
    with pytest.raises(NoCodeError) as refusal:
        found.extend(convert.convert(None, DecodeRequest(), list))
    assert (len(found), refusal.value.text) == (given, "text\nt")


def test_any_of_the_methods_is_enough_and_all_else_is_left_out():
    other = METHOD.replace("run", "walk")
    found = [
        x
        for page in converted(f"words\n{METHOD}{other}more\n", methods=("absent", "a.B::walk"))
        for x in page.body
    ]
    assert [x.origin.name for x in found] == ["a.B::walk"]


def test_a_page_has_its_cpu_and_the_programs_lines_only_on_request():
    (private,), (whole,) = (
        converted(f"secret\n{CLOSED.replace('nop', 'pushq %rbp')}", constants=x)
        for x in (False, True)
    )
    assert (private.cpu, private.text, private.has_result) == ("x86_64", "", True)
    assert ("secret\n" in private.body, "secret\n" in whole.body) == (False, True)
    assert converted("00 B1: #\t out( N1 )\n")[0].has_result


def test_a_brief_report_has_only_its_crash():
    (brief,), (full,) = (converted(report(), is_brief=x) for x in (True, False))
    assert (brief.body, brief.crash, brief.cpu) == ([], full.crash, "x86_64")
    assert any(isinstance(each, CodeBlob) for each in full.body)
    assert (
        len(
            [
                x
                for page in converted(f"{METHOD}\n{METHOD}", is_brief=True)
                for x in page.body
                if isinstance(x, CodeBlob)
            ]
        )
        == 2
    )


@pytest.mark.parametrize(
    ("typed", "matches"),
    [("StubRoutines.jint_fill", True), ("*_fill", True), ("fill", False), ("Shared", True)],
)
def test_a_stub_is_named_by_its_end_or_one_of_its_words(typed, matches):
    assert convert.matches(typed, Origin("Shared x::StubRoutines::jint_fill")) == matches


def test_an_unknown_cpu_is_refused_with_the_choices():
    with pytest.raises(InputError, match="no decoder for the CPU 'mips'"):
        cpus.cpu_called("mips")


def cut(*pieces):
    return [
        (page.text, page.is_crash, page.is_whole_log)
        for page in pages.paginate(pieces, CPUS["x86_64"])
    ]


def test_only_a_log_with_no_other_code_is_a_whole_paste():
    dump = f"{START:#018x}: 90 c3\n"
    assert cut("words\n", dump) == [("words\n", False, False), (dump, False, True)]
    assert cut(CLOSED, dump) == [(CLOSED, False, False), (dump, False, False)]
    assert cut(report(), dump)[-1] == (dump, False, False)


def test_prose_goes_with_the_report_below_it_and_code_does_not():
    assert [x[:2] for x in cut(f"words\n{report()}")] == [(f"words\n{report()}", True)]
    assert [x[:2] for x in cut(METHOD + report() + report())] == [
        (METHOD, False),
        (report(), True),
        (report(), True),
    ]


def test_each_report_has_its_own_cpu_unless_one_was_chosen():
    log = [report() + report(cpu="aarch64")]
    assert [page.cpu.name for page in pages.paginate(log)] == ["x86_64", "aarch64"]
    assert [page.cpu.name for page in pages.paginate(log, CPUS["arm"])] == ["arm", "arm"]


def test_a_block_that_is_read_in_parts_is_whole_again_with_all_its_gaps(monkeypatch):
    log = header(600) + rows({at: "nop" for at in range(600) if not 100 < at % 300 < 150})
    (whole,) = read_blocks(log)
    monkeypatch.setattr(pages, "LONGEST_PAGE", 4000)
    assert len(list(pages.paginate([log]))) > 3
    (joined,) = read_blocks(log)
    assert (joined.instructions, joined.lost_bytes, joined.continues) == (
        whole.instructions,
        100,
        False,
    )
    assert joined.printed.count("nop") == len(whole.instructions)


def test_a_long_text_without_rows_is_passed_on(monkeypatch):
    monkeypatch.setattr(pages, "LONGEST_PAGE", 100)
    log = "Compiled method (c2)\n" + "words\n" * 40
    assert [len(text) for text, *_ in cut(log)] == [105, 102, 54]


def hex_block(above, *lines):
    body = "".join(
        f"  {START + at:#018x}: {text}\n" if isinstance(at, int) else f"{at}\n"
        for at, text in lines
    )
    return next(read_blocks(f"{above}[MachCode]\n{body}[/MachCode]\n", "x86_64"))


def test_a_table_of_masks_is_data():
    above = f"StubRoutines::float_sign_mask [{START:#018x}, {START + 16:#018x}] (16 bytes)\n"
    block = hex_block(above, (0, "9090 9090 | 9090 9090 | 9090"))
    assert [(x.address - START, x.kind, len(x.bytes)) for x in block.instructions] == [
        (0, "data", 8),
        (8, "data", 2),
    ]
    assert (
        hex_block(above.replace("float_sign_mask", "fill"), (0, "9090 9090")).instructions[0].kind
        == "code"
    )


def test_a_label_shows_where_an_instruction_starts_unless_it_follows_a_gap():
    label = ("[Stub Code]", None)
    joined = hex_block(header(8), (0, "9090 b890"), label, (4, "4889 c3c3")).instructions[-2]
    assert (joined.address - START, joined.certain, joined.sections) == (4, True, (Section.STUBS,))
    after_gap = hex_block(header(36), (0, "9090 9090"), label, (32, "4889 c3c3")).instructions[4]
    assert (after_gap.address - START, after_gap.certain) == (32, False)


def test_hex_of_no_known_cpu_is_an_error_but_not_in_a_crash_report():
    code = f"[MachCode]\n  {START:#018x}: 0102 0304\n[/MachCode]\n"
    with pytest.raises(InputError, match="does not name its CPU"):
        list(read_blocks(code))
    assert code in "".join(
        x for x in read_log(report(cpu="sparc").replace("END.", code)) if isinstance(x, str)
    )


def test_values_are_hidden_in_the_logs_own_escaping():
    log = header(2) + rows({0: "nop ;   {oop(&quot;secret&quot;)}", 1: "callq &lt;f&gt;"})
    (kept,), (hidden,) = (read_blocks(log, options=Options(constants=x)) for x in (True, False))
    assert (
        "secret" in kept.printed,
        "secret" in hidden.printed,
        "&lt;f&gt;" in hidden.printed,
    ) == (True, False, True)
    assert (hidden.in_xml, hidden.instructions[1].text) == (True, "callq <f>")


def test_printed_code_says_in_its_text_what_it_lacks():
    (block,) = read_blocks(header(41) + rows({0: "nop", 40: "retq"}))
    assert block.printed.endswith(
        "retq\n  ;; The log lacks up to 40 bytes of this method's code.\n"
    )
    assert next(read_blocks(METHOD)).printed.endswith("retq\n")


@pytest.mark.parametrize(
    ("distance", "is_its_header"), [(0, False), (1, True), (2**24 - 1, True), (2**24, False)]
)
def test_jdk_8s_header_must_lie_just_before_the_code(distance, is_its_header):
    found = headers.read(f"words\nDecoding compiled method {START:#018x}:\n", START + distance)
    assert ((found.offset, found.nmethod) == (6, START)) == is_its_header


def test_a_region_that_has_ended_is_no_header():
    above = "words\n....[Hottest Region 1]....\nc2, level 4, a.B::run, version 2, compile id 7\n"
    assert (headers.read(above, START).offset, headers.read(above, START).origin.compile_id) == (
        6,
        7,
    )
    assert headers.read(f"{above}  9%  <total for region 1>\n", START).origin == Origin()


def test_a_signature_keeps_the_headers_class():
    line = "# {method} {0x1} 'run' '(I)V' in 'c/D'"
    of_header = headers.read(header(3), START).origin
    assert [headers.with_signature(x, line).name for x in (of_header, Origin())] == [
        "a.B::run",
        "c.D::run",
    ]


def decoded(code, cpu="x86_64", starts=(0,), at=0):
    found = decoder_for(CPUS[cpu]).decode(
        bytes.fromhex(code), START + at, [START + x for x in starts]
    )
    return [(x.address - START, x.mnemonic if x.certain else f"?{x.mnemonic}") for x in found]


@pytest.mark.parametrize(
    ("code", "facts", "expected"),
    [
        (
            "b8 90 90 90 90",
            {"starts": (0, 3, 5)},
            [(0, "?(bad)"), (1, "?nop"), (2, "?nop"), (3, "nop"), (4, "nop")],
        ),
        ("1f2003d5" * 2, {"cpu": "aarch64", "starts": ()}, [(0, "nop"), (4, "nop")]),
        (
            "03d5" + "1f2003d5",
            {"cpu": "aarch64", "starts": (), "at": 2},
            [(2, "?(bad)"), (4, "nop")],
        ),
        ("ffffffff" + "1f2003d5", {"cpu": "aarch64"}, [(0, "?(bad)"), (4, "nop")]),
        ("20000018" + "1f2003d5" * 2, {"cpu": "aarch64"}, [(0, "ldr"), (4, "(data)"), (8, "nop")]),
        (
            "20000058" + "1f2003d5" * 3,
            {"cpu": "aarch64"},
            [(0, "ldr"), (4, "(data)"), (8, "(data)"), (12, "nop")],
        ),
        ("20000058" + "00" * 8, {"cpu": "aarch64"}, [(0, "ldr"), (4, "(padding)")]),
        (
            "0100a0d4" + "1f2003d5" * 3,
            {"cpu": "aarch64"},
            [(0, "dcps1"), (4, "(data)"), (8, "(data)"), (12, "nop")],
        ),
        ("00" * 6, {"cpu": "aarch64"}, [(0, "(padding)"), (4, "?(bad)")]),
    ],
)
def test_what_is_certain(code, facts, expected):
    assert decoded(code, **facts) == expected


def test_the_first_instruction_is_what_a_cpu_would_run():
    decoder = decoder_for(CPUS["x86_64"])
    assert [
        decoder.first(bytes.fromhex(x), START).bytes.hex() for x in ("0000" * 4, "c390", "06" * 20)
    ] == ["0000", "c3", "06"]


def test_lock_takes_over_all_that_its_instruction_has():
    text = f"{rows({0: 'lock ; one'})}[Stub Code]\n{rows({1: 'incl (%rax) ; two'})}%rbx, rest\n"
    (joined,), _ = printed.parse(text)
    assert (joined.text, joined.heading, joined.certain) == (
        "lock incl (%rax)",
        ("[Stub Code]",),
        False,
    )
    assert joined.comments == ("one", "two", "other output broke into this line")


def test_a_strings_second_line_does_not_break_its_row():
    (row,), below = printed.parse(rows({0: 'movq $1, %rax ; {oop("first'}) + 'second line")}\n')
    assert (row.certain, below) == (True, ['second line")}'])


@pytest.mark.parametrize(
    ("text", "kind", "certain"),
    [
        ("(padding) 4 x 0x00", "padding", True),
        ("(data) 0x01", "data", True),
        (".inst 0x1", "unknown", False),
        ("nop ; may be misaligned", "code", False),
        ("Fail to decode", "unknown", False),
    ],
)
def test_our_own_text_reads_back(text, kind, certain):
    (row,), _ = printed.parse(rows({0: text}))
    assert (row.kind, row.certain, row.comments, row.target) == (kind, certain, (), None)


def mended(text):
    whole = [(0, len(text))]
    learned = intruders.learn(text, whole)
    return intruders.set_apart(text, whole, learned) if learned else text


def row(number, text):
    return f"  {START + number:#018x}:   {text}"


def test_an_intruder_whose_newline_comes_late_is_known_by_its_usual_form():
    usual = "".join(f"{row(n, 'nop')}\nWorker {n} done\n" for n in range(3))
    broken = f"{row(3, 'mov')}Worker 9 doneq %rax,\n %rbx\n{row(4, 'retq')}\n"
    code, _, others = mended(usual + broken).partition("Worker")
    assert code.splitlines()[3:] == [row(3, "movq %rax, %rbx"), row(4, "retq")]
    assert others == " 0 done\nWorker 1 done\nWorker 2 done\nWorker 9 done\n"


@pytest.mark.parametrize(
    ("stray", "count", "is_moved"),
    [
        ("Starting up", 1, True),
        ("starting up", 1, False),
        ("starting up", 2, True),
        ("Starting a::b", 2, False),
        ("[0.1s][info][gc] Pause", 1, True),
    ],
)
def test_a_stray_line_is_an_intruder_if_it_recurs_or_reads_like_prose(stray, count, is_moved):
    text = "".join(f"{row(n, 'nop')}\n{stray}\n" for n in range(count)) + row(9, "retq\n")
    assert mended(text).endswith(f"retq\n{stray}\n" + f"{stray}\n" * (count - 1)) == is_moved


def test_a_log_line_in_a_string_constant_stays():
    text = row(0, 'nop ; {oop("[0.1s][info] text")}\n') + row(1, "retq\n")
    assert mended(text) == text


@pytest.mark.parametrize("margin", ["  1.00%  ", ""])
def test_only_a_sampled_region_can_be_too_long(margin, monkeypatch):
    monkeypatch.setattr(perfasm, "LONGEST_REGION", 3)
    reader = perfasm.RegionReader()
    reader.feed("....[Hottest Region 1]\n" + f"{margin}{row(0, 'nop')}\n" * 3)
    if margin:
        with pytest.raises(InputError, match="more than 3 lines"):
            reader.feed(row(0, "nop\n"))
    else:
        reader.feed(row(0, "nop\n"))
        assert reader.finish() == []


@pytest.mark.parametrize(
    ("title", "activity"),
    [
        ("c2, level 4, a.B::f, version 1, compile id 7", "compiled"),
        ("c2, level 4, a.B::f, version 1", "unknown"),
    ],
)
def test_a_region_without_a_total_weighs_as_its_rows(title, activity):
    reader = perfasm.RegionReader()
    reader.feed(
        f"# Parameters: (a = 1)\n....[Hottest Region 2]\n{title}\n 1,50%{row(0, 'nop')}\n"
        f" 2.00%{row(1, 'nop')}\n"
    )
    (region,) = reader.finish()
    (stack,) = region.samples.stacks
    assert (region.run.benchmark, region.weight, stack.weight, region.samples.are_counts) == (
        None,
        None,
        3.5,
        False,
    )
    assert stack.activations[0].activity == activity
