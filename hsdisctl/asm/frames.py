"""Gives a compilation's frames the lines that its source has, and names that are stable."""

from functools import cache, lru_cache

from msgspec.structs import replace

from hsdisctl.model.annotations import Annotations, with_frames
from hsdisctl.model.code import CodeBlob, Instruction
from hsdisctl.model.java import names, spellings
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Frame


class SourceMapper:
    """An answer may hold thousands of compilations, so their instructions share what is equal."""

    def __init__(self, sources: Sources) -> None:
        self._expansions = cache(sources.expansions)
        self._annotate = lru_cache(4096)(self._mapped_annotations)
        self._shared = lru_cache(4096)(lambda code: code)

    def mapped(self, blob: CodeBlob) -> CodeBlob:
        """Also drops the log's own text, which no view of an answer shows."""
        code = tuple(map(self._instruction, blob.instructions))
        return replace(blob, instructions=code, header="", printed=None)

    def _instruction(self, instruction: Instruction) -> Instruction:
        known, comments = self._annotate(instruction.annotations, instruction.comments)
        code = self._shared(instruction.bytes)
        return replace(instruction, bytes=code, comments=comments, known=known)

    def _mapped_annotations(
        self, annotations: Annotations, comments: tuple[str, ...]
    ) -> tuple[Annotations, tuple[str, ...]]:
        stack = tuple(map(self._frame, annotations.stack))
        mapped = replace(annotations, stack=stack, referent=_stable(annotations.referent))
        return mapped, tuple(map(_stable, with_frames(comments, stack)))

    def _frame(self, frame: Frame) -> Frame:
        """Kotlin numbers the lines of an inline function past the end of its caller's file."""
        line = frame.line and self._expansions(frame.method.holder).get(frame.line, frame.line)
        return Frame(names.stable(frame.method), frame.bci, line)


def _stable(text: str) -> str:
    return spellings.stable(text) if spellings.is_lambda_class(text) else text
