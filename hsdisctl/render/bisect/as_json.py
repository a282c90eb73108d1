"""The result of a bisection, for scripts."""

from hsdisctl.bisect.result import BisectResult
from hsdisctl.render.bisect import summary, words


def fields(result: BisectResult) -> dict[str, object]:
    found, fault, command = result.found, result.fault, result.command
    return {
        "verdict": found.verdict,
        "obstacle": found.obstacle,
        "message": " ".join(summary.conclusion(result)),
        "jdk": result.jdk.home,
        "failure": fault and {"kind": fault.kind, "message": f"The program {fault.message}."},
        "compiler": found.compiler,
        "methods": [str(method) for method in found.methods],
        "minimal": found.is_minimal,
        "inlined": [str(callee) for callee in found.callees],
        "switches": [switch.flag for cure in found.cures for switch in cure],
        "settings": found.settings,
        "optimisation": result.optimisation,
        "intended": bool(words.intention(result)),
        "workarounds": [
            {
                "flags": each.flags,
                "effect": words.effect(each.plan),
                "runs": each.runs,
                "confidence": 1 - each.luck,
            }
            for each in result.workarounds
        ],
        "command": command and command.words,
        "environment": command.variables if command else {},
        "asm_command": result.asm_command,
        "report": result.report,
        "notes": list(words.notes(result)) if found.verdict == "jit" else [],
        "runs": len(result.history),
        "repeat": result.repeats,
        "confidence": 1 - result.doubt if found.verdict == "jit" else None,
        "trials": [
            {
                "change": words.plan_text(trial.plan),
                "result": trial.ending,
                "seconds": round(trial.outcome.seconds, 3),
            }
            for trial in result.history
        ],
    }
