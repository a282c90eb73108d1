"""The files of a bug report for the JVM's makers."""

import textwrap
from collections.abc import Iterator

from hsdisctl import process
from hsdisctl.bisect.driver import ReportFile
from hsdisctl.bisect.result import BisectResult
from hsdisctl.render import listing
from hsdisctl.render.bisect import phrases, summary
from hsdisctl.render.text import Line, as_bytes


def pointer(result: BisectResult) -> Iterator[Line]:
    if result.report:
        yield []
        yield [("For a bug report: ", "bold"), str(result.report)]
        yield [_privacy_note(result)]


def _privacy_note(result: BisectResult) -> str:
    if result.withheld:
        return (
            f"It leaves out {', '.join(result.withheld)}, which may hold private data. The failing "
            "command makes such files again, and --constants keeps them."
        )
    return "It may hold private data. Its README.txt says which: read that before you share it."


def files(result: BisectResult) -> dict[str, bytes]:
    report_files = list(result.report_files)
    if result.code:
        about = "The culprit's machine code. It holds the constants that the compiler folded in."
        report_files.append(ReportFile("listing.txt", listing.as_text(result.code), about))
    contents = {"README.txt": "This file. It holds the command above, and names of methods."}
    contents |= {each.name: each.about for each in report_files}
    readme: list[Line] = [
        [str(result.jdk)],
        [f"Command: {process.quote(result.words)}"],
        [],
        *summary.lines(result),
        [],
        ["Files, and the private data that they may hold. The program itself is not included."],
    ]
    for name, about in contents.items():
        readme.append([f"  {name}: ", "\n    ".join(textwrap.wrap(about, 80))])
    readme += [[_privacy_note(result)]] if result.withheld else []
    readme += [[], ["Runs"], *map(phrases.trial_line, result.history)]
    return {"README.txt": as_bytes(readme)} | {each.name: each.content for each in report_files}
