"""The commands in the manual's code blocks."""

import re

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def typed_commands(text):
    """Each line of a shell block, and each line after a prompt in any other."""
    for language, block in _BLOCK.findall(text):
        for line in re.sub(r"\\\n|(?<=\|)\n|\n(?= +\|)", " ", block).splitlines():
            if language == "sh" or line.startswith("$ "):
                yield line.removeprefix("$ ")


def python_examples(text):
    return [block for language, block in _BLOCK.findall(text) if language == "python"]


def quoted_output(text):
    """Each command after a prompt, with the lines that the page shows below it."""
    sessions = (block for language, block in _BLOCK.findall(text) if language == "console")
    exchanges = (each for session in sessions for each in re.split(r"(?m)^\$ ", session)[1:])
    return {
        command: [line for line in lines if line not in ("", "...")]
        for command, *lines in map(str.splitlines, exchanges)
    }


def first_line_missing(quoted, output):
    """Numbers, folders, the CPU and the place of line breaks differ by machine, so do not count."""
    rest = _stable(output)
    for line in quoted:
        _, found, rest = rest.partition(_stable(line))
        if not found:
            return line
    return None


def _stable(text):
    text = re.sub(r"(?<!\S)/\S+", "PATH", text)
    text = re.sub(r"x86_64|aarch64|amd64", "CPU", text)
    text = re.sub(r"-bit \(\w+\)", "-bit", text)
    return " ".join(re.sub(r"\d+([.,]\d+)*", "N", text).split())
