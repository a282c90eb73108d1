"""A process that is about to load a library."""

from pathlib import Path

from hsdisctl.native.binary import Binary, Need, read_binary
from hsdisctl.native.loader import binding
from hsdisctl.native.loader.dyld import Dyld
from hsdisctl.native.loader.glibc import Glibc
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.musl import Musl
from hsdisctl.native.loader.results import Load, LoadEffect, LoadProblem, SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Module, Rules
from hsdisctl.native.loader.search import Searcher
from hsdisctl.native.loader.walk import Walk
from hsdisctl.native.loader.windows import Windows

_RULES: dict[str, type[Rules]] = {
    "linux": Glibc,
    "linux-musl": Musl,
    "macos": Dyld,
    "windows": Windows,
}


class SimulatedProcess:
    """Make one with `java` or `alone`. Each file is read once, so make another after a change."""

    def __init__(self, rules: Rules, jvm: Binary | None = None) -> None:
        self._rules = rules
        self._searcher = Searcher(rules)
        self._caller = program = rules.program
        self._loaded = [program] if program.binary else []
        needs = list(program.binary.needed) if program.binary else []
        if rules.c_library:
            needs.append(Need(rules.c_library))
        walk = Walk(rules, self._searcher, self._loaded)
        walk.load_needs(program, needs)
        if jvm:
            request = LoadRequest(Need(str(jvm.path)), program, opened=True)
            self._caller = walk.load(request) or program
        self._loaded = walk.modules
        self.startup_problems: tuple[LoadProblem, ...] = ()
        """What the launcher or the JVM needs and cannot find: a sign of a wrong sysroot."""
        if rules.machine.is_local or rules.machine.sysroot:
            self.startup_problems = tuple(walk.problems)
        else:  # java is taken to start there, so that machine has whatever it needs
            self._loaded += [Module(problem.name, None) for problem in walk.problems]

    @classmethod
    def java(cls, machine: Machine, launcher: Path | None, jvm: Path) -> "SimulatedProcess":
        """A java process that has loaded the JVM library `jvm`, which makes the requests.

        Raises NotABinaryError if either file is unusable. Without a launcher, the JVM's
        grandparent folder (`bin` on Windows) stands for the executable's.
        """
        library = read_binary(machine.follow(jvm.absolute()))
        program = None
        if launcher:
            program = read_binary(machine.follow(launcher.absolute()), library.cpu)
        folder = program.path.parent if program else library.path.parent.parent
        rules = _RULES[machine.system](machine, library.cpu, Module("", program), folder)
        rules.start_java(library.path)
        return cls(rules, library)

    @classmethod
    def alone(cls, machine: Machine, library: Binary) -> "SimulatedProcess":
        """A process with only the C library, whose program lies beside `library`."""
        folder = library.path.absolute().parent
        return cls(_RULES[machine.system](machine, library.cpu, Module("", None), folder))

    def load(self, request: str | Path) -> Load:
        """Replay one LoadLibrary or dlopen(RTLD_LAZY), which leaves the process as it was.

        A Path is a file on this machine. A str is a bare name to search for, or such a path.
        No content of any file makes this raise.
        """
        name = str(request.absolute()) if isinstance(request, Path) else request
        walk = Walk(self._rules, self._searcher, self._loaded)
        root = walk.load(LoadRequest(Need(name), self._caller, opened=True))
        reached = binding.closure([root])
        unbound = list(binding.check(walk, binding.closure([*self._loaded, root])))
        problems = self._rules.review(walk.new, walk.modules, walk.problems + unbound)
        problems.sort(key=lambda problem: list(LoadEffect).index(problem.effect))
        searched = reached if self._rules.lookup_searches_dependencies else reached[:1]
        sources = tuple(module.binary for module in searched if module.binary)
        return Load(walk.requested[0], tuple(problems), sources)

    def search_folders(self) -> tuple[SearchPath, ...]:
        """Where the JVM's request for a bare name is looked for, in order and each once."""
        request = LoadRequest(Need(""), self._caller, opened=True)
        places: dict[str, SearchPath] = {}
        for place in map(self._rules.respelled, self._rules.folders(request)):
            places.setdefault(place.text, place)
        return tuple(places.values())
