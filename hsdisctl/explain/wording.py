"""Phrases that many answers share."""


def counted(number: int, noun: str) -> str:
    """`1 call`, `1,200 calls`, `2 switches`."""
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"
