"""How `list` shows made-up JDKs and JVMs."""

import json

import pytest

from hsdisctl.cli import output
from hsdisctl.cli.commands import list as list_jdks
from hsdisctl.jdk.discovery import DiscoveredJdk
from hsdisctl.plugin.doctor.survey import PluginState
from hsdisctl.render import running as view
from hsdisctl.sources.live import running
from tests.cli.support import spy
from tests.support.paper_jdk import paper_jdk


@pytest.mark.parametrize(
    ("state", "style"),
    [
        ("installed", "good"),
        ("broken", "bad"),
        ("not-installed", "warning"),
        (PluginState.UNSUPPORTED, "dim"),
    ],
)
def test_each_state_has_its_style(state, style, monkeypatch):
    spy(monkeypatch, list_jdks, "discover", [DiscoveredJdk(paper_jdk(), ("PATH",))])
    spy(monkeypatch, list_jdks, "survey", [PluginState(state)])
    tables = spy(monkeypatch, output, "table")
    list_jdks.command()
    ((headings, (row,)),) = tables
    assert (headings[-2:], row[-2:]) == (("hsdis", "Home"), ((state, style), "/jdk (PATH)"))


def test_running_jvms_are_listed_in_place_of_the_jdks(monkeypatch, capsys):
    spy(monkeypatch, running, "running_jvms", ["one"])
    monkeypatch.setattr(view, "running_lines", lambda jvms: [jvms])
    monkeypatch.setattr(view, "running_json", list)
    list_jdks.command(running=True)
    assert capsys.readouterr().out == "one\n"
    list_jdks.command(running=True, as_json=True)
    assert json.loads(capsys.readouterr().out) == {"schema": 1, "jvms": ["one"]}
