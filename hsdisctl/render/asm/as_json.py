"""Results as JSON. A verdict that the code does not tell is null."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import asdict

from hsdisctl.asm.compare import Comparison, are_same, compare
from hsdisctl.asm.result import Answer, Shown
from hsdisctl.model.java.names import java_name
from hsdisctl.render import verdicts, why
from hsdisctl.render.asm import callees, origin
from hsdisctl.render.layout import Row, hunks
from hsdisctl.render.listing import instruction_json
from hsdisctl.render.why import Json


def fields(answers: Sequence[Answer], explain: bool) -> Json:
    """One answer, or two to compare. The first is lazy, so that a large one can be streamed."""
    first = _answer(answers[0], explain, iter)
    if len(answers) == 1:
        return first
    comparisons = compare(*answers)
    return first | {
        "vs": _answer(answers[1], explain, list),
        "same": False if any(x.absences for x in answers) else are_same(comparisons),
        "differences": list(map(_comparison, comparisons)),
    }


def _answer(answer: Answer, explain: bool, collect: Callable[[Iterator[Json]], object]) -> Json:
    subject, run = answer.subject, answer.subject.run
    jdk = run.program.jdk if run else None
    is_hotspot = all(each.top_compiler.is_hotspot for each in subject.recordings)
    release = next(filter(None, (each.jvm.release for each in reversed(subject.recordings))), None)
    return {
        "jdk": {
            "home": jdk.home if jdk else subject.home,
            "version": jdk.version_text if jdk else release,
            "vm": jdk.vm if jdk else "HotSpot" if is_hotspot else "OpenJ9",
        },
        "flags": run.flags.all if run else (),
        "altering_flags": run.flags.altering if run else (),
        "exit_status": run and run.ended.status,
        "stopped_by": run and run.ended.stopped_by,
        "compilations": collect(_compilation(each, explain) for each in answer.shown),
        "missing": list(map(asdict, answer.absences)),
    }


def _comparison(compared: Comparison) -> Json:
    return {
        **_identity(compared.either),
        "same": compared.same,
        "literals": list(map(asdict, compared.literals)),
        "loops": [
            {
                "first": before and verdicts.loop_json(before),
                "second": after and verdicts.loop_json(after),
            }
            for before, after in compared.loops
        ],
        "hunks": [[x.sign + row.text for x, row in hunk] for hunk in hunks(compared.difference)],
    }


def _identity(shown: Shown) -> Json:
    return {
        "method": str(shown.method),
        "signature": shown.method.signature,
        "copy_of": list(map(str, shown.copy_of)),
        "label": shown.label or None,
    }


def _compilation(shown: Shown, explain: bool) -> Json:
    compilation = shown.compilation
    rows = origin.all_rows(shown)
    callers = tuple(dict.fromkeys(map(str, shown.inlined_into)))
    knows_uses = shown.recording.has_every_use(shown.method)
    return {
        **_identity(shown),
        "name": java_name(shown.exact or shown.method),
        "compiler": compilation.compiler,
        "tier": compilation.tier,
        "hotness": shown.blob.origin.hotness,
        "profiling": shown.blob.origin.is_profiling,
        "osr": compilation.osr,
        "compile_id": shown.blob.origin.compile_id,
        "arch": shown.blob.cpu,
        "inlined_into": callers or (() if knows_uses else None),
        "intrinsic": shown.intrinsic,
        "superseded": shown.superseded,
        "notes": shown.notes,
        "fault": shown.blob.fault and hex(shown.blob.fault),
        **verdicts.as_json(shown.verdict),
        **({} if rows else {"loops": None}),
        **why.as_json(shown.why),
        "followed": list(map(callees.as_json, shown.callees)),
        "instructions": [_instruction(row, explain) for row in rows],
        "opto": shown.opto,
    }


def _instruction(row: Row, explain: bool) -> Json:
    keys = instruction_json(row.instruction) | {
        "cold": row.cold or None,
        "source": verdicts.frames_json(row.stack),
    }
    if explain:
        keys["explained"] = [
            {"id": entry.id, "title": entry.title, "summary": entry.summary}
            for entry in row.entries
        ]
    return keys
