"""Debian's copies of the upstream archives, as --source options."""

from contextlib import suppress

from tests.lab import debian
from tests.lab.cache import ROOT, cached, run


def llvm():
    return debian.source_archive("trixie", "llvm-toolchain-19")


def jdk(major):
    return debian.source_archive("sid" if major > 25 else "trixie", f"openjdk-{major}")


def jdk_checkout(major):
    """What the recipes read of it, which spares each build ten seconds of unpacking."""
    parts = ["configure", "Makefile", "make", "src/utils/hsdis", "src/java.base/*/native/include"]

    def unpack(folder):
        folder.mkdir()
        tar = ["tar", "-C", folder, "--strip-components=1", "--no-wildcards-match-slash"]
        run(*tar, "-xf", jdk(major), "--wildcards", *(f"*/{part}" for part in parts))

    return cached(f"openjdk-{major}-checkout", unpack)


def home_with_tools(folder):
    """An HSDISCTL_HOME with an empty store. Its downloads and TableGen outlive the test."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("downloads", "tools", "locks"):
        (ROOT / name).mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / name).symlink_to(ROOT / name)
    return folder


def binutils():
    return next(debian.files("bookworm", "amd64", "binutils-source").rglob("binutils-*.tar.xz"))


def options(**sources):
    return [f"--source={name.replace('_', '-')}={path}" for name, path in sources.items()]


def for_recipe(recipe, major, prefix=None):
    """Every input that would otherwise be downloaded from upstream."""
    given = {"jdk": jdk_checkout(major)} if recipe.startswith("jdk-") else {}
    if prefix:
        return given | {"prefix": prefix}
    if recipe.endswith("llvm"):
        given["llvm"] = llvm()
    if recipe.endswith("binutils"):
        given["binutils"] = binutils()
    return given
