"""Debian's copies of the upstream archives, as --source options."""

from tests.lab import debian


def llvm():
    return debian.source_archive("trixie", "llvm-toolchain-19")


def jdk(major):
    return debian.source_archive("trixie", f"openjdk-{major}")


def binutils():
    return next(debian.files("bookworm", "amd64", "binutils-source").rglob("binutils-*.tar.xz"))


def options(**sources):
    return [f"--source={name.replace('_', '-')}={path}" for name, path in sources.items()]


def for_recipe(recipe, major, prefix=None):
    """Every input that would otherwise be downloaded from upstream."""
    given = {"jdk": jdk(major)} if recipe.startswith("jdk-") else {}
    if prefix:
        return given | {"prefix": prefix}
    if recipe.endswith("llvm"):
        given["llvm"] = llvm()
    if recipe.endswith("binutils"):
        given["binutils"] = binutils()
    return given
