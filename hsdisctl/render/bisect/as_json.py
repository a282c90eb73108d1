"""The result of a bisection, for scripts."""

from hsdisctl.bisect.result import BisectResult
from hsdisctl.render.bisect import phrases, summary


def fields(result: BisectResult) -> dict[str, object]:
    found, fault, command = result.found, result.fault, result.command
    return {
        "verdict": found.verdict,
        "obstacle": found.obstacle,
        "message": " ".join(summary.conclusion(result)),
        "jdk": result.jdk.home,
        "failure": fault and {"kind": fault.kind, "message": f"The program {fault.message}."},
        "foreign_signal_handler": found.has_foreign_handler,
        "compiler": found.compiler and found.compiler.name,
        "methods": [str(method) for method in found.methods],
        "minimal": found.is_minimal,
        "inlined": [str(callee) for callee in found.callees],
        "switches": [switch.flag for fix in found.fixes for switch in fix],
        "settings": found.settings,
        "optimisation": result.optimisation,
        "intended": bool(phrases.intention(result)),
        "workarounds": [
            {
                "flags": each.flags,
                "effect": phrases.effect(each.setup),
                "runs": each.runs,
                "confidence": 1 - each.chance_of_passing,
            }
            for each in result.workarounds
        ],
        "command": command and command.words,
        "environment": command.variables if command else {},
        "asm_command": result.asm_command,
        "report": result.report,
        "notes": list(phrases.notes(result)),
        "runs": len(result.history),
        "repeat": result.repeats,
        "confidence": 1 - result.p_value if found.verdict == "jit" else None,
        "trials": [
            {
                "change": phrases.setup_text(trial.setup),
                "result": trial.result,
                "seconds": round(trial.outcome.seconds, 3),
            }
            for trial in result.history
        ],
    }
