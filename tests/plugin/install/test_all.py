"""`--all`, with discovery confined to copies."""

import sys

import pytest

from hsdisctl.cli.app import main
from hsdisctl.jdk import discovery
from tests.lab import jvms
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot


@pytest.mark.usefixtures("host_plugin")
def test_all_serves_every_hotspot_and_skips_the_rest(machine_jdk, tmp_path, monkeypatch, capsys):
    homes = [jvms.copy_jdk(machine_jdk, tmp_path / name) for name in ("a", "b", "openj9")]
    (homes[2] / "release").write_text('JVM_VARIANT="Openj9"\n')
    monkeypatch.setattr(discovery, "_candidates", lambda: [("system", str(at)) for at in homes])
    before = snapshot(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hsdisctl", *arguments])
        with pytest.raises(SystemExit, match=r"^0$"):
            main()
        return capsys.readouterr()

    assert "Skipping" in run("install", "--all").err
    assert [has_assembly(print_hashcode(home)) for home in homes] == [True, True, False]
    states = [line.split()[-2] for line in run("list").out.splitlines()[1:]]
    assert sorted(states) == ["installed", "installed", "unsupported"]
    run("uninstall", "--all")
    assert snapshot(tmp_path) == before
