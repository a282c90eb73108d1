"""The commands in the manual's code blocks."""

import re

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def typed_commands(text):
    """Each line of a shell block, and each line after a prompt in any other."""
    for language, block in _BLOCK.findall(text):
        for line in re.sub(r"\\\n|(?<=\|)\n|\n(?= +\|)", " ", block).splitlines():
            if language == "sh" or line.startswith("$ "):
                yield line.removeprefix("$ ")
