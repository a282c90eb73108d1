"""Methods that other threads, the JVM's logging or the program itself broke into."""

import random
import re
from xml.etree import ElementTree

import pytest

from hsdisctl.listing import read_blocks, read_log, source
from hsdisctl.listing.hotspot import headers
from hsdisctl.model.java.method import Method
from hsdisctl.render.listing import as_text
from tests.lab.cache import run
from tests.listing import logs

INTRUDERS = [
    "Order {n} shipped",
    "12:00:0{d}.123 [main] INFO  a.B - user{n} signed in",
    "[Loaded demo.Other{n} from file:/app/]",
    "[0.{n}s][info][class,load] demo.Other source: file:/app/",
    "tick",
]


def places_to_break(log, seed, count):
    """Between words: HotSpot writes no less than a word at a time."""
    lines = re.finditer(r"(?m)^ +(?:0x\w+: |; -|;\*|# ).*", log)
    words = re.compile(r"(?<=[ ,])|$")
    places = {at.start() for line in lines for at in words.finditer(log, *line.span())}
    return sorted(random.Random(seed).sample(sorted(places), count))


def pieces(text, places):
    return [text[a:b] for a, b in zip([0, *places], [*places, len(text)], strict=True)]


@pytest.mark.parametrize(
    ("name", "method", "code"),
    [
        ("writer-split.log", "size()I", "mov 0xc(%rsi),%eax; add $0x10,%rsp; pop %rbp; retq"),
        ("writer-split-name.log", "size()I", "mov 0xc(%rsi),%eax; retq"),
        ("classload-in-header.txt", "label()Ljava/lang/String;", "mov 0xc(%rsi),%eax; retq"),
    ],
)
def test_the_name_and_every_instruction_are_read(name, method, code):
    (block,) = read_blocks(logs.SAMPLES / name)
    assert block.origin.method == Method("demo.Box", *re.split(r"(?=\()", method))
    assert "; ".join(" ".join(each.text.split()) for each in block.instructions) == code


@pytest.mark.parametrize("intruder", INTRUDERS)
def test_lines_that_broke_in_come_out_whole_and_in_order(
    intruder, short_hex_log, short_printed_log
):
    for clean in (short_hex_log, short_printed_log):
        said = [intruder.format(n=n, d=n % 10) + "\n" for n in range(60) for _ in range(1 + n % 2)]
        bursts = iter(said)
        parts = pieces(clean, places_to_break(clean, intruder, 60))
        log = parts[0] + "".join(
            "".join(next(bursts) for _ in range(1 + n % 2)) + part
            for n, part in enumerate(parts[1:])
        )
        decoded = as_text(read_log(log)).decode().splitlines(keepends=True)
        assert logs.essence(log) == logs.essence(clean)
        assert [line for line in decoded if line in said] == said


@pytest.mark.parametrize("chunk", [700, 1 << 19])
def test_two_threads_that_print_methods_in_turn(chunk, short_printed_log, monkeypatch):
    methods = re.findall(r"(?s)Compiled method.*?\[/Disassembly\]\n", short_printed_log)[:2]
    turns = [pieces(text, places_to_break(text, 1, 12)) for text in methods]
    log = "".join(
        f"<writer thread='{thread}'/>\n{headers.escape(turn).removesuffix(chr(10))}\n"
        for pair in zip(*turns, strict=True)
        for thread, turn in enumerate(pair)
    )
    monkeypatch.setattr(source, "CHUNK", chunk)
    assert logs.essence(log) == logs.essence("".join(methods))


def test_mended_xml_is_xml_with_every_event():
    root = ElementTree.fromstring(as_text(read_log(logs.SAMPLES / "writer-split.log")))
    assert [each.get("compile_id") for each in root.iter("make_not_entrant")] == ["3", "4"]


@pytest.mark.parametrize(
    "broken",
    [
        "hello world\nadd $0x10,%rsp",
        "add $0x1042 items\n,%rsp",
        "add $0x10,%rsp12:00:01 up\n",
        "incl %r8d[loading /modules/a.class]\n",
        "jne 0x00007f0000001000      30: istore 7\n",
        "add x0, x1, x2Started\n",
    ],
)
def test_a_row_that_one_unknown_line_broke_is_marked(broken):
    (code,) = logs.code_in(logs.rows({0: "push %rbp", 1: broken, 5: "retq"}))
    assert [(each.address & 0xFF, each.certain) for each in code] == [
        (0, True),
        (1, False),
        (5, True),
    ]


@pytest.mark.parametrize("text", ["hltWARN", "addl %r11d, %ebpINFO", "movaps %xmm1, %xmm0key=1"])
def test_a_word_glued_to_an_instruction_is_no_code(text):
    rows = enumerate(["pushq %rbp", text, "popq %rbp"])
    (block,) = read_blocks("".join(f"  0x00007f000000100{n}:   {row}\n" for n, row in rows))
    assert [each.text for each in block.instructions] == ["pushq %rbp", "(bad)", "popq %rbp"]


def test_a_row_of_hex_that_cannot_be_mended_is_not_decoded(short_hex_log):
    row = re.search(r"(?m)^(  0x\w+: \w{4} )(\w{4} \| .*)$", short_hex_log)
    broken = short_hex_log.replace(row[0], f"{row[1]}1234\n{row[2]}", 1)
    first, clean = logs.code_in(broken)[0], logs.code_in(short_hex_log)[0]
    assert any("broke into this row" in line for each in first for line in each.heading)
    assert {each.text for each in first if each.certain} <= {each.text for each in clean}


@pytest.mark.parametrize("with_plugin", [False, pytest.param(True, marks=pytest.mark.lab)])
def test_a_real_program_that_prints_meanwhile(with_plugin, machine_jdk, host_plugin, tmp_path):
    command = ["env", f"LD_LIBRARY_PATH={host_plugin.parent if with_plugin else ''}"]
    command += [machine_jdk / "bin/java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly"]
    log = run(*command, *logs.compile_program("Chatter", tmp_path))
    code = [each for code in logs.code_in(log) for each in code]
    assert re.search(r"[0-9a-f] ?Order", log)
    assert sum(each.certain for each in code) > 0.99 * len(code)
    assert not [each for each in code if "Order" in each.text]
