"""One pinned file from the user's package index, through pip and so through their settings."""

import ast
import os
import re
import sys
from pathlib import Path

from hsdisctl import files, process
from hsdisctl.plugin.recipes import digests, download, uv_settings
from hsdisctl.plugin.recipes.download import DownloadError
from hsdisctl.plugin.recipes.sources import BuildInput


def get(source: BuildInput) -> None:
    # For a source archive pip also installs its build backend, which a wheelhouse need not hold.
    if download.copy_from(_wheelhouses(), source.archive):
        return
    with files.staged(source.archive.path) as partial, files.scratch(partial) as folder:
        _download(source, folder).replace(partial)


def _wheelhouses() -> list[Path]:
    """The folders among pip's find-links, and the mirror if that is a folder."""
    listed = re.findall(r"^\S+\.find-links=(.+)", _pip("config", "list").output, re.MULTILINE)
    links = (link for value in listed for link in ast.literal_eval(value).split())
    return [folder for link in (download.mirror(), *links) if (folder := download.folder_at(link))]


def _download(source: BuildInput, folder: Path) -> Path:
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
    finished = _pip("download", *options, *choice, "--dest", folder, "-r", requirements)
    fetched = folder / archive.file
    if finished.status == 0 and fetched.is_file() and digests.sha256(fetched) == archive.sha256:
        return fetched
    raise _failure(finished.output)


def _pip(*arguments: str | Path) -> process.Finished:
    command = [sys.executable, "-B", "-m", "pip", "--disable-pip-version-check", *arguments]
    # What the user has set for pip itself in the environment comes first.
    return process.run(command, timeout=3600, env=uv_settings.for_pip() | os.environ)


def _failure(output: str) -> DownloadError:
    lines = [line.strip()[:300] for line in output.splitlines()]
    errors = [line for line in lines if re.match(r"ERROR|WARNING: Retrying|Expected|Got", line)]
    details = tuple((errors or lines)[-3:])
    if "DO NOT MATCH THE HASHES" in output:
        return DownloadError(download.WRONG_DIGEST, "Check which package index you use.", details)
    if "No space left" in output:
        advice = "Free some space, in the temporary folder too, and run this again."
        return DownloadError("the disk filled up", advice, details)
    advice = "Check the network, and the index and proxy settings of pip or uv."
    return DownloadError("pip failed", advice, details)
