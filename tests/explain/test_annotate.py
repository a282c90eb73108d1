"""Idioms in real JIT code, where the Java source says which must be there."""

import re
import subprocess
import sys
from collections import defaultdict

import pytest
from msgspec.structs import replace

from hsdisctl.analysis import traps
from hsdisctl.explain import glossary
from hsdisctl.explain.annotate import annotate
from hsdisctl.listing import CodeBlob, Instruction, Options, Origin, read_blocks
from hsdisctl.model.isa import idioms
from tests.lab import jvms
from tests.lab.cache import run
from tests.listing import logs

EVERYWHERE = {"stack-bang", "inline-cache-check", "entry-barrier", "return-poll", "safepoint-poll"}
C2_IDIOMS = {
    "allocate": {"tlab-allocation", "allocation-prefetch"},
    "storeVolatile": {"fence"},
    "loadField": {"null_check"},
    "loadElement": {"null_check", "range_check"},
    "divide": {"div0_check"},
}
BARRIERS = {
    "G1": {"storeReference": {"g1-pre-barrier", "g1-post-barrier", "g1-fence"}},
    "Parallel": {"storeReference": {"card-mark"}},
    "Z": {"loadReference": {"zgc-load-barrier"}},
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return logs.compile_program("Idioms", tmp_path_factory.mktemp("idioms"))


def options(collector, tiers="-XX:-TieredCompilation"):
    commands = ("quiet", "print,Idioms::*", "dontinline,Idioms::*", "exclude,Idioms::main")
    unlock = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions")
    flags = (*unlock, f"-XX:+Use{collector}GC", tiers, "-Xbatch", "-Xmx64m")
    return [*flags, *(f"-XX:CompileCommand={command}" for command in commands)]


def of_a_trap(instruction):
    """JDK 8 names no stub, so there only an oop map tells a trap's call from a leaf call."""
    if "{runtime_call}" in instruction.comments:
        return ("{runtime_call}", *(each for each in instruction.comments if "OopMap" in each))
    return tuple(each for each in instruction.comments if re.match(r"\{runtime_call.*Trap", each))


def idioms_by_method(log, jdk=None, syntax="att"):
    """From the instructions alone: the only comments left are those that tell a trap's call."""
    found = defaultdict(set)
    for block in read_blocks(log, options=Options(syntax)):
        code = tuple(replace(each, comments=of_a_trap(each)) for each in block.instructions)
        for entries in annotate(replace(block, instructions=code), jdk).values():
            for entry in (each for each in entries if each.topic == "idioms"):
                reason = re.search(r"\(([\w ]+),", entry.title)
                found[block.origin.method.name].add(reason[1] if reason else entry.id)
    return found


def particular(found, besides=frozenset()):
    return {name: ids for name in found if (ids := found[name] - EVERYWHERE - besides)}


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_hex_from_this_machines_jdk(machine_jdk, program, syntax):
    found = idioms_by_method(run(machine_jdk / "bin/java", *options("G1"), *program), None, syntax)
    assert found["storeReference"] >= {"g1-pre-barrier", "g1-post-barrier", "inline-cache-check"}
    assert found["loadElement"] >= {"range_check", "null_check", "stack-bang", "return-poll"}
    assert "safepoint-poll" in found["spin"]
    assert found["storePlain"] <= EVERYWHERE


@pytest.mark.lab
@pytest.mark.parametrize("syntax", ["att", "intel"])
@pytest.mark.parametrize(
    ("version", "collector"),
    [(each, gc) for each in jvms.LINUX_VERSIONS for gc in BARRIERS if (each, gc) != (8, "Z")],
)
def test_c2_on_x86_64(host_plugin, program, version, collector, syntax):
    java = ["env", f"LD_LIBRARY_PATH={host_plugin.parent}", jvms.linux_jdk(version) / "bin/java"]
    log = run(*java, *options(collector), f"-XX:PrintAssemblyOptions={syntax}", *program)
    found = idioms_by_method(log, version)

    expected = C2_IDIOMS | BARRIERS[collector]
    if (version, collector) == (25, "Z"):
        expected["storeReference"] = {"zgc-store-barrier"}
    assert particular(found) == expected
    assert ("ptr [" in log) == (syntax == "intel")
    assert "stack-bang" in found["allocate"]
    assert "inline-cache-check" in found["storePlain"] - found["divide"]
    has_barrier = version >= 21 or (version, collector) == (17, "Z")
    assert ("entry-barrier" in found["storePlain"]) == has_barrier
    assert ("return-poll" in found["storePlain"]) == (version >= 17)


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_c1_on_x86_64(host_plugin, program, version):
    java = ["env", f"LD_LIBRARY_PATH={host_plugin.parent}", jvms.linux_jdk(version) / "bin/java"]
    log = run(*java, *options("G1", "-XX:TieredStopAtLevel=1"), *program)
    assert particular(idioms_by_method(log, version)) == {
        "allocate": {"tlab-allocation"},
        "storeReference": {"g1-pre-barrier", "g1-post-barrier"},
        "storeVolatile": {"fence"},
    }


@pytest.mark.lab
@pytest.mark.parametrize("collector", BARRIERS)
def test_c2_on_aarch64(program, collector):
    java = jvms.emulated_jvm("aarch64-linux").command()
    found = idioms_by_method(run(*java, *options(collector), *program), 17)
    expected = C2_IDIOMS | BARRIERS[collector]
    del expected["storeVolatile"]  # a store-release, with no fence
    assert particular(found, besides={"ordered-access"}) == expected
    assert found["storeVolatile"] >= {"ordered-access", "inline-cache-check", "return-poll"}
    assert found["spin"] >= {"safepoint-poll"}
    assert "stack-bang" in found["allocate"]
    assert ("entry-barrier" in found["storePlain"]) == (collector == "Z")


READ_CONSTANTS = """
import ctypes, sys
row = ctypes.c_void_p.in_dll(ctypes.CDLL(sys.argv[1]), "gHotSpotVMIntConstants").value
while name := ctypes.c_char_p.from_address(row).value:
    print(name.decode(), ctypes.c_int.from_address(row + 8).value)
    row += 16
"""


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_trap_numbers_are_those_in_libjvm(version):
    library = next(jvms.linux_jdk(version).rglob("server/libjvm.so"))
    table = subprocess.check_output([sys.executable, "-c", READ_CONSTANTS, library], text=True)
    (numbering,) = (each for each in traps.numbers().numberings if version in each.jdks)
    for kind, names in (("Reason", numbering.reasons), ("Action", traps.numbers().actions)):
        theirs = dict(re.findall(rf"Deoptimization::{kind}_([a-z]\w*) (\d+)", table))
        exported = {name: str(number) for number, name in enumerate(names) if name in theirs}
        assert exported.items() <= theirs.items()
        assert len(exported) >= len(names) - 2  # JDK 8 leaves two out of that table


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.NEWEST_VERSIONS)
def test_traps_have_the_reasons_that_the_compile_log_gives(version, tmp_path):
    """These JDKs' libjvm does not load into this Python."""
    log, java = tmp_path / "jit.log", jvms.linux_jdk(version) / "bin/java"
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}")
    program = logs.compile_program("Obstacles", tmp_path)
    commands = ("exclude,Obstacles::main", "print,Obstacles::longCounter")
    only = (f"-XX:CompileCommand={each}" for each in commands)
    run(java, *flags, *only, "-Xbatch", "-XX:-TieredCompilation", *program)
    found = idioms_by_method(log, version)["longCounter"] - EVERYWHERE - {"vzeroupper"}
    assert {"short_running_long_loop", "predicate"} <= found
    logged = re.sub(r"short_running_loop\w*", "short_running_long_loop", log.read_text())
    assert found <= set(re.findall(r"<uncommon_trap [^>]*reason='(\w+)'", logged))


def trap_in(*texts, jdk=None):
    code = [Instruction(index, b"", text) for index, text in enumerate(texts)]
    code.append(
        Instruction(99, b"", "callq 0x7f0000001000", comments=("OopMap{}", "{runtime_call}"))
    )
    entries = annotate(CodeBlob(Origin(), "x86_64", tuple(code)), jdk)[99]
    return next((entry for entry in entries if entry.id == "uncommon-trap"), None)


def test_a_reason_that_depends_on_the_jdk_is_not_guessed():
    assert "unstable_if, reinterpret" in trap_in("mov $0xffffff45,%esi", jdk=17).title
    assert "unstable_fused_if" in trap_in("mov $0xffffff45,%esi", jdk=11).title
    for jdk in (None, 99):
        entry = trap_in("mov $0xffffff45,%esi", jdk=jdk)
        assert entry.title == "Uncommon trap (reason 23, reinterpret)"
        assert "unstable_fused_if on 11; unstable_if on 17, 21, 25, 26, 27" in entry.summary


def test_other_calls_into_the_jvm_are_no_traps():
    assert trap_in("mov $0xffffffff,%esi") is None
    assert trap_in("mov $0xffffffe4,%esi", "jmp 0x7f0000002000") is None


def test_no_idiom_is_seen_in_doubtful_code():
    fence = Instruction(0, b"", "lock addl $0, (%rsp)")
    assert annotate(CodeBlob(Origin(), "x86_64", (fence,)))
    assert not annotate(CodeBlob(Origin(), "x86_64", (replace(fence, certain=False),)))


def test_a_trap_for_an_unloaded_class_may_have_its_index_for_a_number():
    load = Instruction(0, b"", "movl $0x2c, %esi")
    call = Instruction(
        5, b"", "callq 0x7f0000001000", comments=("{runtime_call UncommonTrapBlob}",)
    )
    (entry,) = annotate(CodeBlob(Origin(), "x86_64", (load, call)), 21)[5]
    assert entry.title == "Uncommon trap (unloaded, reinterpret)"


def test_each_idiom_has_an_entry():
    assert idioms.tables().keys() <= glossary.topic("idioms").keys()
