"""`asm` on the traces of a real OpenJ9."""

import gzip
import json
import re
from pathlib import Path

from hsdisctl.render.running import running_lines
from hsdisctl.render.text import text_of
from hsdisctl.sources.live.running import RunningJvm
from tests.asm.support import ask_log
from tests.listing.test_openj9 import TRACES

GUARDED, RECOMPILED = TRACES / "guarded-call.log", TRACES / "recompiled.log"
HOTSPOTS = Path(__file__).with_name("logs") / "graal.log"


def test_a_trace_gives_its_last_compilation_or_each_with_its_level(hsdisctl):
    (last,) = ask_log(RECOMPILED, "Sum::add")["compilations"]
    assert (last["compiler"], last["hotness"], last["profiling"]) == ("openj9", "scorching", False)
    shown = hsdisctl("asm", "Sum::add", "--all", "--why", "--log", RECOMPILED).stdout
    assert re.findall(r"OpenJ9 \((.*?)\), x86", shown) == ["warm", "profiled very-hot", "scorching"]
    assert "without all the code" not in shown


def test_a_folder_with_a_packed_trace_is_read(tmp_path):
    (tmp_path / "jit.log.20270102.120718.25795.gz").write_bytes(gzip.compress(GUARDED.read_bytes()))
    assert len(ask_log(tmp_path, "Sum::mix")["compilations"]) == 1


def test_a_missing_method_gets_no_advice_for_hotspot():
    (missing,) = ask_log(GUARDED, "Sum::add")["missing"]
    assert "It has Sum::mix" in missing["next_step"]
    assert "-XX:" not in missing["next_step"]


def test_osr_picks_the_code_that_is_entered_in_a_loop(tmp_path):
    assert ask_log(GUARDED, "Sum::mix", osr=True)["missing"][0]["cause"] == "no-osr"
    text = GUARDED.read_text()
    log = tmp_path / "jit.log"
    log.write_text(text + text.replace("OrdinaryMethod(", "MethodInProgress(DLT 10,"))
    for osr in (False, True):
        assert [x["osr"] for x in ask_log(log, "Sum::mix", osr=osr)["compilations"]] == [osr]


def test_a_hidden_class_is_found_without_its_address(tmp_path):
    log = tmp_path / "jit.log"
    log.write_text(GUARDED.read_text().replace("Sum.mix", "Sum/0x00000000985ec9f0.mix"))
    assert len(ask_log(log, "Sum::mix")["compilations"]) == 1


def test_a_saved_listing_keeps_openj9s_own_text(hsdisctl, tmp_path):
    hsdisctl("asm", "Sum::mix", "--log", GUARDED, "--save", tmp_path)
    first, second = (ask_log(x, "Sum::mix")["compilations"][0] for x in (GUARDED, tmp_path))
    assert second["hotness"] == "warm"
    for before, after in zip(first["instructions"], second["instructions"], strict=True):
        if "0x" not in before["text"] or before["target"]:  # other numbers are withheld
            assert re.sub(r"\b\d+\b", "?", after["text"]) == re.sub(r"\b\d+\b", "?", before["text"])


def test_it_is_compared_with_hotspots_code(hsdisctl, tmp_path):
    log = tmp_path / "jit.log"
    log.write_text(GUARDED.read_text().replace("Sum.mix", "Guards.collatz"))
    words = ("asm", "Guards::collatz", "--json", "--log", log, "--vs-log", HOTSPOTS)
    (difference,) = json.loads(hsdisctl(*words, status=None).stdout)["differences"]
    assert difference["hunks"]


def test_the_list_of_running_jvms_offers_no_profile_of_it():
    lines = running_lines([RunningJvm(7, "ann", ("java", "Sum"), None, None, is_hotspot=False)])
    assert "profile" not in "".join(text_of(part) for line in lines for part in line)
