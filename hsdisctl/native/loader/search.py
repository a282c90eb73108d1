"""Tries a loader's candidates for one library, in order."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.files import exists, is_link
from hsdisctl.native.binary import Binary, NotABinaryError, read_binary
from hsdisctl.native.loader.results import Candidate, CandidateOutcome, LoadFailure, SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Objection, Rules

_SUCCESSES = (CandidateOutcome.TAKEN, CandidateOutcome.ASSUMED)


class LibrarySearch(Struct, frozen=True):
    candidates: tuple[Candidate, ...]
    binary: Binary | None = None
    rejected: tuple[SearchPath, Objection] | None = None
    """The unusable file that best explains a failure."""

    @property
    def failed(self) -> bool:
        return not self.candidates or self.candidates[-1].outcome not in _SUCCESSES


class Searcher:
    """Reads each file once, however many searches meet it."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._read: dict[Path, Binary | Objection] = {}

    def search(self, request: LoadRequest) -> LibrarySearch:
        candidates: dict[str, Candidate] = {}
        rejected = None
        for place in map(self._rules.respelled, self._rules.files(request)):
            if place.text in candidates:
                continue
            candidate, found = self._try(place, request.need.name)
            candidates[place.text] = candidate
            if isinstance(found, Binary) or candidate.outcome is CandidateOutcome.ASSUMED:
                binary = found if isinstance(found, Binary) else None
                return LibrarySearch(tuple(candidates.values()), binary)
            if found and candidate.outcome is CandidateOutcome.REFUSED:
                return LibrarySearch(tuple(candidates.values()), rejected=(place, found))
            if found and not rejected:
                rejected = place, found
        return LibrarySearch(tuple(candidates.values()), rejected=rejected)

    def _try(self, place: SearchPath, name: str) -> tuple[Candidate, Binary | Objection | None]:
        if place.path is None:
            if place.is_system and self._rules.is_os_library(name):
                return Candidate(place, CandidateOutcome.ASSUMED, "comes with the system"), None
            return Candidate(place, CandidateOutcome.UNSEEN, "cannot be seen from here"), None
        if place.path not in self._read:
            real = self._rules.follow(place.path)
            if not exists(real):
                reason = "is a broken link" if is_link(place.path) else "does not exist"
                return Candidate(place, CandidateOutcome.ABSENT, reason), None
            self._read[place.path] = self._examine(place.path, real)
        found = self._read[place.path]
        if isinstance(found, Binary):
            return Candidate(place, CandidateOutcome.TAKEN), found
        if self._rules.passes_over(found):
            return Candidate(place, CandidateOutcome.PASSED_OVER, found.reason), found
        return Candidate(place, CandidateOutcome.REFUSED, found.reason), found

    def _examine(self, path: Path, real: Path) -> Binary | Objection:
        try:
            binary = replace(read_binary(real, self._rules.target.cpu), path=path)
        except NotABinaryError as error:
            unreadable = isinstance(error.__cause__, PermissionError)
            return Objection(LoadFailure.NOT_A_LIBRARY, error.reason, unreadable=unreadable)
        return self._rules.objection(binary) or binary
