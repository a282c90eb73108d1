"""Results as JSON. A verdict that the code does not tell is null."""

from hsdisctl.analysis.loops import Loop
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.compare import Comparison
from hsdisctl.asm.layout import Row, lay_out
from hsdisctl.asm.result import Result
from hsdisctl.listing.marks import Stack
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
            {"first": before and _loop(before), "second": after and _loop(after)}
            for before, after in compared.loops
        ],
        "hunks": [[f"{each.sign}{each.row.text}" for each in hunk] for hunk in compared.hunks],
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
        "loops": list(map(_loop, compilation.loops)),
        "calls": compilation.structure and compilation.structure.calls,
        "instructions": [_instruction(row, explain) for row in lay_out(compilation)],
        "opto": compilation.opto,
    }


def _instruction(row: Row, explain: bool) -> Json:
    fields = instruction_json(row.instruction) | {
        "cold": row.cold or None,
        "source": _frames(row.stack),
    }
    if explain:
        fields["explained"] = [
            {"id": entry.id, "title": entry.title, "summary": entry.summary}
            for entry in row.entries
        ]
    return fields


def _loop(loop: Loop) -> Json:
    return {
        "address": hex(loop.address),
        "role": loop.role,
        "depth": loop.depth,
        "source": _frames(loop.place),
        "step": loop.step,
        "vector_bits": loop.vectors.bits,
        "vector_operations": loop.vectors.operations,
        "range_checks": loop.range_checks,
        "calls": loop.calls,
        "barriers": loop.barriers,
        "allocations": loop.allocations,
        "size": len(loop.addresses),
    }


def _frames(stack: Stack) -> list[Json]:
    return [{"method": f"{each.holder}::{each.name}", "line": each.line} for each in stack]
