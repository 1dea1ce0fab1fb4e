"""One environment variable or flag of a resolved recipe, with its origin."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from lsgctl.errors import LsgctlError
from lsgctl.problem import Location
from lsgctl.recipe.evidence import Evidence

Section = Literal["env", "args"]


@dataclass(frozen=True, slots=True)
class Secret:
    """Where a secret is kept. The secret itself is read only by `reveal`."""

    kind: Literal["env", "file"]
    ref: str

    def __str__(self) -> str:
        return f"<secret {self.kind}:{self.ref}>"

    def reveal(self, environ: Mapping[str, str] = os.environ) -> str:
        if self.kind == "env":
            value = environ.get(self.ref, "")
        else:
            try:
                value = Path(self.ref).expanduser().read_text(encoding="utf-8-sig").rstrip("\r\n")
            except (OSError, UnicodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
                raise LsgctlError(f"cannot read the secret file {self.ref}: {cause}") from None
        # An empty API key would start a server that is open to all.
        if not value:
            where = f"the variable {self.ref} is unset or" if self.kind == "env" else f"the file {self.ref} is"
            raise LsgctlError(f"a secret is missing: {where} empty")
        return value


# A variable is text or a secret. A flag can also be a switch (bool) or take several words (tuple).
Value = str | bool | tuple[str, ...] | Secret
Word = str | Secret


class Pin(NamedTuple):
    why: str
    evidence: Evidence | None
    location: Location


class Setting(NamedTuple):
    section: Section
    name: str  # The variable, or the catalog's name for the flag, without dashes.
    value: Value
    spelling: str  # The name as the layer wrote it, without leading dashes and with - for _ in a flag.
    words: tuple[Word, ...]  # What a flag adds to the argv: nothing for a switch that is off.
    location: Location  # Of the key.
    value_location: Location
    layer: str  # "hardware NAME", "model NAME", "extends FILE", "recipe", "variant NAME", "site" or "--set".
    quoted: bool = False
    template: str | None = None
    pin: Pin | None = None
    overrode: "Setting | None" = None

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}"

    @property
    def label(self) -> str:
        """The key in the recipe's own spelling, for messages."""
        return f"{self.section}.{self.spelling}"

    @property
    def secret(self) -> Secret | None:
        return self.value if isinstance(self.value, Secret) else None

    @property
    def text(self) -> str:
        """The value as one string: true or false for a switch, and only its place for a secret."""
        if isinstance(self.value, bool):
            return "true" if self.value else "false"
        return " ".join(self.value) if isinstance(self.value, tuple) else str(self.value)

    def history(self) -> Iterator["Setting"]:
        """What this setting overrode, the latest first."""
        earlier = self.overrode
        while earlier:
            yield earlier
            earlier = earlier.overrode
