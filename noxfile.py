"""`nox` lints and tests. docs/development.md describes the other sessions."""

import sys
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]

WITH_PLUGINS = {"HATCH_BUILD_HOOKS_ENABLE": "1"}  # turns on hatch_build.py


@nox.session
def lint(session):
    session.install("-e", ".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def tests(session):
    """Everything that needs only Python and the JDK of this machine."""
    install(session, "-e", ".[test]")
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def lab(session):
    """Real JVMs and loaders for every target: needs Debian and micromamba."""
    prepare_lab(session, "-e", ".[test,lab]")
    session.run("pytest", "-n", "auto", "-m", "lab and not heavy", *session.posargs)


@nox.session
def heavy(session):
    """The LLVM and binutils recipes, JMH, and the rest of each matrix."""
    prepare_lab(session, "-e", ".[test,lab]")
    session.run("pytest", "-m", "heavy", *session.posargs)


@nox.session
def bench(session):
    """Every command beside its peer, installed as users install it."""
    prepare_lab(session, ".[test]")
    session.run("python", "-m", "tests.bench", *session.posargs)


@nox.session
def dist(session):
    """Put in dist/ the source archive, and a wheel that carries the plugin for every target."""
    session.install("build")
    session.run("python", "-m", "build", *session.posargs, env=WITH_PLUGINS)


@nox.session
def release(session):
    """As `dist`, and an archive of the plugin for each target, an index and checksums."""
    session.install("build", "-e", ".")
    session.run("python", "-m", "build", env=WITH_PLUGINS)
    session.run("python", "make_release.py", "dist")


@nox.session
def wheel(session):
    """The wheel in dist/ on this machine, of any system: install, doctor, asm, uninstall."""
    wheels = sorted(Path("dist").glob("*.whl"), key=lambda path: path.stat().st_mtime)
    if not wheels:
        session.error("dist/ has no wheel. Run `nox -s dist` first.")
    session.install("-e", ".[test]")
    selection = ("tests/cli/test_installed.py", "-m", "lab", "-k", "the_wheel")
    session.run("pytest", *selection, env={"HSDISCTL_TEST_WHEEL": str(wheels[-1])})


@nox.session
def msvc(session):
    """The JDK recipes through configure and make: needs Windows, Visual Studio and Cygwin."""
    if sys.platform != "win32":
        session.error("This needs Windows.")
    session.install("-e", ".[test]")
    session.run("pytest", "tests/heavy/test_msvc.py", "-m", "heavy", *session.posargs)


def install(session, *requirement):
    """Where Python writes no bytecode, each command that a test starts would compile it again."""
    session.install(*requirement)
    session.run("python", "-m", "compileall", "-q", "hsdisctl")


def prepare_lab(session, *requirement):
    install(session, *requirement)
    session.run("python", "-m", "tests.lab")
