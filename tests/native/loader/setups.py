"""Describes a tree of libraries, and compares the model's account of a load with a real one."""

from dataclasses import dataclass, field
from pathlib import Path

from hsdisctl.native.loader.results import LoadEffect, LoadState
from tests.lab.libraries import build

HTML = b"<!DOCTYPE html>\n<html><body>" + b"Not Found " * 200 + b"</body></html>"
FOLDER = object()


@dataclass(frozen=True)
class Link:
    target: str


class Lib:
    """A library, with the keywords of `build`. `needs` are libraries imported for no symbol."""

    def __init__(self, *needs, cpu=None, system=None, cut_to=None, **options):
        self.cpu, self.system, self.cut_to = cpu, system, cut_to
        self.options = options | {"imports": dict.fromkeys(needs, ()) | options.get("imports", {})}

    def write(self, path, cpu, system):
        build(path, f"{self.cpu or cpu}-{self.system or system}", **self.options)
        if self.cut_to:
            path.write_bytes(path.read_bytes()[: self.cut_to])


@dataclass(frozen=True)
class Setup:
    files: dict
    """By path beneath the root, which holds bin/java, the JVM and the working directory `cwd`."""
    expected: str | None = "ok"
    """The first problem, as `summary` words it. None in a random set-up."""
    takes: str | None = None
    """A file that the load must take."""
    request: str | None = None
    """A bare name, or a path beneath the root. Left out, the first of `files`."""
    path: tuple = ()
    """Folders for LD_LIBRARY_PATH or PATH."""
    launcher: dict = field(default_factory=dict)
    jvm: dict = field(default_factory=dict)

    def write(self, root, cpu, system):
        (root / "cwd").mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is FOLDER:
                path.mkdir()
            elif isinstance(content, Link):
                path.symlink_to(content.target)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                content.write(path, cpu, system)

    def request_in(self, root):
        request = self.request or next(iter(self.files))
        return root / request if "/" in request else request


@dataclass(frozen=True)
class RealLoad:
    succeeds: bool
    files: set
    """Those beneath the root that the request brought in."""
    has_entry: bool
    output: str


def summary(load):
    if not load.problems:
        return "ok"
    first = load.problems[0]
    return (
        first.cause if first.effect is LoadEffect.STOPS_LOAD else f"{first.cause}, {first.effect}"
    )


def files_taken(load, root):
    return {
        library.path.resolve()
        for _, library in load.library.walk()
        if library.state is LoadState.FOUND and not library.delayed and root in library.path.parents
    }


def assert_agreement(setup, root, load, real):
    assert load.succeeds == real.succeeds, (real.output, load.problems)
    if real.succeeds:
        assert files_taken(load, root) == real.files
        assert load.provides("entry") == real.has_entry
    assert_expected(setup, root, load)


def assert_expected(setup, root, load):
    if setup.expected:
        assert summary(load) == setup.expected, load.problems
    if setup.takes:
        assert Path(root / setup.takes) in files_taken(load, root)
