"""The llvm recipe: every target, in its real JVM or under its real loader."""

import json
import os
import random
import re
import signal
import subprocess
import sys

import pytest

from hsdisctl.native.binary import read_binary
from hsdisctl.plugin.probe.printed import measure
from hsdisctl.plugin.recipes.digests import sha256
from hsdisctl.target import all_targets
from tests.heavy.listing import START, listings
from tests.lab import debian, jvms, sources, wine
from tests.plugin.hsdis.test_in_jvms import BRANCHES, assert_whole_listing, caller, with_plugin
from tests.support.java import INSTRUCTION, output_of, print_hashcode

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("target", all_targets(), ids=str)
def test_every_target_is_one_self_contained_library(target, built):
    path = built("llvm", str(target))
    library = read_binary(path)
    assert library.target == target
    assert len(library.needed) <= 1
    assert not library.exports("malloc")
    assert "LLVM Exceptions" in path.with_name(path.name + ".NOTICE.txt").read_text()


def test_the_windows_arm64_dll_is_small_and_decodes_under_its_loader(built, tmp_path):
    plugin, arm64 = built("llvm", "aarch64-windows"), wine.arm64()
    assert plugin.stat().st_size < 5_000_000
    program = caller(tmp_path, "aarch64-windows", plugin)
    assert BRANCHES["aarch64"][1] in output_of(arm64.command(program), env=arm64.environment)


@pytest.mark.parametrize(("cpu", "arch"), [("x86_64", "amd64"), ("aarch64", "arm64")])
def test_decodes_under_the_musl_loader(cpu, arch, built, tmp_path):
    target = f"{cpu}-linux-musl"
    loader = next(debian.files("bookworm", arch, "musl").rglob("libc.so"))
    program = caller(tmp_path, target, built("llvm", target))
    assert BRANCHES[cpu][1] in output_of([f"qemu-{cpu}", loader, program], cwd=tmp_path)


@pytest.mark.parametrize("target", jvms.EMULATED)
def test_prints_assembly_on_each_linux_cpu(target, built):
    jvm, folder = jvms.emulated_jvm(target), built("llvm", target).parent
    output = output_of(jvm.command(*jvms.PRINT_HASHCODE, "-version", library_path=folder))
    assert_whole_listing(output)
    start = re.search(r"main code +\[0x([0-9a-f]+)", output)[1]
    assert re.search(rf"^ *0x[0-9a-f]+:[^;\n]* 0x{start[:-3]}", output, re.MULTILINE)


def test_prints_assembly_on_windows(built, hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    hsdisctl("install", home, "--from", built("llvm", "x86_64-windows"))
    x64 = wine.x64()
    command = x64.command(home / "bin/java.exe", *jvms.PRINT_HASHCODE, "-version")
    assert_whole_listing(output_of(command, env=x64.environment))


@pytest.mark.parametrize(
    ("code", "options", "text"),
    [
        ("4889d8", "", "movq    %rbx, %rax"),
        ("4889d8", "intel", "mov     rax, rbx"),
        ("7510", "", "jne     0x0000000010000012"),
        ("f0480fb10a", "", "lock cmpxchgq %rcx, (%rdx)"),
        ("f3aa", "", "rep stosb %al, %es:(%rdi)"),
        ("62f47c0c01d1", "", "{nf} addl %edx, %ecx"),
        ("f0", "", "(bad)   0xf0  ; not decoded"),
    ],
)
def test_prefixes_stay_with_their_instruction(code, options, text, built):
    assert listings(built("llvm"), "x86_64-linux", [bytes.fromhex(code)], options) == [[(0, text)]]


@pytest.mark.parametrize("target", ["x86_64-linux", *jvms.EMULATED])
def test_survives_random_bytes(target, built):
    """A call into a part of LLVM that was left out would trap, and so would a leak."""
    generator = random.Random(target)
    pieces = [generator.randbytes(400) for _ in range(1500)]
    for options in ("", "intel") if target.startswith("x86") else ("",):
        printed = listings(built("llvm", target), target, pieces, options)
        texts = [text for lines in printed for _, text in lines]
        assert len(printed) == len(pieces)
        assert sum("not decoded" not in text for text in texts) > len(texts) / 5


def test_many_compiler_threads_print_everything(built, tmp_path):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly", "-XX:CICompilerCount=12"]
    flags += ["-XX:-UseDynamicNumberOfCompilerThreads", "-Xcomp", "-XX:+BackgroundCompilation"]
    command = [jvms.linux_jdk(25) / "bin/java", *flags, "-version"]
    coverage = measure(output_of(command, cwd=tmp_path, env=with_plugin(built("llvm"))))
    assert coverage.instructions > 20_000
    assert (coverage.lost_bytes, coverage.relative_branch) == (0, None)
    assert not list(tmp_path.iterdir())


def test_intel_syntax_in_a_jvm(built):
    option, environment = "-XX:PrintAssemblyOptions=intel", with_plugin(built("llvm"))
    lines = INSTRUCTION.findall(print_hashcode(jvms.linux_jdk(21), option, env=environment))
    assert any("dword ptr [" in line for line in lines)


def test_an_interrupted_build_resumes_to_the_same_bytes(built, hsdisctl, heavy_home, tmp_path):
    expected = sha256(built("llvm"))
    for shared in ("downloads", "tools"):
        (tmp_path / shared).symlink_to(heavy_home / shared)
    asked = ["build", "--recipe=llvm", "--jdk=25", *sources.options(llvm=sources.llvm()), "--json"]
    environment = os.environ | {"HSDISCTL_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "hsdisctl", *asked]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as first:
        assert "Compile LLVM's disassembler" in first.stderr.readline()
        first.send_signal(signal.SIGTERM)
        assert "resume" in first.stderr.read()
    second = hsdisctl(*asked, env=environment)
    assert "Compile LLVM's disassembler" not in second.stderr
    assert json.loads(second.stdout)["sha256"] == expected


@pytest.mark.parametrize("target", ["x86_64-linux", *jvms.EMULATED])
def test_branch_targets_are_those_that_capstone_finds(target, built):
    def targets(recipe):
        printed = listings(built(recipe, target), target, pieces)
        return [re.search(r"\b0x0*(1?[0-9a-f]{7})$", lines[0][1]) for lines in printed]

    generator = random.Random(target)
    pieces = [generator.randbytes(8) for _ in range(5000)]
    near = range(START - (1 << 22), START + (1 << 22))
    both = zip(pieces, targets("llvm"), targets("capstone"), strict=True)
    found = [(p.hex(), a[1], b[1]) for p, a, b in both if a and b and int(b[1], 16) in near]
    assert len(found) > 10
    assert [each for each in found if each[1] != each[2]] == []
