"""The kinds of step that a recipe is made of. Paths in them start from the work folder."""

import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hsdisctl import files
from hsdisctl.plugin.recipes.variables import Conditional
from hsdisctl.progress import OnProgress

if TYPE_CHECKING:  # every command that finds the plugin reads a recipe, and few run its steps
    from hsdisctl.plugin.recipes.workspace import Workspace

Quote = Callable[[Sequence[str]], str]


class _Step(Conditional, frozen=True, tag_field="do", tag=str.lower):
    name: str


class Compile(_Step, frozen=True):
    """Compile each source on its own, on every core, and list the objects in a response file."""

    compiler: tuple[str, ...]
    sources: tuple[str, ...]
    list: str

    def describe(self, quote: Quote) -> Sequence[str]:
        return [quote([*self.compiler, "-c", *self.sources])]

    def run(self, workspace: "Workspace", report: OnProgress) -> None:
        sources = [path for pattern in self.sources for path in workspace.matching(pattern)]
        stem = Path(self.list).stem
        objects = {path: f"{stem}-{index}-{path.stem}.o" for index, path in enumerate(sources)}
        # The largest go first, so that no core is left alone with one at the end.
        queue = sorted(sources, key=lambda path: -_weight(workspace.folder / path))
        commands = [[*self.compiler, "-c", str(path), "-o", objects[path]] for path in queue]
        workspace.run_in_parallel(commands, report)
        (workspace.folder / self.list).write_text("\n".join(objects.values()))


class RunStep(_Step, frozen=True, tag="run"):
    commands: tuple[tuple[str, ...], ...]
    folder: str = "."
    parallel: bool = False
    shell: bool = False
    """Unix commands: on Windows the plan hands them to a shell, with paths in its form."""

    def describe(self, quote: Quote) -> Sequence[str]:
        place = [] if self.folder == "." else [("cd", self.folder)]
        return [quote(command) for command in (*place, *self.commands)]

    def run(self, workspace: "Workspace", report: OnProgress) -> None:
        def follow_ninja(line: str) -> None:
            if count := re.match(r"\[(\d+)/(\d+)\] ", line):
                report(int(count[1]), int(count[2]))

        (workspace.folder / self.folder).mkdir(parents=True, exist_ok=True)
        if self.parallel:
            workspace.run_in_parallel(self.commands, report, self.folder)
            return
        for command in self.commands:
            workspace.run(command, self.folder, follow_ninja)


class Write(_Step, frozen=True):
    text: str
    files: tuple[str, ...]
    executable: bool = False

    def describe(self, quote: Quote) -> Sequence[str]:
        return [f"write {', '.join(self.files)}:", *(f"  {s}" for s in self.text.splitlines())]

    def run(self, workspace: "Workspace", report: OnProgress) -> None:
        for path in (workspace.folder / name for name in self.files):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.text, "utf-8")
            if self.executable:
                path.chmod(0o755)


class Link(_Step, frozen=True):
    """Make a folder, whose path may be anything, appear in the work folder as `to`."""

    folder: str
    to: str
    only: tuple[str, ...] = ("",)
    """What is needed of it, should it have to be copied."""

    def describe(self, quote: Quote) -> Sequence[str]:
        return [f"link {self.to} to {self.folder}"]

    def run(self, workspace: "Workspace", report: OnProgress) -> None:
        link = workspace.folder / self.to
        link.parent.mkdir(parents=True, exist_ok=True)
        files.remove(link)
        if sys.platform != "win32":
            link.symlink_to(self.folder)
            return
        # Links need a privilege there, and the Unix shells would turn a junction into its target.
        for part in self.only:
            if (source := Path(self.folder, part)).is_dir():
                # Contents only: a file that stayed read-only could not be deleted.
                shutil.copytree(source, link / part, copy_function=shutil.copyfile)
            elif source.exists():
                (link / part).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, link / part)


Step = Compile | Link | RunStep | Write


def _weight(source: Path) -> int:
    """A source's size with that of the generated tables that it includes, which dwarf it."""
    text = source.read_bytes()
    tables = source.parent.glob("*.inc")
    return len(text) + sum(table.stat().st_size for table in tables if table.name.encode() in text)
