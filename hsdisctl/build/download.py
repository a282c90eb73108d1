"""One archive over HTTP: resumed where it stopped, tried a few times, and checked."""

import os
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests

from hsdisctl import files, paths
from hsdisctl.build.sources import Archive
from hsdisctl.progress import Report

MIRROR = "HSDISCTL_MIRROR"
_PAUSES = (0, 0.5, 2, 5)
_TIMEOUT = 30
_LARGEST = 2 << 30
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class DownloadError(Exception):
    """Says why, in words that complete "could not be downloaded: "."""


class _PassingError(DownloadError):
    pass


def url_of(archive: Archive) -> str:
    if mirror := os.environ.get(MIRROR, "").strip():
        return f"{mirror.rstrip('/')}/{quote(archive.file)}"
    return archive.url or ""


def without_password(url: str) -> str:
    credentials, at, _ = urlsplit(url).netloc.rpartition("@")
    return url.replace(credentials + at, "", 1)


def download(archive: Archive, report: Report) -> None:
    partial = archive.path.with_name(archive.file + files.PARTIAL)
    partial.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(paths.cache_dir() / "locks" / f"download-{archive.sha256[:12]}"):
        for pause in _PAUSES:
            if archive.is_intact():  # another process fetched it while this one waited
                return
            time.sleep(pause)
            try:
                _attempt(archive, partial, report)
            except _PassingError as error:
                failure = error
            else:
                partial.replace(archive.path)
                return
    raise DownloadError(f"{failure} ({len(_PAUSES)} attempts)")


def _attempt(archive: Archive, partial: Path, report: Report) -> None:
    resumed = partial.exists()
    try:
        _transfer(url_of(archive), partial, report)
    except (requests.exceptions.SSLError, ValueError) as error:
        cause = "its address is not valid" if isinstance(error, ValueError) else "TLS failed"
        raise DownloadError(cause) from error
    except requests.RequestException as error:
        raise _PassingError("the connection could not be made, or broke") from error
    if files.sha256(partial) != archive.sha256:
        partial.unlink()
        kind = _PassingError if resumed else DownloadError  # the kept part may be the bad one
        raise kind("its SHA-256 is not the pinned one, so it was discarded")


def _transfer(url: str, partial: Path, report: Report) -> None:
    kept = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={kept}-"} if kept else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        status = response.status_code
        if status == requests.codes.range_not_satisfiable and kept:
            return  # nothing is left to fetch
        if not response.ok:
            kind = _PassingError if status in _WORTH_RETRYING else DownloadError
            raise kind(f"the server answered {status} {response.reason}")
        done = kept if status == requests.codes.partial_content else 0
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdigit() else None
        with partial.open("ab" if done else "wb") as file:
            for chunk in response.iter_content(1 << 16):
                done += file.write(chunk)
                if done > _LARGEST:
                    break
                if total:
                    report(done, total)
