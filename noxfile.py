"""`nox` lints and tests. docs/development.md describes the other sessions."""

import nox

nox.options.sessions = ["lint", "tests"]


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
    session.install("-e", ".[test]")
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def lab(session):
    """Real JVMs and loaders for every target: needs Debian and micromamba."""
    prepare_lab(session, "-e", ".[test]")
    session.run("pytest", "-n", "auto", "-m", "lab", *session.posargs)


@nox.session
def heavy(session):
    """The LLVM and binutils recipes, and JMH."""
    prepare_lab(session, "-e", ".[test]")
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
    session.run("python", "-m", "build", *session.posargs, env={"HATCH_BUILD_HOOKS_ENABLE": "1"})


def prepare_lab(session, *requirement):
    session.install(*requirement)
    session.run("python", "-m", "tests.lab")
