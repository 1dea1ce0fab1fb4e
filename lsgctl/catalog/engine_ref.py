"""An engine and its release, as a recipe names them."""

from __future__ import annotations

import re
from typing import NamedTuple

from lsgctl.errors import LsgctlError

_REFERENCE = re.compile(r"([a-z][a-z0-9_]*)(?:@([A-Za-z0-9][\w.+-]*))?", re.ASCII)


class EngineRef(NamedTuple):
    """`NAME@RELEASE`, such as sglang@0.5.23. The release may be left out."""

    name: str
    release: str | None = None

    @classmethod
    def parse(cls, text: str) -> EngineRef:
        """Reads `NAME` or `NAME@RELEASE`. It does not check that the engine exists."""
        match = _REFERENCE.fullmatch(text.strip())
        if match is None:
            raise LsgctlError(f"{text!r} does not name an engine", hint="write NAME@RELEASE, such as sglang@0.5.23")
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return f"{self.name}@{self.release}" if self.release else self.name
