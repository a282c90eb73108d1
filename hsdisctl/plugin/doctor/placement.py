"""Checks of where plugin files lie: none at all, a near miss, or one hiding another."""

import filecmp
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from hsdisctl.files import is_file
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.paths import INSTALL_STATE, user_plugin_folder
from hsdisctl.patterns import regex
from hsdisctl.plugin.doctor.case import Case
from hsdisctl.plugin.doctor.findings import Finding, FindingId, Installation

# Every folder that some guide has told someone to use, for some JDK version on some OS.
_POPULAR = (".", "bin", "bin/*/", "lib", "lib/*/", "lib/*/*/")
_LOOKS_LIKE_PLUGIN = regex(r".*hsdis.*\.(so|dll|dylib|jnilib)\b(?!\.notice|\.displaced).*")


def missing_plugin(case: Case) -> Iterator[Finding]:
    if case.works:
        return
    misses = list(near_misses(case))
    yield from misses
    if case.files_tried or (case.observation and case.observation.loaded):
        return
    target, evidence = case.jdk.target, []
    folder = user_plugin_folder(str(target))
    if is_file(folder / target.plugin_name):
        evidence.append(
            f"Your own plugin, in {folder}, is not on {target.traits.library_path}: "
            "use `hsdisctl run --`, or the line that `hsdisctl env` prints."
        )
    if evidence or not misses:  # a near miss already says why, and has a fix of its own
        message = f"There is no {target.plugin_name} in any place where HotSpot looks."
        yield case.fixes.finding(FindingId.NOT_INSTALLED, "error", message, evidence)


def near_misses(case: Case) -> Iterator[Finding]:
    jdk, follow = case.jdk, case.prediction.machine.follow
    known = {follow(path) for path in (*case.files_tried, *_later_places(case))}
    for path in _plugin_like_files(case):
        if follow(path) not in known:
            known.add(follow(path))
            finding = _near_miss(case, path)
            # Outside the JDK, a plugin for another target is probably meant for another JDK.
            if finding.id is not FindingId.WRONG_ARCHITECTURE or path.is_relative_to(jdk.home):
                yield finding


def hidden_plugins(case: Case) -> Iterator[Finding]:
    prediction = case.prediction
    winner = prediction.last_file
    is_ours = winner == case.jdk.plugin_path and winner.with_name(INSTALL_STATE).is_dir()
    if winner is None or (is_ours and case.works):
        return
    for path in _later_places(case):
        if not is_file(path) or not prediction.is_usable(prediction.process.load(path)):
            continue
        if not (prediction.works and filecmp.cmp(path, winner, shallow=False)):
            yield case.fixes.finding(
                FindingId.SHADOWED,
                "warning" if case.works else "error",
                f"{os.path.normpath(winner)} is found first, and hides the usable {path}.",
            )
            return


def _plugin_like_files(case: Case) -> Iterator[Path]:
    """In the JDK, on the library path and in the working directory."""
    machine, places = case.prediction.machine, case.prediction.process.search_folders()
    searched = [machine.follow(at.path) for at in places if at.path and not at.is_system]
    folders = [*nearby_folders(case.jdk), *searched]
    yield from files_in(folders, _LOOKS_LIKE_PLUGIN.fullmatch)
    if machine.working_directory:
        yield from files_in([machine.working_directory], case.jdk.target.plugin_name.__eq__)


def _later_places(case: Case) -> list[Path]:
    """Where HotSpot and the OS would have gone on to look."""
    prediction, name = case.prediction, case.jdk.target.plugin_name
    if not prediction.last_file:
        return []
    remaining = case.jdk.search_order()[len(prediction.attempts) :]
    on_path = [at.path / name for at in prediction.process.search_folders() if at.path]
    earlier = {each.place.path for each in prediction.attempts[-1].load.library.candidates}
    places = (*(path for path in remaining if path.is_absolute()), *on_path)
    return [path for path in dict.fromkeys(places) if path not in earlier]


def _near_miss(case: Case, path: Path) -> Finding:
    jdk, prediction = case.jdk, case.prediction
    expected = jdk.target.plugin_name
    evidence = [f"found: {path}", f"HotSpot looks for: {jdk.plugin_path}"]
    try:
        library = read_binary(path, jdk.target.cpu)
    except NotABinaryError as error:
        evidence.append(f"Besides, it {error.reason}.")
        library = None

    if library and (library.cpu, library.target.os) != (jdk.target.cpu, jdk.target.os):
        message = f"{path.name} is for {library.target}, and this JDK is for {jdk.target}."
        return case.fixes.finding(FindingId.WRONG_ARCHITECTURE, "error", message, evidence)
    if expected == (path.name if jdk.target.os == "linux" else path.name.lower()):
        finding_id, message = FindingId.WRONG_DIRECTORY, f"HotSpot does not look in {path.parent}."
    else:
        finding_id, message = FindingId.WRONG_NAME, f"{path.name} has to be called {expected}."
    # --fix runs what it installs, so it adopts only a file that someone put in the JDK.
    adopt = path.is_relative_to(jdk.home) and prediction.is_usable(prediction.process.load(path))
    installation = Installation(file=path if adopt else None)
    return case.fixes.finding(finding_id, "error", message, evidence, installation=installation)


def nearby_folders(jdk: Jdk) -> list[Path]:
    folders = [jdk.jvm_library.parent, jdk.plugin_path.parent]
    for root, pattern in product((jdk.home, jdk.home / "jre"), _POPULAR):
        folders += sorted(root.glob(pattern)) if "*" in pattern else [root / pattern]
    return [folder for folder in dict.fromkeys(folders) if INSTALL_STATE not in folder.parts[-2:]]


def files_in(folders: Iterable[Path], wanted: Callable[[str], object]) -> Iterator[Path]:
    """`wanted` is given each name in lower case."""
    for folder in dict.fromkeys(folders):
        names = []
        with suppress(OSError), os.scandir(folder) as entries:
            names = [each.name for each in entries if wanted(each.name.lower())]
        yield from filter(is_file, (folder / name for name in sorted(names)))
