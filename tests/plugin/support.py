"""Made-up binaries, and made-up accounts of loading them."""

from pathlib import Path
from types import SimpleNamespace

from hsdisctl.native.binary import Binary, Need
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.results import (
    Candidate,
    CandidateOutcome,
    Library,
    Load,
    LoadEffect,
    LoadFailure,
    LoadProblem,
    SearchPath,
)
from hsdisctl.plugin.probe.prediction import Attempt, Prediction
from tests.lab.plugins import ENTRY

HERE = Machine("linux", is_local=True)


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def binary(path="plugin", exports=(ENTRY,), needs=(), **facts):
    symbols = SimpleNamespace(defines=lambda name, version: name in exports)
    usual = {"format": "elf", "cpu": "x86_64", "system": "linux", "is_library": True}
    return Binary(Path(path), symbols=symbols, needed=tuple(map(Need, needs)), **usual | facts)


def candidate(path, outcome="absent", reason="", rule="rule"):
    return Candidate(SearchPath(str(path), Path(path), rule), CandidateOutcome(outcome), reason)


def problem(cause, effect="stops-load", name="", **facts):
    return LoadProblem(LoadFailure(cause), LoadEffect(effect), f"It is {cause}.", name, **facts)


def found(path, *problems, exports=(ENTRY,), needs=(), passed=()):
    """A load that took the file at `path`, after the candidates in `passed`."""
    file, candidates = binary(path, exports), (*passed, candidate(path, "taken"))
    library = Library(Path(path).name, False, binary=file, candidates=candidates)
    library.dependencies = list(needs)
    return Load(library, problems, (file,))


def not_found(*candidates):
    library = Library("plugin", False, candidates=candidates)
    return Load(library, (problem("absent", candidates=candidates),), ())


def predicted(jdk, *loads, machine=HERE, folders=(), startup=(), other=found):
    """`loads` answer the JDK's requests in order, and `other` answers for any other file."""
    process = SimpleNamespace(search_folders=lambda: folders, startup_problems=startup, load=other)
    return Prediction(jdk, machine, process, tuple(map(Attempt, jdk.search_order(), loads)))


def ending_at_the_plugin(jdk, load=None, **options):
    """The two places in the VM's folder are empty, and `load` is that of the usual place."""
    empty = [not_found(candidate(path)) for path in jdk.search_order()[:2]]
    return predicted(jdk, *empty, load or found(jdk.plugin_path), **options)


def finding_nothing(jdk, **options):
    return predicted(jdk, *(not_found(candidate(each)) for each in jdk.search_order()), **options)
