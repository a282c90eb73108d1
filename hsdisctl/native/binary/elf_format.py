"""The records and numbers of ELF that a loader uses.

Importing pyelftools for them would take a tenth of the doctor's time.
"""

from msgspec import Struct


class Header(Struct, frozen=True):
    kind: int
    machine: int
    segments_at: int
    segment_count: int


class Segment(Struct, frozen=True):
    kind: int
    flags: int
    offset: int
    address: int
    size: int
    """In the file."""


HEADER = {32: "16xHH8xI12xH6x", 64: "16xHH12xQ16xH6x"}
SEGMENT = {32: "III4xI4xI4x", 64: "IIQQ8xQ16x"}  # 32-bit files have the flags last
VERDEF = "4xH6xII"  # vd_ndx, vd_aux, vd_next
VERNEED = "2xHIII"  # vn_cnt, vn_file, vn_aux, vn_next
VERNAUX = "4xHHII"  # vna_flags, vna_other, vna_name, vna_next

ET_DYN = 3
PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_GNU_STACK = 1, 2, 3, 0x6474E551
PF_X = 1
VER_FLG_WEAK = 2
DF_BIND_NOW = 8
DF_1_NOW, DF_1_NODEFLIB, DF_1_PIE = 1, 0x800, 0x8000000

TAG_NAMES = {
    1: "DT_NEEDED",
    2: "DT_PLTRELSZ",
    4: "DT_HASH",
    5: "DT_STRTAB",
    6: "DT_SYMTAB",
    7: "DT_RELA",
    8: "DT_RELASZ",
    10: "DT_STRSZ",
    12: "DT_INIT",
    14: "DT_SONAME",
    15: "DT_RPATH",
    17: "DT_REL",
    18: "DT_RELSZ",
    20: "DT_PLTREL",
    23: "DT_JMPREL",
    24: "DT_BIND_NOW",
    29: "DT_RUNPATH",
    30: "DT_FLAGS",
    0x6FFFFEF5: "DT_GNU_HASH",
    0x6FFFFFF0: "DT_VERSYM",
    0x6FFFFFF9: "DT_RELACOUNT",
    0x6FFFFFFA: "DT_RELCOUNT",
    0x6FFFFFFB: "DT_FLAGS_1",
    0x6FFFFFFC: "DT_VERDEF",
    0x6FFFFFFD: "DT_VERDEFNUM",
    0x6FFFFFFE: "DT_VERNEED",
    0x6FFFFFFF: "DT_VERNEEDNUM",
}
