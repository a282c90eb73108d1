"""What `profile` makes of its options before it touches any JVM."""

import math

import pytest

from hsdisctl.cli.commands import profile
from hsdisctl.errors import InputError


class SamplingBeganError(Exception):
    pass


@pytest.fixture(autouse=True)
def no_sampling(monkeypatch):
    def stop(inputs, request, on_slow_end):
        raise SamplingBeganError(request)

    monkeypatch.setattr(profile.ProfileInputs, "take", stop)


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
