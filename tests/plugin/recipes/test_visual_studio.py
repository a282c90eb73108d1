"""Which Visual Studio is chosen, from what a stand-in for vswhere lists."""

import json

import pytest

from hsdisctl import files, process
from hsdisctl.plugin.recipes import visual_studio
from hsdisctl.plugin.recipes.visual_studio import VisualStudio


@pytest.mark.parametrize(
    ("installed", "with_arm64", "expected"),
    [
        ({"18.0": "C:/c", "16.1": "C:/b", "17.9": "C:/a"}, True, VisualStudio("C:/a", "2022")),
        ({"18.0": "C:/c", "16.1": "C:/b", "17.9": "C:/a a"}, False, VisualStudio("C:/b", "2019")),
        ({"18.0": "C:/c"}, False, VisualStudio("C:/c", "2026")),
        ({"15.9": "C:/a", "170.1": "C:/b"}, False, None),
    ],
)
def test_the_one_that_configure_prefers(installed, with_arm64, expected, tmp_path, monkeypatch):
    listed = [{"installationVersion": v, "installationPath": at} for v, at in installed.items()]
    script = f"#!/bin/sh\necho \"$@\" > '{tmp_path}/asked'\necho '{json.dumps(listed)}'\n"
    files.write(tmp_path / "Microsoft Visual Studio/Installer/vswhere.exe", script.encode(), 0o755)
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    assert visual_studio.find.__wrapped__(with_arm64=with_arm64) == expected
    assert ("VC.Tools.ARM64" in (tmp_path / "asked").read_text()) is with_arm64


@pytest.mark.parametrize(("programs", "asked"), [("", 0), ("elsewhere", 0), (".", 1)])
def test_no_vswhere_or_a_complaint_from_it_means_none(programs, asked, tmp_path, monkeypatch):
    files.write(tmp_path / "Microsoft Visual Studio/Installer/vswhere.exe", b"")
    runs, complaint = [], process.Finished(87, "Error", False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROGRAMFILES(X86)", programs)
    monkeypatch.setattr(process, "run", lambda command, **_: runs.append(command) or complaint)
    assert (visual_studio.find.__wrapped__(with_arm64=False), len(runs)) == (None, asked)
