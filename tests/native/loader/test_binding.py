"""When a symbol is certain to be missing, among modules that are only records."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.native.binary import Import, Need
from hsdisctl.native.loader import binding
from hsdisctl.native.loader.results import LoadEffect


class Module:
    """`forwards` leads from an export to another library's. Without `exports` it is assumed."""

    def __init__(self, exports="", imports=(), needed=(), forwards=(), versions=(), **links):
        symbols = SimpleNamespace(imports=lambda: imports, forwarded_to=dict(forwards).get)
        binary = SimpleNamespace(
            path=Path("p"),
            needed=needed,
            versions=versions,
            symbols=symbols,
            exports=lambda name, version=None: name + (version or "") in exports.split(),
        )
        self.binary = None if exports is None else binary
        self.links, self.trusted, self.delayed = links, False, False


def problems(module, *loaded, is_flat=True, checks_versions=True, load=None):
    rules = SimpleNamespace(
        flat_namespace=is_flat, checks_versions=checks_versions, binds_late=lambda it: it.lazy
    )
    walk = SimpleNamespace(rules=rules, new=[module], load=load)
    return list(binding.check(walk, binding.closure([*loaded, module])))


def missing(*arguments, **rules):
    return [name for each in problems(*arguments, **rules) for name in each.symbols]


ANY_F, F_OF_A = [Import("f")], [Import("f", "a")]


@pytest.mark.parametrize(
    ("module", "loaded", "is_missing"),
    [
        (Module(imports=ANY_F, a=Module()), [], True),
        (Module(imports=ANY_F, a=Module("f")), [], False),
        (Module(imports=ANY_F, a=Module(b=Module("f"))), [], False),
        (Module(imports=ANY_F), [Module("f")], False),
        (Module(imports=ANY_F, a=None), [], False),
        (Module(imports=ANY_F), [Module(None)], False),
        (Module(imports=F_OF_A, a=Module()), [Module(None)], True),
        (Module(imports=F_OF_A, a=Module()), [Module("f")], False),
        (Module(imports=F_OF_A, a=Module(), b=None), [], False),
        (Module(imports=F_OF_A, a=Module(None)), [], False),
        (Module(imports=F_OF_A, a=None), [], False),
    ],
)
def test_any_library_may_supply_an_elf_symbol(module, loaded, is_missing):
    assert missing(module, *loaded) == ["f"] * is_missing


@pytest.mark.parametrize(
    ("library", "checks_versions", "expected"),
    [
        (Module("f", versions=["V1"]), True, ["V2"]),
        (Module("f", versions=["V1"]), False, []),
        (Module("f", versions=["V2"]), True, ["f"]),
        (Module("fV2", versions=["V2"]), True, []),
        (Module("fV2"), True, []),
    ],
)
def test_a_missing_version_explains_its_symbols(library, checks_versions, expected):
    module = Module(imports=[Import("f", "a", "V2")], needed=[Need("a", ("V2",))], a=library)
    assert missing(module, checks_versions=checks_versions) == expected


TO_B = {"f": Import("g", "b")}
REEXPORTED = [Need("b", reexported=True)]


@pytest.mark.parametrize(
    ("library", "is_trusted", "is_missing"),
    [
        (Module("f", forwards=TO_B, b=Module("g")), False, False),
        (Module("f", forwards=TO_B, b=Module("f")), False, True),
        (Module("f", forwards=TO_B, b=Module("f")), True, False),
        (Module("f", forwards=TO_B, b=Module(None)), False, False),
        (Module("f", forwards=TO_B, b=None), False, False),
        (Module(needed=REEXPORTED, b=Module("f")), False, False),
        (Module(needed=REEXPORTED, b=Module()), False, True),
        (Module(needed=[Need("b")], b=Module("f")), False, True),
    ],
)
def test_a_named_library_must_have_it_or_pass_it_on(library, is_trusted, is_missing):
    library.trusted = is_trusted
    module = Module(imports=F_OF_A, a=library)
    assert missing(module, Module("f"), is_flat=False) == ["f"] * is_missing


@pytest.mark.parametrize(("is_delayed", "is_lazy"), [(False, False), (True, False), (False, True)])
def test_a_forward_loads_its_library_as_late_as_the_import_is_bound(is_delayed, is_lazy):
    def load(request):
        asked.append(request.need)
        return Module()

    asked = []
    module = Module(imports=[Import("f", "a", lazy=is_lazy)], a=Module(forwards=TO_B))
    module.delayed = is_delayed
    (problem,) = problems(module, is_flat=False, load=load)
    assert asked == [Need("b", delayed=is_delayed or is_lazy)]
    assert (problem.effect is LoadEffect.FIRST_CALL) is (is_delayed or is_lazy)


@pytest.mark.parametrize(("names", "listed"), [("abc", "a, b, c"), ("abcde", "a, b, c and 2 more")])
def test_three_names_are_listed(names, listed):
    module = Module(imports=list(map(Import, names)))
    assert problems(module)[0].message == f"p needs {listed}, which no loaded library has."
    module.trusted = True
    assert problems(module) == []


def test_a_closure_is_breadth_first_and_has_each_module_once():
    deep = Module()
    left, right = Module(a=deep), Module(a=deep, b=None)
    top = Module(a=left, b=right)
    assert binding.closure([None, top]) == [top, left, right, deep]


def test_missing_symbols_are_grouped_by_library_and_by_when_they_are_bound():
    imports = [Import("f", "x/a"), Import("g", "b"), Import("h", "x/a", lazy=True)]
    module = Module(imports=[*imports, Import("i", "x/a")], b=Module(), **{"x/a": Module()})
    assert [(x.name, x.effect, x.message) for x in problems(module)] == [
        ("x/a", "stops-load", "p needs f, i, which a does not have."),
        ("b", "stops-load", "p needs g, which b does not have."),
        ("x/a", "first-call", "p needs h, which a does not have."),
    ]


def test_only_the_versions_that_are_missing_are_named_and_they_lead():
    needed = [Need("a", ("V1", "V2", "V3"))]
    module = Module(imports=[Import("f", "a", "V2")], needed=needed, a=Module(versions=["V2"]))
    assert [(x.cause, x.symbols) for x in problems(module)] == [
        ("missing-version", ("V1", "V3")),
        ("missing-symbol", ("f",)),
    ]


@pytest.mark.parametrize("library", [None, Module(None)], ids=["absent", "assumed"])
def test_a_library_without_a_file_lacks_no_version(library):
    assert problems(Module(needed=[Need("a", ("V1",))], a=library)) == []


def test_any_of_several_reexported_libraries_will_do():
    needed = [Need("b", reexported=True), Need("c", reexported=True)]
    module = Module(imports=F_OF_A, a=Module(needed=needed, b=Module(), c=Module("f")))
    assert missing(module, is_flat=False) == []
