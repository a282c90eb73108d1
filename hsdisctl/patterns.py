"""Regular expressions that a module may define at its top without slowing every start.

Compiling one takes as long as importing a small module. There are hundreds, and a command uses few.
"""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but done at the first use. Call its methods: `re.sub` does not take it."""
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    @cached_property
    def _compiled(self) -> re.Pattern[Any]:
        return re.compile(self._source, self._flags)

    def __getattr__(self, name: str) -> object:
        """Python comes here once for each method, and after that finds it on the instance."""
        method = vars(self)[name] = getattr(self._compiled, name)
        return method
