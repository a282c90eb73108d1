"""No damage to a log gives a traceback, or an instruction that the JVM did not compile."""

from contextlib import suppress

import pytest
from hypothesis import given, settings

from hsdisctl.errors import InputError
from hsdisctl.listing import read_blocks, read_log, source
from hsdisctl.listing.hotspot.perfasm import RegionReader
from hsdisctl.render import listing
from tests.listing import damage, logs
from tests.listing.transport import FORMS

quick = settings(max_examples=25)


def claims(blocks):
    """A crash's dump begins and ends in whatever surrounds the code, so it has no true reading."""
    code = (each for block in blocks for each in block.instructions)
    return {each.address: each.text for each in code if each.certain and each.kind == "code"}


def read_in_every_form(log, arch="x86_64"):
    items = [each for each in read_log(log, arch) if not isinstance(each, Crash)]
    listing.as_text(items)
    listing.as_json(items)
    return [each for each in items if not isinstance(each, str)]
