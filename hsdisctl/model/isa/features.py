"""Which optional features of its CPU an instruction needs, under HotSpot's names for them."""

import re

from hsdisctl.model.isa.cpus import Cpu, new_engine

_BY_GROUP = {
    **{name: name for name in ("sse3", "ssse3", "sse4a", "avx", "avx2", "bmi2", "adx", "rtm")},
    **{name: name for name in ("aes", "sha", "fma")},
    "sse41": "sse4.1",
    "sse42": "sse4.2",
    "bmi": "bmi1",
    "pclmul": "clmul",
    "fc16": "f16c",
    "avx512": "avx512f",
    "vlx": "avx512vl",
    "bwi": "avx512bw",
    "dqi": "avx512dq",
    "cdi": "avx512cd",
    "HasSVE": "sve",
    "HasSVEorSME": "sve",
    "HasSVE2": "sve2",
    "HasSVE2orSME": "sve2",
    "HasLSE": "lse",
    "HasCRC": "crc32",
    "HasAES": "aes",
    "HasSHA2": "sha256",
    "HasSHA3": "sha3",
    "HasDotProd": "dotprod",
    "HasRCPC": "rcpc",
}
# Capstone has no group for these.
_BY_MNEMONIC = {"popcnt": "popcnt", "vfn?m(?:add|sub)": "fma", "movbe": "movbe", "rdrand": "rdrand"}
_BY_X86_PREFIX = {0x62: "avx512f", 0xC4: "avx", 0xC5: "avx", 0xD5: "apx_f"}


def needed_by(code: bytes, cpu: Cpu) -> tuple[str, ...]:
    """For the instruction that `code` starts with. Empty if it needs none, or none that we know."""
    engine, features = new_engine(cpu), []
    engine.detail = True
    for decoded in engine.disasm(code, 0, 1):
        groups = map(decoded.group_name, decoded.groups)
        features += [_BY_GROUP[group] for group in groups if group in _BY_GROUP]
        features += [x for stem, x in _BY_MNEMONIC.items() if re.match(stem, decoded.mnemonic)]
    # In 32-bit code these bytes may also begin older instructions.
    by_prefix = _BY_X86_PREFIX.get(code[0]) if cpu.name == "x86_64" else None
    if by_prefix and not (features and by_prefix == "avx"):
        features.insert(0, by_prefix)
    return tuple(dict.fromkeys(features))
