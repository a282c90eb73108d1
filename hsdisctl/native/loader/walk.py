"""Follows one request through all its dependencies, breadth first, under any loader's rules."""

from collections import deque
from collections.abc import Sequence

from hsdisctl.native.binary import Binary, Need
from hsdisctl.native.loader.facts import supplier_of
from hsdisctl.native.loader.results import (
    CandidateOutcome,
    Library,
    LoadFailure,
    LoadProblem,
    LoadState,
)
from hsdisctl.native.loader.rules import LoadRequest, Module, Rules, base_name, effect_of
from hsdisctl.native.loader.search import LibrarySearch, Searcher


class Walk:
    def __init__(self, rules: Rules, searcher: Searcher, loaded: Sequence[Module]) -> None:
        self.rules = rules
        self.modules = list(loaded)
        """Those already in the process, then the new ones."""
        self.new: list[Module] = []
        self.problems: list[LoadProblem] = []
        self.requested: list[Library] = []
        """The outcome of each request. The first is the root of the tree."""
        self._searcher = searcher
        self._library_of: dict[Module, Library] = {}
        self._aliases: dict[str, Module] = {}
        self._by_file = {_identity(rules, m.binary): m for m in loaded if m.binary}
        self._pending: deque[LoadRequest] = deque()
        self._delayed: deque[LoadRequest] = deque()

    def load(self, request: LoadRequest) -> Module | None:
        """Bring in a library and all that it needs. None if it cannot be found."""
        module = self._resolve(request)
        self._drain()
        return module

    def load_needs(self, module: Module, needs: Sequence[Need]) -> None:
        self._queue(module, needs)
        self._drain()

    def _drain(self) -> None:
        while self._pending or self._delayed:
            self._resolve((self._pending or self._delayed).popleft())

    def _resolve(self, request: LoadRequest) -> Module | None:
        name = request.need.name
        library = Library(name, delayed=request.need.delayed or request.asker.delayed)
        self.requested.append(library)
        if request.asker in self._library_of:
            self._library_of[request.asker].dependencies.append(library)
        if module := self._loaded_as(name):
            library.state = LoadState.ALREADY_LOADED if module.binary else LoadState.ASSUMED
        else:
            module = self._find(request, library)
        library.binary = module.binary if module else None
        if not request.opened:
            request.asker.links[name] = module
        return module

    def _loaded_as(self, name: str) -> Module | None:
        matching = (module for module in self.modules if self.rules.answers_to(module, name))
        return self._aliases.get(name) or next(matching, None)

    def _find(self, request: LoadRequest, library: Library) -> Module | None:
        search = self._searcher.search(request)
        library.candidates = search.candidates
        if search.failed:
            if not request.need.weak:
                self.problems.append(_failure(request, search, library.delayed))
            return None
        identity = _identity(self.rules, search.binary) if search.binary else None
        if module := self._by_file.get(identity):
            library.state = LoadState.ALREADY_LOADED
            if self.rules.flat_namespace:  # these loaders remember the new name too
                self._aliases[library.name] = module
            return module
        trusted = self.rules.trusts(search.candidates[-1].place, library.name)
        module = Module(
            library.name, search.binary, request.asker, request.opened, library.delayed, trusted
        )
        library.state = LoadState.FOUND if search.binary else LoadState.ASSUMED
        self._library_of[module] = library
        self.modules.append(module)
        self.new.append(module)
        if search.binary:
            self._by_file[identity] = module
            self._queue(module, () if trusted else search.binary.needed)
        return module

    def _queue(self, module: Module, needs: Sequence[Need]) -> None:
        for need in needs:
            (self._delayed if need.delayed else self._pending).append(LoadRequest(need, module))


def _identity(rules: Rules, binary: Binary) -> object:
    """What makes two paths one library: the inode, or on Windows the path."""
    real = rules.follow(binary.path)
    if binary.format == "pe":
        return real
    try:
        status = real.stat()
    except OSError:  # gone since it was read
        return real
    return status.st_dev, status.st_ino


def _failure(request: LoadRequest, search: LibrarySearch, delayed: bool) -> LoadProblem:
    name = base_name(request.need.name)
    asker = None if request.opened else request.asker.binary
    path = None
    if search.rejected:
        place, objection = search.rejected
        cause, path, what = objection.cause, place.path, objection.reason
    else:
        cause = LoadFailure.MISSING_DEPENDENCY if asker else LoadFailure.ABSENT
        what = "is not where the loader looks"
        if any(each.outcome is not CandidateOutcome.ABSENT for each in search.candidates):
            what += ", as far as can be seen from here"
    return LoadProblem(
        cause,
        effect_of(delayed),
        f"{asker.path.name} needs {name}, which {what}." if asker else f"{name} {what}.",
        request.need.name,
        path,
        asker.path if asker else None,
        candidates=search.candidates,
        supplier=supplier_of(name),
    )
