"""Machine code to the stored records and back, for recordings and profiles alike."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import asdict, replace

from hsdisctl.analysis.code import Code
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.listing.decoder import Decoder, decoder_for
from hsdisctl.listing.hotspot.headers import constants_in
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Syntax, sections_in
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.isa.tokens import WITHHELD
from hsdisctl.model.stack import Frame
from hsdisctl.sources.saved import stored
from hsdisctl.sources.saved.stored import ValuePool, convert
from hsdisctl.sources.saved.withholding import Withholder, call_addresses


def whole(compilation: Compilation, blob: CodeBlob) -> stored.StoredCode:
    """Only for code that is proven to hold no run-time value."""
    frames: ValuePool[Frame] = ValuePool()
    instructions = tuple(_stored_instruction(each, frames) for each in blob.instructions)
    return stored.StoredCode(
        compilation=convert(compilation, stored.StoredCompilation),
        origin=convert(blob.origin, stored.StoredOrigin),
        instructions=instructions,
        frames=frames.rows(stored.StoredSite),
        lost_bytes=blob.lost_bytes,
        words=dict(blob.constants),
    )


def without_numbers(compilation: Compilation, verdict: Verdict) -> stored.StoredCode:
    blob, code = verdict.blob, Code(verdict.blob)
    withholder, decoder = Withholder(code, verdict.jdk), _other_decoder(blob)
    kept = tuple(map(withholder.instruction, range(len(blob.instructions))))
    changed = [index for index, each in enumerate(kept) if each is not blob.instructions[index]]
    jump_tables = {at: word for at, word in blob.constants.items() if word in code.index_at}
    result = whole(compilation, replace(blob, instructions=kept, constants=jump_tables))

    instructions = list(result.instructions)
    for index in changed:
        original = blob.instructions[index]
        if decoder and original.bytes and kept[index].text != WITHHELD:
            text = withholder.text(index, decoder.first(original.bytes, original.address).text)
            instructions[index] = replace(instructions[index], other_syntax=text)

    withheld = {kept[index].address for index in changed} | set(blob.constants) - set(jump_tables)
    # A log may lack the table that the code reads.
    withheld.update(
        instruction.address
        for instruction, operation in zip(blob.instructions, code.operations, strict=True)
        if operation.loads and operation.memory and operation.memory.area == "pc"
    )
    return replace(
        result,
        instructions=tuple(instructions),
        withheld=tuple(sorted(withheld)),
        verdict=convert(verdict, stored.StoredVerdict) if withheld else None,
    )


def called_stubs(blobs: Iterable[CodeBlob], stub_at: Callable[[int], str | None]) -> dict[int, str]:
    """Any other operand may be a run-time value, even if it looks like a stub's address."""
    targets: set[int | None] = set()
    for code in map(Code, blobs):
        targets.update(each.target for each in code.instructions)
        targets.update(code.operations[index].constant for index in call_addresses(code))
    return {each: name for each in sorted(filter(None, targets)) if (name := stub_at(each))}


def blob_of(code: stored.StoredCode, cpu: str | None, syntax: Syntax) -> CodeBlob:
    origin, frames = _origin(code), convert(code.frames, list[Frame])
    instructions: Sequence[stored.StoredInstruction] = code.instructions
    if decoder := _decoder(origin, cpu, (each.text for each in instructions), syntax):
        instructions = [_reworded(each, decoder) for each in instructions]
    return CodeBlob(
        origin,
        cpu,
        tuple(_instruction(each, frames) for each in instructions),
        constants=code.words or constants_in(f"\n{code.constants}"),
        withheld=frozenset(code.withheld),
        lost_bytes=code.lost_bytes,
    )


def runs_verdict(code: stored.StoredCode) -> Verdict:
    """Its blob is empty, since the syntax is not yet chosen."""
    facts = asdict(code.verdict) if code.verdict else {"jdk": None}
    return convert(facts | {"blob": CodeBlob(_origin(code), None, ())}, Verdict)


def _origin(code: stored.StoredCode) -> Origin:
    origin = Origin.of(convert(code.compilation, Compilation), code.origin.osr_bci)
    return replace(origin, hotness=code.origin.hotness, is_profiling=code.origin.is_profiling)


def _stored_instruction(
    instruction: Instruction, frames: ValuePool[Frame]
) -> stored.StoredInstruction:
    """The lines above it may include what the program printed meanwhile, so only labels stay."""
    fields = asdict(instruction) | {"heading": tuple(map(str, instruction.sections)), "known": None}
    if (facts := instruction.annotations) != Annotations() or instruction.comments:
        fields["known"] = asdict(facts) | {"stack": frames.indexes(facts.stack)}
    return convert(fields, stored.StoredInstruction)


def _instruction(instruction: stored.StoredInstruction, frames: Sequence[Frame]) -> Instruction:
    fields = asdict(instruction) | {"sections": sections_in(instruction.heading)}
    if facts := instruction.known:
        stack = tuple(frames[index] for index in facts.stack)
        fields["known"] = convert(asdict(facts) | {"stack": stack}, Annotations)
    return convert(fields, Instruction)


def _reworded(instruction: stored.StoredInstruction, decoder: Decoder) -> stored.StoredInstruction:
    if instruction.bytes and instruction.kind == "code":
        return replace(instruction, text=decoder.first(instruction.bytes, instruction.address).text)
    return replace(instruction, text=instruction.other_syntax or instruction.text)


def _other_decoder(blob: CodeBlob) -> Decoder | None:
    """For the syntax that x86 code is not in."""
    texts = [each.text for each in blob.instructions]
    return _decoder(blob.origin, blob.cpu, texts, "intel" if _syntax_of(texts) == "att" else "att")


def _decoder(
    origin: Origin, cpu_name: str | None, texts: Iterable[str], syntax: Syntax
) -> Decoder | None:
    """None if the text is to stay. OpenJ9's own text names the helpers, and its bytes do not."""
    cpu = CPUS.get(cpu_name or "")
    if cpu and cpu.is_x86 and origin.jit.is_hotspot and _syntax_of(texts) != syntax:
        return decoder_for(cpu, syntax)
    return None


def _syntax_of(texts: Iterable[str]) -> Syntax:
    return "att" if any("%" in text for text in texts) else "intel"
