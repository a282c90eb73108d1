"""Each key of an answer's JSON has its own fact."""

from pathlib import Path

from msgspec.structs import replace

from hsdisctl.asm.compare import LiteralChange, compare
from hsdisctl.asm.result import Absence, Answer
from hsdisctl.model.recording import Coverage
from hsdisctl.render.asm import as_json
from tests.analysis.loops.support import BASE
from tests.asm.made_up import answered, log_of, run_of
from tests.render.test_asm_views import ADD, answer_with
from tests.support.listed import ListedRecording
from tests.support.made_up import MadeUpRecording, method


def compilation_of(found):
    (only,) = as_json.fields([found], False)["compilations"]
    return only


def test_a_run_tells_its_jdk_its_flags_and_its_end(tmp_path):
    jvm = MadeUpRecording(release="17", home=Path("other"))
    subject = run_of(jvm, altering=("-Xint",), status=130, stopped_by="interrupt")
    found = as_json.fields([Answer(subject, (), (Absence("f", "cause", "said", "step"),))], False)
    assert found | {"compilations": list(found["compilations"])} == {
        "jdk": {"home": tmp_path / "jdk", "version": "21.0.5", "vm": "HotSpot"},
        "flags": ("-Dours", "-Xint"),
        "altering_flags": ("-Xint",),
        "exit_status": 130,
        "stopped_by": "interrupt",
        "compilations": [],
        "missing": [{"method": "f", "cause": "cause", "message": "said", "next_step": "step"}],
    }


def test_logs_tell_the_last_release_that_they_name_and_whether_any_is_openj9s():
    openj9 = MadeUpRecording([replace(ADD, compiler="openj9", tier=None)])
    jvms = MadeUpRecording(release="17"), MadeUpRecording(release="21", home=Path("jdk")), openj9
    assert as_json.fields([Answer(log_of(*jvms), (), ())], False)["jdk"] == {
        "home": Path("jdk"),
        "version": "21",
        "vm": "OpenJ9",
    }


def test_the_facts_of_a_compilation():
    found = answer_with()
    (shown,) = found.shown
    origin = replace(shown.blob.origin, hotness="warm")
    shown = replace(
        shown,
        verdict=replace(shown.verdict, blob=replace(shown.blob, origin=origin, fault=BASE)),
        compilation=replace(ADD, osr=True),
        exact=method("Foo@1f::add"),
        copy_of=(method("Bar::f"),),
        inlined_into=(method("Main::run"), method("Main::run", "(I)V")),
        label="fork 1",
        superseded=None,
        notes=("A note.",),
        opto="B1",
    )
    expected = {
        "method": "Foo::add",
        "name": "Foo@1f::add()",
        "copy_of": ["Bar::f"],
        "label": "fork 1",
        "hotness": "warm",
        "profiling": False,
        "osr": True,
        "arch": "x86_64",
        "inlined_into": ("Main::run",),
        "intrinsic": False,
        "superseded": None,
        "notes": ("A note.",),
        "fault": hex(BASE),
        "opto": "B1",
    }
    keys = compilation_of(replace(found, shown=(shown,)))
    assert {key: keys[key] for key in expected} == expected
    assert keys["instructions"][0]["source"] == [{"method": "Foo::add", "line": 5}]


def test_what_the_source_does_not_tell_is_null():
    in_memory = answered(log_of(MadeUpRecording([ADD], coverage=Coverage())))
    assert compilation_of(in_memory)["inlined_into"] is None
    assert (
        compilation_of(answered(log_of(ListedRecording().add("Foo::add", None))))["loops"] is None
    )


def test_literals_keep_their_sides(monkeypatch):
    answers = [answer_with()] * 2
    changed = replace(compare(*answers)[0], literals=(LiteralChange("f", ("1",), ("2",)),))
    monkeypatch.setattr(as_json, "compare", lambda *_: [changed])
    (found,) = as_json.fields(answers, False)["differences"]
    assert (found["method"], found["same"]) == ("Foo::add", False)
    assert found["literals"] == [{"method": "f", "first": ("1",), "second": ("2",)}]
