"""Builds tiny real libraries for any target, in milliseconds.

    build(folder / "hsdis-aarch64.dll", "aarch64-windows",
          exports=["decode_instructions_virtual"], imports={"LLVM-C.dll": ["LLVMCreateDisasm"]})

What a library imports need not exist: it is linked against stand-ins, which are thrown away.
x86_64 Linux is built by gcc and GNU ld, everything else by zig's clang and linkers.
"""

import hashlib
import os
import shutil
import struct
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.lab.cache import ROOT, cached, run

_OWN_SOURCE = Path(__file__).read_bytes()
_CLANG_CPUS = {"x86": "i686", "arm": "armv7", "ppc64le": "powerpc64le", "ppc64": "powerpc64"}
_PE_MACHINES = {"x86_64": "i386:x86-64", "x86": "i386", "aarch64": "arm64"}
_FLAGS = ("-w", "-Wno-implicit", "-fno-stack-protector", "-fno-builtin")


@dataclass(frozen=True)
class Spec:
    """The keywords of `build`.

    A symbol is `name` or, in ELF, `name@VERSION`. An import is called; written `*name` it is
    read through the GOT, and written `&name` its address is stored in data. PE takes `#12`
    for an ordinal, in exports as well.
    """

    name: str
    target: str
    exports: tuple = ()
    """Functions that return 0, unless `body` defines them."""
    imports: dict = field(default_factory=dict)
    """Library: symbols. In ELF, the library "" leaves its symbols undefined and needs nothing."""
    body: str = ""
    """C code. Only x86_64-linux has headers; elsewhere list what it calls in `imports`."""
    program: bool = False
    """Build an executable, which begins at `body`'s `void start(void)`."""
    soname: str | None = None
    """ELF and Mach-O. Left out, ELF has none and Mach-O has @rpath/NAME."""
    rpath: tuple = ()
    runpath: tuple = ()
    """With both, the file has both tags, as old linkers wrote them."""
    libc: bool = True
    """ELF: it needs its target's C library."""
    execstack: bool = False
    linker_flags: tuple = ()
    delay_imports: dict = field(default_factory=dict)
    forwards: dict = field(default_factory=dict)
    """PE: export: "library.symbol"."""
    weak_imports: dict = field(default_factory=dict)
    """Mach-O: libraries that may be absent."""

    @property
    def cpu(self):
        return self.target.partition("-")[0]

    @property
    def libraries(self):
        return self.imports | self.delay_imports | self.weak_imports


def build(path, target="x86_64-linux", **options):
    """Write the library that `Spec` describes to `path`, and return `path`."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(_built(Spec(path.name, target, **options)), path)
    return path


def fat(path, *thin_files):
    """Join Mach-O files into a universal one."""
    contents = [Path(file).read_bytes() for file in thin_files]
    header, slices, page = struct.pack(">II", 0xCAFEBABE, len(contents)), b"", 1 << 14
    for content in contents:
        cpu, subtype = struct.unpack_from("<II", content, 4)
        header += struct.pack(">5I", cpu, subtype, page + len(slices), len(content), 14)
        slices += content + bytes(-len(content) % page)
    Path(path).write_bytes(header.ljust(page, b"\0") + slices)
    return Path(path)


def zig():
    def install(folder):
        run(sys.executable, "-m", "pip", "install", "--target", folder, "ziglang==0.17.1")

    return cached("ziglang", install) / "ziglang/zig"


def _built(spec):
    key = hashlib.sha256(_OWN_SOURCE + repr(spec).encode()).hexdigest()[:24]
    result = ROOT / "libraries" / key
    if not result.exists():
        result.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=result.parent) as temporary:
            work = Path(temporary)
            (work / "generated.c").write_text(_generated_source(spec))
            (work / "body.c").write_text(spec.body)
            link = {"linux": _elf, "windows": _pe, "macos": _macho}[spec.target.split("-")[1]]
            link(spec, work, ["generated.c", "body.c"] if spec.body else ["generated.c"])
            (work / "out").replace(result)
    return result


def _c_name(symbol):
    return symbol.lstrip("*&").partition("@")[0].replace("#", "ordinal_")


def _generated_source(spec):
    # Like every real library, it has a relocation: musl notices a foreign CPU only by those.
    lines = ["static void *volatile self = (void *)&self;"]
    lines += [
        f"void *{_c_name(symbol)}(void) {{ return 0; }}"
        for symbol in spec.exports
        if f"{_c_name(symbol)}(" not in spec.body
    ]
    uses = ["self = 0;"]
    for symbol in (symbol for symbols in spec.libraries.values() for symbol in symbols):
        name = _c_name(symbol)
        lines.append(f"extern char {name};" if symbol[0] in "*&" else f"void {name}(void);")
        if symbol[0] == "&":
            lines.append(f"static void *volatile at_{name} = &{name};")
        uses.append({"*": f"self = &{name};", "&": f"at_{name} = 0;"}.get(symbol[0], f"{name}();"))
    lines.append(f"__attribute__((used)) static void use_imports(void) {{ {' '.join(uses)} }}")
    if spec.delay_imports:
        lines.append("void *__stdcall __delayLoadHelper2(void *entry, void *slot) { return 0; }")
    return "\n".join(lines) + "\n"


def _clang(spec, work, sources, system, *flags):
    triple = f"{_CLANG_CPUS.get(spec.cpu, spec.cpu)}-{system}"
    run(zig(), "clang", f"--target={triple}", *_FLAGS, *flags, "-c", *sources, cwd=work)
    return [source.replace(".c", ".o") for source in sources]


def _stand_in(spec, library, symbols):
    exports = tuple(symbol.lstrip("*&") for symbol in symbols)
    return _built(Spec("stand-in", spec.target, exports, soname=library, libc=False))


def _elf(spec, work, sources):
    is_musl = spec.target.endswith("musl")
    has_real_libc = spec.libc and spec.target == "x86_64-linux"
    libraries = dict(spec.imports)
    if spec.libc:
        libraries.setdefault(f"libc.musl-{spec.cpu}.so.1" if is_musl else "libc.so.6", ())
    inputs = [
        _stand_in(spec, library, symbols)
        for library, symbols in libraries.items()
        if library and not (has_real_libc and library == "libc.so.6")
    ]
    flags = ["--no-as-needed", "-z", "execstack" if spec.execstack else "noexecstack"]
    flags += ["-z", "lazy", *_version_script(spec, work), *spec.linker_flags]
    if spec.program:
        glibc = "/lib64/ld-linux-x86-64.so.2" if spec.cpu == "x86_64" else "/lib/ld-linux-{}.so.1"
        loader = ("/lib/ld-musl-{}.so.1" if is_musl else glibc).format(spec.cpu)
        flags += ["-pie", "-e", "start", f"--dynamic-linker={loader}"]
    if spec.soname:
        flags += [f"-soname={spec.soname}"]
    if spec.rpath or spec.runpath:
        tags = "--enable-new-dtags" if spec.runpath else "--disable-new-dtags"
        flags += [tags, f"-rpath={':'.join(map(str, spec.runpath or spec.rpath))}"]
    if spec.rpath and spec.runpath:
        flags += [f"--auxiliary={':'.join(spec.rpath)}"]
    kind = [] if spec.program else ["-shared"]
    if spec.cpu == "x86_64":
        compiler = ["gcc", *_FLAGS, "-fPIC", "-mincoming-stack-boundary=3", "-nostdlib", *kind]
        inputs += ["-lc"] if has_real_libc else []
        run(*compiler, *(f"-Wl,{flag}" for flag in flags), *sources, *inputs, "-oout", cwd=work)
    else:
        objects = _clang(spec, work, sources, "linux-gnu", "-fPIC")
        run(zig(), "ld.lld", *kind, *flags, *objects, *inputs, "-o", "out", cwd=work)
    if spec.rpath and spec.runpath:
        _retag_auxiliary_as_rpath(work / "out")


def _retag_auxiliary_as_rpath(library):
    """No linker of today writes both tags. DT_AUXILIARY holds a string, as DT_RPATH does."""
    auxiliary, rpath = (struct.pack("<I", tag) for tag in (0x7FFFFFFD, 15))
    assert library.read_bytes().count(auxiliary) == 1
    library.write_bytes(library.read_bytes().replace(auxiliary, rpath))


def _version_script(spec, work):
    versions = {}
    for name, _, version in (symbol.partition("@") for symbol in spec.exports):
        if version:
            versions[version] = f"{versions.get(version, '')} {name};"
    (work / "versions").write_text("".join(f"{v} {{{names} }};" for v, names in versions.items()))
    return ["--version-script=versions"] if versions else []


def _pe(spec, work, sources):
    objects = _clang(spec, work, sources, "windows-msvc", "-mno-stack-arg-probe")
    for index, (library, symbols) in enumerate(spec.libraries.items()):
        (work / "imports.def").write_text(_module_definition(library, symbols))
        machine = _PE_MACHINES[spec.cpu]
        run(zig(), "dlltool", "-m", machine, "-d", "imports.def", "-l", f"{index}.lib", cwd=work)
        objects.append(f"{index}.lib")
    forwards = [f"{name} = {target}" for name, target in spec.forwards.items()]
    (work / "exports.def").write_text(_module_definition(spec.name, [*spec.exports, *forwards]))
    flags = ["-dll", "-noentry", "-def:exports.def"]
    if spec.program:
        flags = ["-entry:start", "-subsystem:console"]
    flags += [f"-delayload:{library}" for library in spec.delay_imports]
    flags += ["-nodefaultlib", "-opt:noref", *spec.linker_flags]
    run(zig(), "lld-link", *flags, *objects, f"-out:{spec.name}", cwd=work)  # the export name
    (work / spec.name).rename(work / "out")


def _module_definition(library, symbols):
    lines = [f"{_c_name(s)} @{s[1:]} NONAME" if s[0] == "#" else s for s in symbols]
    return "\n".join([f'LIBRARY "{library}"', "EXPORTS", *lines, ""])


def _macho(spec, work, sources):
    objects = _clang(spec, work, sources, "apple-macos11")
    for index, (library, symbols) in enumerate(spec.libraries.items()):
        shutil.copy(_stand_in(spec, library, symbols), work / f"libneeded{index}.dylib")
        objects.append(f"-{'weak' if library in spec.weak_imports else 'needed'}-lneeded{index}")
    command = ["build-lib", "-dynamic", "-install_name", spec.soname or f"@rpath/{spec.name}"]
    if spec.program:
        command = ["build-exe", "-fentry=_start"]
    command += [flag for folder in spec.rpath for flag in ("-rpath", folder)]
    command += ["-target", f"{spec.cpu}-macos.11.0", "-fno-compiler-rt", "-fno-ubsan-rt"]
    command += ["-L.", "-fno-each-lib-rpath", "--name", "out", "-femit-bin=out"]
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(ROOT / "zig-cache"), "ZIG_LOCAL_CACHE_DIR": str(work)}
    run(zig(), *command, *spec.linker_flags, *objects, cwd=work, env=os.environ | caches)
