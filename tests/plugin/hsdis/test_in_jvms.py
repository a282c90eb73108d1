"""Each target's plugin, in its real JVM or under its real loader."""

import os
import re
import shutil

import pytest

from hsdisctl.plugin.probe.printed import measure
from hsdisctl.target import parse_target
from tests.lab import debian, jvms, libraries, wine
from tests.lab.plugins import ENTRY
from tests.support.java import INSTRUCTION, has_assembly, output_of, print_hashcode

lab = pytest.mark.lab
BRANCHES = {
    "x86_64": (r"\x75\x10\xc3", "jne     0x0000000000001012"),
    "aarch64": (r"\x81\x00\x00\x54", "b.ne    0x0000000000001010"),
}


def with_plugin(plugin):
    return os.environ | {"LD_LIBRARY_PATH": str(plugin.parent)}


def assert_whole_listing(output):
    printed = measure(output)
    assert has_assembly(output), output
    assert (printed.lost_bytes, printed.relative_branch) == (0, None)
    assert printed.instructions > 20
    # HotSpot puts a few addresses and markers among its instructions, and pads with zeros.
    undecoded = re.findall(r"\(bad\)   (?!(?:0x00,? )+ ;)", output)
    assert len(undecoded) < printed.instructions / 10


def test_loads_as_an_agent_from_any_folder(machine_jdk, host_plugin):
    assert has_assembly(print_hashcode(machine_jdk, f"-agentpath:{host_plugin}"))


def test_raw_mode(machine_jdk, host_plugin):
    options = "-XX:PrintAssemblyOptions=hsdis-print-raw-xml"
    output = print_hashcode(machine_jdk, options, env=with_plugin(host_plugin))
    assert len(re.findall(r"<insn>0x[0-9a-f]+: [a-z].*</insn>", output)) > 20


@lab
@pytest.mark.parametrize("version", [11, 17, 25])
def test_runs_inside_the_crash_handler(version, host_plugin, tmp_path):
    source = tmp_path / "Crash.java"
    source.write_text("""
        public class Crash {
            static int read(Object[] box) { return ((int[][]) box)[0].length; }
            public static void main(String[] arguments) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                var unsafe = (sun.misc.Unsafe) field.get(null);
                int[][] box = {{1}};
                unsafe.putInt(box, (long) unsafe.arrayBaseOffset(int[][].class), 0x1ff00000);
                read(box);
            }
        }""")
    java = jvms.linux_jdk(version) / "bin/java"
    flags = ["-Xmx64m", "-Xcomp", "-XX:CompileCommand=compileonly,Crash::read"]
    command = [java, *flags, "-XX:-CreateCoredumpOnCrash", source]
    output = output_of(command, cwd=tmp_path, env=with_plugin(host_plugin))
    report = next(tmp_path.glob("hs_err*.log")).read_text(errors="replace")
    assert "END." in report
    assert len(INSTRUCTION.findall(report + output)) > 10


@lab
def test_many_compiler_threads_print_everything(host_plugin, tmp_path):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly", "-XX:CICompilerCount=12"]
    flags += ["-XX:-UseDynamicNumberOfCompilerThreads", "-Xcomp", "-XX:+BackgroundCompilation"]
    command = [jvms.linux_jdk(21) / "bin/java", *flags, "-version"]
    output = output_of(command, cwd=tmp_path, env=with_plugin(host_plugin))
    printed = measure(output)
    assert "OpenJDK Runtime Environment" in output
    assert printed.instructions > 20_000
    assert printed.lost_bytes == 0
    assert not list(tmp_path.iterdir())


@lab
@pytest.mark.parametrize("target", jvms.EMULATED)
def test_prints_assembly_on_each_linux_cpu(target, plugin_for):
    folder = plugin_for(target).parent
    command = jvms.emulated_jvm(target).command(
        *jvms.PRINT_HASHCODE, "-version", library_path=folder
    )
    output = output_of(command)
    assert_whole_listing(output)
    start = re.search(r"main code +\[0x([0-9a-f]+)", output)[1]
    inner_targets = re.findall(rf"^ *0x[0-9a-f]+:[^;\n]* 0x{start[:-3]}", output, re.MULTILINE)
    assert inner_targets, "no branch has an absolute target"


@lab
@pytest.mark.parametrize("version", jvms.WINDOWS_VERSIONS)
def test_prints_assembly_on_windows(version, hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(version), tmp_path / "jdk")
    assert "checked from its files only" in hsdisctl("install", home).stdout
    x64 = wine.x64()
    command = x64.command(home / "bin/java.exe", *jvms.PRINT_HASHCODE)
    assert_whole_listing(output_of([*command, "-version"], env=x64.environment))
    raw = output_of(
        [*command, "-XX:PrintAssemblyOptions=print-raw", "-version"], env=x64.environment
    )
    assert len(re.findall(r"^0x[0-9a-f]+: [a-z]", raw, re.MULTILINE)) > 20


def caller(folder, target, plugin):
    """A program that loads the plugin, and has it print one branch in raw mode."""
    target = parse_target(target)
    code = BRANCHES[target.cpu][0]
    is_windows = target.os == "windows"
    load, find, leave = names = (
        ("LoadLibraryA", "GetProcAddress", "ExitProcess")
        if is_windows
        else ("dlopen", "dlsym", "_exit")
    )
    body = f"""
    void *{load}(), *{find}();
    void start(void) {{
        void *(*entry)() = {find}({load}("./{plugin.name}", 1), "{ENTRY}");
        entry(0x1000LL, 0x1100LL, "{code}", sizeof "{code}" - 1, 0LL, 0LL, 0LL, 0LL, "", 1);
        {leave}(0);
    }}"""
    shutil.copy(plugin, folder)
    library = "kernel32.dll" if is_windows else f"libc.musl-{target.cpu}.so.1"
    return libraries.build(
        folder / "call.exe", str(target), program=True, body=body, imports={library: names}
    )


@lab
def test_decodes_under_the_windows_arm64_loader(plugin_for, tmp_path):
    arm64 = wine.arm64()
    program = caller(tmp_path, "aarch64-windows", plugin_for("aarch64-windows"))
    assert BRANCHES["aarch64"][1] in output_of(arm64.command(program), env=arm64.environment)


@lab
@pytest.mark.parametrize(("cpu", "arch"), [("x86_64", "amd64"), ("aarch64", "arm64")])
def test_decodes_under_the_musl_loader(cpu, arch, plugin_for, tmp_path):
    target = f"{cpu}-linux-musl"
    loader = next(debian.files("bookworm", arch, "musl").rglob("libc.so"))
    program = caller(tmp_path, target, plugin_for(target))
    assert BRANCHES[cpu][1] in output_of([f"qemu-{cpu}", loader, program], cwd=tmp_path)
