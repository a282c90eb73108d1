"""A saved profile gives the report of its run, for good, and holds nothing private."""

import gzip
import json
import time
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from hsdisctl.analysis.hot_methods import JudgedCode, hot_code
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.benchmark import Benchmark, DeadWork, Score
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState, RecentTrap, TypeProfile
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, Interval, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile import saved
from hsdisctl.profile.model import CpuTime, Profile, ProfileRequest
from hsdisctl.sources.logs.logs import open_recordings
from hsdisctl.sources.saved import PROFILE, RECORDING, disk
from hsdisctl.sources.saved import stored_samples as stored
from tests.profile.made_up import activation, method, profile_of

VECTOR, SCALAR = (Path(__file__).with_name("format-1") / x for x in ("vector", "scalar"))
RECORDED = Path(__file__).parents[1] / "sources/saved/format-1"
CONTENT = (VECTOR / PROFILE.file_name).read_bytes()
STUB, SECRET = 0x7F0000000100, 0x5EC2E7
STATE = MethodState(
    method("a"), 9, ("C2",), (TypeProfile(1, True, (("A", 2),), 3),), (), {"null_check": 4}, True
)
TRAP = RecentTrap("App::a", 0, "unstable_if", "reinterpret")


def save(folder, profiles, *source_path):
    return saved.save(folder, profiles, Sources(source_path, (), None))


def load(path, **request):
    return saved.load(path, ProfileRequest(**request))


@pytest.fixture
def reopened(tmp_path):
    def reopen(profile, **samples):
        save(tmp_path, [replace(profile, samples=replace(profile.samples, **samples))])
        return load(tmp_path)[0]

    return reopen


@pytest.mark.parametrize(
    ("model", "record", "left_out"),
    [
        (Profile, stored.StoredProfile, {"analysed", "source_file"}),
        (Samples, stored.StoredSamples, set()),
        (Activation, stored.StoredActivation, set()),
        (SampledStack, stored.StoredStack, set()),
        (JitState, stored.StoredJitState, set()),
        (MethodState, stored.StoredMethodState, set()),
        (Benchmark, stored.StoredBenchmark, set()),
        (DeadWork, stored.StoredDeadWork, {"passes"}),
    ],
)
def test_no_field_is_left_out_by_oversight(model, record, left_out):
    assert set(model.__struct_fields__) - set(record.__struct_fields__) == left_out


def test_all_that_is_not_private_comes_back(reopened):
    dead = DeadWork("unused", Frame(method("a"), 3, 7), 5)
    profile = profile_of(
        {"main;a+b": 30, "...;c@3": 20, "collector": 10},
        ending="exited",
        lost=2,
        cpu_time=CpuTime(3, 2, 1),
        notes=("A note.",),
        walked=50,
        effective_count=40.5,
        benchmark=Benchmark("B.a", "p.B.a", "avgt", 2, Score(1.5, "ns/op", 0.1), 7, 8, 9, dead),
    )
    native = SampledStack((Activation("native", library="libz.so", function="inflate"),), 5)
    samples = replace(
        profile.samples,
        stacks=(*profile.samples.stacks, native),
        timeline=(Interval(0, 0.25, {"compiled": 50}, {4: 30}),),
        jit=JitState((STATE,), 1, (TRAP,), {"A": ("I", "J")}),
    )
    profile = replace(profile, samples=samples)
    found = reopened(profile)
    for name in Profile.__struct_fields__:
        assert getattr(found, name) == getattr(profile, name), name


def test_the_users_classes_are_those_of_the_run(reopened):
    jvm = Jvm("21", command="com.acme.Main")
    profile = profile_of({"com.acme.Main::main;org.lib.Lib::work": 9}, jvm=jvm)
    assert reopened(profile).own_classes == {"com.acme.Main"}


def test_no_path_argument_or_count_of_the_programs_is_kept(reopened, tmp_path):
    flags = {"UseAVX": "2", "ReservedCodeCacheSize": "9", "ErrorFile": "hunter2"}
    jvm = Jvm("21", "x86_64", flags, (Path("hunter2"),), "Main hunter2", home=Path("hunter2"))
    profile = profile_of({"a": 9}, jvm=jvm, source_file=Path("hunter2.java"))
    state = replace(STATE, branches=(BranchProfile(4, taken=SECRET, not_taken=SECRET),))
    torn = (replace(TRAP, method="hunter2::a"), replace(TRAP, bci=SECRET))
    found = reopened(profile, jit=JitState((state,), recent_traps=(*torn, TRAP)))
    content = (tmp_path / PROFILE.file_name).read_text()
    assert ("hunter2" in content, str(SECRET) in content) == (False, False)
    assert found.jvm.flags == {"UseAVX": "2", "ReservedCodeCacheSize": "9"}
    assert found.samples.jit.recent_traps == (TRAP,)
    assert found.samples.jit.methods[0].branches == (BranchProfile(4, taken=0, not_taken=0),)


def test_code_loses_its_numbers_and_keeps_its_facts(reopened, tmp_path):
    facts = Annotations((Frame(method("a"), 3, 7),), "putfield", "key", has_oop_map=True)
    move = b"\xb8" + SECRET.to_bytes(4, "little")
    instructions = (
        Instruction(16, move, f"movl ${SECRET:#x}, %eax", comments=("*odd",), known=facts),
        Instruction(21, b"", f"callq {STUB:#x}", STUB),
        Instruction(26, b"\xc3", "retq"),
    )
    origin = Origin.of(activation("a").compilation)
    blob = CodeBlob(origin, "x86_64", instructions, header="hunter2", constants={8: SECRET})
    code = SampledCode(blob, {16: 9}, {STUB: "jint_fill", SECRET: "a lookalike"})
    found = reopened(profile_of({"a": 9}, (code,), jvm=Jvm("21", "x86_64")))

    content = (tmp_path / PROFILE.file_name).read_text()
    for private in ("hunter2", str(SECRET), f"{SECRET:x}", msgspec.json.encode(move).decode()):
        assert private not in content
    (hot,) = hot_code(found.samples, found.jvm)
    first = hot.sampled.blob.instructions[0]
    assert (first.text, first.annotations) == ("movl $?, %eax", facts)
    assert (hot.sampled.weights, hot.verdict.calls) == ({16: 9}, ("jint_fill",))
    (intel,) = load(tmp_path, syntax="intel")[0].samples.code
    assert intel.blob.instructions[0].text == "mov     eax, ?"


@pytest.mark.parametrize(("text", "is_judged"), [("retq", False), ("movl $7, %eax", True)])
def test_only_code_that_lost_numbers_keeps_its_runs_verdict(text, is_judged, reopened):
    blob = CodeBlob(Origin.of(activation("a").compilation), "x86_64", (Instruction(16, b"", text),))
    (code,) = reopened(profile_of({"a": 9}, (SampledCode(blob, {16: 9}),))).samples.code
    assert isinstance(code, JudgedCode) == is_judged


def test_a_source_that_was_edited_since_is_not_quoted(hsdisctl, tmp_path):
    source, page = tmp_path / "Tiny.java", tmp_path / "page.html"
    source.write_text(VECTOR.with_name("Tiny.java").read_text())
    (kept,) = load(VECTOR)
    run = Profile(*(getattr(kept, name) for name in Profile.__struct_fields__))
    save(
        tmp_path, [replace(run, jvm=replace(run.jvm, started=1000 * int(time.time() + 9)))], source
    )

    def is_quoted():
        hsdisctl("profile", "--log", tmp_path, "--source-path", source, "--html", page)
        return "a.length" in page.read_text()

    assert is_quoted()
    source.write_text(f"// a new line\n{source.read_text()}")
    assert not is_quoted()


def test_format_1_opens_whole(hsdisctl, tmp_path):
    """It was saved from Tiny.java, on JDK 21."""
    said = hsdisctl("profile", "--log", VECTOR, "--json", "--html", tmp_path / "page.html")
    answer = json.loads(said.stdout)
    assert (answer["jdk"], answer["samples"]) == ("21.0.10", 660)
    assert [(x["id"], x["method"], x["source"]) for x in answer["causes"]] == [
        ("exceptions", "Tiny::main", "Tiny:10")
    ]
    hottest = answer["methods"][0]
    loop = max(hottest["loops"], key=lambda each: each["share"])
    assert (hottest["method"], loop["vector_bits"], loop["step"]) == ("Tiny::add", 256, None)
    assert hottest["hottest"][0]["source"][0].startswith("Tiny::add@")
    assert "vpaddd" in (tmp_path / "page.html").read_text()


def test_no_key_of_format_1_is_dropped(tmp_path):
    def check(written, read):
        if isinstance(written, dict | list):
            for key in written if isinstance(written, dict) else range(len(written)):
                check(written[key], read[key])
        else:
            assert written == read

    again = save(tmp_path, load(VECTOR))
    check(json.loads(CONTENT), json.loads(again.read_bytes()))


def test_two_saved_profiles_are_compared_from_the_older(hsdisctl):
    words = ("profile", "--log", SCALAR, "--vs-log", VECTOR)
    said = hsdisctl(*words).stdout
    assert said.startswith(f"- {VECTOR}\n+ {SCALAR}\n\nThe CPU time rose")
    assert "Vectors in the loop at Tiny:3: 256-bit (vpaddd) -> scalar" in said
    answer = json.loads(hsdisctl(*words, "--json").stdout)
    assert (answer["same"], answer["vs"]["samples"]) == (False, 660)
    (change,) = answer["comparisons"][0]["changes"]
    assert (change["method"], change["loops"][0]["after"]["vector_bits"]) == ("Tiny::add", 0)


@pytest.mark.parametrize(
    "saved_as",
    [
        gzip.compress,
        lambda x: x.decode().encode("utf-16"),
        lambda x: x.decode().encode("utf-8-sig"),
        lambda x: json.dumps(json.loads(x), indent=2, sort_keys=True).encode(),
    ],
)
def test_the_way_it_was_saved_changes_nothing(tmp_path, saved_as):
    (tmp_path / "copy").write_bytes(saved_as(CONTENT))
    assert load(tmp_path / "copy")[0].stored == load(VECTOR)[0].stored


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CONTENT.replace(b'"format":1', b'"format":2'), "has format 2, and this hsdisctl reads up"),
        (CONTENT[:2000], "is not a whole profile"),
        (b"<<<<<<< HEAD\n" + CONTENT, "is not a whole profile"),
        (b"", "is not a whole profile"),
        (b'{"format":1,"profiles":[]}', "is not a whole profile"),
        (b'{"format":1,"x":' + b"[" * 100_000, "is not a whole profile"),
        (CONTENT.replace(b'"stacks":[[[', b'"stacks":[[[-1,'), "a table lacks row -1"),
        (CONTENT.replace(b'"known":{"stack":[', b'"known":{"stack":[99,'), "names a frame that"),
        (CONTENT.replace(b'"compilation":0,', b""), "a table lacks row None"),
        ((RECORDED / RECORDING.file_name).read_bytes(), "holds a recording of `asm --save`"),
    ],
    ids=range(10),
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, content, said):
    (tmp_path / PROFILE.file_name).write_bytes(content)
    with pytest.raises(InputError, match=said):
        load(tmp_path)


def test_a_folder_of_the_other_kind_is_named_as_that(tmp_path):
    with pytest.raises(InputError, match="holds a recording of `asm --save`, and no profile"):
        load(RECORDED)
    with pytest.raises(InputError, match="holds no saved profile"):
        load(tmp_path)
    for path in (VECTOR, VECTOR / PROFILE.file_name):
        with pytest.raises(InputError, match="holds a profile of"), open_recordings(path):
            pass


def test_a_huge_file_is_neither_read_nor_written(tmp_path, monkeypatch):
    profiles = load(VECTOR)
    monkeypatch.setattr(disk, "LARGEST", len(CONTENT))
    assert save(tmp_path / "fits", load(VECTOR)).stat().st_size == len(CONTENT)
    monkeypatch.setattr(disk, "LARGEST", 1000)
    with pytest.raises(InputError, match="so it is no saved profile"):
        load(VECTOR)
    with pytest.raises(InputError, match="so it is no saved recording"), open_recordings(RECORDED):
        pass
    with pytest.raises(HsdisctlError, match="could not be read again"):
        save(tmp_path, profiles)
    assert list(tmp_path.iterdir()) == [tmp_path / "fits"]


def test_a_profile_is_replaced_only_when_that_is_asked_for(hsdisctl, tmp_path):
    file = tmp_path / PROFILE.file_name
    file.write_text("precious")
    refused = hsdisctl("profile", "--save", tmp_path, "--", "NoSuchProgram", status=2)
    assert "--overwrite" in refused.stderr
    refused = hsdisctl("profile", "--log", VECTOR, "--collapsed", file, status=2)
    assert "--collapsed would overwrite" in refused.stderr
    empty = save(tmp_path / "empty", [profile_of({})])
    said = hsdisctl("profile", "--log", empty, "--save", tmp_path, "--overwrite")
    assert ("nothing is saved" in said.stderr, file.read_text()) == (True, "precious")
    hsdisctl("profile", "--log", VECTOR, "--save", tmp_path, "--overwrite")
    assert load(tmp_path)[0].stored == load(VECTOR)[0].stored


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--log", VECTOR, "--pid", 1), "not from --log and --pid"),
        (("--log", VECTOR, "--duration", 1), "--duration is about running a program"),
        (("--pid", 1, "--vs", 17), "--vs is about running a program, and --pid runs none"),
        (("--vs-log", VECTOR, "--vs", 17, "--", "A"), "--vs-log cannot go with --vs"),
        (("--vs-flag", "UseAVX=2", "--", "A"), "is not a JVM flag"),
        (("--vs-log", RECORDED, "--", "NoSuchProgram"), "holds a recording"),
    ],
)
def test_options_that_do_not_go_together(hsdisctl, words, said):
    assert said in hsdisctl("profile", *words, status=2).stderr
