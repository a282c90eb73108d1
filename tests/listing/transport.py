"""The forms in which people pass logs on. Each turns a log's text into a file's bytes."""

import bz2
import gzip
import html
import io
import json
import lzma
import quopri
import re
import tarfile
import uuid
import zipfile


def by_line(change):
    def each(text):
        lines = enumerate(text.removesuffix("\n").split("\n"))
        return "".join(change(number, line) + "\n" for number, line in lines).encode()

    return each


def prefixed(prefix):
    return by_line(lambda n, line: f"{prefix.format(n=n)}{line}".rstrip())


def exported(write):
    return lambda text: write([{"id": "e1", "message": x} for x in text.splitlines()]).encode()


def as_json(record):
    return by_line(lambda n, line: json.dumps(record(line)))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz", compresslevel=1) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "code-page": lambda text: f"Größe: 5 €\n{text}".encode("cp1252", "replace"),
    "rotated": lambda text: bytes(5000) + text.encode(),
    "gzip": lambda text: gzip.compress(text.encode(), 1),
    "bzip2": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "zip": lambda text: zipped({"logs/": "", "logs/a.log": text, "__MACOSX/._a.log": b"\0\5\26\7"}),
    "tar": lambda text: tarred({"core": b"\x7fELF", "a.log.gz": gzip.compress(text.encode(), 1)}),
    "quoted": prefixed("> > "),
    "timestamps": prefixed("2026-03-01T10:15:07.{n}Z "),
    "containerd": prefixed("2026-03-01T10:15:07.{n}Z stdout F "),
    "github-actions": prefixed("build\tRun tests\t2026-03-01T10:15:07.{n}Z "),
    "maven": prefixed("[\x1b[1;34mINFO\x1b[m] "),
    "numbered": prefixed("{n:6}\t"),
    "compose": prefixed("\x1b[36mapp-1  |\x1b[0m "),
    "syslog": prefixed("Mar  1 10:15:07 web java[{n}]: "),
    "request-ids": by_line(lambda n, line: f"[{n * 2654435761 % 16**8:08x}] INFO {line}"),
    "uuids": by_line(lambda n, line: f"{uuid.uuid5(uuid.NAMESPACE_OID, str(n))} {line}"),
    "quoted-printable": lambda text: quopri.encodestring(text.encode()),
    "quoted-after-a-mention": lambda text: (
        b"I get [MachCode], and # A fatal error has been detected:\n" + prefixed("> ")(text)
    ),
    "past-noon": lambda text: prefixed("11:59 AM ")(text).replace(b"AM", b"PM", 30),
    "among-other-containers": lambda text: re.sub(
        rb"(# A fatal.*\n|Instructions:.*\n.*\n)", rb"\1db-1 | ready\n", prefixed("app-1 | ")(text)
    ),
    "colours": by_line(lambda n, line: f"\x1b[0;31m{line}\x1b[0m\x1b[K"),
    "docker": as_json(lambda line: {"log": f"{line}\r\n", "stream": "stdout"}),
    "journald": as_json(lambda line: {"_PID": "7", "MESSAGE": line}),
    "nested-json": as_json(lambda line: {"host": "web", "event": {"original": line}}),
    "fluentd": by_line(lambda n, line: f"2027-01-02T10:00:00Z\tapp\t{json.dumps({'log': line})}"),
    "indented-array": exported(lambda records: json.dumps(records, indent=2)),
    "one-line-array": exported(json.dumps),
    "array-in-object": exported(lambda records: json.dumps({"events": records}, indent=4)),
    "indented-records": exported(lambda all_: "\n".join(json.dumps(x, indent=2) for x in all_)),
    "array-newest-first": exported(lambda records: json.dumps(records[::-1], indent=2)),
    "lines-newest-first": exported(lambda records: "\n".join(map(json.dumps, records[::-1]))),
    "loki": exported(lambda all_: json.dumps({"values": [["1", x["message"]] for x in all_]})),
    "one-json-string": lambda text: json.dumps({"number": 7, "body": text}).encode(),
    "br": lambda text: html.escape(text).replace("\n", "<br>").encode(),
    "br-and-newline": by_line(lambda n, line: html.escape(line).replace(" ", "&nbsp;") + "<BR />"),
    "pre": lambda text: f"<html><body><pre>{html.escape(text)}</pre></body></html>".encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "web-page": lambda text: text.replace(" ", "\xa0").encode(),
    "indented": prefixed("    "),
    "fenced": lambda text: f"It broke:\n```\n{text}```\nAny idea?".encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
    "no-blank-lines": lambda text: re.sub(r"\n\s*\n", "\n", text).encode(),
}
