"""Debian packages: installed on the host, unpacked for another CPU, or taken as source."""

import os
import subprocess
import tempfile
import zlib
from contextlib import contextmanager
from pathlib import Path

from tests.lab.cache import cached, run


def install(*packages):
    missing = [name for name in packages if not _is_installed(name)]
    if not missing:
        return
    if os.geteuid() != 0:
        raise RuntimeError(f"The lab needs: sudo apt-get install {' '.join(missing)}")
    run("apt-get", "update")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    run("apt-get", "install", "-y", "--no-install-recommends", *missing, env=environment)


def sysroot(suite, arch, package):
    """A root folder that holds `package` and all it depends on."""

    def unpack(root):
        with _private_apt(suite, arch) as (apt, state):
            apt("install", "--download-only", package)
            for archive in (state / "archives").glob("*.deb"):
                run("dpkg", "-x", archive, root)
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        _keep_links_inside(root)

    return cached(f"{package}-{suite}-{arch}", unpack)


def files(suite, arch, *packages):
    """The files of these packages alone, without their dependencies."""

    def unpack(root):
        with _private_apt(suite, arch) as (apt, state):
            apt("download", *packages)
            for archive in state.glob("*.deb"):
                run("dpkg", "-x", archive, root)

    digest = zlib.crc32(" ".join(packages).encode())  # two lists may start alike
    return cached(f"{packages[0]}-{digest:08x}-files-{suite}-{arch}", unpack)


def source_archive(suite, package):
    """The upstream archive within a source package: the largest one."""

    def download(folder):
        folder.mkdir()
        with _private_apt(suite, "amd64") as (apt, _):
            apt("source", "--download-only", package, cwd=folder)

    folder = cached(f"{package}-source-{suite}", download)
    return max(folder.glob("*.orig*.tar.*"), key=lambda path: path.stat().st_size)


def _is_installed(package):
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout == "installed"


@contextmanager
def _private_apt(suite, arch):
    """apt-get with its own state, for any suite and CPU, on the mirror that the host uses."""
    query = ["--no-release-info", "--format", "$(REPO_URI)", "Component: main"]
    mirrors = run("apt-get", "indextargets", *query).split()
    mirror = next(uri for uri in mirrors if uri.rstrip("/").endswith("/debian"))
    with tempfile.TemporaryDirectory() as temporary:
        state = Path(temporary)
        for folder in ("lists/partial", "archives/partial", "none"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb {mirror} {suite} main\ndeb-src {mirror} {suite} main\n"
        )
        settings = {
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "none",
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "APT::Architecture": arch,
            "APT::Architectures": arch,
        }
        options = [f"-o{key}={value}" for key, value in settings.items()]

        def apt(*arguments, cwd=state):
            run("apt-get", "-qqy", "--no-install-recommends", *options, *arguments, cwd=cwd)

        apt("update")
        yield apt, state


def _keep_links_inside(root):
    for link in list(root.rglob("*")):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
