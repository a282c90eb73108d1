"""What a piece of code is and where it came from, in words that the terminal and the page share."""

from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.asm.notes import listed
from hsdisctl.asm.question import Subject
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.explain.wording import counted
from hsdisctl.model.java.names import java_name, told_apart
from hsdisctl.render.layout import Row, lay_out
from hsdisctl.render.text import Line


def families(answer: Answer) -> list[list[Shown]]:
    """Each method's own compilations, with its copies after them."""
    found: dict[object, list[Shown]] = {}
    for each in answer.shown:
        found.setdefault((each.label, (*each.copy_of, each.method)[0]), []).append(each)
    return list(found.values())


def title(shown: Shown) -> str:
    method = shown.exact or shown.method
    name = java_name(method)
    if shown.copy_of:
        caller = told_apart((method, *shown.copy_of))[method]
        name = f"{listed(list(map(java_name, shown.copy_of)))}, inlined into {caller}"
    return f"{name}  [{shown.label}]" if shown.label else name


def compiler(shown: Shown) -> str:
    compilation, bci = shown.compilation, shown.blob.origin.osr_bci
    tier = f" (tier {compilation.tier})" if compilation.tier else ""
    level = f" ({shown.blob.origin.level})" if shown.blob.origin.level else ""
    osr = ", OSR" + f" at bytecode {bci}" * (bci is not None) if compilation.osr else ""
    return compilation.jit.title + tier + level + osr


def origin(shown: Shown) -> str:
    """Such as `C2 (tier 4), JDK 21.0.9, x86_64`."""
    jvm = shown.recording.jvm
    parts = (compiler(shown), jvm.release and f"JDK {jvm.release}", shown.blob.cpu or jvm.cpu)
    return ", ".join(filter(None, parts))


def warnings(shown: Shown, subject: Subject) -> Iterator[Line]:
    if subject.run and (altering := subject.run.flags.altering):
        yield [("altered code: ", "warning"), f"made with {process.quote(altering)}"]
    for note in shown.notes:
        yield [("note: ", "warning"), note]


def rows(shown: Shown, full: bool = False) -> list[Row]:
    """Of a caller, only the stretch that holds the copy, unless `full` or it crashed."""
    found, extent = all_rows(shown, unfolded=full), shown.extent
    if full or not extent or shown.blob.fault:
        return found
    return [each for each in found if each.instruction.address in extent]


def all_rows(shown: Shown, unfolded: bool = False) -> list[Row]:
    # A verdict caches large tables while it is laid out. A copy lets them be freed afterwards.
    return lay_out(replace(shown.verdict), unfolded) if shown.blob.instructions else []


def setup(subject: Subject) -> str:
    if not subject.run:
        return f"From {subject.name}."
    count = len(subject.run.flags.all)
    lists = "lists them" if count > 1 else "shows it"
    return f"{subject.name}, with {counted(count, 'flag')} added. --full {lists}."
