"""What `profile` makes of its options before it touches any JVM."""

import math
from pathlib import Path

import pytest

from hsdisctl.cli.commands import profile
from hsdisctl.errors import InputError
from hsdisctl.profile.model import ProfileRequest


class SamplingBeganError(Exception):
    pass


@pytest.fixture(autouse=True)
def no_sampling(monkeypatch):
    def stop(inputs, request, on_slow_end):
        raise SamplingBeganError(request)

    monkeypatch.setattr(profile.profiled, "take", stop)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "either --pid"),
        ({"pid": 4242, "arguments": ["Main"]}, "from one place"),
        ({"arguments": ["4242"]}, "4242 is no program"),
        ({"pid": 4242, "jdk": "21"}, "--pid runs none"),
        ({"pid": 4242, "duration": 0}, "positive time"),
        ({"pid": 4242, "duration": math.inf}, "positive time"),
        ({"pid": 4242, "delay": -1}, "positive time"),
        ({"pid": 4242, "delay": math.nan}, "positive time"),
    ],
)
def test_each_mistake_has_its_message(options, complaint):
    with pytest.raises(InputError, match=complaint):
        profile.command(**options)


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({"pid": 4242}, (10, None)),
        ({"pid": 4242, "duration": 3}, (3, None)),
        ({"pid": 4242, "samples": 500}, (None, 500)),
        ({"arguments": ["Main"], "jdk": "21"}, (None, None)),
    ],
)
def test_only_a_running_jvm_with_no_other_limit_gets_ten_seconds(options, limits):
    with pytest.raises(SamplingBeganError) as began:
        profile.command(**options)
    (request,) = began.value.args
    assert (request.duration, request.samples) == limits


def test_each_option_reaches_the_request():
    with pytest.raises(SamplingBeganError) as began:
        profile.command(
            ["Main"], duration=0.5, samples=2, delay=3, sampler="perf", top=4, syntax="intel"
        )
    assert began.value.args == (ProfileRequest(0.5, 2, 3, "perf", 4, "intel"),)


@pytest.mark.parametrize(
    ("option", "value"),
    [("duration", 1), ("samples", 1), ("sampler", "perf"), ("vs", "17"), ("vs_flag", ["-Xint"])],
)
def test_a_saved_profile_takes_no_option_of_a_run(option, value):
    name = option.replace("_", "-")
    with pytest.raises(InputError, match=f"--{name} is about running a program, and --log runs"):
        profile.command(log=Path("kept"), **{option: value})


def test_a_page_never_takes_the_place_of_a_saved_recording(tmp_path):
    with pytest.raises(InputError, match="--html would overwrite"):
        profile.command(["Main"], html=tmp_path / profile.RECORDING.file_name)
