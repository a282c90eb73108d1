"""Which of a JVM's flags a saved recording holds."""

import json

from hsdisctl.model.recording import Coverage, Jvm, Recording
from hsdisctl.sources.saved.flags import shaping_code
from hsdisctl.sources.saved.writer import Selection, Shortlist, save


def test_only_switches_and_numbers_that_shape_the_code_are_kept(tmp_path):
    kept = {"UseSuperWord": "false", "MaxInlineSize": "35", "UseAVX": "-2"}
    others = {"InlineDataFile": "secret.txt", "UsePerfData": "true", "MaxHeapSize": "1024"}
    recording = Recording()
    recording.jvm, recording.coverage = Jvm("21", flags=kept | others), Coverage()
    recording.compilations = ()
    shortlist = Shortlist(recording, (), lambda name: None, lambda blob: blob)
    (jvm,) = json.loads(save(tmp_path, [shortlist], Selection(())).read_text())["jvms"]
    assert jvm["flags"] == kept


def test_each_family_of_flags_that_shapes_code():
    kept = ["TieredStopAtLevel", "MaxVectorSize", "LoopUnrollLimit", "SuperWordReductions"]
    kept += ["EliminateLocks", "DoEscapeAnalysis", "TypeProfileWidth", "ObjectAlignmentInBytes"]
    kept += ["DontCompileHugeMethods", "ReservedCodeCacheSize"]
    others = ["UseContainerSupport", "UseLargePages", "UseHugeTLBFS", "UseNUMA", "G1UseAdaptive"]
    assert list(shaping_code(dict.fromkeys(kept + others, "1.5"))) == kept
    assert shaping_code({"InlineDataFile": "true.txt"}) == {}
