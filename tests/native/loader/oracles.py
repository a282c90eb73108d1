"""A small stand-in for java, whose JVM library makes one request of the real loader."""

import os
import subprocess
from pathlib import Path

from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from tests.lab.libraries import build
from tests.lab.wine import windows_path
from tests.native.loader.setups import RealLoad

ELF_LAUNCHER = """
void *dlopen(), *dlsym(); char *getenv();
void start(void) {
    void *jvm = dlopen(getenv("JVM"), 0x102);  /* RTLD_NOW | RTLD_GLOBAL, as libjli does */
    if (jvm) ((void (*)(void))dlsym(jvm, "run"))();
    _exit(!jvm);
}
"""
ELF_JVM = """
void *dlopen(), *dlsym(); char *getenv(), *dlerror();
static void show_files(void) {
    static char text[4096];
    int file = open("/proc/self/maps", 0), size;
    while ((size = read(file, text, sizeof text)) > 0) write(1, text, size);
}
void run(void) {
    show_files();
    write(1, "REQUEST\\n", 8);
    void *library = dlopen(getenv("REQUEST"), 1);  /* RTLD_LAZY */
    if (!library) { char *why = dlerror(); write(1, why, strlen(why)); return; }
    write(1, "LOADED\\n", 7);
    if (dlsym(library, "entry")) write(1, "ENTRY\\n", 6);
    show_files();
}
"""
WINDOWS_LAUNCHER = """
void *LoadLibraryA(), *GetProcAddress();
void start(void) {
    static char path[1024];
    GetEnvironmentVariableA("JVM", path, sizeof path);
    void *jvm = LoadLibraryA(path);
    if (jvm) ((void (*)(void))GetProcAddress(jvm, "run"))();
    ExitProcess(!jvm);
}
"""
WINDOWS_JVM = """
void *LoadLibraryA(), *GetProcAddress(), *GetStdHandle(), *GetCurrentProcess();
static char path[1024];
static void say(char *text) {
    int written;
    WriteFile(GetStdHandle(-11), text, lstrlenA(text), &written, 0LL);
}
static void show_files(void) {
    static void *modules[256];
    int size;
    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (int i = 0; i < size / sizeof *modules; i++) {
        GetModuleFileNameA(modules[i], path, sizeof path);
        say(path), say("\\n");
    }
}
void run(void) {
    SetErrorMode(0x8003);
    show_files();
    say("REQUEST\\n");
    GetEnvironmentVariableA("REQUEST", path, sizeof path);
    void *library = LoadLibraryA(path);
    if (!library) return;
    say("LOADED\\n");
    if (GetProcAddress(library, "entry")) say("ENTRY\\n");
    show_files();
}
"""
KERNEL32 = (
    *("ExitProcess", "GetCurrentProcess", "GetEnvironmentVariableA", "GetModuleFileNameA"),
    *("GetProcAddress", "GetStdHandle", "K32EnumProcessModules", "LoadLibraryA", "SetErrorMode"),
    *("WriteFile", "lstrlenA"),
)


def on_linux(setup, root, system, cpu="x86_64", sysroot=None):
    """The model's load and the real one. With a sysroot, the real one is made under qemu."""
    setup.write(root, cpu, system)
    target = f"{cpu}-{system}"
    launcher = build(
        root / "bin/java",
        target,
        program=True,
        body=ELF_LAUNCHER,
        linker_flags=("--unresolved-symbols=ignore-all",),
        imports={_libc(cpu, system): ("dlopen", "dlsym", "getenv", "_exit")},
        **setup.launcher,
    )
    jvm = build(root / "lib/server/libjvm.so", target, body=ELF_JVM, **setup.jvm)
    request = setup.request_in(root)
    folders = [folder and str(root / folder) for folder in setup.path]
    if system == "linux-musl":  # as the real launcher does there
        folders_set = [str(jvm.parent), str(jvm.parent.parent), *folders]
    else:
        folders_set = folders
    result = subprocess.run(
        [f"qemu-{cpu}", "-L", sysroot, launcher] if sysroot else [launcher],
        env={"JVM": str(jvm), "REQUEST": str(request), "PATH": os.environ["PATH"]}
        | {"LD_LIBRARY_PATH": ":".join(folders_set)},
        cwd=root / "cwd",
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    environment = {"LD_LIBRARY_PATH": ":".join(folders)}
    machine = Machine(system, sysroot, environment, root / "cwd", is_local=not sysroot)
    load = SimulatedProcess.java(machine, launcher, jvm).load(request)
    return load, _parse(result.stdout, result.stderr, root)


def on_wine(setup, root, wine, cpu):
    setup.write(root, cpu, "windows")
    target, imports = f"{cpu}-windows", {"KERNEL32.dll": KERNEL32}
    launcher = build(
        root / "bin/java.exe", target, program=True, body=WINDOWS_LAUNCHER, imports=imports
    )
    jvm = build(
        root / "bin/server/jvm.dll",
        target,
        body=WINDOWS_JVM,
        exports=["run"],
        imports=imports | setup.jvm.get("imports", {}),
    )
    request = setup.request_in(root)
    path = ";".join(windows_path(root / folder) for folder in setup.path)
    settings = {
        "JVM": windows_path(jvm),
        "REQUEST": windows_path(request) if isinstance(request, Path) else request,
        "WINEPATH": path,
        "WINEDEBUG": "-all,warn+module",
    }
    result = subprocess.run(
        wine.command(launcher),
        env=wine.environment | settings,
        cwd=root / "cwd",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=180,
        check=False,
    )
    output = result.stdout.replace("\\", "/")
    # Wine puts a stub in the place of a missing import, and says so. Windows fails the load.
    stubs = [
        line
        for line in result.stderr.splitlines()
        if "No implementation for" in line and root.name in line
    ]
    if stubs:
        output = output.partition("LOADED")[0]
    machine = Machine("windows", wine.prefix / "drive_c", {"PATH": path}, root / "cwd")
    load = SimulatedProcess.java(machine, launcher, jvm).load(request)
    return load, _parse(output, "\n".join(stubs) or result.stderr[-2000:], root)


def _libc(cpu, system):
    return "libc.so.6" if system == "linux" else f"libc.musl-{cpu}.so.1"


def _parse(output, errors, root):
    before, started, after = output.partition("REQUEST\n")
    assert started, f"the stand-in for java did not start: {output}{errors}"

    def files(text):
        lines = [line for line in text.splitlines() if f"{root}/" in line]
        return {_on_disk(Path(line[line.index(str(root)) :])) for line in lines}

    succeeds = "LOADED\n" in after
    new_files = files(after) - files(before) if succeeds else set()
    return RealLoad(succeeds, new_files, "ENTRY\n" in after, after[:500] + errors)


def _on_disk(path):
    """Wine reports a name in the case that it was asked for."""
    if path.exists():
        return path.resolve()
    siblings = _on_disk(path.parent).iterdir()
    return next(file for file in siblings if file.name.lower() == path.name.lower())
