"""Follows one request through all its dependencies, breadth first, under any loader's rules."""

from collections import deque
from collections.abc import Sequence

from msgspec import Struct, field

from hsdisctl.native.binary import Binary, Need
from hsdisctl.native.loader.facts import supplier_of
from hsdisctl.native.loader.results import (
    Candidate,
    CandidateOutcome,
    Library,
    LoadFailure,
    LoadProblem,
    LoadState,
)
from hsdisctl.native.loader.rules import LoadRequest, Module, Rules, base_name, effect_of
from hsdisctl.native.loader.search import LibrarySearch, Searcher


class _Node(Struct, eq=False):
    name: str
    state: LoadState
    module: Module | None
    delayed: bool
    candidates: tuple[Candidate, ...] = ()
    children: list["_Node"] = field(default_factory=list)


class Walk:
    def __init__(self, rules: Rules, searcher: Searcher, loaded: Sequence[Module]) -> None:
        self.rules = rules
        self.modules = list(loaded)
        """Those already in the process, then the new ones."""
        self.new: list[Module] = []
        self.problems: list[LoadProblem] = []
        self._searcher = searcher
        self._nodes: list[_Node] = []
        self._node_of: dict[Module, _Node] = {}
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

    def tree(self) -> Library:
        """The first request, with all that followed from it."""
        frozen: dict[_Node, Library] = {}
        for node in reversed(self._nodes):  # children before their parents
            frozen[node] = Library(
                node.name,
                node.state,
                node.module.binary if node.module else None,
                node.candidates,
                tuple(frozen[child] for child in node.children),
                node.delayed,
            )
        return frozen[self._nodes[0]]

    def _drain(self) -> None:
        while self._pending or self._delayed:
            self._resolve((self._pending or self._delayed).popleft())

    def _resolve(self, request: LoadRequest) -> Module | None:
        name = request.need.name
        node = _Node(name, LoadState.FAILED, None, request.need.delayed or request.asker.delayed)
        self._nodes.append(node)
        if request.asker in self._node_of:
            self._node_of[request.asker].children.append(node)
        node.module = self._loaded_as(name)
        if node.module:
            node.state = LoadState.ALREADY_LOADED if node.module.binary else LoadState.ASSUMED
        else:
            self._find(request, node)
        if not request.opened:
            request.asker.links[name] = node.module
        return node.module

    def _loaded_as(self, name: str) -> Module | None:
        matching = (module for module in self.modules if self.rules.answers_to(module, name))
        return self._aliases.get(name) or next(matching, None)

    def _find(self, request: LoadRequest, node: _Node) -> None:
        search = self._searcher.search(request)
        node.candidates = search.candidates
        if search.failed:
            if not request.need.weak:
                self.problems.append(_failure(request, search, node.delayed))
            return
        identity = _identity(self.rules, search.binary) if search.binary else None
        if identity in self._by_file:
            node.state, node.module = LoadState.ALREADY_LOADED, self._by_file[identity]
            if self.rules.flat_namespace:  # these loaders remember the new name too
                self._aliases[node.name] = node.module
            return
        trusted = self.rules.trusts(search.candidates[-1].place, node.name)
        module = Module(
            node.name, search.binary, request.asker, request.opened, node.delayed, trusted
        )
        node.state, node.module = LoadState.FOUND if search.binary else LoadState.ASSUMED, module
        self._node_of[module] = node
        self.modules.append(module)
        self.new.append(module)
        if identity and search.binary:
            self._by_file[identity] = module
            self._queue(module, () if trusted else search.binary.needed)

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
        is_sure = all(
            candidate.outcome is CandidateOutcome.ABSENT for candidate in search.candidates
        )
        what = "is not where the loader looks" + (
            "" if is_sure else ", as far as can be seen from here"
        )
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
