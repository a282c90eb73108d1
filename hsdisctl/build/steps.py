"""The kinds of step that a recipe is made of. Paths in them start from the work folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from hsdisctl import data, process
from hsdisctl.build.variables import Condition
from hsdisctl.progress import Report

if TYPE_CHECKING:
    from hsdisctl.build.workshop import Workshop


class _Step(data.Record, frozen=True, tag_field="do", tag=str.lower, kw_only=True):
    name: str
    when: Condition | None = None


class Compile(_Step, frozen=True):
    """Compile each source on its own, on every core, and list the objects in a response file."""

    compiler: tuple[str, ...]
    sources: tuple[str, ...]
    list: str

    def describe(self) -> tuple[str, ...]:
        return (process.quote([*self.compiler, "-c", *self.sources]),)

    def run(self, workshop: "Workshop", report: Report) -> None:
        sources = [path for pattern in self.sources for path in workshop.matching(pattern)]
        objects = {path: f"{index}-{path.stem}.o" for index, path in enumerate(sources)}
        # The largest go first, so that no core is left alone with one at the end.
        queue = sorted(sources, key=lambda path: -_weight(workshop.folder / path))
        commands = [[*self.compiler, "-c", str(path), "-o", objects[path]] for path in queue]
        workshop.run_in_parallel(commands, report)
        (workshop.folder / self.list).write_text("\n".join(objects.values()))


class Run(_Step, frozen=True):
    commands: tuple[tuple[str, ...], ...]
    folder: str = "."

    def describe(self) -> tuple[str, ...]:
        place = () if self.folder == "." else (process.quote(["cd", self.folder]),)
        return (*place, *(process.quote(command) for command in self.commands))

    def run(self, workshop: "Workshop", report: Report) -> None:
        for command in self.commands:
            workshop.run(command, self.folder)


class Write(_Step, frozen=True):
    text: str
    files: tuple[str, ...]

    def describe(self) -> tuple[str, ...]:
        return (f"write {', '.join(self.files)}",)

    def run(self, workshop: "Workshop", report: Report) -> None:
        for path in (workshop.folder / name for name in self.files):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.text, "utf-8")


Step = Compile | Run | Write


def _weight(source: Path) -> int:
    """A source's size with that of the generated tables that it includes, which dwarf it."""
    text = source.read_bytes()
    tables = source.parent.glob("*.inc")
    return len(text) + sum(table.stat().st_size for table in tables if table.name.encode() in text)
