"""Method names for a JVM's flags."""

import re

from hsdisctl.model.java.method import Method

_MADE_AT_RUN_TIME = re.compile(r"(?<=\$\$Lambda).+|[/.+](?:0x[0-9a-f]+|\d+)$")
_UNSPEAKABLE = re.compile(r"(?:[^\w$.<>*-]|[\U00010000-\U0010ffff]).*")


def for_flag(method: Method) -> Method:
    """A name for every overload that holds in the next run too, and that a flag can spell.

    A hidden class's name holds its address, and Kotlin's names may hold spaces.
    """
    holder = _MADE_AT_RUN_TIME.sub("*", method.holder)
    return Method(_UNSPEAKABLE.sub("*", holder), _UNSPEAKABLE.sub("*", method.name))
