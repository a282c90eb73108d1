"""Tells apart the compilations of an answer that are of different classes with one name."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hsdisctl.asm.question import Question
from hsdisctl.asm.result import Shown
from hsdisctl.model.java.names import class_identity, with_loader


def told_apart(shown: Sequence[Shown], question: Question) -> Iterator[Shown]:
    """Numbers them in the order of their compiling. A caller gets its exact name here."""

    def name(each: Shown) -> object:
        return each.label, each.method, each.copy_of

    def identity(each: Shown) -> object:
        # A log names no loaders. But without --all, one class has only one compilation shown.
        return class_identity(each.compilation.method) if question.every else each.compilation.id

    numbers: dict[object, dict[object, int]] = {}
    for each in sorted(shown, key=lambda each: abs(each.compilation.id)):
        known = numbers.setdefault(name(each), {})
        known.setdefault(identity(each), len(known))
    for each in shown:
        known = numbers[name(each)]
        is_twin_caller = each.copy_of and len(known) > 1
        exact = with_loader(each.compilation.method) if is_twin_caller else each.exact
        yield replace(each, exact=exact, namesake=known[identity(each)])
