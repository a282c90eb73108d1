"""Writes cores as Linux does, of a made-up JVM or from any segments."""

import struct
from itertools import groupby

from hsdisctl.listing import Options
from hsdisctl.sources.core.postmortem import read_core
from tests.sources.live.made_up import CODE_SIZE, LIBRARY, PAGE, MadeUpJvm, code_of, words

PID = 4242
SIGILL, SIGABRT, SIGSEGV, SIGSTOP = 4, 6, 11, 19
IN_NATIVE, IN_VM, IN_JAVA, BLOCKED = 4, 6, 8, 10
R, RX, RW = 4, 5, 6
MACHINES = {"x86_64": 62, "aarch64": 183}
X86_STATUS = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs flags rsp"
X86_CONTEXT = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip fl cs err trapno"
ENTRY = 1
"""Where a Java method returns to when the JVM has called it."""


def note(kind, content, owner=b"CORE\0"):
    padded = (each + bytes(-len(each) % 4) for each in (owner, content))
    return struct.pack("<3I", len(owner), len(content), kind) + b"".join(padded)


def thread_note(id_, signal=0, **registers):
    values = words(*(registers.get(name, 0) for name in X86_STATUS.split()))
    return note(1, struct.pack("<12xh18xi76x", signal, id_) + values.ljust(280, b"\0"))


def process_note(pid=PID):
    return note(3, struct.pack("<24xi28x80s", pid, b"java -Dpassword=hunter2"))


def siginfo(number, code, detail):
    return struct.pack("<i4xi4xQ104x", number, code, detail)


def files_note(ranges):
    """Each is a start, an end, an offset and a path."""
    table = b"".join(words(start, end, offset // PAGE) for start, end, offset, _ in ranges)
    names = b"".join(f"{path}\0".encode() for *_, path in ranges)
    return note(0x46494C45, words(len(ranges), PAGE) + table + names)


def core_bytes(segments, notes, machine=62, kind=4):
    """A segment is its start, its size, as much of its content as is stored, and its flags."""
    offset = 64 + 56 * (len(segments) + 1)
    headers = [struct.pack("<II6Q", 4, 0, offset, 0, 0, len(notes), 0, 4)]
    offset += len(notes)
    for start, size, content, flags in segments:
        headers.append(struct.pack("<II6Q", 1, flags, offset, start, 0, len(content), size, PAGE))
        offset += len(content)
    head = struct.pack("<HHI3QI6H", kind, machine, 1, 0, 64, 0, 0, 64, 56, len(headers), 64, 0, 0)
    contents = (content for _, _, content, _ in segments)
    return b"".join([b"\x7fELF\2\1\1".ljust(16, b"\0"), head, *headers, notes, *contents])


def elf_head(*segments):
    """A library's first page. A segment is its type, flags, offset, address and size."""
    headers = (struct.pack("<II6Q", *x[:4], 0, x[4], x[4], 4) for x in segments)
    head = struct.pack("<HHI3QI6H", 3, 62, 1, 0, 64, 0, 0, 64, 56, len(segments), 64, 0, 0)
    return b"".join([b"\x7fELF\2\1\1".ljust(16, b"\0"), head, *headers]).ljust(PAGE, b"\0")


class DyingJvm(MadeUpJvm):
    """Its one Java thread has `main` and `run` as callers, whose frames begin at `sp`."""

    stack = range(0x10000, 0x30000)
    sp = stack.stop - 1024
    handler_sp = sp - 4096
    context = sp - 1024
    """Of the signal frame."""

    def __init__(self, **options):
        super().__init__(**options)
        self.write(self.stack.stop - 2 * PAGE, bytes(2 * PAGE))
        self.flags = {}
        """By a segment's start, where it is not for reading and writing."""
        self.ids = iter(range(1, 100))
        self.return_address = self.compiled("App::run", tier=1) + CODE_SIZE
        # The JVM's call of `main` has a record, 64 bytes below its fp, that ends the stack.
        main, fp = self.compiled("App::main", tier=3) + CODE_SIZE, self.sp + 256
        self.write(self.sp, words(0, self.return_address, 0, main, fp, ENTRY))
        self.write(fp - 64, words(fp + 64))

    def compiled(self, name, code="", **header):
        """The start of its code. Its frame has two words, and is whole after the first byte."""
        facts = {"frame_size": 2, "frame_complete_offset": 1, "stub_offset": 256 + CODE_SIZE}
        address = self.nmethod(next(self.ids), name, **facts | header)
        start = code_of(address)
        for field in ("_content_begin", "_entry_point", "_verified_entry_point"):
            self.set(address, "nmethod", field, start)
        self.set(address, "nmethod", "_code_end", start + CODE_SIZE)
        self.write(start, bytes.fromhex(f"90{code}").ljust(CODE_SIZE, b"\x90"))
        return start

    def fault(self, pc, signal=(SIGSEGV, 1, 0x1008), at=context, is_noted=True, **registers):
        """As the kernel leaves it on the stack, and as the JVM's error handler notes it."""
        registers = {"rip": pc, "rsp": self.sp, "cs": 0x33} | registers
        self.write(at + 40, words(*(registers.get(name, 0) for name in X86_CONTEXT.split())))
        self.write(at + 304, siginfo(*signal))
        if is_noted:
            self.allocate(words(at + 304, at))

    def dump(self, path, signal=(SIGABRT, -6, PID), others=b"", **registers):
        """The first thread is the one that got the signal."""
        runs = groupby(enumerate(sorted(self._pages)), key=lambda each: each[1] - each[0])
        segments = []
        for _, run in runs:
            pages = [page for _, page in run]
            content, start = b"".join(self._pages[page] for page in pages), pages[0] * PAGE
            segments.append((start, len(content), content, self.flags.get(start, RW)))
        registers = {"rip": LIBRARY, "rsp": self.handler_sp} | registers
        notes = thread_note(PID + 1, signal[0], **registers) + process_note()
        notes += note(0x53494749, siginfo(*signal)) + others
        used = (self._free[LIBRARY] // PAGE + 1) * PAGE
        ranges = [(x.start, min(x.end, used), x.offset, x.path) for x in self.ranges]
        notes += files_note(ranges)
        path.write_bytes(core_bytes(segments, notes))
        return path


def read(core, constants=False, jdk=None):
    return read_core(core, jdk, Options(constants=constants))


def spelt(frames):
    """Such as `inner/4i outer/4 main/0`: each one's tier, and whether it is inlined."""
    return " ".join(
        f"{x.method.name}/{x.tier}{'i' * x.is_inlined}{'~' * x.is_near}" for x in frames
    )
