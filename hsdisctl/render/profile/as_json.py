"""A profile as JSON. Every share is of all the samples, from 0 to 1."""

from msgspec import to_builtins

from hsdisctl.analysis.hot_methods import HotMethod, InlinedMethod, OtherCode
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Weight
from hsdisctl.native.mangling import demangled
from hsdisctl.profile.model import Profile
from hsdisctl.render import hot_instructions, verdicts
from hsdisctl.render.profile import answer, content

_MOST_FUNCTIONS = 5


def as_json(
    profile: Profile, next_command: str | None, sources: Sources | None = None
) -> dict[str, object]:
    inlined = [_inlined(each, profile) for each in profile.inlined]
    return {
        "pid": profile.pid,
        "jdk": profile.jvm.release,
        "sampler": profile.sampler,
        "seconds": round(profile.seconds, 3),
        "ending": profile.ending,
        "samples": profile.samples.total,
        "lost_samples": profile.lost,
        "cpu_seconds": round(profile.cpu_time.total, 3),
        "sampled_cpu_seconds": round(profile.cpu_time.sampled, 3),
        "cut_share": profile.cut_share,
        "too_few_samples": profile.has_too_few,
        "margin": profile.margin,
        "causes": to_builtins(answer.findings(profile, sources)),
        "no_cause": answer.no_cause(profile),
        "own_methods": [
            _named(each.method)
            | _amount(each.weight, profile)
            | {"direct_share": profile.share(each.nearest_weight)}
            for each in profile.own_methods
        ],
        "tiers": [
            {"tier": tier} | _amount(weight, profile)
            for tier, weight in profile.tiers.items()
            if isinstance(tier, int)
        ],
        "packages": [
            {"package": each.name}
            | _amount(each.weight, profile)
            | {"own_share": profile.share(each.own_weight)}
            for each in profile.packages
        ],
        "methods": [_method(each, profile) for each in profile.methods],
        "inlined": inlined if profile.samples.has_all_positions else None,
        "other": [_other(each, profile) for each in profile.others],
        "notes": list(content.notes(profile)),
        "next_command": next_command,
    }


def _method(method: HotMethod, profile: Profile) -> dict[str, object]:
    compilation, code = method.compilation, method.code
    loops = [(x, code.in_loops[x.address]) for x in code.verdict.loops] if code else []
    return {
        **_named(compilation.method),
        "compiler": compilation.compiler,
        "tier": compilation.tier,
        "osr": compilation.osr,
        **_amount(method.weight, profile),
        "compile_id": code and compilation.id,
        "loops": [verdicts.loop_json(loop) | _amount(weight, profile) for loop, weight in loops],
        "hottest": [
            hot_instructions.as_json(each) | {"share": profile.share(each.weight)}
            for each in (code.hottest if code else ())
        ],
    }


def _inlined(inlined: InlinedMethod, profile: Profile) -> dict[str, object]:
    return {
        **_named(inlined.method),
        **_amount(inlined.weight, profile),
        "own_share": profile.share(inlined.own_weight),
        "inlined_into": list(map(str, inlined.callers)),
    }


def _other(other: OtherCode, profile: Profile) -> dict[str, object]:
    hottest = other.functions[:_MOST_FUNCTIONS]
    return {
        "kind": other.activity,
        "library": other.library,
        **_amount(other.weight, profile),
        "parts": [{"name": demangled(name)} | _amount(n, profile) for name, n in hottest],
    }


def _named(method: Method) -> dict[str, object]:
    return {"method": str(method), "signature": method.signature}


def _amount(samples: Weight, profile: Profile) -> dict[str, object]:
    return {"samples": samples, "share": profile.share(samples)}
