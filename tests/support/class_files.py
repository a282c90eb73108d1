"""Class files written by hand, as chapter 4 of the JVM specification lays them out."""

import struct
import zipfile


class ClassWriter:
    def __init__(self, name, superclass="java.lang.Object", flags=0x21):
        self.name, self._pool, self._count = name, b"", 1
        self._head = struct.pack(">HHH", flags, self.type(name), self.type(superclass))
        self._interfaces, self._fields, self._methods, self._attributes = [], [], [], []

    def constant(self, tag, layout, *values):
        """Its index. A long or a double takes two."""
        self._pool += struct.pack(f">B{layout}", tag, *values)
        index = self._count
        self._count += 2 if tag in (5, 6) else 1
        return index

    def text(self, text):
        content = text.encode()
        return self.constant(1, f"H{len(content)}s", len(content), content)

    def type(self, name):
        return self.constant(7, "H", self.text(name.replace(".", "/"))) if name else 0

    def name_and_type(self, name, descriptor):
        return self.constant(12, "HH", self.text(name), self.text(descriptor))

    def member(self, holder, name, descriptor, tag=10):
        return self.constant(tag, "HH", self.type(holder), self.name_and_type(name, descriptor))

    def interface(self, name):
        self._interfaces.append(self.type(name).to_bytes(2))
        return self

    def field(self, name, descriptor, flags=0):
        self._fields.append(self._declared(flags, name, descriptor, []))
        return self

    def method(self, name, descriptor="()V", code=b"\xb1", flags=0, lines=()):
        table = _counted([struct.pack(">HH", *pair) for pair in lines])
        body = struct.pack(">HHI", 9, 9, len(code)) + code + _counted([bytes(8)])
        body += _counted([self._attribute("LineNumberTable", table)])
        attributes = [self._attribute("Code", body)] if code else []
        self._methods.append(self._declared(flags, name, descriptor, attributes))
        return self

    def source(self, name, source_map=""):
        self._attributes.append(self._attribute("SourceFile", self.text(name).to_bytes(2)))
        self._attributes.append(self._attribute("SourceDebugExtension", source_map.encode()))
        return self

    def content(self):
        tables = (self._interfaces, self._fields, self._methods, self._attributes)
        start = struct.pack(">IHHH", 0xCAFEBABE, 0, 52, self._count)
        return start + self._pool + self._head + b"".join(map(_counted, tables))

    @property
    def file_name(self):
        return f"{self.name.replace('.', '/')}.class"

    def write(self, folder):
        return write_files(folder, {self.file_name: self.content()}) / self.file_name

    def _declared(self, flags, name, descriptor, attributes):
        start = struct.pack(">HHH", flags, self.text(name), self.text(descriptor))
        return start + _counted(attributes)

    def _attribute(self, name, content):
        return struct.pack(">HI", self.text(name), len(content)) + content


def _counted(items):
    return len(items).to_bytes(2) + b"".join(items)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_jar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as jar:
        for name, content in files.items():
            jar.writestr(name, content)
    return path
