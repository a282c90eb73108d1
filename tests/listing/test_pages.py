"""Where a log is cut into pages changes nothing in what is read."""

import json
import pickle
import re

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing import Crash, convert, pages, parallel, read_log, reader, source
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.java import names
from hsdisctl.render import listing
from hsdisctl.render.decode import JsonObject
from tests.listing import logs
from tests.listing.test_crash_edges import report


def as_json(log):
    result = JsonObject(schema=1)
    converted = convert.convert(source.in_memory(log), convert.DecodeRequest(), listing.as_json)
    return json.loads(b"".join(map(result.add, converted)) + result.end({}))


@pytest.mark.parametrize("size", [997, 20_000])
def test_the_size_of_the_pieces_changes_nothing(size, short_hex_log, hs_err, monkeypatch):
    log = short_hex_log + hs_err + short_hex_log
    whole = logs.essence(log)
    monkeypatch.setattr(source, "CHUNK", size)
    assert logs.essence(log) == whole


@pytest.mark.parametrize("kind", ["hex_log", "short_printed_log"])
def test_a_method_that_is_cut_into_parts_reads_as_one(kind, request, monkeypatch):
    log = request.getfixturevalue(kind)[:150_000]
    whole = logs.essence(log), as_json(log), listing.as_text(read_log(log))
    monkeypatch.setattr(source, "CHUNK", 1000)
    monkeypatch.setattr(pages, "LONGEST_PAGE", 4000)
    assert any(page.resumes for page in reader.read_pages(source.in_memory(log)))
    assert (logs.essence(log), as_json(log), listing.as_text(read_log(log))) == whole


def test_pages_stay_small_below_a_report_that_never_ends(short_hex_log, hs_err, monkeypatch):
    log = hs_err[: hs_err.index("Registers:")] + short_hex_log * 20
    monkeypatch.setattr(source, "CHUNK", 10_000)
    monkeypatch.setattr(pages, "_MOST_CODE_IN_REPORT", 15_000)
    assert max(len(page.text) for page in reader.read_pages(source.in_memory(log))) < 150_000
    assert logs.essence(log) == logs.essence(short_hex_log) * 20


def test_a_report_is_handed_over_before_more_is_read(hs_err):
    def stays_open():
        yield from hs_err.splitlines(keepends=True)
        raise AssertionError("It waited for more.")

    report = next(page for page in pages.paginate(stays_open()) if page.is_crash)
    assert next(reader.read_page(report)).fault == logs.crash_in(hs_err).fault


def test_sections_pasted_below_the_summary_belong_to_it(hs_err):
    summary = hs_err[: hs_err.index("-----")].replace(
        "# If you", "# An error report file with more information is saved as:\n# /a\n#\n# If you"
    )
    log = summary + hs_err[hs_err.index("siginfo") :]
    (crash,) = (item for item in read_log(log) if isinstance(item, Crash))
    assert (crash.report.signal, crash.fault) == ("SIGSEGV", logs.crash_in(hs_err).fault)


def test_a_row_of_hex_that_no_jvm_prints_is_refused():
    with pytest.raises(InputError, match="a row of more than"):
        logs.code_in(f"  0x00007f0000001000: {'9090 ' * 20_000}\n", arch="x86_64")


def test_the_pages_before_a_failure_to_read_are_kept(monkeypatch):
    def cut_short():
        yield from ("a", "bc")
        raise InputError("It is damaged.", "Copy it again.")

    monkeypatch.setattr(parallel, "cores", lambda: 2)
    results = parallel.map_pages(len, cut_short())
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(InputError, match="damaged"):
        next(results)


def test_a_workers_error_arrives_as_it_was_raised(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    with pytest.raises(InputError, match=re.escape("does not name a method")):
        list(parallel.map_pages(names.parse, ["a b("]))
    error = pickle.loads(pickle.dumps(convert.NoCodeError("Hello")))
    assert (error.text, error.exit_status) == ("Hello", 2)


@pytest.mark.parametrize("cpu", CPUS.values(), ids=CPUS)
def test_a_page_for_any_cpu_can_go_to_a_worker(cpu):
    page = pages.Page("text", cpu)
    assert pickle.loads(pickle.dumps(page)) == page


RETURNS = [f"  {logs.START + 4 * n:#018x}: c003 5fd6\n" for n in range(9)]


@pytest.mark.parametrize("longest", [100, 10_000])
def test_rows_that_arrive_one_by_one_show_their_cpu_together(longest, monkeypatch):
    monkeypatch.setattr(pages, "LONGEST_PAGE", longest)
    found = list(pages.paginate(["[MachCode]\n", *RETURNS]))
    assert ({each.cpu for each in found}, len(found) > 1) == ({CPUS["aarch64"]}, longest == 100)


def test_a_report_that_names_no_cpu_has_that_of_the_log_above_it():
    *_, last = pages.paginate(["Disassembling for mach='arm-64'\n", report(cpu="sparc")])
    assert (last.is_crash, last.cpu) == (True, CPUS["aarch64"])


def test_the_text_below_a_summary_without_code_is_no_part_of_it():
    summary = report().partition("Instructions")[0] + "END.\n"
    found = [(each.text, each.is_crash) for each in pages.paginate([f"{summary}more\n"])]
    assert found == [(summary, True), ("more\n", False)]


def test_a_header_at_the_very_top_waits_for_its_code():
    method = logs.header(2) + logs.rows({0: "nop", 1: "retq"})
    assert [each.text for each in pages.paginate(method.splitlines(keepends=True))] == [method]


def test_only_a_pages_first_block_resumes_the_one_before(monkeypatch):
    def method(name, size):
        code = logs.rows(dict.fromkeys(range(size), "nop"))
        return f"{logs.header(size).replace('run', name)}{code}[/Disassembly]\n"

    monkeypatch.setattr(pages, "LONGEST_PAGE", 1000)
    log = method("long", 50) + method("short", 2) + method("last", 50)
    found = [(each.origin.name, len(each.instructions)) for each in reader.read_blocks(log)]
    assert found == [("a.B::long", 50), ("a.B::short", 2), ("a.B::last", 50)]


def test_a_block_below_a_long_jump_table_is_read_in_parts_too(monkeypatch):
    entry = "  {:#018x} (offset: {:4}): 0x00001000   0x0000000000001000\n"
    table = "".join(entry.format(8 * n, 8 * n) for n in range(400))
    code = logs.rows(dict.fromkeys(range(1500), "nop"))
    monkeypatch.setattr(source, "CHUNK", 1000)
    monkeypatch.setattr(pages, "LONGEST_PAGE", 40_000)
    (block,) = reader.read_blocks(f"{logs.header(1500)}[Constants]\n{table}{code}")
    assert (len(block.instructions), len(block.constants)) == (1500, 400)


def test_a_small_log_is_read_in_this_process(monkeypatch):
    monkeypatch.setattr(parallel, "map_pages", lambda read, pages: "elsewhere")
    assert list(reader.map_pages(len, ["ab"], in_parallel=False)) == [2]
    assert reader.map_pages(len, ["ab"], in_parallel=True) == "elsewhere"


def test_the_pages_before_a_cut_in_the_compressed_data_are_kept():
    method = logs.header(2) + logs.rows({0: "nop"})

    def cut_off():
        yield method
        raise source.CutOffError("It is cut off.", "Copy it again.")

    found = pages.paginate(cut_off())
    assert next(found).text == method
    with pytest.raises(source.CutOffError):
        next(found)


def test_a_trace_is_regrouped_only_on_request():
    pieces = ["<jitlog>\n<compile\n", "more\n"]
    assert [x.text for x in pages.paginate(pieces, by_compilation=False)] == pieces
    assert [x.text.split() for x in pages.paginate(pieces)] == [["<jitlog>"], ["<compile", "more"]]


def test_a_page_ends_above_the_line_of_the_last_header():
    method = f"> {logs.header(2)}{logs.rows({0: 'nop'})}"
    assert [each.text for each in pages.paginate([method * 3])] == [method * 2, method]


def test_the_first_cpu_that_a_log_states_stays():
    pieces = [f"Disassembling for mach='{name}'\n" for name in ("arm-64", "i386:x86-64")]
    assert [each.cpu.name for each in pages.paginate(pieces)] == ["aarch64"] * 2


def test_hex_waits_for_a_later_line_to_tell_its_cpu():
    code = f"[MachCode]\n  {logs.START:#018x}: 0102 0304\n[/MachCode]\n"
    (page,) = pages.paginate([code, "Disassembling for mach='arm-64'\n"])
    assert page.cpu.name == "aarch64"


@pytest.mark.parametrize(("digits", "cpu"), [(8, CPUS["arm"]), (16, None)])
def test_the_width_of_addresses_narrows_the_guess_at_a_cpu(digits, cpu):
    (page,) = pages.paginate([f"0x{16:0{digits}x}: 1eff 2fe1 | 1eff 2fe1\n"])
    assert page.cpu == cpu


@pytest.mark.parametrize(("excess", "sizes"), [(0, [2]), (1, [1, 1])])
def test_a_report_that_passes_the_limit_is_handed_over_unfinished(excess, sizes, monkeypatch):
    head = report().splitlines(keepends=True)[0]
    monkeypatch.setattr(pages, "LONGEST_REPORT", len(head) - excess)
    found = list(pages.paginate([head, "more\n"]))
    assert ([each.text.count("\n") for each in found], found[0].is_crash) == (sizes, True)
