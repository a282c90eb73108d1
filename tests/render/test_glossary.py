"""The index of `explain`, and the styles of an entry."""

from types import SimpleNamespace

import pytest

from hsdisctl.explain.glossary import Entry
from hsdisctl.render import glossary as view
from tests.render.lines import plain
from tests.support.screen import styled

FENCE = Entry("fence", "idioms", "Fence", "Short.", "Long.\n\n  lock addl", see=("trap",))
TRAP = Entry("trap", "traps", "Trap", "Brief.", "More.")


@pytest.fixture
def two_topics(monkeypatch):
    topics = {"idioms": "Idioms", "traps": "Traps"}

    def entries(wanted=topics):
        return [each for each in (FENCE, TRAP) if each.topic in wanted]

    pages = [SimpleNamespace(id="no-plugin", summary="None is there.")]
    monkeypatch.setattr(view, "glossary", SimpleNamespace(TOPICS=topics, entries=entries))
    monkeypatch.setattr(view, "lookup", SimpleNamespace(all_pages=lambda: pages))


@pytest.mark.usefixtures("two_topics")
def test_the_index_has_the_findings_and_then_each_topic():
    assert [" ".join(line.split()) for line in plain(view.index_lines())] == [
        "The doctor's findings",
        "no-plugin None is there.",
        "",
        "Idioms",
        "fence Fence",
        "",
        "Traps",
        "trap Trap",
    ]


@pytest.mark.usefixtures("two_topics")
def test_the_index_as_json():
    found = view.index_json()
    assert found["findings"] == [{"id": "no-plugin", "summary": "None is there."}]
    assert found["entries"][1:] == [
        {
            "id": "trap",
            "topic": "traps",
            "title": "Trap",
            "summary": "Brief.",
            "text": "More.",
            "see": (),
        }
    ]


def test_samples_and_names_to_look_up_are_styled_as_commands():
    lines = list(view.entry_lines(FENCE, detail="Here."))
    assert styled(lines, "command") == ["lock addl", "trap"]
    assert styled(lines, "warning") == ["Here."]
