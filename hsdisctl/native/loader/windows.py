"""LoadLibrary's standard search order, with SafeDllSearchMode on, as it is by default."""

from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl.files import is_folder
from hsdisctl.native.binary import Binary
from hsdisctl.native.loader.facts import facts
from hsdisctl.native.loader.results import SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Module, Objection, Rules, inside, seen


class Windows(Rules):
    format = "pe"
    lookup_searches_dependencies = False

    def folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        # A DLL's own folder is not among these, even for the DLLs that it imports.
        yield seen(self.program_folder, "executable's folder")
        yield self._system_folder()
        yield self._in_windows("\\System", "16-bit system folder")
        yield self._in_windows("", "Windows folder")
        directory = self.place(".", "working directory")
        yield directory if directory.path else replace(directory, text=".\\")
        if "PATH" not in self.machine.environment and not self.machine.is_local:
            yield SearchPath("%PATH%\\", None, "PATH")
        for folder in self.machine.environment.get("PATH", "").split(";"):
            if folder:
                yield self.place(folder.strip('"'), "PATH")

    def files(self, request: LoadRequest) -> Iterator[SearchPath]:
        name = _with_suffix(request.need.name)
        if name.lower().startswith(("api-ms-win-", "ext-ms-")):
            yield SearchPath(name, None, "API set", is_system=True)
        elif name.lower() in facts().known_dlls:
            yield replace(inside(self._system_folder(), name), rule="KnownDLLs")
        else:
            yield from super().files(replace(request, need=replace(request.need, name=name)))

    def answers_to(self, module: Module, name: str) -> bool:
        own_name = module.binary.path.name if module.binary else _with_suffix(module.name)
        return own_name.lower() == _with_suffix(name).lower()

    def passes_over(self, objection: Objection) -> bool:
        return objection.only_cpu_differs

    def is_bare(self, name: str) -> bool:
        return "/" not in name and "\\" not in name

    def is_os_library(self, name: str) -> bool:
        return super().is_os_library(_with_suffix(name))

    def trusts(self, place: SearchPath, name: str) -> bool:
        return place.is_system and self.is_os_library(name)

    def objection(self, binary: Binary) -> Objection | None:
        objection = super().objection(binary)
        if objection and (binary.cpu, self.target.cpu) == ("aarch64", "x86_64"):
            note = "an x64 JDK needs x64 DLLs even on an ARM64 machine"
            return replace(objection, reason=f"{objection.reason} ({note})")
        return objection

    def _system_folder(self) -> SearchPath:
        if self.target.cpu == "x86":
            redirected = self._in_windows("\\SysWOW64", "system folder")
            if redirected.path and is_folder(redirected.path):
                return redirected
        return self._in_windows("\\System32", "system folder")

    def _in_windows(self, folder: str, rule: str) -> SearchPath:
        windows = self.machine.environment.get("SYSTEMROOT", "C:\\Windows")
        return self.respelled(self.place(windows + folder, rule, is_system=True))


def _with_suffix(name: str) -> str:
    return name if "." in name else f"{name}.dll"
