"""OpenJDK's own plugins, really built: by zig for Windows, and by its configure and make."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.lab import jvms, libraries, sources, wine
from tests.lab.cache import run
from tests.lab.plugins import ENTRY
from tests.support.java import has_assembly, output_of, print_hashcode
from tests.support.trees import snapshot

pytestmark = pytest.mark.lab

# String::checkIndex, as a Windows ARM64 JVM printed it when LLVM-C.dll was missing.
CHECK_INDEX = bytes.fromhex(
    "1f2003d5 e95340d1 3f0100f9 ffc300d1 fd7b02a9 a201f837 3f00026b e2000054 fd7b42a9 ffc30091"
)
ITS_TEXT = [
    "nop",
    "sub x9, sp, #0x14, lsl #12",
    "str xzr, [x9]",
    "sub sp, sp, #0x30",
    "stp x29, x30, [sp, #0x20]",
    "tbnz w2, #0x1f, ADDRESS",
    "cmp w1, w2",
    "b.hs ADDRESS",
    "ldp x29, x30, [sp, #0x20]",
    "add sp, sp, #0x30",
]


@pytest.fixture
def build(hsdisctl, tmp_path):
    home = sources.home_with_tools(tmp_path / "Zoë's home")

    def into_own_folder(recipe, target, **given):
        options = sources.options(**sources.for_recipe(recipe, 21) | given)
        asked = ["--jdk=21", "--target", target, "--recipe", recipe, "--output", tmp_path / target]
        result = hsdisctl("build", *asked, *options, "--json", env={"HSDISCTL_HOME": home})
        return json.loads(result.stdout)

    return into_own_folder


def under_wine(home):
    x64 = wine.x64()
    command = x64.command(home / "bin/java.exe", *jvms.PRINT_HASHCODE, "-version")
    return output_of(command, env=x64.environment, cwd=home)


def decoded_under_arm64_wine(plugin):
    """These plugins read at the address that they print, so the code is passed as both."""
    body = f"""
    void *LoadLibraryA(), *GetProcAddress();
    static char code[] = {{{", ".join(map(str, CHECK_INDEX))}}};
    void start(void) {{
        void *(*entry)() = GetProcAddress(LoadLibraryA("{plugin.name}"), "{ENTRY}");
        entry(code, code + sizeof code, code, sizeof code, 0LL, 0LL, 0LL, 0LL, "", 1);
        exit(0);
    }}"""
    imports = {"kernel32.dll": ["LoadLibraryA", "GetProcAddress"], "ucrtbase.dll": ["exit"]}
    program = plugin.with_name("call.exe")
    libraries.build(program, "aarch64-windows", program=True, body=body, imports=imports)
    arm64 = wine.arm64()
    output = run(*arm64.command(program), env=arm64.environment)
    lines = (" ".join(line.partition("//")[0].split()) for line in output.splitlines())
    return [re.sub(r"#?0x[0-9a-f]{8,}$", "ADDRESS", line) for line in lines]


@pytest.mark.heavy
def test_the_llvm_plugin_on_windows_from_hex_to_assembly(build, hsdisctl, tmp_path):
    built = build("jdk-llvm", "x86_64-windows")
    assert built["toolchain"] == "zig"
    assert "LLVM-C.dll has only the X86 disassembler" in str(built["notes"])
    plugin = Path(built["path"])

    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    shutil.copy(plugin, home / "bin")
    before = snapshot(home)
    assert "[MachCode]" in under_wine(home)

    report = json.loads(hsdisctl("doctor", home, "--json", status=1).stdout)
    server, name = home / "bin/server", plugin.name
    tried = [server / name, server / name, home / "bin" / name, name]
    assert [attempt["path"] for attempt in report["attempts"]] == list(map(str, tried))
    (finding,) = report["findings"]
    assert finding["message"].startswith("hsdis-amd64.dll needs LLVM-C.dll")

    hsdisctl("install", home, "--from", plugin)
    assert has_assembly(under_wine(home))
    assert json.loads(hsdisctl("doctor", home, "--json").stdout)["findings"] == []
    hsdisctl("uninstall", home)
    assert snapshot(home) == before

    arm64 = Path(build("jdk-llvm", "aarch64-windows")["path"])
    assert decoded_under_arm64_wine(arm64) == ITS_TEXT


def test_the_capstone_plugin_for_windows(build, hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    hsdisctl("install", home, "--from", build("jdk-capstone", "x86_64-windows")["path"])
    assert has_assembly(under_wine(home))
    arm64 = Path(build("jdk-capstone", "aarch64-windows")["path"])
    assert decoded_under_arm64_wine(arm64) == ITS_TEXT


def test_the_llvm_plugin_is_built_against_a_users_own_llvm(hsdisctl, tmp_path):
    prefix, x64 = tmp_path / "Program Files/LLVM", "x86_64-windows"
    headers = Path(run("llvm-config", "--includedir").strip())
    for folder in ("llvm-c", "llvm/Config"):
        shutil.copytree(headers / folder, prefix / "include" / folder)
    initialisers = ("Target", "TargetInfo", "TargetMC", "AsmPrinter", "Disassembler")
    exports = [f"LLVMInitializeX86{name}" for name in initialisers]
    exports += ["LLVMCreateDisasm", "LLVMSetDisasmOptions", "LLVMDisasmInstruction"]
    exports += ["LLVMDisasmDispose", "LLVMContextCreate"]
    imports = {"SHELL32.dll": ["SHGetKnownFolderPath"], "zstd.dll": ["ZSTD_compress"]}
    theirs = libraries.build(prefix / "bin/LLVM-C.dll", x64, exports=exports, imports=imports)
    (prefix / "lib").mkdir()
    (prefix / "lib/exports.def").write_text("\n".join(["LIBRARY LLVM-C.dll", "EXPORTS", *exports]))
    dlltool = ("dlltool", "-m", "i386:x86-64", "-d", "exports.def", "-l", "LLVM-C.lib")
    run(libraries.zig(), *dlltool, cwd=prefix / "lib")

    given = sources.options(jdk=sources.jdk_checkout(21), prefix=prefix)
    asked = ("--recipe=jdk-llvm", "--jdk=21", "--target", x64, "--output", tmp_path / "dist")
    result = hsdisctl("build", *asked, *given)
    assert (tmp_path / "dist/LLVM-C.dll").read_bytes() == theirs.read_bytes()
    assert "only the X86 disassembler" not in result.stdout
    assert "note: zstd.dll must be installed" in result.stderr


def test_make_build_hsdis_with_spaces_in_every_path(build, tmp_path):
    boot_jdk = jvms.copy_jdk(jvms.linux_jdk(21), tmp_path / "Program Files/jdk é")
    source = shutil.copytree(sources.jdk_checkout(21), tmp_path / "my sources/jdk ü")
    built = build("jdk-capstone", "x86_64-linux", jdk=source, boot_jdk=boot_jdk)
    (log,) = tmp_path.glob("Zoë's home/logs/*")
    assert "Finished building target 'build-hsdis'" in log.read_text()
    shutil.copy(built["path"], boot_jdk / "lib")
    assert has_assembly(print_hashcode(boot_jdk))
