"""Results as JSON. A verdict that the code does not tell is null."""

from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.compare import Comparison
from hsdisctl.asm.result import Result
from hsdisctl.render import verdicts
from hsdisctl.render.layout import Row, hunks, lay_out
from hsdisctl.render.listing import instruction_json

Json = dict[str, object]


def result(run: Result, explain: bool) -> Json:
    return {
        "jdk": {"home": run.jdk.home, "version": run.jdk.version_text, "vm": run.jdk.vm},
        "flags": run.flags.all,
        "altering_flags": run.flags.altering,
        "exit_status": run.ended.status,
        "stopped_by": run.ended.stopped_by,
        "compilations": [_compilation(each, explain) for each in run.compilations],
        "missing": [
            {
                "method": each.pattern.typed,
                "cause": each.cause,
                "message": each.message,
                "next_step": each.next_step,
            }
            for each in run.absences
        ],
    }


def comparison(compared: Comparison) -> Json:
    compilation = compared.first or compared.second
    assert compilation
    return {
        "method": str(compilation.method),
        "signature": compilation.method.signature,
        "same": compared.same,
        "loops": [
            {
                "first": before and verdicts.loop_json(before),
                "second": after and verdicts.loop_json(after),
            }
            for before, after in compared.loops
        ],
        "hunks": [[sign + row.text for sign, row in hunk] for hunk in hunks(compared.difference)],
    }


def _compilation(compilation: Compilation, explain: bool) -> Json:
    origin = compilation.block.origin
    return {
        "method": str(compilation.method),
        "signature": compilation.method.signature,
        "compiler": compilation.compiler,
        "tier": compilation.tier,
        "osr": origin.osr,
        "compile_id": origin.compile_id,
        "arch": compilation.block.cpu,
        "notes": compilation.notes,
        **verdicts.as_json(compilation.verdict),
        "instructions": [_instruction(row, explain) for row in lay_out(compilation.verdict)],
        "opto": compilation.opto,
    }


def _instruction(row: Row, explain: bool) -> Json:
    fields = instruction_json(row.instruction) | {
        "cold": row.cold or None,
        "source": verdicts.frames_json(row.stack),
    }
    if explain:
        fields["explained"] = [
            {"id": entry.id, "title": entry.title, "summary": entry.summary}
            for entry in row.entries
        ]
    return fields
