"""Other people's plugins, and faulty ones, for the doctor to meet."""

from tests.lab import debian, libraries, sources
from tests.lab.cache import cached, run

ENTRY = "decode_instructions_virtual"


def upstream(backend):
    """JDK 21's own plugin on Debian's Capstone 4 or LLVM, compiled without its configure."""

    def compile_both(folder):
        source = sources.jdk_checkout(21) / "src/utils/hsdis"
        common = ("-shared", "-fPIC", "-O2", f"-I{source}")
        capstone = ("-DCAPSTONE_ARCH=CS_ARCH_X86", "-DCAPSTONE_MODE=CS_MODE_64", "-lcapstone")
        llvm = run("llvm-config", "--cflags", "--ldflags", "--libs").split()
        llvm.append('-DLLVM_DEFAULT_TRIPLET="x86_64-pc-linux-gnu"')
        for name, compiler, file, flags in (
            ("capstone", "gcc", "hsdis-capstone.c", ("-I/usr/include/capstone", *capstone)),
            ("llvm", "g++", "hsdis-llvm.cpp", llvm),
        ):
            (folder / name).mkdir(parents=True)
            output = folder / name / "hsdis-amd64.so"
            run(compiler, *common, source / name / file, *flags, "-o", output)

    return cached("upstream-plugins", compile_both) / backend / "hsdis-amd64.so"


def fcml():
    """Debian's libhsdis0-fcml, which has only the old entry point, and its decoder."""
    root = debian.files("bookworm", "amd64", "libhsdis0-fcml", "libfcml0")
    return next(root.rglob("libhsdis.so.0")), next(root.rglob("libfcml.so.0"))


def zero_vm():
    return next(debian.files("bookworm", "amd64", "openjdk-17-jre-zero").rglob("zero/libjvm.so"))


def doing(path, statements, **options):
    """A plugin whose entry point runs these C statements."""
    body = f"""
    void *{ENTRY}(long start, long end, char *buffer, long length,
                  void *(*event)(void *, const char *, long), void *events,
                  int (*print)(void *, const char *, ...), void *stream) {{
        {statements}
        return 0;
    }}"""
    return libraries.build(path, exports=[ENTRY], body=body, **options)
