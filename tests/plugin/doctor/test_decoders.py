"""Warnings about a decoder that loads and still cannot read all of the code."""

import pytest
from msgspec.structs import replace

from hsdisctl.plugin.doctor import behaviour
from hsdisctl.plugin.doctor.case import Case
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.target import parse_target
from tests.plugin.doctor.test_from_files import GOOD, PLUGIN, STONE, jdk_with

APX = {"JAVA_TOOL_OPTIONS": "-Xss1m -XX:+UseAPX"}


def on(decoder):
    return {PLUGIN: GOOD | {"imports": {decoder: ["&f"]}}, f"lib/{decoder}": STONE}


@pytest.mark.parametrize(("major", "severities"), [(4, ["warning"]), (5, [])])
def test_capstone_4_drops_vector_instructions(major, severities, tmp_path):
    case = Case(predict(jdk_with(on(f"libcapstone.so.{major}"), tmp_path)), None)
    assert [each.severity for each in behaviour.listing_faults(case)] == severities


@pytest.mark.parametrize(
    ("decoder", "version", "cpu", "settings", "is_warned"),
    [
        ("libcapstone.so.5", "25", "x86_64", APX, True),
        ("libstone.so.4", "25", "x86_64", APX, False),
        ("libcapstone.so.5", "21", "x86_64", APX, False),
        ("libcapstone.so.5", "25", "aarch64", APX, False),
        ("libcapstone.so.5", "25", "x86_64", {"JAVA_TOOL_OPTIONS": "-XX:-UseAPX"}, False),
        ("libcapstone.so.5", "25", "x86_64", {"OTHER_OPTIONS": "-XX:+UseAPX"}, False),
    ],
)
def test_apx_needs_another_decoder(decoder, version, cpu, settings, is_warned, tmp_path):
    jdk = jdk_with(on(decoder), tmp_path, version)
    prediction = predict(jdk, settings=settings)
    prediction = replace(prediction, jdk=replace(jdk, target=parse_target(f"{cpu}-linux")))
    recipes = [
        each.installation.recipe for each in behaviour.unreadable_apx(Case(prediction, None))
    ]
    assert recipes == ["llvm"] * is_warned
