"""Gets pinned archives into downloads/. None is used before its digest has been checked."""

import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hsdisctl import files, process
from hsdisctl.build.sources import Source
from hsdisctl.build.workshop import in_parallel
from hsdisctl.errors import HsdisctlError
from hsdisctl.progress import Progress, Report


def fetch(sources: Sequence[Source], progress: Progress, *, offline: bool = False) -> list[Source]:
    """Returns those that were not there yet."""
    missing = [s for s in sources if not s.given and not s.archive.is_intact()]
    for source in missing:
        damaged = source.archive.path.exists()
        if offline:
            state = "does not match its pinned SHA-256" if damaged else "has not been downloaded"
            raise HsdisctlError(
                f"{source.archive.path} {state}, and --offline forbids fetching it.",
                f"Run `hsdisctl fetch` on a machine with a network. {_way_round(source)}",
            )
        if damaged:
            progress.note(f"{source.archive.path} has the wrong SHA-256: fetching it again.")
    if packages := [source for source in missing if source.pin.package]:
        with progress.step(f"Download {', '.join(map(str, packages))}") as report:
            in_parallel([partial(_from_index, each) for each in packages], report, len(packages))
    for source in (source for source in missing if not source.pin.package):
        with progress.step(f"Download {source}") as report:
            _from_url(source, report)
    return missing


def _from_url(source: Source, report: Report) -> None:
    from hsdisctl.build import download

    try:
        download.download(source.archive, report)
    except download.DownloadError as error:
        raise HsdisctlError(
            f"{source} could not be downloaded: {error}.",
            f"Check the network, or set {download.MIRROR}. {_way_round(source)}",
            (download.without_password(download.url_of(source.archive)),),
        ) from error


def _from_index(source: Source) -> None:
    with files.staged(source.archive.path) as partial_file, files.scratch(partial_file) as folder:
        _pip_download(source, folder).replace(partial_file)


def _pip_download(source: Source, folder: Path) -> Path:
    """pip is given the digest, since it runs a source archive's build backend to read metadata."""
    archive, pin = source.archive, source.pin
    requirements = folder / "requirements.txt"
    requirements.write_text(f"{pin.package}=={pin.version} --hash=sha256:{archive.sha256}\n")
    if archive.file.endswith(".whl"):
        platform = re.split(r"[-.]", archive.file)[-2]
        choice = ["--only-binary=:all:", f"--platform={platform}"]
    else:
        choice = [f"--no-binary={pin.package}"]
    options = ["--no-deps", "--require-hashes", "--no-cache-dir", "--no-input", "--retries=2"]
    pip = [sys.executable, "-B", "-m", "pip", "download", "--disable-pip-version-check"]
    command = [*pip, *options, *choice, "--dest", str(folder), "-r", str(requirements)]
    finished = process.run(command, timeout=3600)
    fetched = folder / archive.file
    if finished.status == 0 and fetched.is_file() and files.sha256(fetched) == archive.sha256:
        return fetched
    raise _pip_failure(source, finished.output)


def _pip_failure(source: Source, output: str) -> HsdisctlError:
    lines = [line.strip()[:300] for line in output.splitlines()]
    telling = [line for line in lines if re.match(r"ERROR|WARNING: Retrying|Expected|Got", line)]
    if "DO NOT MATCH THE HASHES" in output:
        message = f"The package index served a {source} whose SHA-256 is not the pinned one."
        advice = "It was discarded unused. Check which index pip uses (`pip config list`)."
    elif "No space left" in output:
        message = f"The disk filled up while pip was fetching {source}."
        advice = "Free some space, in the temporary folder too, and run this again."
    else:
        message = f"pip could not fetch {source}."
        advice = "Check the network, and pip's index and proxy settings."
    return HsdisctlError(message, f"{advice} {_way_round(source)}", tuple((telling or lines)[-3:]))


def _way_round(source: Source) -> str:
    return (
        f"Or put {source.archive.file} in {source.archive.path.parent}, "
        f"or pass --source {source.name}=PATH."
    )
