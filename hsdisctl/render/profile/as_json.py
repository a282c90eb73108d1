"""A profile as JSON. Every share is of all the samples, from 0 to 1."""

from hsdisctl.model.java.method import Method
from hsdisctl.profile.model import HotMethod, Profile
from hsdisctl.render import hot_instructions, verdicts
from hsdisctl.render.profile import words


def as_json(profile: Profile, next_command: str | None) -> dict[str, object]:
    return {
        "pid": profile.pid,
        "jdk": profile.jvm.release,
        "sampler": profile.sampler,
        "seconds": round(profile.seconds, 3),
        "ending": profile.ending,
        "samples": profile.samples,
        "lost_samples": profile.lost,
        "too_few_samples": profile.has_too_few,
        "margin": profile.margin,
        "methods": [_method(each, profile) for each in profile.methods],
        "inlined": [
            _named(each.method)
            | _amount(each.samples, profile)
            | {
                "own_share": profile.share(each.own_samples),
                "inlined_into": list(map(str, each.callers)),
            }
            for each in profile.inlined
        ]
        if profile.has_all_positions
        else None,
        "other": [
            {"kind": each.kind, "library": each.library}
            | _amount(each.samples, profile)
            | {"parts": [{"name": name} | _amount(n, profile) for name, n in each.parts]}
            for each in profile.others
        ],
        "notes": list(words.notes(profile)),
        "next_command": next_command,
    }


def _method(method: HotMethod, profile: Profile) -> dict[str, object]:
    code = method.code
    return (
        _named(method.method)
        | {"compiler": method.compiler, "tier": method.tier, "osr": method.osr}
        | _amount(method.samples, profile)
        | {
            "compile_id": code and code.verdict.block.origin.compile_id,
            "loops": [
                verdicts.loop_json(loop) | _amount(code.in_loops[loop.address], profile)
                for loop in code.verdict.loops
            ]
            if code
            else [],
            "hottest": [
                hot_instructions.as_json(each) | {"share": profile.share(each.weight)}
                for each in (code.hottest if code else ())
            ],
        }
    )


def _named(method: Method) -> dict[str, object]:
    return {"method": str(method), "signature": method.signature}


def _amount(samples: int, profile: Profile) -> dict[str, object]:
    return {"samples": samples, "share": profile.share(samples)}
