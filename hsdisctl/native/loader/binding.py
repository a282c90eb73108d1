"""Checks that the libraries of a load supply the symbols and versions asked of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hsdisctl.native.binary import Binary, Import, Need
from hsdisctl.native.loader.results import LoadFailure, LoadProblem
from hsdisctl.native.loader.rules import LoadRequest, Module, base_name, effect_of
from hsdisctl.native.loader.walk import Walk

_NAMES_SHOWN = 3


def check(walk: Walk, scope: Sequence[Module]) -> Iterator[LoadProblem]:
    """`scope` is the modules in which an ELF loader looks for symbols."""
    binder = _Binder(walk, scope)
    for module in walk.new:  # grows as forwarded exports bring in more DLLs
        if module.binary and not module.trusted:
            versions = list(binder.missing_versions(module, module.binary))
            yield from versions
            explained = {version for problem in versions for version in problem.symbols}
            yield from binder.missing_symbols(module, module.binary, explained)


def closure(modules: Iterable[Module | None]) -> list[Module]:
    """These modules and all that they need, breadth first."""
    found: dict[Module, None] = {}
    pending = list(modules)
    for module in pending:
        if module and module not in found:
            found[module] = None
            pending += module.links.values()
    return list(found)


class _Binder:
    def __init__(self, walk: Walk, scope: Sequence[Module]) -> None:
        self._walk = walk
        self._rules = walk.rules
        self._scope = [module.binary for module in scope if module.binary]
        self._all_found = all(all(module.links.values()) for module in scope)
        self._all_seen = self._all_found and len(self._scope) == len(scope)

    def missing_versions(self, module: Module, binary: Binary) -> Iterator[LoadProblem]:
        for need in binary.needed if self._rules.checks_versions else ():
            link = module.links.get(need.name)
            # Of a library with no versions at all, the loader only warns.
            if link and link.binary and link.binary.versions:
                missing = [name for name in need.versions if name not in link.binary.versions]
                if missing:
                    yield _problem(
                        LoadFailure.MISSING_VERSION, binary, need.name, link, missing, False
                    )

    def missing_symbols(
        self, module: Module, binary: Binary, explained: set[str]
    ) -> Iterator[LoadProblem]:
        missing: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for symbol in binary.symbols.imports():
            if symbol.version not in explained and self._is_missing(module, symbol):
                late = module.delayed or self._rules.binds_late(symbol)
                missing[symbol.library or "", late].append(symbol.name)
        for (library, late), names in missing.items():
            link = module.links.get(library)
            yield _problem(LoadFailure.MISSING_SYMBOL, binary, library, link, names, late)

    def _is_missing(self, module: Module, symbol: Import) -> bool:
        """True only if certain: an assumed or missing library might define anything."""
        link = module.links.get(symbol.library or "")
        if symbol.library and not (link and link.binary):
            return False
        if link and not self._rules.flat_namespace:
            return self._lacks(link, symbol.name, module.delayed or symbol.lazy)
        version = symbol.version if self._rules.checks_versions else None
        likely = [link] if link else module.links.values()
        if any(
            each and each.binary and each.binary.exports(symbol.name, version) for each in likely
        ):
            return False
        is_certain = self._all_seen or (link is not None and self._all_found)
        return is_certain and not any(
            binary.exports(symbol.name, version) for binary in self._scope
        )

    def _lacks(self, module: Module, name: str, late: bool) -> bool:
        """Follows Windows' forwarded exports and macOS's re-exported libraries."""
        pending: list[tuple[Module | None, str]] = [(module, name)]
        for current, symbol in pending:
            if current is None or current.binary is None:
                return False
            binary = current.binary
            forward = None if current.trusted else binary.symbols.forwarded_to(symbol)
            if forward and forward.library:
                steps = [(self._forward_target(current, forward.library, late), forward.name)]
            elif binary.exports(symbol):
                return False
            else:
                reexported = (need for need in binary.needed if need.reexported)
                steps = [(current.links.get(need.name), symbol) for need in reexported]
            pending += [step for step in steps if step not in pending]
        return True

    def _forward_target(self, module: Module, library: str, late: bool) -> Module | None:
        if library not in module.links:
            return self._walk.load(LoadRequest(Need(library, delayed=late), module))
        return module.links[library]


def _problem(
    cause: LoadFailure,
    binary: Binary,
    library: str,
    link: Module | None,
    names: list[str],
    late: bool,
) -> LoadProblem:
    listed = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        listed += f" and {len(names) - _NAMES_SHOWN} more"
    lack = f"{base_name(library)} does not have" if library else "no loaded library has"
    return LoadProblem(
        cause,
        effect_of(late),
        f"{binary.path.name} needs {listed}, which {lack}.",
        library,
        link.binary.path if link and link.binary else None,
        binary.path,
        tuple(names),
    )
