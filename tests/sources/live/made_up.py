"""A small JVM's memory, laid out much as JDK 17 does it. There is no process behind it."""

import struct
from pathlib import Path

from hsdisctl.sources.live.memory import ExitedError, MappedRange, ProcessMemory

PAGE, SEGMENT, BLOCK_HEADER = 4096, 64, 16
C_HEAP, CODE_HEAP, SEGMENT_MAP, LIBC, LIBRARY = (number << 44 for number in range(3, 8))
CODE_HEAP_SIZE = 1 << 20
CODE_SIZE = 64

CODES = {"int": "i", "u2": "H", "bool": "B", "signed char": "b", "address": "Q", "void*": "Q"}
CLASSES = {
    "JVMFlag": "_addr _name _type:int",
    "GrowableArrayBase": "_len:int",
    "GrowableArray<int>": "_length:int _data",
    "VirtualSpace": "_low_boundary _high_boundary _low _high",
    "CodeHeap": "_memory _a _b _c _segmap _d _e _f _log2_segment_size:int",
    "HeapBlock::Header": "_length _used:bool",
    "nmethod": "_name _size:int _header_size:int _relocation_size:int _data_offset:int"
    " _content_begin _code_begin _code_end _oop_maps _method _compile_id:int _comp_level:int"
    " _entry_bci:int _state:signed_char _entry_point _verified_entry_point _deopt_handler_begin"
    " _scopes_data_begin _stub_offset:int _exception_offset:int _metadata_offset:int"
    " _scopes_pcs_offset:int _dependencies_offset:int _nul_chk_table_offset:int"
    " _frame_size:int _frame_complete_offset:int _orig_pc_offset:int _osr_entry_point"
    " _nmethod_end_offset:int",
    "PcDesc": "_pc_offset:int _scope_decode_offset:int _flags:int",
    "Method": "_vtable _constMethod _access_flags:u2",
    "ConstMethod": "_constants _name_index:u2 _signature_index:u2 _constMethod_size:int"
    " _code_size:u2 _flags:u2",
    "ConstantPool": "_pool_holder",
    "Klass": "_name",
    "Symbol": "_length:u2 _body:bool",
    "StubQueue": "_stub_buffer _queue_end:int",
    "InterpreterCodelet": "_size:int _description _bytecode:int",
    "ThreadsList": "_threads _length:int",
    "JavaThread": "_osthread _thread_state:int _stack_base _stack_size _anchor",
    "JavaFrameAnchor": "_last_Java_sp _last_Java_pc _last_Java_fp",
    "JavaCallWrapper": "_thread _anchor",
    "OSThread": "_thread_id:int",
    "NamedThread": "_vtable _name",
    "CompilerThread": "_a _b _c _d _e _f _g _env",
    "FileMapInfo": "_header",
    "ciEnv": "_task",
    "CompileTask": "_method _comp_level:int",
}


def fields_of(class_):
    """Each one's name, type and offset. A field with no type is a pointer."""
    offset = 0
    for field in CLASSES[class_].split():
        name, _, type_ = field.partition(":")
        type_ = type_.replace("_", " ") or "void*"
        size = struct.calcsize(CODES[type_])
        offset += -offset % size
        yield name, type_, offset
        offset += size


def packed(class_, **values):
    content = b""
    for name, type_, offset in fields_of(class_):
        content = content.ljust(offset, b"\0")
        content += struct.pack(CODES[type_], values.pop(name[1:], 0))
    assert not values
    return content


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


class MadeUpMemory(ProcessMemory):
    pid = 4242
    started = 12.5

    def __init__(self):
        self.ranges = [
            MappedRange(LIBC, LIBC + PAGE, 0, "/lib/libc.so.6"),
            MappedRange(LIBRARY, LIBRARY + (1 << 20), 0, "/jdk/lib/server/libjvm.so"),
        ]
        self.threads = {}
        self.has_exited = False
        self._pages = {}
        self._free = {C_HEAP: C_HEAP, LIBRARY: LIBRARY + PAGE}

    def _read(self, address, size):
        if self.has_exited:
            raise ExitedError(self.pid)
        content = b""
        while len(content) < size and (page := self._pages.get((address + len(content)) // PAGE)):
            content += page[(address + len(content)) % PAGE :][: size - len(content)]
        return content

    def mappings(self):
        return self.ranges

    def thread_name(self, thread):
        return self.threads.get(thread, "")

    def local_path(self, path):
        return Path("/container", path.lstrip("/"))

    def close(self):
        pass

    def write(self, address, content):
        while content:
            number, at = divmod(address, PAGE)
            part, content = content[: PAGE - at], content[PAGE - at :]
            self._pages.setdefault(number, bytearray(PAGE))[at : at + len(part)] = part
            address += len(part)

    def allocate(self, content, region=LIBRARY):
        address = self._free[region]
        self._free[region] += len(content) + -len(content) % 8
        self.write(address, content)
        return address

    def c_string(self, text):
        return self.allocate(text.encode() + b"\0")


class MadeUpJvm(MadeUpMemory):
    def __init__(self, command="App", arguments=(), counters=b"\0", positions=True):
        super().__init__()
        self.statics = {}
        self._next_segment = 0
        self.write(SEGMENT_MAP, b"\xff" * PAGE)
        flags = [("DebugNonSafepoints", 0, [positions]), ("UseAVX", 1, [254, 255, 255, 255])]
        table = [
            packed("JVMFlag", name=self.c_string(name), type=kind, addr=self.allocate(bytes(value)))
            for name, kind, value in [*flags, ("ErrorFile", 8, b"secret")]
        ]
        start = self.allocate(counters)
        statics = {
            "AbstractInterpreter::_code": self._interpreter(),
            "Abstract_VM_Version::_s_vm_release": self.c_string("17.0.9+9-LTS"),
            "Abstract_VM_Version::_vm_major_version": 17,
            "Arguments::_java_command": self.c_string(command),
            "Arguments::_jvm_args_array": self.allocate(words(*map(self.c_string, arguments))),
            "Arguments::_num_jvm_args": len(arguments),
            "JVMFlag::flags": self.allocate(b"".join(table)),
            "JVMFlag::numFlags": len(table),
            "PerfMemory::_start": start,
            "PerfMemory::_top": start + len(counters),
            "StubRoutines::_call_stub_return_address": 1,
            "ThreadsSMRSupport::_java_thread_list": self.allocate(words(0, 0)),
            "VMError::_thread": 0,
            "FileMapInfo::_current_info": 0,
            "CodeCache::_heaps": self._code_heaps(),
        }
        self.statics = {name: self.allocate(words(value)) for name, value in statics.items()}
        self._export(self._tables())

    def set(self, address, class_, field, value):
        (type_, offset) = next(rest for name, *rest in fields_of(class_) if name == field)
        self.write(address + offset, struct.pack(CODES[type_], value))

    def method(self, qualified, signature="()V"):
        holder, name = qualified.split("::")
        klass = self.allocate(packed("Klass", name=self._symbol(holder.replace(".", "/"))))
        pool = self.allocate(words(klass, self._symbol(name), self._symbol(signature)))
        const_method = self.allocate(
            packed("ConstMethod", constants=pool, signature_index=1, constMethod_size=3)
        )
        return self.allocate(packed("Method", vtable=1, constMethod=const_method))

    def stub(self, name, size=256):
        address = self._block(size)
        self.write(address, packed("nmethod", name=self.c_string(name), size=size))
        return address

    def nmethod(self, id_, name, tier=4, inlined=(), at=None, signature="()V", **header):
        """Its address. All its code is in the methods `inlined`, which are outermost first."""
        methods = [self.method(name, signature), *map(self.method, inlined)]
        scopes, innermost = b"\0", 0
        for index in range(1, len(methods) + 1):  # its caller, its method, and its bci plus 1
            scopes, innermost = scopes + bytes([innermost, index, 10 * index + 1]), len(scopes)
        position = packed("PcDesc", pc_offset=CODE_SIZE, scope_decode_offset=innermost)
        metadata_at = 256 + CODE_SIZE
        scopes_at = metadata_at + 8 * len(methods)
        size = scopes_at + len(scopes) + len(position)
        address = at or self._block(size)
        fields = {
            "name": self.c_string("nmethod" if tier else "native nmethod"),
            "size": size,
            "method": methods[0],
            "compile_id": id_,
            "comp_level": tier,
            "entry_bci": -1,
            "code_begin": code_of(address),
            "metadata_offset": metadata_at,
            "scopes_data_begin": address + scopes_at,
            "scopes_pcs_offset": scopes_at + len(scopes),
            "dependencies_offset": size,
        }
        head = packed("nmethod", **fields | header).ljust(metadata_at, b"\0")
        self.write(address, head + words(*methods) + scopes + position)
        return address

    def java_thread(self, id_, state, stack, last_call=(0, 0, 0), env=0):
        """Its address. `last_call` is an sp, a pc and an fp."""
        system = self.allocate(packed("OSThread", thread_id=id_), C_HEAP)
        fields = {"thread_state": state, "stack_base": stack.stop, "stack_size": len(stack)}
        head = packed("JavaThread", osthread=system, **fields)[:-8]
        address = self.allocate(head + words(*last_call, env), C_HEAP)
        listed = self.word(self.statics["ThreadsSMRSupport::_java_thread_list"])
        threads = (*self.words(*self.words(listed, 2)), address)
        self.write(listed, words(self.allocate(words(*threads), C_HEAP), len(threads)))
        return address

    def free(self, blob):
        """As in HotSpot, the blob's own bytes stay as they were."""
        self.set(blob - BLOCK_HEADER, "HeapBlock::Header", "_used", 0)

    def list_routines(self, *routines):
        """Each is a name, a start and an end."""
        entry = 0
        for name, start, end in routines:
            entry = self.allocate(words(entry, 0, self.c_string(name), start, end, 0), C_HEAP)
        self.allocate(words(entry))

    def _block(self, size):
        first, count = self._next_segment, -(-(BLOCK_HEADER + size) // SEGMENT)
        self._next_segment += count
        # Each leads back at most three segments, so that finding the first takes several hops.
        self.write(SEGMENT_MAP + first, bytes(min(each, 3) for each in range(count)))
        block = CODE_HEAP + first * SEGMENT
        self.write(block, packed("HeapBlock::Header", length=count, used=1))
        return block + BLOCK_HEADER

    def _symbol(self, text):
        return self.allocate(struct.pack("<H", len(text)) + text.encode())

    def _interpreter(self):
        codelets = [("method entry", -1), ("iadd", 96), ("fast_igetfield", 207)]
        content = b"".join(
            packed("InterpreterCodelet", size=20, description=self.c_string(name), bytecode=number)
            for name, number in codelets
        )
        queue = packed("StubQueue", stub_buffer=self.allocate(content), queue_end=len(content))
        return self.allocate(queue)

    def _code_heaps(self):
        spaces = words(CODE_HEAP, CODE_HEAP + CODE_HEAP_SIZE, 0, 0)
        spaces += words(SEGMENT_MAP, 0, 0, SEGMENT_MAP + PAGE)
        heap = self.allocate(spaces + words(SEGMENT.bit_length() - 1))
        return self.allocate(words(1, self.allocate(words(heap))))

    def _tables(self):
        """The values of the variables that lead a debugger to HotSpot's tables."""
        text = self.c_string
        fields = [
            (text(class_), text(name), text(type_), 0, offset, 0)
            for class_ in CLASSES
            for name, type_, offset in fields_of(class_)
        ]
        fields += [
            (*map(text, name.split("::")), text("address"), 1, 0, address)
            for name, address in self.statics.items()
        ]
        sizes = {name: len(packed(name)) for name in CLASSES} | {"HeapBlock": BLOCK_HEADER}
        types = [(text(name), size, 0) for name, size in sizes.items()]
        types += [(text(x), struct.calcsize(code), code.isupper()) for x, code in CODES.items()]
        constants = {"InvocationEntryBci": 0xFFFFFFFF, "PcDesc::PCDESC_return_oop": 8}
        constants |= {"_thread_in_native": 4, "_thread_in_vm": 6, "_thread_in_Java": 8}
        tables = {
            "Struct": ("TypeName FieldName TypeString IsStatic Offset Address", fields),
            "Type": ("TypeName Size IsUnsigned", types),
            "IntConstant": ("Name Value", [(text(name), x) for name, x in constants.items()]),
        }
        variables = {}
        for table, (headings, rows) in tables.items():
            columns = headings.split()
            content = b"".join(words(*row) for row in rows) + bytes(8 * len(columns))
            variables[f"{table}s"] = self.allocate(content)
            variables[f"{table}EntryArrayStride"] = 8 * len(columns)
            variables |= {f"{table}Entry{x}Offset": 8 * n for n, x in enumerate(columns)}
        return variables

    def _export(self, variables):
        """As a DLL does, since that takes the fewest tables."""

        def array(code, values):
            return self.allocate(struct.pack(f"<{len(values)}{code}", *values)) - LIBRARY

        values = array("I", [self.allocate(words(each)) - LIBRARY for each in variables.values()])
        names = array("I", [self.c_string(f"gHotSpotVM{each}") - LIBRARY for each in variables])
        ordinals = array("H", range(len(variables)))
        directory = array("I", [0] * 6 + [len(variables), values, names, ordinals])
        self.write(LIBRARY, struct.pack("<2s58xI4xH130xI", b"MZ", 64, 0x8664, directory))


def code_of(nmethod):
    return nmethod + 256
