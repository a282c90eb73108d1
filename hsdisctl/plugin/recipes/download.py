"""One archive, from a folder or over HTTP: resumed where it stopped, tried a few times, checked."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import requests
import urllib3

from hsdisctl import files, paths
from hsdisctl.plugin.recipes import digests
from hsdisctl.plugin.recipes.sources import Archive
from hsdisctl.progress import OnProgress

MIRROR = "HSDISCTL_MIRROR"
WRONG_DIGEST = "its SHA-256 is not the pinned one, so it was discarded"
_PAUSES = (0, 0.5, 2, 5)
_TIMEOUT = 30
_LARGEST = 2 << 30
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_USUAL_ADVICE = f"Check the network, or set {MIRROR}."


class DownloadError(Exception):
    """`reason` completes "could not be downloaded: "."""

    def __init__(
        self, reason: str, advice: str = _USUAL_ADVICE, details: tuple[str, ...] = ()
    ) -> None:
        super().__init__(reason)
        self.advice = advice
        self.details = details


class _PassingError(DownloadError):
    pass


def mirror() -> str:
    return os.environ.get(MIRROR, "").strip()


def folder_at(address: str) -> Path | None:
    """The folder that a path or a file: URL names."""
    if address.startswith("file:"):
        url = urlsplit(address)
        server = "" if url.netloc in ("", "localhost") else f"//{url.netloc}"
        return Path(url2pathname(server + url.path))
    return None if not address or "://" in address else Path(os.path.expanduser(address))  # noqa: PTH111


def copy_from(folders: Iterable[Path], archive: Archive) -> bool:
    """Whether one of these folders had the archive, with the pinned digest."""
    for path in (folder / archive.file for folder in folders):
        if path.is_file() and digests.sha256(path) == archive.sha256:
            with files.staged(archive.path) as partial:
                shutil.copyfile(path, partial)
            return True
    return False


def download(archive: Archive, report: OnProgress) -> None:
    """From the mirror if one is set, and then from nowhere else."""
    if folder := folder_at(mirror()):
        if not copy_from([folder], archive):
            state = "has the wrong SHA-256" if (folder / archive.file).exists() else "is missing"
            advice = f"{MIRROR} takes a URL, or a folder that holds the pinned files."
            raise DownloadError(f"{folder / archive.file} {state}", advice)
        return
    url = f"{mirror().rstrip('/')}/{quote(archive.file)}" if mirror() else archive.url or ""
    try:
        _download(url, archive, report)
    except DownloadError as error:
        error.details = (_without_password(url),)
        raise


def _without_password(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    return scheme + separator + rest.rpartition("@")[2]


def _download(url: str, archive: Archive, report: OnProgress) -> None:
    partial = archive.path.with_name(archive.file + files.PARTIAL)
    partial.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(paths.cache_dir() / "locks" / f"download-{archive.sha256[:12]}"):
        for pause in _PAUSES:
            if archive.is_intact():  # another process fetched it while this one waited
                return
            time.sleep(pause)
            try:
                _attempt(url, archive, partial, report)
            except _PassingError as error:
                failure = error
            else:
                partial.replace(archive.path)
                return
    raise DownloadError(f"{failure} ({len(_PAUSES)} attempts)")


def _attempt(url: str, archive: Archive, partial: Path, report: OnProgress) -> None:
    resumed = partial.exists()
    try:
        _transfer(url, partial, report)
    except requests.exceptions.SSLError as error:
        advice = "If a proxy signs its own certificates, name them in REQUESTS_CA_BUNDLE."
        raise DownloadError("TLS failed", advice) from error
    except ValueError as error:
        advice = f"Check {MIRROR}, HTTPS_PROXY and ALL_PROXY."
        raise DownloadError("its address, or the proxy's, is not valid", advice) from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise _PassingError("the connection could not be made, or broke") from error
    if digests.sha256(partial) != archive.sha256:
        partial.unlink()
        kind = _PassingError if resumed else DownloadError  # the kept part may be the bad one
        raise kind(WRONG_DIGEST)


def _transfer(url: str, partial: Path, report: OnProgress) -> None:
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
            # Some servers say "Content-Encoding: gzip" of any .gz file, which must stay packed.
            for chunk in response.raw.stream(1 << 16, decode_content=False):
                done += file.write(chunk)
                if done > _LARGEST:
                    break
                if total:
                    report(done, total)
