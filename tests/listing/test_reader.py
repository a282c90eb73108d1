"""Logs as people really have them."""

import gzip
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl.errors import InputError
from hsdisctl.java.method import Method
from hsdisctl.listing import Options, Origin, read_blocks, read_log, source
from hsdisctl.listing.methods import matches
from hsdisctl.listing.transport.prefixes import without_prefixes
from tests.lab.cache import run
from tests.listing import logs


def prefixed(prefix):
    def change(text):
        lines = enumerate(text.splitlines())
        return "".join(f"{prefix.format(n=n)}{line}".rstrip() + "\n" for n, line in lines).encode()

    return change


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "code-page": lambda text: f"Größe: 5 €\n{text}".encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "quoted": prefixed("> > "),
    "timestamps": prefixed("2026-03-01T10:15:07.{n}Z "),
    "compose": prefixed("\x1b[36mapp-1  |\x1b[0m "),
    "syslog": prefixed("Mar  1 10:15:07 web java[{n}]: "),
    "quoted-after-a-mention": lambda text: (
        b"I get [MachCode], and # A fatal error has been detected:\n" + prefixed("> ")(text)
    ),
    "past-noon": lambda text: prefixed("11:59 AM ")(text).replace(b"AM", b"PM", 30),
    "among-other-containers": lambda text: re.sub(
        rb"(# A fatal.*\n|Instructions:.*\n.*\n)", rb"\1db-1 | ready\n", prefixed("app-1 | ")(text)
    ),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "web-page": lambda text: text.replace(" ", "\xa0").encode(),
    "indented": prefixed("    "),
    "fenced": lambda text: f"It broke:\n```\n{text}```\nAny idea?".encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
}


def essence(log):
    return [
        (
            block.origin,
            [(it.address, it.text, it.comments, it.certain) for it in block.instructions],
        )
        for block in read_blocks(log)
    ]


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_a_file_was_saved_changes_nothing(form, hex_log, hs_err, tmp_path):
    saved = tmp_path / "saved"
    for clean in (hex_log, hs_err):
        saved.write_bytes(SAVED_AS[form](clean))
        assert essence(saved) == essence(clean) != []
    assert logs.crash_in(saved).access == logs.crash_in(hs_err).access


@pytest.mark.parametrize("size", [997, 20_000])
def test_the_size_of_the_pieces_changes_nothing(size, hex_log, hs_err, monkeypatch):
    whole = essence(hex_log + hs_err)
    monkeypatch.setattr(source, "CHUNK", size)
    assert essence(hex_log + hs_err) == whole


def test_each_container_has_its_own_prefix(hex_log):
    both = prefixed("app-1 | ")(hex_log) + prefixed("api-1 | ")(hex_log)
    assert essence(both.decode()) == essence(hex_log) * 2


def test_output_that_broke_into_a_line_is_no_prefix_however_the_log_arrives(hex_log):
    log = f"Iteration 1: {hex_log[hex_log.index('Compiled method') :]}Iteration 2: 15.3 ns/op\n"
    assert "".join(without_prefixes(log.splitlines(keepends=True))) == log


@given(st.data())
def test_a_log_that_is_cut_off_gives_nothing_wrong(hex_log, hs_err, data):
    log = data.draw(st.sampled_from([hex_log[:20_000], hs_err[: hs_err.index("[/MachCode]")]]))
    cut = log[: data.draw(st.integers(0, len(log)))]
    whole, part = (
        {(it.address, it.text) for code in logs.code_in(text, arch="x86_64") for it in code
         if it.certain and it.kind == "code" and it.text != "hlt"}
        for text in (log, cut)
    )  # fmt: skip
    main_code = [
        range(int(a, 16), int(b, 16)) for a, b in re.findall(r"main code +\[(\w+),(\w+)", log)
    ]
    assert not [each for each in part - whole if any(each[0] in span for span in main_code)]


def test_output_that_broke_into_the_rows_is_set_apart(machine_jdk, tmp_path):
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly"]
    log = run(machine_jdk / "bin/java", *options, *logs.compile_program("Chatter", tmp_path))
    code = [each for code in logs.code_in(log) for each in code]
    assert re.search(r"[0-9a-f] ?Order", log)
    assert sum(each.certain for each in code) > 0.99 * len(code)


def test_a_row_that_cannot_be_mended_is_not_decoded(hex_log):
    row = re.search(r"(?m)^(  0x\w+: \w{4} )(\w{4} \| .*)$", hex_log)
    broken = hex_log.replace(row[0], f"{row[1]}1234\n{row[2]}", 1)
    first, clean = logs.code_in(broken)[0], logs.code_in(hex_log)[0]
    assert any("broke into this row" in line for each in first for line in each.heading)
    assert {each.text for each in first if each.certain} <= {each.text for each in clean}


def test_an_xml_log_gives_methods_with_their_compilations(machine_jdk, tmp_path):
    log = tmp_path / "jit.log"
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}"]
    options += ["-Xcomp", "-XX:CompileCommand=compileonly,java.lang.Object::<init>"]
    run(machine_jdk / "bin/java", *options, "-XX:+PrintAssembly", "-version")
    is_constructor = Options(wanted=lambda origin: origin.name.endswith("<init>"))

    c1, *_, c2 = read_blocks(log, options=is_constructor)

    assert c1.origin.method == Method("java.lang.Object", "<init>", "()V")
    assert [(it.origin.compiler, it.origin.tier) for it in (c1, c2)] == [("c1", 3), ("c2", 4)]
    assert any("Object::<init>@" in text for each in c1.instructions for text in each.comments)
    assert "[Verified Entry Point]" in dict(c2.sections())


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("(c2) 812  190 %     4       a.B::run @ 12 (40 bytes)", ("c2", 190, 4, True, 12)),
        ("(c1) 55    3  s!   3       a.B::run (7 bytes)", ("c1", 3, 3, False, None)),
        ("(c2)      54    4             a.B::run (1 bytes)", ("c2", 4, None, False, None)),
        ("(n/a) 18    2     n 0       a.B::run (native)", (None, 2, 0, False, None)),
        ("(JVMCI)   23             a.B::run (93 bytes)", ("jvmci", 23, None, False, None)),
    ],
)
def test_headers(header, expected):
    (block,) = read_blocks(f"Compiled method {header}\n  0x00007f0000001000:   ret\n")
    assert block.origin == Origin("a.B::run", Method("a.B", "run"), *expected)


@pytest.mark.parametrize(
    "jump",
    [
        "jne    0x00007f0000001000",
        "jne\t\t0x7f0000001000",
        "jne     7f0000001000h",
        "jne\t-0x6",
        "b.ne\t#-4",
    ],
)
def test_each_backends_branch_targets(jump):
    rows = f"  0x00007f0000001000: nop\n  0x00007f0000001004: {jump}\n  0x00007f0000001006: nop\n"
    assert logs.code_in(rows)[0][1].target == 0x7F0000001000


@pytest.mark.parametrize(
    "row", ["f9400008 d65f03c0", "08 00 40 f9 c0 03 5f d6", "0800 40f9 | c003 5fd6"]
)
def test_the_unit_comes_from_the_tokens(row):
    (code,) = logs.code_in(f"0x0000000105922710:   {row}\n", arch="arm64")
    assert [each.text for each in code] == ["ldr     x8, [x0]", "ret"]


def test_bytes_that_settle_no_cpu_need_arch():
    with pytest.raises(InputError) as refusal:
        logs.code_in("0x0000000105922710:   08 00 40 f9\n")
    assert "--arch" in refusal.value.next_step


def test_a_programs_own_dump_stays_text(hex_log):
    for dump in ("0x00000000: ca fe ba be\n" * 5, "[main] 0x00000000: ca fe ba be\n" * 5):
        assert dump in next(read_log(dump + hex_log))


def test_a_quoted_paste_of_bare_rows():
    (code,) = logs.code_in("> 0x0000000105922710:   f9400008 d65f03c0\n", arch="arm64")
    assert len(code) == 2


def test_an_endless_line_is_refused():
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            return len(buffer)

    with pytest.raises(InputError, match="a line of more than"):
        list(source.read_text(io.BufferedReader(Endless())))


def test_method_patterns():
    origin = Origin("com.acme.Foo$In::add", Method("com.acme.Foo$In", "add", "(II)I"))
    taken = ["add", "Foo$In::add", "Foo.In.add", "com/acme/Foo$In", "Foo*::a*", "add(II)I"]
    refused = ["dd", "Foo::add", "add(J)J", "Bar::add", "addAll"]
    assert [pattern for pattern in taken + refused if matches(pattern, origin)] == taken
