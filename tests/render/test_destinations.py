"""Where a frame of the flame graph leads."""

from msgspec.structs import replace

from hsdisctl.model.annotations import Annotations
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Frame
from hsdisctl.render.profile import flame
from hsdisctl.render.profile.destinations import Destinations
from tests.profile.jmh.support import looping
from tests.render.support import profile_of


def test_each_inlined_overload_leads_to_its_own_instruction():
    caller = Frame(Method("App", "run", "()V"), 1)
    stacks = [(Frame(Method("App", "add", each), 0), caller) for each in ("(I)I", "(J)J")]
    of_int, of_long = map(looping, stacks)
    (code,) = of_int.code
    instructions = list(code.blob.instructions)
    instructions[2] = replace(instructions[2], known=Annotations(stacks[1]))
    code = replace(code, blob=replace(code.blob, instructions=tuple(instructions)))
    profile = profile_of([*of_int.stacks, *of_long.stacks], [code])
    destinations = Destinations(profile, Sources((), (), None))
    boxes = flame.of_stacks(profile.samples.stacks).boxes[1:]
    assert list(map(destinations.of_frame, boxes)) == ["c7-at-1004", "c7-at-1008"]


def test_a_method_inlined_in_itself_counts_at_its_innermost_line(tmp_path):
    (tmp_path / "App.java").write_text("class App {\n\n\n}\n")
    method = Method("App", "run", "()V")
    samples = looping((Frame(method, 0, 2), Frame(method, 5, 3)))
    profile = profile_of(samples.stacks, samples.code)
    lines = Destinations(profile, Sources((tmp_path,), (), None)).lines
    assert lines[method] == {Frame(method, -1, 2): samples.total}
